//! The command line. Each command is a thin layer over the crates.

mod cli;
mod commands;
mod files_server;
mod help;
mod notes_server;
mod serving;
mod terminal;
mod when;

use std::process::ExitCode;

use clap::FromArgMatches;

use cli::Command;

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == sandbox::ISOLATED_ARGUMENT) {
        return u8::from(sandbox::serve_isolated(documents::work).is_err()).into();
    }
    terminal::show_crates_logs();
    let cli = cli::Cli::from_arg_matches(&help::command().get_matches());
    let outcome = match cli.unwrap_or_else(|error| error.exit()).command {
        Command::Notes(args) => notes_server::run(&args),
        Command::Files(args) => files_server::run(&args),
        Command::Probe(args) => return commands::probe::run(&args),
        #[cfg(target_os = "linux")]
        Command::Run(args) => match commands::run::run(&args) {
            Ok(status) => return status,
            Err(error) => Err(error),
        },
        #[cfg(not(target_os = "linux"))]
        Command::Run(_) => Err(anyhow::anyhow!(
            "run needs Linux's Landlock. This system cannot enforce the fence, so nothing was started"
        )),
        Command::Search(args) => commands::search::run(args),
        Command::Model(command) => commands::model::run(&command),
        Command::Index(args) => commands::index::run(&args),
        Command::Catalogue(args) => commands::catalogue::run(&args),
        Command::Log(args) => commands::history::log(&args),
        Command::Show(args) => commands::history::show(&args),
        Command::Undo(args) => commands::undo::run(&args),
        Command::Setup(args) => commands::setup::run(&args),
        Command::Completions { shell } => help::completions(shell),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as `head` does.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            terminal::log(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}
