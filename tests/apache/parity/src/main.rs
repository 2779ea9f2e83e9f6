//! The differential tester's command line.

use std::collections::hash_map::{Entry, HashMap};
use std::path::PathBuf;
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Result, ensure};
use clap::Parser;
use zoolet::Release;
use zoolet_parity::concurrency::race;
use zoolet_parity::differential::Pair;
use zoolet_parity::ensemble::{Processes, Program, Scenario};
use zoolet_parity::transcript::Transcript;
use zoolet_parity::{ApacheServers, Coverage, Profile, Servers, ZooletServers, generate};

/// Compares zoolet with Apache ZooKeeper. Needs a JDK and Maven, except to print a script.
#[derive(Parser)]
enum Command {
    /// Send both servers generated scripts, and shrink the first mismatch under each profile
    Compare(Compare),
    /// Write Apache's answers into transcripts
    Record {
        /// Scripts or transcripts [default: all in tests/apache/parity/transcripts]
        files: Vec<PathBuf>,
    },
    /// Write the answers of Apache ensembles into scenarios; see tests/long/record-ensemble
    RecordEnsemble {
        /// The jars that Apache's AdminServer needs
        #[arg(long)]
        admin_classpath: String,
        /// [default: all in tests/apache/parity/scenarios]
        files: Vec<PathBuf>,
    },
    /// Race clients against a server, and check the order of what they see
    Race(Race),
    /// Print the script that a seed stands for
    Script {
        #[command(flatten)]
        scripts: Scripts,
        /// The settings to write it for
        #[arg(long, default_value = "defaults", value_parser = Profile::named)]
        profile: &'static Profile,
    },
}

#[derive(clap::Args)]
struct Scripts {
    /// The seed of the first script; the next ones count up
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The length of a script
    #[arg(long, default_value_t = 1000)]
    steps: usize,
    /// The release of Apache, which zoolet emulates
    #[arg(long, default_value_t)]
    release: Release,
}

#[derive(clap::Args)]
struct Compare {
    /// Stop after at least this many requests, shared among the profiles
    #[arg(long, default_value_t = 100_000)]
    requests: u64,
    #[command(flatten)]
    scripts: Scripts,
    /// Repeatable [default: defaults, extended, skip-acl, login]
    #[arg(long = "profile", value_parser = Profile::named)]
    profiles: Vec<&'static Profile>,
    /// Compare Apache with a second Apache, to check the tester itself
    #[arg(long)]
    self_test: bool,
}

#[derive(clap::Args)]
struct Race {
    /// What the clients' choices follow from; their timing does not
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Sessions, each on a thread of its own
    #[arg(long, default_value_t = 16)]
    clients: usize,
    /// Batches of pipelined requests for each client
    #[arg(long, default_value_t = 2000)]
    bursts: usize,
    /// Race against Apache, to check the checker itself
    #[arg(long)]
    self_test: bool,
}

fn subject(profile: &Profile, self_test: bool) -> Result<Box<dyn Servers>> {
    Ok(match self_test {
        true => Box::new(ApacheServers::new(profile)?),
        false => Box::new(ZooletServers::new(profile)?),
    })
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Compare(options) => compare(options),
        Command::Record { files } => record(&files),
        Command::RecordEnsemble { admin_classpath, files } => {
            record_ensemble(&Program::Apache { admin_classpath }, &files)
        }
        Command::Race(Race { seed, clients, bursts, self_test }) => {
            let mut servers = subject(Profile::named("defaults")?, self_test)?;
            let history = race(servers.fresh()?, seed, clients, bursts)?;
            history.check()?;
            println!("{}: every promise was kept", history.counts());
            Ok(())
        }
        Command::Script { scripts, profile } => {
            let profile = profile.on(scripts.release);
            println!(
                "profile {profile}\n{}",
                generate(profile, scripts.seed, scripts.steps).join("\n")
            );
            Ok(())
        }
    }
}

fn compare(mut options: Compare) -> Result<()> {
    if options.profiles.is_empty() {
        options.profiles.extend(Profile::clockless());
    }
    let started = Instant::now();
    let runs: Vec<_> = thread::scope(|scope| {
        let options = &options;
        let spawn = |profile: &&Profile| {
            let profile = profile.on(options.scripts.release);
            scope.spawn(move || compare_under(profile, options))
        };
        let threads: Vec<_> = options.profiles.iter().map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().expect("no panic")).collect()
    });
    let mut total = Coverage::default();
    let mut failures = Vec::new();
    for run in runs {
        match run {
            Ok(coverage) => total.merge(&coverage),
            Err(error) => failures.push(format!("{error:#}")),
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    let Coverage { requests, events, .. } = total;
    println!(
        "\n{total}\n\n{requests} requests and {events} events in {:.0?}: no mismatch",
        started.elapsed()
    );
    Ok(())
}

fn compare_under(profile: &Profile, options: &Compare) -> Result<Coverage> {
    let mut subject = subject(profile, options.self_test)?;
    let mut pair = Pair { reference: &mut ApacheServers::new(profile)?, subject: &mut *subject };
    let share = options.requests.div_ceil(options.profiles.len() as u64);
    pair.run(profile, options.scripts.seed, options.scripts.steps, share)
}

fn record(files: &[PathBuf]) -> Result<()> {
    let transcripts = match files {
        [] => Transcript::recorded()?,
        files => files.iter().map(|file| Transcript::read(file)).collect::<Result<_>>()?,
    };
    let mut jvms = HashMap::new();
    for transcript in transcripts {
        let apache = match jvms.entry(transcript.profile) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(ApacheServers::new(transcript.profile)?),
        };
        let text = transcript.replay(apache)?;
        if text != transcript.text {
            fs::write(&transcript.path, text)?;
            println!("changed {}", transcript.path.display());
        }
    }
    Ok(())
}

fn record_ensemble(apache: &Program, files: &[PathBuf]) -> Result<()> {
    let scenarios = match files {
        [] => Scenario::recorded()?,
        files => files.iter().map(|file| Scenario::read(file)).collect::<Result<_>>()?,
    };
    for scenario in scenarios {
        let text = scenario.replay(&mut Processes::start(&scenario.layout, apache)?)?;
        if text != scenario.transcript.text {
            fs::write(&scenario.transcript.path, text)?;
            println!("changed {}", scenario.transcript.path.display());
        }
    }
    Ok(())
}
