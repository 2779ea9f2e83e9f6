//! Snapshots and replay, on which the guide's promise of reliability rests.

use fastrand::Rng;
use zoolet_protocol::{Acl, Perms, Request, SessionId, Zxid, path};

use super::world::*;
use crate::{AclList, Node, NodeKind, Settings, State, StoredStat, Tree};

fn random_write<'a>(rng: &mut Rng) -> Request<'a> {
    let paths = ["/a", "/b", "/a/a", "/a/b", "/b/a", "/a/a/a"];
    let path = paths[rng.usize(..paths.len())];
    match rng.u8(..12) {
        0 | 1 => create(path, b"new"),
        2 => ephemeral(path),
        3 => sequential(path),
        4 => container(path),
        5 => with_ttl(path, 3000),
        6 => set_data(path, b"changed"),
        7 => set_acl(path, vec![Acl::OPEN, Acl::new(Perms(rng.i32(..)), "world", "anyone")]),
        8 => multi([random_write(rng), random_write(rng)]),
        _ => delete(path),
    }
}

/// Random writes, with sessions that expire and nodes that get reaped.
fn churn(world: &mut World, rng: &mut Rng) {
    let mut client = world.connect();
    for _ in 0..100 {
        world.call(client, &random_write(rng));
        world.pass(if rng.u8(..20) == 0 { 30_000 } else { 100 });
        if !world.is_live(client) {
            client = world.connect();
        }
    }
}

#[test]
fn reliability_a_snapshot_and_the_transactions_after_it_give_the_same_state() {
    for seed in 0..20 {
        let (mut world, mut rng) = (World::new(), Rng::with_seed(seed));
        churn(&mut world, &mut rng);
        let replica = State::from_snapshot(Settings::default(), world.state.snapshot(), world.now);
        world.outputs.replica = Some(replica);
        churn(&mut world, &mut rng);

        let mut replica = world.outputs.replica.unwrap();
        replica.finish_recovery(world.now);
        let (got, expected) = (replica.snapshot(), world.state.snapshot());
        assert_eq!((got.zxid, got.sessions), (expected.zxid, expected.sessions), "seed {seed}");
        assert_eq!(dump(&got.tree), dump(&expected.tree), "seed {seed}");
    }
}

#[test]
fn a_snapshot_stays_as_it_was_taken() {
    let (mut world, mut rng) = (World::new(), Rng::with_seed(1));
    churn(&mut world, &mut rng);
    let (snapshot, before) = (world.state.snapshot(), dump(world.state.tree()));
    churn(&mut world, &mut rng);
    assert_ne!(dump(world.state.tree()), before);
    assert_eq!(dump(&snapshot.tree), before);
}

#[test]
fn after_a_restart_a_session_has_a_full_timeout_and_its_ephemerals() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [ephemeral("/e"), with_ttl("/t", 30_000)]);
    world.pass(10_000);
    world.state = State::from_snapshot(Settings::default(), world.state.snapshot(), world.now);
    world.state.finish_recovery(world.now);
    world.pass(10_000);
    assert!(world.has("/e") && world.has("/t"));
    world.pass(40_000);
    assert!(!world.has("/e") && !world.has("/t"));
}

#[test]
fn built_in_nodes_stay_whatever_kind_a_file_gives_them() {
    let kinds = [NodeKind::Ephemeral(SessionId(7)), NodeKind::Container, NodeKind::Ttl { ms: 1 }];
    for (built_in, kind) in
        Tree::BUILT_IN.into_iter().flat_map(|path| kinds.map(|kind| (path, kind)))
    {
        let mut world = World::new();
        let client = world.connect();
        let child = path::join(built_in, "child");
        world.ok(client, [create("/kept", b"")]);
        let mut snapshot = world.state.snapshot();
        let stored = StoredStat::created(Zxid(1), 0, NodeKind::Ttl { ms: 1 });
        let parent =
            snapshot.tree.insert(&child, Node::new(None, AclList::open(), stored)).unwrap();
        parent.edit_stored(|stored| (stored.owner, stored.children_created) = (kind.owner(), 1));

        world.state = State::from_snapshot(Settings::default(), snapshot, world.now);
        world.state.finish_recovery(world.now);
        world.state.leap(world.now, &mut world.outputs);
        assert!(!world.has(&child), "{built_in} as {kind:?}");
        for path in Tree::BUILT_IN.into_iter().chain(["/kept"]) {
            assert!(world.has(path), "{path} went, with {built_in} as {kind:?}");
        }
    }
}

#[test]
fn replacing_the_tree_expires_sessions_and_never_turns_the_zxid_back() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [create("/kept", b""), ephemeral("/e")]);
    let checkpoint = world.state.snapshot().tree;
    world.ok(client, [create("/later", b"")]);

    world.state.replace(crate::Database::of_tree(checkpoint), world.now, &mut world.outputs);
    assert_eq!(world.outputs.expired, [client.session]);
    assert_eq!(["/kept", "/e", "/later"].map(|path| world.has(path)), [true, false, false]);
    world.state.replace(crate::Database::of_tree(Tree::initial()), world.now, &mut world.outputs);
    assert_eq!(world.state.zxid(), Zxid(7));
}
