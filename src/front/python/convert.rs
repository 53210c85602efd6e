//! Python's values to and from JSON, with no number passing through a float.

use pyo3::{
    IntoPyObjectExt,
    exceptions::PyTypeError,
    prelude::*,
    sync::PyOnceLock,
    types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple, PyType},
};
use serde_json::{Map, Value};

use crate::{
    model::Error,
    ops::parts::{MAX_INPUT_DEPTH, feel},
};

type Any<'py> = Bound<'py, PyAny>;

fn decimal(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static TYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    TYPE.import(py, "decimal", "Decimal")
}

fn date(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static TYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    TYPE.import(py, "datetime", "date")
}

fn datetime(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static TYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    TYPE.import(py, "datetime", "datetime")
}

/// An argument that is JSON, in which a date is its ISO text.
pub struct Json(pub Value);

impl<'py> FromPyObject<'_, 'py> for Json {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        to_json(&value, 0).map(Self)
    }
}

/// An argument that is a mapping of names to JSON.
#[derive(Default)]
pub struct Fields(pub Map<String, Value>);

impl<'py> FromPyObject<'_, 'py> for Fields {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match to_json(&value, 0)? {
            Value::Object(fields) => Ok(Self(fields)),
            _ => Err(wrong_type("a mapping", &value)),
        }
    }
}

/// A `date` is a whole day, and a `datetime` an instant. Text is read as the command line reads it.
pub struct Time(String);

pub fn typed_time(time: Option<Time>) -> Option<String> {
    time.map(|time| time.0)
}

impl<'py> FromPyObject<'_, 'py> for Time {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match to_json(&value, 0)? {
            Value::String(text) => Ok(Self(text)),
            _ => Err(wrong_type("a date, a datetime or text", &value)),
        }
    }
}

pub fn wrong_type(wanted: &str, value: &Any<'_>) -> PyErr {
    match value.get_type().name() {
        Ok(name) => PyTypeError::new_err(format!("expected {wanted}, not {name}")),
        Err(error) => error,
    }
}

fn to_json(value: &Any<'_>, depth: usize) -> PyResult<Value> {
    let py = value.py();
    // This also stops a list that holds itself.
    if depth > MAX_INPUT_DEPTH {
        Err(Error::input(format!("a value is nested more than {MAX_INPUT_DEPTH} deep")))?;
    }
    // The base type's own text, since NumPy's floats and enumerations print otherwise.
    let number = |base: &Bound<'_, PyType>, method: &str| -> PyResult<Value> {
        let digits: String = base.call_method1(method, (value,))?.extract()?;
        let number = digits.parse().map_err(|_| Error::input(format!("{digits} is not finite")))?;
        Ok(Value::Number(number))
    };
    if value.is_none() {
        Ok(Value::Null)
    } else if value.is_instance_of::<PyString>() {
        value.extract().map(Value::String)
    } else if value.is_instance_of::<PyBool>() {
        value.extract().map(Value::Bool)
    } else if value.is_instance_of::<PyInt>() {
        number(&py.get_type::<PyInt>(), "__repr__")
    } else if value.is_instance_of::<PyFloat>() {
        number(&py.get_type::<PyFloat>(), "__repr__")
    } else if value.is_instance(decimal(py)?)? {
        number(decimal(py)?, "__str__")
    } else if value.is_instance(date(py)?)? {
        let text: String = value.call_method0("isoformat")?.extract()?;
        if value.is_instance(datetime(py)?)? && value.call_method0("utcoffset")?.is_none() {
            Err(Error::input(format!("{text} has no time zone"))
                .with_hint("give it a tzinfo, or use a date"))?;
        }
        Ok(text.into())
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        value.try_iter()?.map(|item| to_json(&item?, depth + 1)).collect()
    } else if let Ok(mapping) = value.cast::<PyMapping>() {
        let field = |item: Any<'_>| -> PyResult<(String, Value)> {
            let (key, value): (Any<'_>, Any<'_>) = item.extract()?;
            let name = key.extract().map_err(|_| wrong_type("text as a key", &key))?;
            Ok((name, to_json(&value, depth + 1)?))
        };
        mapping.items()?.iter().map(field).collect()
    } else {
        Err(wrong_type("text, a number, a date, a list, a mapping or None", value))
    }
}

fn build<'py>(
    py: Python<'py>,
    json: &Value,
    number: &dyn Fn(&serde_json::Number) -> PyResult<Any<'py>>,
) -> PyResult<Any<'py>> {
    match json {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Number(digits) => number(digits),
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => list(py, items.iter().map(|item| build(py, item, number))),
        Value::Object(fields) => dict(py, fields, |_, value| build(py, value, number)),
    }
}

pub fn list<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl Iterator<Item = PyResult<T>>,
) -> PyResult<Any<'py>> {
    Ok(PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
}

fn dict<'py>(
    py: Python<'py>,
    fields: &Map<String, Value>,
    convert: impl Fn(&str, &Value) -> PyResult<Any<'py>>,
) -> PyResult<Any<'py>> {
    let dict = PyDict::new(py);
    fields.iter().try_for_each(|(key, value)| dict.set_item(key, convert(key, value)?))?;
    Ok(dict.into_any())
}

/// A user's data, in which every number is a `Decimal`.
pub fn exact<'py>(py: Python<'py>, json: &Value) -> PyResult<Any<'py>> {
    build(py, json, &|digits| decimal(py)?.call1((digits.as_str(),)))
}

/// Our own counts, scores and schemas, as `json.loads` gives them.
pub fn plain<'py>(py: Python<'py>, json: &Value) -> PyResult<Any<'py>> {
    build(py, json, &|digits| match digits.as_i64() {
        Some(whole) => whole.into_bound_py_any(py),
        None => digits.as_f64().into_bound_py_any(py),
    })
}

/// A whole reply, in which a whole number is an `int` and any other a `Decimal`.
pub fn document<'py>(py: Python<'py>, json: &Value) -> PyResult<Any<'py>> {
    build(py, json, &|digits| match digits.as_i64() {
        Some(whole) => whole.into_bound_py_any(py),
        None => decimal(py)?.call1((digits.as_str(),)),
    })
}

/// An instant as a `datetime`, and null as None.
pub fn instant<'py>(py: Python<'py>, json: &Value) -> PyResult<Any<'py>> {
    match json.as_str() {
        // Python 3.10 does not read `Z`.
        Some(text) => datetime(py)?.call_method1("fromisoformat", (text.replace('Z', "+00:00"),)),
        None => plain(py, json),
    }
}

/// A manifest's values, whose numbers and dates are text, with the types that `types` gives them.
pub fn values<'py>(py: Python<'py>, json: &Value, types: &feel::Scope) -> PyResult<Any<'py>> {
    match json {
        Value::Object(fields) => dict(py, fields, |name, value| typed(py, value, types.get(name))),
        other => exact(py, other),
    }
}

fn typed<'py>(py: Python<'py>, json: &Value, like: Option<&feel::Value>) -> PyResult<Any<'py>> {
    use feel::Value::{Context, Date, DateTime, List, Number};
    // FEEL's years and fractions of a second go beyond Python's. Those stay text.
    let or_text = |_: PyErr| exact(py, json);
    match (json, like) {
        (Value::String(text), Some(Number(_))) => decimal(py)?.call1((text,)).or_else(or_text),
        (Value::String(text), Some(Date(_))) => {
            date(py)?.call_method1("fromisoformat", (text,)).or_else(or_text)
        }
        (Value::String(_), Some(DateTime(_))) => instant(py, json).or_else(or_text),
        (Value::Array(items), Some(List(like))) => {
            list(py, items.iter().enumerate().map(|(at, item)| typed(py, item, like.get(at))))
        }
        (Value::Object(fields), Some(Context(like))) => {
            dict(py, fields, |key, value| typed(py, value, like.get(key)))
        }
        _ => exact(py, json),
    }
}
