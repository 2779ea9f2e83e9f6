//! What the commands print is all that they have, and they fail if it is lost.

use std::fs::File;

use super::*;

#[test]
fn a_full_disk_fails_every_command_that_prints() {
    let server = serve(&[]);
    for words in [
        "zk-cli ls /",
        "dump",
        "status",
        "ctl sessions",
        "ctl get /zookeeper/config --json",
        "zk-server version",
        "completions bash",
        "--listen=0",
        "--version",
        "dump --help",
    ] {
        let mut command = zoolet(&Vec::from_iter(words.split(' ')));
        command.env("ZOOKEEPER_CONNECT", server.address.to_string());
        let output = command.stdout(File::create("/dev/full").unwrap()).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{words}: {stderr}");
        assert!(stderr.contains("No space left"), "{words}: {stderr}");
    }
}

#[test]
fn a_reader_that_has_left_does_not_fail_the_shell() {
    let server = serve(&[]);
    let mut shell = zoolet(&["zk-cli", "-server", &server.address.to_string(), "ls", "/"]);
    assert!(shell.stdout(std::io::pipe().unwrap().1).output().unwrap().status.success());
}

#[test]
fn a_dump_of_a_running_zoolet_keeps_containers_and_ttl_nodes() {
    let text = r#"/box: {"data":"","container":true}
/box/lease: {"data":"mine","ttlMs":3600000}
"#;
    let fixture = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&fixture, text).unwrap();
    // With a token, the control routes are closed to the dump.
    let server = serve(&["--fixture", fixture.path().to_str().unwrap(), "--control-token=t"]);
    let Ending { stdout, stderr, .. } = finish(&mut zoolet(&["dump", &server.address.to_string()]));
    assert_eq!((&*stdout, &*stderr), (text, ""));
}
