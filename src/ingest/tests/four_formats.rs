//! One document written as Markdown, HTML, Word and PDF gives the same paragraphs.

use proptest::prelude::*;

use super::*;
use crate::{ingest::archive::zipped, testing::seeded};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Plain,
    Struck,
    Raised,
}

/// A cell's text, height and width. None where another covers it, with whether that lies above.
type Grid = Vec<Vec<std::result::Result<(String, usize, usize), bool>>>;

struct Section {
    words: Vec<(Look, String)>,
    grid: Grid,
}

fn markup(sections: &[Section], is_markdown: bool) -> String {
    let each = sections.iter().zip(1..).map(|(Section { words, grid }, number)| {
        let words = String::from_iter(words.iter().map(|(look, text)| match look {
            Look::Plain => text.clone(),
            Look::Struck if is_markdown => format!("~~{text}~~"),
            Look::Struck => format!("<del>{text}</del>"),
            Look::Raised => format!("<sup>{text}</sup>"),
        }));
        let rows = String::from_iter(grid.iter().enumerate().map(|(row, cells)| {
            let tag = if row == 0 { "th" } else { "td" };
            let cell = |(text, height, width): &(String, _, _)| {
                format!("<{tag} rowspan='{height}' colspan='{width}'>{text}</{tag}>")
            };
            format!("<tr>{}</tr>\n", String::from_iter(cells.iter().flatten().map(cell)))
        }));
        match is_markdown {
            true => format!("# {number} Limits\n\n{words}\n\n<table>\n{rows}</table>\n\n"),
            false => format!("<h1>{number} Limits</h1><p>{words}</p><table>{rows}</table>"),
        }
    });
    each.collect()
}

pub fn docx(body: &str) -> Vec<u8> {
    zipped(&[("word/document.xml", &format!("<document><body>{body}</body></document>"))])
}

fn word(sections: &[Section]) -> Vec<u8> {
    let each = sections.iter().zip(1..).map(|(Section { words, grid }, number)| {
        let runs = String::from_iter(words.iter().map(|(look, text)| {
            let look = ["", "<strike/>", "<vertAlign val='superscript'/>"][*look as usize];
            format!("<r><rPr>{look}</rPr><t>{text}</t></r>")
        }));
        let rows = String::from_iter(grid.iter().enumerate().map(|(row, cells)| {
            let cells = String::from_iter(cells.iter().map(|cell| match cell {
                Ok((text, height, width)) => {
                    let merge = if *height > 1 { "<vMerge val='restart'/>" } else { "" };
                    format!("<tc><tcPr><gridSpan val='{width}'/>{merge}</tcPr><p><r><t>{text}</t></r></p></tc>")
                }
                Err(true) => "<tc><tcPr><vMerge/></tcPr><p/></tc>".into(),
                Err(false) => String::new(),
            }));
            format!("<tr><trPr><tblHeader val='{}'/></trPr>{cells}</tr>", row == 0)
        }));
        let heading = format!("<p><pPr><pStyle val='Heading1'/></pPr><r><t>{number} Limits</t></r></p>");
        format!("{heading}<p>{runs}</p><tbl>{rows}</tbl>")
    });
    docx(&String::from_iter(each))
}

/// Pages of 600 by 800 points, in the fonts `R` and `B`, where each character is 0.6 em wide.
pub fn pdf(pages: &[String], annotations: &str) -> Vec<u8> {
    let font = |name| {
        format!(
            "<</Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding/FirstChar 32/Widths[{}]>>",
            "600 ".repeat(95)
        )
    };
    let kids = String::from_iter((0..pages.len()).map(|at| format!("{} 0 R ", 3 + 2 * at)));
    let fonts = format!("/Resources<</Font<</R {}/B {}>>>>", font("Courier"), font("Courier-Bold"));
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_string(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 600 800]{fonts}>>", pages.len()),
    ];
    for page in pages {
        let next = objects.len() + 2;
        objects
            .push(format!("<</Type/Page/Parent 2 0 R/Contents {next} 0 R/Annots[{annotations}]>>"));
        objects.push(format!("<</Length {}>>\nstream\n{page}\nendstream", page.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_string(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!("{file}xref\n0 {size}\n0000000000 65535 f \n{table}trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n").into()
}

/// `y` is from the top.
pub fn set(font: &str, x: usize, y: usize, text: &str) -> String {
    format!("BT /{font} Tf {x} {} Td ({text}) Tj ET\n", 800 - y)
}

fn printed(sections: &[Section]) -> Vec<u8> {
    let (mut page, mut y) = (String::new(), 60);
    for (Section { words, grid }, number) in sections.iter().zip(1..) {
        page += &set("B 14", 50, y, &format!("{number} Limits"));
        let mut x = 50;
        for (look, text) in words {
            let (font, width, lift) =
                if *look == Look::Raised { ("R 6.7", 4, 4) } else { ("R 10", 6, 0) };
            page += &set(font, x, y + 24 - lift, text);
            if *look == Look::Struck {
                page += &format!("{x} {} {} 0.6 re f\n", 800 - y - 21, text.len() * width);
            }
            x += text.len() * width;
        }
        y += 44;
        for (row, cells) in grid.iter().enumerate() {
            for (column, cell) in cells.iter().enumerate() {
                let Ok((text, height, width)) = cell else { continue };
                let x = 50 + 90 * column;
                page +=
                    &format!("{x} {} {} {} re S\n", 800 - y - 20 * height, 90 * width, 20 * height);
                page += &set(if row == 0 { "B 10" } else { "R 10" }, x + 5, y + 14, text);
            }
            y += 20;
        }
        y += 40;
    }
    pdf(&[page], "")
}

fn section(
    looks: &[usize],
    (rows, columns): (usize, usize),
    spans: &[(usize, usize, bool)],
) -> Section {
    let mut words = vec![(Look::Plain, "The cap is".to_string())];
    for (look, number) in looks.iter().zip(30..) {
        words.push((Look::Plain, " then ".into()));
        words.extend(match look {
            0 => [(Look::Struck, format!("{number}")), (Look::Plain, "40".into())],
            1 => [(Look::Plain, "10".into()), (Look::Raised, format!("{}", number % 10))],
            2 => [(Look::Plain, "5 m".into()), (Look::Raised, "2".into())],
            _ => [(Look::Struck, "not ever".into()), (Look::Plain, " due".into())],
        });
    }
    words.push((Look::Plain, ".".into()));
    let name = |row: usize, column: usize| {
        format!(
            "{}{}",
            ["Zone", "North", "South", "East", "West"][row],
            ["", "a", "b", "c"][column]
        )
    };
    let mut grid: Grid =
        (0..rows).map(|row| (0..columns).map(|at| Ok((name(row, at), 1, 1))).collect()).collect();
    for &(row, column, is_tall) in spans {
        let (row, column) = (1 + row % (rows - 1), column % columns);
        let (next_row, next_column) = if is_tall { (row + 1, column) } else { (row, column + 1) };
        let is_free = |row: usize, at: usize| {
            matches!(grid.get(row).and_then(|it| it.get(at)), Some(Ok((_, 1, 1))))
        };
        if is_free(row, column) && is_free(next_row, next_column) {
            grid[row][column] =
                Ok((name(row, column), 1 + usize::from(is_tall), 2 - usize::from(is_tall)));
            grid[next_row][next_column] = Err(is_tall);
        }
    }
    Section { words, grid }
}

#[test]
fn every_format_gives_the_same_paragraphs() {
    let spans = prop::collection::vec((0..4usize, 0..4usize, any::<bool>()), 0..3);
    let one = (prop::collection::vec(0..4usize, 1..5), (3..6usize, 3..5usize), spans);
    seeded(40, prop::collection::vec(one, 1..4), |drawn| {
        let sections =
            Vec::from_iter(drawn.iter().map(|(looks, size, spans)| section(looks, *size, spans)));
        let read = |name, bytes: Vec<u8>| edition(name, bytes).unwrap();
        let html = read("a.html", markup(&sections, false).into());
        for (Section { grid, .. }, paragraph) in sections.iter().zip(&html.paragraphs) {
            let (text, data) = (
                paragraph.content.text.as_ref().unwrap(),
                paragraph.content.data.as_ref().unwrap(),
            );
            assert!(
                !text.contains("not ever") && !text.contains("340") && !text.contains("3040"),
                "{text}"
            );
            for (cells, found) in
                grid[1..].iter().zip(data["tables"][0]["rows"].as_array().unwrap())
            {
                let mut stated = cells
                    .iter()
                    .enumerate()
                    .filter_map(|(at, it)| Some((at, &it.as_ref().ok()?.0)));
                assert!(stated.all(|(at, text)| found[at] == **text), "{found}");
            }
        }
        for (name, bytes) in [
            ("a.md", markup(&sections, true).into()),
            ("a.docx", word(&sections)),
            ("a.pdf", printed(&sections)),
        ] {
            assert_eq!(outline(&read(name, bytes)), outline(&html), "{name}");
        }
    });
}
