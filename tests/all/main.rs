//! Integration tests, in one binary.

mod support;
