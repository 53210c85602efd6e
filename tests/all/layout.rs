//! The shape of the repository: imports go downward and never in a circle, and the docs' links
//! lead somewhere.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;

/// Lowest first. A module may import only from earlier rows.
const ROWS: [&[&str]; 9] = [
    &["model"],
    &["store", "ingest", "rules", "llm", "encoder"],
    &["search"],
    &["inquiry"],
    &["decide"],
    &["audit"],
    &["ops"],
    &["front", "fuzzing"],
    &["probe"],
];

fn files(dir: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = crate::support::files(dir);
    files.retain(|path| path.extension().is_some_and(|it| it == extension));
    files
}

/// A module's path from the crate's root, such as `["store", "view"]`, or a path as it is written.
type Names = Vec<String>;

/// What one file says of other files.
#[derive(Default)]
struct Module {
    /// Each name that a `use` brings in, with the path that it stands for.
    bound: BTreeMap<String, Names>,
    /// The modules that it takes everything from, with `*`.
    globs: Vec<Names>,
    defined: BTreeSet<String>,
    /// The paths that it uses itself. A re-export is not among them.
    used: Vec<Names>,
}

/// `a::{b, c::{self, d}}` gives `a::b`, `a::c::self` and `a::c::d`.
fn flattened(tree: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut prefixes = vec![String::new()];
    for piece in tree.split_inclusive(['{', ',', '}']) {
        let words = piece.trim_end_matches(['{', ',', '}']).trim();
        let path = format!("{}{words}", prefixes.last().unwrap());
        if piece.ends_with('{') {
            prefixes.push(path);
        } else if !words.is_empty() {
            paths.push(path);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

impl Module {
    fn parse(source: &str) -> Self {
        static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
            [
                r"#\[cfg\(test\)\]\n(pub )?mod [a-z]+ \{",
                r###"(?s)//[^\n]*|r##".*?"##|r#".*?"#|\br"[^"]*"|'\\?"'|"(?:\\.|[^"\\])*""###,
                r"(?-u:\b)(pub(?:\([a-z ]+\))? )?use ([^;]+);",
                r"(?-u)\b(?:struct|enum|trait|type|fn|const|static|macro_rules!) (\w+)",
                r"(?-u)\w+(?:::\w+)*",
            ]
            .map(|pattern| Regex::new(pattern).unwrap())
        });
        let [tests, words, import, definition, path] = &*PATTERNS;
        let names = |path: &str| Names::from_iter(path.split("::").map(String::from));
        let source = tests.split(source).next().unwrap();
        let code = words.replace_all(source, " ");
        let mut module = Self::default();
        for found in import.captures_iter(&code) {
            let is_reexport = found.get(1).is_some();
            for line in flattened(&found[2]) {
                let (path, alias) = line.split_once(" as ").unzip();
                let mut path = names(path.unwrap_or(&line).trim_end_matches("::self"));
                if path.pop_if(|last| last == "*").is_some() {
                    module.globs.push(path.clone());
                } else {
                    module.bound.insert(alias.unwrap_or(path.last().unwrap()).into(), path.clone());
                }
                if !is_reexport {
                    module.used.push(path);
                }
            }
        }
        let code = import.replace_all(&code, " ");
        module.defined.extend(definition.captures_iter(&code).map(|found| found[1].to_string()));
        for found in path.find_iter(&code).map(|found| found.as_str()) {
            // A bare name in lower case may be a variable or a method, unless it is called.
            let is_called = || {
                code.matches(&format!(" {found}(")).count()
                    > code.matches(&format!("fn {found}(")).count()
            };
            let is_bound = module.bound.contains_key(found);
            if found.contains("::")
                || is_bound && (found.starts_with(char::is_uppercase) || is_called())
            {
                module.used.push(names(found));
            }
        }
        module
    }
}

/// Every file but those of tests.
struct Crate(BTreeMap<Names, Module>);

impl Crate {
    fn of(sources: impl IntoIterator<Item = (String, String)>) -> Self {
        let modules = sources.into_iter().map(|(path, source)| {
            let mut name = Names::from_iter(path.split(['/', '\\']).map(String::from));
            name.pop_if(|last| last == "mod" || last == "lib");
            (name, Module::parse(&source))
        });
        let is_test =
            |part: &String| part.ends_with("tests") || ["testing", "main"].contains(&part.as_str());
        Self(modules.filter(|(name, _)| !name.iter().any(is_test)).collect())
    }

    /// Follows `path`, as written in `from`, through modules and re-exports. Gives the last module
    /// that it reaches, and whether it goes on to something defined there. None for another crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<(Names, bool)> {
        let mut at = from.to_vec();
        for (step, name) in path.iter().enumerate() {
            let module = self.0.get(&at)?;
            let child = [&at[..], &path[step..=step]].concat();
            let bound = module.bound.get(name).filter(|bound| bound[0] != *name);
            if name == "crate" {
                at.clear();
            } else if name == "super" {
                at.pop();
            } else if name == "self" {
            } else if self.0.contains_key(&child) && (bound.is_none() || step + 1 < path.len()) {
                at = child;
            } else if let Some(bound) = module
                .bound
                .get(name)
                .filter(|bound| bound[0] != *name || self.0.contains_key(&child))
            {
                return self.resolve(&at, &[bound, &path[step + 1..]].concat());
            } else {
                let globs = module.globs.iter().filter(|glob| glob[0] != *name);
                let mut offered = globs.filter_map(|glob| self.resolve(&at, glob));
                let home = offered.find(|(other, _)| self.0[other].defined.contains(name));
                return home.map(|(other, _)| (other, true)).or((step > 0).then_some((at, true)));
            }
        }
        Some((at, false))
    }

    /// For each file, the files that define what it uses.
    fn imports(&self) -> Imports {
        let of = |(name, module): (&Names, &Module)| {
            let targets = module.used.iter().filter_map(|path| {
                let (target, is_item) = self.resolve(name, path)?;
                // Naming a module uses nothing of it yet.
                (is_item || module.globs.contains(path)).then_some(target)
            });
            let others = targets.filter(|target| target != name);
            (name.join("/"), others.map(|target| target.join("/")).collect())
        };
        self.0.iter().map(of).collect()
    }
}

type Imports = BTreeMap<String, BTreeSet<String>>;

static IMPORTS: LazyLock<Imports> = LazyLock::new(|| {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let sources = files(&src, "rs").into_iter().map(|file| {
        let path = file.strip_prefix(&src).unwrap().with_extension("");
        (path.to_str().unwrap().into(), std::fs::read_to_string(file).unwrap())
    });
    Crate::of(sources).imports()
});

/// The shortest circle through each file that is in one.
fn circles(imports: &Imports) -> BTreeSet<String> {
    let through = |start: &String| {
        let mut seen = BTreeSet::new();
        let mut routes = VecDeque::from([vec![start.as_str()]]);
        while let Some(mut route) = routes.pop_front() {
            for next in &imports[*route.last().unwrap()] {
                if next == start {
                    let least = (0..route.len()).min_by_key(|at| route[*at]).unwrap();
                    route.rotate_left(least);
                    return Some(route.join(" > "));
                }
                if seen.insert(next) {
                    routes.push_back([&route[..], &[next]].concat());
                }
            }
        }
        None
    };
    imports.keys().filter_map(through).collect()
}

/// The imports for which `is_wrong` holds, given the folders and name of each of the two files.
fn wrong_imports(is_wrong: impl Fn(&[&str], &[&str]) -> bool) -> Vec<String> {
    let mut wrong = Vec::new();
    for (file, others) in IMPORTS.iter().filter(|(file, _)| !file.is_empty()) {
        for other in others {
            if is_wrong(&Vec::from_iter(file.split('/')), &Vec::from_iter(other.split('/'))) {
                wrong.push(format!("{file} imports {other}"));
            }
        }
    }
    wrong
}

#[test]
fn modules_import_only_from_rows_below_their_own() {
    let row = |module: &str| {
        let row = ROWS.iter().position(|row| row.contains(&module));
        row.unwrap_or_else(|| panic!("{module:?} has no row"))
    };
    let upward = wrong_imports(|file, other| file[0] != other[0] && row(other[0]) >= row(file[0]));
    assert_eq!(upward, [""; 0]);
}

#[test]
fn no_files_import_one_another_in_a_circle() {
    let circles = circles(&IMPORTS);
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn front_ends_import_only_ops_and_model() {
    let is_front_end = |name: &str| ["cli", "http", "mcp", "python"].contains(&name);
    let wrong = wrong_imports(|file, other| match file {
        // The wheel's `knowable` command starts the program, as `main` does.
        ["front", "python"] if other == ["front", "program"] => false,
        ["front", end, ..] if is_front_end(end) => {
            !matches!(other[0], "ops" | "model") && !other.starts_with(&file[..2])
        }
        _ => false,
    });
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn circles_are_found_however_they_are_spelled() {
    let found = |parent: &str, one: &str| {
        let sources = [
            ("lib", "pub use a::Two;"),
            ("a/mod", &format!("mod one; mod two; pub use two::{{Two, make}}; {parent}")),
            ("a/one", one),
            ("a/two", "use super::one::One; pub struct Two(One);"),
        ];
        let sources = sources.map(|(path, source)| (path.to_string(), source.to_string()));
        Vec::from_iter(circles(&Crate::of(sources).imports()))
    };
    for one in [
        "use super::two::Two;",
        "use super::{Two as Other};",
        "use crate::Two;",
        "use super::two::*;",
        "use crate::{a::{self}}; fn f() { a::make() }",
        "fn f() { crate::a::two::make() }",
    ] {
        assert_eq!(found("", one), ["a/one > a/two"], "{one}");
    }
    assert_eq!(found("fn help() { one::f() }", "use super::help;"), ["a > a/one"]);
    assert_eq!(found("fn help() {}", "use super::help; // super::Two"), [""; 0]);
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
