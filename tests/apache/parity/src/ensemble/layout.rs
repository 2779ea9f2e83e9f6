//! The members, settings and ports of an ensemble.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::time::Duration;

/// The `N` of `server.N`.
pub type MemberId = u8;

/// The `tickTime` of every scenario.
pub(super) const TICK: Duration = Duration::from_secs(1);

/// Sessions are long, so that none expires while a JVM starts on a busy machine.
const SETTINGS: [(&str, &str); 6] = [
    ("tickTime", "1000"),
    ("initLimit", "30"),
    ("syncLimit", "6"),
    ("minSessionTimeout", "600000"),
    ("maxSessionTimeout", "600000"),
    ("maxClientCnxns", "0"),
];

/// The ensemble that a scenario asks for.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// They are numbered from 1.
    pub voters: MemberId,
    /// They are numbered after the voters.
    pub observers: MemberId,
    /// Whether the scenario isolates a member.
    pub isolates: bool,
    /// Whether the scenario restarts the ensemble.
    pub restarts: bool,
    /// Whether `clientPort` gives a member's port, and its `server.N` line does not.
    pub omits_client_addresses: bool,
    pub(crate) settings: Vec<(String, String)>,
}

impl Layout {
    /// The members that it starts with.
    pub fn members(&self) -> RangeInclusive<MemberId> {
        1..=self.voters + self.observers
    }

    /// Keys and values. A later one beats an earlier one.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        let own = self.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        SETTINGS.into_iter().chain(own)
    }

    /// The value of a member's `server.N` setting.
    pub fn server_line(&self, member: MemberId, [quorum, election, client]: [u16; 3]) -> String {
        let role = if member <= self.voters { "participant" } else { "observer" };
        let line = format!("127.0.0.1:{quorum}:{election}:{role}");
        if self.omits_client_addresses { line } else { format!("{line};127.0.0.1:{client}") }
    }
}

/// Ports by the names that a scenario has for them: `{q1}`, `{e1}` and `{c1}` are member 1's
/// quorum, election and client port.
#[derive(Clone, Debug)]
pub struct Ports {
    members: Vec<[u16; 3]>,
    names: HashMap<u16, String>,
}

impl Ports {
    /// The highest member that a scenario can name.
    pub const MEMBER_MAX: MemberId = 5;

    /// Takes the quorum, election and client port of each member, from member 1 on.
    pub fn new(members: Vec<[u16; 3]>) -> Self {
        let mut ports = Self { members: members.clone(), names: HashMap::new() };
        (1..).zip(members).for_each(|(member, own)| ports.alias(member, &own));
        ports
    }

    /// A member's quorum, election and client port.
    pub fn of(&self, member: MemberId) -> [u16; 3] {
        self.members[usize::from(member) - 1]
    }

    /// Where a member serves clients.
    pub fn client_address(&self, member: MemberId) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.of(member)[2]).into()
    }

    /// Gives further ports the names of a member's own.
    pub(super) fn alias(&mut self, member: MemberId, ports: &[u16]) {
        let names = ['q', 'e', 'c'].map(|kind| format!("{{{kind}{member}}}"));
        self.names.extend(ports.iter().copied().zip(names));
    }

    /// Replaces names by numbers.
    pub(super) fn expand(&self, text: &str) -> String {
        let own = self.members.iter().flatten();
        own.fold(text.into(), |text, port| text.replace(&self.names[port], &port.to_string()))
    }

    /// Replaces numbers by names.
    pub(super) fn abbreviate(&self, text: &str) -> String {
        let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(String::from_utf8_lossy)
            .map(|run| match run.parse().ok().and_then(|port| self.names.get(&port)) {
                Some(name) => name.into(),
                None => run,
            })
            .collect()
    }
}
