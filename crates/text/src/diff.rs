//! What differs between two texts.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

const CONTEXT: usize = 3;
/// After this long a comparison settles for a coarser answer that is still right.
const PATIENCE: Duration = Duration::from_millis(200);

/// A range of the old side, and the range of the new side that takes its place.
pub(crate) type Change = (Range<usize>, Range<usize>);

/// Unified hunks, from the `@@` line on, with LF line ends. Empty when the texts are equal.
pub fn diff(old: &str, new: &str) -> String {
    let (old_core, new_core) = differing(old, new);
    let start = old[..old_core.start].rfind('\n').map_or(0, |feed| feed + 1);
    let rest = old[old_core.end..].split_inclusive('\n').next().map_or(0, str::len);
    let mut before: Vec<_> = old[..start].split_inclusive('\n').rev().take(CONTEXT).collect();
    before.reverse();
    let after = old[old_core.end + rest..].split_inclusive('\n').take(CONTEXT);
    let skipped = memchr::memchr_iter(b'\n', &old.as_bytes()[..start]).count() - before.len();

    let old = lines(&old[start..old_core.end + rest]);
    let new = lines(&new[start..new_core.end + rest]);
    let shift = |range: Range<usize>| range.start + before.len()..range.end + before.len();
    let changes: Vec<_> =
        changed_lines(&old, &new).into_iter().map(|(old, new)| (shift(old), shift(new))).collect();
    let old: Vec<_> = before.iter().copied().chain(old).chain(after).collect();
    let new = [before, new].concat();

    let mut out = String::new();
    for hunk in changes.chunk_by(|(one, _), (next, _)| next.start - one.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (lead, trail) = (first.0.start.min(CONTEXT), (old.len() - last.0.end).min(CONTEXT));
        let header = |from: usize, to: usize| match to + trail - (from - lead) {
            0 => format!("{},0", skipped + from),
            count => format!("{},{count}", skipped + from - lead + 1),
        };
        let (from, to) = (header(first.0.start, last.0.end), header(first.1.start, last.1.end));
        out += &format!("@@ -{from} +{to} @@\n");
        let mut shown = first.0.start - lead;
        for (removed, added) in hunk {
            show(' ', &old[shown..removed.start], &mut out);
            show('-', &old[removed.clone()], &mut out);
            show('+', &new[added.clone()], &mut out);
            shown = removed.end;
        }
        show(' ', &old[shown..shown + trail], &mut out);
    }
    out
}

fn show(sign: char, lines: &[&str], out: &mut String) {
    for line in lines {
        out.push(sign);
        match line.strip_suffix('\n') {
            Some(line) => out.extend([line.strip_suffix('\r').unwrap_or(line), "\n"]),
            None => out.extend([line, "\n\\ No newline at end of file\n"]),
        }
    }
}

/// Each with its line end.
pub(crate) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

pub(crate) fn changed_lines(old: &[&str], new: &[&str]) -> Vec<Change> {
    let deadline = Some(Instant::now() + PATIENCE);
    let mut changes: Vec<Change> = Vec::new();
    let (mut in_old, mut in_new) = (0, 0);
    for op in similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline) {
        let (tag, removed, added) = op.as_tag_tuple();
        let change = (in_old..in_old + removed.len(), in_new..in_new + added.len());
        (in_old, in_new) = (change.0.end, change.1.end);
        if tag != DiffTag::Equal {
            changes.push(change);
        }
    }
    changes
}

/// The bytes that are left of each text without their common start and end.
pub(crate) fn differing(old: &str, new: &str) -> Change {
    // Whole blocks compare far faster than single bytes.
    const BLOCK: usize = 256;
    fn same<T: PartialEq>(one: impl Iterator<Item = T>, other: impl Iterator<Item = T>) -> usize {
        one.zip(other).take_while(|(one, other)| one == other).count()
    }
    let (a, b) = (old.as_bytes(), new.as_bytes());
    let start = BLOCK * same(a.chunks_exact(BLOCK), b.chunks_exact(BLOCK));
    let start = old.floor_char_boundary(start + same(a[start..].iter(), b[start..].iter()));
    let (a, b) = (&a[start..], &b[start..]);
    let tail = BLOCK * same(a.rchunks_exact(BLOCK), b.rchunks_exact(BLOCK));
    let tail = tail + same(a[..a.len() - tail].iter().rev(), b[..b.len() - tail].iter().rev());
    let tail = old.len() - old.ceil_char_boundary(old.len() - tail);
    (start..old.len() - tail, start..new.len() - tail)
}
