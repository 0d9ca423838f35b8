//! A BERT encoder with mean pooling, which is what the sentence transformer is.
//!
//! It is written on plain matrices, because a tensor library adds minutes to a first build.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use toolbooth_search::{
    pieces::Piece,
    vector::{DIMENSIONS, Dense},
};

/// One row for each piece of each text.
type Matrix = Array2<f32>;

#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
}

struct Linear {
    /// Inputs by outputs.
    weight: Matrix,
    bias: Array1<f32>,
}

struct Norm {
    weight: Array1<f32>,
    bias: Array1<f32>,
    epsilon: f32,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: Norm,
    widened: Linear,
    narrowed: Linear,
    narrowed_norm: Norm,
}

pub struct Bert {
    words: Matrix,
    /// With the embedding of the first segment added, as there is no second.
    positions: Matrix,
    norm: Norm,
    layers: Vec<Layer>,
    heads: usize,
}

struct Weights<'a> {
    tensors: SafeTensors<'a>,
    epsilon: f32,
}

impl Weights<'_> {
    /// A vector reads as a matrix of one column.
    fn matrix(&self, name: &str) -> Result<Matrix> {
        let tensor = self.tensors.tensor(name).with_context(|| format!("the model has no {name}"))?;
        ensure!(tensor.dtype() == Dtype::F32, "{name} must hold 32-bit floats");
        let numbers: Vec<f32> = tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        let rows = tensor.shape().first().copied().unwrap_or(1);
        Ok(Matrix::from_shape_vec((rows, numbers.len() / rows), numbers)?)
    }

    fn vector(&self, name: &str) -> Result<Array1<f32>> {
        Ok(self.matrix(name)?.into_flat())
    }

    fn linear(&self, name: &str) -> Result<Linear> {
        let weight = self.matrix(&format!("{name}.weight"))?.t().as_standard_layout().into_owned();
        Ok(Linear { weight, bias: self.vector(&format!("{name}.bias"))? })
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        let weight = self.vector(&format!("{name}.LayerNorm.weight"))?;
        let bias = self.vector(&format!("{name}.LayerNorm.bias"))?;
        Ok(Norm { weight, bias, epsilon: self.epsilon })
    }

    fn layer(&self, number: usize) -> Result<Layer> {
        let at = format!("encoder.layer.{number}");
        Ok(Layer {
            query: self.linear(&format!("{at}.attention.self.query"))?,
            key: self.linear(&format!("{at}.attention.self.key"))?,
            value: self.linear(&format!("{at}.attention.self.value"))?,
            attended: self.linear(&format!("{at}.attention.output.dense"))?,
            attended_norm: self.norm(&format!("{at}.attention.output"))?,
            widened: self.linear(&format!("{at}.intermediate.dense"))?,
            narrowed: self.linear(&format!("{at}.output.dense"))?,
            narrowed_norm: self.norm(&format!("{at}.output"))?,
        })
    }
}

impl Linear {
    fn apply(&self, input: &Matrix) -> Matrix {
        input.dot(&self.weight) + &self.bias
    }
}

impl Norm {
    fn apply(&self, mut state: Matrix) -> Matrix {
        for mut row in state.rows_mut() {
            row -= row.sum() / DIMENSIONS as f32;
            row /= (row.dot(&row) / DIMENSIONS as f32 + self.epsilon).sqrt();
        }
        state * &self.weight + &self.bias
    }
}

fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + libm::erff(x * std::f32::consts::FRAC_1_SQRT_2))
}

/// One head's attention within one text.
fn attend(query: ArrayView2<'_, f32>, key: ArrayView2<'_, f32>, value: ArrayView2<'_, f32>) -> Matrix {
    let mut shares = query.dot(&key.t()) / (query.ncols() as f32).sqrt();
    for mut row in shares.rows_mut() {
        let highest = row.fold(f32::MIN, |highest, score| highest.max(*score));
        row.mapv_inplace(|score| (score - highest).exp());
        row /= row.sum();
    }
    shares.dot(&value)
}

impl Layer {
    fn apply(&self, state: Matrix, text_length: usize, heads: usize) -> Matrix {
        let [query, key, value] = [&self.query, &self.key, &self.value].map(|linear| linear.apply(&state));
        let head_width = DIMENSIONS / heads;
        let mut mixed = Matrix::zeros(state.dim());
        for row in (0..state.nrows()).step_by(text_length) {
            for column in (0..DIMENSIONS).step_by(head_width) {
                let block = s![row..row + text_length, column..column + head_width];
                mixed.slice_mut(block).assign(&attend(query.slice(block), key.slice(block), value.slice(block)));
            }
        }
        let state = self.attended_norm.apply(self.attended.apply(&mixed) + state);
        let widened = self.widened.apply(&state).mapv_into(gelu);
        self.narrowed_norm.apply(self.narrowed.apply(&widened) + state)
    }
}

impl Bert {
    pub fn load(folder: &Path) -> Result<Self> {
        let config: Config =
            serde_json::from_slice(&fs::read(folder.join("config.json"))?).context("reading config.json")?;
        ensure!(
            config.model_type == "bert" && config.hidden_size == DIMENSIONS,
            "the model must be a BERT with {DIMENSIONS} dimensions"
        );
        let bytes = fs::read(folder.join("model.safetensors"))?;
        let weights = Weights { tensors: SafeTensors::deserialize(&bytes)?, epsilon: config.layer_norm_eps };
        let segments = weights.matrix("embeddings.token_type_embeddings.weight")?;
        Ok(Self {
            words: weights.matrix("embeddings.word_embeddings.weight")?,
            positions: weights.matrix("embeddings.position_embeddings.weight")? + segments.row(0),
            norm: weights.norm("embeddings")?,
            layers: (0..config.num_hidden_layers).map(|number| weights.layer(number)).collect::<Result<_>>()?,
            heads: config.num_attention_heads,
        })
    }

    /// The texts all have the same length, so nothing is padded or masked.
    pub fn encode(&self, texts: &[&[Piece]]) -> Result<Vec<Dense>> {
        let text_length = texts[0].len();
        let pieces: Vec<usize> = texts.concat().into_iter().map(|piece| piece as usize).collect();
        ensure!(pieces.iter().all(|piece| *piece < self.words.nrows()), "vocab.txt has more pieces than the model");
        let mut state = self.words.select(Axis(0), &pieces);
        for mut text in state.axis_chunks_iter_mut(Axis(0), text_length) {
            text += &self.positions.slice(s![..text_length, ..]);
        }
        state = self.norm.apply(state);
        for layer in &self.layers {
            state = layer.apply(state, text_length, self.heads);
        }
        let means =
            state.axis_chunks_iter(Axis(0), text_length).map(|text| text.sum_axis(Axis(0)) / text_length as f32);
        Ok(means.map(|mean| std::array::from_fn(|dimension| mean[dimension])).collect())
    }
}
