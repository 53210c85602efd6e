//! Scores amended EU acts against the publisher's own consolidations.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{Sandbox, shared};

#[derive(Debug, Default)]
struct Score {
    /// Units that the publisher changed, and how many of those are equal in ours.
    published: usize,
    right: usize,
    /// Units that we changed, and how many of those are unlike the publisher's.
    changed: usize,
    wrong: usize,
}

/// The letters and digits of each article, numbered paragraph and annex, with all that lies beneath it.
fn units(sandbox: &Sandbox, act: &str, day: &str) -> BTreeMap<String, String> {
    let is_unit = regex::Regex::new(r"^[0-9]+[a-z]*(\([0-9]+[a-z]*\))?$").unwrap();
    let mut holders: BTreeMap<String, String> = BTreeMap::new();
    let mut units: BTreeMap<String, String> = BTreeMap::new();
    for passage in sandbox.ok(&["get", act, "--valid", day])["passages"].as_array().unwrap() {
        let id = passage["address"].as_str().unwrap().split_once('#').unwrap().1;
        let outer = passage["parent"].as_str().and_then(|it| holders.get(it)).cloned();
        let is_own = is_unit.is_match(id) || id.starts_with("annex") && outer.is_none();
        let Some(unit) = is_own.then(|| id.to_string()).or(outer) else { continue };
        let text = passage["text"].as_str().unwrap_or_default().to_lowercase();
        units
            .entry(unit.clone())
            .or_default()
            .extend(text.chars().filter(|it| it.is_alphanumeric()));
        holders.insert(id.into(), unit);
    }
    units
}

/// The scores of articles and of annexes, over the cases whose notice is `chosen`.
fn score(chosen: impl Fn(&str) -> bool) -> Option<[Score; 2]> {
    let folder = shared("corpora/eu-amendments")?;
    let mut scores = [Score::default(), Score::default()];
    let mut cases = csv::Reader::from_path(format!("{folder}/cases.csv")).unwrap();
    let cases = cases.deserialize::<BTreeMap<String, String>>().map(Result::unwrap);
    for case in cases.filter(|it| chosen(&it["notice"])) {
        let act = &*case["act"];
        let day = &*case["effective"];
        let path = |column: &str| format!("{folder}/{}", case[column]);
        let loaded = |column| {
            let sandbox = Sandbox::new();
            sandbox.ok(&[
                "load",
                &path(column),
                "--source",
                act,
                "--effective",
                "2000-01-01",
                "--accept-outline",
            ]);
            sandbox
        };
        let sandbox = loaded("before");
        let before = units(&sandbox, act, day);
        let after = units(&loaded("after"), act, day);
        // A notice that is refused changes nothing, and is scored so.
        sandbox.run(&["amend", &path("notice"), "--source", act, "--effective", day, "--partial"]);
        let ours = units(&sandbox, act, day);
        for id in BTreeSet::from_iter(before.keys().chain(after.keys()).chain(ours.keys())) {
            let [before, after, ours] =
                [&before, &after, &ours].map(|it| it.get(id).map_or("", |it| it));
            let score = &mut scores[usize::from(id.starts_with("annex"))];
            score.published += usize::from(before != after);
            score.right += usize::from(before != after && ours == after);
            score.changed += usize::from(before != ours);
            score.wrong += usize::from(before != ours && ours != after);
        }
    }
    Some(scores)
}

#[test]
fn replaced_tables_and_annexes_equal_the_publishers() {
    let chosen =
        |notice: &str| ["32012r0784", "32021r0249"].iter().any(|it| notice.starts_with(it));
    let Some([articles, annexes]) = score(chosen) else { return };
    assert_eq!((annexes.right, annexes.wrong), (2, 0), "{annexes:?}");
    assert!(articles.right > 0 && articles.wrong == 0, "{articles:?}");
}

#[test]
#[ignore = "takes minutes"]
fn all_amended_acts_come_close_to_their_consolidations() {
    let Some([articles, annexes]) = score(|_| true) else { return };
    println!("articles: {articles:?}\nannexes: {annexes:?}");
    assert!(articles.right * 100 >= articles.published * 90, "{articles:?}");
    assert!(articles.wrong * 100 <= articles.changed * 3, "{articles:?}");
    assert!(annexes.right * 100 >= annexes.published * 40, "{annexes:?}");
}
