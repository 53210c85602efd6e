//! What a model's configuration files say, and whether we can run such a model.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{bert::Shape, files::Files};
use crate::model::{Error, Hash, Result};

/// With these two limits, one text takes a few hundred megabytes at most, whatever the files say.
const MAX_WIDTH: usize = 16_384;
const MAX_TOKENS: usize = 2048;

/// How the tokens' states become one vector.
#[derive(Clone, Copy)]
pub enum Pooling {
    Mean,
    First,
}

pub struct Settings {
    pub shape: Shape,
    pub pooling: Pooling,
    /// Counting the tokens that mark the start and the end.
    pub max_tokens: usize,
    pub lower_case: bool,
    pub query_prompt: String,
    pub passage_prompt: String,
}

impl Settings {
    pub fn read(files: &Files) -> Result<Self> {
        let shape = shape(&files.json("config.json")?).map_err(|error| error.at("config.json"))?;
        check_modules(&files.json("modules.json")?).map_err(|error| error.at("modules.json"))?;
        let pooling = pooling(&files.json("1_Pooling/config.json")?)?;
        let sentence = files.json_or_null("sentence_bert_config.json")?;
        let stated = match sentence["max_seq_length"].as_u64() {
            Some(stated) => Some(stated),
            None => files.json_or_null("tokenizer_config.json")?["model_max_length"].as_u64(),
        };
        let max_tokens = stated.unwrap_or(u64::MAX).min(shape.max_position_embeddings as u64);
        let max_tokens = max_tokens as usize;
        if !(3..=MAX_TOKENS).contains(&max_tokens) {
            return Err(unsupported(format!("a max_seq_length of {max_tokens}")));
        }
        let lower_case = sentence["do_lower_case"] == true;
        let [query_prompt, passage_prompt] = prompts(files)?;
        Ok(Self { shape, pooling, max_tokens, lower_case, query_prompt, passage_prompt })
    }

    /// Of all that bears on a vector and that the weights do not fix. Stores keep it, so the names
    /// here must not change.
    pub fn digest(&self) -> Hash {
        let settings = json!({
            "layers": self.shape.num_hidden_layers,
            "heads": self.shape.num_attention_heads,
            "epsilon_bits": self.shape.layer_norm_eps.to_bits(),
            "pooling": match self.pooling {
                Pooling::Mean => "mean",
                Pooling::First => "cls",
            },
            "max_tokens": self.max_tokens,
            "lower_case": self.lower_case,
            "query_prompt": self.query_prompt,
            "passage_prompt": self.passage_prompt,
        });
        Hash::of_json("encoder settings", &settings)
    }
}

pub fn unsupported(what: String) -> Error {
    Error::input(format!("{what} is not supported"))
        .with_hint("choose a BERT sentence encoder, such as sentence-transformers/all-MiniLM-L6-v2")
}

fn shape(config: &Value) -> Result<Shape> {
    if config["model_type"] != "bert" {
        return Err(unsupported(format!("the architecture {}", config["model_type"])));
    }
    for (key, usual) in [("hidden_act", "gelu"), ("position_embedding_type", "absolute")] {
        if !config[key].is_null() && config[key] != usual {
            return Err(unsupported(format!("the {key} {}", config[key])));
        }
    }
    let shape = Shape::deserialize(config).map_err(|error| Error::input(error.to_string()))?;
    for (key, size) in [
        ("hidden_size", shape.hidden_size),
        ("intermediate_size", shape.intermediate_size),
        ("num_attention_heads", shape.num_attention_heads),
        ("type_vocab_size", shape.type_vocab_size),
    ] {
        if !(1..=MAX_WIDTH).contains(&size) {
            return Err(unsupported(format!("the {key} {size}")));
        }
    }
    if !shape.hidden_size.is_multiple_of(shape.num_attention_heads) {
        return Err(Error::input("num_attention_heads does not divide hidden_size"));
    }
    Ok(shape)
}

/// A further step, such as a dense layer, would change the vectors, so it cannot be passed over.
fn check_modules(modules: &Value) -> Result<()> {
    let mut steps = Vec::new();
    for module in modules.as_array().into_iter().flatten() {
        let class = module["type"].as_str().and_then(|path| path.rsplit('.').next());
        let class = class.unwrap_or_default();
        match (class, module["path"].as_str()) {
            ("Transformer", Some("")) | ("Pooling", Some("1_Pooling")) => steps.push(class),
            ("Normalize", _) => {}
            _ => return Err(unsupported(format!("the module {class:?} in {}", module["path"]))),
        }
    }
    if steps != ["Transformer", "Pooling"] {
        return Err(unsupported(format!("the list of modules {steps:?}")));
    }
    Ok(())
}

fn pooling(config: &Value) -> Result<Pooling> {
    if config["include_prompt"] == false {
        return Err(unsupported("pooling that leaves out the prompt".into()));
    }
    // Newer files name the mode. Older ones have a flag for each.
    let flags = config.as_object().into_iter().flatten().filter(|(_, value)| **value == true);
    let modes = match config["pooling_mode"].as_str() {
        Some(mode) => vec![mode],
        None => flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_")).collect(),
    };
    match modes[..] {
        ["mean" | "mean_tokens"] => Ok(Pooling::Mean),
        ["cls" | "cls_token"] => Ok(Pooling::First),
        _ => Err(unsupported(format!("pooling by {modes:?}"))),
    }
}

/// What goes before a query, and what before a passage.
fn prompts(files: &Files) -> Result<[String; 2]> {
    let config = files.json_or_null("config_sentence_transformers.json")?;
    let fallback = config["default_prompt_name"].as_str().unwrap_or_default();
    let first_of = |names: &[&str]| {
        let mut stated = names.iter().filter_map(|name| config["prompts"][name].as_str());
        stated.find(|prompt| !prompt.is_empty()).unwrap_or_default().to_string()
    };
    let stated =
        [first_of(&["query", fallback]), first_of(&["document", "passage", "corpus", fallback])];
    if stated != ["", ""] {
        return Ok(stated);
    }
    // The e5 models ask for their prompts only in the model card. Going by the model's name instead
    // would give a renamed folder other vectors.
    let card = files.optional("README.md")?.unwrap_or_default();
    let card = String::from_utf8_lossy(&card);
    let e5 = ["query: ", "passage: "];
    let is_e5 = e5.iter().all(|prompt| card.contains(&format!("\"{prompt}\"")));
    Ok(if is_e5 { e5.map(String::from) } else { stated })
}
