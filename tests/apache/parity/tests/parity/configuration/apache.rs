//! Drives `java/ConfiguredServers.java`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;
use zoolet_test_support::apache_classpath;

use super::cases::Launch;

const PARITY: &str = env!("CARGO_MANIFEST_DIR");

/// The compiled launcher.
pub struct Launcher {
    home: TempDir,
    classpath: String,
}

impl Launcher {
    pub fn build() -> Self {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().display();
        run(Command::new("mvn")
            .args(["--batch-mode", "--quiet", "dependency:build-classpath"])
            .arg(format!("--file={PARITY}/configuration/pom.xml"))
            .arg(format!("-Dmdep.outputFile={path}/jars")));
        let jars = fs::read_to_string(home.path().join("jars")).unwrap();
        let classpath = format!("{path}:{}:{jars}", apache_classpath());
        run(Command::new("javac")
            .args(["-cp", &classpath, "-d", &path.to_string()])
            .arg(format!("{PARITY}/java/ConfiguredServers.java")));
        fs::write(home.path().join("hosts"), "127.0.0.1 localhost\n").unwrap();
        fs::write(
            home.path().join("logback.xml"),
            r#"<configuration><root level="off"/></configuration>"#,
        )
        .unwrap();
        Self { home, classpath }
    }

    pub fn start_jvm(&self) -> Jvm {
        let child = Command::new("java")
            .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"])
            .args(["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"])
            // No name is looked up on the network.
            .arg(format!("-Djdk.net.hosts.file={}/hosts", self.home.path().display()))
            .args(["-Dslf4j.internal.verbosity=ERROR", "-cp", &self.classpath, "ConfiguredServers"])
            .current_dir(&self.home)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        Jvm(child.expect("a JDK"))
    }
}

fn run(command: &mut Command) {
    assert!(command.status().expect("a JDK and Maven").success(), "{command:?}");
}

/// Killed on drop.
pub struct Jvm(Child);

impl Jvm {
    /// Starts a server, lets `observe` look at it, and stops it. An error is Apache's refusal.
    pub fn with_server<T>(
        &mut self,
        launch: &Launch,
        observe: impl FnOnce(SocketAddr) -> T,
    ) -> Result<T, String> {
        let properties = launch.properties.iter().map(|(name, value)| format!("\t{name}={value}"));
        let answer =
            self.ask(&(launch.zoo_cfg.display().to_string() + &String::from_iter(properties)));
        let outcome = match answer.split_once(' ') {
            Some(("port", port)) => Ok(observe(([127, 0, 0, 1], port.parse().unwrap()).into())),
            Some(("refused", cause)) => Err(cause.into()),
            _ => panic!("the JVM answered {answer:?} to {:?}", fs::read_to_string(&launch.zoo_cfg)),
        };
        assert_eq!(self.ask("stop"), "stopped");
        outcome
    }

    fn ask(&mut self, line: &str) -> String {
        writeln!(self.0.stdin.as_mut().unwrap(), "{line}").unwrap();
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        answer.trim_end().into()
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        // It may have exited already, which is just as good.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
