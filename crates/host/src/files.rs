//! Reads inputs within the size limit, and writes outputs whole or not at all.

use anyhow::{Context, Result, ensure};
use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use tempfile::NamedTempFile;

/// No larger file is read into memory.
const SIZE_LIMIT: u64 = 4 << 30;
/// Not set-user-ID and its kin: the copy has another owner.
const PERMISSION_BITS: u32 = 0o777;

/// A path, fit for a terminal.
pub fn shown(path: &Path) -> String {
    hauberk_elf::escape(path.as_os_str().as_bytes())
}

/// The bytes of a regular file, and the permissions for a copy of it.
pub fn read(path: &Path) -> Result<(Vec<u8>, u32)> {
    let metadata = fs::metadata(path)?;
    // Opening a FIFO would wait for ever.
    ensure!(metadata.is_file(), "not a regular file");
    ensure!(
        metadata.len() <= SIZE_LIMIT,
        "larger than the limit of {} GiB; strip its debugging information",
        SIZE_LIMIT >> 30
    );
    let mode = metadata.permissions().mode() & PERMISSION_BITS;
    Ok((fs::read(path)?, mode))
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
    let write = || -> std::io::Result<_> {
        let mut builder = tempfile::Builder::new();
        // Its error would name the temporary file.
        let mut file = (builder.prefix(".hauberk-").tempfile_in(folder_of(path))).map_err(
            |error| match error.kind() {
                ErrorKind::NotFound => std::io::Error::other("its folder does not exist"),
                kind => kind.into(),
            },
        )?;
        file.as_file_mut().write_all(bytes)?;
        (file.as_file()).set_permissions(Permissions::from_mode(mode))?;
        file.as_file().sync_all()?;
        Ok(file)
    };
    write().with_context(|| format!("cannot write {}", shown(path)))
}

pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|p| !p.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
