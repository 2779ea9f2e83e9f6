//! Why a recipe's call failed.

use zookeeper_client as zk;

use crate::{MESSAGE_BYTES_MAX, PATH_BYTES_MAX};

/// A request waits in the client while it reconnects, so a long outage uses one attempt. The
/// limit is for a request that itself makes the server hang up.
pub(crate) const ATTEMPTS_MAX: u32 = 32;

/// The client has no names for these two codes in a reply.
const CONNECTION_LOSS: i32 = -4;
const OPERATION_TIMEOUT: i32 = -7;

/// Whether the outcome is unknown. The client reports a reset or a read timeout as `Custom`.
pub(crate) fn is_lost(error: &zk::Error) -> bool {
    matches!(
        error,
        zk::Error::ConnectionLoss
            | zk::Error::SessionMoved
            | zk::Error::UnexpectedErrorCode(CONNECTION_LOSS | OPERATION_TIMEOUT)
            | zk::Error::Custom(_)
    )
}

/// Why a recipe's call failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The session has expired or was closed. A write that was under way may have been applied.
    #[error("the ZooKeeper session has ended")]
    SessionEnded,

    /// The client reconnected each time, but the same request cost it the connection again and
    /// again. A write may have been applied.
    #[error(
        "a request for {path} lost its connection {ATTEMPTS_MAX} times in a row; \
         it may be larger than the server's jute.maxbuffer"
    )]
    RequestKeepsFailing {
        /// The node that the request was about.
        path: String,
    },

    /// A node that the recipe needs was never made, or someone else deleted it.
    #[error("{path} does not exist")]
    Missing {
        /// The node.
        path: String,
    },

    /// The path is the root, or longer than [`PATH_BYTES_MAX`].
    #[error("a recipe needs a path below the root, of at most {PATH_BYTES_MAX} bytes: {path:?}")]
    UnsuitablePath {
        /// The path as given.
        path: String,
    },

    /// A message is larger than [`MESSAGE_BYTES_MAX`]. The call sent nothing.
    #[error("a message of {bytes} bytes is over the limit of {MESSAGE_BYTES_MAX}")]
    MessageTooLarge {
        /// Its size.
        bytes: usize,
    },

    /// A barrier's data is not a decimal number above zero.
    #[error("the barrier {path} needs a count such as \"10\", not {found:?}")]
    BadCount {
        /// The barrier.
        path: String,
        /// The start of its data.
        found: String,
    },

    /// A barrier's count is not the one that this participant was given or first read.
    #[error("the barrier {path} is for {found} participants, not {expected}")]
    CountDiffers {
        /// The barrier.
        path: String,
        /// The participant's count.
        expected: usize,
        /// The node's count.
        found: usize,
    },

    /// The server's counter for the children of a FIFO or a queue is at its end, where it gives
    /// the same number again and again. Deleting the node, once it is empty, starts it anew.
    #[error(
        "{path} has run out of sequence numbers; use another path, or delete it once it is empty"
    )]
    OutOfNumbers {
        /// The node whose children are numbered.
        path: String,
    },

    /// The server does not know a request that the recipe makes.
    #[error(
        "{path}: the server is too old; a queue or a broadcast needs ZooKeeper 3.6 or later, \
         and a FIFO or a barrier 3.5"
    )]
    ServerTooOld {
        /// The node that the request was about.
        path: String,
    },

    /// The server or the client refused a request, for an ACL, a quota or a malformed path.
    #[error("{path}: {cause}")]
    Refused {
        /// The node that the request was about.
        path: String,
        /// The refusal.
        cause: zk::Error,
    },
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn at(path: &str, cause: zk::Error) -> Self {
        let path = path.to_owned();
        match cause {
            zk::Error::SessionExpired | zk::Error::ClientClosed => Self::SessionEnded,
            zk::Error::NoNode => Self::Missing { path },
            zk::Error::Unimplemented => Self::ServerTooOld { path },
            cause if is_lost(&cause) => Self::RequestKeepsFailing { path },
            cause => Self::Refused { path, cause },
        }
    }
}
