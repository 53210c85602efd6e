//! Content: stored once under a dense id, found by its hash, and verified when read.

use std::borrow::Cow;

use super::commits::Head;
use crate::{
    model::{Content, Error, Hash, Result},
    store::disk::{Table, Tables, Unpacker, lost, put_number},
};

/// Shorter content gains too little from compression to pay for it on every read.
const MIN_COMPRESSED_BYTES: usize = 640;
/// Canonical bytes start with a brace, so this cannot be mistaken for them.
const COMPRESSED: u8 = 0;

/// What erased content reads as. No version names it.
const BLANK: Hash = Hash([0; 32]);

/// The table of ids is keyed by this much of a hash, and the rest is compared in the content's.
fn start(hash: &Hash) -> &[u8] {
    &hash.0[..6]
}

fn altered(id: u64) -> Error {
    Error::damaged(format!("content {id} does not match its hash"))
}

/// The hash and canonical bytes of a stored value, verified.
pub fn verified(id: u64, stored: &[u8]) -> Result<(Hash, Cow<'_, [u8]>)> {
    if stored.is_empty() {
        return Ok((BLANK, b"{}".into()));
    }
    let (hash, rest) = stored.split_first_chunk().ok_or_else(|| altered(id))?;
    let bytes: Cow<[u8]> = match rest {
        [COMPRESSED, rest @ ..] => {
            lz4_flex::decompress_size_prepended(rest).map_err(|_| altered(id))?.into()
        }
        plain => plain.into(),
    };
    match Hash::of("content", &[&bytes]).0 == *hash {
        true => Ok((Hash(*hash), bytes)),
        false => Err(altered(id)),
    }
}

impl Tables {
    fn with_content<T>(&self, id: u64, read: impl FnMut(&[u8]) -> Result<T>) -> Result<T> {
        let found = self.with(Table::Content, &id.to_be_bytes(), read)?;
        found.ok_or_else(|| lost(format_args!("content {id}")))
    }

    /// Content, verified against its hash. Erased content is empty.
    pub fn content(&self, id: u64) -> Result<(Hash, Content)> {
        self.with_content(id, |stored| {
            let (hash, bytes) = verified(id, stored)?;
            let text = str::from_utf8(&bytes).map_err(|_| altered(id))?;
            Ok((hash, serde_json::from_str(text).map_err(|_| altered(id))?))
        })
    }

    pub fn content_hash(&self, id: u64) -> Result<Hash> {
        self.with_content(id, |stored| Ok(stored.first_chunk().map_or(BLANK, |hash| Hash(*hash))))
    }

    pub fn find_content(&self, hash: &Hash) -> Result<Option<u64>> {
        self.among(&self.get(Table::ContentIds, start(hash))?.unwrap_or_default(), hash)
    }

    fn among(&self, ids: &[u8], hash: &Hash) -> Result<Option<u64>> {
        let mut ids = Unpacker(ids);
        while let Some(id) = ids.number() {
            if self.content_hash(id)? == *hash {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    pub fn content_id(&self, hash: &Hash) -> Result<u64> {
        self.find_content(hash)?.ok_or_else(|| lost(format_args!("content {}", hash.short())))
    }

    /// Files `id` under `hash`, unless another id is there, which is then returned.
    pub fn file_content(&mut self, hash: &Hash, id: u64) -> Result<Option<u64>> {
        let mut ids = self.get(Table::ContentIds, start(hash))?.unwrap_or_default();
        let known = self.among(&ids, hash)?;
        if known.is_none() {
            put_number(&mut ids, id);
            self.put(Table::ContentIds, start(hash), ids);
        }
        Ok(known)
    }

    /// Stores canonical content unless it is there already. The caller writes `head` back.
    pub fn put_content(&mut self, head: &mut Head, hash: &Hash, bytes: &[u8]) -> Result<u64> {
        let id = head.contents;
        if let Some(known) = self.file_content(hash, id)? {
            return Ok(known);
        }
        // Room for the table's checksum.
        let mut stored = Vec::with_capacity(hash.0.len() + bytes.len() + 4);
        stored.extend(hash.0);
        let packed =
            (bytes.len() >= MIN_COMPRESSED_BYTES).then(|| lz4_flex::compress_prepend_size(bytes));
        match packed.filter(|packed| packed.len() * 10 < bytes.len() * 9) {
            Some(packed) => stored.extend([COMPRESSED].into_iter().chain(packed)),
            None => stored.extend_from_slice(bytes),
        }
        self.put(Table::Content, id.to_be_bytes(), stored);
        head.contents += 1;
        Ok(id)
    }
}
