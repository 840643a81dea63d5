//! The text of a vault, and queries drawn from it.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

pub struct Corpus {
    /// Each path in the vault, with its text.
    pub notes: Vec<(String, String)>,
}

impl Corpus {
    pub fn read(vault: &Path) -> Result<Self> {
        let (mut paths, mut folders) = (Vec::new(), vec![vault.to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                if entry.file_name().as_encoded_bytes().starts_with(b".") {
                    continue;
                }
                let (path, kind) = (entry.path(), entry.file_type()?);
                if kind.is_dir() {
                    folders.push(path);
                } else if kind.is_file()
                    && path.extension().is_some_and(|extension| extension == "md")
                {
                    paths.push(path);
                }
            }
        }
        ensure!(!paths.is_empty(), "{} has no notes", vault.display());
        paths.sort();
        let note = |path: &std::path::PathBuf| {
            let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
            Ok((fence::slashed(path.strip_prefix(vault)?), text))
        };
        Ok(Self { notes: paths.iter().map(note).collect::<Result<_>>()? })
    }

    pub fn count(&self) -> usize {
        self.notes.len()
    }

    pub fn bytes(&self) -> usize {
        self.notes.iter().map(|(_, text)| text.len()).sum()
    }

    /// Different queries of one to eight words. Each is a run of words from one note, common ones included,
    /// so a server that wants every word to match can answer it too.
    pub fn queries(&self, count: usize) -> Result<Vec<String>> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut seen = HashSet::new();
        let drawn = (0..count * 100).filter_map(|_| {
            let (_, note) = random.choice(&self.notes)?;
            let words: Vec<&str> = note
                .split_whitespace()
                .map(|word| word.trim_end_matches(['.', ',', '。']))
                .filter(|word| {
                    (1..=24).contains(&word.chars().count())
                        && word.chars().all(char::is_alphabetic)
                })
                .collect();
            let length = random.usize(1..=8);
            Some(random.choice(words.windows(length))?.join(" "))
        });
        let queries: Vec<String> =
            drawn.filter(|query| seen.insert(query.to_lowercase())).take(count).collect();
        ensure!(
            queries.len() == count,
            "the notes give only {} different queries; lower --queries",
            queries.len()
        );
        Ok(queries)
    }
}
