//! Search against a fresh store.
