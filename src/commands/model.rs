//! `ringfence model`.

mod download;

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use embedding::{FILE, Model, Published, TOKENIZER, WEIGHTS};
use sha2::{Digest, Sha256};
use system::OwnDir;

use crate::cli::ModelCommand;
use crate::terminal::{Plain, log};

/// In the cache, where what is left of a download goes after 30 days.
const DOWNLOADS: &str = "download";
const UNFINISHED: &str = "unfinished";

pub fn run(command: &ModelCommand) -> Result<()> {
    let downloads = OwnDir::cache(DOWNLOADS)?;
    let lock = downloads.dir().create("lock")?.into_std();
    if lock.try_lock().is_err() {
        log("waiting for another `ringfence model` to end");
        lock.lock().context("cannot lock the folder of downloads")?;
    }
    let said = match command {
        ModelCommand::Fetch { from } => fetch(&downloads, from.as_deref())?,
        ModelCommand::Remove => remove()?,
    };
    for file in [TOKENIZER, WEIGHTS] {
        downloads.dir().remove_file(file.name).ok();
    }
    Ok(writeln!(io::stdout(), "{said}")?)
}

pub fn is_installed() -> bool {
    open_installed().is_ok()
}

fn open_installed() -> io::Result<File> {
    Ok(OwnDir::existing_model()?.dir().open(FILE)?.into_std())
}

fn fetch(downloads: &OwnDir, from: Option<&Path>) -> Result<String> {
    if open_installed().is_ok_and(|file| Model::load(file).is_ok()) {
        return Ok("The model is already installed.".into());
    }
    let get = |file: &Published| match from {
        Some(folder) => copied(&folder.join(file.name), file),
        None => downloaded(downloads, file),
    };
    let tokenizer = get(&TOKENIZER)?;
    let converted = embedding::convert(&get(&WEIGHTS)?, &tokenizer)?;
    let own = OwnDir::model()?;
    let shown = own.path().to_string_lossy();
    install(&own, &converted).with_context(|| format!("cannot install the model in {shown}"))?;
    Ok(format!(
        "The model is installed in {} ({} MB).\nServers use it from their next start, and read \
         the notes in the background. To do that now: ringfence index DIR",
        Plain(&shown),
        converted.len() / 1_000_000,
    ))
}

#[allow(clippy::disallowed_methods, reason = "the user names this folder at the terminal")]
fn copied(path: &Path, file: &Published) -> Result<Vec<u8>> {
    let (shown, revision) = (path.display(), embedding::REVISION);
    let checked = File::open(path).and_then(|opened| checked(opened, file));
    checked.with_context(|| format!("cannot read {shown}"))?.with_context(|| {
        format!("{shown} is not that of {} at {revision}: its hash differs", embedding::REPOSITORY)
    })
}

fn downloaded(downloads: &OwnDir, file: &Published) -> Result<Vec<u8>> {
    // What an earlier try left may be what is wrong, so that gets a second one.
    for was_begun in [downloads.dir().exists(file.name), false] {
        download::complete(downloads, file)?;
        if let Some(bytes) = checked(downloads.dir().open(file.name)?, file)? {
            return Ok(bytes);
        }
        downloads.dir().remove_file(file.name)?;
        if !was_begun {
            break;
        }
    }
    bail!("nothing was installed: {} came with another hash than the one expected", file.name)
}

/// Its bytes, if they are the published ones.
fn checked(from: impl Read, file: &Published) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::with_capacity(file.bytes as usize + 1);
    from.take(file.bytes + 1).read_to_end(&mut bytes)?;
    let hash: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    Ok((hash == file.sha256).then_some(bytes))
}

/// The model is there whole, or not at all.
fn install(own: &OwnDir, bytes: &[u8]) -> io::Result<()> {
    let write = || {
        let mut file = own.dir().create(UNFINISHED)?;
        file.write_all(bytes).and_then(|()| file.sync_all())?;
        drop(file);
        own.dir().rename(UNFINISHED, own.dir(), FILE)
    };
    write().inspect_err(|_| _ = own.dir().remove_file(UNFINISHED))?;
    own.flush()
}

fn remove() -> Result<String> {
    let removed = OwnDir::existing_model().and_then(|own| {
        own.dir().remove_file(UNFINISHED).ok();
        own.dir().remove_file(FILE)
    });
    if removed.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Ok("No model is installed.".into());
    }
    removed.context("cannot remove the model")?;
    Ok("The model is removed. Servers search by words alone from their next start.".into())
}
