//! The files of the `files` suite, and the jobs done on them: how each server is asked, and what a right answer holds.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::generate;

const NOTES: usize = 6289;
const NEEDLE: &str = "needle-4711";

pub struct Job {
    pub row: &'static str,
    /// The reference's tool, which is Ringfence's too, and its arguments.
    pub call: (&'static str, Value),
    /// The same for rust-mcp-filesystem.
    pub rust_call: (&'static str, Value),
    pub proof: Proof,
    pub floor: Option<Floor>,
}

pub enum Proof {
    /// The answer holds this text, this many times.
    Holds(&'static str, usize),
    /// The file named by `path` holds `content`, which is new for each call.
    Written,
}

pub enum Floor {
    /// ripgrep with these arguments, in the job's `path`.
    Ripgrep(&'static [&'static str]),
    DurableReplace,
}

/// Lines of 64 bytes, each with the word "ordinary" once.
pub fn lines(count: usize) -> String {
    "This is one line of ordinary prose, like those in any old file.\n".repeat(count)
}

pub fn create(root: &Path) -> Result<Vec<Job>> {
    let write = |name: &str, content: &str| -> Result<String> {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(&path, content)?;
        Ok(path.display().to_string())
    };
    let small = (0..50).map(|n| write(&format!("small/{n}.txt"), &lines(32)));
    let small = small.collect::<Result<Vec<_>>>()?;
    let large = write("large.txt", &lines(16_384))?;
    // rust-mcp-filesystem gives nine lines when asked for ten, so only nine are looked for.
    let log = write("huge.log", &(lines(1_638_400) + &"the end\n".repeat(9)))?;
    let written = write("written/file.txt", "")?;
    for n in 0..3000 {
        write(&format!("flat/entry-{n}.txt"), "")?;
    }
    for n in 0..15_000 {
        let extension = if n % 100 == 0 { "toml" } else { "rs" };
        write(&format!("tree/d{}/d{}/leaf-{n}.{extension}", n / 500, n / 15), "")?;
    }
    for n in 0..20 {
        write(&format!("notes/found-{n}/note.md"), &format!("{}{NEEDLE}\n", lines(64)))?;
    }
    generate::vault(&root.join("notes"), NOTES - 20)?;
    let [flat, tree, notes] = ["flat", "tree", "notes"].map(|name| root.join(name));

    let alike = |row, tool, arguments: Value, proof| {
        let call = (tool, arguments);
        Job { row, rust_call: call.clone(), call, proof, floor: None }
    };
    let read = |row, arguments, proof| alike(row, "read_text_file", arguments, proof);
    use Proof::{Holds, Written};
    Ok(vec![
        read("Read 2 KB (ms)", json!({"path": small[0]}), Holds("ordinary", 32)),
        read("Read 1 MB (ms)", json!({"path": large}), Holds("ordinary", 16_384)),
        Job {
            rust_call: ("read_multiple_text_files", json!({"paths": small})),
            ..alike(
                "Read 50 files (ms)",
                "read_multiple_files",
                json!({"paths": small}),
                Holds("ordinary", 50 * 32),
            )
        },
        Job {
            rust_call: ("tail_file", json!({"path": log, "lines": 10})),
            ..read("Tail of 100 MB (ms)", json!({"path": log, "tail": 10}), Holds("the end", 9))
        },
        alike(
            "List 3,000 entries (ms)",
            "list_directory",
            json!({"path": flat}),
            Holds("entry-", 3000),
        ),
        alike(
            "Tree of 15,000 files (ms)",
            "directory_tree",
            json!({"path": tree}),
            Holds("leaf-", 15_000),
        ),
        Job {
            // It matches names, not paths.
            rust_call: ("search_files", json!({"path": tree, "pattern": "*.toml"})),
            floor: Some(Floor::Ripgrep(&["--files", "--glob", "*.toml"])),
            ..alike(
                "Glob in 15,000 files (ms)",
                "search_files",
                json!({"path": tree, "pattern": "**/*.toml"}),
                Holds("leaf-", 150),
            )
        },
        Job {
            rust_call: (
                "search_files_content",
                json!({"path": notes, "pattern": "*.md", "query": NEEDLE}),
            ),
            floor: Some(Floor::Ripgrep(&["--line-number", "--fixed-strings", NEEDLE])),
            ..alike(
                "Text in 6,289 notes (ms)",
                "search_content",
                json!({"path": notes, "query": NEEDLE}),
                Holds(NEEDLE, 20),
            )
        },
        Job {
            floor: Some(Floor::DurableReplace),
            ..alike("Write 4 KB (ms)", "write_file", json!({"path": written}), Written)
        },
    ])
}
