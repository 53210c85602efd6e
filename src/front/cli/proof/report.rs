//! The findings of a replay or a verification, for people.

use serde_json::Value;

use crate::{
    front::cli::{Reply, style},
    ops::parts::{Authenticity, Conclusion, Difference, Verification},
};

const VALUE_CHARS: usize = 300;

/// Exits 1 for a failure, and 3, like every other command, for an unsupported version.
fn reply(found: &Verification, text: String) -> Reply {
    let reply = Reply::new(found, text).yes_if(found.ok);
    reply.damaged_if(found.status == Conclusion::Unsupported)
}

pub fn replayed(found: &Verification) -> Reply {
    let subject = &found.subject;
    let fingerprint =
        String::from_iter(subject.fingerprint.iter().flat_map(|it| it.chars().take(12)));
    let text = match found.status {
        Conclusion::Passed if subject.rederived => format!(
            "{} {} replays to the same reads, checks and outcome, with fingerprint {fingerprint}.",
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
        Conclusion::Erased => format!(
            "{} {} cannot be derived again.\n{}",
            style::yellow("Erased."),
            name(found),
            faults(found)
        ),
    };
    reply(found, text)
}

pub fn verified(found: &Verification) -> Reply {
    let held = found.layers.iter().filter(|(_, held)| **held).map(|(layer, _)| layer.name());
    let held = Vec::from_iter(held).join(", ");
    let text = match found.status {
        Conclusion::Passed => format!(
            "{} {} holds in every layer: {held}.\n{}",
            style::green("Verified."),
            name(found),
            String::from_iter(caveats(found).into_iter().flatten().map(|line| line + "\n")),
        ),
        Conclusion::Failed => format!(
            "{} {} does not verify. The earliest fault comes first, and may explain the rest.\n{}",
            style::red("Failed."),
            name(found),
            faults(found),
        ),
        Conclusion::Unsupported => unsupported(found),
        Conclusion::Erased => format!(
            "{} {} cannot be derived again.\n{}",
            style::yellow("Erased."),
            name(found),
            faults(found)
        ),
    };
    reply(found, text)
}

/// What a pass does and does not establish.
fn caveats(found: &Verification) -> [Option<String>; 4] {
    let subject = &found.subject;
    let key = found.signer.as_deref().map(|signer| signer.get(..12).unwrap_or(signer));
    let origin = found.authenticity.map(|authenticity| match (authenticity, key) {
        (Authenticity::Authentic, key) => {
            format!("It is authentic: the trusted key {} signed it.", key.unwrap_or_default())
        }
        (_, Some(key)) => style::yellow(format!(
            "It is self-consistent. Key {key} signed it; to establish whose that is, use --trust."
        )),
        (_, None) => {
            style::yellow("It is self-consistent, but unsigned: anyone could have made it.")
        }
    });
    let withheld = subject.disposition.as_ref().filter(|disposition| *disposition != "ACCEPT");
    let on_trust = subject.fingerprint.is_some() && !subject.rederived;
    [
        origin,
        subject
            .standing
            .filter(|it| !it.is_live())
            .map(|it| style::yellow(format!("It has been {it}, and no longer stands."))),
        withheld.map(|it| style::yellow(format!("The run ended in {it}: it releases no answer."))),
        on_trust.then(|| "Its reads were checked. Its outcome stands on its author's word.".into()),
    ]
}

fn name(found: &Verification) -> String {
    let kind = match found.subject.kind.as_deref() {
        Some("inclusion") => "proof of inclusion for",
        Some("runs") => "folder of runs",
        Some("consistency") => "proof of consistency",
        kind => kind.unwrap_or("run"),
    };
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
