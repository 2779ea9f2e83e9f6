//! The ACL in a request: whether it is valid, and what its `auth` entries stand for.

use foldhash::{HashSet, HashSetExt};
use zoolet_protocol::{Acl, ErrorCode};

use super::acl::{AclList, OPEN};
use super::identity::Identities;
use super::network::parse_network;
use crate::release::Behaviour;
use crate::settings::Settings;

/// How many bytes the `auth` scheme may add to the ACLs of one request.
pub(crate) const EXPANSION_BYTES_MAX: usize = 1 << 20;

impl AclList {
    /// Checks the list in a request, drops repeats, and replaces `auth` by the caller's logins,
    /// whose size comes out of `expansion_budget`.
    pub fn from_request(
        requested: &[Acl<'_>],
        caller: &Identities,
        settings: &Settings,
        expansion_budget: &mut usize,
    ) -> Result<Self, ErrorCode> {
        if requested == OPEN {
            return Ok(Self::open());
        }
        if compares_a_null(requested) {
            return Err(ErrorCode::MARSHALLING_ERROR);
        }
        let (release, mut seen) = (settings.release, HashSet::new());
        let distinct: Vec<_> = requested.iter().filter(|entry| seen.insert(*entry)).collect();
        // A null stops that release, so a list with one is checked as ever.
        if settings.skip_acl
            && release.has(Behaviour::SkipAclStoresAnyAcl)
            && distinct.iter().all(|entry| entry.scheme.is_some() && entry.id.is_some())
        {
            return Ok(Self::new(distinct.into_iter().map(Acl::to_static).collect()));
        }
        let (mut entries, mut last_entries) = (Vec::new(), Vec::new());
        for entry in distinct {
            if entry.scheme.as_deref() != Some("auth") {
                check_id(entry, settings)?;
                entries.push(entry.to_static());
                continue;
            }
            let entries = match release.has(Behaviour::AuthEntriesLast) {
                true => &mut last_entries,
                false => &mut entries,
            };
            let before = entries.len();
            for (scheme, id) in caller.logins() {
                let left = expansion_budget.checked_sub(scheme.len() + id.len());
                *expansion_budget = left.ok_or(ErrorCode::INVALID_ACL)?;
                entries.push(Acl::new(entry.perms, scheme, id).to_static());
            }
            if entries.len() == before {
                return Err(ErrorCode::INVALID_ACL);
            }
        }
        entries.append(&mut last_entries);
        if entries.is_empty() { Err(ErrorCode::INVALID_ACL) } else { Ok(Self::new(entries)) }
    }
}

/// Apache looks for repeats field by field, and trips over a null once the fields before it match.
fn compares_a_null(entries: &[Acl<'_>]) -> bool {
    let (mut perms, mut schemes) = (HashSet::new(), HashSet::new());
    entries.iter().any(|entry| {
        let same_perms = !perms.insert(entry.perms);
        let same_scheme = !schemes.insert((entry.perms, &entry.scheme));
        (same_perms && entry.scheme.is_none()) || (same_scheme && entry.id.is_none())
    })
}

fn check_id(entry: &Acl<'_>, settings: &Settings) -> Result<(), ErrorCode> {
    // Apache trips over a null id, and reports that as it does any unexpected exception.
    let id = || entry.id.as_deref().ok_or(ErrorCode::MARSHALLING_ERROR);
    let valid = match entry.scheme.as_deref() {
        Some("world") => id()? == "anyone",
        Some("digest") if settings.digest_scheme => {
            id()?.trim_end_matches(':').split(':').count() == 2
        }
        Some("ip") => {
            let is_known = |needed| settings.release.has(needed);
            parse_network(id()?).is_some() && Behaviour::of_ip_id(id()?).is_none_or(is_known)
        }
        None if !settings.release.has(Behaviour::NullSchemeIsInvalid) => {
            return Err(ErrorCode::MARSHALLING_ERROR);
        }
        Some("sasl") if settings.sasl_scheme => is_principal(id()?),
        Some("x509") if settings.x509_scheme => is_distinguished_name(id()?),
        _ => false,
    };
    if valid { Ok(()) } else { Err(ErrorCode::INVALID_ACL) }
}

/// Anything without a realm, or `name[/host]@realm`.
fn is_principal(id: &str) -> bool {
    id.split_once('@')
        .is_none_or(|(name, realm)| name.matches('/').count() <= 1 && !realm.contains(['/', '@']))
}

/// A run of `KEY=value` parts, in which a backslash or quotes may hide a separator.
fn is_distinguished_name(id: &str) -> bool {
    const KEYWORDS: &str = "CN C L S ST O OU T IP STREET DC DNQUALIFIER DNQ SURNAME GIVENNAME \
        INITIALS GENERATION EMAIL EMAILADDRESS UID SERIALNUMBER";
    let is_key = |key: &str| {
        let key = key.trim().to_ascii_uppercase();
        let oid = key.strip_prefix("OID.").unwrap_or(&key);
        KEYWORDS.split(' ').any(|keyword| keyword == key)
            || (oid.contains('.') && oid.split('.').all(|arc| arc.parse::<u64>().is_ok()))
    };
    let (mut escaped, mut quoted) = (false, false);
    let separates = |character: char| {
        let literal = std::mem::take(&mut escaped);
        escaped = !literal && character == '\\';
        quoted ^= !literal && character == '"';
        !literal && !quoted && matches!(character, ',' | ';' | '+')
    };
    id.is_empty()
        || id.split(separates).all(|part| part.split_once('=').is_some_and(|(key, _)| is_key(key)))
}
