//! The findings of a replay or a verification, for people.

use serde_json::{Value, json};

use crate::{
    audit::findings::{Conclusion, Difference, Verification},
    cli::{Reply, style},
};

const VALUE_CHARS: usize = 300;

/// Exits 1 for a failure, and 3, like every other command, for an unsupported version.
fn reply(found: &Verification, text: String) -> Reply {
    let reply = Reply::new(json!(found), text).yes_if(found.ok);
    reply.damaged_if(found.status == Conclusion::Unsupported)
}

pub fn replayed(found: &Verification) -> Reply {
    let subject = &found.subject;
    let fingerprint = style::excerpt(subject.fingerprint.as_deref().unwrap_or("none"), 12);
    let text = match found.status {
        Conclusion::Passed if subject.rederived => format!(
            "{} {} replays to the same reads, checks and outcome, with fingerprint {fingerprint}",
            style::green("Same."),
            name(found),
        ),
        Conclusion::Passed => format!(
            "{} {} replays to the same reads. Its outcome stands on its author's word.",
            style::green("Same."),
            name(found),
        ),
        Conclusion::Failed => {
            format!(
                "{} {} does not replay.\n{}",
                style::red("Differs."),
                name(found),
                faults(found)
            )
        }
        Conclusion::Unsupported => unsupported(found),
    };
    reply(found, text)
}

fn name(found: &Verification) -> String {
    let kind = found.subject.kind.as_deref().unwrap_or("run");
    format!(
        "The {kind}{}",
        found.subject.id.map(|id| format!(" {}", id.short())).unwrap_or_default()
    )
}

fn unsupported(found: &Verification) -> String {
    let why = style::indent(&found.failures.join("\n"), 2);
    format!("{} This release cannot check it.\n{why}", style::yellow("Unsupported."))
}

/// Each fault on a line, and each difference as a redline.
fn faults(found: &Verification) -> String {
    let line = |failure: &String| {
        let (layer, fault) = failure.split_once(": ").unwrap_or(("", failure));
        let about =
            |difference: &&Difference| fault.starts_with(&format!("{} is ", difference.path));
        let shown = found.diff.iter().find(about).map_or(fault.into(), redline);
        vec![style::bold(layer), shown]
    };
    style::indent(&style::columns(&Vec::from_iter(found.failures.iter().map(line))), 2)
}

fn redline(Difference { path, recorded, replayed }: &Difference) -> String {
    let words = |value: &Value| match value {
        Value::String(text) => text.clone(),
        other => style::excerpt(&other.to_string(), VALUE_CHARS),
    };
    format!("{path}: {}", style::redline(&words(recorded), &words(replayed)))
}
