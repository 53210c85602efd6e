//! `View`: reading, running a playbook, and auditing.

use std::{path::PathBuf, sync::Arc};

use pyo3::prelude::*;
use serde_json::json;

use super::{
    call::{call, released},
    callbacks::{Interrupt, Model, Offered},
    convert::{self, Fields, Json, Time, typed_time},
    inquiry::Inquiry,
    results::{self, Decided, Replay, Touched},
};
use crate::{
    model::{Error, Result},
    ops::{
        self, SealedRecord, Session,
        parts::{self, RunOptions},
    },
};

/// A decision declared in TOML. `Playbook(text)` parses one, and `Playbook.read(path)` a file.
#[pyclass(frozen, module = "knowable")]
pub struct Playbook(Arc<parts::Playbook>);

#[pymethods]
impl Playbook {
    #[new]
    fn new(py: Python<'_>, text: &str) -> PyResult<Self> {
        released(py, || Ok(Self(parts::Playbook::parse(text)?.into())))
    }

    /// Parses the playbook in a file.
    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        released(py, || Ok(Self(parts::Playbook::read(path)?.into())))
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }
}

/// What one reader may see at one commit and known time.
#[pyclass(frozen, module = "knowable")]
pub struct View(pub Session);

#[pymethods]
impl View {
    /// The number of the commit that this view is pinned to.
    #[getter]
    fn commit(&self, py: Python<'_>) -> PyResult<u64> {
        released(py, || Ok(self.0.sight()?.pin.commit))
    }

    /// An address or citation and all beneath it, in document order. Empty if nothing is in force.
    #[pyo3(signature = (citation, *, valid=None))]
    fn get<'py>(
        &self,
        py: Python<'py>,
        citation: String,
        valid: Option<Time>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let request = ops::GetRequest { address: citation, ..Default::default() };
        results::passages(py, &released(py, || Ok(json!(ops::get(&self.on(valid)?, request)?)))?)
    }

    /// The file, and the page or line, of each paragraph that `get` gives.
    #[pyo3(signature = (citation, *, valid=None))]
    fn origins<'py>(
        &self,
        py: Python<'py>,
        citation: String,
        valid: Option<Time>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let request = ops::GetRequest { address: citation, origins: true, ..Default::default() };
        let found = released(py, || Ok(json!(ops::get(&self.on(valid)?, request)?.origins)))?;
        convert::plain(py, &found)
    }

    /// What should be read with a paragraph: its lead-ins, definitions and referred text.
    #[pyo3(signature = (citation, *, valid=None))]
    fn context<'py>(
        &self,
        py: Python<'py>,
        citation: String,
        valid: Option<Time>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let request = ops::GetRequest { address: citation, context: true, ..Default::default() };
        let found = released(py, || Ok(json!(ops::get(&self.on(valid)?, request)?.context)))?;
        convert::plain(py, &found)
    }

    /// The passages in force that best match some words and "quoted phrases".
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
        let request = ops::SearchRequest {
            query,
            top: Some(top),
            source,
            fields: r#where.unwrap_or_default().0,
            words,
            vector,
        };
        let hits = released(py, || Ok(json!(ops::search(&self.on(valid)?, request)?.hits)))?;
        results::each(py, &hits, results::hit)
    }

    /// Starts recording reads for a decision of the pipeline called `name`. Use it in `with`.
    #[pyo3(signature = (name, input=None, *, key=None))]
    fn inquiry(
        &self,
        py: Python<'_>,
        name: String,
        input: Option<Fields>,
        key: Option<String>,
    ) -> PyResult<Inquiry> {
        released(py, || Inquiry::open(&self.0, name, input.unwrap_or_default(), key))
    }

    /// Decides by a playbook, and seals a manifest whatever the disposition.
    #[pyo3(signature = (
        playbook, input=None, *, tools=Vec::new(), proposal=None, proposer=None, samples=1,
        judge=None, explainer=None, key=None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn run<'py>(
        &self,
        py: Python<'py>,
        playbook: &Playbook,
        input: Option<Fields>,
        tools: Vec<Offered>,
        proposal: Option<Json>,
        proposer: Option<Bound<'py, PyAny>>,
        samples: u32,
        judge: Option<Bound<'py, PyAny>>,
        explainer: Option<Bound<'py, PyAny>>,
        key: Option<String>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if proposal.is_some() && proposer.is_some() {
            Err(Error::input("give `proposal` or `proposer`, not both"))?;
        }
        let interrupt = Interrupt::default();
        let model = |function: Option<_>| function.map(|it| Model::new(it, &interrupt)).transpose();
        let mut own = tools.into_iter().fold(RunOptions::new(), RunOptions::tool);
        own = model(proposer)?.into_iter().fold(own, |own, it| own.proposer(it, samples));
        own = model(judge)?.into_iter().fold(own, RunOptions::judge);
        own = model(explainer)?.into_iter().fold(own, RunOptions::explainer);
        let request = ops::RunRequest {
            playbook: playbook.0.clone().into(),
            input: input.unwrap_or_default().0,
            key,
            helpers: ops::Helpers {
                proposal: proposal.map(|json| json.0),
                own,
                ..Default::default()
            },
            ..Default::default()
        };
        let decided = released(py, || Ok(Decided::new(&ops::run(&self.0, request)?.manifest)));
        interrupt.raise()?;
        decided?.build(py)
    }

    /// The manifest whose id starts with `id`.
    fn manifest<'py>(&self, py: Python<'py>, id: String) -> PyResult<Bound<'py, PyAny>> {
        let found = released(py, || match ops::decision(&self.0, ops::DecisionRequest { id })? {
            ops::DecisionReply { record: SealedRecord::Manifest(manifest), .. } => {
                Ok(Decided::new(&manifest))
            }
            other => Err(Error::input(format!(
                "that is a record of kind {}, not a manifest",
                other.kind
            ))),
        });
        found?.build(py)
    }

    /// Derives a decision again, calling no tool and no model.
    fn replay<'py>(&self, py: Python<'py>, id: String) -> PyResult<Bound<'py, PyAny>> {
        Replay::build(
            py,
            &released(py, || Ok(json!(ops::replay(&self.0, ops::DecisionRequest { id })?)))?,
        )
    }

    /// The decisions that changes touch, oldest first, each made again on this view's knowledge.
    #[pyo3(signature = (address=None, *, commit=None, open=false))]
    fn impact<'py>(
        &self,
        py: Python<'py>,
        address: Option<String>,
        commit: Option<u64>,
        open: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (touched, warnings) = released(py, || {
            let reply = ops::impact(
                &self.0,
                ops::ImpactRequest { address, commit, open, ..Default::default() },
            )?;
            let touched = reply.manifests.iter().map(|affected| Touched::new(&self.0, affected));
            Ok((touched.collect::<Result<Vec<_>>>()?, reply.warnings))
        })?;
        results::warn(py, &json!({"warnings": warnings}))?;
        convert::list(py, touched.iter().map(|entry| entry.build(py)))
    }

    /// Runs any operation as this view's reader, and returns its reply as a dictionary.
    #[pyo3(signature = (operation, /, **arguments))]
    fn call<'py>(
        &self,
        py: Python<'py>,
        operation: &str,
        arguments: Option<Fields>,
    ) -> PyResult<Bound<'py, PyAny>> {
        call(py, &self.0, operation, arguments)
    }
}

impl View {
    fn on(&self, valid: Option<Time>) -> Result<Session> {
        self.0.at(&ops::Times { valid: typed_time(valid), ..Default::default() })
    }
}
