//! Short ways to write the commonest requests.

use zoolet_protocol::{Acl, CreateMode, Operations, Request};

/// Creates an open node of the given kind.
pub fn create_as<'a>(path: &'a str, data: &'a [u8], mode: CreateMode) -> Request<'a> {
    let acl = Some(vec![Acl::OPEN]);
    Request::Create { path: Some(path.into()), data: Some(data.into()), acl, mode }
}

/// Creates an open persistent node.
pub fn create<'a>(path: &'a str, data: &'a [u8]) -> Request<'a> {
    create_as(path, data, CreateMode::PERSISTENT)
}

/// Deletes any version of a node.
pub fn delete(path: &str) -> Request<'_> {
    Request::Delete { path: Some(path.into()), version: -1 }
}

/// Sets the data of any version of a node.
pub fn set_data<'a>(path: &'a str, data: &'a [u8]) -> Request<'a> {
    Request::SetData { path: Some(path.into()), data: Some(data.into()), version: -1 }
}

/// Reads a node's Stat.
pub fn exists(path: &str, watch: bool) -> Request<'_> {
    Request::Exists { path: Some(path.into()), watch }
}

/// Reads a node's data.
pub fn get_data(path: &str, watch: bool) -> Request<'_> {
    Request::GetData { path: Some(path.into()), watch }
}

/// Lists a node's children.
pub fn get_children(path: &str, watch: bool) -> Request<'_> {
    Request::GetChildren { path: Some(path.into()), watch }
}

/// Applies all of `operations` or none.
pub fn multi<'a>(operations: impl IntoIterator<Item = Request<'a>>) -> Request<'a> {
    Request::Multi { operations: Operations(operations.into_iter().collect()) }
}
