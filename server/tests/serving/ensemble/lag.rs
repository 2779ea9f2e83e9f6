use std::time::Duration;

use zoolet::{Config, ControlError, Lag, Server};
use zoolet_protocol::{ConnectRequest, ErrorCode, EventType, Request};
use zoolet_test_support::requests::*;
use zoolet_test_support::{Client, PATIENCE};

use super::{address, client, data, three};

const HOUR: Duration = Duration::from_secs(3600);

fn sync() -> Request<'static> {
    Request::Sync { path: Some("/".into()) }
}

#[tokio::test]
async fn a_read_without_sync_is_stale_every_time() -> anyhow::Result<()> {
    use zookeeper_client::Client;

    let server = Server::with_config(Config::default().ensemble(3))?;
    server.create_node("/config", "old")?;
    let reader = Client::connect(&server.members()[0].address.to_string()).await?;
    let writer = Client::connect(&server.members()[1].address.to_string()).await?;
    server.lag_member(1, Lag::until_caught_up().until_needed())?;

    writer.set_data("/config", b"new", None).await?;

    assert_eq!(reader.get_data("/config").await?.0, b"old");
    reader.sync("/config").await?;
    assert_eq!(reader.get_data("/config").await?.0, b"new");
    Ok(())
}

#[test]
fn writes_through_a_lagging_member_are_answered_in_order_after_its_late_events() {
    let server = three();
    let (mut behind, mut ahead) = (client(&server, 1), client(&server, 2));
    behind.outcome(&exists("/x", true));
    server.lag_member(1, Lag::until_caught_up()).unwrap();
    ahead.ok(&create("/x", b""));
    assert_eq!(behind.events(), []);

    let requests = [create("/own", b""), sync(), delete("/missing"), get_data("/own", false)];
    let xids = requests.map(|request| behind.send(&request).unwrap());
    server.wait_for_node("/own", PATIENCE).unwrap();
    assert!(server.members()[0].behind >= 2);
    server.catch_up_member(1).unwrap();

    assert_eq!(behind.receive().unwrap().event(), Some((EventType::NODE_CREATED, "/x".into())));
    let replies = xids.map(|_| behind.receive().unwrap().header);
    assert_eq!(replies.map(|header| header.xid), xids);
    assert_eq!(replies.map(|header| header.error == ErrorCode::OK), [true, true, false, true]);
    assert!(replies.is_sorted_by_key(|header| header.zxid));
}

#[test]
fn a_lagging_member_turns_away_a_client_that_has_seen_more() {
    let server = three();
    server.lag_member(1, Lag::until_caught_up()).unwrap();
    let mut ahead = client(&server, 2);
    let last_zxid_seen = ahead.ok(&create("/x", b"")).header.zxid;
    let handshake = ConnectRequest { last_zxid_seen, timeout_ms: 30_000, ..Default::default() };

    assert!(Client::connect_with(address(&server, 1), &handshake).is_err());
    server.catch_up_member(1).unwrap();
    Client::connect_with(address(&server, 1), &handshake).unwrap();
}

#[test]
fn a_timed_lag_passes_with_the_clock() {
    let server = Server::with_config(Config::default().ensemble(3).lag(Lag::by(HOUR))).unwrap();
    let (mut writer, mut reader) = (client(&server, 3), client(&server, 1));
    writer.ok(&create("/x", b"1"));
    server.advance_clock(HOUR / 2).unwrap();
    writer.ok(&set_data("/x", b"2"));
    assert!(reader.node("/x").is_none());

    server.advance_clock(HOUR / 2).unwrap();
    assert_eq!(data(&mut reader, "/x"), "1");
    server.advance_clock(HOUR / 2).unwrap();
    assert_eq!(data(&mut reader, "/x"), "2");
}

#[test]
fn a_seed_repeats_its_lag() {
    let trail = |seed| {
        let server = three();
        server.lag_member(1, Lag::up_to(HOUR * 1000, seed)).unwrap();
        server.create_node("/x", "").unwrap();
        let is_behind =
            |_: &u32| server.advance_clock(HOUR).is_ok() && server.members()[0].behind > 0;
        (0..).take_while(is_behind).count()
    };
    assert_eq!(trail(7), trail(7));
    assert_ne!(trail(7), trail(8));
}

#[test]
fn a_session_that_expired_behind_a_lag_writes_nothing() {
    let server = three();
    let mut expired = client(&server, 1);
    server.lag_member(1, Lag::until_caught_up().until_needed()).unwrap();
    server.expire(expired.session).unwrap();
    expired.ok(&exists("/", false));

    assert!(expired.call(&create("/x", b"")).is_err());
    assert!(server.node("/x").is_err());
}

#[test]
fn the_leader_cannot_lag_and_a_standalone_server_has_no_members_to_control() {
    let lag = Lag::until_caught_up();
    assert!(matches!(three().lag_member(3, lag.clone()), Err(ControlError::Conflict(_))));
    assert!(matches!(three().lag_member(4, lag), Err(ControlError::NotFound(_))));
    let standalone = Server::start().unwrap();
    assert!(standalone.stop_member(1).unwrap_err().to_string().contains("--ensemble"));
    assert!(standalone.add_fault(zoolet::Fault::elect()).is_err());
}
