//! `ringfence setup`: puts a server's entry in a host's settings, or takes it out.

mod format;
mod hosts;
mod json;
mod server;
mod settings;
mod toml;

use std::io::Write;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use journal::Journal;
use text::Document;

use super::history::{self, print_diff};
use crate::cli::SetupArgs;
use crate::terminal::{self, BOLD, Plain};
use format::{Entry, Format};
use server::Server;
use settings::{Bytes, Settings};

pub fn run(args: &SetupArgs) -> anyhow::Result<()> {
    let format = args.host.format();
    let binary = server::as_text(&std::env::current_exe()?)?;
    let server = (!args.server.is_empty()).then(|| Server::parse(&args.server)).transpose()?;
    let wanted = server.as_ref().filter(|_| !args.remove);
    if let Some(server) = wanted {
        server.check()?;
        server.check_variables(args.host, &binary, &Entry::env_from(own_folder))?;
    }
    let mut out = anstream::stdout().lock();
    if let Some(server) = wanted.filter(|_| args.print) {
        return Ok(write!(out, "{}", format.print(&new_entry(args, server, &binary, &[], None)))?);
    }

    let home = std::env::home_dir().context("there is no home folder: set HOME")?;
    let path = args.host.settings(std::env::consts::OS, &home, |name| std::env::var_os(name));
    let shown = path.to_string_lossy();
    let left_alone = || format!("{shown} was left alone (--print shows the entry to add by hand)");
    let settings = Settings::open(&path).with_context(left_alone)?;
    let entries = entries_in(format, &settings.bytes).with_context(left_alone)?;
    let old = find(args, server.as_ref(), &binary, &entries)?;
    let new = wanted.map(|server| new_entry(args, server, &binary, &entries, old));
    let Some(name) = new.as_ref().or(old).map(|entry| Plain(&entry.name)) else {
        return Ok(writeln!(out, "{} has no such entry of Ringfence.", Plain(&shown))?);
    };
    if old == new.as_ref() {
        return Ok(writeln!(out, "{} already has {name}.", Plain(&shown))?);
    }
    let journal = history::open()?;
    let bytes = changed(format, &settings, &journal, &entries, name.0, new.as_ref())
        .with_context(left_alone)?;

    // Only our own fields are shown: the lines around them may hold secrets.
    let [before, after] =
        [old, new.as_ref()].map(|entry| entry.map(|entry| format.print(entry)).unwrap_or_default());
    writeln!(out, "{BOLD}{}{BOLD:#}", Plain(&shown))?;
    let diff = text::diff(&before, &after);
    print_diff(diff.split_once('\n').map_or("", |(_header, lines)| lines), &mut out)?;
    let (verb, done) = match (old, &new) {
        (None, _) => ("Add", "Added"),
        (_, None) => ("Remove", "Removed"),
        _ => ("Update", "Updated"),
    };
    terminal::confirm(&format!("{verb} {}?", name.0), args.yes)?;
    terminal::finish_despite_signals();
    let committed = settings.save(&journal, &bytes).with_context(left_alone)?;
    committed.notices.iter().for_each(terminal::log);
    writeln!(out, "{done} {name}. {}", args.host.restart_advice())?;
    let uses_model =
        |it: &Server| it.kind == "notes" && !it.args.iter().any(|it| it == "--no-meaning");
    if wanted.is_some_and(uses_model) && !super::model::is_installed() {
        writeln!(
            out,
            "To find notes by their meaning too, in any language: ringfence model fetch"
        )?;
    }
    if let Some(change) = committed.change {
        writeln!(out, "To take this back: ringfence undo {change}")?;
    }
    Ok(())
}

fn entries_in(format: &dyn Format, bytes: &Bytes) -> anyhow::Result<Vec<Entry>> {
    format.entries(Document::new(bytes.clone().unwrap_or_default()).text())
}

/// The entry of ours that the command is about, if there is one yet.
fn find<'a>(
    args: &SetupArgs,
    server: Option<&Server>,
    binary: &str,
    entries: &'a [Entry],
) -> anyhow::Result<Option<&'a Entry>> {
    let is_ours = |entry: &&Entry| {
        let program = Path::new(&entry.command).file_stem();
        entry.command == binary || program.is_some_and(|it| it.eq_ignore_ascii_case("ringfence"))
    };
    if let Some(name) = &args.name {
        let named = entries.iter().rfind(|entry| entry.name == *name);
        ensure!(named.iter().all(is_ours), "{name} is another program's entry: use another --name");
        return Ok(named);
    }
    let is_meant = |entry: &&Entry| server.is_none_or(|server| server.is_served_by(&entry.args));
    let meant: Vec<_> = entries.iter().filter(is_ours).filter(is_meant).collect();
    let exact = meant.iter().find(|entry| server.is_some_and(|server| server.args == entry.args));
    if meant.len() > 1 && exact.is_none() {
        let names: Vec<_> = meant.iter().map(|entry| &*entry.name).collect();
        bail!("several entries fit: choose one of {} with --name", names.join(", "));
    }
    Ok(exact.or(meant.first()).copied())
}

fn new_entry(
    args: &SetupArgs,
    server: &Server,
    binary: &str,
    entries: &[Entry],
    old: Option<&Entry>,
) -> Entry {
    let free = || server.names().find(|name| entries.iter().all(|entry| entry.name != *name));
    let name = args.name.clone().or(old.map(|old| old.name.clone())).or_else(free);
    let already = |name: &str| Some(old?.env.iter().find(|(set, _)| *set == name)?.1.clone());
    let env = Entry::env_from(|name| already(name).or_else(|| own_folder(name)));
    Entry { name: name.unwrap_or_default(), command: binary.into(), args: server.args.clone(), env }
}

/// The variable's value here, if it has any effect.
fn own_folder(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|path| cfg!(unix) && Path::new(path).is_absolute())
}

/// The file with `new` under `name`, or without that entry, and the other entries as they are.
fn changed(
    format: &dyn Format,
    settings: &Settings,
    journal: &Journal,
    entries: &[Entry],
    name: &str,
    new: Option<&Entry>,
) -> anyhow::Result<Bytes> {
    let is_right = |bytes: &Bytes| {
        entries_in(format, bytes).is_ok_and(|found| {
            let (named, others): (Vec<_>, Vec<_>) = found.iter().partition(|it| it.name == name);
            named.last().copied() == new
                && others.into_iter().eq(entries.iter().filter(|it| it.name != name))
        })
    };
    let mut document = Document::new(settings.bytes.clone().unwrap_or_default());
    let splices = match new {
        Some(entry) => format.set(document.text(), entry)?,
        // Only the history knows whether the file, or its key for servers, came with the entry.
        None => match settings.earlier(journal)?.into_iter().find(is_right) {
            Some(original) => return Ok(original),
            None => format.remove(document.text(), name)?,
        },
    };
    document.splice(splices);
    let bytes = Some(document.into_bytes());
    ensure!(is_right(&bytes), "{name} is written in a way that cannot be changed safely");
    Ok(bytes)
}
