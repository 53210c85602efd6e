//! Reviewers' annotations, what they oblige an author to answer, and what they say of reviewers.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Judged, challenges::Finding};
use crate::{
    decide::judgment::reasoning::{Annotation, Dimension, Judgment, Kind, Objection, Stance},
    model::{Error, Hash, Record, Result, check_name},
    rules::table::suggest,
    store::{Sealed, View},
};

const KIND: &str = "annotation";

/// What one reviewer has done, over every judgment in sight.
#[derive(Default, Serialize, JsonSchema)]
pub struct Reviewer {
    pub reviewer: String,
    pub judgments: usize,
    pub approved: usize,
    pub rejected: usize,
    pub pushed_back: usize,
    /// Annotations of any verdict that come with words.
    pub notes: usize,
    /// Approvals of a node that another reviewer objected to.
    pub disputed: usize,
    /// Enough approvals to tell, and never an objection.
    pub approves_everything: bool,
}

/// An objection as the question that a regenerated record must answer.
fn question(objection: &Objection) -> Finding {
    let Annotation { reviewer, node, verdict, note } = &objection.annotation;
    let act = if *verdict == Stance::Reject { "Rejects" } else { "Pushes back on" };
    let text = format!("{act} {node}: {}", note.as_deref().unwrap_or_default());
    let by = format!("reviewer {reviewer}");
    Finding::new(Dimension::Review, &by, Some(node), text).keyed(&objection.id.to_string())
}

impl View {
    /// Seals an annotation. It links to the judgment, and so carries its labels.
    pub(crate) fn annotate(
        &self,
        judged: &Judged,
        annotation: &Annotation,
        key: Option<&str>,
    ) -> Result<Sealed> {
        let Annotation { reviewer, node, verdict, note } = annotation;
        check_name("reviewer's name", reviewer)?;
        if judged.record.node(node).is_none() {
            let ids = || judged.record.nodes.iter().map(|node| node.id.as_str());
            let hint = suggest(node, ids());
            return Err(Error::input(format!("the judgment has no node {node}")).with_hint(
                hint.unwrap_or_else(|| format!("it has {}", Vec::from_iter(ids()).join(", "))),
            ));
        }
        if *verdict != Stance::Approve && note.as_ref().is_none_or(|note| note.trim().is_empty()) {
            return Err(
                Error::input("only an approval may come without words").with_hint("add --note")
            );
        }
        let mut record = Record { links: vec![judged.sealed.id], ..Record::new(KIND, annotation) };
        record.body["scope"] = json!(self.scope());
        key.into_iter().fold(self.inquiry(), |inquiry, key| inquiry.key(key)).seal(record)
    }

    /// The annotations on a judgment with their ids, oldest first.
    pub(crate) fn annotations(&self, judged: &Judged) -> Result<Vec<(Hash, Annotation)>> {
        let linking = self.linking(&judged.sealed.id)?.into_iter();
        let annotations = linking.filter(|sealed| sealed.record.kind == KIND);
        annotations.map(|sealed| Ok((sealed.id, sealed.record.body()?))).collect()
    }

    /// `last` and the judgments that it regenerates, whose labels it carries, oldest first.
    fn line_of(&self, last: &Judged) -> Result<Vec<Judged>> {
        let mut line = Vec::new();
        let mut wanted = Some(last.sealed.id);
        while let Some(sealed) = wanted.map_or(Ok(None), |id| self.record(&id.to_string()))? {
            if sealed.record.kind != super::KIND || sealed.erased.is_some() {
                break;
            }
            let judged = Judged::new(sealed)?;
            wanted = judged.body.proceedings.follows;
            line.push(judged);
        }
        line.reverse();
        Ok(line)
    }

    /// Every rejection and push-back on `last` and the judgments that it regenerates, oldest first.
    pub(crate) fn objections_to(&self, last: &Judged) -> Result<Vec<Objection>> {
        let record = &last.record;
        let mut all: Vec<Objection> = Vec::new();
        for judged in self.line_of(last)? {
            for (id, annotation) in self.annotations(&judged)? {
                if annotation.verdict == Stance::Approve {
                    for it in &mut all {
                        let own = [&it.annotation.node, &it.at, &question(it).id];
                        it.open &= it.annotation.reviewer != annotation.reviewer
                            || !own.contains(&&annotation.node);
                    }
                }
                if !annotation.verdict.objects() {
                    continue;
                }
                let made_on = Some(judged.sealed.id).filter(|id| *id != last.sealed.id);
                let at = annotation.node.clone();
                let mut new = Objection { id, made_on, annotation, at, response: None, open: true };
                let asked = record.node(&question(&new).id);
                new.response = asked.and_then(|it| it.response.clone());
                let conclusion = || record.of_kind(Kind::Conclusion).chain(&record.nodes).next();
                if let Some(node) = record.node(&new.at).or(asked).or_else(conclusion) {
                    new.at.clone_from(&node.id);
                }
                all.push(new);
            }
        }
        Ok(all)
    }

    /// The open objections, as questions for the author.
    pub(super) fn objections(&self, last: &Judged) -> Result<Vec<Finding>> {
        Ok(self.objections_to(last)?.iter().filter(|it| it.open).map(question).collect())
    }

    /// The record to regenerate from: as sealed, with reviewers' objections as open questions.
    pub(crate) fn to_answer(&self, judged: &Judged) -> Result<Judgment> {
        let mut record = judged.record.clone();
        self.objections(judged)?.into_iter().for_each(|finding| finding.raise(&mut record));
        Ok(record)
    }

    /// Every reviewer, by name. It takes `enough` approvals to say that one approves everything.
    pub(crate) fn reviewers(&self, enough: usize) -> Result<Vec<Reviewer>> {
        let mut by_name: BTreeMap<String, Vec<(Vec<Hash>, Annotation)>> = BTreeMap::new();
        let mut objectors: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
        for Sealed { record, .. } in self.records_of_kind(KIND)? {
            let annotation: Annotation = record.body()?;
            if annotation.verdict.objects() {
                let place = (record.links.clone(), annotation.node.clone());
                objectors.entry(place).or_default().insert(annotation.reviewer.clone());
            }
            by_name
                .entry(annotation.reviewer.clone())
                .or_default()
                .push((record.links, annotation));
        }
        let report = |(reviewer, all): (String, Vec<(Vec<Hash>, Annotation)>)| {
            let with = |verdict| all.iter().filter(move |(_, it)| it.verdict == verdict);
            let [approved, rejected, pushed_back] =
                [Stance::Approve, Stance::Reject, Stance::PushBack].map(|it| with(it).count());
            let disputed = with(Stance::Approve).filter(|(judgment, it)| {
                let others = objectors.get(&(judgment.clone(), it.node.clone()));
                others.into_iter().flatten().any(|name| *name != reviewer)
            });
            Reviewer {
                judgments: BTreeSet::from_iter(all.iter().map(|(judgment, _)| judgment)).len(),
                notes: all.iter().filter(|(_, it)| it.note.is_some()).count(),
                disputed: disputed.count(),
                approves_everything: approved >= enough.max(1) && rejected + pushed_back == 0,
                reviewer,
                approved,
                rejected,
                pushed_back,
            }
        };
        Ok(by_name.into_iter().map(report).collect())
    }
}
