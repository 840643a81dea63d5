//! The one place in Ringfence that opens a connection.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use embedding::{Published, REPOSITORY, REVISION};
use system::OwnDir;
use ureq::Agent;
use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};

use crate::terminal::{ProgressBar, log};

const HUB: &str = "https://huggingface.co";
const PATIENCE: Duration = Duration::from_secs(60);
const MEGABYTE: u64 = 1_000_000;

/// Brings the file in `downloads` to its full length, going on from what is there.
pub fn complete(downloads: &OwnDir, file: &Published) -> Result<()> {
    let hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
    let hub = hub.as_deref().unwrap_or(HUB).trim_end_matches('/');
    let url = format!("{hub}/{REPOSITORY}/resolve/{REVISION}/{}", file.name);
    let opened = downloads.open_to_lock(file.name);
    let mut part = opened.or_else(|_| downloads.dir().create(file.name).map(|it| it.into_std()))?;
    let (agent, mut had) = (agent(), part.seek(SeekFrom::End(0))?);
    if had >= file.bytes {
        return Ok(());
    }
    let rest = file.bytes.saturating_sub(had).div_ceil(MEGABYTE);
    log(format_args!(
        "fetching {}{rest} MB of {}",
        if had > 0 { "the last " } else { "" },
        file.name
    ));
    let bar = ProgressBar::new("Megabytes");
    // A connection that breaks is opened again, for as long as each one gets further.
    while had < file.bytes {
        let outcome = go_on(&agent, &url, &mut part, file.bytes, &bar);
        let has = part.stream_position()?;
        if has <= std::mem::replace(&mut had, has) {
            let cause = outcome.err().unwrap_or_else(|| anyhow!("the file ends early"));
            return Err(cause).context(format!(
                "nothing was installed. Run the command again to go on, or use --from. Cannot fetch {url}"
            ));
        }
    }
    Ok(())
}

/// With the system's certificates, and the proxy that the environment names.
#[allow(deprecated, reason = "it lacks post-quantum ciphers, which a public file does not need")]
fn agent() -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder().tls_config(tls.build());
    config.timeout_connect(Some(PATIENCE)).timeout_per_read(Some(PATIENCE)).build().into()
}

fn go_on(agent: &Agent, url: &str, part: &mut File, length: u64, bar: &ProgressBar) -> Result<()> {
    let (mut has, mut request) = (part.stream_position()?, agent.get(url));
    if has > 0 {
        request = request.header("Range", format!("bytes={has}-"));
    }
    let response = request.call()?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        has = part.seek(SeekFrom::Start(0))?;
        part.set_len(0)?;
    }
    let mut body = response.into_body().into_reader().take(length - has);
    let mut buffer = vec![0; 256 << 10];
    while let count @ 1.. = body.read(&mut buffer)? {
        part.write_all(&buffer[..count]).context("it cannot be written to the cache folder")?;
        has += count as u64;
        bar.show(has / MEGABYTE, length / MEGABYTE);
    }
    Ok(())
}
