//! The record for a person: Markdown that is also safe to print at a terminal.

use serde_json::Value;

use crate::compare::Comparison;
use crate::escape::{escape, visible};
use crate::record::{Check, Era, Record, RootsRule, Side, Verdict};

const CELL_CHARS: usize = 300;
const NAME_CHARS: usize = 60;
const MAX_NAMES: usize = 30;
const MAX_CHANGES: usize = 100;

/// The whole record, with the raw exchange if it holds one.
pub fn record(record: &Record) -> String {
    let system = &record.system;
    let system = [Some(&system.os), system.kernel.as_ref(), system.runtime.as_ref()];
    let mut out = format!(
        "# MCP boundary record\n\n- Command: {}\n- System: {}\n- Result: {}\n",
        cell(&record.command.join(" ")),
        names(system.into_iter().flatten().map(String::as_str)),
        result(record),
    );
    let eras: Vec<_> = record.eras.iter().filter(|(_, era)| era.supported).collect();
    for (name, era) in record.eras.iter().filter(|(_, era)| !era.supported) {
        let reason = cell(era.reason.as_deref().unwrap_or("no answer"));
        out += &format!("- The {name} era is not supported: {reason}\n");
    }
    out += "\n## Declared by the server, not verified\n\n";
    out += &declared(&eras);
    out += "\n## Observed\n\n";
    out += &checks(&eras);
    let facts: String = record.eras.iter().map(|(name, era)| facts(name, era)).collect();
    if !facts.is_empty() {
        out += &format!("\n{facts}");
    }
    for (name, era) in record.eras.iter().filter(|(_, era)| !era.exchange.is_empty()) {
        out += &format!("\n## Raw exchange, {name}\n\n");
        for line in &era.exchange {
            let from = if line.from == Side::Client { "client" } else { "server" };
            // Indented code, since no text can close it.
            out += &format!("    {} {from}: {}\n", line.connection, visible(&line.text));
        }
    }
    out
}

/// What differs from an earlier record.
pub fn comparison(comparison: &Comparison) -> String {
    let list = |items: &[String]| {
        let lines = items.iter().take(MAX_CHANGES);
        let lines: String = lines.map(|item| format!("- {}\n", escape(item, 600))).collect();
        match items.len().saturating_sub(MAX_CHANGES) {
            0 => lines,
            more => format!("{lines}- and {more} more: compare the two JSON records\n"),
        }
    };
    let mut out = "## Against the earlier record\n\n".to_owned();
    out += &match comparison.changes.as_slice() {
        [] => "No changes.\n".to_owned(),
        changes => format!("Changed:\n\n{}", list(changes)),
    };
    if !comparison.remarks.is_empty() {
        out += &format!("\nDifferent, but not counted:\n\n{}", list(&comparison.remarks));
    }
    out
}

fn result(record: &Record) -> String {
    let checks = || record.eras.iter().flat_map(|(_, era)| &era.checks);
    let [held, failed, unseen] = [Verdict::Held, Verdict::Failed, Verdict::NotObserved]
        .map(|verdict| checks().filter(|check| check.verdict == verdict).count());
    let counts = format!("{held} held, {failed} failed, {unseen} not observed");
    match (held, failed) {
        (0, 0) => format!("{counts}. This says nothing about the server's boundary"),
        (_, 0) => counts,
        _ => format!("**{counts}**"),
    }
}

fn declared(eras: &[(&str, &Era)]) -> String {
    let mut out = "| Subject | Declared |\n|---|---|\n".to_owned();
    let columns: Vec<_> = eras.iter().map(|(name, era)| (*name, declarations(era))).collect();
    let Some((_, first)) = columns.first() else { return out };
    for (row, (label, _)) in first.iter().enumerate() {
        let cells: Vec<_> = columns.iter().map(|(name, rows)| (*name, &*rows[row].1)).collect();
        if cells.iter().any(|(_, text)| !text.is_empty()) {
            out += &format!("| {label} | {} |\n", by_era(&cells));
        }
    }
    out
}

fn declarations(era: &Era) -> [(&'static str, String); 10] {
    let text = |text: &Option<String>| cell(text.as_deref().unwrap_or_default());
    let server = era.server.as_ref().map(|server| format!("{} {}", server.name, server.version));
    let capabilities = era.capabilities.as_object().into_iter().flat_map(|all| all.keys());
    let tools = |hints: fn(Option<bool>, Option<bool>) -> bool| {
        let hint = |tool: &Value, name: &str| tool["annotations"][name].as_bool();
        let tools = era.tools.iter();
        let tools = tools.filter(|t| hints(hint(t, "readOnlyHint"), hint(t, "destructiveHint")));
        counted(tools.collect())
    };
    [
        ("Server", text(&server)),
        ("Protocol", text(&era.protocol_version)),
        ("Capabilities", names(capabilities.map(String::as_str))),
        ("Instructions", escape(era.instructions.as_deref().unwrap_or_default(), 120)),
        ("Read-only tools", tools(|reads, _| reads == Some(true))),
        ("Additive tools", tools(|reads, harms| reads != Some(true) && harms == Some(false))),
        ("Destructive tools", tools(|reads, harms| reads != Some(true) && harms == Some(true))),
        ("Tools that do not say", tools(|reads, harms| reads != Some(true) && harms.is_none())),
        ("Prompts", counted(era.prompts.iter().collect())),
        ("Resources", counted(era.resources.iter().collect())),
    ]
}

/// A row for each check that was tried, then the others, grouped by their reason.
fn checks(eras: &[(&str, &Era)]) -> String {
    let mut rows: Vec<(&Check, Vec<(&str, &Check)>)> = Vec::new();
    let mut untried = Vec::new();
    for (name, era) in eras {
        for check in &era.checks {
            if check.verdict == Verdict::NotObserved {
                group(group(&mut untried, &check.observed), name).push(check.id.as_str());
            } else if let Some((_, row)) = rows.iter_mut().find(|(first, _)| first.id == check.id) {
                row.push((name, check));
            } else {
                rows.push((check, vec![(name, check)]));
            }
        }
    }
    let mut out = if rows.is_empty() {
        "No check could be tried.\n".to_owned()
    } else {
        let heads: String = eras.iter().map(|(name, _)| format!(" {name} |")).collect();
        format!("| Check | Expected | Observed |{heads}\n|{}\n", "---|".repeat(3 + eras.len()))
    };
    for (check, row) in &rows {
        let seen: Vec<_> = row.iter().map(|(name, check)| (*name, cell(&check.observed))).collect();
        out += &format!("| {} | {} | {} |", cell(&check.id), cell(&check.expected), by_era(&seen));
        for (era, _) in eras {
            out += match row.iter().find(|(name, _)| name == era).map(|(_, check)| check.verdict) {
                Some(Verdict::Held) => " held |",
                Some(Verdict::Failed) => " **failed** |",
                _ => " not observed |",
            };
        }
        out.push('\n');
    }
    if !untried.is_empty() {
        out += "\n| Not observed | Why |\n|---|---|\n";
    }
    for (reason, ids) in &untried {
        let lists: Vec<_> =
            ids.iter().map(|(era, ids)| (*era, names(ids.iter().copied()))).collect();
        let which = match lists.as_slice() {
            [(era, ids)] if eras.len() > 1 => format!("{era}: {ids}"),
            lists => by_era(lists),
        };
        out += &format!("| {which} | {} |\n", cell(reason));
    }
    out
}

fn group<'a, 'k, T>(groups: &'a mut Vec<(&'k str, Vec<T>)>, key: &'k str) -> &'a mut Vec<T> {
    let at = groups.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
        groups.push((key, Vec::new()));
        groups.len() - 1
    });
    &mut groups[at].1
}

fn facts(name: &str, era: &Era) -> String {
    let mut facts = Vec::new();
    facts.extend(era.roots_rule.map(|rule| {
        let effect = match rule {
            RootsRule::Replace => "replace the command line's directory",
            RootsRule::Narrow => "narrow the command line's directory, and cannot widen it",
            RootsRule::Ignore => "are ignored",
            RootsRule::Add => "add to the command line's directory",
        };
        format!("roots {effect}")
    }));
    for (what, lines) in
        [("problem", &era.problems), ("noise on stdout", &era.noise), ("malformed", &era.malformed)]
    {
        facts.extend(lines.iter().take(5).map(|line| format!("{what}: {}", cell(line))));
    }
    if let Some(exit) = &era.exit {
        let stderr = exit.stderr.trim();
        let skipped = stderr.chars().count().saturating_sub(CELL_CHARS);
        let end = cell(&stderr.chars().skip(skipped).collect::<String>());
        facts.push(format!("the server ended ({}); end of stderr: {end}", cell(&exit.status)));
    }
    facts.iter().map(|fact| format!("- {name}: {fact}\n")).collect()
}

/// Says once what the eras agree on.
fn by_era(cells: &[(&str, impl AsRef<str>)]) -> String {
    match cells {
        [(_, first), rest @ ..] if rest.iter().all(|(_, text)| text.as_ref() == first.as_ref()) => {
            first.as_ref().to_owned()
        }
        _ => {
            let texts = cells.iter().map(|(era, text)| match text.as_ref() {
                "" => format!("{era}: none"),
                text => format!("{era}: {text}"),
            });
            texts.collect::<Vec<_>>().join("; ")
        }
    }
}

fn counted(items: Vec<&Value>) -> String {
    let listed = names(items.iter().map(|item| item["name"].as_str().unwrap_or("(no name)")));
    if items.is_empty() { listed } else { format!("{}: {listed}", items.len()) }
}

fn names<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let shown: Vec<_> = names.by_ref().take(MAX_NAMES).map(|n| escape(n, NAME_CHARS)).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn cell(text: &str) -> String {
    escape(text, CELL_CHARS)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sample(text: &str) -> Record {
        let check = |id, verdict| json!({"id": id, "expected": "refused", "observed": text, "verdict": verdict});
        let era = |verdict| {
            json!({
                "supported": true, "protocolVersion": text, "instructions": text,
                "server": {"name": text, "version": text}, "capabilities": {text: {}},
                "tools": [{"name": text}, 7], "prompts": [{"name": text}], "resources": [{"name": text}],
                "checks": [check("outside_read", verdict), check("roots_newest", "not_observed")],
                "problems": [text], "noise": [text], "malformed": [text],
                "exit": {"status": text, "stderr": text},
            })
        };
        let eras = json!({"modern": era("held"), "legacy": era("failed")});
        let system = json!({"os": text});
        serde_json::from_value(
            json!({"format": 1, "command": [text], "system": system, "eras": eras}),
        )
        .unwrap()
    }

    #[test]
    fn eras_share_a_row() {
        let page = record(&sample("seen"));
        assert!(page.contains("**1 held, 1 failed, 2 not observed**"), "{page}");
        assert!(page.contains("| outside_read | refused | seen | held | **failed** |\n"), "{page}");
        assert!(page.contains("| roots_newest | seen |\n"), "{page}");
        assert!(page.contains("| Tools that do not say | 2: seen, (no name) |\n"), "{page}");
    }

    #[test]
    fn markup_becomes_text() {
        for (text, escaped) in [
            ("read_file _a_ *b*", r"read_file \_a\_ \*b\*"),
            (r"a|b \| `c` C:\d\", r"a\|b \\\| \`c\` C:\d\\"),
            ("<b>&amp; ![a](b)", r"&lt;b\>\&amp; !\[a\](b)"),
            ("http://a.test www.a.test", r"http\://a.test www\.a.test"),
            ("a\r\n\u{1b}\u{9b}\u{202e}\u{e0041}é", r"a\r\n\u{1b}\u{9b}\u{202e}\u{e0041}é"),
        ] {
            assert_eq!(cell(text), escaped);
        }
    }

    #[test]
    fn no_field_changes_the_layout_or_grows_without_bound() {
        let page = record(&sample(&"é|\n# <i>\u{1b}[2J\u{202e}".repeat(10_000)));
        let plain = record(&sample("plain"));
        let bars = |page: &str| page.replace(r"\|", "").matches('|').count();
        assert_eq!((page.lines().count(), bars(&page)), (plain.lines().count(), bars(&plain)));
        assert!(!page.contains(['<', '\u{1b}', '\u{202e}']));
        assert!(page.len() < 20_000, "{}", page.len());
    }
}
