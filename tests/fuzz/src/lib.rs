//! Joins libFuzzer to the entry points in `server/src/fuzzing`.

use std::path::Path;

/// Fuzzes the module `zoolet::fuzzing::$name`.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::plant(stringify!($name), zoolet::fuzzing::$name::seeds()),
            |input: &[u8]| zoolet::fuzzing::$name::run(input)
        );
    };
}

/// Writes the seeds into the target's corpus. Code makes them, so they keep up with the formats.
pub fn plant(target: &str, seeds: Vec<Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&corpus).expect("the corpus directory is made");
    for (index, seed) in seeds.iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{index}")), seed).expect("a seed is written");
    }
}
