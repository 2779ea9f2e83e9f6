//! The variables of the official `zookeeper` image.

use anyhow::Result;

use super::environment::{Environment, Setting};

pub const CONF_DIR: &str = "/conf";
pub const ID: &str = "ZOO_MY_ID";

pub const VARIABLES: &[(&str, &str)] = &[
    ("ZOO_DATA_DIR", "dataDir"),
    ("ZOO_DATA_LOG_DIR", "dataLogDir"),
    ("ZOO_PORT", "clientPort"),
    ("ZOO_TICK_TIME", "tickTime"),
    ("ZOO_INIT_LIMIT", "initLimit"),
    ("ZOO_SYNC_LIMIT", "syncLimit"),
    ("ZOO_STANDALONE_ENABLED", "standaloneEnabled"),
    ("ZOO_MAX_CLIENT_CNXNS", "maxClientCnxns"),
    ("ZOO_AUTOPURGE_PURGEINTERVAL", "autopurge.purgeInterval"),
    ("ZOO_AUTOPURGE_SNAPRETAINCOUNT", "autopurge.snapRetainCount"),
    ("ZOO_ADMINSERVER_ENABLED", "admin.enableServer"),
    ("ZOO_4LW_COMMANDS_WHITELIST", "4lw.commands.whitelist"),
];

pub fn defaults(environment: &Environment) -> Result<Vec<Setting>> {
    let mut defaults = vec![("dataDir", "/data"), ("dataLogDir", "/datalog"), ("tickTime", "2000")];
    // The other images' limits are zoolet's own.
    if server_lines(environment)?.is_some() {
        defaults.extend([("initLimit", "5"), ("syncLimit", "2")]);
    }
    Ok(Setting::defaults(&defaults))
}

/// Bitnami's image has the same variable, as a bare list of hosts.
fn server_lines(environment: &Environment) -> Result<Option<String>> {
    Ok(environment.get("ZOO_SERVERS")?.filter(|lines| lines.contains('=')))
}

pub fn settings(environment: &Environment) -> Result<Vec<Setting>> {
    let mut settings = environment.settings(VARIABLES)?;
    settings.extend(words("ZOO_SERVERS", &server_lines(environment)?.unwrap_or_default()));
    settings.extend(words("ZOO_CFG_EXTRA", &environment.get("ZOO_CFG_EXTRA")?.unwrap_or_default()));
    Ok(settings)
}

/// The image writes each word as a line of the zoo.cfg, quotes and all. Apache then passes over a
/// key that it does not know, so to guess at what was meant could open what Apache keeps closed.
fn words(source: &str, text: &str) -> Vec<Setting> {
    let lines = (1..).zip(text.split_whitespace()).filter_map(|(number, word)| {
        let pair = word.split_once(['=', ':']).filter(|_| !word.starts_with(['"', '\'', '#']));
        if pair.is_none() {
            // The word itself may hold a password.
            tracing::warn!(
                "{source}: word {number} is not a bare KEY=VALUE, so it has no effect, as in the \
                 official image. Leave out quotes, and any space within a value"
            );
        }
        pair.map(|(key, value)| Setting::new(source, key, value))
    });
    lines.collect()
}
