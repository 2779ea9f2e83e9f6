//! Why a recipe's call failed.

use zookeeper_client as zk;

use crate::retry::{ATTEMPTS_MAX, is_lost};
use crate::{MESSAGE_BYTES_MAX, PATH_BYTES_MAX};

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
            cause if is_lost(&cause) => Self::RequestKeepsFailing { path },
            cause => Self::Refused { path, cause },
        }
    }
}
