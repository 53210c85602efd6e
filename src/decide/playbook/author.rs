//! What a playbook's author asks: do its pins and tools hold up, and do its examples pass?

use std::{
    collections::BTreeSet,
    fmt::Debug,
    path::{Path, PathBuf},
};

use serde_json::Value as Json;

use super::{
    Outcome, Playbook, Proposal, RunOptions, Status, builtin, cautions::REAFFIRM, checkers::same,
    run::Request,
};
use crate::{
    ingest,
    inquiry::{Evidence, is_pinned},
    model::{Error, Moment, Reader, Result, links::wording_with_lead_ins},
    rules::{Case, Problem, RulePin, Step, Work, bind, plain_json, table_problems},
    store::{AsOf, Batch, Store, View},
};

impl Playbook {
    /// Warns of tools that are not on offer, and of pins that do not hold in `view`.
    pub(crate) fn lint_against(
        &self,
        view: Option<&View>,
        options: &RunOptions,
    ) -> Result<Vec<Problem>> {
        let mut problems = Vec::new();
        for step in &self.steps {
            let Work::Tool(spec) = &step.work else { continue };
            let offered = options.tools.iter().find(|(info, _)| info.name == spec.tool);
            let names = BTreeSet::from_iter(spec.arguments.iter().map(|(name, _)| name.as_str()));
            let fault = match (builtin::find(&spec.tool), offered) {
                (Some(builtin), _) if names != builtin.parameters.into() => {
                    format!("{} takes {}", spec.tool, builtin.parameters.join(" and "))
                }
                (None, None) => format!("{} is neither built in nor configured", spec.tool),
                (None, Some((info, _))) => {
                    match info.effect.as_ref().filter(|effect| !self.contract.allows(effect)) {
                        Some(effect) => format!(
                            "{} has the effect {effect}, which the contract does not allow",
                            spec.tool
                        ),
                        None => continue,
                    }
                }
                _ => continue,
            };
            problems.push(Problem::warning(step.line, fault));
        }
        for pin in self.rules.iter().flat_map(|rule| &rule.encodes) {
            problems.extend(lint_pin(pin, view)?);
        }
        if let Some(view) = view {
            problems.extend(self.lint_cautions(view)?);
            problems.extend(self.lint_stored_tables(view)?);
        }
        Ok(problems)
    }

    /// The faults of each stored table whose address depends on no input, as it is in force in `view`.
    fn lint_stored_tables(&self, view: &View) -> Result<Vec<Problem>> {
        let mut problems = Vec::new();
        for step in &self.steps {
            let (Work::Table(spec), Some(stored)) = (&step.work, step.reads()) else { continue };
            let Ok(citation) = stored.target.text(&Default::default()) else { continue };
            let name = &step.name;
            match view.ask(&citation, view.valid())?.found.first().map(|it| spec.layout.prepare_stored(it)) {
                Some(Ok(table)) => problems.extend(table_problems(step, spec, &table)),
                Some(Err(why)) => problems.push(Problem::error(step.line, format!("the table `{name}` cannot be used: {why}"))),
                None => problems.push(Problem::warning(
                    step.line,
                    format!("the table `{name}` is not checked, since no version of {citation} is in force on {}", view.valid().date()),
                )),
            }
        }
        Ok(problems)
    }

    /// What a run would be cautioned of, for the evidence that depends on no input.
    fn lint_cautions(&self, view: &View) -> Result<Vec<Problem>> {
        let mut asked = Vec::new();
        for step in &self.steps {
            if let Work::Evidence(spec) = &step.work
                && spec.top.is_none()
            {
                asked.extend(
                    spec.target
                        .text(&Default::default())
                        .map(|citation| (step.line, None, citation)),
                );
            }
        }
        for rule in &self.rules {
            asked.extend(
                rule.encodes
                    .iter()
                    .map(|pin| (pin.line, Some(format!("rule {}", rule.id)), pin.address.clone())),
            );
        }
        let mut problems = Vec::new();
        for (line, holder, citation) in asked {
            let mut inquiry = view.inquiry();
            match holder {
                Some(holder) => inquiry.basis(&holder, &citation, view.valid())?,
                None => inquiry.get(&citation, view.valid())?,
            };
            let cautions = inquiry.cautions(&self.watched(), 0)?;
            problems.extend(
                cautions
                    .into_iter()
                    .map(|it| Problem::warning(line, it.says).hint(REAFFIRM.to_string())),
            );
        }
        Ok(problems)
    }

    /// How a `[[test]]` fails, if it does. It seals nothing, and calls no tool that has an effect.
    ///
    /// A case that brings no evidence of its own reads from `store`.
    pub(crate) fn try_case(
        &self,
        case: &Case,
        directory: &Path,
        store: &dyn Fn() -> Result<View>,
        options: &RunOptions,
    ) -> Result<Vec<String>> {
        let reads = self.steps.iter().any(Step::brings_evidence)
            || self
                .with_callees()
                .iter()
                .flat_map(|it| &it.rules)
                .any(|rule| !rule.encodes.is_empty());
        let scratch = Scratch::new()?;
        let view = match reads && case.load.is_empty() && case.rows.is_empty() {
            true => store()?,
            false => scratch.load(case, directory)?,
        };
        let mut options = options.clone();
        options.tools.retain(|(info, _)| info.effect.is_none());
        if let Some(file) = &case.proposal {
            options = options.proposal(Proposal::read(&directory.join(file))?);
        }
        let valid =
            case.valid.as_deref().map(|valid| valid.parse().map(Moment::start)).transpose()?;
        let input = bind(&self.inputs, &case.input)?;
        let request = Request::new(self, &view, valid.unwrap_or(view.valid()), &input);
        Ok(differences(case, &request.live(&mut view.inquiry(), &options, Vec::new(), 0)?.outcome))
    }
}

impl Proposal {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::from_json(&ingest::read_json(path)?).map_err(|error| error.at(path.display()))
    }
}

fn lint_pin(pin: &RulePin, view: Option<&View>) -> Result<Option<Problem>> {
    let RulePin { address, line, wording: pinned, .. } = pin;
    let warn =
        |message: String, hint: String| Ok(Some(Problem::warning(*line, message).hint(hint)));
    let unpinned = format!("the wording of {address} is not pinned, so the rule is STALE");
    let Some(view) = view else {
        return if pinned.is_some() {
            Ok(None)
        } else {
            warn(unpinned, "lint beside a store to see the hash".into())
        };
    };
    let read = view.inquiry().basis("", address, view.valid())?;
    let Some(passages) = read.found.first().map(|found| &found.passages) else {
        let message = format!("no version of {address} is in force on {}", view.valid().date());
        return warn(message, "load it, or choose a date with --valid".into());
    };
    let now = wording_with_lead_ins(&read.lead_ins, passages);
    let write = format!("read it, then write wording = \"{}\"", now.short());
    match pinned {
        Some(pinned) if now.to_string().starts_with(pinned) => Ok(None),
        Some(pinned) if is_pinned(pinned, &read.lead_ins, passages) => {
            warn(format!("the pin on {address} leaves out its lead-ins"), write)
        }
        Some(_) => warn(
            format!("the wording of {address} is not the one pinned, so the rule is STALE"),
            write,
        ),
        None => warn(unpinned, write),
    }
}

fn differences(case: &Case, outcome: &Outcome) -> Vec<String> {
    fn differ<T: PartialEq + Debug>(what: &str, wanted: Option<T>, got: T) -> Option<String> {
        wanted
            .filter(|wanted| *wanted != got)
            .map(|wanted| format!("{what}: expected {wanted:?}, got {got:?}"))
    }
    let failed = outcome.checks.iter().filter(|check| check.status == Status::Failed);
    let tags = |tags: &mut dyn Iterator<Item = &crate::rules::Tag>| {
        BTreeSet::from_iter(tags.map(|tag| tag.name()))
    };
    let mut found: Vec<String> = [
        differ(
            "disposition",
            case.disposition.map(|wanted| wanted.to_string()),
            outcome.disposition.to_string(),
        ),
        differ(
            "decision",
            case.decision.as_deref(),
            outcome.decision.as_deref().unwrap_or_default(),
        ),
        differ("fired", case.fired.as_ref(), &outcome.packet.fired_rules),
        differ(
            "failed",
            case.failed.as_ref().map(BTreeSet::from_iter),
            failed.map(|check| &check.id).collect(),
        ),
        differ(
            "tags",
            case.tags.as_ref().map(|wanted| tags(&mut wanted.iter())),
            tags(&mut outcome.packet.uncertainty_tags.iter()),
        ),
    ]
    .into_iter()
    .flatten()
    .collect();
    for (name, wanted) in case.values.iter().filter_map(Json::as_object).flatten() {
        match outcome.values.get(name) {
            Some(got) if same(wanted, got) => {}
            Some(got) => found.push(format!(
                "{name}: expected {}, got {}",
                plain_json(wanted),
                plain_json(got)
            )),
            None => found.push(format!("{name}: the playbook has no such value")),
        }
    }
    let absent = case.answer_has.iter().filter(|words| !outcome.answer.contains(*words));
    found.extend(absent.map(|words| format!("the answer does not have {words:?}")));
    if !found.is_empty() {
        found.push(format!("it answered {}: {}", outcome.disposition, outcome.answer));
    }
    found
}

/// A directory for one case's store, removed afterwards.
struct Scratch(PathBuf);

impl Scratch {
    fn new() -> Result<Self> {
        let name = getrandom::u64().map_err(|cause| Error::unavailable(cause.to_string()))?;
        let path = std::env::temp_dir().join(format!("knowable-test-{name:016x}"));
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .create(&path)
            .map_err(|cause| Error::unavailable(cause.to_string()).at(path.display()))?;
        Ok(Self(path))
    }

    /// Each file is a commit, and the case's own rows come last.
    fn load(&self, case: &Case, directory: &Path) -> Result<View> {
        let (store, options) = (Store::open(&self.0)?, ingest::Options::default());
        for file in &case.load {
            let dated = ingest::read_dated(&directory.join(file), &options, &mut |_| {})?;
            let batch = dated.editions.into_iter().fold(Batch::new(), Batch::edition);
            store.commit(dated.rows.into_iter().fold(batch, Batch::row))?;
        }
        if !case.rows.is_empty() {
            let lines: String = case.rows.iter().map(|row| format!("{row}\n")).collect();
            let rows = ingest::rows_from_json(&lines, "its rows", &options)
                .map_err(|error| error.at("its rows"))?;
            store.commit(rows.into_iter().fold(Batch::new(), Batch::row))?;
        }
        store.view(Reader::owner(), AsOf::now())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
