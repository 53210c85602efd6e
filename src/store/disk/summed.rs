//! Files that carry a checksum for each block, so that a read verifies only what it touches.
//!
//! The body is followed by the CRC-32 of each block, its own length, and a CRC-32 of those.

use std::{
    io::{self, Write},
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

const BLOCK_BYTES: usize = if cfg!(test) { 256 } else { 16 << 10 };

/// Passes bytes on, and adds their checksums at the end.
pub struct Summing<W> {
    pub out: W,
    length: usize,
    block: crc32fast::Hasher,
    sums: Vec<u8>,
}

impl<W: Write> Summing<W> {
    pub fn new(out: W) -> Self {
        Self { out, length: 0, block: crc32fast::Hasher::new(), sums: Vec::new() }
    }

    fn end_block(&mut self) {
        self.sums.extend(std::mem::take(&mut self.block).finalize().to_le_bytes());
    }

    /// Writes the checksums. Nothing may follow.
    pub fn finish(&mut self) -> io::Result<()> {
        if !self.length.is_multiple_of(BLOCK_BYTES) {
            self.end_block();
        }
        self.sums.extend((self.length as u64).to_le_bytes());
        self.sums.extend(crc32fast::hash(&self.sums).to_le_bytes());
        self.out.write_all(&self.sums)
    }
}

impl<W: Write> Write for Summing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = BLOCK_BYTES - self.length % BLOCK_BYTES;
        let written = self.out.write(&bytes[..bytes.len().min(room)])?;
        self.block.update(&bytes[..written]);
        self.length += written;
        if written == room {
            self.end_block();
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// The body of such a file.
pub struct Summed {
    file: Box<dyn AsRef<[u8]> + Send + Sync>,
    length: usize,
    /// For each block. Empty for bytes that were never in a file.
    verified: Vec<AtomicBool>,
}

impl Summed {
    /// None if its checksums are themselves damaged.
    pub fn open(file: impl AsRef<[u8]> + Send + Sync + 'static) -> Option<Self> {
        let (rest, sum) = file.as_ref().split_last_chunk()?;
        let length = usize::try_from(u64::from_le_bytes(*rest.last_chunk()?)).ok()?;
        let (sums, blocks) = (rest.get(length..)?, length.div_ceil(BLOCK_BYTES));
        let is_whole =
            sums.len() == blocks * 4 + 8 && crc32fast::hash(sums) == u32::from_le_bytes(*sum);
        let verified = (0..blocks).map(|_| AtomicBool::new(false)).collect();
        is_whole.then(|| Self { file: Box::new(file), length, verified })
    }

    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self { length: bytes.len(), file: Box::new(bytes), verified: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    /// None if the range is beyond the end, or damaged.
    #[inline]
    pub fn get(&self, range: Range<usize>) -> Option<&[u8]> {
        let (body, sums) = (*self.file).as_ref().split_at(self.length);
        let bytes = body.get(range.clone())?;
        for block in
            range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES).min(self.verified.len())
        {
            if !self.verified[block].load(Relaxed) {
                let sum = crc32fast::hash(body.chunks(BLOCK_BYTES).nth(block)?);
                (sums.as_chunks().0[block] == sum.to_le_bytes()).then_some(())?;
                self.verified[block].store(true, Relaxed);
            }
        }
        Some(bytes)
    }
}
