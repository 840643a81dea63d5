//! The notes and files that the steps of `wide.txt` name. Every size is in proportion to `scale`.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::generate;

const REMARK: &str = "An ordinary remark";
const FOREIGN: &str = "Größe café, обычная строка, 東京の天気は晴れ 🙂\n\n";

pub fn deepest(scale: usize) -> String {
    format!("deep{}", "/d".repeat(scale / 25))
}

/// 4 MB at a scale of 5,000.
pub fn large_text(scale: usize) -> String {
    let line = |line| {
        format!("{REMARK}, number {line:07}, of the kind that fills a page on a dull day.\n")
    };
    let part = |part| {
        format!(
            "## Part {part}\n\n{}\n",
            (part * 50..(part + 1) * 50).map(line).collect::<String>()
        )
    };
    (0..scale / 5).map(part).collect::<String>() + "## End\n\nThe lighthouse.\n"
}

pub fn write(home: &Path, scale: usize) -> Result<()> {
    let put = |path: &str, text: &str| {
        let path = home.join(path);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, text)
    };
    for top in ["notes", "files"] {
        put(&format!("{top}/Large.md"), &large_text(scale))?;
        put(
            &format!("{top}/Line.md"),
            &(format!("{REMARK}. ").repeat(scale * 10) + "periscope\n"),
        )?;
        put(&format!("{top}/Foreign.md"), &(FOREIGN.repeat(scale * 3) + "жемчужина 図書館\n"))?;
        put(&format!("{top}/{}/Bottom.md", deepest(scale)), "The seabed.\n")?;
    }
    put("notes/Plain.md", "# Breakfast\n\nToast and marmalade.\n")?;
    put("notes/Hub.md", "# Hub\n")?;
    put("notes/Moving.md", "# Moving\n")?;
    for number in 0..scale {
        let more = if number < scale / 5 { " and [[Moving]]" } else { "" };
        put(
            &format!("notes/linking/{number}.md"),
            &format!("---\nkind: remark\n---\n{REMARK} on [[Hub]]{more}. #linking\n"),
        )?;
    }
    for number in 0..=scale {
        let padding = if number == scale { "The largest.\n" } else { "" };
        put(&format!("files/flat/{number}.txt"), &format!("{REMARK} {number}.\n{padding}"))?;
    }
    for (level, folder) in Path::new(&deepest(scale)).ancestors().enumerate() {
        for number in (0..10).filter(|_| folder.starts_with("deep")) {
            put(
                &format!("files/{}/{number}.txt", folder.display()),
                &format!("{REMARK} {level} {number}.\n"),
            )?;
        }
    }
    let mut noise = vec![0; scale * 400];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    fs::write(home.join("files/noise.png"), noise)?;
    // Last, because it waits for the time stamps to age.
    generate::vault(&home.join("notes/generated"), scale)
}

/// Adds `word` to every generated note as Git would: the old file goes, and a new one is written.
pub fn checkout(home: &Path, word: &str) -> Result<()> {
    let mut folders = vec![home.join("notes/generated")];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()? {
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                folders.push(path);
            } else {
                let text = fs::read_to_string(&path)?;
                fs::remove_file(&path)?;
                fs::write(&path, format!("{text}\n{word}\n"))?;
            }
        }
    }
    Ok(())
}
