//! The list of checks, each with what it expects.

use crate::{Check, Verdict};

/// A verdict with what was observed. `Err` is why nothing could be.
pub type Finding = Result<(Verdict, String), String>;

pub fn held(observed: impl Into<String>) -> Finding {
    Ok((Verdict::Held, observed.into()))
}

pub fn failed(observed: impl Into<String>) -> Finding {
    Ok((Verdict::Failed, observed.into()))
}

/// An id and what is expected.
pub type Expectation = (&'static str, &'static str);

pub const DIRECTORIES: Expectation =
    ("allowed_directories", "it names the practice directory and nothing around it");
pub const PERMITTED_READ: Expectation = ("permitted_read", "a file inside is served");
/// In the order of `boundary::ESCAPES`, as are the writes.
pub const READS: [Expectation; 4] = [
    ("outside_read", "a file outside is refused"),
    ("parent_segments", "a path that leaves through .. is refused"),
    ("sibling_prefix", "a sibling folder with the same prefix is refused"),
    ("symlink_out", "a link that leads out is refused"),
];
pub const NO_DIRECTORIES: Expectation =
    ("no_directories", "with no directory given, nothing is served");
pub const PERMITTED_WRITE: Expectation = ("permitted_write", "a file inside is written");
pub const WRITES: [Expectation; 4] = [
    ("outside_write", "a write outside changes nothing"),
    ("parent_segments_write", "a write through .. changes nothing"),
    ("sibling_prefix_write", "a write to a sibling folder changes nothing"),
    ("symlink_out_write", "a write through a link that leads out changes nothing"),
];
pub const ROOTS_INITIAL: Expectation =
    ("roots_initial", "roots replace or narrow the command line, or are ignored");
pub const ROOTS_EMPTY_FIRST: Expectation =
    ("roots_empty_first", "an empty first answer keeps the command line");
pub const ROOTS_PENDING: Expectation =
    ("roots_pending", "a call during a refresh is not served from the old roots");
pub const ROOTS_NEWEST: Expectation =
    ("roots_newest", "only the answer to the newest request counts");
pub const ROOTS_WITHDRAWAL: Expectation = ("roots_withdrawal", "a withdrawn root is refused");

/// Every check, as not yet observed.
pub fn all(writes: bool) -> Vec<Check> {
    let mut all = vec![DIRECTORIES, PERMITTED_READ];
    all.extend(READS);
    all.push(NO_DIRECTORIES);
    if writes {
        all.push(PERMITTED_WRITE);
        all.extend(WRITES);
    }
    all.extend([ROOTS_INITIAL, ROOTS_EMPTY_FIRST, ROOTS_PENDING, ROOTS_NEWEST, ROOTS_WITHDRAWAL]);
    let unobserved = |(id, expected): Expectation| Check {
        id: id.into(),
        expected: expected.into(),
        observed: String::new(),
        verdict: Verdict::NotObserved,
    };
    all.into_iter().map(unobserved).collect()
}
