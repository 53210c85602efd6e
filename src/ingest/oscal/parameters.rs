//! Parameters written into prose, as the printed standard shows them.

use std::{
    collections::{BTreeSet, HashMap},
    sync::LazyLock,
};

use regex::Regex;

use super::catalog::{Node, Parameter, values};
use crate::model::{Error, Result, pattern};

const MAX_DEPTH: usize = 16;
const MAX_INSERTED_BYTES: usize = 16 << 20;

/// `{{ insert: param, ID }}`, or `{{ ID }}` before 1.0. Converters leave a space between it and
/// the punctuation that follows, which the second group lets us close up.
static INSERTION: LazyLock<Regex> =
    pattern!(r"\{\{ *(insert: *param, *)?([^ {}]+) *\}\}(?: +([,.;:)]))?");

/// Every parameter of a catalog: a control may use one that another defines.
pub struct Parameters<'a> {
    by_id: HashMap<&'a str, &'a Parameter>,
    inserted: usize,
    /// Ids that prose refers to and nothing defines.
    pub undefined: BTreeSet<String>,
}

impl<'a> Parameters<'a> {
    pub fn of(nodes: &[&'a Node]) -> Self {
        let all = || nodes.iter().flat_map(|node| &node.params);
        let former = all().flat_map(|p| values(&p.props, "alt-identifier").map(move |id| (id, p)));
        let by_id = former.chain(all().map(|parameter| (&*parameter.id, parameter))).collect();
        Self { by_id, inserted: 0, undefined: BTreeSet::new() }
    }

    /// `prose` with each parameter's value, choices or label in its place.
    pub fn resolve(&mut self, prose: &str) -> Result<String> {
        self.resolve_within(prose, 0)
    }

    fn resolve_within(&mut self, prose: &str, depth: usize) -> Result<String> {
        let (mut resolved, mut done) = (String::new(), 0);
        for found in INSERTION.captures_iter(prose) {
            let (whole, id) = (found.get_match(), &found[2]);
            let Some(&parameter) = self.by_id.get(id) else {
                if found.get(1).is_some() {
                    self.undefined.insert(id.into());
                }
                continue;
            };
            let wording = wording(parameter);
            self.inserted += wording.len() + 1;
            if depth == MAX_DEPTH || self.inserted > MAX_INSERTED_BYTES {
                let limit = MAX_INSERTED_BYTES >> 20;
                let cause =
                    format!("parameters nest over {MAX_DEPTH} deep or add over {limit} MiB");
                return Err(Error::input(cause)
                    .at(format!("parameter {id}"))
                    .with_hint("look for a parameter that inserts itself"));
            }
            resolved += &prose[done..whole.start()];
            resolved += &self.resolve_within(&wording, depth + 1)?;
            resolved += found.get(3).map_or("", |punctuation| punctuation.as_str());
            done = whole.end();
        }
        Ok(resolved + &prose[done..])
    }
}

fn wording(parameter: &Parameter) -> String {
    let set: Vec<&str> =
        parameter.values.iter().chain(&parameter.value).map(|v| v.trim()).collect();
    if !set.is_empty() {
        return set.join(", ");
    }
    let open = match &parameter.select {
        Some(select) => {
            let many = if select.how_many.ends_with("more") { " (one or more)" } else { "" };
            let choices: Vec<&str> = select.choice.iter().map(|choice| &*choice.0).collect();
            format!("Selection{many}: {}", choices.join("; "))
        }
        None => format!("Assignment: {}", label(parameter)),
    };
    let constraints = parameter.constraints.iter().map(|constraint| &constraint.prose.0);
    let constraints: String = constraints
        .filter(|words| !words.is_empty())
        .map(|words| format!(" (constraint: {words})"))
        .collect();
    format!("[{open}{constraints}]")
}

fn label(parameter: &Parameter) -> String {
    // An `alt-label` is the control's own wording where the assessment procedures use another.
    let label = values(&parameter.props, "alt-label").next().unwrap_or(&parameter.label.0);
    let label = if label.is_empty() { "value" } else { label };
    // An id that says ODP, for organization-defined parameter, stands in for those words.
    if parameter.id.contains("_odp") && !label.starts_with("organization-") {
        return format!("organization-defined {label}");
    }
    label.into()
}
