//! What can go wrong with a call, in words that say what to do next.

use crate::filter::FilterError;
use markdown::SectionError;
use search::IndexError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Also the answer for whatever is hidden, private or outside.
    #[error(
        "There is no note \"{0}\". Give a path relative to the vault, or a name; search_notes finds them."
    )]
    NoSuchNote(String),
    #[error("There is no note \"{name}\". Did you mean \"{}\"? If not, search_notes finds notes.", .near.join("\" or \""))]
    NearMiss { name: String, near: Vec<String> },
    #[error("`text` cannot be used: {0}.")]
    Pattern(text::PatternError),
    #[error("The pattern matches too slowly. Use smaller repeat counts, or add some literal text.")]
    SlowPattern,
    #[error("\"{name}\" could mean {count} notes. Give one of these paths: {}", .some.join(", "))]
    Ambiguous { name: String, count: usize, some: Vec<String> },
    #[error("{path} cannot be read: {reason}.")]
    Unreadable { path: String, reason: String },
    #[error("There is no folder \"{0}\" with notes in it. overview lists the folders.")]
    NoSuchFolder(String),
    #[error(
        "There is no folder \"{name}\" at the top of the vault. Give the whole path, such as \"{path}\"."
    )]
    FolderIsDeeper { name: String, path: String },
    #[error(
        "There is no note \"{name}\", but \"{path}\" is a folder. search_notes with `folder` lists its notes."
    )]
    FolderForNote { name: String, path: String },
    #[error(
        "{0} exists, but is an attachment. To have it read, the user must start the server with --attachments."
    )]
    NeedsAttachments(String),
    #[error("{0} is an attachment, not a note. It can be searched, read and moved, and no more.")]
    IsAttachment(String),
    #[error("{path} has no \"{name}\". Give a section from {unit}=1 to {unit}={count}.")]
    NoSuchPage { path: String, name: String, unit: &'static str, count: usize },
    #[error("offset {offset} is past the end: there are {lines} lines.")]
    PastTheEnd { offset: usize, lines: usize },
    #[error(
        "The cursor does not belong to these arguments, or the note has changed. Call again without it."
    )]
    BadCursor,
    #[error("The call was cancelled.")]
    Cancelled,
    #[error("{path} is not in a writable folder, so nothing was changed. The writable folders are: {}.", .writable.join(", "))]
    NotWritable { path: String, writable: Vec<String> },
    #[error(
        "The name {0} is taken or reserved, so nothing was changed. Choose another, or use edit_note."
    )]
    Taken(String),
    #[error("\"{name}\" cannot be the path: {why}.")]
    BadName { name: String, why: &'static str },
    #[error(
        "Obsidian cannot link to \"{name}\", or Windows cannot hold it, so nothing was changed. This name works: \"{better}\"."
    )]
    Unportable { name: String, better: String },
    #[error(
        "Another program is saving {0}, whose links may have to follow. Nothing was changed; retry when it has finished."
    )]
    BeingSaved(String),
    #[error("Nothing was changed: {0}.")]
    WouldLeaveCatalogue(&'static str),
    #[error(
        "{0} has changed since that revision, so nothing was changed. Read it again, and retry with its new revision."
    )]
    StaleRevision(String),
    #[error(
        "delete_note, replace_section and replace_body drop text unseen, so they need `revision`. Read the note, and give its revision."
    )]
    NeedsRevision,
    #[error(
        "One `revision` cannot be that of several notes. Give `note` and `revision` in each edit."
    )]
    RevisionOfMany,
    #[error(
        "`edits` must hold from 1 to {} edits, and with `notes` make at most 200,000.",
        text::MAX_EDITS
    )]
    EditCount,
    #[error("`note` is missing. Give it, or `notes`.")]
    NoNoteNamed,
    #[error("`notes` may hold at most {0}. Ask for the rest in another call.")]
    TooManyNotes(usize),
    #[error("No note has \"{0}\". overview lists the tags and properties.")]
    NoNoteHas(String),
    #[error("{name} is {path}, which does not exist. create_note makes it, and so does an append.")]
    NotYetMade { name: String, path: String },
    #[error(
        "\"{0}\" names no day. After the colon, write today, yesterday, today+7d or a date such as 2027-01-04."
    )]
    BadPeriod(String),
    #[error(
        "The settings that say where {0} is lie above the served folder. Give the note's path."
    )]
    SettingsOutOfReach(String),
    #[error("Nothing was changed: the template \"{name}\" cannot take this content: {cause}")]
    Template { name: String, cause: markdown::edits::Cause },
    #[error("{0} is the note that the text is in already. Name another.")]
    SameNote(String),
    #[error(
        "Nothing was changed: {path} embeds that note at line {line}, and would then embed itself. Remove the embed first."
    )]
    WouldEmbedItself { path: String, line: usize },
    #[error("Nothing was changed: in {path}, {error}. Repair it before the merge.")]
    Unmergeable { path: String, error: markdown::FrontmatterError },
    #[error(
        "Nothing was changed: the link in {path} at line {line} leads to {target}, which would be gone. rename_heading and move_section update links. Or change that link in the same call, by an edit with its own `note`."
    )]
    WouldLoseAnchor { path: String, line: usize, target: String },
    #[error(
        "\"{0}\" names a section. Give the note alone as `note`, and the section as an edit's `section`."
    )]
    SectionInName(String),
    #[error(
        "That would break links in {count} note(s) that are not writable, so nothing was changed: {}. Choose another name, or ask the user to allow writing there.",
        .some.join(", ")
    )]
    LinkedFromReadOnly { count: usize, some: Vec<String> },
    #[error("Nothing was changed in {path}. {cause}")]
    Encoding { path: String, cause: text::EditError },
    #[error("Nothing was changed: in {path}, {cause}.")]
    Misread { path: String, cause: markdown::Misreading },
    #[error(
        "Nothing was changed: the link in {path} at line {line} would no longer lead to {target}. Choose another name, or change that link first."
    )]
    WouldBreakLink { path: String, line: usize, target: String },
    #[error(
        "Nothing was changed: {path} was written since, and its link at line {line} would no longer lead to {target}. Undo that later change first, or use move_note, which updates links."
    )]
    LinkedSince { path: String, line: usize, target: String },
    #[error("{cause} {}", match &.later[..] {
        [] => "Another program wrote that link, outside this history.".into(),
        later => format!("The later changes to that note, newest first: {}.", journal::listed(later)),
    })]
    LinkInTheWay { cause: Box<Error>, later: Vec<journal::ChangeId> },
    #[error("This server could not open the history. `ringfence log` at the terminal says why.")]
    NoHistory,
    #[error("{0} has no text to go by. Search with a query instead.")]
    NothingToBeLike(String),
    #[error("no vectors can be made without the model")]
    NoModel,
    #[error("the vectors cannot be kept in the cache folder: {0}")]
    VectorsNotKept(std::io::Error),
    #[error("Nothing was changed: this change needs the user's approval.")]
    Unapproved,
    #[error("--write-in {folder} must be a visible folder in the vault, but {cause}")]
    BadWritableFolder { folder: String, cause: fence::Error },
    #[error("Nothing was changed: {0}.")]
    Relink(crate::relink::RelinkError),
    #[error(transparent)]
    Cause(#[from] markdown::edits::Cause),
    #[error("Edit {number} of {total} failed{place}, so nothing was changed. {}", .cause.to_string().trim_start_matches("Nothing was changed: "))]
    Edit { number: usize, total: usize, place: String, cause: Box<Error> },
    #[error(transparent)]
    Journal(#[from] journal::Error),
    #[error(transparent)]
    Section(#[from] SectionError),
    #[error(transparent)]
    Filter(#[from] FilterError),
    #[error(transparent)]
    Index(#[from] IndexError),
    #[error(transparent)]
    Query(#[from] search::QueryError),
    #[error(transparent)]
    Fence(#[from] fence::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
