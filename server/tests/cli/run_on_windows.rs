//! `zoolet run` on Windows. [`ending`] returns only when nothing holds the output open, so it shows
//! that the whole tree has gone.

use std::io::{BufRead, BufReader};

use tempfile::TempDir;

use super::*;

/// Runs `tool`, which is `tool.cmd` on the PATH, as `mvn` is.
fn run(script: &str) -> (Command, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("tool.cmd"), format!("@echo off\r\n{script}\r\n")).unwrap();
    // Maven has its script for Unix beside it.
    std::fs::write(folder.path().join("tool"), "#!/bin/sh\n").unwrap();
    let mut command = zoolet(&["run", "--", "tool"]);
    command.env("PATH", folder.path()).env("BINARY", binary()).stdout(Stdio::piped());
    (command, folder)
}

#[test]
fn a_script_is_found_and_gets_a_server_and_its_arguments() {
    let (mut command, _folder) = run("echo %1\r\n\"%BINARY%\" status %ZOOKEEPER_CONNECT%");
    let Ending { code, stdout, stderr } = finish(command.arg("two words"));
    assert_eq!((code, &*stderr), (Some(0), ""));
    assert!(stdout.starts_with("\"two words\"") && stdout.contains("Mode: standalone"), "{stdout}");
}

#[test]
fn it_exits_as_a_shell_would() {
    for code in [7, 256] {
        let (mut command, _folder) = run(&format!("exit {code}"));
        assert_eq!(finish(&mut command).code, Some(code));
    }
    assert_eq!(finish(&mut zoolet(&["run", "no-such-program"])).code, Some(127));
}

/// Starts a command that has a child of its own, which is a server that runs until it is killed.
fn start_tree(script: &str) -> (Child, TempDir) {
    let (mut command, folder) = run(script);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(line.starts_with("zoolet listening on "), "{line}");
    (child, folder)
}

#[test]
fn what_the_command_leaves_behind_is_killed() {
    let script = "start \"\" /b \"%BINARY%\" --listen=0\r\nset /p line=\r\nexit 3";
    let (mut child, _folder) = start_tree(script);
    child.stdin.take().unwrap().write_all(b"go on\r\n").unwrap();
    assert_eq!(ending(&mut child).code, Some(3));
}

#[test]
fn the_whole_tree_dies_even_if_zoolet_is_killed() {
    let (mut child, _folder) = start_tree("\"%BINARY%\" --listen=0\r\necho went on");
    child.kill().unwrap();
    assert_eq!(ending(&mut child).stdout, "");
}

#[test]
fn the_server_of_zk_server_start_does_not_hold_its_callers_pipes() {
    let home = tempfile::tempdir().unwrap();
    let text = "dataDir=data\nclientPortAddress=127.0.0.1\nclientPort=0\nadmin.enableServer=false";
    std::fs::write(home.path().join("zoo.cfg"), text).unwrap();
    for (action, expected) in [("start", "STARTED"), ("stop", "STOPPED")] {
        let mut command = zoolet(&["zk-server", action, "./zoo.cfg"]);
        let ending =
            finish(command.current_dir(&home).env("PATH", std::env::var_os("PATH").unwrap()));
        assert!(ending.stdout.contains(expected), "{ending:?}");
    }
}
