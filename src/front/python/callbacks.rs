//! Python functions as a run's tools and models.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use pyo3::{
    exceptions::{PyException, PyTimeoutError},
    prelude::*,
    types::PyDict,
};
use serde_json::{Value, json};

use super::{
    convert::{Json, exact, wrong_type},
    results,
};
use crate::{
    model::{Error, check_name},
    ops::parts::{self, Prompt, ToolCall, ToolError, ToolErrorClass as Class, ToolInfo},
};

/// A function that playbooks may call, with more said about it than its name.
#[pyclass(frozen, module = "knowable")]
pub struct Tool(Offered);

#[pymethods]
impl Tool {
    #[new]
    #[pyo3(signature = (
        function, *, name=None, version=None, effect=None, arguments=None, result=None,
        timeout=None, key_argument=None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        function: &Bound<'_, PyAny>,
        name: Option<String>,
        version: Option<String>,
        effect: Option<String>,
        arguments: Option<Json>,
        result: Option<Json>,
        timeout: Option<f64>,
        key_argument: Option<String>,
    ) -> PyResult<Self> {
        let name = name.unwrap_or(name_of(function)?);
        check_name("tool's name", &name)?;
        let mut info = ToolInfo::new(name, version.unwrap_or("unversioned".into()));
        info = effect.into_iter().fold(info, ToolInfo::effect);
        info = arguments.into_iter().fold(info, |info, Json(schema)| info.arguments(schema));
        info = result.into_iter().fold(info, |info, Json(schema)| info.result(schema));
        if let Some(seconds) = timeout {
            let timeout = Duration::try_from_secs_f64(seconds).ok().filter(|it| !it.is_zero());
            let wrong = || Error::input("`timeout` must be a positive number of seconds");
            info = info.timeout(timeout.ok_or_else(wrong)?);
        }
        Ok(Self(Offered { function: function.clone().unbind().into(), info, key_argument }))
    }
}

/// A `Tool`, or a bare function that stands for one with no effect.
#[derive(Clone)]
pub struct Offered {
    function: Arc<Py<PyAny>>,
    info: ToolInfo,
    /// The keyword that receives the idempotency key.
    key_argument: Option<String>,
}

impl<'py> FromPyObject<'_, 'py> for Offered {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match value.cast::<Tool>() {
            Ok(tool) => Ok(tool.get().0.clone()),
            Err(_) => Ok(Tool::new(&value, None, None, None, None, None, None, None)?.0),
        }
    }
}

impl parts::Tool for Offered {
    fn info(&self) -> ToolInfo {
        self.info.clone()
    }

    fn call(&self, call: &ToolCall) -> Result<Value, ToolError> {
        let mut arguments = call.arguments.clone();
        if let Some(keyword) = &self.key_argument {
            arguments[keyword] = call.idempotency_key.as_str().into();
        }
        let answered = Python::try_attach(|py| {
            let result = exact(py, &arguments).and_then(|keywords| {
                self.function.bind(py).call((), Some(keywords.cast::<PyDict>()?))
            });
            let result = result.map_err(|error| {
                let late = error.is_instance_of::<PyTimeoutError>(py);
                ToolError::new(if late { Class::Timeout } else { Class::Failed }, error.to_string())
            })?;
            let json = result.extract::<Json>();
            json.map(|json| json.0).map_err(|why| ToolError::new(Class::Result, why.to_string()))
        });
        answered.unwrap_or_else(|| Err(ToolError::new(Class::Unavailable, "Python is exiting")))
    }
}

/// A `KeyboardInterrupt` or `SystemExit` from a model's function, kept until the run has sealed.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<OnceLock<PyErr>>);

impl Interrupt {
    pub fn raise(&self) -> PyResult<()> {
        self.0.get().map_or(Ok(()), |error| Err(Python::attach(|py| error.clone_ref(py))))
    }
}

/// A function from a `Prompt` to a reply, as text or as JSON.
pub struct Model {
    name: String,
    function: Py<PyAny>,
    interrupt: Interrupt,
}

impl Model {
    pub fn new(function: Bound<'_, PyAny>, interrupt: &Interrupt) -> PyResult<Self> {
        let (name, interrupt) = (name_of(&function)?, interrupt.clone());
        Ok(Self { name, function: function.unbind(), interrupt })
    }
}

impl parts::Model for Model {
    fn name(&self) -> &str {
        &self.name
    }

    fn ask(&self, prompt: &Prompt) -> Result<String, String> {
        if self.interrupt.0.get().is_some() {
            return Err("the run was interrupted".into());
        }
        let Prompt { system, user, schema, sample, time_left } = prompt;
        let prompt = json!({
            "system": system, "user": user, "schema": schema, "sample": sample,
            "time_left": time_left.map(|left| left.as_secs_f64()),
        });
        Python::attach(|py| {
            let reply = results::Prompt::build(py, &prompt)
                .and_then(|prompt| self.function.bind(py).call1((prompt,))?.extract());
            match reply {
                Ok(Json(Value::String(text))) => Ok(text),
                Ok(Json(json)) => Ok(json.to_string()),
                Err(error) => {
                    let said = error.to_string();
                    if !error.is_instance_of::<PyException>(py) {
                        self.interrupt.0.get_or_init(|| error);
                    }
                    Err(said)
                }
            }
        })
    }
}

/// A function's name, or the name of a callable object's class.
fn name_of(function: &Bound<'_, PyAny>) -> PyResult<String> {
    if !function.is_callable() {
        return Err(wrong_type("a function", function));
    }
    let own = function.getattr("__name__").and_then(|name| name.extract());
    own.or_else(|_| Ok(function.get_type().name()?.to_string()))
}
