//! Does it still hold? Replay, verification, impact, exports.

pub(crate) mod findings;
pub(crate) mod replay;
