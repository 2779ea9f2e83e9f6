//! `zoolet dump`: a tree as a fixture.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use zoolet_shell::client::{parse_property, read_properties};

use super::status::addresses;

#[derive(Args)]
pub struct Dump {
    /// A connect string such as HOST:PORT; or a snapshot, a data directory, a log or a fixture
    #[arg(env = "ZOOKEEPER_CONNECT", default_value = "localhost:2181")]
    source: String,

    /// Take this subtree alone
    #[arg(long)]
    path: Option<String>,

    /// Write JSON, not YAML
    #[arg(long)]
    json: bool,

    /// Log in with the digest scheme; repeatable
    #[arg(long, value_name = "USER:PASSWORD", env = "ZOOLET_DIGEST", hide_env_values = true)]
    digest: Vec<String>,

    /// The properties of Apache's Java client, for TLS and SASL, as zk-cli takes them
    #[arg(long, value_name = "FILE")]
    client_configuration: Option<PathBuf>,

    /// One such property; repeatable
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    property: Vec<String>,

    /// Keep ephemeral nodes, as persistent ones
    #[arg(long)]
    ephemerals: bool,

    /// Leave ACLs out, so that every node loads as open
    #[arg(long)]
    no_acl: bool,

    /// Warn of the nodes that may not be read, and go on without them
    #[arg(long)]
    skip_denied: bool,
}

impl Dump {
    pub fn execute(self) -> Result<()> {
        let mut dump = zoolet::Dump::default();
        dump.path = self.path;
        dump.json = self.json;
        dump.digests = self.digest;
        dump.ephemerals = self.ephemerals;
        dump.no_acl = self.no_acl;
        dump.skip_denied = self.skip_denied;
        dump.client_properties.extend(self.property.iter().map(|text| parse_property(text)));
        if let Some(file) = &self.client_configuration {
            dump.client_properties.extend(read_properties(file)?);
        }
        ensure!(
            dump.digests.iter().all(|digest| digest.contains(':')),
            "--digest takes USER:PASSWORD"
        );
        let (source, out) = (&self.source, io::stdout().lock());
        // A mistyped file must not be looked up as a host, so a host needs its port.
        let (hosts, chroot) = source.split_at(source.find('/').unwrap_or(source.len()));
        let has_port = hosts.rsplit(':').next().is_some_and(|port| port.parse::<u16>().is_ok());
        if Path::new(source).exists() {
            return Ok(dump.files(source, out)?);
        }
        ensure!(has_port, "{source} is neither a file nor HOST:PORT");
        let hosts: Vec<_> = addresses(hosts).collect();
        Ok(dump.server(&(hosts.join(",") + chroot), out)?)
    }
}
