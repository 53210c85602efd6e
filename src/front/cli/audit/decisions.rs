//! `decisions`, and one decision for `show`.

use serde_json::{Value, json};

use super::{inputs, verdict};
use crate::{
    audit::{Decision, Filter, word},
    decide::playbook::Manifest,
    front::cli::{Context, Reply, action, decide, style},
    model::{Error, Moment, Result},
    shapes,
    store::{Sealed, View},
};

/// Which decisions. `impact` takes the same flags.
#[derive(clap::Args)]
pub struct Which {
    /// Only decisions of the playbook with this name
    #[arg(long, value_name = "NAME")]
    playbook: Option<String>,
    /// Only decisions with this input
    #[arg(long = "input", value_name = "NAME=VALUE")]
    inputs: Vec<String>,
    /// Only decisions sealed with this disposition, such as ACCEPT
    #[arg(long)]
    disposition: Option<String>,
    /// Only decisions sealed with this word of the playbook's
    #[arg(long, value_name = "WORD")]
    decision: Option<String>,
    /// Only decisions sealed at or after this time
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only decisions sealed by this time; a date means its end
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl Which {
    pub fn filter(&self, context: &Context) -> Result<Filter> {
        let pair = |setting: &String| match setting.split_once('=') {
            Some((name, value)) => Ok((name.trim().into(), value.into())),
            None => Err(Error::input(format!("--input takes NAME=VALUE, not {setting:?}"))),
        };
        let disposition = self.disposition.as_ref().map(|typed| {
            serde_json::from_value(typed.to_uppercase().into())
                .map_err(|cause| Error::input(cause.to_string()).at("--disposition"))
        });
        Ok(Filter {
            playbook: self.playbook.clone(),
            inputs: self.inputs.iter().map(pair).collect::<Result<_>>()?,
            disposition: disposition.transpose()?,
            decision: self.decision.clone(),
            since: context.moment("--since", &self.since)?.map(Moment::start),
            until: context.moment("--until", &self.until)?.map(Moment::last),
        })
    }
}

#[derive(clap::Args)]
pub struct Decisions {
    #[command(flatten)]
    which: Which,
}

impl Decisions {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let found = context.view()?.decisions(&self.which.filter(context)?)?;
        let row = |found: &Decision| {
            let (id, day) = (style::bold(found.sealed.id.short()), found.sealed.recorded.date());
            vec![id, day, found.name.clone(), verdict(&found.verdict), inputs(found.input())]
        };
        let text = style::columns(&Vec::from_iter(found.iter().map(row)));
        let json = json!({"manifests": Value::from_iter(found.iter().map(shapes::decision))});
        Ok(Reply::new(json, text + &style::count(found.len(), "decision") + "."))
    }
}

/// A sealed record: a manifest as `run` reported it, anything else as it was recorded.
pub fn show(view: &View, sealed: Sealed) -> Result<Reply> {
    let Sealed { id, recorded, record, .. } = &sealed;
    let mut json = shapes::record(view, &sealed)?;
    let text = if record.kind == "manifest" {
        decide::report::text(&Manifest::from_sealed(sealed.clone())?)
    } else if record.kind == "judgment" {
        crate::front::cli::judge::show(view, sealed.clone())?
    } else if let Some(mut reply) = action::show(&sealed)? {
        for key in ["kind", "scope", "reads", "closings"] {
            reply.json[key] = json[key].take();
        }
        json = reply.json;
        reply.text
    } else {
        let heading = style::bold(format!("{} {}", record.kind, id.short()));
        format!("{heading}, sealed {recorded}\n{:#}\n", record.body)
    };
    let mut reply = Reply::new(json, text);
    if let Some(decision) = Decision::new(sealed)? {
        let closings = view.closings_of(&decision)?;
        for closing in &closings {
            let (action, day) = (word(closing.action), closing.recorded.date());
            let by = closing.by.as_deref().unwrap_or("the owner");
            let successor = closing.successor.map(|id| format!(" (see {})", id.short()));
            let line = format!("{action} on {day} by {by}: {}", closing.reason);
            reply.text += &format!("{}{}\n", style::yellow(line), successor.unwrap_or_default());
        }
    }
    Ok(reply)
}
