//! What each operation does to a draft's tree, once its places are known.

use std::collections::HashSet;

use super::{
    operation::{Occurrence, Operation, Verb},
    pieces::{Node, Piece, Place, label_of, rank},
    places::designated,
    quotation::{pieces, unquoted},
    tables,
    wording::{capitalised, is_row, occurrences, splice},
};
use crate::model::words::excerpt;

type Outcome = Result<(), String>;

/// `beside` is where the operation's `after` or `before` leads, and `spared` where its `except` does.
pub fn apply(
    root: &mut Node,
    operation: &Operation,
    mut places: Vec<Place>,
    beside: Option<Place>,
    spared: &[Place],
) -> Outcome {
    let new = || operation.new.as_deref().ok_or("it has no `new`".to_string());
    if operation.verb == Verb::Keep {
        return Ok(());
    }
    // Last first, so that one edit moves no place of the next.
    places.sort_by_key(|it| {
        ([&it.holder[..], &[it.pieces.start]].concat(), it.words.as_ref().map(|words| words.start))
    });
    if let Some(words) = operation
        .old
        .as_ref()
        .or(operation.after_words.as_ref())
        .or(operation.before_words.as_ref())
    {
        let places = without(root, places, spared)?;
        return change_words(
            root,
            operation,
            &places,
            words,
            if operation.verb == Verb::Delete { "" } else { new()? },
        );
    }
    if !spared.is_empty() {
        return Err("only a change of words can have an `except`".into());
    }
    if operation.at.last().is_some_and(|it| tables::is_step(it)) && !places[0].is_provision {
        return change_table(root, operation, &places, beside);
    }
    if places[0].holder.is_empty()
        && !places[0].is_provision
        && !matches!(operation.verb, Verb::Insert | Verb::Add)
        && places[0].pieces.len() == root.body.len()
    {
        return Err("it names no provision".into());
    }
    match (operation.verb, &places[..]) {
        (Verb::Delete, _) => places.iter().rev().for_each(|place| put(root, place, "")),
        (Verb::Replace, [only])
            if operation.at.iter().any(|it| ["own text", "caption"].contains(&&**it)) =>
        {
            put_words(root, only, new()?)
        }
        (Verb::Replace, [first, ..]) if first.is_provision => {
            replace_provisions(root, &places, new()?)?
        }
        (Verb::Replace, [first, ..]) => {
            let last = &places[places.len() - 1];
            let is_one_run = places
                .windows(2)
                .all(|it| it[0].holder == it[1].holder && it[1].pieces.start <= it[0].pieces.end);
            if !is_one_run || first.words.is_some() && first.pieces != last.pieces {
                return Err("it replaces parts that do not stand together".into());
            }
            let words = first
                .words
                .as_ref()
                .zip(last.words.as_ref())
                .map(|(first, last)| first.start..last.end);
            put(
                root,
                &Place { pieces: first.pieces.start..last.pieces.end, words, ..first.clone() },
                new()?,
            );
        }
        (Verb::Renumber, [place]) if place.is_provision => {
            let holder = root.at_mut(&place.holder);
            let Piece::Node(node) = &mut holder.body[place.pieces.start] else { return Ok(()) };
            let label = label_of(new()?);
            let start = node.id.rfind(&node.label).unwrap_or(0);
            let id =
                format!("{}{label}{}", &node.id[..start], &node.id[start + node.label.len()..]);
            node.label = label.into();
            renumber(node, &node.id.clone(), &id);
        }
        (Verb::Insert | Verb::Add, [place]) => {
            insert(root, operation, &place.inside(root), beside, new()?)?
        }
        _ => return Err("it names several places where one is needed".into()),
    }
    let mut seen = HashSet::new();
    match root.descendants().into_iter().find(|(_, it)| !seen.insert(&it.id)) {
        Some((_, twin)) => Err(format!("there is a {} already", twin.id)),
        None => Ok(()),
    }
}

/// The pieces of `places` that are not among `spared`, and hold none of those.
fn without(root: &Node, mut places: Vec<Place>, spared: &[Place]) -> Result<Vec<Place>, String> {
    if spared.is_empty() {
        return Ok(places);
    }
    if spared.iter().any(|it| it.words.is_some()) {
        return Err("a part of a paragraph cannot be excepted".into());
    }
    let mut left = Vec::new();
    while let Some(place) = places.pop() {
        for at in place.pieces.clone() {
            let path = [&place.holder[..], &[at]].concat();
            if spared.iter().any(|it| it.holder.starts_with(&path)) {
                let pieces = 0..root.at(&path).body.len();
                places.push(Place { holder: path, pieces, words: None, is_provision: false });
            } else if !spared.iter().any(|it| it.holder == place.holder && it.pieces.contains(&at))
            {
                left.push(place.part(at..at + 1, None));
            }
        }
    }
    Ok(left)
}

/// Replaces, deletes or adds to a table, or one of its rows.
fn change_table(
    root: &mut Node,
    operation: &Operation,
    places: &[Place],
    beside: Option<Place>,
) -> Outcome {
    if places.windows(2).any(|it| it[0].pieces.end != it[1].pieces.start) {
        return Err("it names tables that do not stand together".into());
    }
    let span = places[0].pieces.start..places[places.len() - 1].pieces.end;
    let holder = root.at_mut(&places[0].holder);
    let mut new = tables::pieces(operation.new.as_deref().unwrap_or_default());
    if operation.verb != Verb::Delete && !new.iter().filter_map(Piece::text).any(is_row) {
        return Err("its new text has no rows".into());
    }
    let rows = Vec::from_iter(new.iter().filter_map(Piece::text)).join("\n");
    let row = beside.as_ref().unwrap_or(&places[0]);
    if let (Some(bytes), Piece::Text(text, _)) =
        (row.words.clone(), &mut holder.body[row.pieces.start])
    {
        match operation.verb {
            Verb::Replace => text.replace_range(bytes, &rows),
            Verb::Delete if bytes.start > 0 => text.replace_range(bytes.start - 1..bytes.end, ""),
            Verb::Delete => text.replace_range(..text.len().min(bytes.end + 1), ""),
            _ if operation.before.is_some() => text.insert_str(bytes.start, &format!("{rows}\n")),
            _ if operation.after.is_some() => text.insert_str(bytes.end, &format!("\n{rows}")),
            _ => return Err("it does not say where in the row the text goes".into()),
        }
        return Ok(());
    }
    let is_numbered = tables::has_numbered_rows(holder, &span);
    let span = match operation.verb {
        Verb::Replace if is_numbered => {
            new =
                tables::numbered(holder, &new).ok_or("its rows are not numbered as the old are")?;
            span
        }
        Verb::Replace | Verb::Delete => span,
        Verb::Add if beside.is_none() && !is_numbered => span.end..span.end,
        _ => return Err("it does not say where the rows go".into()),
    };
    holder.body.splice(span, new);
    Ok(())
}

pub fn renumber(node: &mut Node, old: &str, new: &str) {
    if let Some(rest) = node.id.strip_prefix(old) {
        node.id = format!("{new}{rest}");
    }
    for piece in &mut node.body {
        match piece {
            Piece::Node(child) => renumber(child, old, new),
            Piece::Text(_, home) => *home = None,
        }
    }
}

fn texts_of<'a>(pieces: &'a mut [Piece], into: &mut Vec<&'a mut String>) {
    for piece in pieces {
        match piece {
            Piece::Text(text, _) => into.push(text),
            Piece::Node(node) => texts_of(&mut node.body, into),
        }
    }
}

fn change_words(
    root: &mut Node,
    operation: &Operation,
    places: &[Place],
    words: &str,
    new: &str,
) -> Outcome {
    let mut count = 0;
    // A term that is changed throughout a law is changed in its headings too, with their capitals.
    let is_general = operation.at.is_empty()
        && operation.old.is_some()
        && operation.r#where == Some(Occurrence::Everywhere);
    let forms = if is_general { capitalised(words, new) } else { vec![(words.into(), new.into())] };
    for (place, (words, new)) in
        places.iter().rev().flat_map(|it| forms.iter().map(move |form| (it, form)))
    {
        let mut texts = Vec::new();
        texts_of(&mut root.at_mut(&place.holder).body[place.pieces.clone()], &mut texts);
        let last = texts.len().saturating_sub(1);
        for (at, text) in texts.into_iter().enumerate() {
            let mut found = occurrences(text, words);
            found.retain(|it| {
                place
                    .words
                    .as_ref()
                    .is_none_or(|within| within.start <= it.start && it.end <= within.end)
            });
            if operation.r#where == Some(Occurrence::End) {
                found.retain(|it| {
                    at == last && text[it.end..].trim_matches([' ', ';', ',', '.']).is_empty()
                });
            }
            count += found.len();
            for bytes in found.into_iter().rev() {
                let bytes = match (&operation.old, &operation.after_words) {
                    (Some(_), _) => bytes,
                    (None, Some(_)) => bytes.end..bytes.end,
                    (None, None) => bytes.start..bytes.start,
                };
                splice(text, bytes, new);
            }
        }
    }
    match count {
        0 => Err(format!("the words ‘{}’ are not there", excerpt(words, 80))),
        1 => Ok(()),
        _ if operation.r#where == Some(Occurrence::Everywhere) => Ok(()),
        _ => Err(format!("the words ‘{}’ are there {count} times", excerpt(words, 80))),
    }
}

/// The quoted pieces that go within `holder`, whose own number may open them.
fn within(holder: &Node, quotation: &str, is_at_start: bool) -> Vec<Piece> {
    if holder.id.starts_with("annex") && tables::is_quoted(quotation) {
        return tables::pieces(quotation);
    }
    let mut new = pieces(quotation, holder.id.is_empty() || is_group(holder));
    if let Some(Piece::Node(first)) = new.first_mut().filter(|_| is_at_start)
        && first.label == holder.label
        && !holder.id.is_empty()
    {
        let own = std::mem::take(&mut first.body);
        new.splice(..1, own);
    }
    new
}

fn is_group(node: &Node) -> bool {
    let word = node.id.rsplit('/').next().unwrap_or_default().split('-').next().unwrap_or_default();
    ["title", "part", "chapter", "division", "section", "subsection"].contains(&word)
        && !node.id.contains(['.', '('])
        && !node.id.starts_with("annex")
}

/// Puts words in place of others, without looking for numbers in them.
fn put_words(root: &mut Node, place: &Place, words: &str) {
    let body = &mut root.at_mut(&place.holder).body;
    match (place.words.clone(), body.get_mut(place.pieces.start)) {
        (Some(bytes), Some(Piece::Text(text, _)))
            if bytes.start == text.len() && !text.is_empty() =>
        {
            *text += &format!("\n{words}")
        }
        (Some(bytes), Some(Piece::Text(text, _))) => splice(text, bytes, words),
        _ => drop(body.splice(place.pieces.clone(), [Piece::Text(words.into(), None)])),
    }
}

/// Puts a quotation in place of some pieces or words. An empty one deletes them.
fn put(root: &mut Node, place: &Place, quotation: &str) {
    let holder = root.at_mut(&place.holder);
    let is_at_start = place.pieces.start <= holder.title_count();
    if let Some(bytes) = place.words.clone() {
        let new = within(holder, quotation, is_at_start);
        let words = Vec::from_iter(new.iter().filter_map(Piece::text)).join("\n\n");
        if let Piece::Text(text, _) = &mut holder.body[place.pieces.start] {
            splice(text, bytes, &words);
        }
        let items = named(holder, new.into_iter().filter(|it| it.node().is_some()).collect());
        holder.body.splice(place.pieces.end..place.pieces.end, items);
        return;
    }
    let new = within(holder, quotation, is_at_start);
    holder.body.drain(place.pieces.clone());
    let new = named(holder, new);
    holder.body.splice(place.pieces.start..place.pieces.start, new);
}

/// Gives quoted provisions the ids that they have within `holder`, after the pattern of those there.
fn named(holder: &Node, mut new: Vec<Piece>) -> Vec<Piece> {
    let mut taken: HashSet<String> =
        holder.body.iter().filter_map(|it| Some(it.node()?.id.clone())).collect();
    for piece in &mut new {
        let Piece::Node(node) = piece else { continue };
        let label = node.label.rsplit('.').next().unwrap_or_default().to_string();
        let is_figure = |label: &str| label.starts_with(char::is_numeric);
        let mut siblings = holder.body.iter().filter_map(Piece::node);
        let wanted = match node.word.as_str() {
            "article" => label.clone(),
            "" if is_figure(&label)
                && siblings.any(|it| {
                    it.id.ends_with(&format!(".{}", it.label)) && is_figure(&it.label)
                })
                || is_figure(&label)
                    && holder.id.starts_with("annex")
                    && !holder.id.contains(['.', '('])
                    && !holder.body.iter().filter_map(Piece::node).any(Node::is_item)
                || node.label.contains('.') =>
            {
                format!("{}.{label}", holder.id)
            }
            "" => format!("{}({label})", holder.id),
            word if !holder.id.is_empty()
                && (word.contains("section")
                    || siblings.any(|it| it.id.starts_with(&holder.id))) =>
            {
                format!("{}/{word}-{label}", holder.id)
            }
            word => format!("{word}-{label}"),
        };
        // A second list within one paragraph starts at (a) again.
        let is_relisted = node.word.is_empty() && !is_figure(&label);
        let mut ids = [wanted.clone()].into_iter().chain((2..).map(|it| format!("{wanted}-{it}")));
        node.id = ids.find(|it| taken.insert(it.clone()) || !is_relisted).unwrap_or(wanted);
        node.label = label;
        let body = std::mem::take(&mut node.body);
        node.body = named(node, body);
    }
    new
}

fn replace_provisions(root: &mut Node, places: &[Place], quotation: &str) -> Outcome {
    let first = &places[0];
    let label = |root: &Node, place: &Place| root.at(&place.inside(root).holder).label.clone();
    let holder = root.at(&first.holder);
    let mut new = pieces(quotation, holder.id.is_empty() || is_group(holder));
    let own = |piece: &Piece| piece.node().map(|it| label_of(&it.label).to_lowercase());
    if new.first().and_then(own) != Some(label(root, first).to_lowercase()) {
        let inside = first.inside(root);
        return match (places, new.first()) {
            ([_], Some(Piece::Text(text, _))) => {
                let node = root.at(&inside.holder);
                let start = if super::pieces::is_title(text) { 0 } else { node.title_count() };
                put(root, &Place { pieces: start..inside.pieces.end, ..inside.clone() }, quotation);
                root.at_mut(&inside.holder).is_restated = true;
                Ok(())
            }
            _ => Err(format!("its new text does not start with the number {}", label(root, first))),
        };
    }
    for place in places.iter().rev() {
        let wanted = Some(label(root, place).to_lowercase());
        let mut own_pieces =
            new.split_off(new.iter().position(|it| own(it) == wanted).unwrap_or(new.len()));
        let holder = root.at_mut(&place.holder);
        let old = holder.body.remove(place.pieces.start);
        // It keeps its id, whatever that is like.
        if let (Some(Piece::Node(node)), Piece::Node(old)) = (own_pieces.first_mut(), old) {
            (node.id, node.label) = (old.id, old.label);
            let body = std::mem::take(&mut node.body);
            node.body = named(node, body);
            let rest = named(holder, own_pieces.split_off(1));
            own_pieces.extend(rest);
        }
        holder.body.splice(place.pieces.start..place.pieces.start, own_pieces);
    }
    Ok(())
}

fn insert(
    root: &mut Node,
    operation: &Operation,
    place: &Place,
    beside: Option<Place>,
    quotation: &str,
) -> Outcome {
    if operation.runs_on {
        let beside = beside.map(|it| it.inside(root));
        let place = beside.as_ref().unwrap_or(place);
        let mut texts = Vec::new();
        texts_of(&mut root.at_mut(&place.holder).body[place.pieces.clone()], &mut texts);
        let text = texts
            .pop()
            .filter(|_| operation.verb == Verb::Add || beside.is_some())
            .ok_or("it does not say where the words go")?;
        let words = place.words.clone().unwrap_or(0..text.len());
        let at = if operation.before.is_some() { words.start } else { words.end };
        splice(text, at..at, &unquoted(quotation));
        return Ok(());
    }
    let new = within(root.at(&beside.as_ref().unwrap_or(place).holder), quotation, false);
    let Some(first) = new.first() else { return Err("it quotes no text".into()) };
    // Point 5.5 goes within point 5.
    let outer = first.node().and_then(|it| it.label.rsplit_once('.')).and_then(|(outer, _)| {
        let holder = root.at(&place.holder);
        let path = designated(holder, &format!("{}.{outer}", holder.id))?;
        Some(Place::provision(&[place.holder.clone(), path].concat()).inside(root))
    });
    let place = outer.as_ref().unwrap_or(place);
    let (mut holder, mut at) = match (beside, first.node()) {
        (Some(beside), _) => (
            beside.holder,
            if operation.after.is_some() { beside.pieces.end } else { beside.pieces.start },
        ),
        (None, Some(node)) => by_number(root, place, node, operation.verb)?,
        (None, None) if operation.verb == Verb::Add => (place.holder.clone(), place.pieces.end),
        (None, None) => return Err("it does not say where the text goes".into()),
    };
    // A division that follows a section lies beside that section's own.
    if first.node().is_some_and(|it| {
        !["", "article"].contains(&&*it.word) && root.at(&holder).id.contains(&it.word)
    }) {
        at = holder.pop().map_or(at, |it| it + 1);
    }
    let holder = root.at_mut(&holder);
    let is_taken = |node: &Node| {
        holder
            .body
            .iter()
            .filter_map(Piece::node)
            .any(|it| it.id == format!("{}({})", holder.id, node.label))
    };
    if let Some(node) = first
        .node()
        .filter(|it| it.word.is_empty() && is_taken(it) && place.pieces.len() >= holder.body.len())
    {
        return Err(format!("there is a {}({}) already", holder.id, node.label));
    }
    let mut new = new;
    // A definition is a paragraph of its own where its neighbours are.
    let is_term = |piece: &Piece| {
        piece.node().is_some_and(|it| {
            it.body
                .first()
                .and_then(Piece::text)
                .is_some_and(|text| text.starts_with(['“', '‘', '"']))
                && !it.is_item()
        })
    };
    let term = new[0]
        .text()
        .filter(|_| holder.body.iter().any(is_term))
        .and_then(|text| text.strip_prefix(['“', '‘', '"'])?.split(['”', '’', '"']).next());
    if let Some(id) = term.map(crate::ingest::ids::slug) {
        let mut node = Node { label: id.clone(), id, is_restated: true, ..Node::default() };
        node.body = named(&node, new);
        new = vec![Piece::Node(node)];
    } else {
        new = named(holder, new);
    }
    holder.body.splice(at..at, new);
    Ok(())
}

/// Where a numbered provision goes within `place`: after the last of its kind with a lower number.
fn by_number(
    root: &Node,
    place: &Place,
    new: &Node,
    verb: Verb,
) -> Result<(Vec<usize>, usize), String> {
    let holder = root.at(&place.holder);
    let label = label_of(&new.label);
    let is_figure = |it: &str| it.starts_with(char::is_numeric);
    let mut kin: Vec<(Vec<usize>, &Node)> = holder.descendants();
    kin.retain(|(path, it)| {
        place.pieces.contains(&path[0])
            && match new.word.as_str() {
                "" => {
                    path.len() == 1
                        && is_figure(&it.label) == is_figure(label)
                        && it.id.starts_with(&holder.id)
                }
                "article" => it.id == it.label && is_figure(&it.id),
                word => it.id.ends_with(&format!("{word}-{}", it.label)),
            }
    });
    let is_roman = kin.first().is_some_and(|(_, it)| it.label.eq_ignore_ascii_case("i"));
    let lower = match verb {
        Verb::Add if new.word.is_empty() => kin.last(),
        _ => kin
            .iter()
            .filter(|(_, it)| rank(&it.label, is_roman) < rank(label, is_roman))
            .max_by_key(|(_, it)| rank(&it.label, is_roman)),
    };
    let (path, offset) = match (lower, kin.first()) {
        (Some((path, _)), _) => (path, 1),
        (None, Some((path, _))) => (path, 0),
        (None, None) if verb == Verb::Add && !place.holder.is_empty() => {
            return Ok((place.holder.clone(), place.pieces.end));
        }
        (None, None) => return Err(format!("there is no list for {label} to go in")),
    };
    let (at, outer) = path.split_last().expect("a descendant has a path");
    // Text after the last numbered paragraph is that paragraph's.
    let at = if verb == Verb::Add && new.word.is_empty() && !holder.is_item() && is_figure(label) {
        place.pieces.end
    } else {
        at + offset
    };
    Ok(([&place.holder[..], outer].concat(), at))
}
