//! PEM stores: certificates and perhaps a key, in one text file.

use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit};
use der::oid::ObjectIdentifier;
use der::{Decode, Encode};
use pkcs12::kdf::{Pkcs12KeyType, derive_key_utf8};
use pkcs12::pbe_params::{EncryptedPrivateKeyInfo, Pkcs12PbeParams};
use sha1::Sha1;
use tokio_rustls::rustls::pki_types::{PrivateKeyDer, PrivatePkcs8KeyDer};

use super::store::{Cause, KeyEntry, Store, WRONG_PASSWORD};

/// OpenSSL's `PBE-SHA1-3DES`, the one scheme that every version of Java reads.
const SHA1_3DES: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.12.1.3");
const UNKNOWN_CIPHER: &str =
    "its key is encrypted in an unsupported way; convert it with `openssl pkcs8 -topk8 -v2 aes256`";

pub(super) fn read(bytes: &[u8], password: &str) -> Result<Store, Cause> {
    // The parser's own message may quote a line of the key.
    let sections = ::pem::parse_many(bytes).map_err(|_| "a section of it is not valid PEM")?;
    let mut store = Store::default();
    let mut keys = Vec::new();
    for section in sections {
        match section.tag() {
            "CERTIFICATE" => store.certificates.push(section.into_contents().into()),
            "ENCRYPTED PRIVATE KEY" => keys.push(decrypt(section.contents(), password)?),
            _ if section.headers().get("DEK-Info").is_some() => return Err(UNKNOWN_CIPHER.into()),
            "PRIVATE KEY" | "RSA PRIVATE KEY" | "EC PRIVATE KEY" => {
                keys.push(PrivateKeyDer::try_from(section.into_contents())?);
            }
            _ => {}
        }
    }
    let with_chain = |key| KeyEntry { key, chain: store.certificates.clone() };
    store.keys = keys.into_iter().map(with_chain).collect();
    Ok(store)
}

fn decrypt(encrypted: &[u8], password: &str) -> Result<PrivateKeyDer<'static>, Cause> {
    let EncryptedPrivateKeyInfo { encryption_algorithm: algorithm, encrypted_data } =
        EncryptedPrivateKeyInfo::from_der(encrypted)?;
    let plain = if algorithm.oid == SHA1_3DES {
        let Pkcs12PbeParams { salt, iterations } =
            Pkcs12PbeParams::from_der(&algorithm.parameters.to_der()?)?;
        let derive = |part, bytes| {
            derive_key_utf8::<Sha1>(password, salt.as_bytes(), part, iterations, bytes)
        };
        let (key, iv) = (derive(Pkcs12KeyType::EncryptionKey, 24)?, derive(Pkcs12KeyType::Iv, 8)?);
        let cipher = cbc::Decryptor::<des::TdesEde3>::new_from_slices(&key, &iv)?;
        cipher.decrypt_padded_vec::<Pkcs7>(encrypted_data.as_bytes()).ok()
    } else {
        let Ok(pkcs5::EncryptionScheme::Pbes2(scheme)) = Decode::from_der(&algorithm.to_der()?)
        else {
            return Err(UNKNOWN_CIPHER.into());
        };
        scheme.decrypt(password, encrypted_data.as_bytes()).ok()
    };
    // A wrong password gives valid padding once in 256 tries.
    let plain = plain.filter(|plain| der::AnyRef::from_der(plain).is_ok()).ok_or(WRONG_PASSWORD)?;
    Ok(PrivatePkcs8KeyDer::from(plain).into())
}
