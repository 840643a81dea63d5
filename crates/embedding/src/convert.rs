//! From the published files to ours, which is half their size and needs no work at a start.

use std::io::{self, Write};

use safetensors::{Dtype, SafeTensors};

use crate::error::{Error, unexpected};
use crate::matrix::{COLUMNS, Matrix, write_floats};
use crate::model::{FORMAT, write_state};
use crate::shape::{INNER_WIDTH, LAYERS, VOCABULARY, WIDTH};
use crate::tokens::Tokenizer;

/// The bytes that [`Model::load`](crate::Model::load) reads.
pub fn convert(weights: &[u8], tokenizer: &[u8]) -> Result<Vec<u8>, Error> {
    let tensors = SafeTensors::deserialize(weights).map_err(unexpected)?;
    let rows = |name: &str, count: usize, width: usize| {
        let tensor = tensors.tensor(&format!("{name}.weight")).map_err(unexpected)?;
        if tensor.dtype() != Dtype::BF16 || tensor.data().len() != 2 * count * width {
            return Err(unexpected(format_args!("{name} has another shape")));
        }
        let float = |half: &[u8; 2]| f32::from_bits(u32::from(u16::from_le_bytes(*half)) << 16);
        let row = move |row: &[u8]| Vec::from_iter(row.as_chunks().0.iter().map(float));
        Ok(tensor.data().chunks(2 * width).map(row))
    };
    let gains = |name: &str, out: &mut Vec<u8>| -> Result<(), Error> {
        Ok(rows(name, 1, WIDTH)?.try_for_each(|row| write_floats(&row, out))?)
    };

    let (mut out, vocabulary) = (FORMAT.to_vec(), Tokenizer::convert(tokenizer)?);
    out.write_all(&(vocabulary.len() as u32).to_le_bytes())?;
    out.write_all(&vocabulary)?;
    gains("embeddings.norm", &mut out)?;
    for layer in 0..LAYERS {
        let name = |part: &str| format!("layers.{layer}.{part}");
        if layer > 0 {
            gains(&name("attn_norm"), &mut out)?;
        }
        Matrix::write(rows(&name("attn.Wqkv"), 3 * WIDTH, WIDTH)?.collect(), &mut out)?;
        Matrix::write(rows(&name("attn.Wo"), WIDTH, WIDTH)?.collect(), &mut out)?;
        gains(&name("mlp_norm"), &mut out)?;
        let to_inner = Vec::from_iter(rows(&name("mlp.Wi"), 2 * INNER_WIDTH, WIDTH)?);
        let (inputs, gates) = to_inner.split_at(INNER_WIDTH);
        let panels = inputs.chunks(COLUMNS / 2).zip(gates.chunks(COLUMNS / 2));
        Matrix::write(panels.flat_map(|(one, other)| [one, other].concat()).collect(), &mut out)?;
        Matrix::write(rows(&name("mlp.Wo"), WIDTH, INNER_WIDTH)?.collect(), &mut out)?;
    }
    gains("final_norm", &mut out)?;
    let mut states = rows("embeddings.tok_embeddings", VOCABULARY, WIDTH)?;
    states.try_for_each(|state| -> io::Result<()> { write_state(&state, &mut out) })?;
    out.write_all(&crc32fast::hash(&out).to_le_bytes())?;
    Ok(out)
}
