//! The items of a batch, and their form in the log.
//!
//! A batch is a byte that says whether it holds a reconfig, and then its items. Each is a tag and
//! its fields, in jute.

use zoolet_protocol::{Buf, Encode, OpCode, Reader, Request, SessionId};

use crate::access::Identities;

#[derive(Debug)]
pub enum Item<'a> {
    /// Who has sent the requests that follow.
    Caller(Caller),
    /// A write or a sync. It has no body if that could not be decoded.
    Request {
        xid: i32,
        op: OpCode,
        body: Buf<'a>,
    },
    /// A new session, or one that has come back.
    Handshake {
        session: SessionId,
        timeout_ms: i32,
        is_new: bool,
    },
    Expire(SessionId),
    /// One round of deleting containers and TTL nodes.
    Reap,
}

#[derive(Debug)]
pub struct Caller {
    pub session: SessionId,
    pub identities: Identities,
    /// The timeout of a local session, and whether its member leads.
    pub(super) local: Option<(i32, bool)>,
}

pub(super) const HEAD_BYTES: usize = 1;

const CALLER: i32 = 1;
const REQUEST: i32 = 2;
const HANDSHAKE: i32 = 3;
const EXPIRE: i32 = 4;
const REAP: i32 = 5;

impl<'a> Item<'a> {
    /// The items of `batch`. They end at one that is malformed.
    pub fn all(batch: &'a [u8]) -> impl Iterator<Item = Self> {
        let mut reader = Reader::new(batch.get(HEAD_BYTES..).unwrap_or_default());
        std::iter::from_fn(move || Self::read(&mut reader))
    }

    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        Some(match reader.read().ok()? {
            CALLER => {
                let (session, identities) = (reader.read().ok()?, Identities::read(reader)?);
                let local = match reader.read().ok()? {
                    true => Some((reader.read().ok()?, reader.read().ok()?)),
                    false => None,
                };
                Self::Caller(Caller { session, identities, local })
            }
            REQUEST => Self::Request {
                xid: reader.read().ok()?,
                op: reader.read().ok()?,
                body: reader.read().ok()?,
            },
            HANDSHAKE => Self::Handshake {
                session: reader.read().ok()?,
                timeout_ms: reader.read().ok()?,
                is_new: reader.read().ok()?,
            },
            EXPIRE => Self::Expire(reader.read().ok()?),
            REAP => Self::Reap,
            _ => return None,
        })
    }
}

impl Encode for Item<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Caller(Caller { session, identities, local }) => {
                put_caller((*session, identities, *local), out);
            }
            Self::Request { xid, op, body } => ((REQUEST, xid), (op, body)).encode(out),
            Self::Handshake { session, timeout_ms, is_new } => {
                ((HANDSHAKE, session), (timeout_ms, is_new)).encode(out);
            }
            Self::Expire(session) => (EXPIRE, session).encode(out),
            Self::Reap => REAP.encode(out),
        }
    }
}

pub(super) fn new_batch() -> Vec<u8> {
    vec![0; HEAD_BYTES]
}

pub(super) fn has_reconfig(batch: &[u8]) -> bool {
    batch.first() == Some(&1)
}

/// As [`Item::Caller`], with no copy of the identities.
pub(super) fn put_caller(
    (session, identities, local): (SessionId, &Identities, Option<(i32, bool)>),
    batch: &mut Vec<u8>,
) {
    ((CALLER, session), (identities, local.is_some())).encode(batch);
    local.iter().for_each(|local| local.encode(batch));
}

/// As [`Item::Request`], with no copy of the body.
pub(super) fn put_request(xid: i32, op: OpCode, body: Option<&Request<'_>>, batch: &mut Vec<u8>) {
    batch[0] |= u8::from(op == OpCode::RECONFIG);
    Item::Request { xid, op, body: None }.encode(batch);
    if let Some(request) = body {
        let start = batch.len();
        request.encode(batch);
        let length = i32::try_from(batch.len() - start).unwrap_or(i32::MAX);
        batch[start - size_of::<i32>()..start].copy_from_slice(&length.to_be_bytes());
    }
}
