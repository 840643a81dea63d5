//! Arithmetic on rows of floats, 16 at a time. All is inlined, so that it is compiled for the
//! instructions that its caller was dispatched to.

use fearless_simd::{f32x16, prelude::*};

use crate::shape::{NORM_EPSILON, WIDTH};

pub const LANES: usize = 16;
const MIXED: usize = 128;
/// To add this leaves a float's nearest whole number in its lowest bits.
const ROUNDER: f32 = 12_582_912.0;

#[inline(always)]
pub fn load<S: Simd>(simd: S, floats: &[f32; LANES]) -> f32x16<S> {
    f32x16::load_array_ref(simd, floats)
}

/// Two to the power of each lane, to four digits.
#[inline(always)]
pub fn exp2<S: Simd, V: SimdFloat<S, Element = f32, Bits: SimdInt<S>>>(simd: S, power: V) -> V {
    let power = power.max(V::splat(simd, -100.0)).min(V::splat(simd, 100.0));
    let whole = power + ROUNDER;
    let rest = power - (whole - ROUNDER);
    let mut series = V::splat(simd, 0.009_618);
    for coefficient in [0.055_838, 0.240_237, 0.693_126, 1.0] {
        series = series.mul_add(rest, V::splat(simd, coefficient));
    }
    V::from_bits(series.to_bits() + (whole.to_bits() << 23))
}

/// Layer normalisation.
#[inline(always)]
pub fn normalise<S: Simd>(simd: S, row: &mut [f32; WIDTH], gains: &[f32; WIDTH]) {
    let (row, gains) = (row.as_chunks_mut().0, gains.as_chunks().0);
    let (mut sum, mut squares) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
    for floats in &*row {
        sum += load(simd, floats);
    }
    let mean = sum.reduce_sum() / WIDTH as f32;
    for floats in &*row {
        let centred = load(simd, floats) - mean;
        squares = centred.mul_add(centred, squares);
    }
    let scale = 1.0 / (squares.reduce_sum() / WIDTH as f32 + NORM_EPSILON).sqrt();
    for (floats, gains) in row.iter_mut().zip(gains) {
        *floats = *((load(simd, floats) - mean) * scale * load(simd, gains));
    }
}

/// Rounds a row to bytes, and returns what to multiply them by.
///
/// The model's states have a few huge values, beside which the others would round to nothing. So
/// the row is first turned by a Hadamard transform, which spreads each value over 128. The dot
/// product of two rows that were both turned is what it was.
#[inline(always)]
pub fn quantise<S: Simd>(simd: S, row: &mut [f32], bytes: &mut [i8]) -> f32 {
    let mut largest = f32x16::splat(simd, f32::MIN_POSITIVE);
    for block in row.as_chunks_mut::<MIXED>().0 {
        let block = block.as_chunks_mut().0;
        let mut mixed = [largest; MIXED / LANES];
        for (vector, floats) in mixed.iter_mut().zip(&*block) {
            *vector = load(simd, floats);
        }
        for _ in 0..MIXED.ilog2() {
            let before = mixed;
            for pair in 0..before.len() / 2 {
                let (even, odd) = before[2 * pair].deinterleave(before[2 * pair + 1]);
                (mixed[pair], mixed[pair + before.len() / 2]) = (even + odd, even - odd);
            }
        }
        for (vector, floats) in mixed.iter().zip(block) {
            (*floats, largest) = (**vector, largest.max(vector.abs()));
        }
    }
    let step = largest.reduce_max().max(1e-20) / f32::from(i8::MAX);
    let inverse = 1.0 / step;
    for (byte, float) in bytes.iter_mut().zip(&*row) {
        *byte = (float * inverse + ROUNDER).to_bits() as i8;
    }
    step / (MIXED as f32).sqrt()
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn powers_of_two_have_four_digits() {
        for power in (-3000..3000).map(|it| it as f32 / 97.0) {
            let found = dispatch!(Level::new(), simd => exp2(simd, f32x16::splat(simd, power))[0]);
            assert!((found / power.exp2() - 1.0).abs() < 1e-4, "{power}: {found}");
        }
    }

    #[test]
    fn a_huge_value_does_not_drown_the_others() {
        let small = || Vec::from_iter((0..WIDTH).map(|it| (it as f32).sin()));
        let (mut spiked, mut other) = (small(), small());
        (spiked[7], other[7]) = (300.0, 0.0);
        let exact: f32 = spiked.iter().zip(&other).map(|(a, b)| a * b).sum();
        let [(a, one), (b, another)] = [spiked, other].map(|mut row| {
            let mut bytes = [0; WIDTH];
            (dispatch!(Level::new(), simd => quantise(simd, &mut row, &mut bytes)), bytes)
        });
        let sum: i32 = one.iter().zip(another).map(|(a, b)| i32::from(*a) * i32::from(b)).sum();
        assert!((sum as f32 * a * b / exact - 1.0).abs() < 0.05, "{exact}");
    }
}
