//! Erasure: the one thing that changes the past.
//!
//! An erased record keeps its leaf and loses its salt and bytes, so the tree stands and nothing is
//! left to guess from. The result is written to a new file that replaces the old one, since a
//! database keeps old bytes in the pages that it frees.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{copies::Copies, rebuild::copy_without};
use crate::{
    model::{Address, ContentVector, Error, Hash, Instant, Labels, Read, Reader, Record, Result},
    store::{
        disk::{Store, Table, Tables, decode},
        log::{Control, EditionBody, ErasedGroup, Erasure, OriginBody, ParagraphBody, RowBody},
        read::{AsOf, DECISION_PREFIX, Resolver, View},
        write::Appender,
    },
};

/// What an erasure removed, and what it had to leave.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Erased {
    pub commit: u64,
    pub addresses: Vec<Address>,
    pub versions: usize,
    /// Decisions and the records about them.
    pub records_erased: usize,
    /// Records that read it and repeat none of its words. They are shown without hashes and values.
    pub records_kept: Vec<Hash>,
    /// Parameters that were derived from it, and are now `STALE`.
    pub pinned_by: BTreeSet<Address>,
}

/// One pass over the log, sorting what goes from what stays.
#[derive(Default)]
struct Sweep {
    report: Erased,
    labels: Labels,
    positions: Vec<u64>,
    /// The records that rest on it, and those of them that go.
    ids: HashSet<String>,
    gone: HashSet<String>,
    copies: Copies,
    /// Content that something erased named, and content that something kept still needs.
    dropped: HashSet<Hash>,
    needed: HashSet<Hash>,
    /// The addresses that erased records read, which a hold may protect.
    read: BTreeSet<Address>,
    /// The commit that is being read.
    commit: u64,
    /// The first commit in which each erased address had a version with some labels.
    first_seen: BTreeMap<(Address, Labels), u64>,
}

impl Sweep {
    fn run(tables: &Tables, targets: &BTreeSet<Address>, with_decisions: bool) -> Result<Self> {
        let mut sweep = Self::default();
        let (mut source, mut edition_labels, mut commit_touched) =
            (String::new(), Labels::new(), false);
        let mut vectors = Vec::new();
        for position in 0..tables.head()?.frontier.size() {
            let (id, record) = tables.record(position)?;
            let dropped = sweep.dropped.len();
            let goes = match record.kind.as_str() {
                "edition" => {
                    let edition: EditionBody = record.body()?;
                    (source, edition_labels) =
                        (edition.source, edition.labels.unwrap_or(edition.inherited.labels));
                    false
                }
                "row" => {
                    let row: RowBody = record.body()?;
                    let goes = targets.contains(&row.address);
                    if !goes && row.derived_from.iter().any(|pin| targets.contains(&pin.address)) {
                        sweep.report.pinned_by.insert(row.address.clone());
                    }
                    let labels = row.labels.unwrap_or(row.inherited.labels);
                    sweep.assertion(goes.then_some(row.address), row.content, labels)
                }
                "paragraph" => {
                    let body: ParagraphBody = record.body()?;
                    let address =
                        Some(Address::join(&source, &body.id)).filter(|it| targets.contains(it));
                    sweep.assertion(
                        address,
                        Some(body.content),
                        &edition_labels | &body.inherited.labels,
                    )
                }
                // A file's hash would confirm a guess at the text, and overrides may quote it.
                "origin" => {
                    let OriginBody { source, origin, .. } = record.body()?;
                    origin.spots.keys().any(|id| targets.contains(&Address::join(&source, id)))
                }
                // It hashes all that its commit was asked to write.
                "request" => commit_touched,
                "vector" => {
                    vectors.push((position, record.body::<ContentVector>()?.content));
                    continue;
                }
                _ => sweep.sealed(id, &record, targets, with_decisions),
            };
            if sweep.dropped.len() > dropped
                && let Some(hash) = record.body["content"].as_str()
                && let Some(content) = tables.find_content(&hash.parse()?)?
            {
                sweep.copies.learn(&tables.content(content)?.1);
            }
            commit_touched = (commit_touched || goes) && record.kind != "commit";
            sweep.commit += u64::from(record.kind == "commit");
            sweep.positions.extend(goes.then_some(position));
        }
        // A vector goes with its content, which another address may still need.
        vectors.retain(|(_, content)| {
            sweep.dropped.contains(content) && !sweep.needed.contains(content)
        });
        sweep.positions.extend(vectors.into_iter().map(|(position, _)| position));
        sweep.positions.sort_unstable();
        Ok(sweep)
    }

    /// `erased` is its address, if it goes.
    fn assertion(
        &mut self,
        erased: Option<Address>,
        content: Option<Hash>,
        labels: Labels,
    ) -> bool {
        let goes = erased.is_some();
        if let Some(address) = erased {
            if content.is_some() {
                self.first_seen.entry((address, labels.clone())).or_insert(self.commit);
            }
            self.report.versions += usize::from(content.is_some());
            self.dropped.extend(content);
            self.labels.extend(labels);
        } else {
            self.needed.extend(content);
        }
        goes
    }

    fn sealed(
        &mut self,
        id: Hash,
        record: &Record,
        targets: &BTreeSet<Address>,
        erase: bool,
    ) -> bool {
        let shown = || record.reads.iter().flat_map(Read::shown);
        let cited =
            shown().filter_map(|passage| passage.address.as_str().strip_prefix(DECISION_PREFIX));
        let about =
            Vec::from_iter(record.links.iter().map(Hash::to_string).chain(cited.map(String::from)));
        let copied = shown().any(|passage| targets.contains(&passage.address))
            || about.iter().any(|id| self.ids.contains(id));
        // A decision that stays must not come back into force because its successor goes.
        let ends_another =
            record.kind == "closing" && record.reads.is_empty() && !self.gone.contains(&about[0]);
        let goes = copied
            && (self.copies.are_in(&record.body)
                || !ends_another && (erase || about.iter().any(|id| self.gone.contains(id))));
        self.gone.extend(goes.then(|| id.to_string()));
        for passage in shown() {
            let gone = goes || targets.contains(&passage.address);
            (if gone { &mut self.dropped } else { &mut self.needed }).insert(passage.hash);
            self.read.extend(goes.then(|| passage.address.clone()));
        }
        self.ids.extend(copied.then(|| id.to_string()));
        self.report.records_erased += usize::from(goes);
        self.report.records_kept.extend((copied && !goes).then_some(id));
        goes
    }
}

impl Store {
    /// Erases every version of `address` and of all that has lain beneath it. The caller clears the
    /// text index. With `dry_run`, only says what would go.
    pub(crate) fn erase_from_log(
        &self,
        address: &Address,
        reason: &str,
        with_decisions: bool,
        dry_run: bool,
    ) -> Result<Erased> {
        if reason.trim().is_empty() {
            return Err(Error::input("an erasure needs a reason"));
        }
        let lock = self.write_lock()?;
        let view = self.view(Reader::owner(), AsOf::now())?;
        let targets: BTreeSet<_> = view.family(address)?.into_iter().collect();
        let Sweep { mut report, mut labels, positions, dropped, needed, read, first_seen, .. } =
            Sweep::run(view.tables(), &targets, with_decisions)?;
        if positions.is_empty() {
            return Err(Error::input(format!("there is nothing to erase at {address}"))
                .with_hint("give the exact address, as `knowable ls` shows it"));
        }
        // Once its versions are gone, nothing says which restrictions lay above an address.
        for target in &targets {
            labels.extend(view.restrictions(target)?);
        }
        view.refuse_if_held(targets.iter().chain(&read))?;
        (report.commit, report.addresses) = (view.pin().commit, targets.into_iter().collect());
        if dry_run {
            return Ok(report);
        }

        let recorded = self.clock().max(view.commit().recorded.next());
        let mut log = Appender::new(view.tables().committed(None), recorded)?;
        let (address, addresses) = (address.clone(), report.addresses.clone());
        let erasure = Erasure {
            address,
            addresses,
            reason: reason.into(),
            labels,
            positions: positions.clone(),
            groups: view.erased_groups(first_seen)?,
        };
        log.append(&Record::new("control", &Control::Erase(erasure)))?;
        let tables = log.close(None, None)?;
        // An earlier erasure may have taken a content already.
        let blank =
            dropped.difference(&needed).filter_map(|hash| tables.find_content(hash).transpose());
        let blank = blank.collect::<Result<_>>()?;
        let positions = positions.into_iter().collect();
        self.replace_file(&lock, |empty| copy_without(&tables, empty, &positions, &blank))?;
        report.commit += 1;
        Ok(report)
    }
}

impl View {
    fn erased_groups(
        &self,
        first_seen: BTreeMap<(Address, Labels), u64>,
    ) -> Result<Vec<ErasedGroup>> {
        let mut restricted = BTreeSet::new();
        for pair in self.tables().scan(Table::Controls, &[]) {
            if let (_, Control::Restrict { address, .. }) = decode::<(u64, Control)>(&pair?.1)? {
                restricted.insert(address);
            }
        }
        // A restriction follows the parents that retracted commits stated too.
        let everything = Resolver::new(self.pin().commit, Instant::MAX, BTreeSet::new());
        let mut groups = BTreeMap::<_, Vec<Address>>::new();
        for ((address, labels), commit) in first_seen {
            let lineage = everything.lineage(self.tables(), &address)?;
            let beneath =
                BTreeSet::from_iter(lineage.into_iter().filter(|it| restricted.contains(it)));
            groups.entry((commit, labels, beneath)).or_default().push(address);
        }
        let group = |((commit, labels, beneath), addresses)| ErasedGroup {
            commit,
            labels,
            beneath,
            addresses,
        };
        Ok(groups.into_iter().map(group).collect())
    }

    fn refuse_if_held<'a>(&self, addresses: impl Iterator<Item = &'a Address>) -> Result<()> {
        for address in addresses {
            for (held, reason) in &self.controls().holds {
                if self.lies_at_or_beneath(address, held)? {
                    return Err(Error::input(format!("{held} is under a legal hold: {reason}"))
                        .with_hint("`knowable hold --release` lifts it"));
                }
            }
        }
        Ok(())
    }
}
