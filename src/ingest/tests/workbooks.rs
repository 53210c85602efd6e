use std::io::Write;

use super::*;
use crate::ingest::archive::zipped;

/// A workbook. In a line, `|` parts cells, `=` marks a number, `@` a date's serial number, and
/// `<` the rest of a cell's own markup. Styles 2 to 4 are struck, `0.00` and `"A-"000`.
pub fn workbook(sheets: &[(&str, &str)], merged: &str) -> Vec<u8> {
    let cell = |row: usize, (text, column): (&str, char)| match text.split_at_checked(1) {
        None if text.is_empty() => String::new(),
        Some(("=", number)) => format!("<c r='{column}{row}'><v>{number}</v></c>"),
        Some(("<", rest)) => format!("<c r='{column}{row}' {rest}</c>"),
        Some(("@", serial)) => format!("<c r='{column}{row}' s='1'><v>{serial}</v></c>"),
        _ => format!("<c r='{column}{row}' t='inlineStr'><is><t>{text}</t></is></c>"),
    };
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut entries, mut listed, mut related) = (Vec::new(), String::new(), String::new());
    for (index, (name, text)) in sheets.iter().enumerate() {
        let row = |(line, row): (&str, usize)| {
            let cells: String = line.split('|').zip('B'..).map(|it| cell(row, it)).collect();
            format!("<row r='{row}' hidden='{}'>{cells}</row>", line.contains("hidden"))
        };
        let rows: String = text.lines().zip(1..).map(row).collect();
        let xml = format!("<worksheet><sheetData>{rows}</sheetData>{merged}</worksheet>");
        entries.push((format!("xl/worksheets/{index}.xml"), xml));
        listed += &format!("<sheet name='{name}' sheetId='{index}' r:id='r{index}'/>");
        related += &format!(
            "<Relationship Id='r{index}' Type='{kind}/worksheet' Target='worksheets/{index}.xml'/>"
        );
    }
    let root =
        format!("<Relationship Id='r' Type='{kind}/officeDocument' Target='xl/workbook.xml'/>");
    let formats = "<numFmts><numFmt numFmtId='164' formatCode='&quot;A-&quot;000'/></numFmts>\
        <fonts><font/><font><strike/></font></fonts><cellXfs><xf numFmtId='0'/><xf numFmtId='14'/>\
        <xf fontId='1'/><xf numFmtId='2'/><xf numFmtId='164'/></cellXfs>";
    let fixed = [
        ("_rels/.rels", format!("<Relationships>{root}</Relationships>")),
        (
            "xl/workbook.xml",
            format!("<workbook xmlns:r='{kind}'><sheets>{listed}</sheets></workbook>"),
        ),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{related}</Relationships>")),
        ("xl/styles.xml", format!("<styleSheet>{formats}</styleSheet>")),
    ];
    entries.extend(fixed.map(|(name, xml)| (name.to_string(), xml)));
    zipped(&entries.iter().map(|(name, xml)| (&**name, &**xml)).collect::<Vec<_>>())
}

#[test]
fn a_workbook_gives_the_rows_of_a_clean_file() {
    let sheet = "Limits\n\nAddress|Valid from|Valid to|Labels|Rate\n\
        A|@46035|@46203|hr|=0.30000000000000004\nB|@46035.5|||=1.125";
    let merged = "<mergeCells><mergeCell ref='E4:E5'/></mergeCells>";
    let clean = "address,valid_from,valid_to,labels,rate\n\
        A,2026-01-13,2026-06-30,hr,0.3\nB,2026-01-13T12:00:00Z,,hr,1.125";
    let book = workbook(&[("Notes", "Read me"), ("Limits", sheet)], merged);
    assert_eq!(rows(book).unwrap(), rows(clean).unwrap());
}

#[test]
fn two_tables_need_the_flag() {
    let book = workbook(&[("Old", "id|text\n=1|a"), ("New", "id|text\n=2|b")], "");
    assert_refused(edition("book", &book), &["\"Old\", \"New\"", "--sheet"]);
    let options = Options { sheet: Some("new".into()), ..Options::default() };
    let document = with_file("book", &book, |path| read_edition(&[path], &options));
    assert_eq!(outline(&document.unwrap()), [">2 b"]);
}

#[test]
fn a_workbook_cut_short_is_called_damaged() {
    let book = workbook(&[("Rules", "id|text\n=1|a")], "");
    assert_refused(edition("book.xlsx", &book[..60]), &["book.xlsx", "cut short"]);
}

#[test]
fn gzip_is_unpacked_within_the_limit() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packed.write_all(format!("id,text\n1,a{}", "\n".repeat(2000)).as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    assert_eq!(outline(&edition("t.csv.gz", &packed).unwrap()), [">1 a"]);
    assert_refused(with_file("t.gz", packed, |path| files::read_bytes(&path, 1000)), &["limit"]);
}
