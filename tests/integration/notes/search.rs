//! `search_notes`: what people type, how it ranks, filters and paging.

use crate::common::{Era, Sandbox, assert_mentions, column};
use serde_json::json;

const NONE: [&str; 0] = [];

#[test]
fn a_hit_points_at_the_section_and_line_in_both_eras() {
    let note =
        "---\ntags: [crop]\n---\n# Garlic\n\nAn allium.\n\n## Harvest\n\nLift the bulbs in July.\n";
    let saved_on_windows = format!("\u{feff}{}", note.replace('\n', "\r\n"));
    for (era, content) in Era::BOTH.into_iter().zip([note, &saved_on_windows]) {
        let sandbox = Sandbox::with(&[("crops/g.md", content), ("other.md", "Nothing here.")]);
        let result =
            sandbox.notes_in(era, &[]).call("search_notes", json!({"query": "lift bulbs"}));
        let hit = &result.data["hits"][0];
        assert_eq!(result.data["total"], 1);
        assert_eq!(
            (&hit["path"], &hit["title"], &hit["line"]),
            (&json!("crops/g.md"), &json!("Garlic"), &json!(10))
        );
        assert!(hit["heading"].as_str().unwrap().ends_with("Harvest"), "{hit}");
        assert!(hit["snippet"].as_str().unwrap().contains("in July"), "{hit}");
        assert!(
            ["crops/g.md", "Harvest", "in July"].iter().all(|part| result.text.contains(part)),
            "{}",
            result.text
        );
    }
}

#[test]
fn the_title_is_the_property_then_a_leading_heading_then_the_name() {
    let sandbox = Sandbox::with(&[
        ("a.md", "---\ntitle: From property\n---\n# From heading\n"),
        ("b.md", "# From heading\n"),
        ("v1.12.7.md", "Text first.\n\n# Late heading\n"),
    ]);
    let result = sandbox.notes(&[]).ok("search_notes", json!({"sort": "path"}));
    assert_eq!(column(&result["hits"], "title"), ["From property", "From heading", "v1.12.7"]);
}

#[test]
fn an_exact_title_comes_first() {
    let sandbox = Sandbox::with(&[
        ("Crop rotation.md", "Move each family on by one bed."),
        (
            "Crop rotation for crop rotation fans.md",
            &"## Crop rotation\ncrop rotation, crop rotation\n".repeat(20),
        ),
        ("The.md", "A short one."),
        ("The the theory.md", &"the ".repeat(50)),
    ]);
    let mut client = sandbox.notes(&[]);
    assert_eq!(client.search("crop ROTATION")[0], "Crop rotation.md");
    assert_eq!(client.search("The")[0], "The.md");
}

#[test]
fn forgives_what_people_type() {
    let sandbox = Sandbox::with(&[
        ("chinese.md", "明天讨论预算"),
        ("japanese.md", "来週の会議は東京で開かれます。"),
        ("thai.md", "พรุ่งนี้จะประชุมเรื่องงบประมาณ"),
        ("korean.md", "내일 회의에서 예산을 논의합니다"),
        ("parcel.md", "We receive parcels on Monday."),
        ("german.md", "Nachdenken über Gärten."),
        ("code.md", "The bug lives in src/app.rs today."),
        ("plus.md", "Templates in C++ are hard."),
        ("plain.md", "C is small. C is old. Vitamin C."),
        ("stem.md", "She planted onions."),
        ("alias.md", "---\naliases: [Spuds]\n---\nTubers."),
    ]);
    let mut client = sandbox.notes(&[]);
    for (query, path) in [
        ("预算", "chinese.md"),
        ("我们什么时候讨论预算？", "chinese.md"),
        ("会議はどこで開かれますか", "japanese.md"),
        ("จะประชุมเรื่องงบประมาณเมื่อไหร่", "thai.md"),
        ("예산", "korean.md"),
        ("recieve", "parcel.md"),
        ("uber", "german.md"),
        ("u\u{308}ber", "german.md"),
        ("src/app.rs", "code.md"),
        ("C++", "plus.md"),
        ("\"receive parcels", "parcel.md"),
        ("planting an onion", "stem.md"),
        ("On which day of the week do the parcels usually come?", "parcel.md"),
        ("spuds", "alias.md"),
    ] {
        assert_eq!(client.search(query).first().map(String::as_str), Some(path), "{query}");
    }
}

#[test]
fn a_correction_is_said_and_a_known_word_is_left_alone() {
    let sandbox =
        Sandbox::with(&[("a.md", "We receive parcels."), ("b.md", "They deceive nobody.")]);
    let mut client = sandbox.notes(&[]);
    let result = client.call("search_notes", json!({"query": "recieve"}));
    assert_eq!(result.data["corrections"], json!([{"typed": "recieve", "corrected": "receive"}]));
    assert!(result.text.contains("recieve"), "{}", result.text);
    assert_eq!(client.search("deceive"), ["b.md"]);
}

#[test]
fn no_query_is_a_syntax_error() {
    let sandbox = Sandbox::with(&[("a.md", "garlic")]);
    let mut client = sandbox.notes(&[]);
    for noise in [
        "\"",
        "\"\"",
        "(",
        "a:b",
        "AND OR",
        "*",
        "\\",
        "[[",
        "^2~",
        "/(/",
        "\0",
        "👩‍🌾",
        &"long".repeat(500),
    ] {
        client.search(noise);
        assert_eq!(client.search(&format!("garlic {noise}")), ["a.md"], "{noise}");
    }
}

#[test]
fn a_phrase_keeps_its_order_and_a_repeated_word_counts_for_more() {
    let sandbox = Sandbox::with(&[
        ("a.md", "Frame cold, frame and cold."),
        ("b.md", "Lettuces grow well in a cold frame all winter."),
        ("c.md", "leek soup"),
        ("d.md", "kale soup"),
    ]);
    let mut client = sandbox.notes(&[]);
    assert_eq!(client.search("\"a cold frame\"")[0], "b.md");
    assert_eq!(client.search("leek kale leek"), ["c.md", "d.md"]);
    assert_eq!(client.search("kale leek kale"), ["d.md", "c.md"]);
}

#[test]
fn broken_frontmatter_does_not_lose_the_note() {
    for yaml in ["title: a: b", "people:\n- @name", "<% template %>"] {
        let note = format!("---\n{yaml}\n---\nRhubarb crumble.\n");
        let sandbox = Sandbox::with(&[("a.md", &note)]);
        let mut client = sandbox.notes(&[]);
        assert_eq!(client.search("rhubarb"), ["a.md"], "{yaml}");
        assert_eq!(client.ok("read_note", json!({"note": "a"}))["text"], note);
    }
}

#[test]
fn tags_match_inline_and_in_frontmatter_in_any_case_with_nested_ones() {
    let sandbox = Sandbox::with(&[
        ("a.md", "---\ntags:\n  -\n  - Crop\n---\n"),
        ("b.md", "---\ntags: soil, crop\n---\n"),
        ("c.md", "Inline #CROP/allium here."),
        ("d.md", "#cropping `#crop` https://example.org/#crop\n```\n#crop\n```\n"),
    ]);
    let mut client = sandbox.notes(&[]);
    let mut tagged = |tags: &[&str]| client.hits(json!({"tags": tags, "sort": "path"}));
    assert_eq!(tagged(&["crop"]), ["a.md", "b.md", "c.md"]);
    assert_eq!(tagged(&["#crop/Allium"]), ["c.md"]);
    assert_eq!(tagged(&["crop", "soil"]), ["b.md"]);
}

#[test]
fn filters_sorts_and_returns_properties() {
    let sandbox = Sandbox::with(&[
        ("jobs/a.md", "---\nstatus: open\ndue: 2027-01-15\ncost: 9\n---\nMend the fence."),
        ("jobs/deep/b.md", "---\nstatus: open\ndue: 2027-03-01\ncost: 100\n---\nPaint the shed."),
        ("jobs-old/c.md", "---\nstatus: done\ndue: 2026-05-01\ncost: 20\n---\nPaint the fence."),
    ]);
    let old = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    #[allow(clippy::disallowed_methods)]
    std::fs::File::options()
        .write(true)
        .open(sandbox.path("jobs-old/c.md"))
        .unwrap()
        .set_modified(old)
        .unwrap();
    let mut client = sandbox.notes(&[]);
    assert_eq!(
        client.hits(json!({"folder": "jobs", "sort": "path"})),
        ["jobs/a.md", "jobs/deep/b.md"]
    );
    assert_eq!(client.hits(json!({"query": "paint", "folder": "jobs/"})), ["jobs/deep/b.md"]);
    assert_eq!(client.hits(json!({"where": ["status=open", "due<2027-02-01"]})), ["jobs/a.md"]);
    assert_eq!(client.hits(json!({"query": "shed", "where": ["status=done"]})), NONE);
    assert_eq!(client.hits(json!({"where": ["modified<2002-01-01"]})), ["jobs-old/c.md"]);
    assert_eq!(client.hits(json!({"sort": "modified"}))[0], "jobs-old/c.md");
    assert_eq!(
        client.hits(json!({"sort": "-cost"})),
        ["jobs/deep/b.md", "jobs-old/c.md", "jobs/a.md"]
    );
    let result = client.ok("search_notes", json!({"query": "mend", "fields": ["due", "cost"]}));
    assert_eq!(result["hits"][0]["properties"], json!({"due": "2027-01-15", "cost": 9}));
    let misspelt = client.ok("search_notes", json!({"qeury": "shed"}));
    assert!(misspelt["warning"].as_str().unwrap().contains("qeury"));
}

#[test]
fn pages_cover_every_hit_once() {
    let sandbox = Sandbox::new();
    let all: Vec<String> = (0..130).map(|n| format!("n{n:03}.md")).collect();
    for path in &all {
        sandbox.write(path, "The same turnip.");
    }
    let mut client = sandbox.notes(&[]);
    assert_eq!(client.search("turnip").len(), 10);
    for arguments in [json!({"query": "turnip", "limit": 17}), json!({"limit": 100})] {
        let pages = client.pages("search_notes", arguments);
        assert!(pages.len() > 1 && pages.iter().all(|page| page["total"] == 130));
        let mut paths: Vec<&str> =
            pages.iter().flat_map(|page| column(&page["hits"], "path")).collect();
        paths.sort_unstable();
        assert_eq!(paths, all);
    }
    assert!(client.refused("search_notes", json!({"cursor": "nonsense"})).contains("cursor"));
}

#[test]
fn a_hit_in_a_record_shows_its_properties() {
    let film = "---\ncast: [Ann, Bo]\ndirector: Cy\nseen:\nyear: 1982\n---\n";
    let long = format!("---\nabout: {} quince\nyear: 1\n---\n", "word ".repeat(40));
    let sandbox = Sandbox::with(&[("Night Train.md", film), ("long.md", &long)]);
    let mut client = sandbox.notes(&[]);
    let mut snippet =
        |query| client.ok("search_notes", json!({"query": query}))["hits"][0]["snippet"].clone();
    for query in ["Night Train", "1982"] {
        assert_eq!(snippet(query), "cast: Ann, Bo; director: Cy; year: 1982");
    }
    assert!(snippet("quince").as_str().unwrap().contains("quince"));
}

#[test]
fn a_tag_or_property_that_no_note_has_is_named() {
    let sandbox = Sandbox::with(&[
        ("a.md", "---\nStatus: open\n---\n#crop/leek"),
        ("Templates/b.md", "---\nstatus: open\n---\n"),
    ]);
    let mut client = sandbox.notes(&[]);
    for (arguments, name) in [
        (json!({"tags": ["crops"]}), "the tag \"crops\""),
        (json!({"where": ["staus = open"]}), "a value for \"staus\""),
        (json!({"where": ["staus!=done"]}), "a value for \"staus\""),
        (json!({"where": ["!staus"]}), "a value for \"staus\""),
        (json!({"where": ["file.backlink=0"]}), "file.backlinks, "),
        (json!({"sort": "-staus"}), "a value for \"staus\""),
    ] {
        let result = client.call("search_notes", arguments);
        assert!(result.data["warning"].as_str().unwrap().contains(name), "{}", result.text);
        assert!(result.text.contains(name), "{}", result.text);
    }
    let known = json!({"tags": ["#Crop"], "where": ["status=done", "title~a"], "sort": "modified"});
    assert_eq!(client.ok("search_notes", known), json!({"hits": [], "total": 0}));
    assert_eq!(client.hits(json!({"where": ["path!~Templates/"]})), ["a.md"]);
}

#[test]
fn a_folder_given_in_part_or_as_a_note_is_named_unless_it_is_hidden() {
    let sandbox = Sandbox::with(&[("work/Jobs/a.md", "x"), (".secret/plans/b.md", "x")]);
    let mut client = sandbox.notes(&[]);
    assert!(client.refused("search_notes", json!({"folder": "jobs/"})).contains("\"work/Jobs\""));
    assert!(client.refused("read_note", json!({"note": "work/"})).contains("\"work\" is a folder"));
    assert!(!client.refused("search_notes", json!({"folder": "plans"})).contains("secret"));
    assert!(!client.refused("read_note", json!({"note": "plans"})).contains("folder"));
}

#[test]
fn a_hit_points_at_the_form_that_was_asked_for() {
    let sandbox = Sandbox::with(&[
        (
            "a.md",
            "Planting beans.\n\nThe parseHttpHeader call.\n\nOne plant.\n\nHausratversicherung\n",
        ),
        ("b.md", "Planting and plants."),
    ]);
    let mut client = sandbox.notes(&[]);
    for (query, line) in [("\"plant\"", 5), ("header", 3), ("Versicherung", 7)] {
        let found = client.ok("search_notes", json!({"query": query}));
        assert_eq!(
            (&found["total"], &found["hits"][0]["line"]),
            (&json!(1), &json!(line)),
            "{query}"
        );
        assert!(found["warning"].is_null() && found["corrections"].is_null(), "{found}");
    }
}

#[test]
fn the_bare_word_comes_before_words_that_hold_it() {
    let long =
        format!("Kfzversicherung getHeader\n{}\nVersicherung header", "filler ".repeat(2000));
    let sandbox = Sandbox::with(&[
        ("Hausratversicherung.md", &"Hausratversicherung parseHeader\n".repeat(9)),
        ("long.md", &long),
    ]);
    let mut client = sandbox.notes(&[]);
    for query in ["Versicherung", "header"] {
        let hits = &client.ok("search_notes", json!({"query": query}))["hits"];
        assert_eq!(column(hits, "path"), ["long.md", "Hausratversicherung.md"]);
        assert_eq!(hits[0]["line"], 3);
    }
}

#[test]
fn what_no_note_has_or_no_word_can_find_is_said() {
    let sandbox = Sandbox::with(&[
        ("a.md", "Ticket ATL-204: repair the shed.\n- [ ] paint"),
        ("b.md", "Planting leeks."),
        ("c.md", "---\nprivate: true\n---\nATL-205 plant, a tin roof"),
    ]);
    let mut client = sandbox.notes(&[]);
    for (query, hits, says) in [
        ("how do I repair \"a tin roof\"?", &["a.md"][..], "No note has \"a tin roof\"."),
        ("ATL-205", &["a.md"], "No note has \"ATL-205\"."),
        ("shed zeppelin", &["a.md"], "No note has \"zeppelin\"."),
        ("\"plant\"", &[], "No note has \"plant\"."),
        ("\"- [ ]\"", &[], "\"- [ ]\" cannot be searched"),
        ("- [ ] paint", &["a.md"], "\"- [ ]\" cannot be searched"),
        ("\"shed\" \"leeks\"", &[], "all of the quoted phrases"),
    ] {
        let found = client.ok("search_notes", json!({"query": query}));
        assert_eq!(column(&found["hits"], "path"), hits, "{query}");
        assert_mentions(found["warning"].as_str().unwrap(), &[says]);
    }
    for query in ["ATL-204", "shed - paint ?", "b.md", "leeks in b.md", "\"the shed\"?"] {
        assert!(client.ok("search_notes", json!({"query": query}))["warning"].is_null(), "{query}");
    }
}

#[test]
fn a_doubtful_correction_never_outranks_a_word_as_typed() {
    let long = format!("verb {}", "filler ".repeat(300));
    let sandbox =
        Sandbox::with(&[("Teases.md", "teases teases"), ("b.md", &long), ("c.md", "verb")]);
    assert_eq!(sandbox.notes(&[]).search("verb tenses"), ["c.md", "b.md", "Teases.md"]);
}

#[test]
fn the_end_of_a_long_query_counts_or_the_query_is_refused() {
    let sandbox = Sandbox::with(&[("a.md", "First line.\nrhubarb")]);
    let mut client = sandbox.notes(&[]);
    let words = |count| String::from_iter((0..count).map(|n| format!("w{n} ")));
    let found = client.ok("search_notes", json!({"query": words(2000) + "rhubarb"}));
    assert_eq!(found["hits"][0]["line"], 2);
    for (query, limit) in [
        (words(4000), "16384 bytes"),
        (format!("\"{}\"", words(257)), "256 words"),
        (String::from_iter((0..33).map(|n| format!("\"w{n}\" "))), "32 quoted"),
    ] {
        assert_mentions(&client.refused("search_notes", json!({"query": query})), &[limit]);
    }
}

#[test]
fn a_value_of_another_kind_sorts_last_in_both_directions() {
    let sandbox = Sandbox::with(&[
        ("a.md", "---\ndate: soon\ncost: n/a\n---\n"),
        ("b.md", "---\ndate: 2027-01-15\ncost: 9\n---\n"),
        ("c.md", "---\ndate: 2027-02\ncost: 10\n---\n"),
        ("d.md", "---\ndate: 1 March 2027\ncost: 10.5\n---\n"),
        ("0.md", "Neither."),
    ]);
    let mut client = sandbox.notes(&[]);
    for key in ["date", "cost"] {
        assert_eq!(client.hits(json!({"sort": key})), ["b.md", "c.md", "d.md", "a.md", "0.md"]);
        let descending = json!({"sort": format!("-{key}")});
        assert_eq!(client.hits(descending), ["d.md", "c.md", "b.md", "a.md", "0.md"]);
    }
}
