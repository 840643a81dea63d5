//! `ringfence model`, and a model that goes bad.

use std::fs;

use super::{ask, fetched, installed, ready, sandbox};
use crate::common::{Hub, Sandbox, assert_mentions};

#[test]
#[ignore = "needs the model"]
fn a_broken_download_and_a_folder_install_the_same_model() {
    let (sandbox, published) = (Sandbox::new(), fetched("published"));
    let is_installed = || fs::read(sandbox.model_file()).unwrap() == fs::read(installed()).unwrap();
    let hub = Hub::start(|name| fs::read(fetched("published").join(name)).unwrap(), &[5_000_000]);
    assert_mentions(&hub.fetch(&sandbox).stdout, &["is installed in", "ringfence index"]);
    assert_mentions(&hub.fetch(&sandbox).stdout, &["already"]);
    assert!(is_installed());
    assert_eq!(Vec::from_iter(hub.asked.lock().unwrap().iter().map(|it| it.1)), [0, 5_000_000, 0]);

    fs::write(sandbox.model_file(), "damaged").unwrap();
    let copied = sandbox.run(&["model", "fetch", "--from", published.to_str().unwrap()]);
    assert!(copied.code == Some(0) && is_installed(), "{copied:?}");
    assert_mentions(&sandbox.run(&["model", "remove"]).stdout, &["removed"]);
    let files = Sandbox::entries_under(&sandbox.home).into_iter().filter(|path| path.is_file());
    assert_eq!(files.map(|path| path.metadata().unwrap().len()).sum::<u64>(), 0);
}

#[test]
#[ignore = "needs the model"]
fn one_wrong_bit_anywhere_is_noticed() {
    let (sandbox, mut bytes) = (sandbox(), fs::read(installed()).unwrap());
    for at in [1000, 10_000_000, bytes.len() - 1000] {
        bytes[at] ^= 1;
        fs::write(sandbox.model_file(), &bytes).unwrap();
        bytes[at] ^= 1;
        let searched = sandbox.run(&["search", "vault", "brake"]);
        assert_mentions(&searched.stderr, &["it is damaged"]);
        assert_mentions(&searched.stdout, &["Car.md"]);
    }
}

#[test]
#[ignore = "needs the model"]
fn a_model_that_is_cut_short_under_a_server_leaves_the_words() {
    let sandbox = sandbox();
    let mut client = ready(&sandbox, &[]);
    fs::write(sandbox.model_file(), "").unwrap();
    assert_eq!(client.search("brake"), ["Car.md"]);
    assert_eq!(ask(&mut client, "brake").get("meaning"), None);
    client.close();
    assert_eq!(client.stderr().matches("it is damaged").count(), 1);
}
