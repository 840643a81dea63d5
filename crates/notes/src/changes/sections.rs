//! Renaming a heading, moving a section and merging notes, so that links follow.

use std::sync::Arc;

use markdown::Outline;
use markdown::edits::{Cause, Cut, Edit, Op};
use serde_json::{Map, Value};
use text::Document;

use super::desk::Desk;
use crate::error::{Error, Result};
use crate::filter::property;
use crate::rearrangement::Shift;
use crate::relink::Redirect;

type Properties = Map<String, Value>;

impl Desk<'_> {
    pub fn rename_heading(&mut self, path: &Arc<str>, edit: &Edit) -> Result<()> {
        let editor = &mut self.sheet(path)?.editor;
        let before = editor.outline().clone();
        editor.apply(edit)?;
        let redirect = Redirect::renaming(path.clone(), before, editor.outline().clone());
        self.follow(Vec::new(), Some((&self.target(path), &redirect)), None).map(drop)
    }

    pub fn move_section(&mut self, path: &Arc<str>, edit: &Edit) -> Result<()> {
        let name = edit.to.as_deref().unwrap_or_default();
        let to = match self.snapshot.open_whole_note(name) {
            Err(Error::NoSuchNote(_) | Error::NotYetMade { .. }) => self.start_or_reuse(name)?,
            found => self.lay(found?.1)?,
        };
        let editor = &mut self.sheet(path)?.editor;
        let before = editor.outline().clone();
        let Some(cut) = editor.apply(edit)? else { return Ok(()) };
        self.carry(path, &to, before, cut, false).map(drop)
    }

    /// Moves all of a note to the end of another, which gains the properties that it lacks and the
    /// items that its lists lack. Returns the files whose links change, and the values that had to
    /// give way to the other note's.
    pub fn merge(&mut self, path: &Arc<str>, to: &Arc<str>) -> Result<(Vec<Arc<str>>, Properties)> {
        let editor = &mut self.sheet(path)?.editor;
        let (before, cut) = (editor.outline().clone(), editor.cut_body());
        let updated = self.carry(path, to, before, cut, true)?;
        // Only the frontmatter is left, with its links respelt for the other note's place.
        let (own, other) =
            (self.parse(path).unwrap_or_default(), self.parse(to).unwrap_or_default());
        if let Some(error) = own.error {
            return Err(Error::Unmergeable { path: path.to_string(), error });
        }
        let mut yielded = Map::new();
        let head = self.sheet(path)?.editor.text().lines().map(str::trim);
        let comments: Vec<_> = head.filter(|line| line.starts_with('#')).collect();
        yielded.extend((!comments.is_empty()).then(|| ("(comments)".into(), comments.into())));
        for (key, value) in own.properties {
            let is_list =
                |it: &Value| it.is_array() || ["tags", "aliases"].contains(&&*text::fold(&key));
            let op = match property(&other.properties, &key).filter(|it| !it.is_null()) {
                Some(theirs) if *theirs == value || value.is_null() => continue,
                Some(theirs) if is_list(theirs) && !value.is_object() => Op::AddItem,
                // A title is its note's name.
                None if !key.eq_ignore_ascii_case("title") => Op::SetProperty,
                _ => {
                    yielded.insert(key, value);
                    continue;
                }
            };
            self.sheet(to)?.editor.apply(&Edit::of_property(op, &key, value))?;
        }
        Ok((updated.into_iter().filter(|it| it != to).collect(), yielded))
    }

    fn carry(
        &mut self,
        from: &Arc<str>,
        to: &Arc<str>,
        before: Outline,
        cut: Cut,
        is_whole: bool,
    ) -> Result<Vec<Arc<str>>> {
        if from == to {
            return Err(Error::SameNote(to.to_string()));
        }
        let (source, target) = (self.target(from), self.target(to));
        // Once the text is there, its embed would show the note within itself.
        let origin = target.origin();
        let embeds_it = |link: &markdown::Link| {
            let led = self.snapshot.catalogue.resolver().resolve(origin, &link.target, link.kind);
            link.embed && !link.in_comment && link.fragment.is_none() && led == Some(from)
        };
        if is_whole
            && let Some(link) = self.parse(to).and_then(|it| it.links.into_iter().find(embeds_it))
        {
            return Err(Error::WouldEmbedItself { path: to.to_string(), line: link.line });
        }
        let outline = self.sheet(to)?.editor.outline().clone();
        let redirect = Redirect::moving(from.clone(), before, cut.span, target.clone(), outline);
        let shift =
            is_whole.then(|| Shift { old: Some(source.clone()), new: Some(target.clone()) });
        // The rule keeps its first lines from being taken for frontmatter.
        let mut carried = Document::new(format!("***\n\n{}", cut.text).into());
        let updated = self.follow(
            shift.into_iter().collect(),
            Some((&source, &redirect)),
            Some((&target, &mut carried)),
        )?;
        self.sheet(to)?.editor.paste(&carried.text()[5..]).map_err(Cause::from)?;
        Ok(updated)
    }
}
