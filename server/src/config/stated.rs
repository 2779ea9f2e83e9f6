//! Keys whose meaning depends on other keys. They are kept as stated, and the fields that the
//! server reads are worked out again after each change, so that their order never matters.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::parse::{self, Parsed};
use super::{Config, ConfigError, EndpointConfig, SidePort, Transport};

const ADMIN_PORT: u16 = 8080;
const METRICS_PORT: u16 = 7000;

#[derive(Clone, Debug, Default)]
pub(super) struct Stated {
    pub client: Port,
    pub secure: Port,
    pub port_unification: bool,
    /// The number of the one `server.N` line.
    server_id: Option<u64>,
    /// What follows that line's semicolon.
    server_client: Port,
    pub whitelist: Option<Vec<String>>,
    pub read_only_mode: bool,
    pub admin_enabled: Option<bool>,
    pub admin: Port,
    pub prometheus: Option<bool>,
    pub metrics: Port,
    pub x509_provider: bool,
    pub require_sasl: bool,
    pub enforce_auth: bool,
    pub enforced_schemes: Vec<String>,
    pub protocol: Vec<String>,
    pub enabled_protocols: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Port {
    pub host: Option<IpAddr>,
    pub port: Option<u16>,
}

impl Stated {
    /// Takes `host:2888:3888[:role][;[address:]port]`, of which only the last part concerns clients.
    pub fn set_server(&mut self, id: u64, value: &str) -> Parsed<()> {
        if let Some(first) = self.server_id.filter(|&first| first != id) {
            return Err(format!(
                "server.{first} is set too, but zoolet is one standalone server and cannot join an \
                 ensemble: each copy would keep a tree of its own. Keep one server line. For \
                 clients that need several addresses, repeat --listen"
            ));
        }
        self.server_client = match value.split_once(';').map(|(_, client)| client.trim()) {
            None => Port::default(),
            Some(client) => match client.rsplit_once(':') {
                None => Port { host: None, port: Some(parse::port(client)?) },
                Some((host, port)) => {
                    Port { host: Some(parse::host(host)?), port: Some(parse::port(port)?) }
                }
            },
        };
        self.server_id = Some(id);
        Ok(())
    }

    fn client_port(&self) -> Port {
        let (key, line) = (self.client, self.server_client);
        Port { host: key.host.or(line.host), port: key.port.or(line.port) }
    }
}

impl Config {
    pub(super) fn derive(&mut self) {
        let stated = &self.stated;
        let side_port = |wanted: Port, default| SidePort {
            address: self.address(wanted.host, wanted.port.unwrap_or(default)),
            chosen: wanted.port.is_some(),
        };
        let admin = stated.admin_enabled.unwrap_or(self.deployed || stated.admin.port.is_some());
        let admin = admin.then(|| side_port(stated.admin, ADMIN_PORT));
        // Apache opens the port only for its Prometheus provider.
        let metrics = stated.prometheus.unwrap_or(!self.deployed && stated.metrics.port.is_some());
        let metrics = metrics.then(|| side_port(stated.metrics, METRICS_PORT));
        self.monitoring.admin = admin;
        self.monitoring.metrics = metrics;

        let words = stated.whitelist.clone().or(self.deployed.then(Vec::new));
        self.monitoring.whitelist = words.filter(|words| !words.iter().any(|word| word == "*"));
        if let Some(words) = &mut self.monitoring.whitelist {
            words.extend(stated.read_only_mode.then(|| "isro".into()));
        }

        self.state.x509_scheme =
            stated.x509_provider || stated.port_unification || stated.secure.port.is_some();
        self.state.required_schemes = match (stated.require_sasl, stated.enforce_auth) {
            (true, _) => vec!["sasl".into()],
            (false, true) => stated.enforced_schemes.clone(),
            (false, false) => Vec::new(),
        };
        self.tls.protocols = match stated.enabled_protocols.as_slice() {
            [] => stated.protocol.clone(),
            protocols => protocols.to_vec(),
        };
    }

    /// The endpoints to bind, plain ones first. Never none, once [`Config::check`] has passed.
    pub(crate) fn endpoints(&self) -> Vec<EndpointConfig> {
        let mut endpoints = self.plain_endpoints();
        if self.stated.port_unification {
            endpoints.iter_mut().for_each(|endpoint| endpoint.transport = Transport::Either);
        }
        endpoints.extend(self.secure_client_address().map(|address| EndpointConfig {
            transport: Transport::Tls,
            ..EndpointConfig::plain(address)
        }));
        endpoints
    }

    pub(super) fn plain_endpoints(&self) -> Vec<EndpointConfig> {
        if !self.endpoints.is_empty() {
            return self.endpoints.clone();
        }
        let Port { host, port } = self.stated.client_port();
        let Some(port) = port.or((!self.deployed).then_some(0)) else { return Vec::new() };
        let mut endpoints = vec![EndpointConfig::plain(self.address(host, port))];
        // A client may resolve `localhost` to either family.
        if host.is_none() && !self.deployed && port != 0 {
            let ipv6 = EndpointConfig::plain((Ipv6Addr::LOCALHOST, port).into());
            endpoints.push(EndpointConfig { optional: true, ..ipv6 });
        }
        endpoints
    }

    /// A port without a host of its own is no more exposed than the first `listen` address.
    pub(super) fn address(&self, host: Option<IpAddr>, port: u16) -> SocketAddr {
        let listening = self.endpoints.first().map(|endpoint| endpoint.address.ip());
        let default: IpAddr =
            if self.deployed { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::LOCALHOST.into() };
        SocketAddr::new(host.or(listening).unwrap_or(default), port)
    }

    /// Refuses settings that contradict each other. Call it once they are all in.
    pub(crate) fn check(&self) -> Result<(), ConfigError> {
        let stated = &self.stated;
        let refuse = |key, reason: &str| {
            let file = self.file.iter().map(|file| format!("{}: ", file.display()));
            Err(ConfigError::new(file.collect::<String>() + key, reason))
        };
        let (min, max) = self.state.session_timeout_range();
        if min > max {
            return refuse(
                "minSessionTimeout",
                &format!("{min} is above maxSessionTimeout, {max}"),
            );
        }
        if self.control_token.as_ref().is_some_and(|token| !is_token(token.expose())) {
            let reason = "must be one or more ASCII characters, with no spaces";
            return Err(ConfigError::new("the control token", reason));
        }
        if self.endpoints().is_empty() {
            return refuse("clientPort", "not set, so there is no port to listen on");
        }
        if stated.secure.host.is_some() && stated.secure.port.is_none() {
            return refuse("secureClientPortAddress", "is set, but secureClientPort is not");
        }
        if self.storage.log_dir.is_some() && self.storage.data_dir.is_none() {
            return refuse("dataLogDir", "is set, but dataDir is not");
        }
        if stated.enforce_auth && self.state.required_schemes.is_empty() {
            return refuse("enforce.auth.enabled", "is true, but enforce.auth.schemes is not set");
        }
        if !self.sasl.root_users.is_empty() && !self.state.sasl_scheme {
            return refuse("zoolet.rootSaslUsers", NO_SASL_PROVIDER);
        }
        let key = match stated.require_sasl {
            true => "sessionRequireClientSASLAuth",
            false => "enforce.auth.schemes",
        };
        for scheme in &self.state.required_schemes {
            match scheme.as_str() {
                "sasl" if !self.state.sasl_scheme => return refuse(key, NO_SASL_PROVIDER),
                "x509" if !self.state.x509_scheme => return refuse(key, "x509 needs a TLS port"),
                "digest" if !self.state.digest_scheme => {
                    return refuse(key, "digest is turned off");
                }
                "sasl" | "x509" | "digest" | "ip" => {}
                _ => return refuse(key, &format!("there is no scheme {scheme:?}")),
            }
        }
        if self.deployed && self.storage.data_dir.is_none() {
            tracing::warn!("dataDir is not set, so the data is kept in memory and lost on exit");
        }
        Ok(())
    }
}

/// Whether `text` survives the trip in an `Authorization` header.
fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())
}

const NO_SASL_PROVIDER: &str =
    "sasl needs authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider";
