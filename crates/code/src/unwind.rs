//! The unwind tables: where functions lie, and where their exceptions land.

use crate::code::frame_at_entry;
use crate::exceptions::{CallSite, ExceptionTable};
use anyhow::{Context, Result};
use gimli::{
    BaseAddresses, CallFrameInstruction, CfaRule, CieOrFde, EhFrame, EhFrameHdr, EndianSlice,
    FrameDescriptionEntry, LittleEndian, Pointer, UnwindContext, UnwindExpression, UnwindSection,
    UnwindTableRow,
};
use hauberk_elf::{Image, Machine};
use object::LittleEndian as LE;
use object::elf::PT_GNU_EH_FRAME;
use object::read::elf::ProgramHeader;
use std::ops::Range;

pub(crate) type Bytes<'data> = EndianSlice<'data, LittleEndian>;
type Entry<'data> = FrameDescriptionEntry<Bytes<'data>>;

/// The contents of `.eh_frame`.
pub struct Unwind<'data> {
    section: EhFrame<Bytes<'data>>,
    at_entry: CfaRule<usize>,
    address: u64,
    bases: BaseAddresses,
    /// Sorted by address.
    entries: Vec<Entry<'data>>,
    /// The addresses of all exception tables, sorted.
    tables: Vec<u64>,
}

impl<'data> Unwind<'data> {
    pub fn read(image: &Image<'data>) -> Result<Self> {
        let (address, bytes) = find(image);
        Self::parse(image.machine(), bytes, address)
    }

    /// The same for a file that may have entries which gimli does not know. It then reads a `copy`.
    pub fn read_with(image: &Image<'data>, copy: &'data mut Vec<u8>) -> Result<Self> {
        let (address, bytes) = find(image);
        if image.machine() != Machine::Aarch64 {
            return Self::parse(image.machine(), bytes, address);
        }
        copy.extend(bytes);
        crate::aarch64::make_entries_plain(copy);
        Self::parse(image.machine(), copy, address)
    }

    pub fn parse(machine: Machine, bytes: &'data [u8], address: u64) -> Result<Self> {
        let mut section = EhFrame::new(bytes, LittleEndian);
        if machine == Machine::Aarch64 {
            // Its rules tell where the return address is signed.
            section.set_vendor(gimli::Vendor::AArch64);
        }
        let bases = BaseAddresses::default().set_eh_frame(address);
        let mut entries = read_entries(&section, &bases).context("corrupt .eh_frame")?;
        entries.sort_by_key(Entry::initial_address);
        let mut tables: Vec<u64> = entries.iter().filter_map(table_address).collect();
        tables.sort_unstable();
        Ok(Self {
            section,
            at_entry: frame_at_entry(machine),
            address,
            bases,
            entries,
            tables,
        })
    }

    /// The code that each entry describes: a function, or one part of a split function.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        (self.entries.iter()).map(|entry| entry.initial_address()..entry.end_address())
    }

    /// Where the first entry lies, if there is one.
    pub fn address(&self) -> Option<u64> {
        (!self.entries.is_empty()).then_some(self.address)
    }

    /// An unwinder's search table: where each entry's code starts, and where the entry lies.
    pub fn index(&self) -> impl Iterator<Item = (u64, u64)> {
        let place = |entry: &Entry| self.address + entry.offset() as u64;
        (self.entries.iter()).map(move |entry| (entry.initial_address(), place(entry)))
    }

    /// Of the code that starts at `start`.
    pub fn exception_table(
        &self,
        image: &Image<'data>,
        start: u64,
    ) -> Result<Option<ExceptionTable<'data>>> {
        let entry = self.entry_at(start);
        let Some((entry, table)) = entry.zip(entry.and_then(table_address)) else {
            return Ok(None);
        };
        let next = self.tables[self.tables.partition_point(|&other| other <= table)..].first();
        let room = next.map_or(usize::MAX, |next| (next - table) as usize);
        let code = start..entry.end_address();
        ExceptionTable::parse(image.bytes_from(table), table, room, code).map(Some)
    }

    /// The call sites with a landing pad, in the code that starts at `start`.
    pub fn call_sites(&self, image: &Image<'data>, start: u64) -> Result<Vec<CallSite>> {
        let table = self.exception_table(image, start)?;
        let mut sites = table.map_or_else(Vec::new, |table| table.sites);
        sites.retain(|site| site.landing_pad != 0);
        Ok(sites)
    }

    /// For the code that starts at `start`: where arguments lie pushed, and how many bytes of them
    /// the unwinder pops on its way to a landing pad.
    pub fn pushed_arguments(&self, start: u64) -> Result<Vec<(Range<u64>, u64)>> {
        let mut pushed = Vec::new();
        self.each_row(start, &mut UnwindContext::new(), |row, _| {
            let size = row.saved_args_size();
            pushed.extend((size != 0).then(|| (row.start_address()..row.end_address(), size)));
        })?;
        Ok(pushed)
    }

    /// Goes through the rules for the code that starts at `start`. The rule for the frame comes
    /// beside each row, whose own may be wrong.
    pub fn each_row(
        &self,
        start: u64,
        context: &mut UnwindContext<usize>,
        mut visit: impl FnMut(&UnwindTableRow<usize>, &CfaRule<usize>),
    ) -> Result<()> {
        let Some(entry) = self.entry_at(start) else {
            return Ok(());
        };
        let mut rows = entry.rows(&self.section, &self.bases, context)?;
        let (mut frames, mut number) = (Vec::new(), 0);
        loop {
            match rows.next_row() {
                Ok(None) => return Ok(()),
                Ok(Some(row)) => {
                    visit(row, frames.get(number).unwrap_or(row.cfa()));
                    number += 1;
                }
                Err(gimli::Error::CfiInstructionInInvalidContext) if frames.is_empty() => {
                    frames = self.lenient_frames(entry)?;
                }
                Err(gimli::Error::CfiInstructionInInvalidContext) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// The rule for the frame in each row, as libgcc works it out. DWARF and gimli allow no change
    /// of only the register or the offset after an expression, but assembly such as libgcrypt's has
    /// that. The other half is then what it was before the expression.
    fn lenient_frames(&self, entry: &Entry<'data>) -> Result<Vec<CfaRule<usize>>> {
        use CallFrameInstruction::*;
        let (section, bases, common) = (&self.section, &self.bases, entry.cie());
        let scaled = |offset: i64| offset.wrapping_mul(common.data_alignment_factor());
        let rule = |(register, offset, expression): (_, _, Option<_>)| {
            expression.map_or(
                CfaRule::RegisterAndOffset { register, offset },
                CfaRule::Expression,
            )
        };
        let (mut frames, mut remembered) = (Vec::new(), Vec::new());
        let mut now = (gimli::Register(0), 0, None);
        for mut steps in [
            common.instructions(section, bases),
            entry.instructions(section, bases),
        ] {
            while let Some(step) = steps.next()? {
                match step {
                    SetLoc { .. } | AdvanceLoc { .. } => frames.push(rule(now)),
                    DefCfa { register, offset } => now = (register, offset as i64, None),
                    DefCfaSf {
                        register,
                        factored_offset,
                    } => now = (register, scaled(factored_offset), None),
                    DefCfaRegister { register } => now = (register, now.1, None),
                    DefCfaOffset { offset } => now.1 = offset as i64,
                    DefCfaOffsetSf { factored_offset } => now.1 = scaled(factored_offset),
                    DefCfaExpression { expression } => now.2 = Some(expression),
                    RememberState => remembered.push(now),
                    RestoreState => now = remembered.pop().context("no rules were remembered")?,
                    _ => {}
                }
            }
        }
        frames.push(rule(now));
        Ok(frames)
    }

    /// Whether the code at `start` has an entry by which it begins within a frame, as a part that
    /// was split off a function does.
    pub fn begins_in_frame(&self, start: u64) -> bool {
        let Some(entry) = self.entry_at(start) else {
            return false;
        };
        let mut context = UnwindContext::new();
        let row = entry.unwind_info_for_address(&self.section, &self.bases, &mut context, start);
        row.is_ok_and(|row| *row.cfa() != self.at_entry)
    }

    /// The bytes of an expression in a rule.
    pub fn expression(&self, expression: &UnwindExpression<usize>) -> Result<&'data [u8]> {
        Ok(expression.get(&self.section)?.0.slice())
    }

    pub fn is_signal_frame(&self, start: u64) -> bool {
        self.entry_at(start)
            .is_some_and(Entry::is_signal_trampoline)
    }

    pub fn exception_table_address(&self, start: u64) -> Option<u64> {
        self.entry_at(start).and_then(table_address)
    }

    /// The personality routine of the code that starts at `start`, if that has an entry.
    pub fn personality(&self, start: u64) -> Option<Option<Pointer>> {
        self.entry_at(start).map(Entry::personality)
    }

    fn entry_at(&self, start: u64) -> Option<&Entry<'data>> {
        let index = self
            .entries
            .binary_search_by_key(&start, Entry::initial_address);
        index.ok().map(|index| &self.entries[index])
    }
}

fn find<'data>(image: &Image<'data>) -> (u64, &'data [u8]) {
    let section = image.section_named(".eh_frame");
    (section.map(|section| (section.address, section.bytes)))
        .or_else(|| find_by_header(image))
        .unwrap_or_default()
}

/// Finds the entries as an unwinder does, without section headers.
fn find_by_header<'data>(image: &Image<'data>) -> Option<(u64, &'data [u8])> {
    let mut segments = image.file().elf_program_headers().iter();
    let segment = segments.find(|segment| segment.p_type(LE) == PT_GNU_EH_FRAME)?;
    let at = segment.p_vaddr(LE);
    let header = EhFrameHdr::new(image.bytes_from(at), LittleEndian);
    let bases = BaseAddresses::default().set_eh_frame_hdr(at);
    let header = header.parse(&bases, size_of::<u64>() as u8).ok()?;
    let address = header.eh_frame_ptr().direct().ok()?;
    Some((address, image.bytes_from(address)))
}

fn read_entries<'data>(
    section: &EhFrame<Bytes<'data>>,
    bases: &BaseAddresses,
) -> gimli::Result<Vec<Entry<'data>>> {
    let mut found = Vec::new();
    let mut entries = section.entries(bases);
    while let Some(entry) = entries.next()? {
        if let CieOrFde::Fde(partial) = entry {
            found.push(partial.parse(EhFrame::cie_from_offset)?);
        }
    }
    found.retain(|entry| entry.len() != 0);
    Ok(found)
}

fn table_address(entry: &Entry) -> Option<u64> {
    match entry.lsda()? {
        Pointer::Direct(address) if address != 0 => Some(address),
        _ => None,
    }
}
