//! The ZooKeeper 3.9 client wire protocol, in both directions and with no sockets.
//!
//! Records borrow from the bytes they were decoded from. They hold what the peer sent, valid or
//! not: null stays distinct from empty, and unknown flags and codes are kept as numbers.
//!
//! ```
//! use zoolet_protocol::{Reader, Request, RequestHeader, frame};
//!
//! let request = Request::GetData { path: Some("/app".into()), watch: true };
//! let mut wire = Vec::new();
//! frame::put(&mut wire, &(RequestHeader { xid: 1, op: request.op() }, &request));
//!
//! let (body, _rest) = frame::split(&wire, frame::DEFAULT_MAX_BYTES)?.expect("a whole frame");
//! let mut reader = Reader::new(body);
//! let header: RequestHeader = reader.read()?;
//! assert_eq!(Request::decode(header.op, &mut reader)?, request);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod codes;
pub mod frame;
mod handshake;
mod jute;
mod multi;
pub mod path;
mod records;
mod request;
mod response;

pub use codes::{CreateMode, ErrorCode, EventType, OpCode, WatchMode, WatcherType};
pub use handshake::{ConnectRequest, ConnectResponse};
pub use jute::{Buf, Decode, DecodeError, Encode, List, Reader, Str};
pub use multi::{OpResult, Operations, Results};
pub use records::{
    Acl, ClientInfo, Perms, ReplyHeader, RequestHeader, SessionId, Stat, WatchEvent, Zxid,
};
pub use request::Request;
pub use response::Response;
