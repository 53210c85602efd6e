use pdf_extract::{
    Dictionary, Document, EncryptionState, EncryptionVersion, Object, Permissions, Stream,
};

use super::*;

fn entries<const N: usize>(pairs: [(&str, Object); N]) -> Dictionary {
    Dictionary::from_iter(pairs)
}

/// Pages of 600 by 800 points with the fonts `R` (regular), `B` (bold) and `C` (composite), the
/// picture `Scan`, and the forms `Stamp` and `Loop`.
fn document(pages: &[String]) -> Document {
    let mut document = Document::with_version("1.5");
    let tree = document.new_object_id();
    let mut stream =
        |own, text: &str| -> Object { document.add_object(Stream::new(own, text.into())).into() };
    let standard = |name: &str| -> Object {
        entries([
            ("Subtype", "Type1".into()),
            ("BaseFont", name.into()),
            ("Encoding", "WinAnsiEncoding".into()),
        ])
        .into()
    };
    let map = "beginbfchar <0001> <FB01> endbfchar beginbfrange <0061> <007a> <0061> endbfrange";
    let widths = entries([("W", vec![1.into(), 200.into(), 500.into()].into())]);
    let composite = entries([
        ("DescendantFonts", vec![widths.into()].into()),
        ("ToUnicode", stream(Dictionary::new(), map)),
    ]);
    let fonts =
        [("R", standard("Helvetica")), ("B", standard("Helvetica-Bold")), ("C", composite.into())];
    let form = || entries([("Subtype", "Form".into())]);
    let objects = entries([
        ("Scan", stream(entries([("Subtype", "Image".into())]), "")),
        ("Stamp", stream(form(), "BT /R 10 Tf (In a form.) Tj ET")),
        ("Loop", stream(form(), "/Loop Do /Loop Do")),
    ]);
    let contents: Vec<Object> = pages.iter().map(|page| stream(Dictionary::new(), page)).collect();
    let page = |contents| {
        entries([("Type", "Page".into()), ("Parent", tree.into()), ("Contents", contents)])
    };
    let kids: Vec<Object> =
        contents.into_iter().map(|it| document.add_object(page(it)).into()).collect();
    let resources = entries([("Font", entries(fonts).into()), ("XObject", objects.into())]);
    let node = entries([
        ("Type", "Pages".into()),
        ("Count", (kids.len() as i64).into()),
        ("Kids", kids.into()),
        ("MediaBox", [0, 0, 600, 800].map(Object::from).to_vec().into()),
        ("Resources", resources.into()),
    ]);
    document.set_object(tree, node);
    let root = document.add_object(entries([("Type", "Catalog".into()), ("Pages", tree.into())]));
    document.trailer.set("Root", root);
    document.trailer.set("ID", vec![Object::string_literal("id"); 2]);
    document
}

fn saved(mut document: Document) -> Vec<u8> {
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}

fn set(font: &str, x: u32, y: u32, text: &str) -> String {
    format!("BT /{font} Tf {x} {} Td ({text}) Tj ET\n", 800 - y)
}

/// Lines of ten-point text, twelve points apart, the first `y` from the top.
fn at(x: u32, y: u32, text: &str) -> String {
    text.lines().zip(0..).map(|(line, row)| set("R 10", x, y + 12 * row, line)).collect()
}

fn shown(bytes: &[u8]) -> Result<Vec<String>> {
    let show = |block| match block {
        Block::Heading { level, text } => format!("{} {text}", "#".repeat(level.into())),
        Block::Item { depth, text, .. } => format!("{}* {text}", " ".repeat(depth.into())),
        Block::Row { cells, header } => cells.join(if header { "||" } else { "|" }),
        Block::Text(text) => text,
        other => format!("{other:?}"),
    };
    let all = blocks(bytes, &mut Vec::new())?.into_iter();
    Ok(all.filter(|it| !matches!(it, Block::Page(_))).map(show).collect())
}

fn read(pages: &[String]) -> Vec<String> {
    shown(&saved(document(pages))).unwrap()
}

fn refusal(document: Document) -> String {
    shown(&saved(document)).unwrap_err().to_string()
}

const LONG: &str =
    "The controller shall keep a record of each request that it receives under the rules in";

#[test]
fn paragraphs_run_on_past_running_heads_and_footnotes() {
    let furniture =
        |page| at(60, 40, "Records Policy") + &at(280, 770, &format!("Page {page} of 2"));
    let first = set("B 16", 60, 100, "1 Records")
        + &set("B 10", 60, 130, "1.1 Duty")
        + &at(60, 150, "It applies to all staff.").replace(" ET", " /R 6 Tf 4 Ts (1) Tj 0 Ts ET")
        + &at(60, 700, LONG)
        + &set("R 8", 60, 730, "1 And to agents.");
    let second = at(60, 100, "Article 9 of the Act, and shall:\n(a) date it; and\n(b) sign it.")
        + &at(70, 150, "\\225 in ink")
        + &at(90, 162, "\\225 blue");
    assert_eq!(
        read(&[furniture(1) + &first, furniture(2) + &second]),
        [
            "# 1 Records",
            "## 1.1 Duty",
            "It applies to all staff.",
            "Verbatim(\"And to agents.\")",
            &format!("{LONG} Article 9 of the Act, and shall:"),
            "(a) date it; and",
            "(b) sign it.",
            "* in ink",
            " * blue",
        ]
    );
}

#[test]
fn a_heading_atop_each_page_is_no_running_head() {
    let page = |n| at(60, 60, &format!("Article {n}")) + &at(60, 90, &"It holds. ".repeat(n));
    let blocks = read(&[1, 2, 3, 4].map(page));
    assert_eq!(blocks.len(), 8);
    assert_eq!(blocks[6], "Article 4");
}

#[test]
fn broken_words_are_mended_and_compounds_kept() {
    let lines =
        ["infor-", "mation third-", "party co-", "operate pre-", "and SHA-", "256 co-operate"];
    let text = lines.map(|line| line.replace(' ', &format!(" {LONG} ")));
    let blocks = read(&[at(60, 200, &format!("{LONG} {}", text.join("\n")))]).concat();
    assert_eq!(
        blocks.replace(&format!("{LONG} "), ""),
        "information third-party co-operate pre- and SHA-256 co-operate"
    );
}

#[test]
fn contents_go_but_a_price_list_stays() {
    let contents = at(60, 200, "Contents\n1 Scope ........ 2\n2 Rates ........ 2");
    let body = set("B 14", 60, 200, "1 Scope")
        + &set("B 14", 60, 240, "2 Rates")
        + &at(60, 270, "Lunch ........ 15\nDinner ........ 35");
    assert_eq!(
        read(&[contents, body]),
        ["# 1 Scope", "# 2 Rates", "Lunch ........ 15", "Dinner ........ 35"]
    );
}

#[test]
fn centred_identifiers_find_their_rows_however_they_are_drawn() {
    let mut pieces = vec![(60, 200, "No."), (110, 200, "Rule")];
    pieces.extend([
        (60, 232, "1.1"),
        (110, 220, "Lock the"),
        (110, 232, "door at"),
        (110, 244, "night."),
    ]);
    pieces.extend([(60, 262, "1.2"), (110, 256, "Keep the"), (110, 268, "key safe.")]);
    pieces.extend([(60, 280, "1.3"), (110, 280, "Report loss.")]);
    for _ in ["cell by cell", "line by line"] {
        let page = pieces.iter().map(|(x, y, text)| at(*x, *y, text)).collect();
        assert_eq!(
            read(&[page]),
            [
                "No.||Rule",
                "1.1|Lock the door at night.",
                "1.2|Keep the key safe.",
                "1.3|Report loss."
            ]
        );
        pieces.sort_by_key(|(x, y, _)| (*y, *x));
    }
}

#[test]
fn a_row_goes_on_overleaf() {
    let row =
        |y, [id, text, level]: [&str; 3]| at(60, y, id) + &at(110, y, text) + &at(400, y, level);
    let titles = ["No.", "Rule", "Level"];
    let first = row(400, titles) + &row(420, ["1.1", "Lock the\ndoor at", "2"]);
    let rest = |y| at(110, y, "night.") + &row(y + 20, ["1.2", "Keep keys.", "1"]);
    let seconds = [rest(100), row(100, titles) + &rest(120)];
    let facing = seconds.clone().map(|page| format!("1 0 0 1 -50 0 cm {page}"));
    for second in seconds.into_iter().chain(facing) {
        assert_eq!(
            read(&[first.clone(), second]),
            ["No.||Rule||Level", "1.1|Lock the door at night.|2", "1.2|Keep keys.|1"]
        );
    }
}

#[test]
fn a_row_that_ends_its_table_goes_on_under_repeated_titles() {
    let titles = |y| set("B 10", 60, y, "No.") + &set("B 10", 110, y, "Rule");
    let first = titles(400) + &at(60, 414, "1.1") + &at(110, 414, "Lock the door at");
    let second = titles(100) + &at(110, 114, "night.");
    assert_eq!(read(&[first, second]), ["No.||Rule", "1.1|Lock the door at night."]);
}

#[test]
fn a_running_head_may_touch_the_text() {
    let page = |text| at(60, 60, &format!("Records Policy\n{text}"));
    assert_eq!(read(&[page(LONG), page("the Act.")]), [format!("{LONG} the Act.")]);
}

#[test]
fn a_mark_that_passes_for_a_digit_is_removed() {
    let page =
        at(60, 200, "Rule 2 covers form B2 and all staff.2") + &set("R 8", 60, 700, "2And agents.");
    assert_eq!(
        read(&[page]),
        ["Rule 2 covers form B2 and all staff.", "Verbatim(\"And agents.\")"]
    );
}

#[test]
fn columns_are_read_in_turn() {
    let column =
        |word: &str| format!("{word} words that fill one line of a narrow column\n").repeat(6);
    let page = set("B 16", 200, 170, "A title across both columns")
        + &at(60, 200, &column("left"))
        + &at(310, 200, &column("right"));
    let text = (column("left") + &column("right")).trim_end().replace('\n', " ");
    assert_eq!(read(&[page]), ["# A title across both columns", &text]);
}

#[test]
fn every_way_of_drawing_text_is_followed() {
    let page = "% a comment\n\n BI /W 1 /H 1 ID \0(EI\0 EI\n\
        BT /R 10 Tf 30 TL 60 600 Td [(Ker) 20 (ned) -300 (\\(words\\).)] TJ (Next line.) ' ET\n\
        q 1 0 0 1 60 500 cm /Stamp Do Q\n\
        BT /C 10 Tf 60 450 Td <00010072> Tj 10 0 Td <006d> Tj 9 0 Td <0061> Tj ET\n\
        /Artifact <</Subtype /Watermark>> BDC BT 60 400 Td <0061> Tj ET EMC";
    assert_eq!(read(&[page.into()]), ["Kerned (words).", "Next line.", "In a form.", "firm a"]);
    let sideways = "0 1 -1 0 600 0 cm ".to_string() + &at(60, 400, "One.\n\n\nTwo.");
    assert_eq!(read(&[sideways]), ["One.", "Two."]);
}

#[test]
fn what_cannot_be_read_is_named() {
    let scan = "600 0 0 800 0 0 cm /Scan Do".to_string();
    assert!(refusal(document(std::slice::from_ref(&scan))).contains("scanned"));
    assert!(
        refusal(document(&["BT /C 9 Tf <01000101> Tj ET".into()])).contains("fonts do not say")
    );
    assert!(refusal(document(&["/Loop Do".into()])).starts_with("page 1: forms are nested"));
    let mut warnings = Vec::new();
    blocks(&saved(document(&[at(60, 200, "Text."), scan])), &mut warnings).unwrap();
    assert_eq!(warnings, ["page 2: only a picture, perhaps scanned; any text in it was not read"]);
}

#[test]
fn only_a_password_to_open_refuses() {
    let locked = |user_password| {
        let mut document = document(&[at(60, 200, "Secret.")]);
        let state = EncryptionState::try_from(EncryptionVersion::V2 {
            document: &document,
            owner_password: "owner",
            user_password,
            key_length: 128,
            permissions: Permissions::empty(),
        });
        document.encrypt(&state.unwrap()).unwrap();
        document
    };
    assert_eq!(shown(&saved(locked(""))).unwrap(), ["Secret."]);
    assert_eq!(refusal(locked("user")), "the PDF is encrypted");
}

#[test]
fn a_stream_that_expands_too_far_is_refused() {
    let mut stream = Stream::new(Dictionary::new(), vec![b' '; 65 << 20]);
    stream.compress().unwrap();
    assert!(file::expand(&stream, None).unwrap_err().to_string().contains("64 MiB"));
}

#[test]
fn a_broken_cross_reference_table_is_no_damage() {
    let whole = saved(document(&[at(60, 200, "One."), at(60, 200, "Two.")]));
    let first = whole.windows(4).position(|it| it == b" obj").unwrap() + 4;
    let shifted = [&whole[..first], b"      ", &whole[first..]].concat();
    let pointer = whole.windows(9).rposition(|it| it == b"startxref").unwrap();
    let lost = [&whole[..pointer], b"startxref\n7\n%%EOF"].concat();
    for broken in [shifted, lost] {
        assert_eq!(shown(&broken).unwrap(), ["One.", "Two."]);
    }
}

#[test]
fn a_title_in_the_margin_goes_above_its_section() {
    let section = |(number, title): (u32, &str)| {
        let y = 100 * number;
        set("R 8", 20, y, title) + &at(110, y, &format!("{number}. {LONG}\nthe Act."))
    };
    let page = String::from_iter([(1, "Records"), (2, "Requests"), (3, "Fees")].map(section));
    let act = crate::ingest::outline::build(
        blocks(&saved(document(&[page])), &mut Vec::new()).unwrap(),
        "test",
    )
    .unwrap();
    assert_eq!(act.shape(), "1 2 3");
    assert_eq!(act.own_text("2"), format!("Requests\n\n{LONG} the Act."));
    assert_eq!(act.spots[1].page, Some(1));
}

#[test]
fn damage_never_panics() {
    let whole = saved(document(&[at(60, 200, "1.1") + &at(110, 200, "Lock the\ndoor.")]));
    for at in (0..whole.len() - 30).step_by(5) {
        assert!(shown(&whole[..at]).is_err());
        let mut changed = whole.clone();
        changed[at] = b"9-/(["[at / 5 % 5];
        if let Err(error) = shown(&changed) {
            assert_eq!(error.kind(), crate::model::ErrorKind::Input);
        }
    }
}

#[test]
fn feet_that_alternate_and_name_the_section_are_dropped() {
    let page = |(title, number): (&str, u32)| {
        let (title, digits) = (format!("Chapter {number}. {title}"), number.to_string());
        let (left, right) = if number % 2 == 0 { (&digits, &title) } else { (&title, &digits) };
        let feet = set("B 12", 60, 770, left) + &set("B 12", 450, 770, right);
        set("B 10", 60, 60, "CHAPTER")
            + &set("B 16", 60, 90, &digits)
            + &at(60, 300, "Text.")
            + &feet
    };
    let pages: Vec<String> =
        ["Aims", "Keys", "Logs", "Fees", "Law"].into_iter().zip(2..).map(page).collect();
    let blocks = blocks(&saved(document(&pages)), &mut Vec::new()).unwrap();
    let book = crate::ingest::outline::build(blocks, "test").unwrap();
    assert_eq!(book.shape(), "chapter-2 chapter-3 chapter-4 chapter-5 chapter-6");
    assert_eq!(book.own_text("chapter-4"), "Text.");
}
