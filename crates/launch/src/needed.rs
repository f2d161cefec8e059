//! The files that the loader will map for a program, remembered while none of them changes.

use crate::cache::{Cache, Stamp};
use crate::process;
use anyhow::{Context, Result};
use hauberk_host::loader::{Module, SEARCH_PATH, Search};
use hauberk_host::root::Root;
use std::path::{Path, PathBuf};

/// The program itself, then its loader if it has one, then its libraries.
///
/// `hauberk sign --libraries` puts them all in one folder, where a search path such as
/// `$ORIGIN/../lib` finds none. So if an installed program misses one, that folder is searched too.
/// The caller must have only one thread.
pub fn by(cache: &Cache, program: &Path, is_installed: bool) -> Result<Vec<Module>> {
    hauberk_elf::rewritable::check_file(program)?;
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
    let name = ("needed", program, program.canonicalize().ok(), search_path);
    let known = cache.load::<(Vec<Module>, Vec<(PathBuf, Option<Stamp>)>)>(&name, ());
    let known = known.filter(|(_, then)| then.iter().all(|(path, old)| Stamp::at(path) == *old));
    if let Some((modules, _)) = known {
        return Ok((modules, true));
    }
    // The loader itself will tell what is missing.
    let mut search = Search::new(Root::HOST);
    let (modules, obstacles) = search.walk(&[program.to_owned()])?;
    if obstacles.is_empty() {
        // A new library can come before one that was found.
        let mut places = search.consulted();
        places.extend(modules.iter().map(|module| module.path.clone()));
        let stamps = Vec::from_iter(places.iter().map(|place| (place, Stamp::at(place))));
        cache.store(&name, (), &(&modules, stamps));
    }
    Ok((modules, obstacles.is_empty()))
}
