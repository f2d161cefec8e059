//! Finds the modules that share a process with a file, since they decide which of its types are open.

use crate::libraries::Loader;
use crate::{Entry, Problem, Subject, load, walk};
use anyhow::Result;
use hauberk_audit::{Check, Kind, Module, Report, Setting, Share};
use hauberk_host::files::shown;
use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// What `--together` calls its process.
const TOGETHER: &str = "the files together";

/// A device and an inode.
pub type FileId = (u64, u64);

#[derive(Default)]
pub struct Shares {
    /// Of each file that `--together` has taken.
    together: HashMap<FileId, Share>,
    /// Of each hardened library so far, under the user that leaves it weakest.
    libraries: HashMap<FileId, Share>,
    /// The files that are known to have no code with `pointers`.
    unprotected: HashSet<FileId>,
}

pub fn module(path: &Path, bytes: &[u8]) -> Result<Module> {
    let file_name = path.file_name().unwrap_or_default();
    Module::read(shown(file_name.as_ref()), file_name.as_bytes(), bytes)
}

/// The share of a file of whose process nothing is known.
pub fn alone(path: &Path, bytes: &[u8]) -> Result<Share> {
    let (mut each, _) = Share::of(&[module(path, bytes)?], &Setting::Alone);
    Ok(each.remove(0))
}

fn id_of(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|it| (it.dev(), it.ino()))
}

/// Each linked file once. What cannot be read is left for its own audit to report.
fn read_all(paths: &[PathBuf], seen: &mut HashSet<FileId>) -> Vec<(PathBuf, FileId, Module)> {
    let read = |path: &PathBuf| {
        let id = id_of(path).filter(|&id| seen.insert(id))?;
        let module = module(path, &load::read_elf(path)?).ok()?;
        (module.kind != Kind::Object).then(|| (path.clone(), id, module))
    };
    paths.iter().filter_map(read).collect()
}

impl Shares {
    /// Takes the linked files at and under `paths`, with their libraries, as one process. Gives the
    /// report on that, after any library that is missing.
    pub fn take_together(&mut self, paths: &[PathBuf], loader: &mut Loader) -> Vec<Entry> {
        let within = |path: &PathBuf| match path.is_dir() {
            true => Vec::from_iter(walk::files(path).flatten().map(|(path, _)| path)),
            false => vec![path.clone()],
        };
        let mut seen = HashSet::new();
        let mut files = read_all(&Vec::from_iter(paths.iter().flat_map(within)), &mut seen);
        for (path, _, module) in files.iter().filter(|(_, _, it)| !it.is_program()) {
            loader.prefer(path, module.aliases());
        }
        let (mut entries, mut libraries) = (Vec::new(), Vec::new());
        for (path, _, module) in &files {
            let (found, problems) = loader.follow(path, Some(module.machine));
            libraries.extend(found.loaded);
            entries.extend(problems.into_iter().map(Err::<_, Problem>));
        }
        files.extend(read_all(&libraries, &mut seen));

        let (ids, modules): (Vec<_>, Vec<_>) = files.into_iter().map(|it| (it.1, it.2)).unzip();
        let (each, all) = Share::of(&modules, &Setting::Process(TOGETHER.into()));
        self.together = ids.into_iter().zip(each).collect();
        if modules.iter().any(Module::is_protected) {
            let report = Report::new(Kind::Process, [Check::of_share(&all)]);
            let (name, path) = (String::from(TOGETHER), paths[0].clone());
            entries.push(Ok(Subject::of_system(name.clone(), name, path, report)));
        }
        entries
    }

    /// The share that a file has from `--together`, or else from its users. Those count only if it
    /// `is_library`, and so was not named.
    pub fn known(&self, id: FileId, is_library: bool) -> Option<Share> {
        let as_library = self.libraries.get(&id).filter(|_| is_library);
        self.together.get(&id).or(as_library).cloned()
    }

    /// The share of a file with all that it loads. Those of the libraries are kept for their turn.
    pub fn with_libraries(&mut self, path: &Path, libraries: &[PathBuf]) -> Option<Share> {
        let paths = [&[path.into()], libraries].concat();
        let is_unprotected =
            |path: &PathBuf| id_of(path).is_some_and(|id| self.unprotected.contains(&id));
        let unknown = Vec::from_iter(paths.iter().filter(|it| !is_unprotected(it)).cloned());
        let unknown = read_all(&unknown, &mut HashSet::new());
        let plain = unknown.iter().filter(|(_, _, it)| !it.is_protected());
        self.unprotected.extend(plain.map(|(_, id, _)| id));
        if !unknown.iter().any(|(_, _, it)| it.is_protected()) {
            return None;
        }

        let files = read_all(&paths, &mut HashSet::new()).into_iter();
        let (ids, mut modules): (Vec<_>, Vec<_>) = files.map(|it| (it.1, it.2)).unzip();
        modules.iter_mut().for_each(|it| it.is_initial = true);
        let mut shares = (ids.into_iter()).zip(Share::of(&modules, &Setting::WithLibraries).0);
        let (_, own) = shares.next().filter(|(id, _)| id_of(path) == Some(*id))?;
        for (id, share) in shares {
            let known = self.libraries.get(&id);
            if known.is_none_or(|known| known.weaker() < share.weaker()) {
                self.libraries.insert(id, share);
            }
        }
        Some(own)
    }
}
