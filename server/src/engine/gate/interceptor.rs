//! How the explorer takes part in the gate, without the engine knowing the explorer.

use std::fmt::Debug;

use zoolet_protocol::SessionId;

use crate::faults::{Interruption, Subject, Verdict};

/// What the gate is to do with a message.
pub(crate) enum Reaction {
    Act(Verdict),
    /// Let it through, and then cut its connection off.
    CutAfterwards(Interruption),
}

/// Sees each message before the rules do.
pub(crate) trait Interceptor: Debug + Send {
    fn screen(&mut self, subject: &Subject<'_>) -> Option<Reaction>;

    /// Which follower, counting round and round, is to take a handshake.
    fn follower_for(&self, session: SessionId) -> Option<usize>;
}
