//! The request decoder, with the state machine behind it.

use std::net::Ipv4Addr;

use zoolet_protocol::{Encode, OpCode, Reader, Request, RequestHeader, SessionId};
use zoolet_state::{
    Call, ConnectionId, Effects, Event, Identities, MemberIndex, NodeKind, Now, Settings, State,
    Tree, Txn,
};

use super::script::{self, Action, CONNECTIONS};

/// Plays `input` as a script. Every request must get one reply or lose its
/// connection, and the transactions must lead a second state machine to the same tree.
pub fn run(input: &[u8]) {
    let mut replica = State::new(settings(), Now::default());
    let state = play(input, |txn| replica.replay(txn));
    assert_eq!(state.zxid(), replica.zxid());
    assert_eq!(state.snapshot().sessions, replica.snapshot().sessions);
    assert_same_tree(state.tree(), replica.tree());
    state.tree().walk("/", |path, node| {
        if let NodeKind::Ephemeral(owner) = node.kind() {
            let owner = state.session(owner).expect("an ephemeral's session lives");
            assert!(owner.ephemerals().contains(&path));
        }
    });
}

/// Scripts that hold every kind of request.
pub fn seeds() -> Vec<Vec<u8>> {
    script::seeds()
}

/// Turns on all that is optional, with limits that a short script can reach.
pub(super) fn settings() -> Settings {
    Settings {
        enforce_quota: true,
        sasl_scheme: true,
        x509_scheme: true,
        container_unused_ms_max: 100_000,
        sessions_max: 8,
        tree_bytes_max: 16 << 10,
        watch_bytes_max: 4 << 10,
        multi_read_bytes_max: 1 << 10,
        ..Settings::default()
    }
}

pub(super) fn assert_same_tree(left: &Tree, right: &Tree) {
    fn nodes(tree: &Tree) -> Vec<impl PartialEq + std::fmt::Debug> {
        let mut nodes = Vec::new();
        tree.walk("/", |path, node| {
            nodes.push((path.to_owned(), node.data(), node.stored(), node.acl().to_vec()));
        });
        assert_eq!(nodes.len(), tree.node_count());
        nodes.sort_by(|a, b| a.0.cmp(&b.0));
        nodes
    }
    assert_eq!(nodes(left), nodes(right));
}

/// Plays a script on a fresh server, and hands each transaction to `record`.
pub(super) fn play(script: &[u8], record: impl FnMut(&Txn<'_>)) -> State {
    let mut state = State::new(settings(), Now::default());
    play_on(&mut state, script, record);
    state
}

pub(super) fn play_on(state: &mut State, script: &[u8], record: impl FnMut(&Txn<'_>)) {
    let mut clients = Clients { sessions: [None; CONNECTIONS], replies: 0, record };
    let mut now = Now::default();
    for (connection, action, body) in script::steps(script) {
        match action {
            Action::Request => clients.request(state, connection, body, now),
            Action::Handshake => clients.connect(state, connection, body, now),
            Action::HangUp => clients.hang_up(state, connection),
            Action::Wait | Action::Leap => {
                let ms = 1 << (body.first().unwrap_or(&0) % 24);
                now = Now { wall_ms: now.wall_ms + ms, steady_ms: now.steady_ms + ms };
                if action == Action::Leap {
                    state.leap(now, &mut clients);
                }
                state.tick(now, &mut clients);
            }
        }
    }
}

struct Clients<R> {
    sessions: [Option<SessionId>; CONNECTIONS],
    replies: usize,
    record: R,
}

impl<R: FnMut(&Txn<'_>)> Clients<R> {
    fn hang_up(&mut self, state: &mut State, connection: ConnectionId) {
        if let Some(session) = self.sessions[connection.0].take() {
            assert_eq!(state.detach(MemberIndex(0), session), Some(connection));
        }
    }

    fn connect(&mut self, state: &mut State, connection: ConnectionId, body: &[u8], now: Now) {
        self.hang_up(state, connection);
        if let Ok(request) = Reader::new(body).read() {
            let identities = Identities::new(Ipv4Addr::LOCALHOST.into(), None, &settings());
            self.sessions[connection.0] = state
                .connect((MemberIndex(0), connection), identities, &request, now, self)
                .ok()
                .map(|(session, _)| session);
        }
    }

    fn request(&mut self, state: &mut State, connection: ConnectionId, body: &[u8], now: Now) {
        if self.sessions[connection.0].is_none() {
            // Zeros ask for a new session.
            self.connect(state, connection, &[0; 28], now);
        }
        let mut reader = Reader::new(body);
        let (Some(session), Ok(RequestHeader { xid, op })) =
            (self.sessions[connection.0], reader.read())
        else {
            return;
        };
        let request = Request::decode(op, &mut reader).ok();
        if let Some(request) = &request {
            let mut bytes = Vec::new();
            request.encode(&mut bytes);
            assert_eq!(Request::decode(op, &mut Reader::new(&bytes)).as_ref(), Ok(request));
        }
        if op != OpCode::SASL {
            self.replies = 0;
            state.serve(
                Call { member: MemberIndex(0), connection, session, xid },
                op,
                request.as_ref(),
                now,
                self,
            );
            let closed = self.sessions[connection.0].is_none();
            assert!(self.replies == 1 || (self.replies == 0 && closed), "{request:?}");
        }
    }
}

impl<R: FnMut(&Txn<'_>)> Effects for Clients<R> {
    fn record(&mut self, txn: &Txn<'_>) {
        (self.record)(txn);
    }

    fn reply(&mut self, _: ConnectionId, frame: &impl Encode) {
        frame.encode(&mut Vec::new());
        self.replies += 1;
    }

    fn notify(&mut self, to: ConnectionId, event: Event<'_>) {
        assert_eq!(self.sessions[to.0], Some(event.session));
    }

    fn close(&mut self, connection: ConnectionId, _: &'static str) {
        self.sessions[connection.0] = None;
    }

    fn expired(&mut self, _: SessionId) {}
}
