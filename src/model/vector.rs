//! The vectors that search by meaning compares.

use base64::{Engine, prelude::BASE64_STANDARD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Hash, Result};

const MAX_DIMENSIONS: usize = 8192;

/// A direction, in integers, so that every processor compares two alike. It is written in base 64.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[schemars(with = "String")]
pub struct Vector(pub Vec<i8>);

impl Vector {
    /// Scaled so that its largest number is 127.
    pub fn of(numbers: &[f32]) -> Result<Self> {
        let largest = numbers.iter().fold(0f32, |largest, number| largest.max(number.abs()));
        if numbers.len() > MAX_DIMENSIONS
            || largest == 0.0
            || !numbers.iter().all(|it| it.is_finite())
        {
            return Err(Error::input(format!(
                "a vector is up to {MAX_DIMENSIONS} finite numbers, not all zero"
            )));
        }
        Ok(Self(numbers.iter().map(|number| (number / largest * 127.0).round() as i8).collect()))
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.0.iter().map(|number| number.cast_unsigned())
    }
}

impl From<Vector> for String {
    fn from(vector: Vector) -> Self {
        BASE64_STANDARD.encode(Vec::from_iter(vector.bytes()))
    }
}

impl TryFrom<String> for Vector {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        Ok(Self(BASE64_STANDARD.decode(text)?.into_iter().map(u8::cast_signed).collect()))
    }
}

/// The body of a `vector` record. A content with no words has an empty vector.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContentVector {
    pub encoder: Hash,
    pub content: Hash,
    pub vector: Vector,
}

/// A query's vector, as it is sealed with a decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Meaning {
    pub encoder: Hash,
    pub vector: Vector,
}
