//! Large files of rows, as JSON Lines or CSV, read a piece at a time while the store takes them in.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
};

use super::{
    Format,
    decode::decode,
    files::{extension, unreadable},
    options::Options,
    rows::{self, TableRows},
    table::{
        Parts, Survey,
        kind::{is_plan, row_keys},
    },
};
use crate::model::{Error, Result, Row, RowStream};

const MIN_STREAMED_BYTES: u64 = if cfg!(test) { 1 << 10 } else { 16 << 20 };
const PIECE_BYTES: usize = if cfg!(test) { 1 << 8 } else { 256 << 10 };
const MAX_ROW_BYTES: usize = 256 << 20;
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// How many parsed pieces may wait for the store.
const PIECES_AHEAD: usize = 16;

/// Whether a file may be cut before this byte.
type Cut = fn(&[u8], usize) -> bool;

/// Nowhere else in JSON does `}` end one line and `{` start the next.
const BETWEEN_OBJECTS: Cut =
    |text, at| text[at - 1..=at] == *b"\n{" && text[..at].trim_ascii_end().ends_with(b"}");
const BETWEEN_LINES: Cut = |text, at| text[at - 1] == b'\n';

struct Pieces {
    file: File,
    cut: Cut,
    rest: Vec<u8>,
}

impl Pieces {
    fn open(path: &Path, cut: Cut) -> Result<Self> {
        Ok(Self { file: File::open(path).map_err(unreadable)?, cut, rest: Vec::new() })
    }

    /// An encoding is judged from the whole of a file.
    fn are_utf8(mut self) -> Result<bool> {
        while let Some(piece) = self.next()? {
            if str::from_utf8(&piece).is_err() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let mut piece = std::mem::take(&mut self.rest);
        while piece.len() <= MAX_ROW_BYTES {
            let (searched, more) = (piece.len().max(1), piece.len().max(PIECE_BYTES));
            piece.reserve(more);
            if (&mut self.file).take(more as u64).read_to_end(&mut piece).map_err(unreadable)? == 0
            {
                return Ok(Some(piece).filter(|piece| !piece.is_empty()));
            }
            if let Some(cut) = (searched..piece.len()).rfind(|at| (self.cut)(&piece, *at)) {
                self.rest = piece.split_off(cut);
                return Ok(Some(piece));
            }
        }
        Err(Error::input(format!("a row is longer than {} MiB", MAX_ROW_BYTES >> 20)))
    }
}

/// The rows of a file and their warnings, if it is large, and JSON Lines or CSV in UTF-8. Any other
/// is read whole.
pub fn stream_rows(path: &Path, options: &Options) -> Result<Option<(RowStream, Vec<String>)>> {
    if !path.metadata().is_ok_and(|it| it.is_file() && it.len() >= MIN_STREAMED_BYTES) {
        return Ok(None);
    }
    let json =
        options.format.is_none_or(|it| it == Format::Json).then(|| json_lines(path, options));
    let separator = match (json.flatten(), options.format, &*extension(path)) {
        (Some(stream), ..) => return Ok(Some((stream, Vec::new()))),
        (_, Some(Format::Tsv), _) => Some(b'\t'),
        (_, Some(Format::Csv), _) | (_, None, "csv" | "tsv" | "txt") => None,
        _ => return Ok(None),
    };
    delimited(path, separator, options).map_err(|error| error.at(path.display()))
}

/// A column is typed by all its cells, so the file is read through before its first row is given.
fn delimited(
    path: &Path,
    separator: Option<u8>,
    options: &Options,
) -> Result<Option<(RowStream, Vec<String>)>> {
    let options = Options { id_column: None, ..options.clone() };
    let open = move |path: &Path, options: &Options| {
        let mut pieces = Pieces::open(path, BETWEEN_LINES)?;
        Parts::open(move || pieces.next()?.map(decode).transpose(), separator, options)
    };
    // A file with no header near its top would be searched at length for the end of its first line.
    if !head(path, MAX_HEADER_BYTES).is_some_and(|head| head.contains(&b'\n')) {
        return Ok(None);
    }
    let is_utf8 = Pieces::open(path, BETWEEN_LINES)?.are_utf8().unwrap_or(false);
    let parts = is_utf8.then(|| open(path, &options).ok()).flatten();
    let Some(parts) =
        parts.filter(|it| it.table.column("address").is_some() && !is_plan(&it.table))
    else {
        return Ok(None);
    };
    let mut survey =
        Survey::new(&parts.table, &rows::extra_columns(&parts.table), options.date_order);
    let mut lines = 0;
    let totals = parts.read(|table| {
        survey.add(table);
        lines += table.lines.len();
        Ok(true)
    })?;
    if lines == 0 {
        return Ok(None);
    }
    let (typings, file) = (survey.typings(), path.display().to_string());
    let has_extras = !typings.is_empty();
    let read = move |path: &Path, options: &Options, send: Outlet| {
        let parts = open(path, options)?;
        let mut reader = TableRows::new(&parts.table, typings.clone())?;
        parts
            .read(|table| Ok(send(reader.read(table, &path.display().to_string(), options)?)))?;
        Ok(reader.warnings())
    };
    let others = if has_extras { read(path, &options, &mut |_| true)? } else { Vec::new() };
    let warnings = totals.into_iter().chain(others).map(|it| format!("{file}: {it}")).collect();
    Ok(Some((
        ahead(path, &options, move |path, options, send| read(path, options, send).map(drop)),
        warnings,
    )))
}

fn head(path: &Path, bytes: u64) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path).ok()?.take(bytes).read_to_end(&mut head).ok()?;
    Some(head)
}

fn json_lines(path: &Path, options: &Options) -> Option<RowStream> {
    // Any other kind of file would be searched at length for the end of its first row.
    let head = head(path, 4096)?;
    if !head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&head).trim_ascii_start().starts_with(b"{") {
        return None;
    }
    let mut pieces = Pieces::open(path, BETWEEN_OBJECTS).ok()?;
    let first = decode(pieces.next().ok()??).ok()?;
    if !first.trim_start().starts_with('{') || row_keys(&first) != Some(2) {
        return None;
    }
    let is_utf8 = Pieces::open(path, BETWEEN_OBJECTS).and_then(Pieces::are_utf8).ok()?;
    is_utf8.then(|| ahead(path, options, parse))
}

/// Takes some rows, and says whether more are wanted.
type Outlet<'a> = &'a mut dyn FnMut(Vec<Row>) -> bool;

/// The rows that `parse` gives, read on another thread while the store takes those before them.
fn ahead(
    path: &Path,
    options: &Options,
    parse: impl Fn(&Path, &Options, Outlet) -> Result<()> + Send + Sync + 'static,
) -> RowStream {
    let (path, options) = (PathBuf::from(path), options.clone());
    RowStream::new(move |sink| {
        let ((sender, parsed), (give_back, used)) =
            (mpsc::sync_channel(PIECES_AHEAD), mpsc::channel());
        thread::scope(|scope| {
            let (path, options, parse) = (&path, &options, &parse);
            scope.spawn(move || {
                let outcome = parse(path, options, &mut |rows| {
                    // Memory is freed far more quickly by the thread that took it.
                    used.try_iter().for_each(drop::<Vec<Row>>);
                    // This fails once the store has refused a row, and there is no more to do.
                    sender.send(Ok(rows)).is_ok()
                });
                if let Err(error) = outcome {
                    _ = sender.send(Err(error.at(path.display())));
                }
            });
            for rows in parsed {
                let mut rows: Vec<Row> = rows?;
                rows.iter_mut().try_for_each(&mut *sink)?;
                _ = give_back.send(rows);
            }
            Ok(())
        })
    })
}

fn parse(path: &Path, options: &Options, send: Outlet) -> Result<()> {
    let (mut pieces, file, mut line) =
        (Pieces::open(path, BETWEEN_OBJECTS)?, path.display().to_string(), 1);
    while let Some(piece) = pieces.next()? {
        let text = decode(piece).map_err(|error| error.at(format!("the part from line {line}")))?;
        if !send(rows::from_json_at(&text, (&file, line), options)?) {
            break;
        }
        line += text.bytes().filter(|byte| *byte == b'\n').count();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::read_rows;

    type RowsAndWarnings = (Vec<Row>, Vec<String>);

    /// What streaming gives, and what reading the whole file does.
    fn both(text: &str) -> [std::result::Result<RowsAndWarnings, String>; 2] {
        let file =
            tempfile::NamedTempFile::with_suffix(if text.contains('{') { "" } else { ".csv" });
        let (file, options) = (file.unwrap(), Options::default());
        std::fs::write(&file, text).unwrap();
        let streamed = stream_rows(file.path(), &options).and_then(|found| {
            let ((stream, warnings), mut rows) = (found.unwrap(), Vec::new());
            stream.read(&mut |row| {
                rows.push(row.clone());
                Ok(())
            })?;
            Ok((rows, warnings))
        });
        [streamed, read_rows(file.path(), &options).map(|it| (it.rows, it.warnings))]
            .map(|it| it.map_err(|e| e.to_string()))
    }

    #[test]
    fn a_streamed_table_is_typed_by_all_its_cells() {
        let line = |at: usize| match at {
            40 => "Address;Valid from;Text;Rate;Code\n\n".into(),
            150 => "a#150;2020-01-01;x;n/a;007\n".into(),
            160 => "a#160;2020-01-01;x;1.5;1\n".into(),
            _ if at.is_multiple_of(9) => format!(
                "a#{at};2020-01-01;\"one;\n{}\n\"\"two\"\"\";1,250;{at}\n",
                "long ".repeat(at * 2)
            ),
            _ => format!("é#{at};2020-01-01;plain;{at};{at}\n"),
        };
        let text = format!("Rates\n\n{}{}", line(40), String::from_iter((0..170).map(line)));
        for saved in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let [streamed, whole] = both(&saved);
            assert_eq!(streamed, whole);
            let (rows, warnings) = streamed.unwrap();
            assert_eq!((rows.len(), warnings.len()), (169, 1));
            let data = rows[0].content.as_ref().unwrap().data.as_ref().unwrap();
            assert_eq!(data.to_string(), r#"{"rate":1250,"code":"0"}"#);
        }
        for (good, bad) in
            [("#151;2020-01", "#151;2020-13"), ("#166;2020-01-01;", "#166;2020-01-01;\"")]
        {
            let [streamed, whole] = both(&text.replace(good, bad));
            assert_eq!(streamed.unwrap_err(), whole.unwrap_err());
        }
    }

    #[test]
    fn a_stream_gives_the_rows_lines_and_errors_of_the_whole_file() {
        let row = |at: usize| match at % 7 {
            0 => format!(
                "{{\n\"address\": \"a#{at}\", \"valid_from\": \"2020-01-01\",\n\"data\": [{{}},\n{{}}]}}\n\n"
            ),
            _ => format!(
                "{{\"address\": \"é#{at}\", \"valid_from\": \"2020-01-01\", \"text\": \"{}\"}}\n",
                "x".repeat(at * 9)
            ),
        };
        let text = String::from_iter((0..60).map(row));
        for saved in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let [streamed, whole] = both(&saved);
            assert_eq!((streamed.as_ref().unwrap().0.len(), &streamed), (60, &whole));
        }
        for (good, bad) in [("#50\", \"valid_from", "#50\", \"valid_form"), ("#40\",", "#40\"")] {
            let [streamed, whole] = both(&text.replace(good, bad));
            assert_eq!(streamed.unwrap_err(), whole.unwrap_err());
        }
    }
}
