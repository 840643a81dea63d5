//! The `ranking` suite: nDCG@10 through `search_notes`, with yes-or-no relevance.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::client::Client;
use crate::servers;

const DEPTH: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with `notes/`, `queries.tsv` (id, question) and `relevant.tsv` (id, path of a note that answers it)
    dir: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let mut relevant: HashMap<String, HashSet<String>> = HashMap::new();
    for (id, path) in pairs(args.dir.join("relevant.tsv"))? {
        relevant.entry(id).or_default().insert(path);
    }
    let home = servers::scratch_folder()?;
    let mut command = servers::ringfence(home.path());
    command.arg("notes").arg(args.dir.canonicalize()?.join("notes"));
    let mut client = Client::connect(command)?;

    let gain = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let mut scores = Vec::new();
    for (id, question) in pairs(args.dir.join("queries.tsv"))? {
        let Some(wanted) = relevant.get(&id) else { continue };
        let answer = client.call("search_notes", json!({"query": question, "limit": DEPTH}))?;
        let hits = answer.result["structuredContent"]["hits"]
            .as_array()
            .context("the answer has no list of hits")?;
        let right = hits
            .iter()
            .enumerate()
            .filter(|(_, hit)| hit["path"].as_str().is_some_and(|path| wanted.contains(path)));
        let ideal: f64 = (0..wanted.len().min(DEPTH)).map(gain).sum();
        scores.push(right.map(|(rank, _)| gain(rank)).sum::<f64>() / ideal);
    }
    ensure!(!scores.is_empty(), "no question in queries.tsv has a line in relevant.tsv");
    println!(
        "nDCG@{DEPTH} over {} questions: {:.4}",
        scores.len(),
        scores.iter().sum::<f64>() / scores.len() as f64
    );
    Ok(())
}

fn pairs(file: PathBuf) -> Result<Vec<(String, String)>> {
    let text =
        fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    lines
        .map(|line| {
            let (id, rest) = line
                .split_once('\t')
                .with_context(|| format!("{} has no tab in: {line}", file.display()))?;
            Ok((id.to_owned(), rest.to_owned()))
        })
        .collect()
}
