//! Writes a sysroot into the user's folder. It replaces only its own earlier files there.

use crate::files;
use anyhow::{Context, Result, bail, ensure};
use hauberk_driver::sysroot::{RECORD, Record};
use hauberk_host::files::{folder_of, shown, temporary_folder_in};
use hauberk_host::replace;
use hauberk_recipe::tree::Tree;
use rustix::fs::{Access, FlockOperation, Mode, access, flock};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

/// Lists the files that are the sysroot's own. Users install their libraries beside those.
const LIST: &str = "usr/share/hauberk/sysroot-files";
/// How the name of a temporary folder starts, such as a run that was killed has left.
const TEMPORARY: &str = ".hauberk-";

/// Fails unless the folder is new, empty, or a sysroot for this target.
pub fn check(folder: &Path, target: &str) -> Result<()> {
    let name = shown(folder);
    let whole = std::path::absolute(folder).with_context(|| format!("'{name}' names no folder"))?;
    let nearest = whole.ancestors().find(|it| it.symlink_metadata().is_ok());
    let nearest = nearest.unwrap_or(&whole);
    ensure!(
        nearest.is_dir(),
        "{} is not a folder; give -o another name",
        shown(nearest)
    );
    access(nearest, Access::WRITE_OK)
        .with_context(|| format!("cannot write in {}; give -o another folder", shown(nearest)))?;
    if !folder.exists() {
        return Ok(());
    }
    match Record::read(folder)? {
        Some(record) if record.target() == target => Ok(()),
        Some(record) => bail!(
            "{name} is a sysroot for {}; give -o another folder, or remove it",
            record.target().escape_debug()
        ),
        None => {
            let is_temporary =
                |it: &fs::DirEntry| it.file_name().to_string_lossy().starts_with(TEMPORARY);
            ensure!(
                fs::read_dir(folder)?.flatten().all(|it| is_temporary(&it)),
                "{name} is not empty, and is no sysroot: it has no {RECORD}; give -o a new or empty folder"
            );
            Ok(())
        }
    }
}

/// `fill` puts the files into a folder of their own first.
pub fn write(folder: &Path, target: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let write = || {
        // A sysroot is the same for every user, and its programs may run as any.
        rustix::process::umask(Mode::WGRP | Mode::WOTH);
        fs::create_dir_all(folder)?;
        let lock = File::open(folder)?;
        flock(&lock, FlockOperation::LockExclusive)?;
        check(folder, target)?;
        let staged = temporary_folder_in(folder)?;
        fill(staged.path())?;
        let names = finish(staged.path())?;
        let old = own_files(folder);
        let is_users =
            |name: &&PathBuf| !old.contains(name) && folder.join(name).symlink_metadata().is_ok();
        if let Some(name) = names.iter().find(is_users) {
            bail!(
                "it has a {} that is not the sysroot's; move that away",
                shown(name)
            );
        }
        // With these two first, the next run completes the work of one that was killed.
        let list = String::from_iter(
            names
                .iter()
                .chain(&old)
                .map(|it| format!("{}\n", it.display())),
        );
        if !folder.join(RECORD).exists() {
            fs::copy(staged.path().join(RECORD), folder.join(RECORD))?;
        }
        fs::create_dir_all(folder_of(&folder.join(LIST)))?;
        hauberk_host::files::write(&folder.join(LIST), list.as_bytes(), files::READABLE)?;
        Ok(replace::files_in(folder, staged, &old)?)
    };
    write().with_context(|| format!("cannot write the sysroot into {}", shown(folder)))
}

/// Gives the files their modes and their list, and returns their names.
fn finish(staged: &Path) -> Result<Vec<PathBuf>> {
    files::write(&staged.join(LIST), "", files::READABLE)?;
    let mut names = Vec::new();
    for (file, name) in Tree::list(staged, |_| false)?.files() {
        let metadata = file.symlink_metadata()?;
        if metadata.is_file() {
            let mode = match Mode::from(metadata.permissions().mode()).contains(Mode::XUSR) {
                true => files::EXECUTABLE,
                false => files::READABLE,
            };
            fs::set_permissions(file, Permissions::from_mode(mode))?;
        }
        names.push(name.to_owned());
    }
    let list = String::from_iter(names.iter().map(|it| format!("{}\n", it.display())));
    files::write(&staged.join(LIST), list, files::READABLE)?;
    Ok(names)
}

fn own_files(folder: &Path) -> Vec<PathBuf> {
    let list = files::read(&folder.join(LIST)).unwrap_or_default();
    let is_inside = |name: &PathBuf| {
        name.components()
            .all(|it| matches!(it, Component::Normal(_)))
    };
    let listed = list.lines().map(PathBuf::from).filter(is_inside);
    listed.chain([RECORD, LIST].map(PathBuf::from)).collect()
}
