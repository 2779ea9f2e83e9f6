//! A request's text to its bytes.
//!
//! This has its own table of fields, because a script must be able to send what
//! [`zoolet_protocol::Request`] cannot hold, such as invalid UTF-8 or a cut body.

use anyhow::{Context, Result};
use zoolet_protocol::{CreateMode, Encode, OpCode, WatchMode, WatcherType};

use super::{Arguments, word};

#[derive(Clone, Copy)]
enum Kind {
    Bytes,
    Paths,
    Acl,
    Bool,
    Long,
    /// A number, or a name that the function knows.
    Int(fn(&str) -> Option<i32>),
}

/// The name, the kind and the default.
type Field = (&'static str, Kind, &'static str);

const INT: Kind = Kind::Int(|_| None);
const PATH: Field = ("path", Kind::Bytes, "/");
const DATA: Field = ("data", Kind::Bytes, "\"\"");
const ACL: Field = ("acl", Kind::Acl, "31:world:anyone");
const FLAGS: Field = ("flags", Kind::Int(|name| Some(CreateMode::from_name(name)?.0)), "0");
const VERSION: Field = ("version", INT, "-1");
const WATCH: Field = ("watch", Kind::Bool, "0");
const WATCHER: Field = ("type", Kind::Int(|name| Some(WatcherType::from_name(name)?.0)), "any");
const MODE: Field = ("mode", Kind::Int(|name| Some(WatchMode::from_name(name)?.0)), "0");
const WATCH_LISTS: [Field; 6] = [
    ("since", Kind::Long, "0"),
    ("data", Kind::Paths, "[]"),
    ("exist", Kind::Paths, "[]"),
    ("child", Kind::Paths, "[]"),
    ("persistent", Kind::Paths, "[]"),
    ("recursive", Kind::Paths, "[]"),
];

fn fields(op: OpCode) -> &'static [Field] {
    match op {
        OpCode::CREATE | OpCode::CREATE2 | OpCode::CREATE_CONTAINER => &[PATH, DATA, ACL, FLAGS],
        OpCode::CREATE_TTL => &[PATH, DATA, ACL, FLAGS, ("ttl", Kind::Long, "3600000")],
        OpCode::DELETE | OpCode::CHECK => &[PATH, VERSION],
        OpCode::EXISTS | OpCode::GET_DATA | OpCode::GET_CHILDREN | OpCode::GET_CHILDREN2 => {
            &[PATH, WATCH]
        }
        OpCode::SET_DATA => &[PATH, DATA, VERSION],
        OpCode::SET_ACL => &[PATH, ACL, VERSION],
        OpCode::GET_ACL
        | OpCode::SYNC
        | OpCode::GET_EPHEMERALS
        | OpCode::GET_ALL_CHILDREN_NUMBER
        | OpCode::DELETE_CONTAINER => &[PATH],
        OpCode::CHECK_WATCHES | OpCode::REMOVE_WATCHES => &[PATH, WATCHER],
        OpCode::ADD_WATCH => &[PATH, MODE],
        OpCode::SET_WATCHES => &WATCH_LISTS[..4],
        OpCode::SET_WATCHES2 => &WATCH_LISTS,
        OpCode::SASL => &[("token", Kind::Bytes, "\"\"")],
        OpCode::AUTH => &[
            ("type", INT, "0"),
            ("scheme", Kind::Bytes, "digest"),
            ("credential", Kind::Bytes, "\"\""),
        ],
        OpCode::RECONFIG => &[
            ("joining", Kind::Bytes, "null"),
            ("leaving", Kind::Bytes, "null"),
            ("members", Kind::Bytes, "null"),
            ("configId", Kind::Long, "-1"),
        ],
        _ => &[],
    }
}

/// A request, ready to send.
#[derive(Debug)]
pub(crate) struct Call {
    pub xid: i32,
    pub op: OpCode,
    /// The operations inside a multi or multiRead.
    pub inner: Vec<OpCode>,
    body: Vec<u8>,
}

impl Call {
    pub fn parse(text: &str, xid: i32) -> Result<Self> {
        let mut parts = text.split(" | ");
        let (op, mut arguments, mut body) = operation(parts.next().unwrap_or_default())?;
        let mut inner = Vec::new();
        for part in parts {
            let (op, arguments, bytes) = operation(part)?;
            arguments.finish()?;
            (op, (false, -1)).encode(&mut body);
            body.extend(bytes);
            inner.push(op);
        }
        if matches!(op, OpCode::MULTI | OpCode::MULTI_READ) {
            (OpCode::ERROR, (true, -1)).encode(&mut body);
        }
        body.truncate(body.len().saturating_sub(arguments.number("cut", 0)?));
        body.extend(word::parse(arguments.take("extra").unwrap_or("null"))?.unwrap_or_default());
        let xid = arguments.number("xid", xid)?;
        arguments.finish()?;
        Ok(Self { xid, op, inner, body })
    }
}

impl Encode for Call {
    fn encode(&self, out: &mut Vec<u8>) {
        (self.xid, self.op).encode(out);
        out.extend(&self.body);
    }
}

/// The opcode, the arguments that are no field of it, and the encoded fields.
fn operation(text: &str) -> Result<(OpCode, Arguments<'_>, Vec<u8>)> {
    let (name, mut arguments) = Arguments::split(text);
    let op = name.parse().map(OpCode).ok().or_else(|| OpCode::from_name(name));
    let op = op.with_context(|| format!("no request is called {name:?}"))?;
    let mut body = Vec::new();
    for &(field, kind, default) in fields(op) {
        let given = if field == PATH.0 { arguments.take_first() } else { arguments.take(field) };
        encode(kind, given.unwrap_or(default), &mut body).with_context(|| format!("in {field}"))?;
    }
    Ok((op, arguments, body))
}

fn encode(kind: Kind, value: &str, out: &mut Vec<u8>) -> Result<()> {
    match kind {
        Kind::Bytes => word::parse(value)?.as_deref().encode(out),
        Kind::Bool => out.push(value.parse()?),
        Kind::Long => value.parse::<i64>()?.encode(out),
        Kind::Int(named) => named(value).map_or_else(|| value.parse(), Ok)?.encode(out),
        Kind::Paths => {
            for path in counted(value, out) {
                encode(Kind::Bytes, path, out)?;
            }
        }
        Kind::Acl => {
            for entry in counted(value, out) {
                let mut parts = entry.splitn(3, ':');
                for kind in [INT, Kind::Bytes, Kind::Bytes] {
                    encode(kind, parts.next().context("an entry is perms:scheme:id")?, out)?;
                }
            }
        }
    }
    Ok(())
}

/// Writes a list's count, and gives its items.
fn counted<'a>(list: &'a str, out: &mut Vec<u8>) -> Vec<&'a str> {
    let items = if matches!(list, "null" | "[]") { Vec::new() } else { list.split(',').collect() };
    (if list == "null" { -1 } else { items.len() as i32 }).encode(out);
    items
}
