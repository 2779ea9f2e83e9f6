//! Certificates and stores, made afresh for each test.

use std::path::PathBuf;

use der::Encode;
use der::asn1::{ObjectIdentifier, OctetString};
use pkcs5::pbes2;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use sha1::{Digest, Sha1};
use tempfile::TempDir;
use tokio_rustls::rustls::pki_types::CertificateDer;
use zoolet::Config;

pub const STORE_PASSWORD: &str = "store-sécret";

/// A key and its certificate.
pub struct Holder {
    params: CertificateParams,
    pub key: KeyPair,
    /// Its own certificate, and then its issuers'.
    pub chain: Vec<CertificateDer<'static>>,
}

pub fn leaf(name: &str) -> CertificateParams {
    let mut params = CertificateParams::new(["localhost".to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

pub fn authority(name: &str) -> CertificateParams {
    let mut params = leaf(name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

impl Holder {
    pub fn self_signed(params: CertificateParams) -> Self {
        let key = KeyPair::generate().unwrap();
        Self { chain: vec![params.self_signed(&key).unwrap().into()], params, key }
    }

    pub fn issue(&self, params: CertificateParams) -> Self {
        let key = KeyPair::generate().unwrap();
        let issuer = Issuer::from_params(&self.params, &self.key);
        let own = params.signed_by(&key, &issuer).unwrap().into();
        Self { chain: [own].into_iter().chain(self.chain.clone()).collect(), params, key }
    }

    pub fn certificate_pem(&self) -> String {
        pem::encode(&pem::Pem::new("CERTIFICATE", self.chain[0].to_vec())).replace('\r', "")
    }

    /// A store of `kind` with the certificate, and if `with_key` the key too.
    pub fn store(&self, kind: &str, with_key: bool) -> Vec<u8> {
        match kind {
            "pem" if with_key => (self.key.serialize_pem() + &self.certificate_pem()).into(),
            "pem" => self.certificate_pem().into(),
            "p12" => self.pkcs12(with_key, tagged),
            _ => self.jks(with_key),
        }
    }

    /// It has no MAC. `tests/clients/secured` reads the stores that openssl and keytool write.
    pub fn pkcs12(&self, with_key: bool, outer: fn(u8, &[u8]) -> Vec<u8>) -> Vec<u8> {
        let oid = |dotted: &str| ObjectIdentifier::new_unwrap(dotted).to_der().unwrap();
        let pkcs = |suffix: &str| oid(&format!("1.2.840.113549.1.{suffix}"));
        let sequence = |fields: &[Vec<u8>]| tagged(0x30, &fields.concat());
        let typed = |kind: &str, value: &[u8]| sequence(&[pkcs(kind), tagged(0xa0, value)]);
        let attribute = match with_key {
            true => [pkcs("9.21"), tagged(0x31, &tagged(4, b"id"))],
            false => [oid("2.16.840.1.113894.746875.1.1"), tagged(0x31, &oid("2.5.29.37.0"))],
        };
        let bag = |kind: &str, value: &[u8]| {
            sequence(&[pkcs(kind), tagged(0xa0, value), tagged(0x31, &sequence(&attribute))])
        };
        let mut bags = vec![bag("12.10.1.3", &typed("9.22.1", &tagged(4, &self.chain[0])))];
        bags.extend(with_key.then(|| bag("12.10.1.1", self.key.serialized_der())));

        let scheme =
            pbes2::Parameters::generate_pbkdf2_sha256_aes256cbc(1, b"salt", [7; 16]).unwrap();
        let encrypted = outer(0x80, &scheme.encrypt(STORE_PASSWORD, &sequence(&bags)).unwrap());
        let algorithm = sequence(&[pkcs("5.13"), scheme.to_der().unwrap()]);
        let sequence = |fields: &[Vec<u8>]| outer(0x30, &fields.concat());
        let typed = |kind: &str, value: &[u8]| sequence(&[pkcs(kind), outer(0xa0, value)]);
        let safe = sequence(&[tagged(2, &[0]), sequence(&[pkcs("7.1"), algorithm, encrypted])]);
        sequence(&[tagged(2, &[3]), typed("7.1", &outer(4, &sequence(&[typed("7.6", &safe)])))])
    }

    fn jks(&self, with_key: bool) -> Vec<u8> {
        let number = |number: usize| (number as u32).to_be_bytes().to_vec();
        let blob = |bytes: &[u8]| [number(bytes.len()), bytes.into()].concat();
        let tag = if with_key { 1 } else { 2 };
        let mut bytes = [0xfeed_feed, 2, 1, tag].map(number).concat();
        bytes.extend(b"\0\x05entry\0\0\0\0\0\0\0\0");
        if with_key {
            bytes.extend([blob(&jks_protect(self.key.serialized_der())), number(1)].concat());
        }
        bytes.extend(b"\0\x05X.509");
        bytes.extend(blob(&self.chain[0]));
        jks_seal(bytes)
    }
}

fn tagged(tag: u8, contents: &[u8]) -> Vec<u8> {
    let length = der::Length::try_from(contents.len()).unwrap().to_der().unwrap();
    [&[tag], &length[..], contents].concat()
}

/// As `tagged`, in BER: with no length, and a string in pieces.
pub fn in_pieces(tag: u8, contents: &[u8]) -> Vec<u8> {
    let contents = match tag & 0x20 {
        0 => contents.chunks(200).flat_map(|piece| tagged(4, piece)).collect(),
        _ => contents.to_vec(),
    };
    [&[tag | 0x20, 0x80], &contents[..], &[0, 0]].concat()
}

fn salted_with_password(bytes: &[u8]) -> Vec<u8> {
    let password: Vec<_> = STORE_PASSWORD.encode_utf16().flat_map(u16::to_be_bytes).collect();
    Sha1::digest([&password, bytes].concat()).to_vec()
}

/// Adds the checksum that ends a JKS file.
pub fn jks_seal(contents: Vec<u8>) -> Vec<u8> {
    let checksum = salted_with_password(&[b"Mighty Aphrodite", contents.as_slice()].concat());
    [contents, checksum].concat()
}

fn jks_protect(key: &[u8]) -> Vec<u8> {
    let mut mask = vec![7; 20];
    let mut protected = mask.clone();
    for block in key.chunks(20) {
        mask = salted_with_password(&mask);
        protected.extend(block.iter().zip(&mask).map(|(a, b)| a ^ b));
    }
    protected.extend(salted_with_password(key));
    let scheme = ObjectIdentifier::new_unwrap("1.3.6.1.4.1.42.2.17.1.1");
    let fields =
        [[scheme].to_der().unwrap(), OctetString::new(protected).unwrap().to_der().unwrap()];
    der::Any::new(der::Tag::Sequence, fields.concat()).unwrap().to_der().unwrap()
}

/// An authority, a server that it vouches for, and a directory for their files.
pub struct Site {
    pub authority: Holder,
    pub server: Holder,
    home: TempDir,
}

impl Site {
    pub fn new() -> Self {
        let authority = Holder::self_signed(authority("authority"));
        let server = authority.issue(leaf("server"));
        Self { authority, server, home: TempDir::new().unwrap() }
    }

    /// Writes a file, and returns its path.
    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path: PathBuf = self.home.path().join(name);
        std::fs::write(&path, contents).unwrap();
        path.to_str().unwrap().into()
    }

    /// The keys for a secure port with stores of `kind`.
    pub fn keys(&self, kind: &str) -> [(&'static str, String); 5] {
        let key = self.file(&format!("key.{kind}"), self.server.store(kind, true));
        let trust = self.file(&format!("trust.{kind}"), self.authority.store(kind, false));
        [
            ("secureClientPort", "0".into()),
            ("ssl.keyStore.location", key),
            ("ssl.keyStore.password", STORE_PASSWORD.into()),
            ("ssl.trustStore.location", trust),
            ("ssl.trustStore.password", STORE_PASSWORD.into()),
        ]
    }

    /// A plain port, and a secure one with stores of `kind`.
    pub fn config(&self, kind: &str) -> Config {
        let keys = self.keys(kind).into_iter();
        keys.fold(Config::default(), |config, (key, value)| config.set(key, value).unwrap())
    }
}
