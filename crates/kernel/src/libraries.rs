//! Places the loader and the shared libraries of a program in a guest.

use crate::Arch;
use anyhow::{Context, Result, bail};
use hauberk_host::loader::Needs;
use object::read::elf::ElfFile64;
use object::{Endianness, Object};
use std::path::{Path, PathBuf};

/// A file of this machine, and where the guest's loader looks for it.
type Needed = (PathBuf, PathBuf);

/// What `contents` needs directly, if it is a 64-bit ELF file. A library that only a search path of
/// the file's own can find is left to the user.
pub fn needed(contents: &[u8], arch: &Arch) -> Result<Vec<Needed>> {
    let Ok(file) = ElfFile64::<Endianness>::parse(contents) else {
        return Ok(Vec::new());
    };
    if file.architecture() != arch.elf {
        let (found, wanted) = (file.architecture(), arch.name);
        bail!("it is built for {found:?}, and the guest is {wanted}; see --arch");
    }
    let needs = Needs::read(contents)?;
    let has_search_path = !(needs.rpath.is_empty() && needs.runpath.is_empty());
    let folder = Path::new("/lib").join(arch.triple);
    let libraries = needs.libraries.iter().map(|name| folder.join(name));
    let found = (needs.loader.into_iter().chain(libraries)).map(|guest| find(guest, arch));
    found
        .filter(|found| found.is_ok() || !has_search_path)
        .collect()
}

fn find(guest: PathBuf, arch: &Arch) -> Result<Needed> {
    let name = guest.file_name().unwrap_or_default();
    let cross = Path::new("/usr").join(arch.triple).join("lib").join(name);
    let host = [&guest, &cross].into_iter().find(|it| it.exists()).cloned();
    let host = host.with_context(|| format!("it needs {}, which is missing", guest.display()))?;
    Ok((host, guest))
}
