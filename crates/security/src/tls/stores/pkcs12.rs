//! PKCS #12 stores (RFC 7292): bags of keys and certificates, grouped in safes.

use der::asn1::{AnyRef, ObjectIdentifier, OctetString};
use der::{Choice, Decode, EncodingRules, Sequence, SliceReader};
use pkcs12::cms::encrypted_data::EncryptedData;
use pkcs12::{CertBag, MacData, SafeBag};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};

use super::contents::{BAD_CERTIFICATE, Cause, KeyEntry, Store, WRONG_PASSWORD};
use super::encryption::Password;
use crate::tls::certificate::Certificate;

const FRIENDLY_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.20");
const LOCAL_KEY_ID: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.21");
/// Java trusts only the certificates that keytool has marked with this attribute.
const TRUSTED_KEY_USAGE: ObjectIdentifier =
    ObjectIdentifier::new_unwrap("2.16.840.1.113894.746875.1.1");

/// As `pkcs12::Pfx`, which cannot join the pieces in which Firefox and Bouncy Castle write a safe.
#[derive(Sequence)]
struct File {
    version: u8,
    safes: Safe,
    mac: Option<MacData>,
}

#[derive(Sequence)]
struct Safe {
    kind: ObjectIdentifier,
    #[asn1(context_specific = "0")]
    contents: Contents,
}

#[derive(Choice)]
enum Contents {
    Plain(OctetString),
    Encrypted(EncryptedData),
}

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
        if cause.is::<der::Error>() {
            "it cannot be read as JKS or as PKCS12".into()
        } else {
            cause
        }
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
) -> Result<Vec<CertificateDer<'static>>, Cause> {
    let mut chain = vec![own.clone()];
    let mut last = Certificate::from_der(own).map_err(|_| BAD_CERTIFICATE)?;
    while !last.names_as_issuer(&last) {
        let unused = all.iter().filter(|(of, der)| !of.trusted && !chain.contains(der));
        let mut parsed =
            unused.filter_map(|(_, der)| Some((der, Certificate::from_der(der).ok()?)));
        let Some((der, issuer)) = parsed.find(|(_, issuer)| last.names_as_issuer(issuer)) else {
            break;
        };
        chain.push(der.clone());
        last = issuer;
    }
    Ok(chain)
}

fn unpack(bytes: &[u8], password: &str) -> Result<Bags, Cause> {
    let file: File = first(bytes)?;
    let Contents::Plain(safes) = file.safes.contents else {
        return Err("it is protected by a public key, and not by a password".into());
    };
    let open = |password: Password<'_>| -> Result<Bags, Cause> {
        if let Some(mac) = &file.mac
            && !password.matches_mac(mac, safes.as_bytes())?
        {
            return Err(WRONG_PASSWORD.into());
        }
        let mut bags = Bags::default();
        for safe in first::<Vec<Safe>>(safes.as_bytes())? {
            for bag in open_safe(safe, &password)? {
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

/// As in Java, whatever follows is ignored.
fn first<'a, T: Decode<'a, Error = der::Error>>(bytes: &'a [u8]) -> der::Result<T> {
    T::decode(&mut SliceReader::new_with_encoding_rules(bytes, EncodingRules::Ber)?)
}

fn open_safe(safe: Safe, password: &Password<'_>) -> Result<Vec<SafeBag>, Cause> {
    let info = match safe.contents {
        Contents::Plain(bags) => return Ok(first(bags.as_bytes())?),
        Contents::Encrypted(data) => data.enc_content_info,
    };
    let Some(encrypted) = info.encrypted_content else { return Ok(Vec::new()) };
    Ok(first(&password.decrypt(&info.content_enc_alg, encrypted.as_bytes())?)?)
}

impl Bags {
    fn add(&mut self, bag: SafeBag, password: &Password<'_>) -> der::Result<()> {
        let find = |id| {
            let attribute = bag.bag_attributes.as_ref()?.iter().find(|found| found.oid == id)?;
            Some(attribute.values.get(0)?.value().to_vec())
        };
        let attributes = Attributes {
            name: find(FRIENDLY_NAME),
            key_id: find(LOCAL_KEY_ID),
            trusted: find(TRUSTED_KEY_USAGE).is_some(),
        };
        let value = AnyRef::from_ber(&bag.bag_value)?.value();
        match bag.bag_id {
            pkcs12::PKCS_12_KEY_BAG_OID => {
                self.keys.push((attributes, Ok(PrivatePkcs8KeyDer::from(value.to_vec()).into())));
            }
            pkcs12::PKCS_12_PKCS8_KEY_BAG_OID => {
                self.keys.push((attributes, password.decrypt_key(value)))
            }
            pkcs12::PKCS_12_CERT_BAG_OID => {
                let certificate = CertBag::from_ber(value)?.cert_value;
                self.certificates.push((attributes, certificate.as_bytes().to_vec().into()));
            }
            _ => {}
        }
        Ok(())
    }
}
