//! JSON-RPC, a message to a line, answered in order.
//!
//! Revisions up to 2025-11-25 start with `initialize`. Later ones name their version in each
//! request. Nothing here depends on which came before, so both work on one connection.

use std::io::{self, BufRead, Read, Write};

use serde_json::{Value, json};

use super::{
    catalogue::{INSTRUCTIONS, Tool},
    session::Session,
};
use crate::cli::guarded;

const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const STATELESS_VERSION: &str = "2026-07-28";
const MAX_MESSAGE_BYTES: usize = 4 << 20;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const UNSUPPORTED_VERSION: i32 = -32022;

/// Answers until `input` ends.
pub fn serve(
    mut input: impl BufRead,
    mut output: impl Write,
    tools: &[Tool],
    session: &mut Session,
) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let refuse = |code, cause: String| Some(response(&Value::Null, Err(error(code, cause))));
        let reply = if line.len() == MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            refuse(INVALID_REQUEST, format!("a message may have {MAX_MESSAGE_BYTES} bytes"))
        } else if line.trim_ascii().is_empty() {
            None
        } else {
            match serde_json::from_slice(&line) {
                Err(cause) => refuse(PARSE_ERROR, format!("this is not JSON: {cause}")),
                // Revision 2025-03-26 has batches.
                Ok(Value::Array(batch)) if !batch.is_empty() => {
                    let replies = batch.iter().filter_map(|one| answer(one, tools, session));
                    Some(Value::from_iter(replies)).filter(|replies| replies.get(0).is_some())
                }
                Ok(message) => answer(&message, tools, session),
            }
        };
        if let Some(reply) = reply {
            output.write_all(format!("{reply}\n").as_bytes())?;
            output.flush()?;
        }
    }
}

/// None for a notification or a response, which nothing answers.
fn answer(message: &Value, tools: &[Tool], session: &mut Session) -> Option<Value> {
    let id = message.get("id").filter(|id| id.is_string() || id.is_number());
    let method = message["method"].as_str().filter(|_| message["jsonrpc"] == "2.0");
    match (method, id) {
        (Some(method), Some(id)) => {
            Some(response(id, request(method, &message["params"], tools, session)))
        }
        (Some(_), None) if message.get("id").is_none() => None,
        _ if message.get("result").or(message.get("error")).is_some() => None,
        _ => {
            let invalid = error(INVALID_REQUEST, "this is not a JSON-RPC 2.0 request");
            Some(response(id.unwrap_or(&Value::Null), Err(invalid)))
        }
    }
}

fn request(
    method: &str,
    params: &Value,
    tools: &[Tool],
    session: &mut Session,
) -> Result<Value, Value> {
    let supported = [&[STATELESS_VERSION][..], &HANDSHAKE_VERSIONS].concat();
    let version = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
    if let Some(version) = version.filter(|version| !supported.contains(version)) {
        let mut refusal = error(UNSUPPORTED_VERSION, "this protocol version is unsupported");
        refusal["data"] = json!({"requested": version, "supported": supported});
        return Err(refusal);
    }
    let server = json!({"name": "knowable", "version": env!("CARGO_PKG_VERSION")});
    let mut result = match method {
        "initialize" => {
            let asked = HANDSHAKE_VERSIONS.into_iter().find(|it| params["protocolVersion"] == *it);
            return Ok(json!({
                "protocolVersion": asked.unwrap_or(HANDSHAKE_VERSIONS[0]),
                "capabilities": {"tools": {}},
                "serverInfo": server,
                "instructions": INSTRUCTIONS,
            }));
        }
        "server/discover" => json!({
            "supportedVersions": supported,
            "capabilities": {"tools": {}},
            "instructions": INSTRUCTIONS,
        }),
        "ping" => json!({}),
        "tools/list" => json!({"tools": Value::from_iter(tools.iter().map(Tool::describe))}),
        "tools/call" => call(params, tools, session)?,
        _ => return Err(error(METHOD_NOT_FOUND, format!("there is no method {method:?}"))),
    };
    if version == Some(STATELESS_VERSION) {
        result["resultType"] = "complete".into();
        result["_meta"] = json!({"io.modelcontextprotocol/serverInfo": server});
        if ["server/discover", "tools/list"].contains(&method) {
            (result["cacheScope"], result["ttlMs"]) = ("private".into(), 0.into());
        }
    }
    Ok(result)
}

/// A tool's failure is a result, so that the agent can read it and try again.
fn call(params: &Value, tools: &[Tool], session: &mut Session) -> Result<Value, Value> {
    let tool = tools.iter().find(|tool| params["name"] == tool.name);
    let tool =
        tool.ok_or_else(|| error(INVALID_PARAMS, format!("there is no tool {}", params["name"])))?;
    let none = json!({});
    let arguments = params.get("arguments").filter(|given| !given.is_null()).unwrap_or(&none);
    let text = |text: String| json!([{"type": "text", "text": text}]);
    Ok(match guarded(|| tool.call(session, arguments)) {
        Ok(answer) => json!({"content": text(answer.to_string()), "structuredContent": answer}),
        Err(error) => {
            let hint = error.hint().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
            json!({"content": text(format!("{error}{hint}")), "isError": true})
        }
    })
}

fn error(code: i32, message: impl Into<String>) -> Value {
    json!({"code": code, "message": message.into()})
}

fn response(id: &Value, outcome: Result<Value, Value>) -> Value {
    match outcome {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
    }
}
