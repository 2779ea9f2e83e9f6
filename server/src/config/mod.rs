//! Flags, zoo.cfg and the environment, gathered into one [`Config`] value.

mod values;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

pub(crate) use values::*;

use crate::state::{Secret, Settings};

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
    pub(crate) fixture: Option<PathBuf>,
    pub(crate) control_token: Option<Secret>,
    /// Whether this stands in for a deployed Apache server, as with a zoo.cfg. The control routes
    /// are then off unless there is a token.
    pub(crate) deployed: bool,
}

impl Config {
    /// Adds an endpoint. Port 0 picks a free one.
    #[must_use]
    pub fn listen(mut self, address: SocketAddr) -> Self {
        self.endpoints.push(EndpointConfig::plain(address));
        self
    }

    /// Keeps the data in `directory`, in Apache's format.
    #[must_use]
    pub fn data_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.storage.data_dir = Some(directory.into());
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

    /// The endpoints to bind, never none.
    pub(crate) fn endpoints(&self) -> Vec<EndpointConfig> {
        match self.endpoints.as_slice() {
            [] => vec![EndpointConfig::plain((Ipv4Addr::LOCALHOST, 0).into())],
            endpoints => endpoints.to_vec(),
        }
    }
}
