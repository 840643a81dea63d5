//! What a rename cannot update: queries in bases, text in canvases, and the vault's settings.

use crate::catalogue::Entry;
use crate::error::Result;
use crate::page::{brief, joined, some_of};
use crate::preferences::Preferences;
use crate::relink::has_word;
use crate::setting::is_board;
use crate::snapshot::Snapshot;

impl Snapshot<'_> {
    /// A warning that names the bases and canvases which have one of these spellings of a name.
    pub(super) fn boards_mentioning(
        &self,
        name: &str,
        spellings: &[String],
    ) -> Result<Option<String>> {
        let (mut found, mut folders) = (Vec::new(), self.source.fence.batch());
        let entries = self.catalogue.entries();
        for (path, _) in
            entries.filter(|(path, it)| matches!(it, Entry::Attachment) && is_board(path))
        {
            let Some(board) = self.reread_linking(&mut folders, path)? else { continue };
            let text = text::fold(&board.text);
            found.extend(
                spellings.iter().any(|it| has_word(&text, &text::fold(it))).then_some(path),
            );
        }
        let (count, some) = (found.len(), some_of(&found));
        Ok((count > 0).then(|| {
            format!(
                "{count} base(s) or canvas(es) still mention \"{}\", so tell the user: {some}.",
                brief(name)
            )
        }))
    }

    pub(super) fn left_behind_by_folder(&self, folder: &str) -> Result<Option<String>> {
        let Preferences { templates, periods, .. } = Preferences::of(&self.source.top()?);
        let named =
            periods.into_iter().flat_map(|it| [it.folder, it.template]).chain([templates.folder]);
        let within = text::fold(&format!("{folder}/"));
        let in_settings =
            named.flatten().any(|path| text::fold(&format!("{path}/")).starts_with(&within));
        let settings = in_settings.then(|| {
            "The vault's settings for templates or periodic notes still name the old folder. Ask the user to change them.".to_owned()
        });
        let calls =
            ["inFolder(\"", "inFolder('", "folder == \""].map(|call| format!("{call}{folder}"));
        Ok(joined([settings, self.boards_mentioning(folder, &calls)?]))
    }
}
