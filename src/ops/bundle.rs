//! A playbook's file as one text, which holds each playbook that it calls or includes.

use std::path::{Path, PathBuf};

use crate::{
    ingest::read_text,
    model::{Error, Result},
    rules::{EMBEDDED, files_named},
};

const MAX_DEPTH: usize = 8;
const MAX_BYTES: usize = 16 << 20;

pub fn bundled(path: &Path) -> Result<String> {
    within(path, &mut Vec::new())
}

fn within(path: &Path, callers: &mut Vec<PathBuf>) -> Result<String> {
    let mut text = read_text(path)?;
    let names = files_named(&text);
    if names.is_empty() {
        return Ok(text);
    }
    let fault = |cause: String| Err(Error::input(cause).at(path.display()));
    let own = path.canonicalize().unwrap_or_else(|_| path.into());
    if callers.contains(&own) {
        return fault("it uses itself".into());
    }
    if callers.len() >= MAX_DEPTH {
        return fault(format!("playbooks use each other more than {MAX_DEPTH} deep"));
    }
    callers.push(own);
    text += &format!("\n[{EMBEDDED}]\n");
    for name in names {
        let used = within(&path.with_file_name(&name), callers)
            .map_err(|error| error.at(path.display()))?;
        // JSON's strings are TOML's too, and unlike a library's choice of quotes they never change.
        let [name, used] = [name, used]
            .map(|it| serde_json::Value::from(it).to_string().replace('\u{7f}', "\\u007f"));
        text += &format!("{name} = {used}\n");
        if text.len() > MAX_BYTES {
            return fault("with the playbooks that it uses, it has more than 16 MiB".into());
        }
    }
    callers.pop();
    Ok(text)
}
