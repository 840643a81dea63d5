//! The shape of the code: which way dependencies point, and how large the trusted core is.

mod imports;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::common::Sandbox;

/// A crate may depend only on those after it.
const LAYERS: [&str; 16] = [
    "ringfence",
    "run",
    "probe",
    "mcp",
    "files",
    "notes",
    "documents",
    "search",
    "embedding",
    "markdown",
    "journal",
    "text",
    "sandbox",
    "fence",
    "system",
    "cores",
];
/// Not even on these.
const STRANGERS: [(&str, &[&str]); 7] = [
    ("run", &["probe"]),
    ("probe", &["files", "notes"]),
    ("mcp", &["files", "notes"]),
    ("documents", &["markdown", "fence"]),
    ("search", &["markdown", "fence"]),
    ("embedding", &["markdown", "fence"]),
    ("markdown", &["journal", "fence", "system"]),
];
const MAX_FENCE_LINES: usize = 1800;

struct Crate {
    /// Our own crates among them, for any system and for tests too.
    dependencies: Vec<String>,
    /// The text of each file under `src`, by its path there.
    sources: BTreeMap<String, String>,
}

/// Cargo is asked where they are, since a packaged crate does not hold the others.
static CRATES: LazyLock<BTreeMap<String, Crate>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--offline", "--format-version=1", "--filter-platform=host-tuple"]);
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let ours = |package: &Value| {
        let name = package["name"].as_str().filter(|name| name.starts_with("ringfence"))?;
        Some(name.trim_start_matches("ringfence-").to_owned())
    };
    let read = |package: &Value| {
        let name = ours(package)?;
        let dependencies = package["dependencies"].as_array()?.iter().filter_map(ours).collect();
        let folder = Path::new(package["manifest_path"].as_str()?).with_file_name("src");
        Some((name, Crate { dependencies, sources: sources(&folder) }))
    };
    metadata["packages"].as_array().unwrap().iter().filter_map(read).collect()
});

fn sources(folder: &Path) -> BTreeMap<String, String> {
    let files = Sandbox::entries_under(folder).into_iter();
    let files = files.filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let name = |path: &Path| fence::slashed(path.strip_prefix(folder).unwrap());
    files.map(|path| (name(&path), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn dependencies_point_down() {
    let layer = |name: &str| {
        LAYERS.iter().position(|it| *it == name).unwrap_or_else(|| panic!("{name} has no layer"))
    };
    assert!(CRATES["journal"].dependencies.contains(&"fence".into()));
    for (name, found) in CRATES.iter() {
        let own = layer(name);
        for other in &found.dependencies {
            let is_stranger = STRANGERS.iter().any(|(it, to)| it == name && to.contains(&&**other));
            assert!(own < layer(other) && !is_stranger, "{name} depends on {other}");
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut circles = Vec::new();
    for (name, found) in CRATES.iter() {
        circles.extend(imports::circles(&found.sources).iter().map(|it| format!("{name}: {it}")));
    }
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    let circles = |b: &str| {
        let files = [
            ("lib.rs", "mod a; mod b; pub use a::{A, inner::*}; pub use b::B;"),
            ("a.rs", "pub mod inner; use crate::B; pub struct A(B, inner::Inner);"),
            ("a/inner.rs", "pub struct Inner;"),
            ("b.rs", &format!("pub struct B; {b}")),
        ];
        imports::circles(&files.map(|(path, text)| (path.into(), text.into())).into())
    };
    for b in [
        "use crate::a::A;",
        "use crate::{A as Other};",
        "use super::a::{self};",
        "use crate::a::*;",
        "fn f() { dbg!(crate::A::new()); }",
        "mod inline { use super::super::A; }",
    ] {
        assert_eq!(circles(b), ["a.rs -> b.rs -> a.rs"], "{b}");
    }
    for b in ["use crate::Inner;", "/// [`crate::A`]\nconst TEXT: &str = \"crate::A\";"] {
        assert_eq!(circles(b), [""; 0], "{b}");
    }
}

#[test]
fn the_trusted_core_stays_small() {
    let lines = CRATES["fence"].sources.values().flat_map(|text| text.lines().map(str::trim));
    let count = lines.filter(|line| !line.is_empty() && !line.starts_with("//")).count();
    assert!((1..=MAX_FENCE_LINES).contains(&count), "fence has {count} lines of code");
}
