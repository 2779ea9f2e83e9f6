//! Cutting what arrives into frames, within limits on memory.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use bytes::{Buf, BytesMut};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::codec::Decoder;

const LENGTH_BYTES: usize = 4;
/// Frames are counted in these units, and a link has the first for nothing.
const UNIT_BYTES: usize = 512 << 10;
/// How many frames of the greatest size all links together may take in.
const LARGEST_FRAMES_MAX: usize = 4;

/// What the links that others have opened may take in, beyond a unit each.
#[derive(Clone)]
pub(crate) struct Budget(Arc<Semaphore>);

impl Budget {
    pub fn new(frame_bytes_max: usize) -> Self {
        Self(Semaphore::new(frame_bytes_max / UNIT_BYTES * LARGEST_FRAMES_MAX).into())
    }
}

pub(super) struct Frames {
    bytes_max: usize,
    /// A buffer does not shrink, so a link keeps the units of its largest frame.
    units: Option<OwnedSemaphorePermit>,
}

impl Frames {
    pub fn new(bytes_max: usize, budget: Option<&Budget>) -> Self {
        let none_yet = |budget: &Budget| Arc::clone(&budget.0).try_acquire_many_owned(0).ok();
        Self { bytes_max, units: budget.and_then(none_yet) }
    }

    fn admit(&mut self, length: usize) -> io::Result<()> {
        let refusal = |why: String| io::Error::new(ErrorKind::InvalidData, why);
        if length > self.bytes_max {
            return Err(refusal(format!("a frame is over the limit of {} bytes", self.bytes_max)));
        }
        if let Some(units) = &mut self.units
            && let missing @ 1.. = (length / UNIT_BYTES).saturating_sub(units.num_permits())
        {
            let more = Arc::clone(units.semaphore()).try_acquire_many_owned(missing as u32);
            units.merge(more.map_err(|_| refusal("too many large frames come at once".into()))?);
        }
        Ok(())
    }
}

impl Decoder for Frames {
    type Item = BytesMut;
    type Error = io::Error;

    fn decode(&mut self, input: &mut BytesMut) -> io::Result<Option<BytesMut>> {
        let Some(length) = input.first_chunk::<LENGTH_BYTES>() else { return Ok(None) };
        let length = u32::from_be_bytes(*length) as usize;
        self.admit(length)?;
        if input.len() - LENGTH_BYTES < length {
            input.reserve(length - (input.len() - LENGTH_BYTES));
            return Ok(None);
        }
        input.advance(LENGTH_BYTES);
        Ok(Some(input.split_to(length)))
    }
}
