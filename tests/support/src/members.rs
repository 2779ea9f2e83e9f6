//! Faults that a child process can be given without root.

use std::io;
use std::process::Child;

pub use rustix::process::Signal;
use rustix::process::{Pid, Resource, Rlimit, getrlimit, kill_process, prlimit};

/// Sends a signal. The child must not have been waited for, or its id may be another's.
pub fn signal(child: &Child, signal: Signal) -> io::Result<()> {
    Ok(kill_process(Pid::from_child(child), signal)?)
}

/// Makes each write fail that goes beyond so many bytes into a file. `None` lifts the limit.
pub fn limit_file_size(child: &Child, bytes: Option<u64>) -> io::Result<()> {
    let own = getrlimit(Resource::Fsize);
    let limit = Rlimit { current: bytes.or(own.current), ..own };
    prlimit(Some(Pid::from_child(child)), Resource::Fsize, limit)?;
    Ok(())
}
