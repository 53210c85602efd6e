//! Follows a citation's steps down a source's outline.

use std::collections::{HashMap, HashSet};

use super::{
    citation::FORMER,
    numerals,
    roman::from_roman,
    steps::{Citation, Joint, Step, is_number, number_key},
    vocabulary::{self, Level, Word, fold},
};

/// What the walk needs to know of a paragraph.
pub struct Listed {
    pub id: String,
    pub parent: Option<String>,
    pub aliases: Vec<String>,
}

/// What a citation comes to, as places in the list that the outline was made from.
#[derive(Debug, PartialEq)]
pub enum Reached {
    /// One paragraph, or several that fit equally well.
    Paragraphs(Vec<usize>),
    Range(Vec<usize>),
}

/// What a paragraph's id adds to those above it.
enum Label {
    /// `chapter-IV`, `table-1`.
    Worded(&'static Word, String),
    /// `4.2`, `(a)`: the parts as written.
    Number(Vec<String>),
    /// A heading's or a term's slug.
    Name,
}

struct Node {
    listed: Listed,
    parent: Option<usize>,
    /// The paragraph above whose id this one's starts with.
    anchor: Option<usize>,
    label: Label,
    children: Vec<usize>,
}

pub struct Outline {
    nodes: Vec<Node>,
    roots: Vec<usize>,
    /// The nodes by the key of each part of their own number.
    by_key: HashMap<String, Vec<usize>>,
    words: HashSet<(&'static str, Level)>,
}

/// The text of a paragraph, for a step that names its title or counts its unnumbered paragraphs.
pub type Texts<'a> = &'a dyn Fn(usize) -> String;

fn parts(id: &str) -> Vec<String> {
    id.split(['.', '(', ')', '/', ' ']).filter(|part| !part.is_empty()).map(String::from).collect()
}

impl Label {
    fn of(own: &str) -> Self {
        let own = own.trim_start_matches(['/', '.', '-']);
        let split =
            own.match_indices('-').map(|(at, _)| (&own[..at], &own[at + 1..])).chain([(own, "")]);
        let mut worded = split.filter_map(|(word, number)| {
            let word = vocabulary::word(word).filter(|it| it.name == word)?;
            (is_number(number) || number.is_empty() && word.level == Level::Annex)
                .then(|| Self::Worded(word, number.into()))
        });
        let first = parts(own).into_iter().next().unwrap_or_default();
        let is_slug =
            first.contains('-') && first.starts_with(char::is_lowercase) && first.len() > 8;
        match worded.next() {
            Some(label) => label,
            None if own.starts_with('(') || is_number(&first) && !is_slug => {
                Self::Number(parts(own))
            }
            None => Self::Name,
        }
    }
}

/// `IV` as `4`.
fn in_figures(key: &str) -> String {
    from_roman(key).map_or(key.into(), |value| value.to_string())
}

/// The letters and digits of a title, without a leading `the`.
fn title_key(title: &str) -> String {
    let folded = fold(title);
    let rest = folded.strip_prefix("the ").or(folded.strip_prefix("the-")).unwrap_or(&folded);
    rest.chars().filter(|ch| ch.is_alphanumeric()).collect()
}

impl Outline {
    /// From paragraphs in document order.
    pub fn new(listed: Vec<Listed>) -> Self {
        let places: HashMap<String, usize> =
            listed.iter().zip(0..).map(|(it, at)| (it.id.clone(), at)).collect();
        let mut outline = Self {
            nodes: Vec::new(),
            roots: Vec::new(),
            by_key: HashMap::new(),
            words: HashSet::new(),
        };
        for (at, listed) in listed.into_iter().enumerate() {
            let parent = listed
                .parent
                .as_ref()
                .and_then(|id| places.get(id).copied())
                .filter(|parent| *parent < at);
            let own = |above: usize| {
                listed.id.strip_prefix(&outline.nodes[above].listed.id).filter(|own| {
                    own.starts_with(['(', '.', '/'])
                        || own.starts_with('-') && matches!(Label::of(own), Label::Worded(..))
                })
            };
            let anchored = outline.above(parent).find_map(|above| Some((above, own(above)?)));
            let label = Label::of(anchored.map_or(&*listed.id, |(_, own)| own));
            let mut keys = match &label {
                Label::Worded(word, number) => {
                    outline.words.insert((&word.name, word.level));
                    vec![
                        in_figures(&number_key(parts(number).first().map_or("", |it| it))),
                        String::new(),
                    ]
                }
                Label::Number(_) => {
                    parts(&listed.id).iter().map(|it| in_figures(&number_key(it))).collect()
                }
                Label::Name => Vec::new(),
            };
            keys.sort();
            keys.dedup();
            keys.into_iter().for_each(|key| outline.by_key.entry(key).or_default().push(at));
            parent
                .map_or(&mut outline.roots, |parent| &mut outline.nodes[parent].children)
                .push(at);
            let anchor = anchored.map(|(above, _)| above);
            outline.nodes.push(Node { listed, parent, anchor, label, children: Vec::new() });
        }
        outline
    }

    /// `node` and those above it, innermost first.
    pub fn above(&self, node: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(node, |at| self.nodes[*at].parent)
    }

    /// Where `citation` leads from `start`, or from the top of the source.
    pub fn walk(&self, start: Option<usize>, citation: &Citation, texts: Texts) -> Option<Reached> {
        let firsts = self.best(start, &citation.steps, texts);
        if citation.until.is_empty() {
            return (!firsts.is_empty()).then_some(Reached::Paragraphs(firsts));
        }
        let [first] = firsts[..] else { return None };
        // `5(1) to (3)` and `5(1) to 5(3)` both end at 5(3).
        let kept = citation.steps.len().checked_sub(citation.until.len())?;
        let mut steps = [&citation.steps[..kept], &citation.until].concat();
        steps[kept].word = citation.steps[kept].word;
        let [last] = self.best(start, &steps, texts)[..] else { return None };
        self.range(first, last).map(Reached::Range)
    }

    /// The paragraphs of one kind from `first` to `last`.
    pub fn range(&self, first: usize, last: usize) -> Option<Vec<usize>> {
        let kind = |at: usize| {
            let node = &self.nodes[at];
            let word =
                if let Label::Worded(word, _) = node.label { Some(&word.name) } else { None };
            (node.anchor, word, matches!(node.label, Label::Name))
        };
        let within = (first..=last).filter(|at| kind(*at) == kind(first));
        let mut range = Vec::from_iter(within);
        let all = HashSet::<usize>::from_iter(range.iter().copied());
        range.retain(|at| !self.above(self.nodes[*at].parent).any(|above| all.contains(&above)));
        (first < last && range.last() == Some(&last)).then_some(range)
    }

    /// The word that heads a group, such as a chapter.
    pub fn word(&self, node: usize) -> Option<&'static Word> {
        if let Label::Worded(word, _) = self.nodes[node].label { Some(word) } else { None }
    }

    pub fn has_word(&self, word: &Word) -> bool {
        self.words.iter().any(|(name, _)| *name == word.name)
    }

    pub fn is_named(&self, node: usize) -> bool {
        matches!(self.nodes[node].label, Label::Name)
    }

    /// The article or section that `node` is, or is a part of: `37` for `37(1)(c)`.
    pub fn provision(&self, node: usize) -> usize {
        let is_numbered = |at: &usize| matches!(self.nodes[*at].label, Label::Number(_));
        let start =
            self.above(Some(node)).take_while(|at| self.word(*at).is_none()).find(is_numbered);
        let anchor = |at: &usize| self.nodes[*at].anchor.filter(|it| self.word(*it).is_none());
        let anchors = std::iter::successors(start, anchor);
        anchors.filter(is_numbered).last().unwrap_or(node)
    }

    /// The paragraphs that fit these steps best.
    pub fn best(&self, start: Option<usize>, steps: &[Step], texts: Texts) -> Vec<usize> {
        // For each number of steps taken: where they can lead, and at what cost in looseness.
        let mut reached: Vec<HashMap<Option<usize>, u32>> = vec![HashMap::new(); steps.len() + 1];
        reached[0].insert(start, 0);
        for at in 0..steps.len() {
            for (from, cost) in std::mem::take(&mut reached[at]) {
                for (node, taken, more) in self.next(from, &steps[at..], texts) {
                    let known = reached[at + taken].entry(Some(node)).or_insert(u32::MAX);
                    *known = (cost + more).min(*known);
                }
            }
        }
        let ends = &reached[steps.len()];
        let least = ends.values().min();
        let mut best = Vec::from_iter(
            ends.iter().filter(|(_, cost)| Some(*cost) == least).filter_map(|(node, _)| *node),
        );
        best.sort_unstable();
        best
    }

    /// Each node that the first steps can lead to, with how many they are and the cost.
    fn next(&self, from: Option<usize>, steps: &[Step], texts: Texts) -> Vec<(usize, usize, u32)> {
        let step = &steps[0];
        if step.joint == Joint::Name {
            return self
                .named(from, &step.text, texts)
                .into_iter()
                .map(|(node, cost)| (node, 1, cost))
                .collect();
        }
        let mut found = Vec::new();
        for (spelling, cost) in spellings(steps) {
            let key = in_figures(&spelling[0].key());
            let nodes = self.by_key.get(&key).map_or(&[][..], Vec::as_slice);
            // An annex's `Clause 8` is meant by those words, though the body has an Article 8.
            let is_printed_so = |node: &usize| from.is_none() && self.is_printed_as(*node, steps);
            let has_printed = step.word.is_some() && nodes.iter().any(is_printed_so);
            for &node in nodes {
                let Some(distance) = (match self.distance(from, node, step) {
                    Some(distance) if has_printed && !is_printed_so(&node) => Some(distance + 8),
                    None if is_printed_so(&node) => Some(6),
                    distance => distance,
                }) else {
                    continue;
                };
                if let Some((count, fit)) = self.matches(from, node, &spelling) {
                    // What is left of the spelling says how many of the typed steps were used.
                    let left = spelling.len() - count;
                    if left < steps.len() {
                        found.push((node, steps.len() - left, cost + distance + fit));
                    }
                }
            }
        }
        // In `AC-8a.2`, the `a` is an item of AC-8. Article 12a is never 12(a).
        let stem = step.text.trim_end_matches(|ch: char| ch.is_ascii_lowercase());
        let is_compound = step.joint == Joint::Stop || stem.starts_with(char::is_alphabetic);
        if found.is_empty()
            && is_compound
            && stem.len() + 1 == step.text.len()
            && stem.ends_with(char::is_numeric)
        {
            let letter =
                Step { text: step.text[stem.len()..].into(), word: None, joint: Joint::Bracket };
            for (node, ..) in self.next(from, &[Step { text: stem.into(), ..step.clone() }], texts)
            {
                found.extend(self.next(Some(node), std::slice::from_ref(&letter), texts));
            }
        }
        // A paragraph with no number is cited by counting. `para. 2(4)` is point 4 of a section whose
        // second paragraph leads into its points; and a paragraph alone is read with its section.
        if let Some(node) =
            from.filter(|_| step.level() == Some(Level::Paragraph) && step.joint == Joint::Space)
        {
            let is_sentence =
                |it: &&str| it.ends_with(['.', ':', ',', '。', '：']) || it.len() > 80;
            let count = texts(node).split("\n\n").filter(is_sentence).count();
            let is_counted = step.key().parse().is_ok_and(|place: usize| match steps.len() {
                1 => {
                    found.is_empty()
                        && (1..=count).contains(&place)
                        && (self.nodes[node].children.is_empty() || step.is_never_printed())
                }
                _ => {
                    place == count
                        && found.iter().all(|(it, ..)| self.nodes[*it].children.is_empty())
                }
            });
            found.extend(is_counted.then_some((node, 1, 20)));
        }
        found
    }

    /// The cost of going from `from` straight to `node`. None if a citation cannot skip what lies between.
    fn distance(&self, from: Option<usize>, node: usize, step: &Step) -> Option<u32> {
        let Node { parent, anchor, label, listed, .. } = &self.nodes[node];
        let between = Vec::from_iter(self.above(*parent).take_while(|at| Some(*at) != from));
        if between.last().map_or(*parent, |top| self.nodes[*top].parent) != from {
            return None;
        }
        // What has a number of its own is found from anywhere above it.
        let Some(at) = between.iter().position(|it| Some(*it) == *anchor) else {
            return Some(0);
        };
        let is_item = matches!(label, Label::Number(_)) && listed.id.ends_with(')');
        let has_items = || {
            self.children(from).iter().any(|it| {
                self.nodes[*it].anchor == from && self.nodes[*it].listed.id.ends_with(')')
            })
        };
        let is_passable = |above: &usize| match &self.nodes[*above].label {
            Label::Worded(word, _) => word.level != Level::Annex && !is_item,
            // The list under a term or a heading is the section's own only if it has no other.
            Label::Name if from.is_some() => !has_items(),
            Label::Name => {
                step.joint == Joint::Bracket && step.word.is_none() && !listed.aliases.is_empty()
            }
            // A Part whose one section enacts a whole Act is cited as that Act.
            Label::Number(_) if *above == between[at] => {
                let is_sole = |it: &usize| {
                    self.nodes[*it]
                        .parent
                        .is_none_or(|parent| self.nodes[parent].children.len() == 1)
                };
                from.is_some_and(|it| !matches!(self.nodes[it].label, Label::Number(_)))
                    && step.level() == Some(Level::Section)
                    && between[at..].iter().all(is_sole)
            }
            Label::Number(_) => self.nodes[between[at]].anchor != Some(*above),
        };
        let skipped = between[at..].iter().take_while(|it| {
            **it == between[at] || from.is_some() || !matches!(self.nodes[**it].label, Label::Name)
        });
        skipped.into_iter().all(is_passable).then_some(4)
    }

    /// Whether the document heads `node` with the first of these steps: `Clause 8`, or `3.3`.
    fn is_printed_as(&self, node: usize, steps: &[Step]) -> bool {
        let name = |step: &Step| step.word.map(|word| &word.name);
        self.nodes[node].listed.aliases.iter().filter(|it| !it.starts_with(FORMER)).any(|alias| {
            let own = Citation::readings(alias).swap_remove(0).steps;
            let is_evident = match own[0].word {
                Some(_) => name(&own[0]) == name(&steps[0]),
                None => {
                    own.len() > 1
                        || vocabulary::ordinal(alias).is_some()
                            && steps[0].level() == Some(Level::Article)
                }
            };
            is_evident
                && own.len() <= steps.len()
                && own.iter().zip(steps).all(|(one, other)| one.key() == other.key())
        })
    }

    fn children(&self, node: Option<usize>) -> &[usize] {
        node.map_or(&self.roots, |at| &self.nodes[at].children)
    }

    /// How many of `steps` are the node's own number, and how loosely they are.
    fn matches(&self, from: Option<usize>, node: usize, steps: &[Step]) -> Option<(usize, u32)> {
        let step = &steps[0];
        let has = |level| self.words.iter().any(|(_, it)| *it == level);
        let names_group = step.level().is_some_and(|it| it.is_group() || it >= Level::Table);
        let is_inner = step.level().is_none_or(|it| it > Level::Section);
        let (forms, cost) = match &self.nodes[node].label {
            Label::Name => return None,
            Label::Worded(own, number) => {
                let cost = match step.word {
                    Some(word) if word.name == own.name => 1,
                    // An Exhibit A is no Schedule A, in a document that has both kinds.
                    Some(word)
                        if word.level == own.level
                            && !self.words.contains(&(&word.name, word.level)) =>
                    {
                        2
                    }
                    Some(word)
                        if matches!(
                            (word.level, own.level),
                            (Level::Section, Level::Division) | (Level::Division, Level::Section)
                        ) =>
                    {
                        2
                    }
                    _ if from.is_some()
                        && !names_group
                        && own.level > Level::Subdivision
                        && own.level < Level::Table =>
                    {
                        2
                    }
                    _ if from.is_some()
                        && !names_group
                        && own.level < Level::Table
                        && own.level != Level::Annex =>
                    {
                        6
                    }
                    _ => return None,
                };
                if step.text.is_empty() || number.is_empty() && step.key() == "1" {
                    return Some((1, cost + u32::from(!number.is_empty())));
                }
                (vec![parts(number)], cost)
            }
            Label::Number(own) => {
                let is_lettered = numerals::letter(&step.text).is_some();
                // `ch. 5` within an article is no chapter, and `Schedule B.2` is the paragraph B.2.
                let is_within =
                    from.is_some_and(|it| matches!(self.nodes[it].label, Label::Number(_)));
                let is_other = |level| match level {
                    Level::Annex => !is_lettered || has(level) && own.len() == 1,
                    _ => level >= Level::Table || has(level) && !is_within,
                };
                if names_group && step.level().is_some_and(is_other) || step.is_never_printed() {
                    return None;
                }
                // `Article 4, Section 4.2` says the 4 again.
                let whole = parts(&self.nodes[node].listed.id);
                let restated = (0..whole.len().saturating_sub(own.len()))
                    .filter(|_| from.is_some() && step.joint == Joint::Space);
                (
                    [own.clone()]
                        .into_iter()
                        .chain(restated.map(|at| whole[at..].to_vec()))
                        .collect(),
                    0,
                )
            }
        };
        // A Japanese 号 is written `二`, and a 項 `２`.
        let is_han = forms[0].first().is_some_and(|it| numerals::han(it).is_some());
        let cost = cost
            + 2 * u32::from(
                step.word.is_some_and(|it| {
                    matches!(&*it.name, "号" | "項") && (it.name == "号") != is_han
                }),
            );
        let is_worded = matches!(self.nodes[node].label, Label::Worded(..));
        let fit = |form: &Vec<String>| {
            let typed = steps.get(..form.len()).filter(|it| !it.is_empty())?;
            let is_bracketed = self.nodes[node].listed.id.ends_with(')');
            // Section 10.1 is not 10(1), unless it lies in 10.
            if typed[1..]
                .iter()
                .any(|it| it.joint != Joint::Stop && (it.joint != Joint::Bracket || !is_bracketed))
            {
                return None;
            }
            let looseness = |(at, (step, part)): (usize, (&Step, &String))| match (
                step.key(),
                number_key(part),
            ) {
                _ if step.text == *part => Some(0),
                (typed, own) if typed == own => Some(1),
                (typed, own)
                    if at == 0
                        && (is_worded || !is_inner && !is_bracketed)
                        && in_figures(&typed) == in_figures(&own) =>
                {
                    Some(8)
                }
                _ => None,
            };
            Some((
                form.len(),
                cost + typed.iter().zip(form).enumerate().map(looseness).sum::<Option<u32>>()?,
            ))
        };
        forms.iter().filter_map(fit).max_by_key(|(count, _)| *count)
    }

    /// The paragraphs beneath `from` that have this title or define this term.
    fn named(&self, from: Option<usize>, name: &str, texts: Texts) -> Vec<(usize, u32)> {
        let key = title_key(name);
        let mut beneath = self.children(from).to_vec();
        let mut at = 0;
        while at < beneath.len() {
            beneath.extend(&self.nodes[beneath[at]].children);
            at += 1;
        }
        let has_name = |node: &usize| {
            let Node { listed, label, .. } = &self.nodes[*node];
            let slug = listed.id.rsplit('/').next().unwrap_or_default();
            let unrepeated = slug
                .rsplit_once('-')
                .filter(|(_, count)| count.len() < 3 && count.parse::<u8>().is_ok());
            let slugs = [slug]
                .into_iter()
                .chain(unrepeated.map(|(slug, _)| slug))
                .filter(|_| matches!(label, Label::Name));
            slugs.chain(listed.aliases.iter().map(String::as_str)).any(|it| title_key(it) == key)
        };
        let opens_with_name = |node: &usize| {
            let text = texts(*node);
            let line = text
                .lines()
                .next()
                .unwrap_or_default()
                .trim_start_matches(['"', '“', '‘', '«', '„']);
            let title = line.split(['.', ':', '"', '”', '’', '»', '“']).next().unwrap_or_default();
            let term = line.split(" means").next().unwrap_or_default();
            [line, title, term].iter().any(|it| it.len() < 300 && title_key(it) == key)
        };
        let found = beneath.into_iter().filter(|node| {
            key.contains(char::is_alphabetic) && (has_name(node) || opens_with_name(node))
        });
        found.map(|node| (node, 0)).collect()
    }
}

/// The steps as typed, and with a letter that stands apart joined to its number: `16 B` as `16B`.
fn spellings(steps: &[Step]) -> Vec<(Vec<Step>, u32)> {
    match steps {
        [number, letter, rest @ ..]
            if letter.joint == Joint::Space
                && letter.word.is_none()
                && numerals::letter(&letter.text).is_some() =>
        {
            let joined = Step { text: format!("{}{}", number.text, letter.text), ..number.clone() };
            vec![(steps.to_vec(), 3), ([&[joined], rest].concat(), 0)]
        }
        _ => vec![(steps.to_vec(), 0)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where `typed` leads in an outline whose ids each have a `>` for every one above them.
    fn walked(shape: &str, typed: &str) -> String {
        let mut open: Vec<&str> = Vec::new();
        let listed = shape.split(' ').map(|entry| {
            let id = entry.trim_start_matches('>');
            open.truncate(entry.len() - id.len());
            let parent = open.last().copied();
            open.push(id);
            Listed { id: id.into(), parent: parent.map(String::from), aliases: Vec::new() }
        });
        let outline = Outline::new(listed.collect());
        let reached = Citation::readings(typed)
            .iter()
            .find_map(|it| outline.walk(None, it, &|_| String::new()));
        let ids = |nodes: Vec<usize>| {
            Vec::from_iter(nodes.into_iter().map(|at| outline.nodes[at].listed.id.as_str()))
        };
        match reached {
            Some(Reached::Paragraphs(nodes)) => ids(nodes).join(" or "),
            Some(Reached::Range(nodes)) => ids(nodes).join(" "),
            None => String::new(),
        }
    }

    const ACT: &str = "preamble >preamble(7) part-I >1 >>1(1) >>berth >>1(2) >>>1(2)(a) >2 >2.1 >2A \
                       part-II >3 >>3(a) >>guests >>>3(b) schedule-1 >schedule-1/part-1 \
                       >>schedule-1/part-1.1 >>>schedule-1/part-1.1(2) >>schedule-1/part-1.9 exhibit-A";

    #[test]
    fn steps_lead_down_the_outline() {
        for (typed, id) in [
            ("paragraph (a) of subsection (2) of section 1", "1(2)(a)"),
            ("Part 2, section 3(b)", "3(b)"),
            ("§ 2 a", "2A"),
            ("s 1 \"Berth\"", "berth"),
            ("Sch 1 para 1(2)", "schedule-1/part-1.1(2)"),
            ("the Schedule", "schedule-1"),
            ("Anlage 1, Teil 1", "schedule-1/part-1"),
            ("sections 2 to 3", "2 2.1 2A 3"),
            ("s 1(1)-(2)", "1(1) 1(2)"),
        ] {
            assert_eq!(walked(ACT, typed), id, "{typed}");
        }
    }

    #[test]
    fn no_other_provision_answers_for_a_missing_one() {
        for typed in [
            "s 9",
            "s 7",
            "s 2(1)",
            "s 3a",
            "Part I, s 3",
            "Schedule A",
            "Table 1",
            "s 1(3)",
            "ss 3-1",
        ] {
            assert_eq!(walked(ACT, typed), "", "{typed}");
        }
    }
}
