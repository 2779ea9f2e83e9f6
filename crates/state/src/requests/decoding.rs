//! Decoding a request, with the one case in which Apache looks at a multi that it cannot decode.
//!
//! Apache uses up a zxid on a malformed multi, with one exception: if the first defect in the multi
//! is a create with a null ACL, it fails before it has taken the zxid. So a multi that does not
//! decode is kept as far as it does, to find that case.

use zoolet_protocol::{DecodeError, OpCode, Operations, Reader, Request};

use crate::release::{Behaviour, Release};

/// The request for [`State::serve`](crate::State::serve).
#[inline(always)]
pub fn decode(op: OpCode, body: &[u8], release: Release) -> Result<Request<'_>, DecodeError> {
    match op {
        OpCode::MULTI => decode_multi(body, release),
        _ => Request::decode(op, &mut Reader::new(body)),
    }
}

fn decode_multi(body: &[u8], release: Release) -> Result<Request<'_>, DecodeError> {
    let operations = Reader::new(body).read().or_else(|error| {
        let operations = Operations::decode_until_error(&mut Reader::new(body));
        is_refused_without_zxid(&operations.0, release).then_some(operations).ok_or(error)
    })?;
    Ok(Request::Multi { operations })
}

pub(super) fn is_refused_without_zxid(operations: &[Request<'_>], release: Release) -> bool {
    if !release.has(Behaviour::MultiKeepsCreateOpcode) {
        return false;
    }
    let is_read =
        |operation: &Request<'_>| matches!(operation.op(), OpCode::GET_DATA | OpCode::GET_CHILDREN);
    for operation in operations {
        if let Request::Create { acl, mode, .. }
        | Request::Create2 { acl, mode, .. }
        | Request::CreateContainer { acl, mode, .. } = operation
            && (mode.name().is_none() || acl.is_none() || mode.is_ttl())
        {
            return mode.name().is_some() && acl.is_none();
        }
        if is_read(operation) != is_read(&operations[0]) {
            break;
        }
    }
    false
}
