//! The words with which laws name their parts, from the table in `vocabulary.toml`.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// What a word such as `Chapter` or `Abs.` names, outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Annex,
    Book,
    Part,
    Title,
    Chapter,
    Division,
    Subdivision,
    Article,
    /// A provision in an Act, but a group of articles in an EU regulation.
    Section,
    Paragraph,
    Point,
    Table,
    Figure,
    Recital,
}

const LEVELS: [(&str, Level); 14] = [
    ("annex", Level::Annex),
    ("book", Level::Book),
    ("part", Level::Part),
    ("title", Level::Title),
    ("chapter", Level::Chapter),
    ("division", Level::Division),
    ("subdivision", Level::Subdivision),
    ("article", Level::Article),
    ("section", Level::Section),
    ("paragraph", Level::Paragraph),
    ("point", Level::Point),
    ("table", Level::Table),
    ("figure", Level::Figure),
    ("recital", Level::Recital),
];

impl Level {
    /// Whether it groups provisions. The word for a group stays in its id: `chapter-IV`.
    pub fn is_group(self) -> bool {
        self < Self::Article
    }
}

/// One spelling of a word.
#[derive(Clone, Debug)]
pub struct Word {
    /// The word in full, in lower case.
    pub name: String,
    pub level: Level,
    /// Whether a document may head a provision with this spelling. `s.` is only for citations.
    pub is_printed: bool,
    /// Whether its number may come before it, as in `1. Kapitel`.
    pub follows_number: bool,
    pub is_english: bool,
}

/// The lists of the table that hold plain words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum List {
    Sole,
    Of,
    The,
    To,
    This,
    That,
    And,
    Law,
    Means,
    Contents,
    Definitions,
}

const LISTS: [(&str, List); 11] = [
    ("sole", List::Sole),
    ("of", List::Of),
    ("the", List::The),
    ("to", List::To),
    ("this", List::This),
    ("that", List::That),
    ("and", List::And),
    ("law", List::Law),
    ("means", List::Means),
    ("contents", List::Contents),
    ("definitions", List::Definitions),
];

#[derive(Default)]
struct Table {
    words: HashMap<String, Word>,
    ordinals: HashMap<String, u32>,
    listed: HashSet<(List, String)>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    let languages: toml::Table =
        toml::from_str(include_str!("vocabulary.toml")).expect("the vocabulary is TOML");
    for (code, language) in &languages {
        table.add(language.as_table().expect("a language is a table"), code == "en");
    }
    table
});

impl Table {
    fn add(&mut self, language: &toml::Table, is_english: bool) {
        let entries = |key: &str| {
            let list = language.get(key).and_then(toml::Value::as_str).unwrap_or_default();
            list.split_whitespace().map(|entry| entry.replace('_', " "))
        };
        for (key, level) in LEVELS {
            for entry in entries(key) {
                let (printed, cited) = entry.split_once(';').unwrap_or((&entry, ""));
                let name = printed.split('|').next().unwrap_or_default();
                let follows_number = language.contains_key("number_first") || name == "§";
                for (spellings, is_printed) in [(printed, true), (cited, false)] {
                    for spelling in spellings.split('|').filter(|it| !it.is_empty()) {
                        let word = Word {
                            name: name.into(),
                            level,
                            is_printed,
                            follows_number,
                            is_english,
                        };
                        self.words.entry(fold(spelling)).or_insert(word);
                    }
                }
            }
        }
        for (entry, value) in entries("ordinals").zip(1..) {
            self.ordinals.extend(entry.split('|').map(|spelling| (fold(spelling), value)));
        }
        for (key, list) in LISTS {
            for entry in entries(key) {
                self.listed.extend(entry.split('|').map(|spelling| (list, fold(spelling))));
            }
        }
    }
}

/// `text` without letter case or accents, so that `ΆΡΘΡΟ` and `CAPITULO` are found.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let letters = text.nfd().filter(|ch| !is_combining_mark(*ch)).flat_map(char::to_lowercase);
    let plain = letters.map(|ch| match ch {
        'ς' => 'σ',
        'ı' => 'i',
        _ => ch,
    });
    plain.collect()
}

/// Whether `word` is one of the words of `list`, in any letter case.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

pub fn word(spelling: &str) -> Option<&'static Word> {
    TABLE.words.get(&fold(spelling))
}

/// The value of a number in words: `Third`, `premier`, `BİRİNCİ`.
pub fn ordinal(spelling: &str) -> Option<u32> {
    TABLE.ordinals.get(&fold(spelling)).copied()
}

impl List {
    pub fn has(self, words: &str) -> bool {
        TABLE.listed.contains(&(self, fold(words)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_of_the_eu_and_five_more_name_an_article() {
        let articles = "Член Artículo Článek Artikel Artikkel ΑΡΘΡΟ Article Airteagal Članak Articolo \
                        pants straipsnis cikk Artikolu Artykuł Artigo Articolul Článok Člen artikla \
                        MADDE Статья المادة 条";
        for spelling in articles.split_whitespace() {
            assert_eq!(word(spelling).map(|it| it.level), Some(Level::Article), "{spelling}");
        }
        assert_eq!(word("CAPITULO").unwrap().name, "capítulo");
        assert_eq!(ordinal("BİRİNCİ"), Some(1));
        assert!(!word("s").unwrap().is_printed);
    }
}
