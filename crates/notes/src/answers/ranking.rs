//! Which notes answer a request and how well: by their words, and by meaning where there is a model.

use std::sync::Arc;

use embedding::Vector;
use itertools::izip;
use search::{Nearest, Query, Scored};

use super::selection::Selection;
use crate::catalogue::Part;
use crate::error::{Error, Result};
use crate::filter::SortKey;
use crate::meaning::{Table, Vectors, passages_of};
use crate::note::Note;
use crate::page::brief;
use crate::snapshot::Snapshot;

/// So much of a note stands for it as a question.
const LIKE_BYTES: usize = 2_000;
/// Nearly every note has one of its words.
const LIKE_HITS: usize = 30;

pub(super) struct Candidate<'a> {
    /// Not followed until it is needed, since most candidates lose on their score.
    pub note: &'a Arc<Note>,
    pub score: f32,
    pub key: Option<Box<SortKey>>,
    /// As in [`search::Fused`].
    passage: Option<u16>,
    is_explained: bool,
}

impl<'a> Candidate<'a> {
    /// None if it does not pass the filters.
    pub fn admit(note: &'a Arc<Note>, score: f32, selection: &mut Selection) -> Option<Self> {
        let key = if selection.is_trivial() { None } else { selection.admit(note)?.map(Box::new) };
        Some(Self { note, score, key, passage: None, is_explained: true })
    }

    pub fn nearest(&self, table: &Table) -> Option<Nearest> {
        let span = table.of(self.note)?.spans.get(usize::from(self.passage?))?.clone();
        Some(Nearest { span, is_explained: self.is_explained })
    }

    pub fn by_score(&self, other: &Self) -> std::cmp::Ordering {
        other.score.total_cmp(&self.score).then_with(|| self.note.path.cmp(&other.note.path))
    }
}

pub(super) struct Question<'a> {
    pub query: Query,
    subject: Subject<'a>,
}

/// What a question's vector is made from.
struct Subject<'a> {
    /// None if meaning has nothing to add to it.
    typed: Option<&'a str>,
    /// The note that others should be like, and its opening words.
    like: Option<(&'a Arc<Note>, String)>,
}

#[derive(Default)]
pub(super) struct Ranked<'a> {
    pub candidates: Vec<Candidate<'a>>,
    pub is_by_meaning: bool,
    /// No note is near the question.
    pub is_weak: bool,
}

impl Snapshot<'_> {
    pub(super) fn question<'a>(&'a self, typed: &'a str, like: &str) -> Result<Question<'a>> {
        if like.trim().is_empty() {
            let query = Query::parse(typed)?;
            let typed = Some(typed.trim()).filter(|_| !query.is_literal());
            return Ok(Question { query, subject: Subject { typed, like: None } });
        }
        let note = match self.indexed_attachment(like)? {
            Some(attachment) => attachment,
            None => self.open_note(like)?.0,
        };
        let passages = passages_of(self, note)?.filter(|passages| !passages.is_empty());
        let passages = passages.ok_or_else(|| Error::NothingToBeLike(brief(&note.path)))?;
        let mut words: String = passages.iter().take(20).flat_map(|it| [&it.words, "\n"]).collect();
        words.truncate(words.floor_char_boundary(LIKE_BYTES));
        let (query, typed) =
            (Query::like(&words, typed)?, Some(typed.trim()).filter(|it| !it.is_empty()));
        Ok(Question { query, subject: Subject { typed, like: Some((note, words)) } })
    }

    pub(super) fn rank<'a>(
        &'a self,
        question: &mut Question,
        selection: &mut Selection,
        meaning: Option<&Vectors>,
    ) -> Result<Ranked<'a>> {
        let mut ranked = self.score(question, selection, meaning)?;
        if question.subject.like.is_some() && ranked.candidates.len() > LIKE_HITS {
            ranked.candidates.select_nth_unstable_by(LIKE_HITS, Candidate::by_score);
            ranked.candidates.truncate(LIKE_HITS);
        }
        Ok(ranked)
    }

    /// Filters come first, so that what they leave out has no part in what counts as close.
    fn score<'a>(
        &'a self,
        Question { query, subject }: &mut Question,
        selection: &mut Selection,
        meaning: Option<&Vectors>,
    ) -> Result<Ranked<'a>> {
        let (parts, subject) = (Vec::<&Part>::from_iter(self.catalogue.parts()), &*subject);
        let searched = parts.iter().map(|it| search::Part { shard: &it.shard, live: &it.live });
        let searched = Vec::from_iter(searched);
        let mut admit = |note: &'a Arc<Note>, score| {
            let is_other = subject.like.as_ref().is_none_or(|(like, _)| like.path != note.path);
            is_other.then(|| Candidate::admit(note, score, selection))?
        };
        let Some(meaning) = meaning.filter(|_| subject.typed.is_some() || subject.like.is_some())
        else {
            let admit = |it: Scored| admit(&parts[it.part].notes[it.doc as usize], it.score);
            let candidates =
                search::rank(&searched, query)?.into_iter().filter_map(admit).collect();
            return Ok(Ranked { candidates, ..Ranked::default() });
        };

        let (mut admitted, mut words, mut vectors) = (Vec::new(), Vec::new(), Vec::new());
        let gather = || {
            let mut matches = Vec::from_iter(parts.iter().map(|part| vec![None; part.notes.len()]));
            for found in search::rank(&searched, query)? {
                matches[found.part][found.doc as usize] = Some(found);
            }
            for (part, matches, made) in izip!(&parts, matches, &meaning.view.vectors) {
                for (note, _, found, made) in
                    izip!(&*part.notes, &part.live, matches, made).filter(|it| *it.1)
                {
                    let Some(candidate) = admit(note, found.map_or(0.0, |it| it.score)) else {
                        continue;
                    };
                    admitted.push(candidate);
                    words.push(found);
                    vectors.push(made.as_deref());
                }
            }
            Ok::<_, Error>(())
        };
        let (wanted, gathered) = cores::both(|| subject.vector(meaning), gather);
        gathered?;
        let Some(wanted) = wanted.flatten() else {
            let matching =
                admitted.into_iter().zip(words).filter_map(|(it, found)| found.and(Some(it)));
            return Ok(Ranked { candidates: matching.collect(), ..Ranked::default() });
        };
        let search::Fusion { hits, is_weak } = search::fuse(query, &wanted, &words, &vectors);
        let candidate = |search::Fused { note, score, passage, is_explained }| {
            let (found, passage) = (&mut admitted[note], passage.and_then(|it| it.try_into().ok()));
            Candidate { note: found.note, score, key: found.key.take(), passage, is_explained }
        };
        // In another order than by score, a faint likeness would stand among the real matches.
        let needs_words = selection.is_sorted() && !query.is_strange() && subject.like.is_none();
        let hits = hits.into_iter().filter(|hit| !needs_words || words[hit.note].is_some());
        let candidates = hits.map(candidate).collect();
        Ok(Ranked { candidates, is_by_meaning: true, is_weak })
    }
}

impl Subject<'_> {
    fn vector(&self, Vectors { model, table, .. }: &Vectors) -> Option<Vector> {
        let typed = self.typed.and_then(|typed| model.embed(typed));
        let Some((note, words)) = &self.like else { return typed };
        let own = match table.of(note).filter(|it| !it.vectors.is_empty()) {
            Some(embedded) => Vector::blend(&*embedded.vectors),
            None => model.embed(words)?,
        };
        Some(Vector::blend(typed.iter().chain([&own])))
    }
}
