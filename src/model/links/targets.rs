//! Which paragraphs of an outline a reference names, as read from where it stands.

use super::references::{Frame, Group, Reference};
use crate::model::{
    steps::{Citation, Joint, Step},
    vocabulary::Level,
    walk::{Outline, Texts},
};

const MAX_TARGETS: usize = 200;

pub struct Finder<'a> {
    pub outline: &'a Outline,
    pub texts: Texts<'a>,
    /// What the source calls its provisions. If articles or sections, `paragraph 5` is none of them.
    pub top_word: Option<Level>,
    /// Whether `§ 2` is a paragraph of an article, as in Belgium and Brazil.
    pub signs_are_inner: bool,
}

/// What a reference comes to.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    pub found: Vec<usize>,
    /// Some number of it names nothing.
    pub is_broken: bool,
}

fn steps_of(group: &Group, number: &str) -> Vec<Step> {
    if number.is_empty() {
        return vec![Step { text: String::new(), word: group.word, joint: Joint::Space }];
    }
    let mut steps = Citation::readings(number).swap_remove(0).steps;
    steps[0].word = steps[0].word.or(group.word);
    steps
}

/// Figures, small letters or capitals.
fn style(step: &Step) -> (bool, bool) {
    (step.text.starts_with(char::is_numeric), step.text.starts_with(char::is_uppercase))
}

impl Finder<'_> {
    /// `from` is the paragraph that holds the reference, if that is in this source.
    pub fn targets(&self, from: Option<usize>, reference: &Reference) -> Targets {
        let mut targets = Targets::default();
        let Some((outermost, inner)) = reference.groups.split_first() else {
            targets.found.extend(from.map(|at| self.outline.provision(at)));
            return targets;
        };
        let starts = from.map_or(vec![None], |at| self.starts(at, reference));
        // A list's numbers lie together, so the first start that has them all is the one meant.
        let tries = starts.into_iter().map(|start| {
            let mut reached = self.within(start, outermost);
            for group in inner {
                let outer = std::mem::take(&mut reached.found);
                for next in
                    outer.into_iter().take(MAX_TARGETS).map(|at| self.within(Some(at), group))
                {
                    reached.found.extend(next.found);
                    reached.is_broken |= next.is_broken;
                }
                reached.found.truncate(MAX_TARGETS);
            }
            reached
        });
        targets.is_broken = true;
        for reached in tries {
            if !reached.is_broken {
                return reached;
            }
            if targets.found.is_empty() {
                targets = reached;
            }
        }
        targets
    }

    /// Where the outermost numbers could lie, likeliest first. None is the top of the source.
    fn starts(&self, at: usize, reference: &Reference) -> Vec<Option<usize>> {
        let outline = self.outline;
        let outermost = &reference.groups[0];
        let number = &outermost.items[0].number;
        let above = Vec::from_iter(outline.above(Some(at)));
        let provision = outline.provision(at);
        let (inner, outer) =
            above.split_at(above.iter().position(|it| *it == provision).map_or(0, |it| it + 1));
        let groups = || outer.iter().copied().filter(|it| outline.word(*it).is_some());
        let in_annex =
            above.iter().any(|it| outline.word(*it).is_some_and(|word| word.level == Level::Annex));
        let frame = if let Frame::This(word) = reference.frame { word } else { None };
        let own_group = above.iter().find(|it| {
            frame.zip(outline.word(**it)).is_some_and(|(one, other)| one.name == other.name)
        });
        if let Some(group) = own_group {
            return vec![Some(*group)];
        }
        let is_dotted = number.split('(').next().is_some_and(|it| it.contains(['.', '-']));
        let mut starts: Vec<usize> = Vec::new();
        let is_inner_sign =
            self.signs_are_inner && !is_dotted && outermost.word.is_some_and(|it| it.name == "§");
        let may_be_top =
            match if is_inner_sign { Some(Level::Paragraph) } else { outermost.level() } {
                Some(Level::Annex) => true,
                Some(level)
                    if level < Level::Article
                        || outermost
                            .word
                            .is_some_and(|it| level <= Level::Section && outline.has_word(it)) =>
                {
                    starts.extend(above.iter().filter(|it| outline.word(**it).is_some()));
                    true
                }
                Some(Level::Table | Level::Figure | Level::Recital) => true,
                // An annex's `Article 5` is the body's, but its `clause 5` and `5.1` are its own.
                Some(Level::Article | Level::Section) | None if !number.starts_with('(') => {
                    let is_clause = outermost.word.is_none_or(|it| it.name == "clause");
                    let is_unsaid = matches!(reference.frame, Frame::Unsaid);
                    starts.extend(
                        groups().filter(|_| in_annex && is_unsaid && (is_dotted || is_clause)),
                    );
                    // In a constitution, each article counts its sections afresh.
                    let is_lettered = (self.texts)(provision).is_empty()
                        || frame.is_some_and(|it| it.level == Level::Article);
                    starts.extend(Some(provision).filter(|_| {
                        outermost.level() == Some(Level::Section) && is_lettered && !is_dotted
                    }));
                    true
                }
                level => {
                    // `paragraph 2` counts from the article down, and `point (b)` from here up.
                    starts.extend(inner);
                    if level == Some(Level::Paragraph)
                        || frame.is_some_and(|it| it.level <= Level::Section)
                    {
                        starts.reverse();
                    } else if inner.len() > 1 {
                        starts.rotate_left(1);
                    }
                    if !number.starts_with('(') {
                        starts.extend(groups().filter(|_| in_annex));
                    }
                    // Canada's `subsection 11(2)` starts with its section's number.
                    let is_whole = number.ends_with(')') && self.top_word != Some(Level::Article);
                    !number.starts_with('(')
                        && (is_dotted || is_whole || self.top_word.is_none() && !in_annex)
                }
            };
        starts.into_iter().map(Some).chain(may_be_top.then_some(None)).collect()
    }

    /// What the items of `group` name beneath `start`.
    pub fn within(&self, start: Option<usize>, group: &Group) -> Targets {
        let mut targets = Targets::default();
        let mut last_steps: Vec<Step> = Vec::new();
        let mut last = None;
        for item in &group.items {
            let own = steps_of(group, &item.number);
            let mut readings = Vec::new();
            // After `7(b)(1)`, `(2)` is `7(b)(2)` and `(c)` is `7(c)`.
            if own[0].joint == Joint::Bracket {
                let depths = (1..last_steps.len()).rev();
                let alike = depths.filter(|at| {
                    last_steps[*at].joint == Joint::Bracket
                        && style(&last_steps[*at]) == style(&own[0])
                });
                for depth in alike {
                    let mut steps = [&last_steps[..depth], &own].concat();
                    steps[depth].word = None;
                    readings.push(steps);
                }
            }
            if last_steps.first().is_none_or(|it| it.joint == own[0].joint) {
                readings.push(own);
            }
            let walk = |steps: &Vec<Step>| match self.outline.best(start, steps, self.texts)[..] {
                [only]
                    if Some(only) != start || !matches!(group.level(), Some(Level::Paragraph)) =>
                {
                    // `Section 2` is no Article 2 where sections group the articles.
                    let is_group = group.word.is_some_and(|it| {
                        it.level == Level::Title
                            || it.level == Level::Section && self.outline.has_word(it)
                    });
                    (!is_group || steps.len() > 1 || self.outline.word(only).is_some())
                        .then_some(only)
                }
                _ => None,
            };
            let found = readings.iter().find_map(|steps| Some((walk(steps)?, steps)));
            let reached = found.map(|(at, _)| at);
            if let Some(steps) = found.map(|(_, steps)| steps).or(readings.first()) {
                last_steps = steps.clone();
            }
            let range = last
                .zip(reached)
                .filter(|_| item.ends_range)
                .and_then(|(from, to)| self.outline.range(from, to));
            targets.found.extend(range.into_iter().flatten().take(MAX_TARGETS).chain(reached));
            targets.is_broken |= reached.is_none();
            last = reached;
        }
        targets.found.dedup();
        targets
    }
}
