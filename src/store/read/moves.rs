//! Finds the paragraphs that kept their words and changed their number.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    hash::BuildHasher,
};

use xxhash_rust::xxh3::xxh3_64;

use crate::model::{Hash, Passage};

/// The share of words that a reworded paragraph must keep to count as moved.
const MOVED: f64 = 0.8;
/// A paragraph that keeps this share at its own address was edited there, whatever else it is like.
const STAYED: f64 = 0.9;
/// Shorter texts are too alike for a near match to mean anything.
const MIN_WORDS: usize = 5;
/// Near matches are sought through each text's rarest words, which keeps the search linear.
const PROBES: usize = 6;
const MAX_CANDIDATES_PER_PROBE: usize = 50;

/// The distinct words of a text, in order. Each is its first bytes and a hash, which compare quickly.
type Words = Vec<u128>;

fn words(text: &str) -> Words {
    let number = |word: String| {
        let start = word.bytes().chain([0; 8]).take(8).fold(0, |all, it| all << 8 | u128::from(it));
        start << 64 | u128::from(xxh3_64(word.as_bytes()))
    };
    let words = text.split(|ch: char| !ch.is_alphanumeric()).filter(|word| !word.is_empty());
    distinct(words.map(str::to_lowercase).map(number).collect())
}

fn distinct(mut words: Vec<u128>) -> Words {
    words.sort_unstable();
    words.dedup();
    words
}

fn shared(one: &Words, other: &Words) -> usize {
    let mut rest = other.iter().peekable();
    let is_shared = |word: &&u128| {
        while rest.next_if(|it| it < word).is_some() {}
        rest.peek() == Some(word)
    };
    one.iter().filter(is_shared).count()
}

fn dice(one: &Words, other: &Words) -> f64 {
    2.0 * shared(one, other) as f64 / (one.len() + other.len()).max(1) as f64
}

/// The share of their distinct words that two texts have in common, from 0 to 1.
pub fn similarity(one: &str, other: &str) -> f64 {
    // Hashes stand in for the words, since a load asks this of every paragraph that it changes.
    let hashes = |text: &str| {
        let (text, hasher) = (text.to_lowercase(), foldhash::fast::FixedState::default());
        let words = text.split(|ch: char| !ch.is_alphanumeric()).filter(|word| !word.is_empty());
        let mut hashes =
            foldhash::HashSet::with_capacity_and_hasher(text.len() / 5, Default::default());
        hashes.extend(words.map(|word| hasher.hash_one(word)));
        hashes
    };
    let (one, other) = (hashes(one), hashes(other));
    2.0 * one.intersection(&other).count() as f64 / (one.len() + other.len()).max(1) as f64
}

/// Pairs of indexes into `before` and `after`, from those `left` unexplained on each side.
/// `in_place` are the pairs among them that share an address.
pub fn find(
    before: &[Passage],
    after: &[Passage],
    left: &(BTreeSet<usize>, BTreeSet<usize>),
    in_place: &[(usize, usize)],
) -> Vec<(usize, usize)> {
    let side = |passages: &[Passage], left: &BTreeSet<usize>| -> BTreeMap<usize, Words> {
        let text = |at: usize| passages[at].text.as_deref().unwrap_or_default();
        left.iter().map(|at| (*at, words(text(*at)))).collect()
    };
    let (mut old_words, mut new_words) = (side(before, &left.0), side(after, &left.1));
    // Values that trade places are changes, not moves: only text can move.
    old_words.retain(|_, words| !words.is_empty());
    new_words.retain(|_, words| !words.is_empty());

    let mut moves = same_wording(before, after, &old_words, &new_words);
    for (old, new) in &moves {
        old_words.remove(old);
        new_words.remove(new);
    }
    let (mut old_stay, mut new_stay) = (HashMap::new(), HashMap::new());
    for (old, new) in in_place {
        if let (Some(one), Some(other)) = (old_words.get(old), new_words.get(new)) {
            old_stay.insert(*old, dice(one, other));
            new_stay.insert(*new, dice(one, other));
        }
    }
    let mut near = near_matches(&old_words, &new_words);
    near.retain(|(score, old, new)| {
        let stays = [old_stay.get(old), new_stay.get(new)].into_iter().flatten();
        stays.into_iter().all(|stay| stay < score && *stay < STAYED)
    });
    near.sort_by(|one, other| other.0.total_cmp(&one.0));
    for (_, old, new) in near {
        if old_words.contains_key(&old) && new_words.remove(&new).is_some() {
            old_words.remove(&old);
            moves.push((old, new));
        }
    }
    moves
}

/// Texts that occur once on each side, and repeated ones whose parents match.
fn same_wording(
    before: &[Passage],
    after: &[Passage],
    old: &BTreeMap<usize, Words>,
    new: &BTreeMap<usize, Words>,
) -> Vec<(usize, usize)> {
    let wording = |passage: &Passage| passage.content().folded().hash();
    let mut news = HashMap::<Hash, Vec<usize>>::new();
    new.keys().for_each(|at| news.entry(wording(&after[*at])).or_default().push(*at));
    let olds: Vec<_> = old.keys().map(|at| (*at, wording(&before[*at]))).collect();
    let mut repeats = HashMap::<Hash, usize>::new();
    olds.iter().for_each(|(_, hash)| *repeats.entry(*hash).or_default() += 1);

    let (mut moves, mut renamed) = (Vec::new(), HashMap::new());
    // In document order, so that a parent's move is known before its children's.
    for (at, hash) in olds {
        let Some(candidates) = news.get_mut(&hash) else { continue };
        let parent = before[at].parent.as_deref();
        let parent = parent.map(|parent| renamed.get(parent).copied().unwrap_or(parent));
        let sibling = |new: &usize| after[*new].parent.as_deref() == parent;
        let unique = repeats[&hash] == 1 && candidates.len() == 1;
        let nearby = candidates.iter().take(MAX_CANDIDATES_PER_PROBE).position(sibling);
        if let Some(index) = nearby.or(unique.then_some(0)) {
            let new = candidates.remove(index);
            renamed.insert(before[at].address.key(), after[new].address.key());
            moves.push((at, new));
        }
    }
    moves
}

fn near_matches(
    old: &BTreeMap<usize, Words>,
    new: &BTreeMap<usize, Words>,
) -> Vec<(f64, usize, usize)> {
    let holders = holders(new);
    let mut matches = Vec::new();
    for (at, words) in old.iter().filter(|(_, words)| words.len() >= MIN_WORDS) {
        let scored = candidates(words, &holders)
            .into_iter()
            .map(|other| (dice(words, &new[&other]), *at, other));
        matches.extend(scored.filter(|(score, ..)| *score >= MOVED));
    }
    matches
}

/// A paragraph went where most of those beneath it did, whatever became of its own words.
pub fn by_children(
    before: &[Passage],
    after: &[Passage],
    left: &(BTreeSet<usize>, BTreeSet<usize>),
    pairs: &BTreeSet<(usize, usize)>,
) -> Vec<(usize, usize)> {
    let places = |passages: &'_ [Passage], left: &BTreeSet<usize>| -> HashMap<String, usize> {
        left.iter().map(|at| (passages[*at].address.key().into(), *at)).collect()
    };
    let old_places = places(before, &left.0);
    let new_places = places(after, &left.1);
    let mut children = HashMap::<usize, usize>::new();
    for parent in before.iter().filter_map(|it| old_places.get(it.parent.as_ref()?)) {
        *children.entry(*parent).or_default() += 1;
    }
    let mut votes = BTreeMap::<(usize, usize), usize>::new();
    for (old, new) in pairs {
        let old = before[*old].parent.as_ref().and_then(|id| old_places.get(id));
        let new = after[*new].parent.as_ref().and_then(|id| new_places.get(id));
        if let Some((old, new)) = old.zip(new) {
            *votes.entry((*old, *new)).or_default() += 1;
        }
    }
    let is_most = |((old, _), count): &((usize, usize), usize)| count * 2 > children[old];
    votes.into_iter().filter(is_most).map(|(pair, _)| pair).collect()
}

/// Texts whose words are, nearly all and nearly only, those of several on the other side.
pub fn splits_and_merges(
    before: &[Passage],
    after: &[Passage],
    left: &(BTreeSet<usize>, BTreeSet<usize>),
) -> Vec<(usize, usize)> {
    let side = |passages: &[Passage], left: &BTreeSet<usize>| -> BTreeMap<usize, Words> {
        let all =
            left.iter().map(|at| (*at, words(passages[*at].text.as_deref().unwrap_or_default())));
        all.filter(|(_, words)| words.len() >= MIN_WORDS).collect()
    };
    let old = side(before, &left.0);
    let new = side(after, &left.1);
    let mut pairs = parted(&old, &new);
    pairs.extend(parted(&new, &old).into_iter().map(|(whole, part)| (part, whole)));
    pairs
}

/// Pairs of one of `wholes` and one of the `parts` that make it up.
fn parted(wholes: &BTreeMap<usize, Words>, parts: &BTreeMap<usize, Words>) -> Vec<(usize, usize)> {
    let share = |part: &Words, whole: &Words| shared(part, whole) as f64 / part.len() as f64;
    let mut found = BTreeMap::<usize, Vec<usize>>::new();
    let holders = holders(wholes);
    for (at, part) in parts {
        let holding =
            candidates(part, &holders).into_iter().filter(|it| share(part, &wholes[it]) >= STAYED);
        if let [whole] = Vec::from_iter(holding)[..] {
            found.entry(whole).or_default().push(*at);
        }
    }
    found.retain(|whole, own| {
        let together = distinct(own.iter().flat_map(|it| &parts[it]).copied().collect());
        share(&wholes[whole], &together) >= STAYED
            && own.iter().all(|it| share(&wholes[whole], &parts[it]) < STAYED)
    });
    found
        .into_iter()
        .flat_map(|(whole, own)| own.into_iter().map(move |part| (whole, part)))
        .collect()
}

/// The texts that hold each word.
fn holders(texts: &BTreeMap<usize, Words>) -> HashMap<u128, Vec<usize>> {
    let mut holders = HashMap::<u128, Vec<usize>>::new();
    for (at, words) in texts.iter().filter(|(_, words)| words.len() >= MIN_WORDS) {
        words.iter().for_each(|word| holders.entry(*word).or_default().push(*at));
    }
    holders
}

/// The texts that share one of the rarest of these words.
fn candidates(words: &Words, holders: &HashMap<u128, Vec<usize>>) -> BTreeSet<usize> {
    let mut lists: Vec<_> = words.iter().filter_map(|word| holders.get(word)).collect();
    lists.sort_by_key(|list| list.len());
    lists
        .into_iter()
        .take(PROBES)
        .flat_map(|list| list.iter().take(MAX_CANDIDATES_PER_PROBE))
        .copied()
        .collect()
}
