//! The frames in java-client.txt, which Apache's client and server exchanged.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use zoolet_protocol::*;

use crate::strategies::client_ops;
use crate::{decoded, encoded};

/// The bodies of the frames under one `[name]`, and what the Java client made of them.
#[derive(Default)]
struct Step {
    sent: Vec<Vec<u8>>,
    received: Vec<Vec<u8>>,
    verdict: &'static str,
}

static STEPS: LazyLock<HashMap<&str, Step>> = LazyLock::new(|| {
    let steps = include_str!("java-client.txt").split("\n[").skip(1);
    steps
        .map(|text| text.split_once(']').unwrap())
        .map(|(name, rows)| (name, parse(rows)))
        .collect()
});

fn parse(rows: &'static str) -> Step {
    let mut step = Step::default();
    let mut frames: Vec<(&str, Vec<u8>)> = Vec::new();
    for (mark, rest) in rows.lines().filter_map(|row| row.split_at_checked(2)) {
        match mark {
            "= " => step.verdict = rest,
            "  " => frames.last_mut().unwrap().1.extend(hex(rest)),
            _ => frames.push((mark, hex(rest))),
        }
    }
    for (mark, frame) in frames {
        let (body, rest) = frame::split(&frame, frame::DEFAULT_MAX_BYTES).unwrap().unwrap();
        assert_eq!(rest, []);
        if mark == "> " { &mut step.sent } else { &mut step.received }.push(body.to_vec());
    }
    step
}

fn hex(row: &str) -> Vec<u8> {
    let digits = row.split('|').next().unwrap().replace(' ', "");
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}

/// Only a handshake starts with a zero, its protocol version: the Java client's xids start at 1.
fn is_handshake(body: &[u8]) -> bool {
    body.starts_with(&[0; 4])
}

type Reply<'a> = Result<Response<'a>, ErrorCode>;

/// Each request of a step with its reply. Both must encode back to the very bytes that Java wrote.
fn exchanges(step: &Step) -> Vec<(Request<'_>, Reply<'_>)> {
    let exchange = |sent| {
        let (header, request) = decoded(sent, |reader| {
            let header: RequestHeader = reader.read()?;
            Ok((header, Request::decode(header.op, reader)?))
        });
        assert_eq!(encoded(&(RequestHeader { op: request.op(), ..header }, &request)), sent);

        let xid = header.xid.to_be_bytes();
        let received = step.received.iter().find(|body| body.starts_with(&xid)).unwrap();
        let (answer, response) =
            decoded(received, |reader| match reader.read::<ReplyHeader>()? {
                answer if answer.error != ErrorCode::OK => Ok((answer, Response::Empty)),
                answer => Ok((answer, Response::decode(header.op, reader)?)),
            });
        assert_eq!(encoded(&(answer, &response)), *received);
        (request, if answer.error == ErrorCode::OK { Ok(response) } else { Err(answer.error) })
    };
    step.sent.iter().map(Vec::as_slice).filter(|body| !is_handshake(body)).map(exchange).collect()
}

fn first(step: &str) -> (Request<'static>, Reply<'static>) {
    exchanges(&STEPS[step]).remove(0)
}

fn text(text: &str) -> Str<'_> {
    Some(text.into())
}

fn bytes(text: &str) -> Buf<'_> {
    Some(text.as_bytes().into())
}

fn texts<'a>(items: &[&'a str]) -> List<Str<'a>> {
    Some(items.iter().copied().map(text).collect())
}

fn open() -> List<Acl<'static>> {
    Some(vec![Acl::OPEN])
}

#[test]
fn every_opcode_is_captured_and_encodes_to_the_same_bytes() {
    let captured: BTreeSet<_> =
        STEPS.values().flat_map(exchanges).map(|(request, _)| request.op()).collect();
    // The Java client sends a check only inside a multi.
    assert_eq!(captured, client_ops().into_iter().filter(|op| *op != OpCode::CHECK).collect());
}

#[test]
fn handshakes() {
    let (connect, resume) = (&STEPS["connect"], &STEPS["setWatches"]);
    let hello = ConnectRequest {
        timeout_ms: 30_000,
        password: Some(vec![0; 16].into()),
        read_only: Some(false),
        ..Default::default()
    };
    assert_eq!(encoded(&hello), connect.sent[0]);

    let granted = decoded(&connect.received[0], ConnectResponse::decode);
    assert_eq!(encoded(&granted), connect.received[0]);
    let ConnectResponse { timeout_ms: 30_000, read_only: Some(false), session, password, .. } =
        granted
    else {
        panic!("{granted:?}");
    };
    let again = ConnectRequest { last_zxid_seen: Zxid(15), session, password, ..hello };
    assert_eq!(encoded(&again), resume.sent[0]);
}

/// The values are the arguments in tests/clients/capture/Capture.java.
#[test]
#[rustfmt::skip]
fn requests_hold_what_the_java_client_was_given() {
    use Request::*;
    let (since, data, exist, child) = (Zxid(15), texts(&["/a"]), texts(&["/absent"]), texts(&["/box"]));
    for (step, request) in [
        ("create", Create { path: text("/a"), data: bytes("one"), acl: open(), mode: CreateMode::PERSISTENT }),
        ("create2", Create2 { path: text("/a/é-"), data: None, acl: open(), mode: CreateMode::EPHEMERAL_SEQUENTIAL }),
        ("createContainer", CreateContainer { path: text("/box"), data: bytes(""), acl: open(), mode: CreateMode::CONTAINER }),
        ("createTTL", CreateTtl { path: text("/ttl"), data: None, acl: open(), mode: CreateMode::TTL, ttl_ms: 90_000 }),
        ("setData", SetData { path: text("/a"), data: bytes("seven b"), version: 0 }),
        ("setACL", SetAcl { path: text("/box"), acl: Some(vec![Acl::new(Perms::READ, "ip", "127.0.0.1")]), version: 0 }),
        ("delete", Delete { path: text("/absent"), version: 3 }),
        ("reconfig", Reconfig { joining: None, leaving: text("2"), members: text(""), config_id: 5 }),
        ("exists", Exists { path: text("/a"), watch: false }),
        ("getData", GetData { path: text("/a"), watch: true }),
        ("getACL", GetAcl { path: text("/a") }),
        ("getChildren", GetChildren { path: text("/box"), watch: true }),
        ("getChildren2", GetChildren2 { path: text("/a"), watch: false }),
        ("sync", Sync { path: text("/a") }),
        ("getEphemerals", GetEphemerals { prefix: text("/a") }),
        ("getAllChildrenNumber", GetAllChildrenNumber { path: text("/a") }),
        ("whoAmI", WhoAmI),
        ("multi", Multi { operations: Operations(vec![
            Create { path: text("/m"), data: None, acl: open(), mode: CreateMode::PERSISTENT },
            Check { path: text("/m"), version: 0 },
            Delete { path: text("/m"), version: -1 },
        ]) }),
        ("multiRead", MultiRead { operations: Operations(vec![
            GetData { path: text("/a"), watch: false },
            GetChildren { path: text("/box"), watch: false },
            GetData { path: text("/absent"), watch: false },
        ]) }),
        ("setWatches", SetWatches { since, data: data.clone(), exist: exist.clone(), child: child.clone() }),
        ("setWatches2", SetWatches2 { since, data, exist, child, persistent: texts(&["/ttl"]), recursive: texts(&["/m"]) }),
        ("addWatch", AddWatch { path: text("/ttl"), mode: WatchMode::PERSISTENT }),
        ("addWatch recursive", AddWatch { path: text("/m"), mode: WatchMode::RECURSIVE }),
        ("checkWatches", CheckWatches { path: text("/a"), kind: WatcherType::DATA }),
        ("removeWatches", RemoveWatches { path: text("/box"), kind: WatcherType::CHILDREN }),
        ("auth", Auth { kind: 0, scheme: text("digest"), credential: bytes("user:secret") }),
        ("sasl", Sasl { token: bytes("") }),
        ("ping", Ping),
        ("closeSession", CloseSession),
    ] {
        assert_eq!(first(step).0, request, "{step}");
    }
}

/// The Stat of `/a`, from the fields that the Java client printed.
fn stat_in_java() -> Stat {
    let fields: HashMap<_, _> =
        STEPS["exists"].verdict.split(' ').filter_map(|field| field.split_once('=')).collect();
    let long = |name| fields[name].parse::<i64>().unwrap();
    let int = |name| fields[name].parse::<i32>().unwrap();
    Stat {
        czxid: Zxid(long("czxid")),
        mzxid: Zxid(long("mzxid")),
        ctime: long("ctime"),
        mtime: long("mtime"),
        version: int("version"),
        cversion: int("cversion"),
        aversion: int("aversion"),
        ephemeral_owner: SessionId(long("ephemeralOwner")),
        data_length: int("dataLength"),
        num_children: int("numChildren"),
        pzxid: Zxid(long("pzxid")),
    }
}

#[test]
#[rustfmt::skip]
fn replies_hold_what_the_java_server_meant() {
    use OpResult::{Done, Failed};
    let stat = stat_in_java();
    let data = Response::Data { data: bytes("seven b"), stat };
    let multi = |results: [_; 3]| Response::Multi { results: Results(results.into()) };
    for (step, response) in [
        ("create", Response::Path { path: text("/a") }),
        ("exists", Response::Stat { stat }),
        ("getData", data.clone()),
        ("getACL", Response::Acl { acl: open(), stat }),
        ("getChildren2", Response::Children2 { names: texts(&["é-0000000000", "b"]), stat }),
        ("getEphemerals", Response::Ephemerals { paths: texts(&["/a/é-0000000000"]) }),
        ("getAllChildrenNumber", Response::Number { number: 2 }),
        ("addWatch", Response::Number { number: 0 }),
        ("whoAmI", Response::Identities { identities: Some(vec![ClientInfo { scheme: text("ip"), user: text("127.0.0.1") }]) }),
        ("multi", multi([
            Done(OpCode::CREATE, Response::Path { path: text("/m") }),
            Done(OpCode::CHECK, Response::Empty),
            Done(OpCode::DELETE, Response::Empty),
        ])),
        ("failed multi", multi([ErrorCode::OK, ErrorCode::BAD_VERSION, ErrorCode::RUNTIME_INCONSISTENCY].map(Failed))),
        ("multiRead", multi([
            Done(OpCode::GET_DATA, data),
            Done(OpCode::GET_CHILDREN, Response::Children { names: texts(&[]) }),
            Failed(ErrorCode::NO_NODE),
        ])),
    ] {
        assert_eq!(first(step).1, Ok(response), "{step}");
    }
}

#[test]
fn null_data_and_empty_data() {
    assert!(matches!(first("getData of null").1, Ok(Response::Data { data: None, .. })));
    let empty = first("getData of empty").1;
    assert!(matches!(empty, Ok(Response::Data { data, .. }) if data == bytes("")));
}

#[test]
fn errors_have_the_names_that_java_gives_them() {
    for step in ["delete", "reconfig"] {
        assert_eq!(first(step).1, Err(ErrorCode::from_name(STEPS[step].verdict).unwrap()));
    }
}

#[test]
fn an_event() {
    let header = ReplyHeader { xid: ReplyHeader::EVENT_XID, zxid: Zxid(16), error: ErrorCode::OK };
    let (kind, state) = (EventType::NODE_DELETED, WatchEvent::CONNECTED);
    let event = WatchEvent { kind, state, path: text("/m/ttl") };
    assert_eq!(encoded(&(header, event)), STEPS["event"].received[0]);
}
