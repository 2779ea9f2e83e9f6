//! Generators for every record, with nulls, empties and unknown codes among the values.

use std::borrow::Cow;
use std::fmt::Debug;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;
use zoolet_protocol::*;

/// A type that a field of a record can have.
pub trait Field: Debug + Sized + 'static {
    fn any() -> BoxedStrategy<Self>;
}

macro_rules! fields {
    ($($type:ty => $strategy:expr,)*) => {$(
        impl Field for $type {
            fn any() -> BoxedStrategy<Self> {
                $strategy.boxed()
            }
        }
    )*};
}

/// A struct or variant, each field of which is any value of its type.
macro_rules! filled {
    ($($name:ident)::+ { $($field:ident),+ }) => {
        ($(filled!(@any $field),)+).prop_map(|($($field,)+)| $($name)::+ { $($field),+ }).boxed()
    };
    (@any $field:ident) => { Field::any() };
}

impl<T: Field> Field for List<T> {
    fn any() -> BoxedStrategy<Self> {
        option::weighted(0.8, vec(T::any(), 0..3)).boxed()
    }
}

fields! {
    bool => any::<bool>(),
    i32 => prop_oneof![-2..8, any::<i32>()],
    i64 => prop_oneof![-2..8_i64, any::<i64>()],
    Option<bool> => any::<Option<bool>>(),
    Str<'static> => option::weighted(0.8, vec(any::<char>(), 0..5).prop_map(Cow::from_iter)),
    Buf<'static> => option::weighted(0.8, vec(any::<u8>(), 0..9).prop_map(Cow::Owned)),
    Zxid => i64::any().prop_map(Zxid),
    SessionId => i64::any().prop_map(SessionId),
    Perms => i32::any().prop_map(Perms),
    OpCode => i32::any().prop_map(OpCode),
    ErrorCode => i32::any().prop_map(ErrorCode),
    EventType => i32::any().prop_map(EventType),
    CreateMode => i32::any().prop_map(CreateMode),
    WatchMode => i32::any().prop_map(WatchMode),
    WatcherType => i32::any().prop_map(WatcherType),
    Acl<'static> => filled!(Acl { perms, scheme, id }),
    ClientInfo<'static> => filled!(ClientInfo { scheme, user }),
    WatchEvent<'static> => filled!(WatchEvent { kind, state, path }),
    RequestHeader => filled!(RequestHeader { xid, op }),
    ReplyHeader => filled!(ReplyHeader { xid, zxid, error }),
    Stat => filled!(Stat {
        czxid, mzxid, ctime, mtime, version, cversion, aversion, ephemeral_owner, data_length,
        num_children, pzxid
    }),
    ConnectRequest<'static> => filled!(ConnectRequest {
        protocol_version, last_zxid_seen, timeout_ms, session, password, read_only
    }),
    ConnectResponse<'static> => filled!(ConnectResponse {
        protocol_version, timeout_ms, session, password, read_only
    }),
    Operations<'static> => vec(Union::new(IN_MULTI.map(request_of)), 0..4).prop_map(Operations),
    Results<'static> => vec(op_result(), 0..4).prop_map(Results),
}

pub const IN_MULTI: [OpCode; 9] = [
    OpCode::CREATE,
    OpCode::CREATE2,
    OpCode::CREATE_CONTAINER,
    OpCode::CREATE_TTL,
    OpCode::DELETE,
    OpCode::SET_DATA,
    OpCode::CHECK,
    OpCode::GET_DATA,
    OpCode::GET_CHILDREN,
];

/// Every opcode but those that only a server writes, into its log.
pub fn client_ops() -> Vec<OpCode> {
    let internal = [OpCode::CREATE_SESSION, OpCode::ERROR, OpCode::DELETE_CONTAINER];
    OpCode::ALL.iter().copied().filter(|op| !internal.contains(op)).collect()
}

pub fn request() -> impl Strategy<Value = Request<'static>> {
    Union::new(client_ops().into_iter().map(request_of))
}

/// A reply's body, and the opcode of the request that it answers.
pub fn response() -> impl Strategy<Value = (OpCode, Response<'static>)> {
    answer_to_one_of(client_ops())
}

fn answer_to_one_of(ops: Vec<OpCode>) -> impl Strategy<Value = (OpCode, Response<'static>)> {
    select(ops).prop_flat_map(|op| (Just(op), response_to(op)))
}

fn op_result() -> impl Strategy<Value = OpResult<'static>> {
    prop_oneof![
        answer_to_one_of(IN_MULTI.into()).prop_map(|(op, response)| OpResult::Done(op, response)),
        ErrorCode::any().prop_map(OpResult::Failed),
    ]
}

fn request_of(op: OpCode) -> BoxedStrategy<Request<'static>> {
    use Request::*;
    match op {
        OpCode::CREATE => filled!(Create { path, data, acl, mode }),
        OpCode::CREATE2 => filled!(Create2 { path, data, acl, mode }),
        OpCode::CREATE_CONTAINER => filled!(CreateContainer { path, data, acl, mode }),
        OpCode::CREATE_TTL => filled!(CreateTtl { path, data, acl, mode, ttl_ms }),
        OpCode::DELETE => filled!(Delete { path, version }),
        OpCode::EXISTS => filled!(Exists { path, watch }),
        OpCode::GET_DATA => filled!(GetData { path, watch }),
        OpCode::SET_DATA => filled!(SetData { path, data, version }),
        OpCode::GET_ACL => filled!(GetAcl { path }),
        OpCode::SET_ACL => filled!(SetAcl { path, acl, version }),
        OpCode::GET_CHILDREN => filled!(GetChildren { path, watch }),
        OpCode::GET_CHILDREN2 => filled!(GetChildren2 { path, watch }),
        OpCode::SYNC => filled!(Sync { path }),
        OpCode::PING => Just(Ping).boxed(),
        OpCode::CHECK => filled!(Check { path, version }),
        OpCode::MULTI => filled!(Multi { operations }),
        OpCode::MULTI_READ => filled!(MultiRead { operations }),
        OpCode::RECONFIG => filled!(Reconfig { joining, leaving, members, config_id }),
        OpCode::CHECK_WATCHES => filled!(CheckWatches { path, kind }),
        OpCode::REMOVE_WATCHES => filled!(RemoveWatches { path, kind }),
        OpCode::AUTH => filled!(Auth { kind, scheme, credential }),
        OpCode::SET_WATCHES => filled!(SetWatches { since, data, exist, child }),
        OpCode::SET_WATCHES2 => {
            filled!(SetWatches2 { since, data, exist, child, persistent, recursive })
        }
        OpCode::SASL => filled!(Sasl { token }),
        OpCode::GET_EPHEMERALS => filled!(GetEphemerals { prefix }),
        OpCode::GET_ALL_CHILDREN_NUMBER => filled!(GetAllChildrenNumber { path }),
        OpCode::ADD_WATCH => filled!(AddWatch { path, mode }),
        OpCode::WHO_AM_I => Just(WhoAmI).boxed(),
        OpCode::CLOSE_SESSION => Just(CloseSession).boxed(),
        _ => panic!("{op} has no generator"),
    }
}

fn response_to(op: OpCode) -> BoxedStrategy<Response<'static>> {
    match op {
        OpCode::CREATE | OpCode::SYNC => filled!(Response::Path { path }),
        OpCode::CREATE2 | OpCode::CREATE_CONTAINER | OpCode::CREATE_TTL => {
            filled!(Response::Created { path, stat })
        }
        OpCode::EXISTS | OpCode::SET_DATA | OpCode::SET_ACL => filled!(Response::Stat { stat }),
        OpCode::GET_DATA | OpCode::RECONFIG => filled!(Response::Data { data, stat }),
        OpCode::GET_ACL => filled!(Response::Acl { acl, stat }),
        OpCode::GET_CHILDREN => filled!(Response::Children { names }),
        OpCode::GET_CHILDREN2 => filled!(Response::Children2 { names, stat }),
        OpCode::MULTI | OpCode::MULTI_READ => filled!(Response::Multi { results }),
        OpCode::SASL => filled!(Response::Sasl { token }),
        OpCode::GET_EPHEMERALS => filled!(Response::Ephemerals { paths }),
        OpCode::GET_ALL_CHILDREN_NUMBER | OpCode::ADD_WATCH => filled!(Response::Number { number }),
        OpCode::WHO_AM_I => filled!(Response::Identities { identities }),
        _ => Just(Response::Empty).boxed(),
    }
}
