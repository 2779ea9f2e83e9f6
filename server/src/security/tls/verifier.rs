//! Which client certificates are trusted.
//!
//! rustls follows the rules of the web. Java takes two more kinds, and both are what the usual
//! `keytool` and `openssl` recipes make: a certificate that is itself in the trust store, and a
//! version 1 certificate signed by one that is. Every other chain is left to rustls.

use std::sync::Arc;

use tokio_rustls::rustls::client::danger::HandshakeSignatureValid;
use tokio_rustls::rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature,
    verify_tls13_signature_with_raw_key,
};
use tokio_rustls::rustls::pki_types::{CertificateDer, UnixTime};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use tokio_rustls::rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, RootCertStore,
    SignatureScheme,
};
use x509_parser::prelude::{ASN1Time, X509Certificate, X509Version};

use super::store::Cause;

#[derive(Debug)]
pub(super) struct ClientVerifier {
    trusted: Vec<CertificateDer<'static>>,
    subjects: Vec<DistinguishedName>,
    mandatory: bool,
    /// Checks chains up to the authorities among `trusted`, if there are any.
    chains: Option<Arc<dyn ClientCertVerifier>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientVerifier {
    pub fn new(
        trusted: Vec<CertificateDer<'static>>,
        mandatory: bool,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Self, Cause> {
        if trusted.is_empty() {
            return Err("it holds no trusted certificate".into());
        }
        let mut subjects = Vec::new();
        let mut roots = RootCertStore::empty();
        for der in &trusted {
            let certificate = parse(der).map_err(|_| "a certificate in it is malformed")?;
            subjects.push(certificate.subject().as_raw().to_vec().into());
            if is_authority(&certificate) {
                roots.add(der.clone())?;
            }
        }
        let chains = (!roots.is_empty())
            .then(|| {
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build()
            })
            .transpose()?;
        let algorithms = provider.signature_verification_algorithms;
        Ok(Self { trusted, subjects, mandatory, chains, algorithms })
    }

    /// Only rustls checks name constraints, so an issuer that has them does not count here.
    fn has_trusted_issuer(&self, certificate: &X509Certificate<'_>) -> bool {
        self.trusted.iter().filter_map(|issuer| parse(issuer).ok()).any(|issuer| {
            is_authority(&issuer)
                && issuer.subject().as_raw() == certificate.issuer().as_raw()
                && matches!(issuer.name_constraints(), Ok(None))
                && certificate.verify_signature(Some(issuer.public_key())).is_ok()
        })
    }
}

impl ClientCertVerifier for ClientVerifier {
    fn client_auth_mandatory(&self) -> bool {
        self.mandatory
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &self.subjects
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        let certificate = parse(leaf)?;
        if !self.trusted.contains(leaf) {
            if certificate.version() != X509Version::V1 {
                let chains = self.chains.as_ref().ok_or(CertificateError::UnknownIssuer)?;
                return chains.verify_client_cert(leaf, intermediates, now);
            }
            if !self.has_trusted_issuer(&certificate) {
                return Err(CertificateError::UnknownIssuer.into());
            }
        }
        let now = now.as_secs().try_into().ok().and_then(|now| ASN1Time::from_timestamp(now).ok());
        if !now.is_some_and(|now| certificate.validity().is_valid_at(now)) {
            return Err(CertificateError::Expired.into());
        }
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let certificate = parse(leaf)?;
        if certificate.version() != X509Version::V1 {
            return verify_tls12_signature(message, leaf, signed, &self.algorithms);
        }
        let key = &certificate.public_key().subject_public_key.data;
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        schemes
            .flat_map(|(_, algorithms)| *algorithms)
            .find(|algorithm| algorithm.verify_signature(key, message, signed.signature()).is_ok())
            .map(|_| HandshakeSignatureValid::assertion())
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parse(leaf)?.tbs_certificate.subject_pki.raw.into();
        verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }
}

/// A client whose own certificate is trusted must not be able to vouch for other names.
fn is_authority(certificate: &X509Certificate<'_>) -> bool {
    match certificate.version() {
        X509Version::V1 => certificate.subject().as_raw() == certificate.issuer().as_raw(),
        _ => certificate.is_ca(),
    }
}

fn parse<'a>(der: &'a CertificateDer<'_>) -> Result<X509Certificate<'a>, Error> {
    match x509_parser::parse_x509_certificate(der) {
        Ok(([], certificate)) => Ok(certificate),
        _ => Err(CertificateError::BadEncoding.into()),
    }
}
