//! Each format's own ways to strike, raise, hide or lay out words.

use serde_json::{Value, json};

use super::{
    four_formats::{docx, pdf, set},
    workbooks::workbook,
    *,
};

fn words(name: &str, bytes: impl AsRef<[u8]>) -> (String, String) {
    let document = edition(name, bytes).unwrap();
    let texts = document
        .paragraphs
        .iter()
        .flat_map(|it| &it.content.text)
        .flat_map(|it| it.split_whitespace());
    (Vec::from_iter(texts).join(" "), document.warnings.join("; "))
}

fn laws(inner: &str) -> [String; 4] {
    [
        format!(
            "<akomaNtoso><act><body><article><num>1</num><content><p>{inner}</p></content></article></body></act></akomaNtoso>"
        ),
        format!(
            "<lawDoc><main><section><num value='1'/><content>{inner}</content></section></main></lawDoc>"
        ),
        format!(
            "<Legislation><Body><P1><Pnumber>1</Pnumber><P1para><Text>{inner}</Text></P1para></P1></Body></Legislation>"
        ),
        format!("<ACT><ARTICLE><TI.ART>Article 1</TI.ART><ALINEA>{inner}</ALINEA></ARTICLE></ACT>"),
    ]
}

#[test]
fn struck_words_are_left_out_and_counted() {
    let line = set("R 10", 50, 100, "Pay 3540 now.");
    let quads = "<</Subtype/StrikeOut/QuadPoints[74 709 86 709 74 697 86 697]>>";
    let marked = |mark: &str| format!("Pay {mark}40 now.");
    let run = |look: &str| docx(&format!("<p><r><t>Pay </t></r>{look}<r><t>40 now.</t></r></p>"));
    let rich = "<t='inlineStr'><is><r><t>Pay </t></r><r><rPr><strike/></rPr><t>35</t></r><r><t>40 now.</t></r></is>";
    let mut files: Vec<(&str, Vec<u8>)> = vec![
        ("a.md", marked("~~35~~").into()),
        ("a.md", marked("<span style='text-decoration: line-through'>35</span>").into()),
        ("a.html", marked("<s>3<b>5</b></s>").into()),
        (
            "a.html",
            format!(
                "<style>p .c3, q {{text-decoration:line-through}}</style><p>{}",
                marked("<span class=c3>35</span>")
            )
            .into(),
        ),
        ("a.docx", run("<r><rPr><dstrike/></rPr><t>35</t></r>")),
        ("a.docx", run("<del><r><delText>35</delText></r></del>")),
        ("a.pdf", pdf(&[format!("{line}74 703 m 86 703 l S")], "")),
        ("a.pdf", pdf(std::slice::from_ref(&line), quads)),
        ("a.xlsx", workbook(&[("S", &format!("Id|Text\n1|{rich}"))], "")),
    ];
    let marks = [
        "<del>35</del>",
        "<inline changed='deleted'>35</inline>",
        "<Repeal>35</Repeal>",
        "<HT TYPE='STROKE'>35</HT>",
    ];
    files.extend(
        marks
            .iter()
            .enumerate()
            .map(|(at, mark)| ("a.xml", laws(&marked(mark))[at].clone().into())),
    );
    for (at, (name, bytes)) in files.into_iter().enumerate() {
        let (text, warnings) = words(name, bytes);
        assert!(
            text == "Pay 40 now." && warnings.contains("struck text was left out: 1 word"),
            "{at}: {text}; {warnings}"
        );
    }
    // None of these strikes anything.
    assert_eq!(
        words("a.pdf", pdf(&[format!("{line}74 698 m 86 698 l S 0 703 m 600 703 l S")], "")).0,
        "Pay 3540 now."
    );
    assert_eq!(words("a.md", "About ~5~ or <s> days.\n\nMore.").0, "About ~5~ or More.");
}

#[test]
fn a_provision_that_is_wholly_struck_is_gone_and_the_next_keeps_its_number() {
    for (name, text) in [
        ("a.md", "# 4 A\n1. One.\n2. ~~Two.~~\n3. Three."),
        ("a.html", "<h1>4 A</h1><ol><li>One.<li><del>Two.</del><li>Three.</ol>"),
    ] {
        assert_eq!(
            outline(&edition(name, text).unwrap()),
            [">4 A", "4>4(1) One.", "4>4(3) Three."]
        );
    }
}

#[test]
fn powers_fractions_and_symbols_keep_their_value() {
    let third = "<math><mfrac><mn>2</mn><mn>3</mn></mfrac></math>";
    let mut files =
        vec![("a.md", format!("Pay 1{third} of it")), ("a.html", format!("<p>Pay 1{third} of it"))];
    files.extend(laws(&format!("Pay 1{third} of it")).map(|it| ("a.xml", it)));
    for (name, text) in files {
        assert_eq!(words(name, &text).0, "Pay 1 2/3 of it", "{text}");
    }
    let powers =
        ["<sup>6</sup>", "<sup>6</sup>", "<Superior>6</Superior>", "<HT TYPE='SUP'>6</HT>"];
    for (at, power) in powers.iter().enumerate() {
        assert_eq!(
            words("a.xml", &laws(&format!("Up to 10{power} times"))[at]).0,
            "Up to 10^6 times"
        );
    }
    let word = "<p><r><t>Take 5 </t></r><r><rPr><rFonts ascii='Symbol'/></rPr><t>m</t></r><r><t>g, or</t></r>\
        <oMath><f><num><r><t>1</t></r></num><den><r><t>12</t></r></den></f></oMath></p>";
    assert_eq!(words("a.docx", docx(word)).0, "Take 5 μg, or 1/12");
    assert_eq!(words("a.html", "<p>Take £ <font face='Symbol'>£ 5 m</font>g").0, "Take £ ≤ 5 μg");
}

#[test]
fn a_sheet_is_read_as_it_shows() {
    let sheet = "Id|Text|Cap\n<s='3'><v>1.1</v>|First.|£1,035.00\n<s='4'><v>7</v>|Is hidden.|£2\n\
        <s='2'><v>9</v>|<s='2' t='str'><v>Gone.</v>\nTotal||£1,037.00";
    let document = edition("a.xlsx", workbook(&[("S", sheet)], "")).unwrap();
    assert_eq!(
        outline(&document),
        [
            r#">1.10 First. {"cap":1035.00,"cap_currency":"£"}"#,
            r#">A-007 Is hidden. {"cap":2,"cap_currency":"£"}"#
        ]
    );
    let told = document.warnings.join("; ");
    assert!(
        ["2 words", "hidden in the sheet, and were loaded: 3", "totals, and were not loaded: 5"]
            .iter()
            .all(|it| told.contains(it)),
        "{told}"
    );
    let unsaved = workbook(&[("S", "Id|Text|Cap\n1|First.|<><f>2*20</f><v/>")], "");
    assert_refused(edition("a.xlsx", unsaved), &["line 2", "formula", "no saved value"]);
    let row = rows("address;valid_from;cap\ntotal;01.02.2026;35,50 €").unwrap().remove(0);
    assert_eq!(
        row.content.unwrap().data.unwrap().to_string(),
        r#"{"cap":35.50,"cap_currency":"€"}"#
    );
}

#[test]
fn what_a_pdf_does_not_show_or_only_prints_beside_its_text_is_left_out() {
    let line = |y, text| set("R 10", 80, y, text);
    let unseen = format!(
        "q 3 Tr {}Q q 1 g {}Q {}",
        line(120, "Inkless."),
        line(140, "White."),
        set("R 10", 900, 160, "Beyond.")
    );
    let banner = format!("70 590 200 30 re f 1 g {}", line(200, "Reversed."));
    let (text, warnings) = words("a.pdf", pdf(&[line(100, "Shown.") + &unseen + &banner], ""));
    assert!(text == "Shown. Reversed." && warnings.contains("3 words"), "{text}; {warnings}");

    let lines = [
        "The keeper of any hive shall pay to the",
        "board a fee of not more than twenty",
        "dollars for each hive that is kept",
        "within the town, and shall show the",
        "receipt to any officer who asks for",
        "it within 30 days.",
    ];
    for step in [1, 2] {
        let number = |at: usize| {
            if at.is_multiple_of(step) {
                set("R 10", 40, 100 + 14 * at, &at.to_string())
            } else {
                String::new()
            }
        };
        let page = String::from_iter(
            lines.iter().zip(1..).map(|(text, at)| number(at) + &line(100 + 14 * at, text)),
        );
        assert_eq!(words("a.pdf", pdf(&[page], "")).0, lines.join(" "));
    }
    let clauses = (1..7).map(|at| {
        set("R 10", 40, 100 + 20 * at, &at.to_string())
            + &line(100 + 20 * at, "Hives are kept clean.")
    });
    assert_eq!(
        edition("a.pdf", pdf(&[clauses.collect()], ""))
            .map(|it| outline(&it).concat().contains('6'))
            .ok(),
        Some(true)
    );

    let page = |at: usize| {
        let head = set("R 10", 80, 60, &format!("{}", at + 10))
            + &set("R 10", 200, 60, "Statutes")
            + &set("R 10", 400, 60, "Act 4");
        head + &set("R 10", 80, 74, &format!("Keep the {} clear.", "abcdefgh"[at..].to_uppercase()))
    };
    assert!(!words("a.pdf", pdf(&Vec::from_iter((0..6).map(page)), "")).0.contains("Statutes"));
}

#[test]
fn a_raised_number_that_opens_a_paragraph_is_no_mark_of_a_note() {
    let page = [
        ("R 7", 80, 97, "2"),
        ("R 10", 85, 100, "The quay is open to all."),
        ("R 10", 80, 140, "Guests stay free."),
        ("R 7", 182, 137, "2"),
        ("R 8", 80, 760, "2 Inserted later."),
    ];
    let page = page.map(|(font, x, y, text)| set(font, x, y, text)).concat();
    assert!(
        words("a.pdf", pdf(&[page], ""))
            .0
            .ends_with("The quay is open to all. Guests stay free. Inserted later.")
    );
}

#[test]
fn a_table_keeps_its_caption_header_and_spans_in_xml_too() {
    let html = "<table><caption>Caps</caption><tr><th>Zone</th><th>Item</th><th>Cap</th></tr>\
        <tr><td rowspan='2'>North</td><td>A|B</td><td>35</td></tr><tr><td colspan='2'>None</td></tr></table>";
    let formex = "<TBL><TITLE><TI>Caps</TI></TITLE><CORPUS><ROW TYPE='HEADER'><CELL COL='1'>Zone</CELL><CELL COL='2'>Item</CELL><CELL COL='3'>Cap</CELL></ROW>\
        <ROW><CELL COL='1' ROWSPAN='2'>North</CELL><CELL COL='2'>A|B</CELL><CELL COL='3'>35</CELL></ROW><ROW><CELL COL='2' COLSPAN='2'>None</CELL></ROW></CORPUS></TBL>";
    let [akn, uslm, clml, _] = laws(html);
    let files = [
        ("a.html", html.into()),
        ("a.xml", akn),
        ("a.xml", uslm),
        ("a.xml", clml),
        ("a.xml", laws(formex)[3].clone()),
    ];
    for (name, text) in files {
        let content = edition(name, &text).unwrap().paragraphs.remove(0).content;
        let mut table: Value =
            content.data.as_ref().unwrap_or_else(|| panic!("{text}"))["tables"][0].clone();
        table["lines"].take();
        let rows = [["North", "A|B", "35"], ["North", "None", "None"]];
        let spans = [[1, 0, 2, 1], [2, 1, 1, 2]];
        assert_eq!(
            table,
            json!({"caption": "Caps", "header": [["Zone", "Item", "Cap"]], "rows": rows, "spans": spans, "lines": null}),
            "{text}"
        );
        assert!(
            content.text.as_ref().unwrap().ends_with("North | A|B | 35\n| None"),
            "{content:?}"
        );
        assert!(
            content.says_the_same(&crate::Content::text(content.text.clone().unwrap())),
            "a table is layout"
        );
    }
}
