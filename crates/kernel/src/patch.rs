//! Patches a user's own tree, wholly or not at all.

use crate::kit::{Kit, folders_with};
use crate::source::{Source, Version};
use anyhow::{Context, Result, anyhow, bail};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Report {
    pub release: String,
    pub patches: Vec<String>,
    /// The tree had the whole series before.
    pub already_applied: bool,
}

pub fn apply(kit: &Kit, tree: &Path, dry_run: bool) -> Result<Report> {
    if !dry_run && Source::is_shared(tree) {
        let tree = tree.display();
        bail!("{tree} is the cache's own copy, which must stay unpatched; copy it first");
    }
    let Version { line, release } = Version::of(tree)?;
    let supported = folders_with(&kit.root, "patches/series")?;
    if !supported.contains(&line) {
        let (tree, supported) = (tree.display(), supported.join(", "));
        bail!("{tree} is Linux {release}, which is not supported; use a release of {supported}");
    }
    let series = kit.series(&line)?;
    let already_applied = series.is_applied_to(tree);
    if !already_applied {
        let staged = series.stage(tree).map_err(|error| {
            anyhow!(
                "{error:#}\nNothing was changed. The series is made for an unpatched copy of \
                 Debian's linux-source-{line}; this tree is {release}."
            )
        })?;
        if !dry_run {
            commit(staged.path(), tree, &series.files()?)?;
        }
    }
    Ok(Report {
        release,
        patches: series.patches.into_iter().map(|patch| patch.name).collect(),
        already_applied,
    })
}

/// Copies the new files into the tree's file system first, so that the change itself is only
/// renames, which can be undone.
fn commit(staged: &Path, tree: &Path, files: &BTreeSet<PathBuf>) -> Result<()> {
    let spare = tempfile::Builder::new()
        .prefix(".hauberk-")
        .tempdir_in(tree)
        .with_context(|| format!("cannot write in {}; nothing was changed", tree.display()))?;
    let spare_file = |age: &str, index: usize| spare.path().join(format!("{age}-{index}"));
    let mut moves = Vec::new();
    for (index, file) in files.iter().enumerate() {
        if tree.join(file).exists() {
            moves.push((tree.join(file), spare_file("old", index)));
        }
        if staged.join(file).exists() {
            fs::copy(staged.join(file), spare_file("new", index))
                .with_context(|| format!("cannot copy {}; nothing was changed", file.display()))?;
            moves.push((spare_file("new", index), tree.join(file)));
        }
    }

    let mut new_folders = Vec::new();
    for (done, (from, to)) in moves.iter().enumerate() {
        let missing = to.ancestors().skip(1).take_while(|folder| !folder.exists());
        new_folders.splice(0..0, missing);
        let created = to.parent().map_or(Ok(()), fs::create_dir_all);
        let Err(error) = created.and_then(|()| fs::rename(from, to)) else {
            continue;
        };
        let file = if to.starts_with(&spare) { from } else { to }.display();
        let undo = |(from, to): &(PathBuf, PathBuf)| fs::rename(to, from);
        if moves[..done].iter().rev().try_for_each(undo).is_err() {
            let kept = spare.keep();
            let kept = kept.display();
            bail!("cannot write {file} ({error}), nor undo the rest; the old files are in {kept}");
        }
        for folder in new_folders {
            // The one that could not be made is not there.
            let _ = fs::remove_dir(folder);
        }
        bail!("cannot write {file}: {error}; nothing was changed");
    }
    Ok(())
}
