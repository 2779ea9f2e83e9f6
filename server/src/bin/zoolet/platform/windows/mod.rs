//! Windows.

mod daemon;
mod job;

use std::io;

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

pub use daemon::{detach, host_name, is_mount_point, terminate};
pub use job::{Job, Signals, command, exit_code};

/// Catches the events that ask a server to stop, from this call on. Resolves to the first's name.
pub fn stop_signal() -> io::Result<impl Future<Output = &'static str>> {
    let (mut interrupt, mut pause) = (ctrl_c()?, ctrl_break()?);
    let (mut close, mut shutdown) = (ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => "Ctrl-C",
            _ = pause.recv() => "Ctrl-Break",
            _ = close.recv() => "the console closed",
            _ = shutdown.recv() => "the system is shutting down",
        }
    })
}

/// Windows has no such limit.
pub fn raise_open_file_limit() {}
