//! One head's attention. Each lane works for another token, so nothing is summed across lanes.

use fearless_simd::prelude::*;

use crate::lanes::exp2;
use crate::shape::{HEAD_WIDTH, Sight};

pub type Head = [f32; HEAD_WIDTH];

/// Two vectors of tokens against this many keys or dimensions keep eight sums under way.
const TOGETHER: usize = 4;

/// What one head made of each token. There are at least as many keys as queries.
pub struct Projected<'a> {
    /// Scaled so that a score is a power of two.
    pub queries: &'a [Head],
    pub keys: &'a [Head],
    pub values: &'a [Head],
}

/// Calls `take` with each query's number and its mean of the values. `weights` is scratch space.
#[inline(always)]
pub fn attend<S: Simd>(
    simd: S,
    Projected { queries, keys, values }: Projected,
    sight: Sight,
    weights: &mut Vec<[S::f32s; 2]>,
    mut take: impl FnMut(usize, &Head),
) {
    let (lanes, reach, zero) = (S::f32s::LEN, sight.reach(), S::f32s::splat(simd, 0.0));
    for (first, block) in (0..).step_by(2 * lanes).zip(queries.chunks(2 * lanes)) {
        let mut turned = [[zero; 2]; HEAD_WIDTH];
        for (lane, query) in block.iter().enumerate() {
            for (vectors, float) in turned.iter_mut().zip(query) {
                vectors[lane / lanes][lane % lanes] = *float;
            }
        }
        let seen = usize::saturating_sub(first, reach)..keys.len().min(first + block.len() + reach);
        score(simd, &turned, &keys[seen.clone()], weights);
        let totals = soften(simd, weights, first - seen.start, reach);
        for part in 0..HEAD_WIDTH / TOGETHER {
            let mut sums = [[zero; 2]; TOGETHER];
            for (weights, value) in weights.iter().zip(&values[seen.clone()]) {
                for (sums, float) in sums.iter_mut().zip(value.as_chunks::<TOGETHER>().0[part]) {
                    let float = S::f32s::splat(simd, float);
                    *sums =
                        [weights[0].mul_add(float, sums[0]), weights[1].mul_add(float, sums[1])];
                }
            }
            for (vectors, sums) in turned[part * TOGETHER..].iter_mut().zip(sums) {
                *vectors = [sums[0] / totals[0], sums[1] / totals[1]];
            }
        }
        for lane in 0..block.len() {
            let mut mean = [0.0; HEAD_WIDTH];
            for (float, vectors) in mean.iter_mut().zip(&turned) {
                *float = vectors[lane / lanes][lane % lanes];
            }
            take(first + lane, &mean);
        }
    }
}

#[inline(always)]
fn score<S: Simd>(
    simd: S,
    queries: &[[S::f32s; 2]; HEAD_WIDTH],
    keys: &[Head],
    scores: &mut Vec<[S::f32s; 2]>,
) {
    scores.clear();
    for some in keys.chunks(TOGETHER) {
        // The last group repeats its last key.
        let some: [&Head; TOGETHER] = std::array::from_fn(|it| &some[it.min(some.len() - 1)]);
        let mut sums = [[S::f32s::splat(simd, 0.0); 2]; TOGETHER];
        for (dimension, queries) in queries.iter().enumerate() {
            for (sums, key) in sums.iter_mut().zip(some) {
                let float = S::f32s::splat(simd, key[dimension]);
                *sums = [queries[0].mul_add(float, sums[0]), queries[1].mul_add(float, sums[1])];
            }
        }
        scores.extend_from_slice(&sums);
    }
    scores.truncate(keys.len());
}

/// Turns scores into weights, and returns their totals. The first query is the key at `own`.
#[inline(always)]
fn soften<S: Simd>(simd: S, scores: &mut [[S::f32s; 2]], own: usize, reach: usize) -> [S::f32s; 2] {
    let (lowest, reach) = (S::f32s::splat(simd, f32::MIN), S::f32s::splat(simd, reach as f32));
    let (mut highest, mut totals) = ([lowest; 2], [S::f32s::splat(simd, 0.0); 2]);
    let place = S::f32s::from_fn(simd, |lane| (own + lane) as f32);
    let mut distances = [place, place + S::f32s::LEN as f32];
    for scores in &mut *scores {
        for half in 0..2 {
            scores[half] = distances[half].abs().simd_le(reach).select(scores[half], lowest);
            highest[half] = highest[half].max(scores[half]);
            distances[half] -= 1.0;
        }
    }
    for scores in scores {
        for half in 0..2 {
            scores[half] = exp2(simd, scores[half] - highest[half]);
            totals[half] += scores[half];
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn it_is_the_mean_of_the_values_in_sight_by_the_softmax_of_the_scores() {
        let mut random = fastrand::Rng::with_seed(15);
        let [queries, keys, values] = [131, 203, 203].map(|count| {
            Vec::from_iter((0..count).map(|_| [(); HEAD_WIDTH].map(|()| 2.0 * random.f32() - 1.0)))
        });
        for level in [Level::new(), Level::baseline()] {
            for sight in [Sight::Global, Sight::Local] {
                let mut means = Vec::new();
                let projected = Projected { queries: &queries, keys: &keys, values: &values };
                let take = |_, mean: &Head| means.push(*mean);
                dispatch!(level, simd => attend(simd, projected, sight, &mut Vec::new(), take));
                assert_eq!(means.len(), queries.len());
                for (at, mean) in means.iter().enumerate() {
                    let seen = (0..keys.len()).filter(|key| key.abs_diff(at) <= sight.reach());
                    let weight = |key: usize| {
                        keys[key].iter().zip(queries[at]).map(|(a, b)| a * b).sum::<f32>().exp2()
                    };
                    let total: f32 = seen.clone().map(weight).sum();
                    let exact: f32 = seen.map(|key| weight(key) * values[key][at % 32]).sum();
                    assert!((mean[at % 32] - exact / total).abs() < 1e-4, "query {at}");
                }
            }
        }
    }
}
