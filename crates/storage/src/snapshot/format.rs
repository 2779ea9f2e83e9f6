//! Apache's snapshot format: sessions, a table of ACLs, the nodes with parents first, a checksum.
//!
//! Apache's trailers after the checksum are optional and advisory, and neither written nor read.

use std::io::{self, Read, Write};
use std::sync::LazyLock;

use foldhash::HashMap;
use simd_adler32::Adler32;
use zoolet_protocol::{Acl, Buf, DecodeError, Encode, Perms, Reader, Zxid};
use zoolet_state::{AclList, Node, Snapshot, StoredStat};

use super::{compression, tree_loader};
use crate::error::Damage;
use crate::input::{Input, read_acl, read_path};

/// The magic, version 2 and database -1.
const FILE_HEADER: &[u8; 16] = b"ZKSN\0\0\0\x02\xff\xff\xff\xff\xff\xff\xff\xff";
/// Ends the nodes and the checksum, so the root goes by the empty path.
const END: &str = "/";
/// Needs no entry in the table.
const OPEN_ACL_ID: i64 = -1;
const WRITE_BYTES: usize = 256 << 10;

/// Apache writes the table first, so a node may have an ACL that is newer than the table. The log
/// then holds it. Until then the node has this one, which lets nobody in.
pub(crate) static UNKNOWN_ACL: LazyLock<AclList> =
    LazyLock::new(|| AclList::new(vec![Acl::new(Perms(0), "world", "anyone")]));

pub struct Loaded {
    /// Its zxid is the newest in the tree. The true one is in the file's name.
    pub snapshot: Snapshot,
    pub has_unknown_acls: bool,
}

/// Reads a snapshot, packed or not.
pub fn read(source: impl Read, frame_bytes: usize) -> Result<Loaded, Damage> {
    let source = compression::unpack(source).map_err(|error| Damage::new(0, error))?;
    let mut input = Input::new(source, frame_bytes).with_checksum();
    let header = input.peek(FILE_HEADER.len())?;
    if header.len() < FILE_HEADER.len() || header[..4] != FILE_HEADER[..4] {
        return Err(Damage::new(0, "it does not begin as a snapshot does"));
    }
    input.take(FILE_HEADER.len());

    let mut sessions = Vec::new();
    for _ in 0..input.decode(|reader| reader.read::<i32>())? {
        sessions.push(input.decode(|reader| Ok((reader.read()?, reader.read()?)))?);
    }
    let mut decoder = NodeDecoder::default();
    for _ in 0..input.decode(|reader| reader.read::<i32>())? {
        let (id, acl) = input.decode(|reader| Ok((reader.read()?, read_acl(reader)?)))?;
        decoder.acls.insert(id, acl);
    }
    let offset = input.offset();
    let first =
        input.decode(|reader| decoder.next(reader, |path, node| (path.is_empty(), node)))?;
    let Some((true, root)) = first else {
        return Err(Damage::new(offset, "the first node is not the root"));
    };
    let tree = tree_loader::load(root, |loader| {
        loop {
            let offset = input.offset();
            let mut add = |path: &str, node| loader.add(path, node, offset);
            if input.decode(|reader| decoder.next(reader, &mut add))?.is_none() {
                return Ok(());
            }
        }
    })?;

    let (offset, checksum) = (input.offset(), input.checksum().map(i64::from));
    if Some(input.decode(|reader| reader.read::<i64>())?) != checksum {
        return Err(Damage::new(offset, "the bytes before do not match the checksum here"));
    }
    let snapshot = Snapshot { zxid: decoder.newest, sessions, tree };
    Ok(Loaded { snapshot, has_unknown_acls: decoder.has_unknown_acls })
}

#[derive(Default)]
struct NodeDecoder {
    acls: HashMap<i64, AclList>,
    newest: Zxid,
    has_unknown_acls: bool,
}

impl NodeDecoder {
    /// Gives `take` the next node and its path, once all of it has been read. `None` at the end.
    fn next<T>(
        &mut self,
        reader: &mut Reader<'_>,
        take: impl FnOnce(&str, Node) -> T,
    ) -> Result<Option<T>, DecodeError> {
        let path = read_path(reader)?;
        if path == END {
            return Ok(None);
        }
        let (data, acl_id): (Buf<'_>, i64) = (reader.read()?, reader.read()?);
        let stored = StoredStat {
            czxid: reader.read()?,
            mzxid: reader.read()?,
            ctime: reader.read()?,
            mtime: reader.read()?,
            version: reader.read()?,
            children_created: reader.read()?,
            aversion: reader.read()?,
            owner: reader.read()?,
            pzxid: reader.read()?,
        };
        self.newest = self.newest.max(stored.mzxid).max(stored.pzxid);
        Ok(Some(take(&path, Node::new(data.as_deref(), self.acl(acl_id), stored))))
    }

    fn acl(&mut self, id: i64) -> AclList {
        if id == OPEN_ACL_ID {
            return AclList::open();
        }
        let acl = self.acls.get(&id);
        self.has_unknown_acls |= acl.is_none();
        acl.unwrap_or(&UNKNOWN_ACL).clone()
    }
}

/// The same snapshot always gives the same bytes.
pub fn write(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    let mut table = Vec::new();
    let mut acl_ids = HashMap::default();
    snapshot.tree.walk("/", |_, node| {
        if !node.acl().is_open() {
            acl_ids.entry(node.acl()).or_insert_with(|| {
                table.push((table.len() as i64 + 1, &**node.acl()));
                table.len() as i64
            });
        }
    });

    let mut checksum = Adler32::new();
    let mut buffer = FILE_HEADER.to_vec();
    (&snapshot.sessions, table).encode(&mut buffer);
    snapshot.tree.try_walk("/", |path, node| {
        let acl_id = if node.acl().is_open() { OPEN_ACL_ID } else { acl_ids[node.acl()] };
        ((if path == "/" { "" } else { path }, node.data()), acl_id).encode(&mut buffer);
        let stat = node.stored();
        ((stat.czxid, stat.mzxid), (stat.ctime, stat.mtime)).encode(&mut buffer);
        ((stat.version, stat.children_created), stat.aversion).encode(&mut buffer);
        (stat.owner, stat.pzxid).encode(&mut buffer);
        if buffer.len() >= WRITE_BYTES {
            checksum.write(&buffer);
            out.write_all(&buffer)?;
            buffer.clear();
        }
        io::Result::Ok(())
    })?;
    END.encode(&mut buffer);
    checksum.write(&buffer);
    (i64::from(checksum.finish()), END).encode(&mut buffer);
    out.write_all(&buffer)
}
