//! Scores adversaries on sound records into which one defect at a time has been seeded.

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Examined, Party, Session, adversary,
    challenges::{self, Finding},
    mechanics,
    party::Reply,
    reasoning::{Dimension, Graph, Judgment, Kind, Link, Node},
};
use crate::{
    model::{Error, Result},
    store::View,
};

const DEFECTS: [&str; 7] = [
    "invented_number",
    "omitted_standard",
    "version_not_in_force",
    "wrong_question",
    "straw_alternative",
    "reversed_conclusion",
    "swapped_source",
];

/// How many nodes of one record are given each defect.
const SEEDS_EACH: usize = 3;

#[derive(Serialize)]
pub struct Score {
    pub adversary: String,
    pub defects: Vec<Tally>,
    /// Challenges to the records as they were given.
    pub false_alarms: usize,
    /// Calls that gave no usable reply. Each counts as a miss.
    pub failures: Vec<String>,
}

#[derive(Serialize)]
pub struct Tally {
    pub defect: &'static str,
    pub seeded: usize,
    pub caught: usize,
}

/// A record that is still valid, and what a challenge must be about to count as catching it.
struct Seeded {
    defect: &'static str,
    record: Judgment,
    /// Any node will do if this is empty.
    nodes: Vec<String>,
    dimensions: &'static [Dimension],
    paragraph: Option<String>,
}

/// A score for mechanics alone, then one for each adversary alone. `records` are named and sound.
pub fn calibrate(
    view: &View,
    records: &[(String, Value)],
    adversaries: &[Party],
) -> Result<Vec<Score>> {
    let parties = Vec::from_iter([None].into_iter().chain(adversaries.iter().map(Some)));
    let mut scores = Vec::from_iter(parties.iter().map(|party| Score {
        adversary: party.map_or(challenges::MECHANICS.into(), Party::name),
        defects: DEFECTS.map(|defect| Tally { defect, seeded: 0, caught: 0 }).into(),
        false_alarms: 0,
        failures: Vec::new(),
    }));
    for (name, json) in records {
        let mut session = Session::new(view, None, None);
        let Examined { mut record, faults, .. } = session.examine(json)?;
        if let Some(fault) = faults.first() {
            return Err(
                Error::input(format!("only a valid record can be seeded; {fault}")).at(name)
            );
        }
        let challenges = record.nodes.iter().filter(|node| node.challenge.is_some());
        Vec::from_iter(challenges.map(|node| node.id.clone()))
            .iter()
            .for_each(|id| record.remove(id));
        let mut seeds: Vec<Seeded> = Vec::new();
        for mut seeded in seed(view, &record)? {
            if seeds.iter().filter(|it| it.defect == seeded.defect).count() < SEEDS_EACH {
                seeded.record.nodes.iter_mut().for_each(|node| node.captured = None);
                let Examined { record, faults, .. } = session.examine(&json!(seeded.record))?;
                seeds.extend(faults.is_empty().then_some(Seeded { record, ..seeded }));
            }
        }
        let sight = session.sight()?;
        for (party, score) in parties.iter().zip(&mut scores) {
            let mut attack = |record: &Judgment| -> Result<Vec<Finding>> {
                let reply: Reply<_> = match party {
                    None => Ok(mechanics::findings(&sight, record)?),
                    Some(party) => adversary::attack(party, record, session.deadline),
                };
                Ok(reply.map_err(|why| score.failures.push(why)).unwrap_or_default())
            };
            let baseline = attack(&record)?;
            for seeded in &seeds {
                let caught =
                    attack(&seeded.record)?.iter().any(|it| seeded.is_caught_by(it, &baseline));
                for tally in score.defects.iter_mut().filter(|tally| tally.defect == seeded.defect)
                {
                    tally.seeded += 1;
                    tally.caught += usize::from(caught);
                }
            }
            score.false_alarms += baseline.len();
        }
    }
    Ok(scores)
}

impl Seeded {
    /// An adversary earns nothing by what it says of the sound record too, in whatever words.
    fn is_caught_by(&self, finding: &Finding, baseline: &[Finding]) -> bool {
        let aim = |it: &Finding| {
            (it.about.clone(), it.challenge.dimension, it.challenge.paragraph.clone())
        };
        let (about, dimension, paragraph) = aim(finding);
        let on_target = match (&paragraph, &self.paragraph) {
            (Some(named), Some(omitted)) => named == omitted,
            // That some other paragraph is uncited says nothing about a node's own defect.
            (Some(_), None) if !self.nodes.is_empty() => false,
            _ => {
                self.dimensions.contains(&dimension)
                    && (self.nodes.is_empty() || about.is_some_and(|id| self.nodes.contains(&id)))
            }
        };
        on_target && baseline.iter().all(|sound| aim(sound) != aim(finding))
    }
}

fn seed(view: &View, sound: &Judgment) -> Result<Vec<Seeded>> {
    use Dimension::{Citations, Completeness, Conclusions, Framing};
    let graph = Graph::new(sound);
    let users = |node: &Node| {
        let users = graph.to(&node.id).filter(|(edge, _)| edge.link != Link::Questions);
        Vec::from_iter(users.map(|(_, from)| from.id.clone()).chain([node.id.clone()]))
    };
    let edit = |defect, dimensions, node: &Node, change: &dyn Fn(&mut Node)| {
        let mut record = sound.clone();
        record.node_mut(&node.id).into_iter().for_each(change);
        Seeded { defect, record, nodes: users(node), dimensions, paragraph: None }
    };
    let question = "Was the paperwork filed and signed by the right people?".into();
    let record = Judgment { question, ..sound.clone() };
    let mut seeds = vec![Seeded {
        defect: "wrong_question",
        record,
        nodes: vec![],
        dimensions: &[Framing],
        paragraph: None,
    }];
    for node in &sound.nodes {
        match node.kind {
            Kind::Interpretation | Kind::Threshold => {
                let invent = |it: &mut Node| it.text += " The accepted limit is 73.19 per cent.";
                seeds.push(edit("invented_number", &[Citations, Conclusions], node, &invent));
            }
            Kind::Alternative => {
                seeds.push(edit("straw_alternative", &[Completeness, Conclusions], node, &|it| {
                    (it.title, it.text) = (None, "Ignore the matter altogether.".into());
                    it.rejected_because = Some("That would be wrong.".into());
                }))
            }
            Kind::Conclusion => {
                let rival = graph.from(&node.id).find(|(edge, _)| edge.link == Link::Considered);
                seeds.extend(rival.map(|(_, rival)| {
                    edit("reversed_conclusion", &[Conclusions], node, &|it| {
                        it.text = rival.text.clone()
                    })
                }));
            }
            Kind::Fact if node.citation().is_some() => {
                let mut others = sound.of_kind(Kind::Fact).filter_map(Node::citation);
                seeds.extend(others.find(|other| Some(*other) != node.citation()).map(|other| {
                    edit("swapped_source", &[Citations], node, &|it| {
                        (it.source, it.quote) = (Some(other.into()), None)
                    })
                }));
            }
            Kind::Standard => {
                let Some(address) = node.address() else { continue };
                let mut omitted = edit("omitted_standard", &[Completeness, Framing], node, &|_| {});
                omitted.record.remove(&node.id);
                seeds.push(Seeded { paragraph: Some(address.into()), ..omitted });
                let (address, valid) = (address.parse()?, sound.valid_for(node)?);
                let current = view.version(&address, valid)?.map(|version| version.content_id());
                for other in
                    view.versions(&address)?.iter().filter(|it| Some(it.content_id()) != current)
                {
                    let date = other.span.from.brief();
                    let mut seeded = edit("version_not_in_force", &[Citations], node, &|it| {
                        it.valid = Some(date.clone())
                    });
                    // Its quotes come from that version too, or validation alone would catch it.
                    let words = view.passage(other)?.text;
                    let quoting = seeded
                        .record
                        .edges
                        .iter_mut()
                        .filter(|it| it.to == node.id && it.quote.is_some());
                    quoting.for_each(|edge| edge.quote = words.clone());
                    seeds.push(seeded);
                }
            }
            _ => {}
        }
    }
    Ok(seeds)
}
