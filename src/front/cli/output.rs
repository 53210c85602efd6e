//! What a command answers, and how that reaches the terminal and the exit code.

use std::io::{self, IsTerminal, Write};

use serde_json::{Value, json};

use super::style;
use crate::model::{ErrorKind, Result};

/// One answer in both its forms. Only one is printed.
pub struct Reply {
    /// Any `warnings` in it are told on standard error too.
    pub json: Value,
    pub text: String,
    code: u8,
}

impl Reply {
    /// An answer that exits 0.
    pub fn new(reply: impl serde::Serialize, text: impl Into<String>) -> Self {
        Self { json: json!(reply), text: text.into(), code: 0 }
    }

    /// An answer that is JSON for people too.
    pub fn document(document: impl serde::Serialize) -> Self {
        Self::new(&document, format!("{:#}", json!(document)))
    }

    /// For a command that has printed its answer already.
    pub fn told() -> Self {
        Self::new(Value::Null, "")
    }

    /// Exits 1 unless `yes`.
    pub fn yes_if(mut self, yes: bool) -> Self {
        self.code = u8::from(!yes);
        self
    }

    /// Exits 3 if `damaged`.
    pub fn damaged_if(mut self, damaged: bool) -> Self {
        self.code = if damaged { 3 } else { self.code };
        self
    }
}

pub fn finish(reply: Result<Reply>, as_json: bool) -> u8 {
    let reply = reply.unwrap_or_else(|error| {
        let (cause, hint) = error.for_command_line();
        tell(&format!("{} {cause}", style::red("error:")));
        hint.into_iter().for_each(|hint| tell(&format!("{} {hint}", style::bold("hint:"))));
        let json = json!({"ok": false, "error": cause, "hint": hint, "failures": [cause]});
        let code = if error.kind() == ErrorKind::Input { 2 } else { 3 };
        Reply { code, ..Reply::new(json, "") }
    });
    warn(&reply);
    let printed = match as_json {
        true if reply.code == 2 || reply.json.is_null() => Ok(()),
        true => writeln!(io::stdout().lock(), "{:#}", reply.json),
        false => say(&reply.text),
    };
    match printed {
        // A reader that has seen enough, such as `head`, is no failure.
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            tell(&format!("{} cannot write the output: {cause}", style::red("error:")));
            3
        }
        _ => reply.code,
    }
}

/// Tells a reply's warnings on standard error.
pub fn warn(reply: &Reply) {
    for warning in reply.json["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str)
    {
        tell(&format!("{} {warning}", style::yellow("warning:")));
    }
}

fn write(mut out: impl Write + IsTerminal, text: &str) -> io::Result<()> {
    let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let text = style::render(text.trim_end_matches('\n'), out.is_terminal() && !plain);
    if text.is_empty() { Ok(()) } else { out.write_all((text + "\n").as_bytes()) }
}

/// Prints lines for people on standard output.
pub fn say(text: &str) -> io::Result<()> {
    write(io::stdout().lock(), text)
}

/// Prints lines on standard error, where a failure has nowhere left to be told.
fn tell(text: &str) {
    let _ = write(io::stderr().lock(), text);
}
