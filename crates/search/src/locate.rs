//! Finds where in a note a query matches best.

use std::ops::Range;

use foldhash::HashMap;

use crate::query::Query;
use crate::words::{Kind, Token, is_simple, name_parts, part_at, simplify, tokenize, word_at};

/// Matches count together when they share a line and lie this close.
const PASSAGE_BYTES: usize = 240;
const PASSAGE_MATCHES: usize = 24;
const MAX_MATCHES_PER_TERM: usize = 2000;
/// Matches with no more than this between them stand side by side.
const MAX_GAP_BYTES: usize = 2;
/// A long note is read in blocks, so that most of it can be passed over.
const BLOCK_BYTES: usize = 32 * 1024;

/// The place in a note that a hit points at.
#[derive(Clone, PartialEq, Debug)]
pub struct Located {
    /// The byte offset of the match, or of the body's first word if the text has no match.
    pub offset: usize,
    /// What may be quoted around it: the frontmatter, or the body to the end of that section.
    pub passage: Range<usize>,
}

/// The passage of a note that is closest in meaning.
pub struct Nearest {
    pub span: Range<usize>,
    /// The words alone account for the hit, so if it has none of them, the place that does is better.
    pub is_explained: bool,
}

/// The best line in the best section. `section_starts` are rising byte offsets.
pub fn locate(
    query: &Query,
    text: &str,
    body_start: usize,
    section_starts: &[usize],
    nearest: Option<&Nearest>,
) -> Located {
    let body_start = text.floor_char_boundary(body_start);
    let (mut finder, mut matches) = (Finder::new(query), Vec::new());
    let mut region = body_start..text.len();
    if let Some(Nearest { span, is_explained }) =
        nearest.filter(|it| text.get(it.span.clone()).is_some())
    {
        matches = finder.find(&text[..span.end], span.start);
        if matches.is_empty() && !is_explained {
            let end = if span.is_empty() { body_start } else { span.end };
            return Located { offset: span.start, passage: span.start..end };
        }
    }
    if matches.is_empty() {
        matches = finder.find(text, body_start);
    }
    if matches.is_empty() {
        matches = finder.find(&text[..body_start], 0);
        region = 0..body_start;
    }
    let section = |offset: usize| section_starts.partition_point(|&start| start <= offset);
    let mut best: Option<(f32, usize)> = None;
    for matches in matches.chunk_by(|one, other| section(one.offset) == section(other.offset)) {
        let section_score = finder.coverage(matches) + 0.01 * (matches.len() as f32).ln();
        for (index, first) in matches.iter().enumerate() {
            let reach =
                &text.as_bytes()[first.offset..text.len().min(first.offset + PASSAGE_BYTES)];
            let end = first.offset + memchr::memchr(b'\n', reach).unwrap_or(reach.len());
            let near = matches[index..].iter().take(PASSAGE_MATCHES).take_while(|m| m.offset < end);
            let score = section_score + finder.passage_score(&matches[index..index + near.count()]);
            if best.is_none_or(|(highest, _)| score > highest) {
                best = Some((score, first.offset));
            }
        }
    }
    let Some((_, offset)) = best else {
        let body = text[body_start..].trim_start();
        let offset = if body.is_empty() { body_start } else { text.len() - body.len() };
        return Located { offset, passage: body_start..text.len() };
    };
    let end = section_starts.get(section(offset)).map_or(region.end, |&next| next.min(region.end));
    Located { offset, passage: region.start..text.floor_char_boundary(end) }
}

struct Match {
    offset: usize,
    end: usize,
    term: usize,
    /// The term stands within a longer word or a name.
    is_within: bool,
}

struct Form<'a> {
    key: &'a str,
    /// What every word with this stem contains, so that few words need stemming.
    root: &'a str,
    is_word: bool,
    term: usize,
    /// It is a longer word that holds the term.
    is_compound: bool,
    may_be_part: bool,
    /// If the term is quoted, the spellings that count.
    spellings: Vec<&'a str>,
}

struct Finder<'a> {
    /// The weights of the query's weightiest terms, one for each bit of a mask.
    weights: Vec<f32>,
    forms: Vec<Form<'a>>,
    /// The ASCII letters that a matching word can start with, as bits.
    initials: u128,
    only_ascii: bool,
    seen: HashMap<&'a str, Option<usize>>,
}

impl<'a> Finder<'a> {
    fn new(query: &'a Query) -> Self {
        let known = query.terms.iter().filter(|term| !term.forms.is_empty());
        let mut terms: Vec<_> = known.map(|term| (term.weight * term.rarity, term)).collect();
        terms.sort_by(|(one, _), (other, _)| other.total_cmp(one));
        terms.truncate(u128::BITS as usize);
        let (mut forms, mut initials) = (Vec::new(), 0);
        for (index, (_, term)) in terms.iter().enumerate() {
            let compounds = term.within.iter().flatten().map(|key| (key, true));
            for (key, is_compound) in
                term.forms.iter().map(|(key, _)| (key, false)).chain(compounds)
            {
                // Stemming can rewrite the end of what it keeps: "happy" to "happi", "dying" to "die".
                let kept =
                    if key.len() == 3 && key.ends_with("ie") { 1 } else { key.len().max(3) - 1 };
                let root = if term.kind == Kind::Word {
                    &key[..key.floor_char_boundary(kept)]
                } else {
                    key
                };
                let quoted = query.phrases.iter().filter(|phrase| phrase.required);
                let quoted =
                    quoted.flat_map(|phrase| &phrase.words).filter(|word| word.key == *key);
                forms.push(Form {
                    key,
                    root,
                    is_word: term.kind == Kind::Word,
                    term: index,
                    is_compound,
                    may_be_part: term.within.is_some() && *key == term.key,
                    spellings: quoted.map(|word| word.spelling.as_str()).collect(),
                });
                initials |=
                    key.bytes().next().and_then(|byte| 1u128.checked_shl(byte.into())).unwrap_or(0);
            }
        }
        // A word that is both counts as itself.
        forms.sort_by_key(|form| form.is_compound);
        let only_ascii = forms.iter().all(|form| form.key.is_ascii());
        let weights = terms.iter().map(|&(weight, _)| weight).collect();
        Finder { weights, forms, initials, only_ascii, seen: HashMap::default() }
    }

    /// A term counts within other words only where the text never has it bare.
    fn find(&mut self, text: &'a str, start: usize) -> Vec<Match> {
        let mut matches = self.find_all(text, start);
        let bare = matches.iter().filter(|found| !found.is_within);
        let bare = bare.fold(0_u128, |terms, found| terms | 1 << found.term);
        matches.retain(|found| !found.is_within || bare >> found.term & 1 == 0);
        matches
    }

    fn find_all(&mut self, text: &'a str, mut start: usize) -> Vec<Match> {
        let matches = self.find_plain(text, start);
        // A word with accents, or in capitals beyond ASCII, is found only by simplifying all the text.
        if matches.iter().any(|found| found.term == 0 && !found.is_within)
            || !self.may_hide_weightiest(&text[start..])
        {
            return matches;
        }
        let (mut all, mut counts) = (Vec::new(), vec![0; self.weights.len()]);
        while start < text.len() {
            let least = text.len().min(start + BLOCK_BYTES);
            let gap = memchr::memchr2(b'\n', b' ', &text.as_bytes()[least..]);
            let block = &text[start..gap.map_or(text.len(), |gap| least + gap)];
            if text.len() <= BLOCK_BYTES || self.may_match(block, &counts) {
                self.scan(block, start, &mut all, &mut counts);
            }
            start += block.len();
        }
        all
    }

    /// Looks only at the words that start with a root, which is far quicker than reading them all.
    fn find_plain(&mut self, text: &'a str, start: usize) -> Vec<Match> {
        let lower = text.as_bytes()[start..].to_ascii_lowercase();
        let mut matches = Vec::new();
        for index in 0..self.forms.len() {
            let Form { root, term, is_word, may_be_part, .. } = self.forms[index];
            let places = memchr::memmem::find_iter(&lower, root)
                .map(|at| start + at)
                .take_while(|_| !root.is_empty());
            let found = places.filter_map(|offset| {
                if !is_word {
                    return Some(Match {
                        offset,
                        end: offset + root.len(),
                        term,
                        is_within: false,
                    });
                }
                let whole = word_at(text, offset, root).and_then(|text| {
                    self.matched(Token { text, offset, position: 0, kind: Kind::Word })
                });
                let part =
                    || self.matched_part(offset, may_be_part.then(|| part_at(text, offset))??);
                whole.filter(|found| found.term == term).or_else(part)
            });
            matches.extend(found.take(MAX_MATCHES_PER_TERM));
        }
        matches.sort_unstable_by_key(|found| (found.offset, found.term));
        matches.dedup_by_key(|found| (found.offset, found.term));
        matches
    }

    fn scan(
        &mut self,
        text: &'a str,
        offset: usize,
        matches: &mut Vec<Match>,
        counts: &mut [usize],
    ) {
        tokenize(text, |token| {
            let token = Token { offset: offset + token.offset, ..token };
            let mut parts = name_parts(token.text).into_iter();
            let found = self.matched(token).or_else(|| {
                parts.find_map(|(at, part)| self.matched_part(token.offset + at, part))
            });
            // A term that has enough matches still counts directly after a scarce one.
            let is_scarce = |term: usize| counts[term] < MAX_MATCHES_PER_TERM;
            if let Some(found) = found
                && (is_scarce(found.term)
                    || matches.last().is_some_and(|last| is_scarce(last.term)))
            {
                counts[found.term] += 1;
                matches.push(found);
            }
        });
    }

    fn matched(&mut self, token: Token<'a>) -> Option<Match> {
        let form = self.form_of(token)?;
        let Form { term, is_compound: is_within, .. } = self.forms[form];
        Some(Match { offset: token.offset, end: token.offset + token.text.len(), term, is_within })
    }

    fn matched_part(&mut self, offset: usize, text: &'a str) -> Option<Match> {
        let form = self.form_of(Token { text, offset, position: 0, kind: Kind::Word })?;
        let Form { term, may_be_part, .. } = self.forms[form];
        may_be_part.then_some(Match { offset, end: offset + text.len(), term, is_within: true })
    }

    fn may_hide_weightiest(&self, text: &str) -> bool {
        let is_plain = |c: char| {
            c.is_ascii()
                || is_simple(c)
                || matches!(c, '\u{2010}'..='\u{2027}' | '\u{3001}'..='\u{3002}')
        };
        let roots = || self.forms.iter().filter(|form| form.term == 0).map(|form| form.root);
        let lines = text.lines().filter(|line| !line.is_ascii());
        let words =
            lines.flat_map(str::split_ascii_whitespace).filter(|word| !word.chars().all(is_plain));
        !text.is_ascii() && words.map(simplify).any(|word| roots().any(|root| word.contains(root)))
    }

    /// Whether the block has the root of a term that still needs matches.
    fn may_match(&self, block: &str, counts: &[usize]) -> bool {
        let mut wanted =
            self.forms.iter().filter(|form| counts[form.term] < MAX_MATCHES_PER_TERM).peekable();
        wanted.peek().is_some() && {
            // Line by line, since ASCII is much faster.
            let simplified: String = block.split_inclusive('\n').map(simplify).collect();
            wanted.any(|form| {
                memchr::memmem::find(simplified.as_bytes(), form.root.as_bytes()).is_some()
            })
        }
    }

    #[inline]
    fn form_of(&mut self, token: Token<'a>) -> Option<usize> {
        let word = token.text;
        let initial = word.bytes().next()?.to_ascii_lowercase();
        if initial.is_ascii() && self.initials >> initial & 1 == 0 {
            return None;
        }
        let forms = &self.forms;
        let with_key = |key: &str| forms.iter().position(|form| form.key == key);
        if word.is_ascii() {
            let starts =
                |root: &str| word.get(..root.len()).is_some_and(|it| it.eq_ignore_ascii_case(root));
            forms.iter().find(|form| !form.root.is_empty() && starts(form.root))?;
        } else if self.only_ascii && (token.kind != Kind::Word || word.starts_with(is_simple)) {
            return None;
        } else if token.kind != Kind::Word && word.chars().all(is_simple) {
            return with_key(word);
        }
        *self.seen.entry(word).or_insert_with(|| {
            let simplified = simplify(word);
            forms.iter().find(|form| simplified.contains(form.root))?;
            with_key(&token.term()).filter(|&form| {
                let spellings = &forms[form].spellings;
                spellings.is_empty() || spellings.contains(&simplified.as_str())
            })
        })
    }

    /// The weight of the different terms among `matches`.
    fn coverage(&self, matches: &[Match]) -> f32 {
        let mut counted = 0u128;
        let fresh = matches.iter().filter(|found| {
            let before = counted;
            counted |= 1 << found.term;
            counted != before
        });
        fresh.map(|found| self.weights[found.term]).sum()
    }

    /// Coverage, and a bonus for the best run of different terms side by side.
    fn passage_score(&self, matches: &[Match]) -> f32 {
        let runs = matches.chunk_by(|one, next| next.offset <= one.end + MAX_GAP_BYTES);
        self.coverage(matches) + 0.5 * runs.map(|run| self.coverage(run)).fold(0.0, f32::max)
    }
}
