//! Where a real member's data comes from, and what it leaves behind.

use std::fs;
use std::path::Path;

use zoolet::{Config, Role, Server};
use zoolet_protocol::CreateMode;
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, create_as, set_data};

use crate::process::Process;
use crate::support::{Ensemble, until};

fn standalone(directory: &Path) -> Result<Server, zoolet::Error> {
    Server::with_config(Config::default().data_dir(directory))
}

fn write_alone(directory: &Path, path: &str) {
    standalone(directory).unwrap().create_node(path, "alone").unwrap();
}

fn failure(server: Server) -> String {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(server.failed()).to_string()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

#[test]
fn a_standalone_servers_data_starts_an_ensemble_and_comes_back() {
    let mut ensemble = Ensemble::new(3, "");
    write_alone(&ensemble.directory(1), "/old");
    ensemble.start([1, 2, 3]);
    let mut client = ensemble.connect(3);
    assert_eq!(client.node("/old").unwrap().0, b"alone");
    client.ok(&create("/new", b""));

    ensemble.stop([1, 2, 3]);
    let server = standalone(&ensemble.directory(3)).unwrap();
    let mut resumed = client.resume(server.address()).unwrap();
    assert!(resumed.node("/old").is_some() && resumed.node("/new").is_some());
}

#[test]
fn data_that_the_ensemble_was_formed_without_stops_its_member_and_stays() {
    let mut ensemble = Ensemble::new(3, "");
    write_alone(&ensemble.directory(1), "/old");
    ensemble.start([2, 3]);
    ensemble.launch([1]);

    assert!(failure(ensemble.take(1)).contains("the ensemble was formed without it"));
    assert!(standalone(&ensemble.directory(1)).unwrap().node("/old").is_ok());
}

#[test]
fn a_member_refuses_a_directory_that_another_server_has_written_since() {
    let mut ensemble = Ensemble::formed("");
    ensemble.stop([1]);
    write_alone(&ensemble.directory(1), "/meanwhile");
    let refusal = ensemble.try_launch(1).unwrap_err().to_string();
    assert!(refusal.contains("another server has written"), "{refusal}");
    assert!(standalone(&ensemble.directory(1)).unwrap().node("/meanwhile").is_ok());
}

#[cfg(unix)]
#[test]
fn a_standalone_server_refuses_the_directory_of_a_member_that_was_not_stopped() {
    let (ensemble, copied) = (Ensemble::formed(""), tempfile::tempdir().unwrap());
    copy(&ensemble.directory(1), copied.path());
    let refusal = standalone(copied.path()).unwrap_err().to_string();
    assert!(refusal.contains("runs, or was killed"), "{refusal}");
}

#[test]
fn a_wiped_member_gets_a_snapshot_with_sessions_and_their_owners() {
    let mut ensemble = Ensemble::formed("snapCount=5");
    let leader = ensemble.leader();
    let (wiped, other) = (leader % 3 + 1, (leader + 1) % 3 + 1);
    let mut old = ensemble.connect(other);
    old.ok(&create_as("/e", b"", CreateMode::EPHEMERAL));
    let mut moved = old.resume(ensemble.member(leader).address()).unwrap();
    ensemble.stop([wiped]);
    ensemble.wipe(wiped);
    for _ in 0..40 {
        moved.ok(&set_data("/e", b"moved"));
    }
    ensemble.start([wiped]);

    assert!(old.call(&set_data("/e", b"stale")).is_err());
    let mut reader = ensemble.connect(wiped);
    assert_eq!(reader.node("/e").unwrap().0, b"moved");
    assert_eq!(reader.node("/e"), moved.node("/e"));
}

#[test]
fn a_wiped_only_voter_says_so_and_goes_on_from_a_copy() {
    let mut ensemble = Ensemble::new(1, "reconfigEnabled=true\nstandaloneEnabled=false");
    ensemble.start([1]);
    ensemble.connect(1).ok(&create("/kept", b""));
    ensemble.listed.push(2);
    ensemble.start([2]);
    ensemble.stop([1]);
    ensemble.wipe(1);
    Process::start(&ensemble, 1).wait_for_log("has it as the only voter");

    ensemble.stop([2]);
    ensemble.wipe(1);
    copy(&ensemble.directory(2).join("version-2"), &ensemble.directory(1).join("version-2"));
    ensemble.start([1, 2]);
    assert!(ensemble.connect(1).node("/kept").is_some());
}

#[test]
fn a_wiped_member_and_a_stale_one_elect_nobody() {
    let mut ensemble = Ensemble::formed("");
    ensemble.stop([1]);
    ensemble.leader();
    ensemble.connect(2).ok(&create("/acknowledged", b""));
    ensemble.stop([2, 3]);
    ensemble.wipe(2);

    // Read-only mode begins once a member has given up hope of a quick election.
    let servers = [1, 2].map(|id| {
        let config = Config::from_file(ensemble.write_settings(id)).unwrap();
        Server::with_config(config.java_property("readonlymode.enabled", "true").unwrap()).unwrap()
    });
    let role = |id: u8| {
        servers[usize::from(id) - 1].members().into_iter().find(|it| it.id == id).unwrap().role
    };
    let since = std::time::Instant::now();
    until("both have given up", || {
        assert!([1, 2].map(role).iter().all(|role| matches!(role, Role::Looking | Role::ReadOnly)));
        (since.elapsed().as_secs() >= 2 && [1, 2].map(role) == [Role::ReadOnly; 2]).then_some(())
    });

    ensemble.launch([3]);
    let mut client = until("it serves", || {
        Client::connect(servers[1].address()).ok().filter(|_| role(2) == Role::Follower)
    });
    assert!(client.node("/acknowledged").is_some());
}

#[test]
fn members_that_stopped_cleanly_need_no_log_directory() {
    let mut ensemble = Ensemble::formed("dataLogDir={home}/logs");
    for (round, lost) in [vec![1, 2, 3], vec![1, 2, 3], vec![2]].into_iter().enumerate() {
        ensemble.connect(1).ok(&create(&format!("/{round}"), b""));
        ensemble.stop([1, 2, 3]);
        for id in lost {
            fs::remove_dir_all(ensemble.directory(id).join("logs")).unwrap();
        }
        ensemble.start([1, 2, 3]);
    }
    assert_eq!(ensemble.connect(2).children("/"), ["0", "1", "2", "zookeeper"]);
}

#[test]
fn a_damaged_log_is_an_error_that_names_it() {
    let mut ensemble = Ensemble::formed("");
    ensemble.connect(1).ok(&create("/n", b"a value that is easy to find"));
    ensemble.stop([1]);
    let path = ensemble.directory(1).join("version-2/zoolet-member/log.redb");
    let mut bytes = fs::read(&path).unwrap();
    bytes.iter_mut().skip(4096).step_by(97).for_each(|byte| *byte ^= 0x55);
    fs::write(&path, bytes).unwrap();

    ensemble.launch([1]);
    let failure = failure(ensemble.take(1));
    assert!(failure.contains("cannot open") && failure.contains("log.redb"), "{failure}");
    assert!(standalone(&ensemble.directory(1)).unwrap().node("/n").is_ok());
}

#[test]
fn a_log_that_a_kill_has_left_unfinished_is_begun_again() {
    let mut ensemble = Ensemble::new(3, "");
    let unfinished = ensemble.directory(1).join("version-2/zoolet-member/log.tmp");
    fs::create_dir_all(unfinished.parent().unwrap()).unwrap();
    fs::write(&unfinished, [0; 8192]).unwrap();
    ensemble.start([1, 2]);
    assert!(!unfinished.exists());
}

#[test]
fn an_empty_log_counts_as_a_missing_one() {
    let mut ensemble = Ensemble::formed("");
    ensemble.connect(1).ok(&create("/kept", b""));
    ensemble.stop([1, 2, 3]);
    for id in 1..=3 {
        fs::write(ensemble.directory(id).join("version-2/zoolet-member/log.redb"), "").unwrap();
    }
    ensemble.start([1, 2, 3]);
    assert!(ensemble.connect(2).node("/kept").is_some());
}

#[test]
fn a_majority_leaves_every_acknowledged_write_for_apache() {
    let mut ensemble = Ensemble::formed("");
    for round in 0..5 {
        let (leader, path) = (ensemble.leader(), format!("/{round}"));
        ensemble.connect(leader).ok(&create(&path, b""));
        ensemble.stop([leader % 3 + 1, (leader + 1) % 3 + 1, leader]);
        let has_it = |id: &u8| {
            let copied = tempfile::tempdir().unwrap();
            copy(&ensemble.directory(*id), copied.path());
            standalone(copied.path()).unwrap().node(&path).is_ok()
        };
        assert!((1..=3).filter(has_it).count() >= 2);
        ensemble.start([3, 2, 1]);
    }
}

#[test]
fn a_founding_that_is_cut_short_waits_for_the_member_with_the_data() {
    let mut ensemble = Ensemble::new(3, "");
    let server = standalone(&ensemble.directory(1)).unwrap();
    for index in 0..12 {
        server.create_node(&format!("/{index}"), vec![7; 1_000_000]).unwrap();
    }
    server.stop().unwrap();
    ensemble.launch([1, 2, 3]);
    let log = ensemble.directory(3).join("version-2/zoolet-member/log.redb");
    until("the seed is on its way", || fs::metadata(&log).ok().filter(|it| it.len() > 6 << 20));

    ensemble.stop([1]);
    ensemble.start([1]);
    assert_eq!(ensemble.connect(3).children("/").len(), 13);
}

#[cfg(unix)]
#[test]
fn damage_to_the_last_write_before_a_kill_is_an_error_too() {
    const VALUE: &[u8] = b"a value that is easy to find";
    let (mut ensemble, killed) = (Ensemble::formed(""), tempfile::tempdir().unwrap());
    let leader = ensemble.leader();
    let (damaged, absent) = (leader % 3 + 1, (leader + 1) % 3 + 1);
    ensemble.stop([absent]);
    ensemble.connect(leader).ok(&create("/n", VALUE));
    copy(&ensemble.directory(damaged), killed.path());
    ensemble.stop([damaged]);
    ensemble.wipe(damaged);
    let path = killed.path().join("version-2/zoolet-member/log.redb");
    let mut bytes = fs::read(&path).unwrap();
    while let Some(at) = bytes.windows(VALUE.len()).position(|it| it == VALUE) {
        bytes[at] ^= 1;
    }
    fs::write(&path, bytes).unwrap();
    copy(killed.path(), &ensemble.directory(damaged));

    ensemble.launch([damaged]);
    assert!(failure(ensemble.take(damaged)).contains("cannot open"));
}

#[test]
fn a_log_without_its_snapshots_is_refused_with_advice() {
    let mut ensemble = Ensemble::formed("dataLogDir={home}/logs");
    let marker = ensemble.directory(1).join("logs/version-2/log.7fffffff00000000");
    let note = fs::read(&marker).unwrap();
    ensemble.stop([1]);
    ensemble.wipe(1);
    fs::write(marker, note).unwrap();
    let refusal = ensemble.try_launch(1).unwrap_err().to_string();
    assert!(refusal.contains("move version-2 out of dataLogDir"), "{refusal}");
}

/// Two members were killed. The first has a snapshot, and the second its whole log.
#[test]
fn directories_of_format_1_open() {
    let mut ensemble = Ensemble::new(3, "");
    for id in [1, 2] {
        let sample = format!("{}/tests/members/format-1/{id}", env!("CARGO_MANIFEST_DIR"));
        copy(sample.as_ref(), &ensemble.directory(id));
        // Git keeps no empty folder.
        fs::create_dir_all(ensemble.directory(id).join("version-2/zoolet-member/imported"))
            .unwrap();
    }
    ensemble.start([1, 2]);
    for mut client in [1, 2].map(|id| ensemble.connect(id)) {
        let (data, stat) = client.node("/app").unwrap();
        assert_eq!((&*data, stat.version, stat.cversion), (&b"three"[..], 2, 3));
        assert_eq!(client.children("/app"), ["job-0000000001"]);
        assert_eq!(client.outcome(&set_data("/secret", b"")), zoolet::ErrorCode::NO_AUTH);
    }
}
