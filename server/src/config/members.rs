//! The settings that describe an ensemble, and the members that follow from them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use zoolet_state::{Groups, Lag, MEMBERS_MAX, PeerType, ServerSpec};

use super::parse::Parsed;

/// Apache has no defaults for these. They are the values of its sample zoo.cfg, in ticks.
const INIT_LIMIT: usize = 10;
const SYNC_LIMIT: usize = 5;

#[derive(Clone, Debug)]
pub(crate) struct EnsembleConfig {
    /// How many members this process is to serve.
    pub size: Option<usize>,
    /// From `myid`, if this process is one member of several.
    pub own_id: Option<u8>,
    /// `quorumListenOnAllIPs`.
    pub listens_on_all_addresses: bool,
    /// `db.autocreate`.
    pub founds_when_empty: bool,
    pub lag: Option<Lag>,
    /// The `server.N` lines of the zoo.cfg and the dynamic file, by `N`.
    pub servers: BTreeMap<i64, ServerSpec>,
    /// The `group.N` and `weight.N` lines.
    pub groups: Groups,
    /// `dynamicConfigFile`.
    pub dynamic_file: Option<PathBuf>,
    pub standalone_enabled: bool,
    /// In ticks. Zero if not set.
    pub init_limit: usize,
    /// In ticks. Zero if not set.
    pub sync_limit: usize,
    /// `readonlymode.enabled`.
    pub read_only_mode: bool,
    /// `localSessionsEnabled`.
    pub local_sessions: bool,
    /// `localSessionsUpgradingEnabled`.
    pub upgrades_sessions: bool,
}

impl Default for EnsembleConfig {
    fn default() -> Self {
        Self {
            size: None,
            own_id: None,
            listens_on_all_addresses: false,
            founds_when_empty: true,
            lag: None,
            servers: BTreeMap::new(),
            groups: Groups::default(),
            dynamic_file: None,
            standalone_enabled: true,
            init_limit: 0,
            sync_limit: 0,
            read_only_mode: false,
            local_sessions: false,
            upgrades_sessions: false,
        }
    }
}

impl EnsembleConfig {
    /// `initLimit` and `syncLimit`, in ticks.
    pub fn limits(&self) -> (usize, usize) {
        let or = |set, default| if set == 0 { default } else { set };
        (or(self.init_limit, INIT_LIMIT), or(self.sync_limit, SYNC_LIMIT))
    }

    /// Those in this process, in the order of their endpoints. Empty for a standalone server.
    pub fn member_ids(&self) -> Vec<u8> {
        match self.size {
            _ if self.own_id.is_some() => self.own_id.into_iter().collect(),
            _ if self.uses_server_lines() => self.servers.keys().map(|id| *id as u8).collect(),
            size => (1..=size.unwrap_or(0).min(MEMBERS_MAX) as u8).collect(),
        }
    }

    pub(super) fn complete_groups(&self) -> Parsed<Groups> {
        let is_observer = |id: u8| {
            let line = self.servers.get(&id.into()).filter(|_| self.uses_server_lines());
            line.is_some_and(|line| line.peer_type == PeerType::Observer)
        };
        let voters: Vec<_> = self.member_ids().into_iter().filter(|id| !is_observer(*id)).collect();
        let groups = self.groups.clone().complete(voters.iter().copied());
        let groups = groups.map_err(|error| error.to_string())?;
        let can_form = groups.is_empty() || groups.is_quorum(&voters);
        can_form.then_some(groups).ok_or("even all servers together are no quorum".into())
    }

    /// A lone line is what images write for a standalone server, so it describes no larger ensemble.
    pub(super) fn uses_server_lines(&self) -> bool {
        let is_of_one = !self.standalone_enabled && !self.servers.is_empty();
        self.own_id.is_some() || self.size.or(is_of_one.then_some(1)) == Some(self.servers.len())
    }
}
