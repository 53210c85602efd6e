//! Word files and PDFs of a standard, measured against its publisher's own table.

use std::collections::HashMap;

use regex::Regex;

use super::*;
use crate::testing::shared;

/// The requirements of the CSV that the twin file lacks or words differently, and how many it has.
fn misses(version: &str, extension: &str) -> Option<(Vec<String>, usize)> {
    let table = shared(&format!("corpora/owasp-asvs/{version}/asvs-{version}.csv"))?;
    let document = read_edition(&[table.with_extension(extension)], &Options::default()).unwrap();
    let link_target = Regex::new(r"\]\([^)]*\)").unwrap();
    let words = |text: &str| -> Vec<String> {
        let words = text.split(|ch: char| !ch.is_alphanumeric());
        words.filter(|word| !word.is_empty()).map(String::from).collect()
    };
    let found: HashMap<&str, Vec<String>> = (document.paragraphs.iter())
        .filter_map(|it| Some((it.id.trim_start_matches('V'), words(it.content.text.as_ref()?))))
        .collect();
    let rows: Vec<HashMap<String, String>> =
        csv::Reader::from_path(table).unwrap().deserialize().map(|row| row.unwrap()).collect();
    let missed = rows.iter().filter(|row| {
        let wording = words(&link_target.replace_all(&row["req_description"], "]"));
        found.get(&row["req_id"][1..]) != Some(&wording)
    });
    Some((missed.map(|row| row["req_id"].clone()).collect(), rows.len()))
}

#[test]
fn asvs_from_word() {
    let Some(older) = misses("4.0.3", "docx") else { return };
    assert_eq!(older, (vec![], 286));
    // The Word file itself lacks escapes, such as `\t`, that these two quote.
    assert_eq!(misses("5.0.0", "docx"), Some((vec!["V1.2.10".into(), "V4.2.4".into()], 345)));
}

#[test]
fn asvs_from_pdf() {
    let Some(older) = misses("4.0.3", "pdf") else { return };
    assert_eq!(older, (vec![], 286));
    assert_eq!(misses("5.0.0", "pdf"), Some((vec![], 345)));
}
