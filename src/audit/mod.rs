//! Does it still hold? Replay, verification, impact, exports.

pub(crate) mod case;
mod closing;
mod decision;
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
mod standing;
mod table_rows;
mod touch;
mod tracer;
#[cfg(feature = "cli")]
pub(crate) mod warehouse;
#[cfg(feature = "documents")]
mod xlsx;

pub(crate) use closing::{Closed, Closing};
pub use decision::Verdict;
pub(crate) use decision::{Decision, Filter, same_value};
pub(crate) use files::{cannot_write, write_whole};
pub(crate) use hindsight::{Asked, Hindsight, Seen, Three};
pub use impact::{Affected, Impact};
pub use redecide::Outcome;
pub(crate) use report::{Total, to_csv, totals, word};
pub use standing::Standing;
pub use touch::{How, Reliance, Touch};

#[cfg(test)]
mod context_tests;
#[cfg(test)]
mod schemas;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod version_tests;
