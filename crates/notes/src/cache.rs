//! The index on disk. Nothing here can fail a call: what cannot be read or written is built again.
//!
//! A shard file is the index, then its notes, then a footer: the index's length, the format and a
//! checksum of all before it. Files are written once, by the server that holds the lock.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use search::{Shard, Storage};
use system::OwnDir;

use crate::note::Note;

/// Raise it when [`Note`] or the reading of Markdown changes.
const NOTES_FORMAT: u32 = 9;
const FORMAT: u32 = NOTES_FORMAT << 16 | search::FORMAT;
const FOOTER_BYTES: u64 = 16;
const LOCK: &str = "lock";

pub(crate) struct Cache {
    pub own: OwnDir,
    lock: Option<File>,
}

/// A shard, and the notes that it was made from.
pub(crate) struct Indexed {
    pub shard: Shard,
    /// By document number.
    pub notes: Vec<Arc<Note>>,
    pub file: Option<Arc<ShardFile>>,
}

/// Read with `pread`, not mapped: a file cut short by another program must not crash us.
#[derive(Debug)]
pub(crate) struct ShardFile {
    name: String,
    file: File,
    len: u64,
    modified: SystemTime,
}

impl Cache {
    /// There is one cache for each vault and set of rules.
    pub fn open(identity: &str) -> Option<Self> {
        let own = Self::folder(identity)?;
        let lock = own.dir().create(LOCK).ok().map(|file| file.into_std());
        remove_unused();
        Some(Self { own, lock })
    }

    pub fn folder(identity: &str) -> Option<OwnDir> {
        OwnDir::cache(&blake3::hash(identity.as_bytes()).to_hex()[..24]).ok()
    }

    /// Asked each time, so that a server takes over when the one that held the lock has ended.
    fn is_ours(&self) -> bool {
        self.lock.as_ref().is_some_and(|lock| lock.try_lock().is_ok())
    }

    /// The sound shards, oldest first.
    pub fn load(&self) -> Vec<Indexed> {
        let entries = self.own.dir().entries().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| name.ends_with(".shard"))
            .collect();
        names.sort_unstable();
        let is_ours = self.is_ours();
        let load = |name: &String| {
            let shard = self.load_shard(name);
            if shard.is_none() && is_ours {
                self.own.dir().remove_file(name).ok();
            }
            shard
        };
        cores::map(&names, load).into_iter().flatten().collect()
    }

    fn load_shard(&self, name: &str) -> Option<Indexed> {
        let file = self.open_shard(name).ok()?;
        let end = file.len.checked_sub(FOOTER_BYTES)?;
        let footer = file.read(end..file.len).ok()?;
        let index_len = u64::from_le_bytes(*footer.first_chunk()?);
        let sound = index_len <= end && footer == self::footer(index_len, file.checksum(end).ok()?);
        let notes = postcard::from_bytes(&sound.then(|| file.read(index_len..end))?.ok()?).ok()?;
        let shard = Shard::open(file.clone(), index_len as usize).ok()?;
        Some(Indexed { shard, notes, file: Some(file) })
    }

    fn open_shard(&self, name: &str) -> io::Result<Arc<ShardFile>> {
        let file = self.own.dir().open(name)?.into_std();
        let meta = file.metadata()?;
        Ok(Arc::new(ShardFile {
            name: name.into(),
            file,
            len: meta.len(),
            modified: meta.modified()?,
        }))
    }

    /// Returns the file, or None if the shard must stay in memory.
    pub fn store(&self, index: &[u8], notes: &[Arc<Note>]) -> Option<Arc<ShardFile>> {
        static SERIAL: AtomicUsize = AtomicUsize::new(0);
        let notes = self.is_ours().then(|| postcard::to_stdvec(notes))?.ok()?;
        let name = format!(
            "{:020}-{}.shard",
            jiff::Timestamp::now().as_nanosecond(),
            SERIAL.fetch_add(1, Relaxed)
        );
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(index);
        checksum.update(&notes);
        let footer = footer(index.len() as u64, checksum.finalize());
        // No flush and no rename: a file that is not whole fails its checksum.
        let write = |mut file: File| {
            [index, &notes, &footer].iter().try_for_each(|bytes| file.write_all(bytes))
        };
        let written = self.own.dir().create(&name).and_then(|file| write(file.into_std()));
        let Ok(file) = written.and_then(|()| self.open_shard(&name)) else {
            self.own.dir().remove_file(&name).ok();
            return None;
        };
        Some(file)
    }

    pub fn discard(&self, file: &ShardFile) {
        if self.is_ours() {
            self.own.dir().remove_file(&file.name).ok();
        }
    }
}

/// A cache holds its notes' words, and must not outlive their vault for ever. Each start renews its lock's time.
fn remove_unused() -> Option<()> {
    const UNUSED_FOR: Duration = Duration::from_hours(30 * 24);
    let all = OwnDir::cache("").ok()?;
    for name in all.dir().entries().ok()?.flatten().map(|entry| entry.file_name()) {
        let Ok(lock) = all.open_to_lock(Path::new(&name).join(LOCK)) else {
            continue;
        };
        let age = lock
            .metadata()
            .and_then(|meta| meta.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age > Some(UNUSED_FOR) && lock.try_lock().is_ok() {
            all.dir().remove_dir_all(name).ok();
        }
    }
    Some(())
}

fn footer(index_len: u64, checksum: u32) -> Vec<u8> {
    [&index_len.to_le_bytes()[..], &FORMAT.to_le_bytes(), &checksum.to_le_bytes()].concat()
}

impl ShardFile {
    /// Whether the file is as it was when its checksum held.
    pub fn is_intact(&self) -> bool {
        self.file
            .metadata()
            .is_ok_and(|meta| meta.len() == self.len && meta.modified().ok() == Some(self.modified))
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.saturating_sub(range.start) as usize];
        system::read_at(&self.file, &mut bytes, range.start)?;
        Ok(bytes)
    }

    fn checksum(&self, end: u64) -> io::Result<u32> {
        let mut buffer = vec![0; 64 << 10];
        let mut checksum = crc32fast::Hasher::new();
        for start in (0..end).step_by(buffer.len()) {
            let len = buffer.len().min((end - start) as usize);
            system::read_at(&self.file, &mut buffer[..len], start)?;
            checksum.update(&buffer[..len]);
        }
        Ok(checksum.finalize())
    }
}

impl Storage for ShardFile {
    fn read(&self, range: Range<usize>) -> io::Result<Vec<u8>> {
        self.read(range.start as u64..range.end as u64)
    }
}
