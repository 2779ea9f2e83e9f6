//! Which batches in the log count.
//!
//! A member's batches reach the leader over a connection that may break, and the leader may be
//! deposed at any time. A batch counts only if all earlier ones of its stream have, and the stream
//! is still its member's. So a session's requests take effect in order, and with no gap.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::types::{Batch, Founding};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Order {
    pub founding: Option<Founding>,
    /// How far the latest data goes that any leader has begun to put into the log.
    pub seed_zxid: i64,
    /// The term in which the present epoch began. Nothing from another term counts.
    term: u64,
    streams: BTreeMap<u8, Stream>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stream {
    /// Chosen by the member, which knows its stream by it, and may ask for that more than once.
    pub nonce: u64,
    /// The index of the entry that began it.
    pub id: u64,
    /// The number of its next batch.
    pub next: u64,
}

impl Order {
    pub fn stream(&self, member: u8) -> Option<Stream> {
        self.streams.get(&member).copied()
    }

    /// Returns whether an epoch begins.
    pub fn lead(&mut self, (term, index): (u64, u64), member: u8, nonce: u64) -> bool {
        let is_new = self.founding.is_some() && !self.is_open(term, member, nonce);
        if is_new {
            (self.term, self.streams) = (term, BTreeMap::new());
            self.join((term, index), member, nonce);
        }
        is_new
    }

    pub fn join(&mut self, (term, index): (u64, u64), member: u8, nonce: u64) {
        if term == self.term && !self.is_open(term, member, nonce) {
            self.streams.insert(member, Stream { nonce, id: index, next: 0 });
        }
    }

    /// Returns whether the batch counts. One that comes out of turn ends its stream.
    pub fn admit(&mut self, term: u64, member: u8, batch: &Batch) -> bool {
        match self.streams.get_mut(&member) {
            Some(stream) if term == self.term && stream.id == batch.stream => {
                let is_next = stream.next == batch.number;
                stream.next += 1;
                if !is_next {
                    self.streams.remove(&member);
                }
                is_next
            }
            _ => false,
        }
    }

    fn is_open(&self, term: u64, member: u8, nonce: u64) -> bool {
        term == self.term && self.stream(member).is_some_and(|stream| stream.nonce == nonce)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::Imported;

    fn led_in_term_2() -> Order {
        let founding = Founding { cluster: 7, seed: Imported::default(), is_from_quorum: false };
        let mut order = Order { founding: Some(founding), ..Order::default() };
        assert!(order.lead((2, 10), 3, 30));
        order.join((2, 11), 1, 100);
        order
    }

    fn batch(stream: u64, number: u64) -> Batch {
        Batch { stream, number, items: Default::default() }
    }

    #[test]
    fn nothing_counts_after_a_batch_that_was_lost() {
        let mut order = led_in_term_2();
        assert!(order.admit(2, 1, &batch(11, 0)));
        assert!(!order.admit(2, 1, &batch(11, 2)));
        assert!(!order.admit(2, 1, &batch(11, 1)));
        assert_eq!(order.stream(1), None);
    }

    #[test]
    fn a_late_batch_does_not_follow_its_members_next_join() {
        let mut order = led_in_term_2();
        order.join((2, 12), 1, 101);
        // Nor does a late copy of the first join bring its stream back.
        order.join((2, 13), 1, 100);
        assert!(!order.admit(2, 1, &batch(11, 0)));
    }

    #[test]
    fn asking_twice_changes_nothing() {
        let mut order = led_in_term_2();
        let before = order.clone();
        order.join((2, 12), 1, 100);
        assert!(!order.lead((2, 13), 3, 30));
        assert_eq!(order, before);
    }

    #[test]
    fn an_expiry_by_a_deposed_leader_does_not_count() {
        let mut order = led_in_term_2();
        assert!(!order.admit(3, 3, &batch(10, 0)));
        assert!(order.lead((3, 14), 2, 20));
        assert!(!order.admit(3, 3, &batch(10, 0)));
    }
}
