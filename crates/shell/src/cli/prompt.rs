//! The prompt in a terminal: line editing, history, and completion of commands and paths.

use anyhow::Result;
use rustyline::completion::{Completer, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::MemHistory;
use rustyline::validate::Validator;
use rustyline::{CompletionType, Config, Context, Editor, Helper};
use zoolet_protocol::path;

use super::commands;
use super::session::{Session, Status};
use super::shell::{HISTORY_LINES_MAX, Next, Shell};

pub fn run(shell: &mut Shell) -> Result<()> {
    let config = Config::builder()
        .auto_add_history(true)
        .max_history_size(HISTORY_LINES_MAX)?
        .completion_type(CompletionType::List)
        .build();
    // The history stays out of any file, because `addauth` lines hold passwords.
    let history = MemHistory::with_config(&config);
    let mut editor = Editor::with_history(config, history)?;
    // A terminal that cannot move its cursor has no such printer, and gets events as plain lines.
    if let Ok(printer) = editor.create_external_printer() {
        shell.events.print_above_prompt(printer);
    }
    loop {
        editor.set_helper(Some(Completion(shell.session.clone())));
        match editor.readline(&shell.prompt()) {
            // What is pasted comes as one text.
            Ok(text) if text.lines().any(|line| shell.run_line(line) == Next::Quit) => break,
            Ok(_) | Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

struct Completion(Session);

impl Completion {
    fn paths(&self, typed: &str) -> Vec<Pair> {
        let Some((parent, start)) = path::split(typed) else { return Vec::new() };
        if self.0.status() == Status::Connecting {
            return Vec::new();
        }
        let (names, _) = self.0.children(parent, false).unwrap_or_default();
        let matching = names.into_iter().filter(|name| name.starts_with(start));
        matching
            .map(|name| Pair { replacement: path::join(parent, &name), display: name })
            .collect()
    }
}

impl Completer for Completion {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let line = &line[..cursor];
        // Inside quotes, a path may hold spaces.
        let open_quote = line.rfind(['"', '\'']).filter(|at| line[at + 1..].starts_with('/'));
        let start = open_quote.or(line.rfind(' ')).map_or(0, |before| before + 1);
        let (before, typed) = line.split_at(start);
        if !before.trim().is_empty() {
            return Ok((
                start,
                if typed.starts_with('/') { self.paths(typed) } else { Vec::new() },
            ));
        }
        let names = commands::names().filter(|name| name.starts_with(typed));
        let pairs =
            names.map(|name| Pair { display: name.into(), replacement: format!("{name} ") });
        Ok((start, pairs.collect()))
    }
}

impl Hinter for Completion {
    type Hint = String;
}

impl Highlighter for Completion {}

impl Validator for Completion {}

impl Helper for Completion {}
