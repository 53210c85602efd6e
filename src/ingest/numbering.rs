//! The numbers that a format counts out by itself.

use crate::model::roman::to_roman;

/// The `count`th numeral, from 1, of the style that starts with `1`, `a`, `A`, `i` or `I`.
pub fn numeral(style: &str, count: u32) -> String {
    let letter = || {
        let letter = char::from(b'a' + (count.saturating_sub(1) % 26) as u8);
        letter.to_string().repeat(count.div_ceil(26).clamp(1, 4) as usize)
    };
    match style {
        "a" => letter(),
        "A" => letter().to_uppercase(),
        "i" => to_roman(count),
        "I" => to_roman(count).to_uppercase(),
        _ => count.to_string(),
    }
}

/// Counts sections as `1`, `1.1`, `1.2`, `2`.
#[derive(Default)]
pub struct Sections {
    counts: Vec<u32>,
    /// The depth and the letter of the appendix that is open.
    appendix: Option<(usize, String)>,
}

impl Sections {
    pub fn starting_at(first: u32) -> Self {
        Self { counts: vec![first.saturating_sub(1)], appendix: None }
    }

    pub fn enter_appendix(&mut self, depth: usize, letter: String) {
        self.counts.resize(depth, 0);
        self.appendix = Some((depth, letter));
    }

    /// The number of the next section at `depth`, which is 1 for the outermost.
    pub fn next(&mut self, depth: usize) -> String {
        self.appendix.take_if(|(own, _)| depth <= *own);
        self.counts.resize(depth, 0);
        self.counts[depth - 1] += 1;
        let (skipped, letter) = self.appendix.clone().unzip();
        let own = self.counts[skipped.unwrap_or(0)..].iter().map(u32::to_string);
        Vec::from_iter(letter.into_iter().chain(own)).join(".")
    }
}
