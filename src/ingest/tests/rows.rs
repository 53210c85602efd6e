use proptest::prelude::*;

use super::*;
use crate::model::{Content, Days, End};

fn row(fields: &str) -> Result<Row> {
    let line = format!(r#"{{"address": "S#1", "valid_from": "2026-01-13", {fields}}}"#);
    Ok(rows(line)?.remove(0))
}

#[test]
fn every_form_of_the_same_rows_agrees() {
    let data = parse_json(r#"{"cap": 1035.50, "code": "007", "due": "2026-02-20"}"#).unwrap();
    let content = Content::text("Meals, \"capped\".\nSee below.").with_data(data);
    let expected = [
        (Row::new("P#17".parse().unwrap(), at("2026-01-13"), content))
            .until(at("2026-07-01"))
            .edition("4")
            .labels(["finance", "hr"]),
        Row::repeal("P#9".parse().unwrap(), at("2026-01-13")),
    ]
    .map(|row| Row {
        days: Days { from: true, to: row.content.is_some(), published: false },
        ..row
    });
    let first = r#"{"address": "P#17", "valid_from": "2026-01-13", "valid_to": "2026-06-30",
        "edition": 4, "text": "Meals, \"capped\".\nSee below.", "labels": ["hr", "finance"],
        "data": {"cap": 1035.50, "code": "007", "due": "2026-02-20"}}"#;
    let second = r#"{"address": "P#9", "repeal": true, "valid_from": "2026-01-13"}"#;
    let text = "\"Meals, \"\"capped\"\".\r\nSee below.\"";
    for file in [
        format!("{first}\n\n{second}\n"),
        format!("[{first},\n{second}]"),
        format!(
            "address,valid_from,valid_to,edition,text,labels,cap,data.code,due,repeal\n\
             P#17,2026-01-13,2026-06-30,4,{text},hr;finance,1035.50,007,2026-02-20,\n\
             P#9,2026-01-13,,,,,,,,true"
        ),
        format!(
            "\u{feff}sep=;\r\nExpenses, 2026;;\r\n;;;\r\n\
             Address; Valid From;VALID_TO;Edition ;Text;Labels;Cap;Data.Code;Due;Repeal;\r\n\
             P#17;13.01.2026;30 Jun 2026;4; {text};hr, finance;1.035,50;007;20.02.2026;FALSE;\r\n\
             \r\nP#9;13.01.2026;;;;;;;;Yes\r\n;;;;\r\n"
        ),
        format!(
            "address\tvalidFrom\tvalidTo\tedition\ttext\tlabels\tdata\tcap\trepeal\n\
             P#17\t2026/01/13\t30/06/2026\t4\t{text}\t[\"hr\",\"finance\"]\t\
             {{\"code\": \"007\", \"due\": \"2026-02-20\"}}\t1,035.50\n\
             P#9\t2026-01-13\t\t\t\t\t\t\t1"
        ),
    ] {
        assert_eq!(rows(&file).unwrap(), expected, "{file}");
    }
}

#[test]
fn ends_follow_their_form() {
    let end = |value: &str| row(&format!(r#""text": "a", "valid_to": {value}"#)).unwrap().valid_to;
    assert_eq!(end("null"), End::Open);
    assert_eq!(end(r#""""#), End::Open);
    assert_eq!(end(r#""forever""#), End::Forever);
    assert_eq!(end(r#""9999-12-31""#), End::Forever);
    assert_eq!(end(r#""2026-06-30T02:00:00+02:00""#), End::At(at("2026-06-30")));
    let options = Options { exclusive_end: true, ..Options::default() };
    let sql = rows_with("address,valid_from,valid_to,text\nS,2026-01-01,2026-06-30,a", &options);
    assert_eq!(sql.unwrap()[0].valid_to, End::At(at("2026-06-30")));
}

#[test]
fn omitted_labels_differ_from_none() {
    assert_eq!(row(r#""text": "a""#).unwrap().labels, None);
    assert_eq!(row(r#""text": "a", "labels": []"#).unwrap().labels, Some([].into()));
}

#[test]
fn the_stores_own_output_loads() {
    let fields = r#""text": "a", "data": null, "commit": 3, "hash": "ab", "recorded": "2026-01-01",
        "parent": "S#0", "derived_from": [{"address": "H#4", "wording": "cd"}, "H § 5"]"#;
    let row = row(fields).unwrap();
    assert_eq!(row.parent.unwrap(), "0");
    assert_eq!(row.derived_from, ["H#4", "H § 5"]);
}

#[test]
fn places_count_the_lines_of_the_file() {
    for text in [
        "address,valid_from,text\nA,2026-01-01,\"a\nb\"\n\nB,2026-01-01,c",
        "[\n{\"address\":\"A\",\"valid_from\":\"2026-01-01\",\n\"data\":{\"a\":{}}},\n\n\
         {\"address\":\"B\",\"valid_from\":\"2026-01-01\",\"text\":\"c\"}]",
    ] {
        let read = |path: PathBuf| read_dated(&path, &Options::default(), &mut |_| {});
        let place = with_file("r", text, read).unwrap().rows.remove(1).place.unwrap();
        assert!(place.ends_with("r, line 5"), "{place}");
    }
}

#[test]
fn bad_json_rows_are_refused() {
    for (fields, words) in [
        (r#""txet": "a""#, "did you mean \"text\""),
        (r#""text": "a", "valid_until": "2027-01-01""#, "did you mean \"valid_to\""),
        (r#""text": "a", "text": "b""#, "appears twice"),
        (r#""text": "a", "repeal": true"#, "a repeal cannot have text"),
        (r#""text": "a", "published": 1782820800"#, "bare number"),
        (r#""text": "a", "parent": "T#1""#, "same source"),
        (r#""text": "a", "labels": [1]"#, "must be a string"),
        (r#""text": 5"#, "must be a string"),
        (r#""text": null"#, "no text, data or repeal"),
    ] {
        assert_refused(row(fields), &["rows, line 1", words]);
    }
}

#[test]
fn bad_tables_are_refused() {
    for (rest, words) in [
        ("text\nA,03/04/2026,a", ["line 2, valid_from: \"03/04/2026\"", "--date-order"]),
        ("text\nA,46035,a", ["line 2", "bare number"]),
        ("text,label\nA,2026-01-01,a,hr", ["\"label\"", "did you mean \"labels\""]),
        ("text,Text\nA,2026-01-01,a,b", ["line 1", "both named"]),
        ("text\nA,2026-01-01,a, b", ["line 2", "more cells"]),
        ("text\nA,2026-01-01,\"a\nB,2026-01-01,b", ["line 2", "quote"]),
        ("text\nA,2026-01-01,\"a\nB,2026-01-01,\"b\"", ["line 2", "quote"]),
        ("cap\nA,2026-01-01,#DIV/0!", ["line 2, cap", "spreadsheet error"]),
        ("cap\nA,2026-01-01,\"1,125\"", ["line 2, cap", "1125 or 1.125"]),
        ("cap,data.cap\nA,2026-01-01,1,2", ["line 2", "another column"]),
        ("data.cap,repeal\nA,2026-01-01,1,yes", ["line 2", "a repeal cannot"]),
        ("text\n", ["rows", "no rows"]),
    ] {
        let text = format!("address,valid_from,{rest}");
        let read = |path: PathBuf| read_dated(&path, &Options::default(), &mut |_| {});
        assert_refused(with_file("rows.csv", text, read), &words);
    }
    for document in ["# Title\n\nText.", "id,text\n1,a", r#"{"catalog": {}}"#] {
        assert_refused(rows(document), &["--source", "--effective"]);
    }
}

#[test]
fn a_column_shows_how_its_numbers_are_written() {
    for (cells, expected) in [
        ("35,00|1.234|1,234", "35.00 1234 1.234"),
        ("35.00|1.234|1,234", "35.00 1.234 1234"),
        ("1,234|−7|1\u{a0}234,5|1,5E+03|n/a", "1.234 -7 1234.5 1.5e+3 \"n/a\""),
        ("01067|10115", "\"01067\" \"10115\""),
        ("1,2|1,2,3", "\"1,2\" \"1,2,3\""),
        ("+4930|12E3|5.2.1001|TRUE", "\"+4930\" \"12E3\" \"5.2.1001\" true"),
    ] {
        let lines: String = cells.split('|').map(|it| format!("A;2026-01-01;{it}\n")).collect();
        let rows = rows(format!("address;valid_from;x\n{lines}")).unwrap();
        let value = |row: Row| row.content.unwrap().data.unwrap()["x"].to_string();
        let values: Vec<_> = rows.into_iter().map(value).collect();
        assert_eq!(values.join(" ").replace("e+03", "e+3"), expected);
    }
    assert_refused(rows("address;valid_from;x\nA;2026-01-01;1.234"), &["\"1.234\" is ambiguous"]);
}

#[test]
fn cells_that_are_not_taken_as_they_look_get_a_warning() {
    let text = "address,valid_from,cap,labels,repeal\nA,2026-01-01,３５.５,cafe\u{301}\n\
        B,2026-01-01,about 9\nC,2026-01-01,7\nD,2026-01-01,7,,yes";
    let read = |path: PathBuf| read_dated(&path, &Options::default(), &mut |_| {});
    let Dated { rows, warnings, .. } = with_file("r.csv", text, read).unwrap();
    assert_eq!(rows[0].content, Some(Content::data(parse_json("{\"cap\": 35.5}").unwrap())));
    assert_eq!(rows[0].labels, Some(["café".into()].into()));
    assert_eq!(rows[3].content, None);
    assert!(warnings[0].ends_with("\"cap\" is kept as text on these lines: 3"), "{warnings:?}");
    assert!(warnings[1].ends_with("extra cells were left out: 5"), "{warnings:?}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_quoted_text_survives(text in "[a€][a€,;|\t\n\" ]{0,20}[a\"]", mark in "[,;|\t]") {
        let quoted = format!("\"{}\"", text.replace('"', "\"\""));
        let lines = [["address", "text", "valid_from"], ["A", &quoted, "2026-01-01"]];
        let file = lines.map(|cells| cells.join(&mark)).join("\n");
        let read = rows(file).unwrap().remove(0).content;
        prop_assert_eq!(read, Some(Content::text(text)));
    }
}
