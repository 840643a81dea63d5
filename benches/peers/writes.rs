//! The `writes` suite: a small edit beside the least that a durable write can cost.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::client::Client;
use crate::measure::{milliseconds, quantile};
use crate::{generate, servers};

const NOTE: &str = "Edited.md";
const NOTE_BYTES: usize = 4096;
const SAMPLES: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// How many notes to generate. Give it again for each further vault
    #[arg(long, default_values_t = [100, 6000])]
    notes: Vec<usize>,
    /// How many changes the history holds before the second measurement
    #[arg(long, default_value_t = 5000)]
    history: usize,
}

pub fn run(args: &Args) -> Result<()> {
    println!(
        "| Notes | Earlier changes | edit_note, median (ms) | Bare replace, median (ms) | Ratio |"
    );
    println!("|---:|---:|---:|---:|---:|");
    for &notes in &args.notes {
        let scratch = servers::scratch_folder()?;
        let [home, vault, bare] = ["home", "vault", "bare"].map(|name| scratch.path().join(name));
        [&home, &vault, &bare].into_iter().try_for_each(fs::create_dir)?;
        generate::vault(&vault, notes)?;
        fs::write(vault.join(NOTE), content(0))?;
        let mut command = servers::ringfence(&home);
        command.arg("notes").arg(&vault).arg("--write");
        let mut editor = Editor { client: Client::connect(command)?, changes: 0 };
        // This waits for the index, whose building would disturb the timing.
        editor.client.call("search_notes", json!({"query": "count"}))?;

        for history in [0, args.history] {
            while editor.changes < history {
                editor.edit()?;
            }
            let (earlier, mut ours, mut floor) = (editor.changes, Vec::new(), Vec::new());
            for _ in 0..SAMPLES {
                ours.push(milliseconds(editor.edit()?));
                floor.push(milliseconds(replace(&bare, &content(editor.changes))?));
            }
            ensure!(
                fs::read(vault.join(NOTE))? == fs::read(bare.join(NOTE))?,
                "an edit went wrong"
            );
            let (ours, floor) =
                quantile(&ours, 0.5).zip(quantile(&floor, 0.5)).context("no samples")?;
            println!("| {notes} | {earlier} | {ours:.2} | {floor:.2} | {:.1}× |", ours / floor);
        }
    }
    Ok(())
}

struct Editor {
    client: Client,
    changes: usize,
}

impl Editor {
    fn edit(&mut self) -> Result<Duration> {
        let [old, new] = [self.changes, self.changes + 1].map(counter);
        self.changes += 1;
        let edit = json!({"op": "replace", "oldText": old, "newText": new});
        Ok(self.client.call("edit_note", json!({"note": NOTE, "edits": [edit]}))?.took)
    }
}

fn counter(changes: usize) -> String {
    format!("The count is {changes:08}.")
}

fn content(changes: usize) -> String {
    let line = "Here is a line of ordinary prose, of the kind that fills a note.\n";
    let half = line.repeat(NOTE_BYTES / 2 / line.len());
    format!("# Edited\n\n{half}{}\n{half}", counter(changes))
}

/// Write, flush, rename, flush the folder.
pub fn replace(folder: &Path, content: &str) -> Result<Duration> {
    let (temporary, handle) = (folder.join("temporary"), File::open(folder)?);
    let start = Instant::now();
    let mut file = File::create(&temporary)?;
    file.write_all(content.as_bytes())?;
    file.sync_all()?;
    fs::rename(&temporary, folder.join(NOTE))?;
    handle.sync_all()?;
    Ok(start.elapsed())
}
