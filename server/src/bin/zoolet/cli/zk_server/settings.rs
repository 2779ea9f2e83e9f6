//! A zoo.cfg or the images' variables, and the JVM's flags, gathered into a `Config`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use zoolet::{Config, ConfigError};

use super::environment::{Environment, Setting};
use super::{bitnami, confluent, official};

/// The images write a zoo.cfg from their variables only where none is mounted. The JVM's flags and
/// the SASL users live outside that file, so they always count.
pub fn configure(environment: &Environment, file: Option<&Path>) -> Result<Config> {
    let config = match file {
        Some(file) => Config::from_file(file)?,
        None => from_variables(environment)?,
    };
    let config = bitnami::add_users(config, environment)?;
    // So that the nodes outlast a container of which only /data is kept. Any other setting beats this.
    let config = config.java_property("zoolet.snapshotAtStartAndStop", "true")?;
    apply(config, environment.java_properties()?, Config::java_property)
}

fn from_variables(environment: &Environment) -> Result<Config> {
    let settings = [
        official::defaults(environment)?,
        confluent::settings(environment)?,
        bitnami::settings(environment)?,
        official::settings(environment)?,
    ]
    .concat();
    refuse_mistyped_directories(&settings)?;
    let has_port = names_a_client_port(&settings);
    let config = apply(Config::apache_defaults(), settings, Config::file_entry)?;
    if has_port || confluent::is_secure_only(environment)? {
        return Ok(config);
    }
    Ok(config.file_entry("clientPort", "2181")?)
}

/// Which server line is this member's is not known until `myid` has been written.
fn names_a_client_port(settings: &[Setting]) -> bool {
    settings.iter().any(|Setting { key, value, .. }| {
        key == "clientPort" || key.starts_with("server.") && value.contains(';')
    })
}

/// The image's default would stand in for such a key, and the data would miss the user's volume.
fn refuse_mistyped_directories(settings: &[Setting]) -> Result<()> {
    for Setting { source, key, value } in settings {
        let letters = key.trim_start_matches("zookeeper.").replace(['.', '_', '-'], "");
        for meant in ["dataDir", "dataLogDir"] {
            let in_force = settings.iter().rfind(|setting| setting.key == meant);
            let is_in_force = in_force.is_some_and(|setting| setting.value == *value);
            if key != meant && letters.eq_ignore_ascii_case(meant) && !is_in_force {
                bail!("{source}: {key}: unknown key, so {value} would stay unused; write {meant}");
            }
        }
    }
    Ok(())
}

fn apply(
    config: Config,
    settings: Vec<Setting>,
    set: fn(Config, String, String) -> Result<Config, ConfigError>,
) -> Result<Config> {
    settings.into_iter().try_fold(config, |config, Setting { source, key, value }| {
        set(config, key, value).context(source)
    })
}
