//! Finding judgments, nodes across them, and cases that disagree.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Judged, KIND};
use crate::{
    decide::judgment::reasoning::{Action, Graph, Kind, Node},
    model::{Address, Error, Hash, Result, citation::source_key},
    store::View,
};

/// Which nodes to list. An empty filter takes all those of each case's last judgment.
#[derive(Default)]
pub struct Filter {
    pub kind: Option<Kind>,
    /// Confidence strictly below this.
    pub below: Option<f64>,
    /// A citation: nodes that rest on it, on a part of it, or on something it is part of.
    pub standard: Option<String>,
    pub challenge: Option<ChallengeState>,
    /// Only nodes to which a reviewer's objection is open.
    pub objected: bool,
    /// Also search the judgments that have been regenerated.
    pub all: bool,
}

/// What became of a challenge.
#[derive(Clone, Copy, PartialEq, Eq, serde::Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChallengeState {
    /// Unanswered or escalated.
    Surviving,
    Defended,
    Extended,
}

#[derive(Serialize, JsonSchema)]
pub struct Match {
    pub judgment: Hash,
    pub case: String,
    pub node: Node,
}

/// Conclusions of different cases that rest on one paragraph and disagree.
#[derive(Serialize, JsonSchema)]
pub struct Conflict {
    pub paragraph: Address,
    pub conclusions: Vec<Match>,
}

impl Match {
    fn new(judged: &Judged, node: &Node) -> Self {
        Self { judgment: judged.sealed.id, case: judged.record.case.clone(), node: node.clone() }
    }
}

impl ChallengeState {
    fn of(question: &Node) -> Option<Self> {
        question.challenge.as_ref().map(|_| match question.action() {
            None | Some(Action::Escalate) => Self::Surviving,
            Some(Action::Defend) => Self::Defended,
            Some(Action::Extend) => Self::Extended,
        })
    }
}

impl Judged {
    /// The address of a standard's node, and all that lay beneath it when it was read.
    fn paragraphs<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Address> {
        let reads = self.sealed.record.reads.iter().flat_map(|read| &read.found);
        let own = reads.filter(|found| Some(found.address.as_str()) == node.address());
        own.flat_map(|found| {
            [&found.address].into_iter().chain(found.passages.iter().map(|p| &p.address))
        })
    }
}

impl View {
    /// Every judgment of a case, oldest first.
    pub(crate) fn judgments_of(&self, case: &str) -> Result<Vec<Judged>> {
        let all = self.records_of_kind(KIND)?.into_iter();
        all.filter(|sealed| sealed.record.body["input"]["case"] == case).map(Judged::new).collect()
    }

    pub(super) fn last_of_case(&self, case: &str) -> Result<Option<Judged>> {
        Ok(self.judgments_of(case)?.pop())
    }

    /// The last judgment of the case called `name`, else the one whose id starts so.
    pub(crate) fn judgment(&self, name: &str) -> Result<Judged> {
        match self.last_of_case(name)? {
            Some(judged) => Ok(judged),
            None => Judged::new(self.record(name)?.ok_or_else(|| {
                Error::refused(
                    crate::model::Refusal::NotFound,
                    format!("no judgment has the id or the case name {name:?}"),
                )
                .with_hint("`knowable judge query --type conclusion` lists them")
            })?),
        }
    }

    fn judgments(&self, all: bool) -> Result<Vec<Judged>> {
        let (mut found, mut cases) = (self.records_of_kind(KIND)?, BTreeSet::new());
        found.reverse();
        found.retain(|sealed| cases.insert(sealed.record.body["input"]["case"].to_string()) || all);
        found.into_iter().rev().map(Judged::new).collect()
    }

    pub(crate) fn judgment_nodes(&self, filter: &Filter) -> Result<Vec<Match>> {
        let wanted = filter.standard.as_deref().map(|typed| self.locate(typed)).transpose()?;
        let mut matches = Vec::new();
        for judged in self.judgments(filter.all)? {
            let graph = Graph::new(&judged.record);
            let mut nodes = Vec::from_iter(&judged.record.nodes);
            if let Some(wanted) = &wanted {
                let beneath = self.read(wanted, judged.body.valid)?.into_iter().map(|p| p.address);
                let family = BTreeSet::from_iter(beneath.chain([wanted.clone()]));
                let standards = judged.record.of_kind(Kind::Standard);
                let cited =
                    standards.filter(|it| judged.paragraphs(it).any(|at| family.contains(at)));
                nodes = graph.resting_on(cited.map(|node| node.id.as_str()));
            }
            if filter.objected {
                let objections = self.objections_to(&judged)?;
                nodes.retain(|node| objections.iter().any(|it| it.open && it.at == node.id));
            }
            let taken = nodes.into_iter().filter(|node| {
                let confidence = node.confidence.as_ref().and_then(|it| it.as_f64());
                let mut standings =
                    graph.questions_on(&node.id).chain([*node]).map(ChallengeState::of);
                filter.kind.is_none_or(|kind| kind == node.kind)
                    && filter.below.is_none_or(|limit| confidence.is_some_and(|it| it < limit))
                    && (filter.challenge.is_none() || standings.any(|it| it == filter.challenge))
            });
            matches.extend(taken.map(|node| Match::new(&judged, node)));
        }
        Ok(matches)
    }

    /// Two cases disagree on a paragraph if both decide one issue by it, and share no decision.
    /// A conclusion that names no issue is compared with all the others.
    pub(crate) fn conflicts(&self) -> Result<Vec<Conflict>> {
        let judgments = self.judgments(false)?;
        let (mut cited, mut resting) = (BTreeSet::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
        for (at, judged) in judgments.iter().enumerate() {
            let graph = Graph::new(&judged.record);
            for conclusion in judged.record.of_kind(Kind::Conclusion) {
                for node in
                    graph.grounds(&conclusion.id).into_iter().filter(|it| it.kind == Kind::Standard)
                {
                    cited.extend(judged.paragraphs(node).next());
                    for paragraph in judged.paragraphs(node) {
                        resting
                            .entry(paragraph)
                            .or_default()
                            .insert((at, &conclusion.id), conclusion);
                    }
                }
            }
        }
        let key = |word: &Option<String>| word.as_deref().map(source_key);
        let mut conflicts = Vec::new();
        for (paragraph, all) in cited.into_iter().map(|paragraph| (paragraph, &resting[paragraph]))
        {
            let mut issues = BTreeSet::from_iter(all.values().map(|node| key(&node.issue)));
            if issues.len() > 1 {
                issues.remove(&None);
            }
            for issue in issues {
                let on_issue =
                    all.iter().filter(|(_, it)| it.issue.is_none() || key(&it.issue) == issue);
                let mut decisions: BTreeMap<usize, BTreeSet<_>> = BTreeMap::new();
                for ((at, _), node) in on_issue.clone() {
                    decisions.entry(*at).or_default().insert(key(&node.decision));
                }
                let sides = BTreeSet::from_iter(decisions.values());
                if sides.iter().any(|one| sides.iter().any(|other| one.is_disjoint(other))) {
                    let conclusions =
                        on_issue.map(|((at, _), node)| Match::new(&judgments[*at], node));
                    conflicts.push(Conflict {
                        paragraph: paragraph.clone(),
                        conclusions: conclusions.collect(),
                    });
                }
            }
        }
        Ok(conflicts)
    }
}
