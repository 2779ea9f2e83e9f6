//! Where results, errors and watch events are written.
//!
//! A closed pipe is passed over, so that a script's writes all happen whoever reads its output.
//! So is any other failure, until the shell ends and reports it.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rustyline::ExternalPrinter;

static FIRST_FAILURE: Mutex<Option<io::Error>> = Mutex::new(None);

pub fn out(line: impl Display) {
    write(io::stdout(), line);
}

/// Some results go here too, such as the name of a sequential node.
pub fn err(line: impl Display) {
    write(io::stderr(), line);
}

fn write(mut stream: impl Write, line: impl Display) {
    if let Err(error) = stream.write_all(format!("{line}\n").as_bytes())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        FIRST_FAILURE.lock().get_or_insert(error);
    }
}

/// Fails if any output was lost, as on a full disk.
pub fn check() -> io::Result<()> {
    FIRST_FAILURE.lock().take().map_or(Ok(()), Err)
}

/// Prints events, which may come on the session's thread while the user is typing.
#[derive(Default)]
pub struct EventPrinter {
    is_muted: AtomicBool,
    above_prompt: Mutex<Option<Box<dyn ExternalPrinter + Send>>>,
}

impl EventPrinter {
    pub fn is_muted(&self) -> bool {
        self.is_muted.load(Relaxed)
    }

    pub fn mute(&self, is_muted: bool) {
        self.is_muted.store(is_muted, Relaxed);
    }

    pub fn print_above_prompt(&self, printer: impl ExternalPrinter + Send + 'static) {
        *self.above_prompt.lock() = Some(Box::new(printer));
    }

    /// Reports a change in the session's state.
    pub fn state(&self, state: &str) {
        self.event(state, "None", "null", -1);
    }

    pub fn event(&self, state: &str, kind: impl Display, path: &str, zxid: i64) {
        if self.is_muted() {
            return;
        }
        let text = format!(
            "\nWATCHER::\n\nWatchedEvent state:{state} type:{kind} path:{path} zxid: {zxid}"
        );
        match &mut *self.above_prompt.lock() {
            Some(printer) => _ = printer.print(text + "\n"),
            None => out(text),
        }
    }
}
