//! The latest reads, and the latest changes to what was read.

use zoolet_protocol::SessionId;
use zoolet_trace::Step;

use super::Ephemeral;
use crate::call::{Call, Key, Read, ReadKind, Write};
use crate::recent::Recent;

const READS_MIN: usize = 14_000;

#[derive(Default)]
pub struct Reads {
    latest: Recent<(SessionId, Key, ReadKind), Reading, READS_MIN>,
    /// For a node or, with `true`, for its listing. Only of those that have been read.
    changes: Recent<(Key, bool), Option<Step>, READS_MIN>,
    /// How often in a row the present read has been made, with no watch and no change.
    pub repeats: u32,
}

struct Reading {
    step: Step,
    repeats: u32,
}

impl Reads {
    /// The session's latest `getData` of a node, and the node's latest change.
    #[inline]
    pub fn read_and_change(&self, session: SessionId, key: Key) -> Option<(Step, Step)> {
        let change = (*self.changes.get((key, false))?)?;
        Some((self.latest.get((session, key, ReadKind::Data))?.step, change))
    }

    /// Whether the session may have made a `getData` of the node that is no longer known.
    pub fn may_have_forgotten(&self, session: SessionId, key: Key) -> bool {
        (self.latest.has_forgotten() || self.changes.has_forgotten())
            && self.read_and_change(session, key).is_none()
    }

    #[inline]
    pub(super) fn note_read(&mut self, call: &Call<'_>, read: Read) {
        self.repeats = 0;
        if call.result.is_none() {
            return;
        }
        let step = call.step();
        let key = (call.session, call.key, read.kind);
        let reading = self.latest.get_or_insert_with(key, || Reading { step, repeats: 0 });
        // With no transaction since, nothing can have changed.
        if reading.repeats == 0 || reading.step.zxid() != step.zxid() {
            let change = self.changes.get_or_insert_with((call.key, read.is_listing()), || None);
            if change.is_some_and(|change| change.seq() > reading.step.seq()) {
                reading.repeats = 0;
            }
        }
        self.repeats = if read.has_watch { 0 } else { reading.repeats.saturating_add(1) };
        *reading = Reading { step, repeats: self.repeats };
    }

    #[inline]
    pub(super) fn note_change(&mut self, call: &Call<'_>, write: Write<'_>) {
        if self.changes.is_empty() {
            return;
        }
        self.change((call.key, false), call.step());
        if !matches!(write, Write::SetData { .. }) {
            self.change((call.parent(), true), call.step());
        }
    }

    pub(super) fn note_removal(&mut self, node: &Ephemeral, step: Step) {
        self.change((node.key, false), step);
        self.change((node.parent, true), step);
    }

    #[inline]
    fn change(&mut self, of: (Key, bool), step: Step) {
        if let Some(change) = self.changes.get_mut(of) {
            *change = Some(step);
        }
    }
}
