//! When snapshots are written, and which files resets leave.

use std::path::PathBuf;

use zoolet_protocol::Zxid;
use zoolet_test_support::requests::set_data;

use super::driver::{Driver, config, directory, facts, recover};
use super::simulated_disk::SimulatedDisk;
use crate::config::StorageConfig;
use zoolet_state::Tree;

fn snapshots(disk: &SimulatedDisk) -> Vec<Zxid> {
    directory(disk).snapshots().unwrap().iter().map(|file| file.zxid).collect()
}

#[test]
fn the_size_of_the_log_counts_across_restarts() {
    let disk = SimulatedDisk::default();
    let config = StorageConfig { snap_log_bytes: Some(40_000), ..config(1000) };
    for expected in [1, 2, 2, 3] {
        let mut driver = Driver::open(&disk, &config, 1);
        driver.settle();
        driver.send(&set_data("/", &[1; 23_000]));
        driver.batch(0).unwrap();
        driver.close();
        assert_eq!(snapshots(&disk).len(), expected);
    }
}

#[test]
fn a_start_and_a_stop_write_a_snapshot_if_asked_and_if_anything_is_new() {
    let disk = SimulatedDisk::default();
    let mut driver = Driver::open(&disk, &config(1000), 1);
    let at_start = driver.batch(10).unwrap();
    driver.close();

    let config = StorageConfig { snapshot_at_start_and_stop: true, ..config(1000) };
    let mut driver = Driver::open(&disk, &config, 2);
    let at_stop = driver.batch(10).unwrap();
    let history = driver.close();
    assert_eq!(snapshots(&disk), [Zxid(0), at_start, at_stop]);

    let mut files = disk.files();
    Driver::open(&disk, &config, 3).close();
    assert_eq!(disk.files(), files);
    files.retain(|path, _| !path.starts_with("/logs"));
    assert_eq!(facts(&recover(&SimulatedDisk::holding(files)).unwrap()), facts(&history[&at_stop]));
}

#[test]
fn a_thousand_resets_leave_three_and_all_that_was_there_before() {
    let disk = SimulatedDisk::holding([("/data/snapshot.5.bak".into(), vec![1])].into());
    let mut driver = Driver::open(&disk, &config(4), 1);
    driver.batch(5).unwrap();
    driver.reset().unwrap();
    driver.batch(2).unwrap();
    driver.close();
    let before = disk.files();

    let mut driver = Driver::open(&disk, &config(4), 2);
    for _ in 0..1000 {
        driver.reset().unwrap();
        driver.batch(5).unwrap();
    }
    let (last, history) = (driver.state.zxid(), driver.close());
    let after = disk.files();
    assert!(before.iter().all(|(path, bytes)| after.get(path) == Some(bytes)));
    // For each reset: its snapshot, a log, a snapshot for `snapCount`, and the log of the expiries.
    assert!(after.len() <= before.len() + 3 * 4, "{:?}", after.keys());
    assert_eq!(facts(&recover(&disk).unwrap()), facts(&history[&last]));
}

#[test]
fn a_staged_snapshot_that_is_never_installed_goes() {
    let disk = SimulatedDisk::default();
    let driver = Driver::open(&disk, &config(1000), 1);
    driver.settle();
    let names = |disk: &SimulatedDisk| disk.files().into_keys().collect::<Vec<PathBuf>>();
    let (before, stager) = (names(&disk), driver.log.storage.stager());
    let staged = [(); 2].map(|()| stager.stage(&Tree::initial()).unwrap());
    assert_eq!(names(&disk).len(), before.len() + 2);

    let after_kill = SimulatedDisk::holding(disk.files());
    Driver::open(&after_kill, &config(1000), 1).close();
    assert_eq!(names(&after_kill), before);
    drop(staged);
    assert_eq!(names(&disk), before);
}

#[test]
fn a_long_run_that_purges_its_own_files_keeps_three_snapshots_and_all_that_was_there_before() {
    let config = StorageConfig { purges_own_files: true, ..config(4) };
    let disk = SimulatedDisk::default();
    let mut driver = Driver::open(&disk, &config, 1);
    driver.batch(2).unwrap();
    driver.close();
    let before = disk.files();

    let mut driver = Driver::open(&disk, &config, 2);
    for _ in 0..30 {
        driver.settle();
        driver.batch(10).unwrap();
    }
    driver.settle();
    let last = driver.batch(1).unwrap();
    let history = driver.close();
    let mut files = disk.files();
    assert!(files.len() <= before.len() + 6, "{:?}", files.keys());
    let is_data = |path: &&PathBuf| !path.ends_with("zoolet-no-log-after");
    assert!(before.keys().filter(is_data).all(|path| files.contains_key(path)));

    // Each of the three leads to the same tree.
    for snapshot in directory(&disk).snapshots().unwrap().iter().rev().take(3) {
        let state = recover(&SimulatedDisk::holding(files.clone())).unwrap();
        assert_eq!(facts(&state), facts(&history[&last]));
        files.remove(&snapshot.path);
    }
}
