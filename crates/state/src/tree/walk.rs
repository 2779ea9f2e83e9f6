//! Visiting many nodes, with a stack on the heap in place of recursion.

use std::convert::Infallible;

use super::Tree;
use super::node::Node;
use super::stat::NodeKind;

impl Tree {
    /// Visits `top` and all below it: parents first, siblings in the order of getChildren.
    pub fn try_walk<'a, E>(
        &'a self,
        top: &str,
        visit: impl FnMut(&str, &'a Node) -> Result<(), E>,
    ) -> Result<(), E> {
        self.descend(top, |parent| self.children(parent), visit)
    }

    /// [`Tree::try_walk`] for a visitor that cannot fail.
    pub fn walk<'a>(&'a self, top: &str, visit: impl FnMut(&str, &'a Node)) {
        let Ok(()) = self.try_walk(top, infallible(visit));
    }

    /// Walks the whole tree, but passes over persistent leaves, which are most of a large one.
    pub fn walk_but_persistent_leaves<'a>(&'a self, visit: impl FnMut(&str, &'a Node)) {
        let wanted = |node: &Node| node.child_count() > 0 || node.kind() != NodeKind::Persistent;
        let children = |parent: &Node| {
            let ids = parent.children().map(|all| all.select(&self.nodes, wanted));
            ids.unwrap_or_default().into_iter().map(|id| &self.nodes[id])
        };
        let Ok(()) = self.descend("/", children, infallible(visit));
    }

    /// Every node, in no set order.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.values()
    }

    fn descend<'a, E, I: Iterator<Item = &'a Node>>(
        &'a self,
        top: &str,
        children: impl Fn(&'a Node) -> I,
        mut visit: impl FnMut(&str, &'a Node) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(node) = self.get(top) else { return Ok(()) };
        visit(top, node)?;
        let mut path = top.trim_end_matches('/').to_owned();
        let mut levels = vec![(children(node), path.len())];
        while let Some((siblings, parent_len)) = levels.last_mut() {
            let Some(node) = siblings.next() else {
                levels.pop();
                continue;
            };
            path.truncate(*parent_len);
            path.push('/');
            path.push_str(node.name());
            visit(&path, node)?;
            if node.child_count() > 0 {
                levels.push((children(node), path.len()));
            }
        }
        Ok(())
    }
}

fn infallible<'a>(
    mut visit: impl FnMut(&str, &'a Node),
) -> impl FnMut(&str, &'a Node) -> Result<(), Infallible> {
    move |path, node| {
        visit(path, node);
        Ok(())
    }
}
