//! Fitting new lines to a place that is indented otherwise than it was quoted.

use crate::diff::changed_lines;

pub(crate) struct Reindenter<'a> {
    old: Vec<&'a str>,
    /// Each new line, with the index of the old line that it repeats.
    new: Vec<(&'a str, Option<usize>)>,
    /// One level in the edit and in the file, when only one of them uses tabs.
    units: Option<(&'a str, &'a str)>,
}

impl<'a> Reindenter<'a> {
    pub(crate) fn new(text: &'a str, old: &'a str, new: &'a str) -> Self {
        let units = unit(old.lines().chain(new.lines())).zip(unit(text.lines()));
        let units = units.filter(|&(edit, file)| (edit == "\t") != (file == "\t"));
        let old: Vec<_> = old.split('\n').collect();
        let lines: Vec<_> = new.split('\n').collect();
        let mut repeats = Vec::new();
        let mut next = 0;
        for (removed, added) in changed_lines(&old, &lines) {
            repeats.extend((next..removed.start).map(Some).chain(added.map(|_| None)));
            next = removed.end;
        }
        repeats.extend((next..old.len()).map(Some));
        if let (Some(&""), Some(last)) = (lines.last(), repeats.last_mut()) {
            // What follows the final line end is no line.
            *last = None;
        }
        Self { old, new: lines.into_iter().zip(repeats).collect(), units }
    }

    /// The new text for the lines `found`. A repeated line stays as the file has it. Another is
    /// indented like the line that it replaces, shifted as far as the edit shifts it.
    pub(crate) fn fit(&self, found: &str) -> String {
        let found: Vec<_> = found.split('\n').collect();
        // A blank line says nothing about indentation.
        let pair = |at: usize| {
            Some((*self.old.get(at)?, *found.get(at)?)).filter(|(old, _)| !old.trim().is_empty())
        };
        let mut guide = (0..found.len()).find_map(pair).unwrap_or_default();
        let fitted = self.new.iter().enumerate().map(|(at, &(line, repeats))| {
            guide = pair(at).unwrap_or(guide);
            match repeats.and_then(|old| found.get(old)) {
                Some(&kept) => kept.to_owned(),
                None if line.trim().is_empty() => line.to_owned(),
                None => self.shift(indent(line), indent(guide.0), indent(guide.1)) + body(line),
            }
        });
        fitted.collect::<Vec<_>>().join("\n")
    }

    fn shift(&self, new: &str, old: &str, file: &str) -> String {
        let distance = new.len().abs_diff(old.len());
        let converted = self.units.map(|(edit, file)| file.repeat(distance / edit.len()));
        if new.len() >= old.len() {
            file.to_owned() + converted.as_deref().unwrap_or(&new[old.len()..])
        } else {
            let less = converted.map_or(distance, |levels| levels.len());
            file[..file.len().saturating_sub(less)].to_owned()
        }
    }
}

fn body(line: &str) -> &str {
    line.trim_start_matches([' ', '\t'])
}

fn indent(line: &str) -> &str {
    &line[..line.len() - body(line).len()]
}

/// A tab if any line is indented with one, or else the narrowest indentation.
fn unit<'a>(lines: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let indents = lines.filter(|line| !line.trim().is_empty()).map(indent);
    let units = indents.map(|indent| if indent.contains('\t') { "\t" } else { indent });
    units.filter(|unit| !unit.is_empty()).min_by_key(|&unit| (unit != "\t", unit.len()))
}
