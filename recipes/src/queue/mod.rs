//! A work queue for many producers and many consumers.
//!
//! Each message is claimed by one consumer at a time, and comes back if that consumer drops it or
//! dies before it acknowledges. So a message is handled **at least once**, and more than once only
//! after such a failure.
//!
//! | Node | Is |
//! |---|---|
//! | `PATH/queue-0000000007` | A message, persistent and sequential |
//! | `PATH/queue-0000000007/claim` | Ephemeral, while a consumer holds that message |
//! | `PATH.producers/producer-…` | Ephemeral: a producer's receipt for its last batch |
//!
//! The queue has no children but messages, so a program with the textbook recipe can share it. A
//! claimed message has a child, so that program's `delete` cannot take it as well.

mod backlog;
mod consumer;
mod delivery;
mod producer;

pub use consumer::Consumer;
pub use delivery::Delivery;
pub use producer::Producer;

use crate::directory::{Directory, SEQUENCE_DIGITS, sequence_of};

const MESSAGE_PREFIX: &str = "queue-";

pub(crate) fn message_path(queue: &Directory, sequence: u64) -> String {
    format!("{}/{MESSAGE_PREFIX}{sequence:010}", queue.path)
}

/// The numbers of the messages in a listing, oldest first. The server lists in no useful order.
pub(crate) fn messages_among(names: &[String]) -> Vec<u64> {
    let digits = names.iter().filter_map(|name| name.strip_prefix(MESSAGE_PREFIX));
    let mut numbers: Vec<_> =
        digits.filter(|d| d.len() == SEQUENCE_DIGITS).filter_map(sequence_of).collect();
    numbers.sort_unstable();
    numbers
}
