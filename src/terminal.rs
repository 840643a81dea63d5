//! Talking to a person: safe text, colours, the log and a progress bar.

use std::fmt::{self, Display};
use std::io::{IsTerminal, Write, stderr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Shows text from a file or another program on one line, where it cannot steer the terminal.
pub struct Plain<'a>(pub &'a str);

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let steers = |c: char| {
            (c.is_control() && c != '\t')
                || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        self.0.split_inclusive(steers).try_for_each(|run| {
            match run.chars().next_back().filter(|last| steers(*last)) {
                Some(last) => {
                    write!(f, "{}{}", &run[..run.len() - last.len_utf8()], last.escape_default())
                }
                None => f.write_str(run),
            }
        })
    }
}

/// One line on stderr. A closed stderr is no reason to stop.
pub fn log(message: impl Display) {
    stderr().write_all(format!("ringfence: {}\n", Plain(&message.to_string())).as_bytes()).ok();
}

/// Passes what our own crates log on to [`log`]. Other libraries stay silent.
pub fn show_crates_logs() {
    struct Logger;

    impl log::Log for Logger {
        fn enabled(&self, about: &log::Metadata) -> bool {
            matches!(about.target().split("::").next(), Some("mcp" | "notes" | "run"))
        }

        fn log(&self, record: &log::Record) {
            if self.enabled(record.metadata()) {
                log(record.args());
            }
        }

        fn flush(&self) {}
    }

    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(log::LevelFilter::Info);
    }
}

/// Goes on only if the user says yes, now or with `--yes`.
pub fn confirm(question: &str, already: bool) -> anyhow::Result<()> {
    if already {
        return Ok(());
    }
    anyhow::ensure!(
        std::io::stdin().is_terminal(),
        "nothing was changed: there is no terminal to ask at, so add --yes"
    );
    write!(stderr(), "{} [y/N] ", Plain(question))?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    anyhow::ensure!(matches!(&*answer.trim().to_lowercase(), "y" | "yes"), "nothing was changed");
    Ok(())
}

/// For a command's last piece of work, which Ctrl-C must not leave half done.
pub fn finish_despite_signals() {
    #[cfg(unix)]
    for signal in system::stop_signals() {
        signal_hook::flag::register(signal, Default::default()).ok();
    }
}

/// Appears on a terminal's stderr once the work has proved slow, and goes when dropped.
pub struct ProgressBar {
    label: &'static str,
    /// When to draw next, and whether there is anything to erase.
    state: Mutex<(Instant, bool)>,
}

impl ProgressBar {
    pub fn new(label: &'static str) -> Self {
        Self { label, state: Mutex::new((Instant::now() + Duration::from_millis(250), false)) }
    }

    pub fn show(&self, done: u64, total: u64) {
        const WIDTH: usize = 30;
        let Ok(mut state) = self.state.try_lock() else { return };
        if Instant::now() >= state.0 {
            *state = (Instant::now() + Duration::from_millis(80), stderr().is_terminal());
            let bar = "#".repeat((WIDTH as u64 * done.min(total) / total.max(1)) as usize);
            if state.1 {
                write!(stderr(), "\r{} [{bar:WIDTH$}] {done}/{total}", self.label).ok();
            }
        }
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        if self.state.get_mut().is_ok_and(|state| state.1) {
            write!(anstream::stderr(), "\r\x1b[K").ok();
        }
    }
}

impl notes::Caller for ProgressBar {
    fn progress(&self, done: u64, total: u64) {
        self.show(done, total);
    }
}
