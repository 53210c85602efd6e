use super::*;
use crate::ingest::archive::zipped;

/// Tests leave out the `w:` prefix, which the reader does not look at.
fn file(body: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let mut all = vec![("document", format!("<body>{body}</body>"))];
    all.extend(parts.iter().map(|(name, xml)| (*name, xml.to_string())));
    let all: Vec<_> = all
        .iter()
        .map(|(name, xml)| (format!("word/{name}.xml"), format!("<{name}>{xml}</{name}>")))
        .collect();
    zipped(&all.iter().map(|(name, xml)| (name.as_str(), xml.as_str())).collect::<Vec<_>>())
}

fn read(body: &str, parts: &[(&str, &str)]) -> Vec<Block> {
    blocks(&file(body, parts), &mut Vec::new()).unwrap()
}

fn run(text: &str) -> String {
    format!("<r><t>{text}</t></r>")
}

fn with(properties: &str, text: &str) -> String {
    format!("<p><pPr>{properties}</pPr>{}</p>", run(text))
}

fn styled(style: &str, text: &str) -> String {
    with(&format!("<pStyle val='{style}'/>"), text)
}

fn level(at: u8, format: &str, pattern: &str, more: &str) -> String {
    format!(
        "<lvl ilvl='{at}'><start val='1'/><numFmt val='{format}'/>{more}\
         <lvlText val='{pattern}'/></lvl>"
    )
}

fn field(code: &str, result: &str) -> String {
    let mark = |kind| format!("<r><fldChar fldCharType='{kind}'/></r>");
    let (begin, separate, end) = (mark("begin"), mark("separate"), mark("end"));
    format!("{begin}<r><instrText>{code}</instrText></r>{separate}{result}{end}")
}

fn text(text: &str) -> Block {
    Block::Text(text.into())
}

fn heading(level: u8, text: &str) -> Block {
    Block::Heading { level, text: text.into() }
}

fn row(cells: &[&str], header: bool) -> Block {
    Block::Row { cells: cells.iter().map(|cell| cell.to_string()).collect(), header }
}

/// The markers of paragraphs given as list and level.
fn markers(numbering: &str, items: &[(u8, u8)]) -> String {
    let item = |(list, at): &(u8, u8)| {
        with(&format!("<numPr><ilvl val='{at}'/><numId val='{list}'/></numPr>"), "x")
    };
    let styles = "<style styleId='L'><pPr><numPr><numId val='1'/></numPr></pPr></style>";
    let body: String = items.iter().map(item).collect();
    let blocks = read(&body, &[("numbering", numbering), ("styles", styles)]);
    table::text(&blocks).replace(" x", "").replace('\n', " ")
}

fn one_list(levels: &[String]) -> String {
    format!(
        "<abstractNum abstractNumId='7'>{}</abstractNum>\
         <num numId='1'><abstractNumId val='7'/></num>",
        levels.concat()
    )
}

#[test]
fn lists_count_restart_and_override() {
    let numbering = one_list(&[
        level(0, "upperRoman", "Article %1", ""),
        level(1, "decimal", "%1.%2", "<isLgl/>"),
        level(2, "lowerLetter", "(%3)", ""),
        level(3, "decimal", "R%4", "<lvlRestart val='0'/>"),
        level(4, "bullet", "o", ""),
    ]) + "<num numId='2'><abstractNumId val='7'/></num>\
          <num numId='3'><abstractNumId val='7'/>\
            <lvlOverride ilvl='0'><startOverride val='9'/></lvlOverride></num>\
          <abstractNum abstractNumId='8'><numStyleLink val='L'/></abstractNum>\
          <num numId='4'><abstractNumId val='8'/></num>";
    assert_eq!(
        markers(&numbering, &[(1, 0), (1, 1), (1, 2), (1, 3), (1, 2), (1, 1), (1, 2), (1, 3)]),
        "Article I 1.1 (a) R1 (b) 1.2 (a) R2"
    );
    assert_eq!(
        markers(&numbering, &[(1, 0), (2, 0), (0, 0), (3, 0), (3, 0), (4, 1), (1, 4)]),
        "Article I Article II x Article IX Article X 10.1 x"
    );
}

#[test]
fn styles_give_headings_and_numbers_in_any_language() {
    let styles = "<style styleId='berschrift1'><name val='heading 1'/>\
            <pPr><numPr><numId val='1'/></numPr></pPr></style>\
        <style styleId='Klausel'><basedOn val='berschrift1'/><pPr><outlineLvl val='1'/></pPr></style>\
        <style styleId='Eigen'><basedOn val='Klausel'/></style>\
        <style styleId='Kreis'><basedOn val='Kreis'/></style>\
        <style styleId='Verzeichnis1'><name val='toc 1'/></style>";
    let numbering = one_list(&[
        level(0, "decimal", "§ %1", ""),
        level(1, "decimal", "%1.%2", "<pStyle val='Klausel'/>"),
    ]);
    let body = [
        styled("Verzeichnis1", "§ 1 Zweck 3"),
        styled("berschrift1", "Zweck"),
        styled("Eigen", "Umfang"),
        styled("Kreis", "Text"),
    ];
    assert_eq!(
        read(&body.concat(), &[("styles", styles), ("numbering", &numbering)]),
        [heading(1, "§ 1 Zweck"), heading(2, "1.1 Umfang"), text("Text")]
    );
}

#[test]
fn tracked_changes_are_accepted() {
    let listed = "<numPr><numId val='1'/></numPr>";
    let body = format!(
        "<p><pPr>{listed}<rPr><del/></rPr></pPr><del><r><delText>Gone.</delText></r></del></p>\
         <p><pPr>{listed}<rPr><del/></rPr></pPr>{}</p>\
         <p><pPr>{listed}</pPr><moveFrom>{}</moveFrom><ins>{}</ins></p>",
        run("Pay within "),
        run("30"),
        run("14 days.")
    );
    let numbering = one_list(&[level(0, "decimal", "%1.", "")]);
    assert_eq!(table::text(&read(&body, &[("numbering", &numbering)])), "1. Pay within 14 days.");
}

#[test]
fn fields_notes_and_text_boxes_show_their_words_once() {
    let text_box = format!("<txbxContent>{}</txbxContent>", with("", "Boxed."));
    let body = format!(
        "<p>{}</p><sdt><sdtContent><p><hyperlink>{}</hyperlink>{}\
         <r><tab/><t>e</t><noBreakHyphen/><t>ma</t><softHyphen/><t>il</t><br/>\
           <sym font='Symbol' char='F0B3'/><footnoteReference id='2'/></r>\
         <r><rPr><vanish/></rPr><t>secret</t></r>\
         <r><AlternateContent><Choice><drawing>{text_box}</drawing></Choice>\
           <Fallback><pict>{text_box}</pict></Fallback></AlternateContent></r></p></sdtContent></sdt>",
        field(" TOC \\o ", &format!("{}</p><p>{}", run("Scope"), field("PAGEREF a", &run("3")))),
        run("See "),
        field("REF a", &run("4.2")),
    );
    let notes =
        format!("<footnote id='2'><p><r><footnoteRef/></r>{}</p></footnote>", run(" Note."));
    let mut warnings = Vec::new();
    assert_eq!(
        blocks(&file(&body, &[("footnotes", &notes)]), &mut warnings).unwrap(),
        [text("See 4.2 e-mail\n≥"), text("Boxed."), Block::Verbatim("Note.".into())]
    );
    assert_eq!(warnings, ["text formatted as hidden was left out"]);
}

#[test]
fn tables_merge_nest_and_frame() {
    let cell =
        |properties: &str, text| format!("<tc><tcPr>{properties}</tcPr>{}</tc>", with("", text));
    let plain = |text| cell("", text);
    let inner = format!("<tbl><tr>{}{}</tr></tbl>", plain("Paper"), plain("Shred"));
    let rows = [
        format!("<trPr><tblHeader/></trPr>{}{}", plain("No."), plain("Rule")),
        cell("<vMerge val='restart'/>", "1.1") + &plain("Lock up."),
        cell("<vMerge/>", "") + &plain("Every night."),
        format!("<trPr><del/></trPr>{}{}", plain("1.2"), plain("Gone.")),
        format!("{}<tc>{}{inner}</tc>", plain("1.3"), with("", "Destroy:")),
        cell("<gridSpan val='2'/>", "A remark."),
    ];
    assert_eq!(
        read(&format!("<tbl><tr>{}</tr></tbl>", rows.join("</tr><tr>")), &[]),
        [
            row(&["No.", "Rule"], true),
            row(&["1.1", "Lock up."], false),
            row(&[crate::ingest::cells::ABOVE, "Every night."], false),
            row(&["1.3", "Destroy:\nPaper | Shred"], false),
            text("A remark."),
        ]
    );
}

#[test]
fn bold_lines_are_headings_only_where_no_style_is() {
    let bold = "<p><r><rPr><b/></rPr><t>Travel</t></r></p>";
    assert_eq!(read(bold, &[]), [heading(1, "Travel")]);
    let both = styled("Heading2", "Costs") + bold;
    assert_eq!(read(&both, &[]), [heading(2, "Costs"), text("Travel")]);
}

#[test]
fn other_files_are_refused_by_name() {
    let refusal = |bytes: &[u8]| blocks(bytes, &mut Vec::new()).unwrap_err().to_string();
    assert!(refusal(COMPOUND_FILE).contains("(.doc)"));
    let stream = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes);
    assert!(refusal(&[COMPOUND_FILE, &stream.collect::<Vec<_>>()].concat()).contains("encrypted"));
    assert!(refusal(&zipped(&[("a.txt", "")])).contains("no Word document"));
    assert!(refusal(&file("<p>", &[])).starts_with("word/document.xml"));
    assert!(refusal(&file(&"<sdt>".repeat(100_000), &[])).starts_with("word/document.xml"));
}

#[test]
fn damage_is_refused_or_harmless() {
    let whole = file(&with("", "Keep records for six years."), &[]);
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 0xff;
        for bytes in [&whole[..at], &flipped] {
            if let Ok(blocks) = blocks(bytes, &mut Vec::new()) {
                assert_eq!(blocks, [text("Keep records for six years.")]);
            }
        }
    }
}

#[test]
fn fields_that_save_no_number_are_counted_and_pages_are_noted() {
    let counting = |code: &str, words: &str| {
        let mark = |kind| format!("<r><fldChar fldCharType='{kind}'/></r>");
        let code = format!("<r><instrText>{code}</instrText></r>");
        format!("<p>{}{code}{}{}</p>", mark("begin"), mark("end"), run(words))
    };
    let body = counting("AUTONUM", " Pay.")
        + &counting(r"LISTNUM \l 5", " now;")
        + &counting(r"LISTNUM \l 5", " here.")
        + &counting("AUTONUM", " Leave.").replacen("<p>", "<p><r><lastRenderedPageBreak/></r>", 1);
    let shown =
        [text("1. Pay."), text("(a) now;"), text("(b) here."), Block::Page(2), text("2. Leave.")];
    assert_eq!(read(&body, &[]), [&[Block::Page(1)], &shown[..]].concat());
}
