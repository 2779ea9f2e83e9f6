//! The snapshot reader, and a server on what it reads.

use std::sync::LazyLock;

use simd_adler32::adler32;
use zoolet_state::{Now, Snapshot, State};
use zoolet_storage::{Compression, snapshot};

use super::requests::{assert_same_tree, play, play_on, settings};
use super::script;

/// The checksum, and the mark behind it.
const SEAL_BYTES: usize = 13;

/// Reads `input` as a snapshot, with a good checksum behind it.
pub fn run(input: &[u8]) {
    let sealed = [input, &u64::from(adler32(&input)).to_be_bytes()].concat();
    if let Ok(loaded) = snapshot::read(sealed.as_slice(), 0) {
        put_to_work(State::from_snapshot(settings(), loaded.snapshot, Now::default()));
    }
}

/// What the request fuzzer's seeds leave: without a checksum, and packed in each way.
pub fn seeds() -> Vec<Vec<u8>> {
    let forms = |script: Vec<u8>| {
        let snapshot = play(&script, |_| {}).snapshot();
        let mut plain = written(&snapshot, Compression::None);
        plain.truncate(plain.len() - SEAL_BYTES);
        [plain, written(&snapshot, Compression::Gzip), written(&snapshot, Compression::Snappy)]
    };
    script::seeds().into_iter().flat_map(forms).collect()
}

/// Whatever was loaded must serve requests, and then be written and read back as it is.
pub(super) fn put_to_work(mut state: State) {
    static SCRIPT: LazyLock<Vec<u8>> = LazyLock::new(script::brief);
    state.finish_recovery(Now::default());
    play_on(&mut state, &SCRIPT, |_| {});
    let snapshot = state.snapshot();
    let read =
        snapshot::read(written(&snapshot, Compression::None).as_slice(), 0).unwrap().snapshot;
    assert_eq!(snapshot.sessions, read.sessions);
    assert_same_tree(&snapshot.tree, &read.tree);
}

fn written(snapshot: &Snapshot, compression: Compression) -> Vec<u8> {
    let mut bytes = Vec::new();
    snapshot::pack(compression, &mut bytes, |out| snapshot::write(snapshot, out)).unwrap();
    bytes
}
