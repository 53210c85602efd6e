//! The commands that write, try and run playbooks.

mod author;
mod expr;
mod helpers;
pub(super) mod report;
mod review;
mod run;

pub use author::{Lint, Test};
pub use expr::Expr;
pub use review::{Repropose, Resolve};
pub use run::Run;
