//! The `http` suite: many keep-alive clients search one notes server, in each era.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use serde_json::json;

use crate::client::{Client, Era};
use crate::corpus::Corpus;
use crate::measure::{milliseconds, peak_megabytes, quantile, resident_megabytes};
use crate::table::{self, Figures};
use crate::{generate, http, servers};

/// Searches in this time are not timed, so that the first memory figure is that of a server at work.
const WARM_UP: Duration = Duration::from_secs(2);
const ROWS: [&str; 7] = [
    "Searches a second",
    "Search, median (ms)",
    "Search, 99th percentile (ms)",
    "Memory at the start (MB)",
    "Memory halfway (MB)",
    "Memory at the end (MB)",
    "Peak memory, with indexing (MB)",
];

#[derive(clap::Args)]
pub struct Args {
    /// How many notes to generate
    #[arg(long, default_value_t = 6000)]
    notes: usize,
    /// How many clients search at once, each on its own connection
    #[arg(long, default_value_t = 64)]
    clients: usize,
    /// How long to search in each era
    #[arg(long, default_value_t = 20)]
    seconds: u64,
    /// How many different searches the clients share
    #[arg(long, default_value_t = 5000)]
    queries: usize,
}

#[derive(Default)]
struct Tally {
    times: Vec<f64>,
    errors: Vec<anyhow::Error>,
}

/// Every query is drawn from a note, so one that finds nothing is an error.
fn search(client: &mut Client, query: &str) -> Result<Duration> {
    let answer = client.call("search_notes", json!({"query": query, "limit": 10}))?;
    ensure!(answer.result["structuredContent"]["hits"][0].is_object(), "no hit for {query:?}");
    Ok(answer.took)
}

/// Searches until `timed` ends, or until the first error, after which the connection cannot be trusted.
fn keep_searching<'a>(
    mut client: Client,
    queries: impl Iterator<Item = &'a String>,
    timed: std::ops::Range<Instant>,
) -> Tally {
    let mut tally = Tally::default();
    for query in queries.take_while(|_| Instant::now() < timed.end) {
        match search(&mut client, query) {
            Ok(took) if timed.contains(&Instant::now()) => tally.times.push(milliseconds(took)),
            Ok(_) => {}
            Err(error) => {
                tally.errors.push(error);
                break;
            }
        }
    }
    tally
}

/// The figures for `ROWS`, and what went wrong.
fn measure(args: &Args, era: Era, vault: &Path, queries: &[String]) -> Result<(Figures, Tally)> {
    let home = servers::scratch_folder()?;
    let mut command = servers::ringfence(home.path());
    command.arg("notes").arg(vault);
    let server = http::Server::start(command)?;
    // The first answer waits for the index.
    let mut first = Client::connect_to(&server, era)?;
    queries.iter().take(1).try_for_each(|query| search(&mut first, query).map(drop))?;

    let (start, length) = (Instant::now() + WARM_UP, Duration::from_secs(args.seconds));
    let mut all = Tally::default();
    let memory = std::thread::scope(|scope| {
        let spawn = |number| {
            let own = queries.iter().cycle().skip(number * queries.len() / args.clients);
            let server = &server;
            scope.spawn(move || match Client::connect_to(server, era) {
                Ok(client) => keep_searching(client, own, start..start + length),
                Err(error) => Tally { times: Vec::new(), errors: vec![error] },
            })
        };
        let clients: Vec<_> = (0..args.clients).map(spawn).collect();
        let memory = [start, start + length / 2, start + length].map(|moment| {
            std::thread::sleep(moment.saturating_duration_since(Instant::now()));
            resident_megabytes(first.pid())
        });
        for client in clients {
            let tally = client.join().map_err(|_| anyhow!("a client panicked"))?;
            all.times.extend(tally.times);
            all.errors.extend(tally.errors);
        }
        anyhow::Ok(memory)
    })?;
    let rate = all.times.len() as f64 / length.as_secs_f64();
    let mut figures = vec![Some(rate), quantile(&all.times, 0.5), quantile(&all.times, 0.99)];
    figures.extend(memory);
    figures.push(peak_megabytes(first.pid()));
    Ok((figures, all))
}

pub fn run(args: &Args) -> Result<()> {
    let vault = servers::scratch_folder()?;
    generate::vault(vault.path(), args.notes)?;
    let corpus = Corpus::read(vault.path())?;
    let queries = corpus.queries(args.queries)?;
    let (notes, cores) = (corpus.count(), std::thread::available_parallelism()?);
    let Args { clients, seconds, .. } = args;
    println!(
        "{clients} clients search {notes} notes for {seconds} s, sharing {cores} cores with the server.\n"
    );

    let (legacy, legacy_tally) = measure(args, Era::Legacy, vault.path(), &queries)?;
    let (modern, modern_tally) = measure(args, Era::Modern, vault.path(), &queries)?;
    println!("| Over HTTP | Legacy | Modern |\n|---|---:|---:|");
    println!("| Searches | {} | {} |", legacy_tally.times.len(), modern_tally.times.len());
    println!("| Errors | {} | {} |", legacy_tally.errors.len(), modern_tally.errors.len());
    for ((row, legacy), modern) in ROWS.iter().zip(legacy).zip(modern) {
        println!("| {row} | {} | {} |", table::cell(legacy, ""), table::cell(modern, ""));
    }
    legacy_tally.errors.into_iter().chain(modern_tally.errors).next().map_or(Ok(()), Err)
}
