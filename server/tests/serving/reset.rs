use zoolet::{Config, Fault, JournalFilter};
use zoolet_protocol::{CreateMode, Request, SessionId};
use zoolet_test_support::requests::*;

use crate::{connect, start, start_with};

#[test]
fn reset_returns_to_the_fixture_and_the_zxid_goes_on() {
    let directory = tempfile::tempdir().unwrap();
    let fixture = directory.path().join("tree.yaml");
    std::fs::write(&fixture, "/app/mode: calm\n").unwrap();
    let (server, mut client) = start_with(Config::default().fixture(fixture));
    client.ok(&create("/extra", b""));
    let before = client.ok(&set_data("/app/mode", b"wild")).header.zxid;
    server.add_fault(Fault::drop_request()).unwrap();
    server.partition(connect(&server).session).unwrap();
    server.stop_endpoint(0).unwrap();

    server.reset().unwrap();
    assert_eq!(server.journal(&JournalFilter::default()).unwrap(), []);
    assert_eq!(client.resume(server.address()).unwrap().session, SessionId(0));
    let mut fresh = connect(&server);
    assert_eq!((fresh.node("/app/mode").unwrap().0, fresh.node("/extra")), (b"calm".into(), None));
    assert!(fresh.ok(&Request::Ping).header.zxid > before);
}

#[test]
fn a_checkpoint_can_be_restored_again_and_again() {
    let (server, mut client) = start();
    client.ok(&create("/kept", b"1"));
    client.ok(&create_as("/mine", b"", CreateMode::EPHEMERAL));
    server.checkpoint("one").unwrap();
    for _ in 0..2 {
        client.ok(&set_data("/kept", b"2"));
        server.restore("one").unwrap();
        assert!(client.is_closed());
        client = connect(&server);
        assert_eq!((client.node("/kept").unwrap().0, client.node("/mine")), (b"1".into(), None));
    }
    assert_eq!(server.checkpoints(), ["one"]);
    server.delete_checkpoint("one").unwrap();
    assert_eq!(server.restore("one").unwrap_err().to_string(), r#"there is no checkpoint "one""#);
}

#[test]
fn a_checkpoint_has_a_plain_name() {
    let (server, _client) = start();
    for name in ["", "..", "a/b", "a b", &"x".repeat(129)] {
        assert!(server.checkpoint(name).unwrap_err().to_string().starts_with("name: "), "{name}");
    }
}
