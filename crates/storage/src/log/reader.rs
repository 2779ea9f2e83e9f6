//! Reading a transaction log, and judging what is left where its records stop.

use std::io::Read;

use zoolet_protocol::Zxid;
use zoolet_state::Txn;

use super::{payload, record};
use crate::error::Damage;
use crate::input::Input;

/// The least that a disk writes or loses at a time.
const SECTOR_BYTES: u64 = 512;

pub enum Entry<'a> {
    Txn(Txn<'a>),
    /// Nothing follows but padding.
    End,
    /// What follows is a write that a crash cut short, and that nobody was told of.
    TornTail,
}

pub struct LogReader<R> {
    input: Input<R>,
    last_zxid: Zxid,
}

impl<R: Read> LogReader<R> {
    pub fn new(source: R, frame_bytes: usize) -> Self {
        Self { input: Input::new(source, frame_bytes), last_zxid: Zxid(0) }
    }

    /// The next entry, and its offset.
    pub fn next_entry(&mut self) -> Result<(u64, Entry<'_>), Damage> {
        if self.input.offset() == 0 {
            let header = self.input.peek(record::FILE_HEADER.len())?;
            if header.len() < record::FILE_HEADER.len() || header[..4] != record::FILE_HEADER[..4] {
                return self.judge_tail();
            }
            self.input.take(record::FILE_HEADER.len());
        }
        let offset = self.input.offset();
        let size = record::claimed_size(self.input.peek(record::HEADER_BYTES)?).unwrap_or(0);
        if record::intact(self.input.peek(size)?).is_none() {
            return self.judge_tail();
        }
        let txn = payload::decode(&mut record::open(self.input.take(size)))
            .map_err(|error| Damage::new(offset, format!("a record makes no sense: {error}")))?;
        self.last_zxid = txn.zxid;
        Ok((offset, Entry::Txn(txn)))
    }

    fn judge_tail(&mut self) -> Result<(u64, Entry<'static>), Damage> {
        let offset = self.input.offset();
        match self.input.rest_unpadded()? {
            Some(tail) if tail.is_empty() => Ok((offset, Entry::End)),
            Some(tail) if is_torn(&tail, offset, self.last_zxid) => Ok((offset, Entry::TornTail)),
            _ if offset == 0 => Err(Damage::new(0, "it does not begin as a transaction log does")),
            _ => Err(Damage::new(offset, "a record does not match its checksum or its length")),
        }
    }
}

/// A crash leaves the last batch cut short, or with sectors that never reached the disk and so
/// read as zeros. Anything else is damage, and so is any sign that the batch had been synced.
fn is_torn(tail: &[u8], offset: u64, last_zxid: Zxid) -> bool {
    let size = match offset {
        0 => record::FILE_HEADER.len(),
        _ => record::claimed_size(tail).unwrap_or(usize::MAX),
    };
    let mut later_records = (0..tail.len())
        .filter_map(|start| record::place(record::intact(&tail[start..])?))
        .filter(|(zxid, _)| *zxid > last_zxid);
    if has_blank_sector(tail, offset, size) {
        later_records.all(|(_, shared_sync)| shared_sync)
    } else {
        size > tail.len() && !record::is_whole(tail) && later_records.next().is_none()
    }
}

/// Whether one of the sectors under the first `size` bytes holds nothing of `tail`.
fn has_blank_sector(tail: &[u8], offset: u64, size: usize) -> bool {
    let first_bytes = (SECTOR_BYTES - offset % SECTOR_BYTES) as usize;
    let Some((first, rest)) = tail.split_at_checked(first_bytes) else { return false };
    let count = size.saturating_sub(first_bytes).div_ceil(SECTOR_BYTES as usize);
    // Every record begins with four zeros.
    let first = Some(first).filter(|first| first.len() > 4);
    let mut sectors = first.into_iter().chain(rest.chunks(SECTOR_BYTES as usize).take(count));
    sectors.any(|sector| sector.iter().all(|byte| *byte == 0))
}
