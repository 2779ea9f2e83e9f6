//! How often each request met each outcome, so that a blind spot of the generator shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use zoolet_protocol::{ErrorCode, OpCode, OpResult, Reader, Results};
use zoolet_test_support::Frame;

use crate::script::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Row {
    Handshake,
    Request(OpCode),
    UnknownOpcode,
    InMulti(OpCode),
}

/// `None` is a close with no reply.
type Outcome = Option<ErrorCode>;

/// Counts of what one server answered. It displays as a table.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    counts: BTreeMap<(Row, Outcome), u64>,
    /// Handshakes and requests sent. A multi counts once.
    pub requests: u64,
    /// Watch events received.
    pub events: u64,
}

impl Coverage {
    /// Whether a request of the kind `op` was ever answered.
    pub fn has_met(&self, op: OpCode) -> bool {
        self.counts.keys().any(|(row, outcome)| *row == Row::Request(op) && outcome.is_some())
    }

    /// Adds another run's counts.
    pub fn merge(&mut self, other: &Self) {
        for (key, count) in &other.counts {
            *self.counts.entry(*key).or_default() += count;
        }
        self.requests += other.requests;
        self.events += other.events;
    }

    pub(crate) fn handshake(&mut self, outcome: Outcome) {
        self.requests += 1;
        self.count(Row::Handshake, outcome);
    }

    pub(crate) fn call(&mut self, call: &Call, reply: Option<&Frame>) {
        self.requests += 1;
        let row = call.op.name().map_or(Row::UnknownOpcode, |_| Row::Request(call.op));
        self.count(row, reply.map(|reply| reply.header.error));

        let Some(reply) = reply.filter(|_| !call.inner.is_empty()) else { return };
        let results: Results<'_> = Reader::new(&reply.body).read().unwrap_or_default();
        for (op, result) in call.inner.iter().zip(results.0) {
            match result {
                OpResult::Done(..) => self.count(Row::InMulti(*op), Some(ErrorCode::OK)),
                OpResult::Failed(ErrorCode::OK) => {}
                OpResult::Failed(error) => self.count(Row::InMulti(*op), Some(error)),
            }
        }
    }

    fn count(&mut self, row: Row, outcome: Outcome) {
        *self.counts.entry((row, outcome)).or_default() += 1;
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows: BTreeSet<Row> = self.counts.keys().map(|key| key.0).collect();
        let columns: BTreeSet<Outcome> = self.counts.keys().map(|key| key.1).collect();
        write!(f, "{:24}", "")?;
        for column in columns.iter().rev() {
            write!(f, "{:>7}", column.map_or("closed".into(), |error| error.0.to_string()))?;
        }
        for row in rows {
            let label = match row {
                Row::Handshake => "handshake".into(),
                Row::Request(op) => op.to_string(),
                Row::UnknownOpcode => "unknown opcode".into(),
                Row::InMulti(op) => format!("{op} in multi"),
            };
            write!(f, "\n{label:24}")?;
            for column in columns.iter().rev() {
                write!(
                    f,
                    "{:>7}",
                    self.counts.get(&(row, *column)).map_or(".".into(), u64::to_string)
                )?;
            }
        }
        let legend = columns.iter().rev().flatten().map(|error| format!("{} {error}", error.0));
        write!(f, "\n\n{}", legend.collect::<Vec<_>>().join(", "))
    }
}
