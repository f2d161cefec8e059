//! What is kept between runs, so that a start is quick. Nothing here depends on a key.
//!
//! Code from the cache gets executed, so no other user may be able to change it.

use anyhow::{Context, Result};
use hauberk_host::files;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::{self, DirBuilder};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Entries this old are dropped whenever one is written, and are made anew if they are needed.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Changes whenever a file does, or a folder's list of files.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    identity: (u64, u64),
    pub size: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn at(path: &Path) -> Option<Stamp> {
        path.metadata().ok().as_ref().map(Stamp::of)
    }

    pub fn of(file: &fs::Metadata) -> Stamp {
        Stamp {
            identity: (file.dev(), file.ino()),
            size: file.size(),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

pub struct Cache {
    folder: PathBuf,
    /// Of this program. Each version has its own entries, since it may analyse files differently.
    tool: Stamp,
    pruned: std::sync::Once,
}

impl Cache {
    pub fn open() -> Result<Cache> {
        let user = rustix::process::geteuid().as_raw();
        let usual = files::cache_folder().map(|base| base.join("run"));
        let spares = ["/var/tmp", "/tmp"].map(|base| format!("{base}/hauberk-{user}").into());
        let mut folders = usual.into_iter().chain(spares);
        let folder = folders.find_map(|folder| make_private(&folder, user)).context(
            "there is no place for a cache; set XDG_CACHE_HOME to a folder that only you can change",
        )?;
        let tool = fs::metadata("/proc/self/exe").context("cannot look into /proc; mount it")?;
        Ok(Cache {
            folder,
            tool: Stamp::of(&tool),
            pruned: std::sync::Once::new(),
        })
    }

    /// One that keeps nothing, for a launcher that has left its own root.
    pub fn none() -> Cache {
        Cache {
            folder: PathBuf::new(),
            tool: Stamp::default(),
            pruned: std::sync::Once::new(),
        }
    }

    fn is_none(&self) -> bool {
        self.folder.as_os_str().is_empty()
    }

    /// An empty folder, which the caller must remove.
    pub fn new_folder(&self) -> Result<PathBuf> {
        let folder = files::temporary_folder_in(&self.folder);
        Ok(folder
            .context("cannot make a folder for the signed copies")?
            .keep())
    }

    /// Waits for other launchers. The lock lasts until the file is dropped.
    pub fn lock(&self) -> io::Result<fs::File> {
        let folder = fs::File::open(&self.folder)?;
        rustix::fs::flock(&folder, rustix::fs::FlockOperation::LockExclusive)?;
        Ok(folder)
    }

    fn path(&self, name: impl Hash) -> PathBuf {
        self.folder
            .join(format!("{:016x}", hash((self.tool, name))))
    }

    /// An entry ends with this, so a stale, damaged or misplaced one is made anew.
    fn seal(name: impl Hash, version: impl Hash, content: &[u8]) -> [u8; 8] {
        hash((name, version, content.len(), crc32fast::hash(content))).to_le_bytes()
    }

    pub fn read(&self, name: impl Hash, version: impl Hash) -> Option<Vec<u8>> {
        if self.is_none() {
            return None;
        }
        let mut bytes = fs::read(self.path(&name)).ok()?;
        let size = bytes.len().checked_sub(size_of::<u64>())?;
        (bytes.split_off(size) == Self::seal(name, version, &bytes)).then_some(bytes)
    }

    /// A full disk only makes the next start slow.
    pub fn write(&self, name: impl Hash, version: impl Hash, content: &[u8]) {
        if self.is_none() {
            return;
        }
        self.pruned.call_once(|| self.prune());
        let _ = files::temporary_file_in(&self.folder).and_then(|mut file| {
            file.write_all(content)?;
            file.write_all(&Self::seal(&name, version, content))?;
            file.persist(self.path(name)).map_err(io::Error::from)
        });
    }

    pub fn load<T: DeserializeOwned>(&self, name: impl Hash, version: impl Hash) -> Option<T> {
        serde_json::from_slice(&self.read(name, version)?).ok()
    }

    pub fn store(&self, name: impl Hash, version: impl Hash, value: &impl Serialize) {
        if let Ok(json) = serde_json::to_vec(value) {
            self.write(name, version, &json);
        }
    }

    fn prune(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let written = entry.metadata().and_then(|file| file.modified());
            if written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LIFETIME)) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// `None` if another user could change the folder, or put another in its place.
fn make_private(folder: &Path, user: u32) -> Option<PathBuf> {
    // Files in a user namespace belong to "nobody" if they are root's outside.
    let root = fs::metadata("/").ok()?.uid();
    let is_safe = |path: &Path| {
        path.metadata().is_ok_and(|folder| {
            // Many systems give each user a group of their own, and let it write.
            let is_shared = folder.gid() != rustix::process::getegid().as_raw();
            let writers = libc::S_IWOTH | if is_shared { libc::S_IWGRP } else { 0 };
            let is_open = folder.mode() & writers != 0 && folder.mode() & libc::S_ISVTX == 0;
            [user, root].contains(&folder.uid()) && !is_open
        })
    };
    // Under sudo, nothing may be made in the home of the user who called it.
    folder
        .ancestors()
        .find(|path| path.exists())
        .filter(|path| is_safe(path))?;
    DirBuilder::new()
        .recursive(true)
        .mode(libc::S_IRWXU)
        .create(folder)
        .ok()?;
    let folder = folder.canonicalize().ok()?;
    let own = folder.metadata().ok()?;
    let is_private = own.uid() == user && own.mode() & (libc::S_IRWXG | libc::S_IRWXO) == 0;
    (is_private && folder.ancestors().all(is_safe)).then_some(folder)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn a_folder_that_others_could_change_is_not_used() {
        let user = rustix::process::geteuid().as_raw();
        let base = tempfile::tempdir_in("/tmp").unwrap();
        let (parent, folder) = (base.path(), &base.path().join("run"));
        let is_used_with = |path, mode| {
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
            make_private(folder, user).is_some()
        };
        assert!(is_used_with(parent, 0o755));
        assert!(!is_used_with(parent, 0o777));
        assert!(is_used_with(parent, 0o1777));
        assert!(make_private(folder, user + 1).is_none());
        assert!(!is_used_with(folder, 0o755));
    }
}
