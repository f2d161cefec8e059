//! Unwind entries for stubs.
//!
//! A stub unwinds as if the code that it stands for had called it. So that code's own entry, name and
//! exception table apply, and a debugger shows its function as the second frame. The return address
//! is nowhere in memory: each instruction has a rule that adds a distance to the program counter.

use crate::asm::{Row, distance};
use anyhow::Result;
use gimli::{self as dw, X86_64};
use hauberk_elf::Unwind;
use std::ops::Range;

const VERSION: u8 = 1;
const ALIGNMENT: usize = 8;
const DATA_ALIGNMENT: i64 = -8;
const RELATIVE: u8 = dw::DW_EH_PE_pcrel.0 | dw::DW_EH_PE_sdata4.0;
const INDEX_HEADER_SIZE: usize = 12;
const INDEX_ENTRY_SIZE: usize = 8;
/// Where a `ucontext_t` has its registers, and which they are.
const CONTEXT_REGISTERS: i64 = 40;
const CONTEXT_ORDER: [dw::Register; 17] = {
    use gimli::X86_64 as X;
    [
        X::R8,
        X::R9,
        X::R10,
        X::R11,
        X::R12,
        X::R13,
        X::R14,
        X::R15,
        X::RDI,
        X::RSI,
        X::RBP,
        X::RBX,
        X::RDX,
        X::RAX,
        X::RCX,
        X::RSP,
        X::RA,
    ]
};

struct Entry {
    code: Range<u64>,
    rules: Vec<u8>,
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
    let mut header = vec![VERSION, RELATIVE, dw::DW_EH_PE_udata4.0, from_header];
    header.extend(distance(address + header.len() as u64, first_entry)?);
    header.extend((index.len() as u32).to_le_bytes());
    for (code, entry) in index {
        header.extend(distance(address, code)?);
        header.extend(distance(address, entry)?);
    }
    Ok(header)
}

impl Frames {
    pub fn add_stub(&mut self, code: Range<u64>, rows: Vec<Row>) {
        let mut rules = Vec::new();
        let (mut address, mut depth) = (code.start, 0);
        for row in rows {
            // No instruction is longer than 128 bytes, with its padding.
            rules.extend([dw::DW_CFA_advance_loc1.0, (row.address - address) as u8]);
            if row.depth != depth {
                rules.push(dw::DW_CFA_def_cfa_offset.0);
                // What is not negative reads the same unsigned.
                rules.extend(leb128(row.depth.into()));
            }
            let offset = row.return_address.wrapping_sub(row.address) as i64;
            rules.extend([dw::DW_CFA_val_expression.0, X86_64::RA.0 as u8]);
            rules.extend(block(&register_plus(X86_64::RA, offset)));
            (address, depth) = (row.address, row.depth);
        }
        self.0.push(Entry {
            code,
            rules,
            is_signal_frame: false,
        });
    }

    /// Describes the kernel's frame, for the code that signal handlers return to.
    pub fn add_signal_return(&mut self, code: Range<u64>) {
        let mut rules = Vec::new();
        for (index, register) in (0..).zip(CONTEXT_ORDER) {
            let mut place = register_plus(X86_64::RSP, CONTEXT_REGISTERS - index * DATA_ALIGNMENT);
            if register == X86_64::RSP {
                place.push(dw::DW_OP_deref.0);
                rules.push(dw::DW_CFA_def_cfa_expression.0);
            } else {
                rules.extend([dw::DW_CFA_expression.0, register.0 as u8]);
            }
            rules.extend(block(&place));
        }
        self.0.push(Entry {
            // Unwinders look up the byte before a return address.
            code: code.start.saturating_sub(1)..code.end,
            rules,
            is_signal_frame: true,
        });
    }

    /// An `.eh_frame_hdr` for `address` that lists the file's entries and ours, and an `.eh_frame`
    /// of ours to follow it.
    pub fn loaded(&self, address: u64, own: &Unwind) -> Result<(Vec<u8>, Vec<u8>)> {
        let mut index: Vec<(u64, u64)> = own.index().collect();
        let count = index.len() + self.0.len();
        let size = (INDEX_HEADER_SIZE + count * INDEX_ENTRY_SIZE).next_multiple_of(ALIGNMENT);
        let table_address = address + size as u64;
        let (mut table, offsets) = self.table(Vec::new(), Form::Loaded(table_address))?;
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
        Ok(self.table(own.to_vec(), Form::Debug)?.0)
    }

    /// Appends the entries, and gives the offset of each.
    fn table(&self, mut table: Vec<u8>, form: Form) -> Result<(Vec<u8>, Vec<usize>)> {
        let commons = [false, true].map(|signal| append(&mut table, &common(form, signal)));
        let mut offsets = Vec::new();
        for entry in &self.0 {
            let common = commons[usize::from(entry.is_signal_frame)];
            let size = entry.code.end - entry.code.start;
            let field = table.len() + size_of::<u32>();
            let mut body = Vec::new();
            match form {
                Form::Loaded(address) => {
                    body.extend(((field - common) as u32).to_le_bytes());
                    body.extend(distance(
                        address + (field + body.len()) as u64,
                        entry.code.start,
                    )?);
                    body.extend((size as u32).to_le_bytes());
                    body.extend(block(&[]));
                }
                Form::Debug => {
                    body.extend((common as u32).to_le_bytes());
                    body.extend(entry.code.start.to_le_bytes());
                    body.extend(size.to_le_bytes());
                }
            }
            body.extend(&entry.rules);
            offsets.push(append(&mut table, &body));
        }
        Ok((table, offsets))
    }
}

/// A common information entry.
fn common(form: Form, is_signal_frame: bool) -> Vec<u8> {
    let (id, letters, data) = match form {
        Form::Loaded(_) => (0, "zR", block(&[RELATIVE])),
        Form::Debug => (u32::MAX, "", Vec::new()),
    };
    let signal = if is_signal_frame { "S" } else { "" };
    let code_alignment = 1;
    [
        &id.to_le_bytes()[..],
        &[VERSION],
        format!("{letters}{signal}\0").as_bytes(),
        &[code_alignment],
        &leb128(DATA_ALIGNMENT),
        &[X86_64::RA.0 as u8],
        &data,
        &[dw::DW_CFA_def_cfa.0, X86_64::RSP.0 as u8, 0],
    ]
    .concat()
}

/// Appends an entry after its length, and gives its offset.
fn append(table: &mut Vec<u8>, body: &[u8]) -> usize {
    let offset = table.len();
    let size = (size_of::<u32>() + body.len()).next_multiple_of(ALIGNMENT);
    table.extend(((size - size_of::<u32>()) as u32).to_le_bytes());
    table.extend(body);
    table.resize(offset + size, dw::DW_CFA_nop.0);
    offset
}

fn register_plus(register: dw::Register, offset: i64) -> Vec<u8> {
    [vec![dw::DW_OP_breg0.0 + register.0 as u8], leb128(offset)].concat()
}

/// A few bytes after their count.
fn block(bytes: &[u8]) -> Vec<u8> {
    [&[bytes.len() as u8], bytes].concat()
}

/// Signed.
fn leb128(mut value: i64) -> Vec<u8> {
    const MORE: u8 = 0x80;
    let mut bytes = Vec::new();
    while !(-64..64).contains(&value) {
        bytes.push(value as u8 | MORE);
        value >>= 7;
    }
    bytes.push(value as u8 & !MORE);
    bytes
}
