//! `zoolet explore-from-stdin` and the run's socket, with this test as the adapter.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use zoolet_test_support::{Client, requests};

const ONLY_DISCONNECTS: &str =
    "--skip=expiry,hold,outage,long-disconnect,silence,partition,election";

/// Has `test` answer each run, or hang up by giving null. Returns the last message.
fn explore(flags: &[&str], mut test: impl FnMut(&Value) -> Value) -> Value {
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_zoolet"));
    command.arg("explore-from-stdin").current_dir(&directory);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take(), child.stdout.take().unwrap());
    let flags = [&["--rerun=again", "--max-faults=1", ONLY_DISCONNECTS], flags].concat();
    writeln!(input.as_mut().unwrap(), "{}", json!(flags)).unwrap();
    let mut last = Value::Null;
    for line in BufReader::new(output).lines() {
        last = serde_json::from_str(&line.unwrap()).unwrap();
        match last.get("run").map(|_| test(&last)) {
            Some(Value::Null) => input = None,
            Some(mut answer) => {
                answer["run"] = last["run"].clone();
                writeln!(input.as_mut().unwrap(), "{answer}").unwrap();
            }
            None => {}
        }
    }
    println!("{}", last["report"].as_str().unwrap());
    assert_eq!(json!(child.wait().unwrap().code()), last["exit"]);
    last
}

fn address(text: &Value) -> SocketAddr {
    text.as_str().unwrap().parse().unwrap()
}

fn serve(run: &Value, flags: &[&str]) -> (TcpStream, Value) {
    let (mut socket, mut line) =
        (TcpStream::connect(address(&run["explorer"])).unwrap(), String::new());
    writeln!(socket, "{}", json!({"key": run["key"], "serve": flags})).unwrap();
    BufReader::new(&socket).read_line(&mut line).unwrap();
    (socket, serde_json::from_str(&line).unwrap())
}

fn stop(mut socket: TcpStream) {
    socket.shutdown(Shutdown::Write).unwrap();
    assert_eq!(socket.read(&mut [0]).unwrap(), 0);
}

fn connect(server: &Value) -> Client {
    std::iter::repeat_with(|| Client::connect(address(&server["address"])))
        .flatten()
        .next()
        .unwrap()
}

/// Gives `answer` if a fault costs it its one read.
fn when_hit(answer: Value) -> impl FnMut(&Value) -> Value {
    move |run| match connect(run).call(&requests::exists("/", false)) {
        Ok(_) => json!({}),
        Err(_) => answer.clone(),
    }
}

#[test]
fn each_server_of_a_test_has_its_options_and_its_own_timeline() {
    let verdict = explore(&["--set=minSessionTimeout=100"], |run| {
        let (socket, first) = serve(run, &["--set=maxSessionTimeout=1900", "--control-token=own"]);
        assert_eq!(first["token"], "own");
        let mut client = connect(&first);
        assert_eq!(client.timeout_ms, 1900);
        let is_hit = client.call(&requests::exists("/first", false)).is_err();
        stop(socket);

        let (_socket, second) = serve(run, &["--listen=0", "--ensemble=3"]);
        assert_eq!(second["connect"].as_str().unwrap().split(',').count(), 3);
        assert_eq!(second["token"], Value::Null);
        _ = connect(&second).call(&requests::exists("/second", false));
        if is_hit { json!({"failure": {"assertion": true, "message": "lost"}}) } else { json!({}) }
    });
    let report = verdict["report"].as_str().unwrap();
    assert!(report.starts_with("1. wrong result: lost") && report.contains("exists /first: drop"));
    assert!(!report.contains("exists /second") && !report.contains("need an ensemble"));
}

#[test]
fn a_server_starts_again_from_its_directory() {
    let verdict = explore(&[], |run| {
        let directory = tempfile::tempdir().unwrap();
        let flag = format!("--data-dir={}", directory.path().display());
        let (socket, server) = serve(run, &[&flag]);
        let is_written = connect(&server).call(&requests::create("/kept", b"")).is_ok();
        stop(socket);
        let (socket, server) = serve(run, &[&flag]);
        if let Ok(reply) = connect(&server).call(&requests::exists("/kept", false)) {
            assert!(!is_written || reply.header.error == zoolet_protocol::ErrorCode::OK);
        }
        stop(socket);
        json!({})
    });
    assert_eq!(verdict["exit"], 0);
}

#[test]
fn a_bad_request_is_refused_with_its_cause() {
    let verdict = explore(&[], |run| {
        let refusal = |run: &Value, flag| serve(run, &[flag]).1["error"].to_string();
        assert!(refusal(run, "--meteor").contains("unexpected argument"));
        assert!(refusal(run, "--set=tickTime=soon").contains("tickTime"));
        let stranger = json!({"explorer": run["explorer"], "key": "guess"});
        assert!(refusal(&stranger, "--ensemble=3").contains("no run under way has this key"));
        Value::Null
    });
    assert_eq!(verdict["report"], "cannot explore: interrupted");
}

#[test]
fn the_type_of_a_failure_decides_whether_it_is_allowed() {
    let message = "billed twice since the session expired";
    for (failure, exit) in [
        (json!({"types": ["RuntimeError"], "message": message}), 1),
        (json!({"types": ["app.Failed", "kazoo.exceptions.ConnectionLoss"]}), 0),
        (json!({"types": ["a.KeeperException$ConnectionLossException"], "assertion": true}), 1),
    ] {
        assert_eq!(
            explore(&["--allow-errors"], when_hit(json!({"failure": failure})))["exit"],
            exit
        );
    }
}

#[test]
fn a_skip_is_no_pass() {
    let verdict = explore(&[], |_| json!({"skipped": "not today"}));
    assert_eq!((&verdict["exit"], &verdict["skipped"]), (&json!(2), &json!("not today")));

    let verdict = explore(&[], when_hit(json!({"failure": {"timeout": true}})));
    assert!(verdict["report"].as_str().unwrap().contains("its own timeout left no room"));
    assert_eq!(verdict["exit"], 3);

    let verdict = explore(&[], |run| match run["faults"].as_bool().unwrap() {
        true => json!({"skipped": "no server"}),
        false => when_hit(json!({}))(run),
    });
    assert_eq!(verdict["exit"], 3);
}
