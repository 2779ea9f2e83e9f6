//! What the shell's thread and the session's own thread share.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use zoolet_protocol::Request;

use super::watches::{Wanted, Watches};
use crate::cli::console::EventPrinter;
use crate::client::{ConnectString, Reply, Sender};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Connecting,
    Connected,
    ReadOnly,
    Closed,
    AuthFailed,
}

impl Status {
    pub fn is_alive(self) -> bool {
        !matches!(self, Self::Closed | Self::AuthFailed)
    }

    pub fn in_prompt(self) -> &'static str {
        match self {
            Self::Connecting => "CONNECTING",
            Self::Connected => "CONNECTED",
            Self::ReadOnly => "CONNECTEDREADONLY",
            Self::Closed => "CLOSED",
            Self::AuthFailed => "AUTH_FAILED",
        }
    }
}

/// The shell makes one request at a time.
#[derive(Default)]
pub enum Call {
    /// There is none, or its connection was lost.
    #[default]
    None,
    Sent {
        xid: i32,
        watch: Option<Wanted>,
    },
    Answered(Reply),
}

#[derive(Default)]
pub struct State {
    pub status: Status,
    /// There is one while the session is connected and logged in.
    pub sender: Option<Sender>,
    pub last_sent: Option<Instant>,
    /// How often every server was tried in vain.
    pub failed_rounds: u64,
    pub call: Call,
    /// The server is about to close the connection, and that is no loss to report.
    pub is_closing: bool,
    pub watches: Watches,
    /// The scheme and credential of each `addauth`, which every new connection needs.
    pub logins: Vec<(String, Option<Vec<u8>>)>,
}

impl State {
    /// Returns the request's xid, or `None` if there is no connection.
    pub fn send(&mut self, request: &Request<'_>) -> Option<i32> {
        let sender = self.sender.as_mut()?;
        let xid = sender.queue(request);
        if sender.flush().is_err() {
            // The session's thread then meets the error too, and reconnects.
            sender.shut_down();
        }
        self.last_sent = Some(Instant::now());
        Some(xid)
    }

    /// Drops the connection, and with it a request that has no reply yet.
    pub fn disconnect(&mut self, status: Status) {
        self.status = status;
        if let Some(sender) = self.sender.take() {
            sender.shut_down();
        }
        if matches!(self.call, Call::Sent { .. }) {
            self.call = Call::None;
        }
    }
}

pub struct Shared {
    pub servers: ConnectString,
    pub events: Arc<EventPrinter>,
    pub state: Mutex<State>,
    pub changed: Condvar,
}

impl Shared {
    /// Ends the session on this side, unless it has ended already.
    pub fn end(&self, status: Status, event: &str) {
        let mut state = self.state.lock();
        if state.status.is_alive() {
            state.disconnect(status);
            self.events.state(event);
            self.changed.notify_all();
        }
    }
}
