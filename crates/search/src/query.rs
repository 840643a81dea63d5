//! Reads whatever was typed as terms and phrases.

use crate::error::QueryError;
use crate::words::{Kind, Token, is_han, is_hangul, is_unspaced, name_term, simplify, tokenize};

const MAX_QUERY_BYTES: usize = 16_384;
const MAX_PHRASES: usize = 32;
const MAX_PHRASE_WORDS: usize = 256;
/// Past these, words count one by one, with no bonus for standing together.
const MAX_NEIGHBOURS: usize = 256;
const MAX_COMPOUNDS: usize = 64;
const QUOTES: [char; 5] = ['"', '“', '”', '„', '＂'];
/// Between words, each of these is only punctuation.
const PUNCTUATION: &str = ".,;:!?-–—/&()…¿¡«»。、，？！";
/// A longer run without spaces is a sentence, not a name.
const MAX_COMPOUND_POSITIONS: u32 = 10;
/// For a quoted function word, and for one character, which says less than its pairs.
const MINOR_WEIGHT: f32 = 0.5;
/// With this many unquoted words it is a question, in which no one word or phrase decides.
const LONG_WORDS: usize = 10;
/// Up to this many are looked up rather than asked about.
const FEW_WORDS: usize = 4;
/// Up to this many words with a code among them ask for that code, not for a topic.
const CODE_WORDS: usize = 2;

const ENGLISH_FUNCTION_WORDS: &str = "a about am an and any anyone anything are as at be been \
    being but by can could d did do does for from had has have he her him his how i if in into is \
    it its ll m me my of on or our please re s she should so some such t than that the their them \
    then there these they this those to us ve was we were what when where which who whom whose \
    why will with would you your";

/// German, French, Spanish, Italian, Portuguese, Dutch and Russian, simplified. Some are words of
/// substance in English, so a list applies only to a query that has two of its words.
const OTHER_FUNCTION_WORDS: [&str; 7] = [
    "auf das dem den der des die ein eine einen es fur habe hat ich im ist mein meine mit sind und \
     uber von wann warum was welche wer wie wir wo zu zum",
    "au aux avec ce comment dans de des du elle en est et il je l la le les mes mon ou par pour \
     pourquoi qu quand que quel quelle qui sont sur un une",
    "al como con cual cuando de del donde el en es la las lo los mi para por que quien se sobre son \
     un una y",
    "che chi come con cosa dei del della di dove e gli il l la le per perche quale quando sono un una",
    "com como da das de do dos e em na o onde os para por qual quando que quem sao sobre um uma",
    "de een en het hoe ik met op van voor waar waarom wanneer wat welke wie zijn",
    "в где для зачем и из к как какие какой когда кто ли мы на о об по почему с у что это я",
];

const KOREAN_PARTICLES: [&str; 20] = [
    "은", "는", "이", "가", "을", "를", "의", "에", "도", "만", "와", "과", "로", "으로", "에서",
    "에게", "에는", "까지", "부터", "이랑",
];

/// When having a term makes a note a hit. Otherwise the term only adds to the score of a hit.
#[derive(Clone, Copy, PartialEq, PartialOrd, Debug)]
pub(crate) enum Admits {
    Never,
    /// When no pair that this character is part of occurs in any note.
    AsLastResort,
    Always,
}

#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub typed: String,
    pub kind: Kind,
    /// The indexed terms that count as this one, each with its share. The closest comes first.
    /// Once ranked, there are none if no note has the term.
    pub forms: Vec<(String, f32)>,
    /// Once ranked, the indexed terms of the longer words that hold this one, if notes have it
    /// within such words or within names.
    pub within: Option<Vec<String>>,
    pub key: String,
    /// Grows with each repetition.
    pub weight: f32,
    /// The inverse document frequency, once ranked.
    pub rarity: f32,
    pub admits: Admits,
    pub quoted: bool,
    /// Once ranked, how surely the notes have it: 1 if they do, less for a guess, or 0.
    pub known: f32,
}

#[derive(Clone, PartialEq, Debug)]
pub(crate) struct Phrase {
    pub typed: String,
    pub words: Vec<PhraseWord>,
    /// A quoted phrase is required, as it is spelt, unless no note has it. A compound such as
    /// `src/app.rs` only adds to the score.
    pub required: bool,
}

#[derive(Clone, PartialEq, Debug)]
pub(crate) struct PhraseWord {
    pub key: String,
    /// Simplified, but not stemmed.
    pub spelling: String,
    pub position: u32,
}

/// Why the hits may not be what was asked for. The texts are as typed.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Gaps {
    /// Symbols that are no part of any word.
    pub unsearchable: Vec<String>,
    /// Words, codes and phrases that no live note has, and that were not corrected.
    pub missing: Vec<String>,
    /// Notes have each of the quoted phrases, but none has them all.
    pub phrases_apart: bool,
}

/// What to search for.
#[derive(Clone, Default, Debug)]
pub struct Query {
    pub(crate) name: Option<String>,
    pub(crate) terms: Vec<Term>,
    pub(crate) phrases: Vec<Phrase>,
    /// Terms that follow each other, with the distance between them.
    pub(crate) neighbours: Vec<(usize, usize, u32)>,
    /// The query seems to be in a language whose endings the stemmers do not know.
    pub(crate) foreign: bool,
    pub(crate) is_long: bool,
    pub(crate) is_few: bool,
    /// It is another note's text, so its words are neither guessed at nor missed.
    pub(crate) is_copied: bool,
    is_literal: bool,
    /// Once ranked: the share of its words that the notes have, the weight of all by their rarity,
    /// and whether it is a few words that all are known after a correction.
    pub(crate) known_share: f32,
    pub(crate) full_weight: f32,
    pub(crate) is_repaired: bool,
    pub(crate) corrections: Vec<(String, String)>,
    pub(crate) gaps: Gaps,
}

impl Query {
    /// Any text within the limits is a query, and all of it counts.
    pub fn parse(typed: &str) -> Result<Query, QueryError> {
        within(typed.len(), MAX_QUERY_BYTES, "bytes")?;
        let mut query = Query { name: name_term(typed), ..Query::default() };
        let pieces: Vec<&str> = typed.split(QUOTES).collect();
        let words =
            || typed.split_whitespace().map(|it| it.trim_matches(|c| PUNCTUATION.contains(c)));
        let unquoted = pieces.iter().step_by(2).flat_map(|piece| piece.split_whitespace());
        query.is_long = unquoted.count() >= LONG_WORDS;
        query.is_few = words().count() <= FEW_WORDS;
        let has_code = words().any(|it| is_code(it) || it.is_ascii() && it.contains(['.', '/']));
        query.is_literal = !query.is_long && pieces.len() > 2
            || words().count() <= CODE_WORDS && has_code
            || !typed.contains(char::is_alphabetic);
        let mut tokens = Vec::new();
        let mut first_position = 0;
        for (number, piece) in pieces.iter().enumerate() {
            let quoted = number % 2 == 1 && number + 1 < pieces.len();
            let (first_token, mut symbols) = (tokens.len(), vec![Vec::new()]);
            for chunk in piece.split_whitespace() {
                let length = tokenize(chunk, |token| {
                    let position = first_position + token.position;
                    tokens.push((Token { position, ..token }, quoted, chunk));
                });
                first_position += length;
                match symbols.last_mut() {
                    Some(run) if length == 0 => run.push(chunk),
                    _ => symbols.push(Vec::new()),
                }
                if !quoted && length <= MAX_COMPOUND_POSITIONS && !chunk.contains(['\'', '’']) {
                    query.add_phrase(chunk.trim_matches(|c| PUNCTUATION.contains(c)), false)?;
                }
            }
            let is_alone = tokens.len() == first_token && (quoted || pieces.len() == 1);
            let is_meant = |run: &String| {
                !run.is_empty() && (is_alone || run.chars().any(|c| !PUNCTUATION.contains(c)))
            };
            let symbols = symbols.iter().map(|run| run.join(" ")).filter(is_meant);
            query.gaps.unsearchable.extend(symbols);
            if quoted {
                query.add_phrase(piece.trim(), true)?;
            }
        }

        let simplified: Vec<String> =
            tokens.iter().map(|(token, ..)| simplify(token.text)).collect();
        let mut function_words: Vec<&str> = ENGLISH_FUNCTION_WORDS.split(' ').collect();
        for list in OTHER_FUNCTION_WORDS {
            let used = list.split(' ').filter(|word| simplified.iter().any(|typed| typed == word));
            let used: Vec<&str> = used.collect();
            if used.len() >= 2 {
                query.foreign = true;
                function_words.extend(used);
            }
        }
        // Capitals mark a name, as in "IT budget" or "vitamin D".
        let has_lower_case = typed.chars().any(char::is_lowercase);
        let is_filler = |index: usize| {
            let word = tokens[index].0.text;
            let is_initial = word == "I" || (index == 0 && word.chars().count() == 1);
            let is_name = has_lower_case && !is_initial && word.chars().all(char::is_uppercase);
            !is_name && function_words.contains(&simplified[index].as_str())
        };
        let only_filler = (0..tokens.len()).all(is_filler);

        // When a phrase is missing, its words help with the rest of a question. But a word that
        // was quoted alone is not wanted in another form.
        let has_rest = tokens.iter().any(|(_, quoted, _)| !quoted);
        let is_quoted = |at: usize| tokens.get(at).is_some_and(|(_, quoted, _)| *quoted);
        let mut previous = None;
        for (index, &(token, quoted, chunk)) in tokens.iter().enumerate() {
            if is_filler(index) && !only_filler {
                if quoted {
                    // It helps to find the line that has the whole phrase.
                    query.add_term(token, MINOR_WEIGHT, Admits::Never, quoted);
                }
                continue;
            }
            let is_pair =
                |at: usize| tokens.get(at).is_some_and(|(token, ..)| token.kind == Kind::Pair);
            let in_run = token.kind == Kind::Single
                && (is_pair(index + 1) || is_pair(index.wrapping_sub(1)));
            let in_phrase = is_quoted(index + 1) || is_quoted(index.wrapping_sub(1));
            let limited =
                |admits| if !quoted || (has_rest && in_phrase) { admits } else { Admits::Never };
            if in_run {
                if let Some(admits) = single_admits(&simplified[index], chunk) {
                    query.add_term(token, MINOR_WEIGHT, limited(admits), quoted);
                }
                continue;
            }
            let term = query.add_term(token, 1.0, limited(Admits::Always), quoted);
            if let Some((before, position)) = previous.replace((term, token.position))
                && before != term
                && query.neighbours.len() < MAX_NEIGHBOURS
            {
                query.neighbours.push((before, term, token.position - position));
            }
        }
        Ok(query)
    }

    /// For the notes that are like one with this text. `typed` may say in what way.
    pub fn like(text: &str, typed: &str) -> Result<Query, QueryError> {
        let parsed = Self::parse(&format!("{typed} {}", text.replace(QUOTES, " ")))?;
        let (name, gaps, is_long, is_copied) = (None, Gaps::default(), true, true);
        Ok(Query { name, gaps, is_long, is_copied, is_few: false, is_literal: false, ..parsed })
    }

    /// Whether it asks for certain letters, so that meaning has nothing to add.
    pub fn is_literal(&self) -> bool {
        self.is_literal
    }

    /// After `rank`: whether most of its words are strange to the notes, as another language's are.
    pub fn is_strange(&self) -> bool {
        self.known_share < 0.5 && !self.is_repaired
    }

    /// Whether there is nothing to search for. Punctuation is something: it can be a title.
    pub fn is_empty(&self) -> bool {
        self.name.is_none() && self.terms.is_empty()
    }

    /// After `rank`: each typed word that no live note has, and the word used in its place.
    pub fn corrections(&self) -> &[(String, String)] {
        &self.corrections
    }

    /// Complete after `rank`.
    pub fn gaps(&self) -> &Gaps {
        &self.gaps
    }

    fn add_term(&mut self, token: Token, weight: f32, admits: Admits, quoted: bool) -> usize {
        let key = token.term();
        let index = self.terms.iter().position(|term| term.key == key).unwrap_or(self.terms.len());
        if let Some(term) = self.terms.get_mut(index) {
            term.weight += weight;
            if admits > term.admits {
                term.admits = admits;
            }
        } else {
            let (typed, kind, forms) =
                (token.text.to_owned(), token.kind, vec![(key.clone(), 1.0)]);
            self.terms.push(Term {
                typed,
                kind,
                forms,
                within: None,
                key,
                weight,
                rarity: 1.0,
                admits,
                quoted,
                known: 0.0,
            });
        }
        index
    }

    fn add_phrase(&mut self, text: &str, required: bool) -> Result<(), QueryError> {
        let mut words: Vec<PhraseWord> = Vec::new();
        let mut after_pair = false;
        tokenize(text, |token| {
            // A pair stands for both of its characters, and is much rarer than they are.
            if token.kind == Kind::Pair {
                words.pop_if(|word| word.position == token.position);
            }
            if !after_pair {
                let (key, spelling) = (token.term(), simplify(token.text));
                words.push(PhraseWord { key, spelling, position: token.position });
            }
            after_pair = token.kind == Kind::Pair;
        });
        within(words.len(), MAX_PHRASE_WORDS, "words in a quoted phrase")?;
        let alike = || self.phrases.iter().filter(|other| other.required == required);
        let is_wanted = match required {
            true => !words.is_empty(),
            false => words.len() >= 2 && alike().count() < MAX_COMPOUNDS,
        };
        if is_wanted && alike().all(|other| other.words != words) {
            self.phrases.push(Phrase { typed: text.to_owned(), words, required });
        }
        let quoted = self.phrases.iter().filter(|phrase| phrase.required).count();
        within(quoted, MAX_PHRASES, "quoted phrases")
    }
}

impl Phrase {
    /// Whether it was typed as one thing. A run in a script without spaces may be a sentence.
    pub fn is_deliberate(&self) -> bool {
        self.required || !self.typed.contains(is_unspaced)
    }
}

/// Whether a word is a name for a machine or a register, such as `ATL-205`, `max_len` or `getId`.
pub(crate) fn is_code(word: &str) -> bool {
    let is_camel = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let has_mark = word.contains(|c: char| c.is_ascii_digit() || c == '_') || word.contains("::");
    word.is_ascii()
        && word.contains(char::is_alphabetic)
        && (has_mark || word.as_bytes().windows(2).any(is_camel))
}

fn within(count: usize, limit: usize, what: &'static str) -> Result<(), QueryError> {
    if count <= limit { Ok(()) } else { Err(QueryError { limit, what }) }
}

/// The part that one character of a longer run plays. Kana and Thai letters mean nothing alone.
fn single_admits(character: &str, chunk: &str) -> Option<Admits> {
    // Only a short run can be one word.
    let chunk = simplify(&chunk[..chunk.floor_char_boundary(64)]);
    let chunk = chunk.trim_matches(|c: char| !c.is_alphanumeric());
    if character.starts_with(is_hangul) {
        let is_word =
            chunk.strip_prefix(character).is_some_and(|rest| KOREAN_PARTICLES.contains(&rest));
        Some(if is_word { Admits::Always } else { Admits::Never })
    } else if character.starts_with(is_han) {
        let is_one_word = chunk.chars().count() == 2 && chunk.chars().all(is_han);
        Some(if is_one_word { Admits::Never } else { Admits::AsLastResort })
    } else {
        None
    }
}
