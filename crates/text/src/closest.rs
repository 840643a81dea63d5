//! The lines most like a quotation that was not found, in one pass over the text.

use std::mem::replace;

use crate::clip;

/// How many lines of the quotation are looked for: one for each bit of a byte.
const PROBES: usize = u8::BITS as usize;
const CONTEXT: usize = 2;
const MAX_LINES: usize = 12;
const MAX_LINE_CHARS: usize = 400;

/// Numbered lines, around the first one that differs from `quoted`.
pub(crate) fn closest(text: &str, quoted: &str) -> Option<String> {
    let start = best_start(text, quoted)?;
    let agree = |(line, quoted): &(&str, &str)| line.trim() == quoted.trim();
    let same = text.lines().skip(start).zip(quoted.lines()).take_while(agree).count();
    let first = (start + same).saturating_sub(CONTEXT);
    let end = (start + quoted.lines().count() + CONTEXT).min(first + MAX_LINES);
    let lines = text.lines().zip(1..=end).skip(first);
    let lines = lines.map(|(line, number)| format!("{number}: {}", clip(line, MAX_LINE_CHARS)));
    Some(lines.collect::<Vec<_>>().join("\n"))
}

/// Each line votes for where the quotation starts, by the byte pairs it shares with a probe.
fn best_start(text: &str, quoted: &str) -> Option<usize> {
    let probes = quoted.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty());
    let probes: Vec<_> = probes.take(PROBES).collect();
    let mut holders = vec![0_u8; 1 << 16];
    for (bit, (_, probe)) in probes.iter().enumerate() {
        pairs(probe).for_each(|pair| holders[pair] |= 1 << bit);
    }
    let mut last_seen = vec![usize::MAX; 1 << 16];
    let mut votes = Vec::new();
    for (number, line) in text.lines().map(str::trim).enumerate() {
        votes.push(0.0_f32);
        let mut shared = [0_usize; PROBES];
        let distinct = pairs(line).filter(|&pair| replace(&mut last_seen[pair], number) != number);
        for held in distinct.map(|pair| holders[pair]).filter(|&held| held != 0) {
            for (bit, count) in shared.iter_mut().enumerate() {
                *count += usize::from(held >> bit & 1);
            }
        }
        for (&(offset, probe), shared) in probes.iter().zip(shared) {
            // Pairs ignore order, so a common start tells apart lines such as numbered ones.
            let common = probe.bytes().zip(line.bytes()).take_while(|(a, b)| a == b).count();
            let likeness = (shared + common) as f32 / (probe.len() + line.len()) as f32;
            if let Some(start) = number.checked_sub(offset) {
                votes[start] += likeness * likeness;
            }
        }
    }
    // Reversed, so that the first of equals wins.
    let best = votes.iter().enumerate().rev().max_by(|one, other| one.1.total_cmp(other.1));
    best.filter(|(_, votes)| **votes > 0.0).map(|(start, _)| start)
}

/// Each byte with the one before it, whatever their case.
fn pairs(line: &str) -> impl Iterator<Item = usize> {
    line.bytes().scan(usize::from(b' '), |pair, byte| {
        *pair = (*pair << 8 | usize::from(byte.to_ascii_lowercase())) & 0xFFFF;
        Some(*pair)
    })
}
