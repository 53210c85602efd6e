//! Of a decision table, only the rows that matched then or match now count as read.

use std::collections::{BTreeSet, HashMap};

use super::touch::{Comparison, Touch};
use crate::{
    decide::playbook::{Body, Playbook, TableRead, Versions, table_reads},
    model::{Address, Content, Error, Found, Instant, Read, Record, Result},
    rules::{Work, decision_table::Line},
    store::View,
};

/// The playbooks met so far, by their text. None for one that reads no stored table.
#[derive(Default)]
pub struct TableUsers(HashMap<String, Option<Playbook>>);

/// What each look-up gave: its rows, or why it failed.
type Matches = Vec<std::result::Result<Vec<Line>, String>>;

fn matches(found: Option<&Found>, lookups: &[&TableRead]) -> Matches {
    let look_up = |TableRead { layout, inputs, .. }: &&TableRead| {
        let table = layout.prepare_stored(found.ok_or(String::new())?)?;
        Ok(layout.matching(&table, inputs)?.into_iter().map(|row| row.line.clone()).collect())
    };
    lookups.iter().map(look_up).collect()
}

/// Whether the same rows match, wherever they now stand and whatever their typography.
fn agree(then: &Matches, now: &Matches) -> bool {
    let words = |rows: &Vec<Line>| {
        // A column that a row of paragraphs lacks is empty, and says nothing.
        let stated = |row: &Line| {
            Vec::from_iter(row.cells.iter().filter(|it| !row.is_passage || !it.is_empty()).cloned())
        };
        Vec::from_iter(rows.iter().map(|row| Content::text(stated(row).join(" | ")).folded().text))
    };
    then.iter().zip(now).all(|(then, now)| then.as_ref().map(words) == now.as_ref().map(words))
}

/// Whether the look-ups of one table, at one time, match the same rows in two views.
pub fn match_alike(lookups: &[TableRead], views: [&View; 2]) -> Result<bool> {
    let Some(TableRead { citation, valid, .. }) = lookups.first() else { return Ok(false) };
    let side = |view: &View| {
        Ok::<_, Error>(matches(view.ask(citation, *valid)?.found.first(), &Vec::from_iter(lookups)))
    };
    Ok(agree(&side(views[0])?, &side(views[1])?))
}

impl TableUsers {
    /// Empty where they cannot be told, so that the whole table counts.
    fn lookups(&mut self, record: &Record) -> Vec<TableRead> {
        let text = record.body["playbook"]["source"].as_str().unwrap_or_default();
        if record.kind != "manifest" || record.body["declared"] == true {
            return Vec::new();
        }
        if !self.0.contains_key(text) {
            let reads_table = |playbook: &Playbook| {
                let mut steps = playbook.with_callees().into_iter().flat_map(|it| &it.steps);
                steps.any(|step| matches!(step.work, Work::Table(_)) && step.reads().is_some())
            };
            self.0.insert(
                text.into(),
                Versions::of(record).and_then(|it| it.playbook(text)).ok().filter(reads_table),
            );
        }
        let again = |playbook| table_reads(&record.body::<Body>()?, playbook, &record.reads);
        self.0[text].as_ref().and_then(|it| again(it).ok()).unwrap_or_default()
    }

    /// The changes to `reads`, which `decision` made or a closing of it made again. None if it
    /// looked up no table.
    pub fn touches(
        &mut self,
        comparison: &Comparison,
        now: &View,
        decision: &Record,
        reads: &[Read],
    ) -> Option<Result<Vec<Touch>>> {
        let all = self.lookups(decision);
        (!all.is_empty()).then(|| Self::of_rows(&all, comparison, now, reads))
    }

    fn of_rows(
        all: &[TableRead],
        comparison: &Comparison,
        now: &View,
        reads: &[Read],
    ) -> Result<Vec<Touch>> {
        let mut lookups: HashMap<(&str, Instant), Vec<&TableRead>> = HashMap::new();
        for lookup in all {
            lookups.entry((&lookup.citation, lookup.valid)).or_default().push(lookup);
        }
        let mut touches = Vec::new();
        let mut others = Vec::new();
        // The pins of rows that are paragraphs are checked by reads of the rows that match.
        let mut rows = BTreeSet::new();
        for read in reads {
            if read.via.first().is_some_and(|holder| rows.contains(holder.as_str())) {
                continue;
            }
            rows.clear();
            let asked = read.get.as_deref().filter(|_| read.via.is_empty());
            let Some((citation, lookups)) =
                asked.and_then(|it| Some((it, lookups.get(&(it, read.valid))?)))
            else {
                others.push(read.clone());
                continue;
            };
            let found = match comparison.moved(read)? {
                Some(address) => now.find(&address, read.valid)?,
                None => now.ask(citation, read.valid)?.found.pop(),
            };
            let sides = [matches(read.found.first(), lookups), matches(found.as_ref(), lookups)];
            let lines = || sides.iter().flatten().flatten().flatten();
            if lines().all(|line| line.is_passage) {
                rows.extend(read.passages().map(|it| it.address.as_str()));
            }
            if !agree(&sides[0], &sides[1]) {
                let has_failed = sides.iter().flatten().any(|it| it.is_err());
                let matched = BTreeSet::<&Address>::from_iter(
                    lines().filter_map(|line| line.address.as_ref()),
                );
                let mut own = comparison.touches(std::slice::from_ref(read))?;
                own.retain(|it| {
                    it.distance == 0
                        && (has_failed || it.passages().any(|side| matched.contains(&side.address)))
                });
                touches.extend(
                    own.into_iter().map(|it| Touch {
                        lookups: lookups.iter().copied().cloned().collect(),
                        ..it
                    }),
                );
            }
        }
        touches.extend(comparison.touches(&others)?);
        touches.sort_by_key(|touch| (touch.how, touch.distance));
        let mut seen = BTreeSet::new();
        touches.retain(|touch| {
            seen.insert((touch.address.clone(), touch.valid, touch.via().to_vec()))
        });
        Ok(touches)
    }
}
