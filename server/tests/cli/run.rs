//! `zoolet run`. [`ending`] returns only when nothing holds the output open, so a process that is
//! left running shows as a line of its own.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;

use super::*;

/// Outlives any test that passes.
const STRAGGLER: &str = "(sleep 30; echo left running)";

/// Out of the foreground, even if the tests are run from a terminal.
fn run(flags: &[&str], script: &str) -> Command {
    let mut command = zoolet(&["run"]);
    command.args(flags).args(["--", "sh", "-c", script, &binary()]).process_group(0);
    command
}

/// Waits for the first line that the script prints.
fn start(script: &str) -> Child {
    let mut child = run(&[], script).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

#[test]
fn the_command_gets_a_server_and_has_the_output_to_itself() {
    let script =
        r#""$0" status "${ZOOKEEPER_CONNECT:?}" | grep Mode; echo "$ZOOLET_CONTROL_TOKEN""#;
    let Ending { code, stdout, .. } = finish(&mut run(&["--control-token=t"], script));
    assert_eq!((code, &*stdout), (Some(0), "Mode: standalone\nt\n"));
}

#[test]
fn it_ends_by_telling_what_the_command_never_met() {
    let stderr = |script: &str| finish(&mut run(&[], script)).stderr;
    assert!(
        stderr("true").contains("no client ever connected; the server's address is in ZOOKEEPER")
    );
    assert!(!stderr("no-such-command").contains("no client"));
    let listing = r#""$0" zk-cli -server "$ZOOKEEPER_CONNECT" ls / 2>/dev/null"#;
    assert_eq!(stderr(listing), "");
    let unfired = stderr(&format!(r#""$0" ctl add-fault drop-reply --op create; {listing}"#));
    assert!(unfired.contains("fault rule 1 never fired"), "{unfired}");
}

#[test]
fn the_command_gets_every_endpoint_and_standard_input() {
    let mut command = run(&["--listen=0", "--listen=0"], r#"echo "$ZOOKEEPER_CONNECT $(cat)""#);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"typed").unwrap();
    let stdout = ending(&mut child).stdout;
    let connect_string = stdout.strip_suffix(" typed\n").unwrap();
    assert_eq!(connect_string.split(',').flat_map(str::parse::<std::net::SocketAddr>).count(), 2);
}

#[test]
fn it_exits_as_a_shell_would() {
    assert_eq!(finish(&mut run(&[], "exit 7")).code, Some(7));
    assert_eq!(finish(&mut run(&[], "kill -s KILL $$")).code, Some(137));
    let missing = finish(&mut zoolet(&["run", "no-such-program", "--its-flag"]));
    assert_eq!(missing.code, Some(127));
    assert!(missing.stderr.starts_with("zoolet: cannot run \"no-such-program\": No such file"));
    assert_eq!(finish(&mut zoolet(&["run", "/dev/null"])).code, Some(126));
    assert_refused(&mut run(&["--set=tickTime=0"], "echo ran"), "tickTime");
}

#[test]
fn signals_are_passed_on_while_the_server_still_serves() {
    for (which, name) in [(Signal::INT, "INT"), (Signal::TERM, "TERM"), (Signal::HUP, "HUP")] {
        let on_signal = r#""$0" status "${ZOOKEEPER_CONNECT:?}" | grep Mode; exit 9"#;
        let mut child = start(&format!("trap '{on_signal}' {name}; {STRAGGLER} & echo; wait"));
        signal(&child, which);
        let Ending { code, stdout, .. } = ending(&mut child);
        assert_eq!((code, &*stdout), (Some(9), "Mode: standalone\n"), "{name}");
    }
}

#[test]
fn what_the_command_leaves_behind_is_killed() {
    let Ending { code, stdout, .. } =
        finish(&mut run(&[], &format!("trap '' TERM; {STRAGGLER} &")));
    assert_eq!((code, &*stdout), (Some(0), ""));
}

#[test]
fn the_command_dies_even_if_zoolet_is_killed() {
    let mut child = start(&format!("{STRAGGLER} & echo; wait"));
    child.kill().unwrap();
    assert_eq!(ending(&mut child).stdout, "");
}

#[test]
fn the_log_says_why_a_ttl_node_is_refused() {
    let data = tempfile::tempdir().unwrap();
    let flag = format!("--data-dir={}", data.path().display());
    let Ending { stderr, .. } = finish(&mut run(&[&flag], r#""$0" zk-cli create -t 1000 /t"#));
    assert!(stderr.contains("set extendedTypesEnabled=true"), "{stderr}");
}
