//! Key stores and trust stores, whatever their format.

use std::path::Path;

use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};

use super::{jks, pem};
use crate::config::StoreConfig;
use crate::security::{SecurityError, read_text};

/// Why a store cannot be used. [`Store::open`] adds the name of the file.
pub(super) type Cause = Box<dyn std::error::Error>;

pub(super) const WRONG_PASSWORD: &str = "the password is wrong, or the file is damaged";

#[derive(Default)]
pub(super) struct Store {
    pub keys: Vec<KeyEntry>,
    pub certificates: Vec<CertificateDer<'static>>,
}

pub(super) struct KeyEntry {
    pub key: PrivateKeyDer<'static>,
    /// The key's own certificate comes first.
    pub chain: Vec<CertificateDer<'static>>,
}

impl Store {
    /// Reads the store that the keys under `prefix` describe, and hands it to `convert`.
    pub fn open<T>(
        prefix: &str,
        config: &StoreConfig,
        needed_because: &str,
        convert: impl FnOnce(Self) -> Result<T, Cause>,
    ) -> Result<T, SecurityError> {
        let Some(path) = &config.location else {
            return Err(SecurityError(format!("{prefix}.location must be set: {needed_because}")));
        };
        let password = match (&config.password_path, &config.password) {
            (Some(file), _) => read_text(file)
                .map_err(|e| SecurityError::in_file(&format!("{prefix}.passwordPath"), file, e))?
                .trim_end_matches(['\r', '\n'])
                .to_owned(),
            (None, Some(password)) => password.expose().to_owned(),
            (None, None) => String::new(),
        };
        Self::read(path, config.kind.as_deref(), &password)
            .and_then(convert)
            .map_err(|cause| SecurityError::in_file(&format!("{prefix}.location"), path, cause))
    }

    fn read(path: &Path, kind: Option<&str>, password: &str) -> Result<Self, Cause> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let kind = kind.filter(|kind| !kind.is_empty()).unwrap_or(&extension);
        let bytes = std::fs::read(path)?;
        match kind.to_ascii_uppercase().as_str() {
            "PEM" => pem::read(&bytes, password),
            // Java takes either under both names, and keytool writes PKCS12 into a `.jks` file.
            "JKS" | "PKCS12" | "P12" if bytes.starts_with(jks::MAGIC) => {
                jks::read(&bytes, password)
            }
            "JKS" | "PKCS12" | "P12" => read_pkcs12(&bytes, password),
            _ => Err(format!("its type is {kind:?}; set the type to PEM, PKCS12 or JKS").into()),
        }
    }

    /// What a trust store vouches for. As in Java, that includes the certificates of its own keys.
    pub fn trusted(mut self) -> Vec<CertificateDer<'static>> {
        let own = self.keys.into_iter().filter_map(|entry| entry.chain.into_iter().next());
        self.certificates.extend(own);
        self.certificates
    }
}

fn read_pkcs12(bytes: &[u8], password: &str) -> Result<Store, Cause> {
    let file =
        KeyStore::from_pkcs12(bytes, password, Pkcs12ImportPolicy::Strict).map_err(|error| {
            match error {
                p12_keystore::error::Error::MacError(_) => WRONG_PASSWORD.to_owned(),
                other => format!("it cannot be read as JKS or as PKCS12: {other}"),
            }
        })?;
    let der = |certificate: &p12_keystore::Certificate| certificate.as_der().to_vec().into();
    let mut store = Store::default();
    for (_, entry) in file.entries() {
        match entry {
            KeyStoreEntry::PrivateKeyChain(entry) => store.keys.push(KeyEntry {
                key: PrivatePkcs8KeyDer::from(entry.key().as_der().to_vec()).into(),
                chain: entry.certs().iter().map(der).collect(),
            }),
            KeyStoreEntry::Certificate(certificate) => store.certificates.push(der(certificate)),
            KeyStoreEntry::Secret(_) => {}
        }
    }
    Ok(store)
}
