//! Which vectors are made, kept and shared.

use std::fs;
use std::path::PathBuf;

use super::{ask, ready, sandbox, wait_for_vectors};
use crate::common::{Sandbox, assert_mentions, eventually, soon};
use serde_json::json;

const SECRET: &str = "The safe's key is under the third flowerpot.";

fn store(sandbox: &Sandbox) -> PathBuf {
    let files = Sandbox::entries_under(&sandbox.home.join(".cache"));
    files.into_iter().find(|path| path.ends_with("vectors-1")).unwrap()
}

fn records(sandbox: &Sandbox, path: &str) -> usize {
    let stored = fs::read(store(sandbox)).unwrap();
    stored.windows(path.len()).filter(|window| *window == path.as_bytes()).count()
}

#[test]
#[ignore = "needs the model"]
fn hidden_notes_are_not_embedded_and_change_no_answer() {
    let (plain, hiding) = (sandbox(), sandbox());
    hiding.write("Private.md", format!("---\nprivate: true\n---\n{SECRET}"));
    hiding.write("Ignored.md", SECRET);
    hiding.write(".ringfenceignore", "Ignored.md\n");
    let (mut one, mut other) = (ready(&plain, &[]), ready(&hiding, &[]));
    for question in ["where is the key of the strongbox hidden", "feeding the garden", SECRET] {
        assert_eq!(ask(&mut one, question), ask(&mut other, question));
    }
    assert_eq!(["Car.md", "Private", "Ignored"].map(|it| records(&hiding, it)), [1, 0, 0]);
}

#[test]
#[ignore = "needs the model"]
fn what_turns_private_or_is_taken_out_is_gone_from_the_next_answer() {
    let sandbox = sandbox();
    ["One.md", "Two.md"].iter().for_each(|path| _ = sandbox.write(path, SECRET));
    let (mut client, question) = (ready(&sandbox, &[]), "Wo liegt der Schlüssel zum Tresor?");
    assert_eq!(client.search(question)[..2], ["One.md", "Two.md"]);
    sandbox.write("One.md", format!("---\nprivate: true\n---\n{SECRET}"));
    sandbox.write("Two.md", "Photosynthesis needs chlorophyll.");
    soon("both are gone", || {
        client.search(question).iter().all(|it| it != "One.md" && it != "Two.md")
    });
    eventually("its vectors have left the cache", || records(&sandbox, "One.md") == 0);
}

#[test]
#[ignore = "needs the model"]
fn a_move_and_a_restart_make_no_vector_again() {
    let sandbox = sandbox();
    let indexed = sandbox.run(&["index", "vault"]).stdout;
    assert_eq!(indexed, "vault: 8 notes are indexed by words and by meaning.\n");
    let stored = fs::read(store(&sandbox)).unwrap();
    let mut client = sandbox.notes(&[]);
    assert_eq!(ask(&mut client, "vehicle maintenance")["meaning"], 1.0);
    assert_eq!(fs::read(store(&sandbox)).unwrap(), stored);

    // From now on, to embed anything would put the model out of use.
    fs::write(sandbox.model_file(), "").unwrap();
    sandbox.rename("Garden", "Plot");
    sandbox.rename("Plot/Pests.md", "Plot/Enemies.md");
    let pests = String::from_utf8(sandbox.read("Plot/Enemies.md")).unwrap();
    sandbox.write("Plot/Enemies.md", pests.split("## Slugs").next().unwrap());
    wait_for_vectors(&mut client);
    sandbox.write("Car.md", "Sold.");
    eventually("the model is missed", || ask(&mut client, "").get("meaning").is_none());
}

#[test]
#[ignore = "needs the model"]
fn servers_share_the_work_and_the_newest_note_comes_first() {
    let sandbox = sandbox();
    for number in 0..300 {
        let path = sandbox.write(&format!("day-{number:03}.md"), format!("Day {number} was dry."));
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(number)).unwrap();
    }
    let mut clients = [sandbox.notes(&[]), sandbox.notes(&[])];
    clients.iter_mut().for_each(wait_for_vectors);
    let stored = String::from_utf8_lossy(&fs::read(store(&sandbox)).unwrap()).into_owned();
    assert_eq!(stored.matches("day-").count(), 300);
    assert!(["Car.md", "day-299", "day-000"].map(|it| stored.find(it).unwrap()).is_sorted());
}

#[test]
#[ignore = "needs the model"]
fn a_search_does_not_wait_for_vectors_that_nobody_makes() {
    let sandbox = sandbox();
    sandbox.run(&["index", "vault"]);
    sandbox.write("Bicycle.md", "The chain needs oil.");
    let printed = sandbox.run(&["search", "vault", "oil the chain", "--json"]).stdout;
    let found: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(
        (&found["hits"][0]["path"], &found["meaning"]),
        (&json!("Bicycle.md"), &json!(0.888))
    );
}

#[test]
#[ignore = "needs the model"]
fn a_damaged_store_is_made_again_and_a_long_note_is_read_to_its_end() {
    let sandbox = sandbox();
    let parts: String = (0..300).map(|it| format!("## Day {it}\n\nDry.\n\n")).collect();
    sandbox.write("Long.md", parts + "## Last\n\nThe cat had five kittens.\n");
    sandbox.run(&["index", "vault"]);
    let mut stored = fs::read(store(&sandbox)).unwrap();
    stored[1000] ^= 1;
    fs::write(store(&sandbox), stored).unwrap();
    let found = ask(&mut ready(&sandbox, &[]), "Die Katze hat Junge bekommen");
    assert_eq!(found["hits"][0]["heading"], "Last");
    assert_mentions(
        &sandbox.run(&["search", "vault", "vehicle", "--json"]).stdout,
        &["\"meaning\":1.0"],
    );
}

#[test]
#[ignore = "needs the model"]
fn index_takes_several_folders() {
    let sandbox = sandbox();
    sandbox.write("../outside/Cat.md", "The cat had five kittens.");
    assert_mentions(
        &sandbox.run(&["index", "vault", "outside"]).stdout,
        &["vault: 8", "outside: 1"],
    );
    assert_mentions(&sandbox.run(&["search", "outside", "Katze"]).stdout, &["Cat.md"]);
}

#[test]
#[ignore = "needs the model"]
fn a_note_that_moves_and_then_turns_private_leaves_no_vectors_under_its_old_name() {
    let sandbox = sandbox();
    let mut client = ready(&sandbox, &[]);
    sandbox.rename("Doctor.md", "Health.md");
    wait_for_vectors(&mut client);
    sandbox.write("Health.md", "---\nprivate: true\n---\n");
    ask(&mut client, "salt");
    eventually("both are gone", || {
        records(&sandbox, "Doctor.md") + records(&sandbox, "Health.md") == 0
    });
}
