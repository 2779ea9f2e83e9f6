//! How to connect, from the properties that Apache's Java client reads.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::time::Duration;

use java_properties::PropertiesIter;
use zoolet_security::sasl::Credentials;
use zoolet_security::{Secret, StoreConfig, TlsConfig, read_text};

use super::tls::Connector;

const DEFAULT_SESSION_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct ClientOptions {
    /// What to ask for. The server has the last word.
    pub session_timeout: Duration,
    /// Whether a server that has lost its quorum will do.
    pub read_only: bool,
    pub(super) tls: Option<Connector>,
    pub(super) sasl: Option<Credentials>,
}

impl ClientOptions {
    /// Reads the stores and the JAAS file that `properties` name. Of two with one name, the later
    /// counts.
    pub fn new(properties: &[(String, String)]) -> io::Result<Self> {
        let properties = Properties(properties);
        Ok(Self {
            session_timeout: DEFAULT_SESSION_TIMEOUT,
            read_only: false,
            tls: properties.tls()?,
            sasl: properties.sasl()?,
        })
    }
}

/// What follows a `-D`.
pub fn parse_property(setting: &str) -> (String, String) {
    let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
    (name.to_owned(), value.to_owned())
}

/// The entries of a Java properties file.
pub fn read_properties(path: &Path) -> io::Result<Vec<(String, String)>> {
    let refuse = |cause: &dyn Display| io::Error::other(format!("{}: {cause}", path.display()));
    let text = read_text(path).map_err(|error| refuse(&error))?;
    let mut entries = Vec::new();
    PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8)
        .read_into(|key, value| entries.push((key, value.trim().to_owned())))
        .map_err(|error| refuse(&error))?;
    Ok(entries)
}

struct Properties<'a>(&'a [(String, String)]);

impl Properties<'_> {
    /// Case is ignored, because Kafka's files say `keystore` where ZooKeeper's say `keyStore`.
    fn raw(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.raw(&format!("zookeeper.{name}")).filter(|value| !value.is_empty())
    }

    fn flag(&self, name: &str) -> Option<bool> {
        self.get(name).map(|value| value.eq_ignore_ascii_case("true"))
    }

    fn list(&self, name: &str) -> Option<Vec<String>> {
        self.get(name).map(|list| list.split(',').map(|item| item.trim().to_owned()).collect())
    }

    fn store(&self, role: &str) -> StoreConfig {
        let get = |key| self.get(&format!("ssl.{role}.{key}"));
        StoreConfig {
            location: get("location").map(Into::into),
            password: get("password").map(Secret::new),
            password_path: get("passwordPath").map(Into::into),
            kind: get("type").map(Into::into),
        }
    }

    /// The second name of each pair is Kafka's.
    fn tls(&self) -> io::Result<Option<Connector>> {
        if self.flag("client.secure").or(self.flag("ssl.client.enable")) != Some(true) {
            return Ok(None);
        }
        let protocols = self.list("ssl.enabledProtocols").or(self.list("ssl.enabled.protocols"));
        let suites = self.list("ssl.ciphersuites").or(self.list("ssl.cipher.suites"));
        let config = TlsConfig {
            key_store: self.store("keyStore"),
            trust_store: self.store("trustStore"),
            protocols: protocols.unwrap_or_default(),
            cipher_suites: suites.unwrap_or_default(),
            ..TlsConfig::default()
        };
        let checks_host = self.flag("ssl.hostnameVerification").unwrap_or_else(|| {
            self.raw("zookeeper.ssl.endpoint.identification.algorithm") != Some("")
        });
        Connector::new(&config, checks_host).map(Some)
    }

    fn sasl(&self) -> io::Result<Option<Credentials>> {
        let file = self.raw("java.security.auth.login.config").filter(|file| !file.is_empty());
        let Some(file) = file.filter(|_| self.flag("sasl.client") != Some(false)) else {
            return Ok(None);
        };
        // Java takes a `file:` URL too, and a leading `=` to mean "this file alone".
        let file = file.trim_start_matches('=').trim_start_matches("file://");
        let path = Path::new(file.trim_start_matches("file:"));
        Credentials::load(path, self.get("sasl.clientconfig")).map_err(io::Error::other)
    }
}
