//! Commands for the person at the terminal.

pub mod catalogue;
pub mod history;
pub mod index;
pub mod model;
pub mod probe;
#[cfg(target_os = "linux")]
pub mod run;
pub mod search;
pub mod setup;
pub mod undo;

/// Opens a vault for one answer, behind the same kernel fence as the server.
fn open_vault(dir: &std::path::Path, options: &notes::Options) -> anyhow::Result<notes::Vault> {
    let vault = notes::Vault::open(dir, options)?;
    sandbox::confine(Some(vault.fence()), &vault.own_dirs())?;
    Ok(vault)
}

/// Whether the word after this flag belongs to it. `--write[=BOOL]` is a switch.
fn takes_value(flag: &clap::Arg) -> bool {
    flag.get_action().takes_values() && !flag.is_require_equals_set()
}
