//! Reading one value. An error may quote the value, so the parser of a secret must never fail.

use std::net::{IpAddr, Ipv4Addr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use zoolet_security::{ClientAuth, Secret};

use super::Compression;

/// The value, or why it is refused.
pub(super) type Parsed<T> = Result<T, String>;

/// An integer from `min` up to the most that `T` holds. Java reads properties in hex too.
pub(super) fn at_least<T: TryFrom<i64>>(min: i64, text: &str) -> Parsed<T> {
    let number = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => i64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    let number = number.map_err(|_| format!("expected a whole number, found {text:?}"))?;
    if number < min {
        return Err(format!("must be at least {min}, found {number}"));
    }
    T::try_from(number).map_err(|_| format!("{number} is too large"))
}

/// A number that fits Java's `int`, so that no later arithmetic overflows.
pub(super) fn count(min: i64, text: &str) -> Parsed<usize> {
    at_least::<i32>(min, text).map(|number| number.max(0) as usize)
}

/// A count where, as in Apache, anything below zero means what zero does.
pub(super) fn count_or_none(text: &str) -> Parsed<usize> {
    count(i32::MIN.into(), text)
}

/// A number from `min` up, or -1 for the default.
pub(super) fn or_default(min: i32, text: &str) -> Parsed<Option<i32>> {
    if text == "-1" { Ok(None) } else { at_least(min.into(), text).map(Some) }
}

pub(super) fn millis(text: &str) -> Parsed<Duration> {
    count(1, text).map(|ms| Duration::from_millis(ms as u64))
}

/// Hours, or as in ZooKeeper 3.10 a number with a unit, such as `30m`. Zero or less is never.
pub(super) fn interval_or_never(text: &str) -> Parsed<Option<Duration>> {
    const UNITS_MS: [(&str, u64); 5] =
        [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
    let lowercase = text.to_lowercase();
    let with_unit =
        UNITS_MS.iter().find_map(|&(unit, ms)| Some((lowercase.strip_suffix(unit)?, ms)));
    let (number, unit_ms) = with_unit.unwrap_or((text, 3_600_000));
    let number = count_or_none(number)
        .map_err(|_| format!("expected hours, or a time such as 30m, found {text:?}"))?;
    Ok((number > 0).then(|| Duration::from_millis(number as u64 * unit_ms)))
}

pub(super) fn port(text: &str) -> Parsed<u16> {
    text.parse().map_err(|_| format!("expected a port from 0 to 65535, found {text:?}"))
}

/// An address or a host name. As in Java, IPv4 is preferred and an empty name means loopback.
pub(super) fn host(text: &str) -> Parsed<IpAddr> {
    if text.is_empty() {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    let name = text.trim_start_matches('[').trim_end_matches(']');
    let found = (name, 0).to_socket_addrs().map_err(|e| format!("cannot resolve {text:?}: {e}"))?;
    let first = found.map(|address| address.ip()).min_by_key(IpAddr::is_ipv6);
    first.ok_or_else(|| format!("{text:?} has no address"))
}

pub(super) fn one_of<T: Copy>(text: &str, choices: &[(&str, T)]) -> Parsed<T> {
    let choice = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    choice.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| format!("{name:?}")).collect();
        format!("expected {}, found {text:?}", names.join(" or "))
    })
}

pub(super) fn boolean(text: &str) -> Parsed<bool> {
    one_of(text, &[("true", true), ("false", false)])
}

/// Apache compares these keys with one exact word, so `skipACL=true` leaves the checks on. The
/// same file must not be less safe here.
pub(super) fn yes_or_no(key: &str, text: &str, default: bool) -> Parsed<bool> {
    let meant = one_of(text, &[("yes", true), ("no", false), ("true", true), ("false", false)])?;
    let word = if default { "no" } else { "yes" };
    if meant != default && text != word {
        tracing::warn!("{key}={text} has no effect, as in Apache ZooKeeper; write {key}={word}");
        return Ok(default);
    }
    Ok(meant)
}

pub(super) fn compression(text: &str) -> Parsed<Compression> {
    use Compression::{Gzip, None, Snappy};
    one_of(text, &[("gz", Gzip), ("snappy", Snappy), ("checked", None), ("", None)])
}

pub(super) fn client_auth(text: &str) -> Parsed<ClientAuth> {
    use ClientAuth::{Need, None, Want};
    one_of(text, &[("none", None), ("want", Want), ("need", Need), ("", Need)])
}

pub(super) fn directory(text: &str) -> Parsed<Option<PathBuf>> {
    if text.is_empty() { Err("expected a directory".into()) } else { Ok(Some(text.into())) }
}

pub(super) fn optional<T: for<'a> From<&'a str>>(text: &str) -> Parsed<Option<T>> {
    Ok((!text.is_empty()).then(|| text.into()))
}

pub(super) fn secret(text: &str) -> Parsed<Option<Secret>> {
    Ok((!text.is_empty()).then(|| Secret::new(text)))
}

pub(super) fn list(text: &str) -> Parsed<Vec<String>> {
    Ok(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect())
}

/// A boolean of which zoolet supports one value. `missing` names what the other value asks for.
pub(super) fn only(supported: bool, text: &str, missing: &str) -> Parsed<()> {
    if boolean(text)? == supported { Ok(()) } else { unsupported(missing) }
}

pub(super) fn unsupported<T>(missing: &str) -> Parsed<T> {
    Err(format!("zoolet does not support {missing}"))
}
