//! How each server is started: in a home folder of its own, so that a new one means an empty cache.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

pub fn scratch_folder() -> Result<TempDir> {
    Ok(tempfile::Builder::new().prefix("ringfence-bench-").tempdir()?)
}

/// `RINGFENCE_BINARY` names another build, to compare two.
pub fn binary() -> PathBuf {
    std::env::var_os("RINGFENCE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_ringfence").into()).into()
}

pub fn ringfence(home: &Path) -> Command {
    at_home(&binary(), home)
}

/// The `XDG_DATA_HOME` in which the model is installed.
pub fn model_home() -> Result<PathBuf> {
    installed("model/data")
}

pub fn with_model(home: &Path) -> Result<Command> {
    let mut command = ringfence(home);
    command.env("XDG_DATA_HOME", model_home()?);
    Ok(command)
}

pub fn sentence_transformers(runtime: &str, home: &Path) -> Result<Command> {
    let mut command = at_home(&installed("torch/bin/python")?, home);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/embed.py"));
    command.arg(runtime).arg(installed("torch/model")?).env("HF_HUB_OFFLINE", "1");
    Ok(command)
}

pub fn qmd(home: &Path) -> Result<Command> {
    // The package's launcher would start a second Node, and add its time and memory to the peer's.
    node("qmd", "@tobilu/qmd/dist/cli/qmd.js", home)
}

pub fn reference(home: &Path) -> Result<Command> {
    node("reference", "@modelcontextprotocol/server-filesystem/dist/index.js", home)
}

pub fn rust_mcp_filesystem(home: &Path) -> Result<Command> {
    Ok(at_home(&installed("rust-mcp-filesystem/bin/rust-mcp-filesystem")?, home))
}

pub fn turbovault(home: &Path) -> Result<Command> {
    Ok(at_home(&installed("turbovault/bin/turbovault")?, home))
}

fn node(peer: &str, script: &str, home: &Path) -> Result<Command> {
    let mut command = at_home(&installed(&format!("{peer}/node"))?, home);
    command.arg(installed(&format!("{peer}/node_modules/{script}"))?);
    Ok(command)
}

fn installed(file: &str) -> Result<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools").join(file);
    ensure!(path.exists(), "it is not installed; run benches/peers/install.sh");
    Ok(path)
}

pub fn at_home(program: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(home)
        .env_clear()
        .env("HOME", home)
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}
