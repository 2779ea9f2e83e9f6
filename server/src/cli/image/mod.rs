//! `zoolet zk-server`: what the container image runs in place of Apache's `zkServer.sh`.

mod bitnami;
mod confluent;
mod environment;
mod health;
mod official;
#[cfg(test)]
mod tests;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use zoolet::Config;

use super::options::ServerOptions;
use super::serve::Serve;
use environment::{Environment, Setting, is_server_property};

/// Stand in for zkServer.sh in a container
///
/// This reads the variables of the official, Confluent and Bitnami ZooKeeper images, and the -D
/// settings in JVMFLAGS.
#[derive(Args)]
pub struct ZkServer {
    /// The directory that holds zoo.cfg, if there is one
    #[arg(long = "config", value_name = "DIR", env = "ZOO_CONF_DIR")]
    directory: Option<PathBuf>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Serve until interrupted
    StartForeground {
        /// A zoo.cfg
        file: Option<PathBuf>,
        #[command(flatten)]
        serve: Serve,
    },
    /// Exit 0 only if the server that these settings describe answers
    Status {
        /// A zoo.cfg
        file: Option<PathBuf>,
        #[command(flatten)]
        options: ServerOptions,
    },
}

impl ZkServer {
    pub fn execute(&self) -> Result<()> {
        match &self.action {
            Action::StartForeground { file, serve } => {
                serve.serve(self.to_config(file.as_deref(), &serve.options)?)
            }
            Action::Status { file, options } => {
                health::check(&self.to_config(file.as_deref(), options)?)
            }
        }
    }

    pub fn serves(&self) -> bool {
        matches!(self.action, Action::StartForeground { .. })
    }

    fn to_config(&self, named: Option<&Path>, options: &ServerOptions) -> Result<Config> {
        self.directories().into_iter().try_for_each(refuse_flags_in_scripts)?;
        let file = options.config.clone().or_else(|| self.find_file(named));
        options.apply(configure(&Environment::of_process(), file.as_deref())?)
    }

    fn directories(&self) -> Vec<&Path> {
        match &self.directory {
            Some(directory) => vec![directory],
            None => vec![official::CONF_DIR.as_ref(), bitnami::CONF_DIR.as_ref()],
        }
    }

    /// Like zkServer.sh, looks for a bare name in the directory first.
    fn find_file(&self, named: Option<&Path>) -> Option<PathBuf> {
        let name = named.unwrap_or("zoo.cfg".as_ref());
        let mut paths = self.directories().into_iter().map(|directory| directory.join(name));
        // A file that may be there but is out of reach must be an error, not "no file".
        paths.find(|path| path.try_exists().unwrap_or(true)).or(named.map(Into::into))
    }
}

/// Apache runs these scripts, and zoolet does not. They are where a JAAS file is often named.
fn refuse_flags_in_scripts(directory: &Path) -> Result<()> {
    for script in ["java.env", "zookeeper-env.sh"].map(|name| directory.join(name)) {
        let bytes = match std::fs::read(&script) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            read => read.with_context(|| format!("cannot read {}", script.display()))?,
        };
        let text = String::from_utf8_lossy(&bytes);
        let mut code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        ensure!(
            !code.any(|line| line.split("-D").skip(1).any(is_server_property)),
            "{} has -D settings for the server, but zoolet runs no such script: move them to \
             SERVER_JVMFLAGS",
            script.display(),
        );
    }
    Ok(())
}

/// The images write a zoo.cfg from their variables only where none is mounted. The JVM's flags and
/// the SASL users live outside that file, so they always count.
fn configure(environment: &Environment, file: Option<&Path>) -> Result<Config> {
    let config = match file {
        Some(file) => {
            tracing::info!("reading {}, in place of the image's variables", file.display());
            Config::from_file(file)?
        }
        None => from_variables(environment)?,
    };
    let config = bitnami::add_users(config, environment)?;
    apply(config, environment.java_properties()?)
}

fn from_variables(environment: &Environment) -> Result<Config> {
    let settings = [
        official::defaults(),
        confluent::settings(environment)?,
        bitnami::settings(environment)?,
        official::settings(environment)?,
    ];
    let config = apply(Config::apache_defaults(), settings.concat())?;
    if config.client_address().is_some() || confluent::is_secure_only(environment)? {
        return Ok(config);
    }
    Ok(config.set("clientPort", "2181")?)
}

fn apply(config: Config, settings: Vec<Setting>) -> Result<Config> {
    settings.into_iter().try_fold(config, |config, Setting { source, key, value }| {
        config.set(key, value).context(source)
    })
}
