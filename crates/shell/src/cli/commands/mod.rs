//! The table of commands.

mod ensemble;
mod quota;
mod read;
mod session;
mod write;

use std::ops::RangeInclusive;

use super::arguments::{Arguments, Syntax};
use super::failure::{Failure, Outcome};
use super::session::Session;

const ANY: usize = usize::MAX;

type Handler = fn(&Session, &Arguments<'_>) -> Outcome;

pub struct Command {
    name: &'static str,
    usage: &'static str,
    /// `None` if any words may follow, and are ignored.
    syntax: Option<Syntax>,
    /// A handler may count on this many operands.
    operands: RangeInclusive<usize>,
    handler: Handler,
}

const fn command(
    name: &'static str,
    usage: &'static str,
    options: &'static str,
    operands: RangeInclusive<usize>,
    handler: Handler,
) -> Command {
    Command { name, usage, syntax: Some(Syntax(options)), operands, handler }
}

const fn without_options(name: &'static str, usage: &'static str, handler: Handler) -> Command {
    Command { name, usage, syntax: None, operands: 0..=ANY, handler }
}

/// One that `Shell` carries out by itself.
const fn built_in(name: &'static str, usage: &'static str) -> Command {
    without_options(name, usage, |_, _| Ok(()))
}

const ADD_WATCH: &str = "[-m mode] path # optional mode is one of [PERSISTENT, \
    PERSISTENT_RECURSIVE] - default is PERSISTENT_RECURSIVE";
const GET: &str = "[-s] [-w] [-b] [-x] path
 -b   Output data in base64 format
 -s   Print znode stats additionally
 -w   Watch for changes on the znode
 -x   Output data in hexdump format
";
const RECONFIG: &str = "[-s] [-v version] [[-file path] | \
    [-members serverID=host:port1:port2;port3[,...]*]] | \
    [-add serverId=host:port1:port2;port3[,...]]* [-remove serverId[,...]*]";
const SET: &str = "path data [-s] [-v version] [-b]
 -b         Supply data in base64 format
 -s         Print znode stats additionally
 -v <arg>   Set with an expected version
";

#[rustfmt::skip]
static COMMANDS: [Command; 28] = [
    command("addWatch", ADD_WATCH, "m:", 1..=1, session::add_watch),
    command("addauth", "scheme auth", "", 1..=ANY, session::add_auth),
    without_options("close", "", session::close),
    command("config", "[-c] [-w] [-s]", "c w s", 0..=ANY, ensemble::config),
    built_in("connect", "host:port"),
    command("create", "[-s] [-e] [-c] [-t ttl] path [data] [acl]", "s e c t:", 1..=ANY, write::create),
    command("delete", "[-v version] path", "v:", 1..=ANY, write::delete),
    command("deleteall", "path [-b batch size]", "b:", 1..=ANY, write::delete_all),
    command("delquota", "[-n|-b|-N|-B] path", "n b N B", 1..=ANY, quota::delete),
    command("get", GET, "s w b x", 1..=ANY, read::get),
    command("getAcl", "[-s] path", "s", 1..=ANY, read::get_acl),
    command("getAllChildrenNumber", "path", "", 1..=ANY, read::count_descendants),
    command("getEphemerals", "path", "", 0..=ANY, read::ephemerals),
    built_in("history", ""),
    command("listquota", "path", "", 1..=ANY, quota::list),
    command("ls", "[-s] [-w] [-R] path", "s w R ?", 0..=ANY, read::list),
    built_in("printwatches", "on|off"),
    built_in("quit", ""),
    command("reconfig", RECONFIG, "s v: file: members: add: remove:", 0..=ANY, ensemble::reconfig),
    built_in("redo", "cmdno"),
    command("removewatches", "path [-c|-d|-a] [-l]", "c d p r a l", 1..=ANY, session::remove_watches),
    command("set", SET, "s v: b", 2..=ANY, write::set),
    command("setAcl", "[-s] [-v version] [-R] path acl", "s v: R", 2..=ANY, write::set_acl),
    command("setquota", "-n|-b|-N|-B val path", "n: b: N: B:", 0..=ANY, quota::set),
    command("stat", "[-w] path", "w", 1..=ANY, read::stat),
    command("sync", "path", "", 1..=ANY, session::sync),
    command("version", "", "", 0..=0, |_, _| Ok(())),
    without_options("whoami", "", session::who_am_i),
];

pub fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(|command| command.name)
}

pub fn usage() -> String {
    let mut text =
        "ZooKeeper -server host:port -client-configuration properties-file cmd args".to_owned();
    for Command { name, usage, .. } in &COMMANDS {
        text += &format!("\n\t{name} {}", usage.lines().next().unwrap_or_default());
    }
    text
}

impl Command {
    pub fn run(&self, session: &Session, words: &[String]) -> Outcome {
        let parsed = self.syntax.map(|syntax| Arguments::parse(syntax, words)).transpose()?;
        let arguments = parsed.unwrap_or_default();
        let outcome = match self.operands.contains(&arguments.operands.len()) {
            true => (self.handler)(session, &arguments),
            false => Err(Failure::Misuse),
        };
        outcome.map_err(|failure| match failure {
            Failure::Misuse => Failure::Invalid(format!("{} {}", self.name, self.usage)),
            other => other,
        })
    }
}
