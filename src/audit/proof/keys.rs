//! Ed25519 keys, in the PEM files of RFC 8410 that OpenSSL reads and writes.

use std::path::{Path, PathBuf};

use ed25519_dalek::{
    Signature, Signer, SigningKey, VerifyingKey,
    pkcs8::{
        DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes,
        spki::der::pem::LineEnding,
    },
};
use serde::{Deserialize, Serialize};

use super::{hex, sha256, unhex, write_new};
use crate::{
    ingest,
    model::{Error, Result},
};

fn no_key(path: &Path, half: &str) -> Error {
    Error::input(format!("it holds no Ed25519 {half} key in PEM"))
        .at(path.display())
        .with_hint("`knowable keygen NAME` writes NAME, which signs, and NAME.pub, to trust")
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
        // With the public half inside it, OpenSSL would not read the private file.
        let secret = KeypairBytes { secret_key: seed, public_key: None };
        let secret = secret.to_pkcs8_pem(LineEnding::LF).expect("every key has a PEM form");
        let shared =
            key.public().0.to_public_key_pem(LineEnding::LF).expect("every key has a PEM form");
        write_new(path, secret.as_bytes(), true)?;
        write_new(&public, shared.as_bytes(), false)?;
        Ok((key, public))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let key = SigningKey::from_pkcs8_pem(ingest::read_text(path)?.trim());
        let key = Self(key.map_err(|_| no_key(path, "private"))?);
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
    pub fn read(path: &Path) -> Result<Self> {
        let key = VerifyingKey::from_public_key_pem(ingest::read_text(path)?.trim());
        key.map(Self).map_err(|_| no_key(path, "public"))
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
        let key = unhex(&text).and_then(|bytes| VerifyingKey::from_bytes(&bytes).ok());
        key.map(Self).ok_or_else(|| Error::input("the key is no Ed25519 public key"))
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        hex(key.0.as_bytes())
    }
}
