//! A state machine, its clock, and everything that it has sent to each connection.

use std::net::Ipv4Addr;

use zoolet_protocol::{
    Acl, ConnectRequest, CreateMode, Encode, ErrorCode, OpCode, Reader, Request, Response,
    SessionId, Stat, Zxid,
};
use zoolet_test_support::Frame;
pub use zoolet_test_support::requests::*;

use crate::sessions::password;
use crate::{
    Call, ConnectionId, Effects, Event, Identities, MemberIndex, Now, Settings, State, Txn,
};

const START: Now = Now { wall_ms: 1_700_000_000_000, steady_ms: 0 };

/// One connection of one session.
pub type Client = Call;

#[derive(Default)]
pub struct Outputs {
    /// For each connection, a line for each event and close, and `reply` for a reply.
    heard: Vec<Vec<String>>,
    last_reply: Vec<u8>,
    pub recorded: Vec<Zxid>,
    pub expired: Vec<SessionId>,
    /// A second state machine, which is given the transactions and nothing else.
    pub replica: Option<State>,
}

impl Effects for Outputs {
    fn record(&mut self, txn: &Txn<'_>) {
        self.recorded.push(txn.zxid);
        if let Some(replica) = &mut self.replica {
            replica.replay(txn);
        }
    }

    fn reply(&mut self, to: ConnectionId, frame: &impl Encode) {
        self.last_reply.clear();
        frame.encode(&mut self.last_reply);
        self.heard[to.0].push("reply".into());
    }

    fn notify(&mut self, to: ConnectionId, event: Event<'_>) {
        let is_recorded = event.zxid == Zxid::NONE || self.recorded.contains(&event.zxid);
        assert!(is_recorded, "{event:?} came before its transaction");
        self.heard[to.0].push(format!("{} {}", event.kind, event.path));
    }

    fn close(&mut self, connection: ConnectionId, _: &'static str) {
        self.heard[connection.0].push("closed".into());
    }

    fn expired(&mut self, session: SessionId) {
        self.expired.push(session);
    }
}

pub struct World {
    pub state: State,
    pub now: Now,
    pub outputs: Outputs,
}

impl World {
    pub fn new() -> Self {
        Self::with(Settings::default())
    }

    pub fn with(settings: Settings) -> Self {
        Self { state: State::new(settings, START), now: START, outputs: Outputs::default() }
    }

    pub fn handshake(&mut self, request: &ConnectRequest<'_>) -> Option<Client> {
        let connection = ConnectionId(self.outputs.heard.len());
        self.outputs.heard.push(Vec::new());
        let identities = Identities::new(Ipv4Addr::LOCALHOST.into(), None, &self.state.settings);
        let (session, _) = self
            .state
            .connect((MemberIndex(0), connection), identities, request, self.now, &mut self.outputs)
            .ok()?;
        self.outputs.heard[connection.0].clear();
        Some(Call { member: MemberIndex(0), connection, session, xid: 1 })
    }

    /// A session with a timeout of ten seconds.
    pub fn connect(&mut self) -> Client {
        self.handshake(&ConnectRequest { timeout_ms: 10_000, ..Default::default() }).unwrap()
    }

    pub fn resume(&mut self, client: Client) -> Option<Client> {
        self.handshake(&ConnectRequest {
            timeout_ms: 10_000,
            session: client.session,
            password: Some(password(client.session).to_vec().into()),
            ..Default::default()
        })
    }

    pub fn call(&mut self, client: Client, request: &Request<'_>) -> Frame {
        self.state.serve(client, request.op(), Some(request), self.now, &mut self.outputs);
        let mut reader = Reader::new(&self.outputs.last_reply);
        Frame { header: reader.read().unwrap(), body: reader.rest().to_vec() }
    }

    /// The request's error, or that of the operation that failed its multi.
    pub fn outcome(&mut self, client: Client, request: &Request<'_>) -> ErrorCode {
        self.state.serve(client, request.op(), Some(request), self.now, &mut self.outputs).error
    }

    #[track_caller]
    pub fn ok<'a>(&mut self, client: Client, requests: impl IntoIterator<Item = Request<'a>>) {
        for request in requests {
            assert_eq!(self.outcome(client, &request), ErrorCode::OK, "{request:?}");
        }
    }

    /// What the connection has been sent since this was last asked.
    pub fn heard(&mut self, client: Client) -> Vec<String> {
        std::mem::take(&mut self.outputs.heard[client.connection.0])
    }

    /// [`World::heard`] without the replies.
    pub fn events(&mut self, client: Client) -> Vec<String> {
        self.heard(client).into_iter().filter(|line| line != "reply").collect()
    }

    /// Lets time pass, and ticks only when the state machine has asked for it, as a server does.
    pub fn pass(&mut self, ms: i64) {
        let end_ms = self.now.steady_ms + ms;
        while let Some(due_ms) = self.state.next_deadline_ms(self.now).filter(|ms| *ms <= end_ms) {
            self.set_clock(due_ms.max(self.now.steady_ms));
            self.state.tick(self.now, &mut self.outputs);
        }
        self.set_clock(end_ms);
    }

    /// Moves the clock in one jump.
    pub fn leap(&mut self, ms: i64) {
        self.set_clock(self.now.steady_ms + ms);
        self.state.leap(self.now, &mut self.outputs);
    }

    fn set_clock(&mut self, steady_ms: i64) {
        self.now = Now { wall_ms: START.wall_ms + steady_ms, steady_ms };
    }

    pub fn is_live(&self, client: Client) -> bool {
        self.state.session(client.session).is_some()
    }

    pub fn has(&self, path: &str) -> bool {
        self.state.tree().get(path).is_some()
    }

    pub fn stat(&self, path: &str) -> Stat {
        self.state.tree().get(path).unwrap().stat()
    }

    pub fn text(&self, path: &str) -> &str {
        str::from_utf8(self.state.tree().get(path).unwrap().data().unwrap()).unwrap()
    }

    pub fn children(&mut self, client: Client, path: &str) -> Vec<String> {
        match self.call(client, &get_children(path, false)).response(OpCode::GET_CHILDREN) {
            Ok(Response::Children { names: Some(names) }) => {
                names.into_iter().flatten().map(String::from).collect()
            }
            other => panic!("{other:?}"),
        }
    }
}

/// All that is kept of each node, in the order of getChildren.
pub fn dump(tree: &crate::Tree) -> Vec<String> {
    let mut lines = Vec::new();
    tree.walk("/", |path, node| {
        lines.push(format!("{path} {:?} {:?} {:?}", node.data(), node.stored(), node.acl()));
    });
    lines
}

pub fn ephemeral(path: &str) -> Request<'_> {
    create_as(path, b"", CreateMode::EPHEMERAL)
}

pub fn sequential(path: &str) -> Request<'_> {
    create_as(path, b"", CreateMode::PERSISTENT_SEQUENTIAL)
}

pub fn container(path: &str) -> Request<'_> {
    let (path, acl) = (Some(path.into()), Some(vec![Acl::OPEN]));
    Request::CreateContainer { path, data: None, acl, mode: CreateMode::CONTAINER }
}

pub fn with_ttl(path: &str, ttl_ms: i64) -> Request<'_> {
    let (path, acl) = (Some(path.into()), Some(vec![Acl::OPEN]));
    Request::CreateTtl { path, data: None, acl, mode: CreateMode::TTL, ttl_ms }
}

pub fn check(path: &str, version: i32) -> Request<'_> {
    Request::Check { path: Some(path.into()), version }
}

pub fn set_acl<'a>(path: &'a str, acl: Vec<Acl<'a>>) -> Request<'a> {
    Request::SetAcl { path: Some(path.into()), acl: Some(acl), version: -1 }
}

pub fn add_watch(path: &str, mode: zoolet_protocol::WatchMode) -> Request<'_> {
    Request::AddWatch { path: Some(path.into()), mode }
}

pub fn log_in(credential: &str) -> Request<'_> {
    let credential = Some(credential.as_bytes().into());
    Request::Auth { kind: 0, scheme: Some("digest".into()), credential }
}

pub const NOTHING: [&str; 0] = [];
