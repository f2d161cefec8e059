//! Signs files on the fly, from their cached, prepared form.

use crate::cache::Cache;
use crate::scan::{self, Found};
use crate::{Options, needed};
use anyhow::{Context, Result, ensure};
use hauberk_host::files::{self, shown};
use hauberk_host::loader::{self, Module};
use hauberk_host::root::Root;
use hauberk_sign::{Prepared, Site};
use hauberk_signature::Key;
use std::collections::{BTreeSet, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// Each signed file is copied at every start, so a larger one must be asked for.
const LARGEST_UNASKED: u64 = 1536 << 10;

pub struct SignedCopy {
    /// The file that it stands for, with no links in the path.
    pub path: PathBuf,
    /// `None` if that file is signed itself.
    pub(crate) bytes: Option<Vec<u8>>,
    pub sites: Vec<Site>,
    /// The program loads it at its start.
    pub(crate) is_needed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Reason {
    Needed,
    Included,
    System,
}

pub fn sign(
    cache: &Cache,
    needed: &[Module],
    key: &Key,
    signing: &hauberk_sign::Options,
    options: &Options,
) -> Result<Vec<SignedCopy>> {
    let files = choose(cache, needed, options)?;
    let passed = files.iter().flat_map(|(file, _)| &file.facts.passes);
    let passed: BTreeSet<u32> = passed.copied().collect();
    let mut copies = Vec::new();
    for (file, reason) in files {
        let is_wanted =
            reason != Reason::System || file.facts.is_libc || file.stamp.size <= LARGEST_UNASKED;
        if !(file.facts.has_sites && is_wanted) {
            continue;
        }
        let mut signing = signing.clone();
        if file.facts.is_libc {
            signing.listed.extend(&passed);
        }
        match prepare(cache, &file, &signing).and_then(|prepared| prepared.sign(key)) {
            Ok(signed) => copies.push(SignedCopy {
                path: file.path,
                bytes: Some(signed.bytes),
                sites: signed.sites,
                is_needed: reason == Reason::Needed,
            }),
            // The program may never use it. If it does, the report names it.
            Err(_) if reason == Reason::System => {}
            Err(error) => return Err(error.context(format!("cannot sign {}", shown(&file.path)))),
        }
    }
    Ok(copies)
}

fn choose(cache: &Cache, needed: &[Module], options: &Options) -> Result<Vec<(Found, Reason)>> {
    let mut files = Vec::new();
    for module in needed {
        files.push((scan::file(cache, &module.path)?, Reason::Needed));
    }
    for root in options.include.iter().chain(&preloaded()) {
        for path in scan::included(root)? {
            for module in needed::by(cache, &path, false)? {
                files.push((scan::file(cache, &module.path)?, Reason::Included));
            }
        }
    }
    if !options.only_needed {
        let system = scan::system(cache).into_iter();
        files.extend(system.map(|file| (file, Reason::System)));
    }
    let mut seen = HashSet::new();
    files.retain(|(file, _)| seen.insert(file.path.clone()));
    Ok(files)
}

/// Those that are named by a path. The others are the system's.
fn preloaded() -> Vec<PathBuf> {
    let list = std::env::var_os(loader::PRELOAD).unwrap_or_default();
    let mut paths = loader::preloads(&Root::HOST, list.as_bytes());
    paths.retain(|path| path.components().count() > 1 && loader::is_native(path));
    paths
}

/// A refusal is remembered too, or each start would repeat the analysis.
pub fn prepare(cache: &Cache, file: &Found, options: &hauberk_sign::Options) -> Result<Prepared> {
    let [name, refusal] = ["prepared", "refused"].map(|kind| (kind, &file.path, options));
    let stored = cache.read(name, file.stamp);
    if let Some(prepared) = stored.and_then(|bytes| Prepared::from_stored(bytes).ok()) {
        return Ok(prepared);
    }
    let cause = cache.load::<String>(refusal, file.stamp);
    ensure!(cause.is_none(), cause.unwrap_or_default());
    let (bytes, _) = files::read(&file.path).context("cannot read it")?;
    let prepared = hauberk_sign::prepare(&bytes, options)
        .inspect_err(|error| cache.store(refusal, file.stamp, &format!("{error:#}")))?;
    cache.write(name, file.stamp, &prepared.to_stored()?);
    Ok(prepared)
}
