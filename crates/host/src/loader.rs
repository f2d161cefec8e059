//! Finds a program's loader and libraries as the loader would, without running either.

use crate::files::{self, shown};
use crate::root::Root;
use anyhow::{Context, Result, anyhow, ensure};
use hauberk_elf::Image;
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{LittleEndian as LE, elf};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// What `$LIB` stands for in Debian, and elsewhere.
const LIB: &[&str] = &["lib/x86_64-linux-gnu", "lib64"];
const CONFIGURATION: &str = "/etc/ld.so.conf";
/// Built into the loader: Debian's, and then the usual ones.
const LAST_FOLDERS: [&str; 6] = [
    "/lib/x86_64-linux-gnu",
    "/usr/lib/x86_64-linux-gnu",
    "/lib64",
    "/usr/lib64",
    "/lib",
    "/usr/lib",
];
const DEEPEST_INCLUDE: usize = 4;

/// A file, and the name by which it is asked for.
#[derive(Serialize, Deserialize)]
pub struct Module {
    pub name: OsString,
    pub path: PathBuf,
    pub is_loader: bool,
    /// The `DT_RPATH` folders of the files that led to it.
    inherited: Vec<PathBuf>,
}

/// What a file asks of the loader.
#[derive(Clone, Default)]
struct Needs {
    loader: Option<PathBuf>,
    libraries: Vec<OsString>,
    /// Those that the loader goes on without.
    optional: Vec<OsString>,
    rpath: Vec<PathBuf>,
    runpath: Vec<PathBuf>,
}

/// Why a folder of copies would not do.
pub struct Obstacle {
    /// A library is not found. Otherwise one is asked for by its path.
    pub is_missing: bool,
    pub error: anyhow::Error,
}

/// The loader of one root file system. It reads each file only once.
pub struct Search {
    root: Root,
    from_environment: Vec<PathBuf>,
    system: Vec<PathBuf>,
    known: HashMap<(PathBuf, bool), Needs>,
    /// By name: the libraries that need no search, as if they were loaded already.
    pub preferred: HashMap<OsString, PathBuf>,
}

/// The `roots`, then their loader, then all libraries that they need.
pub fn closure(roots: &[PathBuf]) -> Result<Vec<Module>> {
    let (modules, obstacles) = Search::new(Root::HOST).walk(roots)?;
    (obstacles.into_iter().next()).map_or(Ok(modules), |obstacle| Err(obstacle.error))
}

/// The same for a program that runs where it is, and whose loader will tell what is missing. The flag
/// says that every library was found by its name.
pub fn loadable(program: &Path) -> Result<(Vec<Module>, bool)> {
    let (modules, obstacles) = Search::new(Root::HOST).walk(&[program.to_owned()])?;
    Ok((modules, obstacles.is_empty()))
}

impl Search {
    /// `LD_LIBRARY_PATH` counts only in this machine's own root.
    pub fn new(root: Root) -> Self {
        let list = std::env::var_os("LD_LIBRARY_PATH").filter(|_| root.is_host());
        let mut system = configured(&root, Path::new(CONFIGURATION), 0);
        system.extend(LAST_FOLDERS.map(PathBuf::from));
        Self {
            from_environment: split(list.unwrap_or_default().as_bytes(), Path::new(".")),
            system,
            root,
            known: HashMap::new(),
            preferred: HashMap::new(),
        }
    }

    /// All paths are inside the root.
    pub fn walk(&mut self, starts: &[PathBuf]) -> Result<(Vec<Module>, Vec<Obstacle>)> {
        let mut obstacles = Vec::new();
        let mut modules = Vec::new();
        for start in starts {
            add(&mut modules, start, Vec::new())?;
        }
        let mut system = self.system.clone();
        let mut is_musl = false;

        let mut next = 0;
        while let Some(module) = modules.get(next) {
            let (path, mut rpath) = (module.path.clone(), module.inherited.clone());
            let needs = self.needs(&path, next == 0).with_context(|| shown(&path))?;
            if let Some(loader) = needs.loader.filter(|_| next == 0) {
                let real = (self.root.canonicalize(&loader))
                    .with_context(|| format!("the loader {} is missing", shown(&loader)))?;
                system.insert(0, files::folder_of(&real).to_owned());
                let index = modules.len();
                add(&mut modules, &loader, Vec::new())?;
                modules[index].is_loader = true;
                is_musl =
                    (loader.file_name()).is_some_and(|n| n.as_bytes().starts_with(b"ld-musl"));
            }
            rpath.splice(..0, needs.rpath);
            let first = if needs.runpath.is_empty() {
                &rpath[..]
            } else {
                &[]
            };
            let folders = [first, &self.from_environment, &needs.runpath, &system].concat();
            for name in needs.libraries.iter().chain(&needs.optional) {
                // musl's loader is its libc.
                let is_loader = is_musl && name.as_bytes().starts_with(b"libc.");
                if is_loader || modules.iter().any(|module| module.name == *name) {
                    continue;
                }
                let by_path = name.as_bytes().contains(&b'/');
                let found = if by_path {
                    Some(PathBuf::from(name)).filter(|path| self.is_native(path))
                } else {
                    let mut places = folders.iter().map(|folder| folder.join(name));
                    let preferred = self.preferred.get(name).cloned();
                    preferred.or_else(|| places.find(|place| self.is_native(place)))
                };
                let trouble = match (by_path, &found) {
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
                        is_missing: found.is_none(),
                        error: anyhow!("{} needs {}{trouble}", shown(&path), shown(name.as_ref())),
                    });
                }
                let is_new =
                    |path: &PathBuf| modules.iter().all(|m| Some(&*m.name) != path.file_name());
                if let Some(found) = found.filter(is_new) {
                    add(&mut modules, &found, rpath.clone())?;
                }
            }
            next += 1;
        }
        Ok((modules, obstacles))
    }

    fn needs(&mut self, path: &Path, is_program: bool) -> Result<Needs> {
        let key = (path.to_owned(), is_program);
        if let Some(needs) = self.known.get(&key) {
            return Ok(needs.clone());
        }
        let needs = Needs::read(&self.root, path, is_program)?;
        self.known.insert(key, needs.clone());
        Ok(needs)
    }

    /// The loader passes over libraries for other machines.
    fn is_native(&self, path: &Path) -> bool {
        let mut head = [0; size_of::<elf::FileHeader64<LE>>()];
        self.root.locate(path).is_ok_and(|path| {
            path.is_file()
                && fs::File::open(path).is_ok_and(|mut file| file.read_exact(&mut head).is_ok())
        }) && elf::FileHeader64::<LE>::parse(&head[..])
            .is_ok_and(|header| header.e_machine(LE) == elf::EM_X86_64)
    }
}

fn add(modules: &mut Vec<Module>, path: &Path, inherited: Vec<PathBuf>) -> Result<()> {
    let name = path
        .file_name()
        .with_context(|| format!("{} is not a file", shown(path)))?;
    ensure!(
        modules.iter().all(|module| module.name != name),
        "two files are named {}, and one folder cannot hold both",
        shown(name.as_ref())
    );
    modules.push(Module {
        name: name.to_owned(),
        path: path.to_owned(),
        is_loader: false,
        inherited,
    });
    Ok(())
}

impl Needs {
    fn read(root: &Root, path: &Path, is_program: bool) -> Result<Self> {
        let (bytes, _) = files::read(&root.locate(path)?)?;
        let bytes = &bytes[..];
        let image = Image::parse_loaded(bytes)?;
        let real = root.canonicalize(path)?;
        // For `$ORIGIN`, the loader follows a link to the program, but not one to a library.
        let origin = files::folder_of(if is_program { &real } else { path });
        let mut needs = Self::default();
        for segment in image.file().elf_program_headers() {
            if let Some(loader) = segment.interpreter(LE, bytes)? {
                needs.loader = Some(OsStr::from_bytes(loader).into());
            }
            let entries = segment.dynamic(LE, bytes)?.unwrap_or_default().iter();
            let entries = entries.take_while(|entry| entry.tag32(LE) != Some(elf::DT_NULL));
            let strings = (entries.clone())
                .find(|entry| entry.tag32(LE) == Some(elf::DT_STRTAB))
                .map_or(&[][..], |entry| image.bytes_from(entry.d_val(LE)));
            for entry in entries {
                let rest = strings.get(entry.d_val(LE) as usize..).unwrap_or_default();
                let text = rest.split(|&byte| byte == 0).next().unwrap_or_default();
                match entry.tag32(LE) {
                    Some(elf::DT_NEEDED | elf::DT_FILTER) => {
                        needs.libraries.push(OsStr::from_bytes(text).into())
                    }
                    Some(elf::DT_AUXILIARY) => needs.optional.push(OsStr::from_bytes(text).into()),
                    Some(elf::DT_RPATH) => needs.rpath = split(text, origin),
                    Some(elf::DT_RUNPATH) => needs.runpath = split(text, origin),
                    _ => {}
                }
            }
        }
        Ok(needs)
    }
}

fn split(list: &[u8], origin: &Path) -> Vec<PathBuf> {
    let expand = |folder: &[u8]| {
        let rest = (folder.strip_prefix(b"$ORIGIN")).or(folder.strip_prefix(b"${ORIGIN}"));
        let start = rest.map_or(&[][..], |_| origin.as_os_str().as_bytes());
        let folder = PathBuf::from(OsString::from_vec([start, rest.unwrap_or(folder)].concat()));
        let is_lib = |part: &OsStr| part == "$LIB" || part == "${LIB}";
        let with = |lib: &'static &str| {
            PathBuf::from_iter(
                folder
                    .iter()
                    .map(|it| if is_lib(it) { lib.as_ref() } else { it }),
            )
        };
        let kinds = if folder.iter().any(is_lib) {
            LIB.len()
        } else {
            1
        };
        Vec::from_iter(LIB[..kinds].iter().map(with))
    };
    let folders = list.split(|&byte| byte == b':');
    folders.filter(|f| !f.is_empty()).flat_map(expand).collect()
}

/// The folders of an `ld.so.conf`, whose includes may have one `*` in their last part.
fn configured(root: &Root, file: &Path, depth: usize) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    let contents = root
        .locate(file)
        .ok()
        .and_then(|file| files::read(&file).ok());
    for line in String::from_utf8_lossy(&contents.unwrap_or_default().0).lines() {
        let line = line.split('#').next().unwrap_or_default().trim();
        if line.starts_with('/') {
            folders.push(line.into());
        }
        let Some(pattern) = line
            .strip_prefix("include ")
            .filter(|_| depth < DEEPEST_INCLUDE)
        else {
            continue;
        };
        let pattern = files::folder_of(file).join(pattern.trim());
        let name = pattern.file_name().unwrap_or_default().to_string_lossy();
        let matches = |found: &str| match name.split_once('*') {
            Some((start, end)) => found.starts_with(start) && found.ends_with(end),
            None => found == name,
        };
        let folder = files::folder_of(&pattern);
        let entries = root.locate(folder).and_then(fs::read_dir);
        let mut included: Vec<PathBuf> = (entries.into_iter().flatten().flatten())
            .filter(|entry| matches(&entry.file_name().to_string_lossy()))
            .map(|entry| folder.join(entry.file_name()))
            .collect();
        included.sort();
        folders.extend(
            included
                .iter()
                .flat_map(|file| configured(root, file, depth + 1)),
        );
    }
    folders
}
