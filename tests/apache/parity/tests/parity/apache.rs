use std::thread;

use zoolet_parity::concurrency::race;
use zoolet_parity::differential::Pair;
use zoolet_parity::transcript::Transcript;
use zoolet_parity::{ApacheServers, Coverage, Profile, Servers, ZooletServers};

const REQUESTS_PER_PROFILE: u64 = 10_000;

/// All that needs Apache under one profile, since each profile costs a JVM.
fn check(profile: &Profile) -> Coverage {
    let mut apache = ApacheServers::new(profile).unwrap();
    for transcript in Transcript::recorded().unwrap() {
        if transcript.profile == profile
            && let Some(difference) =
                transcript.difference(&transcript.replay(&mut apache).unwrap())
        {
            panic!("Apache no longer answers as recorded: {difference}");
        }
    }
    if profile.name == "defaults" {
        // The concurrency check must ask for nothing that Apache does not give.
        race(apache.fresh().unwrap(), 1, 4, 100).unwrap().check().unwrap();
    }
    let mut zoolet = ZooletServers::new(profile).unwrap();
    let mut pair = Pair { reference: &mut apache, subject: &mut zoolet };
    pair.run(profile, 1, 500, REQUESTS_PER_PROFILE).unwrap_or_else(|error| panic!("{error:#}"))
}

#[test]
#[ignore = "needs a JDK and Maven: run tests/apache/parity/suite"]
fn zoolet_and_the_transcripts_agree_with_apache() {
    let mut total = Coverage::default();
    thread::scope(|scope| {
        let spawn = |profile| scope.spawn(move || check(profile));
        for thread in Profile::clockless().map(spawn).collect::<Vec<_>>() {
            total.merge(&thread.join().unwrap());
        }
    });
    println!("\n{total}\n\n{} requests and {} events: no mismatch", total.requests, total.events);
}
