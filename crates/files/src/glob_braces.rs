//! Brace expansion: `{a,b}`, `{1..3}`, `{01..10..3}` and `{a..e}`.

const MAX_CHOICES: usize = 2000;
const MAX_BYTES: usize = 1 << 20;

/// The patterns without braces that this one stands for.
pub(crate) fn expand(pattern: &str) -> Result<Vec<String>, &'static str> {
    let (mut done, mut pending) = (Vec::new(), vec![pattern.to_owned()]);
    let mut bytes = 0;
    while let Some(pattern) = pending.pop() {
        let Some((before, choices, after)) = first_closed(&pattern) else {
            done.push(pattern);
            continue;
        };
        bytes += choices.len() * pattern.len();
        if done.len() + pending.len() + choices.len() > MAX_CHOICES || bytes > MAX_BYTES {
            return Err("its braces stand for too many patterns; use * or [0-9] instead");
        }
        pending.extend(choices.iter().map(|choice| [before, choice, after].concat()));
    }
    Ok(done)
}

/// The first pair of braces to close that holds a list or a range, and the text around it.
fn first_closed(pattern: &str) -> Option<(&str, Vec<String>, &str)> {
    // For each open brace, its place and those of its commas.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut chars = pattern.char_indices();
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => _ = chars.next(),
            '{' => open.push(vec![at]),
            ',' if let Some(marks) = open.last_mut() => marks.push(at),
            '}' if let Some(mut marks) = open.pop() => {
                marks.push(at);
                let parts: Vec<_> =
                    marks.windows(2).map(|pair| pattern[pair[0] + 1..pair[1]].to_owned()).collect();
                let choices = if let [only] = &parts[..] { range(only) } else { Some(parts) };
                if let Some(choices) = choices {
                    return Some((&pattern[..marks[0]], choices, &pattern[at + 1..]));
                }
            }
            _ => {}
        }
    }
    None
}

fn range(body: &str) -> Option<Vec<String>> {
    let (from, rest) = body.split_once("..")?;
    let (to, step) = rest.split_once("..").unwrap_or((rest, "1"));
    let step = i128::from(step.parse::<i64>().ok()?).abs().max(1);
    let values = |from: i128, to: i128| {
        let count = ((to - from).abs() / step).min(MAX_CHOICES as i128);
        (0..=count).map(move |index| from + index * step * (to - from).signum())
    };
    if let ([from], [to]) = (from.as_bytes(), to.as_bytes())
        && from.is_ascii_alphabetic()
        && to.is_ascii_alphabetic()
    {
        let letters = values((*from).into(), (*to).into());
        return Some(letters.map(|letter| char::from(letter as u8).into()).collect());
    }
    let is_padded = |end: &str| matches!(end.trim_start_matches('-').as_bytes(), [b'0', _, ..]);
    let width = if is_padded(from) || is_padded(to) { from.len().max(to.len()) } else { 0 };
    let numbers = values(from.parse::<i64>().ok()?.into(), to.parse::<i64>().ok()?.into());
    Some(numbers.map(|number| format!("{number:0width$}")).collect())
}
