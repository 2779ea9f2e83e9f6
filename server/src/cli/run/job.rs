//! A command that gets our signals and does not outlive us.
//!
//! The command runs in a process group of its own, so that signals and the final clean-up reach
//! all that it started. The exception is the foreground of a terminal: there it must stay in our
//! group to read the keyboard, and the terminal and the shell look after the whole group.

use std::fs::File;
use std::io;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, getpgrp, kill_process, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Origin;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use tokio::sync::mpsc;

/// Leads the group, and kills it once its standard input closes. That happens however zoolet ends,
/// by SIGKILL too.
const SENTRY: &str = "trap '' HUP INT QUIT TERM USR1 USR2; echo; read -r _; kill -s KILL 0";

pub struct Job {
    signals: mpsc::Receiver<Origin>,
    /// None in the foreground of a terminal.
    sentry: Option<Child>,
}

impl Job {
    pub async fn prepare() -> Result<Self> {
        let sentry = match in_foreground() {
            true => None,
            false => Some(post_sentry().await.context("cannot run /bin/sh")?),
        };
        Ok(Self { signals: catch_signals()?, sentry })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        if let Some(group) = self.group() {
            command.process_group(group.as_raw_pid());
        }
        command.kill_on_drop(true).spawn()
    }

    /// Passes signals on until `child` exits.
    pub async fn wait(&mut self, mut child: Child) -> io::Result<ExitStatus> {
        loop {
            tokio::select! {
                status = child.wait() => return status,
                Some(origin) = self.signals.recv() => self.pass_on(&origin, &child),
            }
        }
    }

    /// Kills whatever the command left behind.
    pub async fn finish(self) -> io::Result<()> {
        if let Some(mut sentry) = self.sentry {
            // Waiting closes its standard input.
            sentry.wait().await?;
        }
        Ok(())
    }

    fn pass_on(&self, origin: &Origin, child: &Child) {
        let Some(signal) = Signal::from_named_raw(origin.signal) else { return };
        let from_keyboard = origin.process.is_none() && matches!(origin.signal, SIGINT | SIGQUIT);
        // It can only fail if the command has just exited.
        let _ = match (self.group(), pid(child)) {
            (Some(group), _) => kill_process_group(group, signal),
            // The terminal has sent Ctrl-C to both of us, and a second one often means "abort".
            (None, Some(child)) if !from_keyboard => kill_process(child, signal),
            (None, _) => Ok(()),
        };
    }

    fn group(&self) -> Option<Pid> {
        self.sentry.as_ref().and_then(pid)
    }
}

fn pid(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()? as i32)
}

fn in_foreground() -> bool {
    File::open("/dev/tty").is_ok_and(|tty| rustix::termios::tcgetpgrp(tty) == Ok(getpgrp()))
}

async fn post_sentry() -> io::Result<Child> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SENTRY]).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut sentry = command.spawn()?;
    // Its one line says that the traps are set.
    if let Some(stdout) = &mut sentry.stdout {
        stdout.read_u8().await?;
    }
    Ok(sentry)
}

/// Tokio's own signal streams do not say who sent a signal.
fn catch_signals() -> io::Result<mpsc::Receiver<Origin>> {
    let mut signals =
        SignalsInfo::<WithOrigin>::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || signals.forever().try_for_each(|one| sender.blocking_send(one)));
    Ok(receiver)
}
