//! Leaves out what no viewer shows, and marks what is struck through.

use super::{
    file::Entries,
    page::Rule,
    paint::{Drawing, Glyph, Sight},
    shapes::{Area, Point, around, holds},
};
use crate::ingest::left_out::{LeftOut, STRUCK};

#[derive(Default)]
pub struct Omissions {
    struck: LeftOut,
    unseen: LeftOut,
    has_insertions: bool,
}

/// A PDF need draw no space between two words. `end` is where the last glyph ended.
fn pause_at_gap(words: &mut LeftOut, glyph: &Glyph, end: &mut Point) {
    let (x, y) = std::mem::replace(end, glyph.to);
    if (glyph.from.0 - x).hypot(glyph.from.1 - y) > 0.15 * glyph.size {
        words.pause();
    }
}

impl Omissions {
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let inserted =
            self.has_insertions.then(|| "words that comments insert were not read".into());
        let unseen = self.unseen.warning("text that is invisible or off the page");
        [self.struck.warning(STRUCK), unseen, inserted].into_iter().flatten()
    }

    /// Adds the lines that a page's annotations draw through its text.
    pub fn annotate(&mut self, page: Entries, drawing: &mut Drawing) {
        const HIDDEN: u32 = 2;
        let mean = |quad: &[f64; 8], axis| quad.iter().skip(axis).step_by(2).sum::<f64>() / 4.0;
        for note in page.list("Annots").into_iter().filter_map(|it| page.of(it)) {
            let bars = &mut drawing.shapes.bars;
            match (note.name("Subtype"), &note.numbers("QuadPoints")[..], &note.numbers("Rect")[..])
            {
                _ if note.number("F").is_some_and(|flags| flags as u32 & HIDDEN != 0) => {}
                ("StrikeOut", quads @ [_, ..], _) => {
                    // Writers differ on the order of the corners. The first two lie along the text.
                    for quad in quads.as_chunks::<8>().0 {
                        let centre = (mean(quad, 0), mean(quad, 1));
                        let (x, y) = ((quad[2] - quad[0]) / 2.0, (quad[3] - quad[1]) / 2.0);
                        bars.push(((centre.0 - x, centre.1 - y), (centre.0 + x, centre.1 + y)));
                    }
                }
                ("StrikeOut", _, &[left, low, right, high]) => {
                    bars.push(((left, low.midpoint(high)), (right, low.midpoint(high))));
                }
                ("Line", ..) if let [x, y, to_x, to_y] = note.numbers("L")[..] => {
                    bars.push(((x, y), (to_x, to_y)))
                }
                ("Caret", ..) => self.has_insertions = true,
                _ => {}
            }
        }
    }

    /// Removes the glyphs that cannot be seen within `area`. On a scan, inkless words are its text.
    pub fn remove_unseen(&mut self, drawing: &mut Drawing, area: Area) {
        let [low, high] = around(area);
        let is_scan = drawing.pictured > 0.3 * (high.0 - low.0) * (high.1 - low.1);
        let mut end = (0.0, 0.0);
        drawing.glyphs.retain(|glyph| {
            pause_at_gap(&mut self.unseen, glyph, &mut end);
            let reach = [
                (low.0 - glyph.size, low.1 - glyph.size),
                (high.0 + glyph.size, high.1 + glyph.size),
            ];
            let is_inked = glyph.sight == Sight::Shown || glyph.sight == Sight::Inkless && is_scan;
            // A space is often drawn with no ink, and still parts two words.
            let is_seen =
                (is_inked && glyph.size >= 1.0 || glyph.text == " ") && holds(&reach, glyph.from);
            if is_seen {
                self.unseen.pause()
            } else {
                self.unseen.add(&glyph.text)
            }
            is_seen
        });
    }

    /// Marks the glyphs that `bars` run through. Both are placed as on a [`super::page::Page`].
    pub fn strike(&mut self, glyphs: &mut [Glyph], bars: &[Rule]) {
        // The bars that cross a glyph's middle between these heights above its baseline, in ems.
        let crossing = |glyph: &Glyph, low: f64, high: f64| {
            let (x, y, size) = (glyph.from.0.midpoint(glyph.to.0), glyph.from.1, glyph.size);
            let first = bars.partition_point(|bar| bar.at < y - high * size);
            let level = (first..bars.len()).take_while(move |at| bars[*at].at <= y - low * size);
            level.filter(move |at| (bars[*at].from..=bars[*at].to).contains(&x))
        };
        // A line that runs on far beyond the words is a part of a table or a drawing.
        let (mut covered, mut sizes) = (vec![0.0; bars.len()], vec![0.0; bars.len()]);
        for glyph in glyphs.iter() {
            for bar in crossing(glyph, 0.13, 0.55) {
                covered[bar] += glyph.to.0 - glyph.from.0;
                sizes[bar] = glyph.size.max(sizes[bar]);
            }
        }
        let strikes = |bar: &usize| covered[*bar] >= 0.5 * (bars[*bar].to - bars[*bar].from);
        let mut end = (0.0, 0.0);
        for glyph in glyphs {
            pause_at_gap(&mut self.struck, glyph, &mut end);
            let is_small = |bar: usize| glyph.size < 0.87 * sizes[bar];
            if crossing(glyph, 0.13, 0.55).any(|bar| strikes(&bar))
                || crossing(glyph, -0.4, 0.9).filter(strikes).any(is_small)
            {
                self.struck.add(&glyph.text);
                glyph.sight = Sight::Struck;
            } else {
                self.struck.pause();
            }
        }
    }
}
