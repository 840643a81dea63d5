//! `read_note`, `describe_note`, `overview` and resources: names, sections, links, encodings and paging.

use crate::common::{Era, Sandbox, column};
use serde_json::json;

#[test]
fn reads_sections_blocks_and_lines() {
    let note = "# Beds\n## North\n### Soil\nClay.\n## South\n### Soil\nSand. ^sandy\n\nDry.\n";
    let sandbox = Sandbox::with(&[("beds.md", note)]);
    let mut client = sandbox.notes(&[]);
    for (section, expected) in [
        ("North", "## North\n### Soil\nClay."),
        ("South#Soil", "### Soil\nSand. ^sandy\n\nDry."),
        ("^sandy", "Sand. ^sandy"),
    ] {
        let read = client.ok("read_note", json!({"note": "beds", "section": section}));
        assert_eq!(read["text"].as_str().unwrap().trim_end(), expected);
    }
    let lines = client.call("read_note", json!({"note": "beds", "offset": 3, "limit": 2}));
    assert_eq!(lines.data["text"].as_str().unwrap().trim_end(), "### Soil\nClay.");
    assert!(lines.text.contains("### Soil\nClay."));

    let ambiguous = client.refused("read_note", json!({"note": "beds", "section": "Soil"}));
    assert!(ambiguous.contains("North#Soil") && ambiguous.contains("South#Soil"), "{ambiguous}");
    assert!(
        client.refused("read_note", json!({"note": "beds", "section": "East"})).contains("East")
    );
}

#[test]
fn finds_a_note_by_path_name_or_alias() {
    let sandbox = Sandbox::with(&[
        ("deep/Note.md", "x"),
        ("v1.12.7.md", "x"),
        ("👩‍🌾 diary.md", "x"),
        ("LOUD.MD", "x"),
        ("long.markdown", "x"),
        ("single.md", "---\naliases: one\n---\n"),
        ("year.md", "---\naliases: [2024]\n---\n"),
        ("9.05\u{202f}AM.md", "x"),
        ("cafe\u{301}.md", "x"),
        ("~Inbox/todo.md", "x"),
        ("a/twin.md", "x"),
        ("b/twin.md", "x"),
    ]);
    let mut client = sandbox.notes(&[]);
    for (name, path) in [
        ("note", "deep/Note.md"),
        ("deep/Note", "deep/Note.md"),
        ("v1.12.7", "v1.12.7.md"),
        ("👩‍🌾 diary", "👩‍🌾 diary.md"),
        ("loud", "LOUD.MD"),
        ("long", "long.markdown"),
        ("one", "single.md"),
        ("2024", "year.md"),
        ("9.05 AM.md", "9.05\u{202f}AM.md"),
        ("caf\u{e9}.md", "cafe\u{301}.md"),
        ("~Inbox/todo.md", "~Inbox/todo.md"),
        ("b/twin", "b/twin.md"),
    ] {
        assert_eq!(client.ok("read_note", json!({"note": name}))["path"], path, "{name}");
    }
    let ambiguous = client.refused("read_note", json!({"note": "twin"}));
    assert!(ambiguous.contains("a/twin.md") && ambiguous.contains("b/twin.md"), "{ambiguous}");
}

#[test]
fn code_and_comments_are_not_structure() {
    let note = "# Real\n````\n```\n# x\n[[target]]\n```\n#fenced\n````\n`#inline` https://example.org/#url #real\n\n\
                %% [[target]] %%\n\n<!-- [[target]] -->\n";
    let sandbox = Sandbox::with(&[("a.md", note), ("target.md", "x")]);
    let mut client = sandbox.notes(&[]);
    let described = client.ok("describe_note", json!({"note": "a"}));
    assert_eq!(described["outline"], json!([{"level": 1, "text": "Real", "line": 1}]));
    assert_eq!(described["tags"], json!(["real"]));
    assert_eq!(client.ok("describe_note", json!({"note": "target"}))["backlinks"], json!([]));
}

#[test]
fn every_style_of_link_resolves_and_links_back() {
    let links = [
        "[[old one#H|text]]",
        "![[Old one]]",
        "| h |\n|---|\n| [[Old one\\|text]] |",
        "[t](../Old%20one.md)",
        "[t][ref]\n\n[ref]: ../Old%20one.md",
        "---\nup: \"[[Old one]]\"\n---",
    ];
    let sandbox = Sandbox::with(&[
        ("Old one.md", "# H\n"),
        ("a/twin.md", "x"),
        ("b/twin.md", "x"),
        ("b/from.md", "[[twin]]\n[[a/twin]]\n[[v1.12.7]]\n[[👩‍🌾]]\n"),
        ("v1.12.7.md", "x"),
        ("👩‍🌾.md", "x"),
    ]);
    let sources: Vec<String> = (0..links.len()).map(|n| format!("sub/{n}.md")).collect();
    for (path, link) in sources.iter().zip(links) {
        sandbox.write(path, format!("{link}\n"));
    }
    let mut client = sandbox.notes(&[]);
    for path in &sources {
        assert_eq!(
            client.ok("describe_note", json!({"note": path}))["links"][0]["path"],
            "Old one.md",
            "{path}"
        );
    }
    let target = client.ok("describe_note", json!({"note": "Old one"}));
    assert_eq!(column(&target["backlinks"], "path"), sources);
    assert_eq!(target["backlinks"][2]["line"], 3);
    let from = client.ok("describe_note", json!({"note": "from"}));
    assert_eq!(column(&from["links"], "path"), ["b/twin.md", "a/twin.md", "v1.12.7.md", "👩‍🌾.md"]);
}

#[test]
fn other_encodings_are_read_and_found() {
    let sandbox = Sandbox::with(&[("marked.md", "\u{feff}# Käse\n")]);
    sandbox.write(
        "wide.md",
        "\u{feff}# Käse\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    sandbox.write("latin.md", b"caf\xE9\nespresso");
    let mut client = sandbox.notes(&[]);
    for note in ["marked", "wide"] {
        let read = client.ok("read_note", json!({"note": note}));
        assert_eq!((&read["text"], read.get("warning")), (&json!("# Käse\n"), None));
    }
    assert_eq!(client.hits(json!({"query": "käse", "sort": "path"})), ["marked.md", "wide.md"]);
    let latin = client.call("read_note", json!({"note": "latin"}));
    assert!(
        latin.data["warning"].as_str().unwrap().contains("UTF-8") && latin.text.contains("UTF-8")
    );
    assert_eq!(client.search("espresso"), ["latin.md"]);
}

#[test]
fn the_pages_of_a_long_note_add_up_to_it() {
    let many_lines: String = (0..6000).map(|n| format!("Line {n} 語\r\n")).collect();
    let one_line = "語x".repeat(40_000);
    let sandbox = Sandbox::with(&[("lines.md", &many_lines), ("line.md", &one_line)]);
    let mut client = sandbox.notes(&[]);
    for (note, content) in [("lines", many_lines), ("line", one_line)] {
        let pages = client.pages("read_note", json!({"note": note}));
        let texts: Vec<&str> = pages.iter().map(|page| page["text"].as_str().unwrap()).collect();
        assert!(texts.iter().all(|text| text.chars().count() < 35_000));
        assert!(texts.concat() == content, "the pages of {note} differ from it");
    }
}

#[test]
fn long_lists_are_paged_without_loss() {
    let sandbox = Sandbox::with(&[("hub.md", "x")]);
    for n in 0..1200 {
        sandbox.write(
            &format!("note number {n}.md"),
            format!("See [[hub]] and [[missing page {n}]].\n"),
        );
    }
    let mut client = sandbox.notes(&[]);
    for (tool, arguments, list) in [
        ("describe_note", json!({"note": "hub"}), "backlinks"),
        ("overview", json!({}), "brokenLinks"),
    ] {
        let pages = client.pages(tool, arguments);
        assert!(pages.iter().all(|page| page.to_string().len() < 45_000), "{tool}");
        let mut paths: Vec<&str> =
            pages.iter().flat_map(|page| column(&page[list], "path")).collect();
        assert_eq!(paths.len(), 1200, "{tool}");
        paths.sort_unstable();
        paths.dedup();
        assert_eq!(paths.len(), 1200, "{tool}");
    }
    let (mut params, mut uris) = (json!({}), std::collections::HashSet::new());
    loop {
        let page = client.result("resources/list", params);
        assert!(
            column(&page["resources"], "uri").into_iter().all(|uri| uris.insert(uri.to_owned()))
        );
        let Some(cursor) = page.get("nextCursor") else { break };
        params = json!({"cursor": cursor});
    }
    assert_eq!(uris.len(), 1201);
}

#[test]
fn overview_counts_and_reports_what_it_cannot_read() {
    let sandbox = Sandbox::with(&[
        ("jobs/a.md", "---\nstatus: open\n---\n#job [[b]]\n[[Nowhere]]\n"),
        ("jobs/b.md", "#job turnip"),
    ]);
    let overview = sandbox.notes(&[]).ok("overview", json!({}));
    assert_eq!(overview["notes"], 2);
    assert!(
        overview["folders"].as_array().unwrap().contains(&json!({"path": "jobs", "count": 2})),
        "{overview}"
    );
    assert_eq!(overview["tags"], json!([{"tag": "job", "count": 2}]));
    assert_eq!(overview["properties"], json!([{"key": "status", "count": 1}]));
    assert_eq!(
        overview["brokenLinks"],
        json!([{"path": "jobs/a.md", "line": 5, "target": "Nowhere"}])
    );
    assert_eq!((&overview["unreadable"], &overview["writable"]), (&json!([]), &json!([])));

    sandbox.write("binary.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR turnip");
    sandbox.write("huge.md", "turnip \n".repeat((2 << 20) + 1));
    let mut client = sandbox.notes(&[]);
    let overview = client.call("overview", json!({}));
    assert_eq!(column(&overview.data["unreadable"], "path"), ["binary.md", "huge.md"]);
    assert!(
        overview.text.contains("huge.md") && overview.text.contains("16 MiB"),
        "{}",
        overview.text
    );
    assert!(client.refused("read_note", json!({"note": "huge.md"})).contains("16 MiB"));
    assert!(client.refused("read_note", json!({"note": "binary.md"})).contains("binary"));
    assert_eq!(client.search("turnip"), ["jobs/b.md"]);
}

#[test]
fn notes_are_resources_and_reading_changes_nothing() {
    let sandbox = Sandbox::with(&[("sub/Käse #1 100%.md", "Cheese.\n")]);
    let before = sandbox.snapshot();
    let uri = "note:///sub/K%C3%A4se%20%231%20100%25.md";
    for era in Era::BOTH {
        let mut client = sandbox.notes_in(era, &[]);
        assert_eq!(column(&client.result("resources/list", json!({}))["resources"], "uri"), [uri]);
        assert_eq!(
            client.result("resources/read", json!({"uri": uri}))["contents"][0]["text"],
            "Cheese.\n"
        );
        let templates = client.result("resources/templates/list", json!({}));
        assert_eq!(column(&templates["resourceTemplates"], "uriTemplate"), ["note:///{+path}"]);
        let partial = json!({"ref": {"type": "ref/resource", "uri": "note:///{+path}"}, "argument": {"name": "path", "value": "sub/"}});
        assert_eq!(
            client.result("completion/complete", partial)["completion"]["values"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
        let missing = client.request("resources/read", json!({"uri": "note:///none.md"}));
        assert_eq!(missing["error"]["data"]["uri"], "note:///none.md");
        assert_eq!(client.search("cheese").len(), 1);
        assert!(client.close().success());
    }
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn links_are_described_in_the_order_in_which_they_stand() {
    let sandbox = Sandbox::with(&[("a.md", "# A\n[[#A]] [[T]] [[#A]]\n"), ("T.md", "")]);
    let described = sandbox.notes(&[]).ok("describe_note", json!({"note": "a"}));
    assert_eq!(crate::common::column(&described["links"], "path"), ["a.md", "T.md", "a.md"]);
}
