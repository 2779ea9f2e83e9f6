//! What scripts expect of `zkServer.sh`. The messages are those of Apache's own.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;

use tempfile::TempDir;
use zoolet::ErrorCode;
use zoolet_test_support::Client;
use zoolet_test_support::requests::create;

use crate::*;

const STARTED: &str = "Starting zookeeper ... STARTED\n";
const STOPPED: &str = "Stopping zookeeper ... STOPPED\n";
const PID_FILE: &str = "data/zookeeper_server.pid";

/// A directory with conf/zoo.cfg. Its server is stopped on drop.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        fs::create_dir(home.path("conf")).unwrap();
        home.configure("zoo.cfg", "");
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn configure(&self, name: &str, more: &str) {
        let text = format!(
            "dataDir={}\nclientPortAddress=127.0.0.1\nclientPort=0\nadmin.enableServer=false\n{more}",
            self.path("data").display()
        );
        fs::write(self.path("conf").join(name), text).unwrap();
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = zoolet(&["zk-server"]);
        command.args(args).env("ZOOCFGDIR", self.path("conf"));
        command.env("ZOO_LOG_DIR", self.path("logs")).env("USER", "u").env("HOSTNAME", "h");
        command
    }

    #[track_caller]
    fn check(&self, action: &str, code: i32, stdout: &str) -> String {
        let ending = finish(&mut self.command(&[action]));
        assert_eq!((ending.code, ending.stdout.as_str()), (Some(code), stdout), "{ending:?}");
        ending.stderr
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn address(&self) -> std::net::SocketAddr {
        let log = self.read("logs/zookeeper-u-server-h.out");
        let address = log.lines().find_map(|line| line.strip_prefix("zoolet listening on "));
        address.unwrap().parse().unwrap()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        finish(&mut self.command(&["stop"]));
    }
}

#[test]
fn start_restart_and_stop_return_once_they_are_done() {
    let home = Home::new();
    let add = || Client::connect(home.address()).unwrap().outcome(&create("/a", b""));
    let stderr = home.check("start", 0, STARTED);
    assert_eq!(stderr, format!("Using config: {}\n", home.path("conf/zoo.cfg").display()));
    assert_eq!(add(), ErrorCode::OK);

    let pid = home.read(PID_FILE);
    home.check("start", 1, &format!("Starting zookeeper ... already running as process {pid}.\n"));

    home.check("restart", 0, &format!("{STOPPED}{STARTED}"));
    assert_ne!(home.read(PID_FILE), pid);
    assert_eq!(add(), ErrorCode::NODE_EXISTS);

    home.check("stop", 0, STOPPED);
    assert!(home.read("logs/zookeeper-u-server-h.out").contains("stopping: SIGTERM"));
    let pid_file = home.path(PID_FILE).display().to_string();
    let nothing = format!("no zookeeper to stop (could not find file {pid_file})");
    home.check("stop", 0, &format!("Stopping zookeeper ... {nothing}\n"));
}

#[test]
fn a_failed_start_names_its_cause_and_leaves_no_pid_file() {
    let (home, taken) = (Home::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap();
    home.configure("zoo.cfg", &format!("clientPort={}", address.port()));
    let stderr = home.check("start", 1, "Starting zookeeper ... FAILED TO START\n");
    assert!(stderr.contains(&format!("cannot listen on {address}")), "{stderr}");
    assert!(!home.path(PID_FILE).exists());
}

#[test]
fn a_stale_pid_file_neither_blocks_a_start_nor_ends_another_process() {
    let (home, bystander) = (Home::new(), serve(&[]));
    fs::create_dir(home.path("data")).unwrap();
    for text in [bystander.child.id().to_string(), "\n".into()] {
        fs::write(home.path(PID_FILE), &text).unwrap();
        assert!(home.check("stop", 0, STOPPED).contains("names no running zoolet"));
        fs::write(home.path(PID_FILE), &text).unwrap();
        home.check("start", 0, STARTED);
        home.check("stop", 0, STOPPED);
    }
    assert_eq!(ask(bystander.address, "ruok"), "imok");
}

#[test]
fn zoopidfile_moves_the_pid_file_and_the_log_follows_it() {
    let home = Home::new();
    let run = |action| {
        let mut command = home.command(&[action]);
        finish(command.env("ZOOPIDFILE", home.path("run/pid")).env_remove("ZOO_LOG_DIR")).stdout
    };
    assert_eq!(run("start"), STARTED);
    let found =
        ["run/pid", "run/zookeeper-u-server-h.out", PID_FILE].map(|f| home.path(f).exists());
    assert_eq!((run("stop").as_str(), found), (STOPPED, [true, true, false]));
}

#[test]
fn an_argument_beats_zoocfg_which_beats_the_usual_name() {
    let home = Home::new();
    home.configure("a.cfg", "maxSessionTimeout=7000");
    home.configure("b.cfg", "maxSessionTimeout=8000");
    let granted =
        |args| granted_timeout_ms(&Zoolet::spawn(home.command(args).env("ZOOCFG", "a.cfg")));
    assert_eq!(granted(&["start-foreground"]), 7000);
    assert_eq!(granted(&["start-foreground", "b.cfg"]), 8000);

    assert_refused(home.command(&["start"]).env("ZOOCFG", "none.cfg"), "none.cfg");
    assert_refused(home.command(&["start"]).env("ZOOCFGDIR", home.path("none")), "none/zoo.cfg");
}

#[test]
fn the_scripts_beside_the_file_are_run() {
    let home = Home::new();
    fs::write(home.path("conf/zookeeper-env.sh"), "echo noise\nWORDS=ruok\n").unwrap();
    let flags = "SERVER_JVMFLAGS=\"-Xmx1g -Dzookeeper.4lw.commands.whitelist=$WORDS\"\r\n";
    fs::write(home.path("conf/java.env"), flags).unwrap();
    let server = Zoolet::spawn(&mut home.command(&["start-foreground"]));
    assert_eq!(ask(server.address, "ruok"), "imok");

    fs::write(home.path("conf/java.env"), "JVMFLAGS=\"-Dunclosed").unwrap();
    assert_refused(&mut home.command(&["start-foreground"]), "did not run to its end");
}

#[test]
fn the_fourth_word_of_version_is_what_srvr_reports() {
    let stdout = finish(&mut zoolet(&["zk-server", "version"])).stdout;
    let rest = stdout.strip_prefix("Apache ZooKeeper, version ").unwrap();
    let expected = format!("Zookeeper version: {},", rest.split(' ').next().unwrap());
    assert!(ask(serve(&[]).address, "srvr").starts_with(&expected), "{stdout}");
}
