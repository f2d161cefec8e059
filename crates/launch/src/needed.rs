//! The files that the loader will map for a program, remembered while none of them changes.

use crate::cache::{Cache, Stamp};
use anyhow::Result;
use hauberk_sign::libraries::{self, Module};
use std::path::{Path, PathBuf};

/// The program itself, then its loader if it has one, then its libraries.
pub fn by(cache: &Cache, program: &Path) -> Result<Vec<Module>> {
    let search_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let stamp = |path: &Path| path.metadata().ok().as_ref().map(Stamp::of);
    // A new library can come before one that was found.
    let places = std::env::split_paths(&search_path).chain([PathBuf::from("/etc/ld.so.cache")]);
    let version: Vec<_> = places.map(|place| stamp(&place)).collect();
    let name = ("needed", program, program.canonicalize().ok(), &search_path);
    let stamps = |modules: &[Module]| Vec::from_iter(modules.iter().map(|m| stamp(&m.path)));

    let known = cache.load::<(Vec<Module>, Vec<Option<Stamp>>)>(&name, &version);
    if let Some((modules, _)) = known.filter(|(modules, then)| stamps(modules) == *then) {
        return Ok(modules);
    }
    let (modules, is_whole) = libraries::loadable(program)?;
    if is_whole {
        cache.store(&name, &version, &(&modules, stamps(&modules)));
    }
    Ok(modules)
}
