//! Makes a server's text short, and safe to show in Markdown or at a terminal.

/// Plain text for the middle of a line: no markup, link or HTML, and at most `limit` characters of it.
pub fn escape(text: &str, limit: usize) -> String {
    let kept: String = text.chars().take(limit).collect();
    let chars: Vec<char> = visible(&kept).chars().collect();
    let mut out = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let (before, after) = (chars[..at].last(), chars.get(at + 1));
        let in_word = [before, after].iter().all(|c| c.is_some_and(|c| c.is_alphanumeric()));
        let marks = match c {
            '`' | '*' | '[' | ']' | '|' | '&' | '~' | '$' | '>' => true,
            '\\' => after.is_none_or(|c| !c.is_alphanumeric()),
            '_' => !in_word,
            // These would make links of bare addresses.
            ':' => after == Some(&'/'),
            '.' => chars[..at].ends_with(&['w'; 3]),
            _ => false,
        };
        match c {
            '<' => out += "&lt;",
            _ if marks => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    if kept.len() < text.len() { out + "…" } else { out }
}

/// Spells out the characters that end a line, steer a terminal, reorder text or hide in it.
pub fn visible(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        let unseen = matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
            | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}');
        if unseen || c.is_control() { out.extend(c.escape_default()) } else { out.push(c) }
    }
    out
}

pub fn clip(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
