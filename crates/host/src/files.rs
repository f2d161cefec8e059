//! Reads inputs within the size limit, and writes outputs whole or not at all.

use crate::ending;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use tempfile::{Builder, NamedTempFile};

pub use tempfile::TempDir;

/// No larger file is read into memory.
const SIZE_LIMIT: u64 = 4 << 30;
/// Not set-user-ID and its kin: the copy has another owner.
const PERMISSION_BITS: u32 = 0o777;

/// A path, fit for a terminal.
pub fn shown(path: &Path) -> String {
    hauberk_elf::escape(path.as_os_str().as_bytes())
}

/// Opens a regular file. Opening anything else could wait for ever, or have effects.
pub fn open(path: &Path) -> Result<File> {
    ensure!(path.metadata()?.is_file(), "not a regular file");
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    ensure!(file.metadata()?.is_file(), "not a regular file");
    Ok(file)
}

/// All of an open file.
pub fn contents(mut file: &File) -> Result<Vec<u8>> {
    let size = file.metadata()?.len();
    ensure!(
        size <= SIZE_LIMIT,
        "larger than the limit of {} GiB; strip its debugging information",
        SIZE_LIMIT >> 30
    );
    let mut bytes = Vec::with_capacity(size as usize);
    file.rewind()?;
    file.take(SIZE_LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes of a regular file, and the permissions for a copy of it.
pub fn read(path: &Path) -> Result<(Vec<u8>, u32)> {
    let file = open(path)?;
    let mode = file.metadata()?.permissions().mode() & PERMISSION_BITS;
    Ok((contents(&file)?, mode))
}

/// Replaces `path` in one step. Other links to the file that was there keep its contents.
pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    ensure!(
        fs::metadata(path).ok().is_none_or(|old| old.is_file()),
        "{} is not a regular file; name one to write",
        shown(path)
    );
    let written = stage(path, bytes, mode)?.persist(path);
    (written.map(drop).map_err(|failure| failure.error))
        .with_context(|| format!("cannot write {}", shown(path)))
}

/// A complete file beside `path`, which vanishes unless it is renamed.
pub fn stage(path: &Path, bytes: &[u8], mode: u32) -> Result<NamedTempFile> {
    let write = || -> io::Result<_> {
        let mut file = temporary_file_in(folder_of(path))?;
        file.as_file_mut().write_all(bytes)?;
        (file.as_file()).set_permissions(Permissions::from_mode(mode))?;
        file.as_file().sync_all()?;
        Ok(file)
    };
    write().with_context(|| format!("cannot write {}", shown(path)))
}

/// An empty file, which vanishes when it is dropped or the command [ends early](ending).
pub fn temporary_file_in(folder: &Path) -> io::Result<NamedTempFile> {
    temporary(folder, |builder| builder.tempfile_in(folder))
}

/// The same for a folder.
pub fn temporary_folder_in(parent: &Path) -> io::Result<TempDir> {
    temporary(parent, |builder| builder.tempdir_in(parent))
}

/// The same in the system's folder for temporary files.
pub fn temporary_folder() -> Result<TempDir> {
    let parent = std::env::temp_dir();
    temporary_folder_in(&parent)
        .with_context(|| format!("cannot write in {}; set TMPDIR", shown(&parent)))
}

fn temporary<T>(parent: &Path, make: impl FnOnce(&Builder) -> io::Result<T>) -> io::Result<T> {
    let name = format!(".hauberk-{:016x}", RandomState::new().hash_one(()));
    ending::record(&parent.join(&name));
    // The error would show the temporary name.
    make(Builder::new().prefix(&name).rand_bytes(0)).map_err(|error| match error.kind() {
        ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => kind.into(),
    })
}

/// Resolves `..` by the spelling alone, following no link.
pub fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}

pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|p| !p.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// Hauberk's folder among the user's caches. It may not exist yet.
pub fn cache_folder() -> Option<PathBuf> {
    let absolute = |name| Some(PathBuf::from(std::env::var_os(name)?)).filter(|p| p.is_absolute());
    let base = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    Some(base?.join("hauberk"))
}
