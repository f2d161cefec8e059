//! Where musl's loader looks for libraries.

use crate::files;
use crate::root::Root;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// How the loader's name starts and ends. The processor's is in between.
const NAME: [&str; 2] = ["ld-musl-", ".so.1"];
/// For a loader that has no list of its own.
const DEFAULT_FOLDERS: &str = "/lib:/usr/local/lib:/usr/lib";
/// The loader is each of these libraries too.
const OWN_NAMES: [&str; 7] = ["c", "pthread", "rt", "m", "dl", "util", "xnet"];

pub fn is_loader(path: &Path) -> bool {
    (path.file_name()).is_some_and(|name| name.as_bytes().starts_with(NAME[0].as_bytes()))
}

pub fn is_part_of_loader(name: &OsStr) -> bool {
    let stem = name
        .to_str()
        .and_then(|it| it.strip_prefix("lib")?.split_once('.'));
    stem.is_some_and(|(stem, _)| OWN_NAMES.contains(&stem))
}

/// The file that lists the system's folders: in `etc`, beside the loader's own folder.
pub fn list_of(loader: &Path) -> PathBuf {
    let name = loader.file_name().unwrap_or_default().to_string_lossy();
    let top = loader.ancestors().nth(2).filter(|it| it.is_absolute());
    let name = format!("etc/{}.path", name.trim_end_matches(NAME[1]));
    top.unwrap_or(Path::new("/")).join(name)
}

pub fn system_folders(root: &Root, loader: &Path) -> Vec<PathBuf> {
    let list = root.locate(&list_of(loader)).ok();
    let text = list.and_then(|path| Some(files::read(&path).ok()?.0));
    let text = text.as_deref().unwrap_or(DEFAULT_FOLDERS.as_bytes());
    let folders = text.split(|byte| b":\n".contains(byte));
    (folders.filter(|it| !it.is_empty()))
        .map(|it| OsStr::from_bytes(it).into())
        .collect()
}

/// The folders that come before the system's. `rpath` has those of a file and of all that led to it,
/// whether as `DT_RUNPATH` or as `DT_RPATH`.
pub fn order(rpath: &[PathBuf], from_environment: &[PathBuf]) -> Vec<PathBuf> {
    [from_environment, rpath].concat()
}
