//! The bodies of multi and multiRead: a run of headed entries, and a closing header.

use crate::jute::record;
use crate::{Decode, DecodeError, Encode, ErrorCode, OpCode, Reader, Request, Response};

record! {
    #[derive(Copy)]
    struct EntryHeader {
        op: OpCode,
        done: bool,
        error: ErrorCode,
    }
}

/// What clients put in the error field, and both sides in the closing header.
const UNSET: ErrorCode = ErrorCode(-1);
const END: EntryHeader = EntryHeader { op: OpCode::ERROR, done: true, error: UNSET };

/// The requests inside a multi or multiRead.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Operations<'a>(pub Vec<Request<'a>>);

/// The outcome of each operation, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Results<'a>(pub Vec<OpResult<'a>>);

/// The outcome of one operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OpResult<'a> {
    /// It took effect. Container and TTL creates are answered as [`OpCode::CREATE2`].
    Done(OpCode, Response<'a>),
    /// It took no effect. In a failed multi, the operations before the culprit have
    /// [`ErrorCode::OK`] and those after it [`ErrorCode::RUNTIME_INCONSISTENCY`].
    Failed(ErrorCode),
}

/// Refuses what no multi may hold. Another multi is among that, so decoding never recurses.
fn operation(op: OpCode) -> Result<OpCode, DecodeError> {
    match op {
        OpCode::CREATE
        | OpCode::CREATE2
        | OpCode::CREATE_CONTAINER
        | OpCode::CREATE_TTL
        | OpCode::DELETE
        | OpCode::SET_DATA
        | OpCode::CHECK
        | OpCode::GET_DATA
        | OpCode::GET_CHILDREN => Ok(op),
        other => Err(DecodeError::UnexpectedOp(other)),
    }
}

/// Reads entries into `read` up to the closing header.
fn entries<'a, T>(
    reader: &mut Reader<'a>,
    read: &mut Vec<T>,
    body: impl Fn(OpCode, &mut Reader<'a>) -> Result<T, DecodeError>,
) -> Result<(), DecodeError> {
    loop {
        let header: EntryHeader = reader.read()?;
        if header.done {
            return Ok(());
        }
        read.push(body(header.op, reader)?);
    }
}

impl<'a> Operations<'a> {
    /// The operations before the first that cannot be read.
    pub fn decode_until_error(reader: &mut Reader<'a>) -> Self {
        let mut operations = Self::default();
        let _ = operations.fill(reader);
        operations
    }

    fn fill(&mut self, reader: &mut Reader<'a>) -> Result<(), DecodeError> {
        entries(reader, &mut self.0, |op, reader| Request::decode(operation(op)?, reader))
    }
}

impl<'a> Decode<'a> for Operations<'a> {
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        let mut operations = Self::default();
        operations.fill(reader).map(|()| operations)
    }
}

impl Encode for Operations<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        for request in &self.0 {
            (EntryHeader { op: request.op(), done: false, error: UNSET }, request).encode(out);
        }
        END.encode(out);
    }
}

impl<'a> Decode<'a> for Results<'a> {
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        let mut results = Vec::new();
        entries(reader, &mut results, |op, reader| match op {
            OpCode::ERROR => reader.read().map(OpResult::Failed),
            _ => Ok(OpResult::Done(op, Response::decode(operation(op)?, reader)?)),
        })?;
        Ok(Self(results))
    }
}

impl Encode for Results<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        for result in &self.0 {
            match *result {
                OpResult::Done(op, ref response) => {
                    (EntryHeader { op, done: false, error: ErrorCode::OK }, response).encode(out);
                }
                OpResult::Failed(error) => {
                    (EntryHeader { op: OpCode::ERROR, done: false, error }, error).encode(out);
                }
            }
        }
        END.encode(out);
    }
}
