//! What follows from these facts?
