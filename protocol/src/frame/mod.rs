//! Framing: each message is a four-byte length and that many bytes.

#[cfg(feature = "codec")]
mod codec;

#[cfg(feature = "codec")]
pub use self::codec::Codec;
use crate::Encode;
use crate::jute::wire_length;

/// The size of a frame's length prefix.
pub const PREFIX_BYTES: usize = 4;
/// The largest request that ZooKeeper accepts unless `jute.maxbuffer` says otherwise.
pub const DEFAULT_MAX_BYTES: usize = 0xf_ffff;

/// A length prefix after which the stream cannot be read on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("frame length {length} is outside 1 to {max_bytes} (jute.maxbuffer)")]
pub struct FrameError {
    length: i32,
    max_bytes: usize,
}

/// The body of a frame, and the bytes behind it.
pub type Split<'a> = (&'a [u8], &'a [u8]);

/// Splits the first frame off `bytes`, or gives `None` while it is incomplete.
#[inline]
pub fn split(bytes: &[u8], max_bytes: usize) -> Result<Option<Split<'_>>, FrameError> {
    let Some((prefix, rest)) = bytes.split_first_chunk::<PREFIX_BYTES>() else {
        return Ok(None);
    };
    let length = i32::from_be_bytes(*prefix);
    match usize::try_from(length) {
        Ok(size) if (1..=max_bytes).contains(&size) => Ok(rest.split_at_checked(size)),
        _ => Err(FrameError { length, max_bytes }),
    }
}

/// Appends `message` to `out` as one frame.
#[inline(always)]
pub fn put(out: &mut Vec<u8>, message: &impl Encode) {
    let start = out.len();
    out.extend_from_slice(&[0; PREFIX_BYTES]);
    message.encode(out);
    let length = wire_length(out.len() - start - PREFIX_BYTES);
    out[start..start + PREFIX_BYTES].copy_from_slice(&length.to_be_bytes());
}
