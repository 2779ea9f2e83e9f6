//! The body of each request.

use crate::{
    Acl, Buf, CreateMode, DecodeError, Encode, List, OpCode, Operations, Reader, Str, WatchMode,
    WatcherType, Zxid,
};

macro_rules! requests {
    ($(
        $(#[$meta:meta])*
        $op:ident => $variant:ident $({ $($field:ident: $type:ty),* })?,
    )*) => {
        /// What follows a [`RequestHeader`](crate::RequestHeader). A version of -1 matches any.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        // A tag of its own is quicker to match than one that is folded into a field.
        #[repr(u8)]
        pub enum Request<'a> {
            $($(#[$meta])* $variant $({ $(
                #[doc = concat!("The request's `", stringify!($field), "`, as it was sent.")]
                $field: $type,
            )* })?,)*
        }

        impl<'a> Request<'a> {
            /// The opcode for the request's header.
            #[inline(always)]
            pub fn op(&self) -> OpCode {
                match self {
                    $(Self::$variant { .. } => OpCode::$op,)*
                }
            }

            /// Reads the body of a request of the kind `op`. Bytes after it stay in `reader`.
            #[inline(always)]
            pub fn decode(op: OpCode, reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
                match op {
                    $(OpCode::$op => Ok(Self::$variant $({ $($field: reader.read()?,)* })?),)*
                    other => Err(DecodeError::UnexpectedOp(other)),
                }
            }
        }

        impl Encode for Request<'_> {
            fn encode(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $({ $($field,)* })? => { $($($field.encode(out);)*)? })*
                }
            }
        }
    };
}

requests! {
    /// Creates a node, and returns its path.
    CREATE => Create { path: Str<'a>, data: Buf<'a>, acl: List<Acl<'a>>, mode: CreateMode },
    /// Creates a node, and returns its path and Stat.
    CREATE2 => Create2 { path: Str<'a>, data: Buf<'a>, acl: List<Acl<'a>>, mode: CreateMode },
    /// Creates a node that goes once its last child has gone.
    CREATE_CONTAINER => CreateContainer {
        path: Str<'a>, data: Buf<'a>, acl: List<Acl<'a>>, mode: CreateMode
    },
    /// Creates a node that goes once it is childless and has not changed for `ttl_ms`.
    CREATE_TTL => CreateTtl {
        path: Str<'a>, data: Buf<'a>, acl: List<Acl<'a>>, mode: CreateMode, ttl_ms: i64
    },
    /// Deletes a childless node.
    DELETE => Delete { path: Str<'a>, version: i32 },
    /// Returns a node's Stat. The watch is set on a missing node too.
    EXISTS => Exists { path: Str<'a>, watch: bool },
    /// Returns a node's data and Stat.
    GET_DATA => GetData { path: Str<'a>, watch: bool },
    /// Replaces a node's data.
    SET_DATA => SetData { path: Str<'a>, data: Buf<'a>, version: i32 },
    /// Returns a node's ACL and Stat.
    GET_ACL => GetAcl { path: Str<'a> },
    /// Replaces a node's ACL. The version is the ACL's, not the data's.
    SET_ACL => SetAcl { path: Str<'a>, acl: List<Acl<'a>>, version: i32 },
    /// Returns the names of a node's children.
    GET_CHILDREN => GetChildren { path: Str<'a>, watch: bool },
    /// Returns the names of a node's children, and its Stat.
    GET_CHILDREN2 => GetChildren2 { path: Str<'a>, watch: bool },
    /// Waits for the server to catch up with its leader.
    SYNC => Sync { path: Str<'a> },
    /// Keeps the session alive.
    PING => Ping,
    /// In a multi, fails unless the node has this version.
    CHECK => Check { path: Str<'a>, version: i32 },
    /// Applies all of its writes or none.
    MULTI => Multi { operations: Operations<'a> },
    /// Several reads of one state of the tree.
    MULTI_READ => MultiRead { operations: Operations<'a> },
    /// Changes the members of an ensemble.
    RECONFIG => Reconfig { joining: Str<'a>, leaving: Str<'a>, members: Str<'a>, config_id: i64 },
    /// Fails unless the connection has such a watch.
    CHECK_WATCHES => CheckWatches { path: Str<'a>, kind: WatcherType },
    /// Removes the connection's watches on a path.
    REMOVE_WATCHES => RemoveWatches { path: Str<'a>, kind: WatcherType },
    /// Adds an identity to the connection. `kind` is unused.
    AUTH => Auth { kind: i32, scheme: Str<'a>, credential: Buf<'a> },
    /// Restores the watches of a client that has seen everything up to `since`.
    SET_WATCHES => SetWatches {
        since: Zxid, data: List<Str<'a>>, exist: List<Str<'a>>, child: List<Str<'a>>
    },
    /// As [`Request::SetWatches`], with the two lasting kinds of watch.
    SET_WATCHES2 => SetWatches2 {
        since: Zxid, data: List<Str<'a>>, exist: List<Str<'a>>, child: List<Str<'a>>,
        persistent: List<Str<'a>>, recursive: List<Str<'a>>
    },
    /// One step of a SASL login.
    SASL => Sasl { token: Buf<'a> },
    /// Returns the session's ephemeral nodes whose paths start with `prefix`.
    GET_EPHEMERALS => GetEphemerals { prefix: Str<'a> },
    /// Counts a node's descendants.
    GET_ALL_CHILDREN_NUMBER => GetAllChildrenNumber { path: Str<'a> },
    /// Sets a watch that outlasts its events.
    ADD_WATCH => AddWatch { path: Str<'a>, mode: WatchMode },
    /// Returns the connection's identities.
    WHO_AM_I => WhoAmI,
    /// Ends the session.
    CLOSE_SESSION => CloseSession,
}

impl Request<'_> {
    /// The one node that the request is about, if there is one and its path is not null.
    #[inline(always)]
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Create { path, .. }
            | Self::Create2 { path, .. }
            | Self::CreateContainer { path, .. }
            | Self::CreateTtl { path, .. }
            | Self::Delete { path, .. }
            | Self::Exists { path, .. }
            | Self::GetData { path, .. }
            | Self::SetData { path, .. }
            | Self::GetAcl { path }
            | Self::SetAcl { path, .. }
            | Self::GetChildren { path, .. }
            | Self::GetChildren2 { path, .. }
            | Self::Sync { path }
            | Self::Check { path, .. }
            | Self::CheckWatches { path, .. }
            | Self::RemoveWatches { path, .. }
            | Self::GetAllChildrenNumber { path }
            | Self::AddWatch { path, .. } => path.as_deref(),
            _ => None,
        }
    }
}
