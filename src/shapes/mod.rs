//! What does an answer look like? The JSON and the wording that every front end shares.

mod decisions;
mod load;
mod reads;
mod words;

pub use decisions::{decision, impact, record};
pub use load::{Loading, Stated, receipt};
pub use reads::{Got, Miss, Times, history, hit};
pub use words::{body, count, excerpt, redline};
