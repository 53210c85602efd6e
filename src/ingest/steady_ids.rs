//! Keeps addresses steady from one edition of a source to the next.

use std::collections::{HashMap, HashSet};

use crate::model::{
    Edition, Paragraph,
    citation::{FORMER, parts},
};

/// How many letters of a paragraph's opening tell it from others.
const OPENING_LETTERS: usize = 60;

fn opening(paragraph: &Paragraph, letters: usize) -> String {
    let text = paragraph.content.text.as_deref().unwrap_or_default();
    text.chars().filter(|ch| ch.is_alphabetic()).take(letters).collect()
}

/// The id that a repeat repeats: `notes` for `notes-2`.
fn unrepeated(id: &str) -> &str {
    let is_count = |count: &str| count.len() < 5 && count.parse::<u16>().is_ok_and(|it| it > 1);
    id.rsplit_once('-').filter(|(_, count)| is_count(count)).map_or(id, |(base, _)| base)
}

/// Gives each repeat the id that it had in the edition before, wherever it now stands among its twins.
pub fn keep_repeats(edition: &mut Edition, before: &[Paragraph]) {
    let repeats: HashMap<&str, &str> =
        edition.repeats.iter().map(|(id, base)| (id.as_str(), base.as_str())).collect();
    let ids: HashSet<&str> = edition.paragraphs.iter().map(|it| it.id.as_str()).collect();
    // `61-2` may be an article of its own, but no heading is numbered so.
    let bases: HashSet<&str> = repeats.values().copied().collect();
    let mut groups: HashMap<&str, (Vec<&Paragraph>, Vec<&Paragraph>)> = HashMap::new();
    let earlier: HashSet<&str> = before.iter().map(|it| it.id.as_str()).collect();
    for old in before {
        let base = unrepeated(&old.id);
        let is_own = ids.contains(&*old.id) && !repeats.contains_key(&*old.id);
        let is_repeat = !is_own
            && earlier.contains(base)
            && (bases.contains(base) || !base.ends_with(char::is_numeric));
        groups.entry(if is_repeat { base } else { &old.id }).or_default().0.push(old);
    }
    // A provision with several dated texts is there once for each, and is no repeat.
    let mut seen = HashSet::new();
    for new in edition.paragraphs.iter().filter(|it| seen.insert(&it.id)) {
        groups.entry(repeats.get(&*new.id).copied().unwrap_or(&new.id)).or_default().1.push(new);
    }
    let mut renamed: HashMap<String, String> = HashMap::new();
    for (base, (mut old, mut new)) in groups {
        if old.is_empty() || old.len().max(new.len()) < 2 {
            continue;
        }
        let mut taken: HashSet<String> = old.iter().map(|it| it.id.clone()).collect();
        let likenesses: [fn(&Paragraph) -> String; 4] = [
            |it| format!("{:?} {}", it.parent, opening(it, usize::MAX)),
            |it| opening(it, usize::MAX),
            |it| format!("{:?}", it.parent),
            |_| String::new(),
        ];
        for likeness in likenesses {
            let mut twins: HashMap<String, Vec<&Paragraph>> = HashMap::new();
            old.iter().rev().for_each(|it| twins.entry(likeness(it)).or_default().push(it));
            new.retain(|it| {
                let twin = twins.get_mut(&likeness(it)).and_then(Vec::pop);
                renamed.extend(twin.map(|twin| (it.id.clone(), twin.id.clone())));
                twin.is_none()
            });
            let unmatched: HashSet<&str> =
                twins.values().flatten().map(|it| it.id.as_str()).collect();
            old.retain(|it| unmatched.contains(&*it.id));
        }
        let is_free = |id: &String| !ids.contains(&**id) || repeats.get(&**id) == Some(&base);
        let mut free = (2..)
            .map(|count| format!("{base}-{count}"))
            .filter(|id| is_free(id) && taken.insert(id.clone()));
        renamed.extend(new.into_iter().filter_map(|it| Some((it.id.clone(), free.next()?))));
    }
    renamed.retain(|old, new| old != new);
    rename(edition, renamed);
}

/// Spells each number as the edition before did, so that `1.2` stays when its markup makes it `1(2)`.
pub fn keep_spellings(edition: &mut Edition, before: &[Paragraph]) {
    let key = |it: &Paragraph| (parts(&it.id), it.parent.as_deref().map(parts));
    let old_ids: HashSet<&str> = before.iter().map(|it| it.id.as_str()).collect();
    let new_ids: HashSet<&str> = edition.paragraphs.iter().map(|it| it.id.as_str()).collect();
    let is_number =
        |it: &&Paragraph| it.id.starts_with(char::is_alphanumeric) && !it.id.contains(['-', '^']);
    let gone = before.iter().filter(is_number).filter(|it| !new_ids.contains(&*it.id));
    let gone: HashMap<_, _> = gone.map(|it| (key(it), &it.id)).collect();
    let new = edition.paragraphs.iter().filter(is_number).filter(|it| !old_ids.contains(&*it.id));
    let renamed = new.filter_map(|it| Some((it.id.clone(), gone.get(&key(it))?.to_string())));
    let renamed = renamed.collect();
    rename(edition, renamed);
}

/// Renames paragraphs, and those whose ids go on from theirs. Does nothing if two would collide.
fn rename(edition: &mut Edition, mut renamed: HashMap<String, String>) {
    if renamed.is_empty() {
        return;
    }
    let parents: HashMap<&str, &str> =
        edition.paragraphs.iter().filter_map(|it| Some((&*it.id, it.parent.as_deref()?))).collect();
    for Paragraph { id, .. } in &edition.paragraphs {
        let mut above = std::iter::successors(parents.get(&**id), |it| parents.get(**it)).take(64);
        let anchored = above.find_map(|outer| {
            Some((*outer, id.strip_prefix(outer).filter(|it| it.starts_with(['(', '.', '/']))?))
        });
        if let Some((anchor, new)) =
            anchored.and_then(|(outer, _)| Some((outer, renamed.get(outer)?)))
        {
            let own = renamed.get(id).unwrap_or(id).replacen(anchor, new, 1);
            renamed.insert(id.clone(), own);
        }
    }
    let new = |id: &String| renamed.get(id).unwrap_or(id).clone();
    let distinct = |ids: &mut dyn Iterator<Item = String>| HashSet::<String>::from_iter(ids).len();
    if distinct(&mut edition.paragraphs.iter().map(|it| new(&it.id)))
        < distinct(&mut edition.paragraphs.iter().map(|it| it.id.clone()))
    {
        return;
    }
    for paragraph in &mut edition.paragraphs {
        paragraph.id = new(&paragraph.id);
        paragraph.parent = paragraph.parent.as_ref().map(new);
    }
    for link in &mut edition.links {
        link.from = new(&link.from);
        link.to = new(&link.to);
    }
    if let Some(origin) = &mut edition.origin {
        origin.spots = origin.spots.iter().map(|(id, spot)| (new(id), *spot)).collect();
    }
}

/// Lets each paragraph answer to the addresses that it has had. If the edition `is_read_otherwise`
/// than the one before, that includes an id which is gone while its words are still there.
pub fn keep_former_ids(edition: &mut Edition, before: &[Paragraph], is_read_otherwise: bool) {
    let places: HashMap<String, usize> =
        edition.paragraphs.iter().zip(0..).map(|(it, at)| (it.id.clone(), at)).collect();
    let mut openings: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, paragraph) in edition.paragraphs.iter().enumerate().filter(|_| is_read_otherwise) {
        openings.entry(opening(paragraph, OPENING_LETTERS)).or_default().push(at);
        // A side heading may have joined it.
        let text = paragraph.content.text.as_deref().unwrap_or_default();
        for part in text.splitn(2, "\n\n").filter(|part| *part != text) {
            let letters = part.chars().filter(|ch| ch.is_alphabetic()).take(OPENING_LETTERS);
            openings.entry(letters.collect()).or_default().push(at);
        }
    }
    let mut moved: HashMap<&str, usize> = HashMap::new();
    for old in before {
        let by_words = || {
            let mut twins = openings.get(&opening(old, OPENING_LETTERS))?.clone();
            twins.dedup();
            let parent = old.parent.as_deref().and_then(|id| moved.get(id).or(places.get(id)));
            if twins.len() > 1 {
                twins.retain(|at| {
                    edition.paragraphs[*at].parent.as_ref()
                        == parent.map(|it| &edition.paragraphs[*it].id)
                });
            }
            twins.pop().filter(|_| twins.is_empty())
        };
        let Some(at) = places.get(&old.id).copied().or_else(by_words) else { continue };
        moved.insert(&old.id, at);
        let former =
            old.aliases.iter().filter_map(|it| it.strip_prefix(FORMER)).chain([old.id.as_str()]);
        let aliases =
            former.filter(|id| !places.contains_key(*id)).map(|id| format!("{FORMER}{id}"));
        edition.paragraphs[at].aliases.extend(aliases);
    }
}
