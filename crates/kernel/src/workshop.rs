//! The trees in which kernels are built, kept so that Kbuild recompiles only what has changed.
//!
//! Each installation of Hauberk has a workshop for each variant, so that two checkouts never undo
//! each other's work. Its `tree` is hard links to the unpatched source, apart from the patched files
//! and the objects in `tree/obj`. Kbuild uses relative paths for an output folder in that place, so a
//! new workshop can start as a copy of another one.

use crate::series::create_parent;
use crate::source::Source;
use crate::{Kit, Variant};
use anyhow::{Context, Result};
use hauberk_host::process;
use hauberk_recipe::Progress;
use hauberk_recipe::cache::{Cache, Key, lock_exclusively, try_lock_exclusively};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub const OBJECTS: &str = "obj";
/// Holds the source's release. Only a whole workshop has it, and its time is that of the last use.
const RELEASE: &str = "release";
/// Lists the files that may differ from the source.
const TOUCHED: &str = "touched";
/// For each architecture.
const MOST_WORKSHOPS: usize = 10;
const COPY_TIME: Duration = Duration::from_secs(3600);

pub struct Workshop {
    pub path: PathBuf,
    _lock: File,
}

impl Workshop {
    /// Waits until the workshop is free, and brings its tree up to date with the variant's patches.
    pub fn enter(
        cache: &Cache,
        kit: &Kit,
        source: &Source,
        variant: &Variant,
        progress: Progress,
    ) -> Result<Self> {
        let staged = variant.series.stage(&source.tree())?;
        let parent = cache.root.join("kernel-work").join(variant.arch.name);
        fs::create_dir_all(&parent)?;
        let owner = Key::default().with(kit.root.as_os_str().as_encoded_bytes());
        let path = parent.join(format!("{}-{}", variant.name, owner.hex()));
        let _lock = wait_for(&path, progress)?;
        let workshop = Self { path, _lock };

        let others = by_last_use(&parent)?;
        if !is_for(&workshop.path, source) {
            let usable = others.iter().filter(|other| is_for(other, source));
            let model = usable.min_by_key(|other| !is_of(other, variant));
            let furnished = workshop.furnish(source, model, progress);
            furnished.with_context(|| format!("cannot set up {}", workshop.path.display()))?;
        }
        fs::write(workshop.path.join(RELEASE), &source.release)?;
        for old in others.iter().skip(MOST_WORKSHOPS) {
            if let Some(_lock) = try_lock_exclusively(&lock_file(old)) {
                remove(old)?;
            }
        }
        workshop.update(source, staged.path(), variant.series.files()?)?;
        Ok(workshop)
    }

    pub fn tree(&self) -> PathBuf {
        self.path.join("tree")
    }

    fn furnish(&self, source: &Source, model: Option<&PathBuf>, progress: Progress) -> Result<()> {
        remove(&self.path)?;
        fs::create_dir(&self.path)?;
        if let Some(model) = model {
            let _lock = wait_for(model, progress)?;
            if is_for(model, source) {
                return self.copy(model);
            }
        }
        cp(&["--link"], &source.tree(), &self.tree())
    }

    /// Compilers overwrite their output in place, so objects cannot be shared.
    fn copy(&self, model: &Path) -> Result<()> {
        cp(&["--link"], &model.join("tree"), &self.tree())?;
        let objects = self.tree().join(OBJECTS);
        if objects.exists() {
            fs::remove_dir_all(&objects)?;
            cp(&[], &model.join("tree").join(OBJECTS), &objects)?;
        }
        write_touched(&self.path, &touched(model))
    }

    /// A file that is already right keeps its time, which is what spares the recompilation.
    fn update(&self, source: &Source, staged: &Path, patched: BTreeSet<PathBuf>) -> Result<()> {
        let suspect = &touched(&self.path) | &patched;
        write_touched(&self.path, &suspect)?;
        for file in &suspect {
            let wanted = match patched.contains(file) {
                true => staged.join(file),
                false => source.tree().join(file),
            };
            let actual = self.tree().join(file);
            if fs::read(&wanted).ok() == fs::read(&actual).ok() {
                continue;
            }
            // Writing through the hard link would change every tree.
            allow_missing(fs::remove_file(&actual))?;
            if wanted.exists() {
                create_parent(&actual)?;
                fs::copy(wanted, actual)?;
            }
        }
        write_touched(&self.path, &patched)
    }
}

fn lock_file(workshop: &Path) -> PathBuf {
    workshop.with_extension("lock")
}

fn wait_for(workshop: &Path, progress: Progress) -> Result<File> {
    let file = lock_file(workshop);
    try_lock_exclusively(&file).map(Ok).unwrap_or_else(|| {
        progress(&format!("waiting for the build in {}", workshop.display()));
        lock_exclusively(&file)
    })
}

fn is_for(workshop: &Path, source: &Source) -> bool {
    fs::read_to_string(workshop.join(RELEASE)).is_ok_and(|release| release == source.release)
}

fn is_of(workshop: &Path, variant: &Variant) -> bool {
    let name = workshop.file_name().unwrap_or_default().to_string_lossy();
    name.rsplit_once('-')
        .is_some_and(|(name, _owner)| name == variant.name)
}

/// The most recent comes first.
fn by_last_use(parent: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(parent)?.flatten().map(|entry| entry.path());
    let mut workshops: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    let last_use = |path: &PathBuf| path.join(RELEASE).metadata().ok()?.modified().ok();
    workshops.sort_by_cached_key(|path| Reverse(last_use(path)));
    Ok(workshops)
}

fn touched(workshop: &Path) -> BTreeSet<PathBuf> {
    let list = fs::read_to_string(workshop.join(TOUCHED)).unwrap_or_default();
    list.lines().map(PathBuf::from).collect()
}

fn write_touched(workshop: &Path, files: &BTreeSet<PathBuf>) -> Result<()> {
    let lines = files.iter().map(|file| format!("{}\n", file.display()));
    let new = workshop.join(TOUCHED).with_extension("new");
    fs::write(&new, lines.collect::<String>())?;
    Ok(fs::rename(new, workshop.join(TOUCHED))?)
}

fn cp(options: &[&str], from: &Path, to: &Path) -> Result<()> {
    let mut command = Command::new("cp");
    command.arg("--archive").args(options).arg(from).arg(to);
    process::output(&mut command, COPY_TIME).map(drop)
}

fn remove(workshop: &Path) -> Result<()> {
    allow_missing(fs::remove_file(workshop.join(RELEASE)))?;
    allow_missing(fs::remove_dir_all(workshop))
}

fn allow_missing(result: std::io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}
