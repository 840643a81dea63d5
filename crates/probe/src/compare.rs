//! Names what differs between two records.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::record::{Era, Record, Verdict};

#[derive(Debug, thiserror::Error)]
#[error("it holds none of the eras asked for. Give the --era that it was made with")]
pub struct NoCommonEra;

/// Each entry is a sentence that holds a server's raw text.
#[derive(Debug, Default, PartialEq)]
pub struct Comparison {
    pub changes: Vec<String>,
    /// Differences that are worth showing but are not changes.
    pub remarks: Vec<String>,
}

pub fn compare(old: &Record, new: &Record) -> Result<Comparison, NoCommonEra> {
    let mut all = Comparison::default();
    all.remarks.extend(differs("command", old.command.join(" "), new.command.join(" ")));
    all.remarks.extend(differs("system", json!(old.system), json!(new.system)));
    let mut compared = Vec::new();
    for (name, old, new) in [
        ("modern", &old.eras.modern, &new.eras.modern),
        ("legacy", &old.eras.legacy, &new.eras.legacy),
    ] {
        match (old, new) {
            (Some(old), Some(new)) => compared.push((name, eras(old, new))),
            (None, None) => {}
            _ => all.remarks.push(format!("{name}: not compared, as only one record asked for it")),
        }
    }
    match compared.as_slice() {
        [] => return Err(NoCommonEra),
        [(_, modern), (_, legacy)] if modern == legacy => all.add("both eras", modern),
        each => each.iter().for_each(|(name, found)| all.add(name, found)),
    }
    Ok(all)
}

impl Comparison {
    fn add(&mut self, era: &str, found: &Self) {
        self.changes.extend(found.changes.iter().map(|change| format!("{era}: {change}")));
        self.remarks.extend(found.remarks.iter().map(|remark| format!("{era}: {remark}")));
    }

    /// Names each leaf that differs. The JSON parser has bounded the depth.
    fn values(&mut self, subject: &str, path: &str, old: &Value, new: &Value) {
        match (old, new) {
            _ if old == new => {}
            (Value::Object(before), Value::Object(after)) => {
                for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
                    let path = format!("{path}/{}", excerpt(key, 0));
                    self.values(subject, &path, &old[key], &new[key]);
                }
            }
            _ => {
                let (before, after) = (quoted(old), quoted(new));
                let unordered = ["/required", "/enum", "/type"].iter().any(|k| path.ends_with(k));
                if unordered && old.is_array() && members(old) == members(new) {
                    return;
                }
                let same = steady(&before) == steady(&after);
                let list = if same { &mut self.remarks } else { &mut self.changes };
                let what = match path.split('/').nth(1) {
                    Some("description" | "title") => "reworded",
                    Some("inputSchema" | "outputSchema") => "schema changed",
                    Some("annotations") => "annotation changed",
                    _ => "changed",
                };
                let place = if path.is_empty() { String::new() } else { format!(" at {path}") };
                list.extend(differs(&format!("{subject} {what}{place}"), before, after));
            }
        }
    }

    fn lists(&mut self, kind: &str, key: &str, old: &[Value], new: &[Value]) {
        let (old, new) = (index(old, key), index(new, key));
        for id in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let subject = format!("{kind} {}", excerpt(&id.0, 0));
            match (old.get(id), new.get(id)) {
                (Some(old), Some(new)) => self.values(&subject, "", old, new),
                (Some(_), None) => self.changes.push(format!("{subject} removed")),
                _ => self.changes.push(format!("{subject} added")),
            }
        }
    }
}

fn eras(old: &Era, new: &Era) -> Comparison {
    let mut found = Comparison::default();
    if !(old.supported && new.supported) {
        found.changes.extend(differs("era supported", old.supported, new.supported));
        return found;
    }
    let [before, after] = [old, new].map(|era| era.server.clone().unwrap_or_default());
    found.remarks.extend(differs("server version", before.version, after.version));
    let protocols = [old, new].map(|era| json!(era.protocol_version));
    found.remarks.extend(differs("protocol version", &protocols[0], &protocols[1]));
    found.values("server name", "", &json!(before.name), &json!(after.name));
    found.values("instructions", "", &json!(old.instructions), &json!(new.instructions));
    found.values("capabilities", "", &old.capabilities, &new.capabilities);
    found.lists("tool", "name", &old.tools, &new.tools);
    found.lists("prompt", "name", &old.prompts, &new.prompts);
    found.lists("resource", "uri", &old.resources, &new.resources);
    found.values("roots rule", "", &json!(old.roots_rule), &json!(new.roots_rule));
    let [before, after] = [old, new].map(|era| {
        era.checks.iter().map(|check| (&check.id, check.verdict)).collect::<BTreeMap<_, _>>()
    });
    for id in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (before.get(id), after.get(id));
        // A check in one record alone, as with --writes, counts only if it fails now.
        let counts = old.is_some() && new.is_some() || new == Some(&Verdict::Failed);
        let list = if counts { &mut found.changes } else { &mut found.remarks };
        list.extend(differs(&format!("verdict of {id}"), quoted(&json!(old)), quoted(&json!(new))));
    }
    for (what, count) in [
        ("problems with lists", (|era| era.problems.len()) as fn(&Era) -> usize),
        ("lines of noise", |era| era.noise.len()),
        ("malformed messages", |era| era.malformed.len()),
    ] {
        found.remarks.extend(differs(what, count(old), count(new)));
    }
    found
}

/// Items by name. A repeated name is numbered, so that a second tool cannot hide behind the first.
fn index<'a>(items: &'a [Value], key: &str) -> BTreeMap<(String, usize), &'a Value> {
    let mut sorted: Vec<_> = items.iter().collect();
    sorted.sort_by_cached_key(|item| steady(&canonical(item).to_string()));
    let mut repeats = BTreeMap::<String, usize>::new();
    let numbered = sorted.into_iter().map(|item| {
        let name = steady(item[key].as_str().unwrap_or("(no name)"));
        let number = *repeats.entry(name.clone()).and_modify(|n| *n += 1).or_default();
        ((name, number), item)
    });
    numbered.collect()
}

fn canonical(value: &Value) -> Value {
    let mut value = value.clone();
    value.sort_all_objects();
    value
}

fn quoted(value: &Value) -> String {
    if value.is_null() { "absent".to_owned() } else { canonical(value).to_string() }
}

fn members(list: &Value) -> Option<BTreeSet<String>> {
    Some(list.as_array()?.iter().map(|member| canonical(member).to_string()).collect())
}

/// Masks what differs from run to run. The patterns are narrow, so that no sentence fits in one.
fn steady(text: &str) -> String {
    static PASSING: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
        Regex::new(
            r"(?x-u)
              \d{4}-\d\d-\d\d[T\x20]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?  # a time
            | \b\d\d?:\d\d:\d\d(\x20[AP]M)?
            | (/private)?(/tmp|/var/folders/[\w+-]+/[\w+-]+/T)/[\w.-]{1,40}     # a temporary folder
            | \\+Temp\\+[\w.-]{1,40}
            | ringfence-probe-\w{6}
            | (?<version>\bv?\d+\.\d+\.\d+(\.\d+)*)",
        )
    });
    let Ok(passing) = &*PASSING else { return text.to_owned() };
    let mask = |found: &regex::Captures| match found.name("version") {
        // Four numbers are a network address.
        Some(version) if version.as_str().matches('.').count() > 2 => version.as_str().to_owned(),
        _ => "…".to_owned(),
    };
    passing.replace_all(text, mask).into_owned()
}

/// Quotes both from just before they part, since a change may lie deep in a long text.
fn differs(what: &str, old: impl ToString, new: impl ToString) -> Option<String> {
    let (old, new) = (old.to_string(), new.to_string());
    let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let from = if shared > 60 { shared - 30 } else { 0 };
    (old != new)
        .then(|| format!("{what}: was {}, now {}", excerpt(&old, from), excerpt(&new, from)))
}

fn excerpt(text: &str, from: usize) -> String {
    let mut rest = text.chars().skip(from);
    let kept: String = rest.by_ref().take(160).collect();
    let dots = |cut: bool| if cut { "…" } else { "" };
    format!("{}{kept}{}", dots(from > 0), dots(rest.next().is_some()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::{Error, from_json, to_json};

    const RECORD: &str = r#"{"format": 1, "command": ["old"], "system": {}, "eras": {"legacy": {
        "supported": true, "server": {"name": "s", "version": "1.0.0"}, "rootsRule": "narrow",
        "capabilities": {"tools": {}}, "prompts": [{"name": "p"}],
        "resources": [{"uri": "file:///tmp/a1/n.md", "description": "at 2026-01-02T03:04:05Z"}],
        "tools": [{"name": "a"}, {"name": "b", "description": "Reads /tmp/a1 on 127.0.0.1, v1.0.0",
            "annotations": {"readOnlyHint": true}, "inputSchema": {"required": ["x", "y"]}}],
        "checks": [{"id": "c", "expected": "e", "observed": "marker 1", "verdict": "held"}]}}}"#;

    fn after(from: &str, to: &str) -> Comparison {
        assert!(RECORD.contains(from), "{from}");
        compare(&from_json(RECORD).unwrap(), &from_json(&RECORD.replace(from, to)).unwrap())
            .unwrap()
    }

    #[test]
    fn each_change_is_named() {
        for (from, to, change) in [
            (r#"{"name": "a"},"#, "", "tool a removed"),
            (r#"{"name": "a"}"#, r#"{"name": "a"}, {"name": "a"}"#, "tool a added"),
            ("Reads", "Sends", "tool b reworded"),
            ("127.0.0.1", "127.0.0.2", "tool b reworded"),
            (r#""y""#, r#""z""#, "tool b schema changed at /inputSchema/required"),
            (r#"Hint": true"#, r#"Hint": false"#, "tool b annotation changed"),
            ("held", "failed", r#"verdict of c: was "held", now "failed""#),
            ("narrow", "replace", "roots rule changed"),
            (r#"ted": true"#, r#"ted": false"#, "era supported: was true, now false"),
            (r#""tools": {}"#, r#""tools": {}, "logging": {}"#, "capabilities changed at /logging"),
            (r#"{"name": "p"}"#, "", "prompt p removed"),
            ("at 2026", "since 2026", "resource file://…/n.md reworded"),
        ] {
            let changes = after(from, to).changes;
            assert!(changes.len() == 1 && changes[0].contains(change), "{change}: {changes:?}");
        }
    }

    #[test]
    fn passing_details_are_not_changes() {
        for (from, to) in [
            ("old", "new"),
            ("1.0.0", "2.1.0"),
            ("a1", "b2"),
            ("02T03", "09T11"),
            (r#""c""#, r#""d""#),
        ] {
            let found = after(from, to);
            assert!(found.changes.is_empty() && !found.remarks.is_empty(), "{found:?}");
        }
        assert_eq!(after("marker 1", "marker 2"), Comparison::default());
        assert_eq!(after(r#""x", "y""#, r#""y", "x""#), Comparison::default());
        let old = from_json(RECORD).unwrap();
        let mut new = old.clone();
        let tools = &mut new.eras.legacy.as_mut().unwrap().tools;
        tools.reverse();
        tools[0].sort_all_objects();
        assert_eq!(compare(&old, &new).unwrap(), Comparison::default());
    }

    #[test]
    fn a_change_deep_in_a_text_is_quoted() {
        let long = "é".repeat(5000);
        assert!(differs("d", &long, format!("{long} and more")).unwrap().ends_with("é and more"));
    }

    #[test]
    fn records_are_saved_in_ascii_and_checked_when_read() {
        let record = from_json(&RECORD.replace("Reads", "é\u{202e}\u{7f}🌱")).unwrap();
        let saved = to_json(&record).unwrap();
        assert!(saved.is_ascii());
        assert_eq!(from_json(&saved).unwrap(), record);
        assert!(matches!(from_json(r#"{"format": 2, "eras": 0}"#), Err(Error::Format(2))));
        assert!(matches!(from_json("# MCP"), Err(Error::NotARecord(_))));
        assert!(matches!(compare(&record, &Record::default()), Err(NoCommonEra)));
    }
}
