//! Gives a relocatable object addresses, so that it can be read like a linked file.
//!
//! Each byte lies at its processor's base plus its offset in the file. Past the file, each symbol has a
//! slot in the GOT, and a place of its own, which stands for it if it is undefined.

use crate::runtime::{OBJECT_RUNTIME, routine_in_object};
use crate::{Machine, Relocation, field};
use anyhow::{Context, Result, ensure};
use object::read::elf::{FileHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, SymbolIndex, elf};
use std::mem::offset_of;
use std::ops::Range;

const SYMBOLS: u64 = 0x5000_0000;
pub(crate) const SLOTS: Range<u64> = 0x6000_0000..0x7000_0000;
const SYMBOL_SPACING: u64 = 8;
/// What has no bytes in the file.
const NOWHERE: u64 = OBJECT_RUNTIME.end;
const CORRUPT: &str = "truncated or corrupt ELF file";

type Header = elf::FileHeader64<LE>;

/// A copy of an object, with addresses filled in and relocations applied.
pub struct PlacedObject {
    pub(crate) bytes: Vec<u8>,
    pub(crate) machine: Machine,
    /// Its code holds absolute addresses, and so fits only a fixed-address program.
    pub is_fixed: bool,
}

pub(crate) fn place_of_symbol(index: SymbolIndex) -> u64 {
    SYMBOLS + index.0 as u64 * SYMBOL_SPACING
}

pub(crate) fn slot_of_symbol(index: SymbolIndex) -> u64 {
    place_of_symbol(index) - SYMBOLS + SLOTS.start
}

impl PlacedObject {
    pub fn new(data: &[u8]) -> Result<Self> {
        let header = Header::parse(data).context(CORRUPT)?;
        let sections = header.sections(LE, data).context(CORRUPT)?;
        let symbols = (sections.symbols(LE, data, elf::SHT_SYMTAB)).context(CORRUPT)?;
        let machine = Machine::numbered(header.e_machine(LE))
            .with_context(|| format!("not an {} ELF file", Machine::names()))?;
        let base = machine.numbers().object_base;
        ensure!(
            base + (data.len() as u64) < OBJECT_RUNTIME.start
                && place_of_symbol(SymbolIndex(symbols.len())) < SLOTS.start,
            "an object of {} MiB or more; audit the linked file",
            (OBJECT_RUNTIME.start - base) >> 20
        );
        let mut placed = Self {
            bytes: data.to_vec(),
            machine,
            is_fixed: false,
        };
        let offset_of = |field: *const u8| field.addr() - data.as_ptr().addr();
        let start_of = |section: &elf::SectionHeader64<LE>| match section.file_range(LE) {
            Some((offset, _)) => base.wrapping_add(offset),
            None => NOWHERE,
        };
        for section in sections.iter() {
            let at = offset_of((&raw const section.sh_addr).cast());
            placed.write(at, &start_of(section).to_le_bytes())?;
        }

        let mut values = Vec::with_capacity(symbols.len());
        for (index, symbol) in symbols.enumerate() {
            let home = symbols.symbol_section(LE, symbol, index).context(CORRUPT)?;
            let value = match home {
                Some(home) => start_of(sections.section(home).context(CORRUPT)?)
                    .wrapping_add(symbol.st_value(LE)),
                None if symbol.is_absolute(LE) => symbol.st_value(LE),
                None => (symbols.symbol_name(LE, symbol).ok())
                    .and_then(|name| match (machine, name) {
                        (Machine::Aarch64, b"_GLOBAL_OFFSET_TABLE_") => Some(SLOTS.start),
                        _ => routine_in_object(machine, name),
                    })
                    .unwrap_or(place_of_symbol(index)),
            };
            let at = offset_of((&raw const *symbol).cast()) + offset_of!(elf::Sym64<LE>, st_value);
            placed.write(at, &value.to_le_bytes())?;
            values.push(value);
        }

        let mut room = data.len();
        for section in sections.iter() {
            ensure!(
                section.sh_type(LE) != elf::SHT_CREL,
                "its relocations are compressed; audit the linked file"
            );
            let Some((relocations, _)) = section.rela(LE, data).context(CORRUPT)? else {
                continue;
            };
            room = (room.checked_sub(relocations.len())).context(CORRUPT)?;
            let target = sections.section(section.info_link(LE)).context(CORRUPT)?;
            if target.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0 {
                for relocation in relocations {
                    placed.relocate(relocation, target, &values)?;
                }
            }
        }
        Ok(placed)
    }

    /// Those kinds that do not bear on the flow of control are left out.
    fn relocate(
        &mut self,
        relocation: &elf::Rela64<LE>,
        section: &elf::SectionHeader64<LE>,
        values: &[u64],
    ) -> Result<()> {
        let index = SymbolIndex(relocation.r_sym(LE, false) as usize);
        let addend = relocation.r_addend(LE);
        let value = (values.get(index.0).context(CORRUPT)?).wrapping_add_signed(addend);
        let slot = slot_of_symbol(index).wrapping_add_signed(addend);
        let offset = section.sh_offset(LE).wrapping_add(relocation.r_offset(LE));
        let numbers = self.machine.numbers();
        let here = numbers.object_base.wrapping_add(offset);
        let (number, size) = match (numbers.relocation)(relocation.r_type(LE, false)) {
            Relocation::Address(size) => {
                self.is_fixed |= size < size_of::<u64>();
                (value, size)
            }
            Relocation::Distance(size) => (value.wrapping_sub(here), size),
            Relocation::DistanceToSlot(size) => (slot.wrapping_sub(here), size),
            Relocation::Bits(bits) => {
                const SIZE: usize = size_of::<u32>();
                let bytes = (self.bytes.get(offset as usize..)).and_then(|it| it.get(..SIZE));
                let word = u32::from_le_bytes(field(bytes.context(CORRUPT)?, 0));
                self.is_fixed |= bits.is_absolute();
                (
                    bits.put(word, if bits.of_slot { slot } else { value }, here)
                        .into(),
                    SIZE,
                )
            }
            _ => return Ok(()),
        };
        ensure!(
            relocation.r_offset(LE).saturating_add(size as u64) <= section.sh_size(LE),
            CORRUPT
        );
        self.write(offset as usize, &number.to_le_bytes()[..size])
    }

    fn write(&mut self, at: usize, bytes: &[u8]) -> Result<()> {
        let place = (self.bytes.get_mut(at..)).and_then(|rest| rest.get_mut(..bytes.len()));
        place.context(CORRUPT)?.copy_from_slice(bytes);
        Ok(())
    }
}
