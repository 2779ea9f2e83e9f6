//! Length prefixes, and the tokio-util codec.

use std::io::ErrorKind;

use bytes::BytesMut;
use proptest::collection::vec;
use proptest::prelude::*;
use tokio_util::codec::{Decoder, Encoder};
use zoolet_protocol::RequestHeader;
use zoolet_protocol::frame::{self, Codec, DEFAULT_MAX_BYTES};

use crate::strategies::request;
use crate::{encoded, seeded};

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn frames_come_out_whole_however_the_stream_is_cut(
        requests in vec(request(), 1..8),
        chunk_bytes in 1..100_usize,
    ) {
        let mut codec = Codec::default();
        let (mut stream, mut sent) = (BytesMut::new(), Vec::new());
        for (request, xid) in requests.iter().zip(1..) {
            let message = (RequestHeader { xid, op: request.op() }, request);
            codec.encode(message, &mut stream)?;
            sent.push(encoded(&message));
        }

        let (mut buffer, mut received) = (BytesMut::new(), Vec::new());
        for chunk in stream.chunks(chunk_bytes) {
            buffer.extend_from_slice(chunk);
            while let Some(body) = codec.decode(&mut buffer)? {
                received.push(body.to_vec());
            }
        }
        prop_assert_eq!(received, sent);
        prop_assert_eq!(codec.decode_eof(&mut buffer)?, None);
    }
}

#[test]
fn put_appends_and_split_leaves_the_rest() {
    let mut stream = Vec::new();
    frame::put(&mut stream, &true);
    frame::put(&mut stream, &7_i32);
    assert_eq!(stream, [0, 0, 0, 1, 1, 0, 0, 0, 4, 0, 0, 0, 7]);
    assert_eq!(frame::split(&stream, 4), Ok(Some((&stream[4..5], &stream[5..]))));
}

#[test]
fn the_limit_is_inclusive() {
    let mut stream = BytesMut::from(&encoded(&vec![0_u8; DEFAULT_MAX_BYTES].as_slice())[..]);
    assert!(Codec::new(DEFAULT_MAX_BYTES - 1).decode(&mut stream).is_err());
    assert_eq!(Codec::default().decode(&mut stream).unwrap().unwrap().len(), 1024 * 1024 - 1);
}

#[test]
fn a_bad_length_is_refused_before_its_body_arrives() {
    for length in [i32::MIN, -1, 0, 101, i32::MAX] {
        let error = Codec::new(100).decode(&mut length.to_be_bytes()[..].into()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidData);
        assert!(error.to_string().contains(&format!("length {length} ")), "{error}");
    }
}

#[test]
fn a_prefix_alone_reserves_no_memory() {
    let mut stream = BytesMut::from(&1_000_000_i32.to_be_bytes()[..]);
    let used = allocation_counter::measure(|| {
        assert_eq!(Codec::default().decode(&mut stream).unwrap(), None);
    });
    assert_eq!(used.bytes_total, 0);
}

#[test]
fn a_stream_that_ends_inside_a_frame_is_an_error() {
    assert!(Codec::default().decode_eof(&mut [0, 0, 0, 2, 0][..].into()).is_err());
}
