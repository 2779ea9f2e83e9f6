//! What a password protects in a PEM or PKCS #12 store: PBES2, and the schemes of RFC 7292.

use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockModeDecrypt, InnerIvInit, KeyIvInit};
use hmac::digest::block_api::BlockSizeUser;
use hmac::digest::{Digest, KeyInit, Mac};
use pkcs5::pbes2;
use rustls::pki_types::{PrivateKeyDer, PrivatePkcs8KeyDer};
use sha1::Sha1;
use sha2::{Sha224, Sha256, Sha384, Sha512, Sha512_224, Sha512_256};

use super::contents::{Cause, WRONG_PASSWORD};
use crate::tls::asn1::{Element, SEQUENCE};

const PBES2: &str = "1.2.840.113549.1.5.13";
const SHA1_3DES: &str = "1.2.840.113549.1.12.1.3";
const SHA1_RC2_128: &str = "1.2.840.113549.1.12.1.5";
const SHA1_RC2_40: &str = "1.2.840.113549.1.12.1.6";
pub(super) const UNKNOWN_CIPHER: &str = "it is encrypted in an unsupported way; write it again with AES, as `openssl pkcs8 -topk8` does";

/// Java's own limit. A damaged count would otherwise stall the start for hours.
const ITERATIONS_MAX: u32 = 5_000_000;
const SCRYPT_WORK_MAX: u128 = 1 << 27;
const SCRYPT_BYTES_MAX: u128 = 1 << 30;
const TOO_COSTLY: &str = "deriving its key from the password would take too long";

/// The schemes differ in how they turn a password into bytes.
pub(super) struct Password<'a> {
    text: &'a str,
    utf16: Vec<u8>,
}

/// What RFC 7292 derives from a password, by its number there.
#[derive(Clone, Copy)]
enum Purpose {
    Key = 1,
    Iv = 2,
    Mac = 3,
}

impl<'a> Password<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, utf16: text.encode_utf16().chain([0]).flat_map(u16::to_be_bytes).collect() }
    }

    /// What OpenSSL uses when it is given no password, as opposed to an empty one.
    pub fn absent() -> Self {
        Self { text: "", utf16: Vec::new() }
    }

    /// Decrypts an `EncryptedPrivateKeyInfo`.
    pub fn decrypt_key(&self, info: Element<'_>) -> Result<PrivateKeyDer<'static>, Cause> {
        let [algorithm, encrypted] = info.fields()?;
        Ok(PrivatePkcs8KeyDer::from(self.decrypt(algorithm, &encrypted.octets()?)?).into())
    }

    /// Decrypts an ASN.1 sequence.
    pub fn decrypt(&self, algorithm: Element<'_>, encrypted: &[u8]) -> Result<Vec<u8>, Cause> {
        let [scheme, parameters] = algorithm.fields()?;
        let derive = |purpose, length| -> Result<Vec<u8>, Cause> {
            let [salt, iterations] = parameters.fields()?;
            self.derive::<Sha1>(purpose, salt.contents, iterations.decode()?, length)
        };
        let rc2 = |key_bytes| -> Result<_, Cause> {
            let cipher = rc2::Rc2::new_from_slice(&derive(Purpose::Key, key_bytes)?)?;
            let cipher = cbc::Decryptor::inner_iv_slice_init(cipher, &derive(Purpose::Iv, 8)?)?;
            Ok(cipher.decrypt_padded_vec::<Pkcs7>(encrypted).ok())
        };
        let plain = match &*scheme.oid()? {
            PBES2 => {
                let parameters: pbes2::Parameters =
                    parameters.decode().map_err(|_| UNKNOWN_CIPHER)?;
                check_cost(&parameters.kdf)?;
                parameters.decrypt(self.text, encrypted).ok()
            }
            SHA1_3DES => {
                let (key, iv) = (derive(Purpose::Key, 24)?, derive(Purpose::Iv, 8)?);
                let cipher = cbc::Decryptor::<des::TdesEde3>::new_from_slices(&key, &iv)?;
                cipher.decrypt_padded_vec::<Pkcs7>(encrypted).ok()
            }
            SHA1_RC2_128 => rc2(16)?,
            SHA1_RC2_40 => rc2(5)?,
            _ => return Err(UNKNOWN_CIPHER.into()),
        };
        // A wrong password gives valid padding once in 256 tries.
        let is_sequence = |plain: &Vec<u8>| Element::only(plain).is_ok_and(|e| e.tag == SEQUENCE);
        Ok(plain.filter(is_sequence).ok_or(WRONG_PASSWORD)?)
    }

    /// Whether the `MacData` of a PKCS #12 file was made from this password and `contents`.
    pub fn matches_mac(&self, mac_data: Element<'_>, contents: &[u8]) -> Result<bool, Cause> {
        let [digest_info, salt] = mac_data.fields()?;
        let iterations = mac_data.children()?.get(2).map_or(Ok(1), |count| count.decode())?;
        let [algorithm, expected] = digest_info.fields()?;
        let mac = match &*algorithm.inner()?.oid()? {
            "1.3.14.3.2.26" => Self::mac::<Sha1>,
            "2.16.840.1.101.3.4.2.1" => Self::mac::<Sha256>,
            "2.16.840.1.101.3.4.2.2" => Self::mac::<Sha384>,
            "2.16.840.1.101.3.4.2.3" => Self::mac::<Sha512>,
            "2.16.840.1.101.3.4.2.4" => Self::mac::<Sha224>,
            "2.16.840.1.101.3.4.2.5" => Self::mac::<Sha512_224>,
            "2.16.840.1.101.3.4.2.6" => Self::mac::<Sha512_256>,
            _ => return Err("its checksum is not an HMAC with SHA-1 or SHA-2".into()),
        };
        Ok(mac(self, salt.contents, iterations, contents)? == expected.contents)
    }

    fn mac<D: Digest + BlockSizeUser>(
        &self,
        salt: &[u8],
        iterations: u32,
        contents: &[u8],
    ) -> Result<Vec<u8>, Cause> {
        let key = self.derive::<D>(Purpose::Mac, salt, iterations, <D as Digest>::output_size())?;
        let mac = hmac::SimpleHmac::<D>::new_from_slice(&key)?.chain_update(contents);
        Ok(mac.finalize().into_bytes().to_vec())
    }

    /// The key derivation of RFC 7292, appendix B.2.
    fn derive<D: Digest + BlockSizeUser>(
        &self,
        purpose: Purpose,
        salt: &[u8],
        iterations: u32,
        length: usize,
    ) -> Result<Vec<u8>, Cause> {
        if iterations > ITERATIONS_MAX {
            return Err(TOO_COSTLY.into());
        }
        let block = D::block_size();
        let fill_blocks = |bytes: &[u8]| -> Vec<u8> {
            bytes.iter().copied().cycle().take(bytes.len().next_multiple_of(block)).collect()
        };
        let mut input = [fill_blocks(salt), fill_blocks(&self.utf16)].concat();
        let mut derived = Vec::new();
        while derived.len() < length {
            let first = D::digest([&vec![purpose as u8; block][..], &input].concat());
            let hash = (1..iterations).fold(first, |hash, _| D::digest(hash));
            derived.extend_from_slice(&hash);
            // Each block of the input, as a big-endian number, grows by the hash plus one.
            let addend = fill_blocks(&hash);
            for number in input.chunks_mut(block) {
                let mut carry = true;
                for (digit, added) in number.iter_mut().zip(&addend).rev() {
                    (*digit, carry) = digit.carrying_add(*added, carry);
                }
            }
        }
        derived.truncate(length);
        Ok(derived)
    }
}

fn check_cost(kdf: &pbes2::Kdf) -> Result<(), Cause> {
    let too_costly = match kdf {
        pbes2::Kdf::Pbkdf2(kdf) => kdf.iteration_count > ITERATIONS_MAX,
        pbes2::Kdf::Scrypt(kdf) => {
            let blocks = u128::from(kdf.cost_parameter) * u128::from(kdf.block_size);
            128 * blocks > SCRYPT_BYTES_MAX
                || blocks * u128::from(kdf.parallelization) > SCRYPT_WORK_MAX
        }
        _ => false,
    };
    if too_costly { Err(TOO_COSTLY.into()) } else { Ok(()) }
}
