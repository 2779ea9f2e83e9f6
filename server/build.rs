//! Dates the build, and has the linker keep small what an idle server holds in memory.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use jiff::Timestamp;

fn main() {
    date_the_build();
    if is_dist_for_linux() {
        group_start_up_code();
        pack_relocations();
    }
}

/// By `SOURCE_DATE_EPOCH` or the last commit, so that the build can be reproduced.
fn date_the_build() {
    println!("cargo::rerun-if-env-changed=SOURCE_DATE_EPOCH");
    let stated = env::var("SOURCE_DATE_EPOCH").ok().filter(|text| !text.trim().is_empty());
    let seconds = stated.or_else(commit_time).unwrap_or("0".into());
    match seconds.trim().parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok()) {
        // The only form that go-zookeeper parses.
        Some(time) => println!("cargo::rustc-env=BUILT_ON={}", time.strftime("%m/%d/%Y %H:%M UTC")),
        None => println!("cargo::error=SOURCE_DATE_EPOCH: expected seconds, found {seconds:?}"),
    }
}

fn commit_time() -> Option<String> {
    // An unpacked crate may lie inside somebody else's repository.
    git(&["ls-files", "--error-unmatch", "build.rs"])?;
    // A debug build keeps its first date, or else every commit would compile the crate again.
    if env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none() {
        let reflog = git(&["rev-parse", "--git-path", "logs/HEAD"])?;
        if fs::exists(&reflog).ok()? {
            println!("cargo::rerun-if-changed={reflog}");
        }
    }
    git(&["log", "-1", "--no-show-signature", "--format=%ct"])
}

fn git(arguments: &[&str]) -> Option<String> {
    output_of("git", arguments)
}

fn output_of(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn output_folder() -> PathBuf {
    env::var_os("OUT_DIR").expect("cargo sets it").into()
}

fn is_dist_for_linux() -> bool {
    // Only GNU ld and lld take what follows.
    let linker = variable("RUSTC_LINKER") + &variable("CARGO_ENCODED_RUSTFLAGS");
    output_folder().ancestors().any(|folder| folder.ends_with("dist/build"))
        && variable("CARGO_CFG_TARGET_OS") == "linux"
        && !["gold", "mold", "wild"].iter().any(|name| linker.contains(name))
}

/// The loader reads half a megabyte less at each start. glibc can do that from 2.36 on, so this is
/// only for a binary that links against this machine's own.
fn pack_relocations() {
    let is_native = variable("HOST") == variable("TARGET") && variable("RUSTC_LINKER").is_empty();
    let glibc = output_of("getconf", &["GNU_LIBC_VERSION"]).unwrap_or_default();
    let minor = glibc.strip_prefix("glibc 2.").and_then(|minor| minor.parse::<u32>().ok());
    if is_native && minor >= Some(36) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

/// Linux maps 64 KB or more around each function that runs. Left scattered, the few that an idle
/// server has run would keep half of the binary resident. Names that match nothing do no harm.
fn group_start_up_code() {
    println!("cargo::rerun-if-changed=start-up.txt");
    let functions = include_str!("start-up.txt").lines().filter(|line| !line.starts_with('#'));
    let rules: String = functions.map(|name| format!("*({})\n", sections_of(name))).collect();
    // The C runtime runs at each start too, and so do the sections that lld puts after `.text`.
    let runtime = "*libc*.a:*(.text.*) *(.text)";
    let text =
        format!("SECTIONS {{ .text.start : {{\n{rules}{runtime}\n}} }} INSERT AFTER .text;\n");
    let script = output_folder().join("start-up.ld");
    fs::write(&script, text).expect("OUT_DIR can be written");
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
}

/// Patterns for the section that holds a function, whatever hashes its symbol has in this build.
fn sections_of(function: &str) -> String {
    if !function.contains("::") {
        return format!(".text.{function} .text.{function}.* .text.*.{function}*");
    }
    // Rust has two ways to mangle a name. The older one spells out its punctuation.
    let escapes = [('<', "$LT$"), ('>', "$GT$"), ('&', "$RF$"), (' ', "$u20$"), (',', "$C$")];
    let escaped =
        escapes.iter().fold(function.to_owned(), |name, (from, to)| name.replace(*from, to));
    let legacy = words(&escaped).collect::<Vec<_>>().join("*");
    // The newer one has letters for keywords and primitive types, and repeats no word.
    let unspelled = "bool char closure dyn for i64 impl mut shim str u16 u32 u64 usize vtable";
    let mut seen: HashSet<_> = unspelled.split(' ').collect();
    let v0: Vec<_> = words(function).filter(|word| word.len() > 2 && seen.insert(word)).collect();
    format!(".text.*_ZN*{legacy}*17h* .text.*_R*{}*", v0.join("*"))
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).filter(|word| !word.is_empty())
}
