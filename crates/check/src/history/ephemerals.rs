//! The ephemeral nodes, and the locks that they may stand for.
//!
//! A lock is known by its use, and never by its name. It is either one ephemeral node, or a queue of
//! sequential ones, *entries*, whose owners list their parent to see who is first.

use std::collections::hash_map::Entry;

use zoolet_protocol::SessionId;
use zoolet_trace::Fate;

use super::owned::Owned;
use super::{Ephemeral, History, Removal};
use crate::call::{Call, Key, Write, hash, kept};

const EPHEMERALS_MAX: usize = 50_000;

impl History {
    #[inline]
    pub fn ephemeral(&self, key: Key) -> Option<&Ephemeral> {
        self.ephemerals.get(&key)
    }

    /// The first in this queue, or else this node.
    pub fn holder(&self, lock: Key) -> Option<&Ephemeral> {
        let first = self.queues.get(&lock).and_then(|queue| queue.values().next());
        self.ephemeral(first.copied().unwrap_or(lock))
    }

    pub fn is_first(&self, node: &Ephemeral) -> bool {
        self.holder(node.lock()).is_some_and(|first| first.key == node.key)
    }

    pub fn is_alone_in_queue(&self, node: &Ephemeral) -> bool {
        node.is_sequential && self.queues.get(&node.parent).is_some_and(|queue| queue.len() == 1)
    }

    pub fn owned_under(&self, session: SessionId, parent: Key) -> impl Iterator<Item = &Ephemeral> {
        let keys =
            self.session(session).into_iter().flat_map(move |it| it.ephemerals.under(parent));
        keys.filter_map(|key| self.ephemeral(key))
    }

    pub fn has_entry(&self, session: SessionId, queue: Key) -> bool {
        self.session(session).is_some_and(|it| it.ephemerals.queues.contains(&queue))
            && self.owned_under(session, queue).any(Ephemeral::is_entry)
    }

    pub fn holds(&self, session: SessionId, lock: Key) -> bool {
        self.holder(lock)
            .is_some_and(|it| it.owner == session && (!it.is_sequential || it.is_listed))
    }

    /// The nodes by which the session may hold a lock: its entries, and then the others, newest first.
    #[inline]
    pub fn held_by(&self, session: SessionId) -> impl Iterator<Item = &Ephemeral> {
        self.session(session).into_iter().flat_map(move |it| {
            let Owned { queues, singles, .. } = &it.ephemerals;
            let locks = queues.iter().chain(singles.values().rev());
            locks.filter(move |it| self.holds(session, **it)).filter_map(|it| self.holder(*it))
        })
    }

    /// Returns whether there was room for it.
    pub fn add_ephemeral(&mut self, call: &Call<'_>, write: Write<'_>) -> bool {
        let Write::Create { data, mode, .. } = write else { return true };
        if self.ephemerals.len() >= EPHEMERALS_MAX {
            return false;
        }
        let node = Ephemeral {
            path: kept(call.path),
            key: call.key,
            parent: call.parent(),
            owner: call.session,
            created: call.step(),
            data: (!data.is_empty()).then(|| hash(data)),
            is_sequential: mode.is_sequential(),
            is_unanswered: call.reply == Fate::Lost,
            is_listed: false,
            is_under_lock: self.held_by(call.session).next().is_some_and(Ephemeral::is_entry),
            lost_delete: None,
        };
        let Some(owner) = self.sessions.get_mut(&call.session) else { return true };
        owner.ephemerals.add(&node);
        if node.is_sequential {
            self.queues.entry(node.parent).or_default().insert(call.event.seq, call.key);
        }
        self.ephemerals.insert(call.key, node);
        true
    }

    pub fn remove_ephemeral(&mut self, key: Key, how: Removal) {
        let Some(node) = self.ephemerals.remove(&key) else { return };
        let place = node.created.seq();
        if let Some(owner) = self.sessions.get_mut(&node.owner) {
            owner.ephemerals.remove(&node);
        }
        if let Entry::Occupied(mut queue) = self.queues.entry(node.parent) {
            queue.get_mut().remove(&place);
            if queue.get().is_empty() {
                queue.remove();
            }
        }
        self.reads.note_removal(&node, how.step);
    }

    pub(super) fn note_listing(&mut self, call: &Call<'_>) {
        let Some(session) = self.sessions.get_mut(&call.session) else { return };
        let mut has_entry = false;
        for key in session.ephemerals.under(call.key) {
            if let Some(node) = self.ephemerals.get_mut(&key) {
                node.is_listed = true;
                has_entry |= node.is_sequential;
            }
        }
        session.ephemerals.queues.extend(has_entry.then_some(call.key));
    }

    pub(super) fn note_lost_delete(&mut self, call: &Call<'_>) {
        let effort = self.effort(call.session);
        if let Some(node) = self.ephemerals.get_mut(&call.key).filter(|it| it.owner == call.session)
        {
            node.lost_delete = Some(Box::new((call.step(), effort)));
        }
    }
}
