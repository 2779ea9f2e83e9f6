//! Flags, variables and zoo.cfg, and which of them wins.

use tempfile::NamedTempFile;
use zoolet::ErrorCode;
use zoolet_protocol::{Acl, CreateMode, Perms, Request};
use zoolet_test_support::Client;
use zoolet_test_support::requests::get_data;

use super::*;

fn file(text: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let home = tempfile::tempdir().unwrap();
    let directory = |name| home.path().join(name);
    let config = file(format!(
        "clientPort=0\nclientPortAddress=127.0.0.1\nadmin.enableServer=false\ntickTime=100\n\
         dataDir={}",
        directory("file").display()
    ));
    let mut command = zoolet(&["--config", config.path().to_str().unwrap()]);
    assert_eq!(granted_timeout_ms(&Zoolet::spawn(&mut command)), 2000);
    assert!(directory("file").exists());

    Zoolet::spawn(command.env("ZOOLET_DATA_DIR", directory("variable")));
    assert!(directory("variable").exists());

    command.args(["--set", "zookeeper.tickTime=50", "--data-dir"]).arg(directory("flag"));
    assert_eq!(granted_timeout_ms(&Zoolet::spawn(&mut command)), 1000);
    assert!(directory("flag").exists());
}

/// A server with this zoo.cfg, on a free port of loopback.
fn serve_file(text: &str, flags: &[&str]) -> Zoolet {
    let config = file(format!("admin.enableServer=false\nzoolet.inMemory=true\n{text}"));
    serve(&[&["--config", config.path().to_str().unwrap()], flags].concat())
}

#[test]
fn set_beats_the_file_which_beats_a_java_property() {
    let answered = |text, flags: &[&str]| {
        let server = serve_file(text, flags);
        ["ruok", "mntr", "isro"].map(|word| !ask(server.address, word).contains("whitelist"))
    };
    let line = "4lw.commands.whitelist=ruok";
    let property = "-Dzookeeper.4lw.commands.whitelist=mntr";
    assert_eq!(answered("", &[property]), [false, true, false]);
    assert_eq!(answered(line, &[property]), [true, false, false]);
    let set = "--set=4lw.commands.whitelist=isro";
    assert_eq!(answered(line, &[set, property]), [false, false, true]);
}

#[test]
fn a_property_name_in_the_file_leaves_data_protected() {
    let read = |text| {
        let server = serve_file(text, &[]);
        let mut client = Client::connect(server.address).unwrap();
        let acl = Some(vec![Acl::new(Perms::ALL, "digest", "bob:x")]);
        let mode = CreateMode::PERSISTENT;
        client.ok(&Request::Create { path: Some("/a".into()), data: None, acl, mode });
        client.outcome(&get_data("/a", false))
    };
    assert_eq!(read("zookeeper.skipACL=yes"), ErrorCode::NO_AUTH);
    assert_eq!(read("skipACL=yes"), ErrorCode::OK);
}

#[test]
fn what_apache_starts_with_does_not_stop_the_server() {
    let text = "preAllocSize=64M\nsnapCount=\naudit.enable=true\nautopurge.purgeInterval=30m\n\
                kerberos.removeHostFromPrincipal=true\nminSessionTimeout=-2\ntickTime=100";
    let flags = [
        "-Dzookeeper.extendedTypesEnabled=true",
        "-Dzookeeper.emulate353TTLNodes=true",
        "-Dzookeeper.ssl.client.enable=false",
        "-Djava.awt.headless",
    ];
    let server = serve_file(text, &flags);
    for timeout_ms in [-1, 0] {
        let hello = zoolet_protocol::ConnectRequest { timeout_ms, ..Default::default() };
        assert_eq!(Client::connect_with(server.address, &hello).unwrap().timeout_ms, timeout_ms);
    }
    assert_eq!(granted_timeout_ms(&server), 2000);
}

#[test]
fn the_control_token_comes_from_the_flag_or_else_the_variable() {
    let accepted = |flags: &[&str]| {
        let mut command = zoolet(&["--listen=0"]);
        let server = Zoolet::spawn(command.args(flags).env("ZOOLET_CONTROL_TOKEN", "variable"));
        ["variable", "flag"].map(|token| {
            let request =
                format!("GET /api/sessions HTTP/1.0\r\nAuthorization: Bearer {token}\r\n\r\n");
            ask(server.address, &request).starts_with("HTTP/1.0 200")
        })
    };
    assert_eq!(accepted(&[]), [true, false]);
    assert_eq!(accepted(&["--control-token=flag"]), [false, true]);
}

#[test]
fn a_fixture_is_there_from_the_start() {
    let fixture = file(r#"{"/app/mode": "test"}"#);
    let server = serve(&["--fixture", fixture.path().to_str().unwrap()]);
    assert_eq!(Client::connect(server.address).unwrap().node("/app/mode").unwrap().0, b"test");
}

#[test]
fn a_sasl_user_makes_it_possible_to_require_a_login() {
    let required = "--set=sessionRequireClientSASLAuth=true";
    assert_refused(&mut zoolet(&["--listen=0", required]), "sessionRequireClientSASLAuth");
    let server = serve(&[required, "--sasl-user", "bob=pass=word"]);
    let outcome = Client::connect(server.address)
        .unwrap()
        .outcome(&zoolet_test_support::requests::exists("/", false));
    assert_eq!(outcome, ErrorCode::SESSION_CLOSED_REQUIRE_SASL);
}

#[test]
fn bad_settings_are_refused_with_their_cause() {
    let ensemble = file("server.1=a:1:2\r\nserver.2=b:1:2\r\n");
    for (flag, expected) in [
        ("--listen=127.0.0.1", "expected an address such as 2181"),
        ("--listen=70000", "expected an address such as 2181"),
        ("--set=hunter2", "--set takes KEY=VALUE"),
        ("--set=tickTime=soon", "--set: tickTime: expected a whole number"),
        ("--sasl-user=bob:hunter2", "--sasl-user takes NAME=PASSWORD"),
        ("--set=sessionRequireClientSaslAuth=true", "did you mean sessionRequireClientSASLAuth?"),
        ("--set=secureclientport=2281", "does not support this key; did you mean"),
        ("--control-token=", "the control token: must be"),
        ("--config=/no/such/zoo.cfg", "cannot read /no/such/zoo.cfg: "),
        (&format!("--config={}", ensemble.path().display()), ": dataDir: is not in use"),
        ("--fixture=/no/such.yaml", "/no/such.yaml"),
        (&format!("--data-dir={}/data", ensemble.path().display()), "cannot create "),
    ] {
        assert_refused(&mut zoolet(&["--listen=0", flag]), expected);
    }
}

#[test]
fn another_data_directory_leaves_the_files_log_directory_alone() {
    let home = tempfile::tempdir().unwrap();
    let config = file("admin.enableServer=false\ndataDir=data\ndataLogDir=log");
    let has_log = |flags: &[&str], directory: &str| {
        let mut command = zoolet(&["--listen=0", "--config", config.path().to_str().unwrap()]);
        let server = Zoolet::spawn(command.args(flags).current_dir(&home));
        Client::connect(server.address).unwrap();
        home.path().join(directory).join("version-2/log.1").exists()
    };
    assert!(has_log(&["--data-dir=scratch"], "scratch") && !home.path().join("log").exists());
    assert!(has_log(&["--set=dataLogDir=chosen", "--data-dir=other"], "chosen"));
    assert!(has_log(&["--data-dir=./data"], "log"));
}

#[test]
fn the_shell_does_not_fall_back_to_another_server() {
    let usual = serve(&[]);
    let mut shell = zoolet(&["zk-cli", "--server=127.0.0.1:0", "create", "/misplaced"]);
    assert_refused(shell.env("ZOOKEEPER_CONNECT", usual.address.to_string()), "write -server");
}
