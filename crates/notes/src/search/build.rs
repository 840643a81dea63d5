//! Builds a shard.
//!
//! Postings are gathered here and handed to tantivy's serializer. Its own writer would fold and
//! stem every occurrence of a word, and this does so once for each spelling.

use std::path::Path;

use foldhash::HashMap;
use tantivy::columnar::ColumnarWriter;
use tantivy::directory::{CompositeWrite, RamDirectory, TerminatingWrite};
use tantivy::index::SegmentComponent;
use tantivy::postings::{FieldSerializer, InvertedIndexSerializer};
use tantivy::schema::{IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Directory, Index, IndexSettings, TantivyError};

use super::IndexError;
use super::shard::{FILES, IN_HEADING, IN_TITLE, LABELS, META, Name, SPELLINGS, TEXT};
use super::words::{Kind, Token, fold, is_folded, name_term, tokenize};

/// Keeps a phrase from running out of the path into the text.
const POSITION_GAP: u32 = 16;

/// What is indexed of one note.
pub struct Document<'a> {
    pub path: &'a str,
    pub title: &'a str,
    pub aliases: &'a [String],
    pub headings: &'a [&'a str],
    pub tags: &'a [String],
    /// The whole note, with its frontmatter.
    pub text: &'a str,
}

#[derive(Default)]
pub struct ShardBuilder {
    text: Terms,
    labels: Terms,
    /// Words in lower case. They are folded when the shard is written.
    spellings: Terms,
    /// For each spelling, its term in `text`.
    stems: Vec<u32>,
    lowercase: String,
    lengths: Vec<u8>,
    documents: u32,
}

impl ShardBuilder {
    pub fn new() -> Result<Self, IndexError> {
        Ok(Self::default())
    }

    /// Adds the next document. Documents are numbered from 0.
    pub fn add(&mut self, note: &Document) -> Result<(), IndexError> {
        let doc = self.documents;
        let bare_path = match note.path.rsplit_once('.') {
            Some((bare, extension)) if !extension.contains('/') => bare,
            _ => note.path,
        };
        let file_stem = bare_path.rsplit('/').next().unwrap_or(bare_path);
        let file_name = note.path.rsplit('/').next().unwrap_or(note.path);
        let path_length = self.add_text(bare_path, 0);
        let text_length = self.add_text(note.text, path_length + POSITION_GAP);

        let mut labels: HashMap<u32, u32> = HashMap::default();
        let mut title_length = 0;
        let aliases = note.aliases.iter().map(String::as_str);
        for title in [note.title, file_stem].into_iter().chain(aliases.clone()) {
            // A word counts once, however many of a note's names repeat it.
            let length =
                tokenize(title, |token| *labels.entry(self.label(token)).or_default() |= IN_TITLE);
            title_length = title_length.max(length);
        }
        let headings = note.headings.iter().copied().filter(|&heading| heading != note.title);
        for heading in headings.chain(note.tags.iter().map(String::as_str)) {
            tokenize(heading, |token| {
                let frequency = labels.entry(self.label(token)).or_default();
                *frequency = frequency.saturating_add(IN_HEADING);
            });
        }
        let names = aliases.map(|alias| (alias, Name::Alias)).chain([
            (file_stem, Name::FileStem),
            (file_name, Name::FileStem),
            (note.title, Name::Title),
            (note.path, Name::Path),
        ]);
        let with_folder = (bare_path != file_stem).then_some((bare_path, Name::Path));
        for (name, kind) in names.chain(with_folder) {
            if let Some(term) = name_term(name) {
                labels.insert(self.labels.id(&term), kind as u32);
            }
        }
        for (label, frequency) in labels {
            self.labels.lists[label as usize].push(doc, frequency);
        }

        self.lengths.extend((path_length + text_length).to_le_bytes());
        self.lengths.extend(title_length.to_le_bytes());
        self.documents += 1;
        Ok(())
    }

    fn label(&mut self, token: Token) -> u32 {
        self.labels.id(&token.term())
    }

    fn add_text(&mut self, text: &str, first_position: u32) -> u32 {
        tokenize(text, |token| {
            let term = match token.kind {
                Kind::Word => self.add_spelling(token),
                _ if token.text.chars().all(is_folded) => self.text.id(token.text),
                _ => self.text.id(&token.term()),
            };
            self.text.lists[term as usize].push(self.documents, first_position + token.position);
        })
    }

    /// Records that the current document has this word, and returns the id of its stem.
    fn add_spelling(&mut self, token: Token) -> u32 {
        self.lowercase.clear();
        if token.text.is_ascii() {
            self.lowercase.push_str(token.text);
            self.lowercase.make_ascii_lowercase();
        } else {
            self.lowercase.extend(token.text.chars().flat_map(char::to_lowercase));
        }
        let spelling = self.spellings.id(&self.lowercase) as usize;
        let list = &mut self.spellings.lists[spelling];
        if list.bytes.is_empty() {
            self.stems.push(self.text.id(&token.term()));
        }
        if !list.ends_with(self.documents) {
            list.push(self.documents, 1);
        }
        self.stems[spelling]
    }

    /// The bytes that `Shard::open` reads.
    pub fn finish(self) -> Result<Vec<u8>, IndexError> {
        let directory = RamDirectory::create();
        let segment =
            Index::create(directory.clone(), schema(), IndexSettings::default())?.new_segment();
        let mut serializer = InvertedIndexSerializer::open(&segment)?;
        self.text.write(serializer.new_field(TEXT, 0, None)?, true, |term| term)?;
        self.labels.write(serializer.new_field(LABELS, 0, None)?, false, |term| term)?;
        self.spellings.write(serializer.new_field(SPELLINGS, 0, None)?, false, |word| {
            let folded = fold(&word);
            if *folded == *word { word } else { format!("{folded}\0{word}").into() }
        })?;
        serializer.close()?;

        // A segment must have these three files, though a shard keeps nothing in them.
        let open = |component| segment.open_write(component).map_err(TantivyError::from);
        CompositeWrite::wrap(open(SegmentComponent::FieldNorms)?).close()?;
        open(SegmentComponent::Store)?.terminate()?;
        let mut columns = open(SegmentComponent::FastFields)?;
        ColumnarWriter::default().serialize(self.documents, None, &mut columns)?;
        columns.terminate()?;

        let mut files = Vec::new();
        for extension in FILES {
            let name = match extension {
                "json" => META.to_owned(),
                _ => format!("{}.{extension}", segment.id().uuid_string()),
            };
            let file = directory.open_read(Path::new(&name)).map_err(TantivyError::from)?;
            files.push(file.read_bytes()?);
        }
        let mut pieces = vec![self.lengths.as_slice()];
        pieces.extend(files.iter().map(|file| file.as_slice()));
        let sizes: Vec<u8> =
            pieces.iter().flat_map(|piece| (piece.len() as u32).to_le_bytes()).collect();
        pieces.insert(0, &sizes);
        Ok(pieces.concat())
    }
}

fn schema() -> Schema {
    let mut schema = Schema::builder();
    for (name, record) in [
        ("text", IndexRecordOption::WithFreqsAndPositions),
        ("labels", IndexRecordOption::WithFreqs),
        ("spellings", IndexRecordOption::WithFreqs),
    ] {
        let indexing = TextFieldIndexing::default().set_index_option(record).set_fieldnorms(false);
        schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing));
    }
    schema.build()
}

/// The terms of one field, each with its postings.
#[derive(Default)]
struct Terms {
    ids: HashMap<Box<str>, u32>,
    lists: Vec<List>,
}

impl Terms {
    fn id(&mut self, term: &str) -> u32 {
        if let Some(&id) = self.ids.get(term) {
            return id;
        }
        let id = self.lists.len() as u32;
        self.ids.insert(term.into(), id);
        self.lists.push(List::default());
        id
    }

    /// The values in the lists are `positions`, or else one frequency for each document.
    fn write(
        mut self,
        mut field: FieldSerializer,
        positions: bool,
        key: impl Fn(Box<str>) -> Box<str>,
    ) -> std::io::Result<()> {
        let mut terms: Vec<_> = self.ids.into_iter().map(|(term, id)| (key(term), id)).collect();
        terms.sort_unstable();
        for (term, id) in terms {
            field.new_term(term.as_bytes(), 0, true)?;
            std::mem::take(&mut self.lists[id as usize]).for_each(|doc, values| {
                let frequency = if positions { values.len() as u32 } else { values.iter().sum() };
                field.write_doc(doc, frequency, values);
            });
            field.close_term()?;
        }
        field.close()
    }
}

/// Rising documents, each with rising values, as variable-length differences.
/// The low bit of a difference says that it starts a document.
#[derive(Default)]
struct List {
    bytes: Vec<u8>,
    doc: u32,
    value: u32,
}

impl List {
    fn ends_with(&self, doc: u32) -> bool {
        self.doc == doc && !self.bytes.is_empty()
    }

    fn push(&mut self, doc: u32, value: u32) {
        if !self.ends_with(doc) {
            self.push_number(u64::from(doc - self.doc) << 1 | 1);
            (self.doc, self.value) = (doc, 0);
        }
        self.push_number(u64::from(value - self.value) << 1);
        self.value = value;
    }

    fn push_number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    /// Visits each document with the differences between its values.
    fn for_each(self, mut visit: impl FnMut(u32, &[u32])) {
        let (mut doc, mut values) = (0, Vec::new());
        for bytes in self.bytes.split_inclusive(|&byte| byte < 0x80) {
            let number = bytes.iter().rfold(0, |high, byte| high << 7 | u64::from(byte & 0x7F));
            let difference = (number >> 1) as u32;
            if number & 1 == 0 {
                values.push(difference);
                continue;
            }
            if !values.is_empty() {
                visit(doc, &values);
                values.clear();
            }
            doc += difference;
        }
        visit(doc, &values);
    }
}
