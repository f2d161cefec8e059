//! Finds all that a file may load as it starts.

use crate::Problem;
use anyhow::{Context, Result, ensure};
use hauberk_sign::files::{self, shown};
use hauberk_sign::libraries::Search;
use hauberk_sign::root::Root;
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

const PRELOADS: &str = "/etc/ld.so.preload";
/// Beside a library, the loader takes the build for the best of these that the processor has.
const LEVELS: [&str; 3] = ["x86-64-v2", "x86-64-v3", "x86-64-v4"];

pub struct Loader {
    root: Root,
    /// Without links.
    top: PathBuf,
    search: Search,
    preloads: Vec<PathBuf>,
    /// The libraries that were said to be missing.
    missed: HashSet<String>,
}

impl Loader {
    pub fn new(folder: Option<&Path>) -> Result<Self> {
        let top = folder.unwrap_or(Path::new("/"));
        let root = folder.map_or(Root::HOST, Root::at);
        let list = root
            .locate(Path::new(PRELOADS))
            .ok()
            .and_then(|it| files::read(&it).ok());
        let list = String::from_utf8_lossy(&list.unwrap_or_default().0).into_owned();
        let lines = list.lines().filter_map(|line| line.split('#').next());
        let names = lines
            .flat_map(|line| line.split([' ', '\t', ':']))
            .filter(|it| !it.is_empty());
        Ok(Self {
            top: (top.canonicalize()).with_context(|| format!("--root {}", shown(top)))?,
            search: Search::new(root.clone()),
            preloads: names.map(PathBuf::from).collect(),
            root,
            missed: HashSet::new(),
        })
    }

    /// Adds what the file at `path` loads to `libraries`.
    pub fn follow(
        &mut self,
        path: &Path,
        is_native: bool,
        libraries: &mut VecDeque<PathBuf>,
    ) -> Vec<Problem> {
        let mut find = || {
            ensure!(
                is_native,
                "{}: libraries are found only for x86-64; name their folder",
                shown(path)
            );
            let real = path.canonicalize()?;
            let inside = (real.strip_prefix(&self.top).ok())
                .with_context(|| format!("{} lies outside --root", shown(path)))?;
            let starts = [&[Path::new("/").join(inside)], &self.preloads[..]].concat();
            let (modules, obstacles) = self.search.walk(&starts)?;
            for module in &modules[1..] {
                libraries.push_back(self.root.locate(&module.path)?);
                let folder = module.path.with_file_name("glibc-hwcaps");
                let builds =
                    LEVELS.map(|level| self.root.locate(&folder.join(level).join(&module.name)));
                libraries.extend(builds.into_iter().flatten().filter(|build| build.exists()));
            }
            let missing = obstacles.into_iter().filter(|it| it.is_missing);
            anyhow::Ok(Vec::from_iter(missing.map(|it| it.error)))
        };
        let causes = find().unwrap_or_else(|cause| vec![cause]).into_iter();
        let problems = causes.map(|cause| Problem::new("--libraries", cause));
        problems
            .filter(|it| self.missed.insert(it.cause.clone()))
            .collect()
    }
}
