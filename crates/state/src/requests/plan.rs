//! The checks on a write, in Apache's order. They change nothing, so a refusal leaves no trace.

use std::borrow::Cow;

use zoolet_protocol::{
    Acl, Buf, CreateMode, ErrorCode, List, Perms, Request, SessionId, Str, path,
};

use super::staging::{Facts, Staging, data_len};
use crate::access::{AclList, EXPANSION_BYTES_MAX, Identities};
use crate::database::{Change, Database, Usage};
use crate::release::Behaviour;
use crate::settings::Settings;
use crate::state::State;
use crate::tree::{CONFIG_PATH, NodeKind, Tree};

/// Turns one caller's writes into changes.
pub(crate) struct Planner<'s> {
    database: &'s Database,
    settings: &'s Settings,
    session: SessionId,
    caller: &'s Identities,
    nodes: Staging<'s>,
    expansion_budget: usize,
    /// What a create of an ephemeral node meets, if the session may own none.
    ephemeral_refusal: Option<ErrorCode>,
}

impl<'s> Planner<'s> {
    pub fn new(state: &'s State, session: SessionId, caller: &'s Identities) -> Self {
        let (database, settings) = (state.database(), &state.settings);
        let nodes = Staging::over(&database.tree);
        let (expansion_budget, ephemeral_refusal) = (EXPANSION_BYTES_MAX, None);
        Self { database, settings, session, caller, nodes, expansion_budget, ephemeral_refusal }
    }

    pub fn refusing_ephemerals(self, ephemeral_refusal: Option<ErrorCode>) -> Self {
        Self { ephemeral_refusal, ..self }
    }

    pub fn plan<'a>(&mut self, request: &'a Request<'_>) -> Change<'a> {
        match request {
            Request::Multi { operations } => self.multi(&operations.0),
            _ => self.operation(request, false),
        }
        .unwrap_or_else(Change::Failed)
    }

    fn multi<'a>(&mut self, operations: &'a [Request<'_>]) -> Result<Change<'a>, ErrorCode> {
        if !operations.iter().all(|each| self.belongs_in_multi(each) && each.path().is_some()) {
            return Err(ErrorCode::MARSHALLING_ERROR);
        }
        let mut changes = Vec::with_capacity(operations.len());
        for operation in operations {
            match self.operation(operation, true) {
                Ok(change) => {
                    self.nodes.stage(operation, &change)?;
                    changes.push(change);
                }
                // In Apache this is an exception that takes the whole multi with it.
                Err(ErrorCode::MARSHALLING_ERROR) => return Err(ErrorCode::MARSHALLING_ERROR),
                Err(error) => {
                    changes.push(Change::Failed(error));
                    break;
                }
            }
        }
        changes.resize(operations.len(), Change::Failed(ErrorCode::RUNTIME_INCONSISTENCY));
        Ok(Change::Multi(changes))
    }

    fn operation<'a>(
        &mut self,
        request: &'a Request<'_>,
        in_multi: bool,
    ) -> Result<Change<'a>, ErrorCode> {
        if let Some(error) = self.ephemeral_refusal.filter(|_| creates_ephemeral(request)) {
            return Err(error);
        }
        match request {
            Request::Create { path, data, acl, mode }
            | Request::Create2 { path, data, acl, mode }
            | Request::CreateContainer { path, data, acl, mode } => {
                if in_multi && mode.is_ttl() && self.has(Behaviour::TtlNodes) {
                    return Err(ErrorCode::MARSHALLING_ERROR);
                }
                let opcode_decides = !in_multi || self.has(Behaviour::MultiKeepsCreateOpcode);
                let container = (in_multi && *mode == CreateMode::CONTAINER)
                    || (opcode_decides && matches!(request, Request::CreateContainer { .. }));
                self.create(
                    path,
                    data,
                    acl,
                    mode.is_sequential(),
                    self.kind(*mode, None, container),
                )
            }
            // In a multi the flags decide, and without TTL flags this is a plain create.
            Request::CreateTtl { path, data, acl, mode, ttl_ms } => {
                let ttl_ms = (mode.is_ttl() || !in_multi).then_some(*ttl_ms);
                let kind = self.kind(*mode, ttl_ms, *mode == CreateMode::CONTAINER);
                self.create(path, data, acl, mode.is_sequential(), kind)
            }
            Request::Delete { path, version } => self.delete(path, *version),
            Request::SetData { path, data, version } => {
                let path = self.valid(path)?;
                let node = self.permitted(path, Perms::WRITE)?;
                self.check_room(path, Usage::of(0, node.data_len, data_len(data)))?;
                let version = next_version(node.version, *version)?;
                Ok(Change::SetData { path: path.into(), data: borrow(data), version })
            }
            Request::SetAcl { path, acl, version } => {
                let path = self.valid(path)?;
                let acl = self.acl(acl)?;
                let version = next_version(self.permitted(path, Perms::ADMIN)?.aversion, *version)?;
                if !acl.is_open() && self.is_full() {
                    return Err(ErrorCode::QUOTA_EXCEEDED);
                }
                Ok(Change::SetAcl { path: path.into(), acl, version })
            }
            Request::Check { path, version } => {
                let path = self.valid(path)?;
                let version = next_version(self.permitted(path, Perms::READ)?.version, *version)?;
                Ok(Change::Check { path: path.into(), version })
            }
            Request::Reconfig { .. } if !self.settings.reconfig_enabled => {
                Err(ErrorCode::RECONFIG_DISABLED)
            }
            _ => Err(ErrorCode::UNIMPLEMENTED),
        }
    }

    fn kind(
        &self,
        mode: CreateMode,
        ttl_ms: Option<i64>,
        container: bool,
    ) -> Result<NodeKind, ErrorCode> {
        let is_known = Behaviour::of_mode(mode).is_none_or(|needed| self.has(needed));
        match ttl_ms {
            _ if mode.name().is_none() || !is_known => Err(ErrorCode::BAD_ARGUMENTS),
            _ if mode.is_ttl() && !self.settings.ttl_nodes => Err(ErrorCode::UNIMPLEMENTED),
            Some(ms @ 1..=NodeKind::TTL_MS_MAX) if mode.is_ttl() => Ok(NodeKind::Ttl { ms }),
            _ if mode.is_ttl() || ttl_ms.is_some() => Err(ErrorCode::BAD_ARGUMENTS),
            _ if container => Ok(NodeKind::Container),
            _ if mode.is_ephemeral() => Ok(NodeKind::Ephemeral(self.session)),
            _ => Ok(NodeKind::Persistent),
        }
    }

    fn create<'a>(
        &mut self,
        path: &'a Str<'_>,
        data: &'a Buf<'_>,
        acl: &List<Acl<'_>>,
        sequential: bool,
        kind: Result<NodeKind, ErrorCode>,
    ) -> Result<Change<'a>, ErrorCode> {
        if !self.has(Behaviour::FlagsCheckedLast) {
            kind?;
        }
        let (path, parent_path) = with_parent(path)?;
        let acl = self.acl(acl)?;
        let parent = self.permitted(parent_path, Perms::CREATE)?;
        let kind = kind?;
        let path: Cow<'a, str> = match sequential {
            true => format!("{path}{:010}", parent.children_created).into(),
            false => path.into(),
        };
        self.check_path(&path)?;
        if self.nodes.facts(&path).is_ok() {
            return Err(ErrorCode::NODE_EXISTS);
        }
        // Only a release without that node gets here. The data directory keeps the name for it.
        if path == CONFIG_PATH {
            return Err(ErrorCode::BAD_ARGUMENTS);
        }
        if parent.is_ephemeral {
            return Err(ErrorCode::NO_CHILDREN_FOR_EPHEMERALS);
        }
        self.check_room(&path, Usage::of(1, 0, data_len(data)))?;
        let parent_children_created = parent.children_created.wrapping_add(1);
        Ok(Change::Create { path, data: borrow(data), acl, kind, parent_children_created })
    }

    fn delete<'a>(&self, path: &'a Str<'_>, version: i32) -> Result<Change<'a>, ErrorCode> {
        let (path, parent_path) = with_parent(path)?;
        if Tree::BUILT_IN.contains(&path) {
            self.nodes.facts(path)?;
            return Err(ErrorCode::BAD_ARGUMENTS);
        }
        if !self.has(Behaviour::DeleteChecksAclFirst) {
            self.nodes.facts(path)?;
        }
        self.permitted(parent_path, Perms::DELETE)?;
        let node = self.nodes.facts(path)?;
        next_version(node.version, version)?;
        if node.child_count > 0 {
            return Err(ErrorCode::NOT_EMPTY);
        }
        Ok(Change::Delete { path: path.into(), reaped: false })
    }

    #[inline(always)]
    fn permitted(&self, path: &str, perms: Perms) -> Result<Facts, ErrorCode> {
        let facts = self.nodes.facts(path)?;
        self.caller.require(perms, &facts.acl, self.settings)?;
        Ok(facts)
    }

    fn acl(&mut self, requested: &List<Acl<'_>>) -> Result<AclList, ErrorCode> {
        if requested.is_none() && !self.has(Behaviour::NullAclIsInvalid) {
            return Err(ErrorCode::MARSHALLING_ERROR);
        }
        let requested = requested.as_deref().unwrap_or_default();
        AclList::from_request(requested, self.caller, self.settings, &mut self.expansion_budget)
    }

    fn is_full(&self) -> bool {
        self.database.bytes() >= self.settings.tree_bytes_max
    }

    /// Both limits are held against the tree as it was before the request.
    fn check_room(&self, path: &str, usage: Usage) -> Result<(), ErrorCode> {
        let Database { tree, quotas, .. } = self.database;
        if (usage.count > 0 || usage.bytes > 0) && self.is_full() {
            return Err(ErrorCode::QUOTA_EXCEEDED);
        }
        if self.settings.enforce_quota { quotas.check(tree, path, usage) } else { Ok(()) }
    }

    fn belongs_in_multi(&self, operation: &Request<'_>) -> bool {
        match operation {
            _ if !self.settings.release.has_op(operation.op()) => false,
            Request::Create { mode, .. }
            | Request::Create2 { mode, .. }
            | Request::CreateContainer { mode, .. } => {
                (mode.name().is_some() && !mode.is_ttl())
                    || !self.has(Behaviour::MultiKeepsCreateOpcode)
            }
            Request::CreateTtl { .. }
            | Request::Delete { .. }
            | Request::SetData { .. }
            | Request::Check { .. } => true,
            _ => false,
        }
    }

    /// The full rules, which setData, setACL and check apply first.
    fn valid<'a>(&self, path: &'a Str<'_>) -> Result<&'a str, ErrorCode> {
        let path = path.as_deref().ok_or(ErrorCode::BAD_ARGUMENTS)?;
        self.check_path(path).map(|()| path)
    }

    fn check_path(&self, path: &str) -> Result<(), ErrorCode> {
        const RANGE_ENDS: [char; 6] =
            ['\x1f', '\x7f', '\u{9f}', '\u{f8ff}', '\u{fff0}', '\u{ffff}'];
        let verdict = match self.has(Behaviour::LaxPathCharacters) {
            true => path::validate(&path.replace(RANGE_ENDS, "_")),
            false => path::validate(path),
        };
        verdict.map_err(|_| ErrorCode::BAD_ARGUMENTS)
    }

    fn has(&self, behaviour: Behaviour) -> bool {
        self.settings.release.has(behaviour)
    }
}

/// The little that create and delete ask of a path before they look for its parent.
fn with_parent<'a>(path: &'a Str<'_>) -> Result<(&'a str, &'a str), ErrorCode> {
    let path = path.as_deref().ok_or(ErrorCode::MARSHALLING_ERROR)?;
    match path::split(path) {
        Some((parent, _)) if !path.contains('\0') => Ok((path, parent)),
        _ => Err(ErrorCode::BAD_ARGUMENTS),
    }
}

fn next_version(current: i32, expected: i32) -> Result<i32, ErrorCode> {
    match expected == -1 || expected == current {
        true => Ok(current.wrapping_add(1)),
        false => Err(ErrorCode::BAD_VERSION),
    }
}

fn borrow<'a>(data: &'a Buf<'_>) -> Buf<'a> {
    data.as_deref().map(Cow::Borrowed)
}

pub(crate) fn creates_ephemeral(request: &Request<'_>) -> bool {
    match request {
        Request::Create { mode, .. }
        | Request::Create2 { mode, .. }
        | Request::CreateContainer { mode, .. }
        | Request::CreateTtl { mode, .. } => mode.is_ephemeral(),
        Request::Multi { operations } => operations.0.iter().any(creates_ephemeral),
        _ => false,
    }
}
