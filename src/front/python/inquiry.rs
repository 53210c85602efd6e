//! `Inquiry`: a `with` block whose reads end in a manifest.

use std::sync::OnceLock;

use pyo3::{prelude::*, types::PyType};
use serde_json::json;

use super::{
    call::released,
    convert::{Fields, Time, typed_time},
    results::{self, Decided},
};
use crate::{
    model::{Error, Refusal, Result, check_name},
    ops::{self, SealInquiryRequest, Session, parts::Disposition},
};

/// A view that records every read. A block that ends without `seal` is sealed as `ABSTAIN`.
#[pyclass(frozen, module = "knowable")]
pub struct Inquiry {
    session: Session,
    id: String,
    name: String,
    input: Fields,
    sealed: OnceLock<Decided>,
}

#[pymethods]
impl Inquiry {
    /// Like `View.get`, and recorded even if it finds nothing.
    #[pyo3(signature = (citation, *, valid=None))]
    fn get<'py>(
        &self,
        py: Python<'py>,
        citation: String,
        valid: Option<Time>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let request = ops::InquiryGetRequest {
            inquiry: self.id.clone(),
            address: citation,
            valid: typed_time(valid),
            context: false,
        };
        results::passages(
            py,
            &released(py, || Ok(json!(ops::inquiry_get(self.session()?, request)?)))?,
        )
    }

    /// Like `View.search`, and recorded.
    #[pyo3(signature = (query, *, top=10, source=None, r#where=None, valid=None))]
    fn search<'py>(
        &self,
        py: Python<'py>,
        query: String,
        top: usize,
        source: Option<String>,
        r#where: Option<Fields>,
        valid: Option<Time>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let search = ops::SearchRequest {
            query,
            top: Some(top),
            source,
            fields: r#where.unwrap_or_default().0,
        };
        let request = ops::InquirySearchRequest {
            inquiry: self.id.clone(),
            search,
            valid: typed_time(valid),
        };
        let hits = released(py, || Ok(json!(ops::inquiry_search(self.session()?, request)?.hits)))?;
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
        let mut request = SealInquiryRequest::new(self.id.clone(), disposition.parse()?, answer);
        request.decision = decision;
        request.values = values.unwrap_or_default().0;
        for (id, passed) in checks.unwrap_or_default().0 {
            let unclear = || Error::input(format!("the check `{id}` must be True or False"));
            request.checks.push(ops::DeclaredCheck {
                passed: passed.as_bool().ok_or_else(unclear)?,
                id,
                detail: String::new(),
            });
        }
        released(py, || self.finish(request))?;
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
        released(py, || {
            match self.finish(SealInquiryRequest::new(
                self.id.clone(),
                Disposition::Abstain,
                answer,
            )) {
                // What it read has been erased or hidden, and it decided nothing that needs a record.
                Err(error) if error.refusal() == Some(Refusal::Conflict) => Ok(()),
                outcome => outcome,
            }
        })
    }
}

impl Inquiry {
    pub fn open(view: &Session, name: String, input: Fields, key: Option<String>) -> Result<Self> {
        check_name("pipeline's name", &name)?;
        // A session of its own, so that an inquiry that is never sealed goes with this object.
        let session = view.apart();
        let id = ops::open_inquiry(&session, ops::OpenInquiryRequest { key })?.id;
        Ok(Self { session, id, name, input, sealed: OnceLock::new() })
    }

    fn session(&self) -> Result<&Session> {
        match self.sealed.get() {
            None => Ok(&self.session),
            Some(_) => Err(Error::input("this inquiry is sealed").with_hint("start another")),
        }
    }

    fn finish(&self, request: SealInquiryRequest) -> Result<()> {
        let request = SealInquiryRequest {
            name: Some(self.name.clone()),
            input: self.input.0.clone(),
            ..request
        };
        let manifest = ops::seal_inquiry(self.session()?, request)?;
        self.sealed.get_or_init(|| Decided::new(&manifest));
        Ok(())
    }
}
