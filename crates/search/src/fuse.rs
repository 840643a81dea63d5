//! One ranking from two: a note's cosine to the question, and what its words add to that.
//!
//! Cosines are taken as they are, since a low one means the same in every vault. Those of this
//! model lie between about 0.65 for strangers and 0.95.

use embedding::Vector;

use crate::query::Query;
use crate::rank::Scored;

/// What the best match of words adds to a cosine, if the notes know all of the question's words.
const WORDS_WEIGHT: f32 = 0.1;
/// Among many passages one is close by chance, so this is taken off for each e-fold of them.
const CHANCE: f32 = 0.01;
/// The best notes mostly agree on the topic, so being like them counts too.
const AGREEMENT_WEIGHT: f32 = 0.3;
const AGREEING_NOTES: usize = 3;
const COMPARED_NOTES: usize = 100;
/// The least cosine that makes a hit, for a question in another language and in the notes' own.
const CLOSE: [f32; 2] = [0.75, 0.79];
/// Nor is a note a hit by its meaning if it is this far behind the best.
const BEHIND: f32 = 0.1;
/// The most hits that have none of the words. In a large vault hundreds are somewhat close.
const WORDLESS_HITS: usize = 20;
/// A note answers the question if it is this close, or its words explain this share of it.
const CONVINCING: [f32; 2] = [0.8, 0.83];
const EXPLAINING: f32 = 0.8;
/// So many of the best matches of a code, a quotation or a few words keep their places.
const KEPT_FIRST: usize = 3;
/// Notes that are worth a thread's while.
const CHUNK: usize = 512;

/// What one note's vectors say.
#[derive(Clone, Copy, Default)]
struct Likeness<'a> {
    /// None while they are yet to be made.
    vectors: Option<&'a [Vector]>,
    /// The closest passage, and its cosine.
    nearest: Option<(usize, f32)>,
    /// What is taken off that.
    chance: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fused {
    /// Its place among the notes.
    pub note: usize,
    pub score: f32,
    /// The passage that is close in meaning, if one is.
    pub passage: Option<usize>,
    /// Whether its words alone would account for the hit.
    pub is_explained: bool,
}

pub struct Fusion {
    /// In no order.
    pub hits: Vec<Fused>,
    /// No note is near the question, in words or in meaning.
    pub is_weak: bool,
}

/// `query` has been ranked, and `wanted` is its vector. For each note that passed the filters,
/// `matches` has the score of its words, and `vectors` one for each of its passages.
pub fn fuse(
    query: &Query,
    wanted: &Vector,
    matches: &[Option<Scored>],
    vectors: &[Option<&[Vector]>],
) -> Fusion {
    let notes = compare(wanted, vectors);
    let cosine = |note: &Likeness| note.nearest.map(|(_, cosine)| cosine);
    let add = |(sum, count, best): (f32, f32, f32), it: f32| (sum + it, count + 1.0, best.max(it));
    let (sum, count, best) = notes.iter().filter_map(cosine).fold((0.0, 0.0, 0.0), add);
    let mean = sum / count.max(1.0);
    let best_words =
        matches.iter().flatten().map(|it| it.unnamed).fold(f32::MIN_POSITIVE, f32::max);
    // Across languages a stray match of words must not outweigh a good match of meaning.
    let known = query.known_share;
    let [close, convincing] = [CLOSE, CONVINCING].map(|[low, high]| low + known * (high - low));
    let wordless = notes.iter().zip(matches).filter(|(_, words)| words.is_none());
    let wordless = wordless.filter_map(|(note, _)| cosine(note));
    let least = bar(wordless, WORDLESS_HITS, close.max(best - BEHIND));

    let hit = |(note, (likeness, words)): (usize, (&Likeness, &Option<Scored>))| {
        let share = words.map_or(0.0, |it| it.unnamed / best_words);
        // Until a note has vectors, its meaning is taken to be as good as its words.
        let cosine = cosine(likeness).unwrap_or(mean + share * (best - mean).max(BEHIND));
        let passage = likeness.nearest.filter(|_| cosine >= close).map(|(passage, _)| passage);
        let explained = words.map_or(0.0, |it| it.unnamed.min(it.covered));
        (words.is_some() || passage.is_some() && cosine >= least).then_some(Fused {
            note,
            score: cosine - likeness.chance + WORDS_WEIGHT * known * share,
            passage,
            is_explained: explained > EXPLAINING * query.full_weight,
        })
    };
    let mut hits = Vec::with_capacity(notes.len());
    hits.extend(notes.iter().zip(matches).enumerate().filter_map(hit));
    add_agreement(&mut hits, &notes, known);
    let is_explained = hits.iter().any(|hit| hit.is_explained);
    let has_exact = keep_first(&mut hits, matches, query.is_repaired);

    let is_judged = notes.iter().filter(|note| note.vectors.is_none()).count() * 10 <= notes.len();
    Fusion { hits, is_weak: is_judged && !(has_exact || is_explained || best >= convincing) }
}

fn compare<'a>(wanted: &Vector, vectors: &[Option<&'a [Vector]>]) -> Vec<Likeness<'a>> {
    // Memory is read faster in its own order.
    let mut order =
        Vec::from_iter(vectors.iter().zip(0..).filter_map(|(it, note)| Some(((*it)?, note))));
    order.sort_unstable_by_key(|(vectors, _)| vectors.as_ptr());
    let likeness = |&(vectors, note): &(&'a [Vector], usize)| {
        let chance = CHANCE * (vectors.len().max(1) as f32).ln();
        (note, Likeness { vectors: Some(vectors), nearest: wanted.nearest(vectors), chance })
    };
    let chunks = Vec::from_iter(order.chunks(CHUNK));
    let compared = cores::map(&chunks, |chunk| Vec::from_iter(chunk.iter().map(likeness)));
    let mut notes = vec![Likeness::default(); vectors.len()];
    compared.into_iter().flatten().for_each(|(note, likeness)| notes[note] = likeness);
    notes
}

/// What a score has to reach to be among the best `count` of those that reach `least`.
fn bar(scores: impl Iterator<Item = f32>, count: usize, least: f32) -> f32 {
    let mut scores = Vec::from_iter(scores.filter(|score| *score >= least));
    match scores.len() > count {
        true => *scores.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a)).1,
        false => least,
    }
}

fn add_agreement(hits: &mut [Fused], notes: &[Likeness], known: f32) {
    let least = bar(hits.iter().map(|hit| hit.score), COMPARED_NOTES, f32::MIN);
    let mut best = Vec::from_iter(hits.iter_mut().filter(|hit| hit.score >= least));
    best.sort_by(|a, b| b.score.total_cmp(&a.score));
    let passage = |note: Likeness<'_>| Some(note.vectors?.get(note.nearest?.0)?.clone());
    let agreeing = best.iter().filter_map(|hit| passage(notes[hit.note])).take(AGREEING_NOTES);
    let topic = Vector::blend(&Vec::from_iter(agreeing));
    // One without vectors is taken to agree as well as the note above it.
    let mut agreement = 1.0;
    for hit in best {
        let own = notes[hit.note].vectors.and_then(|vectors| topic.nearest(vectors));
        agreement = own.map_or(agreement, |(_, cosine)| cosine.max(0.0));
        hit.score += AGREEMENT_WEIGHT * known * agreement;
    }
}

/// A model is poor at names, codes and slips, so there the order of the words stands. Says whether
/// any hit is a sure one.
fn keep_first(hits: &mut [Fused], matches: &[Option<Scored>], is_repaired: bool) -> bool {
    /// Above any cosine with all that is added to it.
    const FIRST: f32 = 2.0;
    let least = bar(matches.iter().flatten().map(|it| it.score), KEPT_FIRST, f32::MIN);
    let mut has_any = false;
    for hit in hits {
        let Some(words) = matches[hit.note] else { continue };
        if words.score > words.unnamed || words.score >= least && (words.is_exact || is_repaired) {
            (hit.score, hit.is_explained) = (FIRST + words.score, true);
            has_any |= words.is_exact || words.score > words.unnamed;
        }
    }
    has_any
}
