//! Staging an edition.

use std::collections::{BTreeSet, HashMap};

use super::{
    rereading,
    stager::{Stager, inheritance, inherited_from},
};
use crate::{
    model::{Address, Edition, Record, Result, Span, links::StatedLinks},
    store::{
        disk::{Table, last_number},
        log::{EditionBody, Inherited, OriginBody, ParagraphBody, StatedBy},
        read::State,
        write::change::Change,
    },
};

/// The id of what is in force at each of a list of addresses.
type Contents = Vec<Option<u64>>;

impl Stager<'_> {
    /// Whether an identical edition stands in a commit that has not been retracted.
    fn seen(&self, body: &EditionBody, paragraphs: &[ParagraphBody]) -> Result<bool> {
        for pair in self.log.tables().scan(Table::Seen, &body.digest(paragraphs).0) {
            let commit = last_number(&pair?.0)?;
            if !self.controls.retracted.contains(&commit)
                && (self.plan.sight.is_none() || self.is_in_sight(commit, body, paragraphs)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the writer may see all of this edition as `commit` loaded it. Otherwise "already
    /// loaded" would confirm a guess at a hidden paragraph.
    fn is_in_sight(
        &self,
        commit: u64,
        body: &EditionBody,
        paragraphs: &[ParagraphBody],
    ) -> Result<bool> {
        let tables = self.log.tables();
        let editions = self.resolver.editions(tables, &body.source)?;
        let twin = editions.all.iter().find(|it| {
            it.stamp.commit == commit
                && it.name == body.name
                && it.effective == body.effective
                && Some(it.stamp.published) == body.published
        });
        let Some(twin) = twin else { return Ok(false) };
        let stated = StatedBy::Edition(twin.stamp.position);
        for paragraph in paragraphs {
            let content = tables.find_content(&paragraph.content)?;
            let entries =
                self.resolver.entries(tables, &Address::join(&body.source, &paragraph.id))?;
            if !entries.iter().any(|entry| entry.stated == stated && entry.content == content) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Counts each text that has only changed its number, and takes it out of both lists of contents.
    fn without_moves(
        &self,
        change: &mut Change,
        mut before: Contents,
        mut after: Contents,
    ) -> Result<(Contents, Contents)> {
        let differing = Vec::from_iter((0..before.len()).filter(|at| before[*at] != after[*at]));
        let mut left: HashMap<u64, Vec<usize>> = HashMap::new();
        for at in &differing {
            left.entry(before[*at].unwrap_or(u64::MAX)).or_default().push(*at);
        }
        for at in differing {
            let Some(content) = after[at] else { continue };
            if let Some(from) = left.get_mut(&content).and_then(Vec::pop)
                && self.log.tables().content(content)?.1.text.is_some()
            {
                before[from] = None;
                after[at] = None;
                change.moved += 1;
            }
        }
        Ok((before, after))
    }

    pub(super) fn edition(&mut self, edition: &Edition) -> Result<bool> {
        let edition = &*self.in_stored_layout(edition)?;
        let Edition { source, effective, published, .. } = edition;
        let (mut body, mut paragraphs) = EditionBody::stated(edition);
        if published.is_some() && self.seen(&body, &paragraphs)? {
            return Ok(false);
        }
        let stated: Vec<_> =
            edition.paragraphs.iter().map(|p| Address::join(source, &p.id)).collect();
        let root = Address::join(source, "");
        let mut named = BTreeSet::new();
        let distinct = Vec::from_iter(stated.iter().filter(|it| named.insert(*it)).cloned());
        let mut others = self.log.tables().ever_beneath(&root)?;
        others.push(root);
        others.retain(|address| !named.contains(address));
        let touched = [distinct.as_slice(), &others].concat();
        let before = self.contents_at(&touched, *effective)?;

        let editions = self.resolver.editions(self.log.tables(), source)?;
        let replaced = editions.governing(*effective).or(editions.all.last());
        let corrects = replaced.is_some_and(|old| old.effective == *effective || edition.partial);
        let reread = rereading::older_reader(edition, &editions.all);
        body.rereads = reread.is_some();
        if edition.labels.is_none() {
            body.inherited.labels = replaced.map(|old| old.labels.clone()).unwrap_or_default();
        }
        let mut contents = Vec::new();
        for ((logged, given), address) in
            paragraphs.iter_mut().zip(&edition.paragraphs).zip(&stated)
        {
            let tables = self.log.tables();
            let Inherited { parent, labels, .. } =
                match self.resolver.staged_version(tables, address, *effective)? {
                    Some(replaced) => inherited_from(&[&replaced]),
                    None => inheritance(
                        &*self.resolver.timeline(tables, address)?,
                        Span::new(*effective, Some(effective.next())),
                    ),
                };
            logged.inherited.parent = parent.filter(|_| edition.partial && given.parent.is_none());
            if edition.labels.is_none() {
                logged.inherited.labels = &labels - &body.inherited.labels;
            }
            contents.push(self.log.put_content(&logged.content, &given.content.to_bytes())?);
        }
        let position = self.log.position();
        self.log.append(&Record::new("edition", &body))?;
        for (paragraph, content) in paragraphs.into_iter().zip(contents) {
            self.log.paragraph(paragraph, content)?;
        }
        self.log.end_edition();
        if let Some(origin) = edition.origin.clone() {
            let body = OriginBody { source: source.clone(), edition: position, origin };
            self.log.append(&Record::new("origin", &body))?;
        }
        if !edition.links.is_empty() {
            let marked = edition.links.clone();
            let links = StatedLinks {
                source: source.clone(),
                edition: Some(position),
                marked,
                ..StatedLinks::default()
            };
            self.log.append(&Record::new("links", &links))?;
        }
        self.resolver.forget();

        let after = self.contents_at(&touched, *effective)?;
        let editions = self.resolver.editions(self.log.tables(), source)?;
        let winner = editions.governing(*effective).map(|winner| winner.stamp.position);
        let mut change = Change {
            edition: edition.name.clone(),
            effective: Some(*effective),
            before: before.iter().flatten().count(),
            later_unlabelled: edition.labels.as_ref().is_some_and(|labels| {
                editions
                    .all
                    .iter()
                    .any(|other| other.effective > *effective && !labels.is_subset(&other.labels))
            }),
            outranked: !edition.partial && winner != Some(position),
            confirmed: edition.replace,
            rereads: reread.map(|old| Box::new((old, edition.reader.clone(), self.number - 1))),
            source: source.clone(),
            ..Change::default()
        };
        let lapsed = distinct.iter().zip(&after).filter(|(_, content)| content.is_none());
        for (address, _) in lapsed.filter(|_| editions.have_own_dates) {
            let timeline = self.resolver.timeline(self.log.tables(), address)?;
            if timeline.at(*effective).is_some_and(|it| matches!(it.state, State::Dormant(..))) {
                change.dormant.push(address);
            }
        }
        let (before, after) = self.without_moves(&mut change, before, after)?;
        for ((address, old), new) in touched.iter().zip(before).zip(after) {
            if self.count(&mut change, address, (old, new), None, true)?
                && corrects
                && !body.rereads
            {
                change.note_correction(*effective, *published);
            }
        }
        self.outcome.changes.push(change);
        Ok(true)
    }
}
