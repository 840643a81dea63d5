//! Plain BM25 over stemmed English words: what our ranking by words must never fall below.

use std::collections::HashMap;

use frostem::{Algorithm, Stemmer};

const K1: f64 = 1.2;
const B: f64 = 0.75;
const STOP_WORDS: &str = "a an and any are as at be been by can do does for from has have how i if in is it \
    of on or that the there these this to was were what when where which who why with";

pub struct Baseline {
    /// For each term, the documents that have it, and how often.
    postings: HashMap<String, HashMap<usize, f64>>,
    lengths: Vec<f64>,
}

/// A Chinese character is a word.
fn terms(text: &str) -> Vec<String> {
    let spaced = |c: char| match c {
        '\u{3400}'..='\u{9FFF}' => format!(" {c} "),
        _ => c.to_lowercase().collect(),
    };
    let (text, stemmer) =
        (String::from_iter(text.chars().map(spaced)), Stemmer::new(Algorithm::English));
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words =
        words.filter(|word| !word.is_empty() && STOP_WORDS.split(' ').all(|it| it != *word));
    words.map(|word| stemmer.stem(word).into_owned()).collect()
}

impl Baseline {
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let (mut postings, mut lengths) = (HashMap::<_, HashMap<_, _>>::new(), Vec::new());
        for (document, terms) in texts.map(terms).enumerate() {
            lengths.push(terms.len() as f64);
            for term in terms {
                *postings.entry(term).or_default().entry(document).or_default() += 1.0;
            }
        }
        Self { postings, lengths }
    }

    /// The documents that have a word of the question, best first.
    pub fn rank(&self, question: &str) -> Vec<usize> {
        let count = self.lengths.len() as f64;
        let (mean, mut scores) = (self.lengths.iter().sum::<f64>() / count, HashMap::new());
        for having in terms(question).iter().filter_map(|term| self.postings.get(term)) {
            let rarity =
                ((count - having.len() as f64 + 0.5) / (having.len() as f64 + 0.5)).ln_1p();
            for (&document, frequency) in having {
                let norm = 1.0 - B + B * self.lengths[document] / mean;
                *scores.entry(document).or_insert(0.0) +=
                    rarity * frequency * (K1 + 1.0) / (frequency + K1 * norm);
            }
        }
        let mut ranked = Vec::from_iter(scores);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        ranked.into_iter().map(|(document, _)| document).collect()
    }
}
