//! `Store`: loading, entitlement, and the way to a view.

use std::{ffi::CString, path::PathBuf};

use pyo3::{exceptions::PyUserWarning, prelude::*};

use super::{
    convert::{Json, wrong_type},
    released,
    results::Loaded,
    view::View,
};
use crate::{
    ingest,
    model::{Error, Moment, Reader, Result, check_name},
    shapes::{self, Loading, Stated, Times},
    store::{self, AsOf, Batch},
};

/// The type of `OWNER`, the reader who sees everything.
#[pyclass(frozen, module = "knowable")]
pub struct Owner;

/// An evidence store in a directory, which is made if there is none.
#[pyclass(frozen, module = "knowable")]
pub struct Store(store::Store);

#[pymethods]
impl Store {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        released(py, || store::Store::open(std::path::absolute(&path).unwrap_or(path))).map(Self)
    }

    /// Loads an edition of `source`; or, without one, files of rows or a plan.
    #[pyo3(signature = (
        *files, source=None, effective=None, valid_to=None, edition=None, published=None,
        labels=Vec::new(), partial=false, replace=false, format=None, id_column=None,
        text_column=None, sheet=None, date_order=None, exclusive_end=false, note=None, key=None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn load<'py>(
        &self,
        py: Python<'py>,
        files: Vec<PathBuf>,
        source: Option<String>,
        effective: Option<Moment>,
        valid_to: Option<Moment>,
        edition: Option<String>,
        published: Option<Moment>,
        labels: Vec<String>,
        partial: bool,
        replace: bool,
        format: Option<String>,
        id_column: Option<String>,
        text_column: Option<String>,
        sheet: Option<String>,
        date_order: Option<String>,
        exclusive_end: bool,
        note: Option<String>,
        key: Option<String>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if files.is_empty() {
            Err(Error::input("name a file to load"))?;
        }
        if source.is_some() != effective.is_some() || (valid_to.is_some() && source.is_none()) {
            Err(Error::input("an edition needs both `source` and `effective`"))?;
        }
        let format = format.map(|name| name.parse()).transpose()?;
        let date_order = date_order.map(|name| name.parse()).transpose()?;
        let options =
            ingest::Options { format, id_column, text_column, sheet, date_order, exclusive_end };
        let source = source.zip(effective);
        let alone = false;
        let loading = Loading {
            source,
            valid_to,
            edition,
            published,
            labels,
            partial,
            replace,
            alone,
            options,
        };
        self.commit(py, batch(note, key), || loading.read(&files, &mut |_| {}))
    }

    /// Loads rows given as mappings, all or none.
    #[pyo3(signature = (rows, *, note=None, key=None))]
    fn load_rows<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        note: Option<String>,
        key: Option<String>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let line = |row: Bound<'py, PyAny>| -> PyResult<String> {
            let Json(json) = row.extract()?;
            json.is_object().then(|| format!("{json}\n")).ok_or_else(|| wrong_type("a row", &row))
        };
        let lines: String = rows.try_iter()?.map(|row| line(row?)).collect::<PyResult<_>>()?;
        self.commit(rows.py(), batch(note, key), || {
            let rows = ingest::rows_from_json(&lines, "rows", &ingest::Options::default())?;
            Ok(Stated { rows, ..Stated::default() })
        })
    }

    /// Lets `reader` see what carries these labels. Returns the last commit's number.
    #[pyo3(signature = (reader, *labels))]
    fn grant(&self, py: Python<'_>, reader: String, labels: Vec<String>) -> PyResult<u64> {
        released(py, || Ok(self.0.commit(Batch::new().grant(reader, labels))?.commit))
    }

    /// Takes labels back from `reader`, in views opened from now on.
    #[pyo3(signature = (reader, *labels))]
    fn revoke(&self, py: Python<'_>, reader: String, labels: Vec<String>) -> PyResult<u64> {
        released(py, || Ok(self.0.commit(Batch::new().revoke(reader, labels))?.commit))
    }

    /// Labels the whole history of an address and of all beneath it.
    #[pyo3(signature = (address, *labels))]
    fn restrict(&self, py: Python<'_>, address: String, labels: Vec<String>) -> PyResult<u64> {
        released(py, || {
            let address = self.0.view(Reader::owner(), AsOf::now())?.locate(&address)?;
            Ok(self.0.commit(Batch::new().restrict(address, labels))?.commit)
        })
    }

    /// What `reader`, a name or `OWNER`, may see. Its answers never change.
    #[pyo3(signature = (reader, *, valid=None, known=None, recorded=None, at_commit=None))]
    fn view(
        &self,
        reader: &Bound<'_, PyAny>,
        valid: Option<Moment>,
        known: Option<Moment>,
        recorded: Option<Moment>,
        at_commit: Option<u64>,
    ) -> PyResult<View> {
        if recorded.is_some() && at_commit.is_some() {
            Err(Error::input("give `recorded` or `at_commit`, not both"))?;
        }
        // None is refused, so that a user who failed to sign in never becomes the owner.
        let who = match reader.extract::<String>() {
            Ok(name) => check_name("reader's name", &name).map(|()| Reader::named(name))?,
            Err(_) if reader.is_instance_of::<Owner>() => Reader::owner(),
            Err(_) => return Err(wrong_type("a reader's name or knowable.OWNER", reader)),
        };
        let as_of = Times { valid, known, recorded, at_commit }.as_of();
        released(reader.py(), || self.0.view(who, as_of)).map(View)
    }
}

impl Store {
    fn commit<'py>(
        &self,
        py: Python<'py>,
        batch: Batch,
        read: impl FnOnce() -> Result<Stated> + Send,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (json, warnings) = released(py, || {
            let mut stated = read()?;
            let mut warnings = std::mem::take(&mut stated.warnings);
            let receipt = self.0.load(stated.add_to(batch))?;
            // The commit stands whatever happens to the index, which a search can do without.
            let _ = self.0.refresh_index();
            warnings.extend(receipt.changes.iter().flat_map(|it| it.warnings(receipt.recorded)));
            Ok((shapes::receipt(&receipt, false), warnings))
        })?;
        warnings.iter().try_for_each(|warning| warn(py, warning))?;
        Loaded::build(py, &json)
    }
}

pub fn warn(py: Python<'_>, warning: &str) -> PyResult<()> {
    let text = CString::new(warning.replace('\0', " "))?;
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &text, 1)
}

fn batch(note: Option<String>, key: Option<String>) -> Batch {
    key.into_iter().fold(note.into_iter().fold(Batch::new(), Batch::note), Batch::key)
}
