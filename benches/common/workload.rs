//! Versions, reads and queries that are the same on every run.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use knowable::{Batch, Instant};
use serde_json::json;

use super::Outcome;

pub const DAY: i64 = 86_400_000_000;
/// 2010-01-01. Every version starts within 15 years of it.
pub const START: i64 = 14_610 * DAY;
pub const NEVER: i64 = i64::MAX;
pub const READER: &str = "ana";
/// There are 16 labels, and the reader has those below this.
pub const GRANTED: i64 = 12;
/// Daily amendments; corrections of one span; and closed spans, every tenth corrected.
pub const DEEP: [&str; 3] = ["deep#amended", "deep#corrected", "deep#closed"];

const VOCABULARY: f64 = 50_000.0;

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) % limit
    }

    /// From `first` up to `limit`, each about as likely as one over its size, as in Zipf's law.
    pub fn skewed(&mut self, first: f64, limit: f64) -> u64 {
        (first * (limit / first).powf(self.below(1 << 40) as f64 / (1u64 << 40) as f64)) as u64
    }

    /// Words from the `first` commonest on. No stemmer changes them, so the engines see the same.
    pub fn words(&mut self, count: u64, first: f64) -> String {
        let mut text = String::new();
        for _ in 0..count {
            let mut rank = self.skewed(first, VOCABULARY) as usize;
            while rank > 0 {
                let at = rank % 40;
                text.extend([b"bdfgkmpt"[at / 5], b"aeiou"[at % 5]].map(char::from));
                rank /= 40;
            }
            text += "k ";
        }
        text.trim_end().into()
    }
}

pub fn time(micros: i64) -> Instant {
    Instant::from_micros(micros).expect("the workload's times are in range")
}

pub fn grants() -> Batch {
    Batch::new().grant(READER, (0..GRANTED).map(|label| format!("l{label}")))
}

/// What SQLite is told of a version besides its row. Knowable works these out for itself.
#[derive(Clone, Copy)]
pub struct Ends {
    pub valid_to: i64,
    pub superseded: i64,
}

pub struct Workload {
    pub versions: u64,
}

struct Writer {
    out: BufWriter<File>,
    random: Random,
    ends: Vec<Ends>,
}

impl Writer {
    fn row(
        &mut self,
        address: &str,
        [from, published]: [i64; 2],
        ends: Ends,
        closed: bool,
        label: u64,
    ) -> Outcome {
        let words = 40 + self.random.below(41);
        let mut row = json!({
            "address": address, "valid_from": time(from), "published": time(published),
            "text": self.random.words(words, 1.0),
        });
        if closed {
            row["valid_to"] = json!(time(ends.valid_to));
        }
        if label < 16 {
            row["labels"] = json!([format!("l{label}")]);
        }
        self.ends.push(ends);
        Ok(writeln!(self.out, "{row}")?)
    }
}

impl Workload {
    pub fn addresses(&self) -> u64 {
        self.versions / 5
    }

    pub fn depth(&self) -> u64 {
        (self.versions / 15).min(20_000)
    }

    pub fn address(&self, number: u64) -> String {
        format!("STD-{}#{}.{}", number / 1000, number % 1000 / 25 + 1, number % 25 + 1)
    }

    /// A valid time, and a known time no earlier, within the years that the versions cover.
    pub fn times(&self, random: &mut Random) -> (i64, i64) {
        let valid = START + (1100 + random.below(3300) as i64) * DAY;
        (valid, valid + random.below(1000) as i64 * DAY)
    }

    /// Writes the rows as JSON Lines in the order of their rounds, as a history is exported.
    pub fn write(&self, path: &Path) -> Outcome<Vec<Ends>> {
        let out = BufWriter::new(File::create(path)?);
        let mut writer = Writer { out, random: Random(1), ends: Vec::new() };
        let (addresses, shallow) = (self.addresses(), self.versions - 3 * self.depth());
        let regular = shallow - shallow / 10;
        let place = |version: u64| {
            let (number, round) = (version % addresses, (version / addresses) as i64);
            let mut own = Random(number);
            (
                self.address(number),
                START + (round * 1000 + own.below(1000) as i64) * DAY,
                own.below(32),
            )
        };
        for version in 0..regular {
            let (address, from, label) = place(version);
            let valid_to = if version + addresses < regular { from + 1000 * DAY } else { NEVER };
            writer.row(
                &address,
                [from, from - 30 * DAY],
                Ends { valid_to, superseded: NEVER },
                false,
                label,
            )?;
        }
        for version in (0..shallow / 10).map(|correction| correction * 9) {
            let (address, from, label) = place(version);
            let (published, ends) = (
                from + (100 + writer.random.below(500) as i64) * DAY,
                writer.ends[version as usize],
            );
            writer.ends[version as usize].superseded = published;
            writer.row(&address, [from, published], ends, false, label)?;
        }
        let (depth, span) = (self.depth() as i64, 5000 * DAY);
        for (step, at) in (0..depth).map(|step| (step, START + step * (span / depth))) {
            let (tick, last) = (span / depth, step + 1 == depth);
            let next = if last { NEVER } else { at + tick };
            writer.row(DEEP[0], [at, at], Ends { valid_to: next, superseded: NEVER }, false, 16)?;
            writer.row(
                DEEP[1],
                [START, at],
                Ends { valid_to: START + span, superseded: next },
                true,
                16,
            )?;
            let (from, valid_to, superseded) = match step % 10 {
                8 => (at, at + 2 * tick, at + tick),
                9 => (at - tick, at + tick, NEVER),
                _ => (at, at + tick, NEVER),
            };
            writer.row(DEEP[2], [from, at], Ends { valid_to, superseded }, true, 16)?;
        }
        writer.out.flush()?;
        Ok(writer.ends)
    }
}
