//! The database in the form in which it is stored.

use zoolet_protocol::{SessionId, Zxid};

use crate::tree::Tree;

/// All that outlives a restart, as of one zxid.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub zxid: Zxid,
    /// Each with its timeout in milliseconds.
    pub sessions: Vec<(SessionId, i32)>,
    pub tree: Tree,
}

impl Snapshot {
    pub fn fresh() -> Self {
        Self { zxid: Zxid(0), sessions: Vec::new(), tree: Tree::initial() }
    }
}
