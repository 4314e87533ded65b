//! The folder that keeps what the expert has computed, as many small files.
//!
//! A file begins with a header: the magic `2048xprt`, then the version, a CRC-32 of the recipe that
//! made it, the length of its contents and their CRC-32, each as four little-endian bytes.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use memmap2::Mmap;

use crate::control::Control;
use crate::error::{Error, Result};

/// Raise it when the same recipe would give other bytes. Each version has a folder of its own.
const VERSION: u32 = 2;
const MAGIC: &[u8; 8] = b"2048xprt";
const HEADER_BYTES: usize = 24;
/// The extension of a file that is still being written.
const PARTIAL: &str = "partial";

pub struct Cache {
    folder: PathBuf,
}

/// Names a file, and says what is in it.
pub struct Entry {
    pub name: String,
    pub recipe: String,
}

/// A file that has the right header and length. Processes share its pages.
pub struct Stored(Mmap);

/// Other builders wait until this is dropped, or its process ends. On a file system without locks
/// they all build at once, which is safe: each puts whole files in place, with the same contents.
pub struct Writer<'a> {
    pub cache: &'a Cache,
    pub(super) lock: File,
}

fn folder_name(version: u32) -> String {
    format!("expert-v{version}")
}

impl Cache {
    pub fn new(root: &Path) -> Self {
        Self {
            folder: root.join(folder_name(VERSION)),
        }
    }

    /// None if the file is missing, short or from another recipe.
    pub fn open(&self, entry: &Entry) -> Option<Stored> {
        let file = File::open(self.folder.join(&entry.name)).ok()?;
        // SAFETY: the files are replaced by renaming and never written in place.
        #[allow(unsafe_code)]
        let map = unsafe { Mmap::map(&file) }.ok()?;
        let length = map.len().checked_sub(HEADER_BYTES)?;
        (map.starts_with(&entry.header_without_checksum(length))).then_some(Stored(map))
    }

    /// Also reads the whole file, and is None if it is damaged.
    pub fn open_intact(&self, entry: &Entry) -> Option<Stored> {
        self.open(entry).filter(Stored::is_intact)
    }

    pub fn writer(&self, control: &Control) -> Result<Writer<'_>> {
        let opened =
            fs::create_dir_all(&self.folder).and_then(|()| File::create(self.folder.join("lock")));
        let lock = opened.map_err(|error| self.failure(error))?;
        loop {
            match lock.try_lock() {
                Ok(()) => break self.remove_partial_files(),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(100)),
                Err(TryLockError::Error(_)) => break,
            }
            control.check()?;
        }
        Ok(Writer { cache: self, lock })
    }

    /// Killed builders leave them. Only the holder of the lock knows that nobody is writing one.
    fn remove_partial_files(&self) {
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if file.path().extension() == Some(PARTIAL.as_ref()) {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    pub fn spoiled(&self) -> Error {
        self.failure("a file was damaged as soon as it was written")
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        let folder = self.folder.display();
        Error::Storage(format!(
            "the expert cannot keep its files in {folder}: {cause}. \
             To choose another folder, set GAME2048_CACHE or the argument cache."
        ))
    }
}

impl Writer<'_> {
    pub fn check_room(&self, bytes: u64) -> Result<()> {
        let Cache { folder } = self.cache;
        let free = fs4::available_space(folder).map_err(|error| self.cache.failure(error))?;
        if bytes <= free {
            return Ok(());
        }
        let [needed, free] = [bytes, free].map(|bytes| bytes as f64 / f64::from(1 << 30));
        Err(self.cache.failure(format_args!(
            "they need {needed:.1} GiB more of the disk, and only {free:.1} GiB is free"
        )))
    }

    /// It does not wait for the disk: what a power cut spoils fails its checksum.
    pub fn write(&self, entry: &Entry, contents: &[u8]) -> Result<()> {
        let path = self.cache.folder.join(&entry.name);
        let builder = RandomState::new().hash_one(std::process::id());
        let partial = path.with_extension(format!("{builder:x}.{PARTIAL}"));
        let write = || -> io::Result<()> {
            let mut file = File::create(&partial)?;
            file.write_all(&entry.header_without_checksum(contents.len()))?;
            file.write_all(&crc32fast::hash(contents).to_le_bytes())?;
            file.write_all(contents)?;
            // Another builder was sooner, and a network file system would take its file from
            // the machines that have mapped it.
            if self.cache.open_intact(entry).is_some() {
                return Ok(());
            }
            fs::rename(&partial, path)
        };
        let written = write();
        let _ = fs::remove_file(&partial);
        written.map_err(|error| self.cache.failure(error))
    }

    /// Deletes the folders of older versions, unless an older release is building there.
    pub fn remove_older_versions(&self) {
        for version in 1..VERSION {
            let folder = self.cache.folder.with_file_name(folder_name(version));
            let is_locked = |lock: File| matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
            if !File::open(folder.join("lock")).is_ok_and(is_locked) {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }

    pub fn remove(&self, entry: &Entry) {
        // A file that stays does no harm.
        let _ = fs::remove_file(self.cache.folder.join(&entry.name));
    }
}

impl Drop for Writer<'_> {
    /// Closing the file is not enough: a process that was forked meanwhile would keep the lock.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

impl Entry {
    fn header_without_checksum(&self, length: usize) -> Vec<u8> {
        let recipe = crc32fast::hash(format!("{} {}", self.name, self.recipe).as_bytes());
        let numbers = [VERSION, recipe, length as u32].map(u32::to_le_bytes);
        [MAGIC, numbers.as_flattened()].concat()
    }
}

impl Stored {
    pub fn contents(&self) -> &[u8] {
        &self.0[HEADER_BYTES..]
    }

    pub fn is_intact(&self) -> bool {
        self.0[..HEADER_BYTES].ends_with(&crc32fast::hash(self.contents()).to_le_bytes())
    }
}
