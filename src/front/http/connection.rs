//! The requests of one connection, each within limits of size and time.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, HttpBody},
    extract::Request,
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::Watcher,
    service::TowerToHyperService,
};
use tokio::{
    net::TcpStream,
    sync::{OwnedSemaphorePermit, Semaphore, watch},
    task, time,
};

use super::{
    call::App,
    gate,
    message::{Answer, Head, Refusal, Response},
};
use crate::ops::parts::Waiter;

const MAX_HEAD_BYTES: usize = 32 << 10;
/// How long a connection may take to bring the head of its next request.
const HEAD_TIME: Duration = Duration::from_secs(10);
/// How long the rest of a refused request is thrown away for, so that its sender hears why.
const LINGER: Duration = Duration::from_secs(2);

/// Answers a client until it leaves or stalls, or the server stops. `work` holds a permit for
/// each request that may be in hand.
pub async fn serve(stream: TcpStream, app: Arc<App>, work: Arc<Semaphore>, stop: Watcher) {
    let limit = app.settings.time_limit;
    let (answered, mut is_answered) = watch::channel(false);
    let router = Router::new().fallback(move |request| async move {
        answered.send_replace(false);
        let response = respond(request, app, work).await;
        answered.send_replace(true);
        response
    });
    let _ = stream.set_nodelay(true);
    // `axum::serve` has no way to limit the size of a head, or the wait for one.
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIME.min(limit))
        .max_header_size(MAX_HEAD_BYTES)
        .half_close(true)
        .title_case_headers(true)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    // hyper puts no limit on sending, so a client that never reads would keep its place.
    let stalled = async {
        while is_answered.wait_for(|answered| *answered).await.is_ok()
            && time::timeout(limit, is_answered.changed()).await.is_ok()
        {}
    };
    tokio::select! {
        // A client that leaves or does not speak HTTP is no failure of the server's.
        _ = stop.watch(connection) => {}
        () = stalled => {}
    }
}

async fn respond(request: Request, app: Arc<App>, work: Arc<Semaphore>) -> Response {
    let (parts, mut body) = request.into_parts();
    let head = Arc::new(Head::new(&parts));
    let mut unread = !body.is_end_stream();
    let answer = async {
        let busy = |_| Refusal::new(503, "the server is busy");
        let permit = work.try_acquire_owned().map_err(busy)?;
        let worker = Arc::new(Worker { app: app.clone(), head: head.clone(), _permit: permit });
        let admitted = worker.clone().run(gate::admit).await?;
        let bytes = receive(&mut body, admitted.max_body_bytes(&app.settings));
        let late = |_| Refusal::new(408, "the whole request did not arrive in time");
        let bytes = time::timeout(app.settings.time_limit, bytes).await.map_err(late)??;
        unread = false;
        worker.run(|app, head| admitted.answer(app, head, bytes)).await
    };
    let response = answer.await.unwrap_or_else(|refusal| gate::refused(&head, &refusal));
    if !unread {
        return response;
    }
    // Closing with bytes unread would reset the connection, and lose the answer on its way.
    let discard = async move { while let Some(Ok(_)) = body.frame().await {} };
    tokio::spawn(time::timeout(LINGER, discard));
    response.header("Connection", "close")
}

async fn receive(body: &mut Body, max_bytes: usize) -> Answer<Vec<u8>> {
    let too_large = || Refusal::new(413, format!("the body is over {max_bytes} bytes"));
    // A stated length is refused before the body is sent.
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(too_large());
    }
    match Limited::new(body, max_bytes).collect().await {
        Ok(whole) => Ok(whole.to_bytes().into()),
        Err(cause) if cause.is::<LengthLimitError>() => Err(too_large()),
        Err(_) => Err(Refusal::new(400, "the body is cut short or malformed")),
    }
}

/// Does the parts of a request that use the store, on threads that may block.
struct Worker {
    app: Arc<App>,
    head: Arc<Head>,
    /// Work that outlasts the limit keeps this until it ends.
    _permit: OwnedSemaphorePermit,
}

impl Worker {
    async fn run<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&App, &Head) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let limit = self.app.settings.time_limit;
        let waiter = Waiter::default();
        let reads = self.head.method != "POST";
        let work = move || work(&self.app, &self.head);
        // A write is left to finish, so that a retry with its key finds it done.
        let work = if reads {
            task::spawn_blocking(waiter.watch(work))
        } else {
            task::spawn_blocking(work)
        };
        match time::timeout(limit, work).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(_)) => Err(Refusal::new(500, "an internal fault stopped it")
                .hint("run `knowable check`; serve with RUST_BACKTRACE=1 to see where")),
            Err(_) => Err(Refusal::new(503, "the answer took too long")
                .hint("ask for less; a write may still finish, so retry it with the same key")),
        }
    }
}
