//! The hash behind the ids of the `digest` scheme.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha1::{Digest, Sha1};

#[derive(Clone, Copy, Debug)]
pub struct DigestAlgorithm(fn(&str) -> String);

impl DigestAlgorithm {
    pub const SHA1: Self = Self(base64_of::<Sha1>);

    /// By Java's names.
    pub const ALL: &[(&str, Self)] = &[
        ("SHA1", Self::SHA1),
        ("SHA-1", Self::SHA1),
        ("SHA", Self::SHA1),
        ("SHA-256", Self(base64_of::<sha2::Sha256>)),
        ("SHA-384", Self(base64_of::<sha2::Sha384>)),
        ("SHA-512", Self(base64_of::<sha2::Sha512>)),
        ("SHA3-256", Self(base64_of::<sha3::Sha3_256>)),
        ("SHA3-384", Self(base64_of::<sha3::Sha3_384>)),
        ("SHA3-512", Self(base64_of::<sha3::Sha3_512>)),
    ];

    /// Turns `user:password` into `user:hash`.
    pub fn id(self, credential: &str) -> String {
        let user = credential.split(':').next().unwrap_or_default();
        format!("{user}:{}", self.0(credential))
    }
}

fn base64_of<Hash: Digest>(text: &str) -> String {
    BASE64_STANDARD.encode(Hash::digest(text))
}
