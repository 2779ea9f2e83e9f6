//! Data is never kept in memory by mistake, and never written where it was not asked for.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;

use tempfile::TempDir;

use super::*;

/// A working directory with a zoo.cfg.
struct Home(TempDir);

impl Home {
    fn new(lines: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join("zoo.cfg"), format!("clientPortAddress=127.0.0.1\n{lines}"))
            .unwrap();
        Self(home)
    }

    fn zoolet(&self, words: &str) -> Command {
        let mut command = zoolet(&[]);
        command.args(words.split(' ').map(|word| word.replace("ZOOLET", &binary())));
        command.current_dir(&self.0);
        command
    }

    fn entries(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into()).collect();
        names.sort();
        names
    }
}

#[test]
fn a_zoo_cfg_without_a_data_directory_is_refused() {
    for (line, expected) in [
        ("", "zoo.cfg: dataDir: not set"),
        ("dataDir=", "zoo.cfg:4: dataDir: expected a directory"),
        ("dataDir=d\ndataLogDir=", "zoo.cfg:5: dataLogDir: expected a directory"),
        ("datadir=d", "zoo.cfg:4: datadir: unknown key, ignored; did you mean dataDir? (without"),
        ("data.dir=d\ndataLogDir=l", "did you mean dataDir? (without"),
        ("zookeeper.dataDir=d", "write dataDir in the zoo.cfg (without"),
    ] {
        let home = Home::new(&format!("clientPort=0\nadmin.enableServer=false\n{line}"));
        for words in ["--config=zoo.cfg", "zk-server start-foreground ./zoo.cfg"] {
            assert_refused(home.zoolet(words).arg("--stop-with-stdin"), expected);
        }
    }
}

#[test]
fn a_flag_that_misses_the_data_directory_is_refused() {
    let home = Home::new("");
    for (flag, expected) in [
        ("--set=datadir=d", "did you mean dataDir?"),
        ("--set=datalogdir=d", "did you mean dataLogDir?"),
        ("-Dzookeeper.dataDir=d", "write dataDir in the zoo.cfg"),
    ] {
        assert_refused(home.zoolet("--listen=0 --stop-with-stdin").arg(flag), expected);
    }
    let mut server = home.zoolet("--listen=0 --stop-with-stdin");
    assert_refused(server.env("ZOOLET_DATA_DIR", ""), "expected a directory");
}

#[test]
fn a_throwaway_server_leaves_the_directories_and_ports_of_another_alone() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let home = Home::new(&format!(
        "dataDir=data\ndataLogDir=log\nclientPort={0}\nadmin.serverPort={0}\n\
         metricsProvider.httpPort={0}\nmetricsProvider.className=\
         org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider",
        taken.local_addr().unwrap().port()
    ));
    let mut run = home.zoolet("run --config=zoo.cfg -- ZOOLET ctl reset");
    assert_eq!(finish(&mut run).code, Some(0));
    assert_eq!(finish(run.env("ZOOLET_DATA_DIR", "inherited")).code, Some(0));

    let mut adapter = home.zoolet("serve-from-stdin");
    adapter.env("ZOOLET_DATA_DIR", "inherited").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = adapter.spawn().unwrap();
    writeln!(server.stdin.take().unwrap(), r#"["--config=zoo.cfg", "--stop-with-stdin"]"#).unwrap();
    assert_eq!(ending(&mut server).code, Some(0));
    assert_eq!(home.entries(), ["zoo.cfg"].map(PathBuf::from));
}

#[test]
fn a_throwaway_server_writes_where_its_flags_say() {
    let home = Home::new("dataDir=data\ndataLogDir=log");
    let run = |flags| home.zoolet(&format!("run --config=zoo.cfg {flags} -- ZOOLET ctl reset"));
    for flag in ["--data-dir=a", "--set=dataDir=b"] {
        assert_eq!(finish(&mut run(flag)).code, Some(0));
    }
    assert_refused(&mut run("--data-dir=./data"), "add --set dataLogDir=log");
    assert_eq!(home.entries(), ["a", "b", "zoo.cfg"].map(PathBuf::from));
    assert_eq!(finish(&mut run("--data-dir=data --set=dataLogDir=log")).code, Some(0));
}
