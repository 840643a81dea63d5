//! The `notes` suite: cold start, restart, search and memory, beside qmd's keyword search.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use crate::client::Client;
use crate::corpus::Corpus;
use crate::measure::{milliseconds, peak_megabytes, quantile, run_to_end};
use crate::table::{self, Figures};
use crate::{generate, servers};

const RESTARTS: usize = 7;
const EDITS: usize = 31;
const ROWS: [&str; 8] = [
    "Cold start to first hit (ms)",
    "Restart to tools/list, median (ms)",
    "Restart to first hit, median (ms)",
    "Search, median (ms)",
    "Search, 95th percentile (ms)",
    "Peak memory in the cold start (MB)",
    "Peak memory while serving (MB)",
    "One edit_note, median (ms)",
];

#[derive(clap::Args)]
pub struct Args {
    /// A folder of notes. Without it, a vault is generated
    dir: Option<PathBuf>,
    /// How many notes to generate; 6,000 make 32 MB
    #[arg(long, default_value_t = 6000, conflicts_with = "dir")]
    notes: usize,
    /// How many different searches to time
    #[arg(long, default_value_t = 500)]
    queries: usize,
    /// Search by meaning too. The cold start then includes `ringfence index`
    #[arg(long)]
    meaning: bool,
    /// Measure Ringfence alone
    #[arg(long)]
    no_peers: bool,
}

#[derive(Clone, Copy, Debug)]
enum Server {
    Ringfence,
    WithModel,
    Qmd,
}

impl Server {
    /// Runs the indexing command of a server that has one, and gives its peak memory.
    fn index(self, home: &Path, vault: &Path) -> Result<Option<f64>> {
        match self {
            Self::Ringfence => Ok(None),
            Self::WithModel => run_to_end(servers::with_model(home)?.arg("index").arg(vault)),
            Self::Qmd => run_to_end(
                servers::qmd(home)?.args(["collection", "add"]).arg(vault).args(["--name", "v"]),
            ),
        }
    }

    fn start(self, home: &Path, vault: &Path) -> Result<Client> {
        let mut command = match self {
            Self::Ringfence => servers::ringfence(home),
            Self::WithModel => servers::with_model(home)?,
            Self::Qmd => servers::qmd(home)?,
        };
        match self {
            Self::Ringfence | Self::WithModel => command.arg("notes").arg(vault),
            Self::Qmd => command.arg("mcp"),
        };
        Client::connect(command)
    }

    /// How long a search took, and whether it found anything.
    fn search(self, client: &mut Client, query: &str) -> Result<(Duration, bool)> {
        let (tool, arguments, list) = match self {
            Self::Ringfence | Self::WithModel => {
                ("search_notes", json!({"query": query, "limit": 10}), "hits")
            }
            Self::Qmd => (
                "query",
                json!({"searches": [{"type": "lex", "query": query}], "rerank": false, "limit": 10}),
                "results",
            ),
        };
        let answer = client.call(tool, arguments)?;
        let hits = answer.result["structuredContent"][list]
            .as_array()
            .context("the answer has no list of hits")?;
        let meaning = &answer.result["structuredContent"]["meaning"];
        ensure!(!matches!(self, Self::WithModel) || *meaning == 1.0, "meaning is {meaning}");
        Ok((answer.took, !hits.is_empty()))
    }

    fn start_to_first_hit(self, home: &Path, vault: &Path, queries: &[String]) -> Result<Client> {
        let mut client = self.start(home, vault)?;
        for query in queries {
            if self.search(&mut client, query)?.1 {
                return Ok(client);
            }
        }
        bail!("no query found a note")
    }

    /// The figures for `ROWS`, but for the edit.
    fn measure(self, home: &Path, vault: &Path, queries: &[String]) -> Result<Figures> {
        let start = Instant::now();
        let indexer_memory = self.index(home, vault)?;
        let mut client = self.start_to_first_hit(home, vault, queries)?;
        let cold = milliseconds(start.elapsed());
        let cold_memory =
            indexer_memory.into_iter().chain(peak_megabytes(client.pid())).reduce(f64::max);

        let (mut listings, mut restarts) = (Vec::new(), Vec::new());
        for _ in 0..RESTARTS {
            drop(client);
            let start = Instant::now();
            let mut listing = self.start(home, vault)?;
            listing.request("tools/list", json!({}))?;
            listings.push(milliseconds(start.elapsed()));
            drop(listing);
            let start = Instant::now();
            client = self.start_to_first_hit(home, vault, queries)?;
            restarts.push(milliseconds(start.elapsed()));
        }

        // The first query has been asked before.
        let answers = queries
            .iter()
            .skip(1)
            .map(|query| self.search(&mut client, query))
            .collect::<Result<Vec<_>>>()?;
        let searches: Vec<f64> = answers.iter().map(|(took, _)| milliseconds(*took)).collect();
        let found = answers.iter().filter(|(_, found)| *found).count();
        println!("{self:?} found notes for {found} of {} queries.", answers.len());

        // What an idle server prepares belongs to its memory.
        std::thread::sleep(Duration::from_secs(5));
        Ok(vec![
            Some(cold),
            quantile(&listings, 0.5),
            quantile(&restarts, 0.5),
            quantile(&searches, 0.5),
            quantile(&searches, 0.95),
            cold_memory,
            peak_megabytes(client.pid()),
        ])
    }
}

/// The median time to add a line to a note. Each edit is undone, so the peers get the same text.
fn edit(home: &Path, vault: &Path, queries: &[String]) -> Result<Option<f64>> {
    let mut command = servers::ringfence(home);
    command.arg("notes").arg(vault).arg("--write");
    let mut client = Client::connect(command)?;
    let mut times = Vec::new();
    for query in queries.iter().take(EDITS) {
        let found = client.call("search_notes", json!({"query": query}))?.result;
        let note = &found["structuredContent"]["hits"][0]["path"];
        let edits = json!([{"op": "append", "text": "One more line."}]);
        let edited = client.call("edit_note", json!({"note": note, "edits": edits}))?;
        client
            .call("undo_change", json!({"change": edited.result["structuredContent"]["change"]}))?;
        times.push(milliseconds(edited.took));
    }
    Ok(quantile(&times, 0.5))
}

pub fn run(args: &Args) -> Result<()> {
    let scratch = servers::scratch_folder()?;
    let vault = match &args.dir {
        Some(dir) => {
            dir.canonicalize().with_context(|| format!("cannot open {}", dir.display()))?
        }
        None => {
            let generate = if args.meaning { generate::repeating_vault } else { generate::vault };
            generate(scratch.path(), args.notes)?;
            scratch.path().to_owned()
        }
    };
    // This reads every note, so no server pays for a cold disk.
    let corpus = Corpus::read(&vault)?;
    let queries = corpus.queries(args.queries + 1)?;
    let cores = std::thread::available_parallelism()?;
    println!("{} notes, {:.1} MB, on {cores} cores.", corpus.count(), corpus.bytes() as f64 / 1e6);

    let home = servers::scratch_folder()?;
    let server = if args.meaning { Server::WithModel } else { Server::Ringfence };
    let mut ours = server.measure(home.path(), &vault, &queries)?;
    // A user's own notes are never changed.
    if args.dir.is_none() && !args.meaning {
        ours.push(edit(home.path(), &vault, &queries)?);
    }
    let mut peers = Vec::new();
    if !args.no_peers {
        let figures = Server::Qmd.measure(servers::scratch_folder()?.path(), &vault, &queries);
        peers.push((
            "qmd",
            figures
                .inspect_err(|error| println!("qmd was not measured: {error:#}"))
                .unwrap_or_default(),
        ));
    }
    println!();
    table::print(&ROWS, &ours, &peers);
    Ok(())
}
