//! Cuts text into sentences, and packs them into chunks. Every range is of UTF-8 bytes.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunking {
    /// The most characters in a chunk.
    pub chars: usize,
    /// The most that it shares with the one before.
    pub overlap: usize,
}

fn trimmed(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let part = text[range.clone()].trim_start();
    let start = range.end - part.len();
    (!part.is_empty()).then(|| start..start + part.trim_end().len())
}

/// A sentence ends at a blank line, or at a full stop with no small letter or digit next.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let (mut all, mut start) = (Vec::new(), 0);
    for (at, ch) in text.char_indices() {
        let rest = &text[at + ch.len_utf8()..];
        let after = match ch {
            '。' | '！' | '？' => Some(rest),
            '.' | '!' | '?' => {
                Some(rest.trim_start_matches(['"', '\'', '”', '’', ')'])).filter(|after| {
                    after.starts_with(char::is_whitespace)
                        && !after
                            .trim_start()
                            .starts_with(|next: char| next.is_lowercase() || next.is_numeric())
                })
            }
            '\n' => Some(rest)
                .filter(|rest| rest.trim_start_matches([' ', '\t', '\r']).starts_with('\n')),
            _ => None,
        };
        if let Some(after) = after {
            let end = text.len() - after.len();
            all.extend(trimmed(text, start..end));
            start = end;
        }
    }
    all.extend(trimmed(text, start..text.len()));
    all
}

/// The pieces that no chunk cuts: sentences, the words of one that is too long, then characters.
fn pieces(text: &str, limit: usize) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    for sentence in sentences(text) {
        if text[sentence.clone()].chars().count() <= limit {
            pieces.push(sentence);
            continue;
        }
        let mut open = 0;
        for (at, ch) in text[sentence.clone()].char_indices() {
            let (start, end) = (sentence.start + at, sentence.start + at + ch.len_utf8());
            match pieces.last_mut() {
                _ if ch.is_whitespace() => open = 0,
                Some(Range { end: last, .. }) if (1..limit).contains(&open) => {
                    (*last, open) = (end, open + 1);
                }
                _ => {
                    pieces.push(start..end);
                    open = 1;
                }
            }
        }
    }
    pieces
}

/// Chunks that cover all the words, and end where sentences do if they can.
pub fn chunks(text: &str, Chunking { chars, overlap }: Chunking) -> Vec<Range<usize>> {
    let pieces = pieces(text, chars);
    let (mut done, mut counted) = (0, 0);
    let mut count_to = |at: usize| {
        counted += text[done..at].chars().count();
        done = at;
        counted
    };
    let spans =
        Vec::from_iter(pieces.iter().map(|piece| count_to(piece.start)..count_to(piece.end)));
    let (mut all, mut first) = (Vec::new(), 0);
    while first < pieces.len() {
        let after = spans.partition_point(|span| span.end <= spans[first].start + chars);
        all.push(pieces[first].start..pieces[after - 1].end);
        // The overlap gives way where it would leave no room for a new piece.
        let Some(next) = spans.get(after) else { break };
        let earliest =
            spans[after - 1].end.saturating_sub(overlap).max(next.end.saturating_sub(chars));
        first = spans.partition_point(|span| span.start < earliest);
    }
    all
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn abbreviations_and_decimals_end_no_sentence() {
        let text =
            "See Art. 5, e.g. the cap of 3.5 days. He said \"No.\" Then\nleft\r\n\r\nNext 上。下";
        let found = Vec::from_iter(sentences(text).into_iter().map(|range| &text[range]));
        let first = "See Art. 5, e.g. the cap of 3.5 days.";
        assert_eq!(found, [first, "He said \"No.\"", "Then\nleft", "Next 上。", "下"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

        #[test]
        fn chunks_keep_their_limits_and_lose_nothing(
            text in "[aB9é上。. \n\")]{0,120}", chars in 1..40usize, overlap in 0..40usize,
        ) {
            let overlap = overlap % chars;
            let all = chunks(&text, Chunking { chars, overlap });
            for chunk in &all {
                prop_assert!((1..=chars).contains(&text[chunk.clone()].chars().count()));
            }
            for pair in all.windows(2) {
                prop_assert!(pair[0].start < pair[1].start && pair[0].end < pair[1].end);
                let shared = text.get(pair[1].start..pair[0].end).unwrap_or_default();
                prop_assert!(shared.chars().count() <= overlap);
            }
            for (at, _) in text.char_indices().filter(|(_, ch)| !ch.is_whitespace()) {
                prop_assert!(all.iter().any(|chunk| chunk.contains(&at)));
            }
        }
    }
}
