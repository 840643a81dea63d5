//! The `ranking` suite: nDCG@10 through `search_notes`, with yes-or-no relevance, beside plain BM25.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::baseline::Baseline;
use crate::client::Client;
use crate::corpus::Corpus;
use crate::measure::run_to_end;
use crate::servers;

const DEPTH: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with `notes/`, `queries.tsv` (id, question) and `relevant.tsv` (id, path of a note that answers it)
    dir: PathBuf,
    /// Also ask the questions of these folders, which are translations of that one
    #[arg(long, num_args = 1..)]
    questions: Vec<PathBuf>,
    /// Leave out the model
    #[arg(long)]
    no_meaning: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let (vault, home) = (args.dir.canonicalize()?.join("notes"), servers::scratch_folder()?);
    let corpus = Corpus::read(&vault)?;
    let baseline = Baseline::new(corpus.notes.iter().map(|(_, text)| &**text));
    let mut commands = vec![servers::ringfence(home.path())];
    if !args.no_meaning {
        run_to_end(servers::with_model(home.path())?.arg("index").arg(&vault))?;
        commands.push(servers::with_model(home.path())?);
    }
    commands.iter_mut().for_each(|command| _ = command.arg("notes").arg(&vault));
    let mut clients = commands.into_iter().map(Client::connect).collect::<Result<Vec<_>>>()?;

    println!("| Questions | Plain BM25 | By words | With the model |\n|---|---:|---:|---:|");
    for dir in [&args.dir].into_iter().chain(&args.questions) {
        let plain = score(dir, |question| {
            Ok(baseline.rank(question).into_iter().map(|it| corpus.notes[it].0.clone()).collect())
        })?;
        print!("| {} | {plain:.3} |", dir.file_name().unwrap_or_default().display());
        for client in &mut clients {
            print!(" {:.3} |", score(dir, |question| search(client, question))?);
        }
        println!();
    }
    Ok(())
}

fn search(client: &mut Client, question: &str) -> Result<Vec<String>> {
    let answer = client.call("search_notes", json!({"query": question, "limit": DEPTH}))?.result;
    let hits = answer["structuredContent"]["hits"].as_array().context("no list of hits")?;
    Ok(hits.iter().filter_map(|hit| hit["path"].as_str().map(String::from)).collect())
}

/// The mean over a collection's questions. `rank` gives paths, best first.
fn score(dir: &Path, mut rank: impl FnMut(&str) -> Result<Vec<String>>) -> Result<f64> {
    let mut relevant: HashMap<String, HashSet<String>> = HashMap::new();
    for (id, path) in pairs(dir.join("relevant.tsv"))? {
        relevant.entry(id).or_default().insert(path);
    }
    let gain = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let mut scores = Vec::new();
    for (id, question) in pairs(dir.join("queries.tsv"))? {
        let Some(wanted) = relevant.get(&id) else { continue };
        let right = rank(&question)?.into_iter().zip(0..DEPTH).filter(|it| wanted.contains(&it.0));
        let ideal: f64 = (0..wanted.len().min(DEPTH)).map(gain).sum();
        scores.push(right.map(|(_, rank)| gain(rank)).sum::<f64>() / ideal);
    }
    ensure!(!scores.is_empty(), "no question in queries.tsv has a line in relevant.tsv");
    Ok(scores.iter().sum::<f64>() / scores.len() as f64)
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
