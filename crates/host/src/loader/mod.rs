//! Finds a program's loader and libraries as the loader would, without running either.
//!
//! Beside a library there may be *builds* of it for particular processors, in subfolders. Which of
//! them the loader takes depends on the machine and on the environment, so all of them are found.

mod glibc;
mod musl;
mod needs;

pub use glibc::{LAST_FOLDERS, name_in_folder, preloads};
pub use needs::Needs;

use crate::files::{self, shown};
use crate::root::Root;
use anyhow::{Context, Result, anyhow, ensure};
use hauberk_elf::{Image, Machine};
use object::read::elf::FileHeader;
use object::{LittleEndian as LE, elf};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The variable with the folders that the user wants searched.
pub const SEARCH_PATH: &str = "LD_LIBRARY_PATH";
/// The variable with the libraries that the user wants loaded first.
pub const PRELOAD: &str = "LD_PRELOAD";

/// A file that the loader may map.
#[derive(Serialize, Deserialize)]
pub struct Module {
    /// Where the loader would find a copy of it, below a folder that it searches.
    pub name: PathBuf,
    pub path: PathBuf,
    pub is_loader: bool,
    /// It is a build for some processors, which the loader takes in place of an earlier module.
    pub is_alternative: bool,
    /// The `DT_RPATH` folders of the files that led to it.
    inherited: Vec<PathBuf>,
}

/// Why a folder of copies would not do.
pub struct Obstacle {
    /// A library is not found. Otherwise one is asked for by its path.
    pub is_missing: bool,
    pub error: anyhow::Error,
}

/// The loader of one root file system. It reads each file only once.
pub struct Search {
    machine: Machine,
    root: Root,
    search_path: OsString,
    system: Vec<PathBuf>,
    /// The files from which the loaders so far learn of the system's folders.
    lists: BTreeSet<PathBuf>,
    known: HashMap<PathBuf, Needs>,
    /// The subfolders for builds, of each folder that was searched.
    searched: HashMap<PathBuf, Vec<PathBuf>>,
    /// By name: the libraries that need no search, as if they were loaded already.
    pub preferred: HashMap<OsString, PathBuf>,
}

/// The `roots`, then their loader, then all libraries that they need.
pub fn closure(roots: &[PathBuf]) -> Result<Vec<Module>> {
    let (modules, obstacles) = Search::new(Root::HOST).walk(roots)?;
    (obstacles.into_iter().next()).map_or(Ok(modules), |obstacle| Err(obstacle.error))
}

/// The processor whose programs are signed and launched.
const LAUNCHED: Machine = Machine::X86_64;

/// The subfolders of a folder in which the loader of such a program may find builds.
pub fn build_folders(root: &Root, folder: &Path) -> Vec<PathBuf> {
    glibc::build_folders(LAUNCHED, root, folder)
}

/// Whether a file starts like such a program, or a library for it.
pub fn is_native(path: &Path) -> bool {
    is_for(LAUNCHED, path)
}

/// The loader passes over other files.
fn is_for(machine: Machine, path: &Path) -> bool {
    let mut head = [0; size_of::<elf::FileHeader64<LE>>()];
    files::open(path).is_ok_and(|mut file| file.read_exact(&mut head).is_ok())
        && elf::FileHeader64::<LE>::parse(&head[..]).is_ok_and(|header| {
            Machine::numbered(header.e_machine(LE)) == Some(machine)
                && [elf::ET_EXEC, elf::ET_DYN].contains(&header.e_type(LE))
        })
}

impl Search {
    /// For the programs that are signed and launched.
    pub fn new(root: Root) -> Self {
        Self::of(LAUNCHED, root)
    }

    /// `LD_LIBRARY_PATH` counts only in this machine's own root.
    pub fn of(machine: Machine, root: Root) -> Self {
        let list = std::env::var_os(SEARCH_PATH).filter(|_| root.is_host());
        Self {
            search_path: list.unwrap_or_default(),
            system: glibc::system_folders(machine, &root),
            machine,
            root,
            lists: BTreeSet::from([glibc::INDEX.into()]),
            known: HashMap::new(),
            searched: HashMap::new(),
            preferred: HashMap::new(),
        }
    }

    /// All paths are inside the root.
    pub fn walk(&mut self, starts: &[PathBuf]) -> Result<(Vec<Module>, Vec<Obstacle>)> {
        let mut obstacles = Vec::new();
        let mut modules = Vec::new();
        for start in starts {
            add(&mut modules, start)?;
        }
        let mut system = self.system.clone();
        if self.machine != LAUNCHED {
            system.push(glibc::in_cross_root(self.machine, "lib".as_ref()));
        }
        let (mut is_musl, mut from_environment) = (false, Vec::new());

        let mut next = 0;
        while let Some(module) = modules.get(next) {
            let (path, mut rpath) = (module.path.clone(), module.inherited.clone());
            let needs = self.needs(&path).with_context(|| shown(&path))?;
            if let Some(mut loader) = needs.loader.filter(|_| next == 0) {
                // A cross compiler's libraries stand in for those of the machine that is to run it.
                let cross = glibc::in_cross_root(self.machine, &loader);
                if self.machine != LAUNCHED && !self.has(&loader) && self.has(&cross) {
                    loader = cross;
                }
                let real = (self.root.canonicalize(&loader))
                    .with_context(|| format!("the loader {} is missing", shown(&loader)))?;
                let beside = files::folder_of(&real).to_owned();
                is_musl = musl::is_loader(&loader);
                if is_musl {
                    system = [musl::system_folders(&self.root, &loader), vec![beside]].concat();
                    self.lists.insert(musl::list_of(&loader));
                } else {
                    system.insert(0, beside);
                }
                add(&mut modules, &loader)?.is_loader = true;
            }
            // For `$ORIGIN`, the loader follows a link to the program, but not one to a library.
            let real = (next == 0).then(|| self.root.canonicalize(&path));
            let real = real.transpose().with_context(|| shown(&path))?;
            let origin = files::folder_of(real.as_ref().unwrap_or(&path));
            if next == 0 {
                from_environment = glibc::folders(self.machine, &self.search_path, origin);
            }
            let runpath = glibc::folders(self.machine, &needs.runpath, origin);
            let inherited = match is_musl && !runpath.is_empty() {
                true => runpath.clone(),
                false => glibc::folders(self.machine, &needs.rpath, origin),
            };
            rpath.splice(..0, inherited);
            let own = match is_musl {
                true => musl::order(&rpath, &from_environment),
                false => glibc::order(&rpath, &from_environment, &runpath),
            };
            for name in needs.libraries.iter().chain(&needs.optional) {
                let is_loader = is_musl && musl::is_part_of_loader(name);
                if is_loader || modules.iter().any(|it| it.name.file_name() == Some(name)) {
                    continue;
                }
                let by_path = name.as_bytes().contains(&b'/');
                let found = if by_path {
                    let base = Path::new(name).file_name().unwrap_or_default();
                    Vec::from_iter((self.has(name.as_ref())).then(|| (base.into(), name.into())))
                } else if let Some(preferred) = self.preferred.get(name) {
                    vec![(name.into(), preferred.clone())]
                } else {
                    self.find(name, &own, &system)
                };
                let trouble = match (by_path, found.first()) {
                    (_, None) if needs.optional.contains(name) => "",
                    (true, Some(_)) => {
                        " by its path, so a copy would not be used; link with it by name"
                    }
                    (true, None) => " by its path, and it is not there; link with it by name",
                    (false, None) if self.root.is_host() => {
                        ", which is not found; put its folder in LD_LIBRARY_PATH"
                    }
                    (false, None) => ", which is not found; install it in the root",
                    (false, Some(_)) => "",
                };
                if !trouble.is_empty() {
                    obstacles.push(Obstacle {
                        is_missing: found.is_empty(),
                        error: anyhow!("{} needs {}{trouble}", shown(&path), shown(name.as_ref())),
                    });
                }
                for (index, (name, path)) in found.into_iter().enumerate() {
                    if modules.iter().all(|module| module.name != name) {
                        modules.push(Module {
                            name,
                            path,
                            is_loader: false,
                            is_alternative: index > 0,
                            inherited: rpath.clone(),
                        });
                    }
                }
            }
            next += 1;
        }
        Ok((modules, obstacles))
    }

    /// Where `dlopen` may find a library of that name, for a caller that lies in `folder`.
    pub fn library(&mut self, name: &OsStr, folder: &Path) -> Option<PathBuf> {
        let mut own = glibc::folders(self.machine, &self.search_path, folder);
        own.push(folder.to_owned());
        let found = self.find(name, &own, &self.system.clone());
        found.into_iter().next().map(|(_, path)| path)
    }

    /// The folders and files in which a change could change what was found so far.
    pub fn consulted(&self) -> Vec<PathBuf> {
        let mut places = Vec::from_iter(self.lists.iter().cloned());
        for (folder, builds) in &self.searched {
            places.extend([folder.clone(), folder.join(glibc::BUILDS)]);
            places.extend(builds.iter().map(|below| folder.join(below)));
        }
        places
    }

    /// The name and path of a library, and then those of its builds. The loader tries its `own`
    /// folders in turn, but takes a build from any of the `system`'s before a plain file.
    fn find(
        &mut self,
        name: &OsStr,
        own: &[PathBuf],
        system: &[PathBuf],
    ) -> Vec<(PathBuf, PathBuf)> {
        let mut found = Vec::new();
        for group in own.chunks(1).chain([system]) {
            for folder in group {
                let builds = (self.searched.entry(folder.clone()))
                    .or_insert_with(|| glibc::build_folders(self.machine, &self.root, folder));
                let names = builds.iter().map(|below| below.join(name));
                found.extend(names.map(|name| (name.clone(), folder.join(name))));
            }
            let mut places = group.iter().map(|folder| folder.join(name));
            if let Some(plain) = places.find(|place| self.has(place)) {
                found.insert(0, (name.into(), plain));
                break;
            }
        }
        found.retain(|(below, path)| below == name || self.has(path));
        found
    }

    fn has(&self, path: &Path) -> bool {
        self.root
            .locate(path)
            .is_ok_and(|path| is_for(self.machine, &path))
    }

    fn needs(&mut self, path: &Path) -> Result<Needs> {
        if !self.known.contains_key(path) {
            let (bytes, _) = files::read(&self.root.locate(path)?)?;
            // This says what is wrong with a file that is not for this machine.
            Image::parse_loaded_for(&[self.machine], &bytes)?;
            self.known.insert(path.into(), Needs::read(&bytes)?);
        }
        Ok(self.known[path].clone())
    }
}

fn add<'a>(modules: &'a mut Vec<Module>, path: &Path) -> Result<&'a mut Module> {
    let name = path
        .file_name()
        .with_context(|| format!("{} is not a file", shown(path)))?;
    ensure!(
        modules.iter().all(|module| module.name != name),
        "two files are named {}, and one folder cannot hold both",
        shown(name.as_ref())
    );
    modules.push(Module {
        name: name.into(),
        path: path.to_owned(),
        is_loader: false,
        is_alternative: false,
        inherited: Vec::new(),
    });
    Ok(modules.last_mut().expect("it was just added"))
}
