//! Tables of bytes in one file, which many processes share.

mod caches;
mod engine;
mod handle;
mod key_filter;
mod overlay;
mod packing;
mod page_checks;
mod permissions;
mod summed;
mod table;
mod tables;
mod write_lock;

pub use caches::Caches;
pub use engine::File;
pub use handle::{Clock, Opener, Store, create, system_time};
pub use packing::{
    Unpacker, key, last_number, next_part, numbered, put_number, put_sized, put_time,
};
#[cfg(test)]
pub use page_checks::PAGES_READ;
pub use permissions::{create_private_dir, lock_file, private_file, share};
pub use summed::{Summed, Summing};
pub use table::Table;
pub use tables::{Tables, decode, encode, locked, lost};
