//! Chunked bodies, connections that are kept alive, and clients that stall.

use std::{
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    thread,
    time::Duration,
};

use serde_json::json;

use crate::{
    server_support::{Heard, Served, token},
    support::Sandbox,
};

/// One connection, with the token that each of its requests carries.
struct Client(TcpStream, String);

impl Client {
    fn connect(served: &Served, token: &str) -> Self {
        let stream = TcpStream::connect(&served.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        Self(stream, token.into())
    }

    /// `rest` is any further headers, the empty line and the body.
    fn write(&mut self, line: &str, rest: &str) {
        let head =
            format!("{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}", self.1);
        self.0.write_all(format!("{head}\r\n{rest}").as_bytes()).unwrap();
    }

    fn ask(&mut self, line: &str, rest: &str) -> Heard {
        self.write(line, rest);
        Heard::next(&mut self.0)
    }

    fn is_closed(&mut self) -> bool {
        self.0.read(&mut [0]).unwrap() == 0
    }
}

fn chunked(body: &str, size: usize) -> String {
    let chunk = |it: &[u8]| format!("{:x}\r\n{}\r\n", it.len(), str::from_utf8(it).unwrap());
    let chunks = String::from_iter(body.as_bytes().chunks(size).map(chunk));
    format!("Transfer-Encoding: chunked\r\n\r\n{chunks}0\r\n\r\n")
}

#[test]
fn a_chunked_body_is_loaded_within_the_limit_and_only_if_whole() {
    let sandbox = Sandbox::new();
    let ana = token(&sandbox, "ana", "write");
    let served = Served::start(&sandbox, &["--max-upload", "1"]);
    let row = |text: &str| {
        json!({"address": "P#1", "valid_from": "2026-01-01", "text": text}).to_string()
    };
    let load = |rest: &str| Client::connect(&served, &ana).ask("POST /v1/loads", rest);
    assert_eq!(load(&chunked(&row("In pieces."), 7)).json(200)["added"], 1);

    let large = load(&chunked(&row(&"a ".repeat(1 << 20)), 4096));
    assert!(large.status == 413 && large.head.contains("Connection: close"), "{large:?}");
    let broken = chunked(&row("Broken."), 7).replace("\r\n0\r\n", "\r\nzz\r\n");
    assert_eq!(load(&broken).status, 400);
    assert_eq!(sandbox.text(&["P#1"]).as_deref(), Some("In pieces."));
}

#[test]
fn each_request_on_a_connection_passes_the_gate_by_itself() {
    let sandbox = Sandbox::new();
    let (ana, bo) = (token(&sandbox, "ana", "write"), token(&sandbox, "bo", "read"));
    let served = Served::start(&sandbox, &[]);
    let mut client = Client::connect(&served, &ana);
    assert_eq!(client.ask("GET /v1/whoami", "\r\n").json(200)["name"], "ana");
    assert_eq!(client.ask("POST /v1/runs", &chunked("[", 1)).status, 400);
    client.1 = bo;
    assert_eq!(client.ask("GET /v1/whoami", "\r\n").json(200)["name"], "bo");
    assert_eq!(client.ask("GET /v1/whoami", "Host: other.example\r\n\r\n").status, 400);
    sandbox.ok(&["token", "revoke", "bo"]);
    assert_eq!(client.ask("GET /v1/whoami", "\r\n").status, 401);
    // The body of a refused request is never taken for another request.
    let inner = "GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n";
    let rest = format!("Content-Length: {}\r\n\r\n{inner}", inner.len());
    assert_eq!(client.ask("POST /v1/loads", &rest).status, 401);
    assert!(client.is_closed());

    let head = served.send("HEAD /openapi.json", &[], "");
    assert_eq!((head.status, head.body.len()), (200, 0));
}

#[test]
fn a_client_that_stalls_loses_its_connection() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, &["--time-limit", "2"]);
    let [mut idle, mut halting] = [(); 2].map(|()| Client::connect(&served, ""));
    assert_eq!(idle.ask("GET /openapi.json", "\r\n").status, 200);
    halting.write("GET /openapi.json", "");
    assert!(idle.is_closed() && halting.is_closed());

    // It asks without ever reading, until the server hangs up and a write fails.
    let mut deaf = Client::connect(&served, "");
    deaf.0.set_write_timeout(Some(Duration::from_secs(60))).unwrap();
    let asks = "GET /assets/review.css HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(100);
    let failure = loop {
        match deaf.0.write_all(asks.as_bytes()) {
            Ok(()) => thread::sleep(Duration::from_millis(20)),
            Err(failure) => break failure.kind(),
        }
    };
    assert!(![ErrorKind::WouldBlock, ErrorKind::TimedOut].contains(&failure), "{failure}");
}
