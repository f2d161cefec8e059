//! Signs a whole root file system in place (`docs/signing.md`).

use crate::coverage::Coverage;
use crate::gates::Plan;
use crate::manifest::{self, Entry, Manifest, Sealed};
use crate::{Facts, Format, Options, prepare, unsigned_form};
use anyhow::{Context, Result, ensure};
use hauberk_elf::{Image, rewritable};
use hauberk_host::files::{self, shown};
use hauberk_host::root::Root;
use hauberk_host::{loader, replace, workers};
use hauberk_signature::Key;
use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Only `hauberk` has this section. It makes the tags of the site there by itself, which a stub
/// would overwrite.
const LAUNCHER_SECTION: &str = ".hauberk.launcher";
/// That these are mounts of their own goes without saying.
const KERNEL_FOLDERS: [&str; 3] = ["dev", "proc", "sys"];

#[derive(Default)]
pub struct Report {
    /// The files with sites.
    pub signed: Vec<Coverage>,
    pub without_sites: usize,
    /// The files that call libc's `syscall` with numbers that were not found.
    pub passers_of_unknown: Vec<PathBuf>,
    /// What was not looked into, each with the reason.
    pub skipped: Vec<(PathBuf, &'static str)>,
    /// These are as they were.
    pub failed: Vec<(PathBuf, anyhow::Error)>,
}

/// Signs each program and library with sites below `top`. `excluded` are paths inside the root.
pub fn sign(top: &Path, excluded: &[PathBuf], key: &Key, options: &Options) -> Result<Report> {
    ensure!(
        options.format == Format::Compact,
        "in the full format, nothing in the root could start, not even the launcher; \
         use --format compact"
    );
    ensure!(top.is_dir(), "{} is not a folder", shown(top));
    ensure!(
        !matches!(Sealed::read(top), Ok(Some(old)) if !old.untrusted.is_root),
        "{} is a folder that --libraries wrote; run that command again to refresh it",
        shown(top)
    );
    let mut manifest = Manifest {
        is_root: true,
        ..Manifest::default()
    };
    for path in excluded {
        // One that is not there may be mounted later.
        let real = Root::at(top).canonicalize(path);
        let is_inside = |it: PathBuf| top.canonicalize().is_ok_and(|top| it.starts_with(top));
        ensure!(
            real.is_ok() || !path.canonicalize().is_ok_and(is_inside),
            "--exclude takes a path as it is seen from inside the root, and {} is seen from outside",
            shown(path)
        );
        let real = real.unwrap_or_else(|_| files::normalized(&Path::new("/").join(path)));
        manifest.excluded.push(real.strip_prefix("/")?.into());
    }
    // Nothing is changed unless the manifest can follow.
    files::temporary_file_in(top).with_context(|| format!("cannot write in {}", shown(top)))?;

    let mut report = Report::default();
    let found = find(top, &manifest, &mut report);
    // A root for x86-64 may hold a cross compiler's libraries. One with nothing else is refused.
    if found.is_empty() {
        (report.skipped.iter()).try_for_each(|it| rewritable::check_file(&it.0))?;
    }
    let facts = workers::map(&found, |names| Ok(examine(&top.join(&names[0]))))?;
    let plan = Plan::new(&options.listed, facts.iter().flatten());
    let jobs = Vec::from_iter(found.iter().zip(&facts));
    let outcomes = workers::map(&jobs, |(names, facts)| {
        let paths = Vec::from_iter(names.iter().map(|name| top.join(name)));
        let facts = facts.as_ref().ok();
        Ok(facts.map(|facts| sign_file(&paths, facts, &plan, key, options)))
    })?;

    for ((names, facts), outcome) in found.into_iter().zip(facts).zip(outcomes) {
        let path = top.join(&names[0]);
        let outcome = facts.and_then(|facts| Ok((facts, outcome.expect("it has facts")?)));
        match outcome {
            Ok((facts, (entry, coverage))) => {
                report.without_sites += usize::from(coverage.is_none());
                report.signed.extend(coverage);
                (report.passers_of_unknown).extend(facts.passes_unknown.then_some(path));
                let entries = names.into_iter().map(|name| (name.into(), entry.clone()));
                manifest.files.extend(entries);
            }
            Err(error) => report.failed.push((path, error)),
        }
    }
    manifest.write(top, key)?;
    Ok(report)
}

/// The root's programs and libraries, each with all of its names below `top`. No link is followed,
/// so nothing outside is ever reached.
pub(crate) fn find(top: &Path, manifest: &Manifest, report: &mut Report) -> Vec<Vec<PathBuf>> {
    let mut by_inode = HashMap::<_, Vec<PathBuf>>::new();
    let mut pending = vec![PathBuf::new()];
    while let Some(name) = pending.pop() {
        let (path, is_top) = (top.join(&name), name.as_os_str().is_empty());
        let mut visit = || -> Result<()> {
            let file = path.symlink_metadata()?;
            if file.is_file() {
                // A file that cannot be read must not pass for one that is no program.
                files::open(&path)?;
            }
            if !(file.is_dir() || file.is_file() && loader::is_native(&path)) {
                if file.is_file() && rewritable::is_arm64(&path) {
                    report.skipped.push((path.clone(), rewritable::IS_ARM64));
                }
                return Ok(());
            }
            if !is_top && replace::is_mount(&path) {
                if KERNEL_FOLDERS.iter().all(|it| name != Path::new(it)) {
                    report.skipped.push((path.clone(), "is another mount"));
                }
            } else if file.is_file() {
                let names = by_inode.entry((file.dev(), file.ino())).or_default();
                names.push(name.clone());
            } else if !is_top && matches!(Sealed::read(&path), Ok(Some(_))) {
                report.skipped.push((path.clone(), "is signed by itself"));
            } else {
                for entry in fs::read_dir(&path)? {
                    pending.push(name.join(entry?.file_name()));
                }
            }
            Ok(())
        };
        if !manifest.excludes(&name) && name != Path::new(manifest::NAME) {
            report.failed.extend(visit().err().map(|it| (path, it)));
        }
    }
    let mut found = Vec::from_iter(by_inode.into_values());
    found.iter_mut().for_each(|names| names.sort());
    found.sort();
    report.skipped.sort();
    found
}

fn examine(path: &Path) -> Result<Facts> {
    let (bytes, _) = files::read(path)?;
    let bytes = unsigned_form(&bytes)?.unwrap_or(bytes);
    let is_launcher = |image: Image| image.section_named(LAUNCHER_SECTION).is_some();
    match has_no_code(&bytes) || Image::parse_loaded(&bytes).is_ok_and(is_launcher) {
        true => Ok(Facts::default()),
        false => Facts::of(&bytes),
    }
}

/// As with the debugging information that was split off a program.
fn has_no_code(bytes: &[u8]) -> bool {
    use object::{Object, ObjectSection};
    let file = object::File::parse(bytes).ok();
    let text = file.as_ref().and_then(|it| it.section_by_name(".text"));
    text.is_some_and(|it| it.file_range().is_none())
}

/// `paths` are the names of one file.
fn sign_file(
    paths: &[PathBuf],
    facts: &Facts,
    plan: &Plan,
    key: &Key,
    options: &Options,
) -> Result<(Entry, Option<Coverage>)> {
    let (bytes, _) = files::read(&paths[0])?;
    if !facts.has_sites {
        return Ok((Entry::of(&bytes, None), None));
    }
    let mut options = plan.options_for(facts, options);
    options.has_manifest = true;
    let mut prepared = prepare(&bytes, &options)?;
    prepared.set_plan(plan);
    let signed = prepared.sign(key)?;
    if signed.bytes != bytes {
        replace::file(paths, &signed.bytes)?;
    }
    let coverage = Coverage::of(&paths[0], &signed);
    Ok((Entry::of(&signed.bytes, None), Some(coverage)))
}
