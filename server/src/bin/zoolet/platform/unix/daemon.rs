//! What `zk-server` needs to run a server in the background, or in a container.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process};

/// The terminal's Ctrl-C and hang-up do not reach a process in a group of its own.
pub fn detach(command: &mut Command) -> io::Result<()> {
    command.process_group(0);
    Ok(())
}

/// Asks a process to stop, and does not wait for it.
pub fn terminate(pid: u32) -> io::Result<()> {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(kill_process(pid, Signal::TERM)?)
}

pub fn host_name() -> Option<String> {
    Some(rustix::system::uname().nodename().to_string_lossy().into())
}

pub fn is_mount_point(path: &Path) -> bool {
    let device = |path: &Path| fs::metadata(path).map(|metadata| metadata.dev()).ok();
    device(path).is_some_and(|own| device(&path.join("..")) != Some(own))
}
