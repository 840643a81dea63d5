//! The `files` suite: Ringfence beside the reference server, rust-mcp-filesystem, and the floors.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::client::{Client, Era, Link};
use crate::measure::{milliseconds, peak_megabytes, quantile};
use crate::table::{self, Figures};
use crate::workload::{self, Floor, Job, Proof};
use crate::{servers, writes};

/// A row is sampled for this long, within these counts.
const TIME_PER_ROW: Duration = Duration::from_secs(1);
const FEWEST_SAMPLES: usize = 7;
const MOST_SAMPLES: usize = 2000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    link: Link,
    /// Measure Ringfence and the floors alone
    #[arg(long)]
    no_peers: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Server {
    Ringfence,
    Reference,
    Rust,
}

impl Server {
    fn name(self) -> &'static str {
        match self {
            Self::Ringfence => "Ringfence",
            Self::Reference => "server-filesystem",
            Self::Rust => "rust-mcp-filesystem",
        }
    }

    fn start(self, home: &Path, root: &Path, mut link: Link) -> Result<Client> {
        let (mut command, flags): (_, &[&str]) = match self {
            // The peers never cut a listing, so Ringfence must not save time that way.
            Self::Ringfence => {
                (servers::ringfence(home), &["files", "--max-listing-bytes", "4000000"])
            }
            Self::Reference => (servers::reference(home)?, &[]),
            Self::Rust => {
                link.era = Era::Legacy;
                (servers::rust_mcp_filesystem(home)?, &["--allow-write"])
            }
        };
        link.http &= matches!(self, Self::Ringfence);
        command.args(flags).arg(root);
        Client::connect_by(command, link)
    }

    fn time(self, client: &mut Client, job: &Job, sample: usize) -> Result<Duration> {
        let (tool, mut arguments) =
            if self == Self::Rust { &job.rust_call } else { &job.call }.clone();
        match job.proof {
            Proof::Holds(text, count) => {
                let answer = client.call(tool, arguments)?;
                check(&answer.result["content"].to_string(), text, count)?;
                Ok(answer.took)
            }
            Proof::Written => {
                let content = page(sample);
                arguments["content"] = content.as_str().into();
                let took = client.call(tool, arguments)?.took;
                ensure!(std::fs::read_to_string(path(job)?)? == content, "the write did not land");
                Ok(took)
            }
        }
    }

    fn measure(self, root: &Path, jobs: &[Job], link: Link) -> Result<Figures> {
        let home = servers::scratch_folder()?;
        let start_up = median(|_| {
            let start = Instant::now();
            let mut client = self.start(home.path(), root, link)?;
            let list = client.request("tools/list", json!({}))?.result;
            let took = start.elapsed();
            check(&list["tools"].to_string(), r#""name":"write_file""#, 1)?;
            Ok(took)
        })?;
        let mut client = self.start(home.path(), root, link)?;
        let mut figures = vec![Some(start_up)];
        for job in jobs {
            if self == Self::Reference && job.call.0 == "search_content" {
                figures.push(None);
                continue;
            }
            let figure = median(|sample| self.time(&mut client, job, sample));
            figures.push(or_say_why(figure, &format!("{}, {}", self.name(), job.row)));
        }
        figures.push(peak_megabytes(client.pid()));
        Ok(figures)
    }
}

/// In milliseconds. The first sample only warms up.
fn median(mut sample: impl FnMut(usize) -> Result<Duration>) -> Result<f64> {
    sample(0)?;
    let (start, mut samples) = (Instant::now(), Vec::new());
    while samples.len() < if start.elapsed() < TIME_PER_ROW { MOST_SAMPLES } else { FEWEST_SAMPLES }
    {
        samples.push(milliseconds(sample(samples.len() + 1)?));
    }
    quantile(&samples, 0.5).context("no samples")
}

fn check(answer: &str, text: &str, count: usize) -> Result<()> {
    let found = answer.matches(text).count();
    ensure!(found == count, "the answer has {text:?} {found} times, not {count}: {answer:.200}");
    Ok(())
}

fn or_say_why<T>(result: Result<T>, what: &str) -> Option<T> {
    result.inspect_err(|error| println!("Not measured: {what}: {error:#}")).ok()
}

/// 4 KB that differ from one sample to the next.
fn page(sample: usize) -> String {
    format!("{sample:063}\n{}", workload::lines(63))
}

fn path(job: &Job) -> Result<&Path> {
    job.call.1["path"].as_str().map(Path::new).context("the job has no path")
}

fn time_floor(floor: &Floor, job: &Job, sample: usize) -> Result<Duration> {
    let path = path(job)?;
    let Floor::Ripgrep(args) = floor else {
        return writes::replace(path.parent().context("no folder")?, &page(sample));
    };
    let mut command = Command::new("rg");
    command.arg("--no-config").args(*args).arg(path).stdin(Stdio::null());
    let start = Instant::now();
    let output = command.output().context("cannot run rg")?;
    let took = start.elapsed();
    if let Proof::Holds(text, count) = job.proof {
        check(&String::from_utf8_lossy(&output.stdout), text, count)?;
    }
    Ok(took)
}

pub fn run(args: &Args) -> Result<()> {
    let scratch = servers::scratch_folder()?;
    let root = scratch.path().canonicalize()?;
    let jobs = workload::create(&root)?;
    let Link { sockets, http, era, .. } = args.link;
    let (wire, cores) =
        (if sockets { "sockets" } else { "pipes" }, std::thread::available_parallelism()?);
    let ours = if http { " (Ringfence: HTTP)" } else { "" };
    println!(
        "Medians over {wire}{ours}, {era:?} era (rust-mcp-filesystem: always Legacy), on {cores} cores."
    );
    println!(
        "The floors are ripgrep and a bare durable replace. The peers do not flush their writes."
    );

    let ours = Server::Ringfence.measure(&root, &jobs, args.link)?;
    let mut others = Vec::new();
    for peer in if args.no_peers { &[][..] } else { &[Server::Reference, Server::Rust] } {
        let figures = or_say_why(peer.measure(&root, &jobs, args.link), peer.name());
        others.push((peer.name(), figures.unwrap_or_default()));
    }
    let floors = jobs.iter().map(|job| {
        let floor = job.floor.as_ref()?;
        or_say_why(median(|sample| time_floor(floor, job, sample)), job.row)
    });
    others.push(("Floor", [None].into_iter().chain(floors).collect()));

    let mut rows = vec!["Start to tools/list (ms)"];
    rows.extend(jobs.iter().map(|job| job.row).chain(["Peak memory (MB)"]));
    println!();
    table::print(&rows, &ours, &others);
    ensure!(ours[..=jobs.len()].iter().all(Option::is_some), "Ringfence gave a wrong answer");
    Ok(())
}
