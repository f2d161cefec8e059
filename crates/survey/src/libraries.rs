//! Finds all that a file may load as it starts.

use crate::Problem;
use anyhow::{Context, Result};
use hauberk_elf::Machine;
use hauberk_host::files::shown;
use hauberk_host::loader::{self, Search};
use hauberk_host::root::Root;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub struct Loader {
    root: Root,
    /// Without links.
    top: PathBuf,
    searches: [(Machine, Search); Machine::ALL.len()],
    preloads: Vec<PathBuf>,
    /// The libraries that were said to be missing.
    missed: HashSet<String>,
}

/// What a file may load.
#[derive(Default)]
pub struct Found {
    /// Its loader and its libraries.
    pub loaded: Vec<PathBuf>,
    /// The builds of those for particular processors.
    pub builds: Vec<PathBuf>,
}

impl Loader {
    pub fn new(folder: Option<&Path>) -> Result<Self> {
        let top = folder.unwrap_or(Path::new("/"));
        let root = folder.map_or(Root::HOST, Root::at);
        Ok(Self {
            top: (top.canonicalize()).with_context(|| format!("--root {}", shown(top)))?,
            searches: Machine::ALL.map(|it| (it, Search::of(it, root.clone()))),
            preloads: loader::preloads(&root, b""),
            root,
            missed: HashSet::new(),
        })
    }

    /// From now on, a library with one of these names is the file at `path`.
    pub fn prefer<'a>(&mut self, path: &Path, names: impl Iterator<Item = &'a [u8]>) {
        if let Ok(inside) = self.inside(path) {
            let entry = |name| (OsStr::from_bytes(name).into(), inside.clone());
            let entries = Vec::from_iter(names.map(entry));
            for (_, search) in &mut self.searches {
                search.preferred.extend(entries.clone());
            }
        }
    }

    /// What a process in the root calls this file.
    fn inside(&self, path: &Path) -> Result<PathBuf> {
        let real = path.canonicalize()?;
        let inside = (real.strip_prefix(&self.top).ok())
            .with_context(|| format!("{} lies outside --root", shown(path)))?;
        Ok(Path::new("/").join(inside))
    }

    /// What the file at `path` loads. Each problem is told only once.
    pub fn follow(&mut self, path: &Path, machine: Option<Machine>) -> (Found, Vec<Problem>) {
        let mut found = Found::default();
        let mut find = || {
            let own = self
                .searches
                .iter()
                .position(|it| Some(it.0) == machine)
                .with_context(|| {
                    format!(
                        "{}: libraries are found only for {}; name their folder",
                        shown(path),
                        Machine::names()
                    )
                })?;
            let starts = [&[self.inside(path)?], &self.preloads[..]].concat();
            let (modules, obstacles) = self.searches[own].1.walk(&starts)?;
            for module in &modules[1..] {
                let list = match module.is_alternative {
                    true => &mut found.builds,
                    false => &mut found.loaded,
                };
                list.push(self.root.locate(&module.path)?);
            }
            let missing = obstacles.into_iter().filter(|it| it.is_missing);
            anyhow::Ok(Vec::from_iter(missing.map(|it| it.error)))
        };
        let causes = find().unwrap_or_else(|cause| vec![cause]).into_iter();
        let problems = causes.map(|cause| Problem::new("--libraries", cause));
        let problems = problems.filter(|it| self.missed.insert(it.cause.clone()));
        (found, problems.collect())
    }
}
