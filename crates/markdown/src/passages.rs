//! A note in pieces that a language model can take in: its sections as a reader sees them, the
//! long ones cut at paragraphs.

use std::ops::Range;

use text::clip;

use crate::dialect::Dialect;
use crate::encoded::blanked;
use crate::lines::line_end;
use crate::section::plain;
use crate::spans::covering;
use crate::structure::{Heading, Parsed, StretchKind};
use crate::visible::{GONE, is_layout, kept, split_margin, visible};

/// About 300 tokens of English. A short rest stays with the passage before it.
const PASSAGE_BYTES: usize = 1400;
const REST_BYTES: usize = 350;
const HEADING_CHARS: usize = 200;
/// A heading with nothing under it says something from this length on, and is else a blank form.
const TELLING_BYTES: usize = 16;
/// Where a passage may end, the best first.
const ENDINGS: [&str; 8] = ["\n\n", "\n\r\n", "\n", ". ", "。", "? ", "，", " "];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passage {
    /// From its first word.
    pub span: Range<usize>,
    /// The note's title and the headings above it, a line each, and then its text.
    pub words: String,
}

impl Parsed {
    /// Each is cut from the start of its section, so an edit leaves the others as they were.
    pub fn passages(&self, text: &str, dialect: Dialect) -> impl Iterator<Item = Passage> {
        let mut unread = self.encoded_spans(text);
        let comments = self.stretches.iter().filter(|it| it.kind == StretchKind::Comment);
        unread.extend(comments.map(|comment| comment.span.clone()));
        let text = blanked(text, &unread);
        let mut above: Vec<&Heading> = Vec::new();
        (0..=self.headings.len()).flat_map(move |next| {
            let own = next.checked_sub(1).map(|index| &self.headings[index]);
            above.retain(|outer| own.is_some_and(|own| outer.level < own.level));
            above.extend(own.filter(|own| !text[own.span.clone()].trim().is_empty()));
            let start = own.map_or(self.body_start, |heading| heading.span.end);
            let end = self.headings.get(next).map_or(text.len(), |heading| heading.span.start);
            let shown = self.shown(&text, start..end, dialect);
            let names = above.iter().map(|heading| plain(&heading.text));
            let mut names = Vec::from_iter(self.title.clone().into_iter().chain(names));
            names.dedup();
            let lead: String = names.iter().map(|it| clip(it, HEADING_CHARS) + "\n").collect();
            let passage = |part: Range<usize>| {
                let is_blank = |byte: &&u8| **byte == GONE || byte.is_ascii_whitespace();
                let first = part.start + shown[part.clone()].iter().take_while(is_blank).count();
                let (span, words) =
                    (start + first..start + part.end, tidy(&kept(&shown[first..part.end])));
                words
                    .contains(char::is_alphanumeric)
                    .then(|| Passage { span, words: lead.clone() + &words })
            };
            let mut passages = Vec::from_iter(cut(&shown).into_iter().filter_map(passage));
            let stands_alone =
                |it: &&Heading| it.section_end == end && it.text.len() >= TELLING_BYTES;
            if let Some(heading) = own.filter(stands_alone).filter(|_| passages.is_empty()) {
                passages
                    .push(Passage { span: heading.span.clone(), words: lead.trim_end().into() });
            }
            passages
        })
    }

    fn shown(&self, text: &str, span: Range<usize>, dialect: Dialect) -> Vec<u8> {
        let (text, mut shown) = (&text[..span.end], Vec::with_capacity(span.len()));
        while span.start + shown.len() < span.end {
            let start = span.start + shown.len();
            let line = &text[start..line_end(text, start)];
            let stretch = covering(&self.stretches, |it| &it.span, start);
            let is_code = stretch.is_some_and(|it| it.kind == StretchKind::Fence);
            let (margin, content) = split_margin(line.trim_end(), is_code);
            shown.extend(margin.as_bytes());
            match is_layout(content) || is_definition(line) {
                true => shown.resize(shown.len() + content.len(), GONE),
                false => shown.extend(visible(content, None, is_code, dialect)),
            }
            shown.extend(&line.as_bytes()[margin.len() + content.len()..]);
        }
        shown
    }
}

/// Whether a line is only a link's label, its address and perhaps a title.
fn is_definition(line: &str) -> bool {
    let parts = line.trim().strip_prefix('[').and_then(|rest| rest.split_once("]:"));
    parts.is_some_and(|(label, rest)| {
        let after_address = rest.split_whitespace().nth(1);
        !label.contains(['[', ']', '^']) && after_address.is_none_or(|it| it.starts_with('"'))
    })
}

fn cut(shown: &[u8]) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    loop {
        let after = |count| (start..shown.len()).filter(|at| shown[*at] != GONE).nth(count);
        let limits = [PASSAGE_BYTES / 2, PASSAGE_BYTES, PASSAGE_BYTES + REST_BYTES].map(after);
        let [Some(least), Some(most), Some(_)] = limits else {
            parts.push(start..shown.len());
            return parts;
        };
        let ending = |mark: &&str| {
            memchr::memmem::rfind(&shown[least..most], mark.as_bytes())
                .map(|at| least + at + mark.len())
        };
        let in_a_word = || (least..=most).rfind(|at| shown[*at] & 0xC0 != 0x80).unwrap_or(most);
        let end = ENDINGS.iter().find_map(ending).unwrap_or_else(in_a_word);
        parts.push(std::mem::replace(&mut start, end)..end);
    }
}

/// Without blank lines and runs of spaces, which cost tokens.
fn tidy(text: &str) -> String {
    let lines = text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passages(text: &str) -> Vec<Passage> {
        crate::parse(text, Dialect::Obsidian).passages(text, Dialect::Obsidian).collect()
    }

    #[test]
    fn they_follow_the_sections_and_have_only_what_a_reader_sees() {
        let data = "iVBORw0KGgoAAAANSUhEUg".repeat(6);
        let text = format!(
            "---\na: b\n---\n# Plot\n\n## *Beds*\n\nSee [the plan](https://a.org/x) %%no%%\n\n\
             ### Empty\n## Shed\n- [[Tools|A spade]]\n\n![](data:image/png;base64,{data})\n\n[1]: a.md\n"
        );
        for text in [text.replace('\n', "\r\n"), text] {
            let found = passages(&text);
            let words = Vec::from_iter(found.iter().map(|it| &*it.words));
            assert_eq!(words, ["Plot\nBeds\nSee the plan", "Plot\nShed\n- A spade"]);
            assert!(text[found[0].span.clone()].starts_with("See "));
        }
    }

    #[test]
    fn no_line_of_prose_is_taken_for_a_definition_and_no_telling_heading_is_lost() {
        for line in [
            "- [[Ann]]: nuts",
            "[[Ann]]: nuts",
            "[^1]: nuts",
            "- [ ] [[Ann]]: nuts",
            "[a]: no nuts",
            "## Buy a big bag of nuts",
        ] {
            assert!(passages(line)[0].words.ends_with("nuts"), "{line}");
        }
    }

    #[test]
    fn a_long_section_is_cut_without_loss_and_an_append_changes_only_its_end() {
        for unit in ["Some words here. ", "一段很长的文字", "A paragraph of its own.\n\n"] {
            let text = unit.repeat(500);
            let (before, after) = (passages(&text), passages(&(text.clone() + "More.")));
            assert!(before.iter().all(|it| it.words.len() <= PASSAGE_BYTES + REST_BYTES));
            let letters = |text: &str| text.replace(char::is_whitespace, "");
            assert_eq!(
                before.iter().map(|it| letters(&it.words)).collect::<String>(),
                letters(&text)
            );
            assert_eq!(before[..before.len() - 1], after[..before.len() - 1]);
        }
    }
}
