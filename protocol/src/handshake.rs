//! The first frame in each direction. Neither has a header.

use crate::{Buf, Decode, DecodeError, Encode, Reader, SessionId, Zxid};

/// Opens or resumes a session.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConnectRequest<'a> {
    /// Always zero, and ignored.
    pub protocol_version: i32,
    /// A server that is behind this zxid refuses the client.
    pub last_zxid_seen: Zxid,
    /// The session timeout that the client asks for.
    pub timeout_ms: i32,
    /// The session to resume, or zero for a new one.
    pub session: SessionId,
    /// The password of the session to resume.
    pub password: Buf<'a>,
    /// Whether a read-only server would do. Old clients leave the byte out.
    pub read_only: Option<bool>,
}

/// Grants a session, or with a timeout of zero says that it has expired.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConnectResponse<'a> {
    /// Always zero.
    pub protocol_version: i32,
    /// The session timeout that the server grants.
    pub timeout_ms: i32,
    /// The session's id.
    pub session: SessionId,
    /// What it takes to resume the session.
    pub password: Buf<'a>,
    /// Whether the server is read-only. Present only if the request had the byte.
    pub read_only: Option<bool>,
}

macro_rules! ends_with_read_only {
    ($name:ident: $($field:ident),*) => {
        impl<'a> Decode<'a> for $name<'a> {
            fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
                Ok(Self { $($field: reader.read()?,)* read_only: reader.read().ok() })
            }
        }

        impl Encode for $name<'_> {
            fn encode(&self, out: &mut Vec<u8>) {
                $(self.$field.encode(out);)*
                if let Some(read_only) = self.read_only {
                    read_only.encode(out);
                }
            }
        }
    };
}
ends_with_read_only!(ConnectRequest: protocol_version, last_zxid_seen, timeout_ms, session, password);
ends_with_read_only!(ConnectResponse: protocol_version, timeout_ms, session, password);
