//! `Store`: loading, entitlement, and the way to a view.

use std::path::PathBuf;

use pyo3::prelude::*;
use serde_json::json;

use super::{
    call::{call, call_with_files, released},
    convert::{Fields, Json, Time, list, typed_time, wrong_type},
    results::{self, Loaded},
    view::View,
};
use crate::{
    model::{Reader, Result},
    ops::{self, Evidence, Session, Times, Why, parts},
};

/// The type of `OWNER`, the reader who sees everything.
#[pyclass(frozen, module = "knowable")]
pub struct Owner;

/// An evidence store in a directory, which is made if there is none.
#[pyclass(frozen, module = "knowable")]
pub struct Store(Session);

#[pymethods]
impl Store {
    #[new]
    #[pyo3(signature = (path, *, config=None))]
    fn new(py: Python<'_>, path: PathBuf, config: Option<PathBuf>) -> PyResult<Self> {
        released(py, || {
            let store = parts::Store::open(std::path::absolute(&path).unwrap_or(path))?;
            Session::new(&store, Reader::owner())
                .equipped(&ops::Equipment { config, ..Default::default() })
                .map(Self)
        })
    }

    /// Loads an edition of `source`; or, without one, files of rows or a plan.
    #[pyo3(signature = (
        *files, source=None, effective=None, valid_to=None, edition=None, published=None,
        labels=Vec::new(), partial=false, replace=false, format=None, id_column=None,
        text_column=None, whole_table=false, sheet=None, overrides=None, accept_outline=false, xml_mapping=None,
        date_order=None, exclusive_end=false, zone=None, dry_run=false, outline_page=false, diff=false,
        note=None, key=None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn load<'py>(
        &self,
        py: Python<'py>,
        files: Vec<PathBuf>,
        source: Option<String>,
        effective: Option<Time>,
        valid_to: Option<Time>,
        edition: Option<String>,
        published: Option<Time>,
        labels: Vec<String>,
        partial: bool,
        replace: bool,
        format: Option<String>,
        id_column: Option<String>,
        text_column: Option<String>,
        whole_table: bool,
        sheet: Option<String>,
        overrides: Option<String>,
        accept_outline: bool,
        xml_mapping: Option<String>,
        date_order: Option<String>,
        exclusive_end: bool,
        zone: Option<String>,
        dry_run: bool,
        outline_page: bool,
        diff: bool,
        note: Option<String>,
        key: Option<String>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let [effective, valid_to, published] = [effective, valid_to, published].map(typed_time);
        let evidence = Evidence {
            files,
            source,
            effective,
            valid_to,
            edition,
            published,
            labels,
            partial,
            format,
            id_column,
            text_column,
            whole_table,
            sheet,
            overrides,
            accept_outline,
            xml_mapping,
            exclusive_end,
            zone,
            ..Evidence::default()
        };
        let session = self.0.at(&Times { date_order, ..Times::default() })?;
        load(
            py,
            &session,
            ops::LoadRequest {
                evidence,
                replace,
                dry_run,
                outline_page,
                diff,
                why: Why { note, key },
            },
        )
    }

    /// Loads rows given as mappings, all or none.
    #[pyo3(signature = (rows, *, note=None, key=None))]
    fn load_rows<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        note: Option<String>,
        key: Option<String>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let read = |row: Bound<'py, PyAny>| {
            let Json(json) = row.extract()?;
            json.is_object().then_some(json).ok_or_else(|| wrong_type("a row", &row))
        };
        let all = rows.try_iter()?.map(|row| read(row?)).collect::<PyResult<_>>()?;
        let evidence = Evidence { rows: Some(all), ..Evidence::default() };
        load(
            rows.py(),
            &self.0,
            ops::LoadRequest { evidence, why: Why { note, key }, ..Default::default() },
        )
    }

    /// Applies a notice in files, with the other arguments of the operation `amend`.
    #[pyo3(signature = (*files, **arguments))]
    fn amend<'py>(
        &self,
        py: Python<'py>,
        files: Vec<PathBuf>,
        arguments: Option<Fields>,
    ) -> PyResult<Bound<'py, PyAny>> {
        call_with_files(py, &self.0, arguments, |session, mut request: ops::AmendRequest| {
            request.amendment.files = files;
            ops::amend(session, request)
        })
    }

    /// Gives addresses, or the provisions of a table, their start.
    #[pyo3(signature = (*addresses, table=None, **arguments))]
    fn commence<'py>(
        &self,
        py: Python<'py>,
        addresses: Vec<String>,
        table: Option<PathBuf>,
        arguments: Option<Fields>,
    ) -> PyResult<Bound<'py, PyAny>> {
        call_with_files(py, &self.0, arguments, |session, request| {
            ops::commence(session, ops::CommenceRequest { addresses, table, ..request })
        })
    }

    /// Lets `reader` see what carries these labels. Returns the last commit's number.
    #[pyo3(signature = (reader, *labels))]
    fn grant(&self, py: Python<'_>, reader: String, labels: Vec<String>) -> PyResult<u64> {
        let request = ops::GrantRequest { name: reader, labels, why: Why::default() };
        released(py, || Ok(ops::grant(&self.0, request)?.commit))
    }

    /// Takes labels back from `reader`, in views that are open too.
    #[pyo3(signature = (reader, *labels))]
    fn revoke(&self, py: Python<'_>, reader: String, labels: Vec<String>) -> PyResult<u64> {
        let request = ops::GrantRequest { name: reader, labels, why: Why::default() };
        released(py, || Ok(ops::revoke(&self.0, request)?.commit))
    }

    /// Labels the whole history of an address and of all beneath it.
    #[pyo3(signature = (address, *labels))]
    fn restrict(&self, py: Python<'_>, address: String, labels: Vec<String>) -> PyResult<u64> {
        let request = ops::RestrictRequest { address, labels, why: Why::default() };
        released(py, || Ok(ops::restrict(&self.0, request)?.commit))
    }

    /// What `reader`, a name or `OWNER`, may see of the store as it is now.
    #[pyo3(signature = (reader, *, valid=None, known=None, recorded=None, at_commit=None, date_order=None))]
    fn view(
        &self,
        reader: &Bound<'_, PyAny>,
        valid: Option<Time>,
        known: Option<Time>,
        recorded: Option<Time>,
        at_commit: Option<u64>,
        date_order: Option<String>,
    ) -> PyResult<View> {
        let who = reader_of(reader)?;
        let [valid, known, recorded] = [valid, known, recorded].map(typed_time);
        let times = Times { valid, known, recorded, at_commit, date_order };
        let session = released(reader.py(), || self.0.for_reader(who).at(&times)?.pinned())?;
        results::warn(reader.py(), &json!({"warnings": session.cautions()}))?;
        Ok(View(session))
    }

    /// What a copy of the passages that `reader` may see must do to be right again.
    #[pyo3(signature = (reader, cursor=None, *, since=None, address=None, valid=None, limit=None, wait=None))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn changes<'py>(
        &self,
        reader: &Bound<'py, PyAny>,
        cursor: Option<String>,
        since: Option<u64>,
        address: Option<String>,
        valid: Option<Time>,
        limit: Option<usize>,
        wait: Option<f64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = reader.py();
        let times = Times { valid: typed_time(valid), ..Times::default() };
        let session = self.0.for_reader(reader_of(reader)?).at(&times)?;
        let request = ops::ChangesRequest { cursor, since, address, limit, wait };
        let reply = released(py, || Ok(json!(ops::changes(&session, request)?)))?;
        results::warn(py, &reply)?;
        results::Changes::build(py, &reply)
    }

    /// The open decisions that have come to be affected since a commit, as `reader` may see them.
    #[pyo3(signature = (reader, since=None, *, address=None, playbook=None, wait=None))]
    fn watch<'py>(
        &self,
        reader: &Bound<'py, PyAny>,
        since: Option<u64>,
        address: Option<String>,
        playbook: Option<String>,
        wait: Option<f64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = reader.py();
        let session = self.0.for_reader(reader_of(reader)?);
        let (reply, touched) = released(py, || {
            let reply = ops::watch(&session, ops::WatchRequest { since, address, playbook, wait })?;
            let touched = reply.manifests.iter().map(|it| results::Touched::new(&session, it));
            Ok((json!(reply), touched.collect::<Result<Vec<_>>>()?))
        })?;
        results::warn(py, &reply)?;
        results::Watched::build(py, &reply, list(py, touched.iter().map(|it| it.build(py)))?)
    }

    /// Runs any operation as the store's owner, and returns its reply as a dictionary.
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

/// None is refused, so that a user who failed to sign in never becomes the owner.
fn reader_of(reader: &Bound<'_, PyAny>) -> PyResult<Reader> {
    match reader.extract::<String>() {
        Ok(name) => Ok(Reader::named(name)),
        Err(_) if reader.is_instance_of::<Owner>() => Ok(Reader::owner()),
        Err(_) => Err(wrong_type("a reader's name or knowable.OWNER", reader)),
    }
}

fn load<'py>(
    py: Python<'py>,
    session: &Session,
    request: ops::LoadRequest,
) -> PyResult<Bound<'py, PyAny>> {
    let reply = released(py, || Ok(json!(ops::load(session, request)?)))?;
    results::warn(py, &reply)?;
    Loaded::build(py, &reply)
}
