//! The languages that have stemmers of their own, and how a text's is told.

use std::sync::LazyLock;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    English,
    French,
    German,
}

/// Frequent words of each language that mean little or nothing in the others.
const TELLING: [&str; 3] = [
    "the of and to is are be for that with or by this shall must not from it which at any may",
    "le la les de du et un une est sont que qui dans pour par sur au aux ou ne pas ce cette doit \
     leur sa ses lorsque avec",
    "der die das und ist sind ein eine einer eines einem einen nicht mit von zu zur zum den dem \
     oder werden wird auf bei nach im muss wenn sich durch",
];

/// Endings that the French stemmer knows only with their accents, which are gone by then.
const FRENCH_ENDINGS: [(&str, &str); 7] = [
    ("ees", "ées"),
    ("ee", "ée"),
    ("ites", "ités"),
    ("ite", "ité"),
    ("ieres", "ières"),
    ("iere", "ière"),
    ("erent", "èrent"),
];

impl Language {
    pub const ALL: [Self; 3] = [Self::English, Self::French, Self::German];

    /// The language that a word speaks for. `plain` is the word in lower case, without accents.
    pub fn told_by(word: &str, plain: &str) -> Option<Self> {
        static LISTED: LazyLock<HashMap<&str, Language>> = LazyLock::new(|| {
            let lists = TELLING.into_iter().zip(Language::ALL);
            lists
                .flat_map(|(words, language)| words.split(' ').map(move |it| (it, language)))
                .collect()
        });
        let has = |letters: &str| !word.is_ascii() && word.contains(|ch| letters.contains(ch));
        let accented = || match (has("éèêàçÉÈ\u{300}\u{301}\u{302}\u{327}"), has("äöüßÄÖÜ\u{308}"))
        {
            (true, false) => Some(Self::French),
            (false, true) => Some(Self::German),
            _ => None,
        };
        LISTED.get(plain).copied().or_else(accented)
    }

    /// The one with most votes; of equals, the first.
    pub fn elected(votes: impl Iterator<Item = Self>) -> Self {
        let mut counts = [0usize; Self::ALL.len()];
        votes.for_each(|language| counts[language as usize] += 1);
        let best = Self::ALL.into_iter().rev().max_by_key(|language| counts[*language as usize]);
        best.unwrap_or(Self::English)
    }

    /// A word's term. It is marked with its language, so that it meets no other's by chance.
    pub fn stem(self, plain: &str) -> String {
        let stem = |algorithm, word| Stemmer::create(algorithm).stem(word).into_owned();
        match self {
            _ if !plain.bytes().any(|byte| byte.is_ascii_lowercase()) => plain.into(),
            Self::English => stem(Algorithm::English, plain),
            Self::German => format!("de:{}", stem(Algorithm::German, plain)),
            Self::French => {
                let accented = FRENCH_ENDINGS
                    .iter()
                    .find_map(|(bare, ending)| Some([plain.strip_suffix(bare)?, ending].concat()));
                let stem =
                    Stemmer::create(Algorithm::French).stem(accented.as_deref().unwrap_or(plain));
                format!("fr:{}", stem.replace(['é', 'è'], "e"))
            }
        }
    }
}
