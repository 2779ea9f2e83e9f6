//! The log reader, and the replay of what it reads.

use simd_adler32::adler32;
use zoolet_state::{Now, State};
use zoolet_storage::log::record::{self, FILE_HEADER, HEADER_BYTES};
use zoolet_storage::log::{Entry, LogReader};

use super::requests::{play, settings};
use super::{script, snapshot};

/// Reads `input` as a log: as it is, and with its checksums mended so that it gets further.
pub fn run(input: &[u8]) {
    let mut reader = LogReader::new(input, 0);
    while let Ok((_, Entry::Txn(_))) = reader.next_entry() {}

    let mended = mend(input.to_vec());
    let mut reader = LogReader::new(mended.as_slice(), 0);
    let mut state = State::new(settings(), Now::default());
    while let Ok((_, Entry::Txn(txn))) = reader.next_entry() {
        state.replay(&txn);
    }
    snapshot::put_to_work(state);
}

/// The logs of the request fuzzer's seeds: whole, padded and torn.
pub fn seeds() -> Vec<Vec<u8>> {
    let logs = script::seeds().into_iter().map(|script| {
        let mut records = Vec::new();
        play(&script, |txn| record::put(txn, &mut records));
        record::seal(&mut records);
        [FILE_HEADER, records.as_slice()].concat()
    });
    let forms = |log: Vec<u8>| {
        let mut holed = log.clone();
        holed.iter_mut().skip(512).take(512).for_each(|byte| *byte = 0);
        [[&log[..], &[0; 100]].concat(), log[..log.len() - 5].to_vec(), holed, log]
    };
    logs.flat_map(forms).collect()
}

fn mend(mut log: Vec<u8>) -> Vec<u8> {
    let mut rest = log.get_mut(FILE_HEADER.len()..).unwrap_or_default();
    while let Some(size) = record::claimed_size(rest)
        && let Some(record) = rest.split_off_mut(..size)
    {
        let checksum = u64::from(adler32(&&record[HEADER_BYTES..size - 1]));
        record[..8].copy_from_slice(&checksum.to_be_bytes());
    }
    log
}
