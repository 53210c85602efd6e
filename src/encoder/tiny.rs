//! A model small enough to write in a test. Its vectors mean nothing, but are always the same.

use std::{fs, path::Path};

use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Map, Value, json};

const WIDTH: usize = 32;
const WIDE: usize = 48;
const LAYERS: usize = 2;
const POSITIONS: usize = 64;

/// Writes a BERT model with 32 dimensions into `dir`. It reads the first 62 tokens of a text, and a
/// token is a letter, a digit or one of a few word pieces.
pub fn tiny_model(dir: &Path) {
    let vocabulary = vocabulary();
    let write = |file: &str, value: Value| fs::write(dir.join(file), value.to_string()).unwrap();
    fs::create_dir_all(dir.join("1_Pooling")).unwrap();
    fs::write(dir.join("model.safetensors"), weights(vocabulary.len())).unwrap();
    let config = json!({
        "model_type": "bert",
        "hidden_act": "gelu",
        "vocab_size": vocabulary.len(),
        "hidden_size": WIDTH,
        "intermediate_size": WIDE,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 4,
        "max_position_embeddings": POSITIONS,
        "type_vocab_size": 2,
        "layer_norm_eps": 1e-12,
    });
    let modules = json!([
        {"path": "", "type": "sentence_transformers.models.Transformer"},
        {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
    ]);
    let tokenizer = json!({
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": true,
            "handle_chinese_chars": true,
            "strip_accents": null,
            "lowercase": true,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": vocabulary,
        },
    });
    write("config.json", config);
    write("modules.json", modules);
    write("tokenizer.json", tokenizer);
    write("sentence_bert_config.json", json!({"max_seq_length": POSITIONS}));
    write("1_Pooling/config.json", json!({"pooling_mode_mean_tokens": true}));
}

fn vocabulary() -> Map<String, Value> {
    let pieces = ["[UNK]", "[CLS]", "[SEP]", "the", "and", "##ing", "##ed", "##tion"];
    let letters = ('a'..='z').chain('0'..='9').flat_map(|it| [it.to_string(), format!("##{it}")]);
    let tokens = pieces.map(String::from).into_iter().chain(letters);
    tokens.enumerate().map(|(id, token)| (token, id.into())).collect()
}

fn weights(vocabulary_size: usize) -> Vec<u8> {
    let mut tensors = Vec::new();
    let mut add = |name: String, shape: Vec<usize>, middle: f32, spread: f32| {
        let mut noise = vec![0; shape.iter().product()];
        blake3::Hasher::new().update(name.as_bytes()).finalize_xof().fill(&mut noise);
        let numbers = noise.iter().map(|byte| middle + spread * (f32::from(*byte) / 127.5 - 1.0));
        tensors.push((name, shape, Vec::from_iter(numbers.flat_map(f32::to_le_bytes))));
    };
    // Words outweigh the rest, so that texts with the same letters lie close together.
    for (table, height, spread) in
        [("word", vocabulary_size, 1.0), ("position", POSITIONS, 0.2), ("token_type", 2, 0.05)]
    {
        add(format!("embeddings.{table}_embeddings.weight"), vec![height, WIDTH], 0.0, spread);
    }
    let mut norms = vec!["embeddings".to_string()];
    for number in 0..LAYERS {
        let layer = format!("encoder.layer.{number}");
        for (part, outputs, inputs) in [
            ("attention.self.query", WIDTH, WIDTH),
            ("attention.self.key", WIDTH, WIDTH),
            ("attention.self.value", WIDTH, WIDTH),
            ("attention.output.dense", WIDTH, WIDTH),
            ("intermediate.dense", WIDE, WIDTH),
            ("output.dense", WIDTH, WIDE),
        ] {
            add(format!("{layer}.{part}.weight"), vec![outputs, inputs], 0.0, 0.2);
            add(format!("{layer}.{part}.bias"), vec![outputs], 0.0, 0.05);
        }
        norms.extend([format!("{layer}.attention.output"), format!("{layer}.output")]);
    }
    for norm in norms {
        add(format!("{norm}.LayerNorm.weight"), vec![WIDTH], 1.0, 0.1);
        add(format!("{norm}.LayerNorm.bias"), vec![WIDTH], 0.0, 0.05);
    }
    let views = tensors.iter().map(|(name, shape, bytes)| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}
