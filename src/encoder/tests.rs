use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    sync::mpsc,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Encoder, files::Files, hub::Hub, kernels, tiny_model};
use crate::model::{ErrorKind, Result};

fn tiny() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    tiny_model(dir.path());
    dir
}

fn open(dir: &TempDir) -> Result<Encoder> {
    Encoder::open(dir.path().to_str().unwrap(), false, &|_| {})
}

/// The tiny model, with one value in one of its files replaced.
fn edited(file: &str, pointer: &str, value: Value) -> TempDir {
    let dir = tiny();
    let path = dir.path().join(file);
    let mut json: Value = serde_json::from_slice(&fs::read(&path).unwrap_or("{}".into())).unwrap();
    *json.pointer_mut(pointer).unwrap() = value;
    fs::write(path, json.to_string()).unwrap();
    dir
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, words: &str) {
    let Err(error) = outcome else { panic!("no error with {words:?}") };
    assert_eq!(error.kind(), ErrorKind::Input);
    assert!(error.to_string().contains(words), "{error} lacks {words:?}");
}

#[test]
fn a_vector_depends_on_neither_the_batch_nor_the_threads() {
    let encoder = open(&tiny()).unwrap();
    let texts = ["the cap", "", "meals and lodging", "\0 § 数 🙂", &"long ".repeat(99)];
    let alone = texts.map(|text| encoder.passages(&[text]).unwrap().remove(0));
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| encoder.passages(&texts)).unwrap(), alone);
    }
    assert_ne!(alone[0], alone[2]);
    for vector in alone {
        assert_eq!(vector.len(), encoder.dimensions());
        assert!((vector.iter().map(|value| value * value).sum::<f32>() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn only_the_start_of_a_huge_text_is_read() {
    let encoder = open(&tiny()).unwrap();
    let vector = |text: &str, times| encoder.query(&text.repeat(times)).unwrap();
    assert_eq!(vector("é ", 10_000_000), vector("e ", 62));
    assert_ne!(vector("e ", 61), vector("e ", 62));
    assert_eq!(vector("x", 10_000_000), vector("?", 1));
}

#[test]
fn prompts_come_from_the_settings_or_the_model_card() {
    let plain = open(&tiny()).unwrap();
    let prompts = json!({"prompts": {"query": "query: ", "document": "passage: "}});
    let stated = open(&edited("config_sentence_transformers.json", "", prompts)).unwrap();
    assert_eq!(stated.query("cap").unwrap(), plain.query("query: cap").unwrap());
    assert_eq!(stated.passages(&["cap"]).unwrap(), plain.passages(&["passage: cap"]).unwrap());

    let dir = tiny();
    fs::write(dir.path().join("README.md"), r#"Put "query: " or "passage: " first."#).unwrap();
    assert_eq!(open(&dir).unwrap().digest(), stated.digest());
    assert_ne!(plain.digest(), stated.digest());
}

#[test]
fn the_digest_follows_whatever_changes_a_vector() {
    let plain = open(&tiny()).unwrap();
    let text = "the cap on meals";
    for (file, pointer, value) in [
        ("config.json", "/num_attention_heads", json!(2)),
        ("config.json", "/num_hidden_layers", json!(1)),
        ("config.json", "/layer_norm_eps", json!(0.1)),
        ("sentence_bert_config.json", "/max_seq_length", json!(5)),
        ("1_Pooling/config.json", "", json!({"pooling_mode": "cls"})),
        ("tokenizer.json", "/post_processor/cls/1", json!(2)),
    ] {
        let other = open(&edited(file, pointer, value)).unwrap();
        assert_ne!(other.query(text).unwrap(), plain.query(text).unwrap(), "{file} {pointer}");
        assert_ne!(other.digest(), plain.digest(), "{file} {pointer}");
    }
}

#[test]
fn unsupported_and_hostile_settings_are_refused() {
    for (file, pointer, value, words) in [
        ("config.json", "/model_type", json!("mpnet"), "\"mpnet\" is not supported"),
        ("config.json", "/hidden_act", json!("relu"), "\"relu\" is not supported"),
        ("config.json", "/hidden_size", json!(0), "hidden_size 0"),
        ("config.json", "/hidden_size", json!(64), "config.json implies [2, 64]"),
        ("config.json", "/num_attention_heads", json!(5), "does not divide"),
        ("config.json", "/num_hidden_layers", json!(u32::MAX), "layer.2"),
        ("config.json", "/vocab_size", json!(u32::MAX), "config.json implies"),
        ("modules.json", "/1/type", json!("models.Dense"), "\"Dense\""),
        ("1_Pooling/config.json", "", json!({"pooling_mode_max_tokens": true}), "max_tokens"),
        ("sentence_bert_config.json", "/max_seq_length", json!(0), "max_seq_length of 0"),
        ("tokenizer.json", "/model/vocab/a", json!(u32::MAX), "outside the vocabulary"),
        ("tokenizer.json", "/normalizer/type", json!("Sequence"), "\"Sequence\""),
        ("tokenizer.json", "/pre_tokenizer", json!({"pretokenizers": [1, 2, 3]}), "two steps"),
        ("tokenizer.json", "/post_processor/cls/0", json!("x".repeat(5000)), "of this size"),
        ("tokenizer.json", "/post_processor/cls/1", json!(9999), "tokenizer"),
        ("tokenizer.json", "/post_processor", json!(null), "tokenizer"),
    ] {
        assert_refused(open(&edited(file, pointer, value)).and_then(|it| it.query("")), words);
    }
}

#[test]
fn missing_and_damaged_files_are_named() {
    for file in ["config.json", "modules.json", "tokenizer.json", "model.safetensors"] {
        let dir = tiny();
        let path = dir.path().join(file);
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
        assert_refused(open(&dir), file);
        fs::remove_file(&path).unwrap();
        assert_refused(open(&dir), &format!("{file} is missing"));
    }
    let dir = tiny();
    let path = dir.path().join("model.safetensors");
    let mut bytes = fs::read(&path).unwrap();
    bytes.last_chunk_mut::<4>().unwrap().fill(0xff);
    fs::write(path, bytes).unwrap();
    assert_refused(open(&dir).unwrap().query("cap"), "not finite");
}

#[test]
fn gelu_is_close_to_its_definition() {
    let inputs = Vec::from_iter((-2000..2000).map(|step| step as f32 / 100.0).chain([-1e30, 1e30]));
    let mut outputs = inputs.clone();
    kernels::gelu(&mut outputs);
    for (input, output) in inputs.into_iter().zip(outputs) {
        let exact = input * 0.5 * (1.0 + libm::erff(input / std::f32::consts::SQRT_2));
        assert!((output - exact).abs() < 2e-6, "{input} gave {output}, not {exact}");
    }
}

/// Serves `model` as `acme/tiny`, and breaks off the first download of its weights. Gives the
/// endpoint and the head of each request.
fn mock_hub(model: &Path) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let (sender, requests) = mpsc::channel();
    let model = model.to_owned();
    std::thread::spawn(move || {
        let commit = "c".repeat(40);
        let mut has_broken_off = false;
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(|line| line.unwrap());
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
            let path = head.split(' ').nth(1).unwrap();
            let body = match path.strip_prefix(&format!("/acme/tiny/resolve/{commit}/")) {
                Some(file) => fs::read(model.join(file)).ok(),
                None if path == "/api/models/acme/tiny" => {
                    Some(json!({"sha": commit}).to_string().into())
                }
                None => None,
            };
            let status = if body.is_some() { "200 OK" } else { "404 Not Found" };
            let mut body = body.unwrap_or_default();
            let length = body.len();
            if path.ends_with(".safetensors") && !has_broken_off {
                has_broken_off = true;
                body.truncate(100);
            }
            sender.send(head).unwrap();
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n").unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    (endpoint, requests)
}

#[test]
fn a_model_is_downloaded_once_and_only_when_allowed() {
    let model = tiny();
    let home = tempfile::tempdir().unwrap();
    let (endpoint, requests) = mock_hub(model.path());
    let fetch = |name: &str, may_download, offline: &str| {
        let hub = Hub::new(may_download, &|variable| match variable {
            "HF_HOME" => Some(home.path().to_str().unwrap().into()),
            "HF_ENDPOINT" => Some(endpoint.clone()),
            "HF_TOKEN" => Some("made-up".into()),
            "HF_HUB_OFFLINE" => Some(offline.into()),
            _ => None,
        });
        Encoder::read(&Files::find(name, &hub, &|_| {})?).map(|encoder| encoder.digest())
    };
    assert_refused(fetch("acme/tiny", false, "0"), "not cached");
    assert_refused(fetch("acme/tiny", true, "1"), "not cached");
    for name in ["", "../absent", "acme/tiny?x", "a/b/c"] {
        assert_refused(fetch(name, true, "0"), "neither a folder nor");
    }
    assert_eq!(requests.try_iter().count(), 0);

    assert_refused(fetch("acme/other", true, "0"), "no such model");
    assert_refused(fetch("acme/tiny", true, "0"), "cannot download");
    assert_refused(fetch("acme/tiny", false, "0"), "model.safetensors is missing");
    let digest = open(&model).unwrap().digest();
    assert_eq!(fetch("acme/tiny", true, "0").unwrap(), digest);
    assert!(requests.try_iter().all(|head| head.contains("Bearer made-up")));

    for may_download in [false, true] {
        assert_eq!(fetch("acme/tiny", may_download, "0").unwrap(), digest);
    }
    assert_eq!(requests.try_iter().count(), 0);
}

/// `reference.json` holds what sentence-transformers' `encode` gave, to five decimal places.
#[test]
#[ignore = "downloads all-MiniLM-L6-v2; .ci/model runs it"]
fn vectors_match_the_reference_library_real_model() {
    let reference: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    let encoder = Encoder::open(reference["model"].as_str().unwrap(), true, &|_| {}).unwrap();
    for case in reference["cases"].as_array().unwrap() {
        let text = case["text"].as_str().unwrap();
        let expected: Vec<f32> = serde_json::from_value(case["vector"].clone()).unwrap();
        let vector = encoder.passages(&[text]).unwrap().remove(0);
        assert_eq!(vector.len(), expected.len());
        for (ours, theirs) in vector.iter().zip(expected) {
            assert!((ours - theirs).abs() < 2e-5, "{ours} is not {theirs} for {text:?}");
        }
    }
}
