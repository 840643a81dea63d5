//! Measures Ringfence and its peers in one run: `cargo bench --bench peers -- SUITE ARGS`.
//! `benches/peers/install.sh` installs the peers. A suite is a module with `Args` and `run`.
#![allow(clippy::disallowed_methods)]

mod baseline;
mod client;
mod corpus;
mod embedding;
mod files;
mod generate;
mod http;
mod load;
mod measure;
mod notes;
mod questions;
mod ranking;
mod run;
mod servers;
mod table;
mod wide;
mod wide_input;
mod workload;
mod writes;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo bench --bench peers --")]
enum Suite {
    /// Start-up, search time and memory of the notes server
    Notes(notes::Args),
    /// Making vectors, beside PyTorch and ONNX Runtime
    Embedding(embedding::Args),
    /// Reads, listings, searches, a write and memory of the files server
    Files(files::Args),
    /// Many clients searching one notes server over HTTP
    Http(load::Args),
    /// Only write the generated vault, to profile on it
    Generate { dir: std::path::PathBuf, notes: usize },
    /// find_text beside ripgrep, and tasks and backlinks beside TurboVault
    Questions(questions::Args),
    /// nDCG@10 of search_notes on test collections, beside plain BM25
    Ranking(ranking::Args),
    /// What `ringfence run` adds to a start and to a call
    Run(run::Args),
    /// Every tool, resource and command, on an input and on one ten times larger
    Wide(wide::Args),
    /// A small edit beside a bare durable replace, as the vault and the history grow
    Writes(writes::Args),
}

fn main() -> anyhow::Result<()> {
    // `cargo bench` passes this flag and `cargo test` does not.
    let (flag, args): (Vec<_>, Vec<_>) = std::env::args_os().partition(|arg| arg == "--bench");
    if flag.is_empty() {
        return Ok(());
    }
    match Suite::parse_from(args) {
        Suite::Notes(args) => notes::run(&args),
        Suite::Embedding(args) => embedding::run(&args),
        Suite::Files(args) => files::run(&args),
        Suite::Http(args) => load::run(&args),
        Suite::Generate { dir, notes } => generate::vault(&dir, notes),
        Suite::Questions(args) => questions::run(&args),
        Suite::Ranking(args) => ranking::run(&args),
        Suite::Run(args) => run::run(&args),
        Suite::Wide(args) => wide::run(&args),
        Suite::Writes(args) => writes::run(&args),
    }
}
