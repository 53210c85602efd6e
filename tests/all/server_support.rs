//! A running `knowable serve`, and a client that sends exactly what it is told to.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
};

use serde_json::Value;

use crate::support::Sandbox;

pub struct Served {
    pub child: Child,
    pub host: String,
    /// What it printed on starting.
    pub started: Value,
}

#[derive(Debug)]
pub struct Heard {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Heard {
    pub fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        Self::parse(&bytes)
    }

    /// One answer from a connection that stays open.
    pub fn next(stream: &mut TcpStream) -> Self {
        let mut bytes = Vec::new();
        while !bytes.ends_with(b"\r\n\r\n") {
            let mut byte = [0];
            stream.read_exact(&mut byte).unwrap();
            bytes.extend(byte);
        }
        let mut heard = Self::parse(&bytes);
        let length = heard.head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
        heard.body.resize(length.unwrap().parse().unwrap(), 0);
        stream.read_exact(&mut heard.body).unwrap();
        heard
    }

    fn parse(bytes: &[u8]) -> Self {
        let end = bytes.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
        let head = String::from_utf8(bytes[..end].into()).unwrap();
        Self { status: head[9..12].parse().unwrap(), head, body: bytes[end + 4..].into() }
    }

    /// The body; for a zip file, all that it holds.
    pub fn text(&self) -> String {
        let Ok(mut zip) = zip::ZipArchive::new(std::io::Cursor::new(&self.body)) else {
            return String::from_utf8_lossy(&self.body).into();
        };
        (0..zip.len())
            .map(|at| std::io::read_to_string(zip.by_index(at).unwrap()).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        serde_json::from_slice(&self.body).unwrap()
    }
}

pub fn token(sandbox: &Sandbox, name: &str, role: &str) -> String {
    let sources: &[&str] = if role == "write" { &["--source", "*"] } else { &[] };
    sandbox.ok(&[&["token", "create", name, "--role", role], sources].concat())["token"]
        .as_str()
        .unwrap()
        .into()
}

impl Served {
    pub fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let args = [&["serve", "--port", "0", "--json"], flags].concat();
        let mut child = sandbox.command(&args).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let started: Value = serde_json::from_str(&line).unwrap();
        Self { host: started["url"].as_str().unwrap().replace("http://", ""), child, started }
    }

    /// `line` is the method and the target. The Host, the length and `Connection: close` are added
    /// unless given.
    pub fn begin(&self, line: &str, headers: &[&str], body: &str) -> TcpStream {
        let mut head = format!("{} HTTP/1.1\r\n", line.replace('#', "%23"));
        let length = body.len().to_string();
        for (name, value) in
            [("Host", &*self.host), ("Content-Length", &length), ("Connection", "close")]
        {
            if !headers.iter().any(|header| header.starts_with(name)) {
                head += &format!("{name}: {value}\r\n");
            }
        }
        head.extend(headers.iter().map(|header| format!("{header}\r\n")));
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(format!("{head}\r\n{body}").as_bytes()).unwrap();
        stream
    }

    pub fn send(&self, line: &str, headers: &[&str], body: &str) -> Heard {
        Heard::read(self.begin(line, headers, body))
    }

    pub fn ask(&self, token: &str, line: &str, body: impl ToString) -> Heard {
        self.send(line, &[&format!("Authorization: Bearer {token}")], &body.to_string())
    }

    #[track_caller]
    pub fn get(&self, token: &str, target: &str) -> Value {
        self.ask(token, &format!("GET {target}"), "").json(200)
    }

    /// The Cookie header of a new session, and what its forms carry.
    pub fn sign_in(&self, token: &str) -> (String, String) {
        let heard = self.send(&format!("GET /signin?token={token}"), &[], "");
        let between = |text: &str, from, to| {
            text.split_once(from).unwrap().1.split_once(to).unwrap().0.to_string()
        };
        let cookie = format!("Cookie: {}", between(&heard.head, "Set-Cookie: ", ';'));
        let page = self.send("GET /", &[&cookie], "").text();
        (cookie, between(&page, "name=\"proof\" value=\"", '"'))
    }

    /// Every method and path of the OpenAPI document, with its operation.
    pub fn operations(&self) -> Vec<(String, Value)> {
        let document = self.send("GET /openapi.json", &[], "").json(200);
        let mut all = Vec::new();
        for (path, methods) in document["paths"].as_object().unwrap() {
            for (method, operation) in methods.as_object().unwrap() {
                all.push((format!("{} {path}", method.to_uppercase()), operation.clone()));
            }
        }
        all
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
