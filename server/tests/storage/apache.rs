//! A directory goes back and forth between zoolet and Apache. `tests/run storage` runs these.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use zoolet_protocol::Zxid;
use zoolet_test_support::requests::create;
use zoolet_test_support::{Apache, Client, Zoolet, apache_classpath};

use crate::survey::Survey;
use crate::workload::Workload;
use crate::{command, copy_of, files, serve, standstill};

const JVM_FLAGS: [&str; 6] = [
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Xmx256m",
    "-Dzookeeper.jmx.log4j.disable=true",
    "-Dzookeeper.extendedTypesEnabled=true",
    "-Dznode.container.checkIntervalMs=36000000",
];

fn start_main(classpath: &str, main: &str, data_dir: &Path, settings: &[&str]) -> Apache {
    let common = format!("dataDir={}\n{}", data_dir.display(), standstill().join("\n"));
    Apache::start_main(classpath, main, &[&[common.as_str()], settings].concat(), &JVM_FLAGS)
}

fn apache(data_dir: &Path, settings: &[&str]) -> Apache {
    start_main(apache_classpath(), "ZooKeeperServerMain", data_dir, settings)
}

/// Whether the snapshot by itself holds a change that is newer than its name.
fn is_fuzzy((zxid, snapshot): &(i64, std::path::PathBuf)) -> bool {
    let alone = tempfile::tempdir().unwrap();
    let home = alone.path().join("version-2");
    fs::create_dir(&home).unwrap();
    fs::copy(snapshot, home.join(snapshot.file_name().unwrap())).unwrap();
    // Apache was killed, perhaps in the middle of this one.
    zoolet::Server::with_config(crate::config(alone.path(), &[("skipACL", "yes")])).is_ok_and(
        |server| {
            let survey = Survey::take(&mut Client::connect(server.address()).unwrap());
            survey.nodes.values().any(|(stat, _)| stat.mzxid > Zxid(*zxid))
        },
    )
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_directory_with_a_snapshot_taken_under_load_goes_to_zoolet_and_back() {
    let data = tempfile::tempdir().unwrap();
    let first = apache(data.path(), &["snapCount=1000", "preAllocSize=1024"]);
    let mut workload = Workload::new(first.address);
    workload.each_kind("/in-a-snapshot");
    workload.ballast(3000);
    workload.churn(6000);
    workload.each_kind("/in-a-log");
    let expected = workload.survey();
    drop(first);

    let mut snapshots = files(data.path(), "snapshot");
    while !is_fuzzy(snapshots.last().expect("one of Apache's snapshots is fuzzy")) {
        fs::remove_file(snapshots.pop().unwrap().1).unwrap();
    }
    let zoolet = Zoolet::spawn(&mut command(data.path(), &["snapCount=1000"]));
    workload.move_to(zoolet.address, &expected);
    workload.churn(2500);
    workload.each_kind("/by-zoolet");
    let expected = workload.survey();
    drop(zoolet);

    let second = apache(data.path(), &[]);
    workload.move_to(second.address, &expected);
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn packed_snapshots_and_a_log_directory_go_to_apache_and_back() {
    for method in ["gz", "snappy"] {
        let (data, logs) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let settings = [
            ("snapshot.compression.method", method),
            ("dataLogDir", logs.path().to_str().unwrap()),
            ("snapCount", "100"),
        ];
        // With one snapshot left, there is no other way to the same tree.
        let keep_newest_snapshot = || {
            let mut snapshots = files(data.path(), "snapshot");
            let (zxid, newest) = snapshots.pop().unwrap();
            assert!(zxid > 0 && newest.extension().unwrap() == method);
            snapshots.iter().for_each(|(_, path)| fs::remove_file(path).unwrap());
        };
        let server = serve(data.path(), &settings);
        let mut workload = Workload::new(server.address());
        workload.each_kind("/by-zoolet");
        workload.ballast(1000);
        workload.churn(500);
        let expected = workload.survey();
        server.stop().unwrap();
        keep_newest_snapshot();

        let lines = settings.map(|(key, value)| format!("{key}={value}"));
        let server = apache(data.path(), &[&lines[0], &lines[1]]);
        workload.move_to(server.address, &expected);
        workload.each_kind("/by-apache");
        let expected = workload.survey();
        drop(server);
        keep_newest_snapshot();

        let server = serve(data.path(), &settings);
        workload.move_to(server.address(), &expected);
    }
}

#[test]
#[ignore = "needs a JDK, and ZooKeeper 3.4's jar in ZOOKEEPER_3_4_JAR"]
fn a_directory_from_version_3_4_opens() {
    let jar = std::env::var("ZOOKEEPER_3_4_JAR").expect("ZOOKEEPER_3_4_JAR");
    let logging = apache_classpath().split(':').find(|jar| jar.contains("slf4j-api")).unwrap();
    let classpath = format!("{jar}:{logging}");
    let data = tempfile::tempdir().unwrap();
    let old = start_main(
        &classpath,
        "ZooKeeperServerMain",
        data.path(),
        &["snapCount=500", "preAllocSize=1024"],
    );
    let mut workload = Workload::new(old.address);
    workload.modern = false;
    workload.each_kind("/in-a-snapshot");
    workload.churn(1500);
    workload.each_kind("/in-a-log");
    let expected = workload.survey();
    assert!(!expected.nodes.contains_key("/zookeeper/config"), "this is not 3.4");
    drop(old);

    let logs_alone = copy_of(data.path());
    let snapshots = files(logs_alone.path(), "snapshot");
    assert!(snapshots.len() > 1);
    snapshots.iter().for_each(|(_, path)| fs::remove_file(path).unwrap());
    for data in [data, logs_alone] {
        let server = serve(data.path(), &[]);
        workload.resume(server.address());
        let mut found = workload.survey();
        // Later versions have one more built-in node.
        found.nodes.remove("/zookeeper/config").unwrap();
        let (parent, _) = found.nodes.get_mut("/zookeeper").unwrap();
        (parent.num_children, parent.cversion) = (parent.num_children - 1, parent.cversion + 1);
        found.assert_same_nodes(&expected);
        assert_eq!(found.zxid, expected.zxid);
    }
}

/// These are the steps in docs/storage.md.
#[test]
#[ignore = "needs a JDK and Maven"]
fn an_ensemble_boots_from_copies_and_its_directory_comes_back() {
    let data = tempfile::tempdir().unwrap();
    let server = serve(data.path(), &[("snapCount", "300")]);
    let mut workload = Workload::new(server.address());
    workload.churn(500);
    workload.each_kind("/by-zoolet");
    let expected = workload.survey();
    server.stop().unwrap();

    let ports = [(); 6].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let ports = ports.map(|listener| listener.local_addr().unwrap().port());
    let copies = [1, 2, 3].map(|id| {
        let copy = copy_of(data.path());
        fs::write(copy.path().join("myid"), id.to_string()).unwrap();
        copy
    });
    let peer = |id: usize| format!("server.{id}=127.0.0.1:{}:{}", ports[id - 1], ports[id + 2]);
    let settings = ["initLimit=20", "syncLimit=20", &peer(1), &peer(2), &peer(3)];
    let start = |copy| start_main(apache_classpath(), "quorum.QuorumPeerMain", copy, &settings);
    let ensemble = std::thread::scope(|scope| {
        let starting = copies.each_ref().map(|copy| scope.spawn(|| start(copy.path())));
        starting.map(|member| member.join().unwrap())
    });
    for member in &ensemble {
        workload.resume(member.address);
        assert_same_but_for_the_members(workload.survey(), &expected);
    }

    workload.live[0].ok(&create("/by-the-ensemble", b""));
    let expected = workload.survey();
    drop(ensemble);
    // The member that replied has applied the write, but only a majority is sure to have logged it.
    let servers = copies.each_ref().map(|copy| serve(copy.path(), &[]));
    let is_current = |server: &&zoolet::Server| {
        Client::connect(server.address()).unwrap().node("/by-the-ensemble").is_some()
    };
    workload.resume(servers.iter().find(is_current).unwrap().address());
    assert_same_but_for_the_members(workload.survey(), &expected);
}

/// An ensemble lists its members in the config node, without a transaction.
fn assert_same_but_for_the_members(mut found: Survey, expected: &Survey) {
    let config = "/zookeeper/config";
    *found.nodes.get_mut(config).unwrap() = expected.nodes[config].clone();
    found.assert_same_nodes(expected);
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn apaches_tools_read_every_record_and_node() {
    let tool = |class: &str, file: &Path| {
        let mut java = Command::new("java");
        java.args(JVM_FLAGS).args(["-Dfile.encoding=UTF-8", "-cp", apache_classpath()]);
        let output = java.arg(format!("org.apache.zookeeper.server.{class}")).arg(file).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    let data = tempfile::tempdir().unwrap();
    let server = serve(data.path(), &[]);
    let mut workload = Workload::new(server.address());
    workload.each_kind("/kinds");
    workload.churn(200);
    let expected = workload.survey();
    server.checkpoint("all").unwrap();
    server.stop().unwrap();

    let listing = tool("persistence.TxnLogToolkit", &files(data.path(), "log")[0].1);
    assert!(listing.contains(&format!("EOF reached after {} txns", expected.zxid.0)), "{listing}");
    assert!(listing.contains("createTTL /kinds/ttl") && !listing.contains("CRC"), "{listing}");

    let snapshot = data.path().join(format!("snapshot.{:x}", expected.zxid.0));
    fs::copy(data.path().join("zoolet-checkpoints/all.snapshot"), &snapshot).unwrap();
    let listing = tool("SnapshotFormatter", &snapshot);
    for (path, (stat, _)) in &expected.nodes {
        let entry = format!("\n{path}\n  cZxid = {:#016x}\n", stat.czxid.0);
        assert!(listing.contains(&entry), "{entry} is not in {listing}");
    }
    for client in &workload.live {
        assert!(
            listing.contains(&format!("{}, {}, ", client.session, client.timeout_ms)),
            "{listing}"
        );
    }
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn apache_opens_the_directory_of_an_ensemble_after_a_reconfig() {
    let data = tempfile::tempdir().unwrap();
    let config = crate::config(data.path(), &[("skipACL", "yes"), ("reconfigEnabled", "true")]);
    let server = zoolet::Server::with_config(config.ensemble(3)).unwrap();
    let (joining, leaving, members) = (None, Some("1".into()), None);
    let reconfig = zoolet_protocol::Request::Reconfig { joining, leaving, members, config_id: -1 };
    Client::connect(server.address()).unwrap().ok(&reconfig);
    server.create_node("/after", "kept").unwrap();
    server.stop().unwrap();

    let apache = apache(data.path(), &[]);
    assert_eq!(Client::connect(apache.address).unwrap().node("/after").unwrap().0, b"kept");
}
