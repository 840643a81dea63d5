//! A passage's meaning in a quarter of the room, and how alike two are.

use fearless_simd::{Level, dispatch};

use crate::lanes::quantise;
use crate::shape::WIDTH;

#[derive(Clone, PartialEq, Debug)]
pub struct Vector {
    bytes: [i8; WIDTH],
    /// What gives the bytes the length one.
    scale: f32,
}

impl Vector {
    pub fn new(mut floats: [f32; WIDTH]) -> Self {
        let mut bytes = [0; WIDTH];
        dispatch!(Level::new(), simd => quantise(simd, &mut floats, &mut bytes));
        Self::of_bytes(bytes)
    }

    /// Takes what [`Vector::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8; WIDTH]) -> Self {
        Self::of_bytes(bytes.map(u8::cast_signed))
    }

    pub fn to_bytes(&self) -> [u8; WIDTH] {
        self.bytes.map(i8::cast_unsigned)
    }

    fn of_bytes(bytes: [i8; WIDTH]) -> Self {
        Self { bytes, scale: 1.0 / (dot(&bytes, &bytes).max(1) as f32).sqrt() }
    }

    /// The direction of their sum.
    pub fn blend<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = [0.0; WIDTH];
        for vector in parts {
            for (float, byte) in sum.iter_mut().zip(vector.bytes) {
                *float += f32::from(byte) * vector.scale;
            }
        }
        let largest = sum.iter().fold(f32::MIN_POSITIVE, |largest, it: &f32| it.abs().max(largest));
        Self::of_bytes(sum.map(|float| (float / largest * f32::from(i8::MAX)).round() as i8))
    }

    /// The place of the one that is most alike, and the cosine between the two.
    pub fn nearest(&self, others: &[Self]) -> Option<(usize, f32)> {
        dispatch!(Level::new(), _ => {
            let mut best = None;
            for (place, other) in others.iter().enumerate() {
                let cosine = dot(&self.bytes, &other.bytes) as f32 * self.scale * other.scale;
                if best.is_none_or(|(_, highest)| cosine > highest) {
                    best = Some((place, cosine));
                }
            }
            best
        })
    }
}

#[inline(always)]
fn dot(one: &[i8; WIDTH], other: &[i8; WIDTH]) -> i32 {
    let mut sum = 0;
    for (a, b) in one.iter().zip(other) {
        sum += i32::from(*a) * i32::from(*b);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_the_cosine() {
        let wave = |speed: f32| std::array::from_fn(|at| (at as f32 * speed).sin() + 0.5);
        let (one, other) = (wave(0.3), wave(0.305));
        let sum =
            |a: &[f32; WIDTH], b: &[f32; WIDTH]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let exact: f32 = sum(&one, &other) / f32::sqrt(sum(&one, &one) * sum(&other, &other));
        let stored = [wave(2.0), other].map(|it| Vector::from_bytes(&Vector::new(it).to_bytes()));
        let (place, cosine) = Vector::new(one).nearest(&stored).unwrap();
        assert!(place == 1 && (cosine - exact).abs() < 0.005, "{cosine} for {exact}");
    }
}
