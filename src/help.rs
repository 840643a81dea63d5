//! The examples in `--help`, and shell completions.

use std::io::Write;

use clap::CommandFactory;

use crate::cli::Cli;

/// Each command's examples, under its name. The first are those of the top level.
const EXAMPLES: &[(&str, &[&str])] = &[
    (
        "ringfence",
        &[
            "setup claude-desktop -- notes ~/Notes",
            "catalogue ~/Notes",
            "search ~/Notes kitchen budget",
            "log",
        ],
    ),
    (
        "notes",
        &[
            "notes ~/Notes",
            "notes ~/Notes --hide Journal/ --write-in Inbox --confirm",
            "notes ~/Notes --http 8080",
        ],
    ),
    (
        "files",
        &[
            "files ~/Projects --read-only-dir ~/Manuals",
            "files ~/Projects --read-only",
            "files ~/Projects --http 8080 --token-file ~/token",
        ],
    ),
    (
        "probe",
        &["probe -- ringfence files '{dir}'", "probe --against old.json -- my-server '{dir}'"],
    ),
    (
        "run",
        &["run --write ~/Projects -- my-server ~/Projects", "run --dry-run --net -- my-server"],
    ),
    (
        "search",
        &[
            "search ~/Notes kitchen budget",
            "search ~/Notes --like Budget",
            "search ~/Notes --tag project --where status=open --sort -modified",
        ],
    ),
    ("model", &["model fetch", "model fetch --from ~/Downloads/model", "model remove"]),
    ("index", &["index ~/Notes", "index ~/Notes --hide Journal/ --attachments"]),
    ("catalogue", &["catalogue ~/Notes --hide Journal/"]),
    ("log", &["log ~/Notes -n 10", "log --since yesterday", "log --clear"]),
    ("show", &["show CHANGE", "show CHANGE --old Plan.md"]),
    ("undo", &["undo CHANGE", "undo last", "undo --since 2h ~/Notes"]),
    (
        "setup",
        &[
            "setup claude-desktop -- notes ~/Notes --write",
            "setup vscode --name projects -- files ~/Projects",
            "setup codex --print -- run --read ~/Manuals -- my-server",
            "setup claude-desktop --remove",
        ],
    ),
    (
        "completions",
        &[
            "completions bash > ~/.local/share/bash-completion/completions/ringfence",
            "completions fish > ~/.config/fish/completions/ringfence.fish",
        ],
    ),
];

/// The command line, with the examples at the end of each help.
pub fn command() -> clap::Command {
    with_examples(Cli::command()).mut_subcommands(with_examples)
}

fn with_examples(command: clap::Command) -> clap::Command {
    let examples = EXAMPLES.iter().filter(|(name, _)| *name == command.get_name());
    let lines = examples.flat_map(|(_, lines)| *lines).map(|line| format!("\n  ringfence {line}"));
    let notes = command.get_after_help().map(|notes| format!("{notes}\n\n")).unwrap_or_default();
    let help = format!("{notes}Examples:{}", String::from_iter(lines));
    command.after_help(help)
}

pub fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ringfence", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::cli::Command;

    #[test]
    fn every_help_has_examples_that_parse() {
        let top = command();
        for command in top.get_subcommands().chain([&top]) {
            let help = command.clone().render_help().to_string();
            let examples = help.split_once("Examples:\n").unwrap().1;
            assert!(examples.contains(&format!(" {} ", command.get_name())), "{help}");
            for line in examples.lines() {
                let words = shlex::split(line.split(" > ").next().unwrap()).unwrap();
                let cli = Cli::try_parse_from(words).unwrap_or_else(|e| panic!("{line}: {e}"));
                if let Command::Setup(setup) = cli.command
                    && !setup.remove
                {
                    Cli::try_parse_from([vec!["ringfence".into()], setup.server].concat()).unwrap();
                }
            }
        }
    }
}
