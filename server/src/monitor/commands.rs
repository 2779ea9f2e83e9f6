//! The read-only commands of Apache's AdminServer, with its JSON keys.

use std::time::UNIX_EPOCH;

use serde_json::{Value, json};
use zoolet_state::Role;
use zoolet_storage::directory_sizes;

use super::about::{self, Conf};
use super::connections::{self, Detail};
use super::ensemble::{self, NOT_SERVING};
use super::figures::{self, Vitals};
use super::{ensemble_commands, listings};
use crate::engine::Report;

pub(crate) struct Command {
    /// The one that answers carry, then its aliases.
    pub names: &'static [&'static str],
    /// Gives a JSON object.
    run: fn(Report<'_>) -> Value,
}

#[rustfmt::skip]
pub(crate) const COMMANDS: &[Command] = &[
    Command { names: &["configuration", "conf", "config"], run: |report| json!(Conf::read(report)) },
    Command { names: &["connections", "cons"], run: |report| connections(report, Detail::Full) },
    Command { names: &["dirs"], run: dirs },
    Command { names: &["dump"], run: |report| dump(report) },
    Command { names: &["environment", "env", "envi"], run: |report| Value::from_iter(about::environment(report)) },
    Command { names: &["get_trace_mask", "gtmk"], run: |report| json!({"tracemask": report.trace_mask()}) },
    Command { names: &["is_read_only", "isro"], run: |report| json!({"read_only": report.role() == Role::ReadOnly}) },
    Command { names: &["last_snapshot", "lsnp"], run: last_snapshot },
    Command { names: &["monitor", "mntr"], run: monitor },
    Command { names: &["ruok"], run: |_| json!({}) },
    Command { names: &["server_stats", "srvr"], run: server_stats },
    Command { names: &["stats", "stat"], run: stats },
    Command { names: &["watch_summary", "wchs"], run: |report| watch_summary(report) },
    Command { names: &["watches", "wchc"], run: |report| watches(report) },
    Command { names: &["watches_by_path", "wchp"], run: |report| watches_by_path(report) },
    // What any server answers that keeps no digests.
    Command { names: &["hash"], run: |_| json!({"digests": []}) },
    Command { names: &["leader", "lead"], run: ensemble_commands::leader },
    Command { names: &["observers", "obsr"], run: ensemble_commands::observers },
    Command { names: &["voting_view"], run: ensemble_commands::voting_view },
    Command { names: &["zabstate"], run: ensemble_commands::zab_state },
];

impl Command {
    pub fn named(name: &str) -> Option<&'static Self> {
        COMMANDS.iter().find(|command| command.names.contains(&name))
    }

    /// `name` is the one that it was asked by.
    pub fn answer(&self, report: Report<'_>, name: &str) -> String {
        let needs_server = !["environment", "get_trace_mask", "zabstate"].contains(&self.names[0]);
        if needs_server && ensemble::mode(report.role()).is_none() {
            return refusal(name, NOT_SERVING.into());
        }
        render(&merge(json!({"command": self.names[0], "error": null}), (self.run)(report)))
    }
}

pub(crate) fn refusal(name: &str, error: String) -> String {
    render(&json!({"command": name, "error": error}))
}

/// In Jackson's layout, since health checks grep for text such as `"error" : null`.
fn render(value: &Value) -> String {
    match value {
        Value::Object(members) if !members.is_empty() => {
            let members =
                members.iter().map(|(key, one)| format!("{} : {}", json!(key), render(one)));
            format!("{{\n  {}\n}}", members.collect::<Vec<_>>().join(",\n").replace('\n', "\n  "))
        }
        Value::Array(items) if !items.is_empty() => {
            format!("[ {} ]", items.iter().map(render).collect::<Vec<_>>().join(", "))
        }
        Value::Object(_) => "{ }".into(),
        Value::Array(_) => "[ ]".into(),
        Value::Number(number) => figures::java_number(number),
        scalar => scalar.to_string(),
    }
}

fn merge(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

fn connections(report: Report<'_>, detail: Detail) -> Value {
    let (secure, plain): (Vec<_>, Vec<_>) =
        connections::list(report, detail).into_iter().partition(|connection| connection.secure);
    json!({"connections": plain, "secure_connections": secure})
}

fn dirs(report: Report<'_>) -> Value {
    let (data_bytes, log_bytes) = directory_sizes(&report.config().storage);
    json!({"datadir_size": data_bytes, "logdir_size": log_bytes})
}

fn dump(report: Report<'_>) -> Value {
    let sessions = report.sessions();
    json!({
        "expiry_time_to_session_ids": listings::expiries(&sessions),
        "session_id_to_ephemeral_paths": listings::ephemerals(&sessions),
    })
}

fn last_snapshot(report: Report<'_>) -> Value {
    let last = report.figures().storage.last_snapshot;
    let (zxid, seconds) = last.map_or((-1, -1), |(zxid, time)| {
        (zxid.0, time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64)
    });
    json!({"zxid": format!("{zxid:x}"), "timestamp": seconds})
}

fn monitor(report: Report<'_>) -> Value {
    let figures = Value::from_iter(figures::flattened(report));
    merge(
        merge(
            json!({"version": report.config().reported_version()}),
            Value::from_iter(ensemble::states(report)),
        ),
        figures,
    )
}

fn server_stats(report: Report<'_>) -> Value {
    let (data_bytes, log_bytes) = directory_sizes(&report.config().storage);
    let figures = report.figures();
    let (vitals, totals) = (Vitals::read(report, &figures), &figures.totals);
    let [last, min, max] = vitals.reply_bytes;
    let replies = json!({"last_buffer_size": last, "min_buffer_size": min, "max_buffer_size": max});
    json!({
        "version": report.config().reported_version(),
        "read_only": report.role() == Role::ReadOnly,
        "node_count": vitals.nodes,
        "client_response": replies,
        "server_stats": {
            "server_state": ensemble::mode(report.role()),
            "provider_null": false,
            "uptime": vitals.uptime_ms,
            "last_processed_zxid": vitals.zxid,
            "packets_received": vitals.received,
            "packets_sent": vitals.sent,
            "outstanding_requests": vitals.outstanding,
            "num_alive_client_connections": vitals.connections,
            "min_latency": vitals.latency.min,
            "avg_latency": vitals.latency.average,
            "max_latency": vitals.latency.max,
            "client_response_stats": replies,
            "data_dir_size": data_bytes,
            "log_dir_size": log_bytes,
            "fsync_threshold_exceed_count": figures.storage.slow_fsyncs,
            "auth_failed_count": totals.logins_failed,
            "non_mtlslocal_conn_count": totals.unsecured_local,
            "non_mtlsremote_conn_count": totals.unsecured_remote,
        },
    })
}

fn stats(report: Report<'_>) -> Value {
    let figures = server_stats(report);
    merge(figures, connections(report, Detail::Brief))
}

fn watch_summary(report: Report<'_>) -> Value {
    let counts = report.figures().watches;
    json!({
        "num_connections": counts.data_sessions,
        "num_paths": counts.data_paths,
        "num_total_watches": counts.data_watches,
    })
}

fn watches(report: Report<'_>) -> Value {
    json!({"session_id_to_watched_paths": listings::watches_by_session(report)})
}

fn watches_by_path(report: Report<'_>) -> Value {
    json!({"path_to_session_ids": listings::watches_by_path(report)})
}
