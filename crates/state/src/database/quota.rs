//! Quotas. Clients write them as nodes under /zookeeper/quota, and the server keeps usage there.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use foldhash::HashSet;
use zoolet_protocol::{ErrorCode, path};

use crate::tree::{Tree, ancestors};

const ROOT: &str = "/zookeeper/quota";
const LIMITS: &str = "zookeeper_limits";
const STATS: &str = "zookeeper_stats";
const SEPARATORS: [char; 2] = [',', ';'];

/// A change in what lies under a quota.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub count: i64,
    pub bytes: i64,
}

impl Usage {
    pub fn of(count: i64, old_len: usize, new_len: usize) -> Self {
        Self { count, bytes: new_len as i64 - old_len as i64 }
    }
}

/// The paths that have a limits node.
#[derive(Clone, Debug, Default)]
pub(crate) struct Quotas(HashSet<Box<str>>);

impl Quotas {
    pub fn of(tree: &Tree) -> Self {
        let mut quotas = Self::default();
        tree.walk(ROOT, |path, _| quotas.index(path));
        quotas
    }

    /// Notes a node that exists, in case it is a limits node.
    fn index(&mut self, path: &str) {
        if let Some(subject) = subject(path, LIMITS) {
            self.0.insert(subject.into());
        }
    }

    pub fn created(&mut self, tree: &mut Tree, path: &str, data_len: usize) {
        self.index(path);
        if let Some(subject) = subject(path, STATS) {
            count(tree, subject);
        }
        self.charge(tree, path, Usage::of(1, 0, data_len));
    }

    /// Works out every quota's usage afresh, as Apache does when it loads a snapshot.
    pub fn recount(&self, tree: &mut Tree) {
        self.0.iter().for_each(|subject| count(tree, subject));
    }

    pub fn deleted(&mut self, tree: &mut Tree, path: &str, data_len: usize) {
        if let Some(subject) = subject(path, LIMITS) {
            self.0.remove(subject);
        }
        self.charge(tree, path, Usage::of(-1, data_len, 0));
    }

    /// Rewrites the nearest stats node in place: its Stat stays, and no watch fires.
    pub fn charge(&self, tree: &mut Tree, path: &str, usage: Usage) {
        let Some(subject) = self.nearest(path) else { return };
        let Ok(Some(mut stats)) = Figures::read(tree, subject, STATS) else { return };
        for (key, change) in [("count", usage.count), ("bytes", usage.bytes)] {
            stats.0.insert(key, stats.get(key).wrapping_add(change));
        }
        let text = stats.to_string();
        tree.set_data(&node_path(subject, STATS), Some(text.as_bytes()));
    }

    /// Refuses a write that would pass a hard limit.
    pub fn check(&self, tree: &Tree, path: &str, usage: Usage) -> Result<(), ErrorCode> {
        let Some(subject) = self.nearest(path) else { return Ok(()) };
        let Some(limits) = Figures::read(tree, subject, LIMITS)? else { return Ok(()) };
        let measures =
            [("count", "countHardLimit", usage.count), ("bytes", "byteHardLimit", usage.bytes)];
        for (key, hard_key, change) in measures {
            let hard_limit = limits.get(hard_key);
            if change != 0
                && limits.get(key).max(hard_limit) >= 0
                && let Some(stats) = Figures::read(tree, subject, STATS)?
                && hard_limit >= 0
                && stats.get(key).wrapping_add(change) > hard_limit
            {
                return Err(ErrorCode::QUOTA_EXCEEDED);
            }
        }
        Ok(())
    }

    /// Apache overlooks names of nothing but spaces here, so `/ /a` counts towards `/a`.
    fn nearest(&self, path: &str) -> Option<&str> {
        if self.0.is_empty() {
            return None;
        }
        let names = path.split('/').filter(|name| name.contains(|letter| letter != ' '));
        let path: String = names.flat_map(|name| ["/", name]).collect();
        let mut subjects = std::iter::once(&*path).chain(ancestors(&path));
        subjects.find_map(|subject| self.0.get(subject).map(|subject| &**subject))
    }
}

fn count(tree: &mut Tree, subject: &str) {
    let mut usage = Usage::default();
    tree.walk(subject, |_, node| {
        usage.count += 1;
        usage.bytes += node.data_len() as i64;
    });
    let figures = Figures([("count", usage.count), ("bytes", usage.bytes)].into());
    tree.set_data(&node_path(subject, STATS), Some(figures.to_string().as_bytes()));
}

/// The path that the quota node at `path` is about, if it is one called `name`.
fn subject<'p>(path: &'p str, name: &str) -> Option<&'p str> {
    let (subject, last) = path::split(path.strip_prefix(ROOT)?)?;
    (last == name && subject.starts_with('/') && subject != "/").then_some(subject)
}

fn node_path(subject: &str, name: &str) -> String {
    format!("{ROOT}{subject}/{name}")
}

/// The text of a quota node, such as `count=-1,bytes=-1=;countHardLimit=2`.
struct Figures<'a>(BTreeMap<&'a str, i64>);

impl<'a> Figures<'a> {
    fn read(tree: &'a Tree, subject: &str, name: &str) -> Result<Option<Self>, ErrorCode> {
        let parse = |data: Option<&'a [u8]>| {
            let text = str::from_utf8(data?).ok()?.trim_end_matches(SEPARATORS);
            if text.starts_with(SEPARATORS) {
                return None;
            }
            let pairs = text.split(SEPARATORS).filter(|pair| !pair.is_empty());
            let figure = |pair: &'a str| {
                let mut parts = pair.trim_end_matches('=').split('=');
                let (key, value) = (parts.next()?, parts.next()?);
                Some((key, if value.is_empty() { -1 } else { value.parse().ok()? }))
            };
            pairs.map(figure).collect::<Option<_>>().map(Self)
        };
        let node = tree.get(&node_path(subject, name));
        node.map(|node| parse(node.data()).ok_or(ErrorCode::MARSHALLING_ERROR)).transpose()
    }

    /// -1 is unset.
    fn get(&self, key: &str) -> i64 {
        self.0.get(key).copied().unwrap_or(-1)
    }
}

impl Display for Figures<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "count={},bytes={}", self.get("count"), self.get("bytes"))?;
        let others = self.0.iter().filter(|(key, _)| !matches!(**key, "count" | "bytes"));
        for (index, (key, value)) in others.enumerate() {
            write!(f, "{};{key}={value}", if index == 0 { "=" } else { "" })?;
        }
        Ok(())
    }
}
