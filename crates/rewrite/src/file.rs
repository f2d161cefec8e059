//! A file's segments, checked so that the later phases can compute with them.

use anyhow::{Context, Result, ensure};
use hauberk_code::Unwind;
use hauberk_elf::Image;
use hauberk_isa::dwarf::SIGNAL_RETURN;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::ProgramHeader;
use object::{LittleEndian as LE, Object, ObjectSymbol, pod};
use std::ops::Range;

/// The largest file that is read, in bytes.
pub const SIZE_LIMIT: u64 = 4 << 30;
pub const PAGE: u64 = 4096;
/// Where user space ends.
const ADDRESS_LIMIT: u64 = 1 << 47;
const MUSL_LOADER_SYMBOL: &str = "_dlstart";

pub type Segment = ProgramHeader64<LE>;

pub struct File<'data> {
    pub bytes: &'data [u8],
    pub image: Image<'data>,
    pub unwind: Unwind<'data>,
    /// The code that has unwind entries, sorted.
    pub functions: Vec<Range<u64>>,
}

impl<'data> File<'data> {
    pub fn parse(bytes: &'data [u8]) -> Result<Self> {
        ensure!(
            bytes.len() as u64 <= SIZE_LIMIT,
            "larger than the limit of {} GiB; strip its debugging information",
            SIZE_LIMIT >> 30
        );
        hauberk_elf::rewritable::check(bytes)?;
        let image = Image::parse_loaded(bytes)?;
        check_segments(&image)?;
        let unwind = Unwind::read(&image)?;
        let mut functions: Vec<_> = unwind.ranges().collect();
        functions.retain(|function| image.code(function).is_some());
        for function in &mut functions {
            // This entry starts a byte early, in the middle of whatever lies there.
            if (image.bytes_from(function.start + 1)).starts_with(SIGNAL_RETURN) {
                function.start += 1;
            }
        }
        Ok(Self {
            bytes,
            image,
            unwind,
            functions,
        })
    }

    pub fn header(&self) -> &'data FileHeader64<LE> {
        self.image.file().elf_header()
    }

    pub fn segments(&self) -> &'data [Segment] {
        self.image.file().elf_program_headers()
    }

    pub fn loads(&self) -> impl Iterator<Item = &'data Segment> + use<'data> {
        (self.segments().iter()).filter(|segment| segment.p_type(LE) == elf::PT_LOAD)
    }

    pub fn function_at(&self, address: u64) -> Option<&Range<u64>> {
        let after = self.functions.partition_point(|f| f.start <= address);
        (self.functions[..after].last()).filter(|function| function.contains(&address))
    }

    /// The segment that maps all of `range` from the file.
    pub fn load_of(&self, range: &Range<u64>) -> Option<&'data Segment> {
        self.loads().find(|load| {
            load.p_vaddr(LE) <= range.start && range.end <= load.p_vaddr(LE) + load.p_filesz(LE)
        })
    }

    /// Where in the file the bytes of `range` lie. patchelf may leave them across adjacent segments.
    pub fn offset_of(&self, range: &Range<u64>) -> Result<usize> {
        let shift = |load: &Segment| load.p_offset(LE).wrapping_sub(load.p_vaddr(LE));
        let shift_at =
            |address: u64| Some(shift(self.load_of(&(address..address.checked_add(1)?))?));
        let across = || {
            let last = range.end.checked_sub(1).filter(|&it| it > range.start)?;
            shift_at(range.start).filter(|&first| shift_at(last) == Some(first))
        };
        let shift = (self.load_of(range).map(shift).or_else(across))
            .context("corrupt ELF file: code outside all segments")?;
        Ok(range.start.wrapping_add(shift) as usize)
    }

    /// For libc's loader, the address of its `_end`.
    pub fn end_of_loader(&self) -> Option<u64> {
        let mut exports = (self.image.file().dynamic_symbols()).filter(|s| s.is_definition());
        let is_loader = exports.any(|symbol| symbol.name() == Ok(crate::libc::LOADER_SYMBOL));
        let last = self.loads().last().filter(|_| is_loader)?;
        Some(last.p_vaddr(LE) + last.p_memsz(LE))
    }

    /// musl's symbol has no type and no size, so `is_definition` would miss it.
    pub(crate) fn is_loader(&self) -> bool {
        let mut exports = (self.image.file().dynamic_symbols()).filter(|s| !s.is_undefined());
        let names = [crate::libc::LOADER_SYMBOL, MUSL_LOADER_SYMBOL].map(Ok);
        exports.any(|symbol| names.contains(&symbol.name()))
    }

    /// Ends the last segment of the new file `out`, and gives that offset. Linux before 6.7 clears the
    /// rest of a loader's last page, and fails if that is read-only. So a loader's page is filled.
    pub fn end_last_segment(&self, out: &mut Vec<u8>) -> u64 {
        if self.is_loader() {
            out.resize(out.len().next_multiple_of(PAGE as usize), 0);
        }
        out.len() as u64
    }

    /// Whether what is added to it will have the same offset in the file as in memory.
    pub fn is_mapped_as_it_lies(&self) -> bool {
        crate::Layout::plan(self).is_ok_and(|it| it.offset_of(it.address) == it.address)
    }

    pub fn refuse_text_relocations(&self) -> Result<()> {
        let mut flags = self.image.dynamic_values(elf::DT_FLAGS);
        ensure!(
            flags.all(|it| it & u64::from(elf::DF_TEXTREL) == 0)
                && self.image.dynamic_values(elf::DT_TEXTREL).next().is_none(),
            "the loader changes its code (it has text relocations); rebuild it with -fPIC"
        );
        Ok(())
    }

    /// The addresses of the addends of the relative relocations of `slot`.
    pub fn addends_of(&self, slot: u64) -> Vec<u64> {
        let tables = (self.image.sections().iter()).filter(|table| table.kind == elf::SHT_RELA);
        let mut found = Vec::new();
        for table in tables {
            let entries: &[elf::Rela64<LE>] =
                pod::slice_from_all_bytes(table.bytes).unwrap_or_default();
            for (index, entry) in entries.iter().enumerate() {
                if entry.r_offset.get(LE) == slot {
                    let addend = std::mem::offset_of!(elf::Rela64<LE>, r_addend);
                    found.push(table.address + (index * size_of_val(entry) + addend) as u64);
                }
            }
        }
        found
    }
}

fn check_segments(image: &Image) -> Result<()> {
    let segments = image.file().elf_program_headers().iter();
    let mut end = None;
    for load in segments.filter(|segment| segment.p_type(LE) == elf::PT_LOAD) {
        let (start, size) = (load.p_vaddr(LE), load.p_memsz(LE));
        ensure!(
            start < ADDRESS_LIMIT && size < ADDRESS_LIMIT - start,
            "a segment lies outside user space: this is a kernel, firmware or a corrupt file"
        );
        ensure!(
            load.p_filesz(LE) <= size
                && load.p_offset(LE) <= image.file().data().len() as u64
                && start % PAGE == load.p_offset(LE) % PAGE,
            "corrupt ELF file: a segment cannot be mapped"
        );
        ensure!(
            end.is_none_or(|end| end <= start),
            "corrupt ELF file: segments overlap or are out of order"
        );
        end = Some(start + size);
    }
    let end = end.context("corrupt ELF file: it has nothing to load")?;
    ensure!(
        (image.sections().iter()).all(|section| section.range().end <= end),
        "corrupt ELF file: a section lies outside all segments"
    );
    Ok(())
}
