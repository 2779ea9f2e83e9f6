//! Damaged files give the right state, or a refusal that says where the damage is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use zoolet_protocol::Zxid;
use zoolet_test_support::requests::set_data;

use super::driver::{Driver, History, config, directory, facts, recover};
use super::simulated_disk::SimulatedDisk;
use crate::config::{Compression, StorageConfig};
use crate::log::record;

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Two snapshots, each with a log after it.
struct Sample {
    files: Files,
    history: History,
    last: Zxid,
    snapshot: PathBuf,
    logs: [PathBuf; 2],
}

impl Sample {
    fn new(compression: Compression) -> Self {
        let disk = SimulatedDisk::default();
        let mut driver = Driver::open(&disk, &StorageConfig { compression, ..config(14) }, 5);
        driver.data_bytes_max = 4;
        for steps in [14, 4, 4] {
            driver.settle();
            driver.batch(steps).unwrap();
        }
        let last = driver.state.zxid();
        let history = driver.close();
        let names: Vec<_> = disk.files().into_keys().collect();
        let [_, snapshot, mut old, mut new] = names.try_into().unwrap();
        if !old.ends_with("log.1") {
            std::mem::swap(&mut old, &mut new);
        }
        Self { files: disk.files(), history, last, snapshot, logs: [old, new] }
    }

    fn plain() -> Self {
        Self::new(Compression::None)
    }

    fn disk(&self, path: &Path, edit: impl FnOnce(&mut Vec<u8>)) -> SimulatedDisk {
        let mut files = self.files.clone();
        edit(files.get_mut(path).unwrap());
        SimulatedDisk::holding(files)
    }

    /// The zxid of a state that the server really had, or a refusal that names the file.
    #[track_caller]
    fn open(&self, path: &Path, edit: impl FnOnce(&mut Vec<u8>)) -> Result<Zxid, String> {
        let found = recover(&self.disk(path, edit)).map_err(|error| error.to_string())?;
        assert_eq!(facts(&found), facts(&self.history[&found.zxid]));
        Ok(found.zxid)
    }

    /// Every cut, and every byte with one bit or all of them flipped.
    fn each_injury(&self, path: &Path, mut check: impl FnMut(Result<Zxid, String>)) {
        for at in 0..self.files[path].len() {
            check(self.open(path, |bytes| bytes.truncate(at)));
            check(self.open(path, |bytes| bytes[at] ^= 1 << (at % 8)));
            check(self.open(path, |bytes| bytes[at] ^= 0xff));
        }
    }

    fn record_ends(&self, log: &Path) -> Vec<usize> {
        let next = |end: &usize| Some(end + record::claimed_size(&self.files[log][*end..])?);
        std::iter::successors(Some(record::FILE_HEADER.len()), next).skip(1).collect()
    }
}

#[test]
fn a_log_cut_at_any_length_keeps_exactly_its_whole_records() {
    let sample = Sample::plain();
    let log = &sample.logs[1];
    let ends = sample.record_ends(log);
    for (length, padding) in (0..=sample.files[log].len()).flat_map(|at| [(at, 0), (at, 600)]) {
        let lost = ends.iter().filter(|end| **end > length).count() as i64;
        let found = sample.open(log, |bytes| {
            bytes.truncate(length);
            bytes.resize(length + padding, 0);
        });
        assert_eq!(found, Ok(Zxid(sample.last.0 - lost)), "cut at {length}");
    }
}

#[test]
fn any_flipped_byte_in_a_record_is_refused_with_the_records_offset() {
    let sample = Sample::plain();
    let log = &sample.logs[1];
    let mut start = record::FILE_HEADER.len();
    for end in sample.record_ends(log) {
        let expected = format!("{} is damaged at offset {start}: ", log.display());
        for (at, mask) in (start..end).flat_map(|at| [(at, 1 << (at % 8)), (at, 0xff)]) {
            let found = sample.open(log, |bytes| {
                bytes[at] ^= mask;
                bytes.extend([0; 600].iter().filter(|_| mask == 0xff));
            });
            assert!(found.as_ref().is_err_and(|e| e.starts_with(&expected)), "{at}: {found:?}");
        }
        start = end;
    }
    for at in 0..record::FILE_HEADER.len() {
        let found = sample.open(log, |bytes| bytes[at] ^= 0xff);
        assert_eq!(found.ok(), (at >= 4).then_some(sample.last), "only the magic matters");
    }
}

#[test]
fn any_damage_to_the_newest_snapshot_falls_back_with_nothing_lost() {
    for compression in [Compression::None, Compression::Gzip, Compression::Snappy] {
        let sample = Sample::new(compression);
        sample.each_injury(&sample.snapshot, |found| assert_eq!(found, Ok(sample.last)));
    }
}

#[test]
fn any_damage_to_the_only_snapshot_is_refused_or_harmless() {
    let mut sample = Sample::plain();
    sample.files.remove(Path::new("/data/snapshot.0")).unwrap();
    let expected = format!("{} is damaged at offset ", sample.snapshot.display());
    sample.each_injury(&sample.snapshot, |found| match found {
        Ok(zxid) => assert_eq!(zxid, sample.last),
        Err(message) => assert!(message.starts_with(&expected), "{message}"),
    });
}

#[test]
fn any_damage_to_a_log_that_a_fallback_needs_is_refused_or_harmless() {
    let mut sample = Sample::plain();
    sample.files.get_mut(&sample.snapshot).unwrap().truncate(100);
    sample.each_injury(&sample.logs[0], |found| match found {
        Ok(zxid) => assert_eq!(zxid, sample.last),
        Err(message) => assert!(message.contains("would lose data: "), "{message}"),
    });
}

#[test]
fn a_blank_sector_before_a_later_sync_is_damage_and_not_a_torn_tail() {
    let open = |batches: &[usize]| {
        let disk = SimulatedDisk::default();
        let mut driver = Driver::open(&disk, &config(1000), 1);
        for count in batches {
            (0..*count).for_each(|_| driver.send(&set_data("/", &[1; 1000])));
            driver.batch(0).unwrap();
        }
        driver.close();
        let mut files = disk.files();
        files.get_mut(Path::new("/logs/log.1")).unwrap()[1536..2048].fill(0);
        recover(&SimulatedDisk::holding(files)).map(|found| found.zxid)
    };
    assert_eq!(open(&[1, 3]).unwrap(), Zxid(2));
    let message = open(&[1, 3, 1]).unwrap_err().to_string();
    assert!(message.starts_with("/logs/log.1 is damaged at offset 1125"), "{message}");
}

#[test]
fn a_fallback_writes_a_sound_snapshot_and_a_torn_tail_is_cut_off() {
    let mut sample = Sample::plain();
    sample.files.get_mut(&sample.snapshot).unwrap().truncate(100);
    let log = &sample.logs[1];
    let disk = sample.disk(log, |bytes| bytes.extend(b"half a record"));
    Driver::open(&disk, &config(1000), 1).close();
    assert_eq!(disk.files()[log], sample.files[log]);
    assert_eq!(directory(&disk).snapshots().unwrap().pop().unwrap().zxid, sample.last);
}

#[test]
fn no_fallback_goes_back_past_a_reset() {
    for later_writes in [0, 3] {
        let disk = SimulatedDisk::default();
        let mut driver = Driver::open(&disk, &config(1000), 1);
        driver.batch(10).unwrap();
        let snapshot = PathBuf::from(format!("/data/snapshot.{:x}", driver.reset().unwrap().0));
        driver.batch(later_writes).unwrap();
        driver.close();
        let mut files = disk.files();
        files.get_mut(&snapshot).unwrap().truncate(30);
        let message = recover(&SimulatedDisk::holding(files)).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{} is damaged", snapshot.display())), "{message}");
    }
}

#[test]
fn missing_and_misplaced_files() {
    let sample = Sample::plain();
    let first = Path::new("/data/snapshot.0");
    let without = |paths: &[&Path]| {
        let mut files = sample.files.clone();
        files.retain(|path, _| !paths.contains(&&**path));
        SimulatedDisk::holding(files)
    };
    let refusal = |disk: &SimulatedDisk| recover(disk).unwrap_err().to_string();

    let found = recover(&without(&[first, &sample.snapshot])).unwrap();
    assert_eq!(facts(&found), facts(&sample.history[&sample.last]));

    let gap = without(&[&sample.snapshot, &sample.logs[0]]);
    assert!(refusal(&gap).starts_with("the transactions after 0x0 are missing: /logs/log."));

    let headless = without(&[first, &sample.snapshot, &sample.logs[0]]);
    assert!(refusal(&headless).contains("snapshot.trust.empty=true"));
    let trusting = StorageConfig { trust_empty_snapshot: true, ..config(1000) };
    Driver::open(&headless, &trusting, 1).close();
    assert_eq!(recover(&headless).unwrap().zxid, sample.last);

    let misplaced = SimulatedDisk::holding([("/data/log.1".into(), Vec::new())].into());
    assert_eq!(refusal(&misplaced), "/data/log.1 belongs in /logs: check dataDir and dataLogDir");
}
