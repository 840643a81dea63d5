//! Tasks, as Obsidian's Tasks and Kanban plugins and Logseq write them. What depends on a vault's
//! settings is left as it is written.

use std::ops::Range;

use serde::Deserialize;
use text::{Lines, fold};

use crate::dialect::Dialect;
use crate::lines::{item_content, line_end};
use crate::spans::covering;
use crate::structure::{Field, Mark, Parsed, Progress, StretchKind, Task, Tasks};

#[rustfmt::skip]
const KEYWORDS: [(&str, Progress); 11] = {
    use Progress::*;
    [
        ("TODO ", Todo), ("LATER ", Todo), ("WAIT ", OnHold), ("WAITING ", OnHold),
        ("DOING ", InProgress), ("NOW ", InProgress), ("STARTED ", InProgress), ("IN-PROGRESS ", InProgress),
        ("DONE ", Done), ("CANCELED ", Cancelled), ("CANCELLED ", Cancelled),
    ]
};

/// The mark that a list item's `content` starts with, and its length.
pub fn mark(content: &str, dialect: Dialect) -> Option<(Mark, usize)> {
    if let Some(inside) = content.strip_prefix('[') {
        let symbol = inside.chars().next().filter(|symbol| *symbol != '\n')?;
        let rest = inside[symbol.len_utf8()..].strip_prefix(']')?.strip_prefix([' ', '\t'])?;
        return Some((Mark::Checkbox(symbol), content.len() - rest.len()));
    }
    matches!(dialect, Dialect::Logseq | Dialect::Unmarked).then_some(())?;
    let words = content.trim_start_matches('#').trim_start_matches(' ');
    let (keyword, progress) = KEYWORDS.iter().find(|(keyword, _)| words.starts_with(keyword))?;
    Some((Mark::Keyword(*progress), content.len() - words.len() + keyword.len()))
}

/// Fills in the tasks that start at `starts`, and takes their fields from the note's, as Dataview
/// does. `front_tags` are the tags of the frontmatter.
pub fn read(
    note: &mut Parsed,
    text: &str,
    lines: &Lines,
    dialect: Dialect,
    starts: &[usize],
    front_tags: Vec<String>,
) {
    if starts.is_empty() || dialect == Dialect::Logseq && note.properties.contains_key("template") {
        return;
    }
    let is_board = note.properties.contains_key("kanban-plugin");
    let archive = is_board.then(|| archive_start(note, text)).flatten().unwrap_or(usize::MAX);
    let templates = if dialect == Dialect::Logseq { templates(note, text, lines) } else { vec![] };
    let mut tags = note.tag_spans.clone();
    tags.sort_unstable_by_key(|tag| tag.start);
    let (mut items, mut extents, mut headings) = (Vec::new(), Vec::new(), Vec::new());
    for &start in starts {
        let Some((mark, length)) = mark(&text[start..], dialect) else { continue };
        let words = text[start + length..line_end(text, start)].trim();
        let extent = start..own_lines_end(text, start);
        if !words.is_empty() && !covers(&templates, start) {
            let fields = within(&note.fields, |field| field.key.start, &extent);
            let tags = within(&tags, |tag| tag.start, &extent);
            let above = note.headings.partition_point(|it| it.span.start <= start).checked_sub(1);
            headings.extend(above.filter(|above| headings.last() != Some(above)));
            items.push(Task {
                heading: headings.len().checked_sub(1),
                line: lines.line_of(start),
                mark,
                is_archived: start > archive,
                text: words.to_owned(),
                due: due(text, extent.clone(), fields, is_board).map(str::to_owned),
                tags: tags.iter().map(|tag| text[tag.clone()].to_owned()).collect(),
            });
        }
        extents.push(extent);
    }
    note.fields.retain(|field| !covers(&extents, field.key.start));
    let loose = tags.into_iter().filter(|tag| !covers(&extents, tag.start)).map(|tag| &text[tag]);
    let shared: foldhash::HashSet<_> =
        front_tags.iter().map(String::as_str).chain(loose).map(fold).collect();
    note.tasks = Tasks {
        items,
        headings: headings.iter().map(|&index| note.headings[index].text.clone()).collect(),
        note_tags: note.tags.iter().filter(|tag| shared.contains(&fold(tag))).cloned().collect(),
        is_board,
        date_format: is_board.then(|| board_settings(note, text)).flatten(),
    };
}

fn within<'a, T>(all: &'a [T], start: impl Fn(&T) -> usize, span: &Range<usize>) -> &'a [T] {
    let before = |end| all.partition_point(|item| start(item) < end);
    &all[before(span.start)..before(span.end)]
}

fn covers(spans: &[Range<usize>], at: usize) -> bool {
    covering(spans, |span| span, at).is_some()
}

/// The end of an item's first line and the indented ones that go on with it.
fn own_lines_end(text: &str, start: usize) -> usize {
    let first_end = line_end(text, start);
    let goes_on = |line: &&str| {
        line.starts_with([' ', '\t']) && !line.trim().is_empty() && item_content(line).is_none()
    };
    let more = text[first_end..].split_inclusive('\n').take_while(goes_on);
    first_end + more.map(str::len).sum::<usize>()
}

fn due<'a>(text: &'a str, task: Range<usize>, fields: &[Field], is_board: bool) -> Option<&'a str> {
    let written = &text[task];
    let after = |opener: &str| {
        let (before, rest) = written.rsplit_once(opener)?;
        (before.matches('`').count() % 2 == 0).then_some(rest)
    };
    let day = |rest: &'a str| {
        let rest = rest.trim_start_matches(['\u{FE0F}', ' ', '\u{A0}', '[']);
        let end = rest.find(|c: char| !c.is_ascii_digit() && !"-/.".contains(c));
        Some(rest[..end.unwrap_or(rest.len())].trim_end_matches('.')).filter(|day| day.len() >= 8)
    };
    let emoji = ["📅", "📆", "🗓"].into_iter().find_map(|emoji| day(after(emoji)?));
    let field = || {
        let field = fields.iter().find(|it| text[it.key.clone()].eq_ignore_ascii_case("due"))?;
        Some(text[field.value.clone()].trim_matches(['[', ']'])).filter(|day| !day.is_empty())
    };
    let card = || {
        let mut openers = written.match_indices('@').map(|(at, _)| written.split_at(at));
        openers.find_map(|(before, rest)| {
            // `@@{10:00}` is a time.
            let closer = match rest.as_bytes() {
                [_, b'{', ..] if !before.ends_with('@') => '}',
                [_, b'[', ..] if is_board => ']',
                _ => return None,
            };
            let inside = rest[2..rest.floor_char_boundary(100)].split_once(closer)?.0;
            Some(inside.trim_start_matches('[')).filter(|day| day.contains(char::is_numeric))
        })
    };
    let planned = || ["DEADLINE: <", "SCHEDULED: <"].into_iter().find_map(|key| day(after(key)?));
    emoji.or_else(field).or_else(card).or_else(planned)
}

/// A board's last lane is its archive if a rule stands above it. Its name is in the user's language.
fn archive_start(note: &Parsed, text: &str) -> Option<usize> {
    let start = note.headings.last()?.span.start;
    text[..start].trim_end().ends_with("\n***").then_some(start)
}

/// The date format in the comment that ends a board.
fn board_settings(note: &Parsed, text: &str) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    struct Settings {
        date_format: Option<String>,
    }
    let comment = note.stretches.iter().rfind(|it| it.kind == StretchKind::Comment)?;
    let comment = text[comment.span.clone()].strip_prefix("%% kanban:settings")?;
    let json = comment.get(comment.find('{')?..=comment.rfind('}')?)?;
    serde_json::from_str::<Settings>(json).ok()?.date_format
}

/// Logseq's templates: each block with the property `template`, and its children.
fn templates(note: &Parsed, text: &str, lines: &Lines) -> Vec<Range<usize>> {
    let indent = |line: usize| {
        let line = &text[lines.span(line)];
        item_content(line).map(|_| line.len() - line.trim_start().len())
    };
    let mut found: Vec<Range<usize>> = Vec::new();
    for field in note.fields.iter().filter(|field| &text[field.key.clone()] == "template") {
        if covers(&found, field.key.start) {
            continue;
        }
        let marked = lines.line_of(field.key.start);
        let first = (1..=marked).rfind(|line| indent(*line).is_some()).unwrap_or(1);
        let depth = indent(first).unwrap_or(0);
        let next =
            (marked + 1..=lines.count()).find(|it| indent(*it).is_some_and(|it| it <= depth));
        found.push(lines.span(first).start..next.map_or(text.len(), |it| lines.span(it).start));
    }
    found
}
