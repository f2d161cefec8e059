//! What a file asks of the loader.

use anyhow::Result;
use object::Endianness;
use object::elf;
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct Needs {
    pub loader: Option<PathBuf>,
    pub libraries: Vec<OsString>,
    /// Those that the loader goes on without.
    pub optional: Vec<OsString>,
    /// Lists of folders, as the file has them.
    pub rpath: OsString,
    pub runpath: OsString,
}

impl Needs {
    /// Takes a 64-bit file for any processor.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let header = elf::FileHeader64::<Endianness>::parse(bytes)?;
        let endian = header.endian()?;
        let segments = header.program_headers(endian, bytes)?;
        let loaded_at = |address: u64| {
            let mut loads = segments
                .iter()
                .filter(|it| it.p_type(endian) == elf::PT_LOAD);
            loads.find_map(|load| {
                let (offset, size) = load.file_range(endian);
                let distance = (address.checked_sub(load.p_vaddr(endian))).filter(|&it| it < size);
                bytes.get(offset.checked_add(distance?)? as usize..)
            })
        };
        let mut needs = Self::default();
        for segment in segments {
            if let Some(loader) = segment.interpreter(endian, bytes)? {
                needs.loader = Some(OsStr::from_bytes(loader).into());
            }
            let entries = segment.dynamic(endian, bytes)?.unwrap_or_default().iter();
            let entries = entries.map(|entry| (entry.tag32(endian), entry.d_val(endian)));
            let entries = entries.take_while(|(tag, _)| *tag != Some(elf::DT_NULL));
            let table = (entries.clone()).find(|(tag, _)| *tag == Some(elf::DT_STRTAB));
            let text = |offset| {
                let rest = table.and_then(|(_, start)| loaded_at(start.wrapping_add(offset)));
                let text = rest.unwrap_or_default().split(|&byte| byte == 0).next();
                OsStr::from_bytes(text.unwrap_or_default()).to_owned()
            };
            for (tag, value) in entries {
                match tag {
                    Some(elf::DT_NEEDED | elf::DT_FILTER) => needs.libraries.push(text(value)),
                    Some(elf::DT_AUXILIARY) => needs.optional.push(text(value)),
                    Some(elf::DT_RPATH) => needs.rpath = text(value),
                    Some(elf::DT_RUNPATH) => needs.runpath = text(value),
                    _ => {}
                }
            }
        }
        Ok(needs)
    }
}
