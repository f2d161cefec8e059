//! The files that the loader will map for a program, remembered while none of them changes.

use crate::cache::{Cache, Stamp};
use crate::process;
use anyhow::{Context, Result};
use hauberk_host::loader::{self, Module};
use std::path::{Path, PathBuf};

const SEARCH_PATH: &str = "LD_LIBRARY_PATH";

/// The program itself, then its loader if it has one, then its libraries.
///
/// `hauberk sign --libraries` puts them all in one folder, where a search path such as
/// `$ORIGIN/../lib` finds none. So if an installed program misses one, that folder is searched too.
/// The caller must have only one thread.
pub fn by(cache: &Cache, program: &Path, is_installed: bool) -> Result<Vec<Module>> {
    let (modules, is_whole) = search(cache, program)?;
    if is_whole || !is_installed {
        return Ok(modules);
    }
    let given = std::env::var_os(SEARCH_PATH).filter(|list| !list.is_empty());
    let folders = (given.iter().flat_map(std::env::split_paths))
        .chain(program.canonicalize()?.parent().map(Path::to_owned));
    let folders = std::env::join_paths(folders)
        .context("the libraries cannot be found in a folder whose path holds a colon; rename it")?;
    process::set_variable(SEARCH_PATH, &folders);
    Ok(search(cache, program)?.0)
}

/// Also tells whether every library was found.
fn search(cache: &Cache, program: &Path) -> Result<(Vec<Module>, bool)> {
    let search_path = std::env::var_os(SEARCH_PATH).unwrap_or_default();
    let stamp = |path: &Path| path.metadata().ok().as_ref().map(Stamp::of);
    // A new library can come before one that was found.
    let places = std::env::split_paths(&search_path).chain([PathBuf::from("/etc/ld.so.cache")]);
    let version: Vec<_> = places.map(|place| stamp(&place)).collect();
    let name = ("needed", program, program.canonicalize().ok(), &search_path);
    let stamps = |modules: &[Module]| Vec::from_iter(modules.iter().map(|m| stamp(&m.path)));

    let known = cache.load::<(Vec<Module>, Vec<Option<Stamp>>)>(&name, &version);
    if let Some((modules, _)) = known.filter(|(modules, then)| stamps(modules) == *then) {
        return Ok((modules, true));
    }
    let (modules, is_whole) = loader::loadable(program)?;
    if is_whole {
        cache.store(&name, &version, &(&modules, stamps(&modules)));
    }
    Ok((modules, is_whole))
}
