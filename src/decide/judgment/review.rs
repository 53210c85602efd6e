//! Reviewers' annotations, what they oblige an author to answer, and what they say of reviewers.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Judged, challenges::Finding};
use crate::{
    decide::judgment::reasoning::{Annotation, Dimension, Judgment, Stance},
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

    /// Every rejection and push-back on `last` and the judgments that it regenerates, whose labels
    /// it carries, unless its reviewer has since approved that node of that judgment.
    pub(super) fn objections(&self, last: &Judged) -> Result<Vec<Finding>> {
        let (mut line, mut wanted) = (self.judgments_of(&last.record.case)?, Some(last.sealed.id));
        line.reverse();
        line.retain(|judged| {
            let in_line = wanted == Some(judged.sealed.id);
            wanted = if in_line { judged.body.proceedings.follows } else { wanted };
            in_line
        });
        let mut findings = Vec::new();
        for judged in line.into_iter().rev() {
            let mut standing: Vec<(Hash, Annotation)> = Vec::new();
            for (id, new) in self.annotations(&judged)? {
                if new.verdict == Stance::Approve {
                    standing.retain(|(_, old)| {
                        (&old.reviewer, &old.node) != (&new.reviewer, &new.node)
                    });
                }
                standing.extend(new.verdict.objects().then_some((id, new)));
            }
            findings.extend(standing.into_iter().map(
                |(id, Annotation { reviewer, node, verdict, note })| {
                    let act = if verdict == Stance::Reject { "Rejects" } else { "Pushes back on" };
                    let text = format!("{act} {node}: {}", note.unwrap_or_default());
                    let by = format!("reviewer {reviewer}");
                    Finding::new(Dimension::Review, &by, Some(&node), text).keyed(&id.to_string())
                },
            ));
        }
        Ok(findings)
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
