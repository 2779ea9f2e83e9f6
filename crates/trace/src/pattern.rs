//! Picking requests by operation and path, for fault rules and journal filters alike.

use zoolet_protocol::{OpCode, Request};

use crate::error::InvalidField;

const GLOB_BYTES_MAX: usize = 1024;

/// The opcodes that go by one name. Clients pick among them without telling their users.
const FAMILIES: [&[OpCode]; 3] = [
    &[OpCode::CREATE, OpCode::CREATE2, OpCode::CREATE_CONTAINER, OpCode::CREATE_TTL],
    &[OpCode::GET_CHILDREN, OpCode::GET_CHILDREN2],
    &[OpCode::SET_WATCHES, OpCode::SET_WATCHES2],
];

/// What a fault can meet.
#[derive(Clone, Copy)]
pub enum Message<'a> {
    Handshake,
    Request(&'a Request<'a>),
    /// With its path.
    Event(&'a str),
}

/// One operation, or the family that it heads.
#[derive(Clone, Copy, Debug)]
pub struct OpPattern(OpCode);

impl OpPattern {
    pub fn new(name: &str) -> Result<Self, InvalidField> {
        let internal = [OpCode::ERROR, OpCode::CREATE_SESSION, OpCode::DELETE_CONTAINER];
        let op = OpCode::from_name(name).filter(|op| !internal.contains(op));
        op.map(Self).ok_or_else(|| {
            let known = OpCode::ALL.iter().filter(|op| !internal.contains(op));
            let known = known.filter_map(|op| op.name()).collect::<Vec<_>>().join(", ");
            InvalidField::new("op", format!("{name:?} is not one of {known}"))
        })
    }

    pub fn matches(self, op: OpCode) -> bool {
        op == self.0 || FAMILIES.iter().any(|family| family[0] == self.0 && family.contains(&op))
    }
}

/// The opcode that heads the family of `op`, or else `op` itself.
pub fn family_of(op: OpCode) -> OpCode {
    FAMILIES.iter().find(|family| family.contains(&op)).map_or(op, |family| family[0])
}

/// A glob in which `*` stays within a name, and `**` spans names.
#[derive(Clone, Debug)]
pub struct PathPattern(String);

impl PathPattern {
    pub fn new(glob: &str) -> Result<Self, InvalidField> {
        let refuse = |reason: &dyn std::fmt::Display| InvalidField::new("path", reason);
        if glob.len() > GLOB_BYTES_MAX {
            return Err(refuse(&format!("a glob has at most {GLOB_BYTES_MAX} bytes")));
        }
        if !glob.starts_with('/') && !glob.starts_with("**") {
            return Err(refuse(&format!("{glob:?} matches no path: begin it with / or **")));
        }
        // Braces stand for themselves: as alternatives, they would take exponential time.
        let (mut plain, mut is_escaped) = (String::new(), false);
        for character in glob.chars() {
            if !is_escaped && matches!(character, '{' | '}') {
                plain.push('\\');
            }
            is_escaped = !is_escaped && character == '\\';
            plain.push(character);
        }
        fast_glob::validate(&plain).map_err(|error| refuse(&error))?;
        Ok(Self(plain))
    }

    pub fn matches(&self, path: Option<&str>) -> bool {
        path.is_some_and(|path| fast_glob::glob_match(&self.0, path))
    }
}

/// The operations inside a multi or multiRead. Any other request has none.
#[inline]
pub fn inner_operations<'a>(request: &'a Request<'a>) -> &'a [Request<'a>] {
    match request {
        Request::Multi { operations } | Request::MultiRead { operations } => &operations.0,
        _ => &[],
    }
}
