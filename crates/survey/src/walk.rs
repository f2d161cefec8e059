//! Finds the regular files in a folder. It follows no link, and opens nothing.

use crate::Problem;
use anyhow::anyhow;
use hauberk_host::files::shown;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// From `linux/magic.h`: proc, sysfs, debugfs, tracefs, securityfs, and both kinds of cgroup.
/// To read their files may block, or have effects.
const PSEUDO_FILE_SYSTEMS: [i64; 7] = [
    0x9fa0,
    0x6265_6572,
    0x6462_6720,
    0x7472_6163,
    0x7363_6673,
    0x0027_e0eb,
    0x6367_7270,
];

pub fn files(folder: &Path) -> impl Iterator<Item = Result<(PathBuf, Metadata), Problem>> + use<> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| !is_pseudo(entry));
    entries
        .filter(|entry| entry.as_ref().map_or(true, |it| it.file_type().is_file()))
        .map(|entry| entry.and_then(|it| Ok((it.path().into(), it.metadata()?))))
        .map(|file| file.map_err(describe))
}

fn is_pseudo(entry: &DirEntry) -> bool {
    entry.file_type().is_dir()
        && rustix::fs::statfs(entry.path()).is_ok_and(|it| PSEUDO_FILE_SYSTEMS.contains(&it.f_type))
}

fn describe(error: walkdir::Error) -> Problem {
    let name = error.path().map(shown).unwrap_or_default();
    match error.into_io_error() {
        Some(cause) => Problem::new(name, cause),
        None => Problem::new(name, anyhow!("the folder holds itself")),
    }
}
