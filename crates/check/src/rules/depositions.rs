//! The locks that clients have lost to others. Only for those can a limit hide a deposed writer.

use zoolet_protocol::SessionId;
use zoolet_trace::Step;

use crate::call::{Call, Key};
use crate::history::Ephemeral;
use crate::recent::Recent;

#[derive(Default)]
pub struct Depositions<const N: usize> {
    /// A client's latest `N`, each with the creation of its node.
    by_client: Recent<SessionId, Vec<(Key, Step)>, 10_000>,
    /// The single nodes that were lost. Most are registrations, which no other client takes.
    vacant: Recent<Key, (SessionId, Step), 10_000>,
}

impl<const N: usize> Depositions<N> {
    #[inline]
    pub fn of(&self, client: SessionId) -> &[(Key, Step)] {
        self.by_client.get(client).map_or(&[], Vec::as_slice)
    }

    pub fn has_forgotten(&self) -> bool {
        self.by_client.has_forgotten() || self.vacant.has_forgotten()
    }

    pub fn note_loss(&mut self, client: SessionId, node: &Ephemeral) {
        match node.is_sequential {
            true => self.add(client, node.lock(), node.created),
            false => self.vacant.insert(node.key, (client, node.created)),
        }
    }

    /// Of an ephemeral node.
    pub fn note_create(&mut self, call: &Call<'_>) {
        if call.is_ok()
            && let Some((client, created)) = self.vacant.remove(call.key)
            && client != call.client
        {
            self.add(client, call.key, created);
        }
    }

    fn add(&mut self, client: SessionId, lock: Key, created: Step) {
        let locks = self.by_client.get_or_insert_with(client, Vec::new);
        locks.retain(|it| it.0 != lock);
        locks.drain(..locks.len().saturating_sub(N - 1));
        locks.push((lock, created));
    }
}
