//! Which client a new session belongs to, and whether that is certain.
//!
//! The trace ties it to the latest session of its origin that was refused. That is taken for certain
//! if no other client of that origin lost a session at about that time. Where several did, the new
//! session may belong to any of them or to none, since one that is told of its expiry may exit.

use std::collections::VecDeque;
use std::mem;

use foldhash::HashMap;
use zoolet_protocol::SessionId;
use zoolet_trace::{Origin, REOPENING_MS, Step};

use crate::recent::Recent;

const CLIENTS_MAX: usize = 16_384;
const LOSSES_MAX: usize = 1024;

#[derive(Default)]
pub struct Ties {
    /// The client of each session that has expired.
    pub(super) expired: Recent<SessionId, (SessionId, Origin), CLIENTS_MAX>,
    /// The live session of each client that has had an earlier one.
    pub(super) latest: HashMap<SessionId, SessionId>,
    /// The latest, oldest first.
    losses: VecDeque<Loss>,
    doubts: Doubts,
}

/// A session's expiry, or the handshake that tells its client of it.
struct Loss {
    client: SessionId,
    origin: Origin,
    at_ms: i64,
    /// The place of that handshake, until its tie has become ambiguous.
    refusal: Option<u64>,
}

#[derive(Default)]
struct Doubts {
    /// The place of each client's latest ambiguous tie.
    by_client: HashMap<SessionId, u64>,
    /// The latest of those that have been forgotten. It counts for every client.
    forgotten: u64,
}

impl Ties {
    /// The place of the client's latest ambiguous tie.
    pub(super) fn latest_doubt(&self, client: SessionId) -> u64 {
        let Doubts { by_client, forgotten } = &self.doubts;
        *by_client.get(&client).unwrap_or(forgotten).max(forgotten)
    }

    pub(super) fn note_loss(
        &mut self,
        client: SessionId,
        origin: Origin,
        at_ms: i64,
        refusal: Option<u64>,
    ) {
        self.losses.retain(|it| at_ms - it.at_ms <= REOPENING_MS);
        let mut loss = Loss { client, origin, at_ms, refusal };
        for other in self.losses.iter_mut().filter(|it| it.origin == origin && it.client != client)
        {
            for it in [other, &mut loss] {
                it.refusal.take().into_iter().for_each(|seq| self.doubts.add(it.client, seq));
            }
        }
        if self.losses.len() == LOSSES_MAX {
            self.losses.pop_front();
        }
        self.losses.push_back(loss);
    }

    /// The clients that may be opening their next session, the latest first.
    pub(super) fn reopening(&self, origin: Origin, now_ms: i64) -> impl Iterator<Item = SessionId> {
        let losses =
            self.losses.iter().rev().take_while(move |it| now_ms - it.at_ms <= REOPENING_MS);
        losses.filter(move |it| it.origin == origin).map(|it| it.client)
    }

    pub(super) fn note_ambiguous(&mut self, client: SessionId, opened: Step) {
        self.doubts.add(client, opened.seq());
    }

    pub(super) fn forget_losses(&mut self) {
        self.losses.clear();
    }
}

impl Doubts {
    fn add(&mut self, client: SessionId, seq: u64) {
        if self.by_client.len() == CLIENTS_MAX {
            self.forgotten =
                mem::take(&mut self.by_client).into_values().fold(self.forgotten, u64::max);
        }
        let latest = self.by_client.entry(client).or_default();
        *latest = seq.max(*latest);
    }
}
