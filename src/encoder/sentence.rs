//! From a text to its vector: add the prompt, tokenize, run the network and pool.

use rayon::prelude::*;

use super::{
    bert::Bert,
    files::Files,
    hub::Hub,
    settings::{Pooling, Settings},
    tokens::Tokenizer,
};
use crate::model::{Error, Hash, Result};

/// A sentence-transformers model, ready to encode.
pub struct Encoder {
    settings: Settings,
    tokenizer: Tokenizer,
    bert: Bert,
    digest: Hash,
}

impl Encoder {
    /// `name` is a folder, or else a Hugging Face name. Without `may_download`, such a name must be
    /// in the Hugging Face cache already. `progress` hears a line now and then during a download.
    pub fn open(name: &str, may_download: bool, progress: &dyn Fn(&str)) -> Result<Self> {
        Files::find(name, &Hub::from_environment(may_download), progress)
            .and_then(|files| Self::read(&files))
            .map_err(|error| error.at(format!("model {name}")))
    }

    pub(super) fn read(files: &Files) -> Result<Self> {
        // The weights come last, so that a model is refused before they are downloaded.
        let settings = Settings::read(files)?;
        let vocabulary = files.required("tokenizer.json")?;
        let tokenizer =
            Tokenizer::parse(&vocabulary, &settings).map_err(|error| error.at("tokenizer.json"))?;
        let weights = files.required("model.safetensors")?;
        let bert = Bert::parse(&weights, &settings.shape)
            .map_err(|error| error.at("model.safetensors"))?;
        let parts = [
            Hash::of("encoder weights", &[&weights]),
            Hash::of("encoder tokenizer", &[&vocabulary]),
            settings.digest(),
        ];
        let digest = Hash::of("encoder", &[&parts[0].0, &parts[1].0, &parts[2].0]);
        Ok(Self { settings, tokenizer, bert, digest })
    }

    /// Of the weights, tokenizer and settings, but not of the name or where the files lie.
    pub fn digest(&self) -> Hash {
        self.digest
    }

    /// The length of each vector.
    pub fn dimensions(&self) -> usize {
        self.settings.shape.hidden_size
    }

    /// A unit vector for each text, worked out on every core. The model reads only the start of a
    /// long text.
    pub fn passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        // One thread takes each text alone, so neither the batch nor the cores can move a bit.
        let texts = texts.par_iter().with_max_len(1);
        texts.map(|text| self.encode(&self.settings.passage_prompt, text)).collect()
    }

    /// The unit vector to compare with those of passages.
    pub fn query(&self, text: &str) -> Result<Vec<f32>> {
        self.encode(&self.settings.query_prompt, text)
    }

    fn encode(&self, prompt: &str, text: &str) -> Result<Vec<f32>> {
        let ids = self.tokenizer.ids(prompt, text)?;
        let states = self.bert.run(&ids);
        let pooled = match self.settings.pooling {
            Pooling::Mean => states.mean_row(),
            Pooling::First => states.row(0).to_vec(),
        };
        let length = pooled.iter().map(|value| value * value).sum::<f32>().sqrt();
        if !length.is_normal() {
            let error = Error::input("the model gave a vector that is zero or not finite");
            return Err(error.with_hint("its weights may be damaged; fetch them again"));
        }
        Ok(pooled.iter().map(|value| value / length).collect())
    }
}
