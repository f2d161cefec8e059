//! Unwind entries for stubs.
//!
//! A stub unwinds as if the code that it stands for had called it. So that code's own entry, name and
//! exception table apply, and a debugger shows its function as the second frame. The return address
//! is nowhere in memory: each instruction has a rule that adds a distance to the program counter.
//!
//! The audit proves a signed file by signing it again, so each byte here is part of the format. That
//! rules out gimli's `FrameTable`, which chooses its own encodings.

use crate::asm::{Row, distance};
use anyhow::Result;
use gimli::write::{Address, EndianVec, Writer};
use gimli::{self as dw, DwEhPe, Format, LittleEndian};
use hauberk_code::Unwind;
use hauberk_isa::dwarf::{self, PROGRAM_COUNTER, RETURN_ADDRESS, STACK_POINTER};
use std::ops::Range;

type Bytes = EndianVec<LittleEndian>;
type Written = gimli::write::Result<()>;

const VERSION: u8 = 1;
const ALIGNMENT: usize = 8;
const DATA_ALIGNMENT: i64 = -8;
/// How loaded tables hold an address.
pub const RELATIVE: DwEhPe = DwEhPe(dw::DW_EH_PE_pcrel.0 | dw::DW_EH_PE_sdata4.0);
const INDEX_HEADER_SIZE: usize = 12;
const INDEX_ENTRY_SIZE: usize = 8;

struct Entry {
    code: Range<u64>,
    rules: Bytes,
    is_signal_frame: bool,
}

#[derive(Default)]
pub struct Frames(Vec<Entry>);

/// The two forms of a table.
#[derive(Clone, Copy)]
enum Form {
    /// `.eh_frame`, at this address.
    Loaded(u64),
    /// `.debug_frame`.
    Debug,
}

/// An `.eh_frame_hdr` for `address`. `index` has where each entry's code starts, and where the entry lies.
pub fn search_table(address: u64, first_entry: u64, mut index: Vec<(u64, u64)>) -> Result<Vec<u8>> {
    index.sort_unstable();
    let from_header = dw::DW_EH_PE_datarel.0 | dw::DW_EH_PE_sdata4.0;
    let mut header = vec![VERSION, RELATIVE.0, dw::DW_EH_PE_udata4.0, from_header];
    header.extend(distance(address + header.len() as u64, first_entry)?);
    header.extend((index.len() as u32).to_le_bytes());
    for (code, entry) in index {
        header.extend(distance(address, code)?);
        header.extend(distance(address, entry)?);
    }
    Ok(header)
}

impl Frames {
    pub fn add_stub(&mut self, code: Range<u64>, rows: Vec<Row>) -> Result<()> {
        let (mut address, mut depth) = (code.start, 0);
        let rules = self.add(code, false);
        for row in rows {
            // No instruction is longer than 128 bytes, with its padding.
            rules.write(&[dw::DW_CFA_advance_loc1.0, (row.address - address) as u8])?;
            if row.depth != depth {
                rules.write_u8(dw::DW_CFA_def_cfa_offset.0)?;
                // What is not negative reads the same unsigned.
                rules.write_sleb128(row.depth.into())?;
            }
            rules.write(&[dw::DW_CFA_val_expression.0, RETURN_ADDRESS.0 as u8])?;
            let offset = row.return_address.wrapping_sub(row.address) as i64;
            write_sum(rules, PROGRAM_COUNTER, offset, &[])?;
            (address, depth) = (row.address, row.depth);
        }
        Ok(())
    }

    /// Describes the kernel's frame, for the code that signal handlers return to.
    pub fn add_signal_return(&mut self, code: Range<u64>) -> Result<()> {
        // Unwinders look up the byte before a return address.
        let rules = self.add(code.start.saturating_sub(1)..code.end, true);
        for (register, offset) in dwarf::signal_context() {
            if register == STACK_POINTER {
                rules.write_u8(dw::DW_CFA_def_cfa_expression.0)?;
                write_sum(rules, STACK_POINTER, offset, &[dw::DW_OP_deref.0])?;
            } else {
                rules.write(&[dw::DW_CFA_expression.0, register.0 as u8])?;
                write_sum(rules, STACK_POINTER, offset, &[])?;
            }
        }
        Ok(())
    }

    /// Gives the new entry's rules, to be written.
    fn add(&mut self, code: Range<u64>, is_signal_frame: bool) -> &mut Bytes {
        let index = self.0.len();
        self.0.push(Entry {
            code,
            rules: Bytes::new(LittleEndian),
            is_signal_frame,
        });
        &mut self.0[index].rules
    }

    /// An `.eh_frame_hdr` for `address` that lists the file's entries and ours, and an `.eh_frame`
    /// of ours to follow it.
    pub fn loaded(&self, address: u64, own: &Unwind) -> Result<(Vec<u8>, Vec<u8>)> {
        let mut index: Vec<(u64, u64)> = own.index().collect();
        let count = index.len() + self.0.len();
        let size = (INDEX_HEADER_SIZE + count * INDEX_ENTRY_SIZE).next_multiple_of(ALIGNMENT);
        let table_address = address + size as u64;
        let (mut table, offsets) = self.table(&[], Form::Loaded(table_address))?;
        table.extend(0u32.to_le_bytes());
        let places = offsets.iter().map(|&offset| table_address + offset as u64);
        index.extend(self.0.iter().map(|entry| entry.code.start).zip(places));
        let mut header = search_table(address, own.address().unwrap_or(table_address), index)?;
        header.resize(size, 0);
        Ok((header, table))
    }

    /// The file's `.debug_frame` with our entries. gdb goes by the names of sections, and that of
    /// `.eh_frame` is usually taken.
    pub fn for_debuggers(&self, own: &[u8]) -> Result<Vec<u8>> {
        Ok(self.table(own, Form::Debug)?.0)
    }

    /// `own` with the entries after it, and the offset of each.
    fn table(&self, own: &[u8], form: Form) -> Result<(Vec<u8>, Vec<usize>)> {
        let mut table = Bytes::new(LittleEndian);
        table.write(own)?;
        let plain = append(&mut table, |table| write_common(table, form, ""))?;
        let signal = append(&mut table, |table| write_common(table, form, "S"))?;
        let mut offsets = Vec::new();
        for entry in &self.0 {
            let common = if entry.is_signal_frame { signal } else { plain };
            let (start, size) = (entry.code.start, entry.code.end - entry.code.start);
            offsets.push(append(&mut table, |table| {
                if let Form::Loaded(address) = form {
                    table.write_u32((table.len() - common) as u32)?;
                    let start = Address::Constant(start.wrapping_sub(address));
                    table.write_eh_pointer(start, RELATIVE, ALIGNMENT as u8)?;
                    table.write_u32(size as u32)?;
                    // The length of its augmentation.
                    table.write_u8(0)?;
                } else {
                    table.write_u32(common as u32)?;
                    table.write_u64(start)?;
                    table.write_u64(size)?;
                }
                table.write(entry.rules.slice())
            })?);
        }
        Ok((table.into_vec(), offsets))
    }
}

/// A common information entry, with these further letters of augmentation.
fn write_common(table: &mut Bytes, form: Form, more: &str) -> Written {
    const CODE_ALIGNMENT: u64 = 1;
    let (id, letters, data): (_, _, &[u8]) = match form {
        Form::Loaded(_) => (0, "zR", &[size_of::<DwEhPe>() as u8, RELATIVE.0]),
        Form::Debug => (u32::MAX, "", &[]),
    };
    table.write_u32(id)?;
    table.write_u8(VERSION)?;
    table.write(format!("{letters}{more}\0").as_bytes())?;
    table.write_uleb128(CODE_ALIGNMENT)?;
    table.write_sleb128(DATA_ALIGNMENT)?;
    table.write_u8(RETURN_ADDRESS.0 as u8)?;
    table.write(data)?;
    table.write(&[dw::DW_CFA_def_cfa.0, STACK_POINTER.0 as u8, 0])
}

/// Appends an entry after its length, and gives its offset.
fn append(table: &mut Bytes, write: impl FnOnce(&mut Bytes) -> Written) -> Result<usize> {
    let offset = table.len();
    let length = table.write_initial_length(Format::Dwarf32)?;
    let start = table.len();
    write(table)?;
    while (table.len() - offset) % ALIGNMENT != 0 {
        table.write_u8(dw::DW_CFA_nop.0)?;
    }
    table.write_initial_length_at(length, (table.len() - start) as u64, Format::Dwarf32)?;
    Ok(offset)
}

/// An expression after its length: a register plus an offset, and then the operations of `rest`.
fn write_sum(rules: &mut Bytes, register: dw::Register, offset: i64, rest: &[u8]) -> Written {
    let length = rules.len();
    rules.write(&[0, dw::DW_OP_breg0.0 + register.0 as u8])?;
    rules.write_sleb128(offset)?;
    rules.write(rest)?;
    rules.write_u8_at(length, (rules.len() - length - 1) as u8)
}
