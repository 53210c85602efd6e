//! Turning a run of contents into segments of the index.
//!
//! The postings are gathered here and handed to tantivy's serialiser. Its own indexer would look
//! every term up a second time, which took three times as long.

use std::ops::Range;

use tantivy::{
    Directory, Index, SegmentMeta, TantivyDocument,
    index::SegmentComponent,
    indexer::{AddOperation, SegmentWriter},
    postings::InvertedIndexSerializer,
};

use super::{
    analyser::Analyser,
    schema::{ID, LENGTH, ORDER, TERMS, guarded},
    word_order::WordOrder,
};
use crate::{
    model::{AnalyserVersion, Result},
    store::{Unpacker, View, put_number},
};

/// A segment ends at about this much memory, counting a posting as 3 bytes and a term as 200.
const SEGMENT_BYTES: usize = if cfg!(test) { 16 << 10 } else { 80 << 20 };

/// The postings of one term.
#[derive(Default)]
struct Holders {
    /// For each but the last: how far it lies from the one before, and its frequency.
    packed: Vec<u8>,
    count: u32,
    last: u32,
    gap: u32,
    frequency: u32,
}

impl Holders {
    /// Says whether the document is new to the term.
    #[inline]
    fn note(&mut self, document: u32) -> bool {
        let is_new = self.count == 0 || self.last != document;
        if is_new {
            self.pack();
            (self.gap, self.last, self.count) = (document - self.last, document, self.count + 1);
        }
        self.frequency += 1;
        is_new
    }

    #[inline]
    fn pack(&mut self) {
        if self.frequency > 0 {
            // Most terms come once, which takes one bit to say.
            put_number(&mut self.packed, u64::from(self.gap) << 1 | u64::from(self.frequency > 1));
        }
        if self.frequency > 1 {
            put_number(&mut self.packed, self.frequency.into());
        }
        self.frequency = 0;
    }
}

struct Gathered {
    analyser: Analyser,
    /// By the analyser's number for each term.
    holders: Vec<Holders>,
    lengths: Vec<u32>,
    orders: Vec<WordOrder>,
    postings: usize,
}

/// Writes segments that hold `contents`. They are not yet part of the index.
pub fn write(
    index: &Index,
    (view, version): (&View, AnalyserVersion),
    mut contents: Range<u64>,
) -> Result<Vec<SegmentMeta>> {
    let mut segments = Vec::new();
    while !contents.is_empty() {
        let first = contents.start;
        let mut gathered = Gathered {
            analyser: Analyser::new(version),
            orders: Vec::new(),
            holders: Vec::new(),
            lengths: Vec::new(),
            postings: 0,
        };
        while gathered.postings * 3 + gathered.holders.len() * 200 < SEGMENT_BYTES
            && let Some(id) = contents.next()
        {
            let Gathered { analyser, holders, lengths, orders, postings } = &mut gathered;
            let analysed = analyser.content(&view.content(id)?.1);
            holders.resize_with(analyser.terms().len(), Holders::default);
            for term in analysed.words.iter().chain(&analysed.codes) {
                *postings += usize::from(holders[*term as usize].note(lengths.len() as u32));
            }
            lengths.push(analysed.words.len() as u32);
            // It is held twice by the time that it is written.
            *postings += analysed.order.words().len() * 2;
            orders.push(analysed.order);
        }
        segments.push(guarded(|| gathered.write(index, first))?);
    }
    Ok(segments)
}

impl Gathered {
    fn write(self, index: &Index, first: u64) -> tantivy::Result<SegmentMeta> {
        // tantivy writes the columns, and empty postings, which are then replaced.
        let segment = index.new_segment();
        let mut writer = SegmentWriter::for_segment(15 << 20, segment.clone())?;
        for ((id, length), order) in (first..).zip(&self.lengths).zip(self.orders) {
            let mut document = TantivyDocument::with_capacity(16);
            document.add_u64(ID, id);
            document.add_u64(LENGTH, (*length).into());
            order.packed().for_each(|four| document.add_u64(ORDER, four));
            writer.add_document(AddOperation { opstamp: 0, document })?;
        }
        writer.finalize()?;
        for part in
            [SegmentComponent::Terms, SegmentComponent::Postings, SegmentComponent::Positions]
        {
            index
                .directory()
                .delete(&segment.relative_path(part))
                .map_err(std::io::Error::other)?;
        }

        let mut serialiser = InvertedIndexSerializer::open(&segment)?;
        let total = self.lengths.iter().copied().map(u64::from).sum();
        let mut field = serialiser.new_field(TERMS, total, None)?;
        let mut terms = Vec::from_iter(self.analyser.terms().iter().zip(self.holders));
        terms.sort_unstable_by_key(|(term, _)| *term);
        for (term, mut holders) in terms.into_iter().filter(|(_, holders)| holders.count > 0) {
            holders.pack();
            field.new_term(term.as_bytes(), holders.count, true)?;
            let (mut packed, mut document) = (Unpacker(&holders.packed), 0);
            while let Some(gap) = packed.number() {
                document += (gap >> 1) as u32;
                let frequency = if gap & 1 == 1 { packed.number().unwrap_or(1) } else { 1 };
                field.write_doc(document, frequency as u32, &[]);
            }
            field.close_term()?;
        }
        field.close()?;
        serialiser.close()?;
        Ok(segment.with_max_doc(self.lengths.len() as u32).meta().clone())
    }
}
