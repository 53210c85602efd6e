//! `Inquiry`: a `with` block whose reads end in a manifest.

use std::sync::OnceLock;

use pyo3::{prelude::*, types::PyType};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    call::released,
    convert::{Fields, Json, Time, typed_time},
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
    /// Only an outcome is sealed with it. An abstention for a fault would be all that a retry got.
    key: Option<String>,
    sealed: OnceLock<Decided>,
}

#[pymethods]
impl Inquiry {
    /// Like `View.get`, and recorded even if it finds nothing.
    #[pyo3(signature = (citation, *, valid=None, hash=None))]
    fn get<'py>(
        &self,
        py: Python<'py>,
        citation: String,
        valid: Option<Time>,
        hash: Option<&str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let request = ops::InquiryGetRequest {
            inquiry: self.id.clone(),
            address: citation,
            valid: typed_time(valid),
            context: false,
            hash: hash.map(str::parse).transpose()?,
        };
        results::passages(
            py,
            &released(py, || Ok(json!(ops::inquiry_get(self.session()?, request)?)))?,
        )
    }

    /// Reads many addresses, or mappings with an `address` and the `hash` of your copy.
    #[pyo3(signature = (addresses, *, alone=false, valid=None))]
    fn read<'py>(
        &self,
        py: Python<'py>,
        addresses: Vec<Json>,
        alone: bool,
        valid: Option<Time>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let request = ops::InquiryReadRequest {
            inquiry: self.id.clone(),
            addresses: texts_or_mappings("addresses", addresses)?,
            alone,
            valid: typed_time(valid),
        };
        let reads = released(py, || Ok(json!(ops::inquiry_read(self.session()?, request)?.reads)))?;
        results::each(py, &reads, results::passages)
    }

    /// Like `View.search`, and recorded.
    #[pyo3(signature = (query, *, top=10, source=None, r#where=None, valid=None, words=false, vector=None))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn search<'py>(
        &self,
        py: Python<'py>,
        query: String,
        top: usize,
        source: Option<String>,
        r#where: Option<Fields>,
        valid: Option<Time>,
        words: bool,
        vector: Option<Vec<f32>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let search = ops::SearchRequest {
            query,
            top: Some(top),
            source,
            fields: r#where.unwrap_or_default().0,
            words,
            vector,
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
    #[pyo3(signature = (answer, *, disposition="ACCEPT", decision=None, values=None, checks=None, citations=Vec::new(), key=None))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn seal<'py>(
        &self,
        py: Python<'py>,
        answer: String,
        disposition: &str,
        decision: Option<String>,
        values: Option<Fields>,
        checks: Option<Fields>,
        citations: Vec<Json>,
        key: Option<String>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let mut request = SealInquiryRequest::new(self.id.clone(), disposition.parse()?, answer);
        request.decision = decision;
        request.citations = texts_or_mappings("citations", citations)?;
        request.key = key.or(self.key.clone());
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
        let id = ops::open_inquiry(&session, ops::OpenInquiryRequest::default())?.id;
        Ok(Self { session, id, name, input, key, sealed: OnceLock::new() })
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
        let session = if request.key.is_some() { &self.session } else { self.session()? };
        let manifest = ops::seal_inquiry(session, request)?;
        self.sealed.get_or_init(|| Decided::new(&manifest));
        Ok(())
    }
}

fn texts_or_mappings<T: From<String> + DeserializeOwned>(
    name: &str,
    items: Vec<Json>,
) -> Result<Vec<T>> {
    let item = |Json(value)| match value {
        Value::String(text) => Ok(text.into()),
        other => {
            serde_json::from_value(other).map_err(|cause| Error::input(cause.to_string()).at(name))
        }
    };
    items.into_iter().map(item).collect()
}
