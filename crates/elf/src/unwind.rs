//! The unwind tables: where functions lie, and where their exceptions land.

use crate::Image;
use anyhow::{Context, Result, bail};
use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DwEhPe, EhFrame, EhFrameHdr, EndianSlice,
    FrameDescriptionEntry, LittleEndian, Pointer, Reader, UnwindContext, UnwindExpression,
    UnwindSection, UnwindTableRow, X86_64,
};
use object::LittleEndian as LE;
use object::elf::PT_GNU_EH_FRAME;
use object::read::elf::ProgramHeader;
use std::ops::Range;

type Bytes<'data> = EndianSlice<'data, LittleEndian>;
type Entry<'data> = FrameDescriptionEntry<Bytes<'data>>;

/// Calls whose exceptions go to one landing pad.
#[derive(Clone, Debug)]
pub struct CallSite {
    pub code: Range<u64>,
    pub landing_pad: u64,
}

/// The contents of `.eh_frame`.
pub struct Unwind<'data> {
    section: EhFrame<Bytes<'data>>,
    address: u64,
    bases: BaseAddresses,
    /// Sorted by address.
    entries: Vec<Entry<'data>>,
    /// The addresses of all exception tables, sorted.
    tables: Vec<u64>,
}

impl<'data> Unwind<'data> {
    pub fn read(image: &Image<'data>) -> Result<Self> {
        let (address, bytes) = image
            .section_named(".eh_frame")
            .map(|section| (section.address, section.bytes))
            .or_else(|| find_by_header(image))
            .unwrap_or_default();
        let section = EhFrame::new(bytes, LittleEndian);
        let bases = BaseAddresses::default().set_eh_frame(address);
        let mut entries = read_entries(&section, &bases).context("corrupt .eh_frame")?;
        entries.sort_by_key(Entry::initial_address);
        let mut tables: Vec<u64> = entries.iter().filter_map(exception_table).collect();
        tables.sort_unstable();
        Ok(Self {
            section,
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

    /// The call sites with a landing pad, in the code that starts at `start`.
    pub fn call_sites(&self, image: &Image, start: u64) -> Result<Vec<CallSite>> {
        let entry = self.entry_at(start);
        let Some((entry, table)) = entry.zip(entry.and_then(exception_table)) else {
            return Ok(Vec::new());
        };
        // The parts of a split function each give a length that runs over the tables of the rest.
        let next = self.tables[self.tables.partition_point(|&other| other <= table)..].first();
        let bytes = image.bytes_from(table);
        let size = next.map_or(bytes.len(), |next| bytes.len().min((next - table) as usize));
        let code = start..entry.end_address();
        read_call_sites(Bytes::new(&bytes[..size], LittleEndian), table, &code)
    }

    /// For the code that starts at `start`: where arguments lie pushed, and how many bytes of them
    /// the unwinder pops on its way to a landing pad.
    pub fn pushed_arguments(&self, start: u64) -> Result<Vec<(Range<u64>, u64)>> {
        let mut pushed = Vec::new();
        self.each_row(start, &mut UnwindContext::new(), |row| {
            if row.saved_args_size() != 0 {
                pushed.push((
                    row.start_address()..row.end_address(),
                    row.saved_args_size(),
                ));
            }
        })?;
        Ok(pushed)
    }

    /// Goes through the rules for the code that starts at `start`.
    pub fn each_row(
        &self,
        start: u64,
        context: &mut UnwindContext<usize>,
        mut visit: impl FnMut(&UnwindTableRow<usize>),
    ) -> Result<()> {
        if let Some(entry) = self.entry_at(start) {
            let mut rows = entry.rows(&self.section, &self.bases, context)?;
            while let Some(row) = rows.next_row()? {
                visit(row);
            }
        }
        Ok(())
    }

    /// Whether the code at `start` has an entry by which it begins within a frame, as a part that
    /// was split off a function does.
    pub fn begins_in_frame(&self, start: u64) -> bool {
        let Some(entry) = self.entry_at(start) else {
            return false;
        };
        let mut context = UnwindContext::new();
        let row = entry.unwind_info_for_address(&self.section, &self.bases, &mut context, start);
        let at_entry = CfaRule::RegisterAndOffset {
            register: X86_64::RSP,
            offset: size_of::<u64>() as i64,
        };
        row.is_ok_and(|row| *row.cfa() != at_entry)
    }

    /// The bytes of an expression in a rule.
    pub fn expression(&self, expression: &UnwindExpression<usize>) -> Result<&'data [u8]> {
        Ok(expression.get(&self.section)?.0.slice())
    }

    pub fn is_signal_frame(&self, start: u64) -> bool {
        self.entry_at(start)
            .is_some_and(Entry::is_signal_trampoline)
    }

    pub fn exception_table_of(&self, start: u64) -> Option<u64> {
        self.entry_at(start).and_then(exception_table)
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

/// Finds the entries as an unwinder does, without section headers.
fn find_by_header<'data>(image: &Image<'data>) -> Option<(u64, &'data [u8])> {
    let mut segments = image.file.elf_program_headers().iter();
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

fn exception_table(entry: &Entry) -> Option<u64> {
    match entry.lsda()? {
        Pointer::Direct(address) if address != 0 => Some(address),
        _ => None,
    }
}

/// Reads the language-specific data area at `address`, as the Itanium C++ ABI lays it out.
fn read_call_sites(table: Bytes, address: u64, code: &Range<u64>) -> Result<Vec<CallSite>> {
    let mut input = table;
    let mut pad_base = code.start;
    let encoding = DwEhPe(input.read_u8()?);
    if !encoding.is_absent() {
        let here = address + input.offset_from(table) as u64;
        pad_base = read_encoded(&mut input, encoding)?;
        if encoding.application() == gimli::DW_EH_PE_pcrel {
            pad_base = pad_base.wrapping_add(here);
        }
    }
    let has_type_table = !DwEhPe(input.read_u8()?).is_absent();
    if has_type_table {
        input.read_uleb128()?;
    }
    let encoding = DwEhPe(input.read_u8()?);
    let length = input.read_uleb128()? as usize;
    let overruns = length > input.len();
    input.truncate(length.min(input.len()))?;

    let mut sites = Vec::new();
    let mut covered = code.start;
    while !input.is_empty() {
        let site = read_call_site(&mut input, encoding, code.start);
        // Where the length overruns, padding or the table of an empty part follows the last site.
        let belongs = |(site, _): &(Range<u64>, u64)| {
            covered <= site.start && !site.is_empty() && site.end <= code.end
        };
        if overruns && !site.as_ref().is_ok_and(belongs) {
            break;
        }
        let (code, pad) = site?;
        covered = code.end;
        if pad != 0 {
            let landing_pad = pad_base.wrapping_add(pad);
            sites.push(CallSite { code, landing_pad });
        }
    }
    Ok(sites)
}

/// Its code, and the offset of its landing pad or 0.
fn read_call_site(input: &mut Bytes, encoding: DwEhPe, start: u64) -> Result<(Range<u64>, u64)> {
    let first = start.wrapping_add(read_encoded(input, encoding)?);
    let size = read_encoded(input, encoding)?;
    let pad = read_encoded(input, encoding)?;
    let _action = input.read_uleb128()?;
    Ok((first..first.saturating_add(size), pad))
}

/// A number in an unwind or exception table, without the base that its encoding may name.
pub fn read_encoded(input: &mut Bytes, encoding: DwEhPe) -> Result<u64> {
    Ok(match encoding.format() {
        gimli::DW_EH_PE_uleb128 => input.read_uleb128()?,
        gimli::DW_EH_PE_udata4 => input.read_u32()?.into(),
        gimli::DW_EH_PE_sdata4 => input.read_i32()? as u64,
        gimli::DW_EH_PE_absptr | gimli::DW_EH_PE_udata8 | gimli::DW_EH_PE_sdata8 => {
            input.read_u64()?
        }
        other => bail!("unknown encoding {other} in an exception table"),
    })
}
