//! Signs a program with its loader and libraries into a folder.

use crate::coverage::Coverage;
use crate::manifest::{self, Digests, Entry, Manifest, Origin, Sealed};
use crate::{Note, Options, numbers_passed_to_libc, sign};
use anyhow::{Context, Result, ensure};
use hauberk_host::files::{self, shown};
use hauberk_host::loader::{self, Module};
use hauberk_host::replace;
use hauberk_reach::{Scope, Start, reach};
use hauberk_signature::Key;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// `roots` are the program, and the libraries that it opens at run time. Each file in the folder has
/// the name by which it is asked for, and none is placed there until all are signed. A folder that
/// was written before is refreshed. `adapt` may change each file, by its path there, before it is signed.
pub fn write(
    roots: &[PathBuf],
    folder: &Path,
    key: &Key,
    options: &Options,
    mut adapt: impl FnMut(&Path, Vec<u8>) -> Result<Vec<u8>>,
) -> Result<Vec<Coverage>> {
    (roots.iter()).try_for_each(|root| hauberk_elf::rewritable::check_file(root))?;
    let modules = loader::closure(roots)?;
    let old = own_files(folder, &modules)?;
    let mut options = options.clone();
    options.has_manifest = true;
    let (mut any_passed, mut passes_unknown) = (BTreeSet::new(), Vec::new());
    for module in &modules {
        let passed = files::read(&module.path).and_then(|file| numbers_passed_to_libc(&file.0));
        let passed = passed
            .with_context(|| shown(&module.path))?
            .unwrap_or_default();
        any_passed.extend(passed.known);
        passes_unknown.push(passed.is_open);
    }
    let reach = reach(&Start::of(&modules, roots.len()), Scope::Lifetime)?;
    options.keep_only(&reach.numbers(&any_passed));
    options.listed.extend(any_passed);

    let cannot_write = || format!("cannot write {}", shown(folder));
    let stage = old.as_ref().map_or(files::folder_of(folder), |_| folder);
    let staged = files::temporary_folder_in(stage).with_context(cannot_write)?;
    let (mut reports, mut manifest) = (Vec::new(), Manifest::default());
    for (module, passes_unknown) in modules.iter().zip(passes_unknown) {
        let name = || shown(&module.path);
        let (bytes, mode) = files::read(&module.path).with_context(name)?;
        let path = folder.join(&module.name);
        let origin = Origin {
            path: std::path::absolute(&module.path)?.into(),
            source: Digests::of(&bytes).source,
        };
        let bytes = adapt(&path, bytes).with_context(name)?;
        let signed = sign(&bytes, key, &options).with_context(name)?;
        let place = staged.path().join(&module.name);
        fs::create_dir_all(files::folder_of(&place)).with_context(cannot_write)?;
        files::write(&place, &signed.bytes, mode)?;
        let entry = Entry::of(&signed.bytes, Some(origin));
        manifest.files.insert(module.name.clone().into(), entry);
        let mut report = Coverage::of(&path, &signed);
        report.passes_unknown_numbers = passes_unknown;
        reports.push(report);
    }
    manifest.write(staged.path(), key)?;
    let written = match old {
        Some(old) => replace::files_in(folder, staged, &old),
        None => fs::rename(staged.path(), folder).map(|()| drop(staged.keep())),
    };
    written.with_context(cannot_write)?;
    Ok(reports)
}

/// The names of the files that an earlier signing put in `folder`, or `None` if there is no folder.
/// Fails if one of the `modules` would take the place of any other file.
fn own_files(folder: &Path, modules: &[Module]) -> Result<Option<Vec<PathBuf>>> {
    if !folder.exists() {
        return Ok(None);
    }
    let is_there = |name: &Path| folder.join(name).symlink_metadata().is_ok();
    let taken = Vec::from_iter(modules.iter().filter(|module| is_there(&module.name)));
    let is_signed = |module: &&Module| {
        let file = files::read(&folder.join(&module.name));
        file.is_ok_and(|it| matches!(Note::read(&it.0), Ok(Some(_))))
    };
    // The seal does not matter, since the key may be a new one.
    let listed = Sealed::read(folder)?.map(|sealed| sealed.untrusted);
    let is_empty = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    ensure!(
        (listed.as_ref()).map_or_else(|| is_empty || taken.iter().any(is_signed), |it| !it.is_root),
        "{} exists and is not an empty folder, or one that --libraries wrote; \
         remove it, or choose another name",
        shown(folder)
    );

    let mut own = vec![PathBuf::from(manifest::NAME)];
    for module in taken {
        let path = folder.join(&module.name);
        let real = folder.canonicalize()?.join(&module.name);
        ensure!(
            module.path.canonicalize()? != real,
            "{} is an input, which is never changed; name another output",
            shown(&path)
        );
        let is_listed = |it: &Manifest| it.files.contains_key(module.name.as_os_str());
        let is_own = || -> Result<bool> {
            Ok(listed
                .as_ref()
                .map_or_else(|| is_signed(&module), is_listed)
                || Digests::at(&path)?.source == Digests::at(&module.path)?.source)
        };
        ensure!(
            path.is_file() && is_own()?,
            "{} is not known to be Hauberk's copy, and would be replaced; move it away",
            shown(&path)
        );
        own.push(module.name.clone());
    }
    // A copy that is no longer needed goes only if it is still as it was written.
    for (name, entry) in listed.unwrap_or_default().files {
        if Digests::at(&folder.join(&name)).is_ok_and(|it| it.own == entry.digest) {
            own.push(name.into());
        }
    }
    Ok(Some(own))
}
