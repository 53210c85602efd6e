//! The languages that have stemmers of their own, and how a text's is told.

use std::sync::LazyLock;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

use crate::model::AnalyserVersion;

/// Those that are written in Latin letters. The script tells each of the others, word by word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    English,
    French,
    German,
    Spanish,
    Portuguese,
    Italian,
    Dutch,
    Swedish,
    Danish,
    Norwegian,
    Finnish,
    Hungarian,
    Romanian,
    Turkish,
}

/// A bit for each language that a word speaks for.
pub type Votes = u16;

/// Each language's mark, its stemmer, and frequent words of it without their accents.
const KNOWN: [(&str, Algorithm, &str); 14] = [
    (
        "en",
        Algorithm::English,
        "the of and to is are be for that with or by this shall must not from it which at any may",
    ),
    (
        "fr",
        Algorithm::French,
        "le la les de du et un une est sont que qui dans pour par sur au aux ou ne pas ce cette doit leur sa ses lorsque avec",
    ),
    (
        "de",
        Algorithm::German,
        "der die das und ist sind ein eine einer eines einem einen nicht mit von zu zur zum den dem oder werden wird auf bei nach im muss wenn sich durch",
    ),
    (
        "es",
        Algorithm::Spanish,
        "el la los las de del y en que por para con una un se su sus al como es este esta cuando sobre sera seran debe deben",
    ),
    (
        "pt",
        Algorithm::Portuguese,
        "o os de do da dos das e em que por para com uma um se ao aos na nos nas nao ou pelo pela sao seu sua deve devem",
    ),
    (
        "it",
        Algorithm::Italian,
        "il lo la gli le di del della delle dei degli e che per con una un si al alla nel nella non sono da dal deve devono",
    ),
    (
        "nl",
        Algorithm::Dutch,
        "de het een van en dat die voor met op te niet zijn wordt worden door bij aan als indien deze moet",
    ),
    (
        "sv",
        Algorithm::Swedish,
        "och att som en ett av till med den det de inte har ar ska skall om pa eller fran enligt vid",
    ),
    (
        "da",
        Algorithm::Danish,
        "og som en et af til med den det de der ikke har er skal om pa eller fra efter ved hvis",
    ),
    (
        "no",
        Algorithm::Norwegian,
        "og som en et av til med den det de ikke har er skal om pa eller fra etter ved hvis",
    ),
    (
        "fi",
        Algorithm::Finnish,
        "ja ei etta tai jos ovat joka jotka kun myos seka mukaan voi ole olla tama taman sen jonka saa",
    ),
    (
        "hu",
        Algorithm::Hungarian,
        "az es hogy nem vagy egy meg kell szerint ha amely valamint alapjan vonatkozo eseten altal",
    ),
    (
        "ro",
        Algorithm::Romanian,
        "si de la cu pentru care din sau este sunt nu pe prin se al ale unui unei catre trebuie",
    ),
    (
        "tr",
        Algorithm::Turkish,
        "ve bir bu ile icin veya olarak olan gore kadar her ancak ise daha tarafindan halinde",
    ),
];

/// Endings that a stemmer knows only with their accents, as [`FRENCH_ENDINGS`] are.
const ENDINGS: [(Language, &str, &str); 12] = [
    (Language::Spanish, "cion", "ción"),
    (Language::Spanish, "ogia", "ogía"),
    (Language::Spanish, "ogias", "ogías"),
    (Language::Spanish, "aran", "arán"),
    (Language::Spanish, "eran", "erán"),
    (Language::Portuguese, "cao", "ção"),
    (Language::Portuguese, "coes", "ções"),
    (Language::Portuguese, "encia", "ência"),
    (Language::Portuguese, "encias", "ências"),
    (Language::Portuguese, "avel", "ável"),
    (Language::Portuguese, "ivel", "ível"),
    (Language::Italian, "ita", "ità"),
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

/// British and American spellings: a part of a word, what it becomes, and the endings that may follow it.
const SPELLINGS: [(&str, &str, &str); 4] = [
    ("iz", "is", "e es ed er ers ing able ation ations ational"),
    ("lyz", "lys", "e es ed er ers ing"),
    ("our", "or", " s ed ing al able ably"),
    ("enc", "ens", "e es"),
];

/// So that "authorized" finds "authorised", and "behaviour" "behavior".
fn one_spelling(plain: String) -> String {
    let respelt = SPELLINGS.iter().find_map(|(part, other, endings)| {
        let (start, ending) = plain.rsplit_once(part)?;
        let applies =
            if *part == "enc" { matches!(start, "lic" | "def" | "off") } else { start.len() >= 3 };
        (applies && endings.split(' ').any(|it| it == ending))
            .then(|| [start, other, ending].concat())
    });
    respelt.unwrap_or(plain)
}

impl Language {
    #[rustfmt::skip]
    pub const ALL: [Self; 14] = [
        Self::English, Self::French, Self::German, Self::Spanish, Self::Portuguese, Self::Italian, Self::Dutch,
        Self::Swedish, Self::Danish, Self::Norwegian, Self::Finnish, Self::Hungarian, Self::Romanian, Self::Turkish,
    ];

    pub fn known_to(version: AnalyserVersion) -> &'static [Self] {
        &Self::ALL[..if version == AnalyserVersion::Snowball1 { 3 } else { Self::ALL.len() }]
    }

    /// The term that every text of this language has, and that starts each of its stems.
    pub fn mark(self) -> String {
        format!("{}:", KNOWN[self as usize].0)
    }

    /// The languages that a word speaks for. `plain` is the word in lower case, without accents.
    pub fn told_by(version: AnalyserVersion, word: &str, plain: &str) -> Votes {
        static LISTED: LazyLock<HashMap<&str, Votes>> = LazyLock::new(|| {
            let mut listed = HashMap::default();
            for (at, (.., words)) in KNOWN.iter().enumerate() {
                words.split(' ').for_each(|word| *listed.entry(word).or_default() |= 1 << at);
            }
            listed
        });
        let has = |letters: &str| !word.is_ascii() && word.contains(|ch| letters.contains(ch));
        let listed =
            LISTED.get(plain).map_or(0, |votes| votes & ((1 << Self::known_to(version).len()) - 1));
        match (listed, version) {
            (0, AnalyserVersion::Snowball1) => {
                match (has("éèêàçÉÈ\u{300}\u{301}\u{302}\u{327}"), has("äöüßÄÖÜ\u{308}"))
                {
                    (true, false) => 1 << Self::French as u16,
                    (false, true) => 1 << Self::German as u16,
                    _ => 0,
                }
            }
            (0, _) => {
                const LETTERS: [&str; 14] = [
                    "",
                    "éèêàçÉ",
                    "äöüßÄÖÜ",
                    "áéíóúñ",
                    "ãõçáéêíó",
                    "àèìòù",
                    "",
                    "åäö",
                    "åæø",
                    "åæø",
                    "äö",
                    "áéíóöüőű",
                    "ăâîșțşţ",
                    "çğışöüİ",
                ];
                LETTERS
                    .iter()
                    .zip(0..)
                    .filter(|(letters, _)| has(letters))
                    .fold(0, |votes, (_, at)| votes | 1 << at)
            }
            // One letter may as well be the label of an item.
            _ if plain.len() == 1 && word.starts_with(char::is_uppercase) => 0,
            _ => listed,
        }
    }

    /// The one with most votes; of equals, the first.
    pub fn elected(words: impl Iterator<Item = Votes>) -> Self {
        let mut counts = [0usize; Self::ALL.len()];
        for mut votes in words {
            while votes != 0 {
                counts[votes.trailing_zeros() as usize] += 1;
                votes &= votes - 1;
            }
        }
        let best = Self::ALL.into_iter().rev().max_by_key(|language| counts[*language as usize]);
        best.unwrap_or(Self::English)
    }

    /// The second analyser's term for a word. `plain` folds a word as that analyser does.
    pub fn stem_any(self, word: &str, plain: fn(&str) -> String) -> String {
        let stem = |algorithm, word: &str| plain(&Stemmer::create(algorithm).stem(word));
        let bare = plain(word);
        let lower = || {
            String::from_iter(word.nfc().filter(|ch| *ch != '\u{ad}').take(64))
                .replace('İ', "i")
                .to_lowercase()
        };
        let algorithm = KNOWN[self as usize].1;
        match bare.chars().next().unwrap_or_default() {
            '\u{370}'..='\u{3ff}' => stem(Algorithm::Greek, &bare),
            '\u{400}'..='\u{4ff}' => stem(Algorithm::Russian, &lower().replace('ё', "е")),
            '\u{600}'..='\u{6ff}' => stem(Algorithm::Arabic, &bare),
            '\u{b80}'..='\u{bff}' => stem(Algorithm::Tamil, &lower()),
            _ if !bare.bytes().any(|byte| byte.is_ascii_lowercase()) => bare,
            _ => match self {
                Self::English => self.stem(&one_spelling(bare)),
                Self::French | Self::German => self.stem(&bare),
                Self::Spanish | Self::Portuguese | Self::Italian => {
                    let mut endings = ENDINGS.iter().filter(|(language, ..)| *language == self);
                    let accented = endings.find_map(|(_, end, ending)| {
                        Some([bare.strip_suffix(end)?, ending].concat())
                    });
                    self.mark() + &stem(algorithm, accented.as_ref().unwrap_or(&bare))
                }
                _ => self.mark() + &stem(algorithm, &lower()),
            },
        }
    }

    /// A word's term in one of the first three languages. It is marked with its language, so that it meets no other's by chance.
    pub fn stem(self, plain: &str) -> String {
        let stem = |algorithm, word| Stemmer::create(algorithm).stem(word).into_owned();
        match self {
            _ if !plain.bytes().any(|byte| byte.is_ascii_lowercase()) => plain.into(),
            Self::English => stem(Algorithm::English, plain),
            Self::German => format!("de:{}", stem(Algorithm::German, plain)),
            _ => {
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
