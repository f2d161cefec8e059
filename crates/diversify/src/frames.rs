//! Writes the unwind tables anew, with the rules that held at each instruction before.

use crate::exceptions;
use crate::plan::Plan;
use crate::units::Unit;
use anyhow::{Context, Result, bail};
use gimli::Operation::RegisterOffset;
use gimli::write::{
    self, Address, CallFrameInstruction as Step, CommonInformationEntry, EndianVec, Expression,
    FrameDescriptionEntry, FrameTable,
};
use gimli::{
    CfaRule, DwEhPe, Encoding, EndianSlice, Format, LittleEndian, Pointer, Register, RegisterRule,
    UnwindContext, UnwindExpression,
};
use hauberk_code::{FRAME_AT_ENTRY, Unwind};
use hauberk_isa::Decoded;
use hauberk_isa::dwarf::{
    ENTRY_DEPTH, PROGRAM_COUNTER, RETURN_ADDRESS, SAVED_AT_ENTRY, STACK_POINTER,
};
use hauberk_rewrite::{File, RELATIVE, distance, search_table};

const INDIRECT: DwEhPe = DwEhPe(RELATIVE.0 | gimli::DW_EH_PE_indirect.0);
const ENCODING: Encoding = Encoding {
    format: Format::Dwarf32,
    version: 1,
    address_size: 8,
};
const TERMINATOR: [u8; 4] = [0; 4];

/// The rules from one address on.
#[derive(Clone)]
struct Row {
    address: u64,
    frame: CfaRule<usize>,
    registers: Vec<(Register, RegisterRule<usize>)>,
    pushed: u64,
}

/// What the judge needs to know of an unwind entry.
pub struct Shape {
    first: CfaRule<usize>,
    last: CfaRule<usize>,
    /// Whether its rules stay true when the instructions move apart.
    pub follows_instructions: bool,
}

/// There is at least one.
fn rows(file: &File, unit: &Unit, context: &mut UnwindContext<usize>) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let keep = |row: &gimli::UnwindTableRow<usize>, frame: &CfaRule<usize>| {
        if unit.holds(row.start_address()) && row.start_address() < row.end_address() {
            rows.push(Row {
                address: row.start_address(),
                frame: frame.clone(),
                registers: row.registers().cloned().collect(),
                pushed: row.saved_args_size(),
            });
        }
    };
    let is_read = file.unwind.each_row(unit.address, context, keep).is_ok();
    if !is_read || rows.first().is_none_or(|row| row.address != unit.address) {
        bail!(
            "corrupt .eh_frame: the entry for {:#x} cannot be read",
            unit.address
        );
    }
    Ok(rows)
}

impl Shape {
    pub fn read(file: &File, unit: &Unit, context: &mut UnwindContext<usize>) -> Result<Self> {
        let rows = rows(file, unit, context)?;
        let reads_counter = |expression: &UnwindExpression<usize>| {
            let bytes = file.unwind.expression(expression).unwrap_or_default();
            let mut operations =
                gimli::Expression(EndianSlice::new(bytes, LittleEndian)).operations(ENCODING);
            std::iter::from_fn(|| operations.next().ok()?).any(
                |it| matches!(it, RegisterOffset { register, .. } if register == PROGRAM_COUNTER),
            )
        };
        let follows = |row: &Row| {
            unit.ops.index_of(row.address).is_some()
                && !matches!(&row.frame, CfaRule::Expression(it) if reads_counter(it))
                && !row.registers.iter().any(|(_, rule)| {
                    matches!(rule, RegisterRule::Expression(it) | RegisterRule::ValExpression(it) if reads_counter(it))
                })
        };
        Ok(Self {
            first: rows[0].frame.clone(),
            last: rows[rows.len() - 1].frame.clone(),
            follows_instructions: rows.iter().all(follows)
                && !file.unwind.is_signal_frame(unit.address),
        })
    }

    pub fn is_function(&self) -> bool {
        self.first == FRAME_AT_ENTRY
    }

    pub fn leads_into(&self, next: &Self) -> bool {
        self.last == next.first
    }
}

/// The exception tables, the entries and their index, which are to lie from `address` on. Each part
/// is a multiple of 8 bytes long, but for the last.
pub fn write(file: &File, plan: &Plan, address: u64) -> Result<[Vec<u8>; 3]> {
    let framed = || (0..plan.placed.len()).filter(|&index| plan.code.units[index].has_frame);
    let mut exception_tables = Vec::new();
    let mut tables = Vec::new();
    for index in framed() {
        let (unit, placed) = (&plan.code.units[index], &plan.placed[index]);
        let mut place = file.unwind.exception_table_address(unit.address);
        if let Some(body) = &placed.body {
            if let Some(table) = exceptions::Table::read(file, unit)? {
                let at = address + exception_tables.len() as u64;
                exception_tables.extend(table.write(unit, body, at)?);
                place = Some(at);
            }
        }
        tables.push(place);
    }
    exception_tables.resize(exception_tables.len().next_multiple_of(8), 0);

    let base = address + exception_tables.len() as u64;
    let relative = |address: u64| Address::Constant(address.wrapping_sub(base));
    let (mut all, mut context) = (FrameTable::default(), UnwindContext::new());
    for (index, table) in framed().zip(tables) {
        let (unit, placed) = (&plan.code.units[index], &plan.placed[index]);
        let mut common = CommonInformationEntry::new(ENCODING, 1, -1, RETURN_ADDRESS);
        common.fde_address_encoding = RELATIVE;
        common.lsda_encoding = table.map(|_| RELATIVE);
        common.signal_trampoline = file.unwind.is_signal_frame(unit.address);
        let personality = file.unwind.personality(unit.address).flatten();
        common.personality = personality.map(|it| match it {
            Pointer::Direct(routine) => (RELATIVE, relative(plan.map(routine))),
            Pointer::Indirect(slot) => (INDIRECT, relative(slot)),
        });
        common.add_instruction(Step::Cfa(STACK_POINTER, ENTRY_DEPTH));
        for (register, offset) in SAVED_AT_ENTRY {
            common.add_instruction(Step::Offset(register, offset));
        }
        let size = plan.map_range(unit.address..unit.end()).count();
        let mut entry = FrameDescriptionEntry::new(relative(placed.address), size as u32);
        entry.lsda = table.map(relative);
        describe(file, plan, index, &mut context, &mut entry)?;
        let common = all.add_cie(common);
        all.add_fde(common, entry);
    }
    let mut entries = write::EhFrame(EndianVec::new(LittleEndian));
    all.write_eh_frame(&mut entries)
        .context("its unwind tables cannot be written")?;
    let mut entries = entries.0.into_vec();
    entries.extend(TERMINATOR);
    entries.resize(entries.len().next_multiple_of(8), 0);
    distance(plan.code.text.start, base + entries.len() as u64)?;
    let list = Unwind::parse(hauberk_elf::Machine::X86_64, &entries, base)?
        .index()
        .collect();
    let index = search_table(base + entries.len() as u64, base, list)?;
    Ok([exception_tables, entries, index])
}

fn describe(
    file: &File,
    plan: &Plan,
    index: usize,
    context: &mut UnwindContext<usize>,
    entry: &mut FrameDescriptionEntry,
) -> Result<()> {
    let unit = &plan.code.units[index];
    let rows = rows(file, unit, context)?;
    let row_at = |address| rows.partition_point(|row| row.address <= address) - 1;
    let mut sequence = Vec::new();
    if let Some(body) = &plan.placed[index].body {
        for &op in body.order.iter().filter(|&&op| body.places[op].size != 0) {
            let address = unit.ops.get(op).map_or(unit.end(), Decoded::address);
            sequence.push((body.places[op].start, row_at(address)));
        }
    } else {
        let offsets = rows.iter().map(|row| (row.address - unit.address) as u32);
        sequence.extend(offsets.zip(0..));
    }
    sequence.dedup_by_key(|step| step.1);
    let at_entry = Row {
        address: 0,
        frame: FRAME_AT_ENTRY,
        registers: SAVED_AT_ENTRY
            .map(|(register, at)| (register, RegisterRule::Offset(at.into())))
            .into(),
        pushed: 0,
    };
    let mut previous = &at_entry;
    for (offset, row) in sequence {
        for step in steps(file, previous, &rows[row])? {
            entry.add_instruction(offset, step);
        }
        previous = &rows[row];
    }
    Ok(())
}

/// What turns one row into another.
fn steps(file: &File, old: &Row, new: &Row) -> Result<Vec<Step>> {
    use CfaRule::RegisterAndOffset as Sum;
    let copy = |it| anyhow::Ok(Expression::raw(file.unwind.expression(it)?.to_vec()));
    let narrow = |offset: &i64| i32::try_from(*offset).context("it has a frame of more than 2 GiB");
    let mut steps = Vec::new();
    match (&old.frame, &new.frame) {
        (old, new) if old == new => {}
        (Sum { register: old, .. }, Sum { register, offset }) if old == register => {
            steps.push(Step::CfaOffset(narrow(offset)?));
        }
        (_, Sum { register, offset }) => steps.push(Step::Cfa(*register, narrow(offset)?)),
        (_, CfaRule::Expression(it)) => steps.push(Step::CfaExpression(copy(it)?)),
    }
    for &(register, _) in &old.registers {
        if new.registers.iter().all(|(other, _)| *other != register) {
            // A return address with no rule marks the outermost frame.
            steps.push(match register {
                RETURN_ADDRESS => Step::Undefined(register),
                _ => Step::Restore(register),
            });
        }
    }
    let changed = (new.registers.iter()).filter(|it| !old.registers.contains(it));
    for (register, rule) in changed {
        steps.push(match rule {
            RegisterRule::SameValue => Step::SameValue(*register),
            RegisterRule::Offset(offset) => Step::Offset(*register, narrow(offset)?),
            RegisterRule::ValOffset(offset) => Step::ValOffset(*register, narrow(offset)?),
            RegisterRule::Register(other) => Step::Register(*register, *other),
            RegisterRule::Expression(it) => Step::Expression(*register, copy(it)?),
            RegisterRule::ValExpression(it) => Step::ValExpression(*register, copy(it)?),
            _ => Step::Undefined(*register),
        });
    }
    if old.pushed != new.pushed {
        steps.push(Step::ArgsSize(new.pushed as u32));
    }
    Ok(steps)
}
