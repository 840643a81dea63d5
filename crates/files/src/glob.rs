//! Globs as minimatch reads them, dot files included, translated to regular expressions.

use regex::Regex;

use crate::glob_braces::expand;
use crate::list_page::ListError;

const MAX_PATTERN_BYTES: usize = 4096;
const MAX_EXCLUDES: usize = 1000;

/// Matches a relative path, written with `/`, if any of its patterns does.
#[derive(Clone)]
pub struct Glob {
    /// Each with the answer that makes a match: false for a negated pattern.
    tests: Vec<(Regex, bool)>,
}

impl Glob {
    pub fn new(pattern: &str) -> Result<Self, ListError> {
        check(pattern)?;
        Self::any(&[pattern.to_owned()])
    }

    /// Here a pattern without `/` is about the last name, at any depth.
    pub fn at_any_depth(pattern: &str) -> Result<Self, ListError> {
        check(pattern)?;
        let (negation, rest) = split_negation(pattern);
        let anywhere = if rest.contains('/') { "" } else { "**/" };
        Self::any(&[format!("{negation}{anywhere}{rest}")])
    }

    fn any(patterns: &[String]) -> Result<Self, ListError> {
        let compile = |source: &str, pattern: &str| {
            Regex::new(&format!("(?s)^(?:{source})$")).map_err(|_| {
                refusal(pattern, "it is too complex, or has a range that runs backwards")
            })
        };
        let (mut tests, mut plain) = (Vec::new(), Vec::new());
        for pattern in patterns {
            let (negation, rest) = split_negation(pattern);
            let source = translate(rest).map_err(|why| refusal(pattern, why))?;
            match negation.len() % 2 {
                0 => plain.push(source),
                _ => tests.push((compile(&source, pattern)?, false)),
            }
        }
        if !plain.is_empty() {
            tests.push((compile(&plain.join("|"), &patterns.join(", "))?, true));
        }
        Ok(Self { tests })
    }

    pub fn matches(&self, path: &str) -> bool {
        self.tests.iter().any(|(regex, wanted)| regex.is_match(path) == *wanted)
    }
}

/// What `excludePatterns` leaves out.
#[derive(Clone)]
pub struct Excludes {
    entries: Glob,
    folders: Glob,
}

impl Excludes {
    /// A pattern without `*` applies at any depth. `x/**` also names the folder `x`.
    pub fn new(patterns: &[String]) -> Result<Self, ListError> {
        if let Some(extra) = patterns.get(MAX_EXCLUDES) {
            return Err(refusal(extra, "there are over 1,000 patterns"));
        }
        let (mut entries, mut folders) = (Vec::new(), Vec::new());
        for pattern in patterns {
            entries.push(pattern.clone());
            if pattern.contains('*') {
                check(pattern)?;
                folders.extend(pattern.strip_suffix("/**").map(String::from));
            } else {
                check(pattern.trim_matches('/'))?;
                entries.extend([format!("**/{pattern}"), format!("**/{pattern}/**")]);
            }
        }
        Ok(Self { entries: Glob::any(&entries)?, folders: Glob::any(&folders)? })
    }

    pub(crate) fn cover(&self, path: &str, is_folder: bool) -> bool {
        self.entries.matches(path) || (is_folder && self.folders.matches(path))
    }
}

fn refusal(pattern: &str, why: &'static str) -> ListError {
    ListError::Glob { pattern: text::clip(pattern, 200).into_owned(), why }
}

fn split_negation(pattern: &str) -> (&str, &str) {
    pattern.split_at(pattern.len() - pattern.trim_start_matches('!').len())
}

/// Refuses what could never match, or would match something other than was meant.
fn check(pattern: &str) -> Result<(), ListError> {
    let rest = split_negation(pattern).1;
    let why = if pattern.len() > MAX_PATTERN_BYTES {
        "it is over 4,096 bytes long"
    } else if rest.is_empty() {
        "it is empty; ** matches everything"
    } else if pattern.contains("!(") {
        "!(...) is not supported; use excludePatterns, or a leading ! for the whole pattern"
    } else if rest.starts_with('/') || rest.split('/').any(|name| name == "." || name == "..") {
        "it must be relative to `path`, without a leading /, ./ or ../, as in src/**/*.rs"
    } else if rest.ends_with('/') {
        "it ends in /; leave that off for the folder itself, or add ** for what is in it"
    } else {
        return Ok(());
    };
    Err(refusal(pattern, why))
}

fn translate(pattern: &str) -> Result<String, &'static str> {
    let mut choices = Vec::new();
    for choice in expand(pattern)? {
        let mut source = String::from(if choice.starts_with('/') { "/" } else { "" });
        let mut names = choice.split('/').filter(|name| !name.is_empty()).peekable();
        while let Some(name) = names.next() {
            let is_last = names.peek().is_none() && !choice.ends_with('/');
            match (name, is_last) {
                ("**", true) => source += ".+",
                ("**", false) => source += "(?:.*/)?",
                (_, true) => source += &translate_name(name)?,
                (_, false) => source += &(translate_name(name)? + "/"),
            }
        }
        choices.push(source);
    }
    Ok(choices.join("|"))
}

fn translate_name(name: &str) -> Result<String, &'static str> {
    let mut source = String::new();
    // What closes each extglob that is open.
    let mut groups = Vec::new();
    let mut chars = name.chars();
    while let Some(c) = chars.next() {
        match c {
            '@' | '?' | '*' | '+' if chars.as_str().starts_with('(') => {
                chars.next();
                groups.push(if c == '@' { ")".into() } else { format!("){c}") });
                source += "(?:";
            }
            '|' if !groups.is_empty() => source.push('|'),
            ')' if let Some(close) = groups.pop() => source += &close,
            '*' => source += "[^/]*",
            '?' => source += "[^/]",
            '[' if let Some((class, rest)) = translate_class(chars.as_str()) => {
                source += &class;
                chars = rest.chars();
            }
            '\\' => source += &literal(chars.next().unwrap_or(c)),
            _ => source += &literal(c),
        }
    }
    groups.is_empty().then_some(source).ok_or("a group such as @(a|b) has no ) before the next /")
}

/// Takes what follows a `[`, and gives back what follows the `]`. None if there is no `]`.
fn translate_class(body: &str) -> Option<(String, &str)> {
    let negated = body.strip_prefix(['!', '^']);
    let mut chars = negated.unwrap_or(body).chars();
    let mut members = String::new();
    loop {
        let rest = chars.as_str();
        if let Some((name, set)) = NAMED_CLASSES.iter().find(|(name, _)| rest.starts_with(name)) {
            members += set;
            chars = rest.strip_prefix(name)?.chars();
            continue;
        }
        let c = chars.next()?;
        if c == ']' && !members.is_empty() {
            let negation = if negated.is_some() { "^" } else { "" };
            return Some((format!("[[{negation}{members}]&&[^/]]"), chars.as_str()));
        }
        members += &literal(if c == '\\' { chars.next()? } else { c });
        if let Some(end) = chars.as_str().strip_prefix('-').filter(|end| !end.starts_with(']')) {
            chars = end.strip_prefix('\\').unwrap_or(end).chars();
            members += &format!("-{}", literal(chars.next()?));
        }
    }
}

const NAMED_CLASSES: [(&str, &str); 14] = [
    ("[:alnum:]", r"\pL\p{Nl}\p{Nd}"),
    ("[:alpha:]", r"\pL\p{Nl}"),
    ("[:ascii:]", "[:ascii:]"),
    ("[:blank:]", r"\p{Zs}\t"),
    ("[:cntrl:]", r"\p{Cc}"),
    ("[:digit:]", r"\p{Nd}"),
    ("[:graph:]", r"[^\pZ\pC]"),
    ("[:lower:]", r"\p{Ll}"),
    ("[:print:]", r"\PC"),
    ("[:punct:]", r"\pP"),
    ("[:space:]", r"\s"),
    ("[:upper:]", r"\p{Lu}"),
    ("[:word:]", r"\pL\p{Nl}\p{Nd}\p{Pc}"),
    ("[:xdigit:]", "[:xdigit:]"),
];

fn literal(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}
