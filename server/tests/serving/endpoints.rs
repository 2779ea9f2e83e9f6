use zoolet::Config;
use zoolet_protocol::{CreateMode, Request};
use zoolet_test_support::Client;
use zoolet_test_support::requests::*;

use crate::{start, start_with};

#[test]
fn a_session_moves_to_the_endpoint_that_still_runs() {
    let any = "127.0.0.1:0".parse().unwrap();
    let (server, mut client) = start_with(Config::default().listen(any).listen(any));
    let [first, second] = [0, 1].map(|index| server.endpoints()[index].address);
    assert_eq!(server.connect_string(), format!("{first},{second}"));
    let mut bystander = Client::connect(second).unwrap();
    client.ok(&create_as("/mine", b"", CreateMode::EPHEMERAL));

    server.stop_endpoint(0).unwrap();
    assert!(client.is_closed() && !server.endpoints()[0].running);
    assert!(client.resume(first).is_err());
    assert!(client.resume(second).unwrap().node("/mine").is_some());
    bystander.ok(&Request::Ping);

    server.start_endpoint(0).unwrap();
    assert_eq!(client.resume(first).unwrap().session, client.session);
    assert_eq!(server.stop_endpoint(2).unwrap_err().to_string(), "there is no endpoint 2");
}

#[test]
fn a_restart_keeps_port_data_and_sessions() {
    let (server, mut client) = start();
    client.ok(&create_as("/mine", b"x", CreateMode::EPHEMERAL));
    server.restart();
    assert!(client.is_closed());
    let (data, stat) = client.resume(server.address()).unwrap().node("/mine").unwrap();
    assert_eq!((&*data, stat.ephemeral_owner), (&b"x"[..], client.session));
}
