//! Stage 3: reads evidence, and qualifies it for time, identity, version, provenance and conflict.
//!
//! Entitlement needs no code here: the store shows forbidden evidence as absent. No message quotes
//! the run's own valid time, which may be a clock reading.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::{
    Check, Disposition, Stage,
    receipt::{CheckResult, Receipt},
    state::{Exhibit, State},
};
use crate::{
    inquiry::{Evidence, is_pinned},
    model::{
        Found, Instant, Moment, Passage, Query, Read, Result, joined_text,
        links::wording_with_lead_ins, straddled, typography::fold_data, wording,
    },
    rules::{
        EvidenceSpec, Formula, Rule, RulePin, Step, Tag,
        feel::{Scope, Value},
    },
};

pub fn acquire<'a>(
    state: &mut State<'a>,
    step: &'a Step,
    spec: &'a EvidenceSpec,
    store: &mut dyn Evidence,
) -> Result<()> {
    let name = step.name.as_str();
    let check =
        |what: &str, verdict| Check::new(format!("{name}_{what}"), Stage::Evidence, verdict);
    let (target, query, valid) = match request(spec, &state.scope) {
        Ok(request) => request,
        Err(why) => {
            let detail = format!("Evidence `{name}` cannot be looked up: {why}.");
            let receipt = Receipt::new(Stage::Evidence, name, &spec.target.source, state.pipeline);
            let failure = [check("effective", state.undecidable(step.formulas(), detail))];
            state
                .receipts
                .push(receipt.inputs(&step.needs).flag("unknown", true).judged_by(&failure));
            let reason = format!("`{name}` could not be looked up, since {why}");
            if spec.optional {
                state.set(name, Value::Unknown(reason.into()));
            } else {
                state.checks.extend(failure);
                state.packet.uncertainty_tags.insert(Tag::Unknown);
                state.lose(name, reason);
            }
            return Ok(());
        }
    };
    let (read, doubt) = read_at(state, store, valid, |store, at| match &query {
        Some(query) => store.search(query, at),
        None => store.get(&target, at),
    })?;
    let valid = valid.map(Moment::start);
    let exhibit = Exhibit {
        name,
        read,
        optional: spec.optional,
        historical: spec.historical,
        is_table: false,
    };
    let (read, scope) = (&exhibit.read, &state.scope);

    let mut checks = Vec::from_iter(doubt.map(|verdict| check("day", verdict)));
    let mut tags = BTreeSet::new();
    if !spec.optional {
        checks.push(check("effective", effective(name, spec, &target, valid, read, scope)));
        tags.extend(read.found.is_empty().then_some(Tag::Unknown));
    }
    if !read.found.is_empty() {
        checks.extend(identity(state, spec, read).map(|verdict| check("identity", verdict)));
        checks.extend(edition(state, spec, read).map(|verdict| check("edition", verdict)));
        checks.extend(provenance(spec, read).map(|verdict| check("provenance", verdict)));
        tags.extend((!read.stale.is_empty()).then_some(Tag::Stale));
    }
    let qualified = checks.iter().all(|check| check.passed);
    if let Some(verdict) = agreement(spec, read) {
        tags.extend(matches!(verdict, CheckResult::Fail(..)).then_some(Tag::Conflict));
        checks.push(check("agrees", verdict));
    }
    if let Some(verdict) = sufficiency(name, spec, read, scope) {
        tags.extend(matches!(verdict, CheckResult::Fail(..)).then_some(Tag::LowEvidence));
        checks.push(Check { material: false, ..check("sufficient", verdict) });
    }

    let verb = if query.is_some() { "search" } else { "get" };
    let mut receipt = Receipt::new(
        Stage::Evidence,
        name,
        format!("{verb} {target}{}", on(valid)),
        state.pipeline,
    )
    .inputs(exhibit.shown().map(version))
    .flag("missing", read.found.is_empty())
    .flag("disqualified", !qualified && exhibit.shown().next().is_some())
    .judged_by(&checks);
    for tag in tags.iter().filter(|tag| **tag != Tag::Unknown) {
        receipt = receipt.flag(&tag.name().to_lowercase(), true);
    }
    let mut shown: Vec<Json> = exhibit.shown().map(as_json).collect();
    match (shown.is_empty() && !spec.optional, query.is_some()) {
        (true, _) => state.lose(name, format!("the evidence `{name}` is missing")),
        (false, true) => {
            state.set(name, Value::from_json_as(&shown.into(), state.playbook.evaluator))
        }
        (false, false) => state.set(
            name,
            Value::from_json_as(&shown.pop().unwrap_or_default(), state.playbook.evaluator),
        ),
    }
    state.provisional.extend((!qualified).then_some(name));
    state.packet.uncertainty_tags.extend(tags);
    state.checks.extend(checks);
    state.receipts.push(receipt);
    state.envelope.push(exhibit);
    Ok(())
}

/// A read at `valid`, or else at the run's own valid time, and a failure if its day is in doubt.
pub fn read_at(
    state: &State,
    store: &mut dyn Evidence,
    valid: Option<Moment>,
    ask: impl Fn(&mut dyn Evidence, Instant) -> Result<Read>,
) -> Result<(Read, Option<CheckResult>)> {
    let at = valid.map_or(state.valid, |moment| store.valid_time(moment));
    let read = ask(store, at)?;
    let is_zoned = read.shown().next().is_some() && read.shown().all(|it| it.zone.is_some());
    let Some(own) = valid.and_then(Moment::own_day).filter(|_| state.minds_days && !is_zoned)
    else {
        return Ok((read, None));
    };
    let doubt = straddled(&read, &ask(store, own)?).map(|source| {
let (own, utc) = (own.date(), at.date());
CheckResult::abstain(
format!("The time is on {own} where it was written and on {utc} in UTC, and {source} changes between the two."),
"Read it at a plain date, or load the source with --zone to say where its days begin.",
)
});
    Ok((read, doubt))
}

type Request = (String, Option<Query>, Option<Moment>);

pub fn request(spec: &EvidenceSpec, scope: &Scope) -> std::result::Result<Request, String> {
    let target = spec.target.text(scope)?;
    let valid = spec.valid.as_ref().map(|valid| moment(valid, scope)).transpose()?;
    let Some(top) = spec.top else {
        return match target.trim() {
            "" => Err(format!("`{}` is empty", spec.target.source)),
            _ => Ok((target, None, valid)),
        };
    };
    let mut query = Query::new(&target).top(top);
    if let Some(source) = &spec.source {
        query = query.source(source.text(scope)?);
    }
    for (field, formula) in &spec.fields {
        query = query.field(field, formula.known(scope)?.to_data());
    }
    Ok((target, Some(query), valid))
}

/// A date, a date and time, or text that holds one.
pub fn moment(formula: &Formula, scope: &Scope) -> std::result::Result<Moment, String> {
    let value = formula.known(scope)?;
    let at = value.to_moment();
    at.ok_or_else(|| format!("`{}` is not a date", formula.source))
}

fn on(valid: Option<Instant>) -> String {
    valid.map(|valid| format!(" on {}", valid.brief())).unwrap_or_default()
}

/// What an expression sees of one address.
pub fn as_json(found: &Found) -> Json {
    let part = |it: &Passage| json!({"address": it.address, "text": it.text, "data": it.data});
    let mut json = json!({
        "address": found.address,
        "text": joined_text(&found.passages),
        "data": found.head().map(|head| &head.data),
    });
    let beneath = &found.passages[usize::from(found.head().is_some())..];
    if !beneath.is_empty() {
        json["parts"] = beneath.iter().map(part).collect();
    }
    json.sort_all_objects();
    json
}

/// Names the version that was read by its wording, which no later amendment alters.
fn version(found: &Found) -> String {
    format!("{}@{}", found.address, wording(&found.passages).short())
}

fn missing(spec: &EvidenceSpec, scope: &Scope, detail: String, next: &str) -> CheckResult {
    match &spec.gather {
        Some(request) => {
            CheckResult::fail(Disposition::GatherEvidence, detail, request.sketch(scope))
        }
        None => CheckResult::abstain(detail, next),
    }
}

pub fn effective(
    name: &str,
    spec: &EvidenceSpec,
    target: &str,
    valid: Option<Instant>,
    read: &Read,
    scope: &Scope,
) -> CheckResult {
    let on = on(valid);
    let (what, next) = match (read.found.len(), spec.top) {
        (0, Some(_)) => (
            format!("nothing in force{on} matches {target:?}"),
            "Load the sources, or widen the search.",
        ),
        (0, None) if !read.candidates.is_empty() => {
            let candidates = Vec::from_iter(read.candidates.iter().map(|address| address.as_str()));
            (format!("{target} could mean {}", candidates.join(" or ")), "Name one of them.")
        }
        (0, None) => (
            format!("no version of {target} is in force{on}"),
            "Load the version in force, or take the case to its owner.",
        ),
        (_, None) => {
            return CheckResult::Pass(format!("{} is in force{on}.", read.found[0].address));
        }
        (hits, Some(_)) => return CheckResult::Pass(format!("Matches in force{on}: {hits}.")),
    };
    missing(spec, scope, format!("Evidence `{name}` is missing: {what}."), next)
}

fn sufficiency(name: &str, spec: &EvidenceSpec, read: &Read, scope: &Scope) -> Option<CheckResult> {
    let (least, hits) = (spec.min_hits?, read.found.len());
    let detail = format!("Evidence `{name}` has {hits} of the {least} matches it needs.");
    Some(match hits >= least {
        true => CheckResult::Pass(format!("Evidence `{name}` has at least {least} matches.")),
        false => {
            let request = spec.gather.as_ref().map(|request| request.sketch(scope));
            CheckResult::fail(
                Disposition::GatherEvidence,
                detail,
                request.unwrap_or("Load more sources.".into()),
            )
        }
    })
}

fn field<'a>(passage: &'a Passage, name: &str) -> Option<&'a Json> {
    passage.data.as_ref()?.get(name).filter(|value| !value.is_null())
}

fn identity(state: &State, spec: &EvidenceSpec, read: &Read) -> Option<CheckResult> {
    spec.identity.first()?;
    for (name, formula) in &spec.identity {
        let wanted = match formula.known(&state.scope) {
            Ok(wanted) => fold_data(&wanted.to_data()),
            Err(why) => {
                return Some(
                    state.undecidable([formula], format!("The {name} to match is unknown: {why}.")),
                );
            }
        };
        let held = |found: &Found| found.head().and_then(|head| field(head, name)).map(fold_data);
        if let Some(other) = read.found.iter().find(|found| held(found).as_ref() != Some(&wanted)) {
            let detail = format!("The {name} of {} is not `{}`.", other.address, formula.source);
            return Some(CheckResult::abstain(detail, "Supply the record for the right subject."));
        }
    }
    Some(CheckResult::Pass("It is about the right subject.".into()))
}

pub fn edition(state: &State, spec: &EvidenceSpec, read: &Read) -> Option<CheckResult> {
    let formula = spec.edition.as_ref()?;
    let wanted = match formula.known(&state.scope) {
        Ok(wanted) => crate::rules::plain(&wanted),
        Err(why) => {
            return Some(
                state.undecidable([formula], format!("The edition to match is unknown: {why}.")),
            );
        }
    };
    Some(match read.passages().find(|passage| passage.edition.as_ref() != Some(&wanted)) {
        None => CheckResult::Pass(format!("It is from edition {wanted}.")),
        Some(other) => CheckResult::abstain(
            format!("{} as in force is not from edition {wanted}.", other.address),
            "Review the playbook against the edition in force.",
        ),
    })
}

pub fn provenance(spec: &EvidenceSpec, read: &Read) -> Option<CheckResult> {
    let is_pinned =
        |found: &Found| found.passages.iter().any(|passage| !passage.derived_from.is_empty());
    if !read.stale.is_empty() {
        let changed = Vec::from_iter(read.stale.iter().map(|address| address.as_str())).join(", ");
        let subject = read.found.iter().find(|found| is_pinned(found)).unwrap_or(&read.found[0]);
        let subject = if read.found.len() == 1 { subject.address.as_str() } else { "A match" };
        let detail =
            format!("{subject} is STALE: it was read from {changed}, whose wording has changed.");
        return Some(CheckResult::abstain(detail, "Restate it from the wording in force."));
    }
    match read.found.iter().find(|found| !is_pinned(found)) {
        None => Some(CheckResult::Pass("The wording it was read from is unchanged.".into())),
        Some(loose) => spec.pinned.then(|| {
            let detail = format!("{} does not say what wording it was read from.", loose.address);
            CheckResult::abstain(detail, "Restate it with `derived_from`.")
        }),
    }
}

fn agreement(spec: &EvidenceSpec, read: &Read) -> Option<CheckResult> {
    spec.agree_on.first()?;
    for name in &spec.agree_on {
        let mut stating =
            read.passages().filter_map(|passage| Some((passage, fold_data(field(passage, name)?))));
        let Some((first, value)) = stating.next() else { continue };
        if let Some((other, _)) = stating.find(|(_, other)| *other != value) {
            let detail =
                format!("{} and {} are in CONFLICT on {name}.", first.address, other.address);
            return Some(CheckResult::fail(
                Disposition::Escalate,
                detail,
                "Have a reviewer say which governs.",
            ));
        }
    }
    Some(CheckResult::Pass(format!("Its passages agree on {}.", spec.agree_on.join(", "))))
}

/// Checks that the paragraphs a rule encodes still have the wording it pinned.
pub fn rule_wording(state: &mut State, rule: &Rule, store: &mut dyn Evidence) -> Result<()> {
    let Rule { id, encodes, .. } = rule;
    let mut verdicts = BTreeMap::new();
    for (at, pin) in encodes.iter().enumerate() {
        let RulePin { address, .. } = pin;
        let valid = match pin.valid.as_ref().map(|valid| moment(valid, &state.scope)).transpose() {
            Ok(valid) => valid,
            Err(why) => {
                let detail =
                    format!("The wording that rule {id} encodes cannot be looked up: {why}.");
                verdicts.insert((1, at), state.undecidable(&pin.valid, detail));
                continue;
            }
        };
        let (read, doubt) = read_at(state, store, valid, |store, at| {
            store.basis(&format!("rule {id}"), address, at)
        })?;
        verdicts.extend(doubt.map(|verdict| ((1, at), verdict)));
        let valid = valid.map(Moment::start);
        let passages = read.found.first().map(|found| &found.passages);
        let now = passages.map(|it| wording_with_lead_ins(&read.lead_ins, it));
        let fault = match (&pin.wording, passages) {
            (_, None) => format!("no version of {address} is in force{}", on(valid)),
            (None, Some(_)) => format!("it does not pin the wording of {address}"),
            (Some(pinned), Some(now)) if !is_pinned(pinned, &read.lead_ins, now) => {
                let above = if read.lead_ins.is_empty() { "" } else { ", with its lead-ins," };
                format!("the wording of {address}{above} is not the one it pins")
            }
            _ if !read.stale.is_empty() => format!("{address} rests on wording that has changed"),
            _ => continue,
        };
        let next = match now {
            Some(now) => format!(
                "Review the rule against that text, then write wording = \"{}\".",
                now.short()
            ),
            None => "Load the version in force, or retire the rule.".into(),
        };
        state.packet.uncertainty_tags.insert(Tag::Stale);
        verdicts
            .insert((0, at), CheckResult::abstain(format!("Rule {id} is STALE: {fault}."), next));
    }
    let unchanged = || CheckResult::Pass("The wording it encodes is unchanged.".into());
    let verdict = verdicts.into_values().next().unwrap_or_else(unchanged);
    let check = [Check::new(format!("{id}_wording"), Stage::Evidence, verdict)];
    let receipt = Receipt::new(
        Stage::Evidence,
        &check[0].id,
        format!("Rule {id} encodes the wording in force."),
        state.pipeline,
    );
    state.receipts.push(receipt.inputs(encodes.iter().map(|pin| &pin.address)).judged_by(&check));
    state.checks.extend(check);
    Ok(())
}
