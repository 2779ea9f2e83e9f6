//! Stats, ACLs, bytes and path errors, as `zkCli.sh` writes and reads them.

use std::fmt::Write;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use zoolet_protocol::path::{self, PathError};
use zoolet_protocol::{Acl, Perms, Stat};

use super::arguments::Arguments;
use super::console::{err, out};

const PERMISSIONS: [(char, Perms); 5] = [
    ('c', Perms::CREATE),
    ('d', Perms::DELETE),
    ('r', Perms::READ),
    ('w', Perms::WRITE),
    ('a', Perms::ADMIN),
];

pub fn print_stat_if_asked(arguments: &Arguments<'_>, of: &Stat) {
    if arguments.has("s") {
        out(stat(of));
    }
}

pub fn stat(stat: &Stat) -> String {
    let Stat { czxid, mzxid, pzxid, version, cversion, aversion, ephemeral_owner, .. } = stat;
    let Stat { data_length, num_children, .. } = stat;
    let (ctime, mtime) = (local_time(stat.ctime), local_time(stat.mtime));
    format!(
        "cZxid = {czxid}\nctime = {ctime}\nmZxid = {mzxid}\nmtime = {mtime}\npZxid = {pzxid}\n\
         cversion = {cversion}\ndataVersion = {version}\naclVersion = {aversion}\n\
         ephemeralOwner = {ephemeral_owner}\ndataLength = {data_length}\n\
         numChildren = {num_children}"
    )
}

fn local_time(ms: i64) -> String {
    let Ok(time) = Timestamp::from_millisecond(ms) else { return ms.to_string() };
    time.to_zoned_datetime(TimeZone::system()).strftime("%a %b %d %H:%M:%S %Z %Y").to_string()
}

pub fn list(items: &[String]) -> String {
    format!("[{}]", items.join(", "))
}

pub fn acl_entry(entry: &Acl<'_>) -> String {
    let escape = |text: Option<&str>| -> String {
        let escaped = |c: char| match c {
            '\0' | '\n' | '\r' | ',' | '}' | '%' => format!("%{:02X}", u32::from(c)),
            _ => c.to_string(),
        };
        text.unwrap_or_default().chars().map(escaped).collect()
    };
    let granted = PERMISSIONS.iter().filter(|(_, perms)| entry.perms.intersects(*perms));
    let letters: String = granted.map(|(letter, _)| letter).collect();
    format!("'{},'{}\n: {letters}", escape(entry.scheme.as_deref()), escape(entry.id.as_deref()))
}

/// Reads `scheme:id:letters,...`. It reports what it cannot read, and goes on without that.
pub fn parse_acl(text: &str) -> Vec<Acl<'_>> {
    let bit = |letter| {
        let known = PERMISSIONS.iter().find(|(known, _)| *known == letter);
        known.map(|(_, perms)| perms.0).unwrap_or_else(|| {
            err(format_args!("Unknown perm type: {letter}"));
            0
        })
    };
    let mut acl = Vec::new();
    for entry in text.trim_end_matches(',').split(',') {
        match entry
            .split_once(':')
            .and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once(':')?)))
        {
            Some((scheme, (id, letters))) => {
                let perms = letters.chars().fold(0, |bits, letter| bits | bit(letter));
                acl.push(Acl::new(Perms(perms), scheme, id));
            }
            None => err(format_args!("{entry} does not have the form scheme:id:perm")),
        }
    }
    acl
}

pub fn hex_dump(bytes: &[u8]) -> String {
    const RULE: &str =
        "+--------+-------------------------------------------------+----------------+";
    if bytes.is_empty() {
        return String::new();
    }
    let mut dump = format!(
        "         +-------------------------------------------------+\n         \
         |  0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f |\n{RULE}\n"
    );
    for (row, offset) in bytes.chunks(16).zip((0_usize..).step_by(16)) {
        let hex: Vec<_> = row.iter().map(|byte| format!("{byte:02x}")).collect();
        let shown = |&byte: &u8| if matches!(byte, b' '..=b'~') { char::from(byte) } else { '.' };
        let text: String = row.iter().map(shown).collect();
        let _ = writeln!(dump, "|{offset:08x}| {:<48}|{text:<16}|", hex.join(" "));
    }
    dump + RULE
}

/// Why `path` is no path, if it is none.
pub fn path_error(path: &str) -> Option<String> {
    match path::validate(path).err()? {
        _ if path.is_empty() => return Some("Path length must be > 0".into()),
        PathError::NotAbsolute => return Some("Path must start with / character".into()),
        _ if path.ends_with('/') => return Some("Path must not end with / character".into()),
        _ => {}
    }
    // The message names the first fault, by its place among the characters.
    let mut slash = 0;
    let reason = path[1..].split('/').find_map(|name| {
        let start = slash + 1;
        slash = start + name.chars().count();
        let is_refused =
            |c| matches!(path::validate(&format!("/{c}")), Err(PathError::Character(_)));
        match (name, name.chars().zip(start..).find(|(c, _)| is_refused(*c))) {
            ("", _) => Some(format!("empty node name specified @{start}")),
            ("." | "..", _) => Some(format!("relative paths not allowed @{}", slash - 1)),
            (_, Some(('\0', at))) => Some(format!("null character not allowed @{at}")),
            (_, found) => found.map(|(_, at)| format!("invalid character @{at}")),
        }
    })?;
    Some(format!("Invalid path string \"{path}\" caused by {reason}"))
}
