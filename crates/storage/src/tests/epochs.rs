//! The epochs of a simulated ensemble, and the files in which Apache keeps them.

use std::path::Path;

use fastrand::Rng;
use zoolet_protocol::Zxid;
use zoolet_test_support::requests::set_data;

use super::driver::{Driver, config, facts, recover};
use super::simulated_disk::SimulatedDisk;
use crate::directory::{epoch_of, first_zxid_of};
use zoolet_state::Tree;

/// `acceptedEpoch` and `currentEpoch`.
fn stored(disk: &SimulatedDisk) -> [Option<u32>; 2] {
    let files = disk.files();
    ["/data/acceptedEpoch", "/data/currentEpoch"]
        .map(|path| Some(str::from_utf8(files.get(Path::new(path))?).unwrap().parse().unwrap()))
}

#[test]
fn a_log_goes_on_in_a_new_epoch_and_the_epoch_outlives_a_restart() {
    let disk = SimulatedDisk::default();
    let mut driver = Driver::open(&disk, &config(1000), 1);
    driver.batch(10).unwrap();
    assert_eq!((driver.log.storage.epoch(), stored(&disk)), (0, [None; 2]));
    driver.begin_epoch(2);
    let last = driver.batch(10).unwrap();
    assert_eq!(epoch_of(last), 2);
    driver.log.storage.record_epoch(5);
    assert_eq!(driver.wait_for(first_zxid_of(5)).unwrap(), first_zxid_of(5));
    let history = driver.close();

    assert_eq!(stored(&disk), [Some(5); 2]);
    assert_eq!(facts(&recover(&disk).unwrap()), facts(&history[&last]));
    assert_eq!(Driver::open(&disk, &config(1000), 1).log.storage.epoch(), 5);
}

#[test]
fn a_snapshot_may_be_named_for_the_start_of_an_epoch() {
    let disk = SimulatedDisk::default();
    let mut driver = Driver::open(&disk, &config(3), 1);
    driver.settle();
    (0..3).for_each(|_| driver.send(&set_data("/", b"old")));
    driver.begin_epoch(1);
    driver.send(&set_data("/", b"new"));
    let snapshot = driver.log.history[&first_zxid_of(1)].clone();
    let last = driver.batch(0).unwrap();
    let history = driver.close();

    let mut files = disk.files();
    files.retain(|path, _| path.starts_with("/logs"));
    let mut bytes = Vec::new();
    crate::snapshot::write(&snapshot, &mut bytes).unwrap();
    files.insert("/data/snapshot.100000000".into(), bytes);
    assert_eq!(facts(&recover(&SimulatedDisk::holding(files)).unwrap()), facts(&history[&last]));
}

#[test]
fn whenever_the_power_fails_an_apache_member_accepts_the_epochs() {
    for operation in 0..60 {
        let disk = SimulatedDisk::default();
        let mut driver = Driver::open(&disk, &config(1000), 1);
        driver.begin_epoch(1);
        driver.batch(3).unwrap();
        disk.fail(operation, usize::MAX);
        for epoch in 2..4 {
            driver.begin_epoch(epoch);
            let _ = driver.batch(3);
        }
        drop(driver);
        let disk = disk.after_power_loss(&mut Rng::with_seed(operation as u64));
        let [accepted, current] = stored(&disk);
        assert!(accepted >= current && current >= Some(epoch_of(recover(&disk).unwrap().zxid)));
    }
}

#[test]
fn the_epoch_files_keep_up_with_a_restored_tree_from_a_later_epoch() {
    let saved_by_an_editor = ("/data/currentEpoch".into(), "\u{feff}3\r\n".into());
    let disk = SimulatedDisk::holding([saved_by_an_editor].into());
    let mut driver = Driver::open(&disk, &config(1000), 1);
    assert_eq!(driver.log.storage.epoch(), 3);
    let staged = driver.log.storage.stager().stage(&Tree::initial()).unwrap();
    driver.log.storage.install(staged, Zxid(7 << 32 | 9));
    driver.wait_for(Zxid(7 << 32 | 9)).unwrap();
    assert_eq!(stored(&disk), [Some(7); 2]);
}

#[test]
fn a_new_epoch_does_not_hide_a_reset_whose_snapshot_is_damaged() {
    let disk = SimulatedDisk::default();
    let mut driver = Driver::open(&disk, &config(1000), 1);
    driver.batch(10).unwrap();
    let snapshot = format!("/data/snapshot.{:x}", driver.reset().unwrap().0);
    driver.begin_epoch(1);
    driver.batch(3).unwrap();
    driver.close();
    let mut files = disk.files();
    files.get_mut(Path::new(&snapshot)).unwrap().truncate(30);
    let message = recover(&SimulatedDisk::holding(files)).unwrap_err().to_string();
    assert!(message.contains("an older snapshot would lose data"), "{message}");
}
