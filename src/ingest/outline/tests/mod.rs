//! Ways to look at a document, shared by the tests of the readers that feed the builder.

mod fitting;
mod languages;
mod numbering;
mod properties;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::Path,
};

use regex::Regex;

use crate::{
    ingest::{Document, block::Block},
    model::{
        Paragraph, Result,
        steps::Citation,
        walk::{Listed, Outline, Reached},
    },
};

pub type Read = fn(&str) -> Result<Vec<Block>>;

pub fn document(read: Read, source: &str) -> Document {
    super::build(read(source).unwrap(), "test").unwrap()
}

/// The name and text of a file, or of each file in a folder.
pub fn sources(path: &Path) -> Vec<(String, String)> {
    let mut paths = match std::fs::read_dir(path) {
        Ok(folder) => folder.map(|entry| entry.unwrap().path()).collect(),
        Err(_) => vec![path.to_path_buf()],
    };
    paths.sort();
    let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
    paths.iter().map(|path| (name(path), std::fs::read_to_string(path).unwrap())).collect()
}

pub fn load(read: Read, path: &Path) -> Document {
    let files = sources(path).into_iter().map(|(name, text)| (name, read(&text).unwrap()));
    super::build_files(files.collect(), "test", &Default::default()).unwrap()
}

impl Document {
    pub(in crate::ingest) fn at(&self, id: &str) -> &Paragraph {
        let found = self.paragraphs.iter().find(|paragraph| paragraph.id == id);
        found.unwrap_or_else(|| panic!("no {id} in {}", self.shape()))
    }

    pub(in crate::ingest) fn own_text(&self, id: &str) -> &str {
        self.at(id).content.text.as_deref().unwrap()
    }

    /// The text of a paragraph and all beneath it.
    pub(in crate::ingest) fn whole_text(&self, id: &str) -> String {
        let mut within = HashSet::from([self.at(id).id.as_str()]);
        let beneath = self.paragraphs.iter().filter(|paragraph| {
            let is_child =
                paragraph.parent.as_deref().is_some_and(|parent| within.contains(parent));
            paragraph.id == id || is_child && within.insert(&paragraph.id)
        });
        beneath
            .filter_map(|paragraph| paragraph.content.text.as_deref())
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    /// The ids that a citation leads to.
    pub(in crate::ingest) fn cite(&self, typed: &str) -> Vec<&str> {
        let listed = self.paragraphs.iter().map(|it| Listed {
            id: it.id.clone(),
            parent: it.parent.clone(),
            aliases: it.aliases.clone(),
        });
        let outline = Outline::new(listed.collect());
        let text = |at: usize| self.own_text(&self.paragraphs[at].id).to_string();
        match Citation::readings(typed).iter().find_map(|it| outline.walk(None, it, &text)) {
            Some(Reached::Paragraphs(all) | Reached::Range(all)) => {
                all.into_iter().map(|at| &*self.paragraphs[at].id).collect()
            }
            None => Vec::new(),
        }
    }

    /// The ids in order, each with a `>` for every paragraph above it.
    pub(in crate::ingest) fn shape(&self) -> String {
        let mut depths: HashMap<&str, usize> = HashMap::new();
        let ids = self.paragraphs.iter().map(|paragraph| {
            let depth = paragraph.parent.as_deref().map_or(0, |parent| depths[parent] + 1);
            depths.insert(&paragraph.id, depth);
            ">".repeat(depth) + &paragraph.id
        });
        ids.collect::<Vec<_>>().join(" ")
    }

    pub(in crate::ingest) fn ids_like(&self, pattern: &str) -> BTreeSet<&str> {
        let pattern = Regex::new(&format!("^(?:{pattern})$")).unwrap();
        self.paragraphs
            .iter()
            .map(|paragraph| paragraph.id.as_str())
            .filter(|id| pattern.is_match(id))
            .collect()
    }
}

/// The ids of `new` that `old` lacks or words differently.
pub fn changed<'a>(old: &Document, new: &'a Document) -> Vec<&'a str> {
    let old: HashMap<_, _> = old.paragraphs.iter().map(|old| (&old.id, &old.content)).collect();
    let differs =
        |new: &&Paragraph| !old.get(&new.id).is_some_and(|old| old.says_the_same(&new.content));
    new.paragraphs.iter().filter(differs).map(|new| new.id.as_str()).collect()
}

/// The numbered sections in which anything but a subsection differs.
pub fn changed_sections<'a>(old: &'a Document, new: &'a Document) -> Vec<&'a str> {
    let parents: HashMap<&str, &str> = old
        .paragraphs
        .iter()
        .chain(&new.paragraphs)
        .filter_map(|it| Some((&*it.id, it.parent.as_deref()?)))
        .collect();
    let ids = changed(old, new).into_iter().chain(changed(new, old));
    let ids = ids.map(|id| if id.starts_with("table-") { parents[id] } else { id });
    let numbered = ids.filter(|id| id.starts_with(|ch: char| ch.is_ascii_digit()));
    let sections: BTreeSet<&str> = numbered.filter_map(|id| id.split(['(', '/']).next()).collect();
    sections.into_iter().collect()
}

/// Checks that every three words in a row in `source`, between matches of `markup`, were kept.
pub fn assert_no_words_lost(document: &Document, source: &str, markup: &str) {
    let words = |text: &str| -> Vec<String> {
        text.split(|ch: char| !ch.is_alphabetic())
            .filter(|word| !word.is_empty())
            .map(String::from)
            .collect()
    };
    let kept = document.paragraphs.iter().flat_map(|paragraph| {
        let data = paragraph.content.data.iter().flat_map(|data| data.as_object().unwrap());
        let cells = data.map(|(key, cell)| format!("{key} {}", cell.as_str().unwrap_or_default()));
        paragraph.content.text.clone().into_iter().chain(cells)
    });
    let kept = words(&kept.collect::<Vec<_>>().join(" "));
    let kept: HashSet<&[String]> = kept.windows(3).collect();
    let mut checked = 0;
    for piece in Regex::new(markup).unwrap().split(source) {
        // The first two may be a number's, as in `Appendix A`, and the last may go on after markup.
        let words = words(piece);
        for run in words.get(2..words.len().saturating_sub(1)).unwrap_or_default().windows(3) {
            assert!(kept.contains(run), "lost {run:?} from {piece:?}");
            checked += 1;
        }
    }
    assert!(checked > 1000, "only {checked} runs of words were checked");
}

/// A block for each line: `## heading`, `|a|row`, `!header|row`, `>(a) item`, `- bullet` or text.
pub fn blocks(lines: &str) -> Vec<Block> {
    let block = |line: &str| {
        let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
        match line.chars().next().unwrap() {
            '#' => Block::Heading { level: first.len() as u8, text: rest.into() },
            sign @ ('|' | '!') => Block::Row {
                cells: line[1..].split('|').map(String::from).collect(),
                header: sign == '!',
            },
            '>' => {
                let marker = first.trim_start_matches('>');
                let depth = (first.len() - marker.len() - 1) as u8;
                Block::Item { depth, marker: Some(marker.into()), text: rest.into() }
            }
            '-' => Block::Item { depth: 0, marker: None, text: rest.into() },
            _ => Block::Text(line.into()),
        }
    };
    lines.lines().map(str::trim).filter(|line| !line.is_empty()).map(block).collect()
}

pub fn outline(lines: &str) -> Document {
    super::build(blocks(lines), "test").unwrap()
}
