//! Large files of JSON Lines rows, read a piece at a time while the store takes them in.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
};

use super::{
    Format, decode::decode, files::unreadable, options::Options, rows, table::kind::row_keys,
};
use crate::model::{Error, Result, Row, RowStream};

const MIN_STREAMED_BYTES: u64 = if cfg!(test) { 1 << 10 } else { 16 << 20 };
const PIECE_BYTES: usize = if cfg!(test) { 1 << 8 } else { 256 << 10 };
const MAX_ROW_BYTES: usize = 256 << 20;
/// How many parsed pieces may wait for the store.
const PIECES_AHEAD: usize = 16;

/// Cuts a file between two rows. Nowhere else in JSON does `}` end one line and `{` start the next.
struct Pieces {
    file: File,
    rest: Vec<u8>,
}

impl Pieces {
    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { file: File::open(path)?, rest: Vec::new() })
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
            let starts_row = |at: &usize| {
                piece[at - 1..=*at] == *b"\n{" && piece[..*at].trim_ascii_end().ends_with(b"}")
            };
            if let Some(cut) = (searched..piece.len()).rfind(starts_row) {
                self.rest = piece.split_off(cut);
                return Ok(Some(piece));
            }
        }
        Err(Error::input(format!("a row is longer than {} MiB", MAX_ROW_BYTES >> 20)))
    }
}

/// The rows of a file, if it is large, and JSON Lines in UTF-8. Any other is read whole.
pub fn stream_rows(path: &Path, options: &Options) -> Option<RowStream> {
    let about = path.metadata().ok()?;
    if !about.is_file()
        || about.len() < MIN_STREAMED_BYTES
        || options.format.is_some_and(|it| it != Format::Json)
    {
        return None;
    }
    // Any other kind of file would be searched at length for the end of its first row.
    let mut head = Vec::new();
    File::open(path).ok()?.take(4096).read_to_end(&mut head).ok()?;
    if !head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&head).trim_ascii_start().starts_with(b"{") {
        return None;
    }
    let mut pieces = Pieces::open(path).ok()?;
    let first = decode(pieces.next().ok()??).ok()?;
    if !first.trim_start().starts_with('{') || row_keys(&first) != Some(2) {
        return None;
    }
    // An encoding is judged from the whole of a file.
    let mut pieces = Pieces::open(path).ok()?;
    while let Some(piece) = pieces.next().ok()? {
        str::from_utf8(&piece).ok()?;
    }
    let (path, options) = (PathBuf::from(path), options.clone());
    Some(RowStream::new(move |sink| {
        let ((sender, parsed), (give_back, used)) =
            (mpsc::sync_channel(PIECES_AHEAD), mpsc::channel());
        thread::scope(|scope| {
            let (path, options) = (&path, &options);
            scope.spawn(move || {
                let outcome = parse(path, options, |rows| {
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
    }))
}

fn parse(path: &Path, options: &Options, mut send: impl FnMut(Vec<Row>) -> bool) -> Result<()> {
    let (mut pieces, file, mut line) =
        (Pieces::open(path).map_err(unreadable)?, path.display().to_string(), 1);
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

    /// What streaming gives, and what reading the whole file does.
    fn both(text: &str) -> [std::result::Result<Vec<Row>, String>; 2] {
        let (file, options) = (tempfile::NamedTempFile::new().unwrap(), Options::default());
        std::fs::write(&file, text).unwrap();
        let mut rows = Vec::new();
        let stream = stream_rows(file.path(), &options).unwrap();
        let streamed = stream
            .read(&mut |row| {
                rows.push(row.clone());
                Ok(())
            })
            .map(|()| rows);
        [streamed, read_rows(file.path(), &options).map(|it| it.rows)]
            .map(|it| it.map_err(|e| e.to_string()))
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
            assert_eq!((streamed.as_ref().unwrap().len(), &streamed), (60, &whole));
        }
        for (good, bad) in [("#50\", \"valid_from", "#50\", \"valid_form"), ("#40\",", "#40\"")] {
            let [streamed, whole] = both(&text.replace(good, bad));
            assert_eq!(streamed.unwrap_err(), whole.unwrap_err());
        }
    }
}
