//! Challenges as open questions: raising them, and holding an author to them.

use std::collections::BTreeSet;

use super::reasoning::{
    Action, Challenge, Diff, Dimension, Judgment, Kind, Link, Node, Response, Turn,
};
use crate::model::{Hash, typography::fold};

/// Who raises the challenges that need no model.
pub const MECHANICS: &str = "mechanics";

/// More than this in one round helps nobody. The rest come up in the next.
const MAX_NEW: usize = 50;

/// A challenge that is not yet in a record.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Equal for the same challenge in any round, so that a repeat is nothing new.
    pub id: String,
    pub challenge: Challenge,
    pub about: Option<String>,
    pub text: String,
}

impl Finding {
    pub fn new(dimension: Dimension, by: &str, about: Option<&str>, text: String) -> Self {
        let key = format!("{} {}", about.unwrap_or_default(), fold(&text).to_lowercase());
        let challenge = Challenge { dimension, by: by.into(), paragraph: None };
        Self { id: String::new(), challenge, about: about.map(String::from), text }.keyed(&key)
    }

    /// The same finding, known by `key` and not by its words.
    pub fn keyed(self, key: &str) -> Self {
        Self { id: format!("ch-{:.8}", Hash::of("challenge", &[key.as_bytes()]).short()), ..self }
    }

    /// Adds the open question. An answer that the author already gave under its id is kept.
    pub fn raise(self, record: &mut Judgment) {
        let Self { id, challenge, about, text } = self;
        let response = record.node(&id).and_then(|node| node.response.clone());
        let question = Node::new(&id, Kind::OpenQuestion, text);
        put(record, Node { challenge: Some(challenge), response, ..question }, about.as_deref());
    }
}

fn put<'a>(record: &mut Judgment, question: Node, about: impl IntoIterator<Item = &'a str>) {
    for target in about {
        if record.node(target).is_some_and(|node| node.kind != Kind::OpenQuestion) {
            record.link(&question.id, Link::Questions, target);
        }
    }
    match record.node_mut(&question.id) {
        Some(node) => *node = question,
        None => record.nodes.push(question),
    }
}

/// The transcript so far, and the round that it has reached.
#[derive(Default)]
pub struct Transcript {
    pub turns: Vec<Turn>,
    pub round: u32,
}

impl Transcript {
    pub fn say(&mut self, by: &str, act: impl ToString, question: Option<&str>, text: &str) {
        let (by, act, question) = (by.into(), act.to_string(), question.map(String::from));
        self.turns.push(Turn { round: self.round, by, act, question, text: text.into() });
    }

    pub fn note(&mut self, by: &str, text: &str) {
        self.say(by, "note", None, text);
    }

    /// Raises the findings that `record` lacks, and returns how many of them need an answer.
    pub fn raise(&mut self, record: &mut Judgment, findings: Vec<Finding>, author: &str) -> usize {
        let mut new = 0;
        for finding in findings {
            let (id, by) = (finding.id.clone(), finding.challenge.by.clone());
            let mut is_new = record.node(&id).is_none_or(|node| node.challenge.is_none());
            if is_new && new >= MAX_NEW {
                continue;
            }
            if is_new {
                self.say(&by, "challenge", Some(&id), &finding.text);
                finding.raise(record);
            }
            let Some(question) = record.node_mut(&id) else { continue };
            if let (true, Some(Response { action, text })) = (is_new, &question.response) {
                self.say(author, action, Some(&id), text);
            }
            if by == MECHANICS && question.action() == Some(Action::Extend) {
                self.say(&by, "note", Some(&id), "The extension does not meet this challenge.");
                (question.response, is_new) = (None, true);
            }
            new += usize::from(is_new && question.response.is_none());
        }
        new
    }

    /// Closes the mechanical challenges whose cause has gone.
    pub fn close_mended(&mut self, record: &mut Judgment, still_found: &[Finding]) {
        let standing = BTreeSet::from_iter(still_found.iter().map(|finding| &finding.id));
        for node in &mut record.nodes {
            let mechanical = node.challenge.as_ref().is_some_and(|it| it.by == MECHANICS);
            if mechanical && node.response.is_none() && !standing.contains(&node.id) {
                let text = "The record as revised no longer gives rise to this.";
                self.say(MECHANICS, Action::Extend, Some(&node.id), text);
                node.response = Some(Response { action: Action::Extend, text: text.into() });
            }
        }
    }

    /// Carries the challenges of `before` into `after`, which an author wrote and so may have
    /// dropped, reworded or invented some. Only the answers are the author's to change.
    pub fn carry(&mut self, before: &Judgment, after: &mut Judgment, author: &str, is_model: bool) {
        let extended = Diff::between(before, after).alters_reasoning();
        after.nodes.iter_mut().for_each(|node| node.challenge = None);
        for old in &before.nodes {
            let Some(challenge) = &old.challenge else { continue };
            let mut question = old.clone();
            let given = after.node(&old.id).and_then(|node| node.response.clone());
            if let Some(mut response) = given.filter(|given| Some(given) != old.response.as_ref()) {
                self.say(author, response.action, Some(&old.id), &response.text);
                let needs_person = challenge.dimension == Dimension::Review
                    || (challenge.by == MECHANICS && challenge.dimension == Dimension::Citations);
                let overruled = match response.action {
                    Action::Extend if !extended && old.action() != Some(Action::Extend) => {
                        Some("Nothing else in the record changed, so this is no extension.")
                    }
                    Action::Defend if is_model && needs_person => {
                        response.action = Action::Escalate;
                        Some("Only a person may wave this aside, so it is escalated.")
                    }
                    _ => None,
                };
                overruled.iter().for_each(|why| self.say(MECHANICS, "note", Some(&old.id), why));
                if overruled.is_none() || response.action == Action::Escalate {
                    question.response = Some(response);
                }
            }
            let about = before.edges.iter().filter(|edge| edge.from == old.id);
            put(after, question, about.map(|edge| edge.to.as_str()));
        }
    }
}
