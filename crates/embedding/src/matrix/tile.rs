//! The innermost loop, once for each kind of processor. All give the same whole numbers.

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use fearless_simd::{Level, prelude::*};

/// With [`COLUMNS`], as many sums as AVX-512's registers hold.
pub const ROWS: usize = 6;
pub const COLUMNS: usize = 64;
/// The instructions add up this many products into one sum.
pub const DEPTH: usize = 4;

/// For each column, the weights of [`DEPTH`] inputs. None is -128.
#[repr(align(64))]
pub struct Step([i8; COLUMNS * DEPTH]);

type States<'a> = [&'a [[i8; DEPTH]]; ROWS];
type Tile = [[i32; COLUMNS]; ROWS];

#[derive(Clone, Copy)]
pub enum Kernel {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    /// Only `available` makes it, on a processor that has the instruction.
    #[cfg(target_arch = "aarch64")]
    DotProduct(fearless_simd::Neon),
    Plain,
}

impl Kernel {
    pub fn best(level: Level) -> Self {
        Self::available(level).next().unwrap_or(Self::Plain)
    }

    fn available(level: Level) -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let special = [level.as_avx512().map(Self::Avx512), level.as_avx2().map(Self::Avx2)];
        #[cfg(target_arch = "aarch64")]
        let special = [level
            .as_neon()
            .filter(|_| std::arch::is_aarch64_feature_detected!("dotprod"))
            .map(Self::DotProduct)];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let special = [level].map(|_| None);
        special.into_iter().flatten().chain([Self::Plain])
    }

    /// What is added to each weight, for an instruction that takes one side without a sign.
    pub fn bias(self) -> i32 {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => 128,
            _ => 0,
        }
    }

    pub fn step(self, weights: &[u8; COLUMNS * DEPTH]) -> Step {
        Step(weights.map(|weight| weight.wrapping_add(self.bias() as u8).cast_signed()))
    }

    pub fn multiply(self, states: States, steps: &[Step], tile: &mut Tile) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(token) => with_avx512(token, states, steps, tile),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(token) => with_avx2(token, states, steps, tile),
            #[cfg(target_arch = "aarch64")]
            #[allow(unsafe_code)]
            // SAFETY: the processor has the instruction, or this kernel would not have been made.
            Self::DotProduct(token) => unsafe { with_dot_product(token, states, steps, tile) },
            Self::Plain => plainly(states, steps, tile),
        }
    }
}

/// Cutting them to length lets the loops go without bounds checks.
#[inline(always)]
fn cut(mut states: States, len: usize) -> States {
    for state in &mut states {
        *state = &state[..len];
    }
    states
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn packed(bytes: [i8; DEPTH]) -> i32 {
    i32::from_ne_bytes(bytes.map(i8::cast_unsigned))
}

fn plainly(states: States, steps: &[Step], tile: &mut Tile) {
    for (sums, state) in tile.iter_mut().zip(cut(states, steps.len())) {
        sums.fill(0);
        for (Step(weights), inputs) in steps.iter().zip(state) {
            for (sum, weights) in sums.iter_mut().zip(weights.as_chunks::<DEPTH>().0) {
                let products = weights.iter().zip(inputs);
                *sum += products.map(|(a, b)| i32::from(*a) * i32::from(*b)).sum::<i32>();
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    fn with_avx512(token: Avx512, states: States, steps: &[Step], tile: &mut Tile) {
        let (states, mut sums) = (cut(states, steps.len()), [[_mm512_setzero_si512(); 4]; ROWS]);
        for (at, Step(weights)) in steps.iter().enumerate() {
            for (sums, state) in sums.iter_mut().zip(states) {
                let inputs = _mm512_set1_epi32(packed(state[at]));
                for (sum, weights) in sums.iter_mut().zip(weights.as_chunks().0) {
                    let weights = fearless_simd::i8x64::load_array_ref(token, weights);
                    *sum = _mm512_dpbusd_epi32(*sum, weights.into(), inputs);
                }
            }
        }
        for (sums, row) in sums.into_iter().zip(tile) {
            for (sum, out) in sums.into_iter().zip(row.as_chunks_mut().0) {
                *out = *fearless_simd::i32x16::simd_from(token, sum);
            }
        }
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    fn with_avx2(token: Avx2, states: States, steps: &[Step], tile: &mut Tile) {
        let (states, ones) = (cut(states, steps.len()), _mm256_set1_epi16(1));
        for part in 0..COLUMNS / 8 {
            let mut sums = [_mm256_setzero_si256(); ROWS];
            for (at, Step(weights)) in steps.iter().enumerate() {
                let weights = &weights.as_chunks().0[part];
                let weights = fearless_simd::i8x32::load_array_ref(token, weights).into();
                // The signs move to the inputs. With a bias, two products could overflow 16 bits.
                let sizes = _mm256_abs_epi8(weights);
                for (sum, state) in sums.iter_mut().zip(states) {
                    let inputs = _mm256_sign_epi8(_mm256_set1_epi32(packed(state[at])), weights);
                    let pairs = _mm256_maddubs_epi16(sizes, inputs);
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, ones));
                }
            }
            for (sum, row) in sums.into_iter().zip(&mut *tile) {
                row.as_chunks_mut().0[part] = *fearless_simd::i32x8::simd_from(token, sum);
            }
        }
    }
);

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon,dotprod")]
fn with_dot_product(token: fearless_simd::Neon, states: States, steps: &[Step], tile: &mut Tile) {
    let states = cut(states, steps.len());
    for part in 0..COLUMNS / 16 {
        let mut sums = [[vdupq_n_s32(0); 4]; ROWS];
        for (at, Step(weights)) in steps.iter().enumerate() {
            for (sums, state) in sums.iter_mut().zip(states) {
                let inputs = vdupq_n_s32(packed(state[at]));
                for (sum, weights) in sums.iter_mut().zip(&weights.as_chunks().0[4 * part..]) {
                    let weights: int8x16_t =
                        fearless_simd::i8x16::load_array_ref(token, weights).into();
                    #[allow(unsafe_code)]
                    // SAFETY: it touches only these registers. Stable Rust has no intrinsic for it.
                    unsafe {
                        std::arch::asm!(
                            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
                            inout(vreg) *sum, in(vreg) weights, in(vreg) inputs,
                            options(pure, nomem, nostack, preserves_flags),
                        );
                    }
                }
            }
        }
        for (sums, row) in sums.into_iter().zip(&mut *tile) {
            for (sum, out) in sums.into_iter().zip(&mut row.as_chunks_mut().0[4 * part..]) {
                *out = *fearless_simd::i32x4::simd_from(token, sum);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_of_this_processor_gives_the_exact_sums() {
        let mut random = fastrand::Rng::with_seed(15);
        // Half are extreme, where a kernel could overflow.
        let mut byte = || [127, -127, random.i8(-127..), random.i8(-127..)][random.usize(..4)];
        let weights = [(); 9].map(|()| [(); COLUMNS * DEPTH].map(|()| byte()));
        let states = [(); ROWS].map(|()| [(); 9].map(|()| [(); DEPTH].map(|()| byte())));
        for kernel in Kernel::available(Level::new()) {
            let steps = weights.map(|it| kernel.step(&it.map(i8::cast_unsigned)));
            let mut tile = [[1; COLUMNS]; ROWS];
            kernel.multiply(states.each_ref().map(|it| &it[..]), &steps, &mut tile);
            for (sums, state) in tile.iter().zip(&states) {
                for (column, sum) in sums.iter().enumerate() {
                    let own = weights.iter().flat_map(|step| &step[column * DEPTH..][..DEPTH]);
                    let products = own.zip(state.as_flattened()).map(|(weight, input)| {
                        (i32::from(*weight) + kernel.bias()) * i32::from(*input)
                    });
                    assert_eq!(*sum, products.sum::<i32>());
                }
            }
        }
    }
}
