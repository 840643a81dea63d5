//! The `questions` suite: `find_text` beside ripgrep, and tasks and backlinks beside TurboVault.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::client::Client;
use crate::measure::{milliseconds, quantile};
use crate::table::{self, Figures};
use crate::{generate, servers};

const SAMPLES: usize = 15;
/// A row, the text, whether it is a pattern, and whether its case counts.
const TEXTS: [(&str, &str, bool, bool); 4] = [
    ("find_text, a rare string (ms)", "ticket-17 ", false, true),
    ("find_text, the same in any case (ms)", "TICKET-17 ", false, false),
    ("find_text, a string in most notes (ms)", "status: ", false, true),
    ("find_text, a pattern (ms)", r"\w+\(1\d{3}\);", true, true),
];

#[derive(clap::Args)]
pub struct Args {
    /// How many notes to generate; 6,000 make 32 MB
    #[arg(long, default_value_t = 6000)]
    notes: usize,
    /// Measure Ringfence and ripgrep alone
    #[arg(long)]
    no_peers: bool,
}

type Call = (&'static str, Value);

/// A row, Ringfence's call, and TurboVault's nearest. It lists no orphans, but counts them.
fn questions() -> [(&'static str, Call, Call); 4] {
    let open = json!(["todo", "in_progress"]);
    [
        (
            "Open tasks (ms)",
            ("list_tasks", json!({})),
            ("query_tasks", json!({"status": open, "limit": 100})),
        ),
        (
            "Open tasks due by a day (ms)",
            ("list_tasks", json!({"dueBy": "2027-01-10"})),
            ("query_tasks", json!({"status": open, "due_before": "2027-01-10", "limit": 100})),
        ),
        (
            "Notes that nothing links to (ms)",
            ("search_notes", json!({"where": ["file.backlinks=0"]})),
            ("vault_health", json!({})),
        ),
        (
            "The ten most linked notes (ms)",
            ("search_notes", json!({"sort": "-file.backlinks", "fields": ["file.backlinks"]})),
            ("graph_report", json!({"kind": "hubs"})),
        ),
    ]
}

pub fn run(args: &Args) -> Result<()> {
    let scratch = servers::scratch_folder()?;
    let vault = &scratch.path().canonicalize()?;
    generate::vault(vault, args.notes)?;
    let tasks = add_tasks(vault)?;
    let cores = std::thread::available_parallelism()?;
    println!("{} notes with {tasks} tasks, on {cores} cores. Medians of {SAMPLES}.\n", args.notes);

    let home = servers::scratch_folder()?;
    let mut command = servers::ringfence(home.path());
    command.arg("notes").arg(vault);
    let mut client = Client::connect(command)?;
    // This waits for the index, which would otherwise be built while the clock runs.
    client.call("search_notes", json!({"query": "ticket"}))?;
    let texts = TEXTS.iter().map(|text| find_text(&mut client, vault, text));
    let (ours, floor): (Figures, Figures) = texts.collect::<Result<_>>()?;
    table::print(&TEXTS.map(|text| text.0), &ours, &[("ripgrep", floor)]);

    let all = client.call("list_tasks", json!({"status": "all"}))?.result;
    ensure!(all["structuredContent"]["total"] == tasks, "list_tasks miscounts");
    let mut asked = vec![(client, questions().map(|question| question.1))];
    match (!args.no_peers).then(|| turbovault(vault, home.path())) {
        Some(Ok(peer)) => asked.push((peer, questions().map(|question| question.2))),
        Some(Err(error)) => println!("TurboVault was not measured: {error:#}"),
        None => {}
    }
    // As between a host's start and its first question.
    std::thread::sleep(Duration::from_secs(5));
    let mut figures = ask(&mut asked)?;
    let ours = figures.remove(0);
    let peers = Vec::from_iter(figures.pop().map(|figures| ("TurboVault", figures)));
    let rows =
        questions().map(|question| [question.0.into(), question.0.replace(" (", ", first call (")]);
    println!();
    table::print(&Vec::from_iter(rows.iter().flatten().map(String::as_str)), &ours, &peers);
    Ok(())
}

fn turbovault(vault: &Path, home: &Path) -> Result<Client> {
    let mut command = servers::turbovault(home)?;
    command.arg("--vault").arg(vault).args(["--profile", "production"]);
    let mut client = Client::connect(command)?;
    client.call("search", json!({"query": "ticket", "limit": 1}))?;
    Ok(client)
}

/// For each server and call the median time, and that of the first, which may build what the others
/// reuse. The servers take turns.
fn ask(asked: &mut [(Client, [Call; 4])]) -> Result<Vec<Figures>> {
    let mut figures = vec![Figures::new(); asked.len()];
    for question in 0..questions().len() {
        let mut times = vec![Vec::new(); asked.len()];
        for _ in 0..=SAMPLES {
            for ((client, calls), times) in asked.iter_mut().zip(&mut times) {
                let (tool, arguments) = calls[question].clone();
                times.push(milliseconds(client.call(tool, arguments)?.took));
            }
        }
        for (figures, times) in figures.iter_mut().zip(times) {
            figures.extend([quantile(&times[1..], 0.5), Some(times[0])]);
        }
    }
    Ok(figures)
}

/// Ringfence's time and ripgrep's, taken in turns. ripgrep only counts, and both must agree.
fn find_text(
    client: &mut Client,
    vault: &Path,
    &(_, text, regex, match_case): &(&str, &str, bool, bool),
) -> Result<(Option<f64>, Option<f64>)> {
    let mut command = Command::new("rg");
    command.args(["--no-config", "--count", "--no-filename", if match_case { "-s" } else { "-i" }]);
    command.args((!regex).then_some("-F")).args(["-e", text]).arg(vault).stdin(Stdio::null());
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..SAMPLES {
        let arguments = json!({"text": text, "regex": regex, "matchCase": match_case});
        let answer = client.call("find_text", arguments)?;
        ours.push(milliseconds(answer.took));
        let start = Instant::now();
        let output = command.output().context("cannot run rg")?;
        theirs.push(milliseconds(start.elapsed()));
        let counts = String::from_utf8(output.stdout)?;
        let lines = counts.lines().map(str::parse::<u64>).sum::<Result<u64, _>>()?;
        let total = &answer.result["structuredContent"]["total"];
        ensure!(
            lines > 0 && *total == lines,
            "{text}: ripgrep finds {lines} lines, and we {total}"
        );
    }
    Ok((quantile(&ours, 0.5), quantile(&theirs, 0.5)))
}

/// Gives every fifth note some tasks, and returns how many there are.
fn add_tasks(vault: &Path) -> Result<usize> {
    let (mut notes, mut folders) = (Vec::new(), vec![vault.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() { &mut folders } else { &mut notes }.push(path);
        }
    }
    notes.sort();
    let (mut random, mut count) = (fastrand::Rng::with_seed(14), 0);
    for note in notes.iter().step_by(5) {
        let mut text = String::from("\n## Tasks\n\n");
        for _ in 0..random.usize(1..10) {
            let mark = [' ', ' ', 'x', 'x', '/'][random.usize(..5)];
            let due = format!(" 📅 2027-{:02}-{:02}", random.u8(1..=12), random.u8(1..=28));
            let due = if random.bool() { &due } else { "" };
            text += &format!("- [{mark}] Answer ticket-{} in writing{due}\n", count % 1000);
            count += 1;
        }
        OpenOptions::new().append(true).open(note)?.write_all(text.as_bytes())?;
    }
    // As after generating, the time stamps have to settle.
    std::thread::sleep(Duration::from_secs(3));
    Ok(count)
}
