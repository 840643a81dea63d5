//! The `wide` suite: every tool, resource and command, on an input and on one ten times larger.
//! `wide.txt` lists the work.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use tempfile::TempDir;

use crate::client::{Client, Era, Link};
use crate::measure::{milliseconds, quantile};
use crate::table::cell;
use crate::{servers, wide_input};

/// A paragraph is repeated within these bounds, until it has had its time.
const ROUNDS: std::ops::Range<usize> = 3..25;
const TIME: Duration = Duration::from_millis(400);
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
    notes: Client,
    files: Client,
    home: TempDir,
    scale: usize,
    variables: BTreeMap<&'static str, String>,
    random: fastrand::Rng,
    changes: usize,
}

impl World {
    fn new(scale: usize, link: Link) -> Result<Self> {
        let home = servers::scratch_folder()?;
        wide_input::write(home.path(), scale)?;
        let start = |server: &str, options: &[&str]| {
            let mut command = servers::ringfence(home.path());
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

    /// The median time of each step.
    fn measure(&mut self, steps: &[Step]) -> Result<Vec<f64>> {
        let mut times = vec![Vec::new(); steps.len()];
        let start = Instant::now();
        for _ in (0..ROUNDS.end).take_while(|&round| round < ROUNDS.start || start.elapsed() < TIME)
        {
            self.variables.insert("$WORD", (0..12).map(|_| self.random.lowercase()).collect());
            for (step, times) in steps.iter().zip(&mut times) {
                let name = format!("{} {} at scale {}", step.action, step.arguments, self.scale);
                let (took, answer) = self.perform(step).context(name.clone())?;
                let expected = self.fill(step.expected);
                ensure!(answer.contains(&expected), "{name}: no {expected} in {answer:.400}");
                times.push(milliseconds(took));
            }
        }
        times.iter().map(|times| quantile(times, 0.5).context("no round was run")).collect()
    }

    fn perform(&mut self, step: &Step) -> Result<(Duration, String)> {
        let arguments = self.fill(step.arguments);
        let start = Instant::now();
        let (client, what) = match step.action.split_once(' ') {
            Some(("notes", what)) => (&mut self.notes, what),
            Some(("files", what)) => (&mut self.files, what),
            Some(("command", what)) => {
                let output = servers::ringfence(self.home.path())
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

fn report(steps: &[Step], small: &mut World, large: &mut World) -> Result<()> {
    let times = small.measure(steps)?.into_iter().zip(large.measure(steps)?);
    for (step, (small, large)) in steps.iter().zip(times).filter(|(step, _)| !step.row.is_empty()) {
        let Step { row, allowed, .. } = step;
        let flag = if large / small > SLACK * allowed.parse::<f64>()? {
            " **outgrows its job**"
        } else {
            ""
        };
        let growth = cell(Some(large / small), "×");
        let [small, large] = [small, large].map(|time| cell(Some(time), ""));
        println!("| {row} | {small} | {large} | {growth}{flag} | {allowed}× |");
    }
    Ok(())
}

pub fn run(args: &Args) -> Result<()> {
    let scale = usize::from(args.scale);
    let (mut small, mut large) =
        (World::new(scale / 10, args.link)?, World::new(scale, args.link)?);
    println!(
        "| Work | Small (ms) | Large (ms) | Growth | The job allows |\n|---|---:|---:|---:|---:|"
    );
    let mut failures = 0;
    for paragraph in include_str!("wide.txt").replace('\r', "").split("\n\n") {
        let lines = paragraph.lines().filter(|line| !line.starts_with('#'));
        let steps = lines.map(Step::parse).collect::<Result<Vec<_>>>()?;
        // The modern era has no such request.
        let absent = args.link.era == Era::Modern && paragraph.contains("resources/subscribe");
        if absent || !steps.iter().any(|step| step.row.contains(&args.only)) {
            continue;
        }
        if let Err(error) = report(&steps, &mut small, &mut large) {
            eprintln!("{error:#}");
            failures += 1;
        }
    }
    ensure!(failures == 0, "{failures} paragraphs of wide.txt failed");
    Ok(())
}
