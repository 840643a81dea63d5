//! What `--confirm` asks the user.
//!
//! A host may render Markdown, in which a note's name or text could hide itself or pose as ours.
//! So all of that stands in code.

use journal::Action;

use crate::terminal::Plain;

/// Claude Code shows no more than these.
const FIRST_LINES: usize = 3;
const MAX_NAMED: usize = 3;
const MAX_QUOTED_CHARS: usize = 80;

pub fn about(actions: &[Action], diff: &str) -> String {
    let mut lines = summary(actions);
    if lines.len() > FIRST_LINES {
        let rest = lines.split_off(FIRST_LINES - 1);
        lines.push(rest.join("; "));
    }
    let text = [("Removes", '-'), ("Adds", '+')].map(|(verb, sign)| text_change(verb, sign, diff));
    match lines.len() {
        1 => lines.extend(text.into_iter().flatten()),
        2 => lines.push(Vec::from_iter(text.into_iter().flatten()).join("; ")),
        _ => {}
    }
    let diff = Vec::from_iter(diff.lines().map(|line| Plain(line).to_string())).join("\n");
    format!("Allow this change? {}\n\n{}", lines.join("\n").trim_end(), text::fenced("diff", &diff))
}

/// A line for each kind of action, the gravest first. Folders come and go with their notes.
fn summary(actions: &[Action]) -> Vec<String> {
    let has_files = actions.iter().any(|action| !action.is_on_folder);
    let mut shown =
        Vec::from_iter(actions.iter().filter(|action| action.is_on_folder != has_files));
    shown.sort_by_key(|action| (action.verb != "Delete", action.verb != "Move", action.verb));
    let name = |action: &&Action| match &action.to {
        Some(to) => format!("{} to {}", path(&action.name), path(to)),
        None => path(&action.name),
    };
    let noun = if has_files { "files" } else { "folders" };
    let line = |alike: &[&Action]| {
        let (verb, count) = (alike[0].verb, alike.len());
        let names = Vec::from_iter(alike.iter().take(MAX_NAMED).map(name));
        match count {
            ..=MAX_NAMED => format!("{verb} {}", names.join(", ")),
            _ => format!("{verb} {count} {noun}: {} and {} more", names[0], count - 1),
        }
    };
    shown.chunk_by(|one, other| one.verb == other.verb).map(line).collect()
}

/// How many lines of the diff have this sign, and the first of them that is not blank.
fn text_change(verb: &str, sign: char, diff: &str) -> Option<String> {
    let lines = Vec::from_iter(diff.lines().filter_map(|line| line.strip_prefix(sign)));
    let quoted = lines.iter().map(|line| line.trim()).find(|line| !line.is_empty());
    let quoted = quoted.map(|line| code(&text::clip(line, MAX_QUOTED_CHARS)));
    Some(match (lines.len(), quoted) {
        (0, _) => return None,
        (1, Some(quoted)) => format!("{verb} the line {quoted}"),
        (count, Some(quoted)) => format!("{verb} {count} lines, from {quoted}"),
        (_, None) => format!("{verb} blank lines"),
    })
}

/// A long one loses its start, since its end is the note's name.
fn path(name: &str) -> String {
    match name.char_indices().nth_back(MAX_QUOTED_CHARS) {
        Some((cut @ 1.., _)) => code(&format!("…{}", &name[cut..])),
        _ => code(name),
    }
}

/// A span that no text inside it can close.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (ticks, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{ticks}{gap}{}{gap}{ticks}", Plain(text))
}
