//! The subcommands, and the route that each one calls.

use std::path::PathBuf;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;
use ureq::http::Method;

use super::client::Call;
use super::show::View;
use super::tail::Tail;

#[derive(Subcommand)]
pub enum Action {
    /// List the sessions, with their ephemerals and watches
    Sessions,
    /// List the watches
    Watches,
    /// End a session: its ephemerals go, and its client is told
    Expire(Session),
    /// Close a session's connection; the client may come back
    Disconnect(Session),
    /// Cut a session off: it hears nothing, and cannot reconnect until it is healed
    Partition(Session),
    /// End a session's partition
    Heal(Session),
    /// Let no session time out, as while you sit at a breakpoint
    PauseExpiry,
    /// Let sessions time out again
    ResumeExpiry,
    /// Add a fault rule, and print its id
    AddFault(Fault),
    /// List the fault rules, and how often each has fired
    Faults,
    /// Remove one fault rule
    RemoveFault { id: u64 },
    /// Remove every fault rule
    ClearFaults,
    /// Count what the server holds, and the requests it has answered
    Stats,
    /// List the endpoints
    Endpoints,
    /// Drop an endpoint's clients, and take no new ones there
    StopEndpoint { index: usize },
    /// Take clients at a stopped endpoint again
    StartEndpoint { index: usize },
    /// Drop every connection, as a restart does; ports, data and sessions stay
    Restart,
    /// Move the clock on: detached sessions, TTL nodes and containers go
    AdvanceClock {
        /// Such as 500ms, 90s or 1h30m
        #[arg(value_parser = milliseconds)]
        by: u64,
    },
    /// Go back to the fixture: sessions expire, and rules are cleared
    Reset,
    /// Save the tree under a name
    Checkpoint { name: String },
    /// Go back to a checkpoint
    Restore { name: String },
    /// List the checkpoints
    Checkpoints,
    /// Forget a checkpoint
    DeleteCheckpoint { name: String },
    /// Print recent requests, results and events
    Journal {
        #[command(flatten)]
        filter: JournalFilter,
        /// Only the entries after this number
        #[arg(long, value_name = "SEQ")]
        after: Option<u64>,
        /// At most this many entries
        #[arg(long)]
        limit: Option<usize>,
    },
    /// Follow the journal until interrupted
    Tail(Tail),
    /// Describe a node, with its watchers and a page of its children
    Node {
        #[arg(default_value = "/")]
        path: String,
        /// How many children to pass over
        #[arg(long)]
        offset: Option<usize>,
        /// At most this many children
        #[arg(long)]
        limit: Option<usize>,
    },
    /// Print a node's data, byte for byte
    Get { path: String },
    /// List the paths that hold some text, in any letter case
    Search {
        text: String,
        /// At most this many paths
        #[arg(long)]
        limit: Option<usize>,
    },
    /// Create a persistent, open node
    Create {
        path: String,
        #[command(flatten)]
        data: Data,
    },
    /// Replace a node's data
    #[command(mut_group("Data", |group| group.required(true)))]
    Set {
        path: String,
        #[command(flatten)]
        data: Data,
        /// Only if the data has this version
        #[arg(long)]
        version: Option<i32>,
    },
    /// Replace a node's ACL
    SetAcl {
        path: String,
        /// Such as world:anyone:r
        #[arg(required = true)]
        acl: Vec<String>,
        /// Only if the ACL has this version
        #[arg(long)]
        version: Option<i32>,
    },
    /// Delete a childless node
    Delete {
        path: String,
        /// Only if the data has this version
        #[arg(long)]
        version: Option<i32>,
    },
}

#[derive(Args)]
pub struct Session {
    /// Such as 0x1000000a2b30000
    id: String,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fault {
    /// What happens to a request that matches
    #[arg(value_parser = ["error", "delay", "drop-request", "drop-reply"])]
    action: String,
    /// The code that `error` returns, such as NoAuth
    #[arg(long, value_name = "CODE", required_if_eq("action", "error"))]
    error: Option<String>,
    /// How long `delay` waits, such as 500ms
    #[arg(long = "delay", value_name = "TIME", value_parser = milliseconds)]
    #[arg(required_if_eq("action", "delay"))]
    delay_ms: Option<u64>,
    /// Match this operation alone, such as create or getData
    #[arg(long)]
    op: Option<String>,
    /// Match these paths alone, such as '/locks/*'
    #[arg(long, value_name = "GLOB")]
    path: Option<String>,
    /// Match this session alone
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Let this many matches pass first
    #[arg(long, value_name = "N")]
    skip: Option<u64>,
    /// Fire this many times at most
    #[arg(long, value_name = "N")]
    times: Option<u64>,
    /// Fire on this share of the matches, from 0 to 1
    #[arg(long, value_name = "P", value_parser = finite)]
    probability: Option<f64>,
    /// Decides which matches those are
    #[arg(long, requires = "probability")]
    seed: Option<u64>,
}

#[derive(Args, Serialize)]
pub struct JournalFilter {
    /// Only this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this operation, or connect, disconnect, expire or event
    #[arg(long)]
    op: Option<String>,
    /// Only these paths, such as '/locks/*'
    #[arg(long, value_name = "GLOB")]
    path: Option<String>,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Data {
    /// The data
    #[arg(allow_negative_numbers = true)]
    text: Option<String>,
    /// Take the data from this file
    #[arg(long)]
    file: Option<PathBuf>,
}

impl Action {
    pub fn call(self) -> Result<(Call, View)> {
        let get = |route: &[&str], view| (Call::new(Method::GET, route), view);
        let silent = |call| (call, View::Nothing);
        let post = |route: &[&str]| Call::new(Method::POST, route);
        let put = |route: &[&str]| Call::new(Method::PUT, route);
        let delete = |route: &[&str]| Call::new(Method::DELETE, route);
        let ask = |route: &[&str], query| Call::new(Method::GET, route).query(query);
        Ok(match self {
            Self::Sessions => get(&["sessions"], View::SESSIONS),
            Self::Watches => get(&["watches"], View::WATCHES),
            Self::Expire(Session { id }) => silent(post(&["sessions", &id, "expire"])),
            Self::Disconnect(Session { id }) => silent(post(&["sessions", &id, "disconnect"])),
            Self::Partition(Session { id }) => silent(post(&["sessions", &id, "partition"])),
            Self::Heal(Session { id }) => silent(post(&["sessions", &id, "heal"])),
            Self::PauseExpiry => silent(post(&["expiry", "pause"])),
            Self::ResumeExpiry => silent(post(&["expiry", "resume"])),
            Self::AddFault(fault) => (post(&["faults"]).body(json!(fault)), View::Id),
            Self::Faults => get(&["faults"], View::FAULTS),
            Self::RemoveFault { id } => silent(delete(&["faults", &id.to_string()])),
            Self::ClearFaults => silent(delete(&["faults"])),
            Self::Stats => get(&["stats"], View::Json),
            Self::Endpoints => get(&["endpoints"], View::ENDPOINTS),
            Self::StopEndpoint { index } => {
                silent(post(&["endpoints", &index.to_string(), "stop"]))
            }
            Self::StartEndpoint { index } => {
                silent(post(&["endpoints", &index.to_string(), "start"]))
            }
            Self::Restart => silent(post(&["restart"])),
            Self::AdvanceClock { by } => {
                silent(post(&["clock", "advance"]).body(json!({"ms": by})))
            }
            Self::Reset => silent(post(&["reset"])),
            Self::Checkpoint { name } => silent(put(&["checkpoints", &name])),
            Self::Restore { name } => silent(post(&["checkpoints", &name, "restore"])),
            Self::Checkpoints => get(&["checkpoints"], View::Lines),
            Self::DeleteCheckpoint { name } => silent(delete(&["checkpoints", &name])),
            Self::Journal { filter, after, limit } => (filter.call(after, limit), View::Journal),
            Self::Tail(_) => unreachable!("tail makes many calls"),
            Self::Node { path, offset, limit } => (
                ask(&["tree"], json!({"path": path, "offset": offset, "limit": limit})),
                View::Node,
            ),
            Self::Get { path } => (ask(&["tree"], json!({"path": path, "limit": 0})), View::Data),
            Self::Search { text, limit } => {
                (ask(&["tree", "search"], json!({"text": text, "limit": limit})), View::Search)
            }
            Self::Create { path, data } => {
                let body = json!({"base64": data.base64()?});
                silent(post(&["tree"]).query(json!({"path": path})).body(body))
            }
            Self::Set { path, data, version } => {
                let query = json!({"path": path, "version": version});
                silent(put(&["tree"]).query(query).body(json!({"base64": data.base64()?})))
            }
            Self::SetAcl { path, acl, version } => {
                let query = json!({"path": path, "version": version});
                silent(put(&["tree", "acl"]).query(query).body(json!({"acl": acl})))
            }
            Self::Delete { path, version } => {
                silent(delete(&["tree"]).query(json!({"path": path, "version": version})))
            }
        })
    }
}

impl JournalFilter {
    pub fn takes_all(&self) -> bool {
        self.session.is_none() && self.op.is_none() && self.path.is_none()
    }

    pub fn call(&self, after: Option<u64>, limit: Option<usize>) -> Call {
        let page = json!({"after": after, "limit": limit});
        Call::new(Method::GET, &["journal"]).query(json!(self)).query(page)
    }
}

impl Data {
    fn base64(self) -> Result<String> {
        Ok(BASE64_STANDARD.encode(match self.file {
            Some(file) => std::fs::read(&file).with_context(|| file.display().to_string())?,
            None => self.text.unwrap_or_default().into_bytes(),
        }))
    }
}

fn milliseconds(text: &str) -> Result<u64, &'static str> {
    let duration = text.parse::<jiff::SignedDuration>().ok();
    let ms = duration.and_then(|duration| duration.as_millis().try_into().ok());
    ms.ok_or("expected a time such as 500ms, 90s or 1h30m; hours are the largest unit")
}

/// JSON would make null of any other.
fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}
