//! Each answer as compact text, for hosts that show a model `content` alone.

use std::fmt::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use mcp::{ContentBlock, Reply};
use notes::{Description, Excerpt, Excerpts, Found, Overview, Part, Status, TaskList, TextMatches};

pub trait Render: serde::Serialize {
    fn render(&self, out: &mut String) -> fmt::Result;
}

pub fn reply(answer: impl Render) -> anyhow::Result<Reply> {
    let mut text = String::new();
    answer.render(&mut text)?;
    Ok(Reply::new(text, serde_json::to_value(answer)?))
}

/// A picture comes with no structured result, which some hosts would show in its place.
pub fn reply_to_read(mut excerpt: Excerpt) -> anyhow::Result<Reply> {
    let Some(picture) = excerpt.picture.take() else { return reply(excerpt) };
    let size = |(width, height)| format!("{width}x{height}");
    let mut caption = format!("{}, {}", excerpt.path, size(picture.original));
    if picture.shown != picture.original {
        write!(caption, ", shown at {}", size(picture.shown))?;
    }
    let image = ContentBlock::image(BASE64_STANDARD.encode(picture.bytes), picture.mime);
    Ok(Reply::of_block(image).with_block(ContentBlock::text(caption)))
}

/// A heading and its items, or nothing if there are none.
pub fn list<T>(
    out: &mut String,
    heading: &str,
    between: &str,
    items: impl IntoIterator<Item = T>,
    item: impl Fn(T) -> String,
) -> fmt::Result {
    let items: Vec<_> = items.into_iter().map(item).collect();
    match items.is_empty() {
        true => Ok(()),
        false => {
            writeln!(out, "{heading}:{}{}", between.trim_start_matches(','), items.join(between))
        }
    }
}

pub const LINES: &str = "\n  ";
const COMMAS: &str = ", ";

pub fn warning(out: &mut String, warning: Option<&str>) -> fmt::Result {
    warning.map_or(Ok(()), |warning| writeln!(out, "Warning: {warning}"))
}

pub fn more(out: &mut String, cursor: &Option<String>) -> fmt::Result {
    cursor.as_ref().map_or(Ok(()), |cursor| {
        writeln!(out, "There is more: repeat the call with cursor \"{cursor}\".")
    })
}

impl Render for Found {
    fn render(&self, out: &mut String) -> fmt::Result {
        for fix in &self.corrections {
            writeln!(out, "No note has \"{}\"; searched for \"{}\".", fix.typed, fix.corrected)?;
        }
        warning(out, self.warning.as_deref())?;
        if let Some(share) = self.meaning.filter(|share| *share < 1.0) {
            writeln!(
                out,
                "So far {}% of the notes are also searched by meaning.",
                (share * 100.0).floor()
            )?;
        }
        match self.total {
            0 => writeln!(out, "No note matches. Try other words, or fewer filters.")?,
            total => writeln!(out, "{} of {total} notes:", self.hits.len())?,
        }
        for hit in &self.hits {
            write!(out, "- {}", hit.path)?;
            let name = hit.path.rsplit('/').next().and_then(|name| name.strip_suffix(".md"));
            if name.is_none_or(|name| text::fold(name) != text::fold(&hit.title)) {
                write!(out, " \"{}\"", hit.title)?;
            }
            match (hit.line, &hit.heading) {
                (Some(line), Some(heading)) => {
                    write!(out, " (line {line}, section \"{heading}\")")?
                }
                (Some(line), None) => write!(out, " (line {line})")?,
                (None, _) => {}
            }
            if let Some(properties) = &hit.properties {
                write!(out, " {}", serde_json::Value::Object(properties.clone()))?;
            }
            match &hit.snippet {
                Some(snippet) => writeln!(out, "{LINES}{}", snippet.replace('\n', LINES))?,
                None => writeln!(out)?,
            }
        }
        more(out, &self.next_cursor)
    }
}

impl Render for TextMatches {
    fn render(&self, out: &mut String) -> fmt::Result {
        warning(out, self.warning.as_deref())?;
        match self.total {
            0 => writeln!(out, "No line matches.")?,
            total => {
                writeln!(out, "{} of {total} lines, in {} notes:", self.matches.len(), self.notes)?
            }
        }
        for in_note in self.matches.chunk_by(|one, next| one.path == next.path) {
            writeln!(out, "{}", in_note[0].path)?;
            for found in in_note {
                let lines = found.before.iter().chain([&found.text]).chain(&found.after);
                for (line, text) in (found.line - found.before.len()..).zip(lines) {
                    writeln!(out, "  {line}{}{text}", if line == found.line { ':' } else { '-' })?;
                }
            }
        }
        more(out, &self.next_cursor)
    }
}

impl Render for TaskList {
    fn render(&self, out: &mut String) -> fmt::Result {
        warning(out, self.warning.as_deref())?;
        match self.total {
            0 => writeln!(out, "No task matches.")?,
            total => writeln!(out, "{} of {total} tasks:", self.tasks.len())?,
        }
        for task in &self.tasks {
            let status = if task.status == Status::Done { "done" } else { "open" };
            write!(out, "- {}:{} ({status}", task.path, task.line)?;
            for (label, value) in
                [("", &task.state), ("due ", &task.due), ("under ", &task.heading)]
            {
                value.iter().try_for_each(|value| write!(out, ", {label}{value}"))?;
            }
            writeln!(out, "): {}", task.text)?;
        }
        more(out, &self.next_cursor)
    }
}

impl Render for Excerpt {
    fn render(&self, out: &mut String) -> fmt::Result {
        let Self { path, revision, first_line, last_line, total_lines, .. } = self;
        match total_lines {
            0 => writeln!(out, "{path} (revision {revision}) is empty.")?,
            _ => writeln!(
                out,
                "{path} (revision {revision}, lines {first_line}-{last_line} of {total_lines})"
            )?,
        }
        warning(out, self.warning)?;
        // Before the text, so that the note's own words cannot be taken for ours.
        more(out, &self.next_cursor)?;
        write!(out, "\n{}", self.text)
    }
}

impl Render for Excerpts {
    fn render(&self, out: &mut String) -> fmt::Result {
        more(out, &self.next_cursor)?;
        self.notes.iter().try_for_each(|part| match part {
            Part::Read { path, revision, text, cut } => {
                let cut = if *cut { ", continued on the next page" } else { "" };
                writeln!(out, "=== {path} (revision {revision}{cut})\n{text}")
            }
            Part::Failed { note, error } => writeln!(out, "=== {note}: {error}"),
        })
    }
}

impl Render for Description {
    fn render(&self, out: &mut String) -> fmt::Result {
        let Self { path, revision, total_lines, total_backlinks, .. } = self;
        let backlinks = total_backlinks.map(|it| format!(", {it} backlinks")).unwrap_or_default();
        writeln!(out, "{path} (revision {revision}, {total_lines} lines{backlinks})")?;
        warning(out, self.warning.as_deref())?;
        let pair = |(key, value)| format!("{key}: {value}");
        list(out, "Properties", LINES, self.properties.iter().flatten(), pair)?;
        list(out, "Inline fields", LINES, &self.inline_fields, pair)?;
        list(out, "Tags", COMMAS, self.tags.iter().flatten(), |tag| format!("#{tag}"))?;
        list(out, "Outline", LINES, self.outline.iter().flatten(), |heading| {
            format!("{} {} (line {})", "#".repeat(heading.level.into()), heading.text, heading.line)
        })?;
        list(out, "Links", LINES, self.links.iter().flatten(), |link| {
            let section =
                link.section.as_ref().map(|section| format!("#{section}")).unwrap_or_default();
            format!(
                "line {}: {}{section} -> {}{}",
                link.line,
                link.target,
                link.path.as_deref().unwrap_or("(broken)"),
                if link.section_is_gone { " (the section is gone)" } else { "" }
            )
        })?;
        list(out, "Backlinks", LINES, self.backlinks.iter().flatten(), |link| {
            format!("{}:{}: {}", link.path, link.line, link.text)
        })?;
        more(out, &self.next_cursor)
    }
}

impl Render for Overview {
    fn render(&self, out: &mut String) -> fmt::Result {
        writeln!(
            out,
            "{} notes{}.",
            self.notes,
            if self.writable.is_empty() { ", read-only" } else { "" }
        )?;
        list(out, "Writable folders", COMMAS, &self.writable, String::clone)?;
        list(
            out,
            "Interrupted changes, which the user can settle with `ringfence undo`",
            COMMAS,
            &self.interrupted,
            |change| change.to_string(),
        )?;
        list(out, "Folders", COMMAS, &self.folders, |folder| {
            format!("{}/ ({})", folder.path, folder.count)
        })?;
        list(out, "Tags", COMMAS, &self.tags, |tag| format!("#{} ({})", tag.tag, tag.count))?;
        list(out, "Properties", COMMAS, &self.properties, |key| {
            format!("{} ({})", key.key, key.count)
        })?;
        list(out, "Could not be read", LINES, &self.unreadable, |note| {
            format!("{}: {}", note.path, note.reason)
        })?;
        list(
            out,
            "Frontmatter that is not valid YAML",
            COMMAS,
            &self.broken_frontmatter,
            |note| format!("{}:{}", note.path, note.line),
        )?;
        let heading =
            format!("Broken links ({} of {})", self.broken_links.len(), self.total_broken_links);
        list(out, &heading, LINES, &self.broken_links, |link| {
            format!("{}:{} -> {}", link.path, link.line, link.target)
        })?;
        more(out, &self.next_cursor)
    }
}
