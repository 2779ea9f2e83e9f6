//! A transaction as Apache writes it inside a log record.

use std::borrow::Cow;

use zoolet_protocol::{Buf, DecodeError, Encode, List, OpCode, Reader, SessionId, Str};
use zoolet_state::{Change, NodeKind, Txn};

use crate::input::{read_acl, read_path};

/// Apache cannot read a record of 2 MiB. A longer list of ephemerals is left out, which is safe:
/// both servers also delete whatever else the session owns.
const LISTED_EPHEMERAL_BYTES_MAX: usize = 512 << 10;

pub(crate) fn encode(txn: &Txn<'_>, out: &mut Vec<u8>) {
    ((txn.session, txn.cxid), (txn.zxid, txn.time_ms)).encode(out);
    op(&txn.change).encode(out);
    encode_body(&txn.change, out);
}

/// The size in which an Apache leader sends a transaction to its followers.
#[cold]
pub fn proposal_bytes(txn: &Txn<'_>) -> usize {
    const DIGEST_BYTES: usize = 12;
    let mut encoded = Vec::new();
    encode(txn, &mut encoded);
    encoded.len() + if matches!(txn.change, Change::Failed(_)) { 0 } else { DIGEST_BYTES }
}

/// Leaves in `reader` what follows the body, such as Apache's digest.
pub(crate) fn decode<'a>(reader: &mut Reader<'a>) -> Result<Txn<'a>, DecodeError> {
    let (session, cxid) = (reader.read()?, reader.read()?);
    let (zxid, time_ms) = (reader.read()?, reader.read()?);
    let change = match reader.read()? {
        OpCode::MULTI => {
            let mut changes = Vec::new();
            for _ in 0..reader.read::<i32>()? {
                let (op, body): (OpCode, Buf<'a>) = (reader.read()?, reader.read()?);
                let body = if let Some(Cow::Borrowed(body)) = body { body } else { &[] };
                changes.push(decode_body(op, session, &mut Reader::new(body))?);
            }
            Change::Multi(changes)
        }
        op => decode_body(op, session, reader)?,
    };
    Ok(Txn { session, cxid, zxid, time_ms, change })
}

/// Writes what `content` adds as a jute buffer.
pub(crate) fn with_length(out: &mut Vec<u8>, content: impl FnOnce(&mut Vec<u8>)) {
    0_i32.encode(out);
    let start = out.len();
    content(out);
    let length = (out.len() - start) as u32;
    out[start - 4..start].copy_from_slice(&length.to_be_bytes());
}

fn op(change: &Change<'_>) -> OpCode {
    match change {
        Change::OpenSession { .. } => OpCode::CREATE_SESSION,
        Change::CloseSession { .. } => OpCode::CLOSE_SESSION,
        Change::Create { kind: NodeKind::Container, .. } => OpCode::CREATE_CONTAINER,
        Change::Create { kind: NodeKind::Ttl { .. }, .. } => OpCode::CREATE_TTL,
        Change::Create { .. } => OpCode::CREATE,
        Change::Delete { reaped: true, .. } => OpCode::DELETE_CONTAINER,
        Change::Delete { .. } => OpCode::DELETE,
        Change::SetData { .. } => OpCode::SET_DATA,
        Change::SetAcl { .. } => OpCode::SET_ACL,
        Change::Check { .. } => OpCode::CHECK,
        Change::Failed(_) => OpCode::ERROR,
        Change::Multi(_) => OpCode::MULTI,
    }
}

fn encode_body(change: &Change<'_>, out: &mut Vec<u8>) {
    match change {
        Change::OpenSession { timeout_ms } => timeout_ms.encode(out),
        Change::CloseSession { ephemerals } => {
            let bytes: usize = ephemerals.iter().map(|path| path.len() + 4).sum();
            let listed = if bytes > LISTED_EPHEMERAL_BYTES_MAX { &[] } else { &ephemerals[..] };
            listed.encode(out);
        }
        Change::Create { path, data, acl, kind, parent_children_created: count } => {
            ((path, data), &**acl).encode(out);
            match kind {
                NodeKind::Persistent => (false, count).encode(out),
                NodeKind::Ephemeral(_) => (true, count).encode(out),
                NodeKind::Container => count.encode(out),
                NodeKind::Ttl { ms } => (count, ms).encode(out),
            }
        }
        Change::Delete { path, .. } => path.encode(out),
        Change::SetData { path, data, version } => ((path, data), version).encode(out),
        Change::SetAcl { path, acl, version } => ((path, &**acl), version).encode(out),
        Change::Check { path, version } => (path, version).encode(out),
        Change::Failed(error) => error.encode(out),
        Change::Multi(changes) => {
            (changes.len() as i32).encode(out);
            for change in changes {
                op(change).encode(out);
                with_length(out, |out| encode_body(change, out));
            }
        }
    }
}

/// Knows no multi, so that one cannot hold another.
fn decode_body<'a>(
    op: OpCode,
    session: SessionId,
    reader: &mut Reader<'a>,
) -> Result<Change<'a>, DecodeError> {
    Ok(match op {
        OpCode::CREATE_SESSION => Change::OpenSession { timeout_ms: reader.read()? },
        OpCode::CLOSE_SESSION => Change::CloseSession { ephemerals: read_ephemerals(reader)? },
        OpCode::CREATE | OpCode::CREATE2 | OpCode::CREATE_CONTAINER | OpCode::CREATE_TTL => {
            decode_create(op, session, reader)?
        }
        OpCode::DELETE | OpCode::DELETE_CONTAINER => {
            Change::Delete { path: read_path(reader)?, reaped: op == OpCode::DELETE_CONTAINER }
        }
        OpCode::SET_DATA | OpCode::RECONFIG => {
            let (path, data) = (read_path(reader)?, reader.read()?);
            Change::SetData { path, data, version: reader.read()? }
        }
        OpCode::SET_ACL => {
            let (path, acl) = (read_path(reader)?, read_acl(reader)?);
            Change::SetAcl { path, acl, version: reader.read()? }
        }
        OpCode::CHECK => Change::Check { path: read_path(reader)?, version: reader.read()? },
        OpCode::ERROR => Change::Failed(reader.read()?),
        _ => return Err(DecodeError::UnexpectedOp(op)),
    })
}

fn read_ephemerals<'a>(reader: &mut Reader<'a>) -> Result<Vec<Cow<'a, str>>, DecodeError> {
    // Before 3.6 there is no body. Later, the list can be turned off, which leaves only a digest:
    // version 2, and eight bytes that are too few for two paths.
    if matches!(reader.rest(), [] | [0, 0, 0, 2, _, _, _, _, _, _, _, _]) {
        return Ok(Vec::new());
    }
    Ok(reader.read::<List<Str<'a>>>()?.into_iter().flatten().flatten().collect())
}

fn decode_create<'a>(
    op: OpCode,
    session: SessionId,
    reader: &mut Reader<'a>,
) -> Result<Change<'a>, DecodeError> {
    let (path, data, acl) = (read_path(reader)?, reader.read()?, read_acl(reader)?);
    let is_ephemeral = matches!(op, OpCode::CREATE | OpCode::CREATE2) && reader.read()?;
    // ZooKeeper 3.3 did not log the count.
    let parent_children_created =
        if op == OpCode::CREATE && reader.rest().is_empty() { -1 } else { reader.read()? };
    let kind = match op {
        OpCode::CREATE_CONTAINER => NodeKind::Container,
        OpCode::CREATE_TTL => NodeKind::Ttl { ms: reader.read()? },
        _ if is_ephemeral => NodeKind::Ephemeral(session),
        _ => NodeKind::Persistent,
    };
    Ok(Change::Create { path, data, acl, kind, parent_children_created })
}
