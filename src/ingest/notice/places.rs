//! Where in a draft an operation's steps lead.

use std::ops::Range;

use super::{
    pieces::{Node, Piece},
    wording::sentences,
};
use crate::model::{
    links::{references, targets::Finder},
    steps::Citation,
    walk::{Listed, Outline},
};

/// Some pieces of one provision, or some words of one piece.
#[derive(Clone, Debug)]
pub struct Place {
    pub holder: Vec<usize>,
    pub pieces: Range<usize>,
    pub words: Option<Range<usize>>,
    /// It is one whole provision, and not a subparagraph.
    pub is_provision: bool,
}

impl Place {
    fn provision(path: &[usize]) -> Self {
        let (at, holder) = path.split_last().expect("only the root has no path");
        Self { holder: holder.into(), pieces: *at..at + 1, words: None, is_provision: true }
    }

    /// The same text, as pieces of the provision itself.
    pub fn inside(&self, root: &Node) -> Self {
        if !self.is_provision {
            return self.clone();
        }
        let holder = [&self.holder[..], &[self.pieces.start]].concat();
        Self { pieces: 0..root.at(&holder).body.len(), holder, words: None, is_provision: false }
    }

    fn part(&self, pieces: Range<usize>, words: Option<Range<usize>>) -> Self {
        Self { holder: self.holder.clone(), pieces, words, is_provision: false }
    }
}

/// The subparagraphs among some pieces. Each has the items and indents that its words lead into.
fn subparagraphs(node: &Node, pieces: Range<usize>) -> Vec<Range<usize>> {
    let mut all: Vec<Range<usize>> = Vec::new();
    for at in pieces.start.max(node.title_count())..pieces.end {
        let is_led_into = || {
            node.body[at - 1].text().is_some_and(|it| {
                it.ends_with([':', ';', ',']) || it.ends_with(" and") || it.ends_with(" or")
            })
        };
        match (all.last_mut(), node.body[at].text()) {
            (Some(last), text)
                if text.is_none_or(|it| it.starts_with(char::is_lowercase) || is_led_into()) =>
            {
                last.end = at + 1
            }
            _ => all.push(at..at + 1),
        }
    }
    all
}

pub struct Locator<'a> {
    root: &'a Node,
    nodes: Vec<(Vec<usize>, &'a Node)>,
    outline: Outline,
}

impl<'a> Locator<'a> {
    pub fn new(root: &'a Node, aliases: impl Fn(&str) -> Vec<String>) -> Self {
        let nodes = root.descendants();
        let listed = nodes.iter().map(|(path, node)| Listed {
            id: node.id.clone(),
            parent: Some(root.at(&path[..path.len() - 1]).id.clone()),
            aliases: aliases(&node.id),
        });
        Self { root, outline: Outline::new(listed.collect()), nodes }
    }

    pub fn whole(&self) -> Place {
        Place {
            holder: Vec::new(),
            pieces: 0..self.root.body.len(),
            words: None,
            is_provision: false,
        }
    }

    /// Where `steps` lead from `from`. An error has the last provision that was reached.
    pub fn find(&self, from: &Place, steps: &[String]) -> Result<Vec<Place>, (String, Vec<usize>)> {
        let mut places = vec![from.clone()];
        for step in steps {
            let reached = places
                .iter()
                .map(|it| self.step(&it.inside(self.root), step))
                .collect::<Option<Vec<_>>>();
            let last = places[0].inside(self.root).holder;
            let within = if last.is_empty() { "the source" } else { &self.root.at(&last).id };
            places = reached
                .ok_or_else(|| {
                    (format!("{within} has no {}", step.replace('#', "")), last.clone())
                })?
                .concat();
        }
        Ok(places)
    }

    fn step(&self, within: &Place, step: &str) -> Option<Vec<Place>> {
        let node = self.root.at(&within.holder);
        let first = within.pieces.start.max(node.title_count());
        let is_text = |at: &usize| within.pieces.contains(at) && node.body[*at].text().is_some();
        let counted: Vec<Place> = match step.split(" #").next()? {
            "heading" => {
                return (!node.is_item() && is_text(&0)).then(|| vec![within.part(0..1, None)]);
            }
            "lead-in" => {
                // It is the last block before a list, if there is one.
                let list = (first..within.pieces.end).find(|at| !is_text(at));
                let at = list.and_then(|it| it.checked_sub(1)).or_else(|| {
                    (first..within.pieces.end)
                        .find(|at| node.body[*at].text().is_some_and(|it| it.ends_with(':')))
                })?;
                return (is_text(&at) && at >= first).then(|| vec![within.part(at..at + 1, None)]);
            }
            _ if !step.contains(" #") => return self.cited(within, step),
            "paragraph" => subparagraphs(node, within.pieces.clone())
                .into_iter()
                .map(|it| within.part(it, None))
                .collect(),
            "indent" => {
                let list = subparagraphs(node, within.pieces.clone())
                    .into_iter()
                    .find(|it| it.len() > 1)?;
                list.skip(1).map(|at| within.part(at..at + 1, None)).collect()
            }
            "sentence" => {
                let texts =
                    (first..within.pieces.end).filter_map(|at| Some((at, node.body[at].text()?)));
                texts
                    .flat_map(|(at, text)| {
                        sentences(text).into_iter().map(move |it| within.part(at..at + 1, Some(it)))
                    })
                    .collect()
            }
            _ => return None,
        };
        let pick = |number: &str| match number {
            "last" => counted.last().cloned(),
            _ => counted.get(number.parse::<usize>().ok()?.checked_sub(1)?).cloned(),
        };
        step.split(" #").skip(1).map(pick).collect()
    }

    fn cited(&self, within: &Place, step: &str) -> Option<Vec<Place>> {
        let node = self.root.at(&within.holder);
        let start = self.nodes.iter().position(|(path, _)| *path == within.holder);
        let group = references::find(step)
            .into_iter()
            .next()
            .filter(|it| it.words.len() == step.len())
            .and_then(|it| it.groups.into_iter().next());
        // Each subparagraph may have its own point (a).
        if let Some(group) = &group {
            let own = |number: &str| {
                within.pieces.clone().find(|at| {
                    node.body[*at].node().is_some_and(|it| {
                        it.is_item() && it.label == number.trim_matches(['(', ')'])
                    })
                })
            };
            let mut last = 0;
            let runs = group.items.iter().map(|item| {
                let at = own(&item.number)?;
                let start = if item.ends_range { last + 1 } else { at };
                last = at;
                (start <= at).then(|| {
                    Vec::from_iter((start..=at).filter(|it| node.body[*it].node().is_some()))
                })
            });
            if let Some(runs) = runs.collect::<Option<Vec<_>>>() {
                let place = |at| Place::provision(&[&within.holder[..], &[at]].concat());
                return Some(runs.concat().into_iter().map(place).collect());
            }
        }
        // One block alone, so that no number is taken to count subparagraphs.
        let texts = |at: usize| {
            self.nodes[at].1.body.first().and_then(Piece::text).unwrap_or_default().to_string()
        };
        let found = match group {
            Some(group) => {
                let targets = Finder {
                    outline: &self.outline,
                    texts: &texts,
                    top_word: None,
                    signs_are_inner: false,
                }
                .within(start, &group);
                Some(targets.found).filter(|_| !targets.is_broken)?
            }
            None => match self.nodes.iter().position(|(_, it)| it.id == step) {
                Some(exact) => vec![exact],
                None => Citation::readings(step)
                    .iter()
                    .map(|it| self.outline.best(start, &it.steps, &texts))
                    .find(|it| it.len() == 1)?,
            },
        };
        let mut seen = std::collections::HashSet::new();
        let found =
            Vec::from_iter(found.into_iter().filter(|at| seen.insert(*at) && Some(*at) != start));
        (!found.is_empty())
            .then(|| found.into_iter().map(|at| Place::provision(&self.nodes[at].0)).collect())
    }
}
