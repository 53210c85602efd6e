//! The links that a file's markup states: anchors in HTML and Markdown, references in legislation, Word's fields.
//!
//! No reader has to carry them. The file's words are lined up with those of the paragraphs, and each
//! end of a link is then wherever its words are.

use std::{ops::Range, sync::LazyLock};

use foldhash::HashMap;
use regex::Regex;

use super::{Format, ids::slug, input::Input};
use crate::model::{Paragraph, links::MarkedLink, pattern};

/// How many words in a row tie a place in the file to a place in the paragraphs.
const RUN: usize = 4;
/// How many words of a heading may be missing from its paragraph, as `Article` is.
const MAX_SKIPPED: usize = 8;
const MAX_LINK_WORDS: usize = 30;
const ID_ATTRIBUTES: [&str; 8] =
    ["id", "xml:id", "eId", "name", "w:name", "anchor", "identifier", "IdURI"];
const LINK_ATTRIBUTES: [&str; 8] =
    ["href", "idref", "rid", "target", "w:anchor", "Ref", "SectionRef", "linkend"];

/// The words of one file, and where its anchors and links lie among them.
#[derive(Default)]
pub struct Markup {
    words: Vec<String>,
    anchors: Vec<(String, usize)>,
    links: Vec<(String, Range<usize>)>,
}

/// Each run of letters. Numbers are left out, since a paragraph's own is not in its text.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let runs = text.split(|ch: char| !ch.is_alphabetic()).filter(|word| word.len() > 1);
    runs.map(move |word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

impl Markup {
    fn say(&mut self, text: &str) {
        self.words.extend(words(text).map(|it| text[it].to_string()));
    }

    fn from_tags(text: &str) -> Self {
        static TAG: LazyLock<Regex> = pattern!(r"<(/?)([A-Za-z][\w:.-]*)([^<>]*)>|&#?\w+;");
        static ATTRIBUTE: LazyLock<Regex> = pattern!(r#"([\w:]+)\s*=\s*(?:"([^"]*)"|'([^']*)')"#);
        static FIELD: LazyLock<Regex> =
            pattern!(r#"\b(?:REF|HYPERLINK\s+\\l)\s+(?:"|&quot;)?([\w.-]+)"#);
        let mut markup = Self::default();
        // The element that ends the open link, its target, and its first word.
        let mut open: Option<(&str, String, usize)> = None;
        // Word may split a word between two runs.
        let mut pending = String::new();
        let mut done = 0;
        for tag in TAG.captures_iter(text) {
            let Some(whole) = tag.get(0) else { continue };
            let [closes, name, attributes] =
                [1, 2, 3].map(|at| tag.get(at).map_or("", |it| it.as_str()));
            let before = &text[done..whole.start()];
            done = whole.end();
            if name == "w:instrText" && !closes.is_empty() {
                markup.say(&std::mem::take(&mut pending));
                open = FIELD
                    .captures(before)
                    .map(|field| ("w:fldChar", field[1].into(), markup.words.len()))
                    .or(open);
                continue;
            }
            pending += before;
            if name.starts_with("w:")
                && ![
                    "w:p",
                    "w:tab",
                    "w:br",
                    "w:hyperlink",
                    "w:fldChar",
                    "w:fldSimple",
                    "w:bookmarkStart",
                ]
                .contains(&name)
            {
                continue;
            }
            markup.say(&std::mem::take(&mut pending));
            let at = markup.words.len();
            if let Some((_, target, start)) = open.take_if(|(end, ..)| {
                *end == name && (!closes.is_empty() || attributes.contains("\"end\""))
            }) {
                markup.links.push((target, start..at));
            }
            for attribute in
                ATTRIBUTE.captures_iter(if attributes.contains('=') { attributes } else { "" })
            {
                let value = attribute.get(2).or(attribute.get(3)).map_or("", |it| it.as_str());
                let field = FIELD.captures(if &attribute[1] == "w:instr" { value } else { "" });
                // A fragment of another site's page is not this file's anchor.
                let is_link = LINK_ATTRIBUTES.contains(&&attribute[1])
                    && !value.contains("://")
                    && !value.starts_with("_blank");
                let target =
                    field
                        .map(|it| it[1].to_string())
                        .or(is_link
                            .then(|| value.rsplit(['#', '~']).next().unwrap_or_default().into()));
                match target {
                    // CLML names another Act's sections by the ids that they have there.
                    Some(_) if attributes.contains("CitationRef=") => {}
                    Some(target) if attributes.ends_with('/') => {
                        markup.links.push((target, at..at))
                    }
                    Some(target) => open = Some((name, target, at)),
                    None if ID_ATTRIBUTES.contains(&&attribute[1]) => {
                        markup.anchors.push((value.into(), at))
                    }
                    None => {}
                }
            }
        }
        markup.say(&text[done..]);
        markup
    }

    fn from_markdown(text: &str) -> Self {
        static LINK: LazyLock<Regex> =
            pattern!(r#"\[([^\[\]]*)\]\(([^()\s]*)\)|<a (?:name|id)="([^"]+)""#);
        let mut markup = Self::default();
        for line in text.lines() {
            if let Some(title) = line.strip_prefix('#') {
                let title = title.trim_start_matches(['#', ' ']);
                markup.anchors.push((slug(&title.replace('.', "")), markup.words.len()));
            }
            let mut done = 0;
            for found in LINK.captures_iter(line) {
                let Some(whole) = found.get(0) else { continue };
                markup.say(&line[done..whole.start()]);
                done = whole.end();
                let start = markup.words.len();
                markup.anchors.extend(found.get(3).map(|name| (name.as_str().into(), start)));
                markup.say(found.get(1).map_or("", |it| it.as_str()));
                let target = found
                    .get(2)
                    .filter(|it| !it.as_str().contains("://"))
                    .and_then(|it| it.as_str().split_once('#'));
                markup
                    .links
                    .extend(target.map(|(_, name)| (name.into(), start..markup.words.len())));
            }
            markup.say(&line[done..]);
        }
        markup
    }
}

pub fn markup(input: &Input) -> Markup {
    let has_links = |text: &str| {
        ["href=", "ref=", "rid=", "target=", "Ref=", "linkend=", "w:anchor=", "REF "]
            .iter()
            .any(|it| text.contains(it))
    };
    match input.format {
        Format::Markdown if input.text.contains("](") => Markup::from_markdown(&input.text),
        Format::Html | Format::Akn | Format::Uslm | Format::Clml | Format::Xml
            if has_links(&input.text) =>
        {
            Markup::from_tags(&input.text)
        }
        #[cfg(feature = "documents")]
        Format::Docx => super::docx::markup(&input.bytes)
            .filter(|it| has_links(it))
            .map(|it| Markup::from_tags(&it))
            .unwrap_or_default(),
        _ => Markup::default(),
    }
}

/// The links in these files whose two ends can be found for certain among `paragraphs`.
pub fn links(files: &[Markup], paragraphs: &[Paragraph]) -> Vec<MarkedLink> {
    let mut anchors: HashMap<&str, (&Markup, usize)> = HashMap::default();
    for file in files.iter().rev() {
        anchors.extend(file.anchors.iter().rev().map(|(name, at)| (name.as_str(), (file, *at))));
    }
    if !files
        .iter()
        .flat_map(|file| &file.links)
        .any(|(target, _)| anchors.contains_key(target.as_str()))
    {
        return Vec::new();
    }
    let text = |at: usize| paragraphs[at].content.text.as_deref().unwrap_or_default();
    let places = Vec::from_iter(
        (0..paragraphs.len()).flat_map(|at| words(text(at)).map(move |bytes| (at, bytes))),
    );
    let all = Vec::from_iter(places.iter().map(|(at, bytes)| &text(*at)[bytes.clone()]));
    // None for a run that comes twice, and so ties nothing.
    let mut runs: HashMap<&[&str], Option<usize>> = HashMap::default();
    for (at, run) in all.windows(RUN).enumerate() {
        runs.entry(run).and_modify(|it| *it = None).or_insert(Some(at));
    }
    let tie = |file: &Markup, at: usize| {
        let run = Vec::from_iter(file.words.get(at..at + RUN)?.iter().map(String::as_str));
        runs.get(&run[..]).copied().flatten()
    };
    // Where the file's word `at` is, by a run that starts up to `reach` words later and agrees all the way back.
    let locate = |file: &Markup, at: usize, reach: usize| {
        (0..reach).find_map(|ahead| {
            let place = tie(file, at + ahead)?.checked_sub(ahead)?;
            (0..ahead).all(|it| all[place + it] == file.words[at + it]).then_some(place)
        })
    };
    let mut links = Vec::new();
    for file in files {
        for (target, span) in file.links.iter().filter(|(_, span)| span.len() <= MAX_LINK_WORDS) {
            let Some((home, start)) = anchors.get(target.as_str()) else { continue };
            let opens = |place: &usize| *place == 0 || places[place - 1].0 != places[*place].0;
            let Some(to) = (0..MAX_SKIPPED)
                .find_map(|skipped| locate(home, start + skipped, 12).filter(opens))
            else {
                continue;
            };
            // The word before it must agree too, or a line of the contents would pass for its heading.
            let Some(lead) = span.start.checked_sub(1) else { continue };
            let back = |behind: usize| {
                let place = tie(file, lead.checked_sub(behind)?)?;
                (0..=behind)
                    .all(|it| {
                        all.get(place + it)
                            .is_some_and(|word| *word == file.words[lead - behind + it])
                    })
                    .then_some(place + behind)
            };
            let Some(before) = locate(file, lead, 12).or_else(|| (1..12).find_map(back)) else {
                continue;
            };
            let own = &places[before + 1..(before + 1 + span.len()).min(places.len())];
            let agrees = own.len() == span.len()
                && file.words[span.clone()]
                    .iter()
                    .zip(&all[before + 1..])
                    .all(|(one, other)| one == other);
            let (from, lead_bytes) = &places[before];
            let from = own.first().map_or(*from, |(at, _)| *at);
            // Words that run on into another paragraph have no one place in this one's text.
            if !agrees || own.iter().any(|(at, _)| *at != from) {
                continue;
            }
            let mut words = own
                .first()
                .zip(own.last())
                .map_or((lead_bytes.end, lead_bytes.end), |(first, last)| {
                    (first.1.start, last.1.end)
                });
            let mut to = places[to].0;
            // A paragraph with no words of its own starts where its first child does.
            while to > 0
                && text(to - 1).is_empty()
                && paragraphs[to].parent.as_ref() == Some(&paragraphs[to - 1].id)
            {
                to -= 1;
            }
            // A link with no letters counts only if it shows its target's number, as a footnote's mark does not.
            let rest = text(from)[words.1..].trim_start_matches([' ', '\u{a0}', '(', '§']);
            let id = &paragraphs[to].id;
            let has_number = rest
                .strip_prefix(id.as_str())
                .is_some_and(|after| !after.starts_with(char::is_alphanumeric));
            if has_number {
                words.1 = text(from).len() - rest.len() + id.len();
            }
            if from != to && (!own.is_empty() || has_number) {
                links.push(MarkedLink {
                    from: paragraphs[from].id.clone(),
                    to: paragraphs[to].id.clone(),
                    words,
                });
            }
        }
    }
    links.dedup();
    links
}
