//! Joins libFuzzer to the entry points in `zoolet-fuzz`.

use std::path::Path;

/// Fuzzes the module `zoolet_fuzz::$name`.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::plant(stringify!($name), zoolet_fuzz::$name::seeds()),
            |input: &[u8]| zoolet_fuzz::$name::run(input)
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
