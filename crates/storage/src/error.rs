//! Why a data directory cannot be opened or written.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zoolet_protocol::Zxid;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StorageError {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: Arc<io::Error> },
    #[error("{} does not exist, and datadir.autocreate is not true", .0.display())]
    Missing(PathBuf),
    #[error(
        "{} is in use by another zoolet. Stop that one, or pick another directory with --data-dir",
        .0.display()
    )]
    Locked(PathBuf),
    #[error("{} is damaged {damage}", path.display())]
    Damaged { path: PathBuf, damage: Damage },
    #[error("the transactions after {after} are missing: {} goes on with {next} at offset {offset}", path.display())]
    Gap { after: Zxid, next: Zxid, path: PathBuf, offset: u64 },
    #[error("the files in {} reach zxid {reached}, which leaves no room for more", path.display())]
    ZxidsUsedUp { path: PathBuf, reached: Zxid },
    #[error("the logs end at {0}")]
    LogsEnd(Zxid),
    #[error("{damage}, and an older snapshot would lose data: {cause}")]
    NoFallback { damage: Box<Self>, cause: Box<Self> },
    #[error(
        "there is no snapshot, and the oldest log, {}, does not begin with the first transaction; \
         restore the snapshot, or set snapshot.trust.empty=true to start without it",
        .0.display()
    )]
    NoSnapshot(PathBuf),
    #[error("{} belongs in {}: check dataDir and dataLogDir", path.display(), home.display())]
    Misplaced { path: PathBuf, home: PathBuf },
    #[error(
        "the logs of this data directory are in {}, and without them its latest writes would be \
         lost; check dataLogDir, or move them to {}",
        found.display(), expected.display()
    )]
    LogsElsewhere { found: PathBuf, expected: PathBuf },
    #[error("{} holds no snapshot and no transaction log", .0.display())]
    Empty(PathBuf),
    #[error(
        "{} belongs to a member of an ensemble that runs, or was killed; to open it otherwise, \
         start that member and stop it cleanly",
        .0.display()
    )]
    MemberNotStopped(PathBuf),
    #[error(
        "this member's log, {}, is missing or empty; check dataLogDir. If the other members \
         have the data, move version-2 out of dataDir, and this one gets it from them",
        .0.display()
    )]
    MemberLogMissing(PathBuf),
    #[error(
        "this member has a log, but {} is missing; check dataDir. If the other members have the \
         data, move version-2 out of dataLogDir, and this one gets it from them",
        .0.display()
    )]
    MemberSnapshotsMissing(PathBuf),
    #[error(
        "another server has written {} since this member last ran; to form a new ensemble from \
         that data, stop all members, and delete {folder} in each one's version-2",
        path.display()
    )]
    UsedSinceMember { path: PathBuf, folder: &'static str },
    #[error("a thread that writes the data directory has panicked")]
    ThreadPanicked,
}

/// What is wrong in a file. In a compressed one, the offset counts the bytes once unpacked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at offset {offset}: {what}")]
pub struct Damage {
    pub offset: u64,
    pub what: String,
}

impl Damage {
    pub fn new(offset: u64, what: impl ToString) -> Self {
        Self { offset, what: what.to_string() }
    }

    pub fn in_file(self, path: &Path) -> StorageError {
        StorageError::Damaged { path: path.to_owned(), damage: self }
    }
}

pub(crate) trait Context<T> {
    /// Names what was tried, as in "cannot `action` `path`".
    fn context(self, action: &'static str, path: &Path) -> Result<T, StorageError>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T, StorageError> {
        self.map_err(|cause| StorageError::Io { action, path: path.into(), cause: cause.into() })
    }
}
