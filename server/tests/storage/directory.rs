//! What a user sees of a data directory.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use zoolet::{Config, ErrorCode, Server};
use zoolet_protocol::{Acl, CreateMode, Request};
use zoolet_test_support::requests::{create, set_data};
use zoolet_test_support::{Client, Zoolet};

use crate::survey::Survey;
use crate::workload::Workload;
use crate::{command, config, copy_of, files, serve};

fn connect(server: &Server) -> Client {
    Client::connect(server.address()).unwrap()
}

fn refusal(data_dir: &Path) -> String {
    let output = command(data_dir, &[]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn nodes_and_sessions_survive_restarts() {
    let data = tempfile::tempdir().unwrap();
    let mut server = serve(data.path(), &[]);
    let mut workload = Workload::new(server.address());
    for top in ["/first", "/second", "/third"] {
        workload.churn(200);
        workload.each_kind(top);
        let expected = workload.survey();
        server.stop().unwrap();
        server = serve(data.path(), &[("snapCount", "150")]);
        workload.move_to(server.address(), &expected);
    }
    assert!(files(data.path(), "snapshot").len() > 1);
}

/// Never change these files: they stand for the directories that users have.
#[test]
fn the_directory_that_version_0_1_wrote_still_opens() {
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/storage/written-by-0.1");
    let data = copy_of(&kept);
    let server = serve(data.path(), &[]);
    assert_eq!(server.sessions().len(), 3);
    let expected = fs::read_to_string(kept.join("nodes.txt")).unwrap();
    assert_eq!(Survey::take(&mut connect(&server)).to_text(), expected);
    server.restore("early").unwrap();
    assert_eq!(connect(&server).children("/"), ["zookeeper", "in-the-snapshot"]);
}

#[test]
fn reset_restore_and_checkpoints_outlive_the_server() {
    let data = tempfile::tempdir().unwrap();
    // A copy of a running server's files is what a kill would leave.
    let after_kill = || {
        let copy = copy_of(data.path());
        let server = serve(copy.path(), &[]);
        (server.checkpoints(), connect(&server).children("/"))
    };
    let server = serve(data.path(), &[]);
    connect(&server).ok(&create("/saved", b""));
    server.checkpoint("one").unwrap();
    server.checkpoint("two").unwrap();
    server.delete_checkpoint("two").unwrap();
    server.reset().unwrap();
    assert_eq!(after_kill(), (vec!["one".into()], vec!["zookeeper".into()]));
    server.stop().unwrap();

    let server = serve(data.path(), &[]);
    connect(&server).ok(&create("/unsaved", b""));
    server.restore("one").unwrap();
    assert!(after_kill().1.contains(&"saved".into()) && after_kill().1.len() == 2);
    connect(&server).ok(&create("/later", b""));
    assert_eq!(after_kill().1.len(), 3);
}

#[test]
fn an_edit_from_rust_is_in_the_log_when_it_returns() {
    let data = tempfile::tempdir().unwrap();
    let server = serve(data.path(), &[]);
    for number in 0..10 {
        let path = format!("/edit-{number}");
        server.create_node(&path, b"").unwrap();
        let log = fs::read(files(data.path(), "log").remove(0).1).unwrap();
        assert!(log.windows(path.len()).any(|bytes| bytes == path.as_bytes()), "{path}");
    }
}

#[test]
fn checkpoints_have_files_that_any_disk_tells_apart() {
    let data = tempfile::tempdir().unwrap();
    let names = ["Base", "base", "BASE", "nul", "com1.x"];
    let server = serve(data.path(), &[]);
    for name in names {
        connect(&server).ok(&set_data("/", name.as_bytes()));
        server.checkpoint(name).unwrap();
    }
    server.delete_checkpoint("Base").unwrap();
    server.restore("base").unwrap();
    server.checkpoint("base").unwrap();
    server.stop().unwrap();

    let files = fs::read_dir(data.path().join("zoolet-checkpoints")).unwrap();
    let mut files: Vec<_> = files.map(|file| file.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(
        files,
        ["1+base.snapshot", "1+com1.x.snapshot", "1+nul.snapshot", "2+BASE.snapshot"]
    );
    let server = serve(data.path(), &[]);
    assert_eq!(server.checkpoints(), ["BASE", "base", "com1.x", "nul"]);
    for name in &names[1..] {
        server.restore(name).unwrap();
        assert_eq!(connect(&server).node("/").unwrap().0, name.as_bytes());
    }
}

#[test]
fn with_a_snapshot_at_the_stop_a_lost_log_directory_loses_nothing() {
    let data = tempfile::tempdir().unwrap();
    let rounds = ["/first", "/second", "/third"].map(|path| (path, tempfile::tempdir().unwrap()));
    for (round, (path, logs)) in rounds.iter().enumerate() {
        let log_dir = ("dataLogDir", logs.path().to_str().unwrap());
        let server = serve(data.path(), &[log_dir, ("zoolet.snapshotAtStartAndStop", "true")]);
        assert_eq!(connect(&server).children("/").len(), 1 + round);
        connect(&server).ok(&create(path, b""));
        server.stop().unwrap();
    }
    assert_eq!(warnings_of_a_start(&mut command(data.path(), &[])), "");
}

#[test]
fn a_missing_log_gets_a_warning_only_if_there_was_one() {
    let (data, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let fixture = elsewhere.path().join("fixture.yaml");
    fs::write(&fixture, "/app: text").unwrap();
    for _ in 0..3 {
        let mut with_fixture = command(data.path(), &[]);
        assert_eq!(warnings_of_a_start(with_fixture.arg("--fixture").arg(&fixture)), "");
    }
    let server = serve(data.path(), &[("dataLogDir", elsewhere.path().to_str().unwrap())]);
    connect(&server).ok(&create("/logged", b""));
    server.stop().unwrap();
    drop(elsewhere);
    assert!(warnings_of_a_start(&mut command(data.path(), &[])).contains("but no log in"));

    let never_written = tempfile::tempdir().unwrap();
    serve(never_written.path(), &[]).stop().unwrap();
    assert_eq!(warnings_of_a_start(&mut command(never_written.path(), &[])), "");
}

fn warnings_of_a_start(command: &mut Command) -> String {
    command.arg("--stop-with-stdin").stdin(Stdio::null());
    standard_error(&mut Zoolet::spawn(command.env("RUST_LOG", "warn").stderr(Stdio::piped())))
}

#[test]
fn a_second_server_is_refused_until_the_first_has_gone() {
    let (data, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let first = serve(data.path(), &[]);
    assert!(refusal(data.path()).contains("version-2 is in use by another zoolet"));
    let same_logs = [("dataLogDir", data.path().to_str().unwrap())];
    assert!(Server::with_config(config(other.path(), &same_logs)).is_err());
    drop(first);
    drop(serve(data.path(), &same_logs));
}

#[test]
fn a_torn_tail_gets_a_warning_and_damage_a_refusal() {
    let data = tempfile::tempdir().unwrap();
    let server = serve(data.path(), &[]);
    let mut client = connect(&server);
    client.ok(&create("/kept", b""));
    client.ok(&create("/torn", b""));
    server.stop().unwrap();
    let log = files(data.path(), "log").remove(0).1;
    let sound = fs::read(&log).unwrap();

    let mut damaged = sound.clone();
    damaged[40] ^= 1;
    fs::write(&log, &damaged).unwrap();
    assert!(refusal(data.path()).contains("log.1 is damaged at offset 16: "));
    assert_eq!(fs::read(&log).unwrap(), damaged);

    fs::write(&log, &sound[..sound.len() - 5]).unwrap();
    let mut server = Zoolet::spawn(command(data.path(), &[]).stderr(Stdio::piped()));
    let mut client = Client::connect(server.address).unwrap();
    assert!(client.node("/kept").is_some() && client.node("/torn").is_none());
    server.child.kill().unwrap();
    assert!(standard_error(&mut server).contains("dropped the torn tail of "));
}

#[cfg(unix)]
#[test]
fn a_log_that_cannot_grow_ends_the_server_with_the_cause() {
    let data = tempfile::tempdir().unwrap();
    let zoolet = command(data.path(), &["preAllocSize=1"]);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 64; exec "$@""#, "sh"]);
    limited.arg(zoolet.get_program()).args(zoolet.get_args()).stderr(Stdio::piped());
    let mut server = Zoolet::spawn(&mut limited);
    let mut client = Client::connect(server.address).unwrap();
    let write = set_data("/", &[1; 1000]);
    let acknowledged = (0..1000).take_while(|_| client.call(&write).is_ok()).count();
    assert!((1..1000).contains(&acknowledged));
    assert_eq!(server.child.wait().unwrap().code(), Some(1));
    assert!(standard_error(&mut server).contains("log.1: File too large"));

    let server = serve(data.path(), &[]);
    assert_eq!(connect(&server).node("/").unwrap().1.version as usize, acknowledged);
}

fn standard_error(server: &mut Zoolet) -> String {
    let mut text = String::new();
    server.child.stderr.as_mut().unwrap().read_to_string(&mut text).unwrap();
    text
}

#[test]
fn snapshots_are_not_opened_without_their_logs() {
    let [data, logs, other] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let log_dir = |directory: &Path| directory.to_str().unwrap().to_owned();
    let server = serve(data.path(), &[("dataLogDir", &log_dir(logs.path()))]);
    connect(&server).ok(&create("/logged", b"yes"));
    server.stop().unwrap();

    for settings in [&[][..], &[("dataLogDir", &*log_dir(other.path()))]] {
        let error = Server::with_config(config(data.path(), settings)).unwrap_err().to_string();
        assert!(error.contains("the logs of this data directory are in"), "{error}");
    }
    let mut fixture = Vec::new();
    zoolet::Dump::default().files(data.path(), &mut fixture).unwrap();
    assert_eq!(fixture, b"/logged: \"yes\"\n");

    fs::rename(logs.path().join("version-2/log.1"), data.path().join("version-2/log.1")).unwrap();
    assert!(serve(data.path(), &[]).node("/logged").is_ok());
}

#[test]
fn a_missing_directory_is_not_created_against_the_users_wish() {
    let data = tempfile::tempdir().unwrap();
    let start = || Server::with_config(config(data.path(), &[("datadir.autocreate", "false")]));
    assert!(start().unwrap_err().to_string().contains("datadir.autocreate is not true"));
    fs::create_dir(data.path().join("version-2")).unwrap();
    start().unwrap().stop().unwrap();
}

#[test]
fn without_apaches_key_ttl_nodes_are_kept_but_not_created() {
    let data = tempfile::tempdir().unwrap();
    let create_ttl = |path: &'static str| {
        let (path, acl) = (Some(path.into()), Some(vec![Acl::OPEN]));
        Request::CreateTtl { path, data: None, acl, mode: CreateMode::TTL, ttl_ms: 1 << 30 }
    };
    connect(&serve(data.path(), &[])).ok(&create_ttl("/old"));
    let server = Server::with_config(Config::default().data_dir(data.path())).unwrap();
    assert_eq!(server.node("/old").unwrap().ttl_ms, Some(1 << 30));
    assert_eq!(connect(&server).outcome(&create_ttl("/new")), ErrorCode::UNIMPLEMENTED);
}
