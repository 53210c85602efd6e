//! The Dead Simple Signing Envelope, version 1, and whom a verifier trusts.

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PublicKey, SecretKey};
use crate::{
    audit::findings::{Authenticity, Findings, Layer},
    model::{Error, Result},
};

/// A signed payload.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    pub payload_type: String,
    /// In Base64.
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct Signature {
    /// Only a hint, which proves nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    keyid: Option<String>,
    /// In Base64.
    sig: String,
}

/// What is really signed: the type and the payload, each after its length.
fn pre_authentication(kind: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {kind} {} ", kind.len(), payload.len()).as_bytes(), payload].concat()
}

fn decode(text: &str) -> Option<Vec<u8>> {
    let text = text.trim_end_matches('=');
    STANDARD_NO_PAD.decode(text).or_else(|_| URL_SAFE_NO_PAD.decode(text)).ok()
}

impl Envelope {
    pub fn sign(kind: &str, payload: &[u8], key: &SecretKey) -> Self {
        let sig = STANDARD.encode(key.sign(&pre_authentication(kind, payload)));
        Self {
            payload_type: kind.into(),
            payload: STANDARD.encode(payload),
            signatures: vec![Signature { keyid: Some(key.public().id()), sig }],
        }
    }

    /// The payload, not yet checked.
    pub fn payload(&self) -> Result<Vec<u8>> {
        decode(&self.payload).ok_or_else(|| Error::input("the payload is not Base64"))
    }

    /// Checks that `signer` signed it, and one of the `trusted` too, if any are. Each signature stands alone.
    pub fn check(
        &self,
        what: &str,
        signer: &PublicKey,
        trusted: &[PublicKey],
        found: &mut Findings,
    ) {
        let Some(payload) = found.expect(Layer::Signature, self.payload()) else { return };
        let message = pre_authentication(&self.payload_type, &payload);
        let signatures = Vec::from_iter(self.signatures.iter().filter_map(|it| decode(&it.sig)));
        let has_signed = |key: &&PublicKey| signatures.iter().any(|sig| key.signed(&message, sig));
        let key = signer.short();
        if !has_signed(&signer) {
            return found.fail(Layer::Signature, format!("{what} is not what key {key} signed"));
        }
        let vouches = trusted.iter().find(has_signed);
        found.signer = Some(vouches.unwrap_or(signer).id());
        found.authenticity = Some(match trusted {
            [] => Authenticity::SelfConsistent,
            _ => Authenticity::Authentic,
        });
        if !trusted.is_empty() && vouches.is_none() {
            found.fail(
                Layer::Signature,
                format!("{what} is signed by key {key}, which is not trusted"),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_signed_bytes_are_those_of_the_specification() {
        let signed = super::pre_authentication("http://example.com/HelloWorld", b"hello world");
        assert_eq!(signed, b"DSSEv1 29 http://example.com/HelloWorld 11 hello world");
    }
}
