//! What did this decision read?

mod evidence;

pub(crate) use evidence::Evidence;
