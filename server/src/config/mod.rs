//! Flags, zoo.cfg and the environment, gathered into one [`Config`] value.

mod check;
mod derived;
mod directories;
mod emulation;
mod ensemble;
mod error;
mod file;
mod ignored;
mod keys;
mod members;
mod own_member;
mod parse;
mod quorum;
mod raw;
mod reading;
mod sources;
#[cfg(test)]
mod tests;
mod throwaway;
mod values;
mod version;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use zoolet_security::{Secret, TlsConfig};
use zoolet_state::Settings;
pub(crate) use zoolet_storage::{Compression, StorageConfig};

pub use error::ConfigError;
use members::EnsembleConfig;
pub(crate) use quorum::QuorumConfig;
use raw::{RawSettings, Source};
pub(crate) use values::*;
pub use version::VERSION;
use version::version_as;

/// How a server is set up. The default serves from memory on a free port of 127.0.0.1.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub(crate) endpoints: Vec<EndpointConfig>,
    pub(crate) state: Settings,
    pub(crate) storage: StorageConfig,
    pub(crate) limits: Limits,
    pub(crate) monitoring: MonitoringConfig,
    pub(crate) sasl: SaslConfig,
    pub(crate) tls: TlsConfig,
    pub(crate) ensemble: EnsembleConfig,
    pub(crate) quorum: QuorumConfig,
    pub(crate) fixture: Option<PathBuf>,
    pub(crate) control_token: Option<Secret>,
    pub(crate) control_listen: Option<SocketAddr>,
    /// Whether this stands in for a deployed Apache server, as with a zoo.cfg. The control routes
    /// are then off unless there is a token.
    pub(crate) deployed: bool,
    raw: RawSettings,
    file: Option<PathBuf>,
}

impl Config {
    /// Apache ZooKeeper's defaults, as for an empty zoo.cfg: a tick of 3 s, no TTL nodes, `srvr`
    /// as the only four-letter word, 60 connections per address, the AdminServer on port 8080, and
    /// every port on all interfaces. There is no client port until one is set.
    #[must_use]
    pub fn apache_defaults() -> Self {
        let mut config = Self { deployed: true, ..Self::default() };
        config.state.tick_ms = 3000;
        config.limits.connections_per_address = 60;
        config.derive();
        config
    }

    /// Reads a zoo.cfg, on top of [Apache's defaults](Self::apache_defaults). A server starts from
    /// it only with a `dataDir`, with `zoolet.inMemory=true`, or as a [throwaway](Self::throwaway).
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or [`file_entry`](Self::file_entry) would refuse one of its lines.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let mut config = Self { file: Some(path.as_ref().into()), ..Self::apache_defaults() };
        for entry in file::read(path.as_ref())? {
            config.apply(Source::File, &format!("{}: ", entry.place), &entry.key, &entry.value)?;
        }
        Ok(config)
    }

    /// Sets any zoo.cfg key or Java property of Apache ZooKeeper, with or without its leading
    /// `zookeeper.`. An unknown key is logged as a warning. The value beats one from a zoo.cfg
    /// or a [Java property](Self::java_property).
    ///
    /// ```
    /// let config = zoolet::Config::default().set("tickTime", "100")?.set("enforceQuota", "true")?;
    /// # Ok::<(), zoolet::ConfigError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the value is bad, or asks for security that zoolet cannot give. Keys that contradict
    /// each other are refused when the server starts.
    pub fn set(
        mut self,
        key: impl AsRef<str>,
        value: impl AsRef<str>,
    ) -> Result<Self, ConfigError> {
        self.apply(Source::Set, "", key.as_ref().trim(), value.as_ref().trim())?;
        Ok(self)
    }

    /// Adds one line of a zoo.cfg, and reads it as Apache does. Where Apache silently ignores the
    /// line or falls back to a default, a warning is logged.
    ///
    /// # Errors
    ///
    /// If Apache would refuse the value too, or it is a bad value for a `zoolet.*` key.
    pub fn file_entry(
        mut self,
        key: impl AsRef<str>,
        value: impl AsRef<str>,
    ) -> Result<Self, ConfigError> {
        self.apply(Source::File, "", key.as_ref().trim(), value.as_ref().trim())?;
        Ok(self)
    }

    /// Adds what `-Dname=value` would give Apache's JVM, and reads it as Apache does. A zoo.cfg
    /// beats it, in whichever order the two are given. A property that is meant for a client or
    /// for the JVM has no effect.
    ///
    /// ```
    /// let config = zoolet::Config::default().java_property("zookeeper.skipACL", "yes")?;
    /// # Ok::<(), zoolet::ConfigError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`file_entry`](Self::file_entry).
    pub fn java_property(
        mut self,
        name: impl AsRef<str>,
        value: impl AsRef<str>,
    ) -> Result<Self, ConfigError> {
        self.apply(Source::Property, "-D", name.as_ref(), value.as_ref())?;
        Ok(self)
    }

    /// Adds an endpoint, in place of `clientPort`. Port 0 picks a free one.
    #[must_use]
    pub fn listen(mut self, address: SocketAddr) -> Self {
        self.endpoints.push(EndpointConfig::plain(address));
        self.derive();
        self
    }

    /// Starts from the tree in `file`, and returns to it on reset.
    #[must_use]
    pub fn fixture(mut self, file: impl Into<PathBuf>) -> Self {
        self.fixture = Some(file.into());
        self
    }

    /// Requires `token` on the control routes.
    #[must_use]
    pub fn control_token(mut self, token: impl Into<String>) -> Self {
        self.control_token = Some(Secret::new(token));
        self
    }

    /// Serves HTTP on one more address, which no fault touches. Port 0 picks a free one.
    #[must_use]
    pub fn control_listen(mut self, address: SocketAddr) -> Self {
        self.control_listen = Some(address);
        self
    }

    /// Lets `name` log in by SASL DIGEST-MD5, and turns the `sasl` ACL scheme on.
    #[must_use]
    pub fn sasl_user(mut self, name: impl AsRef<str>, password: impl Into<String>) -> Self {
        self.put_user(name.as_ref(), Secret::new(password));
        self.state.sasl_scheme = true;
        self
    }

    /// The first address that will take clients without TLS, as configured: port 0 stays 0.
    #[must_use]
    pub fn client_address(&self) -> Option<SocketAddr> {
        self.as_member().plain_endpoints().first().map(|endpoint| endpoint.address)
    }

    /// The address of `secureClientPort`, as configured.
    #[must_use]
    pub fn secure_client_address(&self) -> Option<SocketAddr> {
        self.as_member().secure_address()
    }

    /// `dataDir`, if the data is kept on disk.
    #[must_use]
    pub fn data_directory(&self) -> Option<&Path> {
        self.storage.data_dir.as_deref()
    }

    /// The version that the server gives in `srvr`.
    #[must_use]
    pub fn reported_version(&self) -> String {
        version_as(self.state.release)
    }
}
