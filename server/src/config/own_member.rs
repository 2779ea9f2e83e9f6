//! Which of several `server.N` lines is this process, and whether its settings fit that.

use std::io::ErrorKind;

use zoolet_security::{ClientAuth, read_text};

use super::{Config, ConfigError};

impl Config {
    /// Whether any other members are other processes.
    pub(super) fn is_one_of_several(&self) -> bool {
        self.ensemble.size.is_none() && (self.ensemble.servers.len() > 1 || self.is_first_of_more())
    }

    /// A lone line with these settings waits for a reconfig to add the others. A directory that
    /// has the reconfig of a simulation stays one.
    fn is_first_of_more(&self) -> bool {
        self.state.reconfig_enabled
            && !self.ensemble.standalone_enabled
            && self
                .data_directory()
                .is_some_and(|directory| !directory.join("version-2/zoolet-membership").exists())
            && self.read_own_id().is_ok()
    }

    /// The number in `myid`, if this is a real member of an ensemble and that file names it.
    #[must_use]
    pub fn member_id(&self) -> Option<u8> {
        self.is_one_of_several().then(|| self.read_own_id().ok()).flatten()
    }

    /// Reads `myid`, and takes the client ports from that member's line.
    pub(crate) fn fit_to_member(&mut self) -> Result<(), ConfigError> {
        if !self.is_one_of_several() {
            return Ok(());
        }
        let id = self.read_own_id()?;
        let line = self.ensemble.servers[&id.into()].clone();
        self.ensemble.own_id = Some(id);
        self.take_client_ports(&line);
        // It sees only its own clients, and would judge them by half of what has happened.
        let is_checking = std::mem::take(&mut self.limits.is_checking);
        if is_checking && self.raw.sources.contains_key("zoolet.check") {
            tracing::warn!("zoolet.check is ignored: the checker needs --ensemble");
        }
        if !std::mem::take(&mut self.ensemble.groups).is_empty() {
            tracing::warn!(
                "group.N and weight.N are ignored: a quorum is a majority of the voters"
            );
        }
        self.derive();
        Ok(())
    }

    /// With the ports of its own line, if it is one of several members and `myid` says which.
    pub(super) fn as_member(&self) -> Self {
        let mut config = self.clone();
        if let Some(id) = self.member_id() {
            config.take_client_ports(&self.ensemble.servers[&id.into()]);
        }
        config
    }

    /// For a server that lasts for one run. It must not join the ensemble of its zoo.cfg.
    pub(crate) fn refuse_to_be_a_member(&self) -> Result<(), ConfigError> {
        if !self.is_one_of_several() {
            return Ok(());
        }
        let count = self.ensemble.servers.len();
        let reason = format!(
            "there are {count} such lines, but a server for one run joins no real ensemble. \
             To simulate all {count} in this process, add --ensemble {count}"
        );
        self.refuse("server.N", &reason)
    }

    fn read_own_id(&self) -> Result<u8, ConfigError> {
        if self.raw.throwaway {
            self.refuse_to_be_a_member()?;
        }
        let count = self.ensemble.servers.len();
        let simulation = format!("To simulate all {count} in this process, add --ensemble {count}");
        let Some(directory) = self.data_directory() else {
            let reason = format!(
                "is not in use, but a member of an ensemble keeps its myid and its log there. \
                 {simulation}"
            );
            return Err(self.refusal("dataDir", &reason));
        };
        let path = directory.join("myid");
        let refusal = |reason: String| ConfigError::new(path.display().to_string(), &reason);
        let text = read_text(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => refusal(format!(
                "is missing. It holds the N of the server.N line that is this server. {simulation}"
            )),
            _ => refusal(format!("cannot be read: {error}")),
        })?;
        let first_line = text.lines().next().unwrap_or_default().trim();
        let id: u8 = first_line.parse().map_err(|_| {
            let found: String = first_line.chars().take(40).collect();
            refusal(format!("expected a number from 0 to 255, found {found:?}"))
        })?;
        match self.ensemble.servers.contains_key(&id.into()) {
            true => Ok(id),
            false => Err(refusal(format!("is {id}, but there is no line for server.{id}"))),
        }
    }

    /// Whether a mistake in the [guard](super::quorum::is_guard) `key` could let someone in.
    pub(super) fn relies_on(&self, key: &str) -> bool {
        let is_about_tls = key.to_lowercase().starts_with("ssl.quorum.");
        self.ensemble.own_id.is_some() && (self.quorum.uses_tls() || !is_about_tls)
    }

    pub(super) fn check_quorum(&self) -> Result<(), ConfigError> {
        let Some(id) = self.ensemble.own_id else { return Ok(()) };
        if self.ensemble.servers[&id.into()].peer_addresses[0].quorum_port == 0 {
            let reason = "its quorum port is 0, so no other member could find it";
            return self.refuse(&format!("server.{id}"), reason);
        }
        for warning in self.member_warnings(id) {
            tracing::warn!("{warning}");
        }
        Ok(())
    }

    pub(super) fn member_warnings(&self, id: u8) -> Vec<String> {
        let (quorum, servers) = (&self.quorum, &self.ensemble.servers);
        let mut warnings: Vec<_> =
            quorum.unheeded.iter().map(|(key, why)| format!("{key} is ignored: {why}")).collect();
        if servers.values().any(|line| line.peer_addresses.len() > 1) {
            warnings.push("of a server line's several addresses, only the first is used".into());
        }
        if self.raw.peer_type.is_some_and(|kind| kind != servers[&id.into()].peer_type) {
            warnings.push(format!("peerType is ignored: as in Apache, server.{id} decides"));
        }
        if !quorum.uses_tls() && quorum.tls.key_store.location.is_some() {
            warnings.push("TLS between members is off, as sslQuorum is not set".into());
        }
        if !quorum.uses_tls() && quorum.unifies_ports {
            warnings
                .push("portUnification has no effect without ssl.quorum.keyStore.location".into());
        }
        if quorum.is_secure && !quorum.unifies_ports && quorum.tls.client_auth != ClientAuth::Need {
            warnings.push("ssl.quorum.clientAuth lets in members that show no certificate".into());
        }
        warnings
    }
}
