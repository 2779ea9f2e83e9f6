use std::fs;
use std::process::Command;

use serde_json::Value;

use super::circles;

/// The root file of every library, binary, test and example.
fn workspace_roots() -> Vec<String> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let targets = packages.iter().flat_map(|package| package["targets"].as_array().unwrap());
    targets.map(|target| target["src_path"].as_str().unwrap().into()).collect()
}

/// The circles of a crate with these files, of which `lib.rs` is the root.
fn circles_among(files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    circles(&folder.path().join("lib.rs"))
}

#[test]
fn no_crate_of_the_workspace_has_a_circle() {
    let roots = workspace_roots();
    assert!(roots.len() > 1, "{roots:?}");
    let of = |root: &String| {
        circles(root.as_ref()).into_iter().map(|edge| format!("{root}: {edge}")).collect::<Vec<_>>()
    };
    let found: Vec<_> = roots.iter().flat_map(of).collect();
    assert!(found.is_empty(), "these imports lead in a circle:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_noticed_however_it_is_written() {
    let with_b = |b| {
        circles_among(&[
            ("lib.rs", "mod a; mod b; pub use a::A;"),
            ("a.rs", "use crate::b::B; pub struct A(B);"),
            ("b.rs", b),
        ])
    };
    assert_eq!(with_b("pub struct B;"), [""; 0]);
    for b in [
        "use crate::a::A; pub struct B(Box<A>);",
        "pub struct B(Box<super::a::A>);",
        "use crate::a::*; pub struct B(Box<A>);",
        // Through the root's re-export.
        "use crate::A; pub struct B(Box<A>);",
    ] {
        assert_eq!(with_b(b), ["a -> b: a uses B", "b -> a: b uses A"], "{b}");
    }
}

#[test]
fn a_module_may_re_export_a_child_that_uses_it_but_may_not_use_that_child() {
    let with_parent = |parent| {
        circles_among(&[
            ("lib.rs", "mod a;"),
            ("a/mod.rs", parent),
            ("a/b.rs", "pub struct B(super::A);"),
        ])
    };
    assert_eq!(with_parent("mod b; pub use b::B; pub struct A;"), [""; 0]);
    assert_eq!(
        with_parent("mod b; pub struct A(Box<b::B>);"),
        ["a -> a::b: a uses B", "a::b -> a: a::b uses A"]
    );
}
