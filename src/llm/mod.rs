//! How is a model asked?

#[cfg(feature = "llm")]
mod chat;
mod model;

#[cfg(feature = "llm")]
pub use chat::ChatModel;
pub use model::{Model, Prompt, Served};

/// A build without the client can configure no model.
#[cfg(not(feature = "llm"))]
#[derive(Clone)]
pub enum ChatModel {}

#[cfg(not(feature = "llm"))]
impl ChatModel {
    pub fn settings(&self) -> serde_json::Value {
        match *self {}
    }
}

#[cfg(not(feature = "llm"))]
impl Model for ChatModel {
    fn name(&self) -> &str {
        match *self {}
    }

    fn ask(&self, _: &Prompt) -> Result<String, String> {
        match *self {}
    }
}
