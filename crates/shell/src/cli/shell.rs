//! Running a line: the commands about the shell itself, its history and its exit status.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use zoolet_protocol::ErrorCode;

use super::api::check_path;
use super::console::{EventPrinter, err, out};
use super::failure::{Failure, Outcome};
use super::session::{Session, Status};
use super::{arguments, commands};
use crate::client::{ClientOptions, ConnectString};

pub const HISTORY_LINES_MAX: usize = 1000;
/// `history` shows this many lines, itself included.
const HISTORY_LINES_SHOWN: usize = 11;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Continue,
    /// A script must end here. A person at the prompt may go on.
    AbandonScript,
    Quit,
}

pub struct Shell {
    pub session: Session,
    pub events: Arc<EventPrinter>,
    server: String,
    options: ClientOptions,
    waits_for_connection: bool,
    version: &'static str,
    /// The latest lines, with their numbers.
    history: VecDeque<(usize, String)>,
    /// Of the last command.
    status: u8,
}

impl Shell {
    pub fn connect(
        server: String,
        options: ClientOptions,
        waits_for_connection: bool,
        version: &'static str,
    ) -> Result<Self> {
        let events = Arc::default();
        let session = open(&server, &options, &events, waits_for_connection)
            .map_err(|failure| anyhow::anyhow!("{failure}"))?;
        let history = VecDeque::new();
        Ok(Self {
            session,
            events,
            server,
            options,
            waits_for_connection,
            version,
            history,
            status: 0,
        })
    }

    pub fn status(&self) -> u8 {
        self.status
    }

    pub fn prompt(&self) -> String {
        format!(
            "[zk: {}({}) {}] ",
            self.server,
            self.session.status().in_prompt(),
            self.next_number()
        )
    }

    fn next_number(&self) -> usize {
        self.history.back().map_or(0, |(number, _)| number + 1)
    }

    pub fn run_line(&mut self, line: &str) -> Next {
        let words = arguments::split(line);
        if words.is_empty() {
            return Next::Continue;
        }
        self.history.push_back((self.next_number(), line.to_owned()));
        if self.history.len() > HISTORY_LINES_MAX {
            self.history.pop_front();
        }
        self.run(&words)
    }

    pub fn run(&mut self, words: &[String]) -> Next {
        let [name, words @ ..] = words else { return Next::Continue };
        if name == "quit" {
            self.session.close();
            return Next::Quit;
        }
        let outcome = self.dispatch(name, words);
        self.status = outcome.as_ref().map_or_else(Failure::exit_status, |()| 0);
        let Err(failure) = outcome else { return Next::Continue };
        err(&failure);
        if matches!(failure, Failure::Fatal(_)) { Next::AbandonScript } else { Next::Continue }
    }

    fn dispatch(&mut self, name: &str, words: &[String]) -> Outcome {
        let Some(command) = commands::find(name) else {
            err(commands::usage());
            return Err(Failure::UnknownCommand(name.to_owned()));
        };
        match (name, words.first()) {
            ("connect", server) => self.reconnect(server.unwrap_or(&self.server).clone())?,
            ("history", _) => {
                let hidden = self.history.len().saturating_sub(HISTORY_LINES_SHOWN);
                for (number, line) in self.history.range(hidden..) {
                    out(format_args!("{number} - {line}"));
                }
            }
            ("printwatches", Some(setting)) => self.events.mute(setting != "on"),
            ("printwatches", None) => {
                out(if self.events.is_muted() {
                    "printwatches is off"
                } else {
                    "printwatches is on"
                });
            }
            ("redo", Some(number)) => self.redo(number)?,
            _ => {}
        }
        // Apache's shell logs in while its first command waits, so a refusal fails that command.
        let status = self.session.status();
        let meets_refusal = status == Status::AuthFailed && self.history.len() <= 1;
        if !status.is_alive() && !meets_refusal {
            out("Not connected");
            return Ok(());
        }
        command.run(&self.session, words)?;
        if name == "version" {
            out(format_args!("ZooKeeper CLI version: {}", self.version));
        }
        Ok(())
    }

    fn reconnect(&mut self, server: String) -> Outcome {
        self.session.close();
        self.session = open(&server, &self.options, &self.events, self.waits_for_connection)?;
        self.server = server;
        Ok(())
    }

    /// The line takes the place of the `redo` in the history. Its failure leaves the status 0.
    fn redo(&mut self, number: &str) -> Outcome {
        let not_a_number = |_| Failure::Fatal(format!("redo takes a number, and not {number:?}"));
        let wanted = usize::try_from(number.parse::<i32>().map_err(not_a_number)?).ok();
        let mut earlier = self.history.iter().rev().skip(1);
        let found = earlier.find(|(number, _)| Some(*number) == wanted);
        let line = found.ok_or_else(|| Failure::invalid("Command index out of range"))?.1.clone();
        let words = arguments::split(&line);
        if words.first().is_some_and(|name| name == "redo") {
            return Err(Failure::invalid("No redoing redos"));
        }
        if let Some((_, own)) = self.history.back_mut() {
            *own = line;
        }
        let _ = self.run(&words);
        Ok(())
    }
}

fn open(
    server: &str,
    options: &ClientOptions,
    events: &Arc<EventPrinter>,
    waits_for_connection: bool,
) -> Outcome<Session> {
    let servers = ConnectString::new(server);
    check_path(&servers.server_path("/"))
        .map_err(|cause| Failure::Fatal(format!("the chroot is not valid: {cause}")))?;
    let session = Session::open(servers, options.clone(), events.clone());
    if waits_for_connection && !session.wait_for_connection(options.session_timeout) {
        session.close();
        return Err(Failure::Fatal(Failure::Server(ErrorCode::CONNECTION_LOSS, None).to_string()));
    }
    Ok(session)
}
