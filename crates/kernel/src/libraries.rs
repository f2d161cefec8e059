//! Finds the loader and the shared libraries of a program, without running it.

use crate::Arch;
use anyhow::{Context, Result, bail};
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH};
use object::read::elf::{Dyn, ElfFile64, ProgramHeader};
use object::{Endianness, Object};
use std::path::{Path, PathBuf};

/// A file of this machine, and where the guest's loader looks for it.
pub struct Needed {
    pub host: PathBuf,
    pub guest: PathBuf,
}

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
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let mut paths = Vec::new();
    for header in file.elf_program_headers() {
        if let Some(loader) = header.interpreter(endian, contents)? {
            paths.push(PathBuf::from(std::str::from_utf8(loader)?));
        }
    }
    let mut has_search_path = false;
    if let Some((entries, link)) = sections.dynamic(endian, contents)? {
        let strings = sections.strings(endian, contents, link)?;
        for entry in entries {
            let tag = entry.tag32(endian);
            has_search_path |= matches!(tag, Some(DT_RPATH | DT_RUNPATH));
            if tag == Some(DT_NEEDED) {
                let name = std::str::from_utf8(entry.string(endian, strings)?)?;
                paths.push(Path::new("/lib").join(arch.triple).join(name));
            }
        }
    }
    let found = paths.into_iter().map(|guest| find(guest, arch));
    found
        .filter(|found| found.is_ok() || !has_search_path)
        .collect()
}

fn find(guest: PathBuf, arch: &Arch) -> Result<Needed> {
    let name = guest.file_name().unwrap_or_default();
    let cross = Path::new("/usr").join(arch.triple).join("lib").join(name);
    let host = [guest.clone(), cross]
        .into_iter()
        .find(|path| path.exists());
    let host = host.with_context(|| format!("it needs {}, which is missing", guest.display()))?;
    Ok(Needed { host, guest })
}
