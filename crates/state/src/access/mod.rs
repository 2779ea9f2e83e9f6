//! Who may do what: the identities of a connection, and the ACLs of nodes.

mod acl;
mod identity;
mod network;
mod requested;

pub use self::acl::AclList;
pub(crate) use self::acl::AclTable;
pub use self::identity::Identities;
pub(crate) use self::requested::EXPANSION_BYTES_MAX;
