//! Any bytes, read as what a few clients do in turn.
//!
//! A step is one byte for the client and its action, one for a length, and a body of that length.

use zoolet_protocol::{
    Acl, ConnectRequest, CreateMode, Encode, Operations, Perms, Request, RequestHeader, SessionId,
    Str, WatchMode, WatcherType, Zxid,
};
use zoolet_state::ConnectionId;

pub(super) const CONNECTIONS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Request,
    Handshake,
    HangUp,
    /// Two to the power of the body's first byte, in milliseconds.
    Wait,
    Leap,
}

pub(super) fn steps(mut script: &[u8]) -> impl Iterator<Item = (ConnectionId, Action, &[u8])> {
    std::iter::from_fn(move || {
        let (&[choice, length], rest) = script.split_first_chunk()?;
        let body;
        (body, script) = rest.split_at(rest.len().min(length.into()));
        let action = match usize::from(choice) / CONNECTIONS % 16 {
            1 => Action::Handshake,
            2 => Action::HangUp,
            3 => Action::Wait,
            4 => Action::Leap,
            _ => Action::Request,
        };
        Some((ConnectionId(usize::from(choice) % CONNECTIONS), action, body))
    })
}

fn step(connection: usize, action: Action, body: &impl Encode) -> Vec<u8> {
    let mut step = vec![(action as usize * CONNECTIONS + connection) as u8, 0];
    body.encode(&mut step);
    step[1] = u8::try_from(step.len() - 2).expect("a short body");
    step
}

fn asks(connection: usize, requests: &[Request<'_>]) -> Vec<u8> {
    let ask = |request: &Request<'_>| {
        step(connection, Action::Request, &(RequestHeader { xid: 1, op: request.op() }, request))
    };
    requests.iter().flat_map(ask).collect()
}

fn at(path: &str) -> Str<'_> {
    Some(path.into())
}

fn create<'a>(path: &'a str, data: &'a str, mode: CreateMode) -> Request<'a> {
    let (data, acl) = (Some(data.as_bytes().into()), Some(vec![Acl::OPEN]));
    Request::Create { path: at(path), data, acl, mode }
}

/// Each topic after a common start, and then all of them in a row.
pub(super) fn seeds() -> Vec<Vec<u8>> {
    let start = asks(0, &[create("/a", "x", CreateMode::PERSISTENT)]);
    let topics = [
        [asks(1, &watches()), asks(0, &writes())].concat(),
        [asks(0, &writes()), asks(1, &reads())].concat(),
        [asks(0, &quotas()), asks(0, &writes())].concat(),
        [asks(2, &access()), asks(1, &reads())].concat(),
        [asks(0, &writes()), sessions()].concat(),
    ];
    let all = topics.concat();
    topics.into_iter().chain([all]).map(|topic| [start.clone(), topic].concat()).collect()
}

/// Writes and reads, and then time enough for every session to expire.
pub(super) fn brief() -> Vec<u8> {
    [asks(0, &writes()), asks(0, &reads()), sessions()].concat()
}

fn writes() -> Vec<Request<'static>> {
    let acl = || Some(vec![Acl::OPEN]);
    let set = Request::SetData { path: at("/a/b"), data: Some(b"yz".into()), version: -1 };
    let delete = Request::Delete { path: at("/a/b"), version: -1 };
    let check = Request::Check { path: at("/a"), version: 0 };
    let child = create("/a/b", "", CreateMode::EPHEMERAL);
    let batch = vec![check, child.clone(), set.clone(), delete.clone()];
    vec![
        Request::Multi { operations: Operations(batch) },
        Request::Multi { operations: Operations(vec![child.clone(), child.clone()]) },
        child,
        set,
        delete,
        create("/a/", "", CreateMode::EPHEMERAL_SEQUENTIAL),
        Request::Create2 { path: at("/b"), data: None, acl: acl(), mode: CreateMode::PERSISTENT },
        Request::CreateContainer {
            path: at("/c"),
            data: None,
            acl: acl(),
            mode: CreateMode::CONTAINER,
        },
        create("/c/b", "", CreateMode::EPHEMERAL),
        Request::CreateTtl {
            path: at("/b/t"),
            data: None,
            acl: acl(),
            mode: CreateMode::TTL,
            ttl_ms: 100,
        },
        Request::Reconfig { joining: None, leaving: None, members: at("a"), config_id: -1 },
    ]
}

fn reads() -> Vec<Request<'static>> {
    let both = vec![
        Request::GetData { path: at("/a"), watch: true },
        Request::GetChildren { path: at("/a"), watch: true },
    ];
    let others = [
        Request::MultiRead { operations: Operations(both.clone()) },
        Request::Exists { path: at("/a/b"), watch: true },
        Request::GetChildren2 { path: at("/"), watch: true },
        Request::GetAcl { path: at("/a") },
        Request::GetEphemerals { prefix: at("/a") },
        Request::GetAllChildrenNumber { path: at("/a") },
        Request::Sync { path: at("/a") },
        Request::Ping,
    ];
    [both, others.into()].concat()
}

fn watches() -> Vec<Request<'static>> {
    let (since, paths) = (Zxid(2), || Some(vec![at("/a"), at("/a/b")]));
    let (data, exist, child, persistent, recursive) = (paths(), paths(), paths(), paths(), paths());
    vec![
        Request::AddWatch { path: at("/"), mode: WatchMode::RECURSIVE },
        Request::AddWatch { path: at("/b"), mode: WatchMode::PERSISTENT },
        Request::SetWatches { since, data: paths(), exist: paths(), child: paths() },
        Request::SetWatches2 { since, data, exist, child, persistent, recursive },
        Request::CheckWatches { path: at("/a"), kind: WatcherType::DATA },
        Request::RemoveWatches { path: at("/a"), kind: WatcherType::ANY },
    ]
}

fn quotas() -> Vec<Request<'static>> {
    let limits = "count=-1,bytes=-1=;byteHardLimit=9;countHardLimit=3";
    vec![
        create("/zookeeper/quota/a", "", CreateMode::PERSISTENT),
        create("/zookeeper/quota/a/zookeeper_limits", limits, CreateMode::PERSISTENT),
        create("/zookeeper/quota/a/zookeeper_stats", "count=0,bytes=0", CreateMode::PERSISTENT),
    ]
}

fn access() -> Vec<Request<'static>> {
    let ids = [
        ("auth", ""),
        ("digest", "u:p"),
        ("ip", "10.0.0.0/8"),
        ("ip", "::1"),
        ("sasl", "a/b@C"),
        ("x509", "CN=a,O=\"b\""),
    ];
    let acl = ids.map(|(scheme, id)| Acl::new(Perms::ALL, scheme, id));
    vec![
        Request::Auth { kind: 0, scheme: at("digest"), credential: Some(b"u:p".into()) },
        Request::WhoAmI,
        Request::SetAcl { path: at("/a"), acl: Some(acl.into()), version: -1 },
    ]
}

fn sessions() -> Vec<u8> {
    let resume = ConnectRequest {
        session: SessionId(1 << 56),
        password: Some([0; 16].as_slice().into()),
        ..ConnectRequest::default()
    };
    let power = |bits: i32| bits << 24;
    [
        step(1, Action::Handshake, &resume),
        asks(2, &[create("/e", "", CreateMode::EPHEMERAL), Request::CloseSession]),
        step(3, Action::Handshake, &ConnectRequest::default()),
        step(3, Action::HangUp, &0),
        step(0, Action::Wait, &power(13)),
        step(0, Action::Leap, &power(20)),
    ]
    .concat()
}
