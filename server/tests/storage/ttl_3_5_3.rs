//! `emulate353TTLNodes`, on a snapshot as that release wrote it.

use zoolet::{Config, Lifetime, Server, SessionId, Zxid};
use zoolet_state::{AclList, Node, NodeKind, Snapshot, StoredStat};
use zoolet_storage::snapshot;

#[test]
fn a_ttl_node_of_3_5_3_is_loaded_as_one() {
    let (mut old, session) = (Snapshot::fresh(), SessionId(i64::MIN | 1 << 56));
    old.sessions.push((session, 60_000));
    for (path, owner) in [("/ttl", i64::MIN | 5000), ("/ephemeral", session.0)] {
        let stored = StoredStat::created(Zxid(0), 0, NodeKind::from_owner(owner));
        old.tree.insert(path, Node::new(None, AclList::open(), stored)).unwrap();
    }
    let data = tempfile::tempdir().unwrap();
    let home = data.path().join("version-2");
    std::fs::create_dir(&home).unwrap();
    let mut file = std::fs::File::create(home.join("snapshot.0")).unwrap();
    snapshot::write(&old, &mut file).unwrap();

    let config = Config::default().data_dir(data.path()).set("emulate353TTLNodes", "true");
    let server = Server::with_config(config.unwrap()).unwrap();
    assert_eq!(server.node("/ttl").unwrap().ttl_ms, Some(5000));
    assert_eq!(server.node("/ephemeral").unwrap().kind, Lifetime::Ephemeral);
}
