//! Products of states and weights, both in 8-bit integers with a scale for each row.

mod tile;

use std::io::{self, Read, Write};

use fearless_simd::{Level, Simd, dispatch};

use crate::lanes::quantise;
pub use tile::COLUMNS;
use tile::{DEPTH, Kernel, ROWS, Step};

/// A layer's weights, in panels that each make [`COLUMNS`] of its outputs.
pub struct Matrix {
    kernel: Kernel,
    inputs: usize,
    steps: Vec<Step>,
    scales: Vec<f32>,
}

/// The states of some tokens, ready to be multiplied.
#[derive(Default)]
pub struct Rows {
    bytes: Vec<i8>,
    scales: Vec<f32>,
    sums: Vec<i32>,
}

impl Rows {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.scales.clear();
        self.sums.clear();
    }

    /// Spoils `row`.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, row: &mut [f32]) {
        let start = self.bytes.len();
        self.bytes.resize(start + row.len(), 0);
        self.scales.push(quantise(simd, row, &mut self.bytes[start..]));
        let mut sum = 0;
        for byte in &self.bytes[start..] {
            sum += i32::from(*byte);
        }
        self.sums.push(sum);
    }
}

impl Matrix {
    /// Takes one row of weights for each output.
    pub fn write(weights: Vec<Vec<f32>>, out: &mut impl Write) -> io::Result<()> {
        let (inputs, mut rows) = (weights.first().map_or(0, Vec::len), Rows::default());
        for mut row in weights {
            dispatch!(Level::new(), simd => rows.push(simd, &mut row));
        }
        for panel in rows.bytes.chunks(COLUMNS * inputs) {
            for step in (0..inputs).step_by(DEPTH) {
                let bytes = panel.chunks(inputs).flat_map(|row| &row[step..step + DEPTH]);
                out.write_all(&Vec::from_iter(bytes.map(|byte| byte.cast_unsigned())))?;
            }
        }
        write_floats(&rows.scales, out)
    }

    pub fn read(
        from: &mut impl Read,
        [outputs, inputs]: [usize; 2],
        level: Level,
    ) -> io::Result<Self> {
        let (kernel, count) = (Kernel::best(level), outputs / COLUMNS * inputs / DEPTH);
        let (mut steps, mut bytes) = (Vec::with_capacity(count), [0; COLUMNS * DEPTH]);
        for _ in 0..count {
            from.read_exact(&mut bytes)?;
            steps.push(kernel.step(&bytes));
        }
        let mut scales = vec![0.0; outputs];
        read_floats(from, &mut scales)?;
        Ok(Self { kernel, inputs, steps, scales })
    }

    /// Calls `take` with each panel's number, each row's, and that part of the product.
    #[inline(always)]
    pub fn multiply(&self, rows: &Rows, mut take: impl FnMut(usize, usize, &[f32; COLUMNS])) {
        let (count, mut tile) = (rows.scales.len(), [[0; COLUMNS]; ROWS]);
        let panels = self.steps.chunks(self.inputs / DEPTH).zip(self.scales.as_chunks().0);
        for (panel, (steps, scales)) in panels.enumerate() {
            let scales: &[f32; COLUMNS] = scales;
            for first in (0..count).step_by(ROWS) {
                // The last tile repeats its last row.
                let row = |it: usize| (first + it).min(count - 1) * self.inputs;
                let states = std::array::from_fn(|it| rows.bytes[row(it)..].as_chunks().0);
                self.kernel.multiply(states, steps, &mut tile);
                for (row, sums) in (first..count).zip(&tile) {
                    let (excess, scale) = (self.kernel.bias() * rows.sums[row], rows.scales[row]);
                    let mut part = [0.0; COLUMNS];
                    for column in 0..COLUMNS {
                        part[column] = (sums[column] - excess) as f32 * scale * scales[column];
                    }
                    take(panel, row, &part);
                }
            }
        }
    }
}

pub fn write_floats(floats: &[f32], out: &mut impl Write) -> io::Result<()> {
    floats.iter().try_for_each(|float| out.write_all(&float.to_le_bytes()))
}

pub fn read_floats(from: &mut impl Read, floats: &mut [f32]) -> io::Result<()> {
    let mut bytes = [0; size_of::<f32>()];
    for float in floats {
        from.read_exact(&mut bytes)?;
        *float = f32::from_le_bytes(bytes);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_is_close_to_that_of_the_floats() {
        let mut random = fastrand::Rng::with_seed(15);
        let mut random_rows = |count| -> Vec<Vec<f32>> {
            (0..count).map(|_| (0..256).map(|_| random.f32() - 0.5).collect()).collect()
        };
        let (weights, states, mut stored) = (random_rows(128), random_rows(7), Vec::new());
        Matrix::write(weights.clone(), &mut stored).unwrap();
        let matrix = Matrix::read(&mut &stored[..], [128, 256], Level::new()).unwrap();
        let (mut rows, mut parts) = (Rows::default(), 0);
        for mut state in states.clone() {
            dispatch!(Level::new(), simd => rows.push(simd, &mut state));
        }
        matrix.multiply(&rows, |panel, row, part| {
            parts += 1;
            for (found, weights) in part.iter().zip(&weights[panel * COLUMNS..]) {
                let exact: f32 = weights.iter().zip(&states[row]).map(|(a, b)| a * b).sum();
                assert!((found - exact).abs() < 0.06, "{found} for {exact}");
            }
        });
        assert_eq!(parts, 2 * 7);
    }
}
