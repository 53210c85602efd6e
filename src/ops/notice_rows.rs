//! The rows that a notice's operations come to in one source.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::session::Session;
use crate::{
    ingest::notice::{Change, Draft, INSTRUCTIONS_APART, Notice, Operation, Unapplied, is_row},
    model::{Address, Content, Instant, Labels, Moment, NoticeKind, Paragraph, Result, Row},
    store::View,
};

/// What one instruction does to one paragraph.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rewording {
    /// The paragraph.
    pub address: Address,
    /// Where the notice gives the instruction.
    pub instruction: String,
    /// Null if it is new.
    pub before: Option<String>,
    /// Null if it is removed.
    pub after: Option<String>,
}

#[derive(Default)]
pub struct Applied {
    pub notice: Notice,
    pub unapplied: Vec<Unapplied>,
    pub redline: Vec<Rewording>,
    pub rows: Vec<Row>,
}

/// The source that a notice is applied to.
pub struct Target<'a> {
    pub view: &'a View,
    pub source: &'a str,
    pub name: &'a str,
}

impl Target<'_> {
    /// The commit whose rows carry this notice's name, since a sentence that is added twice is there twice.
    pub fn applied_in(&self) -> Result<Option<u64>> {
        let mark = format!("{}, ", self.name);
        let passages = self.view.read(&Address::join(self.source, ""), self.view.valid())?;
        Ok(passages
            .iter()
            .find(|it| it.edition.as_ref().is_some_and(|it| it.starts_with(&mark)))
            .map(|it| it.commit))
    }

    fn draft(&self, valid: Instant) -> Result<Draft> {
        Ok(Draft::new(self.source, &self.view.paragraphs(self.source, valid)?))
    }

    /// The notice's operations by the time at which they start, earliest first.
    fn stages(
        &self,
        notice: &Notice,
        session: &Session,
    ) -> Result<BTreeMap<Instant, Vec<Operation>>> {
        let mut stages: BTreeMap<Instant, Vec<Operation>> = BTreeMap::new();
        let start = self.view.local_time(self.source, self.view.valid())?;
        for operation in &notice.operations {
            let own = session
                .times
                .read("from", &operation.from)
                .map_err(|it| it.at(&operation.instruction))?;
            let own = own
                .filter(|_| !notice.corrects)
                .map(|it| self.view.local_time(self.source, self.view.valid_time(it)));
            let from = own.transpose()?.map_or(start, |it| it.max(start));
            stages.entry(from).or_default().push(operation.clone());
        }
        Ok(stages)
    }

    /// `paragraphs` are the source's at the view's time.
    pub fn apply(
        &self,
        mut notice: Notice,
        paragraphs: &[Paragraph],
        session: &Session,
    ) -> Result<Applied> {
        let mut draft = Draft::new(self.source, paragraphs);
        let mut applied = Applied::default();
        for (start, operations) in self.stages(&notice, session)? {
            let start = (!notice.corrects).then_some(start);
            let (changes, unapplied) =
                self.apply_stage(&mut draft, &operations, notice.corrects)?;
            applied.unapplied.extend(unapplied);
            let mut rows = self.rows(&changes, self.view.valid(), start)?;
            add_stated_data(&mut rows, &operations);
            applied.rows.extend(rows);
            for (old, new, instruction) in changes {
                let id = new.as_ref().or(old.as_ref()).map_or("", |it| &it.id);
                let address = Address::join(self.source, id);
                let before = old.map(|it| it.text);
                let after = new.map(|it| it.text);
                applied.redline.extend((before != after).then_some(Rewording {
                    address,
                    instruction,
                    before,
                    after,
                }));
            }
            draft.settle();
        }
        let unread = std::mem::take(&mut notice.unread).into_iter();
        applied
            .unapplied
            .extend(unread.map(|it| Unapplied { address: Some(draft.nearest(&it.at)), ..it }));
        if notice.corrects {
            applied.rows.extend(self.other_versions(&notice, &applied)?);
        }
        Ok(Applied { notice, ..applied })
    }

    /// An instruction in conflict is left out, and the rest are applied afresh without it.
    fn apply_stage(
        &self,
        draft: &mut Draft,
        operations: &[Operation],
        corrects: bool,
    ) -> Result<(Vec<Change>, Vec<Unapplied>)> {
        let mut conflicts: BTreeMap<String, Unapplied> = BTreeMap::new();
        loop {
            let mut tried = draft.clone();
            let instructions = operations.chunk_by(|one, next| one.instruction == next.instruction);
            let free = instructions.filter(|it| !conflicts.contains_key(&it[0].instruction));
            let mut unapplied = Vec::from_iter(free.filter_map(|it| tried.apply(it).err()));
            let count = conflicts.len();
            let changes = tried.changes();
            if !corrects {
                conflicts.extend(
                    self.conflicts(&changes)?.into_iter().map(|it| (it.instruction.clone(), it)),
                );
            }
            if conflicts.len() == count {
                *draft = tried;
                unapplied.extend(conflicts.into_values());
                return Ok((changes, unapplied));
            }
        }
    }

    /// Each change that would be lost in, or would undo, a notice which was applied without it.
    fn conflicts(&self, changes: &[Change]) -> Result<Vec<Unapplied>> {
        let since = self.view.local_time(self.source, self.view.valid())?;
        let mut conflicts = Vec::new();
        for (old, new, instruction) in changes {
            let Some(line) = new.as_ref().or(old.as_ref()) else { continue };
            for id in [&line.id].into_iter().chain(line.parent.iter().filter(|_| old.is_none())) {
                let address = Address::join(self.source, id);
                let versions = self.view.versions(&address)?;
                let Some(later) = versions.iter().find(|it| it.span.from > since && it.is_row())
                else {
                    continue;
                };
                let later = self.view.passage(later)?;
                let why = format!(
                    "commit {} changes {address} from {} without it; retract that, and apply the two in order",
                    later.commit,
                    later.valid_from.date()
                );
                conflicts.extend(instruction.split(INSTRUCTIONS_APART).map(|instruction| {
                    Unapplied {
                        instruction: instruction.into(),
                        why: why.clone(),
                        address: Some(address.clone()),
                        at: Vec::new(),
                    }
                }));
            }
        }
        Ok(conflicts)
    }

    /// The rows for changes to the text at `valid`. With no `start`, each corrects the version that it replaces.
    fn rows(&self, changes: &[Change], valid: Instant, start: Option<Instant>) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        let mut new_labels = BTreeMap::new();
        for (old, new, instruction) in changes {
            let Some(line) = new.as_ref().or(old.as_ref()) else { continue };
            let address = Address::join(self.source, &line.id);
            let parent = Address::join(self.source, line.parent.as_deref().unwrap_or_default());
            let own = self.view.own(&address, valid)?;
            let above = self.view.own(&parent, valid)?;
            let from = start.or(own.as_ref().or(above.as_ref()).map(|it| it.valid_from));
            let mut row = Row::repeal(
                address,
                from.map_or_else(|| self.view.local_time(self.source, valid), Ok)?,
            )
            .edition(format!("{}, {instruction}", self.name));
            row.notice =
                Some(if start.is_some() { NoticeKind::Amendment } else { NoticeKind::Corrigendum });
            if let Some(new) = new {
                let mut data = own.as_ref().and_then(|it| it.data.clone()).unwrap_or_default();
                // Its cells would be those of the old rows.
                if let Some(fields) = data
                    .as_object_mut()
                    .filter(|_| old.as_ref().is_some_and(|it| changes_rows(&it.text, &new.text)))
                {
                    fields.remove("tables");
                }
                let is_empty = data.as_object().is_some_and(|it| it.is_empty());
                row.content = Some(Content::text(&new.text).with_data(if is_empty {
                    Default::default()
                } else {
                    data
                }));
                row.parent.clone_from(&new.parent);
                row.after = old.is_none().then(|| new.after.clone());
                if own.is_none() {
                    // What is new is as secret as what it is put into, or else as what it is put between.
                    let inherited = new_labels.get(&parent).cloned().or(above.map(|it| it.labels));
                    let labels = match inherited {
                        Some(labels) => labels,
                        None => self.labels_beside(&new.after, &new_labels, valid)?,
                    };
                    new_labels.insert(row.address.clone(), labels.clone());
                    row.labels = Some(labels).filter(|it| !it.is_empty());
                }
            }
            rows.push(row);
        }
        Ok(rows)
    }

    /// All the labels of the top-level provision `after`, which may be new itself, and of the one that follows it.
    fn labels_beside(
        &self,
        after: &str,
        new: &BTreeMap<Address, Labels>,
        valid: Instant,
    ) -> Result<Labels> {
        let before = Address::join(self.source, after);
        if let Some(labels) = new.get(&before) {
            return Ok(labels.clone());
        }
        let all = self.view.read(&Address::join(self.source, ""), valid)?;
        let top = Vec::from_iter(all.into_iter().filter(|it| it.parent.is_none()));
        let beside = match top.iter().position(|it| it.address == before) {
            Some(at) => &top[at..top.len().min(at + 2)],
            None if after.is_empty() => &top[..top.len().min(1)],
            None => &top[..],
        };
        Ok(beside.iter().flat_map(|it| it.labels.iter().cloned()).collect())
    }

    /// The rows that make the same corrections in each other version that has the error.
    fn other_versions(&self, notice: &Notice, applied: &Applied) -> Result<Vec<Row>> {
        let mut done =
            BTreeSet::from_iter(applied.rows.iter().map(|it| (it.address.clone(), it.valid_from)));
        let mut times = BTreeSet::new();
        for row in &applied.rows {
            times.extend(
                self.view
                    .versions(&row.address)?
                    .iter()
                    .map(|it| it.span.from)
                    .filter(|it| *it != row.valid_from),
            );
        }
        let mut rows = Vec::new();
        for time in times {
            let valid = self.view.valid_time(Moment::Exact(time));
            let mut draft = self.draft(valid)?;
            let fitting = notice.operations.iter().filter(|it| {
                applied.unapplied.iter().all(|failed| failed.instruction != it.instruction)
            });
            fitting.for_each(|operation| draft.apply_if_needed(operation));
            rows.extend(
                self.rows(&draft.changes(), valid, None)?
                    .into_iter()
                    .filter(|it| done.insert((it.address.clone(), it.valid_from))),
            );
        }
        Ok(rows)
    }
}

/// Whether a table's cells may differ between two texts. They do not if all from the first row on is the same.
fn changes_rows(old: &str, new: &str) -> bool {
    let rows = |text| Vec::from_iter(str::lines(text).skip_while(|it| !is_row(it)));
    old != new && (rows(old).is_empty() || rows(old) != rows(new))
}

/// Gives each row that has the text of an outlined provision that provision's data too.
fn add_stated_data(rows: &mut [Row], operations: &[Operation]) {
    let provisions = operations.iter().flat_map(|it| &it.provisions);
    let stated = BTreeMap::from_iter(provisions.map(|it| (it.id.as_str(), it)));
    for row in rows {
        if let Some(provision) = stated.get(row.address.key())
            && row.content.as_ref().and_then(|it| it.text.as_ref()) == Some(&provision.text)
            && let Some(data) = provision.data.as_ref().and_then(|it| serde_json::from_str(it).ok())
        {
            row.content = Some(Content::text(&provision.text).with_data(data));
        }
    }
}
