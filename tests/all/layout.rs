//! The shape of the repository: imports go downward, and the docs' links lead somewhere.

use std::path::{Path, PathBuf};

/// Lowest first. A module may import only from earlier rows.
const ROWS: [&[&str]; 8] = [
    &["model"],
    &["store", "ingest", "rules", "llm"],
    &["search"],
    &["inquiry"],
    &["decide"],
    &["audit"],
    &["shapes", "ops"],
    &["front", "fuzzing"],
];

fn files(dir: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = crate::support::files(dir);
    files.retain(|path| path.extension().is_some_and(|it| it == extension));
    files
}

/// The first name of each path that follows `crate::`, in a group or alone.
fn imported(code: &str) -> Vec<String> {
    let name = |text: &str| {
        text.trim_start().chars().take_while(|ch| ch.is_alphanumeric() || *ch == '_').collect()
    };
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        names.push(name(rest));
        let mut depth = 0;
        for (at, ch) in rest.char_indices() {
            depth += i32::from(ch == '{') - i32::from(ch == '}');
            match (depth, ch) {
                (..=0, _) => break,
                (1, '{' | ',') => names.push(name(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    names
}

#[test]
fn modules_import_only_from_rows_below_their_own() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let row = |module: &str| ROWS.iter().position(|row| row.contains(&module));
    let mut upward = Vec::new();
    for file in files(&src, "rs") {
        let path = file.strip_prefix(&src).unwrap().to_str().unwrap().replace('\\', "/");
        let Some((module, _)) = path.split_once('/').filter(|_| !path.contains("test")) else {
            continue;
        };
        let own = row(module).unwrap_or_else(|| panic!("{module} has no row"));
        let code = std::fs::read_to_string(&file).unwrap();
        for other in imported(code.split("#[cfg(test)]\nmod tests {").next().unwrap()) {
            // The front ends start one another: the command line serves, and Python has a script.
            let front = own == ROWS.len() - 1;
            if other != module && row(&other).is_some_and(|row| row >= own) && !front {
                upward.push(format!("{path} imports {other}"));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn links_in_the_docs_lead_to_files() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = [
        files(&root.join("docs"), "md"),
        files(&root.join("formats"), "md"),
        vec![root.join("README.md")],
    ];
    let mut broken = Vec::new();
    for page in pages.concat() {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        let local = targets.filter(|target| !target.is_empty() && !target.contains("://"));
        broken
            .extend(local.map(|target| page.with_file_name(target)).filter(|path| !path.exists()));
    }
    assert_eq!(broken, Vec::<PathBuf>::new());
}
