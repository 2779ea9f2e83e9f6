//! The older copy of the database that a member keeps while it is behind.

use crate::database::Database;

/// The leader's database as of one transaction, and what the member has applied to it since.
#[derive(Debug)]
pub(crate) struct DatabaseCopy {
    pub database: Database,
    /// The leader's [`Database::superseded_bytes`] when the copy was made.
    superseded_before: u64,
    pub(crate) applied_bytes: usize,
}

impl DatabaseCopy {
    pub(crate) fn of(leader: &Database) -> Box<Self> {
        let superseded_before = leader.superseded_bytes();
        Box::new(Self { database: leader.fork(), superseded_before, applied_bytes: 0 })
    }

    /// An estimate of the memory that it does not share with the leader.
    pub(crate) fn own_bytes(&self, leader: &Database) -> usize {
        let superseded = leader.superseded_bytes().saturating_sub(self.superseded_before);
        // The ACLs that it began with stay in the leader's table.
        let whole = self.database.bytes() + leader.acls.bytes();
        (superseded + self.applied_bytes as u64).min(whole as u64) as usize
    }
}
