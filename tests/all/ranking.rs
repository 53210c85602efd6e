//! Ranking, against relevance judgments. With `KNOWABLE_EMBED` set to a model, it is by meaning too.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Sandbox, shared, strings};

fn embed(sandbox: &Sandbox) {
    if let Ok(model) = std::env::var("KNOWABLE_EMBED") {
        sandbox.ok(&["embed", &model]);
    }
}

/// The addresses that each question finds.
fn answers(sandbox: &Sandbox, questions: &[Value]) -> Vec<Vec<String>> {
    let lines =
        questions.iter().map(|it| it["question"].as_str().unwrap().replace('\n', " ") + "\n");
    embed(sandbox);
    let replies =
        sandbox.ok(&["search", "--batch", sandbox.write("queries.txt", String::from_iter(lines))]);
    replies.as_array().unwrap().iter().map(|it| strings(&it["hits"], "address")).collect()
}

#[test]
#[ignore = "it takes minutes"]
fn obliqa_has_most_answers_in_the_top_ten() {
    let Some(dir) = shared("corpora/obliqa") else { return };
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &format!("{dir}/passages.jsonl.gz")]);
    let file = flate2::read::GzDecoder::new(
        std::fs::File::open(format!("{dir}/questions.jsonl.gz")).unwrap(),
    );
    let questions: Vec<Value> =
        std::io::read_to_string(file).unwrap().lines().map(|it| it.parse().unwrap()).collect();
    let each = questions.iter().zip(answers(&sandbox, &questions)).map(|(question, hits)| {
        let relevant: Vec<Vec<String>> =
            serde_json::from_value(question["relevant"].clone()).unwrap();
        relevant.iter().filter(|copies| copies.iter().any(|it| hits.contains(it))).count() as f64
            / relevant.len() as f64
    });
    let recall = each.sum::<f64>() / questions.len() as f64;
    println!("Recall@10 is {recall:.4} over {} questions", questions.len());
    assert!(recall >= 0.795, "{recall}");
}

#[test]
#[ignore = "it takes minutes"]
fn plain_questions_about_real_documents_find_their_answers() {
    let Some(dir) = shared("corpora/wild") else { return };
    let all: Vec<Value> = include_str!("../scenarios/questions.jsonl")
        .lines()
        .map(|it| it.parse().unwrap())
        .collect();
    let mut ranks = Vec::new();
    for questions in all.chunk_by(|one, next| one["file"] == next["file"]) {
        let sandbox = Sandbox::new();
        let file = format!("{dir}/{}", questions[0]["file"].as_str().unwrap());
        sandbox.ok(&[
            "load",
            &file,
            "--source",
            "Doc",
            "--effective",
            "2020-01-01",
            "--accept-outline",
        ]);
        for (question, hits) in questions.iter().zip(answers(&sandbox, questions)) {
            ranks.extend(hits.iter().position(|hit| {
                question["answers"].as_array().unwrap().contains(&hit["Doc#".len()..].into())
            }));
        }
    }
    let [first, three] = [1, 3].map(|top| ranks.iter().filter(|rank| **rank < top).count());
    println!("Of {} questions, {first} are answered first and {three} in the top three", all.len());
    assert!(three * 2 >= all.len());
}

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
    embed(&sandbox);
    let answers = sandbox.ok(&["search", "--batch", queries]);
    let gain = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let each = claims.values().zip(answers.as_array().unwrap()).map(|((_, cited), answer)| {
        let hits = strings(&answer["hits"], "address");
        let found = (0..hits.len()).filter(|rank| cited.contains(&hits[*rank]));
        found.map(gain).sum::<f64>() / (0..cited.len().min(10)).map(gain).sum::<f64>()
    });
    let ndcg = each.sum::<f64>() / claims.len() as f64;
    println!("nDCG@10 is {ndcg:.4} over {} claims", claims.len());
    assert!(ndcg >= 0.69, "{ndcg}");
}
