//! The requests of one connection, each within limits of size and time.

use std::{sync::Arc, time::Duration};

use http_body_util::BodyExt;
use hyper::{
    Request,
    body::{Body, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{self, AsyncWriteExt},
    net::TcpStream,
    sync::{OwnedSemaphorePermit, Semaphore, watch},
    task,
    time::{self, Instant},
};

use super::{
    call::App,
    gate,
    http::{Answer, Head, Refusal, Response},
};

const MAX_HEAD_BYTES: usize = 32 << 10;
/// How long a connection may take to bring the head of its next request.
const HEAD_TIME: Duration = Duration::from_secs(10);
/// How long the rest of a refused request is thrown away for, so that its sender hears why.
const LINGER: Duration = Duration::from_secs(2);

/// What all connections have in common.
#[derive(Clone)]
pub struct Shared {
    pub app: Arc<App>,
    /// A permit for each request that may be in hand.
    pub work: Arc<Semaphore>,
    pub stopping: watch::Sender<bool>,
}

pub async fn serve(mut stream: TcpStream, shared: &Shared) {
    let _ = stream.set_nodelay(true);
    converse(&mut stream, shared).await;
    // Closing with bytes unread would reset the connection, and lose the answer on its way.
    if stream.shutdown().await.is_ok() && !*shared.stopping.borrow() {
        let _ = time::timeout(LINGER, io::copy(&mut stream, &mut io::sink())).await;
    }
}

/// A client that leaves or does not speak HTTP is no failure of the server's, so none is told.
async fn converse(stream: &mut TcpStream, shared: &Shared) {
    let limit = shared.app.settings.time_limit;
    // hyper puts no limit on sending, so a client that never reads would keep its place.
    let send_by = watch::Sender::new(None);
    let service = service_fn(|request| async {
        send_by.send_replace(None);
        let response = respond(request, shared).await;
        send_by.send_replace(Some(Instant::now() + limit));
        response.into_wire()
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIME.min(limit))
        .max_header_size(MAX_HEAD_BYTES)
        .half_close(true)
        .title_case_headers(true)
        .serve_connection(TokioIo::new(stream), service);
    let (mut connection, mut stopping) = (Box::pin(connection), shared.stopping.subscribe());
    let finished = async {
        tokio::select! {
            _ = &mut connection => return,
            _ = stopping.wait_for(|stopping| *stopping) => {}
        }
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    };
    tokio::select! {
        () = finished => {}
        () = passed(send_by.subscribe()) => {}
    }
}

/// Waits for a deadline that may be moved or lifted meanwhile.
async fn passed(mut deadline: watch::Receiver<Option<Instant>>) {
    loop {
        let at = *deadline.borrow_and_update();
        let moved = match at {
            Some(at) => time::timeout_at(at, deadline.changed()).await,
            None => Ok(deadline.changed().await),
        };
        if !matches!(moved, Ok(Ok(()))) {
            return;
        }
    }
}

async fn respond(request: Request<Incoming>, shared: &Shared) -> Response {
    let (parts, body) = request.into_parts();
    let (head, mut unread) = (Arc::new(Head::new(&parts)), !body.is_end_stream());
    let answer = async {
        let permit = shared.work.clone().try_acquire_owned();
        let permit = permit.map_err(|_| Refusal::new(503, "the server is busy"))?;
        let worker = Worker { app: shared.app.clone(), head: head.clone(), _permit: permit };
        let (worker, settings) = (Arc::new(worker), &shared.app.settings);
        let admitted = worker.clone().run(gate::admit).await?;
        let body = receive(body, admitted.max_body_bytes(settings));
        let late = |_| Refusal::new(408, "the whole request did not arrive in time");
        let body = time::timeout(settings.time_limit, body).await.map_err(late)??;
        unread = false;
        worker.run(|app, head| admitted.answer(app, head, body)).await
    };
    let response = answer.await.unwrap_or_else(|refusal| gate::refused(&head, &refusal));
    // No other request can follow a body that was not read to its end.
    if unread { response.header("Connection", "close") } else { response }
}

async fn receive(mut body: Incoming, max_bytes: usize) -> Answer<Vec<u8>> {
    let mut bytes = Vec::new();
    // A stated length is refused before it is sent; chunks, once they add up to too much.
    while body.size_hint().lower().saturating_add(bytes.len() as u64) <= max_bytes as u64 {
        let Some(frame) = body.frame().await else { return Ok(bytes) };
        let frame = frame.map_err(|_| Refusal::new(400, "the body is cut short or malformed"))?;
        bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
    }
    Err(Refusal::new(413, format!("the body is over {max_bytes} bytes")))
}

/// Does the parts of a request that use the store, on threads that may block.
struct Worker {
    app: Arc<App>,
    head: Arc<Head>,
    /// Work that outlasts the limit cannot be interrupted, so it keeps this until it ends.
    _permit: OwnedSemaphorePermit,
}

impl Worker {
    async fn run<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&App, &Head) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let limit = self.app.settings.time_limit;
        let work = task::spawn_blocking(move || work(&self.app, &self.head));
        match time::timeout(limit, work).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(_)) => Err(Refusal::new(500, "an internal fault stopped it")
                .hint("run `knowable check`; serve with RUST_BACKTRACE=1 to see where")),
            Err(_) => Err(Refusal::new(503, "the answer took too long")
                .hint("ask for less; a write may still finish, so retry it with the same key")),
        }
    }
}
