//! A command and all that it starts, which do not outlive us.
//!
//! The command runs in a process group of its own, so that signals and the final clean-up reach
//! all that it started. The exception is an interactive command in the foreground of a terminal: it
//! must stay in our group to read the keyboard, and the terminal and the shell look after the group.
//!
//! What leaves the group, as `timeout` and `setsid` do, is found by a variable that it inherits. That
//! takes /proc, and is not done for an interactive command, whose daemons are the user's.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{
    Pid, Resource, Signal, getpgrp, getrlimit, kill_process, kill_process_group,
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Origin;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use tokio::sync::mpsc;

/// Leads the group, and kills it once its standard input closes. That happens however zoolet ends,
/// by SIGKILL too. The terminal stops a whole group when one of it reads, so that is ignored as well.
/// Before the group, it kills the processes that have its argument in their environment.
const WATCHDOG: &str = r#"
trap '' HUP INT QUIT TERM USR1 USR2 TSTP TTIN TTOU
echo
read -r _
for _ in 1 2 3 4 5; do
    [ -n "$1" ] && [ -d /proc/self ] || break
    files=$(grep -lsF "$1" /proc/[0-9]*/environ)
    [ -n "$files" ] || break
    for file in $files; do
        file=${file%/environ}
        kill -s KILL "${file#/proc/}"
    done
done 2>/dev/null
kill -s KILL 0
"#;
const WATCHDOG_PATIENCE: Duration = Duration::from_secs(10);

/// Finds `program` as a shell does.
pub fn command(program: &OsStr) -> Command {
    Command::new(program)
}

/// What a shell reports for a command that ended so.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}

/// A running command. Dropping it kills it and all that it started.
pub struct Job {
    child: Child,
    /// None if the command shares our process group.
    watchdog: Option<Child>,
}

impl Job {
    /// Only an `interactive` command may read the terminal.
    pub async fn spawn(mut command: Command, interactive: bool) -> io::Result<Self> {
        let mark = (!interactive).then(|| format!("ZOOLET_JOB_{:032x}", fastrand::u128(..)));
        command.envs(mark.iter().map(|mark| (mark, "1")));
        let watchdog = match interactive && in_foreground() {
            true => None,
            false => Some(spawn_watchdog(mark).await.map_err(|error| {
                io::Error::other(format!("cannot run /bin/sh to watch over it: {error}"))
            })?),
        };
        if let Some(group) = watchdog.as_ref().and_then(pid) {
            command.process_group(group.as_raw_pid());
        }
        Ok(Self { child: command.kill_on_drop(true).spawn()?, watchdog })
    }

    /// Waits for the command itself, and not for what it started. It is safe to cancel.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Like [`Self::wait`], and passes our signals on meanwhile.
    pub async fn wait_forwarding(&mut self, signals: &mut Signals) -> io::Result<ExitStatus> {
        loop {
            tokio::select! {
                status = self.wait() => return status,
                Some(origin) = signals.0.recv() => self.forward(&origin),
            }
        }
    }

    /// Kills whatever still runs.
    pub async fn kill(mut self) -> io::Result<()> {
        let Some(mut watchdog) = self.watchdog else { return Ok(()) };
        let Some(group) = pid(&watchdog) else { return Ok(()) };
        // The command may have stopped or killed its whole group. Until the watchdog has been waited
        // for, no other process can have the group's id.
        _ = kill_process(group, Signal::CONT);
        drop(watchdog.stdin.take());
        if let Some(mut output) = watchdog.stdout.take() {
            _ = tokio::time::timeout(WATCHDOG_PATIENCE, output.read_u8()).await;
        }
        _ = kill_process_group(group, Signal::KILL);
        // It fails if the command has been waited for.
        _ = self.child.kill().await;
        watchdog.wait().await.map(drop)
    }

    /// How many files this process may have open.
    pub fn open_files_max() -> usize {
        getrlimit(Resource::Nofile).current.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX)
    }

    fn forward(&self, origin: &Origin) {
        let Some(signal) = Signal::from_named_raw(origin.signal) else { return };
        let from_keyboard = origin.process.is_none() && matches!(origin.signal, SIGINT | SIGQUIT);
        // It can only fail if the command has just exited.
        let _ = match (self.watchdog.as_ref().and_then(pid), pid(&self.child)) {
            (Some(group), _) => kill_process_group(group, signal),
            // The terminal has sent Ctrl-C to both of us, and a second one often means "abort".
            (None, Some(child)) if !from_keyboard => kill_process(child, signal),
            (None, _) => Ok(()),
        };
    }
}

/// The signals that would end zoolet, caught so that the command can act on them first.
pub struct Signals(mpsc::Receiver<Origin>);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        // Tokio's own signal streams do not say who sent a signal.
        let mut signals =
            SignalsInfo::<WithOrigin>::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
        let (sender, receiver) = mpsc::channel(1);
        std::thread::spawn(move || signals.forever().try_for_each(|one| sender.blocking_send(one)));
        Ok(Self(receiver))
    }
}

fn pid(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()? as i32)
}

fn in_foreground() -> bool {
    File::open("/dev/tty").is_ok_and(|tty| rustix::termios::tcgetpgrp(tty) == Ok(getpgrp()))
}

async fn spawn_watchdog(mark: Option<String>) -> io::Result<Child> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", WATCHDOG, "zoolet"]).args(mark).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut watchdog = command.spawn()?;
    // Its one line says that the traps are set.
    if let Some(stdout) = &mut watchdog.stdout {
        stdout.read_u8().await?;
    }
    Ok(watchdog)
}
