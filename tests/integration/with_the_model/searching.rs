//! What a search by meaning finds.

use super::{ask, ready, sandbox};
use crate::common::{assert_mentions, column};
use serde_json::json;

#[test]
#[ignore = "needs the model"]
fn finds_a_note_in_other_words_and_languages_and_points_at_its_passage() {
    let sandbox = sandbox();
    let mut client = ready(&sandbox, &[]);
    for (question, path) in [
        ("vehicle maintenance", "Car.md"),
        ("when is my tax return due?", "Steuer.md"),
        ("我的血压怎么样", "Doctor.md"),
        ("Comment protéger mes légumes contre les oiseaux ?", "Garden/Pests.md"),
    ] {
        let found = ask(&mut client, question);
        assert_eq!(found["hits"][0]["path"], path, "{question}: {found}");
    }
    let hit = &ask(&mut client, "how to get rid of snails")["hits"][0];
    assert_eq!((&hit["heading"], &hit["line"]), (&json!("Slugs"), &json!(9)));
    assert_mentions(hit["snippet"].as_str().unwrap(), &["Lay a plank"]);

    let without = ask(&mut sandbox.notes(&["--no-meaning"]), "vehicle maintenance");
    assert_eq!((&without["total"], without.get("meaning")), (&json!(0), None));
}

#[test]
#[ignore = "needs the model"]
fn codes_quotations_titles_and_typos_find_what_they_did() {
    let sandbox = sandbox();
    let (mut fused, mut words) = (ready(&sandbox, &[]), sandbox.notes(&["--no-meaning"]));
    for literal in ["ATL-205", "ATL-999", "parseToken", "\"brake pads\"", "\"worn brakes\""] {
        assert_eq!(fused.search(literal), words.search(literal), "{literal}");
    }
    for (query, path) in [
        ("Sessions", "Work/Sessions.md"),
        ("mulch", "Garden/Mulch.md"),
        ("cardbord", "Garden/Compost.md"),
        ("plnak", "Garden/Pests.md"),
        ("what became of ATL-205", "Work/Login.md"),
    ] {
        assert_eq!([&fused.search(query)[0], &words.search(query)[0]], [path; 2], "{query}");
    }
}

#[test]
#[ignore = "needs the model"]
fn filters_come_before_the_cut() {
    let sandbox = sandbox();
    (0..120).for_each(|it| _ = sandbox.write(&format!("Old/{it}.md"), "Vehicle maintenance."));
    let mut client = ready(&sandbox, &[]);
    let filtered = json!({"query": "vehicle maintenance", "where": ["path!~Old/"]});
    assert_eq!(client.hits(filtered)[0], "Car.md");
    let pages = client.pages("search_notes", json!({"query": "vehicle maintenance", "limit": 50}));
    let paths = pages.iter().flat_map(|page| column(&page["hits"], "path"));
    assert_eq!(paths.collect::<std::collections::HashSet<_>>().len(), pages[0]["total"]);
}

#[test]
#[ignore = "needs the model"]
fn like_finds_the_related_note_and_not_itself() {
    let sandbox = sandbox();
    let found = ready(&sandbox, &[]).hits(json!({"like": "Compost"}));
    assert!(
        found[0] == "Garden/Mulch.md" && !found.contains(&"Garden/Compost.md".into()),
        "{found:?}"
    );
}

#[test]
#[ignore = "needs the model"]
fn a_question_that_nothing_answers_gets_few_hits_and_a_warning() {
    let sandbox = sandbox();
    for number in 0..20 {
        sandbox.write(&format!("{number}.md"), format!("Bed {number} was dug in the first week."));
    }
    let mut client = ready(&sandbox, &[]);
    let found = ask(&mut client, "who was the first emperor of the Ming dynasty");
    assert_eq!(column(&found["hits"], "path").len(), 5);
    assert_mentions(found["warning"].as_str().unwrap(), &["No note is close"]);
    assert_eq!(ask(&mut client, "quantum chromodynamics lattice simulation")["total"], 0);
    assert_eq!(ask(&mut client, "when was bed 7 dug").get("warning"), None);
}

#[test]
#[ignore = "needs the model"]
fn attachments_are_found_by_their_meaning() {
    let sandbox = sandbox();
    let card = json!({"id": "a", "type": "text", "text": "Book the flight and a hotel in Lisbon."});
    sandbox.write("Board.canvas", json!({"nodes": [card]}).to_string());
    sandbox.write("Trip.md", "Pack the passport for the plane to Porto.");
    let mut client = ready(&sandbox, &["--attachments"]);
    assert_eq!(client.search("reserve accommodation in Portugal")[0], "Board.canvas");
    assert_eq!(client.hits(json!({"like": "Board.canvas"}))[0], "Trip.md");
}

#[test]
#[ignore = "needs the model"]
fn neither_an_empty_note_nor_a_sorted_list_gets_faint_hits() {
    let sandbox = sandbox();
    sandbox.write("Untitled.md", "");
    let mut client = ready(&sandbox, &[]);
    assert!(!client.search("infidelity").contains(&"Untitled.md".into()));
    assert_mentions(&client.refused("search_notes", json!({"like": "Untitled"})), &["no text"]);
    assert!(client.search("spread rotted manure").len() > 1);
    assert_eq!(
        client.hits(json!({"query": "spread rotted manure", "sort": "path"})),
        ["Garden/Mulch.md"]
    );
}
