//! Digests and copies of folders.

use crate::cache::Key;
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The files, folders and links under a root, in a fixed order.
pub struct Tree {
    root: PathBuf,
    entries: Vec<DirEntry>,
}

impl Tree {
    pub fn list(root: &Path, leave_out: impl Fn(&Path) -> bool) -> Result<Self> {
        let walk = WalkDir::new(root).min_depth(1).sort_by_file_name();
        let entries = walk
            .into_iter()
            .filter_entry(|entry| !leave_out(entry.path()));
        Ok(Self {
            root: root.to_owned(),
            entries: entries.collect::<Result<_, _>>()?,
        })
    }

    /// The files and links, each with its name below the root.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let files = self.entries.iter().filter(|it| !it.file_type().is_dir());
        files.filter_map(|it| Some((it.path(), it.path().strip_prefix(&self.root).ok()?)))
    }

    /// Covers names, modes and contents, but neither times nor where the root is.
    pub fn digest(&self) -> Result<Key> {
        self.entries.iter().try_fold(Key::default(), |key, entry| {
            let path = entry.path();
            let contents = match entry.file_type() {
                kind if kind.is_symlink() => fs::read_link(path)?.as_os_str().as_bytes().to_vec(),
                kind if kind.is_file() => {
                    fs::read(path).with_context(|| format!("cannot read {}", path.display()))?
                }
                _ => Vec::new(),
            };
            let name = path.strip_prefix(&self.root)?.as_os_str().as_bytes();
            let mode = entry.metadata()?.permissions().mode();
            Ok(key.with(name).with(mode.to_le_bytes()).with(contents))
        })
    }

    /// Keeps the files' times, by which make decides what to generate again.
    pub fn copy_to(&self, destination: &Path) -> Result<()> {
        fs::create_dir_all(destination)?;
        for entry in &self.entries {
            let target = destination.join(entry.path().strip_prefix(&self.root)?);
            copy(entry, &target)
                .with_context(|| format!("cannot copy {}", entry.path().display()))?;
        }
        Ok(())
    }
}

fn copy(entry: &DirEntry, target: &Path) -> std::io::Result<()> {
    match entry.file_type() {
        kind if kind.is_dir() => fs::create_dir_all(target),
        kind if kind.is_symlink() => symlink(fs::read_link(entry.path())?, target),
        kind if kind.is_file() => {
            fs::copy(entry.path(), target)?;
            File::open(target)?.set_modified(entry.metadata()?.modified()?)
        }
        _ => Ok(()),
    }
}
