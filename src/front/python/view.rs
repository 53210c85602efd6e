//! `View`: reading, running a playbook, and auditing.

use std::{path::PathBuf, sync::Arc};

use pyo3::prelude::*;
use serde_json::{Value, json};

use super::{
    callbacks::{Interrupt, Model, Offered},
    convert::{self, Fields, Json},
    inquiry::Inquiry,
    released,
    results::{self, Decided, Passage, Replay, Touched},
    store::warn,
};
use crate::{
    audit::Impact,
    decide::playbook::{self, Manifest, Proposal, RunOptions},
    ingest,
    model::{Address, Error, Moment, Query},
    shapes, store,
};

/// A decision declared in TOML. `Playbook(text)` parses one, and `Playbook.read(path)` a file.
#[pyclass(frozen, module = "knowable")]
pub struct Playbook(Arc<playbook::Playbook>);

#[pymethods]
impl Playbook {
    #[new]
    fn new(py: Python<'_>, text: &str) -> PyResult<Self> {
        released(py, || Ok(Self(playbook::Playbook::parse(text)?.into())))
    }

    /// Parses the playbook in a file.
    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        released(py, || {
            let parsed = playbook::Playbook::parse(&ingest::read_text(&path)?);
            Ok(Self(parsed.map_err(|error| error.at(path.display()))?.into()))
        })
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }
}

/// What one reader may see at one commit and known time.
#[pyclass(frozen, module = "knowable")]
pub struct View(pub store::View);

#[pymethods]
impl View {
    /// The number of the commit that this view is pinned to.
    #[getter]
    fn commit(&self) -> u64 {
        self.0.pin().commit
    }

    /// An address or citation and all beneath it, in document order. Empty if nothing is in force.
    #[pyo3(signature = (citation, *, valid=None))]
    fn get<'py>(
        &self,
        py: Python<'py>,
        citation: &str,
        valid: Option<Moment>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let valid = valid.map_or(self.0.valid(), Moment::start);
        let (passages, stale) = released(py, || {
            let passages = self.0.get(citation, valid)?;
            let derived = passages.iter().any(|passage| !passage.derived_from.is_empty());
            let stale = match derived {
                true => {
                    crate::inquiry::Evidence::get(&mut self.0.inquiry(), citation, valid)?.stale
                }
                false => Vec::new(),
            };
            Ok((json!(passages), stale))
        })?;
        got(py, &passages, &stale)
    }

    /// The passages in force that best match some words and "quoted phrases".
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
        let valid = valid.map_or(self.0.valid(), Moment::start);
        let asked = ask(query, top, source, r#where);
        let hits = released(py, || {
            Ok(self.0.search(&asked, valid)?.iter().map(|hit| shapes::hit(hit, query)).collect())
        })?;
        results::each(py, &hits, results::hit)
    }

    /// Starts recording reads for a decision of the pipeline called `name`. Use it in `with`.
    #[pyo3(signature = (name, input=None, *, key=None))]
    fn inquiry(
        &self,
        name: String,
        input: Option<Fields>,
        key: Option<String>,
    ) -> PyResult<Inquiry> {
        Ok(Inquiry::new(self.keyed(key), name, input.unwrap_or_default())?)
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
        let interrupt = Interrupt::default();
        let model = |function| Model::new(function, &interrupt);
        let mut options = tools.into_iter().fold(RunOptions::new(), RunOptions::tool);
        options = match (proposal, proposer) {
            (Some(_), Some(_)) => Err(Error::input("give `proposal` or `proposer`, not both"))?,
            (Some(Json(proposal)), None) => options.proposal(Proposal::from_json(&proposal)?),
            (None, Some(proposer)) => options.proposer(model(proposer)?, samples),
            (None, None) => options,
        };
        options = judge.map(model).transpose()?.into_iter().fold(options, RunOptions::judge);
        options =
            explainer.map(model).transpose()?.into_iter().fold(options, RunOptions::explainer);
        let (inquiry, input) = (self.keyed(key), input.unwrap_or_default().0.into());
        let decided =
            released(py, || Ok(Decided::new(&playbook.0.run_with(inquiry, input, &options)?)));
        interrupt.raise()?;
        decided?.build(py)
    }

    /// The manifest whose id starts with `id`.
    fn manifest<'py>(&self, py: Python<'py>, id: &str) -> PyResult<Bound<'py, PyAny>> {
        let find = || Manifest::from_sealed(self.0.decision_by_id(id)?.sealed);
        released(py, || Ok(Decided::new(&find()?)))?.build(py)
    }

    /// Derives a decision again, calling no tool and no model.
    fn replay<'py>(&self, py: Python<'py>, id: &str) -> PyResult<Bound<'py, PyAny>> {
        Replay::build(py, &released(py, || Ok(json!(self.0.replay(id)?)))?)
    }

    /// The decisions that changes touch, oldest first, each made again on this view's knowledge.
    #[pyo3(signature = (address=None, *, commit=None, open=false))]
    fn impact<'py>(
        &self,
        py: Python<'py>,
        address: Option<&str>,
        commit: Option<u64>,
        open: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let view = &self.0;
        let touched: Vec<Touched> = released(py, || {
            let mut impact = commit.into_iter().fold(Impact::all(), Impact::commit);
            if open {
                impact = impact.open();
            }
            if let Some(typed) = address {
                // What a retraction took out no longer resolves, and still has an impact.
                let address = view.resolve(typed, view.valid())?.single(typed)?;
                impact = impact.address(address.map_or_else(|| typed.parse(), Ok)?);
            }
            view.impact(impact)?.iter().map(|affected| Touched::new(view, affected)).collect()
        })?;
        convert::list(py, touched.iter().map(|entry| entry.build(py)))
    }
}

impl View {
    fn keyed(&self, key: Option<String>) -> crate::Inquiry {
        key.into_iter().fold(self.0.inquiry(), crate::Inquiry::key)
    }
}

pub fn ask(words: &str, top: usize, source: Option<String>, fields: Option<Fields>) -> Query {
    let query = source.into_iter().fold(Query::new(words).top(top), Query::source);
    let fields = fields.unwrap_or_default().0;
    fields.into_iter().fold(query, |query, (field, value)| query.field(field, value))
}

/// The passages of a `get`, after a warning for each wording that they no longer rest on.
pub fn got<'py>(
    py: Python<'py>,
    passages: &Value,
    stale: &[Address],
) -> PyResult<Bound<'py, PyAny>> {
    for address in stale {
        warn(
            py,
            &format!("STALE: the wording of {address} that this was derived from is not in force"),
        )?;
    }
    results::each(py, passages, Passage::build)
}
