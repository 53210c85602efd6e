//! Does it still hold? Replay, verification, impact, exports.

#[cfg(feature = "documents")]
pub(crate) mod archive;
pub(crate) mod case;
mod closing;
mod closing_plan;
mod cores;
mod decision;
mod examiner;
mod files;
pub(crate) mod findings;
pub(crate) mod handed_over;
mod hindsight;
mod impact;
#[cfg(test)]
mod lookup_tests;
pub(crate) mod proof;
mod prov;
mod redecide;
mod reliance;
pub(crate) mod replay;
mod report;
mod ruling;
pub(crate) mod rundir;
pub(crate) mod sheet;
mod sighting;
pub(crate) mod spec;
mod summary;
mod suspects;
mod table_rows;
mod touch;
mod tracer;
#[cfg(feature = "cli")]
pub(crate) mod warehouse;
mod worked;
mod worklist;
#[cfg(feature = "documents")]
mod xlsx;

pub use crate::model::Standing;
pub(crate) use closing::{Closed, Closing};
pub use closing_plan::Left;
pub(crate) use closing_plan::close_each;
pub use decision::Verdict;
pub(crate) use decision::{Decision, same_value};
pub(crate) use files::{cannot_write, write_whole};
pub(crate) use hindsight::{Asked, Hindsight, Seen, Three};
pub use impact::{Affected, Impact};
pub use redecide::Outcome;
pub(crate) use report::{to_csv, word};
pub use touch::{How, Reliance, Touch};
pub(crate) use worklist::Selection;
pub use worklist::{ChangeCause, Counts, Total};

#[cfg(test)]
mod context_tests;
#[cfg(test)]
mod schemas;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod version_tests;
#[cfg(test)]
mod worklist_tests;
