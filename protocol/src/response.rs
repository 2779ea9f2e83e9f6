//! The body of each reply.

use crate::{Acl, Buf, ClientInfo, DecodeError, Encode, List, OpCode, Reader, Results, Stat, Str};

macro_rules! responses {
    ($(
        $(#[$meta:meta])*
        $($op:ident)|+ => $variant:ident $({ $($field:ident: $type:ty),* })?,
    )*) => {
        /// What follows a [`ReplyHeader`](crate::ReplyHeader) that reports no error.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Response<'a> {
            $($(#[$meta])* $variant $({ $(
                #[doc = concat!("The reply's `", stringify!($field), "`.")]
                $field: $type,
            )* })?,)*
        }

        impl<'a> Response<'a> {
            /// Reads the reply to a request of the kind `op`, which the reply itself does not name.
            pub fn decode(op: OpCode, reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
                match op {
                    $($(OpCode::$op)|+ => Ok(Self::$variant $({ $($field: reader.read()?,)* })?),)*
                    other => Err(DecodeError::UnexpectedOp(other)),
                }
            }
        }

        impl Encode for Response<'_> {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $({ $($field,)* })? => { $($($field.encode(out);)*)? })*
                }
            }
        }
    };
}

responses! {
    /// The header says it all.
    DELETE | PING | CHECK | CHECK_WATCHES | REMOVE_WATCHES | AUTH | SET_WATCHES | SET_WATCHES2
        | CLOSE_SESSION => Empty,
    /// Answers create and sync.
    CREATE | SYNC => Path { path: Str<'a> },
    /// Answers the other three creates.
    CREATE2 | CREATE_CONTAINER | CREATE_TTL => Created { path: Str<'a>, stat: Stat },
    /// Answers exists, setData and setACL.
    EXISTS | SET_DATA | SET_ACL => Stat { stat: Stat },
    /// Answers getData and reconfig.
    GET_DATA | RECONFIG => Data { data: Buf<'a>, stat: Stat },
    /// Answers getACL.
    GET_ACL => Acl { acl: List<Acl<'a>>, stat: Stat },
    /// Answers getChildren.
    GET_CHILDREN => Children { names: List<Str<'a>> },
    /// Answers getChildren2.
    GET_CHILDREN2 => Children2 { names: List<Str<'a>>, stat: Stat },
    /// Answers multi and multiRead, also when an operation failed.
    MULTI | MULTI_READ => Multi { results: Results<'a> },
    /// Answers sasl.
    SASL => Sasl { token: Buf<'a> },
    /// Answers getEphemerals.
    GET_EPHEMERALS => Ephemerals { paths: List<Str<'a>> },
    /// Answers getAllChildrenNumber, and addWatch with a zero.
    GET_ALL_CHILDREN_NUMBER | ADD_WATCH => Number { number: i32 },
    /// Answers whoAmI.
    WHO_AM_I => Identities { identities: List<ClientInfo<'a>> },
}
