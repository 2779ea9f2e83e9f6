//! Paths that several modules need.

use zoolet_protocol::path;

/// The parent, its parent and so on, up to the root.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    let parent =
        |path| if path == "/" { None } else { path::split(path).map(|(parent, _)| parent) };
    std::iter::successors(parent(path), move |path| parent(path))
}

pub(crate) const CONFIG_PATH: &str = "/zookeeper/config";
