//! Linux and macOS.

mod daemon;
mod job;

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

pub use daemon::{detach, host_name, is_mount_point, terminate};
pub use job::{Job, Signals, command, exit_code};

/// Catches the signals that ask a server to stop, from this call on. Resolves to the first's name.
pub fn stop_signal() -> io::Result<impl Future<Output = &'static str>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => "SIGINT",
            _ = terminate.recv() => "SIGTERM",
        }
    })
}

/// Each client takes a descriptor, and the usual soft limit is only 1,024, or 256 on macOS.
pub fn raise_open_file_limit() {
    // Whatever macOS gives as the hard limit, which is often "unlimited", it may refuse more.
    const OPEN_MAX: u64 = 10_240;
    let limit = getrlimit(Resource::Nofile);
    let raise = |wanted| match limit.current.is_some_and(|current| current < wanted) {
        true => setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }),
        false => Ok(()),
    };
    let wanted = limit.maximum.unwrap_or(OPEN_MAX);
    if let Err(error) = raise(wanted).or_else(|_| raise(wanted.min(OPEN_MAX))) {
        tracing::warn!("cannot raise the limit on open files to {wanted}: {error}");
    }
}
