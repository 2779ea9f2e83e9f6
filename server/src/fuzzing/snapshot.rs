//! The snapshot reader, and a server on what it reads.

use std::sync::LazyLock;

use simd_adler32::adler32;

use super::requests::{assert_same_tree, play, play_on, settings};
use super::script;
use crate::config::Compression;
use crate::state::{Image, Now, State};
use crate::storage::{compression, snapshot};

/// The checksum, and the mark behind it.
const SEAL_BYTES: usize = 13;

/// Reads `input` as a snapshot, with a good checksum behind it.
pub fn run(input: &[u8]) {
    let sealed = [input, &u64::from(adler32(&input)).to_be_bytes()].concat();
    if let Ok(loaded) = snapshot::read(sealed.as_slice(), 0) {
        put_to_work(State::from_image(settings(), loaded.image, Now::default()));
    }
}

/// What the request fuzzer's seeds leave: without a checksum, and packed in each way.
pub fn seeds() -> Vec<Vec<u8>> {
    let forms = |script: Vec<u8>| {
        let image = play(&script, |_| {}).image();
        let mut plain = written(&image, Compression::None);
        plain.truncate(plain.len() - SEAL_BYTES);
        [plain, written(&image, Compression::Gzip), written(&image, Compression::Snappy)]
    };
    script::seeds().into_iter().flat_map(forms).collect()
}

/// Whatever was loaded must serve requests, and then be written and read back as it is.
pub(super) fn put_to_work(mut state: State) {
    static SCRIPT: LazyLock<Vec<u8>> = LazyLock::new(script::brief);
    state.finish_recovery(Now::default());
    play_on(&mut state, &SCRIPT, |_| {});
    let image = state.image();
    let read = snapshot::read(written(&image, Compression::None).as_slice(), 0).unwrap().image;
    assert_eq!(image.sessions, read.sessions);
    assert_same_tree(&image.tree, &read.tree);
}

fn written(image: &Image, compression: Compression) -> Vec<u8> {
    let mut bytes = Vec::new();
    compression::pack(compression, &mut bytes, |out| snapshot::write(image, out)).unwrap();
    bytes
}
