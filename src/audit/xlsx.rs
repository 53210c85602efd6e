//! A workbook of one sheet, with no formulas.

use std::io::{self, BufWriter, Cursor, Write};

const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";
/// Excel refuses a workbook with a longer cell.
const MAX_CELL_UNITS: usize = 32_767;
const MAX_DECIMALS: usize = 15;
/// The places in [`styles`]. Those of numbers follow, by their count of decimals.
const TEXT_STYLE: usize = 1;
const HEADER_STYLE: usize = 2;
const FIRST_NUMBER_STYLE: usize = 3;

/// A cell's text, and its count of decimals if it is a number.
pub type Cell<'a> = (&'a str, Option<usize>);

/// Each column starts with its header.
pub fn workbook(columns: &[Vec<Cell>]) -> io::Result<Vec<u8>> {
    let relation = |id, kind, target| {
        format!(r#"<Relationship Id="{id}" Type="{RELATION}/{kind}" Target="{target}"/>"#)
    };
    let relations = |all: String| {
        format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{all}</Relationships>"#)
    };
    let part = |name, kind| {
        format!(r#"<Override PartName="/xl/{name}.xml" ContentType="{TYPE}.{kind}+xml"/>"#)
    };
    let types = part("workbook", "sheet.main")
        + &part("worksheets/sheet1", "worksheet")
        + &part("styles", "styles");
    let defaults = concat!(
        r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>"#,
        r#"<Default Extension="xml" ContentType="application/xml"/>"#
    );
    let sheets = r#"<sheets><sheet name="Results" sheetId="1" r:id="rId1"/></sheets>"#;
    let parts = [
        (
            "[Content_Types].xml",
            format!(r#"<Types xmlns="{PACKAGE}/content-types">{defaults}{types}</Types>"#),
        ),
        ("_rels/.rels", relations(relation("rId1", "officeDocument", "xl/workbook.xml"))),
        (
            "xl/workbook.xml",
            format!(r#"<workbook xmlns="{MAIN}" xmlns:r="{RELATION}">{sheets}</workbook>"#),
        ),
        (
            "xl/_rels/workbook.xml.rels",
            relations(
                relation("rId1", "worksheet", "worksheets/sheet1.xml")
                    + &relation("rId2", "styles", "styles.xml"),
            ),
        ),
        ("xl/styles.xml", styles()),
    ];
    let options = zip::write::SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Deflated);
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        zip.start_file(name, options)?;
        zip.write_all(xml.as_bytes())?;
    }
    zip.start_file("xl/worksheets/sheet1.xml", options)?;
    sheet(BufWriter::new(&mut zip), columns)?;
    Ok(zip.finish()?.into_inner())
}

/// A number keeps its decimals, so that 325.40 is not shown as 325.4.
fn styles() -> String {
    const FIRST_OWN_FORMAT: usize = 164;
    const TEXT_FORMAT: usize = 49;
    let style = |format: usize, font: usize| {
        format!(
            r#"<xf numFmtId="{format}" fontId="{font}" fillId="0" borderId="0" applyNumberFormat="1" applyFont="1"/>"#
        )
    };
    let mut formats = String::new();
    let mut styles = style(0, 0) + &style(TEXT_FORMAT, 0) + &style(TEXT_FORMAT, 1);
    for decimals in 0..=MAX_DECIMALS {
        let id = FIRST_OWN_FORMAT + decimals;
        formats += &format!(r#"<numFmt numFmtId="{id}" formatCode="{:.decimals$}"/>"#, 0.0);
        styles += &style(id, 0);
    }
    let font = r#"<sz val="11"/><name val="Calibri"/>"#;
    let fill = |kind| format!(r#"<fill><patternFill patternType="{kind}"/></fill>"#);
    [
        format!(r#"<styleSheet xmlns="{MAIN}"><numFmts>{formats}</numFmts>"#),
        format!("<fonts><font>{font}</font><font><b/>{font}</font></fonts>"),
        format!("<fills>{}{}</fills><borders><border/></borders>", fill("none"), fill("gray125")),
        format!("<cellStyleXfs>{}</cellStyleXfs><cellXfs>{styles}</cellXfs>", style(0, 0)),
        r#"<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"#.into(),
    ]
    .concat()
}

fn sheet(mut out: impl Write, columns: &[Vec<Cell>]) -> io::Result<()> {
    write!(out, r#"<worksheet xmlns="{MAIN}"><sheetViews><sheetView workbookViewId="0">"#)?;
    write!(
        out,
        r#"<pane ySplit="1" topLeftCell="A2" state="frozen"/></sheetView></sheetViews><cols>"#
    )?;
    for (number, column) in (1..).zip(columns) {
        let widest = column.iter().map(|(text, _)| text.chars().count()).max().unwrap_or(0);
        write!(
            out,
            r#"<col min="{number}" max="{number}" width="{}" customWidth="1"/>"#,
            widest.clamp(6, 64) + 2
        )?;
    }
    write!(out, "</cols><sheetData>")?;
    for row in 0..columns.first().map_or(0, Vec::len) {
        write!(out, r#"<row r="{}">"#, row + 1)?;
        for (index, column) in columns.iter().enumerate() {
            let place = format!("{}{}", letters(index), row + 1);
            match column[row] {
                ("", _) => {}
                (number, Some(decimals)) => {
                    write!(
                        out,
                        r#"<c r="{place}" s="{}"><v>{number}</v></c>"#,
                        FIRST_NUMBER_STYLE + decimals
                    )?;
                }
                (text, None) => {
                    let style = if row == 0 { HEADER_STYLE } else { TEXT_STYLE };
                    write!(out, r#"<c r="{place}" s="{style}" t="inlineStr">"#)?;
                    write!(out, r#"<is><t xml:space="preserve">{}</t></is></c>"#, escaped(text))?;
                }
            }
        }
        write!(out, "</row>")?;
    }
    write!(out, "</sheetData></worksheet>")?;
    out.flush()
}

/// A for 0, Z for 25, AA for 26.
fn letters(index: usize) -> String {
    let last = char::from(b'A' + (index % 26) as u8);
    if index < 26 { last.into() } else { format!("{}{last}", letters(index / 26 - 1)) }
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    let mut units = 0;
    for (at, ch) in text.char_indices() {
        units += ch.len_utf16();
        if units >= MAX_CELL_UNITS {
            return out + "…";
        }
        match ch {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '\r' => out += "&#13;",
            '\n' | '\t' => out.push(ch),
            // XML cannot hold these. A workbook writes them as `_x0001_`, so text like that is escaped too.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => out += &format!("_x{:04X}_", u32::from(ch)),
            '_' if text[at..].starts_with("_x") && text.as_bytes().get(at + 6) == Some(&b'_') => {
                out += "_x005F_"
            }
            _ => out.push(ch),
        }
    }
    out
}
