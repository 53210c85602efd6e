//! Operations whose provisions come already outlined, with stars for the text that is kept.

use super::{
    designations::{bracketed, entry_order, labels},
    edits::renumber,
    operation::{Operation, Provision, Verb},
    pieces::{Node, Piece, label_of, rank, tree},
    places::{designated, entry_of},
};
use crate::{
    ingest::law::cfr::register::STARS,
    model::{Content, Paragraph},
};

/// Stands for words of a paragraph that are kept.
pub const KEPT: &str = "* * *";
const RESERVED: &str = "[Reserved]";

type Outcome<T = ()> = Result<T, String>;

fn own_text(node: &Node) -> String {
    Vec::from_iter(node.body.iter().map_while(Piece::text)).join("\n\n")
}

/// A provision and all beneath it, as an operation holds them.
pub fn provisions(node: &Node) -> Vec<Provision> {
    let mut all =
        vec![Provision { id: node.id.clone(), parent: None, text: own_text(node), data: None }];
    for piece in node.body.iter().skip_while(|it| it.text().is_some()) {
        let start = all.len();
        match piece {
            Piece::Node(child) => all.extend(provisions(child)),
            Piece::Text(text, home) => all.push(Provision {
                id: home.clone().unwrap_or(format!("{}/text", node.id)),
                parent: None,
                text: text.clone(),
                data: None,
            }),
        }
        all[start].parent = Some(node.id.clone());
    }
    all
}

fn nodes(provisions: &[Provision]) -> Vec<Node> {
    let paragraph = |it: &Provision| Paragraph {
        parent: it.parent.clone(),
        ..Paragraph::new(&it.id, Content::text(&it.text))
    };
    let root = tree(&Vec::from_iter(provisions.iter().map(paragraph)));
    root.body.iter().filter_map(Piece::node).cloned().collect()
}

fn find(root: &Node, steps: &[String]) -> Outcome<Vec<usize>> {
    steps.iter().try_fold(Vec::new(), |path: Vec<usize>, step| {
        let holder = root.at(&path);
        let within = if path.is_empty() { "the source" } else { &holder.id };
        let inner = designated(holder, step).ok_or_else(|| format!("{within} has no {step}"))?;
        Ok([path, inner].concat())
    })
}

/// Whether `apply` is for this operation.
pub fn takes(operation: &Operation) -> bool {
    !operation.provisions.is_empty() || matches!(operation.verb, Verb::Move | Verb::Reserve)
}

pub fn apply(root: &mut Node, operation: &Operation) -> Outcome {
    let at = &operation.at;
    if at.is_empty() {
        return Err("it names no provision".into());
    }
    let mut new = nodes(&operation.provisions).into_iter();
    match (operation.verb, new.next()) {
        (Verb::Move, None) => {
            let to = operation.to.as_ref().ok_or("it has no `to`")?;
            let mut path = find(root, at)?;
            let place = path.pop().ok_or("it names no provision")?;
            let Piece::Node(node) = root.at_mut(&path).body.remove(place) else { return Ok(()) };
            if !to.last().is_some_and(|it| it.starts_with(['(', '§'])) {
                return Err("only a section or a paragraph can be redesignated".into());
            }
            insert(root, to, node)
        }
        (Verb::Reserve, None) => {
            let body = vec![Piece::Text(RESERVED.into(), None)];
            match find(root, at) {
                Ok(path) => {
                    let node = root.at_mut(&path);
                    let is_entry = at.last().is_some_and(|it| it.starts_with("entry "));
                    let heading = own_text(node)
                        .lines()
                        .next()
                        .filter(|_| is_entry)
                        .map(|it| format!("{it} {RESERVED}"));
                    node.body = heading.map_or(body, |it| vec![Piece::Text(it, None)]);
                    Ok(())
                }
                Err(_) if at.last().is_some_and(|it| it.starts_with(['(', '§'])) => {
                    insert(root, at, Node { body, ..Node::default() })
                }
                Err(why) => Err(why),
            }
        }
        (Verb::Insert | Verb::Add | Verb::Replace, Some(first)) => {
            let inner = Vec::from_iter(new);
            if operation.verb == Verb::Replace {
                refuse_unstated_entries(root, at, &inner)?;
                restate(root, at, first)?;
            } else {
                insert(root, at, without_stars(first)?)?;
            }
            for node in inner {
                let key =
                    entry_of(&node).ok_or("only entries can stand side by side in `provision`")?;
                let steps = [&at[..at.len() - 1], &[format!("entry {key}")]].concat();
                match find(root, &steps) {
                    Ok(_) if operation.verb == Verb::Replace => restate(root, &steps, node)?,
                    // It is set out only as the way to another.
                    Ok(_) => {}
                    Err(_) => insert(root, &steps, without_stars(node)?)?,
                }
            }
            Ok(())
        }
        _ => {
            Err("`provision` goes with `replace` or `insert`, and needs one with no parent".into())
        }
    }
}

/// When the commentary on a whole section is revised, an old entry that is not set out may or may not stand.
fn refuse_unstated_entries(root: &Node, at: &[String], stated: &[Node]) -> Outcome {
    let Some((last, outer)) = at.split_last() else { return Ok(()) };
    let Some(key) = last.strip_prefix("entry ").filter(|it| !it.contains('(')) else {
        return Ok(());
    };
    let old = root.at(&find(root, outer)?).body.iter().filter_map(|it| entry_of(it.node()?));
    let mut within = old.filter(|it| it.starts_with(&format!("{key}(")));
    match within.find(|old| !stated.iter().any(|it| entry_of(it).as_ref() == Some(old))) {
        Some(old) => Err(format!("it does not say whether the entry {old} is kept")),
        None => Ok(()),
    }
}

fn restate(root: &mut Node, at: &[String], mut new: Node) -> Outcome {
    let path = find(root, at)?;
    let old = root.at_mut(&path);
    let id = new.id.clone();
    renumber(&mut new, &id, &old.id);
    *old = merged(old, new)?;
    Ok(())
}

/// New text has nothing to keep, so a line of stars in it stands for what follows it.
fn without_stars(mut node: Node) -> Outcome<Node> {
    for piece in &mut node.body {
        match piece {
            Piece::Node(child) => *child = without_stars(std::mem::take(child))?,
            Piece::Text(text, _) => {
                *text = Vec::from_iter(text.lines().filter(|it| *it != STARS))
                    .join("\n")
                    .trim_end()
                    .into();
                if text.contains(KEPT) {
                    return Err(format!(
                        "stars stand for words of {}, which is not there",
                        node.id
                    ));
                }
            }
        }
    }
    node.is_restated = true;
    Ok(node)
}

/// Whether a line of stars ends this provision as it is set out.
fn ends_in_stars(node: &Node) -> bool {
    match node.body.last() {
        Some(Piece::Node(child)) => ends_in_stars(child),
        Some(Piece::Text(text, _)) => text.ends_with(STARS),
        None => false,
    }
}

/// `new`, with what its stars keep of `old`.
fn merged(old: &Node, new: Node) -> Outcome<Node> {
    let text = own_text(&new);
    let words = Vec::from_iter(text.lines().filter(|it| *it != STARS)).join("\n");
    let words = words.trim_end().to_string();
    let keeps_words = words.contains(KEPT);
    let old_text = own_text(old);
    let plain = |text: &str| {
        String::from_iter(text.to_lowercase().chars().filter(|it| it.is_alphanumeric()))
    };
    // Only the heading may be shown before the stars: other words could go anywhere among the old.
    if keeps_words && !(words.ends_with(KEPT) && plain(&old_text).starts_with(&plain(&words))) {
        return Err(format!("it is not clear which words of {} the stars stand for", old.id));
    }
    // A heading alone above a line of stars leaves the words beneath it.
    let is_heading_only = !old.is_item() && text.ends_with(STARS) && words.lines().count() == 1;
    let words = match old_text.split_once('\n') {
        _ if keeps_words => old_text.clone(),
        Some((_, rest)) if is_heading_only => format!("{words}\n{rest}"),
        _ => words,
    };
    let mut node = Node {
        id: old.id.clone(),
        label: old.label.clone(),
        is_restated: !keeps_words,
        ..Node::default()
    };
    node.body.extend(words.split("\n\n").map(|it| Piece::Text(it.into(), None)));
    let former = Vec::from_iter(old.body.iter().skip_while(|it| it.text().is_some()));
    let mut next = 0;
    let mut is_keeping = keeps_words || text.ends_with(STARS);
    for piece in new.body.into_iter().skip_while(|it| it.text().is_some()) {
        let Piece::Node(child) = piece else {
            node.body.push(piece);
            continue;
        };
        let same =
            former[next..].iter().position(|it| it.node().is_some_and(|it| it.id == child.id));
        if same.is_none() && is_keeping && next < former.len() {
            let is_lower = |it: &&&Piece| {
                it.node().is_some_and(|it| {
                    it.is_item() && order(old, &it.label) < order(old, &child.label)
                })
            };
            let count = former[next..].iter().take_while(is_lower).count();
            node.body.extend(former[next..next + count].iter().copied().cloned());
            next += count;
        }
        let keeps_next = ends_in_stars(&child);
        let child = match same {
            Some(offset) => {
                node.body.extend(
                    former[next..next + offset].iter().filter(|_| is_keeping).copied().cloned(),
                );
                next += offset + 1;
                merged(former[next - 1].node().unwrap_or(old), child)?
            }
            None => without_stars(child)?,
        };
        node.body.push(Piece::Node(child));
        is_keeping = keeps_next;
    }
    // The editor's notes are no part of what is revised.
    node.body
        .extend(former[next..].iter().filter(|it| is_keeping || is_note(it)).copied().cloned());
    Ok(node)
}

fn is_note(piece: &Piece) -> bool {
    piece.node().is_some_and(|it| ["-source", "-authority"].iter().any(|end| it.id.ends_with(end)))
}

/// The place of an item among those of `holder`.
fn order(holder: &Node, label: &str) -> (u32, usize, String) {
    let is_roman = holder.is_item() && holder.label.starts_with(char::is_numeric);
    let (value, rest) = rank(label, is_roman);
    // `(aa)` follows `(z)`.
    (value, rest.len(), rest)
}

/// Puts `node` where `steps` are to lead, among its neighbours by number or in alphabetical order.
fn insert(root: &mut Node, steps: &[String], mut node: Node) -> Outcome {
    let (last, outer) = steps.split_last().ok_or("it names no provision")?;
    let mut path = find(root, outer)?;
    let mut id = node.id.clone();
    let at = if last.starts_with('(') {
        let mut labels = labels(last);
        let label = labels.pop().ok_or("it names no provision")?;
        if !labels.is_empty() {
            path = find(root, &[outer, &[bracketed(&labels)]].concat())?;
        }
        let holder = root.at(&path);
        id = format!("{}({label})", holder.id);
        place(holder, |it| it.is_item().then(|| order(holder, &it.label) < order(holder, &label)))
    } else if let Some(key) = last.strip_prefix("entry ") {
        place(root.at(&path), |it| Some(entry_order(&entry_of(it)?) < entry_order(key)))
    } else if let Some(number) = last.strip_prefix("§ ") {
        id = number.into();
        if outer.is_empty() {
            path = holder_of_section(root, number)?;
        }
        place(root.at(&path), |it| Some(section_order(&it.id)? < section_order(number)?))
    } else if let Some(term) = last.strip_prefix("definition of ") {
        let is_term = |it: &Node| !it.is_item() && !it.id.ends_with("-source");
        let words = |it: &Node| own_text(it).trim_start_matches('“').to_lowercase();
        if !root.at(&path).body.iter().filter_map(Piece::node).any(is_term) {
            return Err(format!("{} has no list of definitions", root.at(&path).id));
        }
        place(root.at(&path), |it| is_term(it).then(|| words(it) < term.to_lowercase()))
    } else if last.starts_with("annex") {
        let order = |id: &str| rank(id.strip_prefix("annex-").unwrap_or_default(), true);
        place(root, |it| it.id.starts_with("annex").then(|| order(&it.id) < order(last)))
    } else {
        // An appendix or a subpart, whose id starts with that of its part.
        let part = Vec::from_iter(last.split('-').take(2)).join("-");
        path = find(root, &[part])?;
        let order = |id: &str| {
            (id.contains("-supplement"), id.contains("-appendix"), id.len(), id.to_string())
        };
        place(root.at(&path), |it| {
            Some(
                order(&it.id) < order(last)
                    || section_order(&it.id).is_some()
                    || it.id.ends_with("-authority")
                    || it.id.ends_with("-source"),
            )
        })
    };
    let old_id = node.id.clone();
    renumber(&mut node, &old_id, &id);
    node.label = label_of(&id).into();
    let Ok(taken) = find(root, &steps[usize::from(last.starts_with('§')) * outer.len()..]) else {
        root.at_mut(&path).body.insert(at, Piece::Node(node));
        return Ok(());
    };
    // A reserved number is free, and an entry may have come with the section that holds it.
    let old = root.at_mut(&taken);
    if own_text(old).trim_end_matches('.') != RESERVED && provisions(old) != provisions(&node) {
        return Err(format!("there is a {} already", old.id));
    }
    *old = node;
    Ok(())
}

/// After the last provision of `holder` that goes before, or else before the first that goes after.
fn place(holder: &Node, goes_before: impl Fn(&Node) -> Option<bool>) -> usize {
    let is = |piece: &Piece, side| piece.node().and_then(&goes_before) == Some(side);
    let body = &holder.body;
    (body.iter().rposition(|it| is(it, true)).map(|at| at + 1))
        .or(body.iter().position(|it| is(it, false) || is_note(it)))
        .unwrap_or(body.len())
}

fn section_order(id: &str) -> Option<(&str, (u32, String))> {
    let (part, own) = id.split_once('.').filter(|_| id.starts_with(char::is_numeric))?;
    let is_section = own.chars().all(|it| it.is_alphanumeric() || it == '-') && !own.contains("-s");
    is_section.then(|| (part, rank(own, false)))
}

/// The subpart or the part that holds the sections on both sides of this number.
fn holder_of_section(root: &Node, number: &str) -> Outcome<Vec<usize>> {
    let own = section_order(number).ok_or_else(|| format!("{number} is no section's number"))?;
    let all = root.descendants();
    let sections =
        all.iter().filter_map(|(path, it)| Some((&path[..path.len() - 1], section_order(&it.id)?)));
    let sections = Vec::from_iter(sections.filter(|(_, it)| it.0 == own.0));
    let lower = sections.iter().rfind(|(_, it)| *it < own).map(|it| it.0);
    let higher = sections.iter().find(|(_, it)| *it >= own).map(|it| it.0);
    match (lower, higher) {
        (Some(one), Some(other)) if one != other => {
            Err(format!("it does not say in which subpart § {number} goes"))
        }
        _ => lower
            .or(higher)
            .map(Vec::from)
            .ok_or(format!("the source has no section of part {}", own.0)),
    }
}
