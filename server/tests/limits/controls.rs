//! What the controls keep and take.

use std::time::Duration;

use zoolet::{ControlError, Fault, JournalFilter};
use zoolet_test_support::requests::exists;

use crate::connections::until_closed;
use crate::{connect, serve};

#[track_caller]
fn check_refusal<T: std::fmt::Debug>(outcome: Result<T, ControlError>, key: &str) {
    assert!(matches!(&outcome, Err(ControlError::Limit(why)) if why.contains(key)), "{outcome:?}");
}

#[test]
fn the_journal_keeps_the_newest_entries_and_the_start_of_each_path() {
    let long = format!("/{}", "é".repeat(1000));
    for (entries, expected) in [(2, &["/b", &long[..1023]][..]), (0, &[])] {
        let server = serve(&[("zoolet.maxJournalEntries", entries)]);
        let mut client = connect(&server);
        for path in ["/a", "/b", &long] {
            client.outcome(&exists(path, false));
        }
        let journal = server.journal(&JournalFilter::default()).unwrap();
        assert_eq!(
            journal.into_iter().filter_map(|entry| entry.path).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn a_rule_past_the_limit_is_refused_until_another_goes() {
    let server = serve(&[("zoolet.maxFaultRules", 1)]);
    let first = server.add_fault(Fault::drop_reply()).unwrap();
    check_refusal(server.add_fault(Fault::drop_reply()), "zoolet.maxFaultRules");
    server.remove_fault(first.id).unwrap();
    server.add_fault(Fault::drop_reply()).unwrap();
}

#[test]
fn a_checkpoint_past_the_limit_is_refused_but_one_may_be_replaced() {
    let server = serve(&[("zoolet.maxCheckpoints", 1)]);
    server.checkpoint("a").unwrap();
    check_refusal(server.checkpoint("b"), "zoolet.maxCheckpoints");
    server.checkpoint("a").unwrap();
    assert_eq!(server.checkpoints(), ["a"]);
}

#[test]
fn outsized_arguments_are_refused() {
    let server = serve(&[]);
    let glob = |bytes: usize| Fault::drop_reply().path(format!("/{}", "a".repeat(bytes - 1)));
    server.add_fault(glob(1024)).unwrap();
    assert!(matches!(server.add_fault(glob(1025)), Err(ControlError::Invalid(_))));
    assert!(matches!(server.checkpoint(&"a".repeat(1000)), Err(ControlError::Invalid(_))));
    let years = |years: u64| Duration::from_secs(years * 365 * 24 * 3600);
    server.advance_clock(years(999)).unwrap();
    assert!(server.advance_clock(years(2)).is_err());
}

#[test]
fn an_http_body_past_the_limit_is_refused_however_it_is_sent() {
    let server = serve(&[("zoolet.maxHttpBodyBytes", 100)]);
    let head = "POST /api/faults HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\
                Content-Type: application/json";
    for (bytes, status) in [(100, "201"), (101, "413")] {
        let body = format!("{:bytes$}", r#"{"action": "drop-reply"}"#);
        for rest in [
            format!("Content-Length: {bytes}\r\n\r\n{body}"),
            format!("Transfer-Encoding: chunked\r\n\r\n{bytes:x}\r\n{body}\r\n0\r\n\r\n"),
        ] {
            let answer = until_closed(server.address(), format!("{head}\r\n{rest}").as_bytes());
            assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{answer}");
            assert_eq!(answer.contains("zoolet.maxHttpBodyBytes"), bytes > 100, "{answer}");
        }
    }
    assert_eq!(server.faults().len(), 2);
}

#[test]
fn an_http_head_past_the_limit_is_refused() {
    let server = serve(&[]);
    let start = "GET /api/faults HTTP/1.0\r\nHost: localhost\r\nPadding: ";
    // Exactly the limit, so that nothing is left unread to cause a reset.
    let endless = start.to_owned() + &"a".repeat((64 << 10) - start.len());
    assert!(until_closed(server.address(), endless.as_bytes()).contains(" 431 "));
    let finished = format!("{}\r\n\r\n", &endless[..60_000]);
    assert!(until_closed(server.address(), finished.as_bytes()).contains(" 200 "));
}
