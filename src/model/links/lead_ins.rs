//! Which words above a paragraph are part of its sentence, or govern it.
//!
//! Pins rest on this, so a change needs a new version of the `citations` component.

use crate::model::{Content, Hash, Passage, wording_of};

const OPENS: [char; 7] = [':', '：', '—', '–', '-', ',', '，'];
const ENDS: [char; 6] = ['.', ';', '。', '；', '!', '”'];
const MAX_TITLE_BYTES: usize = 300;
const DANGLING: [&str; 12] =
    ["shall", "must", "may", "not", "if", "where", "when", "that", "to", "of", "is", "means"];

fn is_title(line: &str) -> bool {
    line.len() <= MAX_TITLE_BYTES && !line.ends_with(OPENS) && !line.ends_with(ENDS)
}

/// The first line of a passage, if that is a title.
pub fn heading(passage: &Passage) -> Option<&str> {
    passage.text.as_deref()?.trim().lines().next().filter(|line| is_title(line))
}

/// Whether a lead-in leaves its sentence for what lies beneath it to end.
pub fn is_open(text: &str) -> bool {
    !text.trim_end().ends_with(ENDS)
}

/// Whether `parent` does more for `child` than give it a heading.
pub fn leads_in(parent: &Passage, child: &Passage) -> bool {
    let text = parent.text.as_deref().unwrap_or_default().trim();
    if text.is_empty() || text.ends_with(OPENS) {
        return !text.is_empty();
    }
    if is_title(text) && !text.contains('\n') {
        return child.text.as_deref().is_some_and(|it| it.starts_with(char::is_lowercase))
            || text.rsplit(' ').next().is_some_and(|last| DANGLING.contains(&last));
    }
    // What stands under a document's title is its version and its date, which change every time.
    parent.parent.is_some() || !parent.address.key().starts_with(char::is_lowercase)
}

/// The words of a lead-in, without any title above them.
pub fn lead_in_words(lead_in: &Passage) -> &str {
    let text = lead_in.text.as_deref().unwrap_or_default().trim();
    text.split_once('\n').filter(|(first, _)| is_title(first)).map_or(text, |(_, rest)| rest.trim())
}

/// Like [`crate::model::wording`], which it equals if there are no lead-ins.
pub fn wording_with_lead_ins(lead_ins: &[Passage], passages: &[Passage]) -> Hash {
    let above = lead_ins.iter().map(|it| Content::text(lead_in_words(it)));
    wording_of(above.chain(passages.iter().map(Passage::content)))
}
