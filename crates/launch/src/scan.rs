//! Finds the files that hold sites, or that pass numbers to libc's `syscall`.

use crate::cache::{Cache, Stamp};
use anyhow::{Context, Result};
use hauberk_elf::rewritable;
use hauberk_host::files::shown;
use hauberk_host::loader::{self, is_native};
use hauberk_host::root::Root;
use hauberk_sign::Facts;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The system's folders beside the loader's own, each with how many levels below it are searched too.
const SYSTEM: [(&str, usize); 8] = [
    ("/bin", 0),
    ("/sbin", 0),
    ("/usr/bin", 0),
    ("/usr/sbin", 0),
    ("/usr/libexec", 1),
    ("/usr/local/bin", 0),
    ("/usr/local/sbin", 0),
    ("/usr/local/lib", 0),
];

/// Larger system files would make the first start take minutes.
const LARGEST_SCANNED: u64 = 16 << 20;

fn facts_of(path: &Path) -> Result<Facts> {
    Facts::of(&hauberk_host::files::read(path)?.0)
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Found {
    /// With no links in it.
    pub path: PathBuf,
    pub stamp: Stamp,
    pub facts: Facts,
}

/// Fails for a file that cannot be analysed.
pub fn file(cache: &Cache, path: &Path) -> Result<Found> {
    let examine = || -> Result<Found> {
        let path = path.canonicalize()?;
        let metadata = path.metadata()?;
        let (name, stamp) = (("facts", &path), Stamp::of(&metadata));
        let facts = match cache.load(name, stamp) {
            Some(facts) => facts,
            None => facts_of(&path).inspect(|facts| cache.store(name, stamp, facts))?,
        };
        Ok(Found { path, stamp, facts })
    };
    examine().with_context(|| format!("cannot sign {}", shown(path)))
}

/// A file that the user names, or the programs and libraries in and below a folder.
pub fn included(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    files_below(path, is_native)
}

/// A warning for each file that [`included`] passes over because it is for arm64.
pub fn passed_over(roots: &[PathBuf]) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for folder in roots.iter().filter(|it| it.is_dir()) {
        files.extend(files_below(folder, rewritable::is_arm64)?);
    }
    let warn = |file: &PathBuf| format!("{} {}", shown(file), rewritable::IS_ARM64);
    Ok(files.iter().map(warn).collect())
}

fn files_below(path: &Path, is_wanted: fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let entries = entries.collect::<Result<Vec<_>, _>>();
    let entries = entries.with_context(|| format!("cannot list {}", shown(path)))?;
    let paths = entries.into_iter().map(DirEntry::into_path);
    Ok(paths.filter(|path| is_wanted(path)).collect())
}

#[derive(Default, Serialize, Deserialize)]
struct Listing {
    files: Vec<Found>,
    folders: Vec<PathBuf>,
}

/// The system's files that matter. Those that cannot be read or analysed are left out.
pub fn system(cache: &Cache) -> Vec<Found> {
    let real = |path: &Path, depth| Some((path.canonicalize().ok()?, depth));
    let libraries = loader::LAST_FOLDERS.map(|folder| (folder, 0));
    let tops = libraries.into_iter().chain(SYSTEM);
    let mut pending = Vec::from_iter(tops.filter_map(|(top, depth)| real(top.as_ref(), depth)));
    let (mut seen, mut files) = (HashSet::new(), Vec::new());
    while let Some((folder, depth)) = pending.pop() {
        if seen.insert(folder.clone()) {
            let listing = listing(cache, &folder).unwrap_or_default();
            files.extend(listing.files);
            if !listing.folders.is_empty() {
                let builds = loader::build_folders(&Root::HOST, &folder).into_iter();
                pending.extend(builds.filter_map(|it| real(&folder.join(it), 0)));
            }
            if let Some(depth) = depth.checked_sub(1) {
                pending.extend(listing.folders.into_iter().map(|below| (below, depth)));
            }
        }
    }
    files
}

/// A package manager replaces a file by renaming, which changes the folder's stamp. So a quick start
/// looks only at that, and at the few files that matter.
fn listing(cache: &Cache, folder: &Path) -> Option<Listing> {
    let (name, stamp) = (("listing", folder), Stamp::at(folder)?);
    let is_same = |file: &Found| Stamp::at(&file.path) == Some(file.stamp);
    let current = || {
        let listing = cache.load::<Listing>(name, stamp)?;
        listing.files.iter().all(is_same).then_some(listing)
    };
    current().or_else(|| {
        // Commands that start together share one scan.
        let _turn = cache.lock();
        current().or_else(|| list(cache, folder).inspect(|new| cache.store(name, stamp, new)))
    })
}

/// Reads only the files that have changed since the last time.
fn list(cache: &Cache, folder: &Path) -> Option<Listing> {
    let name = ("dull files", folder);
    let were_dull: HashSet<Stamp> = cache.load(name, ()).unwrap_or_default();
    let (mut listing, mut dull) = (Listing::default(), HashSet::new());
    for entry in fs::read_dir(folder).ok()?.flatten() {
        let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else {
            continue;
        };
        // The cache holds names as text.
        if path.to_str().is_none() {
            continue;
        }
        if metadata.is_dir() {
            listing.folders.push(path);
        } else if metadata.is_file() && metadata.len() <= LARGEST_SCANNED {
            let stamp = Stamp::of(&metadata);
            let is_worth = !were_dull.contains(&stamp) && is_native(&path);
            let facts = is_worth.then(|| facts_of(&path).ok()).flatten();
            match facts.filter(Facts::matter) {
                Some(facts) => listing.files.push(Found { path, stamp, facts }),
                None => drop(dull.insert(stamp)),
            }
        }
    }
    cache.store(name, (), &dull);
    Some(listing)
}
