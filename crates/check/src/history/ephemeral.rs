//! What is known of one ephemeral node.

use std::sync::Arc;

use zoolet_protocol::SessionId;
use zoolet_trace::Step;

use super::Effort;
use crate::call::Key;

pub struct Ephemeral {
    pub path: Arc<str>,
    pub key: Key,
    pub parent: Key,
    pub owner: SessionId,
    pub created: Step,
    /// The hash of the data that it was created with, unless that was empty.
    pub data: Option<u64>,
    pub is_sequential: bool,
    /// Whether the reply to its create was lost.
    pub is_unanswered: bool,
    /// Whether its owner has since listed its parent.
    pub is_listed: bool,
    /// Whether its owner was first in some queue when it created this.
    pub is_under_lock: bool,
    /// Its owner's delete, which a fault kept from the server.
    pub lost_delete: Option<Box<(Step, Effort)>>,
}

impl Ephemeral {
    pub fn is_entry(&self) -> bool {
        self.is_sequential && self.is_listed
    }

    /// Whether it or its parent bears the sequence number of another node, as a claim on an item of a
    /// queue does.
    pub fn is_claim(&self) -> bool {
        let is_number = |it: &[u8; 10]| it.starts_with(b"00") && it.iter().all(u8::is_ascii_digit);
        let mut names = self.path.rsplit('/').take(2);
        !self.is_sequential && names.any(|name| name.as_bytes().last_chunk().is_some_and(is_number))
    }

    /// The queue that it is in, or else the node itself.
    pub fn lock(&self) -> Key {
        if self.is_sequential { self.parent } else { self.key }
    }
}
