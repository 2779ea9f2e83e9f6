//! The two ways in which Apache may pack a snapshot: gzip, and snappy-java's stream format.

use std::io::{self, Cursor, Read, Write};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use crate::config::Compression;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// The magic, the format's version, and the oldest version that can read it.
const SNAPPY_HEADER: &[u8; 16] = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01";
/// Apache's blocks hold 32 KiB, as do zoolet's.
const SNAPPY_BLOCK_BYTES: usize = 32 << 10;
const SNAPPY_BLOCK_BYTES_MAX: usize = 4 << 20;

/// Goes by the first bytes, so that a snapshot can be read under any name.
pub(super) fn unpack<'a>(mut source: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut head = Vec::new();
    source.by_ref().take(SNAPPY_HEADER.len() as u64).read_to_end(&mut head)?;
    Ok(if head.starts_with(&SNAPPY_HEADER[..8]) {
        Box::new(SnappyReader { source, block: Cursor::default() })
    } else if head.starts_with(GZIP_MAGIC) {
        Box::new(GzDecoder::new(Cursor::new(head).chain(source)))
    } else {
        Box::new(Cursor::new(head).chain(source))
    })
}

/// Packs what `content` writes into `out`.
pub fn pack(
    compression: Compression,
    out: &mut dyn Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    match compression {
        Compression::None => content(out),
        Compression::Gzip => {
            let mut encoder = GzEncoder::new(out, flate2::Compression::fast());
            content(&mut encoder)?;
            encoder.try_finish()
        }
        Compression::Snappy => {
            out.write_all(SNAPPY_HEADER)?;
            content(&mut SnappyWriter { out, encoder: snap::raw::Encoder::new() })
        }
    }
}

struct SnappyReader<R> {
    source: R,
    block: Cursor<Vec<u8>>,
}

impl<R: Read> SnappyReader<R> {
    /// Returns false at the end of the stream.
    fn next_block(&mut self) -> io::Result<bool> {
        let mut packed = Vec::new();
        self.source.by_ref().take(4).read_to_end(&mut packed)?;
        let Some(length) = packed.first_chunk().copied().map(u32::from_be_bytes) else {
            return Ok(false);
        };
        packed.clear();
        let length = u64::from(length).min(SNAPPY_BLOCK_BYTES_MAX as u64);
        self.source.by_ref().take(length).read_to_end(&mut packed)?;
        if snap::raw::decompress_len(&packed)? > SNAPPY_BLOCK_BYTES_MAX {
            return Err(io::Error::other("a snappy block is too large"));
        }
        self.block = Cursor::new(snap::raw::Decoder::new().decompress_vec(&packed)?);
        Ok(true)
    }
}

impl<R: Read> Read for SnappyReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64 && self.next_block()? {}
        self.block.read(buffer)
    }
}

/// Makes a block of each write, so it wants large ones.
struct SnappyWriter<'a> {
    out: &'a mut dyn Write,
    encoder: snap::raw::Encoder,
}

impl Write for SnappyWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let block = &bytes[..bytes.len().min(SNAPPY_BLOCK_BYTES)];
        let packed = self.encoder.compress_vec(block)?;
        self.out.write_all(&(packed.len() as u32).to_be_bytes())?;
        self.out.write_all(&packed)?;
        Ok(block.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
