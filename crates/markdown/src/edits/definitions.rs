//! Footnotes and reference links are defined away from their uses, mostly at the end of a note.
//! Text that is dropped or moved must not part the two.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use text::{clip, fold};

use super::bounds::Unclear;
use crate::lines::{Splice, content};
use crate::note::outline_of_body;
use crate::spans::covering;

struct Definition<'a> {
    label: &'a str,
    /// Whole lines, with those that continue a footnote.
    span: Range<usize>,
}

fn definitions(text: &str) -> Vec<Definition<'_>> {
    if !text.contains("]:") {
        return Vec::new();
    }
    let stretches = outline_of_body(text).stretches;
    let is_hidden = |at: usize| covering(&stretches, |it| &it.span, at).is_some();
    let (mut found, mut end, mut is_open) = (Vec::<Definition>::new(), 0, false);
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        let label = content(line).strip_prefix('[').and_then(|rest| rest.split_once(']'));
        match (
            label.filter(|(_, rest)| rest.starts_with(':') && !is_hidden(start)),
            found.last_mut(),
        ) {
            (Some((label, _)), _) => {
                found.push(Definition { label, span: start..end });
                is_open = label.starts_with('^');
            }
            _ if line.trim().is_empty() => {}
            (None, Some(last)) if is_open && line.starts_with([' ', '\t']) => last.span.end = end,
            _ => is_open = false,
        }
    }
    found
}

/// The folded labels that a text may use.
fn uses(text: &str) -> HashSet<String> {
    let label = |(at, _): (usize, &str)| {
        let rest = &text[at + 1..];
        let (label, after) = rest.split_at(rest.find(['[', ']', '\n'])?);
        let is_definition = after.starts_with("]:") && crate::lines::starts_line(text, at, &[' ']);
        // Foam's definitions serve its wikilinks.
        (after.starts_with(']') && !after.starts_with("](") && !is_definition).then(|| fold(label))
    };
    text.match_indices('[').filter_map(label).collect()
}

/// Refuses to drop a definition that the rest of the note uses, unless `text` has it too.
pub fn check_dropped(note: &str, dropped: Range<usize>, text: &str) -> Result<(), Unclear> {
    let kept: HashSet<_> = definitions(text).iter().map(|it| fold(it.label)).collect();
    let mut lost = definitions(&note[dropped.clone()]);
    lost.retain(|it| !kept.contains(&fold(it.label)));
    if lost.is_empty() {
        return Ok(());
    }
    let used = uses(&[&note[..dropped.start], &note[dropped.end..]].concat());
    lost.iter().find(|it| used.contains(&fold(it.label))).map_or(Ok(()), |it| {
        let line = note[..dropped.start + it.span.start].matches('\n').count() + 1;
        Err(Unclear::Definition { line, label: clip(it.label, 60).into() })
    })
}

/// The text of `span` for another note, and the splices that take it out of this one. Each side
/// has the definitions that it uses.
pub fn parted(note: &str, span: Range<usize>) -> (String, Vec<Splice>) {
    let going = uses(&note[span.clone()]);
    let staying = uses(&[&note[..span.start], &note[span.end..]].concat());
    let (mut text, mut added, mut left) = (String::new(), String::new(), String::new());
    let (mut splices, mut at) = (Vec::new(), span.start);
    for Definition { label, span: place } in definitions(note) {
        let (goes, stays) = (going.contains(&fold(label)), staying.contains(&fold(label)));
        let written = format!("{}\n", note[place.clone()].trim_end());
        // Straight below a footnote, another kind of definition would be part of it.
        let add = |list: &mut String| {
            list.extend((!list.is_empty()).then_some('\n'));
            list.push_str(&written);
        };
        if span.contains(&place.start) {
            if stays {
                add(&mut left);
            }
            if stays && !goes {
                text += &note[at..place.start];
                at = place.end.min(span.end);
            }
        } else if goes {
            add(&mut added);
            splices.extend((!stays).then(|| (place, String::new())));
        }
    }
    text += &note[at..span.end];
    if !added.is_empty() {
        text = format!("{}\n\n{added}", text.trim_end());
    }
    if !left.is_empty() && span.end < note.len() {
        left.push('\n');
    }
    splices.push((span, left));
    (text, splices)
}

/// `text` with other labels for the footnotes that `note` has too.
pub fn fitted(text: &str, note: &str) -> Result<String, Unclear> {
    let taken: HashMap<_, _> =
        definitions(note).into_iter().map(|it| (fold(it.label), note[it.span].trim())).collect();
    let mut fitted = text.to_owned();
    for Definition { label, span } in definitions(text) {
        let Some(other) = taken.get(&fold(label)) else { continue };
        if label.starts_with('^') {
            let is_free = |new: &String| !note.contains(new) && !fitted.contains(new);
            let new = (2..).map(|number| format!("[{label}-{number}]")).find(is_free);
            fitted = fitted.replace(&format!("[{label}]"), &new.unwrap_or_default());
        } else if *other != text[span].trim() {
            return Err(Unclear::DefinedTwice(clip(label, 60).into()));
        }
    }
    Ok(fitted)
}
