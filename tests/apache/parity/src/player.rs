//! Plays a script against a server, one step at a time.

use std::collections::HashMap;
use std::io::{self, Write};
use std::net::{Shutdown, SocketAddr};

use anyhow::{Context, Result};
use zoolet_protocol::{
    ConnectResponse, Encode, ErrorCode, OpCode, Reader, ReplyHeader, SessionId, Zxid, frame,
};
use zoolet_test_support::{Client, is_disconnect};

use crate::Coverage;
use crate::render::Renderer;
use crate::script::{Action, Call, Handshake, Step};

/// What the server sent during one step, a line for each frame.
pub(crate) type Seen = Vec<String>;

/// Plays `script` against the server at `address`, and returns what each step saw.
///
/// A server that misbehaves or hangs up is no error here: that is part of what was seen.
pub fn play(address: SocketAddr, script: &[String], coverage: &mut Coverage) -> Result<Vec<Seen>> {
    let mut player = Player::new(address, coverage);
    script.iter().map(|line| player.step(line).with_context(|| format!("at {line:?}"))).collect()
}

pub(crate) struct Player<'a> {
    pub address: SocketAddr,
    pub connections: HashMap<&'a str, Client>,
    /// The id and password that each client was last granted.
    pub sessions: HashMap<&'a str, (SessionId, Vec<u8>)>,
    pub renderer: Renderer,
    coverage: &'a mut Coverage,
    seen: Seen,
}

impl<'a> Player<'a> {
    pub fn new(address: SocketAddr, coverage: &'a mut Coverage) -> Self {
        Self {
            address,
            connections: HashMap::new(),
            sessions: HashMap::new(),
            renderer: Renderer::default(),
            coverage,
            seen: Vec::new(),
        }
    }

    pub fn step(&mut self, line: &'a str) -> Result<Seen> {
        let Step { client, action } = Step::parse(line)?;
        let outcome = match (action, self.connections.remove(client)) {
            (Action::Connect(handshake), old) => {
                if let Some(old) = old {
                    hang_up(old);
                }
                let connection = Client::open(self.address).context("the server is gone")?;
                self.connect(client, connection, handshake)
            }
            (_, None) => return Ok(vec!["not connected".into()]),
            (Action::Drop, Some(connection)) => {
                hang_up(connection);
                return Ok(Vec::new());
            }
            (Action::Wait, Some(mut connection)) => connection.receive().map(|frame| {
                self.seen.push(Renderer::event(&frame));
                connection
            }),
            (Action::Bytes(bytes), Some(connection)) => {
                send(&connection, &bytes);
                Err(self.await_close(connection))
            }
            (Action::Calls(calls), Some(connection)) => self.call(connection, &calls),
        };
        match outcome {
            Ok(connection) => drop(self.connections.insert(client, connection)),
            Err(error) if is_disconnect(&error) => self.seen.push("closed".into()),
            Err(error) => return Err(error).context("the server neither answers nor hangs up"),
        }
        Ok(std::mem::take(&mut self.seen))
    }

    fn connect(
        &mut self,
        client: &'a str,
        mut connection: Client,
        handshake: Handshake<'_>,
    ) -> io::Result<Client> {
        let Handshake { mut request, resumes, overrides_password, cut } = handshake;
        if let Some((session, password)) = resumes.and_then(|owner| self.sessions.get(owner)) {
            request.session = *session;
            if !overrides_password {
                request.password = Some(password.clone().into());
            }
        }
        let (mut body, mut bytes) = (Vec::new(), Vec::new());
        request.encode(&mut body);
        // A frame is laid out like a buffer.
        body[..body.len().saturating_sub(cut)].encode(&mut bytes);
        send(&connection, &bytes);

        let reply = connection.read_frame().inspect_err(|_| self.coverage.handshake(None))?;
        self.seen.push(self.renderer.handshake(&reply));
        let granted: ConnectResponse<'_> = Reader::new(&reply).read().unwrap_or_default();
        if granted.timeout_ms <= 0 {
            self.coverage.handshake(Some(ErrorCode::SESSION_EXPIRED));
            return Err(self.await_close(connection));
        }
        self.coverage.handshake(Some(ErrorCode::OK));
        self.sessions
            .insert(client, (granted.session, granted.password.unwrap_or_default().into()));
        Ok(connection)
    }

    fn call(&mut self, mut connection: Client, calls: &[Call]) -> io::Result<Client> {
        let mut bytes = Vec::new();
        calls.iter().for_each(|call| frame::put(&mut bytes, call));
        send(&connection, &bytes);
        for call in calls {
            let reply = loop {
                let frame = connection.receive().inspect_err(|_| self.coverage.call(call, None))?;
                if frame.header.xid != ReplyHeader::EVENT_XID {
                    break frame;
                }
                self.coverage.events += 1;
                self.seen.push(Renderer::event(&frame));
            };
            self.coverage.call(call, Some(&reply));
            self.seen.push(self.renderer.reply(call, &reply));
            if is_last_word(call, reply.header) {
                return Err(self.await_close(connection));
            }
        }
        Ok(connection)
    }

    /// Notes whatever still comes, and returns the error that ends the connection.
    fn await_close(&mut self, mut connection: Client) -> io::Error {
        loop {
            match connection.receive() {
                Ok(frame) => self.seen.push(format!("unexpected {frame:?}")),
                Err(error) => return error,
            }
        }
    }
}

/// Whether the server closes after this reply. The next step must not race that close.
fn is_last_word(call: &Call, reply: ReplyHeader) -> bool {
    match reply.error {
        ErrorCode::OK => call.op == OpCode::CLOSE_SESSION,
        ErrorCode::UNIMPLEMENTED => reply.zxid == Zxid::NONE,
        ErrorCode::AUTH_FAILED | ErrorCode::SESSION_CLOSED_REQUIRE_SASL => true,
        _ => false,
    }
}

/// A write fails only on a closed connection, which the next read reports.
fn send(connection: &Client, bytes: &[u8]) {
    let _ = connection.socket().write_all(bytes);
}

/// Returns once the server has let go of the connection too.
fn hang_up(mut connection: Client) {
    let _ = connection.socket().shutdown(Shutdown::Write);
    while connection.read_frame().is_ok() {}
}
