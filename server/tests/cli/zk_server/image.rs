//! The image's scripts, run outside an image. `tests/product/image/run` tests the image itself.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use zoolet::ErrorCode;
use zoolet_test_support::requests::{create, get_children};
use zoolet_test_support::{Client, PATIENCE};

use crate::*;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docker");

/// A directory in place of the volumes.
pub(super) struct Container(TempDir);

impl Container {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// As `docker run IMAGE ARGS`, but on a free port of loopback.
    pub fn run(&self, args: &[&str]) -> Command {
        let (home, binary) = (self.0.path(), binary());
        let bin = Path::new(&binary).parent().unwrap().display();
        let mut command = isolated(&format!("{SCRIPTS}/docker-entrypoint.sh"));
        command.args(args).env("PATH", format!("{SCRIPTS}/bin:{bin}:/usr/bin:/bin"));
        command.env("ZOO_CONF_DIR", home).env("ZOO_ADMINSERVER_ENABLED", "false");
        command
            .env("ZOO_DATA_DIR", home.join("data"))
            .env("ZOO_DATA_LOG_DIR", home.join("datalog"));
        command.env("ZOO_SERVERS", "server.1=localhost:2888:3888;127.0.0.1:0");
        command
    }

    fn has(&self, path: &str) -> bool {
        self.0.path().join(path).exists()
    }
}

#[test]
fn the_default_command_serves_reports_its_health_and_stops() {
    let container = Container::new();
    let mut command = container.run(&["zkServer.sh", "start-foreground"]);
    command.env("ZOO_TICK_TIME", "100").env("ZOO_4LW_COMMANDS_WHITELIST", "srvr, ruok");
    let server = Zoolet::spawn(&mut command);
    assert_eq!(granted_timeout_ms(&server), 2000);
    assert_eq!(ask(server.address, "ruok\n"), "imok");

    let mut status = container.run(&["zkServer.sh", "status"]);
    status.env("ZOO_SERVERS", format!("server.1=zoo1:2888:3888;{}", server.address.port()));
    let healthy = finish(&mut status);
    let port = server.address.port();
    let expected = format!(
        "Client port found: {port}. Client address: localhost. Client SSL: false.\nMode: standalone\n"
    );
    assert_eq!((healthy.code, healthy.stdout), (Some(0), expected));
    let mut cub = container.run(&["cub", "zk-ready", &server.address.to_string(), "30"]);
    assert_eq!(finish(&mut cub).code, Some(0));

    // The signal reaches the server only if both scripts have made way for it.
    assert_eq!(stop(server).code, Some(0));
    assert!(container.has("data/version-2/snapshot.0") && container.has("datalog/version-2/log.1"));
}

#[test]
fn status_fails_when_the_port_does_not_answer() {
    let mut status = Container::new().run(&["zkServer.sh", "status"]);
    let port = crate::status::impostor("");
    status.env("ZOO_SERVERS", format!("server.1=zoo1:2888:3888;{port}"));
    let Ending { code, stdout, stderr } = finish(&mut status);
    assert!(
        stdout.ends_with("\nError contacting service. It is probably not running.\n"),
        "{stdout}"
    );
    assert!(code == Some(1) && stderr.contains("no ZooKeeper server answers"), "{stderr}");
}

#[test]
fn a_server_with_only_a_secure_port_stays_so_and_reports_its_health() {
    let container = Container::new();
    let (home, issued) = (container.0.path(), rcgen::generate_simple_self_signed([]).unwrap());
    let store = home.join("store.pem");
    std::fs::write(&store, issued.signing_key.serialize_pem() + &issued.cert.pem()).unwrap();
    let write_config = |port| {
        let text = format!(
            "secureClientPort={port}\nsecureClientPortAddress=127.0.0.1\nadmin.enableServer=false\n\
             ssl.keyStore.location={0}\nssl.trustStore.location={0}\nzoolet.inMemory=true",
            store.display()
        );
        std::fs::write(home.join("zoo.cfg"), text).unwrap();
    };
    write_config(0);
    let mut run = zoolet(&["run", "--config"]);
    run.arg(home.join("zoo.cfg")).args([
        "--",
        "sh",
        "-c",
        r#""$0" status "${ZOOKEEPER_CONNECT:?}""#,
    ]);
    assert_eq!(finish(run.arg(binary())).code, Some(1), "`run` must not add a plain port");

    let secure = Zoolet::spawn(&mut container.run(&[]));
    let plain = serve(&[]);
    for (server, code) in [(secure, 0), (plain, 1)] {
        write_config(server.address.port());
        let status = finish(&mut container.run(&["zkServer.sh", "status"]));
        assert_eq!(status.code, Some(code), "{status:?}");
    }
}

#[test]
fn a_mounted_file_replaces_the_variables_but_not_the_flags() {
    let container = Container::new();
    let text =
        "server.1=a:1:2;127.0.0.1:0\nadmin.enableServer=false\ntickTime=100\nzoolet.inMemory=true";
    std::fs::write(container.0.path().join("zoo.cfg"), text).unwrap();
    let mut command = container.run(&[]);
    assert_eq!(granted_timeout_ms(&Zoolet::spawn(command.env("ZOO_TICK_TIME", "200"))), 2000);
    command.env("JVMFLAGS", "-Xmx1g -Dzookeeper.4lw.commands.whitelist=ruok");
    assert_eq!(ask(Zoolet::spawn(&mut command).address, "ruok"), "imok");
    command.arg("--set=maxSessionTimeout=300");
    assert_eq!(granted_timeout_ms(&Zoolet::spawn(&mut command)), 300);
}

#[test]
fn the_control_routes_are_off_without_a_token() {
    let container = Container::new();
    let server = Zoolet::spawn(&mut container.run(&[]));
    let answer = ask(server.address, "POST /api/reset HTTP/1.0\r\nHost: localhost\r\n\r\n");
    assert!(answer.starts_with("HTTP/1.0 403"), "{answer}");
}

#[test]
fn bitnamis_users_alone_may_touch_the_top_of_a_new_tree() {
    let container = Container::new();
    let passwords = container.0.path().join("passwords");
    std::fs::write(&passwords, "hunter2,hunter3\r\n").unwrap();
    let mut command = container.run(&[]);
    command.env("ZOO_ENABLE_AUTH", "yes").env("ZOO_SERVER_USERS", "kafka,admin");
    command.env("ZOO_SERVER_PASSWORDS_FILE", passwords).env("ZOOLET_CONTROL_TOKEN", "t");
    for _restart in 0..2 {
        let server = Zoolet::spawn(&mut command);
        let mut anonymous = Client::connect(server.address).unwrap();
        assert_eq!(anonymous.outcome(&create("/mine", b"")), ErrorCode::NO_AUTH);
        assert_eq!(anonymous.outcome(&get_children("/zookeeper", false)), ErrorCode::NO_AUTH);
        let root = "GET /api/tree?path=/ HTTP/1.0\r\nAuthorization: Bearer t\r\n\r\n";
        let root = ask(server.address, root);
        assert!(root.contains("sasl:kafka:") && root.contains("sasl:admin:"), "{root}");
        assert!(!stop(server).stderr.contains("hunter"));
    }
}

#[test]
fn any_other_command_runs_as_it_is() {
    let container = Container::new();
    assert_eq!(finish(&mut container.run(&["echo", "two  spaces"])).stdout, "two  spaces\n");
    let missing = ["zkServer.sh", "start-foreground", "/no/such/zoo.cfg"];
    assert_refused(&mut container.run(&missing), "cannot read /no/such/zoo.cfg");
}

#[test]
fn the_words_that_testcontainers_waits_for_come_on_standard_output() {
    let container = Container::new();
    let mut command = container.run(&[]);
    command.env("ZOO_ADMINSERVER_ENABLED", "true").env("RUST_LOG", "error");
    command.env("ZOO_CFG_EXTRA", "admin.serverAddress=127.0.0.1 admin.serverPort=0");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let stdout = BufReader::new(child.stdout.as_mut().unwrap());
    let lines: Vec<_> = stdout.lines().take(5).map(Result::unwrap).collect();
    let address = lines[0].strip_prefix("zoolet listening on ").unwrap().parse().unwrap();
    let server = Zoolet { child, address };
    let admin_port = lines[1].strip_prefix("Started AdminServer on address 127.0.0.1, port ");
    let admin_port = admin_port.unwrap().strip_suffix(" and command URL /commands");
    std::net::TcpStream::connect(format!("127.0.0.1:{}", admin_port.unwrap())).unwrap();
    assert_eq!(lines[2], format!("binding to port 127.0.0.1/{}", server.address));
    assert_eq!(
        lines[3..],
        ["PrepRequestProcessor (sid:0) started", "ZooKeeper audit is disabled."]
    );
}

#[test]
fn with_confluents_variables_the_lines_have_its_layout() {
    let container = Container::new();
    let mut command = container.run(&[]);
    let mut child =
        command.env("ZOOKEEPER_CLIENT_PORT", "0").stdout(Stdio::piped()).spawn().unwrap();
    let stdout = BufReader::new(child.stdout.as_mut().unwrap());
    let lines: Vec<_> = stdout.lines().take(2).map(Result::unwrap).collect();
    let address = lines[0].strip_prefix("zoolet listening on ").unwrap().parse().unwrap();
    let _server = Zoolet { child, address };
    let class = "org.apache.zookeeper.server.NIOServerCnxnFactory";
    assert_eq!(lines[1], format!("INFO binding to port 127.0.0.1/{address} ({class})"));
}

#[test]
fn the_data_directory_alone_keeps_the_nodes() {
    let container = Container::new();
    let start = || Zoolet::spawn(&mut container.run(&[]));
    let lose_log = || std::fs::remove_dir_all(container.0.path().join("datalog")).unwrap();
    let add = |server: &Zoolet, path| {
        Client::connect(server.address).unwrap().outcome(&create(path, b""))
    };

    assert_eq!(add(&start(), "/before-a-kill"), ErrorCode::OK);
    let server = start();
    // The snapshot of a start is written in the background. A session and a node make zxid 2.
    let deadline = Instant::now() + PATIENCE;
    while !container.has("data/version-2/snapshot.2") {
        assert!(Instant::now() < deadline, "no snapshot was written at the start");
        std::thread::sleep(Duration::from_millis(5));
    }
    drop(server);
    lose_log();
    let server = start();
    assert_eq!(add(&server, "/before-a-kill"), ErrorCode::NODE_EXISTS);

    assert_eq!(add(&server, "/before-a-stop"), ErrorCode::OK);
    assert_eq!(stop(server).code, Some(0));
    lose_log();
    assert_eq!(add(&start(), "/before-a-stop"), ErrorCode::NODE_EXISTS);
}
