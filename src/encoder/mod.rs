//! What is this text's vector? A sentence encoder that runs in this process, on the CPU.

#[cfg(feature = "encoder")]
mod bert;
#[cfg(feature = "encoder")]
mod files;
#[cfg(feature = "encoder")]
mod hub;
#[cfg(feature = "encoder")]
mod kernels;
#[cfg(feature = "encoder")]
mod sentence;
#[cfg(feature = "encoder")]
mod settings;
#[cfg(all(test, feature = "encoder"))]
mod tests;
#[cfg(all(test, feature = "encoder"))]
mod tiny;
#[cfg(feature = "encoder")]
mod tokens;

#[cfg(feature = "encoder")]
pub use sentence::Encoder;
#[cfg(all(test, feature = "encoder"))]
pub use tiny::tiny_model;

#[cfg(not(feature = "encoder"))]
use crate::model::{Error, Hash, Result};

/// A build without the feature can open no model.
#[cfg(not(feature = "encoder"))]
pub enum Encoder {}

#[cfg(not(feature = "encoder"))]
impl Encoder {
    pub fn open(name: &str, _may_download: bool, _progress: &dyn Fn(&str)) -> Result<Self> {
        let error = Error::input("this build lacks the sentence encoder");
        Err(error.at(name).with_hint("build with the Cargo feature `encoder`"))
    }

    pub fn digest(&self) -> Hash {
        match *self {}
    }

    pub fn dimensions(&self) -> usize {
        match *self {}
    }

    pub fn passages(&self, _: &[&str]) -> Result<Vec<Vec<f32>>> {
        match *self {}
    }

    pub fn query(&self, _: &str) -> Result<Vec<f32>> {
        match *self {}
    }
}
