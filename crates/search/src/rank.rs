//! Scores live notes: BM25F, then phrases, then nearness of the words, then exact names.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::compounds::Within;
use crate::error::IndexError;
use crate::postings::Positions;
use crate::query::{Admits, Phrase, Query, Term, is_code};
use crate::shard::{IN_HEADING, IN_TITLE, Part};
use crate::spelling;
use crate::words::{Kind, name_term, simplify, stem};

const K1: f32 = 1.8;
const B: f32 = 0.75;
/// As K1, for a word that is repeated in the query.
const K3: f32 = 8.0;
/// What a word in a label adds, in occurrences in the text.
const TITLE_WEIGHT: f32 = 2.0;
const HEADING_WEIGHT: f32 = 1.0;
/// What a guessed word, another ending or a longer word counts, next to the word as typed.
const GUESS_SHARE: f32 = 0.5;
const MAX_GUESSES: usize = 12;
/// Positions are costly, so only this many of the best notes are scored for nearness.
const NEARNESS_NOTES: usize = 40;
const NEARNESS_WINDOW: u32 = 8;
/// Also for words that are joined by a hyphen.
const NEARNESS_WEIGHT: f32 = 0.25;

/// A matching document of `parts[part]`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Scored {
    pub part: usize,
    pub doc: u32,
    pub score: f32,
    /// The score without what an exact name adds.
    pub(crate) unnamed: f32,
    /// The weight of the query's words that it has.
    pub(crate) covered: f32,
    /// It has one of the query's codes or quotations, or all that any note has of a few words.
    pub(crate) is_exact: bool,
}

/// Every live match, in no order. The query learns its corrections and what `locate` needs.
pub fn rank(parts: &[Part], query: &mut Query) -> Result<Vec<Scored>, IndexError> {
    let mut ranking = Ranking::new(parts);
    let unknown = ranking.add_terms(query)?;
    ranking.weigh_knowledge(query);
    let mut absent = Vec::new();
    for phrase in &mut query.phrases {
        let is_found = ranking.add_phrase(phrase, query.is_long)?;
        if !is_found && phrase.is_deliberate() {
            // Prose has many hyphens, and few of them are meant as one thing.
            let is_meant = phrase.required || !query.is_long || is_code(&phrase.typed);
            absent.extend(is_meant.then(|| phrase.typed.clone()));
            phrase.required = false;
        }
    }
    let required = query.phrases.iter().filter(|it| it.required && !query.is_long).count();
    let known = query.terms.iter().filter(|term| term.known > 0.0).count();
    let is_lookup = query.is_few && !query.foreign && known >= query.terms.len().min(2);
    let mut hits = Vec::with_capacity(ranking.live as usize);
    for (part, notes) in ranking.notes.iter().enumerate() {
        for (doc, note) in (0..).zip(notes) {
            if usize::from(note.phrases) == required
                && (note.admitted || note.guessed || required > 0)
            {
                let Tally { score, covered, .. } = *note;
                let is_exact = note.is_exact || is_lookup && usize::from(note.terms) == known;
                hits.push(Scored { part, doc, score, unnamed: 0.0, covered, is_exact });
            }
        }
    }
    query.gaps.phrases_apart = required > 1 && hits.is_empty();
    if !query.is_copied {
        query.gaps.missing = missing(parts, absent, unknown)?;
    }
    ranking.add_nearness(query, &mut hits)?;
    hits.iter_mut().for_each(|hit| hit.unnamed = hit.score);
    if let Some(name) = &query.name {
        // Whatever it is made of, a name has been found.
        if raise_named(parts, name, &mut hits)? {
            query.gaps = Default::default();
        }
    }
    Ok(hits)
}

/// The absent phrases that are no note's name, and the unknown words that are not in them.
fn missing(
    parts: &[Part],
    phrases: Vec<String>,
    mut words: Vec<String>,
) -> Result<Vec<String>, IndexError> {
    let mut missing = Vec::new();
    for phrase in phrases {
        words.retain(|word| phrase.split(|c: char| !c.is_alphanumeric()).all(|it| it != word));
        let name = name_term(&phrase);
        if !name.map_or(Ok(false), |name| raise_named(parts, &name, &mut Vec::new()))? {
            missing.push(phrase);
        }
    }
    missing.append(&mut words);
    Ok(missing)
}

#[derive(Clone, Copy, Default)]
struct Tally {
    score: f32,
    /// The weighted frequency of the term being scored.
    frequency: f32,
    admitted: bool,
    /// It has a doubtful guess, which also makes it a hit.
    guessed: bool,
    /// How many required phrases it has.
    phrases: u8,
    /// How many of the terms it has, and their weight.
    terms: u8,
    covered: f32,
    is_exact: bool,
}

struct Ranking<'a> {
    parts: &'a [Part<'a>],
    notes: Vec<Vec<Tally>>,
    /// For each part, the documents whose `frequency` is set.
    gathered: Vec<Vec<u32>>,
    live: f32,
    text_norm: Norm,
    title_norm: Norm,
}

/// BM25's length normalisation, for one average length.
#[derive(Clone, Copy)]
struct Norm(f32);

impl Norm {
    fn new(tokens: u64, notes: u64) -> Norm {
        Norm(B * notes as f32 / tokens.max(1) as f32)
    }

    fn apply(self, frequency: f32, length: u32) -> f32 {
        frequency / (1.0 - B + self.0 * length as f32)
    }
}

fn saturate(frequency: f32) -> f32 {
    frequency * (K1 + 1.0) / (frequency + K1)
}

/// A score that keeps its order among others, but stays under a `limit`, which may be infinite.
fn below(limit: f32, score: f32) -> f32 {
    1.0 / (1.0 / limit + 1.0 / score)
}

impl<'a> Ranking<'a> {
    fn new(parts: &'a [Part<'a>]) -> Self {
        let (mut live, mut text, mut title) = (0, 0, 0);
        for part in parts {
            for (length, _) in part.shard.lengths.iter().zip(part.live).filter(|(_, live)| **live) {
                live += 1;
                text += u64::from(length.text);
                title += u64::from(length.title);
            }
        }
        Ranking {
            parts,
            notes: parts
                .iter()
                .map(|part| vec![Tally::default(); part.shard.lengths.len()])
                .collect(),
            gathered: vec![Vec::new(); parts.len()],
            live: live as f32,
            text_norm: Norm::new(text, live),
            title_norm: Norm::new(title, live),
        }
    }

    /// Returns the unquoted words that nothing was found for.
    fn add_terms(&mut self, query: &mut Query) -> Result<Vec<String>, IndexError> {
        let (mut inflected, mut unknown) = (0..MAX_GUESSES, Vec::new());
        let mut known_pairs: Vec<String> = Vec::new();
        // Single characters come last, since their part depends on the pairs.
        let (singles, others): (Vec<_>, Vec<_>) =
            query.terms.iter_mut().partition(|term| term.kind == Kind::Single);
        for term in others.into_iter().chain(singles) {
            term.forms = vec![(term.key.clone(), 1.0)];
            term.weight *= (K3 + 1.0) / (K3 + term.weight);
            self.gather(&term.key, 1.0)?;
            let known = self.gathered_notes() > 0;
            let is_loose = term.kind == Kind::Word && !term.quoted && !query.is_copied;
            let within = if is_loose { self.within(term, known)? } else { Within::default() };
            if !known && within.found.is_empty() {
                term.forms.clear();
                unknown.extend(is_loose.then_some(term));
                continue;
            }
            term.known = 1.0;
            let unstemmed = term.key.starts_with(|c: char| !matches!(c, 'а'..='я' | 'α'..='ω'));
            let inflects = unstemmed && (query.foreign || !term.typed.is_ascii());
            if is_loose && (inflects || !known) && inflected.next().is_some() {
                self.gather_forms(term, &spelling::inflections(self.parts, &term.typed)?)?;
            }
            if term.kind == Kind::Pair {
                known_pairs.push(term.key.clone());
            }
            let admits = match term.admits {
                Admits::AsLastResort => !known_pairs.iter().any(|pair| pair.contains(&term.key)),
                admits => admits == Admits::Always,
            };
            self.score_term(term, admits, within);
        }

        query.corrections.clear();
        let mut missing = Vec::new();
        for (index, term) in unknown.into_iter().enumerate() {
            let guess = (index < MAX_GUESSES).then(|| spelling::guess(self.parts, &term.typed));
            let words = guess.transpose()?.unwrap_or_default();
            let is_sure = words.first().is_some_and(|word| spelling::is_sure(&term.typed, word));
            // A long question has enough other words, and its unknown ones are mostly meant.
            let Some(word) = words.first().filter(|_| is_sure || !query.is_long) else {
                missing.push(term.typed.clone());
                continue;
            };
            query.corrections.push((term.typed.clone(), word.clone()));
            self.gather_forms(term, &words)?;
            term.known = if is_sure { 1.0 } else { GUESS_SHARE };
            match is_sure {
                true => self.score_term(term, true, Within::default()),
                false => self.score_doubtful(term),
            }
        }
        Ok(missing)
    }

    /// Says how far the words can be trusted, for `fuse`.
    fn weigh_knowledge(&self, query: &mut Query) {
        let terms = &query.terms;
        let sum =
            |part: &dyn Fn(&Term) -> f32| terms.iter().map(|it| it.weight * part(it)).sum::<f32>();
        query.known_share = sum(&|term| term.known) / sum(&|_| 1.0).max(f32::MIN_POSITIVE);
        query.full_weight = sum(&|it| if it.known > 0.0 { it.rarity } else { self.rarity(0) });
        query.is_repaired = !(query.foreign || query.corrections.is_empty())
            && query.is_few
            && terms.iter().all(|term| term.known > 0.0);
    }

    fn within(&self, term: &Term, known: bool) -> Result<Within, IndexError> {
        let mut within = Within::default();
        within.add_names(self.parts, &term.key)?;
        // So few letters are often in a longer word by chance. A capital may mark a German noun.
        let word = simplify(&term.typed);
        if word.chars().count() > 4 || !known || term.typed.starts_with(char::is_uppercase) {
            within.add_compounds(self.parts, &word)?;
        }
        Ok(within)
    }

    /// Scores the gathered notes, and below them all, those that have the term only within words.
    fn score_term(&mut self, term: &mut Term, admits: bool, Within { keys, mut found }: Within) {
        term.within = (!found.is_empty()).then(|| keys.into_iter().collect());
        found.retain(|&(part, doc, _)| self.notes[part][doc].frequency == 0.0);
        let (bare, mut least) = (self.gathered_notes(), f32::INFINITY);
        let is_exact = is_code(&term.typed);
        term.rarity = self.rarity(bare);
        let weight = term.weight * term.rarity;
        self.score_gathered(weight, |note, score| {
            least = least.min(score);
            (note.terms, note.covered) = (note.terms.saturating_add(1), note.covered + weight);
            note.score += score;
            note.admitted |= admits;
            note.is_exact |= is_exact;
        });
        for (part, doc, count) in found {
            let frequency = &mut self.notes[part][doc].frequency;
            self.gathered[part].extend((*frequency == 0.0).then_some(doc as u32));
            *frequency +=
                self.text_norm.apply(count as f32, self.parts[part].shard.lengths[doc].text);
        }
        let share = if bare > 0 { GUESS_SHARE } else { 1.0 };
        let rarity = self.rarity(bare + self.gathered_notes());
        self.score_gathered(share * term.weight * rarity, |note, score| {
            note.score += below(least, score);
            note.admitted |= admits;
        });
    }

    /// A note that has only this guess stays below all that have a word which was surely meant.
    fn score_doubtful(&mut self, term: &mut Term) {
        let admitted = self.notes.iter().flatten().filter(|note| note.admitted);
        let least = admitted.map(|note| note.score).fold(f32::INFINITY, f32::min);
        term.rarity = GUESS_SHARE * self.rarity(self.gathered_notes());
        let weight = term.weight * term.rarity;
        self.score_gathered(weight, |note, score| {
            (note.terms, note.covered) = (note.terms.saturating_add(1), note.covered + weight);
            note.score = match note.admitted {
                true => note.score + score,
                false => below(least, note.score + score),
            };
            note.guessed = true;
        });
    }

    fn gather_forms(&mut self, term: &mut Term, words: &[String]) -> Result<(), IndexError> {
        for word in words {
            let key = stem(&simplify(word));
            if term.forms.iter().all(|(form, _)| *form != key) {
                let share = if term.forms.is_empty() { 1.0 } else { GUESS_SHARE };
                self.gather(&key, share)?;
                term.forms.push((key, share));
            }
        }
        Ok(())
    }

    /// Adds the frequency of an indexed term to each live note that has it.
    fn gather(&mut self, key: &str, share: f32) -> Result<(), IndexError> {
        for ((part, notes), gathered) in
            self.parts.iter().zip(&mut self.notes).zip(&mut self.gathered)
        {
            let shard = part.shard;
            let mut add = |doc: usize, frequency: f32| {
                if notes[doc].frequency == 0.0 {
                    gathered.push(doc as u32);
                }
                notes[doc].frequency += share * frequency;
            };
            part.postings(&shard.text, shard.text.dictionary.get(key), |doc, count| {
                add(doc, self.text_norm.apply(count as f32, shard.lengths[doc].text));
            })?;
            part.postings(&shard.labels, shard.labels.dictionary.get(key), |doc, counts| {
                let title =
                    self.title_norm.apply((counts & IN_TITLE) as f32, shard.lengths[doc].title);
                add(
                    doc,
                    TITLE_WEIGHT * title + HEADING_WEIGHT * saturate((counts / IN_HEADING) as f32),
                );
            })?;
        }
        Ok(())
    }

    fn gathered_notes(&self) -> usize {
        self.gathered.iter().map(Vec::len).sum()
    }

    /// The inverse document frequency.
    fn rarity(&self, having: usize) -> f32 {
        ((self.live - having as f32 + 0.5) / (having as f32 + 0.5)).ln_1p()
    }

    /// Turns each gathered frequency into a score, for `add` to give to its note.
    fn score_gathered(&mut self, weight: f32, mut add: impl FnMut(&mut Tally, f32)) {
        for (notes, gathered) in self.notes.iter_mut().zip(&mut self.gathered) {
            for doc in gathered.drain(..) {
                let note = &mut notes[doc as usize];
                let score = weight * saturate(std::mem::take(&mut note.frequency));
                add(note, score);
            }
        }
    }

    /// Scores a phrase as one more term, and says whether any note has it.
    fn add_phrase(&mut self, phrase: &Phrase, is_long: bool) -> Result<bool, IndexError> {
        let mut starts = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            let mut read: HashMap<&String, Positions> = HashMap::default();
            for word in &phrase.words {
                if let Entry::Vacant(entry) = read.entry(&word.spelling) {
                    let all = part.shard.text.positions(&word.key)?;
                    entry.insert(if phrase.required {
                        all.spelt(&word.key, &word.spelling)
                    } else {
                        all
                    });
                }
            }
            let mut words: Vec<_> =
                phrase.words.iter().map(|word| (&read[&word.spelling], word.position)).collect();
            words.sort_by_key(|(word, _)| word.documents().len());
            let Some(((rarest, rarest_offset), others)) = words.split_first() else { continue };
            for doc in rarest.documents().filter(|doc| part.is_live(*doc)) {
                starts.clear();
                starts.extend(rarest.within(doc).filter_map(|at| at.checked_sub(*rarest_offset)));
                for (word, offset) in others {
                    let mut positions = word.within(doc).peekable();
                    starts.retain(|start| {
                        while positions.next_if(|at| *at < start + offset).is_some() {}
                        positions.peek() == Some(&(start + offset))
                    });
                    if starts.is_empty() {
                        break;
                    }
                }
                if !starts.is_empty() {
                    let length = part.shard.lengths[doc as usize].text;
                    self.notes[index][doc as usize].frequency =
                        self.text_norm.apply(starts.len() as f32, length);
                    self.gathered[index].push(doc);
                }
            }
        }
        let having = self.gathered_notes();
        let is_exact = phrase.required || is_code(&phrase.typed);
        let is_prose =
            phrase.typed.chars().all(|c| c.is_alphabetic() || c == '-') && phrase.typed.is_ascii();
        let weight = if is_prose && !is_exact { NEARNESS_WEIGHT } else { 1.0 };
        self.score_gathered(weight * self.rarity(having), |note, score| {
            note.score += score;
            note.phrases += u8::from(phrase.required && !is_long);
            note.is_exact |= is_exact;
        });
        Ok(having > 0)
    }

    /// Rewards the best hits for having neighbours in the query near each other.
    fn add_nearness(&self, query: &Query, hits: &mut [Scored]) -> Result<(), IndexError> {
        if query.neighbours.is_empty() {
            return Ok(());
        }
        // A bar on the score, not a count, so that equal notes are treated equally.
        let mut scores: Vec<f32> = hits.iter().map(|hit| hit.score).collect();
        let bar = match scores.len() > NEARNESS_NOTES {
            true => *scores.select_nth_unstable_by(NEARNESS_NOTES, |a, b| b.total_cmp(a)).1,
            false => 0.0,
        };
        let mut best: Vec<&mut Scored> = hits.iter_mut().filter(|hit| hit.score > bar).collect();
        let paired = query.neighbours.iter().map(|&(a, b, _)| a.max(b) + 1).fold(0, usize::max);
        let mut positions = vec![Vec::new(); paired];
        for hits in best.chunk_by_mut(|one, other| one.part == other.part) {
            let part = &self.parts[hits[0].part];
            let mut words = Vec::new();
            for (index, term) in query.terms[..paired].iter().enumerate() {
                let has_neighbour =
                    query.neighbours.iter().any(|&(a, b, _)| a == index || b == index);
                let form = term.forms.first().filter(|_| has_neighbour);
                words.push(
                    form.map_or(Ok(Positions::default()), |(key, _)| {
                        part.shard.text.positions(key)
                    })?,
                );
            }
            for hit in hits {
                for (word, positions) in words.iter().zip(&mut positions) {
                    positions.clear();
                    positions.extend(word.within(hit.doc));
                }
                let length = part.shard.lengths[hit.doc as usize].text;
                for &(first, second, distance) in &query.neighbours {
                    let frequency = nearness(&positions[first], &positions[second], distance);
                    let rarity = query.terms[first].rarity.min(query.terms[second].rarity);
                    hit.score += NEARNESS_WEIGHT
                        * rarity
                        * saturate(self.text_norm.apply(frequency, length));
                }
            }
        }
        Ok(())
    }
}

/// Counts 1 for each of `firsts` with one of `seconds` just `distance` after it, and less the
/// further off the closest one is.
fn nearness(firsts: &[u32], seconds: &[u32], distance: u32) -> f32 {
    let closeness = |&first: &u32| {
        let ideal = first + distance;
        let after = seconds.partition_point(|&second| second < ideal);
        let around = seconds.iter().skip(after.saturating_sub(1)).take(2);
        let off = around.map(|second| second.abs_diff(ideal)).min();
        off.filter(|&off| off < NEARNESS_WINDOW).map_or(0.0, |off| 1.0 / (1 + off) as f32)
    };
    firsts.iter().map(closeness).sum()
}

/// Puts the notes with exactly this name above all others, and says whether there are any.
/// `hits` is in document order.
fn raise_named(parts: &[Part], name: &str, hits: &mut Vec<Scored>) -> Result<bool, IndexError> {
    let step = hits.iter().map(|hit| hit.score).fold(0.0, f32::max) + 1.0;
    let (ordered, mut is_found) = (hits.len(), false);
    for (index, part) in parts.iter().enumerate() {
        let labels = &part.shard.labels;
        part.postings(labels, labels.dictionary.get(name), |doc, kind| {
            let (doc, score) = (doc as u32, step * kind as f32);
            is_found = true;
            match hits[..ordered].binary_search_by_key(&(index, doc), |hit| (hit.part, hit.doc)) {
                Ok(at) => hits[at].score += score,
                Err(_) => hits.push(Scored {
                    part: index,
                    doc,
                    score,
                    unnamed: 0.0,
                    covered: 0.0,
                    is_exact: true,
                }),
            }
        })?;
    }
    Ok(is_found)
}
