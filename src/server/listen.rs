//! Accepting connections, bounding the work in hand, and stopping cleanly.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

use super::{
    call::App,
    gate,
    http::{Answer, Connection, Head, Refusal},
};
use crate::{
    model::{Error, Result},
    store::Store,
};

const MAX_CONNECTIONS: usize = 256;
const MAX_AT_WORK: usize = 64;
const HEAD_TIME: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(50);
/// The readers' and the evaluator's limits on depth assume the stack of a main thread.
const STACK_BYTES: usize = 8 << 20;

pub struct Settings {
    pub address: SocketAddr,
    /// Names under which it is reached, besides loopback and its own address.
    pub hosts: Vec<String>,
    pub max_upload_bytes: usize,
    /// For each of receiving a body, answering, and sending the answer.
    pub time_limit: Duration,
}

/// A bound socket that does not answer yet.
pub struct Server {
    listener: TcpListener,
    shared: Arc<Shared>,
}

struct Shared {
    app: App,
    stopping: Arc<AtomicBool>,
    connections: Arc<AtomicUsize>,
    at_work: Arc<AtomicUsize>,
}

/// One of a limited number of places, given back when dropped.
struct Slot(Arc<AtomicUsize>);

impl Slot {
    fn take(taken: &Arc<AtomicUsize>, most: usize) -> Option<Self> {
        let before = taken.fetch_add(1, SeqCst);
        Some(Self(taken.clone())).filter(|_| before < most)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl Server {
    pub fn bind(store: Store, mut settings: Settings) -> Result<Self> {
        let asked = settings.address;
        let failed = |cause: std::io::Error| {
            Error::input(format!("cannot listen on {asked}: {cause}"))
                .with_hint("--port 0 picks a free port")
        };
        let listener = TcpListener::bind(asked).map_err(failed)?;
        settings.address = listener.local_addr().map_err(failed)?;
        let (stopping, connections, at_work) = <(Arc<AtomicBool>, _, _)>::default();
        for signal in [SIGINT, SIGTERM] {
            // A second signal does not wait for the work in hand.
            flag::register_conditional_shutdown(signal, 1, stopping.clone()).map_err(failed)?;
            flag::register(signal, stopping.clone()).map_err(failed)?;
        }
        let shared = Shared { app: App::new(store, settings), stopping, connections, at_work };
        Ok(Self { listener, shared: Arc::new(shared) })
    }

    pub fn url(&self) -> String {
        let mut address = self.shared.app.settings.address;
        if address.ip().is_unspecified() {
            address.set_ip(IpAddr::V4(Ipv4Addr::LOCALHOST));
        }
        format!("http://{address}")
    }

    /// Serves until interrupted, then finishes the requests in hand.
    pub fn run(self) {
        let Self { listener, shared } = self;
        let watched = shared.clone();
        thread::spawn(move || accept(&listener, &shared));
        while !watched.stopping.load(SeqCst) || watched.at_work.load(SeqCst) > 0 {
            thread::sleep(POLL);
        }
    }
}

fn accept(listener: &TcpListener, shared: &Arc<Shared>) {
    loop {
        // When all places are taken, new connections wait in the system's queue.
        let slot = Slot::take(&shared.connections, MAX_CONNECTIONS);
        match slot.and_then(|slot| Some((slot, listener.accept().ok()?))) {
            Some((slot, (stream, _))) => {
                let shared = shared.clone();
                let _ = thread::Builder::new().spawn(move || {
                    serve(stream, &shared);
                    drop(slot);
                });
            }
            None => thread::sleep(POLL),
        }
    }
}

fn serve(stream: TcpStream, shared: &Arc<Shared>) {
    let (mut connection, limit) = (Connection::new(stream), shared.app.settings.time_limit);
    match connection.head(HEAD_TIME.min(limit)) {
        Ok(None) => return,
        Err(refusal) => connection.send(refusal.to_json(), true, limit),
        Ok(Some(head)) => {
            let slot = Slot::take(&shared.at_work, MAX_AT_WORK).map(Arc::new);
            let head = Arc::new(head);
            let answer = match slot.clone().filter(|_| !shared.stopping.load(SeqCst)) {
                Some(slot) => answer(&mut connection, &head, shared, slot),
                None => Err(Refusal::new(503, "the server is busy or stopping")),
            };
            let response = answer.unwrap_or_else(|refusal| gate::refused(&head, &refusal));
            connection.send(response, head.method != "HEAD", limit);
        }
    }
    connection.close();
}

/// Work that outlasts the limit cannot be interrupted, so it keeps its slot until it ends.
fn answer(
    connection: &mut Connection,
    head: &Arc<Head>,
    shared: &Arc<Shared>,
    slot: Arc<Slot>,
) -> Answer {
    let (settings, (sender, receiver)) = (&shared.app.settings, mpsc::channel());
    let admitted = gate::admit(&shared.app, head)?;
    let body = connection.body(head, admitted.max_body_bytes(settings), settings.time_limit)?;
    let (head, owned) = (head.clone(), shared.clone());
    // If no thread starts, or it panics, the sender is dropped.
    let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _ = sender.send(admitted.answer(&owned.app, &head, body));
        drop(slot);
    });
    receiver.recv_timeout(settings.time_limit).unwrap_or_else(|cause| match cause {
        RecvTimeoutError::Timeout => Err(Refusal::new(503, "the answer took too long")
            .hint("ask for less; a write may still finish, so retry it with the same key")),
        RecvTimeoutError::Disconnected => Err(Refusal::new(500, "an internal fault stopped it")
            .hint("run `knowable check`; serve with RUST_BACKTRACE=1 to see where")),
    })
}
