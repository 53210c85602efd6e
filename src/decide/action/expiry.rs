//! Sealing a lab report with pins of what it is about, and whether those still stand.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::{
    LabBody, Subject,
    body::{LAB, Setting, Tested},
    planner,
    planning::{
        Planner, Problem,
        lab::{self, prompt_version},
    },
};
use crate::{
    decide::playbook::{Config, command::Program},
    inquiry::Evidence,
    model::{Hash, Record, Result},
    store::{Sealed, View},
};

pub fn pins(planner: &Planner, subject: &Subject, config: &Config) -> BTreeMap<String, Hash> {
    let problem = &planner.problem;
    let pin = |value: Json| Hash::of_json("pin", &value);
    let program = |name: &str| Some(pin(identity(config.program(name)?)));
    let agent = match *subject {
        Subject::Builtin(_) => None,
        Subject::Program(name) => Some(("agent", program(name))),
        Subject::Model(name) => Some(("model", config.model(name).ok().map(|m| pin(m.settings())))),
    };
    let prompt = agent.map(|_| ("prompt", Some(prompt_version())));
    let fixed = [
        ("problem", Some(pin(json!([problem.source, problem.input])))),
        ("policy", Some(planner.policy_version())),
    ];
    let named = fixed.into_iter().chain(agent).chain(prompt).map(|(name, pin)| (name.into(), pin));
    let tools = problem
        .requests()
        .map(|request| (format!("tool {}", request.tool), program(&request.tool)));
    named.chain(tools).filter_map(|(name, pin)| Some((name, pin?))).collect()
}

/// A program's settings, and the content of each file that its command names, wherever that lies.
fn identity(Program { info, program, arguments, directory }: &Program) -> Json {
    let digest = |path: std::path::PathBuf| {
        let file = path.is_file().then(|| std::fs::File::open(path).ok())??;
        Some(blake3::Hasher::new().update_reader(file).ok()?.finalize().to_string())
    };
    // A bare name is found on PATH, and only the name is pinned.
    let own = program.is_absolute().then(|| digest(program.clone())).flatten();
    let files = Vec::from_iter(arguments.iter().map(|argument| digest(directory.join(argument))));
    let program = own.unwrap_or_else(|| program.display().to_string());
    json!([info.version, info.effect, info.arguments, info.result, program, arguments, files])
}

/// The names of the pins that differ, given the problem file as it now is. Empty if none does.
pub fn expired(
    view: &View,
    body: &LabBody,
    problem: Problem,
    config: &Config,
) -> Result<Vec<String>> {
    let planner = planner(problem, &mut view.inquiry(), view.valid())?;
    let (then, subject) = (&body.run.pins, Subject::labelled(&body.run.report.subject));
    let now = pins(&planner, &subject, config);
    let names = BTreeSet::from_iter(then.keys().chain(now.keys()));
    Ok(names.into_iter().filter(|name| then.get(*name) != now.get(*name)).cloned().collect())
}

/// Tests `subject` and seals the report. Also gives the planner's doubts about policy.
pub fn lab(
    view: &View,
    problem: Problem,
    (subject, config): (&Subject, &Config),
    episodes: u64,
    seed: u64,
) -> Result<(Sealed, Vec<String>)> {
    let (mut agent, mut inquiry) = (subject.open(&problem, config)?, view.inquiry());
    let mut planner = planner(problem, &mut inquiry, view.valid())?;
    let pins = pins(&planner, subject, config);
    let report = lab::run(&mut planner, (&subject.label(), &mut *agent), episodes, seed)?;
    let (scope, valid, reads) = (view.scope(), view.valid(), inquiry.reads());
    let body =
        Setting { scope, valid, problem: &planner.problem, reads }.lab(Tested { report, pins });
    Ok((inquiry.seal(Record::new(LAB, &body))?, planner.doubts()))
}
