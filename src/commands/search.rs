//! `ringfence search`.

use std::io::{self, Write};

use notes::{FindRequest, Found, Options};

use crate::cli::SearchArgs;
use crate::terminal::{BOLD, CYAN, DIM, GREEN, Plain, ProgressBar, YELLOW};

pub fn run(args: SearchArgs) -> anyhow::Result<()> {
    let meaning = !args.ranking.no_meaning && (!args.query.is_empty() || args.like.is_some());
    let vault = super::open_vault(&args.vault.dir, &Options { meaning, ..args.vault.options() })?;
    let request = FindRequest {
        query: args.query.join(" "),
        like: args.like.unwrap_or_default(),
        folder: args.folder.unwrap_or_default(),
        tags: args.tags,
        conditions: args.conditions,
        fields: args.fields,
        sort: args.sort.unwrap_or_default(),
        limit: args.limit,
        cursor: args.cursor,
    };
    vault.extract(&ProgressBar::new("Reading"))?;
    let found = vault.find(&request, &ProgressBar::new("Indexing"))?;
    let mut out = anstream::stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&found)?)?;
    } else {
        print(&found, &mut out)?;
    }
    vault.compact()?;
    // Freeing a large catalogue piece by piece would only delay the exit.
    std::mem::forget(vault);
    Ok(())
}

fn print(found: &Found, out: &mut impl Write) -> io::Result<()> {
    for fix in &found.corrections {
        writeln!(
            out,
            "{YELLOW}No note has \"{}\"; searched for \"{}\".{YELLOW:#}",
            Plain(&fix.typed),
            Plain(&fix.corrected)
        )?;
    }
    if let Some(warning) = &found.warning {
        writeln!(out, "{YELLOW}{}{YELLOW:#}", Plain(warning))?;
    }
    if let Some(share) = found.meaning.filter(|share| *share < 1.0) {
        let percent = (share * 100.0).floor();
        writeln!(
            out,
            "{DIM}{percent}% of the notes are also searched by meaning. `ringfence index` adds the rest.{DIM:#}"
        )?;
    }
    for hit in &found.hits {
        write!(out, "{CYAN}{}{CYAN:#}", Plain(&hit.path))?;
        if let Some(line) = hit.line {
            write!(out, ":{GREEN}{line}{GREEN:#}")?;
        }
        write!(out, "  {BOLD}{}{BOLD:#}", Plain(&hit.title))?;
        match hit.heading.as_ref().filter(|heading| **heading != hit.title) {
            Some(heading) => writeln!(out, " > {}", Plain(heading))?,
            None => writeln!(out)?,
        }
        for (key, value) in hit.properties.iter().flatten() {
            writeln!(out, "    {DIM}{}:{DIM:#} {}", Plain(key), Plain(&value.to_string()))?;
        }
        for line in hit.snippet.iter().flat_map(|snippet| snippet.lines()) {
            writeln!(out, "    {}", Plain(line))?;
        }
    }
    match &found.next_cursor {
        _ if found.total == 0 => writeln!(out, "No note matches."),
        Some(cursor) => writeln!(
            out,
            "{DIM}{} of {} notes. For more, add --cursor {cursor}{DIM:#}",
            found.hits.len(),
            found.total
        ),
        None => writeln!(out, "{DIM}{} of {} notes.{DIM:#}", found.hits.len(), found.total),
    }
}
