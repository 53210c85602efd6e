//! The names that an expression binds for itself, as a chain that functions can capture.

use std::sync::Arc;

use super::{Value, ast::Name};

/// The list that an item came from and its position there, for messages.
pub type Origin = Option<(Arc<str>, usize)>;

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
