//! The challenges that need no model: uncited paragraphs, unsourced numbers, versions not in force.

use std::collections::BTreeSet;

use super::{
    challenges::{Finding, MECHANICS},
    reasoning::{Dimension, Graph, Judgment, Kind, Node},
    references::referred_to,
};
use crate::{
    model::{Address, Instant, Passage, Query, Result, wording},
    rules::{Figures, plain_json},
    store::{DECISION_PREFIX, View},
};

/// Arithmetic needs these without any source saying so.
const CONSTANTS: &str = "0 1 2 12 100 365";
/// Anything shorter is a heading, which matches well and says nothing.
const MIN_WORDS: usize = 8;
const HITS: usize = 50;

/// The findings name addresses, and never quote the text there.
pub fn findings(view: &View, record: &Judgment) -> Result<Vec<Finding>> {
    let cited = Cited::new(view, record)?;
    let mut found = unsourced_numbers(record);
    found.extend(record.of_kind(Kind::Fact).filter_map(unreleased_decision));
    found.extend(cited.out_of_force()?);
    found.extend(cited.cross_references()?);
    found.extend(cited.close_matches()?);
    let mut ids = BTreeSet::new();
    found.retain(|finding| ids.insert(finding.id.clone()));
    Ok(found)
}

fn unsourced_numbers(record: &Judgment) -> Vec<Finding> {
    let mut sourced = Figures::default();
    sourced.add(&format!("{} {}", record.valid, record.question));
    for node in &record.nodes {
        // A fact's or a threshold's own numbers are challenged there, not wherever they are used.
        match node.kind {
            Kind::Fact => sourced.add(&node.text),
            Kind::Threshold if node.expression.is_some() => sourced.add(&value_of(node)),
            _ => {}
        }
        node.captured.iter().for_each(|captured| sourced.add(&captured.words()));
    }
    let (mut estimated, mut arithmetic) = (sourced.clone(), sourced.clone());
    record.of_kind(Kind::Threshold).for_each(|node| estimated.add(&value_of(node)));
    arithmetic.add(CONSTANTS);
    let ids = BTreeSet::from_iter(record.nodes.iter().map(|node| node.id.as_str()));
    // A mention of the node `f2` is no number.
    let prose = |text: &str| {
        let is_id = |word: &str| {
            let word = word.trim_matches(|ch: char| !ch.is_alphanumeric());
            word.contains(char::is_alphabetic) && ids.contains(word)
        };
        Vec::from_iter(text.split_whitespace().filter(|word| !is_id(word))).join(" ")
    };
    let strangers = |node: &Node| match (node.kind, &node.captured) {
        (Kind::Fact | Kind::Standard, Some(captured)) => {
            let mut own = Figures::default();
            own.add(&captured.words());
            own.strangers(&prose(&node.text))
        }
        (Kind::Interpretation | Kind::Conclusion, _) => estimated.strangers(&prose(&node.text)),
        (Kind::Threshold, _) => {
            let inputs = node.inputs.values().map(|input| plain_json(&input.value));
            let stated = [prose(&node.text), value_of(node)].into_iter().chain(inputs);
            let working = node.derivation.iter().chain(&node.expression);
            let stated = stated.flat_map(|text| sourced.strangers(&text));
            stated.chain(working.flat_map(|text| arithmetic.strangers(&prose(text)))).collect()
        }
        _ => Vec::new(),
    };
    let finding = |node: &Node| {
        let numbers = Vec::from_iter(BTreeSet::from_iter(strangers(node))).join("; ");
        let text = match node.address() {
            _ if numbers.is_empty() => return None,
            Some(address) => {
                format!("{} states numbers that {address} does not: {numbers}.", node.id)
            }
            None => format!("{} uses numbers that appear in no source: {numbers}.", node.id),
        };
        Some(Finding::new(Dimension::Citations, MECHANICS, Some(&node.id), text))
    };
    record.nodes.iter().filter_map(finding).collect()
}

fn value_of(node: &Node) -> String {
    node.value.as_ref().map(plain_json).unwrap_or_default()
}

fn unreleased_decision(fact: &Node) -> Option<Finding> {
    let captured = fact.captured.as_ref().filter(|it| it.address.starts_with(DECISION_PREFIX))?;
    let disposition =
        captured.data.as_ref()?["disposition"].as_str().filter(|it| *it != "ACCEPT")?;
    let text =
        format!("{} relies on a decision that was not released: it is {disposition}.", fact.id);
    Some(Finding::new(Dimension::Citations, MECHANICS, Some(&fact.id), text))
}

/// The paragraphs that a record's standards cover.
struct Cited<'a> {
    view: &'a View,
    record: &'a Judgment,
    graph: Graph<'a>,
    valid: Instant,
    /// Each standard, with what is in force at its address on the record's date.
    standards: Vec<(&'a Node, Vec<Passage>)>,
    covered: BTreeSet<Address>,
    facts: BTreeSet<String>,
}

impl<'a> Cited<'a> {
    fn new(view: &'a View, record: &'a Judgment) -> Result<Self> {
        let (valid, mut standards) = (record.valid.parse()?, Vec::new());
        for node in record.of_kind(Kind::Standard) {
            if let Some(captured) = &node.captured {
                standards.push((node, view.read(&captured.address.parse()?, valid)?));
            }
        }
        let passages = standards.iter().flat_map(|(_, passages)| passages);
        let covered = passages.map(|passage| passage.address.clone()).collect();
        let (graph, facts) = (Graph::new(record), fact_sources(record));
        Ok(Self { view, record, graph, valid, standards, covered, facts })
    }

    /// Whether the record cites `address`, or a part of it.
    fn covers(&self, address: &Address) -> Result<bool> {
        Ok(self.view.read(address, self.valid)?.iter().any(|p| self.covered.contains(&p.address)))
    }

    fn out_of_force(&self) -> Result<Vec<Finding>> {
        let lapsed = self.standards.iter().filter_map(|(node, in_force)| {
            let captured = node.captured.as_ref()?;
            (captured.hash != wording(in_force).to_string()).then(|| {
                let span = captured.in_force.as_deref().unwrap_or("at another time");
                let (id, address, date) = (&node.id, &captured.address, &self.record.valid);
                let text = format!(
                    "{id} uses the version of {address} in force {span}, which is not in force on {date}."
                );
                Finding::new(Dimension::Citations, MECHANICS, Some(id), text)
            })
        });
        Ok(lapsed.collect())
    }

    fn cross_references(&self) -> Result<Vec<Finding>> {
        let mut found = Vec::new();
        for (node, passages) in &self.standards {
            let user =
                self.graph.to(&node.id).map(|(_, from)| from).find(|it| it.kind.is_reasoning());
            for Passage { address, text, .. } in passages {
                let text = text.as_deref().unwrap_or_default();
                for target in referred_to(self.view, address, text, self.valid)? {
                    if !self.covers(&target)? {
                        let text = format!(
                            "{address} refers to {target}, which the record does not cite."
                        );
                        found.push(uncited(
                            Dimension::Completeness,
                            user.unwrap_or(node),
                            &target,
                            text,
                        ));
                    }
                }
            }
        }
        Ok(found)
    }

    /// The best match for each interpretation, and for the question, if it beats all that is cited.
    fn close_matches(&self) -> Result<Vec<Finding>> {
        let interpretations = self.record.of_kind(Kind::Interpretation);
        let probes =
            interpretations.map(|node| (Dimension::Completeness, node, &*node.id, &node.text));
        let question = self.record.of_kind(Kind::Conclusion).take(1);
        let question =
            question.map(|node| (Dimension::Framing, node, "the question", &self.record.question));
        let mut found = Vec::new();
        for (dimension, node, name, words) in probes.chain(question) {
            let hits = paragraphs_like(self.view, words, None, &self.facts, self.valid)?;
            if let Some((_, best)) = hits.first()
                && !self.covers(best)?
            {
                let text =
                    format!("{best} matches {name} more closely than anything the record cites.");
                found.push(uncited(dimension, node, best, text));
            }
        }
        Ok(found)
    }
}

/// One finding for a paragraph, however it came to light.
fn uncited(dimension: Dimension, node: &Node, paragraph: &Address, text: String) -> Finding {
    let mut finding =
        Finding::new(dimension, MECHANICS, Some(&node.id), text).keyed(paragraph.as_str());
    finding.challenge.paragraph = Some(paragraph.to_string());
    finding
}

/// The sources that give a record its facts, and so are no standards for it.
pub fn fact_sources(record: &Judgment) -> BTreeSet<String> {
    let sources = |kind| -> BTreeSet<String> {
        let addresses =
            record.of_kind(kind).filter_map(|node| node.address()?.parse::<Address>().ok());
        addresses.map(|address| address.source().into()).collect()
    };
    &sources(Kind::Fact) - &sources(Kind::Standard)
}

/// The paragraphs that best match `words`, with their scores, best first.
pub fn paragraphs_like(
    view: &View,
    words: &str,
    source: Option<&str>,
    except: &BTreeSet<String>,
    valid: Instant,
) -> Result<Vec<(f64, Address)>> {
    // Quotation marks would make a phrase that every hit must hold.
    let words = words.replace(['"', '“', '”'], " ");
    let query = source.into_iter().fold(Query::new(words).top(HITS), Query::source);
    let hits = view.search(&query, valid)?.into_iter().filter(|hit| {
        let Passage { address, text, .. } = &hit.passage;
        let text = text.as_deref().unwrap_or_default();
        // Scripts without spaces have no words to count.
        (text.split_whitespace().nth(MIN_WORDS - 1).is_some() || text.len() > 10 * MIN_WORDS)
            && (address.paragraph().is_some() || source.is_some())
            && !except.contains(address.source())
    });
    Ok(hits.map(|hit| (hit.score, hit.passage.address)).collect())
}
