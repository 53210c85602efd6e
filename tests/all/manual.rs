//! Runs the commands in the manual: each page in one shell, in a directory that holds only a copy
//! of `docs/examples`.
//!
//! A command must exit 0, or with the code in a closing comment such as `# exit 1`. A line that
//! starts with `#>` quotes part of the output of the command above it, with `…` for what varies.
#![cfg(unix)]

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use crate::support::{Sandbox, example, files};

/// A command that holds one of these words is only parsed, for the reason beside it.
const ONLY_PARSED: &[(&str, &str)] = &[
    ("serve", "it runs until it is stopped"),
    ("mcp", "it waits for a client"),
    ("embed", "it downloads a model"),
    ("--agent", "the example agent needs Python"),
    ("tax.jsonl", "it needs a publisher's files"),
    ("parameters#STD'", "it reads those files"),
];

/// Besides Knowable, only these are run. Builds, installers and HTTP clients have their own tests.
const PLAIN_PROGRAMS: &[&str] = &["cat", "cd", "cp", "echo", "export", "ls", "mkdir"];

/// A pipe or a `$(…)` would hide Knowable's exit code, so it is noted here.
const RUN: &str =
    r#"knowable() { "$BINARY" "$@"; code=$?; echo $code >>"$NOTES/$step.codes"; return $code; }"#;
/// The parser refuses an unknown command or flag before it reaches `--help`.
const PARSE: &str = r#"knowable() { "$BINARY" "$@" --help; }"#;

struct Step {
    line: usize,
    command: String,
    quoted: Vec<String>,
}

impl Step {
    fn calls_knowable(&self) -> bool {
        self.command.split(['|', '&', ';', '(']).any(|it| it.trim().starts_with("knowable "))
    }

    fn is_wanted(&self) -> bool {
        let program = self.command.split(' ').next().unwrap_or_default();
        self.calls_knowable() || PLAIN_PROGRAMS.contains(&program)
    }

    fn is_only_parsed(&self) -> bool {
        let mut words = self.command.split_whitespace().take_while(|word| *word != "#");
        words.any(|word| ONLY_PARSED.iter().any(|(sign, _)| word == *sign))
    }

    fn expected_code(&self) -> u32 {
        let comment = self.command.rsplit_once(" # ").map_or("", |(_, comment)| comment);
        let code = comment.split_once("exit ").and_then(|(_, rest)| rest.chars().next());
        code.and_then(|code| code.to_digit(10)).unwrap_or(0)
    }

    /// What is wrong with this step, given its output and the exit codes of its parts.
    fn fault(&self, output: &str, codes: &str) -> Option<String> {
        let Some(code) = codes.lines().map(|code| code.parse::<u32>().unwrap()).max() else {
            return Some("the shell stopped before it ended".into());
        };
        if self.is_only_parsed() {
            return (code != 0).then(|| "it does not parse".into());
        }
        if code != self.expected_code() {
            return Some(format!("it exits {code}"));
        }
        let missing = self.quoted.iter().find(|quote| !says(output, quote));
        missing.map(|quote| format!("it does not say {quote:?}"))
    }
}

/// Whether a line of `output` has the words of `quote`, however its columns are spaced.
fn says(output: &str, quote: &str) -> bool {
    let spaced = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    output.lines().map(spaced).any(|line| {
        let mut parts = quote.split('…').map(spaced);
        parts.try_fold(line.as_str(), |rest, part| Some(rest.split_once(&part)?.1)).is_some()
    })
}

fn steps(page: &str) -> Vec<Step> {
    let (mut steps, mut block) = (Vec::<Step>::new(), "");
    for (line, text) in (1..).zip(page.lines().map(str::trim)) {
        if let Some(language) = text.strip_prefix("```") {
            block = language;
            continue;
        }
        let text = match (block, text.strip_prefix("$ ")) {
            ("sh", _) => text,
            ("console", Some(command)) => command,
            _ => continue,
        };
        match (steps.last_mut(), text.strip_prefix("#>")) {
            (Some(last), Some(quote)) => last.quoted.push(quote.trim().into()),
            (Some(last), None) if last.command.ends_with('\\') => {
                last.command.pop();
                last.command += text;
            }
            _ => steps.push(Step { line, command: text.into(), quoted: Vec::new() }),
        }
    }
    steps.retain(Step::is_wanted);
    steps
}

/// Runs a page's commands in order, and describes the first that does not do as the page says.
fn follow(page: &str, binary: &Path) -> Option<String> {
    let steps = steps(page);
    if !steps.iter().any(Step::calls_knowable) {
        return None;
    }
    let (dir, notes) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let examples = PathBuf::from(example(""));
    for file in files(&examples) {
        let copy = dir.path().join("docs/examples").join(file.strip_prefix(&examples).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
    let script = steps.iter().map(|step @ Step { line, command, .. }| {
        let knowable = if step.is_only_parsed() { PARSE } else { RUN };
        format!(
            "step={line}; {knowable}\n{{ {command}\n}} >\"$NOTES/$step.output\" 2>&1\n\
             echo $? >>\"$NOTES/$step.codes\"\n"
        )
    });
    Command::new("sh")
        .args(["-c", &Vec::from_iter(script).concat()])
        .current_dir(dir.path())
        .envs([("BINARY", binary), ("NOTES", notes.path())])
        .env_remove("KNOWABLE_STORE")
        .env_remove("KNOWABLE_CONFIG")
        .output()
        .unwrap();
    steps.iter().find_map(|step @ Step { line, command, .. }| {
        let note = |kind| fs::read_to_string(notes.path().join(format!("{line}.{kind}")));
        let [output, codes] = ["output", "codes"].map(|kind| note(kind).unwrap_or_default());
        step.fault(&output, &codes).map(|fault| format!("{line}: {fault}\n$ {command}\n{output}"))
    })
}

fn binary() -> PathBuf {
    std::path::absolute(Sandbox::new().command(&[]).get_program()).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pages = files(&root.join("docs"));
    pages.retain(|path| path.extension().is_some_and(|it| it == "md"));
    pages.retain(|path| !path.starts_with(example("")));
    pages.push(root.join("README.md"));
    pages
}

#[test]
fn every_command_in_the_manual_does_as_its_page_says() {
    let (pages, binary) = (pages(), &binary());
    let faults: Vec<String> = thread::scope(|scope| {
        let readers = Vec::from_iter(pages.iter().map(|page| {
            scope.spawn(move || {
                let fault = follow(&fs::read_to_string(page).unwrap(), binary)?;
                Some(format!("{}:{fault}", page.display()))
            })
        }));
        readers.into_iter().filter_map(|reader| reader.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Tables and sentences give commands with placeholders, which cannot be run.
#[test]
fn every_flag_beside_a_command_in_the_prose_is_in_its_help() {
    fn flags(text: &str) -> impl Iterator<Item = &str> {
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '-');
        words.filter(|word| word.starts_with("--"))
    }
    let (sandbox, mut unknown) = (Sandbox::new(), Vec::new());
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose = text.split("```").step_by(2);
        for span in prose.flat_map(|prose| prose.split('`').skip(1).step_by(2)) {
            let words = span.trim_start_matches("knowable ").split_whitespace();
            let is_name = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase());
            let command = Vec::from_iter(words.take_while(is_name).take(2));
            if command.is_empty() || flags(span).next().is_none() {
                continue;
            }
            let help = sandbox.run(&[&command[..], &["--help"]].concat());
            // Other programs have flags too.
            let is_ours = help.code == 0 || span.starts_with("knowable ");
            if is_ours && !flags(span).all(|flag| flags(&help.stdout).any(|it| it == flag)) {
                unknown.push(format!("{}: {span}", page.display()));
            }
        }
    }
    assert_eq!(unknown, [""; 0]);
}

#[test]
fn a_wrong_flag_exit_code_or_quote_is_noticed() {
    let binary = binary();
    let fault = |commands: &str| follow(&format!("```sh\n{commands}\n```\n"), &binary);
    assert_eq!(fault("knowable expr \\\n'600 + 42'\n#> 6…2\nknowable serve --port 0"), None);
    for (commands, expected) in [
        ("knowable expr 1 --wrong", "2: it exits 2"),
        ("sum=$(knowable expr 1 --wrong | cat)", "2: it exits 2"),
        ("knowable serve --wrong", "2: it does not parse"),
        ("knowable expr 1   # exit 1", "2: it exits 0"),
        ("knowable expr 1\n#> 2", "2: it does not say"),
        ("knowable expr 'unclosed", "2: the shell stopped"),
    ] {
        let found = fault(commands).unwrap_or_default();
        assert!(found.starts_with(expected), "{commands} gave {found:?}");
    }
}
