//! The hosts that a certificate is for.

use der::Decode;
use der::oid::db::rfc5280::ID_CE_SUBJECT_ALT_NAME;
use rustls::client::verify_server_name;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, Error};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

use super::subject::common_name;
use super::trust::parse;

/// `host` is a name or an address.
pub fn is_for_host(leaf: &CertificateDer<'_>, host: &str) -> bool {
    ServerName::try_from(host).is_ok_and(|host| verify_host(leaf, &host).is_ok())
}

/// The names that it gives, wildcards included.
pub fn host_names(leaf: &CertificateDer<'_>) -> Vec<String> {
    let Ok(certificate) = parse(leaf) else { return Vec::new() };
    let Some(extension) = certificate.extension(ID_CE_SUBJECT_ALT_NAME) else {
        return common_name(certificate.signed.subject).into_iter().collect();
    };
    let names = SubjectAltName::from_der(extension.extn_value.as_bytes());
    let host = |name| match name {
        GeneralName::DnsName(name) => Some(name.to_string()),
        _ => None,
    };
    names.into_iter().flat_map(|names| names.0).filter_map(host).collect()
}

/// As in Java, the common name counts in a certificate that has no alternative names.
pub(super) fn verify_host(leaf: &CertificateDer<'_>, host: &ServerName<'_>) -> Result<(), Error> {
    let certificate = parse(leaf)?;
    if certificate.extension(ID_CE_SUBJECT_ALT_NAME).is_some() {
        return verify_server_name(&ParsedCertificate::try_from(leaf)?, host);
    }
    match (host, common_name(certificate.signed.subject)) {
        (ServerName::DnsName(host), Some(name)) if name.eq_ignore_ascii_case(host.as_ref()) => {
            Ok(())
        }
        _ => Err(CertificateError::NotValidForName.into()),
    }
}
