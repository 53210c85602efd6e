//! A random law is amended, the notice is written, and applying that must give the same text.

use proptest::prelude::*;

use super::{Draft, Subject, from_paragraphs};
use crate::{
    ingest::{markdown, outline},
    model::Paragraph,
    testing::seeded,
};

/// Articles, their paragraphs, and the subparagraphs of those, each with its number.
type Law = Vec<(String, Vec<(String, Vec<String>)>)>;

fn written(article: &(String, Vec<(String, Vec<String>)>)) -> String {
    let paragraphs =
        article.1.iter().map(|(number, blocks)| format!("{number}\\. {}", blocks.join("\n\n")));
    format!("Article {}\n\nDuties\n\n{}", article.0, Vec::from_iter(paragraphs).join("\n\n"))
}

fn read(text: &str) -> Vec<Paragraph> {
    outline::build(markdown::blocks(text).unwrap(), "test").unwrap().paragraphs
}

fn paragraphs(law: &Law) -> Vec<Paragraph> {
    let mut all = Vec::new();
    for (number, own) in law {
        all.push(Paragraph::new(number, crate::Content::text("Duties")));
        all.extend(own.iter().map(|(label, blocks)| {
            Paragraph::new(format!("{number}({label})"), crate::Content::text(blocks.join("\n\n")))
                .parent(number)
        }));
    }
    all
}

#[test]
fn a_notice_written_from_random_amendments_makes_them() {
    seeded(80, prop::collection::vec((0..8, 0..9usize, 0..9usize), 1..7), |steps| {
        let sentence = |name: &str| format!("Ships keep {name} logs.");
        let article = |number: &str| {
            (
                number.to_string(),
                Vec::from_iter(
                    ["1", "2", "3"]
                        .map(|it| (it.to_string(), vec![sentence(&format!("old{number}x{it}"))])),
                ),
            )
        };
        let before: Law = ["1", "2", "3", "4"].map(article).into();
        let mut law = before.clone();
        let mut notice =
            String::from("## Article 1\n\nRegulation (EU) 2020/1 is amended as follows:\n\n");
        for (count, (kind, first, second)) in steps.into_iter().enumerate() {
            let at = first % law.len();
            let number = law[at].0.clone();
            let place = second % law[at].1.len();
            let (label, blocks) = law[at].1[place].clone();
            let new = sentence(&format!("new{count}"));
            let old = blocks[0].split(' ').nth(2).unwrap().to_string();
            let own = &mut law[at].1;
            let instruction = match kind {
                0 => {
                    own[place].1 = vec![new.clone()];
                    format!(
                        "in Article {number}, paragraph {label} is replaced by the following:\n\n‘{label}. {new}’;"
                    )
                }
                1 if own.len() > 1 => {
                    own.remove(place);
                    format!("paragraph {label} of Article {number} is deleted;")
                }
                2 if label.len() == 1 && !own.iter().any(|it| it.0 == format!("{label}a")) => {
                    own.insert(place + 1, (format!("{label}a"), vec![new.clone()]));
                    format!(
                        "in Article {number}, the following paragraph is inserted:\n\n‘{label}a. {new}’;"
                    )
                }
                3 => {
                    own[place].1.push(new.clone());
                    format!(
                        "in Article {number}({label}), the following subparagraph is added:\n\n‘{new}’;"
                    )
                }
                4 => {
                    *own[place].1.last_mut().unwrap() = new.clone();
                    let ordinal =
                        ["first", "second", "third", "fourth", "fifth", "sixth", "seventh"]
                            [blocks.len() - 1];
                    format!(
                        "in Article {number}({label}), the {ordinal} subparagraph is replaced by the following:\n\n‘{new}’;"
                    )
                }
                5 if number.len() == 1 && !law.iter().any(|it| it.0 == format!("{number}a")) => {
                    law.insert(at + 1, article(&format!("{number}a")));
                    format!("the following Article is inserted:\n\n‘{}’;", written(&law[at + 1]))
                }
                6 => {
                    *law[at].1[place].1.last_mut().unwrap() += &format!(" {new}");
                    format!(
                        "in Article {number}({label}), the following sentence is added:\n\n‘{new}’;"
                    )
                }
                _ => {
                    law[at].1[place].1[0] = blocks[0].replace(&old, &format!("word{count}"));
                    format!(
                        "in Article {number}({label}), the word ‘{old}’ is replaced by ‘word{count}’;"
                    )
                }
            };
            notice += &format!("({}) {instruction}\n\n", count + 1);
        }
        let subject = Subject {
            names: vec!["Regulation 2020/1".into()],
            opening: String::new(),
            ids: Vec::new(),
        };
        let found = from_paragraphs(&read(&notice), &subject).unwrap();
        assert!(found.unread.is_empty(), "{notice}{:?}", found.unread);
        let mut draft = Draft::new("S", &paragraphs(&before));
        for operation in found.operations.chunks(1) {
            draft.apply(operation).unwrap_or_else(|it| panic!("{notice}{it:?}"));
        }
        let shown =
            |draft: &Draft| Vec::from_iter(draft.lines().into_iter().map(|it| (it.id, it.text)));
        assert_eq!(shown(&draft), shown(&Draft::new("S", &paragraphs(&law))), "{notice}");
    });
}
