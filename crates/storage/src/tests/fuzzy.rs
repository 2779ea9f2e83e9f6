//! Apache writes a snapshot while clients go on, so each node is of a different moment.

use fastrand::Rng;
use zoolet_protocol::path;
use zoolet_test_support::requests::create;

use super::driver::{Driver, config, facts, recover};
use super::simulated_disk::SimulatedDisk;
use crate::snapshot;
use zoolet_state::{Node, Snapshot, Tree};

/// Walks the tree while time moves on through `moments`.
fn fuzzy_snapshot(mut moments: &[Snapshot], rng: &mut Rng) -> Snapshot {
    let zxid = moments[0].zxid;
    let mut moment = || {
        moments = &moments[rng.usize(..12).min(moments.len() - 1)..];
        &moments[0]
    };
    let sessions = moment().sessions.clone();
    let (mut pending, mut copy) = (vec!["/".to_owned()], None::<Tree>);
    while let Some(path) = pending.pop() {
        let tree = &moment().tree;
        let Some(node) = tree.get(&path) else { continue };
        pending.extend(tree.children(node).map(|child| path::join(&path, child.name())));
        let node = Node::new(node.data(), node.acl().clone(), node.stored());
        match &mut copy {
            Some(copy) => drop(copy.insert(&path, node).unwrap()),
            None => copy = Some(Tree::with_root(node)),
        }
    }
    Snapshot { zxid, sessions, tree: copy.unwrap() }
}

#[test]
fn the_log_makes_any_fuzzy_snapshot_exact() {
    for seed in 0..15 {
        let disk = SimulatedDisk::default();
        let mut driver = Driver::open(&disk, &config(1000), seed);
        driver.data_bytes_max = 9;
        driver.send(&create("/zookeeper/quota/a", b""));
        driver.send(&create("/zookeeper/quota/a/zookeeper_limits", b"count=5,bytes=-1"));
        driver.send(&create("/zookeeper/quota/a/zookeeper_stats", b"count=0,bytes=0"));
        driver.batch(250).unwrap();
        let moments: Vec<_> = driver.close().into_values().collect();
        let expected = facts(moments.last().unwrap());

        let mut rng = Rng::with_seed(seed);
        for _ in 0..10 {
            let snapshot = fuzzy_snapshot(&moments[rng.usize(4..moments.len())..], &mut rng);
            let mut files = disk.files();
            let name = format!("/data/snapshot.{:x}", snapshot.zxid.0);
            snapshot::write(&snapshot, files.entry(name.into()).or_default()).unwrap();
            let found = recover(&SimulatedDisk::holding(files)).unwrap();
            assert_eq!(facts(&found), expected, "seed {seed}");
        }
    }
}
