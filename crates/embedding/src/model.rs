//! Our file of the model: the format, the vocabulary, the layers, each token's first state, and a
//! checksum of all that. The states are most of it, and stay on the disk.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};

use crate::encoder::{Encoder, State};
use crate::error::Error;
use crate::shape::{VOCABULARY, WIDTH};
use crate::tokens::Tokenizer;

/// What to call it.
pub const FILE: &str = "granite-embedding-97m-multilingual-r2.bin";
/// Its last byte rises when the layout changes.
pub(crate) const FORMAT: &[u8; 16] = b"ringfence model\x01";
const STATE_BYTES: usize = size_of::<f32>() + WIDTH;
const CHECKSUM_BYTES: u64 = 4;

pub struct Model {
    tokenizer: Tokenizer,
    encoder: Encoder,
    /// Read with `pread`, not mapped: a file cut short by another program must not crash us.
    file: File,
    states_start: u64,
}

/// Sums up what is read through it.
struct Summed<R>(R, crc32fast::Hasher);

impl<R: Read> Read for Summed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|len| self.1.update(&buffer[..*len]))
    }
}

impl Model {
    /// Takes a file that has not been read from.
    pub fn load(file: File) -> Result<Self, Error> {
        let end = file.metadata()?.len().saturating_sub(CHECKSUM_BYTES);
        let summed = Summed((&file).take(end), crc32fast::Hasher::new());
        let mut from = BufReader::with_capacity(128 << 10, summed);
        let (mut format, mut length, mut vocabulary) = ([0; FORMAT.len()], [0; 4], Vec::new());
        from.read_exact(&mut format)?;
        if format != *FORMAT {
            let is_ours = format.split_last().is_some_and(|(_, name)| FORMAT.starts_with(name));
            return Err(if is_ours { Error::OtherVersion } else { Error::Damaged });
        }
        from.read_exact(&mut length)?;
        (&mut from).take(u32::from_le_bytes(length).into()).read_to_end(&mut vocabulary)?;
        let encoder = Encoder::read(&mut from)?;
        let states = io::copy(&mut from, &mut io::sink())?;
        let (sum, mut stored) = (from.into_inner().1.finalize(), [0; CHECKSUM_BYTES as usize]);
        system::read_at(&file, &mut stored, end)?;
        if sum.to_le_bytes() != stored || states != (VOCABULARY * STATE_BYTES) as u64 {
            return Err(Error::Damaged);
        }
        let tokenizer = Tokenizer::new(vocabulary)?;
        Ok(Self { tokenizer, encoder, file, states_start: end - states })
    }

    /// The tokens of a text, as far as the model reads it.
    pub fn tokens(&self, text: &str) -> Vec<u32> {
        self.tokenizer.encode(text)
    }

    /// A vector of length one.
    pub fn embed(&self, text: &str) -> Result<[f32; WIDTH], Error> {
        let states = self.tokens(text).into_iter().map(|token| self.state(token));
        let last = self.encoder.encode(states.collect::<io::Result<_>>()?);
        let length = last.iter().map(|float| float * float).sum::<f32>().sqrt();
        length.is_normal().then(|| last.map(|float| float / length)).ok_or(Error::Damaged)
    }

    fn state(&self, token: u32) -> io::Result<State> {
        let mut stored = [0; STATE_BYTES];
        let at = self.states_start + u64::from(token) * STATE_BYTES as u64;
        system::read_at(&self.file, &mut stored, at)?;
        let [a, b, c, d, bytes @ ..] = stored;
        let step = f32::from_le_bytes([a, b, c, d]);
        Ok(bytes.map(|byte| f32::from(byte.cast_signed()) * step))
    }
}

pub(crate) fn write_state(state: &[f32], out: &mut impl Write) -> io::Result<()> {
    let largest = state.iter().fold(f32::MIN_POSITIVE, |largest, float| float.abs().max(largest));
    let step = largest / f32::from(i8::MAX);
    out.write_all(&step.to_le_bytes())?;
    out.write_all(&Vec::from_iter(state.iter().map(|float| (float / step).round() as i8 as u8)))
}
