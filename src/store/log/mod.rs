//! What the tables hold: the records of the log, their content, and what is derived from them.

mod blocks;
mod bodies;
mod commits;
mod contents;
mod controls;
mod entries;
mod histories;
mod requirements;

pub use blocks::{
    Block, BlockWriter, ERASED, Logged, content_digits, is_plain, malformed_record, random,
};
pub use bodies::{
    CommitBody, EditionBody, FORMAT, Inherited, OriginBody, ParagraphBody, RequestBody, RowBody,
    StoreBody, ZoneBody,
};
pub use commits::Head;
pub use contents::verified;
pub use controls::{Control, Controls, ErasedGroup, Erasure, Erasures};
pub use entries::{Commit, EditionEntry, Entry, Stamp, StatedBy, Traits};
pub use histories::{Added, Digest, Flags, History, Made, Mark, Marks, RowTimes};
pub use requirements::{ZONES, check_kind, needed_by, requirement_record, stated_requirement};
