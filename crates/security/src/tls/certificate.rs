//! The few fields of an X.509 certificate that rustls reads but does not show.

use der::asn1::{GeneralizedTime, UtcTime};
use ring::signature::{RSA_PKCS1_1024_8192_SHA1_FOR_LEGACY_USE_ONLY, UnparsedPublicKey};
use rustls::pki_types::{SignatureVerificationAlgorithm, UnixTime};

use super::asn1::{BOOLEAN, Element, Malformed, explicit};

const BASIC_CONSTRAINTS: &str = "2.5.29.19";
pub(super) const ALTERNATIVE_NAMES: &str = "2.5.29.17";
pub(super) const NAME_CONSTRAINTS: &str = "2.5.29.30";
const SHA1_WITH_RSA: [&str; 2] = ["1.2.840.113549.1.1.5", "1.3.14.3.2.29"];

pub(super) struct Certificate<'a> {
    /// Such a certificate has no extensions, and rustls takes none.
    pub is_version_1: bool,
    pub issuer: Element<'a>,
    pub subject: Element<'a>,
    /// The `SubjectPublicKeyInfo`: the key's algorithm, and the key.
    pub key_info: &'a [u8],
    pub key: &'a [u8],
    key_algorithm: Element<'a>,
    validity: [Element<'a>; 2],
    extensions: Vec<Element<'a>>,
    signed_part: &'a [u8],
    signature_algorithm: Element<'a>,
    signature: Element<'a>,
}

impl<'a> Certificate<'a> {
    pub fn parse(der: &'a [u8]) -> Result<Self, Malformed> {
        let [signed_part, signature_algorithm, signature] = Element::only(der)?.fields()?;
        let fields = signed_part.children()?;
        let (version, fields) = match &fields[..] {
            [first, rest @ ..] if first.tag == explicit(0) => (first.inner()?.decode()?, rest),
            all => (0_u8, all),
        };
        let [_serial, _algorithm, issuer, validity, subject, key_info, optional @ ..] = fields
        else {
            return Err(Malformed);
        };
        let [key_algorithm, key] = key_info.fields()?;
        let extensions = match optional.iter().find(|field| field.tag == explicit(3)) {
            Some(extensions) => extensions.inner()?.children()?,
            None => Vec::new(),
        };
        Ok(Self {
            is_version_1: version == 0,
            issuer: *issuer,
            subject: *subject,
            key_info: key_info.encoded,
            key: key.bits()?,
            key_algorithm,
            validity: validity.fields()?,
            extensions,
            signed_part: signed_part.encoded,
            signature_algorithm,
            signature,
        })
    }

    pub fn extension(&self, oid: &str) -> Option<&'a [u8]> {
        self.extensions.iter().find_map(|extension| match extension.children().ok()?[..] {
            [id, .., value] if id.oid().ok()? == oid => Some(value.contents),
            _ => None,
        })
    }

    pub fn names_as_issuer(&self, issuer: &Self) -> bool {
        self.issuer.encoded == issuer.subject.encoded
    }

    /// Whether it may vouch for other names. That of a single trusted client may not.
    pub fn is_authority(&self) -> bool {
        if self.is_version_1 {
            return self.names_as_issuer(self);
        }
        let flag = self.extension(BASIC_CONSTRAINTS).map(|value| Element::only(value)?.inner());
        matches!(flag, Some(Ok(Element { tag: BOOLEAN, contents: [1..=0xff], .. })))
    }

    pub fn is_valid_at(&self, now: UnixTime) -> bool {
        let seconds = |time: Element<'_>| {
            let short = time.decode().map(|time: UtcTime| time.to_unix_duration());
            let long = |_| time.decode().map(|time: GeneralizedTime| time.to_unix_duration());
            short.or_else(long).map(|time| time.as_secs())
        };
        matches!(self.validity.map(seconds), [Ok(from), Ok(to)] if (from..=to).contains(&now.as_secs()))
    }

    pub fn is_signed_by(
        &self,
        issuer: &Self,
        algorithms: &[&dyn SignatureVerificationAlgorithm],
    ) -> bool {
        let Ok(signature) = self.signature.bits() else { return false };
        // rustls has dropped SHA-1, which Java takes from an authority in a private trust store.
        let oid = self.signature_algorithm.inner().and_then(Element::oid);
        if oid.is_ok_and(|oid| SHA1_WITH_RSA.contains(&&*oid)) {
            let key =
                UnparsedPublicKey::new(&RSA_PKCS1_1024_8192_SHA1_FOR_LEGACY_USE_ONLY, issuer.key);
            return key.verify(self.signed_part, signature).is_ok();
        }
        algorithms.iter().any(|algorithm| {
            *algorithm.signature_alg_id() == *self.signature_algorithm.contents
                && *algorithm.public_key_alg_id() == *issuer.key_algorithm.contents
                && algorithm.verify_signature(issuer.key, self.signed_part, signature).is_ok()
        })
    }
}
