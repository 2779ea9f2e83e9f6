//! A log's framing: a file header, then records of `checksum:long length:int payload 'B'`.
//!
//! Where Apache's payload ends in an optional digest, zoolet's ends in one byte, which Apache
//! skips. It tells whether the record shared its sync with the one before. That is how recovery
//! knows a batch that a power loss tore from one that was damaged after its sync.

use simd_adler32::adler32;
use zoolet_protocol::{Encode, Reader, Zxid};
use zoolet_state::Txn;

use super::payload;

/// The magic, version 2 and database 0.
pub const FILE_HEADER: &[u8; 16] = b"ZKLG\0\0\0\x02\0\0\0\0\0\0\0\0";
pub const HEADER_BYTES: usize = 12;
const END: u8 = b'B';
const BEGINS_BATCH: u8 = 0;
const CONTINUES_BATCH: u8 = 1;

/// Adds a record that [`seal`] has yet to finish.
pub fn put(txn: &Txn<'_>, out: &mut Vec<u8>) {
    0_i64.encode(out);
    payload::with_length(out, |out| {
        payload::encode(txn, out);
        out.push(CONTINUES_BATCH);
    });
    out.push(END);
}

/// Finishes the records that one sync will cover.
pub fn seal(mut batch: &mut [u8]) {
    let mut mark = BEGINS_BATCH;
    while let Some(size) = claimed_size(batch) {
        let record;
        (record, batch) = batch.split_at_mut(size);
        record[size - 2] = std::mem::replace(&mut mark, CONTINUES_BATCH);
        let checksum = checksum(&record[HEADER_BYTES..size - 1]);
        record[..8].copy_from_slice(&checksum);
    }
}

/// The size that the record at the start of `bytes` gives for itself, framing included.
pub fn claimed_size(bytes: &[u8]) -> Option<usize> {
    let length = u32::from_be_bytes(*bytes.get(8..)?.first_chunk()?);
    Some((length as usize).saturating_add(HEADER_BYTES + 1))
}

/// The record at the start of `bytes`, if it is whole and its checksum holds.
pub(crate) fn intact(bytes: &[u8]) -> Option<&[u8]> {
    bytes.get(..claimed_size(bytes)?).filter(|record| is_whole(record))
}

/// Whether `bytes` are exactly one record, whatever its length field says.
pub(crate) fn is_whole(bytes: &[u8]) -> bool {
    matches!(bytes, [0, 0, 0, 0, _, _, _, _, _, _, _, _, payload @ .., END]
        if !payload.is_empty() && checksum(payload) == bytes[..8])
}

/// The payload of an intact record.
pub(crate) fn open(record: &[u8]) -> Reader<'_> {
    Reader::new(&record[HEADER_BYTES..record.len() - 1])
}

/// The zxid of an intact record, and whether it shared its sync with the one before.
pub(crate) fn place(record: &[u8]) -> Option<(Zxid, bool)> {
    let mut reader = open(record);
    let txn = payload::decode(&mut reader).ok()?;
    Some((txn.zxid, reader.rest() == [CONTINUES_BATCH]))
}

fn checksum(payload: &[u8]) -> [u8; 8] {
    u64::from(adler32(&payload)).to_be_bytes()
}
