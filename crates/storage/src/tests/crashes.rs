//! Power loss, a killed process and a failing disk lose nothing that clients were told.

use std::time::Duration;

use fastrand::Rng;
use zoolet_protocol::Zxid;
use zoolet_test_support::requests::set_data;

use super::driver::{Driver, History, config, facts, recover};
use super::simulated_disk::SimulatedDisk;
use crate::config::{Compression, StorageConfig};
use zoolet_state::{Snapshot, Tree};

/// `ZOOLET_POWER_LOSS_SEEDS` asks for a longer run.
#[test]
fn power_loss_keeps_every_acknowledged_write() {
    let seeds = std::env::var("ZOOLET_POWER_LOSS_SEEDS").map_or(20, |text| text.parse().unwrap());
    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        let config = StorageConfig {
            preallocate_bytes: rng.choice([0, 2000]).unwrap(),
            purge_interval: rng.bool().then_some(Duration::from_secs(3600)),
            purges_own_files: rng.bool(),
            compression: rng.choice([Compression::None, Compression::Snappy]).unwrap(),
            ..config(rng.u64(10..80))
        };
        let mut disk = SimulatedDisk::default();
        let mut history = History::from([(Zxid(0), Snapshot::fresh())]);
        let mut acknowledged = Zxid(0);
        for _ in 0..8 {
            disk.fail(rng.usize(..70), usize::MAX);
            if let Ok(mut driver) = Driver::try_open(&disk, &config, rng.u64(..)) {
                // Clients can read whatever was recovered.
                acknowledged = run_until_failure(&mut driver, &mut rng);
                history.append(&mut driver.log.history);
            }
            // Otherwise only the process has died, and the next one finds the cache as it was.
            if rng.u8(..3) > 0 {
                disk = disk.after_power_loss(&mut rng);
            }
            let found = recover(&disk).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            assert!(found.zxid >= acknowledged, "seed {seed}: {acknowledged} is lost");
            assert_eq!(facts(&found), facts(&history[&found.zxid]), "seed {seed}");
        }
    }
}

/// Returns the last zxid that a client could have seen.
fn run_until_failure(driver: &mut Driver, rng: &mut Rng) -> Zxid {
    let mut acknowledged = driver.state.zxid();
    // A failure to remove an old file is only a warning, so not every run ends in one.
    for _ in 0..100 {
        let outcome = match rng.u8(..15) {
            0 => driver.reset().ok(),
            _ => driver.batch(rng.usize(1..20)).ok(),
        };
        let Some(zxid) = outcome else { return acknowledged };
        acknowledged = zxid;
    }
    acknowledged
}

#[test]
fn one_failed_operation_ends_all_acknowledgements_and_names_its_cause() {
    for operation in 0..60 {
        let (disk, mut rng) = (SimulatedDisk::default(), Rng::with_seed(1));
        let mut driver = Driver::open(&disk, &config(20), 1);
        driver.batch(1).unwrap();
        driver.settle();
        disk.fail(operation, 1);
        let acknowledged = run_until_failure(&mut driver, &mut rng);
        if driver.log.storage.reporter.health().is_ok() {
            // A failure to stage a reset, or to remove an old file, leaves the log sound.
            driver.batch(5).unwrap();
            continue;
        }
        assert!(driver.batch(5).is_err() && driver.reset().is_err());
        let message = driver.log.storage.close().unwrap_err().to_string();
        assert!(message.starts_with("cannot ") && message.ends_with(": no storage space"));

        let found = recover(&disk.after_power_loss(&mut rng)).unwrap();
        assert!(found.zxid >= acknowledged, "operation {operation}");
        assert_eq!(facts(&found), facts(&driver.log.history[&found.zxid]));
    }
}

#[test]
fn without_force_sync_only_closing_syncs_the_log() {
    let disk = SimulatedDisk::default();
    let mut driver = Driver::open(&disk, &StorageConfig { force_sync: false, ..config(1000) }, 1);
    let zxid = driver.batch(20).unwrap();
    let always_survives = || {
        let mut outcomes = (0..20).map(|seed| disk.after_power_loss(&mut Rng::with_seed(seed)));
        outcomes.all(|disk| recover(&disk).is_ok_and(|found| found.zxid == zxid))
    };
    assert_eq!(recover(&disk).unwrap().zxid, zxid);
    assert!(!always_survives());
    driver.close();
    assert!(always_survives());
}

#[test]
fn the_parent_of_the_directory_is_synced_before_any_write_is_acknowledged() {
    let disk = SimulatedDisk::default();
    let mut driver = Driver::open(&disk, &config(1000), 1);
    driver.batch(1).unwrap();
    assert!(disk.has_synced("/"));
}

#[test]
fn a_stalled_disk_makes_a_backlog_and_no_call_waits() {
    let disk = SimulatedDisk::default();
    let mut driver = Driver::open(&disk, &config(1000), 1);
    let staged = driver.log.storage.stager().stage(&Tree::initial()).unwrap();
    let (stall, data) = (disk.stall(), vec![0; 1_000_000]);
    for written in 0..35 {
        assert_eq!(driver.log.storage.is_backlogged(), written == 34);
        driver.send(&set_data("/", &data));
        driver.log.storage.flush(&driver.state);
    }
    driver.log.storage.install(staged, Zxid(100));
    driver.log.storage.record_epoch(1);
    drop(stall);
    assert_eq!(driver.wait_for(Zxid(1 << 32)).unwrap(), Zxid(1 << 32));
    assert!(!driver.log.storage.is_backlogged());
}

#[test]
fn a_purge_keeps_the_newest_snapshots_and_the_logs_they_need() {
    let disk = SimulatedDisk::default();
    let mut driver = Driver::open(&disk, &config(10), 1);
    for _ in 0..6 {
        driver.settle();
        (0..10).for_each(|_| driver.send(&zoolet_test_support::requests::delete("/missing")));
        driver.batch(0).unwrap();
    }
    driver.close();
    assert_eq!(disk.files().len(), 13);

    let purging = StorageConfig { purge_interval: Some(Duration::from_secs(3600)), ..config(10) };
    Driver::open(&disk, &purging, 1).close();
    let names: Vec<_> = disk.files().into_keys().map(|path| path.display().to_string()).collect();
    let kept = "/data/snapshot.29 /data/snapshot.33 /data/snapshot.3d /logs/log.2a /logs/log.34";
    assert_eq!(names.join(" "), kept);
}
