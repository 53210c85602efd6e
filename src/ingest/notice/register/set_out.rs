//! Makes operations of an instruction's clauses, with the text that the notice sets out for them.

use std::collections::HashMap;

use super::{
    clauses::Clause,
    targets::Target,
    tokens::{Action, Extent},
};
use crate::ingest::{
    law::cfr::register::{Amendment, STARS},
    notice::{
        operation::{Operation, Provision, Verb},
        pieces::{Node, Piece, tree},
        places::{designated, entry_of},
        stars::{KEPT, provisions},
        wording::sentences,
    },
};

pub struct SetOut<'a> {
    amendment: &'a Amendment,
    /// The amendment whose text follows.
    text: &'a Amendment,
    /// The sections, and each appendix by its name.
    trees: HashMap<Option<String>, Node>,
}

impl<'a> SetOut<'a> {
    pub fn new(amendment: &'a Amendment, text: &'a Amendment) -> Self {
        Self { amendment, text, trees: HashMap::new() }
    }

    pub fn operations(&mut self, clauses: Vec<Clause>) -> Result<Vec<Operation>, String> {
        let mut all: Vec<Operation> = Vec::new();
        for clause in clauses {
            match clause {
                Clause::Moves(moves) => all.extend(ordered(moves)?),
                Clause::Words(operation, targets) => all.extend(
                    targets.iter().map(|it| Operation { at: place(it), ..*operation.clone() }),
                ),
                Clause::Provisions(action, targets) => {
                    // `35(b) and paragraphs 1 and 2 are added` names the paragraphs twice.
                    let whole = |it: &Target| match (action, &it.extent) {
                        (Action::Add, Extent::Heading) if it.entry.is_some() => {
                            Target { extent: Extent::Whole, ..it.clone() }
                        }
                        _ => it.clone(),
                    };
                    let targets = Vec::from_iter(targets.iter().map(whole));
                    for target in
                        targets.iter().filter(|it| !targets.iter().any(|outer| outer.holds(it)))
                    {
                        let operation = self.operation(action, target)?;
                        // What is removed and reserved stays where it is.
                        let is_removed = |it: &Operation| {
                            it.verb == Verb::Delete && it.at == operation.at && it.old.is_none()
                        };
                        if action == Action::Reserve {
                            all.retain(|it| !is_removed(it));
                        }
                        all.push(operation);
                    }
                }
            }
        }
        Ok(all)
    }

    fn operation(&mut self, action: Action, target: &Target) -> Result<Operation, String> {
        let at = place(target);
        let plain = |verb| Operation { verb, at: at.clone(), ..Operation::default() };
        let unknown = || "it is not understood what it does to that part of the text".to_string();
        Ok(match (action, &target.extent) {
            (Action::Keep, Extent::Authority) => {
                Operation { verb: Verb::Keep, ..Operation::default() }
            }
            (Action::Keep, _) => plain(Verb::Keep),
            (Action::Revise, Extent::Authority) => {
                let text = self.amendment.authority.clone().filter(|it| !it.contains(KEPT));
                let text = text.ok_or("the whole authority citation is not set out")?;
                Operation {
                    provisions: vec![Provision {
                        id: at[0].clone(),
                        parent: None,
                        text,
                        data: None,
                    }],
                    ..plain(Verb::Replace)
                }
            }
            (_, Extent::Sentence(nth)) if nth.is_empty() => {
                return Err("it does not say which sentence".into());
            }
            (Action::Remove, Extent::Whole | Extent::Sentence(_) | Extent::Introduction) => {
                plain(Verb::Delete)
            }
            (Action::Reserve, Extent::Whole) => plain(Verb::Reserve),
            (Action::Revise, Extent::Heading) if target.is_division() => {
                let name = target
                    .subpart
                    .as_ref()
                    .map_or(format!("part {}", target.part), |it| format!("subpart {it}"));
                let title = self.amendment.title_of(&name).ok_or("its heading is not set out")?;
                Operation { new: Some(title.into()), ..plain(Verb::Replace) }
            }
            (Action::Add | Action::Revise, Extent::Whole) => {
                let mut operation =
                    plain(if action == Action::Add { Verb::Insert } else { Verb::Replace });
                operation.provisions = self.provisions(target, action)?;
                if action == Action::Add
                    && target.labels.is_empty()
                    && target.term.is_none()
                    && target.section.is_some()
                {
                    let subpart = target.subpart.as_ref().or(self.amendment.subpart.as_ref());
                    operation.at.splice(
                        ..0,
                        subpart.map(|it| format!("part-{}-subpart-{it}", target.part)),
                    );
                }
                operation
            }
            (Action::Add, Extent::Sentence(nth)) if nth == "last" => Operation {
                verb: Verb::Add,
                at: [target.steps(), vec!["own text".into()]].concat(),
                new: Some(self.words(target)?),
                runs_on: true,
                ..Operation::default()
            },
            (Action::Revise, _) | (Action::Add, Extent::Introduction) => {
                Operation { new: Some(self.words(target)?), ..plain(Verb::Replace) }
            }
            _ => return Err(unknown()),
        })
    }

    fn tree(&mut self, target: &Target) -> &Node {
        self.trees.entry(target.appendix.clone()).or_insert_with(|| {
            tree(&match &target.appendix {
                Some(name) => self.text.appendix(name),
                None => self.text.sections(),
            })
        })
    }

    /// The provision as it is set out, and those that follow it within its holder.
    fn stated(&mut self, target: &Target) -> Result<(&Node, &[Piece]), String> {
        let root = self.tree(target);
        let steps = target.steps();
        let path = steps.iter().try_fold(Vec::new(), |path, step| {
            let inner = designated(root.at(&path), step)?;
            Some([path, inner].concat())
        });
        let path = path.ok_or_else(|| format!("the text of {} is not set out", steps.join(" ")))?;
        let (at, holder) = path.split_last().ok_or("it names no provision")?;
        Ok((root.at(&path), &root.at(holder).body[at + 1..]))
    }

    fn provisions(&mut self, target: &Target, action: Action) -> Result<Vec<Provision>, String> {
        if target.is_division() {
            let letter =
                target.subpart.as_ref().ok_or("a whole part is loaded, and not amended")?;
            let title = self
                .text
                .title_of(&format!("subpart {letter}"))
                .ok_or("its heading is not set out")?;
            let mut body = vec![Piece::Text(title.into(), None)];
            body.extend(self.tree(target).body.clone());
            return Ok(provisions(&Node { id: target.steps().concat(), body, ..Node::default() }));
        }
        let instructions = &self.amendment.instructions;
        let (node, later) = self.stated(target)?;
        let mut all = provisions(node);
        // A commentary's entries stand side by side, though `Section 1.2` holds `2(a)`.
        if let Some(key) = target.entry.as_ref().filter(|_| target.labels.is_empty())
            && (action == Action::Revise || !key.contains('(') || all.len() == 1)
        {
            let is_within =
                |it: &&Node| entry_of(it).is_some_and(|it| it.starts_with(&format!("{key}(")));
            // One that the instructions name is theirs to add or change.
            let is_named = |it: &Node| {
                entry_of(it).is_some_and(|key| instructions.iter().any(|it| it.contains(&key)))
            };
            let inner = later.iter().filter_map(Piece::node).take_while(is_within);
            all.extend(
                inner.filter(|it| action == Action::Revise || !is_named(it)).flat_map(provisions),
            );
        }
        // Stars after the last line stand for what follows the provision, unless that line leads into a list.
        if let Some(last) = all.last_mut()
            && let Some(words) = last.text.strip_suffix(STARS).map(str::trim_end)
            && (action == Action::Add || !words.ends_with([':', '—', '*']))
        {
            last.text = words.into();
        }
        if all.iter().any(|it| it.text.contains("[Graphic")) {
            return Err("its new text is a picture".into());
        }
        Ok(all)
    }

    /// The heading, the introductory text or the sentence that is set out.
    fn words(&mut self, target: &Target) -> Result<String, String> {
        let (node, _) = self.stated(target)?;
        let own = Vec::from_iter(node.body.iter().map_while(Piece::text)).join("\n");
        let mut lines = Vec::from_iter(own.lines().filter(|it| *it != STARS));
        if !node.is_item() && target.term.is_none() && !lines.is_empty() {
            lines = if target.extent == Extent::Heading {
                lines[..1].into()
            } else {
                lines[1..].into()
            };
        }
        let text = lines.join("\n");
        let shown = Vec::from_iter(text.split(KEPT).map(str::trim).filter(|it| !it.is_empty()));
        let words = match (&target.extent, &shown[..]) {
            (Extent::Introduction, [only]) if !text.contains(KEPT) => only,
            (Extent::Heading, [only])
                if !node.is_item() || text.ends_with(KEPT) || sentences(only).len() == 1 =>
            {
                only
            }
            // A paragraph's heading may stand before the stars.
            (Extent::Sentence(nth), [only] | [_, only])
                if nth != "1" && text.contains(KEPT) && !text.starts_with(only) =>
            {
                only
            }
            (Extent::Sentence(nth), [only]) if nth == "1" && text.ends_with(KEPT) => only,
            _ => return Err("it is not clear which of the words that are set out are new".into()),
        };
        Ok(words.to_string())
    }
}

/// The steps to as much of the target as is meant.
fn place(target: &Target) -> Vec<String> {
    let mut steps = target.steps();
    match &target.extent {
        Extent::Whole => {}
        Extent::Introduction => steps.push("own text".into()),
        Extent::Heading => steps.push("caption".into()),
        Extent::Sentence(nth) => steps.extend(["own text".into(), format!("sentence #{nth}")]),
        Extent::Authority => steps = vec![format!("{}-authority", steps[0].replace("§ ", ""))],
    }
    steps
}

/// Redesignations, in an order in which each finds its new number free.
fn ordered(mut moves: Vec<(Target, Target)>) -> Result<Vec<Operation>, String> {
    let mut all = Vec::new();
    while !moves.is_empty() {
        let is_free = |to: &Target| !moves.iter().any(|(from, _)| from == to || from.holds(to));
        let next = moves.iter().position(|(_, to)| is_free(to));
        let (from, to) = moves.remove(next.ok_or("its paragraphs take each other's numbers")?);
        if from.extent != Extent::Whole || to.extent != Extent::Whole {
            return Err("it redesignates only a part of a paragraph".into());
        }
        all.push(Operation {
            verb: Verb::Move,
            at: from.steps(),
            to: Some(to.steps()),
            ..Operation::default()
        });
    }
    Ok(all)
}
