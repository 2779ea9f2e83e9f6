//! The flags of an exploration, whether its test is a command or belongs to an adapter.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};
use zoolet::Config;
use zoolet::explore::{Explorer, FaultKind, Plan, Report, Shard};

use crate::cli::options::{ServerOptions, parse_duration};
use crate::cli::run::random_token;

#[derive(Args)]
pub struct ExploreOptions {
    /// End the search after this long, such as 90s or 10m [default: when the first pass has
    /// finished and 120s have passed]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<Duration>,

    /// Rule these kinds of fault out
    #[arg(long, value_name = "FAULT", value_delimiter = ',')]
    skip: Vec<FaultKind>,

    /// Begin no fault at the paths that fit GLOB, such as '/setup/**' (repeatable)
    #[arg(long, value_name = "GLOB")]
    skip_path: Vec<String>,

    /// Let the test fail with the connection or session error that a fault has given it
    #[arg(long)]
    allow_errors: bool,

    /// Let an assertion fail after an expiry has taken a lock from its holder, unless the checker
    /// has an error
    #[arg(long)]
    allow_lost_locks: bool,

    /// Stop at the first wrong result or hang
    #[arg(long)]
    fail_fast: bool,

    /// Put at most this many faults in one run [default: 2]
    #[arg(long, value_name = "N")]
    max_faults: Option<usize>,

    /// Try this many of the messages that repeat one another, as in a loop [default: 1]
    #[arg(long, value_name = "N")]
    repeats: Option<usize>,

    /// Call it a hang when the test goes on this long after its last fault [default: 5s and a few
    /// clean runs]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    hang_after: Option<Duration>,

    /// Give clients this long to react to each step of a fault [default: a tenth of a clean run,
    /// from 10ms to 200ms]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pause: Option<Duration>,

    /// Grant sessions at most this timeout in the runs whose fault must outlast one. A search
    /// confirms their failures with the timeouts that the clients ask for [default: 2s, or down to 600ms
    /// for a quick test with one job]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    session_timeout: Option<Duration>,

    /// Run only this part of the search, such as 2/3, so that machines can share it
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    /// Note each harmless plan in FILE, and pass over those that it has already. Delete it when the
    /// code changes
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    resume: Option<PathBuf>,

    /// Run only the plan in FILE
    #[arg(long, value_name = "FILE", env = "ZOOLET_REPLAY", value_hint = ValueHint::FilePath)]
    replay: Option<PathBuf>,

    /// Write each finding's files to DIR
    #[arg(long, value_name = "DIR", default_value = "zoolet-findings", value_hint = ValueHint::DirPath)]
    out: PathBuf,

    #[command(flatten)]
    server: ServerOptions,
}

/// The exploration's server flags, over which a test lays its own.
pub struct ServerTemplate {
    options: ServerOptions,
    /// What the controls need on a server with no further flags.
    pub token: Option<String>,
}

impl ServerTemplate {
    /// With the token that its controls need. As under `zoolet run`, they need one only if the user
    /// gave one, or they would be off without it.
    pub fn config_with(&self, own: Option<&ServerOptions>) -> Result<(Config, Option<String>)> {
        let layers = || [&self.options].into_iter().chain(own);
        let file = layers().filter_map(|layer| layer.config.as_ref()).next_back();
        let base = file.map(Config::from_file).transpose()?.unwrap_or_default().throwaway();
        let base = base.control_listen((Ipv4Addr::LOCALHOST, 0).into());
        let config = layers().try_fold(base, |config, layer| layer.apply_flags(config))?;

        let mut addresses = layers().flat_map(|it| it.listen.iter().chain(&it.control_listen));
        let is_open = file.is_none() && addresses.all(|address| address.ip().is_loopback());
        let token = match layers().filter_map(|layer| layer.control_token.clone()).next_back() {
            None if !is_open => Some(self.token.clone().map_or_else(random_token, Ok)?),
            given => given,
        };
        Ok((token.iter().fold(config, Config::control_token), token))
    }
}

impl ExploreOptions {
    pub fn to_explorer(&self) -> Result<(Explorer, ServerTemplate)> {
        let ServerOptions { listen, control_listen, data_dir, .. } = &self.server;
        ensure!(
            listen.is_empty() && control_listen.is_none() && data_dir.is_none(),
            "each run has a server in memory on free ports, so --listen, --control-listen, \
             --data-dir and their variables do not apply"
        );
        let template = ServerTemplate { options: self.server.clone(), token: None };
        let (config, token) = template.config_with(None)?;

        let mut explorer = Explorer::default().config(config);
        explorer = self.time_limit.into_iter().fold(explorer, Explorer::time_limit);
        explorer = self.skip.iter().copied().fold(explorer, Explorer::skip);
        explorer = self.skip_path.iter().fold(explorer, Explorer::skip_path);
        explorer = self.max_faults.into_iter().fold(explorer, Explorer::max_faults);
        explorer = self.repeats.into_iter().fold(explorer, Explorer::repeats);
        explorer = self.hang_after.into_iter().fold(explorer, Explorer::hang_after);
        explorer = self.pause.into_iter().fold(explorer, Explorer::pause);
        explorer = self.session_timeout.into_iter().fold(explorer, Explorer::session_timeout);
        explorer = self.shard.into_iter().fold(explorer, Explorer::shard);
        explorer = self.resume.iter().fold(explorer, Explorer::resume);
        if self.allow_errors {
            explorer = explorer.allow_errors();
        }
        if self.allow_lost_locks {
            explorer = explorer.allow_lost_locks();
        }
        if self.fail_fast {
            explorer = explorer.fail_fast();
        }
        let plan = self.replay.as_ref().map(Plan::from_file).transpose()?;
        Ok((
            plan.into_iter().fold(explorer, Explorer::replay),
            ServerTemplate { token, ..template },
        ))
    }

    /// The report is still worth showing if this fails.
    pub fn save(&self, explorer: &Explorer, report: &mut Report) {
        if self.replay.is_none()
            && let Err(error) = explorer.save(report, &self.out)
        {
            crate::cli::report(&error.into());
        }
    }
}
