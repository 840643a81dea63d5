//! Conditions and queries. The input is a line that serves as both, then a note.
#![no_main]

use std::sync::LazyLock;

use jiff::tz::TimeZone;
use markdown::{Parsed, parse};
use notes::filter::{Condition, Facts, Outcome, Sort};
use search::{Document, Part, Query, Shard, ShardBuilder, locate, rank};

const NOTES: [&str; 3] = [
    "# Garlic\nPlant garlic in autumn. Running water, Straße, Über.",
    "# 预算\n明天讨论预算 ガイド 한글 книгами الكتاب garlic bread",
    "# Hidden\nGarlic garlic planting zanzibar",
];

/// All the notes, and all but the last.
static SHARDS: LazyLock<[Shard; 2]> = LazyLock::new(|| [shard(&NOTES), shard(&NOTES[..2])]);

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (typed, note) = input.split_once('\n').unwrap_or((input, NOTES[0]));
    let parsed = parse(note, markdown::Dialect::Unmarked);
    conditions(typed, &parsed);

    if Query::parse(typed).is_err() {
        return;
    }

    // A note that is not live leaves no trace in the hits or in the corrections.
    let (hits, query) = search(&SHARDS[0], &[true, true, false], typed);
    let (without, other) = search(&SHARDS[1], &[true, true], typed);
    assert_eq!(hits, without);
    assert_eq!(query.corrections(), other.corrections());
    assert_eq!(query.gaps(), other.gaps());

    let starts: Vec<_> = parsed.headings.iter().map(|heading| heading.span.start).collect();
    let located = locate(&query, note, parsed.body_start, &starts, None);
    assert!(note.is_char_boundary(located.offset));
    let dialect = markdown::Dialect::Unmarked;
    let snippet = markdown::snippet(note, located.passage, located.offset, &[], dialect);
    assert!(!snippet.contains(|c: char| c.is_control() && c != '\n'));
    assert!(snippet.chars().count() < 300);

    // Any words, as a phrase, find themselves. A shard is slow to build, so only some try.
    if let Some(phrase) = typed.strip_prefix("\"\"")
        && phrase.contains(char::is_alphanumeric)
        && phrase.len() <= 256
        && !phrase.contains(['"', '“', '”', '„', '＂'])
    {
        let (hits, _) = search(&shard(&[phrase]), &[true], &format!("\"{phrase}\""));
        assert_eq!(hits.len(), 1, "not found");
    }
});

fn shard(texts: &[&str]) -> Shard {
    let mut builder = ShardBuilder::default();
    for text in texts {
        let note =
            Document { path: "n.md", title: "", aliases: &[], headings: &[], tags: &[], text };
        builder.add(&note);
    }
    Shard::in_memory(builder.finish().unwrap()).unwrap()
}

fn search(shard: &Shard, live: &[bool], typed: &str) -> (Vec<(u32, f32)>, Query) {
    let mut query = Query::parse(typed).unwrap();
    let hits = rank(&[Part { shard, live }], &mut query).unwrap();
    assert!(hits.iter().all(|hit| live[hit.doc as usize] && hit.score.is_finite()));
    let mut hits: Vec<_> = hits.iter().map(|hit| (hit.doc, hit.score)).collect();
    hits.sort_by_key(|(doc, _)| *doc);
    (hits, query)
}

/// `!=` is the opposite of `=`, and what is less is also less or equal.
fn conditions(typed: &str, note: &Parsed) {
    let zone = &TimeZone::fixed(jiff::tz::offset(-11));
    let modified = jiff::Timestamp::UNIX_EPOCH;
    let (properties, file) = (&note.properties, Default::default());
    let facts = Facts { path: "n.md", title: "N", modified, zone, properties, file };
    let outcome = |written: &str| Some(Condition::parse(written).ok()?.matches(&facts));
    outcome(typed);
    if let Ok(sort) = Sort::parse(typed) {
        sort.key(&facts);
    }
    let Some((key, value)) = typed.split_once('=') else { return };
    if key.contains(['!', '<', '>', '~']) {
        return;
    }
    let with = |operator| outcome(&format!("{key}{operator} {value}"));
    assert_eq!(with("=") == Some(Outcome::Yes), with("!=") == Some(Outcome::No));
    for (strict, loose) in [("<", "<="), (">", ">=")] {
        assert!(with(strict) != Some(Outcome::Yes) || with(loose) == Some(Outcome::Yes));
    }
}
