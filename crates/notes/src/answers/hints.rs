//! What to say when an argument names something that the vault lacks. All of it comes from the
//! catalogue, so a hint reveals nothing that is hidden or private.

use crate::catalogue::Catalogue;
use crate::filter::{self, Key};
use crate::note::Note;
use crate::page::{MAX_NAMED, brief, joined, some_of};

/// Names the tags and properties of a request that no note has. A misspelt one would otherwise
/// pass for a true "none", or with `!=` for a true "all".
pub(super) fn unknown_names(
    catalogue: &Catalogue,
    tags: &[String],
    keys: &[Key],
) -> Option<String> {
    let mut tags: Vec<_> = tags.iter().collect();
    let mut keys: Vec<_> = keys
        .iter()
        .filter_map(|key| match key {
            Key::Property(name) => Some(name),
            _ => None,
        })
        .collect();
    for note in catalogue.notes() {
        if tags.is_empty() && keys.is_empty() {
            break;
        }
        let summary = note.summary();
        tags.retain(|wanted| !summary.tags.iter().any(|tag| filter::tag_matches(tag, wanted)));
        if !keys.is_empty() {
            let properties = summary.properties_and_fields();
            keys.retain(|key| !filter::is_set(&properties, key));
        }
    }
    let tags = tags.iter().map(|tag| format!("the tag \"{}\"", brief(tag)));
    let own = match keys.iter().any(|key| text::fold(key).starts_with("file.")) {
        true => {
            " A file has file.backlinks, file.links, file.brokenLinks, file.linksTo and file.size."
        }
        false => "",
    };
    let keys = keys.iter().map(|key| format!("a value for \"{}\"", brief(key)));
    let mut names: Vec<_> = tags.chain(keys).take(MAX_NAMED).collect();
    names.dedup();
    (!names.is_empty()).then(|| {
        format!("No note has {}. overview lists the tags and properties.{own}", names.join(" or "))
    })
}

/// Says which parts of a query the hits do not answer.
pub(super) fn gaps(gaps: &search::Gaps, is_by_meaning: bool) -> Option<String> {
    const QUOTED_CHARS: usize = 60;
    let listed = |texts: &[String]| {
        let quoted = texts.iter().map(|text| format!("\"{}\"", text::clip(text, QUOTED_CHARS)));
        (!texts.is_empty()).then(|| some_of(&Vec::from_iter(quoted)))
    };
    joined([
        listed(&gaps.missing).map(|texts| {
            let or = if is_by_meaning { ", or its meaning" } else { "" };
            format!("No note has {texts}. Any hits match only other parts of the query{or}.")
        }),
        listed(&gaps.unsearchable).map(|texts| {
            format!("{texts} cannot be searched for: this search finds words, not symbols. find_text finds any text.")
        }),
        gaps.phrases_apart.then(|| "No note has all of the quoted phrases. Quote fewer.".into()),
    ])
}

/// Names the notes in which a search for letters outside ASCII is blind.
pub(super) fn malformed_notes(
    catalogue: &Catalogue,
    query: &str,
    is_searched: impl Fn(&Note) -> bool,
) -> Option<String> {
    if !query.contains(|c: char| !c.is_ascii() && c.is_alphanumeric()) {
        return None;
    }
    let notes = catalogue.notes().filter(|note| note.malformed && is_searched(note));
    let paths: Vec<_> = notes.map(|note| &*note.path).collect();
    (!paths.is_empty()).then(|| {
        format!(
            "Text outside ASCII may be missed in {} note(s) that are not valid UTF-8: {}.",
            paths.len(),
            some_of(&paths)
        )
    })
}
