//! Session ids and zxids in JSON, as `0x...` strings: a number there loses bits past 2^53.

use std::fmt::Display;

use serde::{Deserialize, Deserializer, Serializer, de};
use zoolet_protocol::{SessionId, Zxid};

pub fn serialize<S: Serializer>(id: &impl Display, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(id)
}

/// Some clients, such as kazoo, give ids in decimal, and with a sign.
fn parse(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(u64::cast_signed),
        None => text.parse().ok().or_else(|| text.parse().ok().map(u64::cast_signed)),
    }
}

pub fn parse_session(text: &str) -> Result<SessionId, String> {
    let id = parse(text).map(SessionId);
    id.ok_or_else(|| format!("{text:?} is not a session id, such as 0x100000c5d6e0001"))
}

pub fn optional_zxid<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Zxid>, D::Error> {
    let zxid = |text: String| {
        let refusal = || de::Error::custom(format!("{text:?} is not a zxid, such as 0x2a"));
        parse(&text).map(Zxid).ok_or_else(refusal)
    };
    Option::<String>::deserialize(from)?.map(zxid).transpose()
}

pub mod optional_session {
    use super::*;

    pub fn serialize<S: Serializer>(id: &Option<SessionId>, to: S) -> Result<S::Ok, S::Error> {
        match id {
            Some(id) => to.collect_str(id),
            None => to.serialize_none(),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<SessionId>, D::Error> {
        let text = Option::<String>::deserialize(from)?;
        text.as_deref().map(parse_session).transpose().map_err(de::Error::custom)
    }
}
