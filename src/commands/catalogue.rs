//! `ringfence catalogue`.

use std::io::{BufWriter, Write};

use notes::Standing;

use crate::cli::CatalogueArgs;
use crate::terminal::{BOLD, DIM, GREEN, Plain, RED, YELLOW};

pub fn run(args: &CatalogueArgs) -> anyhow::Result<()> {
    let entries = super::open_vault(&args.vault.dir, &args.vault.options())?.audit()?;
    let mut out = BufWriter::new(anstream::stdout().lock());
    if args.json {
        for entry in &entries {
            writeln!(out, "{}", serde_json::to_string(entry)?)?;
        }
        return Ok(out.flush()?);
    }
    // What needs a look comes last, where it stays on the screen.
    let groups = [
        (Standing::Visible, "Visible to an assistant", GREEN),
        (Standing::Other, "Not notes: never read, but a link can show that they exist", DIM),
        (Standing::Hidden, "Hidden", YELLOW),
        (Standing::Unreadable, "Unreadable", RED),
    ];
    let with = |standing| entries.iter().filter(move |entry| entry.standing == standing);
    for (standing, heading, colour) in
        groups.into_iter().filter(|group| with(group.0).next().is_some())
    {
        writeln!(out, "{BOLD}{heading}{BOLD:#}")?;
        for entry in with(standing) {
            write!(out, "  {colour}{}{colour:#}", Plain(&entry.path))?;
            match standing {
                Standing::Visible | Standing::Other => writeln!(out)?,
                _ => writeln!(out, "  ({})", Plain(&entry.reason))?,
            }
        }
    }
    let [visible, other, hidden, unreadable] = groups.map(|group| with(group.0).count());
    writeln!(
        out,
        "{visible} visible, {hidden} hidden, {unreadable} unreadable, {other} other files (--include makes them notes; --attachments adds documents and pictures)."
    )?;
    Ok(out.flush()?)
}
