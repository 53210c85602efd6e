//! `changes` and `watch`, as a program that keeps its own index uses them.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    thread,
};

use knowable::{Disposition, Reader, Store, ops};
use serde_json::{Value, json};

use crate::{
    server_support::{Served, token},
    support::{Sandbox, strings},
};

fn row(address: &str, text: &str, labels: &[&str]) -> Value {
    json!({"address": address, "valid_from": "2020-01-01", "text": text, "labels": labels})
}

fn told(reply: &Value) -> Vec<String> {
    let kinds = strings(&reply["changes"], "kind").into_iter();
    kinds
        .zip(strings(&reply["changes"], "address"))
        .map(|(kind, at)| format!("{kind} {at}"))
        .collect()
}

fn cursor(reply: &Value) -> String {
    reply["cursor"].as_str().unwrap().into()
}

#[test]
fn a_reader_is_told_of_each_way_in_which_their_passages_change() {
    let sandbox = Sandbox::new();
    sandbox.load(&[
        row("P#1", "One.", &[]),
        row("P#2", "Two.", &["hr"]),
        row("P#3", "Three.", &[]),
    ]);
    let first = sandbox.ok(&["changes", "--as", "ana"]);
    assert_eq!(told(&first), ["started P#1", "started P#3"]);
    let mut last = cursor(&first);
    let mut after = |command: &str| {
        sandbox.ok(&Vec::from_iter(command.split(' ')));
        let reply = sandbox.ok(&["changes", "--as", "ana", "--cursor", &last]);
        last = cursor(&reply);
        told(&reply)
    };
    assert_eq!(after("correct P#2 --text Deux."), [""; 0]);
    assert_eq!(after("correct P#1 --text Un."), ["changed P#1"]);
    assert_eq!(after("retract 3"), ["changed P#1"]);
    assert_eq!(after("grant ana hr"), ["started P#2"]);
    assert_eq!(after("revoke ana hr"), ["ended P#2"]);
    assert_eq!(after("restrict P#3 legal"), ["ended P#3"]);
    assert_eq!(after("commence P#1 --effective 2999-01-01"), ["ended P#1"]);
    assert_eq!(after("commence P#1 --effective 2021-01-01"), ["started P#1"]);
    assert_eq!(after("erase P --reason asked"), ["erased P#1"]);
    sandbox.ok(&["check"]);
}

#[test]
fn neither_a_commit_nor_the_cursor_of_another_shows_what_has_been_hidden_since() {
    let sandbox = Sandbox::new();
    sandbox.load(&[row("P#1", "One.", &[]), row("deal:Z", "Oops.", &[])]);
    let held = cursor(&sandbox.ok(&["changes", "--as", "ana"]));
    sandbox.ok(&["restrict", "deal:Z", "legal"]);
    assert_eq!(told(&sandbox.ok(&["changes", "--as", "eve", "--since", "1"])), [""; 0]);
    for wrong in [&held, "00", "x", &held[..held.len() - 2]] {
        assert!(
            sandbox
                .refused(&["changes", "--as", "eve", "--cursor", wrong])
                .contains("not given to this reader")
        );
    }
    assert!(
        Sandbox::new()
            .refused(&["changes", "--as", "ana", "--cursor", &held])
            .contains("this store")
    );
    assert!(sandbox.refused(&["changes", "--since", "9"]).contains("no commit 9"));
    assert!(sandbox.refused(&["changes", "--wait=-1"]).contains("seconds"));

    sandbox.ok(&["backup", "log.jsonl"]);
    sandbox.ok(&["restore", "log.jsonl", "--store", "replica"]);
    let replica = sandbox.ok(&["changes", "--as", "ana", "--cursor", &held, "--store", "replica"]);
    assert_eq!(told(&replica), ["ended deal:Z"]);
}

#[test]
fn a_wait_ends_when_a_passage_comes_into_force_and_not_for_a_hidden_one() {
    let sandbox = Sandbox::new();
    let secret = token(&sandbox, "ana", "read");
    let served = Served::start(&sandbox, &[]);
    let start = cursor(&served.get(&secret, "/v1/changes"));
    let woken = thread::scope(|scope| {
        let waiting =
            scope.spawn(|| served.get(&secret, &format!("/v1/changes?wait=25&cursor={start}")));
        sandbox.load(&[row("P#2", "Hidden.", &["hr"])]);
        let soon = time::OffsetDateTime::now_utc().unix_timestamp() + 2;
        let soon = knowable::Instant::from_micros(soon * 1_000_000).unwrap();
        sandbox.load(&[json!({"address": "P#1", "valid_from": soon, "text": "Soon."})]);
        waiting.join().unwrap()
    });
    assert_eq!(told(&woken), ["started P#1"]);
}

#[test]
fn following_prints_a_document_for_each_page_and_each_later_change() {
    let sandbox = Sandbox::new();
    sandbox.load(&[row("P#1", "One.", &[]), row("P#2", "Two.", &[]), row("Q#1", "Other.", &[])]);
    let mut command = sandbox.command(&["changes", "P", "--limit", "1", "--follow", "--json"]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next = || told(&lines.next().unwrap().unwrap().parse().unwrap());
    let mut heard = [next(), next()].concat();
    sandbox.ok(&["repeal", "P#2", "--effective", "2021-01-01"]);
    heard.extend(next());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(heard, ["started P#1", "started P#2", "ended P#2"]);
}

#[test]
fn a_watch_tells_each_piece_of_news_once() {
    let sandbox = Sandbox::new();
    sandbox.load(&[row("P#1", "One.", &[]), row("P#2", "Two.", &[])]);
    let store = Store::open(sandbox.dir().join(".knowable")).unwrap();
    let session = ops::Session::new(&store, Reader::named("desk"));
    let read = |address: &str| {
        let inquiry = ops::open_inquiry(&session, Default::default()).unwrap().id;
        let request = ops::InquiryGetRequest {
            inquiry: inquiry.clone(),
            address: address.into(),
            ..Default::default()
        };
        ops::inquiry_get(&session, request).unwrap();
        ops::SealInquiryRequest::new(inquiry, Disposition::Accept, "So it says.")
    };
    let seal = |request| ops::seal_inquiry(&session, request).unwrap().id().to_string();
    let one = seal(read("P#1"));
    let two = seal(read("P#2"));
    let slow = read("P#1");
    let mut since = sandbox.ok(&["watch"])["at_commit"].to_string();
    let mut news = || {
        let reply = sandbox.ok(&["watch", "--since", &since, "--playbook", "desk"]);
        since = reply["at_commit"].to_string();
        strings(&reply["manifests"], "id")
    };
    sandbox.ok(&["correct", "P#1", "--text", "Un."]);
    assert_eq!(news(), [&*one]);
    sandbox.ok(&["correct", "P#2", "--text", "Deux."]);
    assert_eq!(news(), [&*two]);
    let slow = seal(slow);
    assert_eq!(news(), [&*slow], "it was sealed on what had been corrected already");
    assert_eq!(news(), [""; 0]);
    assert_eq!(strings(&sandbox.ok(&["watch", "P#2", "--since", "1"])["manifests"], "id"), [two]);
    assert_eq!(
        sandbox.ok(&["watch", "--since", "1", "--playbook", "other"])["manifests"],
        json!([])
    );
}
