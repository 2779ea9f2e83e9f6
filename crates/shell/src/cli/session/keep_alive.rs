//! The session's own thread. It reads replies and events, pings, and reconnects.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use zoolet_protocol::{ErrorCode, Reader, ReplyHeader, Request, WatchEvent};

use super::state::{Call, Shared, State, Status};
use crate::client::{ClientOptions, Connection, Receiver, Reply, SessionKey};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub struct KeepAlive {
    shared: Arc<Shared>,
    options: ClientOptions,
    key: SessionKey,
    /// What the server granted, once it has.
    timeout: Option<Duration>,
    last_heard: Instant,
}

impl KeepAlive {
    pub fn new(shared: Arc<Shared>, options: ClientOptions) -> Self {
        let key = SessionKey::default();
        Self { shared, options, key, timeout: None, last_heard: Instant::now() }
    }

    pub fn run(mut self) {
        let mut last_warning = String::new();
        while self.shared.state.lock().status.is_alive() {
            match self.connect() {
                Ok(Some((receiver, timeout))) => {
                    last_warning.clear();
                    let _ = self.serve(receiver, timeout);
                    self.report_loss();
                }
                Ok(None) => {}
                Err(error) => {
                    let warning =
                        format!("cannot connect to {}: {error}", self.shared.servers.hosts);
                    if warning != last_warning {
                        tracing::warn!("{warning}");
                        last_warning = warning;
                    }
                    self.pause_after_failure();
                }
            }
        }
    }

    /// `None` if the session has ended.
    fn connect(&mut self) -> io::Result<Option<(Receiver, Duration)>> {
        let mut connection = Connection::open(&self.shared.servers, &self.options, &self.key)?;
        let timeout = connection.session_timeout;
        if timeout.is_zero() {
            self.shared.end(Status::Closed, "Expired");
            return Ok(None);
        }
        (self.key, self.timeout) = (connection.key.clone(), Some(timeout));
        self.last_heard = Instant::now();
        let login = match self.log_in(&mut connection) {
            Err(error) if error.kind() != ErrorKind::PermissionDenied => return Err(error),
            login => login,
        };

        let mut state = self.shared.state.lock();
        if !state.status.is_alive() {
            return Ok(None);
        }
        let (status, event) = match connection.is_read_only {
            true => (Status::ReadOnly, "ConnectedReadOnly"),
            false => (Status::Connected, "SyncConnected"),
        };
        self.shared.events.state(event);
        match login {
            Ok(true) => self.shared.events.state("SaslAuthenticated"),
            Ok(false) => {}
            Err(refusal) => {
                tracing::warn!("{refusal}");
                drop(state);
                self.shared.end(Status::AuthFailed, "AuthFailed");
                return Ok(None);
            }
        }
        for request in state.watches.renewals(self.key.last_zxid_seen) {
            connection.sender.queue(&request);
        }
        connection.sender.flush()?;
        state.status = status;
        (state.sender, state.last_sent) = (Some(connection.sender), Some(Instant::now()));
        self.shared.changed.notify_all();
        Ok(Some((connection.receiver, timeout)))
    }

    /// Tells whether there was a SASL login.
    fn log_in(&self, connection: &mut Connection) -> io::Result<bool> {
        let by_sasl = connection.log_in_by_sasl(&self.options)?;
        let logins = self.shared.state.lock().logins.clone();
        for (scheme, credential) in logins {
            connection.add_auth(&scheme, credential.as_deref())?;
        }
        Ok(by_sasl)
    }

    /// Returns when the connection is lost, or has been silent for two thirds of the timeout.
    fn serve(&mut self, mut receiver: Receiver, timeout: Duration) -> io::Result<()> {
        receiver.set_timeout(timeout / 6)?;
        while self.last_heard.elapsed() < timeout * 2 / 3 {
            match receiver.reply() {
                Ok(reply) => self.deliver(reply)?,
                Err(error) if error.kind() == ErrorKind::TimedOut => {}
                Err(error) => return Err(error),
            }
            let mut state = self.shared.state.lock();
            if state.last_sent.is_none_or(|sent| sent.elapsed() >= timeout / 6) {
                state.send(&Request::Ping);
            }
        }
        Ok(())
    }

    fn deliver(&mut self, reply: Reply) -> io::Result<()> {
        self.last_heard = Instant::now();
        let ReplyHeader { xid, zxid, error } = reply.header;
        if xid == ReplyHeader::EVENT_XID {
            let event: WatchEvent<'_> =
                Reader::new(&reply.body).read().map_err(io::Error::other)?;
            let path = event.path.unwrap_or_default();
            self.shared.state.lock().watches.fired(event.kind, &path);
            let path = self.shared.servers.client_path(&path);
            self.shared.events.event("SyncConnected", event.kind, path, zxid.0);
            return Ok(());
        }
        // The server closes the connection next.
        if error == ErrorCode::AUTH_FAILED {
            self.shared.end(Status::AuthFailed, "AuthFailed");
        }
        let state = &mut *self.shared.state.lock();
        if let Call::Sent { xid: awaited, watch } = &mut state.call
            && *awaited == xid
        {
            self.key.last_zxid_seen = self.key.last_zxid_seen.max(zxid);
            if let Some(watch) = watch.take() {
                state.watches.answered(watch, error);
            }
            state.call = Call::Answered(reply);
            self.shared.changed.notify_all();
        }
        Ok(())
    }

    fn report_loss(&self) {
        let mut state = self.shared.state.lock();
        if state.is_closing {
            drop(state);
            self.shared.end(Status::Closed, "Closed");
        } else if state.status.is_alive() {
            state.disconnect(Status::Connecting);
            self.shared.events.state("Disconnected");
            self.shared.changed.notify_all();
            // A server that takes the session and drops it at once must not be flooded.
            self.pause(state, RETRY_PAUSE / 10);
        }
    }

    fn pause_after_failure(&self) {
        // By now any server would have expired the session.
        if self.timeout.is_some_and(|timeout| self.last_heard.elapsed() > timeout * 4 / 3) {
            return self.shared.end(Status::Closed, "Expired");
        }
        let mut state = self.shared.state.lock();
        state.failed_rounds += 1;
        self.shared.changed.notify_all();
        self.pause(state, RETRY_PAUSE);
    }

    fn pause(&self, mut state: MutexGuard<'_, State>, pause: Duration) {
        self.shared.changed.wait_while_for(&mut state, |state| state.status.is_alive(), pause);
    }
}
