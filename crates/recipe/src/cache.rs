//! The cache of downloads, builds and test results, which several processes may use at once.
//!
//! An entry is the folder `KIND/SLOT/KEY`. The slot says what it is (Lua, built with these flags)
//! and the key says what it was made from. A new entry replaces the others in its slot, unless they
//! are in use, so the cache does not grow with each change to the compiler.

use anyhow::{Context, Result};
use hauberk_host::files;
use hauberk_host::process::{POLL, check_interrupt};
use rustix::fs::{FlockOperation, flock};
use rustix::io::Errno;
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// The file whose presence says that an entry is whole.
const COMPLETE: &str = ".complete";

/// A digest of a sequence of byte strings.
#[derive(Default, Clone)]
pub struct Key(Sha256);

impl Key {
    pub fn with(mut self, part: impl AsRef<[u8]>) -> Self {
        self.0.update(part.as_ref().len().to_le_bytes());
        self.0.update(part);
        self
    }

    pub fn with_all(self, parts: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        self.with(parts.into_iter().fold(Self::default(), Self::with).hex())
    }

    /// The first 80 bits.
    pub fn hex(&self) -> String {
        format!("{:x}", self.0.clone().finalize())[..20].to_owned()
    }
}

pub struct Cache {
    pub root: PathBuf,
}

/// A whole entry, which stays for as long as this value does.
pub struct Entry {
    pub path: PathBuf,
    _in_use: File,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let root = files::cache_folder().context("set HOME or XDG_CACHE_HOME")?;
        fs::create_dir_all(&root).with_context(|| format!("cannot create {}", root.display()))?;
        let root = root.canonicalize()?;
        Ok(Self { root })
    }

    /// Finds an entry, or has `fill` make it in an empty folder. A failed one stays for inspection,
    /// unless it was interrupted.
    pub fn entry(
        &self,
        kind: &str,
        slot: &str,
        key: &Key,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Entry> {
        let slot = self.root.join(kind).join(slot);
        fs::create_dir_all(&slot).with_context(|| format!("cannot create {}", slot.display()))?;
        let path = slot.join(key.hex());
        let entry = Entry {
            _in_use: lock(&in_use_file(&path), FlockOperation::NonBlockingLockShared)?,
            path,
        };
        let complete = entry.path.join(COMPLETE);
        if complete.exists() {
            return Ok(entry);
        }

        let _writing = entry.lock_for_writing()?;
        if !complete.exists() {
            remove_unused(&slot)?;
            if entry.path.exists() {
                fs::remove_dir_all(&entry.path)?;
            }
            fs::create_dir(&entry.path)?;
            let filled = fill(&entry.path);
            if filled.is_err() && check_interrupt().is_err() {
                let _ = fs::remove_dir_all(&entry.path);
            }
            filled?;
            File::create(complete)?;
        }
        Ok(entry)
    }

    /// Removes the entries of a slot, unless they are in use.
    pub fn forget(&self, kind: &str, slot: &str) -> Result<()> {
        let slot = self.root.join(kind).join(slot);
        match slot.exists() {
            true => remove_unused(&slot),
            false => Ok(()),
        }
    }
}

impl Entry {
    /// Waits until nobody else writes to the entry. The lock lasts until the file is dropped.
    pub fn lock_for_writing(&self) -> Result<File> {
        lock_exclusively(&self.path.with_extension("writing"))
    }
}

/// Waits for the only lock on a file, which lasts until the result is dropped.
pub fn lock_exclusively(path: &Path) -> Result<File> {
    lock(path, FlockOperation::NonBlockingLockExclusive)
}

/// [`lock_exclusively`], unless somebody has the lock.
pub fn try_lock_exclusively(path: &Path) -> Option<File> {
    let file = File::create(path).ok()?;
    let locked = flock(&file, FlockOperation::NonBlockingLockExclusive);
    locked.ok().map(|()| file)
}

/// Lock files are never removed: a process might be about to lock the removed one.
fn in_use_file(entry: &Path) -> PathBuf {
    entry.with_extension("in-use")
}

/// Polls, since a blocked `flock` would not notice Ctrl-C.
fn lock(path: &Path, operation: FlockOperation) -> Result<File> {
    let file = File::create(path).with_context(|| format!("cannot create {}", path.display()))?;
    loop {
        match flock(&file, operation) {
            Err(Errno::WOULDBLOCK) => check_interrupt()?,
            result => return Ok(result.map(|()| file)?),
        }
        std::thread::sleep(POLL);
    }
}

fn remove_unused(slot: &Path) -> Result<()> {
    for entry in fs::read_dir(slot)? {
        let path = entry?.path();
        if !path.is_dir() {
            continue;
        }
        let in_use = File::create(in_use_file(&path))?;
        if flock(&in_use, FlockOperation::NonBlockingLockExclusive).is_ok() {
            // What cannot be removed costs only space, once it no longer counts as whole.
            let _ = fs::remove_file(path.join(COMPLETE));
            let _ = fs::remove_dir_all(path);
        }
    }
    Ok(())
}
