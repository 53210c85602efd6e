//! Proof that travels: keys, signatures, checkpoints and Merkle paths. See `formats/proofs.md`.

mod checkpoint;
mod dsse;
mod keys;
mod paths;
mod seal;

pub use checkpoint::Checkpoint;
pub use dsse::Envelope;
pub use keys::{PublicKey, SecretKey};
pub use paths::Proof;
pub use seal::Seal;

use std::path::Path;

use data_encoding::HEXLOWER;
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::{
    ingest,
    model::{Error, Result, canonical},
};

pub fn hex(bytes: &[u8]) -> String {
    HEXLOWER.encode(bytes)
}

/// Exactly `N` bytes, from lower-case digits.
fn unhex<const N: usize>(text: &str) -> Option<[u8; N]> {
    HEXLOWER.decode(text.as_bytes()).ok()?.try_into().ok()
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

/// The one way that a JSON file is laid out.
pub fn pretty(value: &impl Serialize) -> Vec<u8> {
    format!("{:#}\n", canonical::to_value(value)).into_bytes()
}

/// Reads JSON of a known shape, refusing a key that is used twice.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = str::from_utf8(bytes).map_err(|_| Error::input("it is not UTF-8 text"))?;
    T::deserialize(&ingest::parse_json(text)?).map_err(|cause| Error::input(cause.to_string()))
}

pub fn read<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T> {
    parse(ingest::read_text(path)?.as_bytes())
        .map_err(|cause| Error::input(format!("it is not {what}: {cause}")).at(path.display()))
}

pub fn unwritable(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| super::files::cannot_write(path, cause)
}

/// Writes a file that must not exist yet. A `private` one is for its owner alone.
pub fn write_new(path: &Path, bytes: &[u8], private: bool) -> Result<()> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if private { 0o600 } else { 0o666 });
    let mut file = options.write(true).create_new(true).open(path).map_err(unwritable(path))?;
    std::io::Write::write_all(&mut file, bytes)
        .and_then(|()| file.sync_all())
        .map_err(unwritable(path))
}
