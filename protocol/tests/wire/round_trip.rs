//! What is encoded decodes to the same value.

use std::borrow::Cow;

use proptest::prelude::*;
use zoolet_protocol::*;

use crate::strategies::{Field, request, response};
use crate::{decoded, encoded, seeded};

macro_rules! round_trips {
    ($($name:ident: $type:ty,)*) => {
        proptest! {
            #![proptest_config(seeded())]
            $(
                #[test]
                fn $name(value in <$type>::any()) {
                    let bytes = encoded(&value);
                    prop_assert_eq!(decoded(&bytes, Reader::read::<$type>), value);
                }
            )*
        }
    };
}

round_trips! {
    connect_requests: ConnectRequest<'_>,
    connect_responses: ConnectResponse<'_>,
    request_headers: RequestHeader,
    reply_headers: ReplyHeader,
    watch_events: WatchEvent<'_>,
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..seeded() })]

    #[test]
    fn requests(request in request()) {
        let bytes = encoded(&request);
        prop_assert_eq!(decoded(&bytes, |reader| Request::decode(request.op(), reader)), request);
    }

    #[test]
    fn responses((op, response) in response()) {
        let bytes = encoded(&response);
        prop_assert_eq!(decoded(&bytes, |reader| Response::decode(op, reader)), response);
    }
}

#[test]
fn null_and_empty_stay_distinct() {
    fn check<T>(empty: T)
    where
        T: Encode + PartialEq + std::fmt::Debug,
        Option<T>: Decode<'static>,
    {
        for (bytes, value) in [(&[0xff; 4], None), (&[0; 4], Some(empty))] {
            assert_eq!(encoded(&value), bytes);
            assert_eq!(decoded(bytes, Reader::read::<Option<T>>), value);
        }
    }
    check(Cow::Borrowed(""));
    check(Cow::<[u8]>::Borrowed(&[]));
    check(Vec::<Acl<'static>>::new());
}

#[test]
fn the_read_only_byte_may_be_left_out() {
    let request = |read_only| encoded(&ConnectRequest { read_only, ..Default::default() });
    assert_eq!([request(None), vec![1]].concat(), request(Some(true)));
    let response = |read_only| encoded(&ConnectResponse { read_only, ..Default::default() });
    assert_eq!([response(None), vec![0]].concat(), response(Some(false)));
}

#[test]
fn decoding_a_write_copies_nothing() {
    let data = Some(vec![7; 1000].into());
    let bytes = encoded(&Request::SetData { path: Some("/é".into()), data, version: 0 });
    let used = allocation_counter::measure(|| {
        decoded(&bytes, |reader| Request::decode(OpCode::SET_DATA, reader));
    });
    assert_eq!(used.count_total, 0);
}

#[test]
fn codes_go_by_their_names_in_any_case() {
    for &op in OpCode::ALL {
        assert_eq!(OpCode::from_name(&op.to_string().to_uppercase()), Some(op));
    }
    for &error in ErrorCode::ALL {
        assert_eq!(ErrorCode::from_name(&error.to_string().to_lowercase()), Some(error));
    }
    assert_eq!((OpCode(999).to_string(), OpCode::from_name("999")), ("999".to_owned(), None));
}
