//! A child process that a test talks to by lines.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};

use crate::Fixture;

pub struct Program {
    pub child: Child,
    stdout: BufReader<ChildStdout>,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Program {
    pub fn start(fixture: &Fixture, program: &str, arguments: &[&str]) -> Self {
        let mut child = Command::new(program)
            .args(arguments)
            .env("ZOOKEEPER_CONNECT", &fixture.address)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .expect(program);
        Self { stdout: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// Writes all of standard input. The program may exit without reading it.
    pub async fn with_input(mut self, input: &[u8]) -> Self {
        let _ = self.child.stdin.take().unwrap().write_all(input).await;
        self
    }

    pub async fn line(&mut self) -> String {
        let mut line = String::new();
        if self.stdout.read_line(&mut line).await.unwrap() == 0 {
            panic!("no more output: {:?}", self.finish().await);
        }
        line.trim_end().to_owned()
    }

    pub async fn finish(&mut self) -> Outcome {
        drop(self.child.stdin.take());
        let (mut stdout, mut stderr) = (String::new(), String::new());
        let mut errors = self.child.stderr.take().unwrap();
        let output = self.stdout.read_to_string(&mut stdout);
        tokio::try_join!(output, errors.read_to_string(&mut stderr)).unwrap();
        Outcome { status: self.child.wait().await.unwrap().code(), stdout, stderr }
    }

    /// The rest of the output of a program that must succeed.
    pub async fn output(mut self) -> String {
        let outcome = self.finish().await;
        assert_eq!(outcome.status, Some(0), "{outcome:?}");
        outcome.stdout
    }
}
