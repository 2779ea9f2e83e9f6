//! The figures of the server as a whole, under Apache's names.

use serde_json::{Number, Value};
use zoolet_storage::{Startup, Timings};

use super::about::has_prometheus_form;
use super::ensemble;
use crate::engine::{Figures, Latency, Report};
use crate::platform;

/// A latency in Apache's unit. The bounds are rounded outwards, so the average lies between them.
pub(super) struct Millis {
    pub min: u64,
    pub average: f64,
    pub max: u64,
    pub sum: f64,
    pub count: u64,
}

impl Millis {
    pub fn of(latency: &Latency) -> Self {
        let sum = latency.total.as_micros() as f64 / 1e3;
        Self {
            min: latency.min.as_millis() as u64,
            average: (sum / latency.count.max(1) as f64 * 1e4).round() / 1e4,
            max: latency.max.as_micros().div_ceil(1000) as u64,
            sum,
            count: latency.count,
        }
    }

    fn of_disk(Timings { count, total, min, max }: Timings) -> Self {
        Self::of(&Latency { count, total, min, max, ..Latency::default() })
    }
}

/// What `srvr` tells. It is cheap to read, because health checks ask all the time.
pub(super) struct Vitals {
    pub latency: Millis,
    pub received: u64,
    pub sent: u64,
    pub connections: usize,
    pub outstanding: u64,
    pub zxid: i64,
    pub nodes: usize,
    pub uptime_ms: u64,
    /// The last, the least and the greatest. -1 before the first reply.
    pub reply_bytes: [i64; 3],
}

impl Vitals {
    pub fn read(report: Report<'_>, figures: &Figures) -> Self {
        let (traffic, connections) = (&figures.totals.traffic, report.connections());
        let sizes = figures.totals.reply_bytes;
        Self {
            latency: Millis::of(&traffic.latency),
            received: traffic.received,
            sent: traffic.sent,
            connections: connections.len(),
            outstanding: connections.iter().map(|one| u64::from(one.activity.outstanding)).sum(),
            zxid: figures.zxid.0,
            // Apache has the root twice, as "/" and as "".
            nodes: figures.nodes + 1,
            uptime_ms: figures.uptime.as_millis() as u64,
            reply_bytes: sizes.map_or([-1; 3], |s| [s.last, s.min, s.max].map(|n| n as i64)),
        }
    }
}

const MEDIAN: &[&str] = &["0.5"];
const MEDIAN_AND_TAIL: &[&str] = &["0.5", "0.9", "0.99"];

pub(super) enum Figure {
    Gauge(Number),
    Counter(u64),
    /// With the quantiles that Apache has of it.
    Summary(Millis, &'static [&'static str]),
    /// A summary of one value, which is measured at the start.
    Once(u64),
    /// A summary of which only the sum is kept.
    Sum(u64),
}

pub(super) struct Metric {
    pub name: &'static str,
    #[cfg_attr(not(feature = "http"), expect(dead_code))]
    pub help: &'static str,
    pub figure: Figure,
}

fn gauge(value: impl Into<Number>) -> Figure {
    Figure::Gauge(value.into())
}

fn decimal(value: f64) -> Number {
    Number::from_f64(value).unwrap_or(0.into())
}

pub(super) fn metrics(report: Report<'_>) -> Vec<Metric> {
    use Figure::{Counter, Gauge, Once, Sum, Summary};

    let open_files = platform::open_file_count().map_or(-1, |count| count as i64);
    let open_files_max = platform::open_file_limit().map_or(-1, |limit| limit as i64);
    let figures = report.figures();
    let (totals, vitals) = (&figures.totals, Vitals::read(report, &figures));
    let [last_reply, min_reply, max_reply] = vitals.reply_bytes;
    let disk = figures.storage;
    let Startup { time: load_time, snapshot_time, transactions } = disk.startup;
    let events = totals.events_sent;

    #[rustfmt::skip]
    let table = [
        ("avg_latency", "Mean time to answer a request, in ms", Gauge(decimal(vitals.latency.average))),
        ("max_latency", "Longest time to answer a request, in ms", gauge(vitals.latency.max)),
        ("min_latency", "Shortest time to answer a request, in ms", gauge(vitals.latency.min)),
        ("packets_received", "Frames from clients", gauge(vitals.received)),
        ("packets_sent", "Replies and events to clients", gauge(vitals.sent)),
        ("num_alive_connections", "Open connections, less the HTTP ones", gauge(vitals.connections)),
        ("outstanding_requests", "Requests whose replies have not left yet", gauge(vitals.outstanding)),
        ("znode_count", "Nodes, with the root counted twice", gauge(vitals.nodes)),
        ("watch_count", "Data watches and child watches", gauge(figures.watches.data_watches + figures.watches.child_watches)),
        ("ephemerals_count", "Ephemeral nodes", gauge(report.ephemeral_count())),
        ("approximate_data_size", "Bytes in all paths and data", gauge(figures.data_bytes)),
        ("global_sessions", "Sessions, connected or not", gauge(figures.sessions)),
        ("local_sessions", "Sessions that only this member knows", gauge(figures.local_sessions)),
        ("uptime", "Real time since the start, in ms", gauge(vitals.uptime_ms)),
        ("open_file_descriptor_count", "Files and sockets that the process has open", gauge(open_files)),
        ("max_file_descriptor_count", "The limit on open files", gauge(open_files_max)),
        ("last_client_response_size", "Bytes in the latest reply", gauge(last_reply)),
        ("min_client_response_size", "Bytes in the smallest reply", gauge(min_reply)),
        ("max_client_response_size", "Bytes in the largest reply", gauge(max_reply)),
        ("auth_failed_count", "Failed logins", gauge(totals.logins_failed)),
        ("non_mtls_local_conn_count", "Connections without TLS to a unified port, from loopback", gauge(totals.unsecured_local)),
        ("non_mtls_remote_conn_count", "Connections without TLS to a unified port, from elsewhere", gauge(totals.unsecured_remote)),
        ("connection_request_count", "Handshakes", Counter(totals.handshakes)),
        ("connection_revalidate_count", "Handshakes that asked to resume a session", Counter(totals.resumptions)),
        ("connection_rejected", "Connections refused at a limit", Counter(figures.connections_rejected)),
        ("connection_drop_count", "Connections that a client ended without closing its session", Counter(totals.connections_dropped)),
        ("sessionless_connections_expired", "Connections that did not finish a handshake in time", Counter(figures.handshakes_timed_out)),
        ("stale_sessions_expired", "Sessions that expired", Counter(totals.sessions_expired)),
        ("bytes_received_count", "Bytes in requests", Counter(totals.bytes_received)),
        ("response_bytes", "Bytes in replies and events", Counter(totals.bytes_sent)),
        ("snap_count", "Snapshots written", Counter(disk.snapshots)),
        ("fsynctime", "Time to sync the log, in ms", Summary(Millis::of_disk(disk.fsyncs), MEDIAN)),
        ("snapshottime", "Time to write a snapshot, in ms", Summary(Millis::of_disk(disk.snapshot_times), MEDIAN)),
        ("dbinittime", "Time to read the data directory at the start, in ms", Once(load_time.as_millis() as u64)),
        ("startup_snap_load_time", "Time to read the snapshot at the start, in ms", Once(snapshot_time.as_millis() as u64)),
        ("startup_txns_loaded", "Transactions replayed from the log at the start", Once(transactions)),
        ("node_created_watch_count", "NodeCreated events sent", Sum(events.created)),
        ("node_deleted_watch_count", "NodeDeleted events sent", Sum(events.deleted)),
        ("node_changed_watch_count", "NodeDataChanged events sent", Sum(events.data_changed)),
        ("node_children_watch_count", "NodeChildrenChanged events sent", Sum(events.children_changed)),
        ("readlatency", "Time to answer a read, in ms", Summary(Millis::of(&totals.reads), MEDIAN_AND_TAIL)),
        ("updatelatency", "Time to answer a write, in ms", Summary(Millis::of(&totals.writes), MEDIAN_AND_TAIL)),
        ("zoolet_connections_accepted", "Connections accepted, of any kind", Counter(figures.connections_accepted)),
        ("zoolet_watch_events_sent", "Watch events sent", Counter(events.total())),
    ];
    let of_member =
        ensemble::gauges(report).into_iter().map(|(name, help, value)| (name, help, gauge(value)));
    table
        .into_iter()
        .chain(of_member)
        .map(|(name, help, figure)| Metric { name, help, figure })
        .collect()
}

/// The metrics as `mntr` has them. Their names and numbers depend on the metrics provider.
pub(super) fn flattened(report: Report<'_>) -> Vec<(String, Value)> {
    let metrics = metrics(report).into_iter();
    match has_prometheus_form(report) {
        true => metrics.flat_map(as_prometheus_provider).collect(),
        false => metrics.flat_map(as_default_provider).collect(),
    }
}

fn as_default_provider(Metric { name, figure, .. }: Metric) -> Vec<(String, Value)> {
    let summary = |Millis { min, average, max, sum, count }| {
        vec![
            (format!("avg_{name}"), average.into()),
            (format!("min_{name}"), min.into()),
            (format!("max_{name}"), max.into()),
            (format!("cnt_{name}"), count.into()),
            (format!("sum_{name}"), (sum as u64).into()),
        ]
    };
    match figure {
        Figure::Gauge(value) => vec![(name.into(), value.into())],
        Figure::Counter(value) => vec![(name.into(), value.into())],
        Figure::Summary(millis, _) => summary(millis),
        Figure::Once(value) => {
            let sum = value as f64;
            summary(Millis { min: value, average: sum, max: value, sum, count: 1 })
        }
        Figure::Sum(sum) => vec![(format!("sum_{name}"), sum.into())],
    }
}

/// Every number is a double. A quantile that zoolet does not measure is `NaN`, as Apache's is while
/// it has no recent values.
fn as_prometheus_provider(Metric { name, figure, .. }: Metric) -> Vec<(String, Value)> {
    let summary = |quantiles: &[&str], value: Option<f64>, count: Option<u64>, sum: f64| {
        let value = value.map_or("NaN".into(), Value::from);
        let quantile = |at| (format!("{name}{{quantile=\"{at}\"}}"), value.clone());
        let count = count.map(|count| (format!("{name}_count"), (count as f64).into()));
        quantiles
            .iter()
            .map(quantile)
            .chain(count)
            .chain([(format!("{name}_sum"), sum.into())])
            .collect()
    };
    match figure {
        Figure::Gauge(value) => vec![(name.into(), value.as_f64().into())],
        Figure::Counter(value) => vec![(name.into(), (value as f64).into())],
        Figure::Summary(Millis { count, sum, .. }, quantiles) => {
            summary(quantiles, None, Some(count), sum.trunc())
        }
        Figure::Once(value) => summary(MEDIAN, Some(value as f64), Some(1), value as f64),
        Figure::Sum(sum) => summary(MEDIAN, None, None, sum as f64),
    }
}

/// As Java prints it: a double below 0.001 or from 10 million on has an exponent.
pub(super) fn java_number(number: &Number) -> String {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(double) if double != 0.0 && !(1e-3..1e7).contains(&double.abs()) => {
            let text = format!("{double:E}");
            if text.contains('.') { text } else { text.replace('E', ".0E") }
        }
        _ => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_printed_as_by_java() {
        for text in ["0.0", "-1.0", "28.2", "0.001", "5.0E-4", "9999999.0", "1.0E7", "9.0985184E7"]
        {
            assert_eq!(java_number(&decimal(text.parse().unwrap())), text);
        }
        assert_eq!(java_number(&90_985_184.into()), "90985184");
    }
}
