//! Apache ZooKeeper, started from its Maven jar. Needs a JDK and Maven.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::PATIENCE;

/// The class path of the server and its tools.
pub fn apache_classpath() -> &'static str {
    static CLASSPATH: OnceLock<String> = OnceLock::new();
    CLASSPATH.get_or_init(|| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../apache/classpath");
        let output = Command::new(script).stderr(Stdio::inherit()).output().expect(script);
        assert!(output.status.success(), "Maven could not resolve Apache ZooKeeper");
        String::from_utf8_lossy(&output.stdout).into_owned()
    })
}

/// The class path of one release, such as `3.5.10`, with Curator 5.6 and no logging.
pub fn release_classpath(version: &str) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../apache/emulation/classpath");
    let output = Command::new(script).arg(version).stderr(Stdio::inherit()).output().expect(script);
    assert!(output.status.success(), "Maven could not resolve Apache ZooKeeper {version}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// A standalone server on loopback, killed on drop.
#[derive(Debug)]
pub struct Apache {
    /// The JVM.
    pub child: Child,
    /// Where it serves clients.
    pub address: SocketAddr,
    home: TempDir,
}

impl Apache {
    /// Starts a server, and waits until it serves. It has used no zxid by then.
    ///
    /// `settings` are zoo.cfg lines, which beat the defaults here: a fresh `dataDir`, no fsync,
    /// no cap on connections, no AdminServer and every four-letter word.
    pub fn start(settings: &[&str], jvm_flags: &[&str]) -> Self {
        Self::start_main(apache_classpath(), "ZooKeeperServerMain", settings, jvm_flags)
    }

    /// As [`Apache::start`], for another version or another class of its `server` package.
    pub fn start_main(classpath: &str, main: &str, settings: &[&str], jvm_flags: &[&str]) -> Self {
        let home = tempfile::tempdir().expect("a temporary directory");
        // Apache cannot report the port it got, so one is found for it.
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .and_then(|listener| listener.local_addr())
            .expect("a free port");
        let config = format!(
            "tickTime=2000\ndataDir={}\nclientPortAddress=127.0.0.1\nclientPort={}\n\
             forceSync=no\nmaxClientCnxns=0\nadmin.enableServer=false\n\
             4lw.commands.whitelist=*\n{}\n",
            home.path().join("data").display(),
            address.port(),
            settings.join("\n"),
        );
        fs::write(home.path().join("zoo.cfg"), config).expect("zoo.cfg is written");
        let log = File::create(home.path().join("output")).expect("a log file");
        let child = Command::new("java")
            .args(["-cp", classpath])
            .args(jvm_flags)
            .arg(format!("org.apache.zookeeper.server.{main}"))
            .arg(home.path().join("zoo.cfg"))
            .stdin(Stdio::null())
            .stdout(log.try_clone().expect("a second handle"))
            .stderr(log)
            .spawn()
            .expect("java is installed");
        let mut apache = Self { child, address, home };
        apache.wait_until_serving();
        apache
    }

    /// Apache announces nothing, so this asks until it answers.
    fn wait_until_serving(&mut self) {
        let started = Instant::now();
        while !self.srvr().is_ok_and(|answer| answer.contains("Mode:")) {
            let exited = self.child.try_wait().expect("the JVM's status");
            assert!(
                exited.is_none() && started.elapsed() < PATIENCE,
                "Apache did not start ({exited:?}): {}",
                fs::read_to_string(self.home.path().join("output")).unwrap_or_default(),
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn srvr(&self) -> std::io::Result<String> {
        let mut stream = TcpStream::connect(self.address)?;
        stream.set_read_timeout(Some(Duration::from_secs(1)))?;
        stream.write_all(b"srvr")?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        Ok(answer)
    }
}

impl Drop for Apache {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
