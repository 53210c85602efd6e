//! Ranking, against the relevance judgments of SciFact's authors.

use std::collections::BTreeMap;

use crate::support::{Sandbox, shared, strings};

#[test]
fn scifact_is_ranked_as_well_as_the_reference_engines_do() {
    let Some(dir) = shared("corpora/scifact") else { return };
    let (sandbox, mut claims) = (Sandbox::new(), BTreeMap::new());
    for line in csv::Reader::from_path(format!("{dir}/claims_validation.csv")).unwrap().records() {
        let line = line.unwrap();
        let cited = line[5].split(|ch: char| !ch.is_ascii_digit()).filter(|id| !id.is_empty());
        claims.insert(
            line[0].to_string(),
            (format!("{}\n", &line[1]), Vec::from_iter(cited.map(|id| format!("S#{id}")))),
        );
    }
    sandbox.ok(&[
        "load",
        &format!("{dir}/corpus_train.csv"),
        "--source",
        "S",
        "--effective",
        "2020-01-01",
    ]);
    let queries =
        sandbox.write("queries.txt", String::from_iter(claims.values().map(|it| it.0.as_str())));
    let answers = sandbox.ok(&["search", "--batch", queries]);
    let gain = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let each = claims.values().zip(answers.as_array().unwrap()).map(|((_, cited), answer)| {
        let hits = strings(&answer["hits"], "address");
        let found = (0..hits.len()).filter(|rank| cited.contains(&hits[*rank]));
        found.map(gain).sum::<f64>() / (0..cited.len().min(10)).map(gain).sum::<f64>()
    });
    let ndcg = each.sum::<f64>() / claims.len() as f64;
    println!("nDCG@10 is {ndcg:.4} over {} claims", claims.len());
    assert!(ndcg >= 0.675, "{ndcg}");
}
