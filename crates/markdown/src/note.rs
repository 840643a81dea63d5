//! Joins the frontmatter and the body into one structure.

use std::ops::Range;

use text::{Lines, fold};

use crate::dialect::Dialect;
use crate::frontmatter::{self, Frontmatter, Head, page};
use crate::spans::covering;
use crate::structure::{Heading, Link, LinkKind, Notation, Outline, Parsed, StretchKind, Tasks};
use crate::{body, links, section, tasks};

/// What [`parse`] finds of these, without reading properties, links or tags.
pub fn outline(text: &str, dialect: Dialect) -> Outline {
    body::outline(text, frontmatter::split(text, dialect).body_start)
}

/// The outline of a text that has no frontmatter, whatever it starts with.
///
/// A part of a note, from the start of one heading through a later one, can be read alone. If both
/// are found again, what lies between them is what the whole note has there, with two provisos.
/// An opener in the part that is not [closed](crate::Stretch::closed) may close below it. And if
/// the part was edited, it may now close such an opener above it.
pub fn outline_of_body(text: &str) -> Outline {
    body::outline(text, 0)
}

/// The headings alone, from the spans that an earlier parse of this very text gave them. Nothing
/// between them is read, so their lines are not counted.
pub fn outline_of_headings(text: &str, spans: &[Range<usize>]) -> Option<Outline> {
    let heading = |span: &Range<usize>| {
        let alone = outline_of_body(text.get(span.clone())?).headings.pop()?;
        Some(Heading { span: span.clone(), ..alone })
    };
    let headings = spans.iter().map(heading).collect::<Option<_>>()?;
    let mut outline = Outline { headings, ..Outline::default() };
    outline.end_sections(text.len());
    Some(outline)
}

pub fn parse(text: &str, dialect: Dialect) -> Parsed {
    let (lines, head) = (&Lines::new(text), frontmatter::split(text, dialect));
    let (front, body_start) = (frontmatter::read(text, &head), head.body_start);
    let (Outline { headings, blocks, stretches }, body) =
        body::read(text, body_start, lines, dialect);
    let opening_heading = headings.first().filter(|heading| {
        heading.level == 1 && text[body_start..heading.span.start].trim().is_empty()
    });
    let title = front.title().or_else(|| opening_heading.map(|h| section::plain(&h.text)));
    let aliases = distinct(front.aliases().iter().map(String::as_str));
    let start_of = |tag: &str| tag.as_ptr() as usize - text.as_ptr() as usize;
    let tag_spans = body.tags.iter().map(|tag| start_of(tag)..start_of(tag) + tag.len()).collect();
    let front_tags = front.tags();
    let tags = distinct(front_tags.iter().map(String::as_str).chain(body.tags));
    let is_code = |link: &Link| {
        let stretch = covering(&stretches, |it| &it.span, link.span.start);
        stretch.is_some_and(|it| it.kind == StretchKind::Fence)
    };
    let mut links = body.links;
    links.extend(links::hugo::links(text, body_start, lines).filter(|link| !is_code(link)));
    links.extend(property_links(text, &head, &front, lines, dialect));
    links.sort_by_key(|link| link.span.end);
    let mut note = Parsed {
        body_start,
        properties: front.properties,
        error: front.error,
        title: title.filter(|title| !title.is_empty()),
        aliases,
        tags,
        tag_spans,
        headings,
        blocks,
        stretches,
        links,
        tasks: Tasks::default(),
        fields: body.annotations.fields,
    };
    tasks::read(&mut note, text, lines, dialect, &body.annotations.tasks, front_tags);
    note
}

fn property_links(
    text: &str,
    head: &Head,
    front: &Frontmatter,
    lines: &Lines,
    dialect: Dialect,
) -> Vec<Link> {
    let mut found = Vec::new();
    for value in &front.linking {
        let written = text.get(value.clone()).unwrap_or_default();
        let first = written.chars().next().filter(|_| head.notation != Notation::Lines);
        let mut within = Vec::new();
        if written.contains("](") || written.contains(['<', '#']) {
            within = body::links_within(text, value.clone(), lines, dialect);
        }
        // A wikilink in a property counts whatever stands around it.
        within.retain(|link| {
            link.kind != LinkKind::Wiki && !text[link.span.start..].starts_with("[[")
        });
        within.extend(links::wikis_in(text, value.clone(), lines, dialect));
        found.extend(within.into_iter().map(|link| links::unquoted(link, first)));
    }
    if head.notation == Notation::Lines && dialect == Dialect::Logseq {
        let tags = page::fields(text).filter(|field| field.key.eq_ignore_ascii_case("tags"));
        for value in tags.map(|field| field.value) {
            let items = page::items(&text[value.clone()]);
            let items = items.map(|item| value.start + item.start..value.start + item.end);
            let names = items.filter(|item| !text[item.clone()].contains(['[', '#', '"']));
            found.extend(names.map(|name| links::tag(text, name, lines)));
        }
    }
    found
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    names.filter(|name| !name.is_empty() && seen.insert(fold(name))).map(str::to_owned).collect()
}
