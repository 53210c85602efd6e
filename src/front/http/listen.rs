//! Accepting connections, bounding the work in hand, and stopping cleanly.

use std::{
    io,
    net::{IpAddr, Ipv4Addr},
    process,
    sync::Arc,
};

use axum::serve::Listener;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::{
    net::TcpListener,
    runtime::{self, Runtime},
    sync::{Semaphore, mpsc},
};

use super::{call::App, connection, message::Settings};
use crate::{
    model::{Error, Result},
    ops::Session,
};

const MAX_CONNECTIONS: usize = 256;
const MAX_AT_WORK: u32 = 64;
/// The readers' and the evaluator's limits on depth assume the stack of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// A bound socket that does not answer yet.
pub struct Server {
    listener: TcpListener,
    interrupts: mpsc::Receiver<()>,
    app: Arc<App>,
    runtime: Runtime,
}

impl Server {
    pub fn bind(session: Session, mut settings: Settings) -> Result<Self> {
        let asked = settings.address;
        let failed = |cause: io::Error| {
            Error::input(format!("cannot listen on {asked}: {cause}"))
                .with_hint("--port 0 picks a free port")
        };
        // One thread moves all the bytes. Handlers run on the pool of blocking threads.
        let mut builder = runtime::Builder::new_current_thread();
        let runtime =
            builder.enable_all().thread_stack_size(STACK_BYTES).build().map_err(failed)?;
        let listener = runtime.block_on(TcpListener::bind(asked)).map_err(failed)?;
        settings.address = listener.local_addr().map_err(failed)?;
        // Before the address is told, so that no signal sent after that can be missed.
        let interrupts = runtime.block_on(async { interrupts() }).map_err(failed)?;
        Ok(Self { listener, interrupts, app: Arc::new(App::new(session, settings)), runtime })
    }

    pub fn url(&self) -> String {
        let mut address = self.app.settings.address;
        if address.ip().is_unspecified() {
            address.set_ip(IpAddr::V4(Ipv4Addr::LOCALHOST));
        }
        format!("http://{address}")
    }

    /// Serves until interrupted, then finishes the requests in hand.
    pub fn run(self) {
        let Self { mut listener, mut interrupts, app, runtime } = self;
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        let work = Arc::new(Semaphore::new(MAX_AT_WORK as usize));
        let open = GracefulShutdown::new();
        runtime.block_on(async {
            let accept = async {
                // When all places are taken, new connections wait in the system's queue.
                while let Ok(place) = places.clone().acquire_owned().await {
                    let (stream, _) = Listener::accept(&mut listener).await;
                    let served =
                        connection::serve(stream, app.clone(), work.clone(), open.watcher());
                    tokio::spawn(async move {
                        served.await;
                        drop(place);
                    });
                }
            };
            tokio::select! {
                () = accept => {}
                _ = interrupts.recv() => {}
            }
            drop(listener);
            let finished = async {
                open.shutdown().await;
                let _done = work.acquire_many(MAX_AT_WORK).await;
            };
            tokio::select! {
                () = finished => {}
                // A second signal does not wait for the work in hand.
                Some(()) = interrupts.recv() => process::exit(1),
            }
        });
    }
}

/// A message for each signal that asks the process to stop.
fn interrupts() -> io::Result<mpsc::Receiver<()>> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
    };
    #[cfg(windows)]
    let signals = [tokio::signal::windows::ctrl_c()?];
    let (sender, receiver) = mpsc::channel(1);
    for mut signal in signals {
        let sender = sender.clone();
        tokio::spawn(async move {
            while signal.recv().await.is_some() && sender.send(()).await.is_ok() {}
        });
    }
    Ok(receiver)
}
