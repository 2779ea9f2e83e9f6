//! What several rules need to know of the past.

mod effort;
mod ephemeral;
mod ephemerals;
mod heirs;
mod owned;
mod reads;
mod removal;
mod session;
mod sessions;
mod stranded;
mod ties;

use std::collections::BTreeMap;

use foldhash::HashMap;
use zoolet_protocol::SessionId;

pub use self::effort::Effort;
pub use self::ephemeral::Ephemeral;
use self::reads::Reads;
pub use self::removal::{Cause, Removal};
pub use self::session::Session;
use self::stranded::Stranded;
use self::ties::Ties;
use crate::call::{Call, Key, Read, Write};

#[derive(Default)]
pub struct History {
    /// Real time since the server's start.
    pub now_ms: i64,
    pub frame_bytes_max: usize,
    /// Whether the present write, or its multi, is guarded by a version.
    pub is_conditional: bool,
    pub reads: Reads,
    /// The live ones.
    sessions: HashMap<SessionId, Session>,
    ties: Ties,
    stranded: Stranded,
    ephemerals: HashMap<Key, Ephemeral>,
    /// The sequential ones under each parent, oldest first: the queue of a lock or an election.
    queues: HashMap<Key, BTreeMap<u64, Key>>,
}

impl History {
    pub fn new(frame_bytes_max: usize) -> Self {
        Self { frame_bytes_max, ..Self::default() }
    }

    #[inline]
    pub fn note_read(&mut self, call: &Call<'_>, read: Read) {
        self.reads.note_read(call, read);
        if read.is_listing() && call.is_ok() {
            self.note_listing(call);
        }
    }

    #[inline]
    pub fn note_write(&mut self, call: &Call<'_>, write: Write<'_>) {
        if call.is_ok() {
            self.reads.note_change(call, write);
        } else if call.result.is_none() && matches!(write, Write::Delete { .. }) {
            self.note_lost_delete(call);
        }
    }

    /// For the next test.
    pub fn start_afresh(&mut self) {
        self.ties.forget_losses();
        self.reads = Reads::default();
    }
}
