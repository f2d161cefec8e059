//! Copies and links files, and makes the folders above them.

use anyhow::{Context, Result};
use hauberk_host::files::{folder_of, shown};
use hauberk_recipe::tree::Tree;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

pub const READABLE: u32 = 0o644;
pub const EXECUTABLE: u32 = 0o755;

/// Adds all that is below `from` to `to`.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    Tree::list(from, |_| false)?.copy_to(to)
}

/// Follows a link.
pub fn copy_file(from: &Path, to: &Path) -> Result<()> {
    let copied = make_room(to).and_then(|()| Ok(fs::copy(from, to)?));
    (copied.map(drop)).with_context(|| format!("cannot copy {}", shown(from)))
}

pub fn write(path: &Path, text: impl AsRef<[u8]>, mode: u32) -> Result<()> {
    let written = make_room(path).and_then(|()| Ok(fs::write(path, text)?));
    written.with_context(|| format!("cannot write {}", shown(path)))?;
    Ok(fs::set_permissions(path, Permissions::from_mode(mode))?)
}

pub fn link(path: &Path, target: impl AsRef<Path>) -> Result<()> {
    let linked = make_room(path).and_then(|()| Ok(symlink(target, path)?));
    linked.with_context(|| format!("cannot make the link {}", shown(path)))
}

pub fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", shown(path)))?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// A file that is there may be a hard link to a source, which a write would change.
pub fn make_room(path: &Path) -> Result<()> {
    let _ = fs::remove_file(path);
    Ok(fs::create_dir_all(folder_of(path))?)
}
