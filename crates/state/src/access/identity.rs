//! Who a connection is, and what that lets it do.

use std::net::IpAddr;

use subtle::ConstantTimeEq;
use zoolet_protocol::{Acl, ClientInfo, Encode, ErrorCode, Perms, Reader, Str};

use super::acl::AclList;
use super::network::{java_text, parse_network};
use crate::hash_order::{hash, insert_concurrent};
use crate::release::Behaviour;
use crate::settings::Settings;

/// A login past either limit fails.
const IDENTITIES_MAX: usize = 1024;
const IDENTITY_BYTES_MAX: usize = 4096;
const SCHEMES: [&str; 5] = ["ip", "digest", "sasl", "x509", "super"];

#[derive(Clone, Debug, PartialEq, Eq)]
struct Identity {
    scheme: &'static str,
    id: String,
}

#[derive(Clone, Debug)]
pub struct Identities {
    address: IpAddr,
    /// In the order of Apache's hash set.
    known: Vec<Identity>,
    is_super: bool,
}

impl Identities {
    /// A new connection from `address`, with the subject of its certificate if it showed one.
    pub fn new(address: IpAddr, subject: Option<&str>, settings: &Settings) -> Self {
        let mut identities = Self { address, known: Vec::new(), is_super: false };
        identities.insert("ip", java_text(address), settings);
        if let Some(subject) = subject {
            if settings.x509_super_user.as_deref() == Some(subject) {
                identities.promote(subject, settings);
            }
            identities.insert("x509", subject.to_owned(), settings);
        }
        identities
    }

    /// The server's operator, who passes every check.
    pub fn operator() -> Self {
        Self { address: std::net::Ipv4Addr::LOCALHOST.into(), known: Vec::new(), is_super: true }
    }

    /// Reads what it encodes for the other members.
    pub(crate) fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let address = reader.read::<Str<'_>>().ok()??.parse().ok()?;
        let (is_super, mut known) = (reader.read().ok()?, Vec::new());
        for _ in 0..reader.read::<i32>().ok()? {
            let name = reader.read::<Str<'_>>().ok()??;
            let scheme = SCHEMES.into_iter().find(|scheme| *scheme == name)?;
            known.push(Identity { scheme, id: reader.read::<Str<'_>>().ok()??.into() });
        }
        Some(Self { address, known, is_super })
    }

    /// Handles an auth request. `CONNECTION_LOSS` means that the client is after another ensemble.
    pub(crate) fn authenticate(
        &mut self,
        scheme: Option<&str>,
        credential: Option<&[u8]>,
        settings: &Settings,
    ) -> Result<(), ErrorCode> {
        match (scheme, credential) {
            (Some("ip"), _) => Ok(()),
            (Some("x509"), _) if self.has_scheme("x509") => Ok(()),
            (Some("digest"), Some(credential)) if settings.digest_scheme => {
                let id = settings.digest_algorithm.id(&String::from_utf8_lossy(credential));
                let is_super = settings
                    .super_digest
                    .as_ref()
                    .is_some_and(|known| known.matches(id.as_bytes()));
                self.log_in("digest", id, is_super, settings)
            }
            (Some("ensemble"), name) if settings.ensemble_scheme => {
                let name = String::from_utf8_lossy(name.unwrap_or_default());
                let is_ours = |names: &Vec<String>| names.iter().any(|own| *own == name);
                let agrees =
                    name.is_empty() || settings.ensemble_names.as_ref().is_none_or(is_ours);
                if agrees { Ok(()) } else { Err(ErrorCode::CONNECTION_LOSS) }
            }
            _ => Err(ErrorCode::AUTH_FAILED),
        }
    }

    pub(crate) fn log_in(
        &mut self,
        scheme: &'static str,
        id: String,
        is_super: bool,
        settings: &Settings,
    ) -> Result<(), ErrorCode> {
        if self.known.len() >= IDENTITIES_MAX || id.len() > IDENTITY_BYTES_MAX {
            return Err(ErrorCode::AUTH_FAILED);
        }
        if is_super {
            self.promote("", settings);
        }
        self.insert(scheme, id, settings);
        Ok(())
    }

    pub(crate) fn has_scheme(&self, scheme: &str) -> bool {
        self.known.iter().any(|identity| identity.scheme == scheme)
    }

    /// The schemes and ids that the `auth` scheme stands for.
    pub(crate) fn logins(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let logins = self.known.iter().filter(|known| !matches!(known.scheme, "ip" | "super"));
        logins.map(|known| (known.scheme, known.id.as_str()))
    }

    /// For whoAmI and the audit log. It leaves password hashes out.
    pub fn describe(&self) -> Vec<ClientInfo<'_>> {
        let describe = |known: &'_ Identity| {
            let user = match known.scheme {
                "digest" => known.id.split(':').next().unwrap_or_default(),
                _ => &known.id,
            };
            ClientInfo { scheme: Some(known.scheme.into()), user: Some(user.to_owned().into()) }
        };
        self.known.iter().map(describe).collect()
    }

    /// Succeeds if `acl` grants any of `perms`.
    pub(crate) fn require(
        &self,
        perms: Perms,
        acl: &AclList,
        settings: &Settings,
    ) -> Result<(), ErrorCode> {
        let granted = acl.is_open()
            || acl.is_empty()
            || settings.skip_acl
            || self.is_super
            || acl
                .iter()
                .any(|entry| entry.perms.intersects(perms) && self.matches(entry, settings));
        if granted { Ok(()) } else { Err(ErrorCode::NO_AUTH) }
    }

    fn matches(&self, entry: &Acl<'_>, settings: &Settings) -> bool {
        let (Some(scheme), Some(id)) = (entry.scheme.as_deref(), entry.id.as_deref()) else {
            return false;
        };
        match scheme {
            "world" => id == "anyone",
            "ip" => parse_network(id).is_some_and(|network| network.contains(&self.address)),
            "sasl" if settings.any_sasl_user.as_deref() == Some(id) => self.has_scheme("sasl"),
            _ => self.logins().filter(|(own_scheme, _)| *own_scheme == scheme).any(|(_, own)| {
                own.as_bytes().ct_eq(id.as_bytes()).into() || (scheme == "sasl" && own == "super")
            }),
        }
    }

    fn promote(&mut self, id: &str, settings: &Settings) {
        self.is_super = true;
        self.insert("super", id.to_owned(), settings);
    }

    fn insert(&mut self, scheme: &'static str, id: String, settings: &Settings) {
        let identity = Identity { scheme, id };
        if self.known.contains(&identity) {
            return;
        }
        if !settings.release.has(Behaviour::LoginsInHashOrder) {
            return self.known.push(identity);
        }
        insert_concurrent(&mut self.known, identity, |known| {
            let mix = |sum: u32, part: &str| sum.wrapping_mul(37).wrapping_add(hash(part));
            mix(mix(17, known.scheme), &known.id)
        });
    }
}

impl Encode for Identity {
    fn encode(&self, out: &mut Vec<u8>) {
        (self.scheme, self.id.as_str()).encode(out);
    }
}

impl Encode for Identities {
    fn encode(&self, out: &mut Vec<u8>) {
        ((self.address.to_string().as_str(), self.is_super), &self.known).encode(out);
    }
}
