//! Ending all that a command has started, so that none of it runs on in the next one's turn.

use std::io;
use std::process::Child;

use tokio::process::Command;

/// A process group, which is killed when this is dropped or this process dies.
pub struct Group(Option<Child>);

impl Group {
    /// Gives `command` a group of its own. At a terminal it stays in ours, to read the keyboard.
    #[cfg(unix)]
    pub fn around(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        if std::fs::File::open("/dev/tty").is_ok() {
            return Ok(Self(None));
        }
        let mut leader = std::process::Command::new("/bin/sh");
        leader.args(["-c", "read -r _; kill -s KILL 0"]).process_group(0);
        let leader = leader.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
        command.process_group(leader.id().try_into().map_err(io::Error::other)?);
        Ok(Self(Some(leader)))
    }

    #[cfg(not(unix))]
    pub fn around(_: &mut Command) -> io::Result<Self> {
        Ok(Self(None))
    }

    /// Lets what the command has left in the background go on.
    pub fn release(mut self) -> io::Result<()> {
        self.0.as_mut().map_or(Ok(()), Child::kill)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the leader's standard input, at which it kills the group.
        let _ = self.0.as_mut().map(Child::wait);
    }
}
