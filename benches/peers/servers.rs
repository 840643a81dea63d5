//! How each server is started: in a home folder of its own, so that a new one means an empty cache.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

pub fn scratch_folder() -> Result<TempDir> {
    Ok(tempfile::Builder::new().prefix("ringfence-bench-").tempdir()?)
}

pub fn ringfence(home: &Path) -> Command {
    at_home(Path::new(env!("CARGO_BIN_EXE_ringfence")), home)
}

pub fn qmd(home: &Path) -> Result<Command> {
    // The package's launcher would start a second Node, and add its time and memory to the peer's.
    let script = tools().join("qmd/node_modules/@tobilu/qmd/dist/cli/qmd.js");
    ensure!(script.exists(), "it is not installed; run benches/peers/install.sh");
    let mut command = at_home(&tools().join("qmd/node"), home);
    command.arg(script);
    Ok(command)
}

fn tools() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools")
}

fn at_home(program: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(home)
        .env_clear()
        .env("HOME", home)
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}
