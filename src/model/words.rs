//! Passages and their differences in plain words, before any front end marks them up.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::{Passage, typography};

/// `1 commit`, `2 commits`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The start of `text`, on one line.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    let line = text.split_whitespace().take(max_chars).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    }
}

/// A passage's text, then its data.
pub fn body(passage: &Passage) -> String {
    let data = super::table::own_data(passage.text.as_deref(), passage.data.as_ref())
        .map(|data| format!("{data:#}").lines().map(str::trim).collect::<Vec<_>>().join(" "));
    let parts = passage.text.clone().filter(|text| !text.is_empty()).into_iter().chain(data);
    parts.collect::<Vec<_>>().join("\n")
}

/// Both texts as runs of words that are kept, deleted or inserted. Typography is no change.
pub fn redline<'a>(before: &'a str, after: &'a str) -> Vec<(ChangeTag, Vec<&'a str>)> {
    let (old, new): (Vec<_>, Vec<_>) =
        (before.split_whitespace().collect(), after.split_whitespace().collect());
    let fold = |words: &[&str]| words.iter().map(|word| typography::fold(word)).collect::<Vec<_>>();
    let folded = (fold(&old), fold(&new));
    let keys = [&folded.0, &folded.1].map(|words| Vec::from_iter(words.iter().map(String::as_str)));
    // The time-out makes a huge rewrite coarser, never wrong.
    let diff =
        TextDiff::configure().timeout(Duration::from_secs(2)).diff_slices(&keys[0], &keys[1]);
    let mut runs: Vec<(ChangeTag, Vec<&str>)> = Vec::new();
    for change in diff.iter_all_changes() {
        let word = change.new_index().map(|at| new[at]).or(change.old_index().map(|at| old[at]));
        match runs.last_mut() {
            Some((tag, words)) if *tag == change.tag() => words.extend(word),
            _ => runs.push((change.tag(), Vec::from_iter(word))),
        }
    }
    runs
}
