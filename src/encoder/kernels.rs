//! The arithmetic of a network, on one thread.
//!
//! Loops over single numbers use `while` and an index. A debug build makes several calls for each
//! step of an iterator, which here would cost more than all the matrix products.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, Axis, linalg::general_mat_mul};

/// Numbers stored row after row. Between layers, each row belongs to one token.
pub struct Matrix {
    pub values: Vec<f32>,
    pub width: usize,
}

impl Matrix {
    pub fn zeros(height: usize, width: usize) -> Self {
        Self { values: vec![0.0; height * width], width }
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn row(&self, at: usize) -> &[f32] {
        &self.values[at * self.width..][..self.width]
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.width)
    }

    pub fn mean_row(&self) -> Vec<f32> {
        let mut sum = vec![0.0; self.width];
        for at in 0..self.height() {
            add(&mut sum, self.row(at));
        }
        scale(&mut sum, 1.0 / self.height() as f32);
        sum
    }

    pub fn view(&self) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape((self.height(), self.width), &self.values).expect("whole rows")
    }

    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, f32> {
        let shape = (self.height(), self.width);
        ArrayViewMut2::from_shape(shape, &mut self.values).expect("whole rows")
    }

    pub fn columns(&self, range: &Range<usize>) -> ArrayView2<'_, f32> {
        self.view().slice_axis_move(Axis(1), range.clone().into())
    }

    pub fn columns_mut(&mut self, range: &Range<usize>) -> ArrayViewMut2<'_, f32> {
        self.view_mut().slice_axis_move(Axis(1), range.clone().into())
    }
}

/// A fully connected layer. `weight` has a row for each output.
pub struct Linear {
    pub weight: Matrix,
    pub bias: Vec<f32>,
}

impl Linear {
    pub fn apply(&self, input: &Matrix) -> Matrix {
        let mut output =
            Matrix { values: self.bias.repeat(input.height()), width: self.bias.len() };
        general_mat_mul(1.0, &input.view(), &self.weight.view().t(), 1.0, &mut output.view_mut());
        output
    }
}

/// Layer normalisation: gives each row a mean of 0 and a variance of 1, then weighs and shifts it.
pub struct Norm {
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
    pub epsilon: f32,
}

impl Norm {
    pub fn apply(&self, states: &mut Matrix) {
        let width = states.width;
        let weight = &self.weight[..width];
        let bias = &self.bias[..width];
        for row in states.rows_mut() {
            let mut sum = 0.0;
            let mut squares = 0.0;
            let mut at = 0;
            while at < width {
                // In double precision, the subtraction below loses nothing that matters.
                let value = row[at] as f64;
                sum += value;
                squares += value * value;
                at += 1;
            }
            let mean = sum / width as f64;
            let variance = (squares / width as f64 - mean * mean).max(0.0);
            let factor = 1.0 / (variance as f32 + self.epsilon).sqrt();
            let mean = mean as f32;
            let mut at = 0;
            while at < width {
                row[at] = (row[at] - mean) * factor * weight[at] + bias[at];
                at += 1;
            }
        }
    }
}

pub fn add(sum: &mut [f32], other: &[f32]) {
    let count = sum.len();
    let other = &other[..count];
    let mut at = 0;
    while at < count {
        sum[at] += other[at];
        at += 1;
    }
}

fn scale(values: &mut [f32], factor: f32) {
    let count = values.len();
    let mut at = 0;
    while at < count {
        values[at] *= factor;
        at += 1;
    }
}

/// Turns scores into shares that add up to 1.
pub fn softmax(scores: &mut [f32]) {
    let count = scores.len();
    let mut top = f32::NEG_INFINITY;
    let mut at = 0;
    while at < count {
        if scores[at] > top {
            top = scores[at];
        }
        at += 1;
    }
    let mut sum = 0.0;
    let mut at = 0;
    while at < count {
        let share = (scores[at] - top).exp();
        scores[at] = share;
        sum += share;
        at += 1;
    }
    scale(scores, 1.0 / sum);
}

/// Multiplies each value by the chance that a standard normal variable is below it.
pub fn gelu(values: &mut [f32]) {
    // Abramowitz and Stegun's formula 26.2.19 for the tail beyond x: half of a polynomial to the
    // power -16. It needs no branch and no exponential, so the loop is vectorised.
    const D1: f32 = 4.986_734_7e-2;
    const D2: f32 = 2.114_100_6e-2;
    const D3: f32 = 3.277_626_3e-3;
    const D4: f32 = 3.800_36e-5;
    const D5: f32 = 4.889_06e-5;
    const D6: f32 = 5.383e-6;
    let count = values.len();
    let mut at = 0;
    while at < count {
        let value = values[at];
        let x = value.abs();
        // Taken in pairs, the terms need not wait for one another.
        let xx = x * x;
        let base = (1.0 + D1 * x) + xx * (D2 + D3 * x) + xx * xx * (D4 + D5 * x + D6 * xx);
        let square = base * base;
        let fourth = square * square;
        let eighth = fourth * fourth;
        values[at] = 0.5 * (value + x - x / (eighth * eighth));
        at += 1;
    }
}
