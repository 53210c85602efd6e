//! Where in a draft an operation's steps lead.

use std::{cell::OnceCell, collections::HashMap, ops::Range};

use super::{
    designations::{entry_key, labels},
    pieces::{Node, Piece, Place},
    tables,
    wording::sentences,
};
use crate::ingest::ids::slug;
use crate::model::{
    links::{references, targets::Finder},
    steps::Citation,
    walk::{Listed, Outline},
};

const MAX_CAPTION_WORDS: usize = 16;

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

/// The key of the commentary's entry that this is.
pub fn entry_of(node: &Node) -> Option<String> {
    entry_key(node.body.first()?.text().filter(|_| !node.is_item())?)
}

/// Whether a step is a designation, which is matched exactly and not read as a citation.
fn is_designation(step: &str) -> bool {
    ["(", "entry ", "definition of "].iter().any(|it| step.starts_with(it))
        || step.starts_with("§ ") && step.contains('.') && !step.contains('(')
        || step.starts_with("part-")
}

/// The way from `holder` to `§ 1.2`, `(a)(1)`, `entry 2(a)`, `definition of Fee` or an id.
pub fn designated(holder: &Node, step: &str) -> Option<Vec<usize>> {
    let only = |holder: &Node, is_it: &dyn Fn(&Node) -> bool| {
        let mut found =
            (0..holder.body.len()).filter(|at| holder.body[*at].node().is_some_and(is_it));
        found.next().filter(|_| found.next().is_none())
    };
    if step.starts_with('(') {
        let mut path = Vec::new();
        for label in labels(step) {
            path.push(only(holder.at(&path), &|it| it.is_item() && it.label == label)?);
        }
        return Some(path).filter(|it| !it.is_empty());
    }
    if let Some(key) = step.strip_prefix("entry ") {
        let is_it = |it: &Node| entry_of(it).as_deref() == Some(key);
        // `2(a) Scope` may be followed at once by `Paragraph 2(a)`, which has the comments.
        let has_comments = |it: &Node| is_it(it) && it.body.iter().any(|it| it.node().is_some());
        return Some(vec![only(holder, &is_it).or_else(|| only(holder, &has_comments))?]);
    }
    let all = holder.descendants().into_iter();
    let mut found = match step.strip_prefix("definition of ").map(slug) {
        Some(term) => {
            let is_it = |path: &[usize], it: &Node| {
                let outer = &holder.at(&path[..path.len() - 1]).id;
                [slug(outer), slug(&holder.id)]
                    .iter()
                    .any(|outer| slug(&it.id) == format!("{outer}-{term}"))
                    || it.id == term
            };
            Vec::from_iter(all.filter(|(path, it)| is_it(path, it)))
        }
        None => Vec::from_iter(all.filter(|(_, it)| it.id == step.trim_start_matches("§ "))),
    };
    found.pop().filter(|_| found.is_empty()).map(|it| it.0)
}

/// The words of a provision before its first item. A title is none of them.
fn own_text(node: &Node, within: &Place) -> Place {
    let end = node.body.iter().take_while(|it| it.text().is_some()).count();
    match node.body.first().and_then(Piece::text) {
        Some(text) if !node.is_item() && end == 1 => {
            let start = text.find('\n').map_or(text.len(), |at| at + 1);
            within.part(0..1, Some(start..text.len()))
        }
        _ => within.part(usize::from(!node.is_item()).min(end)..end, None),
    }
}

/// The title of a section, or the words up to the first stop or dash of a paragraph.
fn caption(node: &Node, within: &Place) -> Option<Place> {
    let text = node.body.first()?.text()?;
    let end = match node.is_item() {
        false => text.find('\n').unwrap_or(text.len()),
        true => {
            let end = sentences(text).first()?.end;
            // A whole sentence is no heading.
            (text[..end].split(' ').count() <= MAX_CAPTION_WORDS).then_some(end)?
        }
    };
    Some(within.part(0..1, Some(0..end)))
}

pub struct Locator<'a> {
    root: &'a Node,
    nodes: OnceCell<Vec<(Vec<usize>, &'a Node)>>,
    aliases: &'a HashMap<String, Vec<String>>,
    /// Made only for a step that is a citation.
    outline: OnceCell<Outline>,
}

impl<'a> Locator<'a> {
    pub fn new(root: &'a Node, aliases: &'a HashMap<String, Vec<String>>) -> Self {
        Self { root, aliases, nodes: OnceCell::new(), outline: OnceCell::new() }
    }

    fn nodes(&self) -> &[(Vec<usize>, &'a Node)] {
        self.nodes.get_or_init(|| self.root.descendants())
    }

    fn outline(&self) -> &Outline {
        let listed = |(path, node): &(Vec<usize>, &Node)| Listed {
            id: node.id.clone(),
            parent: Some(self.root.at(&path[..path.len() - 1]).id.clone()),
            aliases: self.aliases.get(&node.id).cloned().unwrap_or_default(),
        };
        self.outline.get_or_init(|| Outline::new(self.nodes().iter().map(listed).collect()))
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
        let first =
            within.pieces.start.max(if within.words.is_some() { 0 } else { node.title_count() });
        let is_text = |at: &usize| within.pieces.contains(at) && node.body[*at].text().is_some();
        let counted: Vec<Place> = match step.split(" #").next()? {
            "own text" => return Some(vec![own_text(node, within)]),
            "caption" => return Some(vec![caption(node, within)?]),
            _ if is_designation(step) => {
                let path = [within.holder.clone(), designated(node, step)?].concat();
                return Some(vec![Place::provision(&path)]);
            }
            _ if tables::is_step(step)
                && let Some(found) = tables::find(node, within, step) =>
            {
                return Some(found);
            }
            "table" => return None,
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
                        let start = within.words.as_ref().map_or(0, |it| it.start).min(text.len());
                        let own = sentences(text.get(start..).unwrap_or_default()).into_iter();
                        own.map(move |it| {
                            within.part(at..at + 1, Some(start + it.start..start + it.end))
                        })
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
        let group = references::find(step)
            .into_iter()
            .next()
            .filter(|it| it.words.len() == step.len())
            .and_then(|it| it.groups.into_iter().next());
        // `Point 4(c)` of an annex is its own fourth, and no row 4 of some table within it.
        if node.id.starts_with("annex")
            && let Some((word, number)) = step.split_once(' ')
            && ["point", "section", "paragraph"].contains(&&*word.to_lowercase())
            && let Some(annex) = node.id.split('/').next()
            && let Some(path) = designated(node, &format!("{annex}.{number}"))
        {
            return Some(vec![Place::provision(&[within.holder.clone(), path].concat())]);
        }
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
        let start = self.nodes().iter().position(|(path, _)| *path == within.holder);
        // One block alone, so that no number is taken to count subparagraphs.
        let texts = |at: usize| {
            self.nodes()[at].1.body.first().and_then(Piece::text).unwrap_or_default().to_string()
        };
        let found = match group {
            Some(group) => {
                let targets = Finder {
                    outline: self.outline(),
                    texts: &texts,
                    top_word: None,
                    signs_are_inner: false,
                }
                .within(start, &group);
                Some(targets.found).filter(|_| !targets.is_broken)?
            }
            None => match self.nodes().iter().position(|(_, it)| it.id == step) {
                Some(exact) => vec![exact],
                None => Citation::readings(step)
                    .iter()
                    .map(|it| self.outline().best(start, &it.steps, &texts))
                    .find(|it| it.len() == 1)?,
            },
        };
        let mut seen = std::collections::HashSet::new();
        let found =
            Vec::from_iter(found.into_iter().filter(|at| seen.insert(*at) && Some(*at) != start));
        (!found.is_empty())
            .then(|| found.into_iter().map(|at| Place::provision(&self.nodes()[at].0)).collect())
    }
}
