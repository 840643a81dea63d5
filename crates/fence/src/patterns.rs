//! Patterns in gitignore syntax, matched against folded names.

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::names::push_folded;
use crate::{Error, Result};

pub struct Patterns(Gitignore);

/// The last pattern that matched.
pub(crate) enum Verdict<'a> {
    Named(&'a str),
    TakenBack,
}

impl Patterns {
    /// The values of a command-line flag.
    pub fn from_flag(flag: &str, values: &[String]) -> Result<Self> {
        Self::new(values.iter().map(String::as_str))
            .map_err(|cause| Error::Rules { origin: flag.into(), cause })
    }

    /// Whether a pattern names this file, given by its relative path, or a folder above it.
    pub fn covers(&self, path: &str) -> bool {
        let mut key = String::new();
        !self.is_empty() && {
            push_folded(&mut key, path);
            self.covering(&key, false).is_some()
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The pattern that names this entry or a folder above it.
    pub(crate) fn covering(&self, key: &str, is_folder: bool) -> Option<&str> {
        let mut above = key.match_indices('/').map(|(slash, _)| &key[..slash]);
        above.find_map(|folder| self.naming(folder, true)).or_else(|| self.naming(key, is_folder))
    }

    pub(crate) fn new<'a>(lines: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let mut builder = GitignoreBuilder::new(".");
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.starts_with('#')) {
            if line.contains(['\0', char::REPLACEMENT_CHARACTER]) {
                return Err(format!("line {number} is not UTF-8 text"));
            }
            let mut folded = String::new();
            push_folded(&mut folded, line);
            // The library keeps this beside each glob, which gives us the user's own spelling back.
            let written = || Some(line.into());
            // Git reads braces as text, but people also write `*.{key,pem}`. Hide both.
            let literal = folded.replace("\\{", "{").replace("\\}", "}");
            let literal = literal.replace('{', "\\{").replace('}', "\\}");
            if literal != folded && !line.starts_with('!') {
                builder.add_line(written(), &folded).ok();
            }
            builder.add_line(written(), &literal).map_err(|e| format!("line {number}: {e}"))?;
        }
        builder.build().map(Self).map_err(|error| error.to_string())
    }

    /// Looks at this entry alone. Its parents were judged on the way down.
    pub(crate) fn judge(&self, key: &str, is_folder: bool) -> Option<Verdict<'_>> {
        match self.0.matched(key, is_folder) {
            Match::None => None,
            Match::Whitelist(_) => Some(Verdict::TakenBack),
            Match::Ignore(glob) => {
                Some(Verdict::Named(glob.from().and_then(|line| line.to_str()).unwrap_or_default()))
            }
        }
    }

    /// The pattern that names this entry, unless a later one takes it back.
    pub(crate) fn naming(&self, key: &str, is_folder: bool) -> Option<&str> {
        match self.judge(key, is_folder)? {
            Verdict::Named(pattern) => Some(pattern),
            Verdict::TakenBack => None,
        }
    }
}
