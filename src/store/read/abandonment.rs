//! Stopping a read whose answer nobody waits for any more.

use std::{
    cell::RefCell,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use crate::model::{Error, Result};

thread_local! {
    static ABANDONED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Held by whoever waits. Once it is dropped, the work that it watches fails at its next read.
#[derive(Default)]
#[cfg(feature = "server")]
pub struct Waiter(Arc<AtomicBool>);

#[cfg(feature = "server")]
impl Waiter {
    /// `work`, to be run on any thread.
    pub fn watch<T, F: FnOnce() -> T>(&self, work: F) -> impl FnOnce() -> T + use<T, F> {
        /// A pool's thread goes on to other work, even after a panic.
        struct Reset;
        impl Drop for Reset {
            fn drop(&mut self) {
                ABANDONED.set(None);
            }
        }
        let abandoned = self.0.clone();
        move || {
            ABANDONED.set(Some(abandoned));
            let _reset = Reset;
            work()
        }
    }
}

#[cfg(feature = "server")]
impl Drop for Waiter {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// It is an input error, since any other kind is taken for damage to the search index.
pub fn check() -> Result<()> {
    match ABANDONED.with_borrow(|flag| flag.as_ref().is_some_and(|it| it.load(Ordering::Relaxed))) {
        true => Err(Error::input("nobody waits for the answer")),
        false => Ok(()),
    }
}

#[test]
#[cfg(feature = "server")]
fn only_work_whose_waiter_has_gone_is_stopped() {
    let waiter = Waiter::default();
    let (early, late) = (waiter.watch(check), waiter.watch(check));
    assert!(early().is_ok());
    drop(waiter);
    assert!(late().is_err() && check().is_ok());
}
