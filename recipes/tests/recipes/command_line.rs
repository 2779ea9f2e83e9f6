#![cfg(unix)]

use tokio::io::{AsyncBufReadExt, BufReader};
use zoolet_recipes::MESSAGE_BYTES_MAX;

use crate::Fixture;
use crate::fixture::assert_waits;
use crate::program::Program;

on_both_servers!(
    put_and_take,
    an_overlong_line_is_named_and_those_before_it_are_kept,
    a_message_that_cannot_be_printed_stays,
    publish_and_subscribe,
    turn_runs_the_command_in_order_and_exits_as_it_does,
    turn_kills_the_command_when_it_must_stop,
    barrier_waits_for_the_count,
);

fn start(fixture: &Fixture, subcommand: &str, rest: &[&str]) -> Program {
    let arguments = [&[subcommand, &fixture.path], rest].concat();
    Program::start(fixture, env!("CARGO_BIN_EXE_zoolet-recipes"), &arguments)
}

async fn put_and_take(fixture: &Fixture) {
    let waiting = start(fixture, "take", &["-n", "6", "--session-timeout-ms", "120000"]);
    start(fixture, "put", &["one", "two words"]).output().await;
    let lines = "\u{feff}three\r\n\n five \nsix";
    start(fixture, "put", &[]).with_input(lines.as_bytes()).await.output().await;
    assert_eq!(waiting.output().await, "one\ntwo words\nthree\n\n five \nsix\n");
    fixture.until_children(&fixture.path, 0).await;
}

async fn an_overlong_line_is_named_and_those_before_it_are_kept(fixture: &Fixture) {
    let input = format!("kept\n{}\nnot sent\n", "x".repeat(MESSAGE_BYTES_MAX + 1));
    let outcome = start(fixture, "put", &[]).with_input(input.as_bytes()).await.finish().await;
    assert!(outcome.status == Some(1) && outcome.stderr.contains("line 2 is"), "{outcome:?}");
    assert_eq!(start(fixture, "take", &[]).output().await, "kept\n");
    fixture.until_children(&fixture.path, 0).await;
}

async fn a_message_that_cannot_be_printed_stays(fixture: &Fixture) {
    let Program { mut child, .. } = { start(fixture, "take", &[]) };
    start(fixture, "put", &["precious"]).output().await;
    assert_eq!(child.wait().await.unwrap().code(), Some(1));
    assert_eq!(start(fixture, "take", &[]).output().await, "precious\n");
}

async fn publish_and_subscribe(fixture: &Fixture) {
    let mut subscribers = [(); 2].map(|()| start(fixture, "subscribe", &["--follow"]));
    for subscriber in &mut subscribers {
        let mut notices = BufReader::new(subscriber.child.stderr.as_mut().unwrap()).lines();
        assert!(notices.next_line().await.unwrap().unwrap().starts_with("subscribed to /"));
    }
    start(fixture, "publish", &["a", "b"]).output().await;
    for mut subscriber in subscribers {
        assert_eq!([subscriber.line().await, subscriber.line().await], ["a", "b"]);
    }
}

async fn turn_runs_the_command_in_order_and_exits_as_it_does(fixture: &Fixture) {
    let script = ["--", "sh", "-c", "echo $ZOOLET_FENCING_TOKEN; read line; exit 7"];
    let mut first = start(fixture, "turn", &script);
    let token: i64 = first.line().await.parse().unwrap();
    let mut second = start(fixture, "turn", &script);
    fixture.until_children(&fixture.path, 2).await;
    assert_waits(second.line()).await;
    assert_eq!(first.finish().await.status, Some(7));
    assert!(second.line().await.parse::<i64>().unwrap() > token);
    second.finish().await;

    let outcome = start(fixture, "turn", &["--", "no-such-program"]).finish().await;
    assert!(outcome.stderr.contains("cannot run no-such-program"), "{outcome:?}");
}

async fn turn_kills_the_command_when_it_must_stop(fixture: &Fixture) {
    // Away from a terminal, the command's children die too.
    let script = match std::fs::File::open("/dev/tty") {
        Ok(_) => "echo running; exec sleep 400",
        Err(_) => "sleep 400 & echo running; wait",
    };
    let (client, script) = (fixture.client().await, ["--", "sh", "-c", script]);
    let mut robbed = start(fixture, "turn", &script);
    robbed.line().await;
    let name = client.list_children(&fixture.path).await.unwrap().remove(0);
    client.delete(&format!("{}/{name}", fixture.path), None).await.unwrap();
    // The command shares the pipes, so they end only once it is dead.
    let outcome = robbed.finish().await;
    assert!(outcome.status == Some(1) && outcome.stderr.contains("lost the turn"), "{outcome:?}");

    let mut stopped = start(fixture, "turn", &script);
    stopped.line().await;
    let kill = format!("kill {}", stopped.child.id().unwrap());
    Program::start(fixture, "sh", &["-c", &kill]).output().await;
    assert_eq!(stopped.finish().await.status, Some(143));
    fixture.until_children(&fixture.path, 0).await;
}

async fn barrier_waits_for_the_count(fixture: &Fixture) {
    let outcome = start(fixture, "barrier", &[]).finish().await;
    assert_eq!(outcome.stderr, format!("zoolet-recipes: {} does not exist\n", fixture.path));

    let mut first = start(fixture, "barrier", &["--count", "2"]);
    fixture.until_children(&fixture.path, 1).await;
    assert_waits(first.child.wait()).await;
    start(fixture, "barrier", &[]).output().await;
    first.output().await;
}
