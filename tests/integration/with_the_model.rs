//! Tests that need the real model. `.ci/model.sh` puts it under `target/tools/model`, and
//! `cargo test with_the_model -- --ignored` runs them.

mod installing;
mod reference;
mod searching;
mod vectors;

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Client, Sandbox, eventually};
use serde_json::{Value, json};

const NOTES: [(&str, &str); 8] = [
    (
        "Garden/Pests.md",
        "# Pests\n\n## Birds\n\nPigeons strip the cabbages unless a net covers them.\n\n\
         ## Slugs\n\nLay a plank beside the seedlings, and pick the slugs off it each morning.\n",
    ),
    ("Garden/Compost.md", "Mix peelings with cardboard, and turn the heap twice a year. #soil\n"),
    ("Garden/Mulch.md", "Spread rotted leaves and manure on the beds to feed the soil. #soil\n"),
    ("Car.md", "The brake pads were replaced in March. The tyres are nearly worn out.\n"),
    ("Doctor.md", "Blood pressure was a little high. Less salt, and walk every day.\n"),
    ("Steuer.md", "Die Steuererklärung muss bis Ende Juli beim Finanzamt sein.\n"),
    ("Work/Login.md", "ATL-205: the function parseToken fails when the session has expired.\n"),
    ("Work/Sessions.md", "ATL-206: what is the status of expired sessions? Open, as of today.\n"),
];

fn fetched(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools/model").join(name)
}

fn installed() -> PathBuf {
    fetched("data/ringfence/model").join(embedding::FILE)
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with(&NOTES);
    fs::create_dir_all(sandbox.model_file().parent().unwrap()).unwrap();
    fs::copy(installed(), sandbox.model_file()).expect("see the top of this file");
    sandbox
}

fn ask(client: &mut Client, query: &str) -> Value {
    client.ok("search_notes", json!({"query": query}))
}

fn wait_for_vectors(client: &mut Client) {
    eventually("all vectors are made", || ask(client, "")["meaning"] == 1.0);
}

fn ready(sandbox: &Sandbox, flags: &[&str]) -> Client {
    let mut client = sandbox.notes(flags);
    wait_for_vectors(&mut client);
    client
}
