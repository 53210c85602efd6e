//! The text and Markdown readers, and the outline that is built from them.

use std::{collections::HashSet, sync::LazyLock};

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use crate::{
    Address,
    ingest::{Document, decode, markdown, outline, text},
};

/// Signs of what is left out on purpose: running heads, tables of contents and front matter.
static FURNITURE: LazyLock<Regex> = LazyLock::new(|| {
    let titles = "contents|matières|sommaire|inhalt|índice";
    let paged = r"(?:[.·_…|\t]|\s\s)\s*[0-9ivx]+\W*$";
    Regex::new(&format!(r"(?im)\f|\[page|{titles}|\A(?:---|\+\+\+)|(?:{paged}(?s:.*)){{3}}"))
        .unwrap()
});

/// Any text gives a sound tree that holds all its words.
pub fn outlines(bytes: &[u8]) {
    let Ok(source) = decode(bytes.to_vec()) else { return };
    let readers = [
        (text::blocks(&source), source.clone()),
        (markdown::blocks(&source), shown(&source).unwrap_or_default()),
    ];
    for (blocks, shown) in readers {
        let kept = match outline::build(blocks.unwrap(), "fuzz") {
            Ok(document) => {
                assert_well_formed(&document);
                letters(&document)
            }
            Err(error) if error.to_string().contains("no text") => String::new(),
            Err(_) => continue,
        };
        // Shorter runs of letters may be markers, such as `bis`, which ids spell their own way.
        let words = shown.split(|ch: char| !ch.is_ascii_alphabetic()).filter(|word| word.len() > 5);
        let words = words.map(str::to_lowercase).filter(|word| !outline::is_numbering(word));
        let lost = Vec::from_iter(words.filter(|word| !kept.contains(word)));
        assert!(lost.is_empty() || FURNITURE.is_match(&source), "{lost:?} not in {kept:?}");
    }
}

/// The text that Markdown shows. None where some may be left out on purpose.
fn shown(source: &str) -> Option<String> {
    let mut shown = String::new();
    for event in Parser::new_ext(source, markdown::OPTIONS) {
        match event {
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => return None,
            // The header of the column that holds the wording is not kept.
            Event::Start(Tag::TableHead) => return None,
            Event::Text(text) if text.ends_with('}') => return None,
            Event::Text(text) | Event::Code(text) => shown.extend([&text, " "]),
            _ => {}
        }
    }
    Some(shown)
}

fn letters(document: &Document) -> String {
    let all = document.paragraphs.iter().map(|paragraph| {
        let data = paragraph.content.data.as_ref().map(ToString::to_string).unwrap_or_default();
        let text = paragraph.content.text.as_deref().unwrap_or_default();
        format!("{} {} {text} {data} ", paragraph.id, paragraph.aliases.join(" "))
    });
    all.collect::<String>().to_lowercase()
}

/// Each id is used once, and each paragraph directly follows its parent or what lies beneath that.
pub fn assert_well_formed(document: &Document) {
    let mut ids = HashSet::new();
    let mut open: Vec<&str> = Vec::new();
    for paragraph in &document.paragraphs {
        assert_eq!(Address::clean_paragraph(&paragraph.id).unwrap(), paragraph.id);
        assert!(ids.insert(&paragraph.id), "{} is used twice", paragraph.id);
        let parent = paragraph.parent.as_deref();
        open.truncate(
            parent.map_or(0, |parent| 1 + open.iter().position(|id| *id == parent).unwrap()),
        );
        open.push(&paragraph.id);
    }
}
