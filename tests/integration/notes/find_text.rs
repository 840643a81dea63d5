//! `find_text`: every line with a string or a pattern.

use crate::common::{Client, Sandbox, assert_mentions, column, soon};
use serde_json::{Value, json};

fn places(client: &mut Client, arguments: Value) -> Vec<String> {
    let pages = client.pages("find_text", arguments);
    let matches = pages.iter().flat_map(|page| page["matches"].as_array().unwrap());
    let places: Vec<_> =
        matches.map(|it| format!("{}:{}", it["path"].as_str().unwrap(), it["line"])).collect();
    assert!(pages.iter().all(|page| page["total"] == places.len()), "{pages:?}");
    places
}

#[test]
fn finds_strings_and_patterns_under_the_filters() {
    let sandbox = Sandbox::with(&[
        ("a.md", "---\nstatus: open\n---\nATL-205 (x), atl-205\n```\nÜBER a.c\n```\n#work"),
        ("a/b.md", "abc\natl-2051"),
        ("a-b/c.md", "ATL-205"),
        ("plain.txt", "ATL-205"),
        ("mac.md", "Cafe\u{301}"),
    ]);
    let mut client = sandbox.notes(&[]);
    for (arguments, expected) in [
        (json!({"text": "caf\u{e9}"}), &["mac.md:1"][..]),
        (json!({"text": "u\u{308}ber"}), &["a.md:6"]),
        (json!({"text": "atl-205"}), &["a-b/c.md:1", "a.md:4", "a/b.md:2"]),
        (json!({"text": "ATL-205", "matchCase": true}), &["a-b/c.md:1", "a.md:4"]),
        (json!({"text": "a.c"}), &["a.md:6"]),
        (json!({"text": "über"}), &["a.md:6"]),
        (json!({"text": "(x"}), &["a.md:4"]),
        (json!({"text": "^a.c$", "regex": true}), &["a/b.md:1"]),
        (json!({"text": r"\Aatl-\d{4}\z", "regex": true}), &["a/b.md:2"]),
        (json!({"text": "atl", "folder": "a"}), &["a/b.md:2"]),
        (json!({"text": "atl", "tags": ["work"]}), &["a.md:4"]),
        (json!({"text": "atl", "where": ["!status"]}), &["a-b/c.md:1", "a/b.md:2"]),
        (json!({"text": "absent"}), &[]),
    ] {
        assert_eq!(places(&mut client, arguments.clone()), expected, "{arguments}");
    }
    for (arguments, says) in [
        (json!({"text": "(", "regex": true}), "leave `regex` off"),
        (json!({"text": r"(\w{500}){500}", "regex": true}), "Simplify"),
        (json!({"text": "a\nb"}), "spans lines"),
        (json!({"text": "a".repeat(10_001)}), "10000 bytes"),
        (json!({"text": "a", "folder": "nowhere"}), "no folder"),
    ] {
        assert_mentions(&client.refused("find_text", arguments), &[says]);
    }
}

#[test]
fn every_encoding_and_line_end_reads_like_a_clean_file() {
    let clean = "één\n\ntwo \nthree\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [clean, &windows, &windows[3..], &clean.replace('\n', "\r")].map(|it| it.into());
    for bytes in <[Vec<u8>]>::to_vec(&forms).into_iter().chain([wide]) {
        let sandbox = Sandbox::new();
        sandbox.write("n.md", &bytes);
        let mut client = sandbox.notes(&[]);
        // A note whose stamp has settled is searched in its raw bytes.
        for pause in [0, 200] {
            std::thread::sleep(std::time::Duration::from_millis(pause));
            for (pattern, line, text) in
                [("^één$", 1, "één"), ("^$", 2, ""), (r"\s$", 3, "two "), ("ree$", 4, "three")]
            {
                let found = client.ok("find_text", json!({"text": pattern, "regex": true}));
                let expected = json!([{"path": "n.md", "line": line, "text": text}]);
                assert_eq!(
                    (&found["matches"], &found["total"]),
                    (&expected, &json!(1)),
                    "{bytes:?}"
                );
            }
        }
    }
}

#[test]
fn context_is_given_once_and_a_long_line_is_cut_around_its_match() {
    let long = format!("{}needle{}", "é".repeat(50_000), "字".repeat(50_000));
    let sandbox = Sandbox::with(&[("a.md", "1\n2\nhit\n4\nhit\n6\n7\n"), ("long.md", &long)]);
    let mut client = sandbox.notes(&[]);
    let found = client.call("find_text", json!({"text": "hit", "context": 1}));
    assert!(
        found.text.ends_with("a.md\n  2-2\n  3:hit\n  4-4\n  5:hit\n  6-6\n"),
        "{}",
        found.text
    );
    assert_eq!(found.data["matches"][0]["before"], json!(["2"]));
    let found = client.ok("find_text", json!({"text": "needle"}));
    let text = column(&found["matches"], "text")[0];
    assert!(text.starts_with("…é") && text.contains("éneedle字") && text.len() < 320, "{text}");
}

#[test]
fn pages_cover_every_line_once_and_fit_a_host() {
    let sandbox = Sandbox::new();
    let line = format!("turnip {}\n", "\"\\".repeat(200));
    let mut expected = Vec::new();
    for (path, lines) in [("a.md", 70), ("b.md", 1), ("c/d.md", 45)] {
        sandbox.write(path, line.repeat(lines));
        expected.extend((1..=lines).map(|line| format!("{path}:{line}")));
    }
    sandbox.write("e.md", format!("{0}swede\n{0}", line.replace("turnip", "").repeat(30)));
    let mut client = sandbox.notes(&[]);
    assert_eq!(places(&mut client, json!({"text": "turnip"})), expected);
    for arguments in [json!({"text": "turnip"}), json!({"text": "swede", "context": 99})] {
        let result =
            client.result("tools/call", json!({"name": "find_text", "arguments": arguments}));
        assert!(result.to_string().len() < 40_000);
    }
    let cursor = &client.ok("find_text", json!({"text": "turnip"}))["nextCursor"];
    assert_mentions(
        &client.refused("find_text", json!({"text": "t", "cursor": cursor})),
        &["cursor"],
    );
}

#[test]
fn hidden_notes_are_in_no_count_and_unreadable_ones_are_named() {
    let sandbox = Sandbox::with(&[
        ("open.md", "- [ ] leek [[other]]"),
        ("other.md", "- [ ] leek"),
        ("secret.md", "---\nprivate: true\n---\n- [ ] leek [[open]]"),
        (".trash/old.md", "- [ ] leek [[open]]"),
        ("ignored/x.md", "- [ ] leek [[open]]"),
        (".gitignore", "ignored/"),
    ]);
    sandbox.write("binary.md", b"leek\0\0\0\0\0\0\0\0x");
    let mut client = sandbox.notes(&[]);
    let seen = |client: &mut Client| {
        let found = client.ok("find_text", json!({"text": "leek"}));
        assert_mentions(found["warning"].as_str().unwrap(), &["binary.md"]);
        let orphans = client.hits(json!({"where": ["file.backlinks=0"]}));
        json!([
            found["total"],
            found["notes"],
            client.ok("list_tasks", json!({}))["total"],
            orphans
        ])
    };
    assert_eq!(seen(&mut client), json!([2, 2, 2, ["open.md"]]));
    sandbox.write("open.md", "---\nprivate: true\n---\n- [ ] leek [[other]]");
    soon("the note is hidden", || seen(&mut client) == json!([1, 1, 1, ["other.md"]]));
}
