//! The wire format, from outside the crate. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` try other inputs.

mod framing;
mod golden;
mod malformed;
mod paths;
mod round_trip;
mod strategies;

use proptest::test_runner::{Config, RngSeed};
use zoolet_protocol::{DecodeError, Encode, Reader};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(2181), failure_persistence: None, ..Config::default() }
}

fn encoded(value: &impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.encode(&mut bytes);
    bytes
}

/// Decodes a value that must take up all of `bytes`.
#[track_caller]
fn decoded<'a, T>(
    bytes: &'a [u8],
    decode: impl FnOnce(&mut Reader<'a>) -> Result<T, DecodeError>,
) -> T {
    let mut reader = Reader::new(bytes);
    let value = decode(&mut reader).expect("the bytes decode");
    assert_eq!(reader.rest(), [], "bytes are left over");
    value
}
