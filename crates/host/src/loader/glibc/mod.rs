//! Where glibc's loader looks for libraries.

mod aarch64;
mod x86_64;

pub use x86_64::LAST_FOLDERS;

use crate::files;
use crate::root::Root;
use hauberk_elf::Machine;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// What `ldconfig` makes of the configuration. It changes whenever a library is installed.
pub const INDEX: &str = "/etc/ld.so.cache";
/// Each folder in this one holds builds for one level of processor.
pub const BUILDS: &str = "glibc-hwcaps";
const CONFIGURATION: &str = "/etc/ld.so.conf";
const PRELOADS: &str = "/etc/ld.so.preload";
const DEEPEST_INCLUDE: usize = 4;

/// What differs between the loaders for two processors.
struct BuiltIn {
    /// What `$LIB` stands for in Debian, and elsewhere.
    lib: [&'static str; 2],
    /// The folders that are searched last: Debian's, and then the usual ones.
    last_folders: &'static [&'static str],
    /// Up to glibc 2.36, builds may also lie in any of these folders, nested in this order.
    legacy_builds: &'static [&'static str],
    /// Where Debian's packages for cross compilers put the loader and the libraries.
    cross_root: &'static str,
}

fn built_in(machine: Machine) -> BuiltIn {
    match machine {
        Machine::X86_64 => x86_64::BUILT_IN,
        Machine::Aarch64 => aarch64::BUILT_IN,
    }
}

/// Where a machine of another kind may have the file that a program asks for by `path`.
pub fn in_cross_root(machine: Machine, path: &Path) -> PathBuf {
    Path::new(built_in(machine).cross_root).join(path.strip_prefix("/").unwrap_or(path))
}

/// The folders that come before the system's. `rpath` has those of a file and of all that led to it.
pub fn order(rpath: &[PathBuf], from_environment: &[PathBuf], runpath: &[PathBuf]) -> Vec<PathBuf> {
    let first = if runpath.is_empty() { rpath } else { &[] };
    [first, from_environment, runpath].concat()
}

pub fn system_folders(machine: Machine, root: &Root) -> Vec<PathBuf> {
    let mut folders = configured(root, Path::new(CONFIGURATION), 0);
    folders.extend(built_in(machine).last_folders.iter().map(PathBuf::from));
    folders
}

/// The subfolders of a folder in which the loader may find builds for particular processors.
pub fn build_folders(machine: Machine, root: &Root, folder: &Path) -> Vec<PathBuf> {
    let mut nested = vec![PathBuf::new()];
    for name in built_in(machine).legacy_builds {
        let exists = |it: &PathBuf| root.locate(&folder.join(it)).is_ok_and(|it| it.is_dir());
        let deeper = nested.iter().map(|outer| outer.join(name)).filter(exists);
        nested.extend(Vec::from_iter(deeper));
    }
    let levels = list(root, &folder.join(BUILDS)).into_iter();
    let levels = levels.map(|level| Path::new(BUILDS).join(level));
    levels.chain(nested.into_iter().skip(1)).collect()
}

/// Where the loader would find a copy of a file, below a folder that it searches.
pub fn name_in_folder(path: &Path) -> PathBuf {
    let is_build = path
        .ancestors()
        .nth(2)
        .is_some_and(|it| it.ends_with(BUILDS));
    let parts = Vec::from_iter(path.iter().rev().take(if is_build { 3 } else { 1 }));
    parts.into_iter().rev().collect()
}

/// The libraries that are loaded first, given the value of `LD_PRELOAD`. Each is a path or a name.
pub fn preloads(root: &Root, variable: &[u8]) -> Vec<PathBuf> {
    let file = lines(root, Path::new(PRELOADS));
    let lists = [variable]
        .into_iter()
        .chain(file.iter().map(String::as_bytes));
    let names = lists.flat_map(|list| list.split(|byte| b": \t".contains(byte)));
    let names = names.filter(|name| !name.is_empty());
    names.map(|name| OsStr::from_bytes(name).into()).collect()
}

/// The folders of a search path, which may name `$ORIGIN` and `$LIB`. An empty one is the current folder.
pub fn folders(machine: Machine, list: &OsStr, origin: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for folder in (list.as_bytes().split(|&byte| byte == b':')).filter(|_| !list.is_empty()) {
        let folder = if folder.is_empty() { b"." } else { folder };
        let rest = (folder.strip_prefix(b"$ORIGIN")).or(folder.strip_prefix(b"${ORIGIN}"));
        let start = rest.map_or(&[][..], |_| origin.as_os_str().as_bytes());
        let folder = PathBuf::from(OsString::from_vec([start, rest.unwrap_or(folder)].concat()));
        let is_lib = |part: &OsStr| part == "$LIB" || part == "${LIB}";
        folders.extend(built_in(machine).lib.map(OsStr::new).map(|lib| {
            PathBuf::from_iter(folder.iter().map(|it| if is_lib(it) { lib } else { it }))
        }));
    }
    folders.dedup();
    folders
}

/// The folders of an `ld.so.conf`, whose includes may have one `*` in their last part.
fn configured(root: &Root, file: &Path, depth: usize) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for line in lines(root, file) {
        if line.starts_with('/') {
            folders.push(line.into());
        } else if let Some(pattern) =
            (line.strip_prefix("include ")).filter(|_| depth < DEEPEST_INCLUDE)
        {
            let pattern = files::folder_of(file).join(pattern.trim());
            let name = pattern.file_name().unwrap_or_default().to_string_lossy();
            let matches = |found: &str| match name.split_once('*') {
                Some((start, end)) => found.starts_with(start) && found.ends_with(end),
                None => found == name,
            };
            let folder = files::folder_of(&pattern);
            for found in (list(root, folder).iter()).filter(|it| matches(&it.to_string_lossy())) {
                folders.extend(configured(root, &folder.join(found), depth + 1));
            }
        }
    }
    folders
}

/// Without their comments. A file that cannot be read has none.
fn lines(root: &Root, file: &Path) -> Vec<String> {
    let contents = root.locate(file).ok().and_then(|it| files::read(&it).ok());
    let (bytes, _) = contents.unwrap_or_default();
    let bare = |line: &str| line.split('#').next().unwrap_or_default().trim().to_owned();
    String::from_utf8_lossy(&bytes).lines().map(bare).collect()
}

/// The names in a folder, sorted.
fn list(root: &Root, folder: &Path) -> Vec<OsString> {
    let entries = root.locate(folder).and_then(fs::read_dir).into_iter();
    let mut names = Vec::from_iter(entries.flatten().flatten().map(|entry| entry.file_name()));
    names.sort();
    names
}
