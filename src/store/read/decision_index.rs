//! Decisions by playbook, input, outcome and standing, as bitmaps of log positions.
//!
//! A filter is an intersection, so a count or a page costs the same among a million as among a few.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use roaring::RoaringTreemap;
use serde_json::Value;

use super::{
    audience,
    reader_index::ReaderIndexer,
    records::DECISION_PREFIX,
    standings::{NewStanding, standing_topic},
    view::View,
};
use crate::{
    model::{Hash, Instant, Read, Record, Result, Standing, canonical, typography::fold_number},
    store::disk::{Table, Tables, numbered},
};

/// The kinds of record that are decisions.
pub(crate) const DECISION_KINDS: [&str; 4] = ["manifest", "judgment", "trace", "lab"];

const DECIDED: &str = "decided";
/// Longer text is filed under its hash.
const MAX_PLAIN_BYTES: usize = 48;

/// Which decisions to list. An empty filter takes all.
#[derive(Clone, Debug, Default)]
pub(crate) struct DecisionFilter {
    pub id: Option<String>,
    pub playbook: Option<String>,
    /// As typed, in any input.
    pub value: Option<String>,
    /// Inputs by dotted name, each with its value as typed.
    pub inputs: Vec<(String, String)>,
    pub disposition: Option<String>,
    pub decision: Option<String>,
    pub standing: Option<Standing>,
    /// When it was sealed, both ends included.
    pub since: Option<Instant>,
    pub until: Option<Instant>,
    /// Of any one closing: its author's name, and the last commit that they had seen.
    pub closed_by: Option<String>,
    pub closed_on: Option<u64>,
}

/// `kind`, then any text as a short part of a key. It is the start of no other.
fn topic(kind: &str, text: &str) -> String {
    match text.len() <= MAX_PLAIN_BYTES && !text.contains(char::is_control) {
        true => [kind, "=", text, "\u{1}"].concat(),
        false => format!("{kind}#{:.32}\u{1}", blake3::hash(text.as_bytes()).to_hex().as_str()),
    }
}

/// The start of the topics of one input value. The input's name follows it.
fn value_topic(value: &Value) -> String {
    match value {
        Value::String(text) => topic("text", text),
        Value::Number(it) => topic("number", &fold_number(it.as_str()).unwrap_or(it.to_string())),
        other => topic("json", &String::from_utf8_lossy(&canonical::to_bytes(other))),
    }
}

/// The same for each value that `typed` could mean.
fn typed_topics(typed: &str, may_be_compound: bool) -> Vec<String> {
    let is_other =
        |it: &Value| it.is_boolean() || may_be_compound && (it.is_array() || it.is_object());
    let other = serde_json::from_str(typed).ok().filter(is_other).map(|it| value_topic(&it));
    let number = fold_number(typed).map(|it| topic("number", &it));
    [topic("text", typed)].into_iter().chain(number).chain(other).collect()
}

/// `name` is None within a list, whose items are found only by their values.
fn input_topics(value: &Value, name: Option<&str>, into: &mut Vec<String>) {
    match value {
        Value::Null => return,
        Value::Array(items) => items.iter().for_each(|item| input_topics(item, None, into)),
        Value::Object(fields) => {
            for (key, field) in fields {
                let name =
                    name.map(|it| if it.is_empty() { key.clone() } else { [it, key].join(".") });
                input_topics(field, name.as_deref(), into);
            }
        }
        _ => {}
    }
    match name.filter(|name| !name.is_empty()) {
        Some(name) => into.push(value_topic(value) + &topic("", name)),
        None if value.is_array() || value.is_object() => {}
        None => into.push(value_topic(value)),
    }
}

/// Files the sealed records of one commit.
pub struct DecisionIndexer {
    first: u64,
    /// Its records so far, which cannot yet be read from the log.
    own: HashMap<Hash, u64>,
    standings: HashMap<Standing, RoaringTreemap>,
}

impl DecisionIndexer {
    pub fn new(first: u64) -> Self {
        Self { first, own: HashMap::default(), standings: HashMap::default() }
    }

    fn position_of(&self, tables: &Tables, id: &Hash) -> Result<Option<u64>> {
        match self.own.get(id) {
            Some(position) => Ok(Some(*position)),
            None => Ok(tables.positions_before(&id.to_string(), self.first)?.pop()),
        }
    }

    pub fn add(
        &mut self,
        (tables, readers): (&mut Tables, &mut ReaderIndexer),
        position: u64,
        id: Hash,
        record: &Record,
    ) -> Result<()> {
        let mut topics = audience::topics(record);
        if DECISION_KINDS.contains(&record.kind.as_str()) {
            let body = &record.body;
            let words = [
                ("named", &body["playbook"]["name"]),
                ("disposed", &body["outcome"]["disposition"]),
                ("worded", &body["outcome"]["decision"]),
            ];
            topics.extend(words.iter().filter_map(|(kind, it)| Some(topic(kind, it.as_str()?))));
            topics.push(DECIDED.into());
            if Standing::when_sealed(record) == Standing::Waiting {
                topics.push(standing_topic(Standing::Waiting));
            }
            input_topics(&body["input"], Some(""), &mut topics);
        }
        readers.file(position, topics);
        self.grounds(tables, position, record)?;
        self.standings((tables, readers), position, record)?;
        self.own.insert(id, position);
        Ok(())
    }

    fn grounds(&self, tables: &mut Tables, position: u64, record: &Record) -> Result<()> {
        // Nothing rests on a closing, and there may be as many of those as of decisions.
        if record.kind == "closing" {
            return Ok(());
        }
        let shown = record.reads.iter().flat_map(Read::shown);
        let cited = shown.filter_map(|it| it.address.as_str().strip_prefix(DECISION_PREFIX));
        let cited = Vec::from_iter(cited.filter_map(|id| id.parse::<Hash>().ok()));
        let mut positions = Vec::new();
        for (kind, ids) in [(0, &cited), (1, &record.links)] {
            for id in ids {
                positions.extend(self.position_of(tables, id)?);
            }
            if !positions.is_empty() {
                tables.put_as(Table::Grounds, numbered(vec![kind], position), &positions);
            }
        }
        Ok(())
    }

    fn standings(
        &mut self,
        (tables, readers): (&mut Tables, &mut ReaderIndexer),
        position: u64,
        record: &Record,
    ) -> Result<()> {
        let mut given =
            record.links.iter().filter_map(|id| Some((id, Standing::given_by(record, id)?)));
        let Some((id, standing)) = given.next() else { return Ok(()) };
        let Some(decision) = self.position_of(tables, id)? else { return Ok(()) };
        let successor = record.links.get(1).filter(|_| record.kind == "closing");
        let successor = successor.map_or(Ok(None), |id| self.position_of(tables, id))?;
        let topic = standing_topic(standing);
        let had = match self.standings.entry(standing) {
            Entry::Occupied(had) => had.into_mut(),
            Entry::Vacant(slot) => slot.insert(tables.readers(&topic)?),
        };
        let given = NewStanding { decision, standing, is_first: had.insert(decision), successor };
        tables.put_as(Table::Standings, position.to_be_bytes(), &given);
        readers.file(decision, [topic]);
        Ok(())
    }
}

impl View {
    /// The positions of the visible decisions that `filter` takes.
    pub(crate) fn decided(&self, filter: &DecisionFilter) -> Result<RoaringTreemap> {
        let tables = self.tables();
        let mut found = tables.readers(DECIDED)?;
        found.remove_range(self.record_count()..);
        let words = [
            ("named", &filter.playbook),
            ("disposed", &filter.disposition),
            ("worded", &filter.decision),
        ];
        for (kind, wanted) in words {
            if let Some(wanted) = wanted {
                found &= tables.readers(&topic(kind, wanted))?;
            }
        }
        for (name, typed) in &filter.inputs {
            let values = typed_topics(typed, true).into_iter();
            found &= self.filed_under(values.map(|value| value + &topic("", name)))?;
        }
        if let Some(typed) = &filter.value {
            let mut holding = RoaringTreemap::new();
            for value in typed_topics(typed, false) {
                holding |= tables.readers_where(&value, |_| true)?;
            }
            found &= holding;
        }
        if let Some(start) = &filter.id {
            found &= RoaringTreemap::from_iter(tables.positions_of(&start.to_lowercase())?);
        }
        if let Some(since) = filter.since {
            found.remove_range(..tables.find_commit(|it| it.recorded < since)?.records.end);
        }
        if let Some(until) = filter.until {
            found.remove_range(tables.find_commit(|it| it.recorded <= until)?.records.end..);
        }
        if let Some(wanted) = filter.standing {
            found = self.standings()?.among(found, |standing| standing == wanted);
        }
        if filter.closed_by.is_some() || filter.closed_on.is_some() {
            found = self.closed_so(&found, filter)?;
        }
        Ok(if found.is_empty() { found } else { found - self.hidden_records()? })
    }

    /// Those of `among` that have a visible closing which `filter` takes. Each closing is read.
    fn closed_so(&self, among: &RoaringTreemap, filter: &DecisionFilter) -> Result<RoaringTreemap> {
        let seen = filter.closed_on.unwrap_or(0).min(self.pin().commit);
        let hidden = self.hidden_records()?;
        let mut found = RoaringTreemap::new();
        for given in self.new_standings(self.end_of_commit(seen)?) {
            let (position, NewStanding { decision, .. }) = given?;
            if position >= self.record_count() {
                break;
            }
            if !among.contains(decision) || hidden.contains(position) {
                continue;
            }
            super::abandonment::check()?;
            let (_, Record { kind, actor, body, .. }) = self.tables().record(position)?;
            let by = actor.as_deref().unwrap_or("the owner");
            if kind == "closing"
                && filter.closed_by.as_ref().is_none_or(|name| name == by)
                && filter.closed_on.is_none_or(|commit| body["scope"]["pin"]["commit"] == commit)
            {
                found.insert(decision);
            }
        }
        Ok(found)
    }
}
