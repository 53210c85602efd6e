//! Working through many decisions on every core.

use std::{
    num::NonZero,
    sync::{Mutex, mpsc},
    thread,
};

use roaring::RoaringTreemap;

use crate::{
    model::{Error, Result},
    store::{check_awaited, locked},
};

/// A thread takes this many at a time. Neighbours in the log share its blocks.
const SHARE: usize = if cfg!(test) { 2 } else { 64 };
/// The evaluator's limits on depth assume the stack of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// Does `work` for each position, with a state that `start` makes for each thread. `take` hears each
/// result on the caller's thread, in no fixed order. It all stops at the first error.
pub fn on_every_core<S, T: Send>(
    positions: &RoaringTreemap,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, u64) -> Result<T> + Sync,
    mut take: impl FnMut(u64, T),
) -> Result<()> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = cores.min((positions.len() as usize).div_ceil(SHARE));
    if threads <= 1 {
        let mut state = start();
        return positions.iter().try_for_each(|at| work(&mut state, at).map(|done| take(at, done)));
    }
    let todo = Mutex::new(positions.iter());
    let (sender, results) = mpsc::sync_channel(threads);
    let run = |sender: mpsc::SyncSender<Result<Vec<_>>>| {
        let mut state = start();
        loop {
            let share = Vec::from_iter(locked(&todo).by_ref().take(SHARE));
            let is_last = share.len() < SHARE;
            let done = share.into_iter().map(|at| Ok((at, work(&mut state, at)?))).collect();
            // Sending fails once the caller has given up.
            if sender.send(done).is_err() || is_last {
                return;
            }
        }
    };
    thread::scope(|scope| {
        for sender in vec![sender; threads] {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let started = builder.spawn_scoped(scope, || run(sender));
            started
                .map_err(|it| Error::unavailable(format!("a thread cannot be started: {it}")))?;
        }
        for done in results {
            done?.into_iter().for_each(|(at, done)| take(at, done));
            check_awaited()?;
        }
        Ok(())
    })
}
