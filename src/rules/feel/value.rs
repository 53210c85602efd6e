//! Values. Those that hold others are shared, and know their own size and depth. A function holds the
//! names around it, and those hold values, so all of these types are defined together.

use std::{collections::BTreeMap, fmt, ops::Deref, sync::Arc};

use rust_decimal::Decimal;

use super::{
    ast::{Comparison, Lambda, Name},
    calendar::{Date, DateTime, Time},
    signature::Signature,
    vast::Vast,
};

/// Text counts as one value for each this many bytes.
pub(super) const BYTES_PER_VALUE: usize = 32;

/// A FEEL value. `==` compares representations; FEEL's own `=` is more subtle.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Number(Decimal),
    Vast(Arc<Vast>),
    String(Arc<str>),
    Date(Date),
    Time(Time),
    DateTime(DateTime),
    /// A days and time duration, in nanoseconds.
    Span(i128),
    /// A years and months duration, in months.
    Months(i64),
    List(Shared<Vec<Value>>),
    Context(Shared<Context>),
    Range(Shared<Range>),
    Function(Shared<Function>),
    /// No value could be worked out, for this reason.
    Unknown(Arc<str>),
}

/// What a walk over a value would find, kept so that no walk is needed.
#[derive(Clone, Debug, Default)]
struct Shape {
    weight: usize,
    depth: usize,
    unknown: Option<Arc<str>>,
}

impl Shape {
    fn around<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().fold(Self { weight: 1, depth: 1, unknown: None }, |shape, value| Self {
            weight: shape.weight.saturating_add(value.weight()),
            depth: shape.depth.max(value.depth() + 1),
            unknown: shape.unknown.or_else(|| value.cause().cloned()),
        })
    }
}

/// The inside of a list, context, range or function.
#[derive(Debug)]
pub struct Shared<T>(Arc<(T, Shape)>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.0
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

/// Entries by key, which remember the order they came in.
#[derive(Clone, Debug, Default)]
pub struct Context {
    entries: Vec<(Name, Value)>,
    index: BTreeMap<Name, usize>,
}

impl Context {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.index.get(key).map(|at| &self.entries[*at].1)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Name, &Value)> {
        self.entries.iter().map(|(key, value)| (key, value))
    }

    /// Sets an entry; true if its key is new.
    pub(super) fn put(&mut self, key: Name, value: Value) -> bool {
        let at = *self.index.entry(key.clone()).or_insert(self.entries.len());
        let new = at == self.entries.len();
        if new {
            self.entries.push((key, value));
        } else {
            self.entries[at].1 = value;
        }
        new
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        self.entries.len() == other.entries.len()
            && self.iter().all(|(key, value)| other.get(key) == Some(value))
    }
}

impl From<Context> for Value {
    fn from(context: Context) -> Self {
        let mut shape = Shape::around(context.iter().map(|(_, value)| value));
        let keys: usize = context.iter().map(|(key, _)| key.len() / BYTES_PER_VALUE).sum();
        shape.weight = shape.weight.saturating_add(keys);
        Self::Context(Shared(Arc::new((context, shape))))
    }
}

impl From<Range> for Value {
    fn from(range: Range) -> Self {
        let shape = Shape::around([&range.start, &range.end]);
        Self::Range(Shared(Arc::new((range, shape))))
    }
}

impl From<Function> for Value {
    fn from(function: Function) -> Self {
        let shape = Shape { weight: 1, depth: function.depth() + 1, unknown: None };
        Self::Function(Shared(Arc::new((function, shape))))
    }
}

impl Value {
    pub fn string(text: impl AsRef<str>) -> Self {
        Self::String(text.as_ref().into())
    }

    pub fn list(items: Vec<Self>) -> Self {
        let shape = Shape::around(&items);
        Self::List(Shared(Arc::new((items, shape))))
    }

    /// Of two pairs with one key, the later wins.
    pub fn context<K: AsRef<str>>(pairs: impl IntoIterator<Item = (K, Self)>) -> Self {
        let mut context = Context::default();
        for (key, value) in pairs {
            context.put(key.as_ref().into(), value);
        }
        context.into()
    }

    pub(super) fn integer(number: impl Into<Decimal>) -> Self {
        Self::Number(number.into())
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(truth) = self { Some(*truth) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<Decimal> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    /// Why this value, or the first such at any depth within it, is unknown.
    pub fn unknown(&self) -> Option<&str> {
        self.cause().map(|cause| &**cause)
    }

    /// FEEL's name for the type.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) | Self::Vast(_) => "number",
            Self::String(_) => "string",
            Self::Date(_) => "date",
            Self::Time(_) => "time",
            Self::DateTime(_) => "date and time",
            Self::Span(_) => "days and time duration",
            Self::Months(_) => "years and months duration",
            Self::List(_) => "list",
            Self::Context(_) => "context",
            Self::Range(_) => "range",
            Self::Function(_) => "function",
            Self::Unknown(_) => "unknown",
        }
    }

    /// The type as a message names it: "a number", "null".
    pub fn kind(&self) -> String {
        match self {
            Self::Null | Self::Unknown(_) => self.type_name().to_owned(),
            Self::Vast(number) => format!("{number}, which can only be compared"),
            _ => format!("a {}", self.type_name()),
        }
    }

    /// The item of a list of one, which FEEL accepts in the item's place; else the value itself.
    pub(super) fn single(&self) -> &Self {
        match self {
            Self::List(items) if items.len() == 1 => &items[0],
            _ => self,
        }
    }

    pub(super) fn cause(&self) -> Option<&Arc<str>> {
        match self {
            Self::Unknown(cause) => Some(cause),
            _ => self.shape()?.unknown.as_ref(),
        }
    }

    /// How many values it would hold if none were shared.
    pub(crate) fn weight(&self) -> usize {
        match self {
            Self::String(text) => 1 + text.len() / BYTES_PER_VALUE,
            _ => self.shape().map_or(1, |shape| shape.weight),
        }
    }

    /// How many values its top level holds: the memory that making it took.
    pub(super) fn breadth(&self) -> usize {
        match self {
            Self::List(items) => items.len(),
            Self::Context(context) => 2 * context.entries.len(),
            Self::String(text) => text.len() / BYTES_PER_VALUE,
            _ => 0,
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.shape().map_or(0, |shape| shape.depth)
    }

    fn shape(&self) -> Option<&Shape> {
        match self {
            Self::List(shared) => Some(&shared.0.1),
            Self::Context(shared) => Some(&shared.0.1),
            Self::Range(shared) => Some(&shared.0.1),
            Self::Function(shared) => Some(&shared.0.1),
            _ => None,
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Range {
    pub(super) start: Value,
    pub(super) end: Value,
    /// Whether the start and the end belong to it.
    pub(super) included: (bool, bool),
    /// Set if written as a test. Its other end is then open, which a null endpoint is not.
    pub(super) test: Option<Comparison>,
}

#[derive(Debug)]
pub enum Function {
    Builtin(Signature),
    /// `key` is the context entry that holds it, by which it can call itself.
    Closure {
        lambda: Arc<Lambda>,
        env: Env,
        key: Option<Name>,
    },
}

impl Function {
    pub(super) fn closure(lambda: &Arc<Lambda>, env: &Env, key: Option<&Name>) -> Value {
        Self::Closure { lambda: lambda.clone(), env: env.clone(), key: key.cloned() }.into()
    }

    /// That of the deepest value it keeps alive.
    pub(super) fn depth(&self) -> usize {
        match self {
            Self::Builtin(_) => 0,
            Self::Closure { env, .. } => env.depth(),
        }
    }

    pub(super) fn takes(&self, count: usize) -> bool {
        match self {
            Self::Builtin(builtin) => builtin.takes(count),
            Self::Closure { lambda, .. } => lambda.parameters.len() == count,
        }
    }
}

/// A function equals only itself.
impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Builtin(a), Self::Builtin(b)) => a.name == b.name,
            _ => std::ptr::eq(self, other),
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin(builtin) => write!(f, "function {}", builtin.name),
            Self::Closure { .. } => f.write_str("function"),
        }
    }
}

/// The list that an item came from and its position there, for messages.
pub type Origin = Option<(Arc<str>, usize)>;

/// The names that an expression binds for itself, as a chain that functions can capture.
#[derive(Clone, Debug, Default)]
pub struct Env(Option<Arc<Frame>>);

#[derive(Debug)]
pub struct Frame {
    /// None for the item under a filter, which goes by `item` and by its own fields.
    pub name: Option<Name>,
    pub value: Value,
    pub origin: Origin,
    /// That of the deepest value here or further out.
    depth: usize,
    outer: Env,
}

impl Frame {
    pub fn field(&self, name: &str) -> Option<&Value> {
        match (&self.name, &self.value) {
            (None, Value::Context(context)) => context.get(name),
            _ => None,
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        let own = self.name.as_deref().unwrap_or("item") == name;
        self.field(name).or(own.then_some(&self.value))
    }
}

impl Env {
    pub fn with(&self, name: &Name, value: Value) -> Self {
        self.with_item(Some(name), value, None)
    }

    pub fn with_item(&self, name: Option<&Name>, value: Value, origin: Origin) -> Self {
        let depth = self.depth().max(value.depth());
        let frame = Frame { name: name.cloned(), value, origin, depth, outer: self.clone() };
        Self(Some(Arc::new(frame)))
    }

    /// Innermost first.
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(self.0.as_deref(), |frame| frame.outer.0.as_deref())
    }

    pub fn depth(&self) -> usize {
        self.0.as_ref().map_or(0, |frame| frame.depth)
    }
}

/// A loop, because a context with many entries makes a chain too long to drop by recursion.
impl Drop for Env {
    fn drop(&mut self) {
        while let Some(mut frame) = self.0.take().and_then(Arc::into_inner) {
            self.0 = frame.outer.0.take();
        }
    }
}
