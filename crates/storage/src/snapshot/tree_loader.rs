//! Building the tree from a snapshot's nodes on a second thread, while the first decodes more.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::{mem, thread};

use zoolet_protocol::path;
use zoolet_state::{Node, Tree};

use crate::error::Damage;

/// How much of the file one batch stands for.
const BATCH_BYTES: u64 = 1 << 20;
const WAITING_BATCHES_MAX: usize = 4;

/// Nodes in the order of the file.
#[derive(Default)]
struct Batch {
    nodes: Vec<Node>,
    /// Where in the file each node begins.
    offsets: Vec<u64>,
    /// The nodes as runs of siblings: the path of the first, and how many there are.
    runs: Vec<(String, usize)>,
}

pub(super) struct TreeLoader {
    batch: Batch,
    /// The length of the last run's paths, less their names.
    prefix_len: usize,
    sender: SyncSender<Batch>,
}

/// Returns `root` with the nodes that `decode` adds, which must come after their parents.
pub(super) fn load(
    root: Node,
    decode: impl FnOnce(&mut TreeLoader) -> Result<(), Damage>,
) -> Result<Tree, Damage> {
    thread::scope(|scope| {
        let (sender, batches) = sync_channel(WAITING_BATCHES_MAX);
        let builder = thread::Builder::new().name("zoolet-load".into());
        let builder = builder.spawn_scoped(scope, || build(root, batches));
        let builder = builder.map_err(|error| Damage::new(0, error))?;
        let mut loader = TreeLoader { batch: Batch::default(), prefix_len: 0, sender };
        let decoded = decode(&mut loader);
        loader.send();
        drop(loader);
        // If both fail, the builder's damage is the earlier in the file.
        let tree = builder.join().expect("building a tree does not panic")?;
        decoded.map(|()| tree)
    })
}

impl TreeLoader {
    pub fn add(&mut self, path: &str, node: Node, offset: u64) {
        if self.batch.offsets.first().is_some_and(|first| offset - first >= BATCH_BYTES) {
            self.send();
        }
        let name = path::split(path).map_or("", |(_, name)| name);
        let prefix = &path[..path.len() - name.len()];
        match self.batch.runs.last_mut() {
            Some((first, count)) if first[..self.prefix_len] == *prefix => *count += 1,
            _ => self.batch.runs.push((path.to_owned(), 1)),
        }
        self.prefix_len = prefix.len();
        self.batch.nodes.push(node.named(name));
        self.batch.offsets.push(offset);
    }

    fn send(&mut self) {
        let count = self.batch.nodes.len();
        let (nodes, offsets) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let batch = mem::replace(&mut self.batch, Batch { nodes, offsets, runs: Vec::new() });
        // It fails only if the builder has met damage, which `load` reports.
        let _ = self.sender.send(batch);
    }
}

fn build(root: Node, batches: Receiver<Batch>) -> Result<Tree, Damage> {
    let mut tree = Tree::with_root(root);
    for Batch { nodes, offsets, runs } in batches {
        let mut nodes = nodes.into_iter();
        for (first_path, count) in runs {
            let start = offsets.len() - nodes.len();
            tree.insert_siblings(&first_path, nodes.by_ref().take(count)).map_err(|misfit| {
                let what = format!("{:.200?} does not fit: {}", misfit.path, misfit.error);
                Damage::new(offsets[start + misfit.index], what)
            })?;
        }
    }
    Ok(tree)
}
