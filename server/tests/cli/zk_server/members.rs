//! Real members, started as the images and Apache's script start them.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use zoolet::ErrorCode;
use zoolet_test_support::requests::create;
use zoolet_test_support::{Client, PATIENCE};

use super::image::Container;
use crate::*;

type Variables = Vec<(&'static str, String)>;

/// Three containers, which share loopback and so need ports of their own.
struct Project {
    containers: [Container; 3],
    variables: [Variables; 3],
}

impl Project {
    /// `variables` gets a member's id and client port, and the `host:quorum:election` of all three.
    fn new(variables: impl Fn(usize, u16, &[String; 3]) -> Variables) -> Self {
        // Members must know each other's ports before they start, so port 0 will not do.
        let held = [(); 9].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = held.each_ref().map(|listener| listener.local_addr().unwrap().port());
        let servers = [1, 2, 3].map(|id| format!("localhost:{}:{}", ports[id + 2], ports[id + 5]));
        let variables = [1, 2, 3].map(|id| variables(id, ports[id - 1], &servers));
        Self { containers: [(); 3].map(|()| Container::new()), variables }
    }

    fn script(&self, id: usize, args: &[&str]) -> Command {
        let mut command = self.containers[id - 1].run(&["zkServer.sh"]);
        command.env_remove("ZOO_SERVERS").env("ZOO_CFG_clientPortAddress", "127.0.0.1");
        command.args(args).envs(self.variables[id - 1].clone());
        command
    }

    fn start(&self, id: usize) -> Zoolet {
        Zoolet::spawn(&mut self.script(id, &["start-foreground"]))
    }

    /// The last line of `status` for each, in order of the alphabet, once all of them serve.
    fn modes(&self, ids: &[usize]) -> Vec<String> {
        let deadline = Instant::now() + PATIENCE;
        let mode = |&id: &usize| loop {
            let status = finish(&mut self.script(id, &["status"]));
            if status.code == Some(0) {
                return status.stdout.lines().last().unwrap().to_owned();
            }
            assert!(Instant::now() < deadline, "{status:?}");
            std::thread::sleep(Duration::from_millis(20));
        };
        let mut modes: Vec<_> = ids.iter().map(mode).collect();
        modes.sort();
        modes
    }

    /// Starts all three, and gives what they answer in turn to the creation of one node.
    fn outcomes(&self) -> [ErrorCode; 3] {
        let members = [3, 1, 2].map(|id| self.start(id));
        assert_eq!(self.modes(&[1, 2, 3]), ["Mode: follower", "Mode: follower", "Mode: leader"]);
        let add = |member: &Zoolet| {
            Client::connect(member.address).unwrap().outcome(&create("/node", b""))
        };
        members.each_ref().map(add)
    }
}

const ONE_TREE: [ErrorCode; 3] = [ErrorCode::OK, ErrorCode::NODE_EXISTS, ErrorCode::NODE_EXISTS];

fn official(id: usize, port: u16, servers: &[String; 3]) -> Variables {
    let line = |(n, server)| format!("server.{n}={server};{}", if n == id { port } else { 2181 });
    let lines: Vec<_> = (1..).zip(servers).map(line).collect();
    vec![("ZOO_MY_ID", id.to_string()), ("ZOO_SERVERS", lines.join(" "))]
}

fn bitnami(id: usize, port: u16, servers: &[String; 3]) -> Variables {
    vec![
        ("ZOO_SERVER_ID", id.to_string()),
        ("ZOO_PORT_NUMBER", port.to_string()),
        ("ZOO_SERVERS", servers.join(",")),
        ("ZOO_ENABLE_AUTH", "yes".into()),
        ("ZOO_SERVER_USERS", "kafka".into()),
        ("ZOO_SERVER_PASSWORDS", "hunter2".into()),
    ]
}

#[test]
fn the_official_variables_form_an_ensemble() {
    assert_eq!(Project::new(official).outcomes(), ONE_TREE);
}

#[test]
fn bitnamis_variables_form_one_whose_top_is_closed() {
    assert_eq!(Project::new(bitnami).outcomes(), [ErrorCode::NO_AUTH; 3]);
}

#[test]
fn confluents_variables_form_one_that_speaks_only_tls() {
    let home = tempfile::tempdir().unwrap();
    let issued = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let store = home.path().join("store.pem").display().to_string();
    std::fs::write(&store, issued.signing_key.serialize_pem() + &issued.cert.pem()).unwrap();
    let project = Project::new(|id, port, servers| {
        vec![
            ("ZOOKEEPER_SERVER_ID", id.to_string()),
            ("ZOOKEEPER_SERVERS", servers.join(";")),
            ("ZOOKEEPER_SECURE_CLIENT_PORT", port.to_string()),
            ("ZOO_CFG_secureClientPortAddress", "127.0.0.1".into()),
            ("ZOOKEEPER_SSL_KEYSTORE_LOCATION", store.clone()),
            ("ZOOKEEPER_SSL_TRUSTSTORE_LOCATION", store.clone()),
        ]
    });
    let _first = project.start(1);
    assert_eq!(finish(&mut project.script(1, &["status"])).code, Some(1));
    let _second = project.start(2);
    assert_eq!(project.modes(&[1, 2]), ["Mode: follower", "Mode: leader"]);
}

#[test]
fn security_between_members_that_cannot_be_given_is_refused() {
    let project = Project::new(bitnami);
    for (variable, key) in [
        ("ZOO_ENABLE_QUORUM_AUTH", "quorum.auth."),
        ("ZOO_TLS_QUORUM_ENABLE", "ssl.quorum.keyStore"),
    ] {
        assert_refused(project.script(1, &["start-foreground"]).env(variable, "yes"), key);
    }
}

#[test]
fn start_and_stop_need_no_quorum() {
    let project = Project::new(official);
    let run = |args: &[&str]| finish(&mut project.script(2, args));
    let [start, status, alive, stop, stopped] =
        [&["start"][..], &["status"], &["status", "--alive"], &["stop"], &["status", "--alive"]]
            .map(run);
    assert_eq!(start.stdout, "Starting zookeeper ... STARTED\n");
    assert!(status.code == Some(1) && status.stderr.contains("has no quorum"), "{status:?}");
    assert_eq!(alive.code, Some(0), "{alive:?}");
    assert_eq!(stop.stdout, "Stopping zookeeper ... STOPPED\n");
    assert_eq!(stopped.code, Some(1));
}

#[test]
fn one_process_simulates_them_all_if_it_is_asked_to() {
    let mut command = Container::new().run(&["--set=zoolet.inMemory=true"]);
    let servers = [1, 2, 3].map(|id| format!("server.{id}=zoo{id}:2888:3888;127.0.0.1:0"));
    command.env("ZOO_SERVERS", servers.join(" ")).env("ZOOLET_ENSEMBLE", "3");
    let server = Zoolet::spawn(&mut command);
    assert!(ask(server.address, "srvr").contains("Mode: follower"));
}
