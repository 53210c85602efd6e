//! Whether an outline's doubts are enough to warn of it, or to refuse it.

use crate::{
    ingest::{Document, DoubtKind},
    model::{Error, Result},
};

/// The doubts for each paragraph, and the share of the text in giant paragraphs, that are worth a
/// warning. A consolidated Act has a few gaps where sections were repealed.
const WARN: (f64, f64) = (0.06, 0.15);
/// The same, for an outline that is of no use.
const REFUSE: (f64, f64) = (0.5, 0.7);
/// Below these numbers of doubts and of characters, a person can see the whole outline at a glance.
const SMALL: (usize, usize) = (30, 50_000);
const MAX_TOLD: usize = 3;

impl Document {
    /// Warns of an outline that fits poorly, and refuses one that fits badly unless it is `accepted`.
    pub(in crate::ingest) fn judge_outline(&mut self, accepted: bool) -> Result<()> {
        let length = |it: &crate::model::Paragraph| it.content.text.as_ref().map_or(0, String::len);
        let giants = self.doubts.iter().filter(|it| it.kind == DoubtKind::Giant);
        let giants =
            std::collections::HashSet::<&str>::from_iter(giants.map(|it| it.paragraph.as_str()));
        let whole: usize = self.paragraphs.iter().map(length).sum();
        let unbroken: usize =
            self.paragraphs.iter().filter(|it| giants.contains(&*it.id)).map(length).sum();
        let misfit = self.doubts.len() as f64 / self.paragraphs.len() as f64;
        let share = unbroken as f64 / whole.max(1) as f64;
        // A giant paragraph beside numbers that were left as text has most likely swallowed provisions.
        let unused = self.doubts.iter().filter(|it| it.kind == DoubtKind::MarkInText).count();
        let has_swallowed = !giants.is_empty() && unused >= 3;
        if misfit <= WARN.0 && share <= WARN.1 && !has_swallowed {
            return Ok(());
        }
        let mut worst = Vec::from_iter(&self.doubts);
        worst.sort_by_key(|it| it.kind != DoubtKind::Giant);
        let told = worst.iter().take(MAX_TOLD).map(|it| format!("{} ({})", it.says, it.place));
        let mut told = Vec::from_iter(told).join("; ");
        if self.doubts.len() > MAX_TOLD {
            told += &format!("; and {} more doubts", self.doubts.len() - MAX_TOLD);
        }
        let is_bad = misfit > REFUSE.0 && self.doubts.len() >= SMALL.0
            || share > REFUSE.1 && whole >= SMALL.1;
        if is_bad && !accepted {
            return Err(Error::input(format!("the outline fits the document badly: {told}")).with_hint(
                "see it with --dry-run --outline-page FILE; mend it with --overrides, or load it as it is with --accept-outline",
            ));
        }
        let verdict =
            if is_bad { "fits badly, and loads only once it is accepted" } else { "may be wrong" };
        self.warnings.push(format!("the outline {verdict}: {told}"));
        Ok(())
    }
}
