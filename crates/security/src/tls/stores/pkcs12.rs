//! PKCS #12 stores (RFC 7292): bags of keys and certificates, grouped in safes.

use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};

use super::contents::{Cause, KeyEntry, Store, WRONG_PASSWORD};
use super::encryption::Password;
use crate::tls::asn1::{Element, Malformed};
use crate::tls::certificate::Certificate;

const PLAIN_SAFE: &str = "1.2.840.113549.1.7.1";
const ENCRYPTED_SAFE: &str = "1.2.840.113549.1.7.6";
const KEY_BAG: &str = "1.2.840.113549.1.12.10.1.1";
const ENCRYPTED_KEY_BAG: &str = "1.2.840.113549.1.12.10.1.2";
const CERTIFICATE_BAG: &str = "1.2.840.113549.1.12.10.1.3";
const FRIENDLY_NAME: &str = "1.2.840.113549.1.9.20";
const LOCAL_KEY_ID: &str = "1.2.840.113549.1.9.21";
/// Java trusts only the certificates that keytool has marked with this attribute.
const TRUSTED_KEY_USAGE: &str = "2.16.840.1.113894.746875.1.1";

#[derive(Default)]
struct Attributes {
    name: Option<Vec<u8>>,
    /// A key and its own certificate have the same one.
    key_id: Option<Vec<u8>>,
    trusted: bool,
}

#[derive(Default)]
struct Bags {
    keys: Vec<(Attributes, Result<PrivateKeyDer<'static>, Cause>)>,
    certificates: Vec<(Attributes, CertificateDer<'static>)>,
}

pub(super) fn read(bytes: &[u8], password: &str) -> Result<Store, Cause> {
    let Bags { mut keys, certificates } = unpack(bytes, password).map_err(|cause| {
        if cause.is::<Malformed>() { "it cannot be read as JKS or as PKCS12".into() } else { cause }
    })?;
    let mut store = Store::default();
    keys.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
    for (attributes, key) in keys {
        // As in Java, a key with no id belongs to the first certificate that has none.
        let own = certificates.iter().find(|(of, _)| of.key_id == attributes.key_id);
        if let Some((_, own)) = own {
            store.keys.push(KeyEntry { key, chain: chain(own, &certificates)? });
        }
    }
    let trusted = certificates.into_iter().filter(|(of, _)| of.trusted && of.key_id.is_none());
    store.certificates.extend(trusted.map(|(_, certificate)| certificate));
    Ok(store)
}

/// A store keeps its certificates in no order, so a chain is found by their names.
fn chain(
    own: &CertificateDer<'static>,
    all: &[(Attributes, CertificateDer<'static>)],
) -> Result<Vec<CertificateDer<'static>>, Malformed> {
    let mut chain = vec![own.clone()];
    let mut last = Certificate::parse(own)?;
    while !last.names_as_issuer(&last) {
        let unused = all.iter().filter(|(of, der)| !of.trusted && !chain.contains(der));
        let mut parsed = unused.filter_map(|(_, der)| Some((der, Certificate::parse(der).ok()?)));
        let Some((der, issuer)) = parsed.find(|(_, issuer)| last.names_as_issuer(issuer)) else {
            break;
        };
        chain.push(der.clone());
        last = issuer;
    }
    Ok(chain)
}

fn unpack(bytes: &[u8], password: &str) -> Result<Bags, Cause> {
    let file = Element::first(bytes)?;
    let [_version, content_info] = file.fields()?;
    let [_kind, safes] = content_info.fields()?;
    let safes = safes.inner()?.octets()?;
    let mac = file.children()?.get(2).copied();
    let open = |password: Password<'_>| -> Result<Bags, Cause> {
        if let Some(mac) = mac
            && !password.matches_mac(mac, &safes)?
        {
            return Err(WRONG_PASSWORD.into());
        }
        let mut bags = Bags::default();
        for safe in Element::first(&safes)?.children()? {
            for bag in Element::first(&open_safe(safe, &password)?)?.children()? {
                bags.add(bag, &password)?;
            }
        }
        Ok(bags)
    };
    match open(Password::new(password)) {
        Err(cause) if password.is_empty() => open(Password::absent()).map_err(|_| cause),
        outcome => outcome,
    }
}

/// The sequence of bags in a safe.
fn open_safe(safe: Element<'_>, password: &Password<'_>) -> Result<Vec<u8>, Cause> {
    const NO_BAGS: &[u8] = b"\x30\0";
    let [kind, contents] = safe.fields()?;
    match &*kind.oid()? {
        PLAIN_SAFE => Ok(contents.inner()?.octets()?),
        ENCRYPTED_SAFE => {
            let [_version, info] = contents.inner()?.fields()?;
            match info.children()?[..] {
                [_kind, algorithm, encrypted] => password.decrypt(algorithm, &encrypted.octets()?),
                _ => Ok(NO_BAGS.to_vec()),
            }
        }
        _ => Err("it is protected by a public key, and not by a password".into()),
    }
}

impl Bags {
    fn add(&mut self, bag: Element<'_>, password: &Password<'_>) -> Result<(), Malformed> {
        let [kind, value] = bag.fields()?;
        let value = value.inner()?;
        let mut attributes = Attributes::default();
        for attribute in bag.children()?.get(2).map_or(Ok(Vec::new()), |set| set.children())? {
            let [id, values] = attribute.fields()?;
            match &*id.oid()? {
                FRIENDLY_NAME => attributes.name = Some(values.inner()?.octets()?),
                LOCAL_KEY_ID => attributes.key_id = Some(values.inner()?.octets()?),
                TRUSTED_KEY_USAGE => attributes.trusted = true,
                _ => {}
            }
        }
        match &*kind.oid()? {
            KEY_BAG => {
                let key = PrivatePkcs8KeyDer::from(value.encoded.to_vec());
                self.keys.push((attributes, Ok(key.into())));
            }
            ENCRYPTED_KEY_BAG => self.keys.push((attributes, password.decrypt_key(value))),
            CERTIFICATE_BAG => {
                let [_format, certificate] = value.fields()?;
                self.certificates.push((attributes, certificate.inner()?.octets()?.into()));
            }
            _ => {}
        }
        Ok(())
    }
}
