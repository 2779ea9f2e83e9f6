//! Apache's settings for TLS and Kerberos. A build that lacks either reads them too.

use std::path::PathBuf;

use crate::Secret;

#[derive(Clone, Debug, Default)]
pub struct TlsConfig {
    pub key_store: StoreConfig,
    pub trust_store: StoreConfig,
    pub client_auth: ClientAuth,
    /// Java's names, from `ssl.enabledProtocols` or else `ssl.protocol`. Empty is the default.
    pub protocols: Vec<String>,
    /// Java's names, from `ssl.ciphersuites`. Empty is the default.
    pub cipher_suites: Vec<String>,
    /// `client.certReload` or `sslQuorumReloadCertFiles`.
    pub reloads: bool,
    /// Whether these come from `ssl.quorum.*`.
    pub is_for_members: bool,
}

impl TlsConfig {
    /// The whole name of a key, for a message.
    pub fn key(&self, name: &str) -> String {
        format!("ssl.{}{name}", if self.is_for_members { "quorum." } else { "" })
    }
}

/// `ssl.keyStore.*` or `ssl.trustStore.*`.
#[derive(Clone, Debug, Default)]
pub struct StoreConfig {
    pub location: Option<PathBuf>,
    pub password: Option<Secret>,
    pub password_path: Option<PathBuf>,
    /// As written. Unless set, the file's extension decides.
    pub kind: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClientAuth {
    None,
    Want,
    #[default]
    Need,
}

#[derive(Clone, Debug, Default)]
pub struct KerberosConfig {
    /// `java.security.krb5.conf`.
    pub file: Option<PathBuf>,
    /// `java.security.krb5.realm`, which beats the file's `default_realm`.
    pub default_realm: Option<String>,
    /// `security.auth_to_local`; `DEFAULT` unless set.
    pub rules: Option<String>,
    /// `kerberos.removeHostFromPrincipal`.
    pub removes_host: bool,
    /// `kerberos.removeRealmFromPrincipal`.
    pub removes_realm: bool,
}
