//! The collection that one view shows at one valid time, and each term's postings within it.

use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;

use super::{
    analyser::Analyser, bitmap::Bitmap, index, language::Language, parsed_query::Stems,
    postings::Postings, schema::broken, word_order::WordOrder,
};
use crate::{
    model::{Instant, ReadMethod, Result, ScorerVersion},
    store::{Census, View, locked},
};

/// BM25's `k1` and `b`.
fn constants(scorer: ScorerVersion) -> (f64, f64) {
    if scorer == ScorerVersion::Bm25 { (1.2, 0.75) } else { (0.7, 0.85) }
}

/// A corpus keeps the lists of terms that this many of its documents hold. They cost the most.
const MIN_DOCUMENTS_KEPT: usize = if cfg!(test) { 3 } else { 64 };
const REPEAT_SHARE: f64 = 0.5;
/// About 100 MB.
const MAX_POSTINGS_KEPT: usize = 8_000_000;
/// A list that holds one document in this many gets a bitmap, to be looked into at once.
const DENSE: usize = if cfg!(test) { 2 } else { 128 };

/// The documents that hold one term. A document is a distinct visible content.
#[derive(Default)]
pub struct List {
    /// Ascending.
    pub documents: Vec<u32>,
    counts: Vec<u32>,
    /// Close to each one's BM25 weight, for telling which are worth scoring exactly.
    pub weights: Vec<f32>,
    pub greatest_weight: f32,
    pub bitmap: Option<Bitmap>,
    /// How many passages hold the term.
    pub holders: u64,
    /// How often a document that holds it does so, on average.
    repeats: f64,
}

impl List {
    #[inline]
    pub fn place(&self, document: u32) -> Option<usize> {
        match &self.bitmap {
            Some(bitmap) => bitmap.rank(document).map(|place| place as usize),
            None => self.documents.binary_search(&document).ok(),
        }
    }
}

pub struct Corpus {
    pub valid: Instant,
    pub method: ReadMethod,
    pub k1: f64,
    b: f64,
    /// Those that a text of any view may be in. No score depends on the others that it lists.
    pub languages: Vec<Language>,
    pub census: Census,
    postings: Arc<Postings>,
    /// The visible contents. A document's number is its content's rank here.
    visible: Bitmap,
    contents: OnceLock<Vec<u32>>,
    /// Contents from this one on are not taken from the index.
    covered: u32,
    unindexed: HashMap<String, Vec<(u32, u32)>>,
    unindexed_orders: HashMap<u32, WordOrder>,
    /// For each document, its length and one passage that holds it.
    lengths: Vec<u32>,
    holder: Vec<u32>,
    /// Each further passage that holds a document, sorted by that document.
    copies: Vec<(u32, u32)>,
    /// How many passages have any term, and their mean length.
    count: f64,
    mean_length: f64,
    lists: Mutex<(HashMap<Stems, Arc<List>>, usize)>,
    /// Arrays of zeros, one for each document, that queries have given back.
    pub scratch: Mutex<Vec<Vec<f32>>>,
}

impl Corpus {
    pub fn build(view: &View, valid: Instant) -> Result<Self> {
        let version = view.read_method().analyser;
        let postings = index::postings(view)?;
        let census = index::census(view, valid)?;
        // Content of an imagined commit has ids that a real one may since have taken.
        let covered = postings.count().min(view.stored_content_count()?) as u32;
        let visible =
            Bitmap::new(view.content_count()? as usize, census.passages().map(|(_, id)| id));
        let (mut holder, mut copies) = (vec![u32::MAX; visible.len()], Vec::new());
        for (passage, content) in census.passages() {
            let document = visible.rank(content).ok_or_else(broken)?;
            match &mut holder[document as usize] {
                first @ &mut u32::MAX => *first = passage,
                _ => copies.push((document, passage)),
            }
        }
        copies.sort_unstable();

        // Each starts as its content's id.
        let mut lengths = visible.members();
        let indexed = lengths.partition_point(|id| *id < covered);
        postings.measure(&mut lengths[..indexed])?;
        let mut unindexed = HashMap::<_, Vec<_>>::default();
        let mut unindexed_orders = HashMap::default();
        let mut analyser = Analyser::new(version);
        for (document, slot) in (indexed as u32..).zip(&mut lengths[indexed..]) {
            let analysed = analyser.content(&view.content((*slot).into())?.1);
            *slot = analysed.words.len() as u32;
            let mut terms = Vec::from_iter(
                analyser.spelt(&analysed.words).chain(analyser.spelt(&analysed.codes)),
            );
            terms.sort_unstable();
            for run in terms.chunk_by(|one, other| one == other) {
                unindexed.entry(run[0].to_string()).or_default().push((document, run.len() as u32));
            }
            unindexed_orders.insert(document, analysed.order);
        }
        let again = copies.iter().map(|(document, _)| &lengths[*document as usize]);
        let tally =
            |(count, sum), length: &u32| (count + u64::from(*length > 0), sum + u64::from(*length));
        let (count, sum) = lengths.iter().chain(again).fold((0, 0), tally);
        let (count, mean_length) = (count as f64, sum as f64 / count as f64);
        let (lists, scratch) = Default::default();
        let mut languages = Vec::new();
        for (at, language) in Language::known_to(version).iter().enumerate() {
            let mark = language.mark();
            let is_marked = at > 0 && Language::known_to(version).len() == Language::ALL.len();
            languages.extend(
                (!is_marked || unindexed.contains_key(&mark) || postings.has(&mark)?)
                    .then_some(*language),
            );
        }
        let (k1, b) = constants(view.read_method().scorer);
        Ok(Self {
            valid,
            method: view.read_method(),
            k1,
            b,
            languages,
            contents: OnceLock::new(),
            unindexed_orders,
            census,
            postings,
            visible,
            covered,
            unindexed,
            lengths,
            holder,
            copies,
            count,
            mean_length,
            lists,
            scratch,
        })
    }

    pub fn documents(&self) -> usize {
        self.lengths.len()
    }

    pub fn document_of(&self, passage: u32) -> Option<u32> {
        self.visible.rank(self.census.content(passage)?)
    }

    pub fn passages_of(&self, document: u32) -> impl Iterator<Item = u32> {
        let copies = &self.copies[self.copies.partition_point(|(other, _)| *other < document)..];
        let copies = copies.iter().take_while(move |(other, _)| *other == document);
        [self.holder[document as usize]].into_iter().chain(copies.map(|(_, passage)| *passage))
    }

    pub fn idf(&self, holders: u64) -> f64 {
        let holders = holders as f64;
        libm::log(1.0 + (self.count - holders + 0.5) / (holders + 0.5))
    }

    /// What a term is worth. A word that texts repeat is a subject of theirs, and not just a turn of phrase.
    pub fn worth(&self, list: &List) -> f64 {
        match self.method.scorer {
            ScorerVersion::Bm25 => self.idf(list.holders),
            _ => self.idf(list.holders) * (1.0 + REPEAT_SHARE * libm::log(list.repeats.max(1.0))),
        }
    }

    /// The exact BM25 weight of a term in a document, if it holds it.
    #[inline]
    pub fn weight(&self, list: &List, document: u32) -> Option<f64> {
        Some(self.saturated(list.counts[list.place(document)?], document))
    }

    /// The BM25 weight of something that a document holds `count` times.
    #[inline]
    pub fn saturated(&self, count: u32, document: u32) -> f64 {
        let Self { k1, b, .. } = *self;
        let frequency = f64::from(count);
        let norm =
            k1 * (1.0 - b + b * f64::from(self.lengths[document as usize]) / self.mean_length);
        frequency * (k1 + 1.0) / (frequency + norm)
    }

    pub fn content_of(&self, document: u32) -> Result<u32> {
        self.census.content(self.holder[document as usize]).ok_or_else(broken)
    }

    /// That of each document.
    pub fn contents(&self) -> &[u32] {
        self.contents.get_or_init(|| self.visible.members())
    }

    pub fn order(&self, document: u32, into: &mut WordOrder) -> Result<()> {
        match self.unindexed_orders.get(&document) {
            Some(order) => into.clone_from(order),
            None => self.postings.order(self.content_of(document)?, into)?,
        }
        Ok(())
    }

    /// Calls `found` with every visible term, and with others.
    pub fn each_term(&self, mut found: impl FnMut(&str)) -> Result<()> {
        self.unindexed.keys().for_each(|term| found(term));
        self.postings.each_term(found)
    }

    /// False if no document holds `term`, which is quicker to tell than its list.
    pub fn may_have(&self, term: &str) -> Result<bool> {
        Ok(self.unindexed.contains_key(term) || self.postings.has(term)?)
    }

    /// The contents of the first few passages in a list, by address.
    pub fn first_holders(&self, list: &List, count: usize) -> Result<Vec<u32>> {
        let passages = list.documents.iter().flat_map(|document| self.passages_of(*document));
        let mut named =
            passages.map(|it| Ok((self.census.address(it)?, it))).collect::<Result<Vec<_>>>()?;
        named.sort_unstable();
        named
            .into_iter()
            .take(count)
            .map(|(_, it)| self.census.content(it).ok_or_else(broken))
            .collect()
    }

    pub fn list(&self, sought: &Stems) -> Result<Arc<List>> {
        if let Some(list) = locked(&self.lists).0.get(sought) {
            return Ok(list.clone());
        }
        let list = Arc::new(self.read_list(sought)?);
        if list.documents.len() >= MIN_DOCUMENTS_KEPT {
            let (lists, postings) = &mut *locked(&self.lists);
            if *postings > MAX_POSTINGS_KEPT {
                (*lists, *postings) = Default::default();
            }
            *postings += list.documents.len();
            lists.insert(sought.clone(), list.clone());
        }
        Ok(list)
    }

    fn read_list(&self, sought: &Stems) -> Result<List> {
        // A block holds 128 postings.
        let (mut documents, mut counts, mut sifted) = (Vec::new(), Vec::new(), [(0, 0); 256]);
        for (_, term) in
            sought.iter().enumerate().filter(|(at, term)| !sought[..*at].contains(term))
        {
            self.postings.holders(term, |base, contents, frequencies| {
                let (end, mut kept) = (self.covered.saturating_sub(base), 0u8);
                // Most are out of view, and which is hard to predict, so they are sifted without a branch.
                for (content, frequency) in
                    contents[..contents.partition_point(|it| *it < end)].iter().zip(frequencies)
                {
                    let content = base.wrapping_add(*content);
                    sifted[usize::from(kept)] = (content, *frequency);
                    kept += u8::from(self.visible.has(content));
                }
                let sifted = &sifted[..usize::from(kept)];
                documents
                    .extend(sifted.iter().map(|it| self.visible.rank(it.0).unwrap_or_default()));
                counts.extend(sifted.iter().map(|it| it.1));
            })?;
            for (document, count) in self.unindexed.get(term).into_iter().flatten() {
                documents.push(*document);
                counts.push(*count);
            }
        }
        if !documents.is_sorted() {
            let mut pairs = Vec::from_iter(documents.into_iter().zip(counts));
            pairs.sort();
            (documents, counts) = pairs.into_iter().unzip();
        }
        let (base, slope) =
            ((self.k1 * (1.0 - self.b)) as f32, (self.k1 * self.b / self.mean_length) as f32);
        let weights = Vec::from_iter(documents.iter().zip(&counts).map(|(document, count)| {
            let (frequency, length) = (*count as f32, self.lengths[*document as usize] as f32);
            frequency * (self.k1 + 1.0) as f32 / (frequency + base + slope * length)
        }));
        // Positive floats order as their bits do, which compare faster.
        let greatest_weight =
            f32::from_bits(weights.iter().map(|it| it.to_bits()).max().unwrap_or(0));
        let is_dense = documents.len() * DENSE >= self.documents();
        let bitmap = is_dense.then(|| Bitmap::new(self.documents(), documents.iter().copied()));
        let repeats =
            counts.iter().map(|it| u64::from(*it)).sum::<u64>() as f64 / counts.len().max(1) as f64;
        let mut list =
            List { documents, counts, weights, greatest_weight, bitmap, holders: 0, repeats };
        let copies = match list.bitmap.is_some() || self.copies.len() < list.documents.len() {
            true => {
                self.copies.iter().filter(|(document, _)| list.place(*document).is_some()).count()
            }
            false => list.documents.iter().map(|it| self.passages_of(*it).count() - 1).sum(),
        };
        list.holders = (list.documents.len() + copies) as u64;
        Ok(list)
    }
}
