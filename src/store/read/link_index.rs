//! What the tables keep so that links and moves can be worked out only where there may be any.
//!
//! Links themselves are never stored: each view finds its own, in the text that it shows.

use std::{borrow::Cow, collections::BTreeSet};

use foldhash::HashSet;
use roaring::RoaringTreemap;

use super::{reader_index::source_topic, view::View};
use crate::{
    model::{
        Address, Content, Result,
        citation::source_key,
        links::{StatedLinks, definitions, references},
    },
    store::{
        disk::{Table, Tables, key, last_number, next_part, numbered},
        log::Added,
    },
};

/// Bounds the memory of a large load.
const MAX_REMEMBERED: usize = 100_000;

/// A name as a part of a key.
fn name_key(name: &str) -> String {
    source_key(name).replace('\0', " ")
}

/// The content of an assertion.
#[derive(Clone, Copy)]
pub enum Stated<'a> {
    Repeal,
    Stored(u64),
    /// A load still has it, and need not read it back.
    InHand(&'a Content),
}

/// What one commit has filed so far.
#[derive(Default)]
pub struct LinkIndexer {
    changed: HashSet<String>,
    linked: HashSet<String>,
    restated: HashSet<String>,
}

fn is_new(seen: &mut HashSet<String>, source: &str) -> bool {
    if seen.len() > MAX_REMEMBERED {
        seen.clear();
    }
    !seen.contains(source) && seen.insert(source.into())
}

impl LinkIndexer {
    pub fn changed(&mut self, tables: &mut Tables, commit: u64, source: &str) {
        if is_new(&mut self.changed, source) {
            tables.put(Table::Changes, numbered(key(&["of", source]), commit), Vec::new());
            tables.put(
                Table::Changes,
                [numbered(key(&["in"]), commit), key(&[source])].concat(),
                Vec::new(),
            );
        }
    }

    fn linked(&mut self, tables: &mut Tables, source: &str) {
        if is_new(&mut self.linked, source) {
            tables.put(Table::Mentions, key(&["linked", source]), Vec::new());
        }
    }

    /// A claim that cites a rule is a fact, and no part of that rule's context.
    fn mention(&mut self, tables: &mut Tables, source: &str, name: &str, is_fact: bool) {
        let name = &name_key(name);
        tables.put(
            Table::Mentions,
            key(&[if is_fact { "fact" } else { "of" }, name, source]),
            Vec::new(),
        );
        if !is_fact {
            tables.put(Table::Mentions, key(&["by", source, name]), Vec::new());
        }
    }

    pub fn assertion(
        &mut self,
        tables: &mut Tables,
        commit: u64,
        (address, content): (&Address, Stated),
        has_parent: bool,
        added: &Added,
    ) -> Result<()> {
        let source = address.source();
        let is_bare = address.paragraph().is_none();
        let is_first = added.address;
        // Most of a new edition is text that has been looked at already.
        let is_filed = added.repeats && !is_bare && self.restated.contains(source);
        let content = match content {
            Stated::InHand(content) if !is_filed => Cow::Borrowed(content),
            Stated::Stored(id) if !is_filed => Cow::Owned(tables.content(id)?.1),
            _ => Cow::default(),
        };
        let text = content.text.as_deref().unwrap_or_default();
        let mut references = references::find(text);
        references.retain(|it| !is_bare || !it.names.is_empty());
        for name in references.iter().flat_map(|it| &it.names) {
            self.mention(tables, source, name, is_bare && content.data.is_some());
        }
        let defines = || {
            !is_bare
                && !self.linked.contains(source)
                && !definitions::find(text, definitions::is_glossary(text)).is_empty()
        };
        if has_parent || !references.is_empty() || defines() {
            self.linked(tables, source);
        }
        // A paragraph may have moved here from where a decision read it.
        if !is_bare && !is_first && !text.is_empty() && is_new(&mut self.restated, source) {
            tables.put(Table::Mentions, key(&["restated", source]), Vec::new());
        }
        if !is_bare
            || !references.is_empty()
            || !is_first && tables.last_change(source, commit)?.is_some()
        {
            self.changed(tables, commit, source);
        }
        Ok(())
    }

    /// Files an address that pins the wording of another.
    pub fn parameter(&self, tables: &mut Tables, address: &Address) {
        tables.put(Table::Mentions, key(&["parameter", address.as_str()]), Vec::new());
    }

    pub fn stated(&mut self, tables: &mut Tables, links: &StatedLinks) {
        self.linked(tables, &links.source);
        for (_, to) in &links.added {
            self.mention(tables, &links.source, to.source(), false);
        }
    }
}

impl Tables {
    /// The last commit up to `commit` that stated anything of `source`, if it has paragraphs or references.
    pub fn last_change(&self, source: &str, commit: u64) -> Result<Option<u64>> {
        let prefix = key(&["of", source]);
        let found = self.at_most(Table::Changes, &numbered(prefix.clone(), commit))?;
        found
            .filter(|(key, _)| key.starts_with(&prefix))
            .map(|(key, _)| last_number(&key))
            .transpose()
    }
}

impl View {
    /// The keys of a source's name and of its aliases.
    pub(crate) fn names_of(&self, source: &str) -> Vec<String> {
        let aliases = self.controls().aliases.iter().filter(|(_, it)| *it == source);
        aliases.map(|(name, _)| name_key(name)).chain([name_key(source)]).collect()
    }

    /// The other sources that may refer to `source` in some view. This checks no entitlement.
    pub(super) fn mentioners(&self, source: &str, with_facts: bool) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for name in self.names_of(source) {
            for kind in ["of"].into_iter().chain(with_facts.then_some("fact")) {
                found.extend(self.tables().parts_under(Table::Mentions, &[kind, &name])?);
            }
        }
        found.remove(source);
        Ok(found)
    }

    /// False for a record such as a claim, which has no paragraphs and no references.
    pub(crate) fn is_versioned_text(&self, source: &str) -> Result<bool> {
        Ok(self.tables().last_change(source, self.pin().commit)?.is_some())
    }

    /// The last `count` commits that stated anything of `source`, latest first.
    pub(crate) fn changes_of(&self, source: &str, count: usize) -> Result<Vec<u64>> {
        let mut commits: Vec<u64> = Vec::new();
        while commits.len() < count
            && let Some(commit) = self
                .tables()
                .last_change(source, commits.last().map_or(self.pin().commit, |it| it - 1))?
        {
            commits.push(commit);
        }
        Ok(commits)
    }

    fn is_linked(&self, source: &str) -> Result<bool> {
        Ok(self.tables().get(Table::Mentions, &key(&["linked", source]))?.is_some())
    }

    /// False if no paragraph of `source` has a context in any view.
    pub(crate) fn may_have_context(&self, source: &str) -> Result<bool> {
        Ok(self.is_linked(source)? || !self.mentioners(source, false)?.is_empty())
    }

    /// The positions of the records in whose context `commit`, or else any commit, may have changed something.
    pub(crate) fn maybe_touched_in_context(&self, commit: Option<u64>) -> Result<RoaringTreemap> {
        let tables = self.tables();
        let mut positions = RoaringTreemap::new();
        if !tables.has_readers()? {
            return Ok(positions);
        }
        let start = key(&["in"]);
        let prefix = commit.map_or(start.clone(), |commit| numbered(start.clone(), commit));
        let changes = tables.scan(Table::Changes, &prefix).collect::<Result<Vec<_>>>()?;
        let mut changed = HashSet::default();
        let mut reached = HashSet::default();
        // Latest first: a source's latest change covers all the readers of its earlier ones.
        for (entry, _) in changes.iter().rev() {
            let head = entry.get(..start.len() + 8).unwrap_or_default();
            let number = last_number(head)?;
            let source = next_part(entry, head)?;
            if number > self.pin().commit || !changed.insert(source) {
                continue;
            }
            let mut related = self.mentioners(source, true)?;
            let is_restated = tables.get(Table::Mentions, &key(&["restated", source]))?.is_some();
            related.extend((is_restated || self.is_linked(source)?).then(|| source.to_string()));
            for name in tables.parts_under(Table::Mentions, &["by", source])? {
                related.extend(tables.parts_under(Table::Sources, &[&name])?);
                related.extend(self.controls().aliases.get(&name).cloned());
            }
            for source in related.into_iter().filter(|it| reached.insert(it.clone())) {
                let mut readers = tables.readers(&source_topic(&source))?;
                readers.remove_range(tables.commit(number)?.records.start..);
                positions |= readers;
            }
        }
        Ok(positions)
    }
}
