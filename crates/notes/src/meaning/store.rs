//! The vectors on disk. Nothing here can fail a call: what cannot be read or written is made again.
//!
//! The file is a mark of its own, and then one record after another: its length, its checksum and a
//! note's passages. A later record of a path replaces an earlier one. Only the server that holds
//! the lock writes. The others follow, and start again when the mark is another.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use embedding::{Vector, WIDTH};
use serde::{Deserialize, Serialize};
use system::OwnDir;

use super::table::Embedded;
use crate::loaded::Revision;

/// Raise the number when the model or the cutting of passages changes.
const FILE: &str = "vectors-1";
const REPLACEMENT: &str = "vectors.new";
const LOCK: &str = "vectors.lock";
const MAX_RECORD_BYTES: u32 = 4 << 20;

type Mark = [u8; 8];

pub(super) struct Store {
    own: Option<OwnDir>,
    mark: Option<Mark>,
    /// How far the file has been read or written, and is sound.
    end: u64,
}

/// The right to write, until it is dropped.
pub(super) struct Turn {
    _lock: File,
}

pub(super) enum Busy {
    /// Another server is making vectors.
    Taken,
    Unusable,
}

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    path: Arc<str>,
    revision: Revision,
    is_whole: bool,
    keys: Arc<[u64]>,
    spans: Arc<[Range<usize>]>,
    #[serde(with = "serde_bytes")]
    vectors: &'a [u8],
}

impl Store {
    pub fn new(own: Option<OwnDir>) -> Self {
        Self { own, mark: None, end: 0 }
    }

    pub fn len(&self) -> u64 {
        self.end
    }

    /// The records that have come since the last call.
    pub fn read_on(&mut self) -> Vec<Embedded> {
        let mut open = || {
            let (mut file, mut mark) = (self.own.as_ref()?.dir().open(FILE).ok()?, Mark::default());
            file.read_exact(&mut mark).ok()?;
            if self.mark.replace(mark) != Some(mark) || file.metadata().ok()?.len() < self.end {
                self.end = mark.len() as u64;
            }
            file.seek(SeekFrom::Start(self.end)).ok()?;
            Some(BufReader::with_capacity(128 << 10, file))
        };
        let Some(mut file) = open() else {
            (self.mark, self.end) = (None, 0);
            return Vec::new();
        };
        let mut buffer = Vec::new();
        let next = || {
            let note = read_record(&mut file, &mut buffer)?;
            self.end += 8 + buffer.len() as u64;
            Some(note)
        };
        std::iter::from_fn(next).collect()
    }

    pub fn take_turn(&self) -> Result<Turn, Busy> {
        let own = self.own.as_ref().ok_or(Busy::Unusable)?;
        let lock = own.dir().create(LOCK).map_err(|_| Busy::Unusable)?.into_std();
        match lock.try_lock() {
            Ok(()) => Ok(Turn { _lock: lock }),
            Err(std::fs::TryLockError::WouldBlock) => Err(Busy::Taken),
            Err(_) => Err(Busy::Unusable),
        }
    }

    /// The file must have been read in this turn. What follows its sound part is cut off.
    pub fn append(&mut self, turn: &Turn, notes: &[Embedded]) -> io::Result<()> {
        let (Some(own), Some(_)) = (&self.own, self.mark) else {
            return self.replace(turn, notes.iter());
        };
        let mut file = own.open_to_lock(FILE)?;
        file.set_len(self.end)?;
        file.seek(SeekFrom::End(0))?;
        self.end = write_records(file, notes.iter())?;
        Ok(())
    }

    pub fn replace<'a>(
        &mut self,
        _: &Turn,
        notes: impl Iterator<Item = &'a Embedded>,
    ) -> io::Result<()> {
        let dir = self.own.as_ref().ok_or(io::ErrorKind::NotFound)?.dir();
        let mark = jiff::Timestamp::now().as_microsecond().to_le_bytes();
        let write = |mut file: File| {
            file.write_all(&mark)?;
            let end = write_records(file.try_clone()?, notes)?;
            // Hours of work may be in the file that it replaces.
            file.sync_data().map(|()| end)
        };
        let end = write(dir.create(REPLACEMENT)?.into_std())
            .and_then(|end| dir.rename(REPLACEMENT, dir, FILE).map(|()| end))
            .inspect_err(|_| _ = dir.remove_file(REPLACEMENT))?;
        (self.mark, self.end) = (Some(mark), end);
        Ok(())
    }
}

fn read_record(file: &mut impl Read, buffer: &mut Vec<u8>) -> Option<Embedded> {
    let mut head = [[0; 4]; 2];
    file.read_exact(head.as_flattened_mut()).ok()?;
    let [length, checksum] = head.map(u32::from_le_bytes);
    buffer.resize(Some(length).filter(|it| *it <= MAX_RECORD_BYTES)? as usize, 0);
    file.read_exact(buffer).ok().filter(|()| crc32fast::hash(buffer) == checksum)?;
    let Record { path, revision, is_whole, keys, spans, vectors } =
        postcard::from_bytes(buffer).ok()?;
    let vectors =
        Arc::<[_]>::from_iter(vectors.as_chunks::<WIDTH>().0.iter().map(Vector::from_bytes));
    (keys.len() == vectors.len() && spans.len() == vectors.len()).then_some(Embedded {
        path,
        revision,
        is_whole,
        keys,
        spans,
        vectors,
    })
}

/// Returns where the file ends then.
fn write_records<'a>(file: File, notes: impl Iterator<Item = &'a Embedded>) -> io::Result<u64> {
    let mut out = BufWriter::with_capacity(128 << 10, file);
    for note in notes {
        let record = Record {
            path: note.path.clone(),
            revision: note.revision,
            is_whole: note.is_whole,
            keys: note.keys.clone(),
            spans: note.spans.clone(),
            vectors: &Vec::from_iter(note.vectors.iter().map(Vector::to_bytes)).concat(),
        };
        let bytes = postcard::to_stdvec(&record).map_err(io::Error::other)?;
        let head = [bytes.len() as u32, crc32fast::hash(&bytes)].map(u32::to_le_bytes);
        out.write_all(head.as_flattened())?;
        out.write_all(&bytes)?;
    }
    out.stream_position()
}
