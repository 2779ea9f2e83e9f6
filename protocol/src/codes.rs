//! The numbers on the wire, each tied to its name once. A peer may send any other number too.

use std::fmt;

use crate::jute::newtype;

macro_rules! codes {
    ($(#[$meta:meta])* $type:ident { $($constant:ident = $number:literal $name:literal,)* }) => {
        newtype!($(#[$meta])* $type(i32));

        impl $type {
            $(
                #[doc = concat!("`", $name, "`, ", $number, " on the wire.")]
                pub const $constant: Self = Self($number);
            )*

            /// Every known code.
            pub const ALL: &[Self] = &[$(Self::$constant),*];

            /// The name of a known code.
            #[inline(always)]
            pub fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($number => Some($name),)*
                    _ => None,
                }
            }

            /// The code called `name`, in any letter case.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|code| {
                    code.name().is_some_and(|known| known.eq_ignore_ascii_case(name))
                })
            }
        }

        /// The name, or the number of an unknown code.
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.name() {
                    Some(name) => f.pad(name),
                    None => self.0.fmt(f),
                }
            }
        }
    };
}

codes! {
    /// The kind of a request, of an operation in a multi, or of a logged transaction.
    OpCode {
        CLOSE_SESSION = -11 "closeSession",
        CREATE_SESSION = -10 "createSession",
        ERROR = -1 "error",
        CREATE = 1 "create",
        DELETE = 2 "delete",
        EXISTS = 3 "exists",
        GET_DATA = 4 "getData",
        SET_DATA = 5 "setData",
        GET_ACL = 6 "getACL",
        SET_ACL = 7 "setACL",
        GET_CHILDREN = 8 "getChildren",
        SYNC = 9 "sync",
        PING = 11 "ping",
        GET_CHILDREN2 = 12 "getChildren2",
        CHECK = 13 "check",
        MULTI = 14 "multi",
        CREATE2 = 15 "create2",
        RECONFIG = 16 "reconfig",
        CHECK_WATCHES = 17 "checkWatches",
        REMOVE_WATCHES = 18 "removeWatches",
        CREATE_CONTAINER = 19 "createContainer",
        DELETE_CONTAINER = 20 "deleteContainer",
        CREATE_TTL = 21 "createTTL",
        MULTI_READ = 22 "multiRead",
        AUTH = 100 "auth",
        SET_WATCHES = 101 "setWatches",
        SASL = 102 "sasl",
        GET_EPHEMERALS = 103 "getEphemerals",
        GET_ALL_CHILDREN_NUMBER = 104 "getAllChildrenNumber",
        SET_WATCHES2 = 105 "setWatches2",
        ADD_WATCH = 106 "addWatch",
        WHO_AM_I = 107 "whoAmI",
    }
}

codes! {
    /// The outcome of a request.
    ErrorCode {
        OK = 0 "Ok",
        SYSTEM_ERROR = -1 "SystemError",
        RUNTIME_INCONSISTENCY = -2 "RuntimeInconsistency",
        DATA_INCONSISTENCY = -3 "DataInconsistency",
        CONNECTION_LOSS = -4 "ConnectionLoss",
        MARSHALLING_ERROR = -5 "MarshallingError",
        UNIMPLEMENTED = -6 "Unimplemented",
        OPERATION_TIMEOUT = -7 "OperationTimeout",
        BAD_ARGUMENTS = -8 "BadArguments",
        UNKNOWN_SESSION = -12 "UnknownSession",
        NEW_CONFIG_NO_QUORUM = -13 "NewConfigNoQuorum",
        RECONFIG_IN_PROGRESS = -14 "ReconfigInProgress",
        API_ERROR = -100 "APIError",
        NO_NODE = -101 "NoNode",
        NO_AUTH = -102 "NoAuth",
        BAD_VERSION = -103 "BadVersion",
        NO_CHILDREN_FOR_EPHEMERALS = -108 "NoChildrenForEphemerals",
        NODE_EXISTS = -110 "NodeExists",
        NOT_EMPTY = -111 "NotEmpty",
        SESSION_EXPIRED = -112 "SessionExpired",
        INVALID_CALLBACK = -113 "InvalidCallback",
        INVALID_ACL = -114 "InvalidACL",
        AUTH_FAILED = -115 "AuthFailed",
        SESSION_MOVED = -118 "SessionMoved",
        NOT_READ_ONLY = -119 "NotReadOnly",
        EPHEMERAL_ON_LOCAL_SESSION = -120 "EphemeralOnLocalSession",
        NO_WATCHER = -121 "NoWatcher",
        REQUEST_TIMEOUT = -122 "RequestTimeout",
        RECONFIG_DISABLED = -123 "ReconfigDisabled",
        SESSION_CLOSED_REQUIRE_SASL = -124 "SessionClosedRequireSasl",
        QUOTA_EXCEEDED = -125 "QuotaExceeded",
        THROTTLED = -127 "Throttled",
    }
}

codes! {
    /// What a watch event reports.
    EventType {
        NODE_CREATED = 1 "NodeCreated",
        NODE_DELETED = 2 "NodeDeleted",
        NODE_DATA_CHANGED = 3 "NodeDataChanged",
        NODE_CHILDREN_CHANGED = 4 "NodeChildrenChanged",
    }
}

codes! {
    /// The flags of a create.
    CreateMode {
        PERSISTENT = 0 "persistent",
        EPHEMERAL = 1 "ephemeral",
        PERSISTENT_SEQUENTIAL = 2 "persistentSequential",
        EPHEMERAL_SEQUENTIAL = 3 "ephemeralSequential",
        CONTAINER = 4 "container",
        TTL = 5 "ttl",
        TTL_SEQUENTIAL = 6 "ttlSequential",
    }
}

impl CreateMode {
    /// Whether the node goes with its session.
    pub fn is_ephemeral(self) -> bool {
        matches!(self, Self::EPHEMERAL | Self::EPHEMERAL_SEQUENTIAL)
    }

    /// Whether the server appends a number to the name.
    pub fn is_sequential(self) -> bool {
        matches!(
            self,
            Self::PERSISTENT_SEQUENTIAL | Self::EPHEMERAL_SEQUENTIAL | Self::TTL_SEQUENTIAL
        )
    }

    /// Whether the node goes after a time with no change.
    pub fn is_ttl(self) -> bool {
        matches!(self, Self::TTL | Self::TTL_SEQUENTIAL)
    }
}

codes! {
    /// The kind of watch that addWatch sets.
    WatchMode {
        PERSISTENT = 0 "persistent",
        RECURSIVE = 1 "recursive",
    }
}

codes! {
    /// The watches that checkWatches and removeWatches mean.
    WatcherType {
        CHILDREN = 1 "children",
        DATA = 2 "data",
        ANY = 3 "any",
        PERSISTENT = 4 "persistent",
        RECURSIVE = 5 "recursive",
    }
}
