//! How does a judgment record come to be sealed, challenged and reviewed?

mod adversary;
mod author;
mod body;
mod calibrate;
mod capture;
mod challenges;
mod form;
mod mechanics;
mod party;
mod query;
pub mod reasoning;
mod references;
mod review;
mod rounds;

pub use body::{Judged, KIND, rederive};
pub use calibrate::{Score, calibrate};
pub use capture::{Examined, examine};
pub use party::Party;
pub use query::{ChallengeState, Conflict, Filter, Match};
pub use review::Reviewer;
pub use rounds::{Panel, Session};
