//! The part that each provision's number plays in its id.
//!
//! It follows from the numbers and from how much text they hold, and hardly from markup, so that a
//! list and a row of headings with the same numbers get the same ids.

use std::collections::{HashMap, HashSet};

use super::{
    costs::Link,
    marks::{Counter, Mark, Punctuation, Series, Style},
    provisions::{Provision, Role},
    unit::{Form, Unit, is_title},
};
use crate::model::vocabulary::Level;

/// Provisions that count up together.
#[derive(Default)]
struct Sequence {
    size: usize,
    members: usize,
    /// How many have another parent than the one before, as the first article of each chapter has.
    resumed: usize,
    /// How many are headings or titles, or have numbers such as `2.1` beneath them.
    headed: usize,
    /// Whether it goes on from parent to parent by design, and not by a slip.
    runs_through: bool,
}

/// A series within the body, or within one annex.
type Family = (Option<usize>, Series);

struct Survey {
    /// By their first provisions.
    sequences: HashMap<usize, Sequence>,
    /// For each family, the sizes of its outermost sequences that start from one.
    starts: HashMap<Family, Vec<usize>>,
    /// The families whose members only group provisions, and whose bare numbers would be taken for theirs.
    grouping: HashSet<Family>,
    /// The bytes outside annexes.
    body: usize,
    /// Whether the body has numbers that can only be those of sections.
    has_sections: bool,
    first_article: Option<usize>,
}

fn family(provision: &Provision) -> Family {
    (provision.annex, provision.mark.series)
}

pub fn assign(provisions: &mut [Provision], units: &[Unit]) {
    let survey = Survey::of(provisions, units);
    for at in 0..provisions.len() {
        let provision = &provisions[at];
        let first = &provisions[provision.first];
        let parent = provision.parent.map(|parent| &provisions[parent]);
        let is_alike = provision.mark.series == first.mark.series || first.role == Role::Section;
        let (role, is_scoped) = if provision.first != at && is_alike {
            (first.role, first.is_scoped)
        } else {
            let role = survey.role(at, provision, parent);
            (role, survey.is_scoped(provision, role, parent))
        };
        provisions[at].role = role;
        provisions[at].is_scoped = is_scoped;
    }
}

impl Survey {
    fn of(provisions: &[Provision], units: &[Unit]) -> Self {
        let mut sequences: HashMap<usize, Sequence> = HashMap::new();
        for (at, provision) in provisions.iter().enumerate() {
            let is_divided =
                provisions.get(at + 1).is_some_and(|it| it.mark.beneath(&provision.mark).is_some());
            let unit = &units[provision.unit];
            let is_title_of_text = unit.form == Form::Text
                && !provision.is_hollow
                && is_title(&unit.text[provision.mark.end..]);
            let sequence = sequences.entry(provision.first).or_default();
            sequence.size += provision.size;
            sequence.members += 1;
            sequence.resumed += usize::from(matches!(provision.link, Link::Resumes { .. }));
            sequence.headed +=
                usize::from(is_divided || unit.level().is_some() || is_title_of_text);
        }
        let mut totals: HashMap<Family, usize> = HashMap::new();
        provisions.iter().for_each(|it| *totals.entry(family(it)).or_default() += 1);
        for (first, sequence) in &mut sequences {
            let is_most = sequence.members * 2 > totals[&family(&provisions[*first])];
            sequence.runs_through = sequence.resumed > 3 || sequence.resumed > 0 && is_most;
        }
        let mut starts: HashMap<Family, Vec<usize>> = HashMap::new();
        let mut members: HashMap<Family, HashSet<(usize, &str)>> = HashMap::new();
        let mut held: HashMap<Family, (HashSet<usize>, Vec<&Mark>)> = HashMap::new();
        for (at, provision) in provisions.iter().enumerate() {
            let parent = provision.parent.map(|at| (at, &provisions[at]));
            let is_own = parent.is_none_or(|(_, it)| provision.mark.beneath(&it.mark).is_none());
            let is_list = provision.mark.style().is_some()
                && parent.is_some_and(|(_, it)| !it.mark.level().is_some_and(Level::is_group));
            if provision.first == at
                && provision.link == (Link::Starts { missing: 0 })
                && is_own
                && !is_list
            {
                starts.entry(family(provision)).or_default().push(sequences[&at].size);
            }
            if !is_list {
                members.entry(family(provision)).or_default().insert((at, &provision.mark.value));
            }
            if let Some((at, parent)) =
                parent.filter(|_| is_own && sequences[&provision.first].runs_through)
            {
                let (holders, marks) = held.entry(family(parent)).or_default();
                holders.insert(at);
                marks.push(&provision.mark);
            }
        }
        let grouping = held.into_iter().filter_map(|(family, (holders, marks))| {
            let members = members.get(&family).filter(|it| holders.len() * 2 > it.len())?;
            let is_counted = |value: &str| value.starts_with(char::is_numeric);
            let collides = members.iter().any(|(_, it)| is_counted(it))
                && marks.iter().any(|it| is_counted(&it.value));
            let holds_articles =
                matches!(family.1, Series::Worded(_, Level::Section | Level::Paragraph))
                    && marks
                        .iter()
                        .any(|it| it.announced && !it.level().is_some_and(Level::is_group));
            (collides || holds_articles).then_some(family)
        });
        let annexes: HashSet<usize> = provisions.iter().filter_map(|it| it.annex).collect();
        let outermost = annexes.iter().map(|at| &provisions[*at]).filter(|it| it.annex.is_none());
        let whole: usize = units.iter().map(|unit| unit.text.len()).sum();
        let is_section = |it: &Provision| {
            it.mark.style().is_none() && !it.mark.level().is_some_and(Level::is_group)
        };
        Self {
            grouping: grouping.collect(),
            sequences,
            starts,
            body: whole.saturating_sub(outermost.map(|it| it.size).sum()),
            has_sections: provisions.iter().any(|it| it.annex.is_none() && is_section(it)),
            first_article: provisions.iter().position(
                |it| matches!(it.mark.series, Series::Worded(name, Level::Article) if name != "§"),
            ),
        }
    }

    fn role(&self, at: usize, provision: &Provision, parent: Option<&Provision>) -> Role {
        let runs_through = self.sequences[&provision.first].runs_through;
        let section = parent.filter(|it| !matches!(it.role, Role::Group(_)));
        let groups = self.grouping.contains(&family(provision));
        match provision.mark.series {
            Series::Worded(word, level) if level.is_group() || level == Level::Recital => {
                Role::Group(word)
            }
            Series::Worded(word, _) if groups => {
                Role::Group(if word == "§" { "section" } else { word })
            }
            Series::Worded("§", _) | Series::Worded(_, Level::Paragraph | Level::Point)
                if section.is_some() && !runs_through =>
            {
                Role::Item
            }
            Series::Decimal
                if section.is_some_and(|it| {
                    it.role == Role::Item && provision.mark.beneath(&it.mark).is_some()
                }) =>
            {
                Role::Item
            }
            Series::Worded(..) | Series::Decimal | Series::Code => Role::Section,
            Series::Marker(style) => match section {
                Some(section) => {
                    let is_lettered = section.role == Role::Section
                        && section.mark.style().is_some_and(|it| it.upper);
                    let is_figure = style.suits_sections() && style.counter == Counter::Digits;
                    if is_figure && (is_lettered || runs_through) {
                        Role::Section
                    } else {
                        Role::Item
                    }
                }
                None if groups && style.suits_sections() => Role::Group("section"),
                None => self.role_of_outermost(at, provision, style),
            },
        }
    }

    /// A list that lies in no section gives the sections if it holds much of the text.
    fn role_of_outermost(&self, at: usize, provision: &Provision, style: Style) -> Role {
        let is_figure = style.counter == Counter::Digits;
        let own = &self.sequences[&provision.first];
        let starts = self.starts.get(&family(provision)).map_or(&[][..], Vec::as_slice);
        let total = starts.iter().sum::<usize>().max(own.size);
        let is_sole = starts.len() <= 1 && !self.has_sections;
        let fills = match provision.annex {
            Some(_) => style.suits_sections(),
            None if provision.parent.is_some() => total * 10 > self.body * 3,
            None => own.size * 10 > self.body * 3 && own.size * 10 > total * 6,
        };
        let is_recital =
            is_figure && style.punctuation == Punctuation::Brackets && provision.parent.is_none();
        match () {
            _ if is_recital && Some(at) < self.first_article => Role::Group("recital"),
            _ if style.suits_sections()
                && (own.headed * 2 > own.members || is_figure && is_sole || own.runs_through) =>
            {
                Role::Section
            }
            _ if fills && (is_figure || style.upper) => Role::Section,
            _ => Role::Item,
        }
    }

    /// Whether its number needs the id of what it lies in before it.
    fn is_scoped(&self, provision: &Provision, role: Role, parent: Option<&Provision>) -> bool {
        let own = &self.sequences[&provision.first];
        let starts = self.starts.get(&family(provision)).map_or(&[][..], Vec::as_slice);
        // One sequence may be the document's, beside a few others in forms and notes.
        let is_main = own.size * 10 > starts.iter().sum::<usize>() * 6;
        let is_in_section = parent.is_some_and(|it| !matches!(it.role, Role::Group(_)));
        match (role, provision.mark.series) {
            (Role::Group("recital"), _) | (_, Series::Code) => false,
            _ if provision.annex.is_some() => true,
            // An extract may lie wholly in one section of something larger.
            (Role::Section, Series::Worded(..))
                if starts.len() <= 1
                    && own.members > 5
                    && parent.is_some_and(|it| self.sequences[&it.first].members == 1) =>
            {
                false
            }
            (Role::Group(word), _) => {
                parent.is_some()
                    && (word == "section"
                        || is_in_section
                        || starts.len() > 1 && !(is_main && own.resumed > 0))
            }
            _ if own.resumed > 0 && is_main => false,
            (_, Series::Decimal) => {
                parent.is_some()
                    && provision.link == (Link::Starts { missing: 0 })
                    && starts.len() > 1
            }
            (_, Series::Marker(_)) if is_in_section => !own.runs_through,
            (_, Series::Marker(_)) => starts.len() > 1 && !(is_main && parent.is_none()),
            // `Section 1` of `Article I`.
            _ if is_in_section && parent.is_some_and(|it| it.mark.announced) => !own.runs_through,
            _ => {
                parent.is_some()
                    && starts.len() > 1
                    && provision.link == (Link::Starts { missing: 0 })
                    && (!is_main || starts.len() == 2 && own.members < 20)
            }
        }
    }
}
