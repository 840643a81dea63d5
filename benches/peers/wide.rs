//! The `wide` suite: every tool, resource and command, on an input and on one ten times larger.
//! `wide.txt` lists the work.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use tempfile::TempDir;

use crate::client::{Client, Era, Link};
use crate::measure::{milliseconds, quantile};
use crate::table::cell;
use crate::{servers, wide_input};

/// A paragraph is repeated within these bounds, until it has had its time.
const ROUNDS: std::ops::Range<usize> = 3..60;
const TIME: Duration = Duration::from_millis(2000);
/// Beside another build, a row is flagged when it takes this many times as long.
const LOSS: f64 = 1.2;
/// A row is flagged when it grows this many times faster than its job.
const SLACK: f64 = 2.0;

#[derive(clap::Args)]
pub struct Args {
    /// The large input: this many notes, backlinks and files in a folder; 5,000 make a file of 4 MB
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u16).range(100..=5000))]
    scale: u16,
    /// Only the rows that hold this text, with those that they run with
    #[arg(long, default_value = "")]
    only: String,
    /// In place of the small input, this other build on the large one
    #[arg(long)]
    beside: Option<PathBuf>,
    #[command(flatten)]
    link: Link,
}

/// A line of `wide.txt`.
struct Step<'a> {
    row: &'a str,
    allowed: &'a str,
    action: &'a str,
    arguments: &'a str,
    expected: &'a str,
}

impl<'a> Step<'a> {
    fn parse(line: &'a str) -> Result<Self> {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let [row, allowed, action, arguments, expected] = cells[..] else {
            bail!("not five cells: {line}")
        };
        Ok(Self { row, allowed, action, arguments, expected })
    }
}

/// An input of one size, and its servers.
struct World {
    binary: PathBuf,
    notes: Client,
    files: Client,
    home: TempDir,
    scale: usize,
    variables: BTreeMap<&'static str, String>,
    random: fastrand::Rng,
    changes: usize,
}

impl World {
    fn new(binary: PathBuf, scale: usize, link: Link) -> Result<Self> {
        let home = servers::scratch_folder()?;
        wide_input::write(home.path(), scale)?;
        let start = |server: &str, options: &[&str]| {
            let mut command = servers::at_home(&binary, home.path());
            command.arg(server).arg(home.path().join(server)).args(options);
            Client::connect_by(command, link)
        };
        let (mut notes, files) = (start("notes", &["--write"])?, start("files", &[])?);
        // The first answer waits for the index.
        notes.call("search_notes", json!({"query": "marmalade"}))?;
        let paths: Vec<String> =
            (1..=scale / 5).map(|number| format!("flat/{number}.txt")).collect();
        let variables = BTreeMap::from([
            ("$N", scale.to_string()),
            ("$FIFTH", (scale / 5).to_string()),
            ("$DEEP", wide_input::deepest(scale)),
            ("$URI", format!("file://{}/files", home.path().display())),
            ("$PATHS", json!(paths).to_string()),
            ("$TEXT", json!(wide_input::large_text(scale)).to_string()),
        ]);
        Ok(Self {
            binary,
            notes,
            files,
            home,
            scale,
            variables,
            random: fastrand::Rng::with_seed(1),
            changes: 0,
        })
    }

    fn fill(&self, text: &str) -> String {
        self.variables.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
    }

    /// The time of each step.
    fn round(&mut self, steps: &[Step]) -> Result<Vec<f64>> {
        self.variables.insert("$WORD", (0..12).map(|_| self.random.lowercase()).collect());
        let time = |step: &Step| {
            let name = format!("{} {} at scale {}", step.action, step.arguments, self.scale);
            let (took, answer) = self.perform(step).context(name.clone())?;
            let expected = self.fill(step.expected);
            ensure!(answer.contains(&expected), "{name}: no {expected} in {answer:.400}");
            Ok(milliseconds(took))
        };
        steps.iter().map(time).collect()
    }

    fn perform(&mut self, step: &Step) -> Result<(Duration, String)> {
        let arguments = self.fill(step.arguments);
        let start = Instant::now();
        let (client, what) = match step.action.split_once(' ') {
            Some(("notes", what)) => (&mut self.notes, what),
            Some(("files", what)) => (&mut self.files, what),
            Some(("command", what)) => {
                let output = servers::at_home(&self.binary, self.home.path())
                    .arg(what)
                    .args(arguments.split_whitespace())
                    .output()?;
                let took = start.elapsed();
                ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
                return Ok((took, String::from_utf8(output.stdout)?));
            }
            Some(("bench", "checkout")) => {
                wide_input::checkout(self.home.path(), &self.fill("$WORD"))?;
                return Ok(Default::default());
            }
            Some(("bench", "history")) => {
                while self.changes < self.scale / 5 {
                    self.changes += 1;
                    self.files.call(
                        "write_file",
                        json!({"path": "count", "content": self.changes.to_string()}),
                    )?;
                }
                return Ok(Default::default());
            }
            _ => bail!("no such action"),
        };
        let arguments = serde_json::from_str(&arguments)?;
        let answer = if what.contains('/') {
            client.request(what, arguments)
        } else {
            client.call(what, arguments)
        }?;
        for (name, key) in [("$CHANGE", "change"), ("$REVISION", "revision")] {
            if let Some(value) = answer.result["structuredContent"][key].as_str() {
                self.variables.insert(name, value.to_owned());
            }
        }
        Ok((answer.took, answer.result.to_string()))
    }
}

/// The two take turns, so that a change in the machine's speed meets both.
fn report(steps: &[Step], worlds: &mut [World; 2], compares_builds: bool) -> Result<()> {
    let (mut rounds, start) = (Vec::new(), Instant::now());
    while rounds.len() < ROUNDS.start || rounds.len() < ROUNDS.end && start.elapsed() < TIME {
        rounds.push([worlds[0].round(steps)?, worlds[1].round(steps)?]);
    }
    for (index, Step { row, allowed, .. }) in steps.iter().enumerate() {
        let median = |world: usize| {
            quantile(&Vec::from_iter(rounds.iter().map(|round| round[world][index])), 0.5)
        };
        let (first, second) = median(0).zip(median(1)).context("no round was run")?;
        if row.is_empty() {
            continue;
        }
        let verdict = match compares_builds {
            true if second / first > LOSS => " **slower** |".into(),
            true => " |".into(),
            false if second / first > SLACK * allowed.parse::<f64>()? => {
                format!(" **outgrows its job** | {allowed}× |")
            }
            false => format!(" | {allowed}× |"),
        };
        let ratio = cell(Some(second / first), "×");
        let [first, second] = [first, second].map(|time| cell(Some(time), ""));
        println!("| {row} | {first} | {second} | {ratio}{verdict}");
    }
    Ok(())
}

pub fn run(args: &Args) -> Result<()> {
    let scale = usize::from(args.scale);
    let (first, header) = match &args.beside {
        Some(other) => (
            World::new(other.canonicalize()?, scale, args.link)?,
            "| Work | The other (ms) | This build (ms) | Ratio |\n|---|---:|---:|---:|",
        ),
        None => (
            World::new(servers::binary(), scale / 10, args.link)?,
            "| Work | Small (ms) | Large (ms) | Growth | The job allows |\n|---|---:|---:|---:|---:|",
        ),
    };
    let mut worlds = [first, World::new(servers::binary(), scale, args.link)?];
    println!("{header}");
    let mut failures = 0;
    for paragraph in include_str!("wide.txt").replace('\r', "").split("\n\n") {
        let lines = paragraph.lines().filter(|line| !line.starts_with('#'));
        let steps = lines.map(Step::parse).collect::<Result<Vec<_>>>()?;
        // The modern era has no such request.
        let absent = args.link.era == Era::Modern && paragraph.contains("resources/subscribe");
        if absent || !steps.iter().any(|step| step.row.contains(&args.only)) {
            continue;
        }
        if let Err(error) = report(&steps, &mut worlds, args.beside.is_some()) {
            eprintln!("{error:#}");
            failures += 1;
        }
    }
    ensure!(failures == 0, "{failures} paragraphs of wide.txt failed");
    Ok(())
}
