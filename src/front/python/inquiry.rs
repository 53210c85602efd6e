//! `Inquiry`: a `with` block whose reads end in a manifest.

use std::sync::{Mutex, OnceLock, PoisonError};

use pyo3::{prelude::*, types::PyType};
use serde_json::Value;

use super::{
    convert::Fields,
    released,
    results::{self, Decided},
    view::{ask, got},
};
use crate::{
    decide::playbook::{Declaration, Disposition},
    inquiry::{self, Evidence},
    model::{Error, Moment, Result, check_name},
    shapes,
};

/// A view that records every read. A block that ends without `seal` is sealed as `ABSTAIN`.
#[pyclass(frozen, module = "knowable")]
pub struct Inquiry {
    name: String,
    input: Fields,
    /// Locked only without the GIL, so that two threads cannot wait for each other.
    open: Mutex<inquiry::Inquiry>,
    sealed: OnceLock<Decided>,
}

#[pymethods]
impl Inquiry {
    /// Like `View.get`, and recorded even if it finds nothing.
    #[pyo3(signature = (citation, *, valid=None))]
    fn get<'py>(
        &self,
        py: Python<'py>,
        citation: &str,
        valid: Option<Moment>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (passages, stale) = self.while_open(py, |inquiry| {
            let valid = valid.map_or(inquiry.valid(), Moment::start);
            let read = inquiry.get(citation, valid)?;
            if !read.candidates.is_empty() {
                inquiry.view().resolve(citation, valid)?.single(citation)?;
            }
            Ok((serde_json::json!(Vec::from_iter(read.passages())), read.stale))
        })?;
        got(py, &passages, &stale)
    }

    /// Like `View.search`, and recorded.
    #[pyo3(signature = (query, *, top=10, source=None, r#where=None, valid=None))]
    fn search<'py>(
        &self,
        py: Python<'py>,
        query: &str,
        top: usize,
        source: Option<String>,
        r#where: Option<Fields>,
        valid: Option<Moment>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let asked = ask(query, top, source, r#where);
        let hits: Value = self.while_open(py, |inquiry| {
            let hits = inquiry.find(&asked, valid.map_or(inquiry.valid(), Moment::start))?;
            Ok(hits.iter().map(|hit| shapes::hit(hit, query)).collect())
        })?;
        results::each(py, &hits, results::hit)
    }

    /// Records the outcome with every read, as a manifest marked `declared`.
    #[pyo3(signature = (answer, *, disposition="ACCEPT", decision=None, values=None, checks=None))]
    fn seal<'py>(
        &self,
        py: Python<'py>,
        answer: String,
        disposition: &str,
        decision: Option<String>,
        values: Option<Fields>,
        checks: Option<Fields>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let declared = Declaration::new(&self.name, disposition.parse()?, answer);
        let mut declared = decision.into_iter().fold(declared, Declaration::decision);
        for (name, value) in values.unwrap_or_default().0 {
            declared = declared.value(name, value);
        }
        for (id, passed) in checks.unwrap_or_default().0 {
            let unclear = || Error::input(format!("the check `{id}` must be True or False"));
            declared = declared.check(&id, passed.as_bool().ok_or_else(unclear)?, "");
        }
        self.finish(py, declared)?;
        self.manifest(py)
    }

    /// What was sealed, or None while the inquiry is open.
    #[getter]
    fn manifest<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.sealed.get().map(|decided| decided.build(py)).transpose()
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (kind, _error, _traceback, /))]
    fn __exit__(
        &self,
        py: Python<'_>,
        kind: Option<Bound<'_, PyType>>,
        _error: Py<PyAny>,
        _traceback: Py<PyAny>,
    ) -> PyResult<()> {
        if self.sealed.get().is_some() {
            return Ok(());
        }
        // The type alone: a message can hold secrets, and the log keeps everything.
        let answer = match kind {
            Some(kind) => format!("The pipeline stopped with {}.", kind.name()?),
            None => "The pipeline ended without an outcome.".into(),
        };
        self.finish(py, Declaration::new(&self.name, Disposition::Abstain, answer))
    }
}

impl Inquiry {
    pub fn new(inquiry: inquiry::Inquiry, name: String, input: Fields) -> Result<Self> {
        check_name("pipeline's name", &name)?;
        Ok(Self { name, input, open: Mutex::new(inquiry), sealed: OnceLock::new() })
    }

    fn while_open<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut inquiry::Inquiry) -> Result<T> + Send,
    ) -> PyResult<T> {
        released(py, || {
            let mut inquiry = self.open.lock().unwrap_or_else(PoisonError::into_inner);
            match self.sealed.get() {
                None => work(&mut inquiry),
                Some(_) => Err(Error::input("this inquiry is sealed").with_hint("start another")),
            }
        })
    }

    /// A refused declaration leaves the inquiry open.
    fn finish(&self, py: Python<'_>, declared: Declaration) -> PyResult<()> {
        let input = self.input.0.clone().into_iter();
        let declared = input.fold(declared, |declared, (name, value)| declared.input(name, value));
        self.while_open(py, |inquiry| {
            let manifest = declared.seal(inquiry.duplicate())?;
            self.sealed.get_or_init(|| Decided::new(&manifest));
            Ok(())
        })
    }
}
