//! What can be judged only when all the settings are known.

use super::{Config, ConfigError, quorum};

impl Config {
    /// Refuses settings that contradict each other. Call it once they are all in.
    pub(crate) fn check(&self) -> Result<(), ConfigError> {
        let raw = &self.raw;
        let refuse = |key: &str, reason: &str| self.refuse(key, reason);
        if let Some((key, reason)) = self.ensemble_problem() {
            return refuse(&key, &reason);
        }
        self.check_port_errors()?;
        self.check_quorum()?;
        let (min, max) = self.state.session_timeout_range();
        if min > max {
            return refuse(
                "minSessionTimeout",
                &format!("{min} is above maxSessionTimeout, {max}"),
            );
        }
        if self.control_token.as_ref().is_some_and(|token| !is_token(token.expose())) {
            let reason = "must be one or more ASCII characters, with no spaces";
            return Err(ConfigError::new("the control token", reason));
        }
        if self.endpoints().is_empty() {
            return refuse("clientPort", "not set, so there is no port to listen on");
        }
        if raw.secure.host.is_some() && self.secure_address().is_none() {
            return refuse("secureClientPortAddress", "is set, but secureClientPort is not");
        }
        if raw.enforce_auth && self.state.required_schemes.is_empty() {
            return refuse("enforce.auth.enabled", "is true, but enforce.auth.schemes is not set");
        }
        if !self.sasl.root_users.is_empty() && !self.state.sasl_scheme {
            return refuse("zoolet.rootSaslUsers", NO_SASL_PROVIDER);
        }
        let key = match raw.require_sasl {
            true => "sessionRequireClientSASLAuth",
            false => "enforce.auth.schemes",
        };
        for scheme in &self.state.required_schemes {
            match scheme.as_str() {
                "sasl" if !self.state.sasl_scheme => return refuse(key, NO_SASL_PROVIDER),
                "x509" if !self.state.x509_scheme => return refuse(key, "x509 needs a TLS port"),
                "digest" if !self.state.digest_scheme => {
                    return refuse(key, "digest is turned off");
                }
                "sasl" | "x509" | "digest" | "ip" => {}
                _ => return refuse(key, &format!("there is no scheme {scheme:?}")),
            }
        }
        if raw.port_unification && !self.unifies_ports() {
            tracing::warn!("client.portUnification has no effect without ssl.keyStore.location");
        }
        if !self.ensemble.founds_when_empty && self.ensemble.own_id.is_none() {
            tracing::warn!("db.autocreate is ignored: only a real member waits for data");
        }
        self.check_directories()
    }

    pub(super) fn refuse(&self, key: &str, reason: &str) -> Result<(), ConfigError> {
        Err(self.refusal(key, reason))
    }

    pub(super) fn refusal(&self, key: &str, reason: &str) -> ConfigError {
        let file = self.file.iter().map(|file| format!("{}: ", file.display()));
        ConfigError::new(file.collect::<String>() + key, reason)
    }

    /// Apache reads the settings of a port only when it opens that port.
    fn check_port_errors(&self) -> Result<(), ConfigError> {
        for (key, error) in &self.raw.port_errors {
            match self.is_port_open_for(key) {
                Some(true) => return Err(error.clone()),
                _ => tracing::warn!("ignored, since its port is closed: {error}"),
            }
        }
        Ok(())
    }

    /// Whether the port that `key` configures is open. `None` if the key is not about such a port.
    pub(super) fn is_port_open_for(&self, key: &str) -> Option<bool> {
        if quorum::is_guard(key) {
            return Some(self.relies_on(key));
        }
        match key.split_once('.')?.0 {
            "ssl" => Some(self.has_tls_port()),
            "admin" => Some(self.monitoring.admin.is_some()),
            "metricsProvider" => Some(self.monitoring.metrics.is_some()),
            _ => None,
        }
    }
}

/// Whether `text` can be sent unchanged in an `Authorization` header.
fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())
}

const NO_SASL_PROVIDER: &str =
    "sasl needs authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider";
