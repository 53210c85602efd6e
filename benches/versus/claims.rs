//! One claim of many lines, each at its own rate on its own day.

use knowable::{AsOf, Batch, Content, Disposition, Playbook, Reader, Row, Store};
use serde_json::json;

use crate::{
    Rivals,
    common::{
        Outcome,
        workload::{DAY, START, time},
    },
    report::{compare, median, seconds, timed},
};

const COUNTRIES: usize = 200;

pub fn run(_: &Rivals) -> Outcome {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let store = Store::open(&dir)?;
    let mut batch = Batch::new();
    for (country, year) in
        (0..COUNTRIES).flat_map(|country| (0..3).map(move |year| (country, year)))
    {
        let rate = Content::data(json!({"meals": 20 + year}));
        batch = batch.row(Row::new(
            format!("rate:{country}").parse()?,
            time(START + year * 365 * DAY),
            rate,
        ));
    }
    store.commit(batch)?;
    let playbook = Playbook::parse(
        "name = 'claim'\ninput.lines = 'list'\n\
         evidence.rates = { each = 'line in lines', get = '\"rate:\" + line.country', valid = 'date(line.day)' }\n\
         values.total = 'sum(for it in zip({line: lines, rate: rates}) return min(it.line.amount, it.rate.data.meals))'\n",
    )?;
    let per_line = |count: usize| {
        let line = |at: usize| {
            let day = time(START + (at % 997 + 1) as i64 * DAY).to_string();
            json!({"country": (at % COUNTRIES).to_string(), "day": day[..10], "amount": 21})
        };
        let input = json!({"lines": Vec::from_iter((0..count).map(line))});
        median(5, || {
            let (run, took) = timed(|| {
                Ok(playbook
                    .run(store.view(Reader::owner(), AsOf::now())?.inquiry(), input.clone())?)
            })?;
            assert_eq!(run.disposition(), Disposition::Accept);
            Ok(took / count as f64)
        })
    };
    let few = per_line(100)?;
    for count in [1000, 10_000] {
        compare(
            &format!("a line of a claim of {count}, against one of 100"),
            per_line(count)?,
            Some(few),
            seconds,
            Some(0.67),
        );
    }
    Ok(())
}
