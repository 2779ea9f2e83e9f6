//! A session that outlives its connections, as that of Apache's Java client does.

mod keep_alive;
mod state;
mod watches;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use zoolet_protocol::{ErrorCode, Request, WatcherType};

use self::keep_alive::KeepAlive;
pub use self::state::Status;
use self::state::{Call, Shared, State};
use self::watches::Wanted;
use super::console::EventPrinter;
use crate::client::{ClientOptions, ConnectString, Reply};

#[derive(Clone)]
pub struct Session(Arc<Shared>);

impl Session {
    /// Returns once a server has answered, or all have been tried.
    pub fn open(servers: ConnectString, options: ClientOptions, events: Arc<EventPrinter>) -> Self {
        let state = Mutex::default();
        let shared = Arc::new(Shared { servers, events, state, changed: Condvar::new() });
        let keep_alive = KeepAlive::new(shared.clone(), options);
        std::thread::spawn(|| keep_alive.run());
        let is_trying = |state: &mut State| is_connecting(state) && state.failed_rounds == 0;
        shared.changed.wait_while(&mut shared.state.lock(), is_trying);
        Self(shared)
    }

    /// Tells whether a server answered in time.
    pub fn wait_for_connection(&self, patience: Duration) -> bool {
        let mut state = self.0.state.lock();
        self.0.changed.wait_while_for(&mut state, |state| is_connecting(state), patience);
        !is_connecting(&state)
    }

    pub fn servers(&self) -> &ConnectString {
        &self.0.servers
    }

    pub fn status(&self) -> Status {
        self.0.state.lock().status
    }

    /// With no connection, this waits for one more try of every server. It never sends twice.
    pub fn call(&self, request: &Request<'_>) -> Result<Reply, ErrorCode> {
        let Shared { state, changed, .. } = &*self.0;
        let mut state = state.lock();
        let rounds = state.failed_rounds;
        changed
            .wait_while(&mut state, |state| is_connecting(state) && state.failed_rounds == rounds);
        if let Some(xid) = state.send(request) {
            state.call = Call::Sent { xid, watch: Wanted::by(request) };
            changed.wait_while(&mut state, |state| matches!(state.call, Call::Sent { .. }));
        }
        match (std::mem::take(&mut state.call), state.status) {
            (Call::Answered(reply), _) if reply.header.error == ErrorCode::OK => Ok(reply),
            (Call::Answered(reply), _) => Err(reply.header.error),
            (_, Status::AuthFailed) => Err(ErrorCode::AUTH_FAILED),
            (_, Status::Closed) => Err(ErrorCode::SESSION_EXPIRED),
            _ => Err(ErrorCode::CONNECTION_LOSS),
        }
    }

    /// A refusal ends the session, and shows as an event.
    pub fn add_auth(&self, scheme: &str, credential: Option<&[u8]>) {
        let login = (scheme.to_owned(), credential.map(Vec::from));
        let logins =
            || parking_lot::MutexGuard::map(self.0.state.lock(), |state| &mut state.logins);
        if !logins().contains(&login) {
            logins().push(login);
        }
        let (scheme, credential) = (Some(scheme.into()), credential.map(Into::into));
        let _ = self.call(&Request::Auth { kind: 0, scheme, credential });
    }

    /// With `locally`, the watches are forgotten here even if the server cannot be told.
    pub fn remove_watches(
        &self,
        path: &str,
        kind: WatcherType,
        locally: bool,
    ) -> Result<(), ErrorCode> {
        let server_path = self.servers().server_path(path);
        let outcome =
            self.call(&Request::RemoveWatches { path: Some((&server_path).into()), kind });
        if !locally {
            outcome?;
        }
        let removed = self.0.state.lock().watches.remove(&server_path, kind);
        let state =
            if self.status() == Status::Connecting { "Disconnected" } else { "SyncConnected" };
        removed.iter().for_each(|event| self.0.events.event(state, event, path, -1));
        if removed.is_empty() { Err(ErrorCode::NO_WATCHER) } else { Ok(()) }
    }

    pub fn close(&self) {
        self.0.state.lock().is_closing = true;
        if self.status() != Status::Connecting {
            // Should this fail, the session expires by itself.
            let _ = self.call(&Request::CloseSession);
        }
        self.0.end(Status::Closed, "Closed");
    }
}

fn is_connecting(state: &State) -> bool {
    state.status == Status::Connecting
}
