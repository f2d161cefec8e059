//! The install-time flow: files that were signed before, with a key from a file.

use crate::cache::{Cache, Stamp};
use crate::copies::SignedCopy;
use crate::scan::{self, Found};
use crate::view::{Mode, View};
use crate::{other_ways, process};
use anyhow::{Context, Result, bail, ensure};
use hauberk_host::files::{self, shown};
use hauberk_host::loader::Module;
use hauberk_sign::key_file::KeyFile;
use hauberk_sign::manifest::{self, Digests, Manifest, Sealed};
use hauberk_sign::{Format, Note, Table, Verdict};
use hauberk_signature::Key;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const ROOT: &str = "/";

/// The folder that holds the program, and the manifest of that, or else of a signed root.
fn locate(needed: &[Module]) -> Result<(PathBuf, Option<Sealed>)> {
    let folder = files::folder_of(&needed[0].path.canonicalize()?).to_owned();
    let sealed = match Sealed::read(&folder)? {
        None => Sealed::read(ROOT.as_ref())?.filter(|it| it.untrusted.is_root),
        // A root that is mounted here is no signed folder.
        own => own.filter(|it| !it.untrusted.is_root || folder == Path::new(ROOT)),
    };
    Ok((folder, sealed))
}

/// Whether the program is part of a signed root.
pub fn is_in_root(needed: &[Module]) -> Result<bool> {
    Ok(locate(needed)?.1.is_some_and(|it| it.untrusted.is_root))
}

/// Finds which gates close in a signed root. A start has no need of that, and it takes an analysis.
pub fn find_closed(copies: &mut [SignedCopy], needed: &[Module]) -> Result<()> {
    let modules = needed.iter().map(|it| Ok(files::read(&it.path)?.0));
    let modules = modules.collect::<Result<Vec<_>>>()?;
    for copy in copies {
        copy.closed = hauberk_sign::gates::closed_at_start(&files::read(&copy.path)?.0, &modules)?;
    }
    Ok(())
}

/// A signed root needs a namespace only to mask a key file that the program could read.
pub fn mode(asked: Mode, needed: &[Module], key: &KeyFile) -> Result<Mode> {
    let is_root = is_in_root(needed)?;
    Ok(match asked {
        Mode::Auto if is_root && is_out_of_reach(key)? => Mode::InPlace,
        _ => match asked.settle() {
            Mode::Loader if is_root => Mode::InPlace,
            mode => mode,
        },
    })
}

/// The signed files that the program will use. Fails if any file is not as its manifest has it.
pub fn collect(
    cache: &Cache,
    needed: &[Module],
    key: &Key,
    format: Format,
) -> Result<Vec<SignedCopy>> {
    let (folder, sealed) = locate(needed)?;
    let manifest = sealed.map(|sealed| sealed.open(key)).transpose()?;
    let checker = Checker {
        cache,
        key,
        format,
        manifest: manifest.as_ref(),
    };
    match &manifest {
        Some(manifest) if manifest.is_root => from_root(&checker, manifest, needed),
        Some(manifest) => {
            checker.check_folder(manifest, &folder, needed)?;
            from_folder(&checker, &folder, needed)
        }
        None => from_folder(&checker, &folder, needed),
    }
}

/// A root has too many files to check at each start, so this checks those that the program loads.
fn from_root(checker: &Checker, manifest: &Manifest, needed: &[Module]) -> Result<Vec<SignedCopy>> {
    let mut copies = Vec::new();
    for module in needed {
        let path = module.path.canonicalize()?;
        let name = path.strip_prefix(ROOT)?;
        let fault = match manifest.excludes(name) {
            true => {
                let verdict = hauberk_sign::verify(&files::read(&path)?.0, checker.key)?;
                Some(verdict).filter(|it| !it.passes())
            }
            false => manifest.fault(ROOT.as_ref(), name, checker.key, |it| checker.digests(it))?,
        };
        ensure!(
            fault.is_none(),
            "{} is not as `hauberk sign --root` left it; run that again after each change, and \
             give it --exclude for programs that are mounted later",
            shown(&path)
        );
        let entry = manifest.files.get(name.as_os_str());
        if entry.is_none_or(|it| it.is_signed) {
            let copy = checker.signed_at(&path)?;
            copies.extend(copy.map(|copy| SignedCopy {
                bytes: None,
                ..copy
            }));
        }
    }
    Ok(copies)
}

/// Each file that the program needs must have no sites, be signed, or have a signed copy beside the
/// program, as `hauberk sign --libraries` leaves them.
fn from_folder(checker: &Checker, folder: &Path, needed: &[Module]) -> Result<Vec<SignedCopy>> {
    let cache = checker.cache;
    let mut copies = Vec::new();
    for module in needed {
        let file = scan::file(cache, &module.path)?;
        // The system's own file may be signed too, as part of a root.
        let has_twin = checker.manifest.is_some_and(|it| {
            let entry = it.files.get(module.name.as_os_str());
            entry.is_some_and(|it| it.is_signed) && file.path != folder.join(&module.name)
        });
        let own = (!has_twin).then(|| checker.signed(&file)).transpose()?;
        if let Some(mut copy) = own.flatten() {
            copy.bytes = None;
            copies.push(copy);
        } else {
            let copy = checker.stand_in(&folder.join(&module.name), &file)?;
            ensure!(
                copy.is_some() || !file.facts.has_sites,
                "{} makes system calls and is not signed; sign the program with `hauberk sign`, \
                 and with --libraries if it is dynamic",
                shown(&module.path)
            );
            copies.extend(copy);
        }
    }

    // The folder may also have copies of system libraries that are opened later.
    let stand_ins = copies.iter().filter(|copy| copy.bytes.is_some());
    let homes: Vec<_> = stand_ins
        .filter_map(|copy| Some(copy.path.parent()?.to_owned()))
        .collect();
    let mut pairs = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        pairs.extend(
            homes
                .iter()
                .map(|it| (entry.path(), it.join(entry.file_name()))),
        );
    }
    // What was included lies anywhere, and is executed or opened by its old path.
    for (name, entry) in checker.manifest.iter().flat_map(|it| &it.files) {
        let is_needed = needed.iter().any(|it| it.name == Path::new(name));
        let origin = entry
            .origin
            .as_ref()
            .filter(|_| entry.is_signed && !is_needed);
        pairs.extend(origin.map(|it| (folder.join(name), it.path.clone().into())));
    }
    for (twin, original) in pairs {
        let Ok(file) = scan::file(cache, &original) else {
            continue;
        };
        if copies.iter().all(|copy| copy.path != file.path) {
            if let Some(mut copy) = checker.stand_in(&twin, &file)? {
                copy.is_needed = false;
                copies.push(copy);
            }
        }
    }
    Ok(copies)
}

/// A library with no sites is worth its stand-in only for its different code.
fn diversified(file: &Found) -> Result<Option<SignedCopy>> {
    let (bytes, _) = files::read(&file.path).with_context(|| shown(&file.path))?;
    Ok(hauberk_sign::is_diversified(&bytes).then(|| SignedCopy {
        path: file.path.clone(),
        bytes: Some(bytes),
        is_needed: true,
        ..SignedCopy::default()
    }))
}

struct Checker<'a> {
    cache: &'a Cache,
    key: &'a Key,
    format: Format,
    manifest: Option<&'a Manifest>,
}

impl Checker<'_> {
    /// A file is read only once after each change, so that a start is quick.
    fn digests(&self, path: &Path) -> Result<Digests> {
        let (name, stamp) = (("digests", path), Stamp::of(&path.metadata()?));
        let compute = || Digests::at(path).inspect(|it| self.cache.store(name, stamp, it));
        self.cache.load(name, stamp).map_or_else(compute, Ok)
    }

    fn check_folder(&self, manifest: &Manifest, folder: &Path, needed: &[Module]) -> Result<()> {
        for name in manifest.names_in(folder)? {
            if let Some(fault) = manifest.fault(folder, &name, self.key, |it| self.digests(it))? {
                return Err(fault.about(&folder.join(name)));
            }
        }
        // The loader may find another file than the one that was copied.
        for module in &needed[1..] {
            let Some(entry) = manifest.files.get(module.name.as_os_str()) else {
                continue;
            };
            if !entry.stands_for(&self.digests(&module.path)?) {
                return Err(Verdict::Stale(module.path.clone()).about(&folder.join(&module.name)));
            }
        }
        Ok(())
    }

    /// `None` if the file is not signed, and an error if it is signed for another run.
    fn signed(&self, file: &Found) -> Result<Option<SignedCopy>> {
        match file.facts.has_sites {
            true => self.signed_at(&file.path),
            false => Ok(None),
        }
    }

    fn signed_at(&self, path: &Path) -> Result<Option<SignedCopy>> {
        let name = || shown(path);
        let (bytes, _) = files::read(path).with_context(name)?;
        let Some(note) = Note::read(&bytes).with_context(name)? else {
            return Ok(None);
        };
        manifest::ensure_key(path, note.key_id, self.key)?;
        ensure!(
            self.manifest.is_some() || !note.options.has_manifest,
            "{} was signed as part of a folder or root, whose {} is missing; put that back, or \
             sign again",
            name(),
            manifest::NAME
        );
        ensure!(
            note.options.format == self.format,
            "{} is signed for another verifier; choose that one, or sign with another --format",
            name()
        );
        // Where there is a manifest, that has vouched for each byte.
        if !note.options.has_manifest {
            let (name, stamp) = (("valid", path), Stamp::at(path));
            if self.cache.read(name, stamp).is_none() {
                let verdict = hauberk_sign::verify(&bytes, self.key)?;
                ensure!(verdict.passes(), verdict.about(path));
                self.cache.write(name, stamp, &[]);
            }
        }
        let (_, table) = Table::read(&bytes).ok_or_else(|| Verdict::Changed.about(path))?;
        Ok(Some(SignedCopy {
            path: path.to_owned(),
            bytes: Some(bytes),
            sites: table.sites,
            is_needed: true,
            unreached: note.options.unreached,
            ..SignedCopy::default()
        }))
    }

    /// `None` if there is no signed or diversified file at `path`.
    fn stand_in(&self, path: &Path, original: &Found) -> Result<Option<SignedCopy>> {
        if !path.is_file() {
            return Ok(None);
        }
        let twin = scan::file(self.cache, path)?;
        let copy = match original.facts.has_sites {
            true => self.signed(&twin)?,
            false if twin.path == original.path => None,
            false => diversified(&twin)?,
        };
        let Some(copy) = copy else {
            return Ok(None);
        };
        let (name, stamps) = (("twin", &twin.path), (twin.stamp, original.stamp));
        if self.cache.read(name, stamps).is_none() {
            let signed = copy.bytes.as_deref().unwrap_or_default();
            let source = hauberk_sign::unsigned_form(signed).with_context(|| shown(path))?;
            let system = files::read(&original.path)?.0;
            let system = hauberk_sign::unsigned_form(&system)?.unwrap_or(system);
            ensure!(
                source.as_ref() == Some(&system)
                    || hauberk_sign::is_diversified_from(signed, &system),
                "{} has changed since {} was made from it; sign the program again",
                shown(&original.path),
                shown(path)
            );
            self.cache.write(name, stamps, &[]);
        }
        let path = original.path.clone();
        Ok(Some(SignedCopy { path, ..copy }))
    }
}

/// Whether the program could not read the key even with no mask. A pipe will be empty by then, and a
/// file may be closed to the user that the launcher has become.
pub fn is_out_of_reach(key: &KeyFile) -> Result<bool> {
    let file = key.file.metadata()?;
    let user = rustix::process::geteuid();
    let is_foreign = !user.is_root() && file.uid() != user.as_raw();
    Ok(!file.is_file() || is_foreign && fs::File::open(key.path).is_err())
}

/// Makes sure that the program cannot read the key where the launcher did.
pub fn hide_key(file: &KeyFile, view: Option<&View>) -> Result<()> {
    let (path, key) = (file.path, file.file.metadata()?);
    if !key.is_file() {
        return Ok(());
    }
    for fd in process::open_descriptors()? {
        let open = fs::metadata(format!("/proc/self/fd/{fd}"));
        if open.is_ok_and(|open| (open.dev(), open.ino()) == (key.dev(), key.ino())) {
            process::close_on_exec(fd);
        }
    }
    if key.nlink() == 0 || is_out_of_reach(file)? {
        return Ok(());
    }
    if view.is_none() && file.is_credential() && key.nlink() == 1 {
        return crate::credential::hide(path);
    }
    let Some(view) = view else {
        bail!(
            "with no namespace to mask it in, the program could read the key file {}; give the file \
             to root and start as root with --user NAME, or pass it through a pipe, as in \
             --key <(sudo cat FILE)",
            shown(path)
        );
    };
    ensure!(
        key.nlink() == 1,
        "the key file {} has other names, by which the program could read it; remove those links",
        shown(path)
    );
    other_ways::refuse_open_folders(path)?;
    other_ways::paths(path)?
        .iter()
        .try_for_each(|it| view.mask(it))
}
