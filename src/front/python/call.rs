//! Work that runs without the GIL, and any operation by its name.

use pyo3::prelude::*;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

use super::{
    convert::{self, Fields},
    results,
};
use crate::{
    model::Result,
    ops::{self, Parameters, Session, Times},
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

/// Like [`call`], for an operation that `work` gives files of this machine, which no keyword can name.
pub fn call_with_files<'py, Q: DeserializeOwned + JsonSchema, R: Serialize>(
    py: Python<'py>,
    session: &Session,
    arguments: Option<Fields>,
    work: impl FnOnce(&Session, Q) -> Result<R> + Send,
) -> PyResult<Bound<'py, PyAny>> {
    let mut arguments = arguments.unwrap_or_default().0;
    let reply = released(py, || {
        Parameters::of::<Q>().and(Parameters::of::<Times>()).check(&mut arguments)?;
        let session = session.at(&Parameters::read(&arguments)?)?;
        Ok(json!(work(&session, Parameters::read(&arguments)?)?))
    })?;
    results::warn(py, &reply)?;
    convert::document(py, &reply)
}
