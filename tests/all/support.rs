//! Drives the real binary against a store in a temporary directory.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

/// What one run of the binary gave.
#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }
}

/// A working directory with an empty store in it.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self::empty();
        sandbox.ok(&["init"]);
        sandbox
    }

    /// One without a store.
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn dir(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file, and returns its name for use as an argument.
    pub fn write<'a>(&self, name: &'a str, content: impl AsRef<[u8]>) -> &'a str {
        let path = self.dir().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        name
    }

    pub fn command(&self, args: &[&str]) -> Command {
        // A long run can name an optimised build.
        let binary =
            std::env::var_os("KNOWABLE_BIN").unwrap_or(env!("CARGO_BIN_EXE_knowable").into());
        let mut command = Command::new(binary);
        command.args(args).current_dir(self.dir()).env_remove("KNOWABLE_STORE");
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        let output = self.command(args).output().unwrap();
        Output {
            code: output.status.code().expect("the binary was killed"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Runs with `--json`, and returns the document after checking the exit code.
    #[track_caller]
    pub fn expect(&self, code: i32, args: &[&str]) -> Value {
        let output = self.run(&[args, &["--json"]].concat());
        assert_eq!(output.code, code, "{args:?} gave {output:?}");
        output.json()
    }

    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> Value {
        self.expect(0, args)
    }

    /// Runs a command that must be refused as bad input, and returns what it said.
    #[track_caller]
    pub fn refused(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert_eq!((output.code, output.stdout.as_str()), (2, ""), "{args:?} gave {output:?}");
        output.stderr
    }

    /// Loads rows given as JSON values.
    #[track_caller]
    pub fn load(&self, rows: &[Value]) -> Value {
        let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
        self.ok(&["load", self.write("rows.jsonl", lines)])
    }

    /// The text that `get` gives for these arguments, or None if nothing is in force.
    #[track_caller]
    pub fn text(&self, args: &[&str]) -> Option<String> {
        let output = self.run(&[&["get", "--json"], args].concat());
        let texts = strings(&output.json()["passages"], "text");
        assert_eq!(output.code, i32::from(texts.is_empty()), "{args:?} gave {output:?}");
        (!texts.is_empty()).then(|| texts.join("\n"))
    }
}

/// One field of each object in a list.
pub fn strings(list: &Value, field: &str) -> Vec<String> {
    let objects = list.as_array().unwrap_or_else(|| panic!("{list} is no list"));
    objects.iter().map(|object| object[field].as_str().unwrap_or_default().into()).collect()
}

/// Every file beneath a directory.
pub fn files(dir: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// A file under `docs/examples`.
pub fn example(path: &str) -> String {
    format!("{}/docs/examples/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A file of the outside corpora and cases, or None, said aloud, when they are not at hand.
/// With `CI` set, their absence fails the test.
pub fn shared(path: &str) -> Option<String> {
    let Some(root) = std::env::var_os("KNOWABLE_SHARED").filter(|root| !root.is_empty()) else {
        assert!(
            std::env::var_os("CI").is_none(),
            "CI is set, so KNOWABLE_SHARED must be, for {path}"
        );
        // Written past the test harness, which would hide it for a passing test.
        let _ = writeln!(std::io::stderr(), "skipped: set KNOWABLE_SHARED to test with {path}");
        return None;
    };
    Some(std::path::absolute(PathBuf::from(root).join(path)).unwrap().display().to_string())
}
