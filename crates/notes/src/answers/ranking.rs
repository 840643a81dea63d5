//! Which notes answer a request and how well: by their words, and by meaning where there is a model.

use std::sync::Arc;

use embedding::Vector;
use search::{Evidence, Nearest, Query, Scored};

use super::selection::Selection;
use crate::catalogue::Part;
use crate::error::{Error, Result};
use crate::filter::SortKey;
use crate::meaning::{Meaning, Table, passages_of};
use crate::note::Note;
use crate::page::brief;
use crate::snapshot::Snapshot;

/// So much of a note stands for it as a question.
const LIKE_BYTES: usize = 2_000;

pub(super) struct Candidate<'a> {
    /// Not followed until it is needed, since most candidates lose on their score.
    pub note: &'a Arc<Note>,
    pub score: f32,
    pub key: Option<Box<SortKey>>,
    pub nearest: Option<Box<Nearest>>,
}

impl<'a> Candidate<'a> {
    /// None if it does not pass the filters.
    pub fn admit(note: &'a Arc<Note>, score: f32, selection: &mut Selection) -> Option<Self> {
        let key = if selection.is_trivial() { None } else { selection.admit(note)?.map(Box::new) };
        Some(Self { note, score, key, nearest: None })
    }
}

pub(super) struct Question<'a> {
    pub query: Query,
    typed: &'a str,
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
            return Ok(Question { query: Query::parse(typed)?, typed, like: None });
        }
        let (note, ..) = self.open_note(like)?;
        let passages = passages_of(self, note)?.ok_or_else(|| Error::NoSuchNote(brief(like)))?;
        let mut words: String = passages.iter().take(20).flat_map(|it| [&it.words, "\n"]).collect();
        words.truncate(words.floor_char_boundary(LIKE_BYTES));
        Ok(Question { query: Query::like(&words, typed)?, typed, like: Some((note, words)) })
    }

    /// Filters come first, so that what they leave out has no part in what counts as close.
    pub(super) fn rank<'a>(
        &'a self,
        question: &mut Question,
        selection: &mut Selection,
        meaning: Option<(&Meaning, &'a Table)>,
    ) -> Result<Ranked<'a>> {
        let parts: Vec<&Part> = self.catalogue.parts().collect();
        let searched = parts.iter().map(|it| search::Part { shard: &it.shard, live: &it.live });
        let matches = search::rank(&Vec::from_iter(searched), &mut question.query)?;
        let mut admit = |note: &'a Arc<Note>, score| {
            let is_other = question.like.as_ref().is_none_or(|(like, _)| like.path != note.path);
            is_other.then(|| Candidate::admit(note, score, selection))?
        };
        let wanted =
            meaning.and_then(|(meaning, table)| Some((table, question.vector(meaning, table)?)));
        let Some((table, wanted)) = wanted else {
            let admit = |it: Scored| admit(&parts[it.part].notes[it.doc as usize], it.score);
            let candidates = matches.into_iter().filter_map(admit).collect();
            return Ok(Ranked { candidates, ..Ranked::default() });
        };

        let mut words = Vec::from_iter(parts.iter().map(|part| vec![None; part.notes.len()]));
        matches.into_iter().for_each(|it| words[it.part][it.doc as usize] = Some(it));
        let (mut admitted, mut evidence) = (Vec::new(), Vec::new());
        for (part, words) in parts.iter().zip(words) {
            let live = part.notes.iter().zip(words).zip(&part.live).filter(|(_, live)| **live);
            for ((note, words), _) in live {
                let Some(candidate) = admit(note, 0.0) else { continue };
                let embedded = table.of(note);
                evidence.push(Evidence { words, vectors: embedded.map(|it| &it.vectors[..]) });
                admitted.push(Some((candidate, embedded)));
            }
        }
        let search::Fusion { hits, is_weak } = search::fuse(&question.query, &wanted, &evidence);
        let candidate = |search::Fused { note, score, passage, is_explained }| {
            let (candidate, embedded) = admitted[note].take()?;
            let span = embedded.zip(passage).and_then(|(it, passage)| it.spans.get(passage));
            let nearest = span.cloned().map(|span| Box::new(Nearest { span, is_explained }));
            Some(Candidate { score, nearest, ..candidate })
        };
        let candidates = hits.into_iter().filter_map(candidate).collect();
        Ok(Ranked { candidates, is_by_meaning: true, is_weak })
    }
}

impl Question<'_> {
    fn vector(&self, meaning: &Meaning, table: &Table) -> Option<Vector> {
        let typed = Some(self.typed.trim()).filter(|typed| !typed.is_empty());
        let Some((note, words)) = &self.like else {
            return meaning.embed(typed.filter(|_| !self.query.is_literal())?);
        };
        let own = match table.of(note).filter(|it| !it.vectors.is_empty()) {
            Some(embedded) => Vector::blend(&embedded.vectors),
            None => meaning.embed(Some(words).filter(|words| !words.is_empty())?)?,
        };
        Some(Vector::blend(typed.and_then(|it| meaning.embed(it)).iter().chain([&own])))
    }
}
