//! Requests, responses and refusals, as the handlers know them.

use std::{net::SocketAddr, time::Duration};

use axum::{
    body::Body,
    http::{StatusCode, request::Parts},
    response::{AppendHeaders, IntoResponse},
};
use serde_json::{Value, json};

use crate::model::{self, Error, ErrorKind};

/// Stored text can never run or load anything, even if it were to escape into markup.
const ALWAYS: [(&str, &str); 6] = [
    ("Cache-Control", "no-store"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    (
        "Content-Security-Policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
        form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
];

pub struct Settings {
    pub address: SocketAddr,
    /// Names under which it is reached, besides loopback and its own address.
    pub hosts: Vec<String>,
    pub max_upload_bytes: usize,
    /// For each token.
    pub requests_a_minute: u32,
    /// For each of receiving a body, answering, and sending the answer.
    pub time_limit: Duration,
}

pub type Answer<T = Response> = Result<T, Refusal>;

/// Why a request gets no answer.
pub struct Refusal {
    pub status: u16,
    pub error: Error,
}

impl Refusal {
    pub fn new(status: u16, cause: impl Into<String>) -> Self {
        Self { status, error: Error::input(cause) }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { error: self.error.with_hint(hint), ..self }
    }

    pub fn to_json(&self) -> Response {
        let json = json!({"ok": false, "error": self.error.to_string(), "hint": self.error.hint()});
        let response = Response::json(&json).status(self.status);
        match self.status {
            401 => response.header("WWW-Authenticate", "Bearer"),
            429 => response.header("Retry-After", "60"),
            _ => response,
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Input => match error.refusal() {
                None => 400,
                Some(model::Refusal::Forbidden) => 403,
                Some(model::Refusal::NotFound) => 404,
                Some(model::Refusal::Conflict) => 409,
                Some(model::Refusal::TooMany) => 429,
            },
            ErrorKind::Unavailable => 503,
            ErrorKind::Damaged | ErrorKind::Unsupported => 500,
        };
        Self { status, error }
    }
}

/// A request without its body.
pub struct Head {
    pub method: String,
    pub path: String,
    pub query: String,
    headers: Vec<(String, String)>,
}

impl Head {
    pub fn new(parts: &Parts) -> Self {
        // Not only ASCII: the cookies of other programs on this host come in the same header as ours.
        let headers = parts.headers.iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).trim().to_string())
        });
        Self {
            method: parts.method.to_string(),
            path: parts.uri.path().into(),
            query: parts.uri.query().unwrap_or_default().into(),
            headers: headers.collect(),
        }
    }

    /// The same asker's request for the page at `target`.
    pub fn getting(&self, target: &str) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = self.headers.clone();
        Self { method: "GET".into(), path: path.into(), query: query.into(), headers }
    }

    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// A proxy in front might heed one of two headers, and the gate the other.
    pub fn check_unambiguous(&self) -> Answer<()> {
        let repeated = |name: &&str| self.headers.iter().filter(|(key, _)| key == name).count() > 1;
        match ["host", "authorization"].into_iter().find(repeated) {
            Some(name) => Err(Refusal::new(400, format!("the header {name} is given twice"))),
            None => Ok(()),
        }
    }
}

pub struct Response {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
}

impl Response {
    pub fn new(media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: vec![("Content-Type", media_type.into())], body: body.into() }
    }

    pub fn json(json: &Value) -> Self {
        Self::new("application/json", format!("{json}\n"))
    }

    pub fn redirect(to: &str) -> Self {
        Self::new("text/plain", "").status(303).header("Location", to)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.replace(char::is_control, "")));
        self
    }

    /// Has a browser save it as a file of this name.
    pub fn download(self, name: &str) -> Self {
        self.header("Content-Disposition", &format!("attachment; filename=\"{name}\""))
    }
}

impl IntoResponse for Response {
    fn into_response(self) -> axum::response::Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        (status, ALWAYS, AppendHeaders(self.headers), Body::from(self.body)).into_response()
    }
}

pub fn reason(status: u16) -> &'static str {
    StatusCode::from_u16(status).ok().and_then(|it| it.canonical_reason()).unwrap_or("Error")
}
