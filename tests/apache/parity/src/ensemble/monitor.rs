//! Asks members how they are, and leaves out of their answers what varies from run to run.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use zoolet_test_support::PATIENCE;

use super::{Ensemble, MemberId};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// An observer that found no leader waits up to a minute before it asks again.
const POLLS_MAX: u32 = 2400;

/// The starts of lines whose rest is not compared.
const VARYING_LINES: [&str; 12] = [
    "Zookeeper version: ",
    "Latency min/avg/max: ",
    "Received: ",
    "Sent: ",
    "Connections: ",
    "Outstanding: ",
    "dataDir=",
    "dataDirSize=",
    "dataLogDir=",
    "dataLogSize=",
    "zk_leader_uptime\t",
    "clientPortListenBacklog=",
];
/// Of the hundreds of keys in `mntr`, those that tell of the ensemble.
const ENSEMBLE_KEYS: &str = "server_state peer_state observer_master_id quorum_size learners \
    synced_followers synced_non_voting_followers synced_observers pending_syncs leader_uptime \
    global_sessions ephemerals_count watch_count";
/// The fields of `/commands/observers` that count or time the traffic between members.
const VARYING_FIELDS: &str = "remote_socket_address established queued_packets \
    queued_packets_size packets_received packets_sent requests last_zxid";

/// What `srvr` says of a member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Status {
    /// Its `Mode`; `none` if it does not serve, and `stopped` if it does not answer.
    pub mode: String,
    pub zxid: Option<i64>,
}

pub(crate) fn status(ensemble: &dyn Ensemble, member: MemberId) -> Status {
    let answer = exchange(ensemble.ports().client_address(member), "srvr").unwrap_or_default();
    let field = |label| answer.lines().find_map(|line| line.strip_prefix(label));
    Status {
        mode: field("Mode: ").unwrap_or(if answer.is_empty() { "stopped" } else { "none" }).into(),
        zxid: field("Zxid: 0x").and_then(|digits| i64::from_str_radix(digits, 16).ok()),
    }
}

/// Lets time pass until `is_done`.
pub(super) fn poll(
    ensemble: &mut dyn Ensemble,
    mut is_done: impl FnMut(&dyn Ensemble) -> bool,
) -> Result<()> {
    for _ in 0..POLLS_MAX {
        if is_done(ensemble) {
            return Ok(());
        }
        ensemble.pass(POLL_INTERVAL)?;
    }
    bail!("nothing came of waiting for {:?}", POLL_INTERVAL * POLLS_MAX)
}

/// Lets time pass until the members are in these modes.
pub(super) fn await_modes(ensemble: &mut dyn Ensemble, wanted: &[(MemberId, &str)]) -> Result<()> {
    let mut seen = Vec::new();
    poll(ensemble, |ensemble| {
        // Twice, since a member may leave its mode while the next one is asked.
        (0..2).all(|_| {
            seen = wanted.iter().map(|(member, _)| status(ensemble, *member).mode).collect();
            seen.iter().eq(wanted.iter().map(|(_, mode)| mode))
        })
    })
    .with_context(|| format!("wanted {wanted:?}, and saw {seen:?}"))
}

/// The answer to a four-letter word.
pub(super) fn word(address: SocketAddr, word: &str) -> Result<Vec<String>> {
    let answer = exchange(address, word)?;
    let is_wanted = |line: &&str| match line.strip_prefix("zk_").and_then(|l| l.split_once('\t')) {
        Some((key, _)) => ENSEMBLE_KEYS.split(' ').any(|wanted| wanted == key),
        None => true,
    };
    let masked = |line: &str| match VARYING_LINES.iter().find(|start| line.starts_with(**start)) {
        Some(start) => format!("{start}*\n"),
        None => line.into(),
    };
    let lines = answer.split_inclusive('\n').filter(is_wanted).map(masked);
    let mut lines: Vec<_> = lines.map(|line| format!("{line:?}")).collect();
    if word == "mntr" {
        lines.sort();
    }
    Ok(lines)
}

/// The answer to a command of the AdminServer: its status, and a line for each field.
pub(super) fn command(address: SocketAddr, path: &str) -> Result<Vec<String>> {
    let answer = exchange(address, &format!("GET {path} HTTP/1.0\r\nHost: {address}\r\n\r\n"))?;
    let (head, body) = answer.split_once("\r\n\r\n").context("no HTTP response")?;
    let mut body: Value = serde_json::from_str(body).with_context(|| body.to_owned())?;
    body.sort_all_objects();
    for observer in body.get_mut("observers").and_then(Value::as_array_mut).into_iter().flatten() {
        for field in VARYING_FIELDS.split(' ') {
            if let Some(value) = observer.get_mut(field) {
                *value = "*".into();
            }
        }
    }
    let fields = body.as_object().context("no JSON object")?;
    let status = format!("HTTP {}", head.split(' ').nth(1).unwrap_or_default());
    let fields = fields.iter().map(|(name, value)| format!("{name}: {value}"));
    Ok([status].into_iter().chain(fields).collect())
}

fn exchange(address: SocketAddr, request: &str) -> io::Result<String> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(request.as_bytes())?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    Ok(answer)
}
