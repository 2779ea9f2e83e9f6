//! A command and all that it starts, which do not outlive us.
//!
//! They share a job object, which Windows kills when our handle to it closes, however zoolet ends.

use std::ffi::OsStr;
use std::io;
use std::process::ExitStatus;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::Command;
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

/// Finds `program` as a shell does. `Command` alone tries only `.exe`, and would miss `mvn.cmd`.
pub fn command(program: &OsStr) -> Command {
    which::which(program).map_or_else(|_| Command::new(program), Command::new)
}

/// What a shell reports for a command that ended so.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// A running command. Dropping it kills it and all that it started.
pub struct Job(Box<dyn ChildWrapper>);

impl Job {
    /// Any command may read the console here, interactive or not.
    pub async fn spawn(command: Command, _interactive: bool) -> io::Result<Self> {
        CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn().map(Self)
    }

    /// Waits for the command itself, and not for what it started. It is safe to cancel.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    /// Like [`Self::wait`], since the console itself sends Ctrl-C to every process that shares it.
    pub async fn wait_forwarding(&mut self, _: &mut Signals) -> io::Result<ExitStatus> {
        self.wait().await
    }

    /// Kills whatever still runs.
    pub async fn kill(mut self) -> io::Result<()> {
        self.0.start_kill()
    }

    /// How many files this process may have open.
    pub fn open_files_max() -> usize {
        usize::MAX
    }
}

/// The keys that would end zoolet, caught so that the command can act on them first.
pub struct Signals {
    _listeners: (CtrlC, CtrlBreak),
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self { _listeners: (ctrl_c()?, ctrl_break()?) })
    }
}
