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

/// What is known of one note that passed the filters.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub words: Option<Scored>,
    /// One for each passage. None while they are yet to be made.
    pub vectors: Option<&'a [Vector]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fused {
    /// Its place among the evidence.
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

/// `query` has been ranked, and `wanted` is its vector.
pub fn fuse(query: &Query, wanted: &Vector, notes: &[Evidence]) -> Fusion {
    let scan = |notes: &&[Evidence]| {
        let nearest = |(at, note): (usize, &Evidence)| {
            embedding::prefetch(notes.get(at + 2).and_then(|it| it.vectors).unwrap_or_default());
            wanted.nearest(note.vectors?)
        };
        Vec::from_iter(notes.iter().enumerate().map(nearest))
    };
    let nearest = cores::map(&Vec::from_iter(notes.chunks(CHUNK)), scan).concat();
    let cosines = || nearest.iter().flatten().map(|(_, cosine)| *cosine);
    let mean = cosines().sum::<f32>() / cosines().count().max(1) as f32;
    let best = cosines().fold(mean, f32::max);
    let words = |note: &Evidence| note.words.map_or(0.0, |it| it.unnamed);
    let best_words = notes.iter().map(words).fold(f32::MIN_POSITIVE, f32::max);
    // Across languages a stray match of words must not outweigh a good match of meaning.
    let known = query.known_share;
    let [close, convincing] = [CLOSE, CONVINCING].map(|[low, high]| low + known * (high - low));
    let wordless = notes.iter().zip(&nearest).filter(|(note, _)| note.words.is_none());
    let mut wordless = Vec::from_iter(
        wordless.filter_map(|(_, it)| Some(it.as_ref()?.1)).filter(|it| *it >= close),
    );
    let mut least = close.max(best - BEHIND);
    if wordless.len() > WORDLESS_HITS {
        least =
            least.max(*wordless.select_nth_unstable_by(WORDLESS_HITS - 1, |a, b| b.total_cmp(a)).1);
    }

    let hit = |(note, evidence): (usize, &Evidence)| {
        let (nearest, share) = (nearest[note], words(evidence) / best_words);
        // Until a note has vectors, its meaning is taken to be as good as its words.
        let cosine = nearest.map_or(mean + share * (best - mean).max(BEHIND), |it| it.1);
        let passage = nearest.filter(|_| cosine >= close).map(|(passage, _)| passage);
        let is_hit = evidence.words.is_some() || passage.is_some() && cosine >= least;
        let explained = evidence.words.map_or(0.0, |it| it.unnamed.min(it.covered));
        let is_explained = explained > EXPLAINING * query.full_weight;
        is_hit.then(|| {
            let chance = CHANCE * (evidence.vectors.map_or(1, <[_]>::len).max(1) as f32).ln();
            let score = cosine - chance + WORDS_WEIGHT * known * share;
            Fused { note, score, passage, is_explained }
        })
    };
    let mut hits = Vec::from_iter(notes.iter().enumerate().filter_map(hit));
    let passage = |note: usize| notes[note].vectors?.get(nearest[note]?.0);
    add_agreement(&mut hits, notes, passage, known);
    let is_explained = hits.iter().any(|hit| hit.is_explained);
    let has_exact = keep_first(&mut hits, notes, query.is_repaired);

    let is_judged = notes.iter().filter(|note| note.vectors.is_none()).count() * 10 <= notes.len();
    let is_answered = has_exact || best >= convincing || is_explained;
    Fusion { hits, is_weak: is_judged && !is_answered }
}

fn add_agreement<'a>(
    hits: &mut [Fused],
    notes: &[Evidence],
    passage: impl Fn(usize) -> Option<&'a Vector>,
    known: f32,
) {
    let order = |a: &Fused, b: &Fused| b.score.total_cmp(&a.score);
    let count = hits.len().min(COMPARED_NOTES);
    if count < hits.len() {
        hits.select_nth_unstable_by(count, order);
    }
    let best = &mut hits[..count];
    best.sort_unstable_by(order);
    let agreeing = best.iter().filter_map(|hit| passage(hit.note)).take(AGREEING_NOTES);
    let topic = Vector::blend(agreeing);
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
fn keep_first(hits: &mut [Fused], notes: &[Evidence], is_repaired: bool) -> bool {
    /// Above any cosine with all that is added to it.
    const FIRST: f32 = 2.0;
    let matches = || notes.iter().filter_map(|note| note.words);
    let (mut bar, mut has_any) = (f32::INFINITY, false);
    for _ in 0..KEPT_FIRST {
        bar = matches().map(|it| it.score).filter(|it| *it < bar).reduce(f32::max).unwrap_or(bar);
    }
    for hit in hits {
        let Some(words) = notes[hit.note].words else { continue };
        if words.score > words.unnamed || words.score >= bar && (words.is_exact || is_repaired) {
            (hit.score, hit.is_explained) = (FIRST + words.score, true);
            has_any |= words.is_exact || words.score > words.unnamed;
        }
    }
    has_any
}
