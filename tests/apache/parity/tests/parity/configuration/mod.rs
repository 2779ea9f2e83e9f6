//! The configuration differential: zoolet and Apache are started with the same zoo.cfg and `-D`
//! flags, and must agree on whether to start and on what a client then sees.

mod apache;
mod cases;
mod observe;

use std::collections::BTreeSet;
use std::path::Path;

use apache::{Jvm, Launcher};
use cases::Case;
use observe::{Observations, observe};
use zoolet::{Config, Server};

/// The part that runs unless the variable `PART` names another.
const CI_PART: &str = "1/13";

/// A server that fails to start leaves threads behind, so the JVM is replaced now and then.
const BATCHES_PER_JVM: usize = 200;

/// What was seen, or why the server refused to start.
type Outcome = Result<Observations, String>;

fn on_zoolet(case: &Case) -> Outcome {
    let directory = tempfile::tempdir().unwrap();
    let start = |directory: &Path| -> anyhow::Result<Server> {
        let launch = case.write(directory);
        let mut config = Config::from_file(&launch.zoo_cfg)?;
        for (name, value) in &launch.properties {
            config = config.java_property(name, value)?;
        }
        Ok(Server::with_config(config)?)
    };
    let server = start(directory.path()).map_err(|error| error.to_string())?;
    Ok(observe(server.address(), directory.path()))
}

fn difference(apache: &Outcome, zoolet: &Outcome) -> Option<String> {
    match (apache, zoolet) {
        (Err(_), Err(_)) => None,
        (Ok(_), Err(_)) => Some("only Apache starts".into()),
        (Err(_), Ok(_)) => Some("only zoolet starts".into()),
        (Ok(apache), Ok(zoolet)) => {
            let names: BTreeSet<_> = apache.keys().chain(zoolet.keys()).collect();
            let differing = names.into_iter().filter(|&name| apache.get(name) != zoolet.get(name));
            let names: Vec<_> = differing.map(String::as_str).collect();
            (!names.is_empty()).then(|| format!("differs in {}", names.join(", ")))
        }
    }
}

/// Pairs of a case's name and how it differs.
fn known_differences() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("../../../configuration/differences.txt").lines();
    let entries = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    entries.map(|line| line.split_once(" => ").expect(line))
}

fn known_difference(name: &str) -> Option<&'static str> {
    known_differences().find(|(known, _)| *known == name).map(|(_, difference)| difference)
}

#[test]
fn each_known_difference_names_a_case() {
    let names: BTreeSet<_> = cases::all().iter().map(Case::name).collect();
    for (name, _) in known_differences() {
        assert!(names.contains(name), "{name}");
    }
}

#[derive(Debug, Default)]
struct Tally {
    cases: usize,
    apache_starts: usize,
    differences: usize,
    surprises: usize,
}

/// Tries the whole batch at once. Unless both servers start and agree, tries each half of it.
fn compare(batch: &[Case], jvm: &mut Jvm, tally: &mut Tally) {
    let (case, directory) = (Case::joined(batch), tempfile::tempdir().unwrap());
    let launch = case.write(directory.path());
    let apache = jvm.with_server(&launch, |address| observe(address, directory.path()));
    let zoolet = on_zoolet(&case);
    let found = difference(&apache, &zoolet);
    if batch.len() > 1 && (found.is_some() || apache.is_err()) {
        return batch.chunks(batch.len().div_ceil(2)).for_each(|half| compare(half, jvm, tally));
    }
    tally.cases += batch.len();
    tally.apache_starts += if apache.is_ok() { batch.len() } else { 0 };
    tally.differences += usize::from(found.is_some());
    let name = case.name();
    if found.as_deref() != known_difference(&name) {
        tally.surprises += 1;
        let found = found.unwrap_or("the same".into());
        println!("{name} => {found}\n    Apache: {apache:?}\n    zoolet: {zoolet:?}");
    }
}

/// `PART=i/n` runs every n-th batch, from the i-th on. `KEY=text` runs the cases that hold the text.
#[test]
#[ignore = "needs a JDK and Maven: run tests/apache/parity/suite"]
fn zoolet_reads_settings_as_apache_does() {
    let part = std::env::var("PART").unwrap_or(CI_PART.into());
    let (first, step) = part.split_once('/').expect("PART=i/n");
    let (first, step): (usize, usize) = (first.parse().unwrap(), step.parse().unwrap());
    let key = std::env::var("KEY").unwrap_or_default();
    let chosen = cases::all().into_iter().filter(|case| case.name().contains(&key));
    let batches = cases::batches(chosen, |case| known_difference(&case.name()).is_some());
    let batches: Vec<_> = batches.into_iter().skip(first - 1).step_by(step).collect();

    let (launcher, mut tally) = (Launcher::build(), Tally::default());
    for batches in batches.chunks(BATCHES_PER_JVM) {
        let mut jvm = launcher.start_jvm();
        batches.iter().for_each(|batch| compare(batch, &mut jvm, &mut tally));
    }
    println!("{tally:?}");
    assert!(tally.apache_starts > 0, "Apache never started");
    assert_eq!(tally.surprises, 0, "cases that are not as configuration/differences.txt says");
}
