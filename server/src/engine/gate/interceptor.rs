//! How the explorer takes part in the gate, without the engine knowing the explorer.

use std::fmt::Debug;

use zoolet_protocol::SessionId;

use crate::faults::{FaultAction, FaultMatch, Subject};
use crate::journal::Journal;

/// What the gate is to do with a message.
pub(crate) enum Reaction {
    Act(FaultMatch),
    /// Let it through, and then cut its connection off.
    CutAfterwards(FaultAction),
}

/// Sees each message before the rules do.
pub(crate) trait Interceptor: Debug + Send {
    fn screen(&mut self, subject: &Subject<'_>) -> Option<Reaction>;

    /// Shows the journal before each request is screened.
    fn note_journal(&mut self, journal: &Journal);

    fn note_session_opened(&mut self, session: SessionId, timeout_ms: i32);

    /// Which follower, counting round and round, is to take a handshake.
    fn follower_for(&self, session: SessionId) -> Option<usize>;
}
