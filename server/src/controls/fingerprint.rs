//! Telling whether nodes are still as someone saw them.
//!
//! Versions and zxids cannot tell. A restore takes versions back, and a server that restarts in
//! memory uses its zxids again.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use zoolet_state::{Node, Tree};

use crate::error::ControlError;
use crate::fixture::notation::acl_text;

/// A hash of the path, data, ACL and history of a node, or of every node in a subtree. It guards
/// against accidents, not forgery, and another build of zoolet may compute another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// Children that come and go do not change it.
    pub(super) fn of_node(path: &str, node: &Node) -> Self {
        let (stat, mut hasher) = (node.stat(), DefaultHasher::new());
        (path, node.data(), acl_text(node.acl())).hash(&mut hasher);
        (stat.czxid.0, stat.ctime, stat.ephemeral_owner.0).hash(&mut hasher);
        (stat.mzxid.0, stat.mtime, stat.version, stat.aversion).hash(&mut hasher);
        Self(hasher.finish())
    }

    /// A sum, since the order of a walk can differ after a restart.
    pub(super) fn of_nodes(tree: &Tree, paths: &[String]) -> Self {
        let each = paths.iter().filter_map(|path| Some(Self::of_node(path, tree.get(path)?).0));
        Self(each.fold(0, u64::wrapping_add))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for Fingerprint {
    type Err = ControlError;

    fn from_str(text: &str) -> Result<Self, ControlError> {
        let number = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
        number.map(Self).ok_or_else(|| {
            ControlError::Invalid(format!("{text:?} is not a fingerprint, which has 16 hex digits"))
        })
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.to_string()
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = ControlError;

    fn try_from(text: String) -> Result<Self, ControlError> {
        text.parse()
    }
}
