//! Tests of the language as a whole, as tables of expressions and their values.

mod conformance;
