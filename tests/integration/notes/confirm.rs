//! `--confirm`: the user approves each change, and an approval fits that change once.

use crate::common::{Client, Era, Sandbox, ToolResult, append, assert_mentions, replace};
use serde_json::{Value, json};

const OLD: &str = "one\ntwo\n";

fn connect(era: Era, capabilities: Value) -> (Sandbox, Client) {
    let sandbox = Sandbox::with(&[("a.md", OLD)]);
    let command = sandbox.command(&["notes", "vault", "--write", "--confirm"]);
    let mut client = Client::spawn(command, era);
    client.capabilities = capabilities;
    client.handshake();
    (sandbox, client)
}

fn asking(era: Era) -> (Sandbox, Client) {
    connect(era, json!({"elicitation": {"form": {}}}))
}

/// A call that waits for the user.
struct Asked {
    /// The `elicitation/create` request.
    request: Value,
    /// In the legacy era, the id of the open call.
    id: u64,
    /// In the modern era, the call to repeat, and the key of its answer.
    params: Value,
    key: String,
}

impl Asked {
    #[track_caller]
    fn by(client: &mut Client, tool: &str, arguments: Value) -> Self {
        let params = json!({"name": tool, "arguments": arguments});
        let id = client.send("tools/call", params.clone());
        Self::next(client, id, params)
    }

    #[track_caller]
    fn next(client: &mut Client, id: u64, mut params: Value) -> Self {
        if client.era == Era::Legacy {
            return Self {
                request: client.incoming("elicitation/create"),
                id,
                params,
                key: "".into(),
            };
        }
        let result = &client.response(id)["result"];
        assert_eq!(result["resultType"], "input_required", "{result}");
        let (key, request) = result["inputRequests"].as_object().unwrap().iter().next().unwrap();
        assert_eq!(request["method"], "elicitation/create");
        params["requestState"] = result["requestState"].clone();
        Self { request: request.clone(), id, params, key: key.clone() }
    }

    fn message(&self) -> &str {
        self.request["params"]["message"].as_str().unwrap()
    }

    /// Gives the id under which the outcome will come.
    fn send(&mut self, client: &mut Client, action: &str) -> u64 {
        self.send_form(client, json!({"action": action, "content": {"approve": true}}))
    }

    fn send_form(&mut self, client: &mut Client, answer: Value) -> u64 {
        if client.era == Era::Legacy {
            client.reply(&self.request, answer);
            return self.id;
        }
        self.params["inputResponses"] = json!({&self.key: answer});
        client.send("tools/call", self.params.clone())
    }

    #[track_caller]
    fn answer(&mut self, client: &mut Client, action: &str) -> ToolResult {
        let id = self.send(client, action);
        ToolResult::of(&client.response(id))
    }
}

#[track_caller]
fn assert_unchanged(sandbox: &Sandbox, result: ToolResult, why: &str) {
    assert!(result.is_error, "{result:?}");
    assert_mentions(&result.text, &["Nothing was changed", why]);
    assert_eq!(sandbox.text("a.md"), OLD);
}

#[test]
fn every_changing_tool_shows_its_change_and_waits() {
    for era in Era::BOTH {
        let (sandbox, mut client) = asking(era);
        let mut approve = |tool, arguments, shown: &[&str]| {
            let before = sandbox.snapshot();
            let mut asked = Asked::by(&mut client, tool, arguments);
            assert_mentions(asked.message(), shown);
            assert_eq!(asked.request["params"]["requestedSchema"]["type"], "object");
            assert_eq!(sandbox.snapshot(), before);
            let result = asked.answer(&mut client, "accept");
            assert!(!result.is_error, "{result:?}");
            assert_ne!(sandbox.snapshot(), before);
            result.data
        };
        approve("edit_note", replace("a", "two", "2"), &["a.md", "-two", "+2"]);
        approve("move_note", json!({"note": "a", "to": "b.md"}), &["a.md", "b.md"]);
        let made = approve("create_note", json!({"path": "c.md", "content": "new\n"}), &["+new"]);
        let gone =
            approve("delete_note", json!({"note": "c", "revision": made["revision"]}), &["c.md"]);
        approve("undo_change", json!({"change": gone["change"]}), &["c.md"]);
        assert_eq!([sandbox.text("b.md"), sandbox.text("c.md")], ["one\n2\n", "new\n"]);
    }
}

#[test]
fn anything_but_acceptance_changes_nothing() {
    for era in Era::BOTH {
        let (sandbox, mut client) = asking(era);
        for (action, why) in [("decline", "declined"), ("cancel", "cancelled"), ("yes", "no valid")]
        {
            let mut asked = Asked::by(&mut client, "edit_note", append("a", "x"));
            assert_unchanged(&sandbox, asked.answer(&mut client, action), why);
        }
        assert!(sandbox.log().is_empty());
    }
}

#[test]
fn accepting_the_form_without_saying_yes_is_no_approval() {
    for era in Era::BOTH {
        let (sandbox, mut client) = asking(era);
        for form in [json!(null), json!({}), json!({"approve": false}), json!({"approve": "no"})] {
            let mut asked = Asked::by(&mut client, "edit_note", append("a", "x"));
            let schema = &asked.request["params"]["requestedSchema"];
            assert_eq!(schema["required"], json!(["approve"]));
            assert_eq!(schema["properties"]["approve"].get("default"), None);
            let id = asked.send_form(&mut client, json!({"action": "accept", "content": form}));
            assert_unchanged(&sandbox, ToolResult::of(&client.response(id)), "no approval");
        }
    }
}

#[test]
fn the_first_three_lines_say_what_changes() {
    let (sandbox, mut client) = asking(Era::Modern);
    (0..5).for_each(|n| drop(sandbox.write(&format!("n{n}.md"), "[[a]]\n")));
    sandbox.write("`x` <b>*y*.md", "\u{1b}[2J``\n");
    let revision = client.revision("`x` <b>*y*.md");
    for (tool, arguments, expected) in [
        (
            "edit_note",
            replace("a", "two", "2\n3"),
            "Edit `a.md`\nRemoves the line `two`\nAdds 2 lines, from `2`",
        ),
        (
            "move_note",
            json!({"note": "a", "to": "new/b.md"}),
            "Move `a.md` to `new/b.md`\nEdit 5 files: `n0.md` and 4 more\n\
             Removes 5 lines, from `[[a]]`; Adds 5 lines, from `[[b]]`",
        ),
        (
            "delete_note",
            json!({"note": "`x` <b>*y*.md", "revision": revision}),
            "Delete `` `x` <b>*y*.md ``\nRemoves the line ``` \\u{1b}[2J`` ```\n",
        ),
    ] {
        let asked = Asked::by(&mut client, tool, arguments);
        let first = Vec::from_iter(asked.message().lines().take(3)).join("\n");
        assert_eq!(first, format!("Allow this change? {expected}"));
    }
}

#[test]
fn only_a_client_that_declares_forms_is_asked() {
    for era in Era::BOTH {
        for capabilities in [json!({}), json!({"elicitation": {"url": {}}})] {
            let (sandbox, mut client) = connect(era, capabilities);
            let mut edit = append("a", "x");
            assert_unchanged(&sandbox, client.call("edit_note", edit.clone()), "elicitation");
            edit["dryRun"] = true.into();
            client.ok("edit_note", edit);
            assert!(client.received("elicitation/create").is_empty());
        }
        let (_sandbox, mut client) = connect(era, json!({"elicitation": {}}));
        Asked::by(&mut client, "edit_note", append("a", "x"));
    }
}

#[test]
fn a_note_that_changed_meanwhile_is_asked_about_again() {
    for era in Era::BOTH {
        let (sandbox, mut client) = asking(era);
        let mut first = Asked::by(&mut client, "edit_note", replace("a", "two", "2"));
        sandbox.write("a.md", "uno\ntwo\n");
        let id = first.send(&mut client, "accept");
        let mut second = Asked::next(&mut client, id, first.params);
        assert_mentions(second.message(), &["uno"]);
        assert_eq!(sandbox.text("a.md"), "uno\ntwo\n");
        assert!(!second.answer(&mut client, "accept").is_error);
        assert_eq!(sandbox.text("a.md"), "uno\n2\n");
    }
}

#[test]
fn an_open_question_holds_up_nothing() {
    for era in Era::BOTH {
        let (sandbox, mut client) = asking(era);
        Asked::by(&mut client, "edit_note", append("a", "x"));
        assert_eq!(client.search("two"), ["a.md"]);
        let mut other =
            Asked::by(&mut client, "create_note", json!({"path": "b.md", "content": "b"}));
        assert!(!other.answer(&mut client, "accept").is_error);
        assert!(client.close().success());
        assert_eq!(sandbox.text("a.md"), OLD);
    }
}

#[test]
fn a_state_works_once_and_only_for_its_change() {
    let (sandbox, mut client) = asking(Era::Modern);
    let ask = |client: &mut Client| Asked::by(client, "edit_note", replace("a", "two", "2"));
    let mut used = ask(&mut client);
    assert!(!used.answer(&mut client, "accept").is_error);
    sandbox.write("a.md", OLD);
    assert_unchanged(&sandbox, used.answer(&mut client, "accept"), "used up");

    let mut declined = ask(&mut client);
    declined.answer(&mut client, "decline");
    assert_unchanged(&sandbox, declined.answer(&mut client, "accept"), "used up");

    let forged = json!("0".repeat(32));
    for (key, value) in
        [("requestState", forged), ("requestState", Value::Null), ("name", json!("move_note"))]
    {
        let mut asked = ask(&mut client);
        asked.params[key] = value;
        asked.params.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        assert_unchanged(&sandbox, asked.answer(&mut client, "accept"), "unknown");
    }

    let mut swapped = ask(&mut client);
    swapped.params["arguments"] = replace("a", "two", "other");
    let id = swapped.send(&mut client, "accept");
    assert_mentions(Asked::next(&mut client, id, swapped.params).message(), &["+other"]);
    assert_eq!(sandbox.text("a.md"), OLD);
}

#[test]
fn cancelling_a_call_withdraws_its_question() {
    let (sandbox, mut client) = asking(Era::Legacy);
    let mut asked = Asked::by(&mut client, "edit_note", append("a", "x"));
    client.notify("notifications/cancelled", json!({"requestId": asked.id}));
    let withdrawn = client.incoming("notifications/cancelled");
    assert_eq!(withdrawn["params"]["requestId"], asked.request["id"]);
    asked.send(&mut client, "accept");
    assert!(client.close().success());
    assert_eq!(sandbox.text("a.md"), OLD);
}

#[test]
fn a_flood_of_questions_leaves_room_for_the_answers() {
    let (sandbox, mut client) = asking(Era::Legacy);
    let ids = Vec::from_iter((0..100).map(|_| client.send_call("edit_note", append("a", "x"))));
    assert_unchanged(&sandbox, ToolResult::of(&client.response(ids[99])), "waiting for approval");
    let first = client.incoming("elicitation/create");
    client.reply(&first, json!({"action": "accept", "content": {"approve": true}}));
    assert!(!ToolResult::of(&client.response(ids[0])).is_error);
}
