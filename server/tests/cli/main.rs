//! The binary, as a user at a shell meets it.

#[cfg(unix)]
mod check;
#[cfg(unix)]
mod directories;
mod emulate;
#[cfg(target_os = "linux")]
mod output;
#[cfg(unix)]
mod run;
#[cfg(windows)]
mod run_on_windows;
mod serve;
mod settings;
mod status;
#[cfg(unix)]
mod zk_server;

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};
use zoolet_test_support::{Zoolet, ask};

fn binary() -> String {
    env!("CARGO_BIN_EXE_zoolet").into()
}

/// A command that inherits none of the tester's settings.
fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", "/usr/bin:/bin").stdin(Stdio::null()).stderr(Stdio::piped());
    // Without these Windows opens no socket and finds no script.
    for name in ["SystemRoot", "PATHEXT"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    command
}

fn zoolet(args: &[&str]) -> Command {
    let mut command = isolated(&binary());
    command.args(args);
    command
}

/// A server on a free port.
fn serve(args: &[&str]) -> Zoolet {
    Zoolet::spawn(stoppable().args(args))
}

/// Serves on a free port until [`ask_to_stop`].
fn stoppable() -> Command {
    let mut command = zoolet(&["--listen", "0"]);
    if cfg!(windows) {
        command.arg("--stop-with-stdin").stdin(Stdio::piped());
    }
    command
}

#[derive(Debug)]
struct Ending {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Waits for the process, and for every other that holds its output open.
fn ending(child: &mut Child) -> Ending {
    let (mut stdout, mut stderr) = (String::new(), String::new());
    child.stdout.as_mut().unwrap().read_to_string(&mut stdout).unwrap();
    child.stderr.as_mut().unwrap().read_to_string(&mut stderr).unwrap();
    Ending { code: child.wait().unwrap().code(), stdout, stderr }
}

fn finish(command: &mut Command) -> Ending {
    ending(&mut command.stdout(Stdio::piped()).spawn().unwrap())
}

#[track_caller]
fn assert_refused(command: &mut Command, expected: &str) {
    let Ending { code, stdout, stderr } = finish(command);
    assert!(matches!(code, Some(1 | 2)) && stdout.is_empty(), "{code:?}: {stdout}{stderr}");
    assert!(stderr.contains(expected) && !stderr.contains("hunter2"), "{stderr}");
}

#[cfg(unix)]
fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

fn ask_to_stop(server: &mut Zoolet) {
    #[cfg(unix)]
    signal(&server.child, Signal::TERM);
    #[cfg(windows)]
    drop(server.child.stdin.take());
}

fn stop(mut server: Zoolet) -> Ending {
    ask_to_stop(&mut server);
    ending(&mut server.child)
}

fn granted_timeout_ms(server: &Zoolet) -> i32 {
    zoolet_test_support::Client::connect(server.address).unwrap().timeout_ms
}
