//! What a column's name suggests that it holds.

pub const PLAN_FIELDS: &[&str] = &[
    "file",
    "standard",
    "version",
    "effective_from",
    "published",
    "valid_to",
    "labels",
    "partial",
];

pub const ROW_FIELDS: &[&str] = &[
    "address",
    "valid_from",
    "valid_to",
    "published",
    "edition",
    "text",
    "data",
    "repeal",
    "parent",
    "labels",
    "derived_from",
];

/// The names of each column of a table of commencements: provision, date, source and publication.
pub const COMMENCEMENT_COLUMNS: [&str; 4] = [
    "provision provisions address citation article section paragraph",
    "effective effective_from valid_from commencement commencement_date date_of_commencement commences \
     applies_from in_force_from in_force date_details date",
    "source standard act",
    "published",
];

pub const IDS: &str =
    "id identifier reqid requirementid controlid controlidentifier docid shortcode";
pub const ID_ENDINGS: &str = "id identifier number no nr num ref reference code";
pub const WEAK_IDS: &str = "# § key label paragraph para clause article section control rule item \
    requirement address citation";
pub const TEXTS: &str = "text description requirement statement wording content body abstract \
    definition prose provision specification question claim control rule clause paragraph";
pub const TITLES: &str = "title name heading";

pub fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

pub fn last_word(key: &str) -> &str {
    key.rsplit('_').next().unwrap_or(key)
}

/// How strongly a name suggests an id, from 3 down to 0.
pub fn id_rank(key: &str) -> u8 {
    match squash(key) {
        name if among(IDS, &name) => 3,
        _ if among(ID_ENDINGS, last_word(key)) => 2,
        name => u8::from(among(WEAK_IDS, &name)),
    }
}

pub fn is_text(key: &str) -> bool {
    among(TEXTS, last_word(key)) || key.ends_with("description")
}

pub fn is_title(key: &str) -> bool {
    among(TITLES, key)
}

pub fn is_familiar(key: &str) -> bool {
    let mut ours = ROW_FIELDS.iter().chain(PLAN_FIELDS);
    let dates_a_start = key != "date" && among(COMMENCEMENT_COLUMNS[1], key);
    dates_a_start
        || id_rank(key) > 0
        || is_text(key)
        || is_title(key)
        || ours.any(|it| squash(it) == squash(key))
}

/// A column's name without its case and spacing: `Meal Cap (GBP)` is `meal_cap_gbp`.
pub fn key(name: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    let lower = name.trim().nfc().collect::<String>().to_lowercase();
    let words = lower.split(|ch: char| !ch.is_alphanumeric()).filter(|word| !word.is_empty());
    let key = words.collect::<Vec<_>>().join("_");
    if key.is_empty() { lower } else { key }
}

/// A key without its underscores, so that `validFrom` meets `valid_from`.
pub fn squash(key: &str) -> String {
    key.replace('_', "")
}
