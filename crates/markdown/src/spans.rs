//! Looking up an offset among things that are sorted by where they start.

use std::ops::Range;

/// The last item that starts at or before `at`, if it reaches past `at`.
pub fn covering<T>(items: &[T], span: impl Fn(&T) -> &Range<usize>, at: usize) -> Option<&T> {
    let started = &items[..items.partition_point(|item| span(item).start <= at)];
    started.last().filter(|item| at < span(item).end)
}
