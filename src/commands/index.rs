//! `ringfence index`.

use std::io::Write;
use std::path::Path;

use anyhow::Context;
use notes::Options;

use crate::cli::IndexArgs;
use crate::terminal::{Plain, ProgressBar};

pub fn run(args: &IndexArgs) -> anyhow::Result<()> {
    let options = Options { meaning: !args.ranking.no_meaning, ..args.vault.options() };
    for dir in [&args.vault.dir].into_iter().chain(&args.others) {
        // The kernel's fence binds a thread for good, so each folder gets one of its own.
        cores::aside(|| index(dir, &options)).context("no thread can be started")??;
    }
    Ok(())
}

fn index(dir: &Path, options: &Options) -> anyhow::Result<()> {
    let vault = super::open_vault(dir, options)?;
    let count = vault.index(&ProgressBar::new("Indexing"))?;
    vault.extract(&ProgressBar::new("Reading"))?;
    vault.compact()?;
    let how = match vault.make_vectors(&ProgressBar::new("Making vectors")) {
        // Why there is none has been said.
        Err(notes::Error::NoModel) => "by words",
        Ok(share) if share < 1.0 => "by words, and by meaning but for those that just changed",
        made => made.map(|_| "by words and by meaning")?,
    };
    let dir = dir.to_string_lossy();
    Ok(writeln!(std::io::stdout(), "{}: {count} notes are indexed {how}.", Plain(&dir))?)
}
