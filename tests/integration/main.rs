//! Every test that drives the real binary. They are one program, since each would be linked apart.
#![allow(clippy::disallowed_methods, clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, unused_imports, reason = "some tests need Linux")
)]

mod arguments;
mod batches;
mod common;
mod compat;
mod encodings;
mod faults;
mod files;
mod history;
mod http;
mod limits;
mod manual;
mod model;
mod notes;
mod ordinary;
mod probe;
mod protocol;
mod released;
mod rule_saves;
mod rules;
mod run;
mod setup;
mod stress;
mod structure;
mod vaults;
mod with_the_model;
