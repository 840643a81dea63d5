//! A seeded vault of invented words, shaped like a real one: a Zipf vocabulary in several scripts,
//! many short notes and a few long ones, frontmatter, headings, links and folders.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;

const MEAN_BYTES: f64 = 32e6 / 6000.0;
/// An index cannot trust the time stamp of a file that was written a moment ago, and a real vault has few of those.
const SETTLING: Duration = Duration::from_secs(3);
const LATIN: &str = "a e i o u an en in on er ar or st th ch ba be ca co da de di fa fo ga ge ha he ki la le li lo \
    ma me mi mo na ne no pa pe pro ra re ri ro sa se si so ta te ti to tra ur ve vi wa we ing ed es tion ly";
const ACCENTED: &str = "é è ü ö ä ñ ça an en er ge la le ma mé na ré sch se ta té un ver zu";
const CYRILLIC: &str =
    "а о и е ва во да до ен за ка ко ла ли ма ми на не но ов по пр ра ре ро ст та те то ть";

struct Language {
    /// Most common first.
    words: Vec<String>,
    space: &'static str,
    stop: &'static str,
}

impl Language {
    fn alphabetic(random: &mut Rng, syllables: &str, size: usize) -> Self {
        let syllables: Vec<&str> = syllables.split_whitespace().collect();
        // Rarer words are longer.
        let words = distinct(size, |rank| {
            let length = 1 + (rank + 1).ilog(40) as usize + random.usize(0..2);
            (0..length).map(|_| syllables[random.usize(..syllables.len())]).collect()
        });
        Self { words, space: " ", stop: ". " }
    }

    fn chinese(random: &mut Rng, size: usize) -> Self {
        let words = distinct(size, |_| {
            (0..random.usize(1..=3)).map(|_| random.char('\u{4e00}'..'\u{59b8}')).collect()
        });
        Self { words, space: "", stop: "。 " }
    }

    fn phrase(&self, random: &mut Rng, length: std::ops::Range<usize>) -> String {
        let words: Vec<&str> =
            (0..random.usize(length)).map(|_| zipf(random, &self.words).as_str()).collect();
        words.join(self.space)
    }
}

fn distinct(count: usize, mut make: impl FnMut(usize) -> String) -> Vec<String> {
    let mut seen = HashSet::new();
    (0..).map(&mut make).filter(|word| seen.insert(word.clone())).take(count).collect()
}

/// An item, with a chance that falls as one over its rank.
fn zipf<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    let rank = ((items.len() + 1) as f64).powf(random.f64()) as usize;
    &items[rank.clamp(1, items.len()) - 1]
}

pub fn vault(dir: &Path, count: usize) -> Result<()> {
    let random = &mut Rng::with_seed(2027);
    let main = Language::alphabetic(random, LATIN, 120_000);
    let others = [
        Language::alphabetic(random, ACCENTED, 20_000),
        Language::alphabetic(random, CYRILLIC, 20_000),
        Language::chinese(random, 10_000),
    ];
    let folders = distinct(count.div_ceil(30).min(1000), |_| {
        (0..random.usize(1..=3))
            .map(|_| main.words[100 + random.usize(..12)].as_str())
            .collect::<Vec<_>>()
            .join("/")
    });
    let tags = main.words[1000..1300].to_vec();
    let titles = distinct(count, |_| main.phrase(random, 2..6));
    // Log-uniform sizes: the longest note is a hundred times the shortest.
    let weights: Vec<f64> = titles.iter().map(|_| 100_f64.powf(random.f64())).collect();
    let bytes_per_weight = MEAN_BYTES * count as f64 / weights.iter().sum::<f64>();

    for (title, weight) in titles.iter().zip(weights) {
        let language = others.get(random.usize(..20)).unwrap_or(&main);
        let mut note = frontmatter(random, language, &tags) + &format!("# {title}\n\n");
        while (note.len() as f64) < weight * bytes_per_weight {
            note += &match random.usize(..100) {
                0..5 => format!(
                    "\n\n{} {}\n\n",
                    "#".repeat(random.usize(2..4)),
                    language.phrase(random, 1..5)
                ),
                5..20 => "\n\n".into(),
                20..28 => format!("[[{}]] ", zipf(random, &titles)),
                28..30 => {
                    format!("[{}](<{}.md>) ", language.phrase(random, 1..4), zipf(random, &titles))
                }
                30..32 => format!("#{} ", zipf(random, &tags)),
                32..38 => format!("\n- {}\n", language.phrase(random, 2..9)),
                38 => {
                    format!("\n\n```\n{}({});\n```\n\n", main.phrase(random, 1..2), random.u16(..))
                }
                _ => language.phrase(random, 4..20) + language.stop,
            };
        }
        let folder = dir.join(zipf(random, &folders));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{title}.md")), note + "\n")?;
    }
    std::thread::sleep(SETTLING);
    Ok(())
}

/// As large a vault, whose notes are put together from a few hundred sections. A section's vector
/// is made once, so this takes a minute to index where the other takes hours. Each note still
/// keeps, and a search still reads, a vector for each of its sections.
pub fn repeating_vault(dir: &Path, count: usize) -> Result<()> {
    let random = &mut Rng::with_seed(2027);
    let language = Language::alphabetic(random, LATIN, 120_000);
    let sections = distinct(600, |_| {
        let heading = language.phrase(random, 1..5);
        let sentences = (0..random.usize(3..18)).map(|_| language.phrase(random, 4..20) + ".");
        format!("## {heading}\n\n{}\n\n", Vec::from_iter(sentences).join(" "))
    });
    let mean = sections.iter().map(String::len).sum::<usize>() as f64 / sections.len() as f64;
    for number in 0..count {
        let length = random.usize(1..(2.0 * MEAN_BYTES / mean) as usize + 1);
        let note: String =
            (0..length).map(|_| &*sections[random.usize(..sections.len())]).collect();
        let folder = dir.join((number / 30).to_string());
        fs::create_dir_all(&folder)?;
        // A name with letters would be read with the first section, and make that new.
        fs::write(folder.join(format!("{number}.md")), note)?;
    }
    std::thread::sleep(SETTLING);
    Ok(())
}

fn frontmatter(random: &mut Rng, language: &Language, tags: &[String]) -> String {
    if random.usize(..4) == 0 {
        return String::new();
    }
    format!(
        "---\ntags: [{}, {}]\naliases:\n  - {}\nstatus: {}\ncreated: 2026-{:02}-{:02}\n---\n",
        zipf(random, tags),
        zipf(random, tags),
        language.phrase(random, 2..4),
        zipf(random, &["done", "open", "draft"]),
        random.u8(1..=12),
        random.u8(1..=28),
    )
}
