//! What does not change while the server runs: its version, its settings and its host.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use zoolet_state::Behaviour;

use crate::config::Transport;
use crate::engine::Report;
use crate::platform::Host;

/// Apache's word for a property that has no value.
const NONE: &str = "<NA>";

#[derive(Serialize)]
pub(super) struct Conf {
    /// -1 if there is none, like the backlog.
    pub client_port: i32,
    #[serde(skip)]
    pub secure_client_port: i32,
    pub data_dir: String,
    pub data_log_dir: String,
    pub tick_time: i32,
    pub max_client_cnxns: usize,
    pub min_session_timeout: i32,
    pub max_session_timeout: i32,
    pub client_port_listen_backlog: i32,
    /// Zero on any standalone server.
    pub server_id: u64,
}

impl Conf {
    pub fn read(report: Report<'_>) -> Self {
        let (config, endpoints) = (report.config(), report.endpoints());
        let port = |secure: bool| {
            let first = endpoints.iter().find(|one| (one.transport == Transport::Tls) == secure);
            first.map_or(-1, |endpoint| endpoint.port.address.port().into())
        };
        let data_dir = config.storage.data_dir.as_ref();
        let (min_session_timeout, max_session_timeout) = config.state.session_timeout_range();
        Self {
            client_port: port(false),
            secure_client_port: port(true),
            data_dir: home(data_dir),
            data_log_dir: home(config.storage.log_dir.as_ref().or(data_dir)),
            tick_time: config.state.tick_ms,
            max_client_cnxns: config.limits.connections_per_address,
            min_session_timeout,
            max_session_timeout,
            client_port_listen_backlog: config.limits.listen_backlog.unwrap_or(-1),
            server_id: report.ensemble().map_or(0, |ensemble| ensemble.id.into()),
        }
    }
}

/// Never empty, because Solr cannot read `dataDir=`.
fn home(directory: Option<&PathBuf>) -> String {
    directory.map_or("(memory)".into(), |directory| {
        let home = directory.join("version-2");
        fs::canonicalize(&home).unwrap_or(home).display().to_string()
    })
}

/// Apache's keys, those that describe a JVM too.
pub(super) fn environment(report: Report<'_>) -> Vec<(&'static str, String)> {
    let host = Host::read();
    let known = [
        ("zookeeper.version", Some(report.config().reported_version())),
        ("host.name", host.name),
        ("os.name", host.os_name),
        ("os.arch", host.architecture),
        ("os.version", host.os_version),
        ("user.name", host.user),
        ("user.home", host.home),
        ("user.dir", std::env::current_dir().ok().map(|path| path.display().to_string())),
    ];
    let java = "java.version java.vendor java.home java.class.path java.library.path \
                java.io.tmpdir java.compiler os.memory.free os.memory.max os.memory.total";
    let all = known.into_iter().chain(java.split(' ').map(|key| (key, None)));
    all.map(|(key, value)| (key, value.unwrap_or_else(|| NONE.into()))).collect()
}

/// Whether `mntr` names its figures as Apache's Prometheus provider does.
pub(super) fn has_prometheus_form(report: Report<'_>) -> bool {
    let config = report.config();
    config.has_prometheus_provider() && config.state.release.has(Behaviour::Metrics)
}
