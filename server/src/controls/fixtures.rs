//! Loading a fixture into a running server.

use foldhash::HashMap;
use zoolet_protocol::{CreateMode, ErrorCode, OpCode, Request, path};
use zoolet_state::{AclList, Change, Database, Node, NodeKind, Tree};

use super::Controls;
use super::edits::{frame_bytes, refusal};
use super::nodes::paths_from;
use crate::error::ControlError;
use crate::fixture::Parsed;

impl Controls {
    /// Adds the nodes of a fixture, given as JSON or YAML, to the tree. A node that it lists and
    /// that exists gets its data, and its ACL if it has one. All other nodes stay, sessions live
    /// on, and watchers are told.
    ///
    /// # Errors
    ///
    /// If the fixture is bad or does not fit, or a node would be under an ephemeral one.
    pub fn load_fixture(&self, text: impl AsRef<[u8]>) -> Result<(), ControlError> {
        self.engine.refuse_on_real_member("load_fixture")?;
        let fixture = self.parse(text.as_ref())?;
        let paths = paths_from(&fixture.tree, "/")?;
        for path in &paths {
            self.check_size(frame_bytes(&create_request(path, node(&fixture, path))))?;
        }
        let mut core = self.engine.lock();
        let tree = core.state().tree();
        let (mut changes, mut counters, mut added_bytes) = (Vec::new(), HashMap::default(), 0);
        for path in &paths {
            changes.extend(changes_to(tree, &fixture, path, &mut counters)?);
            let before = tree.get(path).map_or(0, Tree::bytes_of);
            added_bytes += Tree::bytes_of(node(&fixture, path)).saturating_sub(before);
        }
        changes.extend(paths.iter().filter_map(|path| skip_numbers(tree, &fixture, path)));
        let bytes_max = self.engine.config.state.tree_bytes_max;
        if added_bytes > bytes_max.saturating_sub(core.state().database().bytes()) {
            let reason = format!("the tree would be over {bytes_max} bytes (zoolet.maxTreeBytes)");
            return Err(ControlError::Limit(reason));
        }
        for (op, path, change) in changes {
            core.commit_as_operator(op, change).map_err(|error| refusal(error, path))?;
        }
        drop(core);
        self.engine.wait_for_sync()
    }

    /// Makes a fixture, given as JSON or YAML, the whole tree. As in a [restore](Self::restore),
    /// every session expires. A [reset](Self::reset) still returns to the server's own fixture.
    ///
    /// # Errors
    ///
    /// If the fixture is bad, or the data directory cannot be written.
    pub fn replace_tree(&self, text: impl AsRef<[u8]>) -> Result<(), ControlError> {
        let tree = self.parse(text.as_ref())?.tree;
        self.engine.replace("replace_tree", Database::of_tree(tree))?;
        self.engine.wait_for_sync()
    }

    fn parse(&self, text: &[u8]) -> Result<Parsed, ControlError> {
        Parsed::of(text, &self.engine.config).map_err(|why| ControlError::invalid("fixture", why))
    }
}

/// A change, and how it goes into the journal.
type Step<'a> = (OpCode, &'a str, Change<'a>);

/// `counters` has how many children each parent has ever had, the planned ones included.
fn changes_to<'a>(
    tree: &Tree,
    fixture: &'a Parsed,
    path: &'a str,
    counters: &mut HashMap<&'a str, i32>,
) -> Result<Vec<Step<'a>>, ControlError> {
    let new = node(fixture, path);
    let (data, acl) = (new.data().map(Into::into), new.acl().clone());
    let Some(old) = tree.get(path) else {
        let (parent, _) = path::split(path).expect("the root is there");
        if tree.get(parent).is_some_and(|node| matches!(node.kind(), NodeKind::Ephemeral(_))) {
            return Err(refusal(ErrorCode::NO_CHILDREN_FOR_EPHEMERALS, path));
        }
        let before = tree.get(parent).map_or(0, |node| node.stored().children_created);
        let created = counters.entry(parent).or_insert(before);
        *created = created.wrapping_add(1);
        let parent_children_created = node(fixture, parent).stored().children_created.max(*created);
        let create = Change::Create {
            path: path.into(),
            data,
            acl,
            kind: new.kind(),
            parent_children_created,
        };
        return Ok(vec![(OpCode::CREATE, path, create)]);
    };
    let mut steps = Vec::new();
    if fixture.lists(path) && old.data() != new.data() {
        let version = old.stored().version.wrapping_add(1);
        steps.push((OpCode::SET_DATA, path, Change::SetData { path: path.into(), data, version }));
    }
    if fixture.gives_acl(path) && old.acl() != &acl {
        let version = old.stored().aversion.wrapping_add(1);
        steps.push((OpCode::SET_ACL, path, Change::SetAcl { path: path.into(), acl, version }));
    }
    Ok(steps)
}

/// Only a create moves a node's counter. So a new node that has a `nextSequence` and no children
/// gets one child, which goes in the same transaction.
fn skip_numbers<'a>(tree: &Tree, fixture: &'a Parsed, path: &'a str) -> Option<Step<'a>> {
    let new = node(fixture, path);
    let next = new.stored().children_created;
    if next <= 0 || new.child_count() > 0 || tree.get(path).is_some() {
        return None;
    }
    let child = path::join(path, &format!("{:010}", next - 1));
    let (acl, kind) = (AclList::open(), NodeKind::Persistent);
    let create = Change::Create {
        path: child.clone().into(),
        data: None,
        acl,
        kind,
        parent_children_created: next,
    };
    let delete = Change::Delete { path: child.into(), reaped: false };
    Some((OpCode::MULTI, path, Change::Multi(vec![create, delete])))
}

fn node<'a>(fixture: &'a Parsed, path: &str) -> &'a Node {
    fixture.tree.get(path).expect("the path comes from this tree")
}

fn create_request<'a>(path: &'a str, node: &'a Node) -> Request<'a> {
    let (data, acl) = (node.data().map(Into::into), Some(node.acl().to_vec()));
    Request::Create { path: Some(path.into()), data, acl, mode: CreateMode::PERSISTENT }
}
