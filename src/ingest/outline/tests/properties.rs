//! What holds for any input.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use super::Read;
use crate::{
    fuzzing::outlines::assert_well_formed,
    ingest::{block::Block, markdown, outline::build, text},
};

const NUMBERS: &[&str] = &[
    "",
    "",
    "",
    "1.",
    "2.",
    "3",
    "1.1",
    "1.2",
    "2.1.1",
    "A.1",
    "(a)",
    "(b)",
    "(h)",
    "(i)",
    "(ii)",
    "(1)",
    "(2)",
    "(a)(i)",
    "I.",
    "B.",
    "Article 1",
    "Art. 2a",
    "§ 3 (1)",
    "Chapter I",
    "Section 1",
    "Annex II",
    "AC-1",
    "AC-2",
];
const PIECES: &[&str] = &[
    "\n",
    "\n\n",
    "\n    ",
    "\u{c}",
    " ",
    "é",
    "Word",
    "# ",
    "- ",
    "> ",
    "|",
    "|-|-|\n",
    "---\n",
    "```",
    "[^1]",
    "[^1]: ",
    ":",
    "—",
    "<table>",
    "<tr>",
    "<td>",
    "</td>",
    "</table>",
    "<ol>",
    "<li>",
    "</ol>",
    "<h2>",
    "</h2>",
    "<dl><dt>",
    "<dd>",
    "<pre>",
    "<div>",
    "►B",
    "Contents",
    "....4",
    "“x” means",
];

fn block(kind: u8, depth: u8, number: &str, words: String) -> Block {
    let text = format!("{number} {words}");
    match kind {
        0 => Block::Heading { level: depth + 1, text },
        1 => Block::Item { depth, marker: Some(number.into()), text: words },
        2 => Block::Item { depth, marker: None, text },
        3 => Block::More { depth, text },
        4 => Block::Row { cells: vec![number.into(), words], header: false },
        5 => Block::Term { term: "Term".into(), text },
        6 => Block::Verbatim(text),
        _ => Block::Text(text),
    }
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn all_words_are_kept_in_order(
        parts in prop::collection::vec((0..10u8, 0..3u8, select(NUMBERS), select(&["", ".", ":"][..])), 1..40),
    ) {
        let blocks = parts.iter().enumerate().map(|(at, (kind, depth, number, end))| {
            block(*kind, *depth, number, format!("Word{at}x{end}"))
        });
        let document = build(blocks.collect(), "test").unwrap();
        assert_well_formed(&document);
        let texts = document.paragraphs.iter().filter_map(|paragraph| paragraph.content.text.as_deref());
        let kept = texts.flat_map(|text| text.split("Word").skip(1)).map(|word| word.split('x').next().unwrap().parse().unwrap());
        prop_assert_eq!(kept.collect::<Vec<usize>>(), (0..parts.len()).collect::<Vec<_>>());
    }

    #[test]
    fn any_source_gives_a_sound_outline(
        pieces in prop::collection::vec(prop_oneof![3 => select(PIECES), 1 => select(NUMBERS)], 0..60),
    ) {
        let source = format!("Start.\n\n{}", pieces.concat());
        let readers: &[Read] = &[
            markdown::blocks,
            text::blocks,
            #[cfg(feature = "documents")]
            crate::ingest::html::blocks,
        ];
        for read in readers {
            assert_well_formed(&super::document(*read, &source));
        }
    }
}
