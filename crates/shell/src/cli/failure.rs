//! Why a command failed, in the words that scripts written for `zkCli.sh` look for.

use std::fmt;

use zoolet_protocol::ErrorCode;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The server's error, and the path that it is about, if any.
    Server(ErrorCode, Option<String>),
    /// The command was not sent.
    Invalid(String),
    /// As `Invalid`, but here Apache's shell crashes, so the rest of a script must not run.
    Fatal(String),
    /// The operands do not fit. The user is shown how to use the command.
    Misuse,
    UnknownCommand(String),
}

impl Failure {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn is(&self, code: ErrorCode) -> bool {
        matches!(self, Self::Server(own, _) if *own == code)
    }

    pub fn exit_status(&self) -> u8 {
        if matches!(self, Self::UnknownCommand(_)) { 127 } else { 1 }
    }

    /// The wording of the Java client, which some commands print in place of the shell's own.
    pub fn as_client_words_it(&self) -> String {
        let Self::Server(code, path) = self else { return self.to_string() };
        let name = match *code {
            ErrorCode::NOT_EMPTY => "Directory not empty",
            ErrorCode::SESSION_EXPIRED => "Session expired",
            ErrorCode::SESSION_MOVED => "Session moved",
            ErrorCode::NOT_READ_ONLY => "Not a read-only call",
            ErrorCode::EPHEMERAL_ON_LOCAL_SESSION => "Ephemeral node on local session",
            ErrorCode::NO_WATCHER => "No such watcher",
            ErrorCode::RECONFIG_DISABLED => "Reconfig is disabled",
            ErrorCode::SESSION_CLOSED_REQUIRE_SASL => {
                "Session closed because client failed to authenticate"
            }
            ErrorCode::QUOTA_EXCEEDED => "Quota has exceeded",
            ErrorCode::THROTTLED => "Op throttled due to high load",
            other => &other.to_string(),
        };
        match path {
            Some(path) => format!("KeeperErrorCode = {name} for {path}"),
            None => format!("KeeperErrorCode = {name}"),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (code, path) = match self {
            Self::Server(code, path) => (*code, path.as_deref().unwrap_or("null")),
            Self::Invalid(message) | Self::Fatal(message) => return f.write_str(message),
            Self::Misuse => return f.write_str("the operands do not fit"),
            Self::UnknownCommand(name) => {
                return write!(f, "Command not found: Command not found {name}");
            }
        };
        match code {
            ErrorCode::NO_NODE => write!(f, "Node does not exist: {path}"),
            ErrorCode::NODE_EXISTS => write!(f, "Node already exists: {path}"),
            ErrorCode::NOT_EMPTY => write!(f, "Node not empty: {path}"),
            ErrorCode::NO_CHILDREN_FOR_EPHEMERALS => {
                write!(f, "Ephemerals cannot have children: {path}")
            }
            ErrorCode::NOT_READ_ONLY => write!(f, "Not a read-only call: {path}"),
            ErrorCode::INVALID_ACL => write!(f, "Acl is not valid : {path}"),
            ErrorCode::NO_AUTH => write!(f, "Insufficient permission : {path}"),
            ErrorCode::BAD_ARGUMENTS => write!(f, "Arguments are not valid : {path}"),
            ErrorCode::BAD_VERSION => write!(f, "version No is not valid : {path}"),
            ErrorCode::QUOTA_EXCEEDED => write!(f, "Quota has exceeded : {path}"),
            _ => f.write_str(&self.as_client_words_it()),
        }
    }
}

/// Turns one of the server's errors into `None`.
pub fn unless<T>(code: ErrorCode, outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(failure) if failure.is(code) => Ok(None),
        outcome => outcome.map(Some),
    }
}
