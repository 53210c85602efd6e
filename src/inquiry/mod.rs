//! What did this decision read?

mod cautions;
mod chunks;
mod citing;
mod evidence;
mod frozen;
mod live;

pub(crate) use cautions::{Caution, Concern, Watched, is_pinned};
pub(crate) use chunks::Wanted;
pub(crate) use citing::never_read;
pub(crate) use evidence::Evidence;
pub(crate) use frozen::Frozen;
pub use live::Inquiry;
pub(crate) use live::{Parked, check_day};
