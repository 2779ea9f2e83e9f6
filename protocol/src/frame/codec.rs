//! Framing for tokio-util.

use std::io;

use bytes::{Buf, BytesMut};
use tokio_util::codec::{Decoder, Encoder};

use super::{DEFAULT_MAX_BYTES, PREFIX_BYTES, put, split};
use crate::Encode;

/// A tokio-util codec that yields frame bodies, and sends any record as a frame.
///
/// It reserves no room for a frame before the bytes arrive.
#[derive(Clone, Debug)]
pub struct Codec {
    max_bytes: usize,
}

impl Codec {
    /// A codec that refuses to read a frame of more than `max_bytes`.
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes }
    }
}

impl Default for Codec {
    fn default() -> Self {
        Self::new(DEFAULT_MAX_BYTES)
    }
}

impl Decoder for Codec {
    type Item = BytesMut;
    type Error = io::Error;

    fn decode(&mut self, source: &mut BytesMut) -> io::Result<Option<BytesMut>> {
        let frame = split(source, self.max_bytes)
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
        Ok(frame.map(|(body, _)| body.len()).map(|length| {
            source.advance(PREFIX_BYTES);
            source.split_to(length)
        }))
    }
}

impl<T: Encode> Encoder<T> for Codec {
    type Error = io::Error;

    fn encode(&mut self, message: T, destination: &mut BytesMut) -> io::Result<()> {
        let mut frame = Vec::new();
        put(&mut frame, &message);
        destination.extend_from_slice(&frame);
        Ok(())
    }
}
