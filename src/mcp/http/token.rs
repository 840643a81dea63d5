//! Finds the bearer token, or makes one. Only its digest is kept.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, ensure};
use fence::{Grant, OwnDir};

use crate::terminal::log;

const VARIABLE: &str = "RINGFENCE_TOKEN";
const MIN_BYTES: usize = 16;
const MAX_BYTES: usize = 4096;

/// Digests compare in constant time, and hide the token's length too.
pub type Token = blake3::Hash;

pub fn find(file: Option<&Path>, served: &[Grant]) -> anyhow::Result<Token> {
    let (bytes, source) = match (file, std::env::var_os(VARIABLE)) {
        (Some(file), _) => {
            let bytes = read(file, served)
                .with_context(|| format!("cannot use the token file {}", file.display()))?;
            (bytes, file.display().to_string())
        }
        (None, Some(value)) => (value.into_encoded_bytes(), VARIABLE.to_owned()),
        (None, None) => {
            let (folder, mut random) = (OwnDir::state("http")?, [0; 32]);
            getrandom::fill(&mut random)?;
            let path = folder.path().join("token").display().to_string();
            let fresh = format!("{}\n", blake3::Hash::from_bytes(random));
            let kept = folder.secret("token", fresh.as_bytes());
            (kept.with_context(|| format!("cannot keep a token in {path}"))?, path)
        }
    };
    let token = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
    let advice = "Make one with `openssl rand -hex 32`";
    ensure!(
        token.len() >= MIN_BYTES,
        "the token in {source} is empty or too short: it needs {MIN_BYTES} characters. {advice}"
    );
    ensure!(
        bytes.len() <= MAX_BYTES && token.iter().all(u8::is_ascii_graphic),
        "the token in {source} must be one line of at most {MAX_BYTES} ASCII characters, without \
         spaces, and not saved as UTF-16. {advice}"
    );
    log(format_args!("clients must send the bearer token in {source}"));
    Ok(blake3::hash(token))
}

#[expect(clippy::disallowed_methods, reason = "the user names this file, before the server starts")]
fn read(file: &Path, served: &[Grant]) -> anyhow::Result<Vec<u8>> {
    let real = fence::real_path(file)?;
    ensure!(
        !served.iter().any(|grant| real.starts_with(grant.path())),
        "it lies in a served directory, where a tool could read it. Move it outside"
    );
    let mut bytes = Vec::new();
    std::fs::File::open(real)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
