//! One scheduler for many tests, on servers and clients that outlive a run.

use std::net::Shutdown;

use serde_json::{Value, json};
use zoolet_protocol::{CreateMode, ErrorCode};
use zoolet_test_support::{Client, requests};

use crate::adapter::{Adapter, ONLY_DISCONNECTS, address, connect, serve};

fn passed_on() -> Value {
    json!({"failure": {"types": ["ConnectionLoss"]}})
}

fn start(flags: &[&str]) -> Adapter {
    Adapter::start(&[&ONLY_DISCONNECTS, flags, &["--allow-errors"]].concat())
}

/// Reads the path that the test is named after.
fn read(server: &Value, order: &Value) -> Value {
    let path = order["run"].as_str().unwrap().split(' ').next().unwrap();
    connect(server).call(&requests::exists(path, false)).map_or(passed_on(), |_| json!({}))
}

fn statuses(verdicts: &[Value]) -> Vec<&str> {
    verdicts.iter().map(|verdict| verdict["status"].as_str().unwrap()).collect()
}

#[test]
fn each_run_starts_from_what_the_first_met_and_a_shared_session_lives_on() {
    let mut adapter = start(&[]);
    let (_socket, server) = serve(&adapter.access, &[]);
    let mut shared = connect(&server);
    shared.ok(&requests::create("/setting", b"old"));
    shared.ok(&requests::create_as("/member", b"", CreateMode::EPHEMERAL));
    let verdicts = adapter.explore(&["writes"], |_| {
        let mut client = connect(&server);
        for request in [requests::create("/a", b""), requests::delete("/setting")] {
            match client.call(&request) {
                Ok(reply) => assert_eq!(reply.header.error, ErrorCode::OK),
                Err(_) => return passed_on(),
            }
        }
        json!({})
    });
    assert_eq!(statuses(&verdicts), ["explored"]);
    let is_there = ["/member", "/a", "/setting"].map(|path| shared.node(path).is_some());
    assert_eq!(is_there, [true, true, false], "as the first run left it");
}

#[test]
fn a_shared_session_expires_only_if_it_can_be_renewed() {
    for is_renewed in [true, false] {
        let skip = "--skip=disconnect,hold,outage,long-disconnect,silence,partition";
        let mut adapter = Adapter::start(&[skip, "--max-faults=1", "--set=tickTime=50"]);
        let (_socket, server) = serve(&adapter.access, &["--set=maxSessionTimeout=2000"]);
        let mut shared = connect(&server);
        let body = |client: &mut Client| match client.call(&requests::set_data("/", b"")) {
            Ok(_) => json!({}),
            Err(_) => json!({"skipped": "cut off"}),
        };
        adapter.run(json!({"start": "t", "renews": true}), || body(&mut shared));
        let mut order = adapter.ask(json!({"explore": ["t"], "later": 0}));
        let mut faulted_runs = 0;
        while order.get("run").is_some() {
            if is_renewed && order["renew"] == true {
                _ = shared.call(&zoolet_protocol::Request::CloseSession);
                shared = connect(&server);
            }
            assert_eq!(order["untimed"], order["faults"]);
            faulted_runs += usize::from(order["faults"] == true);
            let start = json!({"start": "t", "rebuilt": order["renew"]});
            order = adapter.run(start, || body(&mut shared));
        }
        assert_eq!(faulted_runs > 0, is_renewed, "{order}");
    }
}

#[test]
fn a_client_that_an_earlier_run_has_left_open_is_no_part_of_a_test() {
    let mut adapter = start(&[]);
    let (_socket, server) = serve(&adapter.access, &["--set=maxClientCnxns=3"]);
    let mut left = Vec::<Client>::new();
    let verdicts = adapter.explore(&["/a"], |order| {
        for client in left.iter_mut().skip(1) {
            _ = client.call(&requests::exists("/chatter", false));
        }
        let mut client = connect(&server);
        if client.call(&requests::exists(order["run"].as_str().unwrap(), false)).is_err() {
            return passed_on();
        }
        left.extend((order["faults"] == false).then_some(client));
        json!({})
    });
    assert_eq!(statuses(&verdicts), ["explored"]);
    assert!(verdicts[0]["report"].to_string().contains("of 2 points"));
}

#[test]
fn likeliest_faults_come_first_and_shared_code_is_left_to_the_first_test() {
    let mut adapter = start(&[]);
    let (_socket, server) = serve(&adapter.access, &[]);
    let mut turns = Vec::new();
    let verdicts = adapter.explore(&["/a", "/a again", "/b"], |order| {
        if order["faults"] == true && turns.last() != Some(&order["run"]) {
            turns.push(order["run"].clone());
        }
        read(&server, order)
    });
    assert_eq!(turns[..3], ["/a", "/b", "/a"]);
    assert_eq!(statuses(&verdicts), ["explored"; 3]);
    assert!(verdicts[1]["report"].to_string().contains("Left to another test"));
}

#[test]
fn each_renewal_clears_what_the_test_has_added_and_its_old_client_has_left() {
    let mut adapter = start(&[]);
    let (_socket, server) = serve(&adapter.access, &[]);
    let mut shared = connect(&server);
    let body = |client: &mut Client| match client.call(&requests::create("/a", b"")) {
        Ok(reply) => {
            assert_eq!(reply.header.error, ErrorCode::OK);
            json!({})
        }
        Err(_) => passed_on(),
    };
    adapter.run(json!({"start": "t", "renews": true}), || body(&mut shared));
    let mut order = adapter.ask(json!({"explore": ["t"], "later": 0}));
    while order["faults"] == false {
        // The old client's threads are still at work, and it is dropped with no close.
        shared.call(&requests::create("/a", b"")).unwrap();
        shared.call(&requests::create_as("/a/lock", b"", CreateMode::EPHEMERAL)).unwrap();
        shared.socket().shutdown(Shutdown::Write).unwrap();
        assert!(shared.is_closed());
        shared = connect(&server);
        order = adapter.run(json!({"start": "t", "rebuilt": true}), || body(&mut shared));
    }
    assert_eq!(order["faults"], true, "{order}");
}

#[test]
fn sessions_that_do_the_same_are_one_point_of_the_first_pass() {
    let mut adapter = start(&[]);
    let (_socket, server) = serve(&adapter.access, &[]);
    let mut hit = Vec::new();
    adapter.explore(&["/a", "/b"], |order| {
        let failed = (0..3).position(|_| read(&server, order) == passed_on());
        hit.extend(failed.map(|session| (order["run"].clone(), session)));
        failed.map_or(json!({}), |_| passed_on())
    });
    let first_pass: Vec<_> = hit.iter().take_while(|(test, _)| test == "/a").collect();
    assert!(first_pass.iter().all(|(_, session)| *session == 0), "{hit:?}");
    assert!(hit.contains(&(json!("/a"), 2)), "the others come later: {hit:?}");
}

#[test]
fn a_failure_that_does_not_come_again_at_once_waits_for_the_first_pass() {
    let mut adapter = start(&[]);
    let (_socket, server) = serve(&adapter.access, &[]);
    let mut hit = Vec::new();
    let verdicts = adapter.explore(&["writes", "/b"], |order| {
        if order["run"] == "/b" {
            return read(&server, order);
        }
        let mut client = connect(&server);
        let is_lost = |path: &&str| client.call(&requests::set_data(path, b"")).is_err();
        let Some(path) = ["/rare", "/plain"].into_iter().find(is_lost) else { return json!({}) };
        hit.push(path);
        match path == "/plain" || hit.len() == 1 {
            true => json!({"failure": {"message": path}}),
            false => passed_on(),
        }
    });
    assert_eq!(hit[..3], ["/rare", "/rare", "/plain"]);
    assert_eq!(statuses(&verdicts), ["found", "explored"]);
}

#[test]
fn the_summary_has_a_line_for_each_test() {
    let mut adapter = start(&[]);
    let (_socket, server) = serve(&adapter.access, &[]);
    assert_eq!(adapter.run(json!({"start": "silent"}), || json!({}))["talked"], false);
    adapter.explore(&["/once", "/bug", "/fine"], |order| match read(&server, order) {
        _ if order["run"] == "/once" && order["first"].is_null() => {
            json!({"failure": {"text": "Error: the file exists"}})
        }
        end if end == passed_on() && order["run"] == "/bug" => {
            json!({"failure": {"message": "no"}})
        }
        end => end,
    });
    adapter.ask(json!({"decline": "dynamic", "reason": "it has no name"}));
    let answer = adapter.ask(json!({"summary": true}));
    let lines: Vec<_> = answer["summary"].as_str().unwrap().lines().collect();
    let beginnings = [
        "not explored  /once: when it was repeated with no fault, it failed: Error: the file exists",
        "found         /bug: wrong result: no",
        "explored      /fine: ",
        "not explored  dynamic: it has no name",
        "4 tests: 1 found, 1 explored, 2 not explored.",
    ];
    assert!(lines.iter().zip(beginnings).all(|(line, it)| line.starts_with(it)), "{lines:#?}");
    assert_eq!((lines.len(), &answer["exit"]), (5, &json!(1)));
}

#[test]
fn a_test_whose_turn_never_comes_is_not_finished() {
    let mut adapter = start(&["--time-limit=1ms"]);
    let (_socket, server) = serve(&adapter.access, &[]);
    let verdicts = adapter.explore(&["/a", "/b"], |order| read(&server, order));
    assert_eq!(statuses(&verdicts), ["not finished"; 2]);
    assert_eq!(adapter.ask(json!({"summary": true}))["exit"], 3);
}

#[test]
fn each_test_is_one_shard_s() {
    let tests = ["/a", "/b", "/c", "/d", "/e", "/f"];
    let [first, second] = ["--shard=1/2", "--shard=2/2"].map(|shard| {
        let mut adapter = start(&[shard]);
        let (_socket, server) = serve(&adapter.access, &[]);
        let verdicts = adapter.explore(&tests, |order| read(&server, order));
        statuses(&verdicts).iter().map(|it| *it == "explored").collect::<Vec<_>>()
    });
    assert!(first.iter().zip(&second).all(|(first, second)| first != second));
    assert!(first.contains(&true) && second.contains(&true));
}

#[test]
fn a_server_that_a_repeated_run_leaves_is_stopped() {
    let mut adapter = start(&[]);
    let (access, mut left) = (adapter.access.clone(), Vec::new());
    adapter.explore(&["/a"], |order| {
        left.push(serve(&access, &[]));
        read(&left.last().unwrap().1, order)
    });
    let serves = |index: usize| Client::connect(address(&left[index].1["address"])).is_ok();
    assert!(serves(0) && !serves(1));
}
