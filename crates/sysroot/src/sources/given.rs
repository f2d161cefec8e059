//! Sources that the user gives, as tarballs or folders.

use super::{LINUX_VERSION_FILE, Project, Source, copy_headers};
use crate::Observer;
use crate::toolchain::Toolchain;
use anyhow::{Context, Result, ensure};
use hauberk_host::files::{self, folder_of, shown};
use hauberk_host::process::{self, Bounds};
use hauberk_recipe::cache::{Cache, Key};
use hauberk_recipe::tree::Tree;
use sha2::{Digest, Sha256};
use std::fs;
use std::path::Path;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(3600);
/// How GNU tar ends its complaint about a pattern that matches nothing.
const NOT_FOUND: &str = "Not found in archive";

pub fn take(
    cache: &Cache,
    project: Project,
    path: &Path,
    observer: &dyn Observer,
) -> Result<Source> {
    let mut slot = format!("{}-given", project.name());
    if let Project::Linux(processor) = project {
        slot = format!("{slot}-{}", processor.name);
    }
    let announce = || observer.step(&format!("reading {}", shown(path)));
    let source = || {
        if path.is_dir() {
            let staged = files::temporary_folder_in(&cache.root)?;
            let copy = staged.path().join("tree");
            announce();
            copy_folder(project, path, &copy)?;
            let key = Tree::list(&copy, |_| false)?.digest()?;
            return Source::cached(cache, project, (&slot, &key), |tree| {
                fs::rename(copy, tree)?;
                Ok(format!("a folder with the digest {}", key.hex()))
            });
        }
        let origin = format!("a tarball with the SHA-256 {}", sha256(path)?);
        let key = Key::default().with(&origin);
        Source::cached(cache, project, (&slot, &key), |tree| {
            announce();
            unpack(project, path, tree).map(|()| origin)
        })
    };
    source().with_context(|| format!("cannot use --{} {}", project.name(), shown(path)))
}

pub fn sha256(path: &Path) -> Result<String> {
    let mut digest = Sha256::new();
    std::io::copy(&mut files::open(path)?, &mut digest)?;
    Ok(format!("{:x}", digest.finalize()))
}

/// The tarball has the source at its top, or in one folder of any name.
pub fn unpack(project: Project, tarball: &Path, tree: &Path) -> Result<()> {
    let staged = files::temporary_folder_in(folder_of(tree))?;
    let mut members = project.members();
    if let Project::Linux(_) = project {
        members.extend(super::HEADER_FOLDERS.map(String::from));
    }
    let patterns = members
        .iter()
        .flat_map(|it| ["", "*/", "./*/"].map(|top| format!("{top}{it}")));
    let mut tar = Toolchain::command("tar");
    tar.args(["--extract", "--no-same-owner", "--force-local", "--file"]);
    tar.arg(tarball).arg("--directory").arg(staged.path());
    tar.args(["--wildcards", "--no-wildcards-match-slash"])
        .args(patterns);
    let finished = process::run(&mut tar, Bounds::time(TIME_LIMIT))?;
    let text = finished.text();
    let is_fault = |line: &&str| {
        !line.is_empty() && !line.ends_with(NOT_FOUND) && !line.ends_with("due to previous errors")
    };
    let faults = Vec::from_iter(text.lines().filter(is_fault).take(3));
    ensure!(
        finished.exited() && (finished.succeeded() || faults.is_empty()),
        "tar cannot unpack it; give a whole tarball, or a folder\n  | {}",
        hauberk_recipe::printable_lines(&faults.join("\n  | "))
    );
    // What was not found is named by the check of the tree.
    let tops = Vec::from_iter(fs::read_dir(&staged)?.flatten().map(|it| it.path()));
    match &tops[..] {
        [top] if project.version(staged.path()).is_err() => copy_folder(project, top, tree),
        _ => copy_folder(project, staged.path(), tree),
    }
}

pub fn copy_folder(project: Project, folder: &Path, tree: &Path) -> Result<()> {
    fs::create_dir(tree)?;
    if let Project::Linux(processor) = project {
        let places = ["", "include", "usr/include"].map(|it| folder.join(it));
        let is_installed = |it: &&std::path::PathBuf| it.join(LINUX_VERSION_FILE).exists();
        if let Some(include) = places.iter().find(is_installed) {
            return copy_headers(include, processor, tree);
        }
    }
    project.version(folder)?;
    let members = Vec::from_iter(project.members().iter().map(|it| folder.join(it)));
    let is_wanted =
        |path: &Path| (members.iter()).any(|it| path.starts_with(it) || it.starts_with(path));
    Tree::list(folder, |path| !is_wanted(path))?.copy_to(tree)
}
