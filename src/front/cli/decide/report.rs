//! A manifest for people: the answer, then what failed, then the rest.

use serde_json::Value;

use crate::{
    front::cli::{Reply, style},
    model::{Found, Read},
    ops::{
        RunBatchReply, RunReply,
        parts::{Check, Disposition, Envelope, Manifest, Status, plain_json, word},
    },
};

const VALUE_CHARS: usize = 100;

/// What `run` prints. It exits 1 unless the run was accepted.
pub fn run(reply: RunReply) -> Reply {
    let mut text = text(&reply.manifest);
    text.extend(reply.run_dir.iter().map(|dir| format!("Run directory: {dir}\n")));
    if let Some(before) = &reply.before {
        text += &format!(
            "Before, on the same evidence: {} {}\n",
            word(before.disposition),
            word(&before.decision)
        );
    }
    Reply::new(&reply, text).yes_if(reply.manifest.disposition() == Disposition::Accept)
}

/// What `run --batch` prints. It exits 1 unless every run was accepted.
pub fn batch(reply: RunBatchReply) -> Reply {
    let rows = Vec::from_iter(reply.runs.iter().map(|it| {
        let line = format!("line {}", it.line);
        vec![
            line,
            it.decided.id.short(),
            it.decided.disposition.to_string(),
            word(&it.decided.decision),
        ]
    }));
    let tally =
        Vec::from_iter(reply.dispositions.iter().map(|(name, count)| format!("{count} {name}")));
    let text = format!(
        "{}Sealed {}: {}.",
        style::columns(&rows),
        style::count(rows.len(), "decision"),
        tally.join(", ")
    );
    let all_accepted = reply.runs.iter().all(|it| it.decided.disposition == Disposition::Accept);
    Reply::new(reply, text).yes_if(all_accepted)
}

/// The disposition and the decision.
pub fn headline(manifest: &Manifest) -> String {
    let disposition = match manifest.disposition() {
        accepted @ Disposition::Accept => style::green(accepted),
        rejected @ Disposition::Reject => style::red(rejected),
        open => style::yellow(open),
    };
    disposition
        + &manifest.decision().map(|word| format!(" {}", style::bold(word))).unwrap_or_default()
}

pub fn text(manifest: &Manifest) -> String {
    let (body, outcome) = (&manifest.body, &manifest.body.outcome);
    let passed = outcome.checks.iter().filter(|check| check.passed).count();
    let question = outcome.question.as_ref().map(|question| style::dim(question) + "\n");
    let mut text =
        format!("{}{}: {}\n", question.unwrap_or_default(), headline(manifest), outcome.answer);
    let mut section = |title: &str, rows: Vec<Vec<String>>| {
        if !rows.is_empty() {
            text +=
                &format!("\n{}\n{}", style::bold(title), style::indent(&style::columns(&rows), 2));
        }
    };
    section(
        &format!("{passed} of {} passed", style::count(outcome.checks.len(), "check")),
        checks(&outcome.checks),
    );
    let value = |(name, value): (&String, &Value)| {
        let note = outcome
            .provisional
            .contains(name)
            .then(|| style::yellow("from evidence that did not qualify"));
        [name.clone(), style::excerpt(&plain_json(value), VALUE_CHARS)]
            .into_iter()
            .chain(note)
            .collect()
    };
    section("Values", outcome.values.iter().map(value).collect());
    section("Evidence", manifest.sealed.record.reads.iter().flat_map(evidence).collect());

    let mut notes: Vec<Vec<String>> = Vec::new();
    let mut note = |what: &str, said: String| {
        notes.extend((!said.is_empty()).then(|| vec![what.into(), said]))
    };
    note("effects allowed", outcome.effects.join(", "));
    if let Some(offer) = body.proposals.last() {
        let by = offer.model.as_deref().unwrap_or("a proposal handed in");
        note("proposer", format!("{by}, attempt {}", offer.revision.saturating_add(1)));
        if let Some((proposal, _)) = offer.favourite().filter(|_| outcome.decision.is_some()) {
            note("assumed, unchecked", proposal.assumptions.join(" "));
            note("left open", proposal.open_points.join(" "));
        }
    }
    if let Some(explanation) = &outcome.explanation {
        note("explanation refused", explanation.refused.join("; "));
        if explanation.by != "template" {
            note("explanation", explanation.text.clone());
        }
    }
    if let Some(resolution) = &body.resolution {
        let (by, words) =
            (resolution.by.as_deref().unwrap_or("the owner"), resolution.note.as_deref());
        note(
            "resolved",
            format!("by {by}, {}. {}", resolution.reason_code, words.unwrap_or_default()),
        );
    }
    section("Notes", notes);

    let id = manifest.id().short();
    text += &format!("\nSealed as {id}, fingerprint {}.\n", manifest.fingerprint().short());
    text + &match outcome.disposition {
        Disposition::Revise => format!("To revise: knowable run --resume {id} --proposal FILE\n"),
        Disposition::Escalate => {
            format!("To resolve: knowable resolve {id} --accept|--reject --reason CODE\n")
        }
        _ => String::new(),
    }
}

fn checks(checks: &[Check]) -> Vec<Vec<String>> {
    let row = |check: &Check| {
        let status = match check.status {
            Status::Failed => style::red("FAILED"),
            Status::Referred => style::yellow("referred"),
            Status::NotRun => style::dim("not run"),
            Status::Passed => style::green("ok"),
        };
        let echo = if check.passed && !check.independent {
            style::dim(" (not independent)")
        } else {
            String::new()
        };
        vec![status, check.id.clone(), check.detail.clone() + &echo]
    };
    checks.iter().map(row).collect()
}

fn evidence(read: &Read) -> Vec<Vec<String>> {
    let row = |found: &Found, note: String| {
        let provenance = found.passages.first().map(style::provenance).unwrap_or_default();
        vec![found.address.to_string(), note + &style::dim(provenance)]
    };
    let pinned = read.via.last().map(|holder| format!("pinned by {holder}; ")).unwrap_or_default();
    let mut rows: Vec<_> = read.found.iter().map(|found| row(found, pinned.clone())).collect();
    rows.extend(read.nearest.iter().map(|found| row(found, style::yellow("NOT IN FORCE; "))));
    if rows.is_empty() {
        let search = read.search.as_ref().map(|query| format!("search {:?}", query.text));
        rows.push(vec![
            read.get.clone().or(search).unwrap_or_default(),
            style::yellow("nothing found"),
        ]);
    }
    rows
}

/// What `run --prepare` prints. It exits 1 if no proposal could be released.
pub fn envelope(envelope: &Envelope) -> Reply {
    let (json, id) = (envelope.to_json(), envelope.id().short());
    let next = match envelope.is_ready() {
        true => format!("To decide: knowable run --resume {id} --proposal FILE"),
        false => "No proposal could be released on this evidence.".into(),
    };
    let checks = style::columns(&checks(envelope.checks()));
    let text = format!("{:#}\n\n{checks}\nPinned as {id}. {next}", json["task"]);
    Reply::new(json, text).yes_if(envelope.is_ready())
}
