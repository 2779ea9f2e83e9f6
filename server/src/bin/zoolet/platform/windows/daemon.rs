//! What `zk-server` needs to run a server in the background.

use std::collections::BTreeMap;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, io, mem};

use filedescriptor::{FileDescriptor, StdioDescriptor};

/// A process without a console gets none of its events.
pub fn detach(command: &mut Command) -> io::Result<()> {
    const DETACHED_PROCESS: u32 = 0x8;
    command.creation_flags(DETACHED_PROCESS);
    keep_standard_handles_private().map_err(io::Error::other)
}

/// A child inherits our standard handles beside those that it is given, so a caller that reads our
/// pipes to their end would wait for the server. This swaps each for a copy that is not inherited.
fn keep_standard_handles_private() -> filedescriptor::Result<()> {
    let mut originals = BTreeMap::new();
    for (stream, which) in [
        (io::stdin().as_handle(), StdioDescriptor::Stdin),
        (io::stdout().as_handle(), StdioDescriptor::Stdout),
        (io::stderr().as_handle(), StdioDescriptor::Stderr),
    ] {
        if !stream.as_raw_handle().is_null() {
            let original = FileDescriptor::redirect_stdio(&stream, which)?;
            // Two streams may share a handle, which must be closed once, and only at the end.
            mem::forget(originals.insert(original.as_raw_handle(), original));
        }
    }
    Ok(())
}

/// Ends a process by force, as there is no way to ask one without a console. All that a server has
/// acknowledged is in its log.
pub fn terminate(pid: u32) -> io::Result<()> {
    let output = Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]).output()?;
    match output.status.success() {
        true => Ok(()),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim())),
    }
}

pub fn host_name() -> Option<String> {
    env::var("COMPUTERNAME").ok()
}

/// The images whose volumes this looks for are all for Linux.
pub fn is_mount_point(_: &Path) -> bool {
    false
}
