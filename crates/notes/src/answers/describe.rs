//! A note's outline, properties, tags and links, without its text.

use std::sync::Arc;

use markdown::LinkKind;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use text::Lines;

use crate::error::Result;
use crate::note::{self, Note};
use crate::page::{self, Cursor, bounded, brief};
use crate::snapshot::Snapshot;

#[derive(Deserialize, schemars::JsonSchema)]
pub struct DescribeRequest {
    /// Its path in the vault, or its name or alias as in a wikilink
    pub note: String,
    /// Default all
    #[serde(default)]
    pub only: Vec<Aspect>,
    /// nextCursor of the last result; repeat the other arguments
    pub cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Aspect {
    Outline,
    Properties,
    Tags,
    Links,
    Backlinks,
}

/// A part that was not asked for is None.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Description {
    pub path: Arc<str>,
    pub revision: String,
    pub total_lines: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline: Option<Vec<Heading>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<Map<String, Value>>,
    /// Kept apart, since `set_property` does not change them.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub inline_fields: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<Vec<Link>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backlinks: Option<Vec<Backlink>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_backlinks: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Heading {
    pub level: u8,
    pub text: String,
    pub line: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    pub target: String,
    /// None for a broken link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub section_is_gone: bool,
    pub line: usize,
}

#[derive(Serialize)]
pub struct Backlink {
    pub path: Arc<str>,
    pub line: usize,
    pub text: String,
}

impl Snapshot<'_> {
    pub fn describe(&self, request: &DescribeRequest) -> Result<Description> {
        let catalogue = &*self.catalogue;
        let (note, loaded, _) = self.open_note(&request.note)?;
        let fresh = (!note.is(&loaded)).then(|| Note::afresh(&loaded));
        let (known, text) = (fresh.as_ref().unwrap_or(note), &loaded.text);
        let (summary, lines, mut links) = (known.summary(), Lines::new(text), known.all_links());
        let resolve =
            |link: &note::Link| catalogue.resolver().resolve(note.origin(), link.target, link.kind);
        links.retain(|link| link.kind != LinkKind::Tag || resolve(link).is_some());
        links.sort_by_key(|link| link.end);
        let outline = markdown::outline_of_headings(text, &known.layout(&loaded).headings);
        let headings = outline.unwrap_or_else(|| loaded.origin().parse(text).outline()).headings;
        let error = summary.broken_yaml.and_then(|_| loaded.origin().parse(text).error);
        let wants = |aspect| request.only.is_empty() || request.only.contains(&aspect);
        let [properties, fields] = [summary.properties(), summary.fields()].map(Vec::from_iter);
        let to_it = if wants(Aspect::Backlinks) { catalogue.links_to(note) } else { Vec::new() };
        let from_others = to_it.into_iter().filter(|(from, _)| from.path != note.path);
        let mut backlinks: Vec<_> = from_others.map(|(from, link)| (from, link.line)).collect();
        backlinks.sort_by_key(|(from, line)| (&from.path, *line));
        backlinks.dedup_by_key(|(from, line)| (&from.path, *line));

        let mut page = Description {
            path: note.path.clone(),
            revision: loaded.revision().to_string(),
            total_lines: lines.count(),
            outline: wants(Aspect::Outline).then(Vec::new),
            properties: wants(Aspect::Properties).then(Map::new),
            tags: wants(Aspect::Tags).then(Vec::new),
            links: wants(Aspect::Links).then(Vec::new),
            backlinks: wants(Aspect::Backlinks).then(Vec::new),
            total_backlinks: wants(Aspect::Backlinks).then_some(backlinks.len()),
            warning: error.map(|error| {
                format!(
                    "The frontmatter is not valid {} at line {}: {}",
                    error.notation,
                    error.line,
                    brief(&error.message)
                )
            }),
            ..Description::default()
        };
        let (mut batch, mut landings) = (self.source.fence.batch(), foldhash::HashMap::default());
        let mut link = |link: &note::Link| -> Result<Link> {
            let (path, section) = (resolve(link), Some(link.fragment).filter(|it| !it.is_empty()));
            let mut section_is_gone = false;
            if let Some((path, section)) = path.zip(section) {
                if !landings.contains_key(path) {
                    landings.insert(path.clone(), self.landings(&mut batch, path)?);
                }
                section_is_gone = landings[path].as_ref().is_some_and(|it| !it.has(section));
            }
            let (target, path, section) = (brief(link.target), path.cloned(), section.map(brief));
            Ok(Link { target, path, section, section_is_gone, line: link.line })
        };
        let heading = |heading: &markdown::Heading| Heading {
            level: heading.level,
            text: brief(&heading.text),
            line: lines.line_of(heading.span.start),
        };
        let rows = [
            (Aspect::Outline, headings.len()),
            (Aspect::Properties, properties.len() + fields.len()),
            (Aspect::Tags, summary.tags.len()),
            (Aspect::Links, links.len()),
            (Aspect::Backlinks, backlinks.len()),
        ];
        let rows = rows.into_iter().filter(|(aspect, _)| wants(*aspect)).map(|(_, count)| count);
        let cursor = Cursor::about((&page.revision, &request.only));
        let mut quoter = Quoter { snapshot: self, path: Arc::default(), text: None };
        let next = page::fill(
            cursor.position(request.cursor.as_deref())?..rows.fold(0, usize::max),
            |row, room| {
                if let Some(outline) = &mut page.outline {
                    room.add(outline, headings.get(row).map(heading));
                }
                if let Some(tags) = &mut page.tags {
                    room.add(tags, summary.tags.get(row).map(|tag| brief(tag)));
                }
                if let Some(listed) = &mut page.links {
                    room.add(listed, links.get(row).map(&mut link).transpose()?);
                }
                if let Some(own) = &mut page.properties {
                    let (map, pair) = match row.checked_sub(properties.len()) {
                        None => (own, properties.get(row)),
                        Some(row) => (&mut page.inline_fields, fields.get(row)),
                    };
                    let pair = pair.map(|(key, value)| (brief(key), bounded(value)));
                    map.extend(pair.inspect(|pair| _ = room.charge(pair)));
                }
                if let Some((list, (from, line))) = page.backlinks.as_mut().zip(backlinks.get(row))
                {
                    room.add(list, quoter.backlink(from, *line)?);
                }
                Ok(())
            },
        )?;
        page.next_cursor = next.map(|row| cursor.at(row));
        Ok(page)
    }
}

/// Quotes lines of other notes, reading each note once.
struct Quoter<'a> {
    snapshot: &'a Snapshot<'a>,
    path: Arc<str>,
    text: Option<(String, Lines)>,
}

impl Quoter<'_> {
    fn backlink(&mut self, from: &Note, line: usize) -> Result<Option<Backlink>> {
        const QUOTE_CHARS: usize = 160;
        if self.path != from.path {
            self.text = self.snapshot.reread(from)?.map(|loaded| {
                let lines = Lines::new(&loaded.text);
                (loaded.text, lines)
            });
            self.path = from.path.clone();
        }
        let Self { path, text: Some((text, lines)), .. } = self else { return Ok(None) };
        let text = text::clip(text[lines.span(line)].trim(), QUOTE_CHARS).into_owned();
        Ok(Some(Backlink { path: path.clone(), line, text }))
    }
}
