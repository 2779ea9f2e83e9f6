//! The locks that clients have lost to others. Only for those can a limit hide a deposed writer.

use zoolet_protocol::SessionId;
use zoolet_trace::Step;

use crate::call::{Call, Key};
use crate::history::Ephemeral;
use crate::recent::Recent;

pub struct Deposition {
    pub lock: Key,
    /// The creation of its node.
    pub created: Step,
    pub is_queue: bool,
}

#[derive(Default)]
pub struct Depositions<const N: usize> {
    /// A client's latest `N`.
    by_client: Recent<SessionId, Vec<Deposition>, 10_000>,
    /// The single nodes that were lost. Most are registrations, which no other client takes.
    vacant: Recent<Key, (SessionId, Step), 10_000>,
}

impl<const N: usize> Depositions<N> {
    #[inline]
    pub fn of(&self, client: SessionId) -> &[Deposition] {
        self.by_client.get(client).map_or(&[], Vec::as_slice)
    }

    pub fn has_forgotten(&self) -> bool {
        self.by_client.has_forgotten() || self.vacant.has_forgotten()
    }

    pub fn note_loss(&mut self, client: SessionId, node: &Ephemeral) {
        match node.is_sequential {
            true => self.add(
                client,
                Deposition { lock: node.lock(), created: node.created, is_queue: true },
            ),
            false => self.vacant.insert(node.key, (client, node.created)),
        }
    }

    /// Of an ephemeral node.
    pub fn note_create(&mut self, call: &Call<'_>) {
        if call.is_ok()
            && let Some((client, created)) = self.vacant.remove(call.key)
            && client != call.client
        {
            self.add(client, Deposition { lock: call.key, created, is_queue: false });
        }
    }

    fn add(&mut self, client: SessionId, lost: Deposition) {
        let locks = self.by_client.get_or_insert_with(client, Vec::new);
        locks.retain(|it| it.lock != lost.lock);
        locks.drain(..locks.len().saturating_sub(N - 1));
        locks.push(lost);
    }
}
