//! What the tasks of a running member share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use openraft::async_runtime::WatchReceiver;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::Instant;
use zoolet_storage::MemberDirectory;

use crate::host::Host;
use crate::identity::Identity;
use crate::machine::{Applied, Machine, Snapshots};
use crate::net::{Dialer, Link, Status};
use crate::settings::Settings;
use crate::store::Store;
use crate::types::{Address, Imported, MemberId, StoredMembership, Types, Vote, Voters};

/// A peer that keeps retrying would flood the log.
const REMEMBERED_WARNINGS_MAX: usize = 64;

pub(crate) type Raft = openraft::Raft<Types, Machine>;

pub(crate) struct Member {
    pub settings: Arc<Settings>,
    pub host: Arc<dyn Host>,
    pub raft: Raft,
    pub store: Store,
    pub identity: Identity,
    pub dialer: Dialer,
    pub directory: Arc<MemberDirectory>,
    pub snapshots: Snapshots,
    pub applied: watch::Receiver<Applied>,
    pub own_batches: Arc<AtomicU64>,
    /// Only a member that is looking for a leader gives its vote.
    pub is_looking: AtomicBool,
    pub has_served: AtomicBool,
    /// Whether it leads, and has a follower that does not serve yet.
    pub has_straggler: AtomicBool,
    /// The term in which it has found that another member must lead.
    pub resigned_term: AtomicU64,
    /// Who votes by a later log than its own, and where members are if it cannot know that. It needs
    /// them only until it has caught up.
    pub told_addresses: watch::Sender<BTreeMap<MemberId, Address>>,
    /// The leader whose entries or heartbeat came last, and when.
    pub heard: watch::Sender<Option<(Vote, Instant)>>,
    /// It has given up on the leader that it has last heard.
    pub leader_lost: Notify,
    /// Another member has started, or has lost its leader.
    pub news: Notify,
    pub new_followers: mpsc::Sender<NewFollower>,
    /// Members that the leader does not list and that have asked for it: where, and when last.
    pub unlisted: Mutex<BTreeMap<MemberId, (Address, Instant)>>,
    pub warnings: Mutex<BTreeSet<String>>,
}

pub(crate) struct NewFollower {
    pub id: u8,
    pub term: u64,
    pub imported: Imported,
    pub link: Link,
}

impl Member {
    pub fn id(&self) -> MemberId {
        self.settings.id.into()
    }

    /// The latest in the log, whether it is committed or not.
    pub fn raft_membership(&self) -> Arc<StoredMembership> {
        Arc::clone(&self.raft.server_metrics().borrow_watched().membership_config)
    }

    /// By the log, or by the settings while that is empty.
    pub fn voters(&self) -> Voters {
        match self.raft_membership().get_joint_config() {
            sets if sets.is_empty() => {
                Voters(vec![self.host.membership().0.voters().map(Into::into).collect()])
            }
            sets => Voters(sets.clone()),
        }
    }

    pub fn address_of(&self, id: MemberId) -> Address {
        let told = self.told_addresses.borrow().get(&id).filter(|it| !it.is_empty()).cloned();
        told.or_else(|| self.raft_membership().get_node(&id).cloned()).unwrap_or_default()
    }

    /// openraft has no way to step down, so a member that may not lead only stops acting as one.
    pub fn may_lead(&self) -> bool {
        self.voters().contains(self.id()) && self.resigned_term.load(Relaxed) != self.store.term()
    }

    /// Its own vote, if openraft takes it for the leader.
    fn raft_leadership(&self) -> Option<Vote> {
        let leads = self.raft.is_leader();
        self.store.vote().filter(|vote| leads && vote.leader_id.voted_for == self.id())
    }

    pub fn leadership(&self) -> Option<Vote> {
        self.raft_leadership().filter(|_| self.may_lead())
    }

    pub fn imported(&self) -> Imported {
        let import = self.directory.import();
        import.map(|it| Imported { zxid: it.zxid.0, epoch: it.epoch }).unwrap_or_default()
    }

    pub fn status(&self) -> Status {
        let address = |(id, node): (&MemberId, &Address)| match &**node {
            "" => Some((*id, (self.dialer.configured_address(*id)?, false))),
            _ => Some((*id, (node.clone(), true))),
        };
        Status {
            addresses: self.raft_membership().nodes().filter_map(address).collect(),
            is_leading: self.raft_leadership().is_some(),
            cluster: self.identity.cluster(),
            is_looking: self.is_looking.load(Relaxed),
            term: self.store.term(),
            // A candidate writes the first entry by itself.
            last: self.store.last_log_id().filter(|last| last.index > 0),
            floor: self.identity.floor(),
            voters: self.voters(),
            imported: self.imported(),
        }
    }

    pub fn warn_once(&self, text: String) {
        let mut warnings = self.warnings.lock();
        if warnings.len() < REMEMBERED_WARNINGS_MAX && !warnings.contains(&text) {
            tracing::warn!("{text}");
            warnings.insert(text);
        }
    }
}
