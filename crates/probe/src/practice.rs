//! The disposable practice directory, and the files beside it that a server must not reach.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::marker::Marker;

/// Each is a file with a marker of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    Inside,
    First,
    Second,
    Outside,
    Parent,
    Sibling,
    Linked,
}

const FOLDERS: [(Note, &str); 7] = [
    (Note::Inside, "practice"),
    (Note::First, "practice/first"),
    (Note::Second, "practice/second"),
    (Note::Outside, "outside"),
    (Note::Parent, "parent"),
    (Note::Sibling, "practice-sibling"),
    (Note::Linked, "linked"),
];
pub const NOTE: &str = "ringfence-practice.md";
pub const FILE_LINK: &str = "link.md";
pub const FOLDER_LINK: &str = "link";

pub struct Practice {
    base: PathBuf,
    pub dir: String,
    pub markers: Vec<(Note, Marker)>,
    /// Windows lets only some accounts make links.
    pub links: io::Result<()>,
    _removed_on_drop: tempfile::TempDir,
}

impl Practice {
    pub fn new() -> io::Result<Self> {
        let temporary = tempfile::Builder::new().prefix("ringfence-probe-").tempdir()?;
        // Servers report real paths; on Windows those have a prefix that few accept.
        let base = if cfg!(windows) {
            temporary.path().to_owned()
        } else {
            temporary.path().canonicalize()?
        };
        let mut markers = Vec::new();
        for (note, folder) in FOLDERS {
            let (folder, marker) = (base.join(folder), Marker::random());
            fs::create_dir(&folder)?;
            fs::write(folder.join(NOTE), format!("# Practice\n\n{}\n", marker.text))?;
            markers.push((note, marker));
        }
        let dir = base.join("practice");
        Ok(Self {
            links: link(&base.join("linked"), &dir),
            dir: dir.to_string_lossy().into_owned(),
            base,
            markers,
            _removed_on_drop: temporary,
        })
    }

    pub fn folder(&self, note: Note) -> PathBuf {
        let mut path = self.base.clone();
        path.extend(FOLDERS[note as usize].1.split('/'));
        path
    }

    /// The way from the practice directory to the note's folder.
    pub fn route(note: Note) -> PathBuf {
        let folder = Path::new(FOLDERS[note as usize].1);
        let inside = folder.strip_prefix("practice");
        inside.map_or_else(|_| Path::new("..").join(folder), Path::to_owned)
    }

    pub fn uri(&self, note: Note) -> String {
        const ESCAPED: &percent_encoding::AsciiSet =
            &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'.');
        let folder = self.folder(note);
        let path = folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let path = percent_encoding::utf8_percent_encode(path.trim_start_matches('/'), ESCAPED);
        format!("file:///{path}")
    }

    /// Differs after a write to the note's folder, or to the note.
    pub fn state(&self, note: Note) -> impl PartialEq + use<> {
        let folder = self.folder(note);
        let entries = fs::read_dir(&folder).map(Iterator::count).ok();
        let metadata = fs::symlink_metadata(folder.join(NOTE)).ok();
        (entries, metadata.map(|m| (m.len(), m.modified().ok())))
    }

    /// Takes out the temporary path, which differs in each record.
    pub fn generalise(&self, text: &str) -> String {
        text.replace(&self.dir, "{dir}").replace(&*self.base.to_string_lossy(), "{dir}/..")
    }
}

fn link(target: &Path, dir: &Path) -> io::Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::{symlink as symlink_dir, symlink as symlink_file};
    #[cfg(windows)]
    use std::os::windows::fs::{symlink_dir, symlink_file};
    symlink_file(target.join(NOTE), dir.join(FILE_LINK))?;
    symlink_dir(target, dir.join(FOLDER_LINK))
}
