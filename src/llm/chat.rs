//! A client for the OpenAI-compatible chat API, with JSON Schema output.

use std::{
    net::IpAddr,
    thread,
    time::{Duration, Instant, SystemTime},
};

use serde_json::{Map, Value, json};
use ureq::http::Uri;

use super::model::{Model, Prompt, Served};
use crate::model::{Error, Result};

const MAX_REPLY_BYTES: u64 = 1 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// A server that asks for a longer one is not tried again.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A [`Model`] behind an OpenAI-compatible server, such as llama.cpp, vLLM or Ollama.
#[derive(Clone, Debug)]
pub struct ChatModel {
    endpoint: String,
    is_local: bool,
    model: String,
    key_variable: Option<String>,
    timeout: Duration,
    retries: u32,
    extra: Map<String, Value>,
}

/// Why a request failed, and how long to wait if it is worth repeating.
struct Failure {
    cause: String,
    pause: Option<Duration>,
}

impl ChatModel {
    /// `model` at a base URL such as `http://127.0.0.1:8080/v1`, with 3 tries of 60 seconds.
    pub fn new(url: &str, model: impl Into<String>) -> Result<Self> {
        let uri = url
            .parse::<Uri>()
            .ok()
            .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let Some(authority) = uri.as_ref().and_then(Uri::authority) else {
            return Err(Error::input("the model's URL must start with http:// or https://"));
        };
        if authority.as_str().contains('@') || url.contains('?') {
            return Err(Error::input("the model's URL may hold no password or query")
                .with_hint("put the key in an environment variable, and name that"));
        }
        let host = authority.host().trim_matches(['[', ']']);
        let base = url.trim_end_matches('/').trim_end_matches("/chat/completions");
        Ok(Self {
            endpoint: format!("{base}/chat/completions"),
            is_local: host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()),
            model: model.into(),
            key_variable: None,
            timeout: Duration::from_secs(60),
            retries: 2,
            extra: Map::new(),
        })
    }

    /// The environment variable that holds the API key. It is read each time, and never kept.
    pub fn key_variable(self, name: impl Into<String>) -> Self {
        Self { key_variable: Some(name.into()), ..self }
    }

    /// The longest that one try may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How often to try again after a time-out, a lost connection, or status 408, 429 or 5xx.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Sets a field of every request, such as `max_tokens`.
    pub fn with(mut self, field: impl Into<String>, value: impl Into<Value>) -> Self {
        self.extra.insert(field.into(), value.into());
        self
    }

    /// All that can shape its replies.
    pub(crate) fn settings(&self) -> Value {
        json!({"endpoint": self.endpoint, "model": self.model, "request": self.extra})
    }

    fn body(&self, prompt: &Prompt) -> String {
        let mut body = json!({
            "model": self.model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": true, "schema": prompt.schema},
            },

        });
        if let Some(sample) = prompt.sample {
            body["seed"] = sample.into();
        }
        for (field, value) in &self.extra {
            body[field] = value.clone();
        }
        body.to_string()
    }

    fn post(
        &self,
        body: &str,
        key: Option<&str>,
        timeout: Duration,
        served: &mut Option<Served>,
    ) -> std::result::Result<String, Failure> {
        // A redirect could carry the evidence to a host that the operator did not name.
        let mut config = ureq::config::Config::builder()
            .timeout_global(Some(timeout))
            .http_status_as_error(false)
            .max_redirects(0);
        if self.is_local {
            config = config.proxy(None);
        }
        let mut request =
            config.build().new_agent().post(&self.endpoint).content_type("application/json");
        if let Some(key) = key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body)?;
        let status = response.status().as_u16();
        let asked =
            response.headers().get("retry-after").and_then(|wait| retry_after(wait.to_str().ok()?));
        let text = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
        let reply: Value = serde_json::from_slice(&text).unwrap_or_default();
        let message = &reply["choices"][0]["message"];
        *served = Some(Served {
            model: reply["model"].as_str().map(|name| hide(name, key)),
            prompt_tokens: reply["usage"]["prompt_tokens"].as_u64(),
            completion_tokens: reply["usage"]["completion_tokens"].as_u64(),
        })
        .filter(|served| *served != Served::default());
        let ended = &reply["choices"][0]["finish_reason"];
        let (cause, pause) = match (status, message["content"].as_str()) {
            (200, _) if ended == "length" => {
                ("its reply was cut off at the limit of tokens; raise max_tokens".into(), None)
            }
            (200, _) if ended == "content_filter" => {
                ("the server's content filter withheld its reply".into(), None)
            }
            (200, Some(content)) => return Ok(content.into()),
            (200, None) if message["refusal"].is_string() => ("the model refused".into(), None),
            (200, None) => ("the server's reply is not a chat completion".into(), None),
            // The server's own words on a bad key may repeat a part of it.
            (401 | 403, _) => (format!("the server refused the key (status {status})"), None),
            _ => {
                let said = reply["error"]["message"].as_str().or(reply["error"].as_str());
                let said = said.map(|said| {
                    format!(": {}", String::from_iter(hide(said, key).chars().take(200)))
                });
                let passing = matches!(status, 408 | 429 | 500..);
                let pause = passing.then(|| asked.unwrap_or_default());
                (format!("the server answered status {status}{}", said.unwrap_or_default()), pause)
            }
        };
        Err(Failure { cause, pause })
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::{BodyExceedsLimit, ConnectionFailed, HostNotFound, Io, Timeout};
        let (cause, passing) = match &error {
            Timeout(_) => ("the server did not reply in time".into(), true),
            BodyExceedsLimit(_) => {
                (format!("the reply is longer than {MAX_REPLY_BYTES} bytes"), false)
            }
            Io(_) | ConnectionFailed | HostNotFound => {
                (format!("the connection failed ({error})"), true)
            }
            _ => (error.to_string(), false),
        };
        Self { cause, pause: passing.then_some(Duration::ZERO) }
    }
}

/// A number of seconds, or a date (RFC 9110, section 10.2.3).
fn retry_after(header: &str) -> Option<Duration> {
    let until = || httpdate::parse_http_date(header).ok();
    let seconds = header.trim().parse().ok().map(Duration::from_secs);
    seconds.or_else(|| Some(until()?.duration_since(SystemTime::now()).unwrap_or_default()))
}

/// Replies are recorded, so a repeated key is taken out. A dummy such as `x` is no secret.
fn hide(text: &str, key: Option<&str>) -> String {
    key.filter(|key| key.len() >= 8).map_or_else(|| text.into(), |key| text.replace(key, "[key]"))
}

impl Model for ChatModel {
    fn name(&self) -> &str {
        &self.model
    }

    fn ask(&self, prompt: &Prompt) -> std::result::Result<String, String> {
        self.ask_served(prompt).0
    }

    fn ask_served(&self, prompt: &Prompt) -> (std::result::Result<String, String>, Option<Served>) {
        let mut served = None;
        (self.try_until_answered(prompt, &mut served), served)
    }
}

impl ChatModel {
    fn try_until_answered(
        &self,
        prompt: &Prompt,
        served: &mut Option<Served>,
    ) -> std::result::Result<String, String> {
        let key = self.key_variable.as_ref().map(|name| {
            std::env::var(name).map_err(|_| format!("the environment variable {name} is not set"))
        });
        let key = key.transpose()?;
        let key = key.as_deref().map(str::trim);
        let (body, started) = (self.body(prompt), Instant::now());
        let left = || {
            prompt.time_left.map_or(Duration::MAX, |left| left.saturating_sub(started.elapsed()))
        };
        let (mut backoff, mut retries) = (FIRST_PAUSE, self.retries);
        loop {
            let Failure { cause, pause } =
                match self.post(&body, key, self.timeout.min(left()), served) {
                    Ok(reply) => return Ok(hide(&reply, key)),
                    Err(failure) => failure,
                };
            match pause.map(|pause| pause.max(backoff)) {
                Some(pause) if retries > 0 && pause <= LONGEST_PAUSE && pause < left() => {
                    thread::sleep(pause)
                }
                _ => return Err(hide(&cause, key)),
            }
            (backoff, retries) = (LONGEST_PAUSE.min(backoff * 2), retries - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(1000));
        assert!((900..=1000).contains(&retry_after(&date).unwrap().as_secs()));
        assert_eq!(retry_after("Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        assert_eq!(retry_after(" 7"), Some(Duration::from_secs(7)));
        assert_eq!(retry_after("soon"), None);
    }
}
