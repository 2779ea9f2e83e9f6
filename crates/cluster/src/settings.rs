//! A member's settings, and the times that follow from them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use zoolet_state::PeerAddress;

use crate::tls::Tls;

#[derive(Clone, Debug)]
pub struct Settings {
    pub id: u8,
    /// Where each member is, this one included, until a reconfig says otherwise.
    pub addresses: BTreeMap<u8, PeerAddress>,
    /// `quorumListenOnAllIPs`.
    pub listens_on_all_addresses: bool,
    pub tls: Option<Arc<dyn Tls>>,
    /// `db.autocreate`: whether a member with no data helps to found an ensemble.
    pub founds_when_empty: bool,
    /// If this is there, it does so once in any case.
    pub initialize_file: PathBuf,
    pub tick: Duration,
    /// How long a silent member is still counted on.
    pub sync_limit: Duration,
    pub read_only_mode: bool,
    /// Whether a member that the leader does not list may follow it, to be added later.
    pub reconfig_enabled: bool,
    /// After how many requests a snapshot is due.
    pub snap_count: u64,
    /// `jute.maxbuffer`.
    pub request_bytes_max: usize,
    pub tree_bytes_max: usize,
}

impl Settings {
    /// How often members tell each other that they are there.
    pub(crate) fn ping_interval(&self) -> Duration {
        (self.tick / 2).clamp(Duration::from_millis(5), Duration::from_millis(500))
    }

    /// For a connection or an answer. A short `syncLimit` must not keep a slow machine from
    /// ever getting one.
    pub(crate) fn patience(&self) -> Duration {
        self.sync_limit.max(Duration::from_secs(2))
    }

    /// A request grows threefold at worst when its text is mended. Members may differ in their
    /// limit on requests, so this leaves much room.
    pub(crate) fn frame_bytes_max(&self) -> usize {
        self.request_bytes_max.saturating_mul(3).saturating_add(64 << 20)
    }
}
