//! The scenarios of `tests/scenarios/table.toml` give the same replies through the Rust API, the
//! command line, HTTP and MCP. `tests/python/test_surfaces.py` does the same for Python.

use std::collections::BTreeMap;

use knowable::{Reader, ops};
use regex::Regex;
use serde_json::{Map, Value, json};

use crate::{
    mcp::Agent,
    server_support::{Served, token},
    support::Sandbox,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const READERS: [&str; 2] = ["ana", "bo"];

type Arguments = Map<String, Value>;

/// Gives the reply to a reader's request, or `{"ok": false, "error": …}`.
type Surface<'a> = Box<dyn FnMut(&str, &str, Arguments) -> Value + 'a>;

fn refusal(error: &str) -> Value {
    json!({"ok": false, "error": error})
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn rust(sandbox: &Sandbox) -> Surface<'_> {
    let dir = sandbox.dir().join(".knowable");
    let sessions =
        READERS.map(|name| (name, ops::Session::in_dir(Some(dir.clone()), Reader::named(name))));
    let sessions = BTreeMap::from(sessions);
    Box::new(move |reader, operation, arguments| {
        let arguments = Value::from(arguments).to_string();
        let call = || -> knowable::Result<Value> {
            let session = sessions[reader].at(&serde_json::from_str(&arguments).unwrap())?;
            macro_rules! call {
                ($($name:ident)*) => {
                    match operation {
                        $(stringify!($name) => json!(ops::$name(&session, serde_json::from_str(&arguments).unwrap())?),)*
                        other => panic!("{other} is not in this list"),
                    }
                };
            }
            Ok(
                call!(load correct get search history diff run decisions replay hindsight impact close
                links link record_move seal_judgment act open_inquiry inquiry_get inquiry_search seal_inquiry),
            )
        };
        call().unwrap_or_else(|error| refusal(&error.to_string()))
    })
}

fn command_line<'a>(sandbox: &'a Sandbox, spellings: &'a Value) -> Surface<'a> {
    Box::new(move |reader, operation, mut arguments| {
        // Named as the other surfaces name what has no file.
        let file = |name, value: &Value| {
            sandbox.write(if name == "text" { "upload" } else { name }, text(value)).to_string()
        };
        let mut words = Vec::new();
        for word in spellings[operation]["cli"].as_str().unwrap().split(' ') {
            let name = word.trim_matches(['<', '>', '{', '}', '-']);
            let value = word.ends_with(['>', '}']).then(|| arguments.remove(name));
            match value {
                None => words.push(word.into()),
                Some(None) => {}
                Some(Some(value)) if word.starts_with('<') => words.push(file(name, &value)),
                Some(Some(Value::Array(values))) => words.extend(values.iter().map(text)),
                Some(Some(value)) => {
                    words.push(word.replace(&format!("{{{name}}}"), &text(&value)))
                }
            }
        }
        for (name, value) in &arguments {
            words.push(format!("--{}", name.replace('_', "-")));
            match (name.as_str(), value) {
                (_, Value::Bool(_)) => {}
                ("what_if", _) => words.push(file("text", &value["text"])),
                ("where", Value::Object(fields)) => {
                    words.extend(fields.iter().map(|(name, value)| format!("{name}={value}")))
                }
                _ => words.push(text(value)),
            }
        }
        let words = words.iter().map(String::as_str).chain(["--json", "--as", reader]);
        let output = sandbox.run(&Vec::from_iter(words));
        match output.code {
            2 => refusal(
                output
                    .stderr
                    .lines()
                    .next()
                    .unwrap()
                    .trim_start_matches("error: ")
                    .trim_start_matches("--"),
            ),
            _ => output.json(),
        }
    })
}

fn http<'a>(
    sandbox: &Sandbox,
    spellings: &'a Value,
    tokens: BTreeMap<&'static str, String>,
) -> Surface<'a> {
    let served = Served::start(sandbox, &[]);
    let operations = BTreeMap::from_iter(served.operations());
    let components = served.send("GET /openapi.json", &[], "").json(200)["components"].take();
    Box::new(move |reader, operation, mut arguments| {
        let mut line = text(&spellings[operation]["http"]);
        let described = &operations[&line.replace("{inquiry}", "{id}")];
        for name in ["id", "inquiry"] {
            line = line.replace(
                &format!("{{{name}}}"),
                &text(&arguments.remove(name).unwrap_or_default()),
            );
        }
        let mut query = form_urlencoded::Serializer::new(String::new());
        for parameter in described["parameters"].as_array().unwrap() {
            let name = parameter["name"].as_str().unwrap();
            if let Some(value) = arguments.remove(if name == "q" { "query" } else { name }) {
                query.append_pair(name, &text(&value));
            }
        }
        let body = match operation {
            "load" => text(&arguments["text"]),
            _ if described["requestBody"].is_null() => String::new(),
            _ => Value::from(arguments).to_string(),
        };
        let heard = served.ask(&tokens[reader], &format!("{line}?{}", query.finish()), body);
        let reply = heard.json(heard.status);
        if heard.status != 200 {
            return refusal(&text(&reply["error"]));
        }
        let schema = &described["responses"]["200"]["content"]["application/json"]["schema"];
        let schema = json!({"allOf": [schema], "components": components});
        jsonschema::validate(&schema, &reply)
            .unwrap_or_else(|why| panic!("{line} breaks its schema: {why}"));
        reply
    })
}

fn mcp<'a>(sandbox: &Sandbox, spellings: &'a Value) -> Surface<'a> {
    let mut agents = BTreeMap::from(
        READERS.map(|name| (name, Agent::named(sandbox, name, &["--role", "write"]))),
    );
    Box::new(move |reader, operation, mut arguments| {
        let tool =
            spellings[operation]["mcp"].as_str().map_or(format!("store_{operation}"), String::from);
        if tool == "resolve" {
            let citation = arguments.remove("address").unwrap();
            arguments.insert("citation".into(), citation);
        }
        match agents.get_mut(reader).unwrap().call(&tool, arguments.into()) {
            Value::Object(mut reply) => {
                let added: &[&str] = if tool == "open" {
                    &["inquiry", "commit", "sources"]
                } else {
                    &["next_offset"]
                };
                reply.retain(|key, _| !added.contains(&key.as_str()));
                reply.into()
            }
            failure => refusal(text(&failure).lines().next().unwrap()),
        }
    })
}

/// Puts in what `$` and `@` stand for.
fn filled(value: &Value, earlier: &BTreeMap<String, Value>) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| filled(item, earlier)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, it)| (name.clone(), filled(it, earlier))).collect()
        }
        Value::String(path) if path.starts_with('@') => {
            let content = std::fs::read_to_string(format!("{ROOT}/{}", &path[1..])).unwrap();
            content.parse().unwrap_or(content.into())
        }
        Value::String(part) if part.starts_with('$') => {
            let (name, pointer) = part[1..].split_at(part.find('/').unwrap() - 1);
            earlier[name].pointer(pointer).unwrap().clone()
        }
        other => other.clone(),
    }
}

/// Masks what differs between any two stores: their ids and salts, and their clock readings.
fn masked(reply: &Value) -> String {
    let today = time::OffsetDateTime::now_utc().date();
    let days = [-1, 0, 1].map(|days| (today + time::Duration::days(days)).to_string()).join("|");
    let own = format!(r#"(?<kept>"(hash|fingerprint)": "\w+)|[\w-]{{32,}}|({days})(T[\d:.]+Z)?"#);
    let mut reply = reply.clone();
    // HTTP adds these to every list, for paging.
    for field in ["at_commit", "total", "next"] {
        reply.as_object_mut().map(|fields| fields.remove(field));
    }
    reply.sort_all_objects();
    Regex::new(&own).unwrap().replace_all(&format!("{reply:#}"), "$kept*").into()
}

/// The masked reply to each step, on a new store.
fn play(steps: &[Value], surface: &str, spellings: &Value) -> Vec<String> {
    let sandbox = Sandbox::new();
    // Every store gets the tokens, so that commit numbers agree.
    let tokens = BTreeMap::from(READERS.map(|name| (name, token(&sandbox, name, "write"))));
    let mut ask = match surface {
        "rust" => rust(&sandbox),
        "cli" => command_line(&sandbox, spellings),
        "http" => http(&sandbox, spellings, tokens),
        _ => mcp(&sandbox, spellings),
    };
    let mut earlier = BTreeMap::new();
    let mut replies = Vec::new();
    for step in steps {
        if let Some(command) = step["owner"].as_str() {
            let words = Vec::from_iter(
                command.split(' ').map(|word| word.replace('@', &format!("{ROOT}/"))),
            );
            sandbox.ok(&Vec::from_iter(words.iter().map(String::as_str)));
            continue;
        }
        let arguments = filled(&step["args"], &earlier).as_object().unwrap().clone();
        let reply =
            ask(step["as"].as_str().unwrap_or("ana"), step["op"].as_str().unwrap(), arguments);
        for (pointer, wanted) in step["expect"].as_object().into_iter().flatten() {
            assert_eq!(reply.pointer(pointer), Some(wanted), "{surface}: {step} gave {reply}");
        }
        replies.push(masked(&reply));
        earlier.insert(text(&step["name"]), reply);
    }
    replies
}

#[test]
fn every_surface_gives_the_same_replies() {
    let table = std::fs::read_to_string(format!("{ROOT}/tests/scenarios/table.toml")).unwrap();
    let table: Value = toml::from_str(&table).unwrap();
    let spellings = &table["operations"];
    for scenario in table["scenario"].as_array().unwrap() {
        let steps = scenario["steps"].as_array().unwrap();
        let lacks_command =
            |step: &Value| step["op"].as_str().is_some_and(|op| spellings[op]["cli"].is_null());
        let wanted = play(steps, "rust", spellings);
        for surface in ["cli", "http", "mcp"] {
            if surface == "cli" && steps.iter().any(lacks_command) {
                continue;
            }
            for (at, (got, wanted)) in
                play(steps, surface, spellings).iter().zip(&wanted).enumerate()
            {
                let differing = got.lines().zip(wanted.lines()).find(|(got, wanted)| got != wanted);
                assert!(
                    got == wanted,
                    "{surface}, {}, reply {at}: {differing:?}",
                    scenario["name"]
                );
            }
        }
    }
}
