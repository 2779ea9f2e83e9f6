//! All of a replica that is the same on every member, for a snapshot.

use std::collections::BTreeMap;

use zoolet_protocol::{Encode, Reader, SessionId, Str};

use crate::database::{Database, Snapshot};
use crate::ensemble::Membership;
use crate::now::Now;
use crate::state::State;
use crate::tree::CONFIG_PATH;

#[derive(Clone, Debug)]
pub struct Image {
    pub snapshot: Snapshot,
    /// What Apache's format has no place for, in jute: the zxid, the epoch, the members after a
    /// reconfig, and the owners of sessions.
    pub notes: Vec<u8>,
}

/// An [`Image`] that is ready to be put in place.
#[derive(Debug)]
pub struct Restored {
    database: Database,
    epoch: u32,
    reconfigured: Option<Membership>,
    owners: BTreeMap<SessionId, u8>,
}

impl Image {
    /// This walks the whole tree, so do it before taking a lock. `None` if the notes are malformed.
    pub fn restore(self) -> Option<Restored> {
        let mut reader = Reader::new(&self.notes);
        let (zxid, epoch) = (reader.read().ok()?, reader.read::<i32>().ok()?.try_into().ok()?);
        let reconfigured = match reader.read::<Str<'_>>().ok()? {
            Some(text) => Some(Membership::parse(&text)?),
            None => None,
        };
        let mut owners = BTreeMap::new();
        for _ in 0..reader.read::<i32>().ok()? {
            owners.insert(reader.read().ok()?, reader.read::<i32>().ok()?.try_into().ok()?);
        }
        let database = Database::from_exact_snapshot(Snapshot { zxid, ..self.snapshot });
        Some(Restored { database, epoch, reconfigured, owners })
    }
}

impl State {
    pub fn image(&self) -> Image {
        let ensemble = self.the_ensemble();
        let (zxid, membership) = (ensemble.last_transaction, &ensemble.membership);
        let reconfigured = membership.is_from_reconfig().then(|| membership.to_string());
        let owners = self.replica().owners.iter().map(|(id, owner)| (*id, i32::from(*owner)));
        let mut notes = Vec::new();
        ((zxid, ensemble.epoch as i32), reconfigured.as_deref()).encode(&mut notes);
        owners.collect::<Vec<_>>().encode(&mut notes);
        Image { snapshot: Snapshot { zxid, ..self.snapshot() }, notes }
    }

    /// The member must have no clients. Returns the old database, which may be slow to drop.
    pub fn install(&mut self, restored: Restored, now: Now) -> Database {
        let Restored { database, epoch, reconfigured, owners } = restored;
        self.replica_mut().owners = owners;
        let ensemble = self.the_ensemble_mut();
        (ensemble.epoch, ensemble.last_transaction) = (epoch, database.zxid);
        let is_reconfigured = reconfigured.is_some();
        ensemble.set_membership(reconfigured.unwrap_or(ensemble.settings.membership.clone()));
        let replaced = std::mem::replace(&mut self.leader.database, database);
        // Each member shows its own lines there, unless a transaction has written the node.
        let node = self.tree().get(CONFIG_PATH);
        if !is_reconfigured && node.is_some_and(|node| node.stored().version == -1) {
            self.publish_membership(now);
        }
        replaced
    }
}
