//! Plays events to a checker, as a server would.

use std::net::{Ipv4Addr, SocketAddr};

use zoolet_check::{Allowed, Checker};
use zoolet_protocol::{
    ConnectRequest, CreateMode, ErrorCode, EventType, OpCode, Request, SessionId, Zxid,
};
use zoolet_trace::{Call, Event, EventKind, Fate, Trace};

pub const TIMEOUT_MS: i32 = 30_000;

pub struct Script {
    checker: Checker,
    trace: Trace,
    seq: u64,
    now_ms: i64,
    sessions: i64,
    /// Where handshakes come from.
    pub host: Ipv4Addr,
}

impl Script {
    pub fn new() -> Self {
        let (checker, trace) = (Checker::new(1 << 20), Trace::new(0));
        Self { checker, trace, seq: 0, now_ms: 0, sessions: 0, host: Ipv4Addr::LOCALHOST }
    }

    /// Each as `LEVEL RULE`.
    pub fn findings(&mut self) -> Vec<String> {
        let findings = self.checker.findings(self.now_ms, &Allowed::default());
        findings.iter().map(|it| format!("{} {}", it.level, it.rule)).collect()
    }

    pub fn clear(&mut self) {
        self.checker.clear(self.now_ms);
    }

    pub fn wait(&mut self, ms: i32) {
        self.now_ms += i64::from(ms);
    }

    pub fn open(&mut self) -> SessionId {
        self.sessions += 1;
        let session = SessionId(self.sessions);
        self.handshake(SessionId(0), session, ErrorCode::OK);
        session
    }

    pub fn reconnect(&mut self, session: SessionId) {
        self.emit(session, EventKind::Disconnect);
        self.handshake(session, session, ErrorCode::OK);
    }

    /// Its client is not told.
    pub fn cut_off(&mut self, session: SessionId) {
        self.emit(session, EventKind::Disconnect);
        self.emit(session, EventKind::Expire);
    }

    /// Its client is told.
    pub fn expire(&mut self, session: SessionId) {
        self.cut_off(session);
        self.handshake(session, session, ErrorCode::SESSION_EXPIRED);
    }

    /// Expires the session, and opens its client's next.
    pub fn renew(&mut self, session: SessionId) -> SessionId {
        self.expire(session);
        self.open()
    }

    pub fn register(&mut self, session: SessionId, path: &str) {
        self.create(session, path, CreateMode::EPHEMERAL, Fate::Sent);
    }

    /// A sequential node's path ends in its number.
    pub fn create(&mut self, session: SessionId, path: &str, mode: CreateMode, reply: Fate) {
        let name = path.trim_end_matches(|it: char| mode.is_sequential() && it.is_ascii_digit());
        let request = Request::Create { path: Some(name.into()), data: None, acl: None, mode };
        self.request(session, (OpCode::CREATE, &request), path, reply);
    }

    pub fn set(&mut self, session: SessionId, path: &str) {
        let request = Request::SetData { path: Some(path.into()), data: None, version: -1 };
        self.request(session, (OpCode::SET_DATA, &request), path, Fate::Sent);
    }

    pub fn list(&mut self, session: SessionId, path: &str) {
        let request = Request::GetChildren { path: Some(path.into()), watch: false };
        self.request(session, (OpCode::GET_CHILDREN, &request), path, Fate::Sent);
    }

    pub fn watch(&mut self, session: SessionId, path: &str) {
        let request = Request::GetData { path: Some(path.into()), watch: true };
        self.request(session, (OpCode::GET_DATA, &request), path, Fate::Sent);
    }

    pub fn delete(&mut self, session: SessionId, path: &str) {
        let request = Request::Delete { path: Some(path.into()), version: -1 };
        self.request(session, (OpCode::DELETE, &request), path, Fate::Sent);
    }

    pub fn tell_deleted(&mut self, session: SessionId, path: &str) {
        let change = EventType::NODE_DELETED;
        self.emit(session, EventKind::WatchFired { path, change, fate: Fate::Sent });
    }

    /// Adds an entry to the queue `/lock`, and lists that.
    pub fn enter(&mut self, session: SessionId) -> String {
        let entry = format!("/lock/entry-{}", self.seq);
        self.create(session, &entry, CreateMode::EPHEMERAL_SEQUENTIAL, Fate::Sent);
        self.list(session, "/lock");
        entry
    }

    /// Enough to count as going on.
    pub fn work(&mut self, session: SessionId, path: &str) {
        (0..10).for_each(|_| self.list(session, path));
    }

    fn handshake(&mut self, asked: SessionId, session: SessionId, result: ErrorCode) {
        let handshake =
            &ConnectRequest { session: asked, timeout_ms: TIMEOUT_MS, ..Default::default() };
        let peer = SocketAddr::from((self.host, 1));
        self.trace.set_time(0, self.now_ms);
        let previous = self.trace.follow_handshake(handshake, peer.ip(), result);
        let timeout_ms = if result == ErrorCode::OK { TIMEOUT_MS } else { 0 };
        let result = Some(result);
        self.emit(session, EventKind::Connect { handshake, peer, result, timeout_ms, previous });
    }

    fn request(
        &mut self,
        session: SessionId,
        (op, request): (OpCode, &Request<'_>),
        path: &str,
        reply: Fate,
    ) {
        let call = Call {
            xid: 1,
            op,
            request: Some(request),
            is_in_multi: false,
            path: Some(path),
            result: Some(ErrorCode::OK),
            request_bytes: 0,
            reply_bytes: 0,
            reply,
            needs: None,
            caller: None,
        };
        self.emit(session, EventKind::Request(call));
    }

    fn emit(&mut self, session: SessionId, kind: EventKind<'_>) {
        self.seq += 1;
        let event = Event::new(session, Zxid(self.seq.cast_signed()), kind);
        self.checker.see(&Event { seq: self.seq, uptime_ms: self.now_ms, ..event });
    }
}
