//! A window on a file, so that a file of any size is decoded in place and in little memory.

use std::borrow::Cow;
use std::io::Read;

use simd_adler32::Adler32;
use zoolet_protocol::{Acl, DecodeError, List, Reader, Str};
use zoolet_state::AclList;

use crate::error::Damage;

const READ_BYTES: usize = 256 << 10;

pub(crate) struct Input<R> {
    source: R,
    window: Vec<u8>,
    /// How much of the window has been consumed.
    used: usize,
    window_offset: u64,
    /// Of all that came before the window, if it is wanted.
    checksum: Option<Adler32>,
    item_bytes_max: usize,
}

impl<R: Read> Input<R> {
    /// The limit is generous, so that a lower `jute.maxbuffer` does not lock anyone out.
    pub fn new(source: R, frame_bytes: usize) -> Self {
        let item_bytes_max = frame_bytes.saturating_mul(2).saturating_add(128 << 20);
        Self {
            source,
            window: Vec::new(),
            used: 0,
            window_offset: 0,
            checksum: None,
            item_bytes_max,
        }
    }

    pub fn with_checksum(self) -> Self {
        Self { checksum: Some(Adler32::new()), ..self }
    }

    pub fn offset(&self) -> u64 {
        self.window_offset + self.used as u64
    }

    /// The Adler-32 of all that has been consumed.
    pub fn checksum(&mut self) -> Option<u32> {
        self.slide();
        self.checksum.as_ref().map(Adler32::finish)
    }

    /// What lies ahead: `wanted` bytes or more, unless the file or the limit has fewer.
    pub fn peek(&mut self, wanted: usize) -> Result<&[u8], Damage> {
        if self.window.len() - self.used < wanted && wanted <= self.item_bytes_max {
            self.slide();
            let missing = (wanted - self.window.len()).max(READ_BYTES);
            let read = self.source.by_ref().take(missing as u64).read_to_end(&mut self.window);
            read.map_err(|error| Damage::new(self.offset() + self.window.len() as u64, error))?;
        }
        Ok(&self.window[self.used..])
    }

    /// Consumes bytes that [`Input::peek`] has shown.
    pub fn take(&mut self, count: usize) -> &[u8] {
        self.used += count;
        &self.window[self.used - count..self.used]
    }

    /// Consumes one item. `decode` is run again, on more bytes, if it runs out of them.
    pub fn decode<T>(
        &mut self,
        mut decode: impl FnMut(&mut Reader<'_>) -> Result<T, DecodeError>,
    ) -> Result<T, Damage> {
        loop {
            let ahead = self.window.len() - self.used;
            let mut reader = Reader::new(&self.window[self.used..]);
            let wanted = match decode(&mut reader) {
                Ok(item) => {
                    self.used = self.window.len() - reader.rest().len();
                    return Ok(item);
                }
                Err(DecodeError::Truncated { needed, left }) => {
                    (ahead - left).saturating_add(needed)
                }
                Err(error) => return Err(Damage::new(self.offset(), error)),
            };
            if wanted > self.item_bytes_max {
                let what = format!("an entry of {wanted} bytes is far above jute.maxbuffer");
                return Err(Damage::new(self.offset(), what));
            }
            if self.peek(wanted)?.len() < wanted {
                return Err(Damage::new(self.offset(), "the file ends in the middle of an entry"));
            }
        }
    }

    /// Consumes the rest, and returns it without the zeros at its end. `None` if that is too much.
    pub fn rest_unpadded(&mut self) -> Result<Option<Vec<u8>>, Damage> {
        static ZEROS: [u8; 4096] = [0; 4096];
        let (start, mut rest) = (self.offset(), Vec::new());
        loop {
            let position = self.offset() - start;
            let count = self.peek(1)?.len().min(ZEROS.len());
            let is_too_far = position > self.item_bytes_max as u64;
            match self.take(count) {
                [] => break,
                block if *block == ZEROS[..count] => {}
                _ if is_too_far => return Ok(None),
                block => {
                    rest.resize(position as usize, 0);
                    rest.extend_from_slice(block);
                }
            }
        }
        rest.truncate(rest.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1));
        Ok(Some(rest))
    }

    fn slide(&mut self) {
        if let Some(checksum) = &mut self.checksum {
            checksum.write(&self.window[..self.used]);
        }
        self.window.drain(..self.used);
        self.window_offset += std::mem::take(&mut self.used) as u64;
    }
}

pub(crate) fn read_acl(reader: &mut Reader<'_>) -> Result<AclList, DecodeError> {
    Ok(match reader.read::<List<Acl<'_>>>()?.unwrap_or_default() {
        entries if entries == [Acl::OPEN] => AclList::open(),
        entries => AclList::new(entries.iter().map(Acl::to_static).collect()),
    })
}

pub(crate) fn read_path<'a>(reader: &mut Reader<'a>) -> Result<Cow<'a, str>, DecodeError> {
    reader.read::<Str<'a>>()?.ok_or(DecodeError::NegativeLength(-1))
}
