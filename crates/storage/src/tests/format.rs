//! Corners of the two formats that no ordinary run reaches.

use zoolet_protocol::{Acl, Encode, ErrorCode, OpCode, Perms, Reader, SessionId, Zxid};

use super::driver::{FRAME_BYTES, facts, recover};
use super::simulated_disk::SimulatedDisk;
use crate::config::Compression;
use crate::log::{payload, record};
use crate::snapshot;
use zoolet_state::{AclList, Change, Node, NodeKind, Snapshot, StoredStat, Txn};

fn txn(zxid: i64, change: Change<'_>) -> Txn<'_> {
    Txn { session: SessionId(7), cxid: 1, zxid: Zxid(zxid), time_ms: 5, change }
}

fn payload_of(op: OpCode, body: impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    (((7_i64, 1_i32), (1_i64, 5_i64)), (op, body)).encode(&mut bytes);
    bytes
}

#[track_caller]
fn assert_reads(op: OpCode, body: impl Encode, change: Change<'_>) {
    assert_eq!(payload::decode(&mut Reader::new(&payload_of(op, body))), Ok(txn(1, change)));
}

#[test]
fn older_and_rarer_records_are_read() {
    let closed = Change::CloseSession { ephemerals: Vec::new() };
    let digest = (2_i32, i64::MIN + 5);
    assert_reads(OpCode::CLOSE_SESSION, zoolet_protocol::Request::Ping, closed.clone());
    assert_reads(OpCode::CLOSE_SESSION, digest, closed.clone());
    assert_reads(OpCode::CLOSE_SESSION, (0_i32, digest), closed);

    let (acl, kind) = (AclList::open(), NodeKind::Ephemeral(SessionId(7)));
    let uncounted =
        Change::Create { path: "/a".into(), data: None, acl, kind, parent_children_created: -1 };
    assert_reads(OpCode::CREATE, (("/a", -1_i32), (vec![Acl::OPEN], true)), uncounted);

    let set = Change::SetData { path: "/a".into(), data: None, version: -1 };
    assert_reads(OpCode::RECONFIG, (("/a", -1_i32), (-1_i32, digest)), set);
}

#[test]
fn a_multi_holds_no_multi() {
    let nested = payload_of(OpCode::MULTI, vec![(OpCode::MULTI, [0_u8; 4].as_slice())]);
    assert!(payload::decode(&mut Reader::new(&nested)).is_err());
}

#[test]
fn the_end_of_a_session_with_many_ephemerals_stays_small_enough_for_apache() {
    let ephemerals = vec!["/a/path/of/some/length".into(); 100_000];
    let mut bytes = Vec::new();
    record::put(&txn(1, Change::CloseSession { ephemerals }), &mut bytes);
    assert!(bytes.len() < 100);
}

#[test]
fn zxids_may_repeat_and_begin_an_epoch_but_not_skip() {
    let last = |zxids: &[i64]| {
        let mut log = record::FILE_HEADER.to_vec();
        for zxid in zxids {
            record::put(&txn(*zxid, Change::Failed(ErrorCode::NO_NODE)), &mut log);
        }
        record::seal(&mut log[record::FILE_HEADER.len()..]);
        let disk = SimulatedDisk::holding([("/logs/log.1".into(), log)].into());
        recover(&disk).map(|snapshot| snapshot.zxid.0).map_err(|error| error.to_string())
    };
    assert_eq!(last(&[1, 2, 2, 3]), Ok(3));
    assert_eq!(last(&[1, 0x3_0000_0001, 0x3_0000_0002]), Ok(0x3_0000_0002));
    assert!(last(&[1, 0x3_0000_0002]).is_err());
    let gap = "the transactions after 0x1 are missing: /logs/log.1 goes on with 0x3 at offset 66";
    assert_eq!(last(&[1, 3]), Err(gap.into()));
}

#[test]
fn a_node_whose_acl_is_in_no_file_lets_nobody_in() {
    let mut snapshot = Snapshot::fresh();
    snapshot.tree.get_mut("/").unwrap().set_acl(AclList::new(vec![Acl::new(
        Perms::ALL,
        "ip",
        "::1",
    )]));
    let mut bytes = Vec::new();
    snapshot::write(&snapshot, &mut bytes).unwrap();
    // The last byte of the first id in the table.
    bytes[16 + 4 + 4 + 7] = 99;
    let sealed = bytes.len() - 13;
    let checksum = simd_adler32::adler32(&&bytes[..sealed]);
    bytes[sealed + 4..sealed + 8].copy_from_slice(&checksum.to_be_bytes());
    let found = snapshot::read(&bytes[..], FRAME_BYTES).unwrap();
    assert!(found.has_unknown_acls);
    assert_eq!(
        **found.snapshot.tree.get("/").unwrap().acl(),
        [Acl::new(Perms(0), "world", "anyone")]
    );
}

#[test]
fn a_deep_tree_with_large_nodes_needs_no_stack() {
    let round_trip = || {
        let (mut snapshot, mut path) = (Snapshot::fresh(), String::new());
        for depth in 0..600 {
            path.push_str("/d");
            let data = vec![depth as u8; if depth % 300 == 0 { 400_000 } else { 1 }];
            let node = Node::new(Some(&data), AclList::open(), StoredStat::default());
            snapshot.tree.insert(&path, node).unwrap();
        }
        let mut bytes = Vec::new();
        snapshot::pack(Compression::Snappy, &mut bytes, |out| snapshot::write(&snapshot, out))
            .unwrap();
        assert!(
            facts(&snapshot::read(&bytes[..], FRAME_BYTES).unwrap().snapshot) == facts(&snapshot)
        );
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(round_trip).unwrap().join().unwrap();
}
