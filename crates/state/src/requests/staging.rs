//! The tree as the earlier operations of a multi would leave it. It costs in proportion to the
//! multi, and the real tree is not touched.

use foldhash::HashMap;
use zoolet_protocol::{Buf, ErrorCode, Request, path};

use crate::access::AclList;
use crate::database::Change;
use crate::tree::{Node, NodeKind, Tree};

/// What the checks need to know of a node.
#[derive(Clone)]
pub(super) struct Facts {
    pub acl: AclList,
    pub version: i32,
    pub aversion: i32,
    pub children_created: i32,
    pub child_count: usize,
    pub data_len: usize,
    pub is_ephemeral: bool,
}

impl From<&Node> for Facts {
    fn from(node: &Node) -> Self {
        Self {
            acl: node.acl().clone(),
            version: node.stored().version,
            aversion: node.stored().aversion,
            children_created: node.stored().children_created,
            child_count: node.child_count(),
            data_len: node.data_len(),
            is_ephemeral: matches!(node.kind(), NodeKind::Ephemeral(_)),
        }
    }
}

pub(super) struct Staging<'t> {
    tree: &'t Tree,
    /// `None` is deleted.
    staged: HashMap<String, Option<Facts>>,
}

impl<'t> Staging<'t> {
    pub fn over(tree: &'t Tree) -> Self {
        Self { tree, staged: HashMap::default() }
    }

    /// Lets the later operations of a multi see this one.
    pub fn stage(&mut self, request: &Request<'_>, change: &Change<'_>) -> Result<(), ErrorCode> {
        let parent_of = |path| path::split(path).map_or("/", |(parent, _)| parent);
        match change {
            Change::Create { path, data, acl, kind, parent_children_created } => {
                self.edit(parent_of(path), |parent| {
                    parent.child_count += 1;
                    parent.children_created = *parent_children_created;
                })?;
                let node = Facts {
                    acl: acl.clone(),
                    version: 0,
                    aversion: 0,
                    children_created: 0,
                    child_count: 0,
                    data_len: data_len(data),
                    // Until the multi ends, Apache goes by the flags even for a container.
                    is_ephemeral: matches!(kind, NodeKind::Ephemeral(_))
                        || matches!(request, Request::CreateContainer { mode, .. } if mode.is_ephemeral()),
                };
                self.staged.insert(path.to_string(), Some(node));
            }
            Change::Delete { path, .. } => {
                self.edit(parent_of(path), |parent| parent.child_count -= 1)?;
                self.staged.insert(path.to_string(), None);
            }
            Change::SetData { path, data, version } => {
                self.edit(path, |node| (node.version, node.data_len) = (*version, data_len(data)))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn edit(&mut self, path: &str, edit: impl FnOnce(&mut Facts)) -> Result<(), ErrorCode> {
        let mut facts = self.facts(path)?;
        edit(&mut facts);
        self.staged.insert(path.to_owned(), Some(facts));
        Ok(())
    }

    #[inline(always)]
    pub fn facts(&self, path: &str) -> Result<Facts, ErrorCode> {
        match self.staged.get(path) {
            Some(staged) => staged.clone(),
            None => self.tree.get(path).map(Facts::from),
        }
        .ok_or(ErrorCode::NO_NODE)
    }
}

pub(super) fn data_len(data: &Buf<'_>) -> usize {
    data.as_deref().map_or(0, <[u8]>::len)
}
