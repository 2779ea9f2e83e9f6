//! What a member needs of the server that it runs in.

use std::pin::Pin;

use zoolet_protocol::SessionId;
use zoolet_state::{Image, Membership, Restored, Role, ServerSpec};

/// The server's tree and clients. Each call is brief, but for [`Host::install`].
pub trait Host: Send + Sync + 'static {
    /// Drops all clients, and what they have proposed.
    fn take_role(&self, role: Role, leader_id: u8);
    /// The members that follow this one.
    fn set_learners(&self, learners: Vec<(u8, Role)>);
    /// As the settings or the last reconfig have them, and this member's own line.
    fn membership(&self) -> (Membership, ServerSpec);
    /// These alone vote from here on, so a reconfig that asked for them may be answered.
    fn note_voters(&self, voters: Vec<u8>);

    /// Waits until this member's clients have proposed something.
    fn next_batch(&self) -> Pin<Box<dyn Future<Output = Vec<u8>> + Send + '_>>;
    /// What the leader adds to a batch.
    fn stamp(&self, batch: &[u8]) -> Vec<u8>;
    /// Returns how many items the batch had, and the version of the membership after it.
    fn apply(&self, origin: u8, stamp: &[u8], batch: &[u8]) -> (u64, i64);
    fn begin_epoch(&self, at_least: u32);

    /// The sessions that have shown a sign of life since the last call.
    fn heard_sessions(&self) -> Vec<SessionId>;
    fn touch(&self, sessions: &[SessionId]);

    /// With the present epoch.
    fn image(&self) -> (Image, u32);
    /// Drops all clients, and goes on from there.
    fn install(&self, restored: Restored);
}
