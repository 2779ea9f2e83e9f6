//! The flags that describe a server, shared by every command that starts one.

use std::env;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use zoolet::{Config, Lag, Release};

/// Not read by clap, since a throwaway server must tell it from the flag.
const DATA_DIR_VARIABLE: &str = "ZOOLET_DATA_DIR";

#[derive(Args, Clone)]
#[command(next_help_heading = "Server options")]
pub struct ServerOptions {
    /// Take clients at HOST:PORT, or at PORT on 127.0.0.1
    ///
    /// Port 0 picks a free one. Repeat the flag for several endpoints of the one server. Without
    /// it, the port is the zoo.cfg's, or else 2181 on 127.0.0.1 and ::1. `zoolet run` takes a free
    /// one instead.
    #[arg(long, value_name = "ADDR", env = "ZOOLET_LISTEN", value_delimiter = ',')]
    #[arg(value_parser = parse_address)]
    pub listen: Vec<SocketAddr>,

    /// Simulate an ensemble of N members in this process, each with a port of its own
    ///
    /// The i-th --listen is member i's. A member without one takes the next port, as in 2181, 2182
    /// and 2183. There is no consensus protocol, and the data is no safer than one server's.
    #[arg(long, value_name = "N", env = "ZOOLET_ENSEMBLE")]
    pub ensemble: Option<usize>,

    /// Make every member but the leader apply each write this much later, such as 20ms
    #[arg(long, value_name = "TIME", env = "ZOOLET_LAG", value_parser = parse_duration)]
    lag: Option<Duration>,

    /// Make each of those waits a random time up to --lag; the same seed makes the same choices
    #[arg(long, value_name = "N", env = "ZOOLET_LAG_SEED", requires = "lag")]
    lag_seed: Option<u64>,

    /// Keep the data in DIR, in Apache ZooKeeper's format, not only in memory
    ///
    /// A server that runs by itself also takes it from ZOOLET_DATA_DIR, or else from the zoo.cfg. A
    /// throwaway server, as of `zoolet run`, writes only where this flag or --set says.
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub data_dir: Option<PathBuf>,

    /// Read Apache ZooKeeper's zoo.cfg, and take Apache's defaults with it
    #[arg(long, value_name = "FILE", env = "ZOOLET_CONFIG")]
    pub config: Option<PathBuf>,

    /// Set a zoo.cfg key or zookeeper.* property, such as tickTime=100 (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// Give a Java property, such as -Dzookeeper.skipACL=yes (repeatable)
    ///
    /// It is read as Apache ZooKeeper reads it: the zoo.cfg beats it, a mistyped value falls back
    /// with a warning, and a client's or the JVM's property has no effect.
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    java_property: Vec<String>,

    /// Start from the tree in FILE, and return to it on reset
    ///
    /// FILE is JSON or YAML that maps paths to data, or an Apache snapshot or data directory.
    #[arg(long, value_name = "FILE", env = "ZOOLET_FIXTURE")]
    fixture: Option<PathBuf>,

    /// Answer as an older ZooKeeper: 3.4, 3.5, 3.6, 3.7 or 3.8 [default: 3.9]
    #[arg(long, value_name = "RELEASE", env = "ZOOLET_EMULATE")]
    emulate: Option<Release>,

    /// Serve the control routes and the inspector at a further address, which no fault touches
    #[arg(long, value_name = "ADDR", env = "ZOOLET_CONTROL_LISTEN", value_parser = parse_address)]
    pub control_listen: Option<SocketAddr>,

    /// Require this bearer token on the control routes
    ///
    /// Without one, the routes are open only if there is no zoo.cfg and every listener is on
    /// loopback. Other users of the machine can read a flag, but not the variable.
    #[arg(long, value_name = "TOKEN", env = "ZOOLET_CONTROL_TOKEN", hide_env_values = true)]
    pub control_token: Option<String>,

    /// Let this user log in by SASL DIGEST-MD5 (repeatable)
    #[arg(long, value_name = "NAME=PASSWORD", env = "ZOOLET_SASL_USER", hide_env_values = true)]
    sasl_user: Vec<String>,
}

impl ServerOptions {
    /// The zoo.cfg or else the developer's defaults, with the flags on top.
    pub fn to_config(&self) -> Result<Config> {
        self.apply(self.base()?)
    }

    /// For a server that lasts for one run. The directories and ports of the zoo.cfg, and the
    /// directory in the environment, belong to another server, whose data a reset would replace.
    pub fn to_throwaway_config(&self) -> Result<Config> {
        let base = self.base()?;
        let unused = env::var_os(DATA_DIR_VARIABLE).map(PathBuf::from);
        let unused = unused.or(base.data_directory().map(Into::into));
        let config = self.apply_flags(base.throwaway())?;
        if let Some(unused) = unused.filter(|_| config.data_directory().is_none()) {
            let unused = unused.display();
            tracing::warn!("{unused} is left alone: without --data-dir, this run is in memory");
        }
        Ok(config)
    }

    /// Lays the environment and every flag but `--config` over `config`.
    pub fn apply(&self, config: Config) -> Result<Config> {
        let inherited = env::var_os(DATA_DIR_VARIABLE).filter(|_| self.data_dir.is_none());
        self.apply_flags(inherited.into_iter().fold(config, Config::data_dir))
    }

    fn base(&self) -> Result<Config> {
        Ok(match &self.config {
            Some(file) => Config::from_file(file)?,
            None => Config::default().set("clientPort", "2181")?,
        })
    }

    /// Lays every flag but `--config` over `config`.
    pub fn apply_flags(&self, mut config: Config) -> Result<Config> {
        // First, so that --set can still put the log elsewhere.
        config = self.data_dir.iter().fold(config, Config::data_dir);
        // Pairs are split here, because clap would repeat a malformed secret in its message.
        for setting in &self.set {
            let (key, value) = split_pair(setting).context("--set takes KEY=VALUE")?;
            config = config.set(key, value).context("--set")?;
        }
        for property in &self.java_property {
            let (name, value) = property.split_once('=').unwrap_or((property, ""));
            config = config.java_property(name, value)?;
        }
        for user in &self.sasl_user {
            let (name, password) = split_pair(user).context("--sasl-user takes NAME=PASSWORD")?;
            config = config.sasl_user(name, password);
        }
        config = self.listen.iter().copied().fold(config, Config::listen);
        config = self.ensemble.into_iter().fold(config, Config::ensemble);
        let lag = |time| self.lag_seed.map_or(Lag::by(time), |seed| Lag::up_to(time, seed));
        config = self.lag.map(lag).into_iter().fold(config, Config::lag);
        config = self.control_listen.into_iter().fold(config, Config::control_listen);
        config = self.fixture.iter().fold(config, Config::fixture);
        config = self.emulate.into_iter().fold(config, Config::emulate);
        Ok(self.control_token.iter().fold(config, Config::control_token))
    }
}

fn split_pair(text: &str) -> Option<(&str, &str)> {
    text.split_once('=').filter(|(name, _)| !name.trim().is_empty())
}

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let time = text.trim().parse::<jiff::SignedDuration>().ok().and_then(|it| it.try_into().ok());
    time.ok_or_else(|| "expected a time with its unit, such as 20ms, 90s or 2m".into())
}

/// A host name's IPv4 address is preferred, as for `clientPortAddress`.
fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim();
    if let Ok(port) = text.parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().map_err(|error| {
        format!("{error}; expected an address such as 2181, 0.0.0.0:2181 or [::1]:2181")
    })?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the name has no address".into())
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use crate::cli::Cli;

    #[test]
    fn the_first_endpoint_follows_the_flags() {
        for (flags, expected) in [
            ("", "127.0.0.1:2181"),
            ("--set clientPort=7", "127.0.0.1:7"),
            ("--listen 7 --listen 8", "127.0.0.1:7"),
            ("--listen localhost:7", "127.0.0.1:7"),
            ("--listen [::]:7 --set clientPort=8", "[::]:7"),
        ] {
            let cli = Cli::parse_from(["zoolet"].into_iter().chain(flags.split_whitespace()));
            let address = cli.serve.options.to_config().unwrap().client_address().unwrap();
            assert_eq!(address.to_string(), expected, "{flags}");
        }
    }
}
