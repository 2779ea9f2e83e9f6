//! A file which says that a snapshot has no log after it because nothing was logged.
//!
//! Without it, a snapshot with no log looks like a `dataLogDir` that has gone astray, and recovery
//! warns or refuses. No data depends on it, so it is not synced and a failure is of no account.

use std::io::{self, Read};

use zoolet_protocol::Zxid;

use super::Directory;

const NAME: &str = "zoolet-no-log-after";
const FILE_BYTES_MAX: u64 = 64;

pub(crate) fn set(directory: &Directory, zxid: Zxid) {
    clear(directory);
    let file = directory.disk.write(&directory.snapshot_home.join(NAME), true);
    let _ = file.and_then(|mut file| file.write_all(zxid.to_string().as_bytes()));
}

pub(crate) fn clear(directory: &Directory) {
    let _ = directory.remove(&directory.snapshot_home.join(NAME));
}

pub(crate) fn is_set(directory: &Directory, zxid: Zxid) -> bool {
    let file = directory.disk.read(&directory.snapshot_home.join(NAME));
    let text = file.and_then(|file| io::read_to_string(file.take(FILE_BYTES_MAX)));
    text.is_ok_and(|text| text == zxid.to_string())
}
