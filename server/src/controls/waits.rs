//! Waiting for clients to get somewhere. A wait ends the moment its condition holds, and one that
//! runs out says what there is instead.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use zoolet_protocol::{SessionId, path};
use zoolet_state::{Node, Tree};
use zoolet_trace::{JournalEntry, JournalFilter};

use super::nodes::check_path;
use super::sessions::sessions_at;
use super::watches::watches_over;
use super::{Controls, NodeInfo, SessionInfo, WatchInfo};
use crate::engine::Core;
use crate::engine::gate::Held;
use crate::error::ControlError;
use crate::faults::FaultRule;

const PATIENCE_MAX: Duration = Duration::from_secs(600);
/// How many things a failure names.
const SHOWN_MAX: usize = 5;

/// These block the calling thread for up to `patience` of real time, ten minutes at most. In an
/// async test on one thread, call them through `spawn_blocking`, or the client cannot go on.
///
/// Each fails with [`ControlError::Timeout`] when its time is up.
impl Controls {
    /// Waits until a node exists.
    ///
    /// # Errors
    ///
    /// If the path is bad, or the time is up.
    pub fn wait_for_node(&self, path: &str, patience: Duration) -> Result<NodeInfo, ControlError> {
        self.wait_for_node_that(path, patience, |_| true)
    }

    /// Waits until a node has exactly `count` children.
    ///
    /// # Errors
    ///
    /// If the path is bad, or the time is up.
    pub fn wait_for_children(
        &self,
        path: &str,
        count: usize,
        patience: Duration,
    ) -> Result<NodeInfo, ControlError> {
        self.wait_for_node_that(path, patience, move |node| node.child_count() == count)
    }

    /// Waits until there is no node at `path`.
    ///
    /// # Errors
    ///
    /// If the path is bad, or the time is up.
    pub fn wait_for_no_node(&self, path: &str, patience: Duration) -> Result<(), ControlError> {
        self.wait_at_path(
            path,
            patience,
            |core, path| core.state().tree().get(path).is_none().then_some(()),
            |core| format!("{path} is still there: {}", describe_node(core.state().tree(), path)),
        )
    }

    /// Waits until a session watches `path`, or has a recursive watch above it.
    ///
    /// # Errors
    ///
    /// If the path is bad, or the time is up.
    pub fn wait_for_watch(
        &self,
        path: &str,
        patience: Duration,
    ) -> Result<WatchInfo, ControlError> {
        self.wait_at_path(
            path,
            patience,
            |core, path| watches_over(core, path).next(),
            |core| {
                let tables = core.state().members().iter().map(|member| member.watches());
                let watched = tables.flat_map(|table| {
                    table
                        .sessions()
                        .into_iter()
                        .flat_map(|id| table.slice_of(id, None, SHOWN_MAX + 1))
                });
                format!(
                    "nobody watches {path}; watched are: {}",
                    some(watched.map(|(path, _)| path))
                )
            },
        )
    }

    /// Waits until the rule with this `id` has fired at least `times` times.
    ///
    /// # Errors
    ///
    /// If there is no such rule, or the time is up.
    pub fn wait_for_fault(
        &self,
        id: u64,
        times: u64,
        patience: Duration,
    ) -> Result<FaultRule, ControlError> {
        self.wait(
            patience,
            |core| Ok(Some(core.gate().rules.get(id)?).filter(|rule| rule.fired >= times).cloned()),
            |core| {
                let fired = core.gate().rules.get(id).map_or(0, |rule| rule.fired);
                format!("rule {id} has fired {fired} of {times} times; {}", latest_entries(core))
            },
        )
    }

    /// Waits until something is held, by `rule` or by any, and returns the oldest such item.
    ///
    /// # Errors
    ///
    /// If the time is up.
    pub fn wait_for_held(
        &self,
        rule: Option<u64>,
        patience: Duration,
    ) -> Result<Held, ControlError> {
        self.wait(
            patience,
            |core| {
                Ok(core.gate().held().find(|held| rule.is_none_or(|id| id == held.rule)).cloned())
            },
            |core| {
                let by = rule.map(|id| format!(" by rule {id}")).unwrap_or_default();
                format!("nothing is held{by}; {}", latest_entries(core))
            },
        )
    }

    /// Waits until a session is connected, at the endpoint with this name or at any, and returns
    /// the newest such session.
    ///
    /// # Errors
    ///
    /// If there is no such endpoint, or the time is up.
    pub fn wait_for_session(
        &self,
        endpoint: Option<&str>,
        patience: Duration,
    ) -> Result<SessionInfo, ControlError> {
        let newest = |core: &Core| {
            let is_connected = |id: &SessionId| {
                core.state().member(core.state().owner_of(*id)).connection_of(*id).is_some()
            };
            let connected = sessions_at(core, endpoint)?.filter(is_connected);
            Ok(connected.max_by_key(|id| core.gate().origin(*id).map(|origin| origin.nth)))
        };
        let describe = |core: &Core| {
            let at = endpoint.map(|name| format!(" at {name}")).unwrap_or_default();
            let live = some(core.state().database().session_ids());
            format!("no session is connected{at}; live sessions: {live}; {}", latest_entries(core))
        };
        loop {
            // It may have ended before it can be described.
            if let Some(session) = self.describe(self.wait(patience, newest, describe)?, usize::MAX)
            {
                return Ok(session);
            }
        }
    }

    /// Waits until the journal has an entry that `filter` picks, and returns the first.
    ///
    /// # Errors
    ///
    /// If the filter is bad, or the time is up.
    pub fn wait_for_journal(
        &self,
        filter: &JournalFilter,
        patience: Duration,
    ) -> Result<JournalEntry, ControlError> {
        let matcher = filter.matcher()?;
        let mut core = self.engine.lock();
        let found = Arc::new(Mutex::new(core.trace().first_entry(&matcher)));
        let doubt = match core.trace().may_have_dropped(&matcher) {
            true => ", but older ones have been dropped (zoolet.maxJournalEntries)",
            false => "",
        };
        let first = Arc::clone(&found);
        let subscription = core.subscribe(move |event| {
            let first = &mut *first.lock();
            if first.as_ref().is_none_or(|later| event.seq < later.seq) {
                *first = matcher.pick(event).or(first.take());
            }
        });
        drop(core);
        let describe = |core: &Core| format!("no entry fits{doubt}; {}", latest_entries(core));
        let result = self.wait(patience, |_| Ok(found.lock().take()), describe);
        self.engine.lock().unsubscribe(subscription);
        result
    }

    fn wait_for_node_that(
        &self,
        path: &str,
        patience: Duration,
        is_ready: impl Fn(&Node) -> bool + Send + 'static,
    ) -> Result<NodeInfo, ControlError> {
        let look = move |core: &Core, path: &str| {
            let tree = core.state().tree();
            let copy = || (tree.clone(), watches_over(core, path).collect());
            tree.get(path).is_some_and(&is_ready).then(copy)
        };
        let describe = |core: &Core| describe_node(core.state().tree(), path);
        let (tree, watchers) = self.wait_at_path(path, patience, look, describe)?;
        NodeInfo::of(&tree, path, watchers, 0..super::nodes::PAGE)
    }

    /// Looks after every request, since the next one may undo what is waited for.
    fn wait_at_path<T: Send + 'static>(
        &self,
        path: &str,
        patience: Duration,
        look: impl Fn(&Core, &str) -> Option<T> + Send + 'static,
        describe: impl FnOnce(&Core) -> String,
    ) -> Result<T, ControlError> {
        check_path(path)?;
        let mut core = self.engine.lock();
        let found = Arc::new(Mutex::new(look(&core, path)));
        let (first, path) = (Arc::clone(&found), path.to_owned());
        let observation = core.observe(move |core| {
            let first = &mut *first.lock();
            *first = first.take().or_else(|| look(core, &path));
        });
        drop(core);
        let result = self.wait(patience, |_| Ok(found.lock().take()), describe);
        self.engine.lock().stop_observing(observation);
        result
    }

    fn wait<T>(
        &self,
        patience: Duration,
        mut look: impl FnMut(&Core) -> Result<Option<T>, ControlError>,
        describe: impl FnOnce(&Core) -> String,
    ) -> Result<T, ControlError> {
        if patience > PATIENCE_MAX {
            return Err(ControlError::invalid("timeoutMs", "at most ten minutes"));
        }
        let look = |core: &Core| match look(core)? {
            None if self.caller_left.is_cancelled() => {
                Err(ControlError::Timeout("the caller has closed its connection".into()))
            }
            found => Ok(found),
        };
        self.engine.wait_for(patience, look, describe)
    }
}

/// The node with its children, or else the nearest one above it.
fn describe_node(tree: &Tree, wanted: &str) -> String {
    let mut upwards = std::iter::successors(Some(wanted), |path| Some(path::split(path)?.0));
    let (path, node) =
        upwards.find_map(|path| Some((path, tree.get(path)?))).expect("the root is there");
    let missing =
        if path == wanted { String::new() } else { format!("there is no node {wanted}; ") };
    let names = some(tree.children(node).map(Node::name));
    format!("{missing}{path} has {} children: {names}", node.child_count())
}

fn latest_entries(core: &Core) -> String {
    let entries =
        core.trace().journal(&JournalFilter::default().limit(SHOWN_MAX)).unwrap_or_default();
    let line = |JournalEntry { op, path, result, .. }| match path {
        Some(path) => format!("{op} {path} {result}"),
        None => format!("{op} {result}"),
    };
    format!("the journal ends with: {}", some(entries.into_iter().map(line)))
}

fn some(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<_> = items.by_ref().take(SHOWN_MAX).map(|item| item.to_string()).collect();
    shown.extend(items.next().map(|_| "and more".into()));
    if shown.is_empty() { "none".into() } else { shown.join(", ") }
}
