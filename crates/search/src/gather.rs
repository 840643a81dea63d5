//! Gathering postings in flat arrays, with no allocation for each word.

use std::ops::Range;

use foldhash::HashMap;

/// Numbers distinct strings from 0.
#[derive(Default)]
pub(crate) struct Interner {
    /// Most words fit in the key itself, so a look-up follows no pointer.
    short: HashMap<[u64; 2], u32>,
    long: HashMap<Box<str>, u32>,
    pub strings: Strings,
}

impl Interner {
    /// ASCII letters count as lower case.
    pub fn id(&mut self, text: &str) -> u32 {
        let strings = &mut self.strings;
        let add = || strings.push(&text.to_ascii_lowercase());
        if let Some(key) = short_key(text.as_bytes()) {
            return *self.short.entry(key).or_insert_with(add);
        }
        match self.long.get(text) {
            Some(id) => *id,
            None => *self.long.entry(text.to_ascii_lowercase().into()).or_insert_with(add),
        }
    }
}

/// Up to 15 bytes in lower case, and their count. Loads that overlap are quicker than a copy.
fn short_key(bytes: &[u8]) -> Option<[u64; 2]> {
    let len = bytes.len();
    let [low, high] = if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        let overlap = 8 * 16_u32.checked_sub(len as u32).filter(|shared| *shared > 0)?;
        [u64::from_le_bytes(*first), u64::from_le_bytes(*last).unbounded_shr(overlap)]
    } else if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        [u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into()]
    } else {
        [bytes.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)), 0]
    };
    let lower =
        |word: u64| u64::from_le_bytes(word.to_le_bytes().map(|it| it.to_ascii_lowercase()));
    Some([lower(low), lower(high) | (len as u64) << 56])
}

/// A list of strings in one buffer.
#[derive(Default)]
pub(crate) struct Strings {
    text: String,
    ends: Vec<u32>,
}

impl Strings {
    pub fn push(&mut self, text: &str) -> u32 {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
        self.ends.len() as u32 - 1
    }

    pub fn get(&self, id: u32) -> &str {
        &self.text[span(&self.ends, id as usize)]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len() as u32).map(|id| self.get(id))
    }

    /// The distinct strings in order, and for each id the place of its string among them.
    pub fn sorted(&self) -> (Vec<&str>, Vec<u32>) {
        let head = |text: &str| {
            text.bytes().chain([0; 8]).take(8).fold(0, |head, byte| head << 8 | u64::from(byte))
        };
        let mut order: Vec<_> = self.iter().map(head).zip(0..).collect();
        order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| self.get(a.1).cmp(self.get(b.1))));
        let (mut distinct, mut places) = (Vec::new(), vec![0; order.len()]);
        for (_, id) in order {
            if distinct.last() != Some(&self.get(id)) {
                distinct.push(self.get(id));
            }
            places[id as usize] = distinct.len() as u32 - 1;
        }
        (distinct, places)
    }
}

/// Values by the term that they belong to, each group in the order in which they came.
pub(crate) struct Groups<T> {
    values: Vec<T>,
    ends: Vec<u32>,
}

impl<T: Copy + Default> Groups<T> {
    /// A counting sort, so `pairs` is run twice.
    pub fn new<I: Iterator<Item = (u32, T)>>(terms: usize, pairs: impl Fn() -> I) -> Self {
        let mut ends = vec![0; terms];
        pairs().for_each(|(term, _)| ends[term as usize] += 1);
        let total = ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        let mut values = vec![T::default(); total as usize];
        pairs().for_each(|(term, value)| {
            values[ends[term as usize] as usize] = value;
            ends[term as usize] += 1;
        });
        Self { values, ends }
    }

    pub fn get(&self, term: usize) -> &[T] {
        &self.values[span(&self.ends, term)]
    }
}

fn span(ends: &[u32], index: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[index] as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_of_any_length_differ_in_any_byte_but_not_in_case() {
        let (mut interner, mut ids) = (Interner::default(), Vec::new());
        for len in 1..20 {
            for at in 0..=len {
                let word = String::from_iter((0..len).map(|it| if it == at { 'b' } else { 'a' }));
                ids.push(interner.id(&word));
                assert_eq!(ids.last(), Some(&interner.id(&word.to_uppercase())), "{word}");
            }
        }
        assert!(ids.iter().copied().eq(0..ids.len() as u32));
    }
}
