//! The four-letter words, in Apache's layout to the byte: programs match them with strict patterns.

use std::fmt::Display;
use std::net::IpAddr;

use jiff::Timestamp;
use serde_json::Value;
use zoolet_state::{Behaviour, Role};
use zoolet_storage::directory_sizes;

use super::about::{self, Conf};
use super::connections::{self, Detail};
use super::ensemble::{self, NOT_SERVING};
use super::figures::{self, Millis, Vitals};
use super::listings::{self, Groups};
use crate::config::Config;
use crate::engine::Report;

/// Whether eight more bytes must be read before `word` can be answered.
pub(crate) fn takes_mask(config: &Config, word: &str) -> bool {
    word == "stmk" && is_whitelisted(config, word)
}

/// Whether the answer to `word` grows with what the server holds.
pub(crate) fn is_long(word: &str) -> bool {
    matches!(word, "cons" | "dump" | "stat" | "wchc" | "wchp")
}

/// `None` if there is no such word.
pub(crate) fn four_letter(
    report: Report<'_>,
    word: &str,
    mask: i64,
    peer: IpAddr,
) -> Option<String> {
    let role = report.role();
    let is_read_only = role == Role::ReadOnly;
    let answer: &dyn Fn() -> String = match word {
        "dirs" if !has(report, Behaviour::DirectorySizes) => return None,
        "hash" if !has(report, Behaviour::HashWord) => return None,
        "ruok" => &|| "imok".into(),
        "isro" => &|| if is_read_only { "ro" } else { "rw" }.into(),
        "srvr" => &|| heading(report) + &vitals(report),
        "stat" => &|| stat(report),
        "mntr" => &|| mntr(report),
        "conf" => &|| conf(report),
        "envi" => &|| envi(report),
        "dirs" => &|| dirs(report),
        "cons" => &|| lines(connections::list(report, Detail::Full)) + "\n",
        "dump" => &|| dump(report),
        "wchs" => &|| wchs(report),
        "wchc" => &|| outline(listings::watches_by_session(report), hex, text) + "\n",
        "wchp" => &|| outline(listings::watches_by_path(report), text, hex) + "\n",
        "crst" => &|| crst(report),
        "srst" => &|| srst(report),
        "gtmk" => &|| report.trace_mask().to_string(),
        "stmk" => &|| {
            report.set_trace_mask(mask);
            mask.to_string()
        },
        // zoolet keeps no digests of its tree. This is Apache's answer with digest.enabled=false.
        "hash" => &String::new,
        _ => return None,
    };
    let config = report.config();
    Some(match is_whitelisted(config, word) && !is_withheld(config, word, peer) {
        true if ensemble::mode(role).is_some() => answer(),
        true => match word {
            "ruok" | "envi" | "gtmk" | "stmk" => answer(),
            "isro" => "null".into(),
            "hash" => NOT_SERVING.into(),
            _ => format!("{NOT_SERVING}\n"),
        },
        false => format!("{word} is not executed because it is not in the whitelist.\n"),
    })
}

/// Whether `peer` must not learn what `word` tells. These words show paths whatever their ACLs, or
/// session ids, which are all it takes to join a session. So unless a whitelist allows them, they
/// are for this machine, and not for a server that requires a login.
pub(crate) fn is_withheld(config: &Config, word: &str, peer: IpAddr) -> bool {
    let is_trusted = peer.is_loopback() && config.state.required_schemes.is_empty();
    let is_allowed = is_whitelisted(config, word) && (is_trusted || config.has_whitelist());
    matches!(word, "cons" | "dump" | "wchc" | "wchp") && !is_allowed
}

fn is_whitelisted(config: &Config, word: &str) -> bool {
    let whitelist = config.monitoring.whitelist.as_ref();
    word == "srvr" || whitelist.is_none_or(|words| words.iter().any(|listed| listed == word))
}

fn has(report: Report<'_>, behaviour: Behaviour) -> bool {
    report.config().state.release.has(behaviour)
}

fn heading(report: Report<'_>) -> String {
    let notice = (report.role() == Role::ReadOnly)
        .then_some("READ-ONLY mode; serving only read-only clients\n");
    format!(
        "Zookeeper version: {}\n{}",
        report.config().reported_version(),
        notice.unwrap_or_default()
    )
}

fn vitals(report: Report<'_>) -> String {
    let Vitals { latency, received, sent, connections, outstanding, zxid, nodes, .. } =
        Vitals::read(report, &report.figures());
    let Millis { min, average, max, .. } = latency;
    let average = match has(report, Behaviour::Metrics) {
        true => format!("{average:?}"),
        false => average.trunc().to_string(),
    };
    let mode = ensemble::mode(report.role()).unwrap_or_default();
    let proposals = report.ensemble().filter(|it| it.role == Role::Leader).map(|leader| {
        let [last, min, max] = leader.proposal_bytes;
        format!("Proposal sizes last/min/max: {last}/{min}/{max}\n")
    });
    format!(
        "Latency min/avg/max: {min}/{average}/{max}\nReceived: {received}\nSent: {sent}\n\
         Connections: {connections}\nOutstanding: {outstanding}\nZxid: {zxid:#x}\n\
         Mode: {mode}\nNode count: {nodes}\n{}",
        proposals.unwrap_or_default(),
    )
}

fn stat(report: Report<'_>) -> String {
    let clients = lines(connections::list(report, Detail::Brief));
    format!("{}Clients:\n{clients}\n{}", heading(report), vitals(report))
}

fn mntr(report: Report<'_>) -> String {
    let figures = figures::flattened(report).into_iter();
    let figures = figures.map(|(name, value)| match value {
        Value::Number(number) => (name, figures::java_number(&number)),
        word => (name, word.as_str().unwrap_or_default().into()),
    });
    let states = ensemble::states(report).into_iter();
    let states = states.map(|(name, value)| (name.to_string(), value.to_string()));
    let version = ("version".into(), report.config().reported_version());
    let mut figures: Vec<_> = std::iter::once(version).chain(states).chain(figures).collect();
    if !has(report, Behaviour::Metrics) {
        figures = first_figures(&figures);
    }
    lines(figures.iter().map(|(name, value)| format!("zk_{name}\t{value}")))
}

/// The lines that `mntr` began with, in their order of that time. All numbers were whole.
fn first_figures(figures: &[(String, String)]) -> Vec<(String, String)> {
    const NAMES: &str = "version avg_latency max_latency min_latency packets_received packets_sent \
        num_alive_connections outstanding_requests server_state znode_count watch_count \
        ephemerals_count approximate_data_size open_file_descriptor_count \
        max_file_descriptor_count followers synced_followers pending_syncs \
        last_proposal_size max_proposal_size min_proposal_size";
    let found = NAMES.split(' ').filter_map(|name| figures.iter().find(|figure| figure.0 == name));
    let whole = |(name, value): &(String, String)| match value.parse::<f64>() {
        Ok(average) if name == "avg_latency" => (name.clone(), average.trunc().to_string()),
        _ => (name.clone(), value.clone()),
    };
    found.map(whole).collect()
}

fn conf(report: Report<'_>) -> String {
    let conf = Conf::read(report);
    let (data_bytes, log_bytes) = directory_sizes(&report.config().storage);
    let all = [
        format!("clientPort={}", conf.client_port),
        format!("secureClientPort={}", conf.secure_client_port),
        format!("dataDir={}", text(&conf.data_dir)),
        format!("dataDirSize={data_bytes}"),
        format!("dataLogDir={}", text(&conf.data_log_dir)),
        format!("dataLogSize={log_bytes}"),
        format!("tickTime={}", conf.tick_time),
        format!("maxClientCnxns={}", conf.max_client_cnxns),
        format!("minSessionTimeout={}", conf.min_session_timeout),
        format!("maxSessionTimeout={}", conf.max_session_timeout),
        format!("clientPortListenBacklog={}", conf.client_port_listen_backlog),
        format!("serverId={}", conf.server_id),
    ];
    lines(all.into_iter().filter(|line| match line.split('=').next().unwrap_or_default() {
        "secureClientPort" => has(report, Behaviour::Tls),
        "dataDirSize" | "dataLogSize" => has(report, Behaviour::DirectorySizes),
        "clientPortListenBacklog" => has(report, Behaviour::BacklogInConf),
        _ => true,
    })) + &ensemble::conf(report)
}

fn envi(report: Report<'_>) -> String {
    let entries = about::environment(report).into_iter();
    "Environment:\n".to_owned()
        + &lines(entries.map(|(key, value)| format!("{key}={}", text(&value))))
}

fn dirs(report: Report<'_>) -> String {
    let (data_bytes, log_bytes) = directory_sizes(&report.config().storage);
    format!("datadir_size: {data_bytes}\nlogdir_size: {log_bytes}\n")
}

fn wchs(report: Report<'_>) -> String {
    let summary = report.figures().watches;
    format!(
        "{} connections watching {} paths\nTotal watches:{}\n",
        summary.data_sessions, summary.data_paths, summary.data_watches,
    )
}

fn dump(report: Report<'_>) -> String {
    let (sessions, limits) = (report.sessions(), &report.config().limits);
    let connections = listings::group(report.connections().into_iter().map(|connection| {
        let deadline_ms = match sessions.get(&connection.activity.session) {
            Some((_, deadline_ms)) => *deadline_ms,
            None => connection.established_ms + limits.handshake_timeout.as_millis() as i64,
        };
        (deadline_ms, (connection.peer, connection.activity.session.0))
    }));
    let ephemerals = listings::ephemerals(&sessions);
    let is_full = has(report, Behaviour::ConnectionsInDump);
    let mut text = format!(
        "SessionTracker dump:\nSession {}ephemeral nodes dump:\nSessions with Ephemerals ({}):\n{}",
        deadlines(listings::expiries(&sessions), hex, is_full),
        ephemerals.len(),
        outline(ephemerals, |session| hex(session) + ":", text),
    );
    if is_full {
        let show = |(peer, session)| format!("ip: /{peer} sessionId: {session:#x}");
        text += &format!("Connections dump:\nConnections {}", deadlines(connections, show, true));
    }
    text
}

fn deadlines<V>(sets: Groups<i64, V>, show: fn(V) -> String, with_total: bool) -> String {
    let total: usize = sets.values().map(|set| set.len()).sum();
    let total = if with_total { format!("/({total})") } else { String::new() };
    let heading = format!("Sets ({}){total}:\n", sets.len());
    let sets = sets.into_iter().map(|(wall_ms, set)| {
        let time = Timestamp::from_millisecond(wall_ms).unwrap_or(Timestamp::MAX);
        (format!("{} expire at {}:", set.len(), time.strftime("%a %b %d %T UTC %Y")), set)
    });
    heading + &outline(sets, |heading| heading, show)
}

fn crst(report: Report<'_>) -> String {
    report.reset_connection_figures();
    "Connection stats reset.\n".into()
}

fn srst(report: Report<'_>) -> String {
    report.reset_totals();
    "Server stats reset.\n".into()
}

/// Each heading, and its members indented below it.
fn outline<K, V>(
    groups: impl IntoIterator<Item = (K, impl IntoIterator<Item = V>)>,
    heading: fn(K) -> String,
    member: fn(V) -> String,
) -> String {
    let groups = groups.into_iter().map(|(key, members)| {
        heading(key) + "\n" + &lines(members.into_iter().map(|one| format!("\t{}", member(one))))
    });
    groups.collect()
}

fn lines(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| format!("{item}\n")).collect()
}

fn hex(session: i64) -> String {
    format!("{session:#x}")
}

/// A client can watch a path with a line break in it, which must not pass for a line of ours.
fn text(raw: impl AsRef<str>) -> String {
    raw.as_ref().replace(char::is_control, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_machine_sees_sessions_only_if_a_whitelist_says_so() {
        let (near, far) = (IpAddr::from([127, 0, 0, 1]), IpAddr::from([192, 0, 2, 1]));
        let listed = Config::default().set("4lw.commands.whitelist", "*").unwrap();
        assert!(is_withheld(&Config::default(), "dump", far));
        assert!(!is_withheld(&Config::default(), "mntr", far));
        assert!(!is_withheld(&Config::default(), "dump", near));
        assert!(!is_withheld(&listed, "dump", far));
    }
}
