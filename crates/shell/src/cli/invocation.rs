//! The options of `zkCli.sh`, which have one dash and come before the command.

use std::env;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::client::{ClientOptions, parse_property, read_properties};

/// Where `zkCli.sh` and Kafka's `zookeeper-shell` find flags for the JVM. The last one wins.
const FLAG_VARIABLES: [&str; 3] = ["KAFKA_OPTS", "CLIENT_JVMFLAGS", "JVMFLAGS"];

pub struct Invocation {
    pub server: String,
    pub options: ClientOptions,
    pub waits_for_connection: bool,
    /// Empty if commands come from standard input.
    pub command: Vec<String>,
}

impl Invocation {
    pub fn parse(arguments: Vec<String>) -> Result<Self> {
        let mut server = env::var("ZOOKEEPER_CONNECT").unwrap_or_else(|_| "localhost:2181".into());
        let (mut timeout_ms, mut read_only, mut waits_for_connection) = (None, false, false);
        let flags = FLAG_VARIABLES.map(|name| env::var(name).unwrap_or_default()).join(" ");
        let mut properties: Vec<_> = flags.split_whitespace().filter_map(property).collect();
        let mut from_files = Vec::new();

        let mut arguments = arguments.into_iter().peekable();
        while let Some(option) = arguments.next_if(|word| word.starts_with('-')) {
            let mut value = || arguments.next().with_context(|| format!("{option} needs a value"));
            match &*option {
                "-server" => server = value()?,
                "-timeout" => {
                    timeout_ms = Some(value()?.parse().context("-timeout takes milliseconds")?);
                }
                "-r" => read_only = true,
                "-waitforconnection" => waits_for_connection = true,
                // The second is Kafka's name for it.
                "-client-configuration" | "-zk-tls-config-file" => {
                    from_files.extend(read_properties(value()?.as_ref())?);
                }
                other => match property(other) {
                    Some(property) => properties.push(property),
                    // The commands would go to the default server, and change its nodes.
                    None if other.trim_start_matches('-').to_lowercase().starts_with("server") => {
                        anyhow::bail!("unknown option {other:?}; write -server HOST:PORT");
                    }
                    None => tracing::warn!("the unknown option {other:?} is ignored"),
                },
            }
        }
        properties.extend(from_files);
        let mut options = ClientOptions::new(&properties)?;
        options.read_only = read_only;
        options.session_timeout = timeout_ms.map_or(options.session_timeout, Duration::from_millis);
        Ok(Self { server, options, waits_for_connection, command: arguments.collect() })
    }
}

fn property(flag: &str) -> Option<(String, String)> {
    flag.strip_prefix("-D").map(parse_property)
}
