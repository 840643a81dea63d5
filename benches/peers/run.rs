//! The `run` suite: what `ringfence run` adds to a server's start and to a call.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::client::{Client, Link};
use crate::measure::{milliseconds, quantile};
use crate::servers;

const CALLS_PER_START: usize = 200;
const WAYS: [(&str, &[&str]); 3] = [
    ("Bare", &[]),
    ("`run`", &["run", "--read"]),
    ("`run --follow-roots`", &["run", "--follow-roots", "--read"]),
];

#[derive(clap::Args)]
pub struct Args {
    /// How often to start the server in each way
    #[arg(long, default_value_t = 40)]
    starts: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let (home, root) = (servers::scratch_folder()?, servers::scratch_folder()?);
    let file = root.path().join("small.txt");
    std::fs::write(&file, "proof")?;
    let mut samples = WAYS.map(|_| [Vec::new(), Vec::new()]);
    // The ways take turns, so that a busy moment falls on all of them.
    for _ in 0..args.starts {
        for ((_, front), [starts, calls]) in WAYS.iter().zip(&mut samples) {
            let mut command = servers::ringfence(home.path());
            if !front.is_empty() {
                command.args(*front).arg(root.path()).args(["--", env!("CARGO_BIN_EXE_ringfence")]);
            }
            command.args(["files", "--read-only"]).arg(root.path());
            let start = Instant::now();
            let mut client = Client::connect_by(command, Link { roots: true, ..Link::default() })?;
            starts.push(milliseconds(start.elapsed()));
            for _ in 0..CALLS_PER_START {
                let answer = client.call("read_text_file", json!({"path": file}))?;
                ensure!(answer.result["content"][0]["text"] == "proof", "{}", answer.result);
                calls.push(milliseconds(answer.took));
            }
        }
    }
    println!("| Median, ms | Start | Added | Call | Added |\n|---|---:|---:|---:|---:|");
    for ((name, _), way) in WAYS.iter().zip(&samples) {
        print!("| {name} |");
        for (times, bare) in way.iter().zip(&samples[0]) {
            let (time, bare) =
                quantile(times, 0.5).zip(quantile(bare, 0.5)).context("no starts")?;
            print!(" {time:.3} | {:.3} |", time - bare);
        }
        println!();
    }
    Ok(())
}
