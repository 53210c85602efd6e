//! The log's records as the file holds them: compressed in blocks. See `formats/log.md`.

use std::{ops::Range, sync::Arc};

use crate::{
    model::{
        Error, Hash, Record, Result,
        merkle::{self, SALT_BYTES},
    },
    store::disk::{Table, Tables, Unpacker, last_number, locked, lost, put_number, put_sized},
};

/// The kind that a record reads as once only its leaf is left.
pub const ERASED: &str = "erased";

/// A block ends once it holds this much. Reading one record unpacks its whole block.
const BLOCK_BYTES: usize = 16 << 10;

const LEAF_ONLY: u8 = 1;
const OWN_SALT: u8 = 2;
const CUT: u8 = 4;

const HEX_DIGITS: usize = 64;

type Seed = [u8; 32];
pub type Salt = [u8; SALT_BYTES];

/// A record as it was hashed, or all that an erasure left of it.
pub enum Logged {
    Kept { salt: Salt, bytes: Vec<u8> },
    Erased(Hash),
}

impl Logged {
    pub fn id(&self) -> Hash {
        match self {
            Self::Kept { salt, bytes } => merkle::leaf(salt, bytes),
            Self::Erased(leaf) => *leaf,
        }
    }
}

/// Whether these canonical bytes are a record of `kind` that has no links and no reads.
pub fn is_plain(bytes: &[u8], kind: &str) -> bool {
    let before =
        bytes.strip_suffix(b"\",\"version\":1}").and_then(|it| it.strip_suffix(kind.as_bytes()));
    before.is_some_and(|before| before.ends_with(b",\"kind\":\""))
}

/// Where the digits of the content's hash lie in a row or a paragraph.
pub fn content_digits(bytes: &[u8]) -> Option<Range<usize>> {
    const KEY: &[u8] = b"\"content\":\"";
    let start = bytes.windows(KEY.len()).position(|run| run == KEY)? + KEY.len();
    (start + HEX_DIGITS <= bytes.len()).then_some(start..start + HEX_DIGITS)
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    #[cfg(test)]
    if let Some(seeded) = crate::store::tests::seeded_bytes() {
        return Ok(seeded);
    }
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::unavailable(format!("no random numbers: {cause}")))?;
    Ok(bytes)
}

pub fn malformed_record(position: u64) -> Error {
    Error::damaged(format!("record {position} is malformed"))
}

fn derived_salt(seed: &Seed, position: u64) -> Salt {
    let hash = blake3::keyed_hash(seed, &position.to_be_bytes());
    std::array::from_fn(|at| hash.as_bytes()[at])
}

enum Item {
    /// `cut` is where a content's hash was taken out of the bytes, and that content's id.
    Kept {
        salt: Option<Salt>,
        cut: Option<(u64, u64)>,
        bytes: Range<usize>,
    },
    Erased(Hash),
}

pub struct Block {
    first: u64,
    seed: Seed,
    items: Vec<Item>,
    raw: Vec<u8>,
}

impl Block {
    pub fn read(key: &[u8], stored: &[u8]) -> Result<Self> {
        let first = last_number(key)?;
        Self::unpack(first, stored)
            .ok_or_else(|| Error::damaged(format!("the records from {first} are malformed")))
    }

    fn unpack(first: u64, stored: &[u8]) -> Option<Self> {
        let raw = lz4_flex::decompress_size_prepended(stored).ok()?;
        let (mut rest, mut items) = (Unpacker(&raw), Vec::new());
        let seed = rest.array()?;
        while let Some(tag) = rest.byte() {
            if tag == LEAF_ONLY {
                items.push(Item::Erased(Hash(rest.array()?)));
                continue;
            }
            let salt = if tag & OWN_SALT == 0 { None } else { Some(rest.array()?) };
            let cut = if tag & CUT == 0 { None } else { Some((rest.number()?, rest.number()?)) };
            let (length, end) = (rest.sized()?.len(), raw.len() - rest.0.len());
            items.push(Item::Kept { salt, cut, bytes: end - length..end });
        }
        Some(Self { first, seed, items, raw })
    }

    pub fn positions(&self) -> Range<u64> {
        self.first..self.first + self.items.len() as u64
    }

    /// Whether its last record closes a commit. No block goes on after one that does.
    pub fn closes(&self) -> bool {
        let commits = |bytes: &Range<usize>| is_plain(&self.raw[bytes.clone()], "commit");
        matches!(self.items.last(), Some(Item::Kept { bytes, .. }) if commits(bytes))
    }

    /// This block with only the leaves of some records. The seed would give their salts, so it goes.
    pub fn without(&self, tables: &Tables, erased: impl Fn(u64) -> bool) -> Result<Vec<u8>> {
        let mut out = BlockWriter::unseeded(self.first);
        for (position, item) in self.positions().zip(&self.items) {
            match item {
                Item::Kept { salt, cut, bytes } if !erased(position) => {
                    let salt = salt.unwrap_or_else(|| derived_salt(&self.seed, position));
                    out.item(Some(&salt), *cut, &[&self.raw[bytes.clone()]]);
                }
                _ => out.erased(self.logged(tables, position)?.id()),
            }
        }
        Ok(lz4_flex::compress_prepend_size(&out.raw))
    }

    fn logged(&self, tables: &Tables, position: u64) -> Result<Logged> {
        let (salt, cut, bytes) = match &self.items[(position - self.first) as usize] {
            Item::Erased(leaf) => return Ok(Logged::Erased(*leaf)),
            Item::Kept { salt, cut, bytes } => (salt, cut, &self.raw[bytes.clone()]),
        };
        let salt = salt.unwrap_or_else(|| derived_salt(&self.seed, position));
        let Some((at, id)) = *cut else { return Ok(Logged::Kept { salt, bytes: bytes.into() }) };

        let (before, after) =
            bytes.split_at_checked(at as usize).ok_or_else(|| malformed_record(position))?;
        let digits = blake3::Hash::from(tables.content_hash(id)?.0).to_hex();
        Ok(Logged::Kept { salt, bytes: [before, digits.as_bytes(), after].concat() })
    }
}

impl Tables {
    /// The block that holds `position`, or None past the end of the log.
    pub fn block_of(&self, position: u64) -> Result<Option<Arc<Block>>> {
        let holds = |block: &Arc<Block>| block.positions().contains(&position);
        let last = locked(&self.last_block).clone();
        if let Some(block) = last.and_then(|it| it.downcast().ok()).filter(holds) {
            return Ok(Some(block));
        }
        let stored = self.at_most(Table::Log, &position.to_be_bytes())?;
        let block = stored.map(|(key, stored)| Block::read(&key, &stored)).transpose()?;
        let block = block.map(Arc::new).filter(holds);
        *locked(&self.last_block) = block.clone().map(|it| it as _);
        Ok(block)
    }

    /// The record at `position`, with its id.
    pub fn record(&self, position: u64) -> Result<(Hash, Record)> {
        let logged = self.logged(position)?;
        let record = match &logged {
            Logged::Erased(_) => Record::new(ERASED, &()),
            Logged::Kept { bytes, .. } => {
                serde_json::from_slice(bytes).map_err(|_| malformed_record(position))?
            }
        };
        Ok((logged.id(), record))
    }

    pub fn logged(&self, position: u64) -> Result<Logged> {
        let block = self.block_of(position)?;
        block.ok_or_else(|| lost(format_args!("record {position}")))?.logged(self, position)
    }
}

/// Gathers records into blocks.
pub struct BlockWriter {
    positions: Range<u64>,
    seed: Seed,
    raw: Vec<u8>,
}

impl BlockWriter {
    /// For records that bring their own salts.
    pub fn unseeded(first: u64) -> Self {
        Self { positions: first..first, seed: Seed::default(), raw: Seed::default().into() }
    }

    /// Adds a new record, and returns its id. `content` is the id of the content that it names.
    pub fn add(&mut self, bytes: &[u8], content: Option<u64>) -> Result<Hash> {
        if self.positions.is_empty() {
            self.seed = random()?;
            self.raw = self.seed.into();
        }
        let id = merkle::leaf(&derived_salt(&self.seed, self.positions.end), bytes);
        self.kept(None, bytes, content);
        Ok(id)
    }

    /// A hash is a third of a row and does not compress, so the content's id stands in for it.
    pub fn kept(&mut self, salt: Option<&Salt>, bytes: &[u8], content: Option<u64>) {
        match content.and_then(|id| Some((content_digits(bytes)?, id))) {
            Some((Range { start, end }, id)) => {
                self.item(salt, Some((start as u64, id)), &[&bytes[..start], &bytes[end..]]);
            }
            None => self.item(salt, None, &[bytes]),
        }
    }

    pub fn erased(&mut self, leaf: Hash) {
        self.raw.push(LEAF_ONLY);
        self.raw.extend(leaf.0);
        self.positions.end += 1;
    }

    fn item(&mut self, salt: Option<&Salt>, cut: Option<(u64, u64)>, pieces: &[&[u8]]) {
        self.raw.push(salt.map_or(0, |_| OWN_SALT) | cut.map_or(0, |_| CUT));
        self.raw.extend(salt.into_iter().flatten());
        if let Some((at, id)) = cut {
            put_number(&mut self.raw, at);
            put_number(&mut self.raw, id);
        }
        put_sized(&mut self.raw, &pieces.concat());
        self.positions.end += 1;
    }

    /// Puts the block in `tables` if it is full, or if its last record `closes` a commit.
    pub fn flush(&mut self, tables: &mut Tables, closes: bool) -> Result<()> {
        if (closes || self.raw.len() >= BLOCK_BYTES) && !self.positions.is_empty() {
            let key = self.positions.start.to_be_bytes();
            tables.put(Table::Log, key, lz4_flex::compress_prepend_size(&self.raw));
            *self = Self::unseeded(self.positions.end);
        }
        tables.relieve()
    }
}
