//! Classic mistakes. Each program checks an invariant, and knows nothing of any fault.

use std::cell::Cell;
use std::pin::pin;
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use zookeeper_client::{Client, CreateMode, Error, SessionState};
use zoolet::explore::{Explorer, FaultKind, FindingKind};
use zoolet::{Config, JournalFilter, Server};
use zoolet_test_support::PATIENCE;

use crate::client::{block_on, connect, is_lost, open, persist};
use crate::{explorer, quick_explorer};

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Buggy,
    Corrected,
}

type Program = fn(&Server, Version);

/// A create whose reply is lost may have been applied.
pub fn queue_one_job(server: &Server, version: Version) {
    block_on(async {
        let (mut client, mut is_retry) = (connect(server).await, false);
        persist(server, &mut client, async |client| {
            if std::mem::replace(&mut is_retry, true) && version == Version::Corrected {
                client.sync("/").await?;
                if client.list_children("/").await?.iter().any(|name| name.starts_with("job-")) {
                    return Ok(());
                }
            }
            client.create("/job-", b"", &open(CreateMode::PersistentSequential)).await.map(drop)
        })
        .await;
        let names = persist(server, &mut client, async |it| it.list_children("/").await).await;
        assert_eq!(names.iter().filter(|name| name.starts_with("job-")).count(), 1, "jobs");
    });
}

/// A job may come between the look at the queue and the watch on it.
fn wait_for_a_job(server: &Server, version: Version) {
    let has_job = |names: &[String]| names.iter().any(|name| name == "job");
    let seen_empty = OnceLock::new();
    let consume = async |client: &Client| {
        while !has_job(&client.list_children("/").await?) {
            seen_empty.get_or_init(|| server.journal(&JournalFilter::default()).unwrap().len());
            let (names, watcher) = client.list_and_watch_children("/").await?;
            if version == Version::Buggy || !has_job(&names) {
                watcher.changed().await;
            }
        }
        Ok(())
    };
    let produce = async |client: &Client| match client
        .create("/job", b"", &open(CreateMode::Persistent))
        .await
    {
        Ok(_) | Err(Error::NodeExists) => Ok(()),
        Err(error) => Err(error),
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            // The job comes once the consumer has asked for its watch, so a clean run never hangs.
            let asked = JournalFilter::default().op("getChildren").after(*seen_empty.wait() as u64);
            server.wait_for_journal(&asked, PATIENCE).unwrap();
            block_on(async { persist(server, &mut connect(server).await, produce).await });
        });
        block_on(async { persist(server, &mut connect(server).await, consume).await });
    });
}

/// A leader that has lost its connection may have lost its session too.
fn lead_in_turn(server: &Server, version: Version) {
    let working = Cell::new(0);
    let lead = async |client: &Client| {
        take_lead(client).await?;
        let mut report = pin!(async {
            loop {
                match client.set_data("/", b"done", None).await {
                    Err(error) if is_lost(&error) => {}
                    outcome => return outcome.map(drop),
                }
            }
        });
        let mut session = client.state_watcher();
        loop {
            let may_work = match version {
                Version::Buggy => !session.state().is_terminated(),
                Version::Corrected => session.state() == SessionState::SyncConnected,
            };
            working.set(working.get() + u32::from(may_work));
            assert!(working.get() <= 1, "two leaders work at once");
            let outcome = tokio::select! {
                biased;
                outcome = &mut report => Some(outcome),
                _ = session.changed() => None,
            };
            working.set(working.get() - u32::from(may_work));
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    };
    // Closing the session passes the lead on.
    let candidate = async |mut client| persist(server, &mut client, lead).await;
    block_on(async {
        let (first, second) = (connect(server).await, connect(server).await);
        tokio::join!(candidate(first), candidate(second));
    });
}

async fn take_lead(client: &Client) -> Result<(), Error> {
    loop {
        match client.create("/leader", b"", &open(CreateMode::Ephemeral)).await {
            Err(Error::NodeExists) => match client.check_and_watch_stat("/leader").await? {
                (Some(stat), _) if stat.ephemeral_owner == client.session_id().0 => return Ok(()),
                (Some(_), watcher) => drop(watcher.changed().await),
                (None, _) => {}
            },
            outcome => return outcome.map(drop),
        }
    }
}

/// Another client's write may not have reached the reader's member yet.
fn read_after_being_told(server: &Server, version: Version) {
    block_on(async {
        let (mut reader, mut writer) = (connect(server).await, connect(server).await);
        persist(server, &mut writer, async |client| client.set_data("/", b"new", None).await).await;
        let read = async |client: &Client| {
            if version == Version::Corrected {
                client.sync("/").await?;
            }
            client.get_data("/").await
        };
        assert_eq!(persist(server, &mut reader, read).await.0, b"new");
    });
}

/// Finds the bug, and replays the finding 20 times. Returns the plan, in words.
fn find(explorer: Explorer, program: Program, kind: FindingKind) -> String {
    let test = move |server: &Server| program(server, Version::Buggy);
    // What follows an outage or a pair of faults may depend on which client is back first.
    let explorer = explorer.max_faults(1).skip(FaultKind::Outage);
    // A pause is real time, so this is one that a busy machine will not use up.
    let explorer = explorer.pause(Duration::from_secs(1));
    let report = explorer.clone().fail_fast().run(test).unwrap();
    println!("{report}");
    let finding = report.findings().first().expect("a finding");
    assert_eq!(finding.kind(), kind);

    let replay = explorer.replay(finding.plan().clone());
    thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| {
                let again = replay.run(test).unwrap();
                assert_eq!(again.findings().first().map(|it| it.kind()), Some(kind), "{again}");
            });
        }
    });
    finding.plan().to_string()
}

/// The corrected version must come out clean, while `meanwhile` looks at the buggy one.
fn assert_clean(explorer: Explorer, program: Program, meanwhile: impl FnOnce() + Send) -> String {
    thread::scope(|scope| {
        scope.spawn(meanwhile);
        let report = explorer.run(move |server| program(server, Version::Corrected)).unwrap();
        println!("{report}");
        assert!(report.findings().is_empty() && report.is_complete());
        report.to_string()
    })
}

#[test]
fn a_retried_sequential_create() {
    let report = assert_clean(explorer(), queue_one_job, || {
        let plan = find(quick_explorer(), queue_one_job, FindingKind::WrongResult);
        assert_eq!(plan, "disconnect after create /job-");
    });
    for covered in ["disconnect", "expiry", "outage", "silence", "combined"] {
        assert!(report.contains(&format!(" {covered}")), "{covered}");
    }
}

#[test]
fn a_lost_wake_up() {
    assert_clean(quick_explorer(), wait_for_a_job, || {
        let explorer = quick_explorer().skip(FaultKind::Expiry).skip(FaultKind::Disconnect);
        // On a busy machine, a client with a short session gives a held request up, and looks again.
        let explorer =
            explorer.config(Config::default().set("minSessionTimeout", "20000").unwrap());
        let plan =
            find(explorer.hang_after(Duration::from_secs(4)), wait_for_a_job, FindingKind::Hang);
        assert!(plan.starts_with("hold "), "{plan}");
    });
}

#[test]
fn a_leader_that_works_while_suspended() {
    let with_partitions = explorer().skip(FaultKind::LongDisconnect).skip(FaultKind::Silence);
    assert_clean(with_partitions.max_faults(1), lead_in_turn, || {
        // This client gives its session up after 7/5 of the timeout, so the bug shows for only 2/5.
        let explorer = quick_explorer().session_timeout(Duration::from_secs(6));
        let plan = find(explorer, lead_in_turn, FindingKind::WrongResult);
        assert!(plan.starts_with("expiry "), "{plan}");
    });
}

#[test]
fn a_read_without_sync() {
    let on_ensemble = quick_explorer().config(Config::default().ensemble(3));
    let report = assert_clean(on_ensemble.clone(), read_after_being_told, || {
        let plan = find(on_ensemble, read_after_being_told, FindingKind::WrongResult);
        assert_eq!(plan, "lag before setData /");
    });
    assert!(["lag", "failover", "election"].iter().all(|covered| report.contains(covered)));
}
