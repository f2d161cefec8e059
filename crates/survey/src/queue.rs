//! Hands out the files of a plan in order, audited a batch at a time on all cores.

use crate::hash::Hasher;
use crate::libraries::Loader;
use crate::load::{self, Loaded, Source};
use crate::shares::{FileId, Shares};
use crate::{Entry, Plan, Problem, walk};
use anyhow::{Result, anyhow};
use hauberk_audit::{CheckId, Options};
use hauberk_host::files::shown;
use rayon::prelude::*;
use std::collections::{HashSet, VecDeque};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// A batch holds no more than this beside its last file.
const BATCH_BYTES: u64 = 64 << 20;
const BATCH_FILES: usize = 1024;

type Found = Result<(PathBuf, Metadata), Problem>;

#[derive(Default)]
pub struct Queue {
    options: Options,
    hasher: Hasher,
    /// What the user named, and after it the libraries.
    named: VecDeque<PathBuf>,
    libraries: VecDeque<PathBuf>,
    folder: Option<Folder>,
    seen: HashSet<FileId>,
    /// Those of them that held code.
    audited: HashSet<FileId>,
    /// If the libraries are to be audited.
    loader: Option<Loader>,
    shares: Shares,
    /// What `--together` has to report.
    first: Vec<Entry>,
}

struct Folder {
    path: PathBuf,
    files: Box<dyn Iterator<Item = Found>>,
    has_entries: bool,
}

impl Queue {
    pub fn new(plan: &Plan, options: Options) -> Result<Self> {
        let is_needed = plan.libraries || plan.together;
        let mut loader = (is_needed.then(|| Loader::new(plan.root.as_deref()))).transpose()?;
        let mut queue = Self {
            options,
            hasher: plan.hasher(),
            named: plan.paths.clone().into(),
            ..Self::default()
        };
        let is_joined = plan.together && options.checks.contains(CheckId::Pointers);
        if let Some(loader) = loader.as_mut().filter(|_| is_joined) {
            queue.first = queue.shares.take_together(&plan.paths, loader);
        }
        queue.loader = loader.filter(|_| plan.libraries);
        Ok(queue)
    }

    pub fn next_batch(&mut self) -> Option<Vec<Entry>> {
        if !self.first.is_empty() {
            return Some(std::mem::take(&mut self.first));
        }
        let (sources, is_end_of_folder) = self.gather()?;
        let (options, hasher) = (self.options, self.hasher);
        let load =
            |source: Result<Source, _>| source.map(|it| (load::audit(&it, options, hasher), it));
        let mut entries = Vec::new();
        for file in Vec::from_par_iter(sources.into_par_iter().map(load)) {
            match file {
                Ok((loaded, source)) => entries.extend(self.complete(&source, loaded)),
                Err(problem) => entries.push(Err(problem)),
            }
        }
        if let Some(folder) = &mut self.folder {
            folder.has_entries |= !entries.is_empty();
        }
        // A mistyped folder must not pass for one that meets every requirement.
        let empty = (self.folder.take_if(|_| is_end_of_folder)).filter(|it| !it.has_entries);
        let cause = || anyhow!("holds no program, library or object; links are not followed");
        entries.extend(empty.map(|folder| Err(Problem::new(shown(&folder.path), cause()))));
        Some(entries)
    }

    /// Queues a file's libraries, and gives its report the share of weaker checks.
    fn complete(&mut self, source: &Source, mut loaded: Loaded) -> Vec<Entry> {
        (self.audited).extend((!loaded.entries.is_empty()).then_some(source.id));
        let mut share = self.shares.known(source.id, source.is_library);
        if let (Some(loader), Some((path, machine))) = (&mut self.loader, loaded.dynamic) {
            let (found, problems) = loader.follow(&path, machine);
            if share.is_none() && self.options.checks.contains(CheckId::Pointers) {
                share = self.shares.with_libraries(&path, &found.loaded);
            }
            // A library's own libraries were found with its user, whose loader and search path count.
            if !source.is_library {
                self.libraries.extend(found.loaded);
                self.libraries.extend(found.builds);
                loaded.entries.extend(problems.into_iter().map(Err));
            }
        }
        if let (Some(Ok(subject)), Some(share)) =
            (loaded.entries.first_mut(), share.or(loaded.share))
        {
            subject.report.add_share(&share);
        }
        loaded.entries
    }

    /// A batch is from one folder, or from none. The flag says that it is the folder's last.
    fn gather(&mut self) -> Option<(Vec<Result<Source, Problem>>, bool)> {
        let (mut sources, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES && sources.len() < BATCH_FILES {
            let (mut is_named, mut is_library) = (false, false);
            let found = if let Some(folder) = &mut self.folder {
                match folder.files.next() {
                    Some(found) => found,
                    None => return Some((sources, true)),
                }
            } else if self.named.front().is_some_and(|path| path.is_dir()) {
                if !sources.is_empty() {
                    break;
                }
                self.folder = self.named.pop_front().map(Folder::new);
                continue;
            } else if let Some(path) = self.named.pop_front() {
                is_named = true;
                look_up(path)
            } else if let Some(path) = self.libraries.pop_front() {
                is_library = true;
                look_up(path)
            } else {
                return (!sources.is_empty()).then_some((sources, false));
            };
            match found {
                Err(problem) => sources.push(Err(problem)),
                Ok((path, about)) if self.seen.insert((about.dev(), about.ino())) || is_named => {
                    bytes += about.len();
                    sources.push(Ok(Source {
                        path,
                        is_named,
                        is_library,
                        id: (about.dev(), about.ino()),
                    }));
                }
                Ok((_, about)) => {
                    let was_audited = self.audited.contains(&(about.dev(), about.ino()));
                    (self.folder.iter_mut()).for_each(|it| it.has_entries |= was_audited);
                }
            }
        }
        Some((sources, false))
    }
}

fn look_up(path: PathBuf) -> Found {
    match path.metadata() {
        Ok(about) => Ok((path, about)),
        Err(cause) => Err(Problem::new(shown(&path), cause)),
    }
}

impl Folder {
    fn new(path: PathBuf) -> Self {
        Self {
            files: Box::new(walk::files(&path)),
            path,
            has_entries: false,
        }
    }
}
