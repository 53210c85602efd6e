//! HTTP/1.1, one request to a connection, within limits of size and time.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpStream},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::model::{Error, ErrorKind};

const MAX_HEAD_BYTES: usize = 32 << 10;
const MAX_HEADERS: usize = 100;
/// How long the rest of a refused request is thrown away for, so that its sender hears why.
const LINGER: Duration = Duration::from_secs(2);

/// Stored text can never run or load anything, even if it were to escape into markup.
const ALWAYS: &str = "Connection: close\r\nCache-Control: no-store\r\n\
    X-Content-Type-Options: nosniff\r\nReferrer-Policy: same-origin\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\nCross-Origin-Opener-Policy: same-origin\r\n\
    Content-Security-Policy: default-src 'none'; style-src 'self'; script-src 'self'; \
    img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'\r\n";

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
        if self.status == 401 { response.header("WWW-Authenticate", "Bearer") } else { response }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Input => 400,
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
    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    fn parse(bytes: &[u8]) -> Answer<Option<(Self, usize)>> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let parsed = request.parse(bytes);
        let malformed = |cause| Refusal::new(400, format!("the request is not HTTP: {cause}"));
        let httparse::Status::Complete(length) = parsed.map_err(malformed)? else {
            return Ok(None);
        };
        let target = request.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let header = |it: &httparse::Header| {
            (it.name.to_ascii_lowercase(), String::from_utf8_lossy(it.value).trim().to_string())
        };
        let headers = Vec::from_iter(request.headers.iter().map(header));
        for name in ["host", "content-length", "authorization"] {
            if headers.iter().filter(|(key, _)| key == name).count() > 1 {
                return Err(Refusal::new(400, format!("the header {name} is given twice")));
            }
        }
        let method = request.method.unwrap_or_default().into();
        Ok(Some((Self { method, path: path.into(), query: query.into(), headers }, length)))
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

pub fn reason(status: u16) -> &'static str {
    match status {
        200 => "OK",
        303 => "See Other",
        400 => "Bad Request",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "Not Found",
        405 => "Method Not Allowed",
        408 => "Request Timeout",
        409 => "Conflict",
        411 => "Length Required",
        413 => "Content Too Large",
        429 => "Too Many Requests",
        431 => "Request Header Fields Too Large",
        503 => "Service Unavailable",
        _ => "Internal Server Error",
    }
}

/// A socket whose reads and writes share one deadline, so that a trickle cannot hold it open.
pub struct Connection {
    stream: TcpStream,
    deadline: Instant,
    unread: Vec<u8>,
}

impl Connection {
    pub fn new(stream: TcpStream) -> Self {
        Self { stream, deadline: Instant::now(), unread: Vec::new() }
    }

    fn left(&self) -> io::Result<Option<Duration>> {
        let left = self.deadline.checked_duration_since(Instant::now());
        left.map(Some).ok_or(io::ErrorKind::TimedOut.into())
    }

    /// Reads more, and says whether any came in time.
    fn fill(&mut self) -> bool {
        let mut chunk = [0; 16 << 10];
        let read = self.left().and_then(|left| self.stream.set_read_timeout(left));
        let read = read.and_then(|()| self.stream.read(&mut chunk)).unwrap_or(0);
        self.unread.extend(&chunk[..read]);
        read > 0
    }

    fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            self.stream.set_write_timeout(self.left()?)?;
            match self.stream.write(bytes)? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                written => bytes = &bytes[written..],
            }
        }
        Ok(())
    }

    /// None if nothing was sent, as when a browser connects ahead of need.
    pub fn head(&mut self, within: Duration) -> Answer<Option<Head>> {
        self.deadline = Instant::now() + within;
        while self.fill() {
            let allowed = &self.unread[..self.unread.len().min(MAX_HEAD_BYTES)];
            if let Some((head, length)) = Head::parse(allowed)? {
                self.unread.drain(..length);
                return Ok(Some(head));
            }
            if self.unread.len() >= MAX_HEAD_BYTES {
                return Err(Refusal::new(431, "the URL and the headers are too long"));
            }
        }
        if self.unread.is_empty() { Ok(None) } else { Err(cut_short()) }
    }

    pub fn body(&mut self, head: &Head, max_bytes: usize, within: Duration) -> Answer<Vec<u8>> {
        self.deadline = Instant::now() + within;
        if head.header("transfer-encoding").is_some() {
            return Err(Refusal::new(411, "a body needs a Content-Length"));
        }
        let length = head.header("content-length").map_or(Ok(0), str::parse::<usize>);
        let length = length.map_err(|_| Refusal::new(400, "Content-Length is no number"))?;
        if length > max_bytes {
            return Err(Refusal::new(413, format!("the body is over {max_bytes} bytes")));
        }
        if head.header("expect").is_some_and(|it| it.eq_ignore_ascii_case("100-continue")) {
            self.write(b"HTTP/1.1 100 Continue\r\n\r\n").map_err(|_| cut_short())?;
        }
        while self.unread.len() < length {
            if !self.fill() {
                return Err(cut_short());
            }
        }
        self.unread.truncate(length);
        Ok(std::mem::take(&mut self.unread))
    }

    /// Answers, with no body for a HEAD request. A client that has left is no failure.
    pub fn send(&mut self, response: Response, with_body: bool, within: Duration) {
        self.deadline = Instant::now() + within;
        let Response { status, headers, body } = response;
        let (reason, length) = (reason(status), body.len());
        let mut head =
            format!("HTTP/1.1 {status} {reason}\r\n{ALWAYS}Content-Length: {length}\r\n");
        head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        let _ =
            self.write(&[head.as_bytes(), b"\r\n", if with_body { &body } else { &[] }].concat());
        let _ = self.stream.shutdown(Shutdown::Write);
    }

    /// Closing with bytes unread would reset the connection, and lose the answer on its way.
    pub fn close(mut self) {
        self.deadline = Instant::now() + LINGER;
        while self.fill() {
            self.unread.clear();
        }
    }
}

fn cut_short() -> Refusal {
    Refusal::new(408, "the whole request did not arrive in time")
}
