//! What a member in a process of its own keeps beside its database.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use zoolet_protocol::SessionId;

use crate::ids::ConnectionId;
use crate::member::Role;

#[derive(Debug, Default)]
pub(crate) struct Replica {
    /// The member through which each session was last opened in this epoch. It decides the fate of
    /// writes, so it is the same on all members.
    pub owners: BTreeMap<SessionId, u8>,
    pub outgoing: Outgoing,
    /// Whether an item of the log is being applied. Nothing else may commit.
    pub is_applying: bool,
    /// The members that follow this one, if it leads.
    pub learners: Vec<(u8, Role)>,
}

/// What this member has proposed since it began to serve. Each item has a number, counted from 1.
#[derive(Debug, Default)]
pub(crate) struct Outgoing {
    /// Those that have not been sent, oldest first.
    pub batches: VecDeque<Vec<u8>>,
    /// Whose identities the last batch has named last.
    pub last_caller: Option<SessionId>,
    /// For each item that has not been applied, the connection whose handshake it is.
    pub unapplied: VecDeque<Option<ConnectionId>>,
    /// The number of the last item that has been applied.
    pub applied: u64,
    pub unapplied_bytes: usize,
    /// The item that each handshake waits for, and its session.
    pub handshakes: HashMap<ConnectionId, (u64, SessionId)>,
}
