//! The transformer: from the tokens' first states to the first token's last.

use std::f32::consts::LOG2_E;
use std::io::{self, Read};

use fearless_simd::{Level, dispatch, prelude::*};

use crate::attention::{Head, Projected, attend};
use crate::lanes::{LANES, exp2, load, normalise};
use crate::matrix::{COLUMNS, Matrix, Rows, read_floats};
use crate::shape::{HEAD_WIDTH, HEADS, INNER_WIDTH, LAYERS, MAX_TOKENS, Sight, WIDTH};

pub type State = [f32; WIDTH];
/// The cosines and sines by which a head is turned at one position.
type Turn = [[f32; LANES]; 2];

pub struct Encoder {
    level: Level,
    first_gains: State,
    layers: Vec<Layer>,
    last_gains: State,
    /// By [`Sight`] and position.
    turns: [Vec<Turn>; 2],
}

struct Layer {
    /// The first layer has none.
    attention_gains: Option<State>,
    to_heads: Matrix,
    from_heads: Matrix,
    inner_gains: State,
    /// Each panel has the inputs of some units, and then their gates.
    to_inner: Matrix,
    from_inner: Matrix,
}

impl Encoder {
    /// In the order in which `convert` writes.
    pub fn read(from: &mut impl Read) -> io::Result<Self> {
        let level = Level::new();
        let first_gains = read_gains(from)?;
        let layer = |number: usize| {
            Ok(Layer {
                attention_gains: (number > 0).then(|| read_gains(from)).transpose()?,
                to_heads: Matrix::read(from, [3 * WIDTH, WIDTH], level)?,
                from_heads: Matrix::read(from, [WIDTH, WIDTH], level)?,
                inner_gains: read_gains(from)?,
                to_inner: Matrix::read(from, [2 * INNER_WIDTH, WIDTH], level)?,
                from_inner: Matrix::read(from, [WIDTH, INNER_WIDTH], level)?,
            })
        };
        let layers = (0..LAYERS).map(layer).collect::<io::Result<_>>()?;
        let turns = [Sight::Global, Sight::Local].map(turns);
        Ok(Self { level, first_gains, layers, last_gains: read_gains(from)?, turns })
    }

    /// Takes 1 to [`MAX_TOKENS`] states.
    pub fn encode(&self, states: Vec<State>) -> State {
        dispatch!(self.level, simd => self.encode_with(simd, states))
    }

    #[inline(always)]
    fn encode_with<S: Simd>(&self, simd: S, mut states: Vec<State>) -> State {
        for state in &mut states {
            normalise(simd, state, &self.first_gains);
        }
        let mut pass = Pass::new(simd, states);
        for (number, layer) in self.layers.iter().enumerate() {
            // Only the first token's last state is wanted. The last layers are local, so most
            // tokens cannot reach it any more, and are dropped.
            let later = (number + 1..LAYERS).map(|later| Sight::of_layer(later).reach());
            let (wanted, sight) = (1 + later.sum::<usize>(), Sight::of_layer(number));
            pass.attend(layer, sight, &self.turns[sight as usize], wanted);
            pass.feed_forward(layer);
        }
        let mut first = pass.states[0];
        normalise(simd, &mut first, &self.last_gains);
        first
    }
}

fn read_gains(from: &mut impl Read) -> io::Result<State> {
    let mut gains = [0.0; WIDTH];
    read_floats(from, &mut gains).map(|()| gains)
}

fn turns(sight: Sight) -> Vec<Turn> {
    let speeds: [f32; LANES] =
        std::array::from_fn(|pair| sight.rotary_base().powf(-(pair as f32) / LANES as f32));
    let angles = (0..MAX_TOKENS).map(|position| speeds.map(|speed| speed * position as f32));
    angles.map(|angles| [angles.map(f32::cos), angles.map(f32::sin)]).collect()
}

/// One text on its way through the layers.
struct Pass<S: Simd> {
    simd: S,
    states: Vec<State>,
    rows: Rows,
    /// The queries of each head, then the keys, then the values. Each run has one for each token.
    heads: Vec<Head>,
    weights: Vec<[S::f32s; 2]>,
    /// What the next product is made from.
    floats: Vec<f32>,
}

impl<S: Simd> Pass<S> {
    #[inline(always)]
    fn new(simd: S, states: Vec<State>) -> Self {
        let heads = vec![[0.0; HEAD_WIDTH]; 3 * HEADS * states.len()];
        let floats = vec![0.0; INNER_WIDTH * states.len()];
        Self { simd, states, rows: Rows::default(), heads, weights: Vec::new(), floats }
    }

    /// Leaves the first `wanted` tokens.
    #[inline(always)]
    fn attend(&mut self, layer: &Layer, sight: Sight, turns: &[Turn], wanted: usize) {
        self.take_states(layer.attention_gains.as_ref());
        let (simd, count, heads) = (self.simd, self.states.len(), &mut self.heads);
        layer.to_heads.multiply(
            &self.rows,
            #[inline(always)]
            |panel, token, part| {
                for (run, head) in (panel * COLUMNS / HEAD_WIDTH..).zip(part.as_chunks().0) {
                    let out = &mut heads[run * count + token];
                    *out = *head;
                    match run / HEADS {
                        0 => turn(simd, out, &turns[token], LOG2_E / (HEAD_WIDTH as f32).sqrt()),
                        1 => turn(simd, out, &turns[token], 1.0),
                        _ => {}
                    }
                }
            },
        );
        self.states.truncate(wanted);
        for head in 0..HEADS {
            let run = |kind: usize| &self.heads[(kind * HEADS + head) * count..][..count];
            let projected =
                Projected { queries: &run(0)[..self.states.len()], keys: run(1), values: run(2) };
            let means = self.floats.as_chunks_mut().0;
            let take = |token: usize, mean: &Head| means[token * HEADS + head] = *mean;
            attend(simd, projected, sight, &mut self.weights, take);
        }
        self.add_product(&layer.from_heads, WIDTH);
    }

    #[inline(always)]
    fn feed_forward(&mut self, layer: &Layer) {
        self.take_states(Some(&layer.inner_gains));
        let (simd, inner) = (self.simd, &mut self.floats);
        layer.to_inner.multiply(
            &self.rows,
            #[inline(always)]
            |panel, token, part| {
                let (inputs, gates) = part.as_chunks().0.split_at(COLUMNS / LANES / 2);
                let out = inner[token * INNER_WIDTH + panel * COLUMNS / 2..].as_chunks_mut().0;
                for ((input, gate), out) in inputs.iter().zip(gates).zip(out) {
                    let input = load(simd, input);
                    *out = *(input * load(simd, gate) / (exp2(simd, input * -LOG2_E) + 1.0));
                }
            },
        );
        self.add_product(&layer.from_inner, INNER_WIDTH);
    }

    #[inline(always)]
    fn take_states(&mut self, gains: Option<&State>) {
        self.rows.clear();
        for mut state in self.states.iter().copied() {
            if let Some(gains) = gains {
                normalise(self.simd, &mut state, gains);
            }
            self.rows.push(self.simd, &mut state);
        }
    }

    /// Multiplies `floats`, in rows of this width, and adds the result to the states.
    #[inline(always)]
    fn add_product(&mut self, matrix: &Matrix, width: usize) {
        self.rows.clear();
        for row in self.floats.chunks_exact_mut(width).take(self.states.len()) {
            self.rows.push(self.simd, row);
        }
        let states = &mut self.states;
        matrix.multiply(
            &self.rows,
            #[inline(always)]
            |panel, token, part| {
                let state = &mut states[token].as_chunks_mut::<COLUMNS>().0[panel];
                for (float, added) in state.iter_mut().zip(part) {
                    *float += added;
                }
            },
        );
    }
}

/// The rotary encoding of a position.
#[inline(always)]
fn turn<S: Simd>(simd: S, head: &mut Head, [cosines, sines]: &Turn, scale: f32) {
    let (cosines, sines) = (load(simd, cosines) * scale, load(simd, sines) * scale);
    let halves = head.as_chunks_mut().0;
    let (low, high) = (load(simd, &halves[0]), load(simd, &halves[1]));
    (halves[0], halves[1]) = (*(low * cosines - high * sines), *(high * cosines + low * sines));
}
