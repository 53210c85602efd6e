//! Which numbers open sections? Those that make sense in sequence.

use std::collections::{HashMap, HashSet};

use super::{
    number::{Kind, LETTERS, Number, SECTION_RANK, gap, settle_numerals},
    unit::{Form, Unit, is_title, leads_on},
};

/// How far back a clause looks for the one before it.
const LOOK_BACK: usize = 64;

/// Marks the units that open sections, and takes from headings any number that is not one.
pub fn find(units: &mut [Unit]) {
    check_headings(units);
    find_announced(units);
    find_decimal(units);
    join_titles(units);
    find_grouping_sections(units);
}

/// `10 Tips`, `J. Smith` and `SHA-256` are numbers only beside `9` or `10.1`, `I.` and `SHA-255`.
fn check_headings(units: &mut [Unit]) {
    let headings = units.iter_mut().filter(|unit| unit.section);
    let mut numbers: Vec<&mut Number> = headings.filter_map(|unit| unit.number.as_mut()).collect();
    settle_numerals(&mut numbers);
    let mut seen = HashSet::new();
    for number in numbers {
        if number.is_stopped_digit() {
            number.kind = Kind::Decimal;
        }
        seen.insert((number.kind.clone(), number.path[0]));
    }
    let numbers = units.iter().filter_map(|unit| unit.number.as_ref());
    let divided: HashSet<_> = numbers
        .filter(|number| number.path.len() > 1)
        .map(|number| (number.kind.clone(), number.path[0]))
        .collect();
    // An extract may hold a single section.
    let sole = units.iter().filter(|unit| unit.section).count() == 1;
    for unit in units.iter_mut().filter(|unit| unit.section) {
        unit.number.take_if(|number| {
            let evident = match &number.kind {
                Kind::Decimal => number.set_off || number.path.len() > 1 || sole,
                Kind::Marker(style) => style.bracketed,
                _ => false,
            };
            let (kind, place) = (&number.kind, number.path[0]);
            let mut near = (place.saturating_sub(2)..=place + 2).filter(|near| *near != place);
            let in_company = near.any(|near| seen.contains(&(kind.clone(), near)))
                || divided.contains(&(kind.clone(), place));
            !(evident || number.announced || number.is_first() || in_company)
        });
    }
}

/// Plain lines such as `Article 5`, `§ 7 Fristen` and `REQ-12: The pump shall stop.`
fn find_announced(units: &mut [Unit]) {
    let mut families: HashMap<Kind, Vec<(usize, Number)>> = HashMap::new();
    let mut doubtful = HashSet::new();
    for (at, unit) in units.iter().enumerate() {
        let Some(number) = &unit.number else { continue };
        let words = unit.words();
        let opens = is_title(words) && (number.set_off || !words.ends_with('.') || is_short(words))
            || (number.set_off || words.starts_with("(1)"))
                && !words.starts_with(char::is_lowercase);
        let wrapped = unit.text.starts_with(char::is_lowercase)
            || words.is_empty()
                && unit.text.ends_with('.')
                && at > 0
                && is_unfinished(&units[at - 1]);
        // `V2.3.1 Verify that…` and `Section 2.01 Meetings. They are…` need the company of others.
        let runs_on = !opens && number.announced && is_capitalised(words);
        let plain = unit.form == Form::Text && (opens || runs_on) && !wrapped;
        if plain && runs_on {
            doubtful.insert(at);
        }
        let named = number.announced || matches!(number.kind, Kind::Code(_));
        if named && (unit.section || unit.is_counted() || plain) {
            families.entry(number.kind.clone()).or_default().push((at, number.clone()));
        }
    }
    for family in families.values() {
        let marked = family.iter().filter(|(at, _)| units[*at].section);
        let marked: HashSet<&str> = marked.map(|(_, number)| number.value.as_str()).collect();
        let mut last: &[u32] = &[];
        for (place, (at, number)) in family.iter().enumerate() {
            let next = family.get(place + 1).map(|(_, next)| next.path.as_slice());
            let leads = next.and_then(|next| gap(&number.path, next));
            let fits = match gap(last, &number.path) {
                Some(0) if !last.is_empty() => true,
                _ if !number.announced || doubtful.contains(at) => leads == Some(0),
                // A stray mention lets the sequence go on from where it was.
                Some(_) => {
                    leads.is_some()
                        || next.is_none_or(|next| next == [1] || gap(last, next).is_none())
                }
                None => number.is_first() || number.is_annex() || leads == Some(0),
            };
            let unit = &mut units[*at];
            unit.section |= unit.is_counted() || fits && !marked.contains(number.value.as_str());
            if unit.section {
                last = &number.path;
            }
        }
    }
}

/// True for `The…` and `A…`, but not for the `GDPR…` that follows a reference.
fn is_capitalised(words: &str) -> bool {
    let mut letters = words.chars();
    letters.next().is_some_and(char::is_uppercase)
        && !letters.next().is_some_and(char::is_uppercase)
}

fn is_short(words: &str) -> bool {
    words.split_whitespace().nth(2).is_none()
}

fn is_unfinished(unit: &Unit) -> bool {
    !unit.section && !is_title(unit.words()) && unit.text.ends_with(char::is_alphabetic)
}

/// Plain lines such as `4.2 Keys` and `4.2.1 The CA shall…`, between each two known sections.
fn find_decimal(units: &mut [Unit]) {
    let mut known: Vec<usize> = (0..units.len())
        .filter(|&at| units[at].is_boundary() || units[at].section && units[at].number.is_some())
        .collect();
    known.push(units.len());
    for pair in known.windows(2) {
        let number = |at: usize| units.get(at).and_then(|unit| unit.number.as_ref());
        let (outer, next) = (number(pair[0]), number(pair[1]));
        let from = match outer {
            Some(outer) if matches!(outer.kind, Kind::Decimal | Kind::Provision(_)) => {
                &outer.path[..]
            }
            _ => &[],
        };
        let until =
            next.filter(|next| next.kind == Kind::Decimal && gap(from, &next.path).is_some());
        // Beneath an article, or a lettered heading, `1.` starts a list.
        let lists =
            outer.is_some_and(|outer| !matches!(outer.kind, Kind::Decimal | Kind::Division { .. }));
        let mut list = List { within_section: !from.is_empty(), next: None };
        let candidates: Vec<Candidate> = (pair[0] + 1..pair[1])
            .filter_map(|at| candidate(&units[..pair[1]], at, lists, list.takes(&units[at])))
            .filter(|candidate| {
                until.is_none_or(|until| gap(candidate.path, &until.path).is_some())
            })
            .collect();
        // `Chapter 3` may go on with `3.1`, and `Appendix B` with `B.1`.
        let own = outer.filter(|_| from.is_empty()).map(|outer| outer.path[0]);
        let mut starts = vec![from.to_vec()];
        starts.extend(own.into_iter().flat_map(|place| [vec![place], vec![LETTERS + place]]));
        for at in best_sequence(&starts, &candidates) {
            units[at].section = true;
            if let Some(number) = &mut units[at].number {
                number.kind = Kind::Decimal;
            }
        }
    }
    // What the format itself numbers `2.1` is a clause wherever it stands.
    for unit in units.iter_mut().filter(|unit| unit.is_counted()) {
        unit.section |= unit.number.as_ref().is_some_and(|number| number.kind == Kind::Decimal);
    }
}

/// Follows the lists that count `1.`, `2.` within a section.
struct List {
    within_section: bool,
    next: Option<u32>,
}

impl List {
    /// True if `unit` starts such a list, or goes on with one.
    fn takes(&mut self, unit: &Unit) -> bool {
        let Some(number) = &unit.number else { return false };
        let place = number.path[0];
        let taken = number.is_stopped_digit()
            && (number.is_first() && self.within_section || self.next == Some(place));
        if number.is_stopped_digit() || number.kind == Kind::Decimal {
            (self.within_section, self.next) = (place > 0, taken.then_some(place + 1));
        }
        taken
    }
}

struct Candidate<'a> {
    at: usize,
    path: &'a [u32],
    /// How much it looks like a section, taken alone.
    weight: i64,
}

fn candidate(units: &[Unit], at: usize, lists: bool, in_list: bool) -> Option<Candidate<'_>> {
    let unit = &units[at];
    let number = unit.number.as_ref().filter(|number| !number.announced)?;
    let words = unit.words();
    let weight = if number.kind == Kind::Decimal && !number.is_simple() {
        if unit.is_counted() {
            8
        } else if words.starts_with(char::is_lowercase) {
            // `2.5 million` is an amount, but `2.5 the goods;` may go on from a lead-in.
            (number.path.len() > 2 || leads_on(&units[at - 1].text)).then_some(3)?
        } else if words.contains(char::is_alphabetic) {
            4
        } else {
            1
        }
    } else if number.kind == Kind::Decimal || number.is_stopped_digit() {
        let outermost = matches!(unit.form, Form::Text | Form::Item { depth: 0, .. });
        let is_peer = |other: &Unit| {
            other
                .number
                .as_ref()
                .is_some_and(|other| other.kind == number.kind && other.is_simple())
        };
        let mut later =
            units[at + 1..].iter().take(LOOK_BACK).filter_map(|unit| unit.number.as_ref());
        let divided = later
            .find(|next| next.kind == Kind::Decimal || next.value == number.value)
            .is_some_and(|next| next.extends(number));
        let titled = is_title(words) && words.starts_with(char::is_alphabetic);
        let has_body = units.get(at + 1).is_some_and(|next| {
            !is_peer(next) && !next.section && (!unit.is_counted() || next.form == Form::Text)
        });
        let listed = is_peer(&units[at - 1]) || units[at - 1].text.ends_with(':');
        match () {
            _ if !outermost || lists || words.starts_with(char::is_lowercase) => return None,
            _ if divided => 4 + i64::from(titled) - i64::from(listed),
            _ if titled && has_body && !listed => 2 + i64::from(number.set_off),
            // A numbered paragraph is a section only in the company of others.
            _ if number.set_off && unit.form == Form::Text && !in_list => 1,
            _ => return None,
        }
    } else {
        return None;
    };
    Some(Candidate { at, path: &number.path, weight })
}

/// The rising sequence of candidates that weighs most, once each skipped number is paid for.
fn best_sequence(starts: &[Vec<u32>], candidates: &[Candidate]) -> Vec<usize> {
    let cost = |last: &[u32], next: &[u32]| {
        gap(last, next).map(|gap| match gap {
            0 => 0,
            1..=2 => 3,
            _ => 7,
        })
    };
    // For each candidate, the weight of the best sequence that ends with it, and the one before.
    let mut best: Vec<Option<(i64, Option<usize>)>> = Vec::with_capacity(candidates.len());
    let mut top: Option<(i64, usize)> = None;
    for (at, candidate) in candidates.iter().enumerate() {
        let fresh = starts.iter().filter_map(|start| Some((-cost(start, candidate.path)?, None)));
        let earlier = (at.saturating_sub(LOOK_BACK)..at).chain(top.map(|(_, top)| top));
        let continued = earlier.filter_map(|before| {
            Some((best[before]?.0 - cost(candidates[before].path, candidate.path)?, Some(before)))
        });
        let found =
            fresh.chain(continued).max().map(|(sum, before)| (sum + candidate.weight, before));
        if let Some((sum, _)) = found.filter(|(sum, _)| *sum > top.map_or(2, |(top, _)| top)) {
            top = Some((sum, at));
        }
        best.push(found);
    }
    let chosen = std::iter::successors(top.map(|(_, at)| at), |&at| best[at]?.1);
    let chosen: Vec<&Candidate> = chosen.map(|at| &candidates[at]).collect();
    let evident = chosen.iter().any(|candidate| candidate.weight > 1);
    chosen.iter().filter(|_| evident).map(|candidate| candidate.at).collect()
}

/// A heading straight after a bare `Article 5` is that article's title.
fn join_titles(units: &mut [Unit]) {
    for at in 1..units.len() {
        let before = &units[at - 1];
        let bare = before.section
            && before.words().is_empty()
            && before.number.as_ref().is_some_and(|number| number.announced);
        let unit = &mut units[at];
        if bare && unit.section && unit.number.is_none() {
            (unit.form, unit.section) = (Form::Text, false);
        }
    }
}

/// `Section 2` is a provision in some documents, and a group of articles in others.
fn find_grouping_sections(units: &mut [Unit]) {
    const SECTION: Kind = Kind::Provision("section");
    let sections = units.iter_mut().filter(|unit| unit.section);
    let mut numbers: Vec<&mut Number> = sections.filter_map(|unit| unit.number.as_mut()).collect();
    let is_article =
        |number: &Number| number.kind != SECTION && matches!(number.kind, Kind::Provision(_));
    let first = numbers.iter().position(|number| number.kind == SECTION);
    let all = numbers.iter().filter(|number| number.kind == SECTION).count();
    let grouping =
        numbers.windows(2).filter(|pair| pair[0].kind == SECTION && is_article(pair[1])).count();
    let opens_group =
        first.and_then(|at| numbers.get(at + 1)).is_some_and(|next| next.kind != SECTION);
    if opens_group && grouping * 3 > all * 2 {
        for number in numbers.iter_mut().filter(|number| number.kind == SECTION) {
            number.kind = Kind::Division { word: "section", rank: SECTION_RANK };
        }
    }
}
