//! Whether edits have changed how the text around them is read.

use std::ops::Range;

use text::{Kept, clip};

use crate::spans::covering;
use crate::structure::{FrontmatterError, Heading, Link, Parsed};

const MAX_QUOTED_CHARS: usize = 80;

/// Lines are those of the note before the edits.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Misreading {
    #[error("the heading {text:?} at line {line} would no longer be a heading. {CLOSE_IT}")]
    HeadingLost { line: usize, text: String },
    #[error("the link to {target:?} at line {line} would no longer be that link. {CLOSE_IT}")]
    LinkLost { line: usize, target: String },
    #[error(
        "line {line} would become part of a heading, because a line of `---` or `===` would stand \
         directly below text. Put a blank line between them"
    )]
    Underlined { line: usize },
    #[error(
        "the frontmatter at line 1 would no longer be read as properties. Keep it at the top, with the \
         lines that enclose it, or include all of it in `oldText`"
    )]
    FrontmatterLost,
    #[error(
        "the frontmatter would no longer be valid {} at its new line {} ({}). set_property writes any value safely", .0.notation, .0.line, quoted(&.0.message)
    )]
    FrontmatterBroken(FrontmatterError),
}

const CLOSE_IT: &str = "The edit may leave a code fence, a comment or HTML open, join two lines, or \
    leave the line indented like code. If that is meant, use `replace` with the line in `oldText`";

/// A link as it was, and as it is.
pub type LinkPair<'a> = (&'a Link, &'a Link);

/// A note before and after its edits.
pub struct Comparison<'a, 't> {
    pub old_text: &'t str,
    pub new_text: &'t str,
    pub old: &'a Parsed,
    pub new: &'a Parsed,
    pub kept: &'t Kept,
}

impl<'a> Comparison<'a, '_> {
    /// An edit may bring headings to light, as by closing a fence, but may not bury any.
    pub fn check_structure(&self) -> Result<(), Misreading> {
        self.check_frontmatter()?;
        for old in &self.old.headings {
            let Some(start) = self.kept.now(&old.span) else { continue };
            if heading_at(self.new, start)
                .is_none_or(|new| new.span.start != start || new.level != old.level)
            {
                return Err(Misreading::HeadingLost { line: old.line, text: quoted(&old.text) });
            }
        }
        let mut edited = self.new.headings.iter().filter(|new| self.kept.was(&new.span).is_none());
        edited.try_for_each(|heading| self.check_underlining(heading))
    }

    /// The links that no edit went into.
    pub fn untouched_links(&self) -> Result<Vec<LinkPair<'a>>, Misreading> {
        let by_target: foldhash::HashMap<_, _> =
            self.new.links.iter().map(|link| (link.target_span.start, link)).collect();
        let pair = |old: &'a Link| {
            self.kept.now(&old.span)?;
            self.kept
                .now(&(old.target_span.start..old.target_span.end.max(old.fragment_span.end)))?;
            let start = self.kept.now(&old.target_span)?;
            Some(same_link(old, by_target.get(&start).copied()))
        };
        self.old.links.iter().filter_map(pair).collect()
    }

    /// For edits that only respell targets.
    pub fn all_links(&self) -> Result<Vec<LinkPair<'a>>, Misreading> {
        let pair = |(index, old)| same_link(old, self.new.links.get(index));
        self.old.links.iter().enumerate().map(pair).collect()
    }

    fn check_frontmatter(&self) -> Result<(), Misreading> {
        if self.old.properties.is_empty() {
            return Ok(());
        }
        let is_in_body =
            |line: Range<usize>| self.kept.now(&line).is_some_and(|now| now >= self.new.body_start);
        let has_value =
            |line: &Range<usize>| self.old_text[line.clone()].contains(char::is_alphanumeric);
        if lines(self.old_text, 0..self.old.body_start).filter(has_value).any(is_in_body) {
            return Err(Misreading::FrontmatterLost);
        }
        match (&self.old.error, &self.new.error) {
            (None, Some(error)) => Err(Misreading::FrontmatterBroken(error.clone())),
            _ => Ok(()),
        }
    }

    /// An underline turns the paragraph above it into a heading, whoever wrote either.
    fn check_underlining(&self, heading: &Heading) -> Result<(), Misreading> {
        for line in lines(self.new_text, heading.span.clone()) {
            if let Some(was) = self.kept.was(&line)
                && heading_at(self.old, was).is_none()
            {
                return Err(Misreading::Underlined {
                    line: text::Lines::new(self.old_text).line_of(was),
                });
            }
        }
        Ok(())
    }
}

fn same_link<'a>(old: &'a Link, new: Option<&'a Link>) -> Result<LinkPair<'a>, Misreading> {
    let new = new.filter(|new| old.in_comment || !new.in_comment);
    match new.filter(|new| (new.kind, &new.fragment) == (old.kind, &old.fragment)) {
        Some(new) => Ok((old, new)),
        None => Err(Misreading::LinkLost { line: old.line, target: quoted(&old.target) }),
    }
}

fn heading_at(parsed: &Parsed, offset: usize) -> Option<&Heading> {
    covering(&parsed.headings, |heading| &heading.span, offset)
}

/// Without their line ends.
fn lines(text: &str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text[span.clone()].split_inclusive('\n').scan(span.start, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some(start..start + line.trim_end_matches(['\r', '\n']).len())
    })
}

fn quoted(text: &str) -> String {
    clip(text, MAX_QUOTED_CHARS).into_owned()
}
