//! A folder's descendants as JSON, cut breadth-first and fairly when they do not fit.

use std::collections::{BTreeMap, HashMap};

use fence::{Child, Fence, Folder, Follow, Kind};

use crate::glob::Excludes;
use crate::list::{HIDDEN_NOTICE, sorted};
use crate::list_page::{Least, ListError, Page};

/// A subfolder shows this many entries, and then waits until deeper levels have had their turn.
const SHARE: usize = 100;
const MAX_DEPTH: usize = 256;
const LEAST_ENTRY_BYTES: usize = 40;
/// Folders that tools fill. What is in them, or in one that git ignores, comes after all else.
const BULK: &str = ".git .hg .svn .jj node_modules bower_components vendor Pods target build dist \
    .venv venv site-packages __pycache__ .tox .mypy_cache .pytest_cache .ruff_cache .cache .gradle \
    .next .nuxt .terraform .yarn";

pub struct Tree {
    pub json: String,
    /// What was cut or hidden, and how to get it.
    pub notice: Option<String>,
}

/// The order in which entries get room. A folder always comes before what is in it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    is_bulk: bool,
    round: usize,
    depth: usize,
    /// The place among its siblings, so that the folders of one level take turns.
    rank: usize,
    /// The place in the whole tree as it is printed, from 1.
    id: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    priority: Priority,
    parent: usize,
    /// As a JSON string.
    name: String,
    is_folder: bool,
    /// How many, for a folder that was read.
    children: Option<usize>,
}

pub fn tree(
    fence: &Fence,
    top: &Folder,
    excludes: &Excludes,
    depth: Option<usize>,
    page: &Page,
) -> Result<Tree, ListError> {
    let reach = page.reach(LEAST_ENTRY_BYTES)?;
    let mut reader = Reader { excludes, tracked: fence.with_gitignore(), hidden: 0 };
    let entries = first_entries(&mut reader, top, depth.unwrap_or(usize::MAX), reach, page)?;
    let hidden = (reader.hidden > 0).then(|| HIDDEN_NOTICE.to_owned());
    let total = entries.len();
    if page.offset == 0 && total < reach {
        let mut all: Vec<_> = entries.iter().collect();
        all.sort_unstable_by_key(|entry| entry.priority.id);
        let json = render(all);
        if json.len() <= page.max_bytes {
            return Ok(Tree { json, notice: hidden });
        }
    }

    let by_id: HashMap<_, _> = entries.iter().map(|entry| (entry.priority.id, entry)).collect();
    let (mut shown, mut bytes, mut next) = (BTreeMap::new(), "[\n]".len(), page.offset);
    for entry in entries.iter().skip(page.offset) {
        // A later page repeats the folders that its entries lie in.
        let line = std::iter::successors(Some(entry), |entry| by_id.get(&entry.parent).copied());
        let new: Vec<_> =
            line.take_while(|entry| !shown.contains_key(&entry.priority.id)).collect();
        bytes += new.iter().map(|entry| entry.most_bytes()).sum::<usize>();
        if bytes > page.max_bytes && next > page.offset {
            break;
        }
        shown.extend(new.into_iter().map(|entry| (entry.priority.id, entry)));
        next += 1;
    }
    let first = page.offset + 1;
    let notice = match next {
        _ if shown.is_empty() && page.offset > 0 => {
            Some(format!("[offset {} is past the end: there are {total} entries.]", page.offset))
        }
        _ if next < total => Some(format!(
            "[Cut to fit: entries {first} to {next}, source and upper levels first. \"omitted\" counts a \
             folder's entries that are not shown. For more, ask for a subfolder, use depth or \
             excludePatterns, or call again with offset={next}.]"
        )),
        _ => None,
    };
    let notice = notice.into_iter().chain(hidden).reduce(|cut, hidden| cut + "\n" + &hidden);
    Ok(Tree { json: render(shown.into_values().collect()), notice })
}

/// What holds for the things in a folder.
enum Standing {
    /// No `.gitignore` is in force.
    Source,
    /// Source, unless git ignores it. This is the folder as git's rules see it.
    Tracked(Child),
    Bulk,
}

struct Reader<'a> {
    excludes: &'a Excludes,
    /// The fence that leaves out what git ignores.
    tracked: Fence,
    hidden: usize,
}

impl Reader<'_> {
    fn read(
        &mut self,
        folder: &Folder,
        prefix: &str,
        standing: Standing,
    ) -> fence::Result<Vec<(Child, Standing)>> {
        let (mut children, hidden) = sorted(folder)?;
        self.hidden += hidden;
        let may_have_rules =
            prefix.is_empty() || children.iter().any(|child| child.name() == ".gitignore");
        let mut path = prefix.to_owned();
        children.retain(|child| {
            path.replace_range(prefix.len().., &child.name().to_string_lossy());
            !self.excludes.cover(&path, child.kind() == Kind::Folder)
        });
        let is_folder = |child: &Child| child.kind() == Kind::Folder;
        // A tree whose top git ignores is all source, since it was asked for.
        let twin = match &standing {
            _ if !children.iter().any(is_folder) => None,
            Standing::Tracked(twin) => twin.open_folder().ok(),
            Standing::Source if may_have_rules => {
                let twin = self.tracked.resolve(folder.path(), Follow::Nothing);
                twin.and_then(|it| it.folder()).ok().filter(|it| !it.has_same_rules(folder))
            }
            _ => None,
        };
        let mut tracked = twin.and_then(|twin| twin.list().ok()).map(|listed| {
            let folders = listed.into_iter().filter(is_folder);
            folders.map(|it| (it.name().to_owned(), it)).collect::<HashMap<_, _>>()
        });
        let judge = |child: Child| {
            let within = match (&standing, &mut tracked) {
                _ if !is_folder(&child) => Standing::Source,
                (Standing::Bulk, _) => Standing::Bulk,
                _ if BULK.split(' ').any(|name| child.name() == name) => Standing::Bulk,
                (_, Some(all)) => {
                    all.remove(child.name()).map_or(Standing::Bulk, Standing::Tracked)
                }
                (_, None) => Standing::Source,
            };
            (child, within)
        };
        Ok(children.into_iter().map(judge).collect())
    }
}

/// The first `reach` entries by priority. Going depth-first keeps few handles open, and a folder
/// that comes too late is never read.
fn first_entries(
    reader: &mut Reader,
    top: &Folder,
    max_depth: usize,
    reach: usize,
    page: &Page,
) -> Result<Vec<Entry>, ListError> {
    let mut least = Least::<Entry>::new(reach);
    let mut open = vec![(
        Priority::default(),
        String::new(),
        reader.read(top, "", Standing::Source)?.into_iter().enumerate(),
    )];
    let mut id = 0;
    while let Some((parent, prefix, siblings)) = open.last_mut() {
        page.step()?;
        id += 1;
        let next = siblings.next().map(|(rank, (child, standing))| {
            let round = if parent.depth == 0 { 0 } else { parent.round.max(rank / SHARE) };
            (Priority { round, depth: parent.depth + 1, rank, id, ..*parent }, child, standing)
        });
        let in_time =
            |priority: &Priority| least.bound().is_none_or(|last| *priority < last.priority);
        let Some((priority, child, standing)) = next.filter(|(priority, ..)| in_time(priority))
        else {
            open.pop();
            continue;
        };
        let (parent, name) = (parent.id, child.name().to_string_lossy());
        let is_folder = child.kind() == Kind::Folder;
        let mut children = None;
        if is_folder && priority.depth < max_depth {
            let (prefix, is_bulk) =
                (format!("{prefix}{name}/"), matches!(standing, Standing::Bulk));
            let listed = match priority.depth {
                MAX_DEPTH.. => Err(fence::Error::BadPath("it lies over 256 folders deep")),
                _ => child.open_folder().and_then(|folder| reader.read(&folder, &prefix, standing)),
            };
            let listed = match listed {
                // Removed or swapped since its parent was listed.
                Err(fence::Error::NotFound | fence::Error::NotAFolder) => Vec::new(),
                listed => {
                    listed.map_err(|cause| ListError::Subfolder { path: child.path(), cause })?
                }
            };
            children = Some(listed.len());
            open.push((Priority { is_bulk, ..priority }, prefix, listed.into_iter().enumerate()));
        }
        let name = serde_json::Value::from(name).to_string();
        least.push(Entry { priority, parent, name, is_folder, children });
    }
    Ok(least.into_sorted())
}

impl Entry {
    fn indent(&self) -> usize {
        4 * self.priority.depth - 2
    }

    fn most_bytes(&self) -> usize {
        let (lines, syntax) = if self.is_folder { (7, 90) } else { (4, 36) };
        self.name.len() + lines * self.indent() + syntax
    }
}

/// Takes entries in the order of their ids, each with the folders above it.
fn render(entries: Vec<&Entry>) -> String {
    let mut json = String::from("[");
    let margin = " ".repeat(4 * MAX_DEPTH);
    let line = |json: &mut String, entry: &Entry, parts: &[&str]| {
        json.extend(["\n", &margin[..entry.indent()]].iter().chain(parts).copied());
    };
    // The entries that are not closed yet, each with how many children it has shown.
    let mut open: Vec<(&Entry, usize)> = Vec::new();
    for entry in entries.iter().map(Some).chain([None]) {
        let depth = entry.map_or(1, |entry| entry.priority.depth);
        while let Some((done, shown)) = open.pop_if(|(last, _)| last.priority.depth >= depth) {
            if let Some(children) = done.children {
                if shown > 0 {
                    line(&mut json, done, &["  ]"])
                } else {
                    json.push(']')
                }
                if children > shown {
                    json.push(',');
                    line(&mut json, done, &["  \"omitted\": ", &(children - shown).to_string()]);
                }
            }
            line(&mut json, done, &["}"]);
        }
        let Some(entry) = entry else { break };
        if let Some((_, shown)) = open.last_mut() {
            *shown += 1;
        }
        json.push_str(if json.ends_with('[') { "" } else { "," });
        line(&mut json, entry, &["{"]);
        line(&mut json, entry, &["  \"name\": ", &entry.name, ","]);
        let kind = if entry.is_folder { "directory" } else { "file" };
        line(&mut json, entry, &["  \"type\": \"", kind, "\""]);
        if entry.children.is_some() {
            json.push(',');
            line(&mut json, entry, &["  \"children\": ["]);
        }
        open.push((entry, 0));
    }
    json + if entries.is_empty() { "]" } else { "\n]" }
}
