//! Commands for the person at the terminal.

pub mod catalogue;
pub mod search;

use crate::cli::VaultArgs;

/// Opens a vault for one answer, behind the same kernel fence as the server.
fn open_vault(args: &VaultArgs) -> anyhow::Result<notes::Vault> {
    let options =
        notes::Options { hide: args.hide.clone(), include: args.include.clone(), watch: false };
    let vault = notes::Vault::open(&args.dir, &options)?;
    fence::confine(Some(vault.fence().grants()), vault.cache_dir().as_slice())?;
    Ok(vault)
}
