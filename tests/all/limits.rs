//! Input beyond each limit of `docs/limits.md` is refused, under a cap on memory and processor time.
#![cfg(unix)]

use std::{
    fs::{self, File},
    io::{Cursor, Write},
    process::Command,
};

use serde_json::json;

use crate::support::{Output, Sandbox, example};

const MIB: u64 = 1 << 20;
/// The cap is on data, not address space, which mapped files and idle threads would use up.
const CAPS: &str = "ulimit -c 0; ulimit -d 524288; ulimit -t 20; exec \"$@\"";

const PLAYBOOK: &str =
    "name = 'p'\nquestion = 'q'\nrule = [{id = 'A', decide = 'X', because = 'b'}]\n";
const CATALOG: &str = "catalog:\n  metadata:\n    oscal-version: 1.1.2\n";

#[track_caller]
fn capped(sandbox: &Sandbox, args: &[&str]) -> Output {
    let binary = sandbox.command(&[]).get_program().to_owned();
    let mut command = Command::new("sh");
    command.args(["-c", CAPS, "sh"]).arg(binary).args(args).current_dir(sandbox.dir());
    let output = command.env_remove("KNOWABLE_STORE").output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let Some(code) = output.status.code() else {
        panic!("{:.200} ended with {}: {stderr:.500}", args.join(" "), output.status)
    };
    assert!(!stderr.contains("panicked"), "{stderr}");
    Output { code, stdout, stderr }
}

/// The command exits 2, names `cause` in a short message, and leaves the log as it was.
#[track_caller]
fn refused(sandbox: &Sandbox, args: &[&str], cause: &str) {
    let before = sandbox.ok(&["log"]);
    let Output { code, stdout, stderr } = capped(sandbox, args);
    assert!(
        code == 2 && stdout.is_empty() && stderr.contains(cause) && stderr.len() < 1000,
        "{:.200} should be refused with {cause:?}, but gave {code}: {stderr:.1000}",
        args.join(" ")
    );
    assert_eq!(sandbox.ok(&["log"]), before);
}

fn edition(file: &str) -> [&str; 6] {
    ["load", file, "--source", "S", "--effective", "2026-01-01"]
}

/// Each case is a file's name, its content, and the cause for which it is refused as an edition.
#[track_caller]
fn editions_refused<T: AsRef<[u8]>>(cases: &[(&str, T, &str)]) {
    let sandbox = Sandbox::new();
    for (name, content, cause) in cases {
        refused(&sandbox, &edition(sandbox.write(name, content)), cause);
    }
}

/// A file of zeros that takes no room on disk.
fn sparse<'a>(sandbox: &Sandbox, name: &'a str, size: u64) -> &'a str {
    File::create(sandbox.dir().join(name)).unwrap().set_len(size).unwrap();
    name
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + inner + &close.repeat(depth)
}

fn lists(depth: usize) -> String {
    nested("[", "1", "]", depth)
}

fn many(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn zipped(entries: impl IntoIterator<Item = (String, String)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    for (name, text) in entries {
        zip.start_file(name, options.compression_method(zip::CompressionMethod::Stored)).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A zlib stream of this many MiB of zeros. One is compressed, and its blocks repeated.
fn zeros(mib: usize) -> Vec<u8> {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&vec![0; MIB as usize]).unwrap();
    encoder.flush().unwrap();
    [b"\x78\x01", &encoder.get_ref().repeat(mib)[..]].concat()
}

fn stream(entries: &str, content: &[u8]) -> Vec<u8> {
    let head = format!("<<{entries}/Length {}>>stream\n", content.len());
    [head.as_bytes(), content, b"\nendstream"].concat()
}

/// A PDF that lists one page `count` times. The page draws `content`, which it also knows as `/X`.
fn pdf(count: usize, content: Vec<u8>) -> Vec<u8> {
    let objects = [
        b"<</Type/Catalog/Pages 2 0 R>>".to_vec(),
        format!("<</Type/Pages/Count {count}/Kids[{}]>>", "3 0 R ".repeat(count)).into_bytes(),
        b"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</XObject<</X 4 0 R>>\
          /Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>"
            .to_vec(),
        content,
    ];
    // The reader walks no more pages than the file has objects.
    let objects = objects.into_iter().chain(std::iter::repeat_n(b"0".to_vec(), count));
    let (mut file, mut table) = (b"%PDF-1.4\n".to_vec(), String::new());
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), &object, b"\nendobj\n"].concat());
    }
    let (size, start) = (count + 5, file.len());
    write!(file, "xref\n0 {size}\n0000000000 65535 f \n{table}").unwrap();
    write!(file, "trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF").unwrap();
    file
}

#[test]
fn a_large_file_is_refused_unread() {
    let sandbox = Sandbox::new();
    let (large, playbook) =
        (sparse(&sandbox, "large", 256 * MIB + 1), sandbox.write("p.toml", PLAYBOOK));
    let commands: [&[&str]; 11] = [
        &edition(large),
        &["run", large],
        &["run", playbook, "--input", large],
        &["run", playbook, "--proposal", large],
        &["run", playbook, "--batch", large],
        &["run", playbook, "--config", large],
        &["run", "--spec", large],
        &["plan", large],
        &["judge", "validate", large],
        &["search", "--batch", large],
        &["diff", "S", "--from", "2026-01-01", "--to", "2026-02-01", "--map", large],
    ];
    for command in commands {
        refused(&sandbox, command, "limit of 256 MiB");
    }
}

#[test]
fn large_rows_and_backups_are_refused_unread() {
    let sandbox = Sandbox::new();
    let huge = sparse(&sandbox, "huge.csv", 1024 * MIB + 1);
    refused(&sandbox, &["load", huge], "limit of 1024 MiB");
    refused(&sandbox, &["restore", huge, "--store", "new"], "a header is at most 64 KiB");
    assert!(!sandbox.dir().join("new").exists());
}

#[test]
fn folders_and_archives() {
    let sandbox = Sandbox::new();
    for number in 0..10_001 {
        sandbox.write(&format!("folder/{number}.md"), "");
    }
    refused(&sandbox, &edition("folder"), "more than 10000 entries");

    let crowded = zipped((0..10_001).map(|number| (number.to_string(), String::new())));
    // The directory at the end of an archive states each entry's size, 24 bytes in.
    let mut swollen = zipped([("a".into(), "x".into())]);
    let at = swollen.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap() + 24;
    swollen[at..at + 4].copy_from_slice(&(512 * MIB as u32 + 1).to_le_bytes());
    editions_refused(&[
        ("a.docx", &crowded, "the limit is 10000"),
        ("a.xlsx", &crowded, "the limit is 10000"),
        ("a.docx", &swollen, "limit of 512 MiB"),
        ("a.xlsx", &swollen, "limit of 512 MiB"),
    ]);
}

#[test]
fn nesting_in_documents() {
    // Just beyond the limit, and far enough beyond to overflow a stack.
    for beyond in [1, 50_000] {
        let xml = nested("<a>", "x", "</a>", 200 + beyond);
        let word = zipped([("word/document.xml".into(), xml.clone())]);
        editions_refused(&[("a.docx", word, "more than 200 deep")]);
        editions_refused(&[
            ("a.xml", xml, "more than 200 deep"),
            ("a.html", nested("<div>", "x", "</div>", 510 + beyond), "more than 512 deep"),
            ("a.json", lists(127 + beyond), "127 levels"),
            ("a.yaml", format!("{CATALOG}  x:\n    {}a", "- ".repeat(62 + beyond)), "depth: 65"),
        ]);
    }
}

#[test]
fn deep_markdown_is_flattened() {
    let sandbox = Sandbox::new();
    for opening in ["> ", "- ", "<div>"] {
        let file = sandbox.write("a.md", opening.repeat(20_000) + "word");
        assert_eq!(capped(&sandbox, &edition(file)).code, 0);
        assert!(sandbox.text(&["S"]).unwrap().contains("word"));
    }
}

#[test]
fn small_documents_that_expand() {
    let entities = many(1001, |n| format!("<!ENTITY e{n} 'x'>"));
    let (value, uses) = ("x".repeat(4096), "&e;".repeat(4097));
    let aliases = many(30, |n| format!("  a{}: &a{0} [*a{n}, *a{n}]\n", n + 1));
    let inserted = |n: usize| format!("{{{{ insert: param, p{n} }}}}");
    let catalog = json!({"catalog": {"metadata": {"oscal-version": "1.1.2"}, "controls": [{
        "id": "a", "title": "A",
        "params": Vec::from_iter((0..17).map(|n| json!({"id": format!("p{n}"), "label": inserted(n + 1)}))),
        "parts": [{"id": "a_smt", "name": "statement", "prose": inserted(0)}],
    }]}});
    editions_refused(&[
        ("a.xml", format!("<!DOCTYPE a [{entities}]><a/>"), "over 1000 entities"),
        ("a.xml", format!("<!DOCTYPE a [<!ENTITY e '{value}'>]><a>{uses}</a>"), "beyond 16 MiB"),
        ("a.yaml", format!("{CATALOG}  a0: &a0 [x]\n{aliases}"), "budget"),
        ("a.json", catalog.to_string(), "nest over 16 deep"),
        (
            "a.csv",
            format!("id,text{}\n{}", many(3998, |n| format!(",c{n}")), "1,x\n".repeat(5001)),
            "cells",
        ),
    ]);
}

#[test]
fn html_that_the_parser_would_have_to_mend() {
    let unclosed = many(400, |n| format!("<b id={n}>"));
    editions_refused(&[
        ("a.html", "<span><div></span>x".repeat(50_000), "more than 512 deep"),
        ("a.html", format!("<p>{unclosed}{}", "<p>x".repeat(50_000)), "repeated too often"),
        ("a.html", format!("<p{}>x", many(10_001, |n| format!(" a{n}"))), "10000 attributes"),
    ]);
}

#[test]
fn pdf_pages_and_streams() {
    let text = format!("BT /F 1 Tf ({}) Tj ET", "x".repeat(200_001));
    editions_refused(&[
        ("a.pdf", pdf(20_001, stream("", b"")), "more than 20000 pages"),
        ("a.pdf", pdf(1, stream("", text.as_bytes())), "200000 characters a page"),
        ("a.pdf", pdf(1, stream("/Subtype/Form", b"/X Do")), "more than 16 deep"),
        ("a.pdf", pdf(1, stream("/Filter/FlateDecode", &zeros(65))), "beyond 64 MiB"),
    ]);
}

#[test]
fn pdf_cross_references() {
    let file = |entries: &str, content: &[u8]| {
        let table = stream(&format!("/Type/XRef/Size 2{entries}"), content);
        [b"%PDF-1.5\n1 0 obj\n", &table[..], b"\nendobj\nstartxref\n9\n%%EOF"].concat()
    };
    editions_refused(&[
        ("a.pdf", file("/W[1 99999999999 1]", b"abc"), "damaged"),
        ("a.pdf", file("/W[1 1 1]/Filter/FlateDecode", &zeros(65)), "beyond 64 MiB"),
    ]);
}

#[test]
fn rows() {
    let sandbox = Sandbox::new();
    let long = |bytes| json!("x".repeat(bytes));
    for (field, value, cause) in [
        ("address", long(1025), "longer than 1024 bytes"),
        ("address", json!(format!("a#{}", "1".repeat(1025))), "longer than 1024 bytes"),
        ("labels", json!([long(257)]), "1 to 256 bytes"),
        ("data", lists(65).parse().unwrap(), "more than 64 deep"),
        ("valid_from", json!("10000-01-01"), "valid_from"),
    ] {
        let mut row = json!({"address": "a", "valid_from": "2026-01-01", "text": "x"});
        // The good row before it must not be kept either.
        let good = row.to_string();
        row[field] = value;
        refused(&sandbox, &["load", sandbox.write("a.jsonl", format!("{good}\n{row}"))], cause);
    }
}

#[test]
fn a_long_line_gives_a_short_refusal() {
    let sandbox = Sandbox::new();
    let row = json!({"address": "a", "valid_from": "x".repeat(100_000), "text": "x"});
    refused(&sandbox, &["load", sandbox.write("a.jsonl", row.to_string())], "valid_from");
    let wide = format!("id,text\n1{}", ",".repeat(16_384));
    refused(&sandbox, &edition(sandbox.write("a.csv", wide)), "16384 columns");
}

#[test]
fn playbooks_and_what_they_are_given() {
    let sandbox = Sandbox::new();
    let playbook = sandbox.write("p.toml", format!("{PLAYBOOK}input.a = 'list'"));
    let given = |name| format!("{{\"{name}\": {}}}", lists(64));
    let claim = json!({"id": "c", "type": "interpretation", "text": "t"});
    let claims = json!({"decision": "X", "claims": vec![claim; 201]});
    let chain = many(130, |n| format!("values.v{} = '[v{n}]'\n", n + 1));
    let deep = nested("(", "1", ")", 101);
    let cases: [(&[&str], String, &str); 9] = [
        (&["run"], format!("x = {}", lists(81)), "recursion"),
        (&["plan"], format!("x = {}", lists(50_000)), "recursion"),
        (&["run"], format!("{PLAYBOOK}values.v = '{deep}'"), "more than 100 deep"),
        (&["run"], format!("{PLAYBOOK}values.v0 = '1'\n{chain}"), "nested too deeply"),
        (&["run", playbook, "--input"], given("a"), "more than 64 deep"),
        (&["run", playbook, "--proposal"], given("claims"), "more than 64 deep"),
        (&["run", playbook, "--proposal"], claims.to_string(), "200"),
        (&["run", "--spec"], lists(50_000), "127 levels"),
        (&["judge", "validate"], lists(50_000), "127 levels"),
    ];
    for (command, content, cause) in cases {
        refused(&sandbox, &[command, &[sandbox.write("file", content)]].concat(), cause);
    }
    refused(&sandbox, &["expr", &deep], "more than 100 deep");
    let pump = example("pump/problem.toml");
    refused(&sandbox, &["lab", &pump, "--episodes", "10000001"], "1 to 10000000");
}

#[test]
fn an_expression_beyond_its_budget_is_null() {
    let sandbox = Sandbox::new();
    for (expression, cause) in [
        ("for i in 1..999999999 return i", "1000000 steps"),
        ("{f: function(n) f(n + 1), r: f(0)}.r", "200 levels"),
        ("for i in 0..40 return if i = 0 then [1] else [partial[-1], partial[-1]]", "too large"),
    ] {
        let output = capped(&sandbox, &["expr", expression, "--json"]);
        assert!(output.json()["value"].is_null() && output.stderr.contains(cause), "{output:?}");
    }
}

#[test]
fn a_run_has_one_budget_for_all_its_values() {
    let sandbox = Sandbox::new();
    // The text weighs 1,997 parts, so the list would fit by itself, but not after both.
    let values = format!(
        "[values]\ntext = '\"{}\"'\ncopy = 'text'\nall = 'for i in 1..1000 return copy'",
        "x".repeat(63_900)
    );
    let playbook = PLAYBOOK.replace("decide", "when = 'count(all) > 0', decide") + &values;
    let output = capped(&sandbox, &["run", sandbox.write("p.toml", playbook)]);
    assert!(output.code == 1 && output.stdout.contains("2000000 parts"), "{:.500}", output.stdout);
}

#[test]
fn problems() {
    let sandbox = Sandbox::new();
    let problem = |states: usize, actions, tools, uses| {
        let prior = 1.0 / states as f64;
        "name = 'p'\n".to_string()
            + &many(states, |n| format!("state.s{n}.prior = {prior}\n"))
            + &many(actions, |n| format!("action.a{n}.utility = {n}\n"))
            + &many(tools, |n| format!("tool.t{n} = {{accuracy = 0.9, uses = {uses}}}\n"))
    };
    for (text, cause) in [
        (problem(2, 2, 1, 101), "`uses` may be at most 100"),
        (problem(101, 2, 1, 1), "at most 100 [state.NAME]"),
        (problem(2, 101, 1, 1), "at most 100 [action.NAME]"),
        (problem(2, 2, 101, 1), "at most 100 [tool.NAME]"),
        (problem(7, 2, 43, 1), "at most 300 reports"),
    ] {
        refused(&sandbox, &["plan", sandbox.write("p.toml", text)], cause);
    }
}

#[test]
fn a_large_judgment_is_not_valid() {
    let sandbox = Sandbox::new();
    let example = fs::read_to_string(example("revenue/record.json")).unwrap();
    let before = sandbox.ok(&["log"]);
    for (field, most) in [("nodes", 2000), ("edges", 10_000)] {
        let mut record: serde_json::Value = example.parse().unwrap();
        record[field] = json!(vec![&record[field][0]; most + 1]);
        let file = sandbox.write("record.json", record.to_string());
        let output = capped(&sandbox, &["judge", "seal", file]);
        assert!(output.code == 1 && output.stdout.contains(&format!("more than {most} items")));
    }
    assert_eq!(sandbox.ok(&["log"]), before);
}

#[test]
fn a_large_run_directory_does_not_verify() {
    let sandbox = Sandbox::new();
    let run = sandbox.ok(&["run", sandbox.write("p.toml", PLAYBOOK), "--artifacts-dir", "runs"]);
    let dir = run["run_dir"].as_str().unwrap();
    for (size, cause) in [(1024 * MIB + 1, "larger than 1 GiB"), (512 * MIB, "more than 1 GiB")] {
        for name in ["a", "b"] {
            sparse(&sandbox, &format!("{dir}/{name}"), size);
        }
        for command in ["verify", "replay"] {
            let output = capped(&sandbox, &[command, dir]);
            assert!(output.code == 1 && output.stdout.contains(cause), "{output:?}");
        }
    }
}

#[test]
fn searches_need_no_limit() {
    let sandbox = Sandbox::new();
    sandbox.load(&[json!({"address": "a", "valid_from": "2020-01-01", "text": "w7"})]);
    let query = sandbox.write("queries.txt", many(20_000, |n| format!("w{n} ")));
    let top = usize::MAX.to_string();
    let output = capped(&sandbox, &["search", "--batch", query, "--top", &top, "--json"]);
    assert_eq!(output.json()[0]["hits"][0]["address"], "a");
}
