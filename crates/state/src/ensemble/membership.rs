//! Which servers make up the ensemble: the text of `/zookeeper/config`.

use std::collections::BTreeMap;
use std::fmt;

use super::groups::Groups;
use super::server_spec::{PeerType, ServerSpec};

pub const MEMBERS_MAX: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Membership {
    /// By id, which is also the top byte of the session ids that the server gives out.
    pub servers: BTreeMap<u8, ServerSpec>,
    pub groups: Groups,
    /// The zxid of the last reconfig.
    pub version: i64,
}

impl Membership {
    pub fn is_voter(&self, id: u8) -> bool {
        self.servers.get(&id).is_some_and(|spec| spec.peer_type == PeerType::Participant)
    }

    pub fn voters(&self) -> impl Iterator<Item = u8> {
        self.servers.keys().copied().filter(|id| self.is_voter(*id))
    }

    pub fn voter_count(&self) -> usize {
        self.voters().count()
    }

    /// Whether more than half of the voters are among `ids`, or as the groups have it.
    pub fn is_quorum(&self, ids: impl Iterator<Item = u8>) -> bool {
        let voters: Vec<_> = ids.filter(|id| self.is_voter(*id)).collect();
        match self.groups.is_empty() {
            true => voters.len() > self.voter_count() / 2,
            false => self.groups.is_quorum(&voters),
        }
    }

    /// Any other has no version, or the zxid that begins an epoch.
    pub fn is_from_reconfig(&self) -> bool {
        self.version as u32 != 0
    }

    /// The text that keeps it across a restart. It also has the members of the settings, so that a
    /// later start can tell what the reconfig has changed from what the user has.
    pub fn to_stored(&self, configured: &Self) -> String {
        let lines = configured.servers.iter().map(|(id, spec)| format!("configured.{id}={spec}\n"));
        format!("{}{self}\n", lines.collect::<String>())
    }

    /// Reads [`Membership::to_stored`]. What no reconfig has changed is as `configured` has it now.
    pub fn from_stored(text: &str, configured: &Self) -> Result<Self, String> {
        let (mut stored, mut earlier) = (Self::default(), BTreeMap::new());
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.is_empty()) {
            stored.read_line(line, &mut earlier).ok_or(format!("line {number} is damaged"))?;
        }
        if !earlier.keys().eq(configured.servers.keys()) {
            return Err("the settings name other members than they did then".into());
        }
        let added = stored.servers.keys().filter(|id| !earlier.contains_key(id)).count();
        if earlier.len() + added > MEMBERS_MAX {
            return Err(format!("it has more than {MEMBERS_MAX} members"));
        }
        for ((id, then), now) in earlier.iter().zip(configured.servers.values()) {
            let Some(spec) = stored.servers.get_mut(id) else { continue };
            follow(&mut spec.peer_addresses, &then.peer_addresses, &now.peer_addresses);
            follow(&mut spec.peer_type, &then.peer_type, &now.peer_type);
            follow(&mut spec.client, &then.client, &now.client);
        }
        let is_whole = stored.voter_count() > 0 && stored.is_from_reconfig();
        is_whole.then_some(stored).ok_or("it lacks a voter or a version".into())
    }

    /// Reads what it displays.
    pub fn parse(text: &str) -> Option<Self> {
        let mut membership = Self::default();
        text.lines().try_for_each(|line| membership.read_line(line, &mut BTreeMap::new()))?;
        Some(membership)
    }

    fn read_line(&mut self, line: &str, configured: &mut BTreeMap<u8, ServerSpec>) -> Option<()> {
        let (key, value) = line.split_once('=')?;
        let (servers, id) = match key.trim().split_once('.') {
            Some(("configured", id)) => (configured, id),
            Some(("server", id)) => (&mut self.servers, id),
            _ if key.trim() == "version" => {
                self.version = i64::from_str_radix(value.trim(), 16).ok()?;
                return Some(());
            }
            _ if Groups::is_key(key) => return self.groups.put(key.trim(), value.trim()).ok(),
            _ => return None,
        };
        servers.insert(id.parse().ok()?, value.parse().ok()?);
        Some(())
    }
}

fn follow<T: Clone + PartialEq>(stored: &mut T, configured_then: &T, configured_now: &T) {
    if stored == configured_then {
        stored.clone_from(configured_now);
    }
}

impl fmt::Display for Membership {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<_> =
            self.servers.iter().map(|(id, spec)| format!("server.{id}={spec}\n")).collect();
        // Without groups Apache sorts the lines as text, so server.10 comes before server.2.
        if self.groups.is_empty() {
            lines.sort();
        }
        write!(f, "{}{}version={:x}", lines.concat(), self.groups, self.version)
    }
}
