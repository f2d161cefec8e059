//! What the program headers and the dynamic section ask of the loader.

use crate::Image;
use anyhow::{Context, Result};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{LittleEndian as LE, elf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    FixedProgram,
    PositionIndependentProgram,
    SharedObject,
}

#[derive(Clone, Copy, Debug)]
pub struct Headers {
    pub kind: Kind,
    /// A program that needs no dynamic loader.
    pub is_static: bool,
    /// Some data becomes read-only after relocation.
    pub relro: bool,
    /// The slots that the PLT jumps through stay writable.
    pub writable_plt_slots: bool,
    pub executable_stack: bool,
    pub writable_code: bool,
}

impl Headers {
    pub fn read(image: &Image) -> Result<Self> {
        let segments = image.file.elf_program_headers();
        let find = |kind| segments.iter().find(|segment| segment.p_type(LE) == kind);
        let dynamic = find(elf::PT_DYNAMIC)
            .map(|segment| segment.dynamic(LE, image.file.data()))
            .transpose()
            .context("bad dynamic section")?
            .flatten()
            .unwrap_or_default();
        let value = |tag| {
            let mut entries = dynamic
                .iter()
                .take_while(|entry| entry.tag32(LE) != Some(elf::DT_NULL));
            entries.find_map(|entry| (entry.tag32(LE) == Some(tag)).then(|| entry.d_val(LE)))
        };
        let flag = |tag, bit: u32| value(tag).is_some_and(|flags| flags & u64::from(bit) != 0);

        let has_loader = find(elf::PT_INTERP).is_some();
        let kind = if image.file.elf_header().e_type(LE) == elf::ET_EXEC {
            Kind::FixedProgram
        } else if flag(elf::DT_FLAGS_1, elf::DF_1_PIE) || value(elf::DT_DEBUG).is_some() {
            Kind::PositionIndependentProgram
        } else {
            Kind::SharedObject
        };
        let is_static = kind != Kind::SharedObject && !has_loader;

        let relro = find(elf::PT_GNU_RELRO).map(|segment| {
            segment.p_vaddr(LE)..segment.p_vaddr(LE).saturating_add(segment.p_memsz(LE))
        });
        let writable_plt_slots = if is_static {
            // Nothing binds lazily here, but the slots of ifuncs may still lie outside RELRO.
            image.section_named(".got.plt").is_some_and(|slots| {
                let last = slots.range().end - 1;
                !relro.as_ref().is_some_and(|relro| relro.contains(&last))
            })
        } else {
            !(flag(elf::DT_FLAGS, elf::DF_BIND_NOW)
                || flag(elf::DT_FLAGS_1, elf::DF_1_NOW)
                || value(elf::DT_BIND_NOW).is_some())
        };

        let allows =
            |segment: &elf::ProgramHeader64<LE>, flags| segment.p_flags(LE) & flags == flags;
        Ok(Self {
            kind,
            is_static,
            relro: relro.is_some(),
            writable_plt_slots,
            executable_stack: find(elf::PT_GNU_STACK).is_none_or(|stack| allows(stack, elf::PF_X)),
            writable_code: segments.iter().any(|segment| {
                segment.p_type(LE) == elf::PT_LOAD && allows(segment, elf::PF_W | elf::PF_X)
            }),
        })
    }
}
