//! Instructions whose new text is a whole annex, or one of the notice's own annexes.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    operation::{Operation, Provision, Verb},
    quotation::{END, unquoted, with_items},
    sentence::steps,
    wording::is_row,
};
use crate::{
    ingest::{
        block::Block,
        outline::{self, Overrides},
    },
    model::{Paragraph, pattern},
};

static LABEL: LazyLock<Regex> = pattern!(r"^[‘“\s]*(?i:annex)(?:\s([IVXL]+[a-z]?))?(?:\n|$)");

fn id_of(number: Option<&str>) -> String {
    number.map_or("annex".into(), |it| format!("annex-{it}"))
}

fn text(paragraph: &Paragraph) -> &str {
    paragraph.content.text.as_deref().unwrap_or_default()
}

/// `Annex IV is replaced by the text in Annex II to this Regulation`, and the ways of adding one.
pub fn read(words: &str, paragraphs: &[Paragraph]) -> Option<Operation> {
    static OWN: LazyLock<Regex> = pattern!(
        r"(?:(?:[Tt]he (?:text|table)|as|that) (?:(?:set out|appearing|contained) )?in )?(?:[Tt]he )?Annex(?: ([IVXL]+))? to this \p{Lu}\w+"
    );
    static SENTENCE: LazyLock<Regex> = pattern!(
        r"^(?:(?:[Tt]he )?(?<replaced>Annex(?: [IVXL]+[a-z]?)?) is replaced (?:by|with) ⟦⟧|(?<table>.*\b[Tt]able\b.*?),? is replaced by ⟦⟧|⟦⟧ is (?:added|inserted) as (?:an? )?(?:new )?(?<as>Annex [IVXL]+[a-z]?)|(?:[Aa] new )?(?<added>Annex [IVXL]+[a-z]?)(?:,? (?:the text of which is set out in )?⟦⟧,? is (?:added|inserted)| is (?:added|inserted),? ⟦⟧))$"
    );
    let own = id_of(OWN.captures(words)?.get(1).map(|it| it.as_str()));
    let mut at = paragraphs.iter().position(|it| it.id == own)?;
    let sentence = OWN.replace(words, "⟦⟧");
    let found = SENTENCE.captures(&sentence)?;
    let quoted = |at: usize| with_items(text(&paragraphs[at]), &paragraphs[at..]);
    if let Some(table) = found.name("table") {
        let new = Some(unquoted(quoted(at).0.trim()));
        return Some(Operation { at: steps(table.as_str(), &[])?, new, ..Operation::default() });
    }
    let name = found.name("replaced").or(found.name("as")).or(found.name("added"))?.as_str();
    let id = id_of(name.split(' ').nth(1));
    // The heading of the quoted annex may have been taken for another of the notice's own.
    if !quoted(at).0.contains(char::is_alphanumeric) {
        at = Some(at + 1).filter(|it| paragraphs.get(*it).is_some_and(|it| it.id == id))?;
    }
    let (mut whole, count) = quoted(at);
    if whole.starts_with(['‘', '“']) && !END.is_match(&whole) {
        // Its footnotes may close the quotation. Anything else was wrongly taken for the notice's own.
        let later = &paragraphs[at + count + 1..];
        let notes = later.iter().take_while(|it| it.id.starts_with("note")).count();
        match later[..notes].iter().position(|it| END.is_match(text(it))) {
            Some(last) => whole.extend(later[..=last].iter().map(|it| format!("\n{}", text(it)))),
            None if notes < later.len() => return None,
            None => {}
        }
    }
    let provisions = match count {
        0 => outlined(&id, &LABEL.replace(&unquoted(whole.trim()), ""))?,
        _ => renamed(&id, &paragraphs[at..=at + count])?,
    };
    let verb = if found.name("replaced").is_some() { Verb::Replace } else { Verb::Insert };
    Some(Operation { verb, at: vec![id], provisions, ..Operation::default() })
}

/// The operation with its quotation outlined, if that is a whole annex.
pub fn whole(operation: Operation) -> Operation {
    let outlined = || {
        let new = unquoted(operation.new.as_deref().filter(|_| operation.old.is_none())?);
        let label = LABEL.captures(&new)?;
        let id = id_of(label.get(1).map(|it| it.as_str()));
        let verb = match (operation.verb, &operation.at[..]) {
            (Verb::Insert | Verb::Add, []) => Verb::Insert,
            (Verb::Replace, [name]) if id_of(name.split(' ').nth(1)) == id => Verb::Replace,
            _ => return None,
        };
        let provisions = outlined(&id, &new[label[0].len()..])?;
        Some(Operation { verb, at: vec![id], provisions, ..Operation::default() })
    };
    outlined().unwrap_or(operation)
}

/// An annex is as long as a document, so it is outlined as the consolidated text will be.
fn outlined(id: &str, text: &str) -> Option<Vec<Provision>> {
    let heading = |text: &str| Block::Heading { level: 1, text: text.into() };
    let mut is_in_table = false;
    let block = |line: &str| {
        let header = !std::mem::replace(&mut is_in_table, is_row(line));
        match is_in_table {
            true => {
                Block::Row { cells: line.split('|').map(|it| it.trim().into()).collect(), header }
            }
            false => Block::Text(line.into()),
        }
    };
    // Without an article before it, its heading would be the document's title.
    let mut blocks = vec![heading("Article 1"), Block::Text("None.".into())];
    blocks.push(heading(&id.replacen("annex", "ANNEX", 1).replace('-', " ")));
    blocks.extend(text.lines().filter(|it| !it.trim().is_empty()).map(block));
    let files = vec![(String::new(), blocks)];
    let all = outline::build_files(files, "notice", &Overrides::default()).ok()?.paragraphs;
    let own = &all[all.iter().position(|it| it.id == id)?..];
    let is_one = own[1..].iter().all(|it| it.parent.is_some());
    (is_one && !text.trim().is_empty())
        .then(|| own.iter().map(|it| provision(it, id, id)).collect())
}

fn provision(paragraph: &Paragraph, old: &str, new: &str) -> Provision {
    let renamed =
        |id: &String| id.strip_prefix(old).map_or(id.clone(), |rest| format!("{new}{rest}"));
    let parent = paragraph.parent.as_ref().filter(|_| paragraph.id != old).map(renamed);
    let data = paragraph.content.data.as_ref().map(ToString::to_string);
    Provision { id: renamed(&paragraph.id), parent, text: text(paragraph).into(), data }
}

/// The notice's own annex under the id that it is to have, without the marks that quote it.
fn renamed(id: &str, own: &[Paragraph]) -> Option<Vec<Provision>> {
    let mut all = Vec::from_iter(own.iter().map(|it| provision(it, &own[0].id, id)));
    all[0].text = LABEL.replace(&all[0].text, "").trim_start_matches(['‘', '“', '\n']).into();
    let last = &mut all.last_mut()?.text;
    *last = END.replace(last, "").trim_end().into();
    Some(all)
}
