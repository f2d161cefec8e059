//! Finds the absolute addresses of code, by the relocations.

use crate::units::Code;
use anyhow::{Context, Result, bail, ensure};
use hauberk_elf::abi::NOTE_SECTION;
use hauberk_elf::{Relocation, relocation};
use hauberk_rewrite::File;
use object::read::elf::{Dyn, FileHeader, ProgramHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex, elf};
use std::collections::BTreeMap;
use std::mem::offset_of;

type Entry = elf::Rela64<LE>;
const WORD: usize = size_of::<u64>();
/// Where compilers put the tables of a `switch` or a computed `goto`.
const ORDINARY_DATA: [&[u8]; 4] = [b".data", b".data.rel.ro", b".rodata", b".got"];

/// What a pointer tells of its target.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The loader calls it.
    Entry,
    /// It may be jumped to.
    Label,
    Unknown,
}

/// A field that holds an address of code.
pub struct Slot {
    pub at: u64,
    pub size: usize,
    pub target: u64,
    pub role: Role,
}

#[derive(Default)]
pub struct Slots {
    pub of_code: Vec<Slot>,
    /// The other addresses that relocations and exports name.
    pub data_targets: Vec<u64>,
    /// Code that is addressed by its distance from other code.
    pub fixed: Vec<u64>,
    /// Each pointer that a relocation marks, by where the running program has it.
    pub pointers: BTreeMap<u64, u64>,
    /// The functions that choose what a slot is to hold, by slot.
    pub resolvers: BTreeMap<u64, u64>,
}

struct Reader<'a, 'data> {
    file: &'a File<'data>,
    code: &'a Code<'data>,
    slots: Slots,
}

pub fn read<'data>(file: &File<'data>, code: &Code<'data>) -> Result<Slots> {
    let mut reader = Reader {
        file,
        code,
        slots: Slots::default(),
    };
    let sections = file.header().sections(LE, file.bytes)?;
    let mut has_kept_relocations = false;
    for section in sections.iter() {
        for slot in section.relr(LE, file.bytes)?.into_iter().flatten() {
            reader.add_in_place(slot, WORD);
        }
        let Some((entries, link)) = section.rela(LE, file.bytes)? else {
            continue;
        };
        let symbols = match link {
            SectionIndex(0) => &[][..],
            _ => sections.section(link)?.data_as_array(LE, file.bytes)?,
        };
        if is_loaded(section) {
            reader.read_dynamic(section.sh_addr(LE), entries, symbols)?;
        } else if file.image.is_fixed() {
            let subject = sections.section(section.info_link(LE))?;
            has_kept_relocations |= subject.sh_addr(LE) == code.text.start;
            // The one is written anew, and the other names only the runtime, which stays.
            let name = sections.section_name(LE, subject)?;
            if is_loaded(subject) && ![b".eh_frame", NOTE_SECTION.as_bytes()].contains(&name) {
                reader.read_kept(entries, symbols)?;
            }
        }
    }
    if file.image.is_fixed() {
        ensure!(
            has_kept_relocations,
            "it has a fixed address and no relocations, so its pointers cannot be told from numbers; \
             link it with -pie, or with -Wl,--emit-relocs and do not strip it"
        );
        // The linker fills these in itself.
        let got = file.image.section_named(".got");
        for slot in got.iter().flat_map(|got| got.word_addresses()) {
            reader.add_in_place(slot, WORD);
        }
    }
    reader.read_init_and_fini()?;
    let exports = file.image.file().elf_dynamic_symbol_table().iter();
    let objects = exports.filter(|symbol| symbol.st_type() == elf::STT_OBJECT);
    (reader.slots.data_targets).extend(objects.filter_map(address_of));
    Ok(reader.slots)
}

pub fn is_loaded(section: &elf::SectionHeader64<LE>) -> bool {
    section.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0
}

impl Reader<'_, '_> {
    fn value_at(&self, address: u64, size: usize) -> Option<u64> {
        let mut word = [0; WORD];
        word[..size].copy_from_slice(self.file.image.bytes_from(address).get(..size)?);
        Some(u64::from_le_bytes(word))
    }

    fn role_at(&self, address: u64) -> Role {
        const ARRAYS: [u32; 3] = [
            elf::SHT_INIT_ARRAY,
            elf::SHT_FINI_ARRAY,
            elf::SHT_PREINIT_ARRAY,
        ];
        match self.file.image.section_at(address) {
            Some(section) if ARRAYS.contains(&section.kind) => Role::Entry,
            Some(section) if ORDINARY_DATA.contains(&section.name) => Role::Label,
            _ => Role::Unknown,
        }
    }

    fn add(&mut self, at: u64, size: usize, target: u64, role: Role) {
        match self.code.index_at(target) {
            Some(_) => self.slots.of_code.push(Slot {
                at,
                size,
                target,
                role,
            }),
            None => self.slots.data_targets.push(target),
        }
    }

    fn add_in_place(&mut self, at: u64, size: usize) {
        if let Some(target) = self.value_at(at, size) {
            self.slots.pointers.insert(at, target);
            self.add(at, size, target, self.role_at(at));
        }
    }

    fn read_dynamic(
        &mut self,
        table: u64,
        entries: &[Entry],
        symbols: &[elf::Sym64<LE>],
    ) -> Result<()> {
        for (index, entry) in entries.iter().enumerate() {
            let (slot, addend) = (entry.r_offset(LE), entry.r_addend(LE) as u64);
            let home = self.file.image.section_at(slot);
            ensure!(
                home.is_none_or(|section| section.name != b".eh_frame"),
                "the loader changes its unwind tables; rebuild it with -fPIC"
            );
            let role = match relocation(entry.r_type(LE, false)) {
                Relocation::Relative => {
                    self.slots.pointers.insert(slot, addend);
                    self.role_at(slot)
                }
                Relocation::Resolved => {
                    self.slots.resolvers.insert(slot, addend);
                    Role::Entry
                }
                _ => {
                    let symbol = symbol_of(entry, symbols)?;
                    if let Some(start) = symbol.filter(|_| addend != 0).and_then(address_of) {
                        self.slots.fixed.extend([start, start.wrapping_add(addend)]);
                    }
                    continue;
                }
            };
            let field = index * size_of::<Entry>() + offset_of!(Entry, r_addend);
            self.add(table.wrapping_add(field as u64), WORD, addend, role);
            // GNU ld writes the addend into the slot too.
            if self.value_at(slot, WORD) == Some(addend) {
                self.add(slot, WORD, addend, role);
            }
        }
        Ok(())
    }

    /// Those that `--emit-relocs` keeps. Relative ones add nothing to what the code itself shows.
    fn read_kept(&mut self, entries: &[Entry], symbols: &[elf::Sym64<LE>]) -> Result<()> {
        for entry in entries {
            let Some(symbol) = symbol_of(entry, symbols)? else {
                continue;
            };
            let (at, start) = (entry.r_offset(LE), address_of(symbol));
            let unit = start.and_then(|start| self.code.index_at(start));
            let size = match relocation(entry.r_type(LE, false)) {
                Relocation::Address(size) => size,
                // The linker may have turned the load from the GOT into a constant.
                Relocation::DistanceToSlot(size) if self.value_at(at, size) == start => size,
                Relocation::Distance(WORD) | Relocation::DistanceFromTable if unit.is_some() => {
                    bail!(crate::accept::LARGE_MODEL)
                }
                _ => continue,
            };
            let Some(target) = self.value_at(at, size) else {
                continue;
            };
            self.slots.pointers.insert(at, target);
            if unit.is_none() {
                // The address of an array, less a constant, may seem to be one of code.
                self.slots.data_targets.push(target);
            } else if symbol.st_type() == elf::STT_SECTION || unit == self.code.index_at(target) {
                self.add(at, size, target, self.role_at(at));
            } else {
                self.slots.fixed.extend(start.into_iter().chain([target]));
            }
        }
        Ok(())
    }

    fn read_init_and_fini(&mut self) -> Result<()> {
        for segment in self.file.segments() {
            let entries = segment.dynamic(LE, self.file.bytes)?.unwrap_or_default();
            for (index, entry) in entries.iter().enumerate() {
                if matches!(entry.tag32(LE), Some(elf::DT_INIT | elf::DT_FINI)) {
                    let field = index * size_of_val(entry) + offset_of!(elf::Dyn64<LE>, d_val);
                    let at = segment.p_vaddr(LE).wrapping_add(field as u64);
                    self.add(at, WORD, entry.d_val(LE), Role::Entry);
                }
            }
        }
        Ok(())
    }
}

fn symbol_of<'a>(
    entry: &Entry,
    symbols: &'a [elf::Sym64<LE>],
) -> Result<Option<&'a elf::Sym64<LE>>> {
    let missing = "corrupt ELF file: a relocation has no symbol";
    let find = |SymbolIndex(index)| symbols.get(index).context(missing);
    entry.symbol(LE, false).map(find).transpose()
}

/// Unless it is undefined, or its value is no address.
pub fn address_of(symbol: &elf::Sym64<LE>) -> Option<u64> {
    let has_none = matches!(symbol.st_shndx(LE), elf::SHN_UNDEF | elf::SHN_ABS)
        || symbol.st_type() == elf::STT_TLS;
    (!has_none).then(|| symbol.st_value(LE))
}
