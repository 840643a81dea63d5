//! What holds with no model, or with a bad one. `with_the_model` has the rest.

use std::fs;

use crate::common::{Hub, Sandbox, assert_mentions, column};
use serde_json::json;

const NOTES: [(&str, &str); 3] = [
    ("Slugs.md", "Slugs eat the lettuce seedlings at night."),
    ("Snails.md", "Snails eat lettuce too, and hide by day."),
    ("Tax.md", "File a return before April."),
];

#[test]
fn a_missing_or_damaged_model_means_words_and_one_line() {
    let damages: [Option<&[u8]>; 4] = [
        None,
        Some(b""),
        Some(b"ringfence model\x01\xff\xff\xff\xff"),
        Some(b"ringfence model\x09"),
    ];
    for damaged in damages {
        let sandbox = Sandbox::with(&NOTES);
        if let Some(bytes) = damaged {
            fs::create_dir_all(sandbox.model_file().parent().unwrap()).unwrap();
            fs::write(sandbox.model_file(), bytes).unwrap();
        }
        let mut client = sandbox.notes(&[]);
        for _ in 0..2 {
            let found = client.ok("search_notes", json!({"query": "slugs"}));
            assert_eq!(
                (column(&found["hits"], "path"), found.get("meaning")),
                (vec!["Slugs.md"], None)
            );
        }
        client.close();
        assert!(client.stderr().starts_with("ringfence: serving"));
        let (searched, indexed) =
            (sandbox.run(&["search", "vault", "slugs"]), sandbox.run(&["index", "vault"]));
        assert_mentions(&searched.stdout, &["Slugs.md"]);
        assert_eq!(indexed.stdout, "vault: 3 notes are indexed by words.\n");
        for said in [client.stderr(), searched.stderr, indexed.stderr] {
            assert_eq!(said.matches("`ringfence model fetch`").count(), 1, "{said}");
            assert_eq!(said.contains("cannot be used"), damaged.is_some(), "{said}");
        }
        assert_eq!(sandbox.run(&["search", "vault", "slugs", "--no-meaning"]).stderr, "");
        assert_eq!(sandbox.home.join(".local/share").exists(), damaged.is_some());
    }
}

#[test]
fn like_goes_by_words_and_knows_no_hidden_note() {
    let sandbox = Sandbox::with(&NOTES);
    sandbox.write("Secret.md", "---\nprivate: true\n---\nSlugs eat lettuce.");
    let mut client = sandbox.notes(&[]);
    let found = client.ok("search_notes", json!({"like": "Slugs"}));
    assert_eq!((column(&found["hits"], "path"), found.get("warning")), (vec!["Snails.md"], None));
    let [hidden, missing] = ["Secret", "Secres"]
        .map(|name| client.refused("search_notes", json!({"like": name})).replace(name, ""));
    assert_eq!(hidden, missing);
}

#[test]
fn a_fetch_goes_on_where_it_broke_off_and_installs_nothing_with_another_hash() {
    let sandbox = Sandbox::new();
    let hub = Hub::start(|_| vec![b'x'; embedding::TOKENIZER.bytes as usize], &[1000, 500, 0]);
    let broken = hub.fetch(&sandbox);
    assert_mentions(&broken.stderr, &["nothing was installed", "again"]);
    let wrong = hub.fetch(&sandbox);
    assert_mentions(&wrong.stderr, &["nothing was installed", "another hash"]);
    assert_eq!([broken.code, wrong.code], [Some(1); 2]);
    let starts = Vec::from_iter(hub.asked.lock().unwrap().iter().map(|(_, start)| *start));
    assert_eq!(starts, [0, 1000, 1500, 1500, 0]);
    let files = Sandbox::entries_under(&sandbox.home).into_iter().filter(|path| path.is_file());
    assert_eq!(files.map(|path| path.metadata().unwrap().len()).sum::<u64>(), 0);
}

#[test]
fn a_folder_with_other_files_is_refused() {
    let sandbox = Sandbox::new();
    let fetch = || sandbox.run(&["model", "fetch", "--from", "outside"]).stderr;
    assert_mentions(&fetch(), &["cannot read", "tokenizer.json"]);
    sandbox.write("../outside/tokenizer.json", "{}");
    assert_mentions(&fetch(), &["its hash differs", embedding::REPOSITORY]);
    assert_eq!(sandbox.run(&["model", "remove"]).stdout, "No model is installed.\n");
}

#[test]
fn no_tool_reaches_the_model() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.model_file().parent().unwrap()).unwrap();
    let mut client = sandbox.files(&["home"]);
    let write = |path: std::path::PathBuf| json!({"path": path, "content": "x"});
    client.ok("write_file", write(sandbox.home.join(".local/share/other")));
    client.refused("write_file", write(sandbox.model_file()));
    assert!(!sandbox.model_file().exists());
}

#[test]
fn setup_mentions_the_model_for_notes_that_would_use_it() {
    for (server, is_mentioned) in
        [("notes vault", true), ("notes vault --no-meaning", false), ("files vault", false)]
    {
        let words = format!("setup cursor --yes -- {server}");
        let done = Sandbox::new().run(&Vec::from_iter(words.split(' ')));
        assert_eq!(
            (done.code, done.stdout.contains("ringfence model fetch")),
            (Some(0), is_mentioned)
        );
    }
}
