//! `impact` against brute force, for look-ups of each item, decision tables and calendars.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::json;

use super::Impact;
use crate::{
    AsOf, Batch, Content, Playbook, Reader, Row, Store,
    testing::{day, seeded, store},
};

const PLAYBOOK: &str = r#"
name = "claim"
input = { lines = "list", size = "number", days = "number" }
evidence.rates = { each = "line in lines", get = '"rate:" + string(line.country)', valid = "date(line.day)" }
evidence.calendar = { get = '"calendar:" + string(modulo(size, 2))' }
table.whole = { get = '"Whole"', input = { size = "size" }, output = "fee", hit = "collect sum" }
table.parts = { each = "line in lines", get = '"Parts"', input = { size = "line.country" }, output = "fee", hit = "collect sum" }
values.total = "sum(rates.data.rate) + whole + sum(parts)"
values.due = 'add business days(@"2020-01-06", days, calendar)'
"#;

/// A row's lowest and highest size, and its fee.
type Band = (u8, u8, u8);

#[derive(Clone, Debug, Default, PartialEq)]
struct World {
    /// For each country, its rate before day 5 and from it.
    rates: [[u8; 2]; 3],
    /// The table in one paragraph, and the one with a paragraph for each row.
    tables: [[Band; 3]; 2],
    /// For each calendar, a day of January 2020.
    holidays: [u8; 2],
}

#[derive(Clone, Debug)]
struct Claim {
    lines: Vec<(usize, usize)>,
    size: u8,
    days: u8,
}

#[derive(Clone, Debug)]
enum Step {
    Rate(usize, usize, u8),
    Band(usize, usize, Band),
    Holiday(usize, u8),
    Decide(Claim),
}

impl World {
    fn load(&self, store: &Store) {
        let row = |address: String, from, data| {
            Row::new(address.parse().unwrap(), day(from), Content::data(data))
        };
        let mut rows = Vec::new();
        for (country, rates) in self.rates.iter().enumerate() {
            rows.extend([0, 1].map(|half| {
                row(format!("rate:{country}"), half * 5, json!({"rate": rates[half]}))
            }));
        }
        let test = |(low, high, _): &Band| format!("[{low}..{high}]");
        let cells = Vec::from_iter(self.tables[0].iter().map(|it| [test(it), it.2.to_string()]));
        let table = json!({"caption": null, "header": [["size", "fee"]], "rows": cells, "spans": [], "lines": [0, 0]});
        rows.push(row("Whole".into(), 0, json!({"tables": [table]})));
        for (at, band) in self.tables[1].iter().enumerate() {
            rows.push(row(format!("Parts#{at}"), 0, json!({"size": test(band), "fee": band.2})));
        }
        for (at, holiday) in self.holidays.iter().enumerate() {
            rows.push(row(
                format!("calendar:{at}"),
                0,
                json!({"holidays": [format!("2020-01-{:02}", 7 + holiday)]}),
            ));
        }
        store.commit(rows.into_iter().fold(Batch::new(), Batch::row)).unwrap();
    }

    fn matching(&self, table: usize, size: u8) -> Vec<(usize, Band)> {
        let rows = self.tables[table]
            .into_iter()
            .enumerate()
            .filter(|(_, (low, high, _))| (*low..=*high).contains(&size));
        // Within one paragraph, a row is the same wherever it stands.
        rows.map(|(at, band)| (at * table, band)).collect()
    }

    /// All that a claim rests on.
    fn read_by(&self, claim: &Claim) -> impl PartialEq + use<> {
        let lines = claim
            .lines
            .iter()
            .map(|(country, half)| (self.rates[*country][*half], self.matching(1, *country as u8)));
        (
            Vec::from_iter(lines),
            self.matching(0, claim.size),
            self.holidays[usize::from(claim.size % 2)],
        )
    }

    fn values(&self, claim: &Claim) -> [String; 2] {
        let fees =
            |table, size| self.matching(table, size).iter().map(|(_, band)| band.2).sum::<u8>();
        let lines: u8 = claim
            .lines
            .iter()
            .map(|(country, half)| self.rates[*country][*half] + fees(1, *country as u8))
            .sum();
        // The 6th was a Monday.
        let mut open = (7..32)
            .filter(|it| (it - 6) % 7 < 5 && *it != 7 + self.holidays[usize::from(claim.size % 2)]);
        [
            (lines + fees(0, claim.size)).to_string(),
            format!("2020-01-{:02}", open.nth(usize::from(claim.days) - 1).unwrap()),
        ]
    }
}

#[test]
fn a_correction_lists_just_the_claims_whose_rates_rows_or_calendar_it_changes() {
    let claim = (prop::collection::vec((0..3usize, 0..2usize), 1..4), 0..6u8, 1..7u8);
    let step = prop_oneof![
        2 => (0..3usize, 0..2usize, 0..3u8).prop_map(|(country, half, rate)| Step::Rate(country, half, rate)),
        4 => (0..2usize, 0..3usize, (0..5u8, 0..6u8, 0..3u8)).prop_map(|(table, at, band)| Step::Band(table, at, band)),
        1 => (0..2usize, 0..8u8).prop_map(|(at, holiday)| Step::Holiday(at, holiday)),
        5 => claim.prop_map(|(lines, size, days)| Step::Decide(Claim { lines, size, days })),
    ];
    let playbook = Playbook::parse(PLAYBOOK).unwrap();
    let seen = std::sync::Mutex::new(BTreeSet::new());
    seeded(25, prop::collection::vec(step, 6..16), |steps| {
        let (_dir, store) = store();
        let view = || store.view(Reader::owner(), AsOf::now().valid(day(1))).unwrap();
        let mut world = World::default();
        world.load(&store);
        let mut decided = Vec::new();
        for step in steps {
            match step {
                Step::Rate(country, half, rate) => world.rates[country][half] = rate,
                Step::Band(table, at, band) => world.tables[table][at] = band,
                Step::Holiday(at, holiday) => world.holidays[at] = holiday,
                Step::Decide(claim) => {
                    let lines = Vec::from_iter(claim.lines.iter().map(
                        |(country, half)| json!({"country": country, "day": day(half * 5).date()}),
                    ));
                    let run = playbook
                        .run(
                            view().inquiry(),
                            json!({"lines": lines, "size": claim.size, "days": claim.days}),
                        )
                        .unwrap();
                    assert_eq!(
                        ["total", "due"].map(|it| run.values()[it].clone()),
                        world.values(&claim),
                        "{}",
                        run.answer()
                    );
                    decided.push((run.id(), claim, world.clone()));
                    continue;
                }
            }
            world.load(&store);
        }
        seen.lock().unwrap().extend(
            decided.iter().map(|(_, claim, then)| {
                (*then != world, then.read_by(claim) != world.read_by(claim))
            }),
        );
        decided.retain(|(_, claim, then)| then.read_by(claim) != world.read_by(claim));
        let expected =
            Vec::from_iter(decided.iter().map(|(id, claim, _)| (*id, world.values(claim))));
        let listed = view().impact(Impact::all()).unwrap();
        let after = |it: &super::Affected| {
            ["total", "due"].map(|name| it.after.values[name].as_str().unwrap().to_string())
        };
        assert_eq!(Vec::from_iter(listed.iter().map(|it| (it.id, after(it)))), expected);
    });
    assert!(seen.lock().unwrap().is_superset(&[(true, false), (true, true)].into()));
}
