//! Why a server could not start, or could not go on.

mod control;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use zoolet_security::SecurityError;
use zoolet_storage::StorageError;

pub use control::ControlError;

use crate::config::ConfigError;
use crate::fixture::FixtureError;

/// Why a server could not start, or could not go on. The message and its
/// [`source`](std::error::Error::source) name the port, file or setting at fault.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Arc<Cause>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Security(#[from] SecurityError),
    #[error(transparent)]
    Fixture(#[from] FixtureError),
    #[error(transparent)]
    Storage(Arc<StorageError>),
    /// With what is wrong, and what to do next.
    #[error("cannot listen on {0}: {1} with {2}")]
    BadAddress(SocketAddr, &'static str, &'static str),
    #[error("cannot listen on {0} for {1}")]
    Listen(SocketAddr, &'static str, #[source] io::Error),
    #[error("{0} needs zoolet's Cargo feature `{1}`, which this build lacks")]
    MissingFeature(&'static str, &'static str),
    #[error("cannot write to the folder that `zoolet check` has named in ZOOLET_CHECK_FOLDER")]
    Account(#[source] io::Error),
    #[cfg(feature = "cluster")]
    #[error(transparent)]
    Member(io::Error),
    #[error("cannot start the server's thread")]
    Thread(#[source] io::Error),
    #[error("the server has panicked, and has stopped")]
    Panic,
}

impl Cause {
    /// `setting` is the flag or key that chooses the address.
    pub fn listen(setting: &'static str, address: SocketAddr, error: io::Error) -> Self {
        let advice = match error.kind() {
            io::ErrorKind::AddrInUse => "the port is taken. Stop what has it, or pick another",
            io::ErrorKind::AddrNotAvailable => {
                "this machine has no such address. Pick another, such as 127.0.0.1 or 0.0.0.0,"
            }
            io::ErrorKind::PermissionDenied => {
                "this user may not open that port. Pick another, above 1023,"
            }
            _ => return Self::Listen(address, setting, error),
        };
        Self::BadAddress(address, advice, setting)
    }
}

#[doc(hidden)]
impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self(Arc::new(cause))
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Cause::from(error).into()
    }
}

#[doc(hidden)]
impl From<Arc<StorageError>> for Error {
    fn from(error: Arc<StorageError>) -> Self {
        Cause::Storage(error).into()
    }
}
