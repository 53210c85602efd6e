//! Whole commands on a store of real decisions, as an auditor with some of the labels runs them.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    ops::Range,
    path::Path,
    process::Stdio,
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    common::{Outcome, workload::Random},
    processes::{Cost, command, cost, usual_cost, within},
    report::{blocks_of, bytes, compare, memory, processor_time, seconds, size_of},
};

/// Each claim is of one kind, which has a paragraph with its cap. The auditor may not see the last.
const KINDS: usize = 55;
const PLAYBOOK: &str = r#"
name = "cap"
amounts = ["paid"]
input = { claim = "string", kind = "string", gbp = "number" }
evidence.cap = { get = '"Handbook#4." + kind' }
values.paid = "min(gbp, cap.data.gbp)"
rule = [
    { id = "OVER", when = "gbp > cap.data.gbp", decide = "PARTIAL", because = "£{paid} is the cap." },
    { id = "WITHIN", decide = "FULL", because = "It is within the cap." },
]
"#;

fn path(dir: &Path, name: &str) -> String {
    dir.join(name).to_string_lossy().into()
}

fn load_caps(dir: &Path, store: &Path, kinds: Range<usize>, gbp: u32) -> Outcome<Cost> {
    let row = |kind: usize| {
        let labels = Vec::from_iter((kind == KINDS - 1).then_some("board"));
        let text = format!("{} is capped at £{gbp}.", Random(kind as u64).words(40, 1.0));
        let address = format!("Handbook#4.{kind}");
        let row = json!({"address": address, "valid_from": "2026-01-01", "text": text, "data": {"gbp": gbp}, "labels": labels});
        format!("{row}\n")
    };
    fs::write(dir.join("caps.jsonl"), String::from_iter(kinds.map(row)))?;
    cost(store, &["load", &path(dir, "caps.jsonl")])
}

fn decide(dir: &Path, store: &Path, claims: Range<usize>) -> Outcome {
    let claim = |at: usize| {
        let input =
            json!({"claim": format!("EC-{at}"), "kind": (at % KINDS).to_string(), "gbp": at % 47});
        format!("{input}\n")
    };
    fs::write(dir.join("claims.jsonl"), String::from_iter(claims.map(claim)))?;
    let arguments = [
        "run",
        &path(dir, "cap.toml"),
        "--valid",
        "2026-07-01",
        "--batch",
        &path(dir, "claims.jsonl"),
    ];
    command(store, &arguments).status()?.success().then_some(()).ok_or("the batch failed".into())
}

fn copy(from: &Path, to: &Path) -> Outcome {
    fs::create_dir(to)?;
    for entry in from.read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
            fs::File::open(to.join(entry.file_name()))?.sync_all()?;
        }
    }
    Ok(())
}

fn pages(store: &Path, count: usize) -> Outcome<Vec<(&'static str, Cost)>> {
    let middle = (count / 2).to_string();
    let filters: [(_, &[&str]); 5] = [
        ("the latest", &["--latest-first"]),
        ("from the middle", &["--offset", &middle]),
        ("by outcome and standing", &["--decision", "PARTIAL", "--standing", "stands"]),
        ("by an input", &["--input", "kind=7", "--playbook", "cap"]),
        ("by a bare claim number", &["--value", "EC-7000"]),
    ];
    let page = |(what, filter): (_, &[&str])| {
        let found = usual_cost(
            store,
            &[&["decisions", "--as", "ana", "--json", "--limit", "50"], filter].concat(),
        )?;
        assert!(found.json()?["manifests"][0].is_object(), "{what}");
        Ok((what, found))
    };
    filters.into_iter().map(page).collect()
}

/// Asks for more than can be done in a second, and measures the work after the 503.
fn abandoned(store: &Path) -> Outcome {
    let token = cost(store, &["token", "create", "--owner", "--json"])?.json()?;
    let mut serve = command(store, &["serve", "--port", "0", "--json", "--time-limit", "1"]);
    let mut server = serve.stdout(Stdio::piped()).spawn()?;
    let mut ask = || {
        let mut line = String::new();
        BufReader::new(server.stdout.take().ok_or("no output")?).read_line(&mut line)?;
        let url: Value = serde_json::from_str(&line)?;
        let host = url["url"].as_str().and_then(|it| it.split('/').nth(2)).ok_or("no url")?;
        let mut stream = TcpStream::connect(host)?;
        let token = token["token"].as_str().ok_or("no token")?;
        write!(
            stream,
            "GET /v1/impact.csv HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {token}\r\n\r\n"
        )?;
        line.clear();
        BufReader::new(&stream).read_line(&mut line)?;
        let before = processor_time(server.id())?;
        std::thread::sleep(Duration::from_secs(3));
        let after = (processor_time(server.id())? - before).max(0.01);
        if line.contains("503") {
            compare(
                "work after a 503, against that before it",
                after,
                Some(before),
                seconds,
                Some(5.0),
            );
        }
        Outcome::Ok(())
    };
    let outcome = ask();
    server.kill()?;
    server.wait()?;
    outcome
}

/// An erratum of five paragraphs, its impact, a case and closing out.
fn correction(dir: &Path, store: &Path, empty: &Path) -> Outcome {
    let erratum = |store| {
        let mut all =
            (36..=40).map(|gbp| load_caps(dir, store, 0..5, gbp)).collect::<Outcome<Vec<_>>>()?;
        all.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
        Outcome::Ok(all.swap_remove(2))
    };
    within(
        "loading an erratum, against the same beside no decision",
        &erratum(store)?,
        erratum(empty)?.seconds,
        3.0,
    );

    let impact = |more: &[&str]| {
        cost(store, &[&["impact", "--as", "ana", "--json", "--limit", "50"], more].concat())
    };
    let first = impact(&[])?;
    let affected = first.json()?["total"].as_u64().ok_or("no total")?;
    let later = impact(&["--offset", &(affected / 2).to_string(), "--flipped"])?;
    let page = impact(&["--offset", &(affected / 2).to_string()])?;
    assert!(
        later.json()?["total"].as_u64() < Some(affected)
            && page.json()?["totals"] == first.json()?["totals"]
    );
    within(
        &format!("a later page of impact on {affected}, against the first"),
        &page,
        first.seconds,
        0.25,
    );

    let [folder, archive] = ["case", "case.tar.gz"].map(|name| path(dir, name));
    for case in [&folder, &archive] {
        cost(store, &["impact", "Handbook#4.0", "--export", case])?;
    }
    assert_eq!(cost(store, &["verify", &archive, "--json"])?.json()?["ok"], true);
    let size = size_of(archive.as_ref())?;
    compare(
        "a case as one archive, against its files' lengths",
        size,
        Some(size_of(folder.as_ref())?),
        bytes,
        Some(10.0),
    );
    compare(
        "the same, against the disk that they take",
        size,
        Some(blocks_of(folder.as_ref())?),
        bytes,
        Some(10.0),
    );

    impact(&["--open"])?;
    let close = |filter: &[&str]| {
        let mut took = cost(
            store,
            &[&["close", "--as", "ana", "--json", "--supersede", "--reason", "erratum"], filter]
                .concat(),
        )?;
        let closed = took.json()?["closed"].as_f64().ok_or("no count")?;
        took.seconds /= closed;
        Outcome::Ok((took, closed))
    };
    let (few, fewer) = close(&["--flipped"])?;
    let (many, more) = close(&["--all"])?;
    within(
        &format!("superseding each of {more}, against each of {fewer}"),
        &many,
        few.seconds,
        1.3,
    );
    memory("memory for that", many.peak, 300);
    let none = impact(&["--open"])?;
    assert_eq!(none.json()?["total"], 0);
    within("saying that nothing is open, against the first page", &none, first.seconds, 0.25);
    load_caps(dir, store, 5..KINDS, 41)?;
    abandoned(store)
}

pub fn run(dir: &Path, most: usize) -> Outcome {
    let [store, empty, corrected] =
        ["decided", "undecided", "corrected"].map(|name| dir.join(name));
    fs::write(dir.join("cap.toml"), PLAYBOOK)?;
    cost(&store, &["init"])?;
    cost(&store, &["grant", "ana", "finance"])?;
    load_caps(dir, &store, 0..KINDS, 35)?;
    copy(&store, &empty)?;
    let (few, some) = (10_000, (most / 10).max(10_000));
    decide(dir, &store, 0..few)?;
    let among_few = pages(&store, few)?;
    if some > few {
        decide(dir, &store, few..some)?;
    }
    copy(&store, &corrected)?;
    println!("with {some} decisions:");
    correction(dir, &corrected, &empty)?;
    decide(dir, &store, some..most.max(some + 1))?;
    for ((what, large), (_, small)) in pages(&store, most)?.into_iter().zip(among_few) {
        within(&format!("50 decisions, {what}: {most} against {few}"), &large, small.seconds, 2.0);
    }
    Ok(())
}
