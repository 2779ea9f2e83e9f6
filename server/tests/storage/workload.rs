//! Sessions that write every kind of transaction, and follow a directory from server to server.

use std::net::SocketAddr;

use fastrand::Rng;
use zoolet_protocol::{Acl, CreateMode, ErrorCode, Perms, Request, SessionId};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, create_as, delete, multi, set_data};

use crate::survey::Survey;

pub struct Workload {
    pub live: Vec<Client>,
    closed: Vec<Client>,
    rng: Rng,
    address: SocketAddr,
    /// Whether to use what ZooKeeper 3.4 lacks.
    pub modern: bool,
}

impl Workload {
    pub fn new(address: SocketAddr) -> Self {
        let live = vec![Client::connect(address).unwrap()];
        Self { live, closed: Vec::new(), rng: Rng::with_seed(1), address, modern: true }
    }

    pub fn survey(&mut self) -> Survey {
        Survey::take(&mut self.live[0])
    }

    /// Checks that another server has the same sessions, zxid and nodes.
    #[track_caller]
    pub fn move_to(&mut self, address: SocketAddr, expected: &Survey) {
        self.resume(address);
        let found = self.survey();
        found.assert_same_nodes(expected);
        assert_eq!(found.zxid, expected.zxid);
    }

    #[track_caller]
    pub fn resume(&mut self, address: SocketAddr) {
        self.address = address;
        for client in &mut self.live {
            let resumed = client.resume(address).unwrap();
            assert_eq!(resumed.session, client.session, "a live session is lost");
            *client = resumed;
        }
        for client in &self.closed {
            let resumed = client.resume(address).unwrap();
            assert_eq!(resumed.session, SessionId(0), "a closed session is back");
        }
    }

    /// One transaction of each kind, under `top`.
    pub fn each_kind(&mut self, top: &str) {
        let at = |name: &str| Some(format!("{top}/{name}").into());
        let (data, acl) = (Some(b"\0\xff data".as_slice().into()), Some(self.acl()));
        let plain = |name, mode| Request::Create {
            path: at(name),
            data: data.clone(),
            acl: acl.clone(),
            mode,
        };
        let (mut stays, mut leaves) = (self.connect(), self.connect());
        stays.ok(&create(top, b""));
        stays.ok(&plain("ephemeral-", CreateMode::EPHEMERAL_SEQUENTIAL));
        leaves.ok(&plain("gone-with-its-session", CreateMode::EPHEMERAL));
        stays.ok(&plain("größe", CreateMode::PERSISTENT));
        stays.ok(&Request::SetData { path: at("größe"), data: None, version: 0 });
        stays.ok(&Request::SetAcl { path: at("größe"), acl: Some(self.acl()), version: 0 });
        let check = Request::Check { path: at("größe"), version: 1 };
        let remove = Request::Delete { path: at("brief"), version: 0 };
        let brief = plain("brief", CreateMode::PERSISTENT);
        stays.ok(&multi([check, brief.clone(), remove.clone(), set_data(top, b"set")]));
        stays.ok(&multi([brief, delete("/missing"), set_data(top, b"never set")]));
        assert_eq!(stays.outcome(&remove), ErrorCode::NO_NODE);
        if self.modern {
            let (path, mode) = (at("container"), CreateMode::CONTAINER);
            stays.ok(&Request::CreateContainer { path, data: None, acl: acl.clone(), mode });
            let (path, mode) = (at("ttl"), CreateMode::TTL);
            stays.ok(&Request::CreateTtl { path, data, acl, mode, ttl_ms: (1 << 40) - 1 });
        }
        leaves.ok(&Request::CloseSession);
        self.live.push(stays);
        self.closed.push(leaves);
    }

    /// Nodes that make a snapshot take a while, scattered among those of [`Workload::churn`].
    pub fn ballast(&mut self, count: usize) {
        let paths: Vec<_> = (0..count).map(|index| format!("/ballast-{index}")).collect();
        for paths in paths.chunks(500) {
            self.live[0].ok(&multi(paths.iter().map(|path| create(path, &[b'x'; 50]))));
        }
    }

    /// Random writes, 100 in flight. Many fail, which is a kind of transaction too.
    pub fn churn(&mut self, count: usize) {
        for _ in 0..count / 100 {
            let index = self.rng.usize(..self.live.len());
            for _ in 0..100 {
                let depth = self.rng.usize(1..3);
                let path: String = (0..depth).map(|_| format!("/n{}", self.rng.u8(..12))).collect();
                let data = vec![self.rng.u8(..); self.rng.usize(..30)];
                let (node, acl) = (Some(path.as_str().into()), Some(self.acl()));
                let request = match self.rng.u8(..8) {
                    0..=1 => delete(&path),
                    2 => set_data(&path, &data),
                    3 => Request::SetAcl { path: node, acl, version: -1 },
                    4 => multi([delete(&path), create(&path, &data), set_data("/", &data)]),
                    5 if depth > 1 => create_as(&path, &data, CreateMode::EPHEMERAL),
                    _ => create(&path, &data),
                };
                self.live[index].send(&request).unwrap();
            }
            (0..100).for_each(|_| drop(self.live[index].reply().unwrap()));
            for client in &mut self.live {
                client.ok(&Request::Ping);
            }
        }
    }

    fn connect(&self) -> Client {
        Client::connect(self.address).unwrap()
    }

    /// Seldom one that has been used before.
    fn acl(&mut self) -> Vec<Acl<'static>> {
        let id = Some(format!("user{}:hash", self.rng.u16(..)).into());
        vec![Acl::OPEN, Acl { perms: Perms::READ, scheme: Some("digest".into()), id }]
    }
}
