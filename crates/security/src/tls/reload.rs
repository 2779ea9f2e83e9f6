//! The server's key and trust stores, which a setting lets change while it runs.

use std::sync::Arc;

use rustls::{ClientConfig, ServerConfig};
use sha2::{Digest, Sha256};

use super::setup::{read_client_config, server_config};
use super::stores::IfCutShort;
use crate::{SecurityError, TlsConfig};

pub struct ServerStores {
    config: TlsConfig,
    /// Of the files as they were last tried, so that a bad store is read and logged once.
    fingerprints: Vec<Option<[u8; 32]>>,
    in_force: Arc<ServerConfig>,
    /// For a member that dials others. It checks no name.
    for_dialling: Option<Arc<ClientConfig>>,
}

impl ServerStores {
    /// Reads the stores, and refuses whatever in `config` cannot be honoured.
    pub fn open(config: &TlsConfig, dials: bool) -> Result<Self, SecurityError> {
        Self::read(config, dials, IfCutShort::UseWhatIsThere)
    }

    fn read(
        config: &TlsConfig,
        dials: bool,
        if_cut_short: IfCutShort,
    ) -> Result<Self, SecurityError> {
        // Taken first, so that a write during the reading is seen by the next reload.
        let fingerprints = if config.reloads { fingerprints(config) } else { Vec::new() };
        let in_force = server_config(config, if_cut_short)?.into();
        let client = dials.then(|| read_client_config(config, false, if_cut_short)).transpose()?;
        Ok(Self {
            config: config.clone(),
            fingerprints,
            in_force,
            for_dialling: client.map(Arc::new),
        })
    }

    pub fn for_dialling(&self) -> Option<Arc<ClientConfig>> {
        self.for_dialling.clone()
    }

    pub fn in_force(&self) -> Arc<ServerConfig> {
        Arc::clone(&self.in_force)
    }

    /// Takes up the stores if a file has changed, unless they cannot be used. The cache of TLS
    /// sessions starts empty, so a client that is no longer trusted cannot resume one.
    pub fn reload(&mut self) {
        let fingerprints = fingerprints(&self.config);
        if fingerprints == self.fingerprints {
            return;
        }
        self.fingerprints = fingerprints;
        match Self::read(&self.config, self.for_dialling.is_some(), IfCutShort::Refuse) {
            Ok(stores) => {
                *self = stores;
                tracing::info!("the TLS stores have changed, and were read again");
            }
            Err(error) => tracing::warn!("the old TLS stores stay in force: {error}"),
        }
    }
}

/// By contents, since a file's time and size can stay the same through a quick change.
fn fingerprints(config: &TlsConfig) -> Vec<Option<[u8; 32]>> {
    let stores = [&config.key_store, &config.trust_store];
    let files = stores.into_iter().flat_map(|store| [&store.location, &store.password_path]);
    files.flatten().map(|file| Some(Sha256::digest(std::fs::read(file).ok()?).into())).collect()
}
