//! Text to the model's tokens, by byte-pair encoding.
//!
//! The published tokenizer takes a second to load. Its list of merges is in the order of the tokens
//! that they make, so the vocabulary alone says the same, and that is ready as it is stored.

use std::collections::HashMap;

use regex::Regex;

use crate::error::{Error, unexpected};
use crate::shape::{FIRST_TOKEN, LAST_TOKEN, MAX_TOKENS};

/// Merging takes the square of a piece's length.
const MAX_PIECE_BYTES: usize = 2048;

pub struct Tokenizer {
    vocabulary: fst::Map<Vec<u8>>,
    /// No token spans two matches.
    pieces: Regex,
}

impl Tokenizer {
    /// From the published `tokenizer.json` to what [`Tokenizer::new`] takes.
    pub fn convert(json: &[u8]) -> Result<Vec<u8>, Error> {
        #[derive(serde::Deserialize)]
        struct Published {
            model: Pairs,
        }
        #[derive(serde::Deserialize)]
        struct Pairs {
            vocab: HashMap<String, u64>,
        }
        // The file spells a printable byte as itself, and numbers the others from U+0100.
        let (printable, others): (Vec<u8>, Vec<u8>) =
            (0..=u8::MAX).partition(|byte| matches!(byte, b'!'..=b'~' | 0xA1..=0xAC | 0xAE..));
        let mut bytes: HashMap<_, _> = ('\u{100}'..).zip(others).collect();
        bytes.extend(printable.into_iter().map(|byte| (char::from(byte), byte)));
        let token = |(spelt, id): (String, u64)| {
            Some((spelt.chars().map(|c| bytes.get(&c).copied()).collect::<Option<Vec<_>>>()?, id))
        };
        let published: Published = serde_json::from_slice(json).map_err(unexpected)?;
        let mut tokens = Vec::from_iter(published.model.vocab.into_iter().filter_map(token));
        tokens.sort_unstable();
        Ok(fst::Map::from_iter(tokens).map_err(unexpected)?.into_fst().into_inner())
    }

    pub fn new(vocabulary: Vec<u8>) -> Result<Self, Error> {
        let (lead, ending) = (r"[^\r\n\p{L}\p{N}]?", "(?i:'s|'t|'re|'ve|'m|'ll|'d)?");
        let (upper, lower) = (r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]");
        let word = format!("{lead}{upper}*{lower}+{ending}|{lead}{upper}+{lower}*{ending}");
        let others = r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+";
        let pieces = Regex::new(&format!("^(?:{word}|{others})")).map_err(unexpected)?;
        Ok(Self { vocabulary: fst::Map::new(vocabulary).map_err(|_| Error::Damaged)?, pieces })
    }

    /// At most [`MAX_TOKENS`], with the two that mark the ends. Text never stands for those.
    pub fn encode(&self, mut text: &str) -> Vec<u32> {
        let mut tokens = vec![FIRST_TOKEN];
        while tokens.len() < MAX_TOKENS
            && let Some(found) =
                self.pieces.find(&text[..text.floor_char_boundary(MAX_PIECE_BYTES)])
        {
            let mut piece = found.as_str();
            // The last of several spaces goes with the word after them.
            if piece.len() < text.len()
                && piece.chars().all(|c| c.is_whitespace() && c != '\r' && c != '\n')
                && let Some((last @ 1.., _)) = piece.char_indices().next_back()
            {
                piece = &piece[..last];
            }
            self.merge(piece.as_bytes(), &mut tokens);
            text = &text[piece.len()..];
        }
        tokens.truncate(MAX_TOKENS - 1);
        tokens.push(LAST_TOKEN);
        tokens
    }

    /// Joins the neighbours that make the earliest token, until none make any.
    fn merge(&self, piece: &[u8], tokens: &mut Vec<u32>) {
        let token = |bytes: &[u8]| self.vocabulary.get(bytes).map(|id| id as u32);
        if let Some(whole) = token(piece) {
            return tokens.push(whole);
        }
        // The vocabulary lacks a few bytes, which are passed over.
        let piece = Vec::from_iter(piece.iter().copied().filter(|it| token(&[*it]).is_some()));
        let mut cuts = Vec::from_iter(0..=piece.len());
        let joined = |cuts: &[usize], at: usize| token(&piece[cuts[at]..*cuts.get(at + 2)?]);
        let mut pairs = Vec::from_iter((0..piece.len()).map(|at| joined(&cuts, at)));
        while let Some((_, at)) =
            pairs.iter().zip(0..).filter_map(|(it, at)| Some(((*it)?, at))).min()
        {
            cuts.remove(at + 1);
            pairs.remove(at + 1);
            let before = usize::saturating_sub(at, 1);
            (pairs[before], pairs[at]) = (joined(&cuts, before), joined(&cuts, at));
        }
        tokens.extend(cuts.windows(2).filter_map(|cut| token(&piece[cut[0]..cut[1]])));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_earliest_merge_wins_and_a_space_goes_with_its_word() {
        let vocabulary = r#"{"a": 0, "b": 1, "c": 2, "Ġ": 3, "bc": 4, "ab": 5, "Ġa": 6, "ĠĠ": 7}"#;
        let json = format!(r#"{{"model": {{"vocab": {vocabulary}}}}}"#);
        let tokenizer = Tokenizer::new(Tokenizer::convert(json.as_bytes()).unwrap()).unwrap();
        for (text, expected) in [
            ("abc", &[0, 4][..]),
            ("ab   a", &[5, 7, 6]),
            ("a  ", &[0, 7]),
            ("aéb", &[5]),
            ("", &[]),
        ] {
            assert_eq!(tokenizer.encode(text), [&[FIRST_TOKEN], expected, &[LAST_TOKEN]].concat());
        }
        assert_eq!(tokenizer.encode(&"c".repeat(100_000)).len(), MAX_TOKENS);
    }
}
