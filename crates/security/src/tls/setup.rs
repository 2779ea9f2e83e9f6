//! From Apache's `ssl.*` keys to the settings of rustls.

use std::sync::Arc;

use der::asn1::OctetString;
use der::{Decode, Encode};
use pkcs12::safe_bag::PrivateKeyInfo;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::PrivateKeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{
    ALL_VERSIONS, ClientConfig, ServerConfig, ServerConnection, SupportedCipherSuite,
    SupportedProtocolVersion,
};
use sec1::EcPrivateKey;

use super::certificate::Certificate;
use super::client_verifier::ClientVerifier;
use super::server_verifier::ServerVerifier;
use super::stores::{self, BAD_CERTIFICATE, Cause, IfCutShort, Store};
use super::subject;
use super::trust::Trust;
use crate::{ClientAuth, SecurityError, TlsConfig};

/// Reads the stores, and refuses whatever in `config` cannot be honoured.
pub(super) fn server_config(
    config: &TlsConfig,
    if_cut_short: IfCutShort,
) -> Result<ServerConfig, SecurityError> {
    let provider = provider(config)?;
    let versions = protocol_versions(&config.protocols)?;

    let key = stores::open(&config.key("keyStore"), &config.key_store, if_cut_short, |store| {
        let key = certified_key(store, &provider)?;
        let suits = |suite: &SupportedCipherSuite| {
            versions.contains(&suite.version())
                && suite.usable_for_signature_algorithm(key.key.algorithm())
        };
        if !provider.cipher_suites.iter().any(suits) {
            let suites = config.key("ciphersuites");
            return Err(format!("none of {suites} works with this key and these protocols").into());
        }
        Ok(key)
    })?;
    let no_key = || SecurityError(config.key("keyStore.location must be set: TLS needs a key"));
    let key = key.ok_or_else(no_key)?;
    let verifier = match config.client_auth {
        ClientAuth::None => WebPkiClientVerifier::no_client_auth(),
        asked => {
            let (trust, mandatory) =
                (trust(config, if_cut_short, &provider)?, asked == ClientAuth::Need);
            if trust.subjects.is_empty() {
                let outcome =
                    if mandatory { "can connect by TLS" } else { "gets an x509 identity" };
                let store = config.key("trustStore.location");
                tracing::warn!("{store} gives no trusted certificate, so no client {outcome}");
            }
            Arc::new(ClientVerifier::new(trust, mandatory, &provider))
        }
    };
    Ok(ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&versions)
        .map_err(|error| SecurityError(format!("{}: {error}", config.key("enabledProtocols"))))?
        .with_client_cert_verifier(verifier)
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(key))))
}

/// The same for a client, which needs a trust store and may do without a key.
pub fn client_config(config: &TlsConfig, checks_host: bool) -> Result<ClientConfig, SecurityError> {
    read_client_config(config, checks_host, IfCutShort::UseWhatIsThere)
}

pub(super) fn read_client_config(
    config: &TlsConfig,
    checks_host: bool,
    if_cut_short: IfCutShort,
) -> Result<ClientConfig, SecurityError> {
    let provider = provider(config)?;
    let trust = trust(config, if_cut_short, &provider)?;
    if trust.subjects.is_empty() {
        let advice = "trustStore.location must name a store with the server's authority in it";
        return Err(SecurityError(config.key(advice)));
    }
    let key = stores::open(&config.key("keyStore"), &config.key_store, if_cut_short, |store| {
        certified_key(store, &provider)
    })?;
    let client = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&protocol_versions(&config.protocols)?)
        .map_err(|error| SecurityError(format!("{}: {error}", config.key("enabledProtocols"))))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(ServerVerifier { trust, checks_host }));
    Ok(match key {
        Some(key) => client.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key))),
        None => client.with_no_client_auth(),
    })
}

/// The client's `x509` identity: the subject of its certificate, spelled as Java spells it.
pub fn peer_subject(connection: &ServerConnection) -> Option<String> {
    let leaf = Certificate::from_der(connection.peer_certificates()?.first()?).ok()?;
    subject::rfc2253(leaf.signed.subject)
}

fn provider(config: &TlsConfig) -> Result<Arc<CryptoProvider>, SecurityError> {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds anywhere")]
    let mut provider = ring::default_provider();
    provider.cipher_suites = cipher_suites(config, provider.cipher_suites)?;
    Ok(Arc::new(provider))
}

/// With no trust store, nobody is trusted.
fn trust(
    config: &TlsConfig,
    if_cut_short: IfCutShort,
    provider: &CryptoProvider,
) -> Result<Trust, SecurityError> {
    let read = |store: Store| Trust::new(store.trusted(), provider);
    let trust = stores::open(&config.key("trustStore"), &config.trust_store, if_cut_short, read)?;
    Ok(trust.unwrap_or_else(|| Trust::nobody(provider)))
}

fn certified_key(store: Store, provider: &CryptoProvider) -> Result<CertifiedKey, Cause> {
    let entry = store.keys.into_iter().next().ok_or("it holds no private key")?;
    let key = entry.key?;
    let leaf = entry.chain.first().ok_or("it holds no certificate for its key")?;
    let leaf = Certificate::from_der(leaf).map_err(|_| BAD_CERTIFICATE)?;
    let key = with_public_half(&key, leaf.key()).unwrap_or(key);
    let key = provider.key_provider.load_private_key(key).map_err(
        |_| "its key is not RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519",
    )?;
    // rustls has this check too, but not for the version 1 certificates that OpenSSL long made.
    let key_info = leaf.signed.key_info.to_der()?;
    if key.public_key().is_some_and(|public| *public != *key_info) {
        return Err("its first certificate does not belong to its key".into());
    }
    Ok(CertifiedKey::new(entry.chain, key))
}

/// keytool writes an EC key without its public half, which `ring` needs. `None` for any other key.
fn with_public_half(key: &PrivateKeyDer<'_>, public: &[u8]) -> Option<PrivateKeyDer<'static>> {
    let mut info = PrivateKeyInfo::from_der(key.secret_der()).ok()?;
    let bare = EcPrivateKey::from_der(info.private_key.as_bytes()).ok();
    let whole =
        EcPrivateKey { public_key: Some(public), ..bare.filter(|key| key.public_key.is_none())? };
    info.private_key = OctetString::new(whole.to_der().ok()?).ok()?;
    Some(PrivateKeyDer::Pkcs8(info.to_der().ok()?.into()))
}

/// Like the list of suites, this one says what is allowed, so offering less of it honours it.
fn protocol_versions(
    names: &[String],
) -> Result<Vec<&'static SupportedProtocolVersion>, SecurityError> {
    let refuse = || {
        SecurityError(format!("TLS protocols {names:?}: only TLSv1.2 and TLSv1.3 are supported"))
    };
    if names.is_empty() {
        return Ok(ALL_VERSIONS.to_vec());
    }
    let mut versions = Vec::new();
    for name in names {
        match name.as_str() {
            "TLS" => versions.extend(ALL_VERSIONS),
            "TLSv1.3" => versions.push(&TLS13),
            "TLSv1.2" => versions.push(&TLS12),
            "TLSv1.1" | "TLSv1" | "SSLv3" | "SSLv2Hello" => {
                tracing::warn!("the protocol {name} is obsolete, and is not offered");
            }
            _ => return Err(refuse()),
        }
    }
    if versions.is_empty() { Err(refuse()) } else { Ok(versions) }
}

fn cipher_suites(
    config: &TlsConfig,
    supported: Vec<SupportedCipherSuite>,
) -> Result<Vec<SupportedCipherSuite>, SecurityError> {
    let names = &config.cipher_suites;
    if names.is_empty() {
        return Ok(supported);
    }
    let mut chosen = Vec::new();
    for name in names {
        match supported.iter().find(|suite| standard_name(suite) == *name) {
            Some(suite) => chosen.push(*suite),
            None => {
                tracing::warn!("the cipher suite {name:?} is not supported, and is not offered")
            }
        }
    }
    if chosen.is_empty() {
        let supported: Vec<_> = supported.iter().map(standard_name).collect();
        let supported = supported.join(", ");
        return Err(SecurityError(format!(
            "{} names none of {supported}",
            config.key("ciphersuites")
        )));
    }
    Ok(chosen)
}

fn standard_name(suite: &SupportedCipherSuite) -> String {
    suite.suite().as_str().unwrap_or_default().replace("TLS13_", "TLS_")
}
