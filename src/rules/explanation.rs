//! Holds an explanation to its packet. `docs/models.md` says what this can and cannot catch.

use std::collections::BTreeSet;

use rust_stemmers::{Algorithm, Stemmer};

use super::{Figures, Packet, Tag};

/// Words that join a packet's statements without adding one. No negation, quantity or comparison.
const CONNECTIVES: &str = "a an the this that these those it its is are was were be been being has \
    have had and so as at by for from in of on to with which because since due therefore thus \
    also decision decided outcome result reason rule fired applied tag tagged uncertainty marked";

/// The explanation that needs no model.
pub fn template(packet: &Packet) -> String {
    let decision = packet.decision.iter().map(|decision| format!("The decision is {decision}."));
    let sentences = decision.chain(packet.rationale_points.iter().cloned()).chain(tags(packet));
    sentences.collect::<Vec<_>>().join(" ")
}

/// The sentence that names a packet's tags, if it has any.
pub fn tags(packet: &Packet) -> Option<String> {
    let names: Vec<&str> = packet.uncertainty_tags.iter().map(|tag| tag.name()).collect();
    (!names.is_empty()).then(|| format!("Uncertainty: {}.", names.join(", ")))
}

/// Why `text` may not stand for `packet`. `decisions` are all that the playbook can reach.
pub fn faults(text: &str, packet: &Packet, decisions: &[&str]) -> Vec<String> {
    let mut faults = Vec::new();
    let own = template(packet);
    if let Some(decision) = packet.decision.as_ref().filter(|decision| !names(text, decision)) {
        faults.push(format!("it does not state the decision {decision}"));
    }
    let tags = Tag::ALL.map(|(name, _)| name);
    for other in
        decisions.iter().chain(&tags).filter(|word| names(text, word) && !names(&own, word))
    {
        faults.push(format!("it states {other}, which the packet does not"));
    }
    for tag in packet.uncertainty_tags.iter().filter(|tag| !names(text, tag.name())) {
        faults.push(format!("it does not mention {}", tag.name()));
    }

    // A rule's id may be quoted whole, but lends neither its digits nor its words.
    let mut rest = text.to_string();
    for id in packet.fired_rules.iter().filter(|id| id.contains(|ch: char| !ch.is_ascii_digit())) {
        rest = rest.replace(id.as_str(), " ");
    }
    let mut figures = Figures::default();
    figures.add(&own);
    let numbers = figures.strangers(&rest);
    if !numbers.is_empty() {
        faults.push(format!("it brings numbers from outside the packet: {}", numbers.join(", ")));
    }

    let stemmer = Stemmer::create(Algorithm::English);
    let sources = [own.as_str(), CONNECTIVES].into_iter();
    let sources = sources.chain(packet.inputs_used.iter().map(String::as_str));
    let known: BTreeSet<String> =
        sources.flat_map(words).map(|word| stemmer.stem(&word).into()).collect();
    let strange: BTreeSet<String> =
        words(&rest).filter(|word| !known.contains(&*stemmer.stem(word))).collect();
    if !strange.is_empty() {
        let listed = Vec::from_iter(strange.into_iter().take(12)).join(", ");
        faults.push(format!("it brings words from outside the packet: {listed}"));
    }
    let signs = rest.chars().filter(|ch| "£$€¥%<>≤≥≠".contains(*ch) && !own.contains(*ch));
    faults.extend(
        signs.take(1).map(|sign| format!("it brings the sign {sign} from outside the packet")),
    );
    if negations(&rest) > negations(&own) {
        faults.push("it negates more than the packet does".into());
    }
    faults
}

/// Whether `word` stands whole in `text`.
fn names(text: &str, word: &str) -> bool {
    let joins = |ch: char| ch.is_alphanumeric() || ch == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins))
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|ch: char| !ch.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

fn negations(text: &str) -> usize {
    words(text)
        .filter(|word| ["no", "not", "never", "cannot", "without", "t"].contains(&&**word))
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str) -> String {
        let packet = Packet {
            decision: Some("DEFER".into()),
            fired_rules: vec!["R2_MISSING".into()],
            uncertainty_tags: [Tag::Unknown].into(),
            inputs_used: ["risk_score".into()].into(),
            rationale_points: vec!["The identity check is missing for £1,200.00.".into()],
            ..Packet::default()
        };
        assert!(faults(&template(&packet), &packet, &["ALLOW", "DEFER"]).is_empty());
        faults(text, &packet, &["ALLOW", "DEFER"]).join("; ")
    }

    #[test]
    fn a_rewording_within_the_packet_is_accepted() {
        assert_eq!(check("DEFER, by rule R2_MISSING: identity checks for £1200 are UNKNOWN."), "");
    }

    #[test]
    fn each_invariant_is_enforced() {
        for (text, fault) in [
            ("ALLOW. UNKNOWN.", "does not state the decision DEFER"),
            ("DEFER and ALLOW. UNKNOWN.", "states ALLOW"),
            ("DEFER: the identity check is missing.", "does not mention UNKNOWN"),
            ("DEFER, UNKNOWN, STALE.", "states STALE"),
            ("DEFER, UNKNOWN: the risk score is 2.", "numbers from outside the packet: 2"),
            ("DEFER, UNKNOWN, due to historical trends.", "historical, trends"),
            ("DEFER, UNKNOWN: Acme is missing.", "acme"),
            ("DEFER, UNKNOWN: $1,200 is missing.", "the sign $"),
            ("DEFER, UNKNOWN: the check is not missing.", "negates more"),
        ] {
            assert!(check(text).contains(fault), "{text}: {}", check(text));
        }
    }

    #[test]
    fn the_packets_own_words_rearranged_are_not_caught() {
        assert_eq!(check("DEFER, UNKNOWN: the risk score is £1,200.00."), "");
    }
}
