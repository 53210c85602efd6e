//! How does Python ask? See `docs/python.md`, and `knowable/__init__.pyi` for the types.
//!
//! Arguments become Rust values first, the work is done without the GIL, and results are built last.

mod call;
mod callbacks;
mod convert;
mod inquiry;
mod results;
mod store;
mod view;

use crate::{front::program, model};
use pyo3::{create_exception, exceptions::PyException, prelude::*};
use std::ffi::OsString;

create_exception!(
    knowable,
    Error,
    PyException,
    "Any failure of Knowable. `hint` says what to try."
);

create_exception!(
    knowable,
    InputError,
    Error,
    "A request or a file is wrong. Nothing was written."
);

create_exception!(knowable, DamagedError, Error, "Stored bytes fail verification.");

create_exception!(knowable, UnavailableError, Error, "The store cannot be used just now.");

create_exception!(knowable, UnsupportedError, Error, "A later release wrote this data.");

impl From<model::Error> for PyErr {
    fn from(error: model::Error) -> Self {
        let raised = match error.kind() {
            model::ErrorKind::Input => InputError::new_err(error.to_string()),
            model::ErrorKind::Damaged => DamagedError::new_err(error.to_string()),
            model::ErrorKind::Unavailable => UnavailableError::new_err(error.to_string()),
            model::ErrorKind::Unsupported => UnsupportedError::new_err(error.to_string()),
        };
        let Some(hint) = error.hint() else { return raised };
        Python::attach(|py| {
            // A traceback shows notes, from Python 3.11.
            let value = raised.value(py);
            let _ = (value.setattr("hint", hint), value.call_method1("add_note", (hint,)));
        });
        raised
    }
}

/// Runs the `knowable` command on `sys.argv`, and returns its exit code.
#[pyfunction]
#[pyo3(name = "_main")]
fn main(py: Python<'_>) -> PyResult<u8> {
    let (sys, signal) = (py.import("sys")?, py.import("signal")?);
    // Python's own handler would leave Ctrl-C waiting until the command had ended.
    signal.call_method1("signal", (signal.getattr("SIGINT")?, signal.getattr("SIG_DFL")?))?;
    let args: Vec<OsString> = sys.getattr("argv")?.extract()?;
    let args = ["knowable".into()].into_iter().chain(args.into_iter().skip(1));
    let again = "import sys, knowable; sys.exit(knowable._main())";
    let launcher = vec![sys.getattr("executable")?.extract()?, "-c".into(), again.into()];
    Ok(py.detach(|| program::run(args, launcher)))
}

/// An embedded evidence store: what every paragraph said on every date, and what relied on it.
#[pymodule]
fn knowable(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    py.get_type::<Error>().setattr("hint", py.None())?;
    module.add("Error", py.get_type::<Error>())?;
    module.add("InputError", py.get_type::<InputError>())?;
    module.add("DamagedError", py.get_type::<DamagedError>())?;
    module.add("UnavailableError", py.get_type::<UnavailableError>())?;
    module.add("UnsupportedError", py.get_type::<UnsupportedError>())?;
    module.add_class::<store::Store>()?;
    module.add_class::<store::Owner>()?;
    module.add_class::<view::View>()?;
    module.add_class::<view::Playbook>()?;
    module.add_class::<inquiry::Inquiry>()?;
    module.add_class::<callbacks::Tool>()?;
    results::add_classes(module)?;
    module.add("OWNER", store::Owner)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
