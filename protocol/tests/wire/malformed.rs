//! Bytes that no client should send cost an error: no panic, and no memory beyond their own size.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use zoolet_protocol::*;

use crate::strategies::{Field, IN_MULTI, client_ops, request, response};
use crate::{decoded, encoded, seeded};

/// Reads `bytes` as each message in turn. Whatever they turn out to be survives a round trip.
fn read_as_everything(bytes: &[u8]) {
    macro_rules! check {
        ($decode:expr) => {
            if let Ok(value) = $decode(&mut Reader::new(bytes)) {
                assert_eq!(decoded(&encoded(&value), $decode), value);
            }
        };
    }
    check!(ConnectRequest::decode);
    check!(ConnectResponse::decode);
    check!(WatchEvent::decode);
    for &op in OpCode::ALL {
        check!(|reader| Request::decode(op, reader));
        check!(|reader| Response::decode(op, reader));
    }
}

fn valid_body() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        request().prop_map(|request| encoded(&request)),
        response().prop_map(|(_, response)| encoded(&response)),
    ]
}

fn is_truncated<T>(outcome: Result<T, DecodeError>) -> bool {
    matches!(outcome, Err(DecodeError::Truncated { needed, left }) if needed > left)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, ..seeded() })]

    #[test]
    fn arbitrary_bytes(bytes in vec(prop_oneof![3 => Just(0), 1 => Just(0xff), 1 => any::<u8>()], 0..100)) {
        read_as_everything(&bytes);
    }

    /// Random bytes rarely get past the first length, and these get deep.
    #[test]
    fn damaged_messages(mut bytes in valid_body(), at: Index, number in i32::any()) {
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + 4), number.to_be_bytes());
        read_as_everything(&bytes);
    }

    #[test]
    fn a_request_cut_anywhere_is_truncated(request in request()) {
        let bytes = encoded(&request);
        for end in 0..bytes.len() {
            prop_assert!(is_truncated(Request::decode(request.op(), &mut Reader::new(&bytes[..end]))));
        }
    }

    #[test]
    fn a_response_cut_anywhere_is_truncated((op, response) in response()) {
        let bytes = encoded(&response);
        for end in 0..bytes.len() {
            prop_assert!(is_truncated(Response::decode(op, &mut Reader::new(&bytes[..end]))));
        }
    }
}

#[test]
fn a_length_is_checked_before_anything_is_allocated() {
    for needed in [9, 1 << 20, i32::MAX] {
        let bytes = encoded(&(needed, 0_i64));
        let refusal = Some(DecodeError::Truncated { needed: needed as usize, left: 8 });
        let used = allocation_counter::measure(|| {
            assert_eq!(Reader::new(&bytes).read::<Str>().err(), refusal);
            assert_eq!(Reader::new(&bytes).read::<Buf>().err(), refusal);
            assert_eq!(Reader::new(&bytes).read::<List<Acl>>().err(), refusal);
        });
        assert_eq!(used.bytes_total, 0);
    }
}

#[test]
fn a_count_reserves_no_room_for_items_that_are_not_there() {
    // There is a byte for each item, so the count is plausible, but the first item is bad.
    let bytes = encoded(&[0x7f_u8; 100_000].as_slice());
    let used = allocation_counter::measure(|| {
        assert!(is_truncated(Reader::new(&bytes).read::<List<Acl>>()));
    });
    assert_eq!(used.bytes_total, 0);
}

#[test]
fn a_length_below_minus_one_is_an_empty_vector_and_no_string() {
    for length in [-2, i32::MIN] {
        let bytes = encoded(&length);
        assert_eq!(Reader::new(&bytes).read::<Str>(), Err(DecodeError::NegativeLength(length)));
        assert_eq!(Reader::new(&bytes).read::<Buf>(), Err(DecodeError::NegativeLength(length)));
        assert_eq!(Reader::new(&bytes).read::<List<Str>>(), Ok(Some(Vec::new())));
    }
}

#[test]
fn odd_strings_and_booleans_read_as_in_java() {
    assert_eq!(decoded(b"\0\0\0\x03/\xffa", Str::decode).unwrap(), "/\u{fffd}a");
    assert!(decoded(&[2], bool::decode));
}

#[test]
fn unknown_and_internal_opcodes_are_refused() {
    for op in (-20..200).map(OpCode).filter(|op| !client_ops().contains(op)) {
        let refusal = Some(DecodeError::UnexpectedOp(op));
        assert_eq!(Request::decode(op, &mut Reader::new(&[0; 64])).err(), refusal);
        assert_eq!(Response::decode(op, &mut Reader::new(&[0; 64])).err(), refusal);
    }
}

/// Multis are among the refused, so no nesting can overflow the stack.
#[test]
fn a_multi_holds_only_its_own_kinds_of_operation() {
    for op in client_ops().into_iter().filter(|op| !IN_MULTI.contains(op)) {
        let entry = encoded(&(op, (false, ErrorCode::OK)));
        let refusal = Some(DecodeError::UnexpectedOp(op));
        assert_eq!(Reader::new(&entry).read::<Operations>().err(), refusal);
        assert_eq!(Reader::new(&entry).read::<Results>().err(), refusal);
    }
}
