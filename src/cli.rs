//! The arguments, as typed.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

/// Gives an AI assistant your notes and files over MCP, and nothing else.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve a folder of Markdown notes over MCP
    Notes(NotesArgs),
    /// Serve directories of files over MCP, in place of the reference filesystem server
    Files(FilesArgs),
    /// Record how any MCP server behaves at its boundary
    Probe(ProbeArgs),
    /// Start someone else's server inside a kernel fence (Linux)
    Run(RunArgs),
    /// Search a folder of notes, as an assistant would
    Search(SearchArgs),
    /// Fetch or remove the language model that lets a search find notes by their meaning
    #[command(subcommand)]
    Model(ModelCommand),
    /// Index notes now, by words and by meaning, for a server with the same flags
    Index(IndexArgs),
    /// Show which notes an assistant would see, which are hidden, and by which rule
    Catalogue(CatalogueArgs),
    /// List the changes that assistants have made, newest first
    Log(LogArgs),
    /// Show a change as a diff
    Show(ShowArgs),
    /// Undo one change or all since some time, or settle an interrupted one
    Undo(UndoArgs),
    /// Add a server to a host's settings, or remove it
    Setup(SetupArgs),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum ModelCommand {
    /// Download it (220 MB) from huggingface.co, or from HF_ENDPOINT if that is set
    Fetch {
        /// Take model.safetensors and tokenizer.json from this folder instead
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
    },
    /// Remove it, so that search is by words alone
    Remove,
}

#[derive(Args)]
pub struct IndexArgs {
    #[command(flatten)]
    pub vault: VaultArgs,
    /// Further folders, each indexed on its own
    #[arg(value_name = "DIR")]
    pub others: Vec<PathBuf>,
    #[command(flatten)]
    pub ranking: RankingArgs,
}

#[derive(Args)]
pub struct RankingArgs {
    /// Go by words alone, even if the model is installed
    #[arg(long)]
    pub no_meaning: bool,
}

#[derive(Args)]
pub struct SetupArgs {
    /// The program that will start the server
    pub host: Host,
    /// Do not ask before changing the settings
    #[arg(long)]
    pub yes: bool,
    /// Take the entry out again
    #[arg(long)]
    pub remove: bool,
    /// Print the entry, and change nothing
    #[arg(long, conflicts_with = "remove")]
    pub print: bool,
    /// The entry's name [default: ringfence-notes, ringfence-files or ringfence-run]
    #[arg(long, value_parser = entry_name)]
    pub name: Option<String>,
    /// The server's arguments: notes DIR ..., files DIR ... or run ... -- CMD
    #[arg(last = true, required_unless_present = "remove", value_name = "SERVER")]
    pub server: Vec<String>,
}

/// Hosts make the name part of each tool's name.
fn entry_name(name: &str) -> Result<String, &'static str> {
    let fits = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    let is_valid = !name.is_empty() && name.chars().all(fits);
    is_valid.then(|| name.into()).ok_or("use the letters A to Z, digits, - and _")
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Host {
    ClaudeDesktop,
    ClaudeCode,
    Vscode,
    Cursor,
    Codex,
    Gemini,
}

#[derive(Args)]
pub struct VaultArgs {
    /// The folder of notes
    pub dir: PathBuf,
    /// Hide what this pattern names (gitignore syntax; repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub hide: Vec<String>,
    /// Also treat the files that this pattern names as notes, such as '*.txt' (repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub include: Vec<String>,
    /// Also search and read canvases, bases, pictures, PDFs and office files
    #[arg(long)]
    pub attachments: bool,
}

impl VaultArgs {
    pub fn options(&self) -> notes::Options {
        notes::Options {
            hide: self.hide.clone(),
            include: self.include.clone(),
            attachments: self.attachments,
            ..Default::default()
        }
    }
}

#[derive(Args)]
pub struct NotesArgs {
    #[command(flatten)]
    pub vault: VaultArgs,
    #[command(flatten)]
    pub ranking: RankingArgs,
    /// Let the assistant change notes
    #[arg(long, group = "writing")]
    // A bundle's settings can only fill in a value: `--write=false`.
    #[arg(action = clap::ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(value_name = "BOOL", default_value_t = false, default_missing_value = "true")]
    #[arg(hide_default_value = true, hide_possible_values = true)]
    pub write: bool,
    /// Let it change notes only in these folders, relative to DIR
    #[arg(long, value_name = "FOLDER", group = "writing", num_args = 1..)]
    pub write_in: Vec<PathBuf>,
    /// Have the host show you each change for approval
    #[arg(long, requires = "writing")]
    pub confirm: bool,
    #[command(flatten)]
    pub http: HttpArgs,
}

#[derive(Args)]
#[command(next_help_heading = "HTTP")]
pub struct HttpArgs {
    /// Serve at http://ADDRESS/mcp instead of on stdio. A bare port means 127.0.0.1
    #[arg(long, value_name = "ADDRESS")]
    pub http: Option<String>,
    /// Read the bearer token from this file [default: RINGFENCE_TOKEN, or else one is made and kept]
    #[arg(long, value_name = "FILE", requires = "http")]
    pub token_file: Option<PathBuf>,
    /// Ask for no token, so that any program on this machine gets in (loopback only)
    #[arg(long, requires = "http", conflicts_with_all = ["token_file", "public_url"])]
    pub no_auth: bool,
    /// The URL by which clients reach the server, as behind a proxy
    #[arg(long, value_name = "URL", requires = "http")]
    pub public_url: Option<String>,
}

#[derive(Args)]
pub struct SearchArgs {
    #[command(flatten)]
    pub vault: VaultArgs,
    /// Words, a question or a "phrase". Without one, the notes are listed
    pub query: Vec<String>,
    /// Find notes like this one
    #[arg(long, value_name = "NOTE")]
    pub like: Option<String>,
    #[command(flatten)]
    pub ranking: RankingArgs,
    /// Only notes in or below this folder
    #[arg(long)]
    pub folder: Option<String>,
    /// Only notes with this tag (repeatable)
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Only notes that meet a condition, such as 'status=open' (repeatable)
    #[arg(long = "where", value_name = "CONDITION")]
    pub conditions: Vec<String>,
    /// Show this property (repeatable)
    #[arg(long = "field", value_name = "PROPERTY")]
    pub fields: Vec<String>,
    /// Order by path, modified or a property; a leading - reverses it
    #[arg(long, allow_hyphen_values = true)]
    pub sort: Option<String>,
    /// How many hits to show [default: 10, at most 100]
    #[arg(long)]
    pub limit: Option<usize>,
    /// Go on from where an earlier search stopped
    #[arg(long)]
    pub cursor: Option<String>,
    /// Print the result of the search_notes tool as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct CatalogueArgs {
    #[command(flatten)]
    pub vault: VaultArgs,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct LogArgs {
    /// Only changes in this folder
    pub dir: Option<PathBuf>,
    /// Only the newest N
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,
    /// Only since then: 2h, '3 days', today, yesterday, today-2w, a date, or a date and a time
    #[arg(long, value_name = "WHEN", value_parser = crate::when::parse)]
    pub since: Option<jiff::Timestamp>,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
    /// Empty the whole history
    #[arg(long, conflicts_with_all = ["dir", "json", "limit", "since"])]
    pub clear: bool,
    /// Do not ask before clearing
    #[arg(long, requires = "clear")]
    pub yes: bool,
}

#[derive(Args)]
pub struct ShowArgs {
    /// Its id in `ringfence log`, or the first four or more characters of that
    pub change: String,
    /// Print exactly what this file held before the change
    #[arg(long, value_name = "FILE")]
    pub old: Option<PathBuf>,
}

#[derive(Args)]
#[command(
    override_usage = "ringfence undo <CHANGE> [DIR]\n       ringfence undo --since <WHEN> [DIR]"
)]
pub struct UndoArgs {
    /// Its id in `ringfence log`, the first four or more characters of that, or `last`: the newest
    /// change that is neither undone nor an undo
    #[arg(required_unless_present = "since")]
    pub change: Option<String>,
    /// Only changes in this folder
    #[arg(conflicts_with = "since")]
    pub dir: Option<PathBuf>,
    /// Undo every change since then, or none: 2h, '3 days', today, yesterday, today-2w, a date, or
    /// a date and a time
    #[arg(long, value_name = "WHEN", value_parser = crate::when::parse)]
    pub since: Option<jiff::Timestamp>,
}

#[derive(Args)]
pub struct FilesArgs {
    /// The directories to allow. With none, the client's roots are used
    pub dirs: Vec<PathBuf>,
    /// Offer only the tools that read
    #[arg(long)]
    pub read_only: bool,
    /// Allow this directory, but only for reading (repeatable)
    #[arg(long, value_name = "DIR", allow_hyphen_values = true)]
    pub read_only_dir: Vec<PathBuf>,
    /// What a client's roots do to the directories
    #[arg(long, value_enum, value_name = "MODE", default_value = "narrow")]
    pub roots: RootsFlag,
    /// The same as --roots confine
    #[arg(long, conflicts_with = "roots")]
    pub confine_roots: bool,
    /// Hide what this pattern names (gitignore syntax; repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub hide: Vec<String>,
    /// Lift the built-in rule that hides or write-protects what this pattern names (repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub allow: Vec<String>,
    /// Where listings and searches stop
    #[arg(long, value_name = "N", default_value_t = 40_000)]
    pub max_listing_bytes: usize,
    #[command(flatten)]
    pub http: HttpArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum RootsFlag {
    /// A directory shrinks to the roots that overlap it; the others stay
    Narrow,
    /// Only the overlap of roots and directories is allowed
    Confine,
    /// The roots take the place of the directories
    Replace,
    /// Roots are never asked for
    Ignore,
}

#[derive(Args)]
#[command(
    after_help = "Exit status: 0 nothing failed, 1 a check failed, 2 the server could not be \
    observed.\nWith --against: 0 same, 1 changed."
)]
pub struct ProbeArgs {
    /// Print the record as JSON
    #[arg(long)]
    pub json: bool,
    /// Add the raw exchange to the record
    #[arg(long)]
    pub raw: bool,
    /// Connect with server/discover (modern), initialize (legacy), or each in turn
    #[arg(long, value_enum, default_value = "both")]
    pub era: EraFlag,
    /// The server's tool for reading a file, if the probe does not know it
    #[arg(long, value_name = "NAME")]
    pub read_tool: Option<String>,
    /// That tool's argument for the path, if its schema leaves that open
    #[arg(long, value_name = "NAME", requires = "read_tool")]
    pub path_arg: Option<String>,
    /// Also try writing, to practice files only
    #[arg(long)]
    pub writes: bool,
    /// Name what has changed since this record, made with --json
    #[arg(long, value_name = "RECORD.json")]
    pub against: Option<PathBuf>,
    /// How long to wait for one answer; the whole probe gets six times as long
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    pub timeout: u64,
    /// The server's command, with {dir} where it takes a directory
    #[arg(last = true, required = true, value_name = "CMD")]
    pub command: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum EraFlag {
    Both,
    Modern,
    Legacy,
}

#[derive(Args)]
pub struct RunArgs {
    /// Let it read this directory (repeatable)
    #[arg(long, value_name = "DIR")]
    pub read: Vec<PathBuf>,
    /// Let it read and change this directory (repeatable)
    #[arg(long, value_name = "DIR")]
    pub write: Vec<PathBuf>,
    /// Let it use the network
    #[arg(long)]
    pub net: bool,
    /// Pass this environment variable on (repeatable)
    #[arg(long, value_name = "NAME")]
    pub env: Vec<String>,
    /// Shrink the directories to the client's roots, and restart the server when they change
    #[arg(long)]
    pub follow_roots: bool,
    /// How --follow-roots keeps one private home while the directories change
    #[arg(long, hide = true)]
    pub home: Option<String>,
    /// Print every grant and its reason, and start nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The server's command
    #[arg(last = true, required = true, value_name = "CMD")]
    pub command: Vec<std::ffi::OsString>,
}
