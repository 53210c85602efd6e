//! The BERT network: its weights, and the pass from token IDs to a state for each token.

use ndarray::linalg::general_mat_mul;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::kernels::{Linear, Matrix, Norm, add, gelu, softmax};
use crate::model::{Error, Result};

/// The sizes in `config.json`, under their names there.
#[derive(Deserialize)]
pub struct Shape {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    pub type_vocab_size: usize,
    pub layer_norm_eps: f32,
}

pub struct Bert {
    words: Matrix,
    /// With the embedding of the first token type added, since a lone text has no other.
    positions: Matrix,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

impl Bert {
    pub fn parse(bytes: &[u8], shape: &Shape) -> Result<Self> {
        let tensors = SafeTensors::deserialize(bytes).map_err(|error| {
            Error::input(format!("this is not a safetensors file: {error}"))
                .with_hint("it may be cut short, or a Git LFS pointer; fetch it again")
        })?;
        let weights = Weights { tensors, shape };
        let table = |name: &str, height| {
            weights.matrix(&format!("embeddings.{name}_embeddings"), height, shape.hidden_size)
        };
        let token_types = table("token_type", shape.type_vocab_size)?;
        let mut positions = table("position", shape.max_position_embeddings)?;
        for position in positions.rows_mut() {
            add(position, token_types.row(0));
        }
        let mut layers = Vec::new();
        for number in 0..shape.num_hidden_layers {
            layers.push(weights.layer(number)?);
        }
        let words = table("word", shape.vocab_size)?;
        Ok(Self { words, positions, norm: weights.norm("embeddings")?, layers })
    }

    /// The caller sees that each ID is in the vocabulary, and that each has a position.
    pub fn run(&self, ids: &[u32]) -> Matrix {
        let mut states = Matrix::zeros(ids.len(), self.words.width);
        for (at, state) in states.rows_mut().enumerate() {
            state.copy_from_slice(self.words.row(ids[at] as usize));
            add(state, self.positions.row(at));
        }
        self.norm.apply(&mut states);
        for layer in &self.layers {
            layer.apply(&mut states);
        }
        states
    }
}

impl Layer {
    fn apply(&self, states: &mut Matrix) {
        let attended = self.attention_output.apply(&self.attend(states));
        add(&mut states.values, &attended.values);
        self.attention_norm.apply(states);

        let mut wide = self.widen.apply(states);
        gelu(&mut wide.values);
        add(&mut states.values, &self.narrow.apply(&wide).values);
        self.output_norm.apply(states);
    }

    fn attend(&self, states: &Matrix) -> Matrix {
        let queries = self.query.apply(states);
        let keys = self.key.apply(states);
        let values = self.value.apply(states);
        let head_width = states.width / self.heads;
        let damping = 1.0 / (head_width as f32).sqrt();
        let mut scores = Matrix::zeros(states.height(), states.height());
        let mut mixed = Matrix::zeros(states.height(), states.width);
        for number in 0..self.heads {
            let head = number * head_width..(number + 1) * head_width;
            let query = queries.columns(&head);
            let key = keys.columns(&head);
            let value = values.columns(&head);
            general_mat_mul(damping, &query, &key.t(), 0.0, &mut scores.view_mut());
            scores.rows_mut().for_each(softmax);
            general_mat_mul(1.0, &scores.view(), &value, 0.0, &mut mixed.columns_mut(&head));
        }
        mixed
    }
}

/// Hands out tensors by name, each checked against the shape that the configuration implies.
struct Weights<'a> {
    tensors: SafeTensors<'a>,
    shape: &'a Shape,
}

impl Weights<'_> {
    fn layer(&self, number: usize) -> Result<Layer> {
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        let hidden = self.shape.hidden_size;
        let wide = self.shape.intermediate_size;
        Ok(Layer {
            heads: self.shape.num_attention_heads,
            query: self.linear(&name("attention.self.query"), hidden, hidden)?,
            key: self.linear(&name("attention.self.key"), hidden, hidden)?,
            value: self.linear(&name("attention.self.value"), hidden, hidden)?,
            attention_output: self.linear(&name("attention.output.dense"), hidden, hidden)?,
            attention_norm: self.norm(&name("attention.output"))?,
            widen: self.linear(&name("intermediate.dense"), wide, hidden)?,
            narrow: self.linear(&name("output.dense"), hidden, wide)?,
            output_norm: self.norm(&name("output"))?,
        })
    }

    fn linear(&self, name: &str, outputs: usize, inputs: usize) -> Result<Linear> {
        Ok(Linear {
            weight: self.matrix(name, outputs, inputs)?,
            bias: self.numbers(&format!("{name}.bias"), &[outputs])?,
        })
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        Ok(Norm {
            weight: self.numbers(&format!("{name}.LayerNorm.weight"), &[self.shape.hidden_size])?,
            bias: self.numbers(&format!("{name}.LayerNorm.bias"), &[self.shape.hidden_size])?,
            epsilon: self.shape.layer_norm_eps,
        })
    }

    fn matrix(&self, name: &str, height: usize, width: usize) -> Result<Matrix> {
        Ok(Matrix { values: self.numbers(&format!("{name}.weight"), &[height, width])?, width })
    }

    fn numbers(&self, name: &str, sizes: &[usize]) -> Result<Vec<f32>> {
        let tensor = self
            .tensors
            .tensor(name)
            .or_else(|_| self.tensors.tensor(&format!("bert.{name}")))
            .map_err(|_| Error::input(format!("the tensor {name} is missing")))?;
        if tensor.dtype() != Dtype::F32 {
            let cause = format!("{name} holds {:?} numbers, and only F32 is read", tensor.dtype());
            return Err(Error::input(cause).with_hint("save the model as float32"));
        }
        if tensor.shape() != sizes {
            let found = tensor.shape();
            let cause =
                format!("{name} has the shape {found:?}, but config.json implies {sizes:?}");
            return Err(Error::input(cause));
        }
        // One copy of all the bytes is quick in a debug build too.
        let mut numbers = vec![0.0_f32; tensor.data().len() / 4];
        bytemuck::cast_slice_mut(&mut numbers).copy_from_slice(tensor.data());
        if cfg!(target_endian = "big") {
            for number in &mut numbers {
                *number = f32::from_bits(number.to_bits().swap_bytes());
            }
        }
        Ok(numbers)
    }
}
