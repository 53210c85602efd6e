//! Work that runs without the GIL, and any operation by its name.

use pyo3::prelude::*;

use super::{
    convert::{self, Fields},
    results,
};
use crate::{
    model::Result,
    ops::{self, Session},
};

/// Does `work` while other Python threads run.
pub fn released<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    Ok(py.detach(|| ops::guarded(work))?)
}

pub fn call<'py>(
    py: Python<'py>,
    session: &Session,
    name: &str,
    arguments: Option<Fields>,
) -> PyResult<Bound<'py, PyAny>> {
    let arguments = arguments.unwrap_or_default().0;
    let reply = released(py, || ops::operation(name)?.call(session, arguments))?;
    results::warn(py, &reply)?;
    convert::document(py, &reply)
}
