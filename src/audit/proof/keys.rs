//! Ed25519 keys, in the PEM files of RFC 8410 that OpenSSL reads and writes.

use std::path::{Path, PathBuf};

use base64::{Engine, engine::general_purpose::STANDARD};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};

use super::{hex, sha256, unhex, write_new};
use crate::{
    ingest,
    model::{Error, Result},
};

/// A PEM label, and the DER that comes before the 32 bytes of a key.
struct Form(&'static str, &'static [u8]);

const SECRET: Form =
    Form("PRIVATE KEY", b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20");
const PUBLIC: Form = Form("PUBLIC KEY", b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00");

impl Form {
    fn pem(&self, key: &[u8; 32]) -> String {
        let (label, body) = (self.0, STANDARD.encode([self.1, key].concat()));
        format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n")
    }

    fn read(&self, path: &Path) -> Result<[u8; 32]> {
        let (label, text) = (self.0, ingest::read_text(path)?);
        let key = || {
            let (_, rest) = text.split_once(&format!("-----BEGIN {label}-----"))?;
            let body: String = rest.split_once("-----END")?.0.split_whitespace().collect();
            STANDARD.decode(body).ok()?.strip_prefix(self.1)?.try_into().ok()
        };
        key().ok_or_else(|| {
            Error::input(format!("it holds no Ed25519 {} in PEM", label.to_lowercase()))
                .at(path.display())
                .with_hint(
                    "`knowable keygen NAME` writes NAME, which signs, and NAME.pub, to trust",
                )
        })
    }
}

/// Signs. It lives in a file of its own, and never enters a store.
pub struct SecretKey(SigningKey);

impl SecretKey {
    /// Writes a new key to `path`, and its public half beside it, whose path it returns.
    pub fn generate(path: &Path) -> Result<(Self, PathBuf)> {
        let public = path.with_added_extension("pub");
        if let Some(taken) = [path, &public].into_iter().find(|path| path.exists()) {
            return Err(Error::input(format!("{} exists already", taken.display()))
                .with_hint("a key is never overwritten; choose another name"));
        }
        let mut seed = [0; 32];
        getrandom::fill(&mut seed)
            .map_err(|cause| Error::unavailable(format!("no random numbers: {cause}")))?;
        let key = Self(SigningKey::from_bytes(&seed));
        write_new(path, SECRET.pem(&seed).as_bytes(), true)?;
        write_new(&public, PUBLIC.pem(key.public().0.as_bytes()).as_bytes(), false)?;
        Ok((key, public))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let key = Self(SigningKey::from_bytes(&SECRET.read(path)?));
        #[cfg(unix)]
        if path
            .metadata()
            .is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o077 != 0)
        {
            return Err(Error::input("others have access to this private key")
                .at(path.display())
                .with_hint("run `chmod 600` on it"));
        }
        Ok(key)
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    pub(super) fn sign(&self, message: &[u8]) -> [u8; 64] {
        self.0.sign(message).to_bytes()
    }
}

/// Checks signatures. In JSON it is 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey(VerifyingKey);

crate::model::string_schema!(PublicKey, "^[0-9a-f]{64}$");

impl PublicKey {
    fn from_bytes(bytes: Option<[u8; 32]>) -> Result<Self> {
        let key = bytes.and_then(|bytes| VerifyingKey::from_bytes(&bytes).ok());
        key.map(Self).ok_or_else(|| Error::input("the key is no Ed25519 public key"))
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::from_bytes(Some(PUBLIC.read(path)?)).map_err(|error| error.at(path.display()))
    }

    /// The SHA-256 of its 32 bytes.
    pub fn id(&self) -> String {
        sha256(self.0.as_bytes())
    }

    pub fn short(&self) -> String {
        self.id()[..12].into()
    }

    pub(super) fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        Signature::from_slice(signature)
            .is_ok_and(|sig| self.0.verify_strict(message, &sig).is_ok())
    }
}

impl TryFrom<String> for PublicKey {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::from_bytes(unhex(&text))
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        hex(key.0.as_bytes())
    }
}
