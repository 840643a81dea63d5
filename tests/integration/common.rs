//! The one helper through which tests drive the real binary: a sandbox to run it in, and a client to talk to it.

mod changes;
mod client;
pub mod documents;
mod hub;
mod practice;
mod sandbox;

use std::time::{Duration, Instant};

pub use changes::{append, assert_mentions, edit, put, replace, set_property, slow_edit, transfer};
pub use client::{Client, Era, ToolResult};
pub use hub::Hub;
pub use practice::practice_server;
pub use sandbox::{Finished, Sandbox};
use serde_json::Value;

/// Long enough for a busy machine. It only keeps a broken build from hanging the tests.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// The string under `key` in each object of an array.
#[track_caller]
pub fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a str> {
    let rows = rows.as_array().unwrap_or_else(|| panic!("not an array: {rows}"));
    rows.iter()
        .map(|row| row[key].as_str().unwrap_or_else(|| panic!("no `{key}` in {row}")))
        .collect()
}

/// Polls until `condition` holds.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// For what follows from a change on disk: on Linux the very next call sees it, and elsewhere events take a moment.
#[track_caller]
pub fn soon(what: &str, mut condition: impl FnMut() -> bool) {
    if cfg!(target_os = "linux") {
        assert!(condition(), "expected at once that {what}");
    } else {
        eventually(what, condition);
    }
}
