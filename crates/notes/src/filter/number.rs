//! Numbers in the spellings that people use.

const GROUP_MARKS: [char; 5] = [',', '.', ' ', '\'', '’'];

/// What folded text can mean. `1,234` has two readings; `1.234` is a decimal, as it is in YAML.
pub fn readings(text: &str) -> (Option<f64>, Option<f64>) {
    if let Some(plain) = finite(text) {
        return (Some(plain), None);
    }
    if text.len() > 48 || !text.ends_with(|c: char| c.is_ascii_digit()) {
        return (None, None);
    }
    match (with_decimal_mark(text, '.'), with_decimal_mark(text, ',')) {
        (Some(one), Some(other)) if one != other => (Some(one), Some(other)),
        (one, other) => (one.or(other), None),
    }
}

fn with_decimal_mark(text: &str, mark: char) -> Option<f64> {
    let sign = if text.starts_with(['-', '−']) { "-" } else { "" };
    let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once(mark).unwrap_or((unsigned, "0"));
    let separator = whole.chars().find(|c| GROUP_MARKS.contains(c)).unwrap_or(mark);
    let groups: Vec<_> = whole.split(separator).collect();
    let (first, rest) = groups.split_first()?;
    let in_threes =
        first.len() <= 3 && !first.starts_with('0') && rest.iter().all(|group| group.len() == 3);
    let is_digits = |part: &&str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    let is_number =
        (rest.is_empty() || in_threes) && groups.iter().chain([&fraction]).all(is_digits);
    is_number.then(|| finite(&format!("{sign}{}.{fraction}", groups.concat())))?
}

fn finite(text: &str) -> Option<f64> {
    // Adding zero turns -0 into 0.
    text.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number + 0.0)
}
