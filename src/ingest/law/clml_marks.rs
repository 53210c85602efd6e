//! What CLML says of when and where its text is in force.

use roxmltree::Node;

use super::walk::{day, parent_name};
use crate::{
    ingest::{
        table::brief_list,
        xml::{self, attribute},
    },
    model::{Force, Instant, words::count},
};

pub fn is_only_section(node: Node) -> bool {
    let mut others = node.prev_siblings().skip(1).chain(node.next_siblings().skip(1));
    parent_name(node) == "P1group" && others.all(|other| xml::name(other) != "P1")
}

fn is_provision(node: Node) -> bool {
    matches!(xml::name(node), "P1" | "P2" | "P3" | "P4" | "P5" | "P6" | "P7")
}

/// A row of dots stands where a provision's words were repealed.
fn is_dotted(node: Node) -> bool {
    let paragraphs = node.children().filter(|it| xml::name(*it).ends_with("para"));
    let texts = paragraphs.flat_map(|it| it.descendants()).filter(Node::is_text);
    let mut marks =
        texts.flat_map(|it| it.text()).flat_map(str::chars).filter(|ch| !ch.is_whitespace());
    marks.try_fold(0, |dots, ch| (ch == '.').then_some(dots + 1)).is_some_and(|dots| dots >= 3)
}

/// `superseded` is when the file's next version starts.
pub fn force(node: Node, superseded: Option<Instant>) -> Option<Force> {
    match xml::name(node) {
        // The group and its one section are one unit.
        "P1" if is_only_section(node) => None,
        "P1group"
            if let Some(section) = xml::child(node, "P1").filter(|it| is_only_section(*it)) =>
        {
            [node, section]
                .into_iter()
                .filter_map(|it| stated(it, true, superseded))
                .reduce(|one, other| one.within(&other))
        }
        _ => stated(node, is_provision(node), superseded),
    }
}

fn stated(node: Node, is_provision: bool, superseded: Option<Instant>) -> Option<Force> {
    let (from, to) =
        (day(attribute(node, "RestrictStartDate")), day(attribute(node, "RestrictEndDate")));
    let is_change = matches!(xml::name(node), "Repeal" | "Addition" | "Substitution");
    let is_kept = attribute(node, "RetainText") == Some("true")
        || node.text().is_none_or(|it| !it.contains(char::is_alphanumeric));
    let status = match (attribute(node, "Status"), attribute(node, "Match") == Some("false")) {
        // A repeal that is only proposed leaves its words in force.
        (Some("Proposed"), _) if is_change => {
            (xml::name(node) != "Repeal").then_some(Force::PENDING)?
        }
        _ if xml::name(node) == "Repeal" && !is_kept => "repealed",
        (Some("Prospective"), _) => Force::PENDING,
        (Some("Repealed" | "Dead" | "Discarded"), _) => "repealed",
        (_, true) if from.or(to).is_none() => "not in force",
        (_, true) => return Force::dated(from, to),
        _ if is_provision && is_dotted(node) => "repealed",
        // These date a wording, and a group's move with every provision in it. In a version that
        // has been superseded, an end only tells when the next wording starts.
        _ => {
            let to = to.filter(|to| superseded.is_none_or(|next| *to < next));
            return Force::dated(from.filter(|_| is_provision), to);
        }
    };
    Some(Force::never(status))
}

/// For words that are repealed or added only in some places or for some purposes: how far.
pub fn scope(node: Node) -> Option<String> {
    let is_label = node.ancestors().any(|it| matches!(xml::name(it), "Pnumber" | "Number"));
    let is_worded = node
        .descendants()
        .any(|it| it.is_text() && it.text().is_some_and(|it| it.contains(char::is_alphanumeric)));
    let is_proposed = attribute(node, "Status") == Some("Proposed");
    match (xml::name(node), attribute(node, "Extent")) {
        _ if is_label || !is_worded || is_proposed => None,
        ("Repeal", Some(extent)) => Some(format!("repealed for {extent}")),
        ("Repeal", None) => Some("repealed in part".into()),
        (_, extent) => extent.map(|extent| format!("only for {extent}")),
    }
}

/// Names the amendments that the file's text still lacks, those with a date first.
pub fn unapplied(root: Node) -> Option<String> {
    let all = root.descendants().filter(|it| xml::name(*it) == "UnappliedEffect");
    let all = all.filter(|it| attribute(*it, "RequiresApplied") != Some("false"));
    let mut effects = Vec::from_iter(all.map(|effect| {
        let starts = effect.descendants().filter(|it| xml::name(*it) == "InForce");
        let starts = starts.filter_map(|it| day(attribute(it, "Date"))).min();
        let said = |key| attribute(effect, key).unwrap_or_default();
        let by = attribute(effect, "AffectingYear").map(|year| {
            format!(" by {year} no. {} {}", said("AffectingNumber"), said("AffectingProvisions"))
        });
        let when = starts.map_or("with no date".into(), |day| format!("from {}", day.date()));
        let what = format!(
            "{} ({}{}, {when})",
            said("AffectedProvisions"),
            said("Type"),
            by.unwrap_or_default().trim_end()
        );
        (starts.unwrap_or(Instant::MAX), what)
    }));
    effects.sort_by_key(|(starts, _)| *starts);
    let (number, listed) =
        (count(effects.len(), "amendment"), brief_list(effects.iter().map(|it| &it.1)));
    (!effects.is_empty())
        .then(|| format!("the file's text lacks {number} not yet applied: {listed}"))
}
