//! Libraries panic on some damaged files. That is the file's fault, and is told as such.

use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

use crate::model::{Error, Result};

/// Runs a reader, and turns a panic into a refusal of its file.
pub fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    contained(read).unwrap_or_else(|| {
        Err(Error::input("the file is damaged, or holds something that its reader cannot handle")
            .with_hint("save it again, or load another format of it"))
    })
}

/// Runs a library call that may panic on bad input, without the panic being printed.
pub fn contained<T>(call: impl FnOnce() -> T) -> Option<T> {
    thread_local!(static QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !QUIET.get() {
                report(panic);
            }
        }));
    });
    let was_quiet = QUIET.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(call));
    QUIET.set(was_quiet);
    result.ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ErrorKind;

    #[test]
    fn a_panic_is_bad_input() {
        let error = guarded::<()>(|| panic!("index out of bounds")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(error.to_string().starts_with("the file is damaged"));
        assert_eq!(guarded(|| Ok(1)).unwrap(), 1);
    }
}
