//! Every assertion's times in flat arrays, so that one pass finds all that a view shows.
//!
//! Search needs the whole visible collection before it can score anything. The columns suit every
//! view, and go on suiting a store that has grown a little: whatever has changed since they were
//! built, and whatever the pass is too simple for, is looked up in the tables.

mod build;
pub mod census;
pub mod sections;
