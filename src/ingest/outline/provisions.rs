//! The marks that were chosen, as a tree.

use std::collections::{HashMap, HashSet};

use super::{
    candidates::{Candidate, Position},
    costs::Link,
    fit::Choice,
    marks::Mark,
    unit::{Form, Unit, is_title},
};

/// What kind of id a provision gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The word stays in the id: `chapter-IV`.
    Group(&'static str),
    /// The number is the id: `37`, `4.2`.
    Section,
    /// The number follows its parent's id in brackets: `37(1)`.
    Item,
}

/// A unit that opens with a number.
#[derive(Clone, Debug)]
pub struct Provision {
    pub unit: usize,
    pub mark: Mark,
    pub parent: Option<usize>,
    /// As `Choice` has it, but naming provisions.
    pub link: Link,
    /// The first provision of its sequence.
    pub first: usize,
    /// The annex that it lies in.
    pub annex: Option<usize>,
    /// The bytes of text in and beneath it.
    pub size: usize,
    /// Whether it and all beneath it are titles with no text.
    pub is_hollow: bool,
    pub role: Role,
    /// Whether its number means nothing without what it lies in, as where each Part counts afresh.
    pub is_scoped: bool,
    /// The unit before it, if that is its title.
    pub side_heading: Option<usize>,
}

/// The units, cut so that each chosen mark opens one, and the provisions among them.
pub fn apply(
    units: Vec<Unit>,
    candidates: &[Candidate],
    choices: &[Choice],
) -> (Vec<Unit>, Vec<Provision>) {
    let mut cut: Vec<Unit> = Vec::with_capacity(units.len());
    let mut provisions: Vec<Provision> = Vec::with_capacity(choices.len());
    let mut numbers: HashMap<usize, usize> = HashMap::new();
    let mut choices = choices.iter().peekable();
    for (at, mut unit) in units.into_iter().enumerate() {
        let text = std::mem::take(&mut unit.text);
        let mut from = 0;
        // The form stays with the first mark, or with the last of a stacked heading.
        let mut next = unit.clone();
        while let Some(choice) = choices.next_if(|it| candidates[it.candidate].unit == at) {
            let candidate = &candidates[choice.candidate];
            if candidate.start > from {
                cut.push(Unit { text: text[from..candidate.start].trim_end().into(), ..next });
                let form = match unit.form {
                    Form::Heading(level) if candidate.position == Position::Stacked => {
                        Form::Heading(level)
                    }
                    _ => unit.depth().map_or(Form::Text, Form::More),
                };
                let enclosed = unit.enclosed + u8::from(unit.is_stated);
                next = Unit { form, enclosed, is_stated: false, ..unit.clone() };
            }
            from = candidate.start;
            let link = match choice.link {
                Link::Echo => {
                    from = candidate.end();
                    continue;
                }
                Link::Follows { last, missing } => Link::Follows { last: numbers[&last], missing },
                Link::Resumes { last, missing } => Link::Resumes { last: numbers[&last], missing },
                Link::Repeats { last } => Link::Repeats { last: numbers[&last] },
                starts => starts,
            };
            numbers.insert(choice.candidate, provisions.len());
            provisions.push(Provision {
                unit: cut.len(),
                mark: candidate.mark.clone(),
                parent: choice.parent.map(|parent| numbers[&parent]),
                link,
                first: link.last().map_or(provisions.len(), |last| provisions[last].first),
                annex: None,
                size: 0,
                is_hollow: true,
                role: Role::Item,
                is_scoped: false,
                side_heading: None,
            });
        }
        cut.push(Unit { text: text[from..].into(), ..next });
    }
    for provision in &mut provisions {
        provision.mark.end = provision.mark.end.min(cut[provision.unit].text.len());
    }
    lift_insertions(&mut provisions, &cut);
    measure(&mut provisions, &cut);
    (cut, provisions)
}

impl Link {
    /// The provision that it goes on from.
    pub fn last(self) -> Option<usize> {
        match self {
            Self::Follows { last, .. } | Self::Resumes { last, .. } | Self::Repeats { last } => {
                Some(last)
            }
            Self::Starts { .. } | Self::Echo => None,
        }
    }
}

/// In Canada, 10.1 is a section inserted after 10 and no part of it. That shows where most sections
/// are whole provisions with no such number after them.
fn lift_insertions(provisions: &mut [Provision], units: &[Unit]) {
    let extended = |at: usize| {
        let parent = provisions[at].parent?;
        provisions[at].mark.beneath(&provisions[parent].mark).map(|_| parent)
    };
    let divided: HashSet<usize> = (0..provisions.len()).filter_map(extended).collect();
    // For each series: its length, how many are divided, and how many of those say something themselves.
    let mut counts: HashMap<_, (usize, usize, usize)> = HashMap::new();
    let depth = |at: usize| provisions[at].mark.value.matches('.').count();
    let is_list = |at: usize| provisions[at].mark.style().is_some_and(|it| !it.suits_sections());
    let kind = |at: usize| (provisions[at].mark.series, depth(at));
    for (at, provision) in provisions.iter().enumerate() {
        let count = counts.entry(kind(at)).or_default();
        count.0 += 1;
        if divided.contains(&at) {
            let own = &units[provision.unit].text[provision.mark.end..];
            let is_sentence = own.len() > 80 && own.ends_with(['.', ':', ',', ';'])
                || own.starts_with('(') && own.ends_with('.');
            count.1 += 1;
            count.2 += usize::from(is_list(at + 1) || is_sentence);
        }
    }
    let is_inserted_after = |parent: &usize| {
        let (length, divided, complete) = counts[&kind(*parent)];
        depth(*parent) == 0 && length >= 12 && divided * 2 < length && complete * 3 > divided * 2
    };
    let lifted = Vec::from_iter(
        (0..provisions.len()).filter(|at| extended(*at).as_ref().is_some_and(is_inserted_after)),
    );
    for at in lifted {
        let Some(before) = provisions[at].parent else { continue };
        provisions[at].parent = provisions[before].parent;
        provisions[at].first = provisions[before].first;
    }
}

fn measure(provisions: &mut [Provision], units: &[Unit]) {
    for at in (0..provisions.len()).rev() {
        let end = provisions.get(at + 1).map_or(units.len(), |next| next.unit);
        let (own, after) = units[provisions[at].unit..end].split_first().expect("it has a unit");
        let is_within = |unit: &&Unit| {
            !unit.is_boundary()
                && unit.level().is_none_or(|level| {
                    own.level().is_some_and(|own| own < level) || provisions[at].mark.announced
                })
        };
        provisions[at].size += own.text.len()
            + after.iter().take_while(is_within).map(|it| it.text.len()).sum::<usize>();
        let own_words = &own.text[provisions[at].mark.end..];
        provisions[at].is_hollow &= is_title(own_words)
            && after.iter().all(|it| is_title(&it.text) && !it.text.ends_with('.'));
        if let Some(parent) = provisions[at].parent {
            provisions[parent].is_hollow &= provisions[at].is_hollow;
            provisions[parent].size += provisions[at].size;
        }
    }
    let whole: usize = units.iter().map(|unit| unit.text.len()).sum();
    for at in 0..provisions.len() {
        let Some(parent) = provisions[at].parent else { continue };
        // A contract filed as `Exhibit 10.1` is no annex to itself.
        let is_annex = provisions[parent].mark.is_annex()
            && !(parent == 0 && provisions[0].unit < 40 && provisions[0].size * 10 > whole * 6);
        provisions[at].annex = if is_annex { Some(parent) } else { provisions[parent].annex };
    }
}
