//! Decides for each unit by itself whether it is code, and how far it may be changed.

use crate::slots::{self, Role, Slots};
use crate::tables::Tables;
use crate::units::{Code, Fate, Reason, Unit};
use crate::{exceptions, frames};
use anyhow::Result;
use gimli::{Pointer, UnwindContext};
use hauberk_elf::Record;
use hauberk_isa::{Decoded, Flow, Link};
use hauberk_rewrite::File;
use object::LittleEndian as LE;
use object::elf;
use object::read::elf::Sym;
use std::collections::HashSet;

const MAY_BE_DATA: Fate = Fate::Opaque(Reason::MayBeData);

/// Gives the tables that are still to be trusted.
pub fn judge(file: &File, code: &mut Code, slots: &Slots, mut tables: Tables) -> Result<Tables> {
    let shapes = judge_frames(file, code)?;
    let mut addresses = Vec::new();
    follow_instructions(code, &mut addresses);
    follow_symbols(file, code, &mut addresses);
    enter(code, file.image.entry());
    for table in &tables.proved {
        for &target in &table.targets {
            if !code.is_dead_end(&code.units[table.unit], target) {
                enter(code, target);
            }
        }
    }
    // A part that was split off a function begins within its frame, and may hold its cases.
    let has_labels = |index: usize| {
        let (shape, unit) = (shapes[index].as_ref(), &code.units[index]);
        shape.is_some_and(|it| !it.is_function() || unit.has(Flow::IndirectJump))
    };
    let has_labels = Vec::from_iter((0..shapes.len()).map(has_labels));
    for slot in &slots.of_code {
        let may_be_label = code.index_at(slot.target).is_some_and(|it| has_labels[it]);
        match slot.role {
            Role::Entry => enter(code, slot.target),
            Role::Label if may_be_label => enter(code, slot.target),
            _ => addresses.push(slot.target),
        }
    }

    // What Hauberk compiled never runs on, however it ends.
    let records = Record::read_all(&file.image)?;
    let compiled: HashSet<u64> = records.iter().map(|record| record.code.end).collect();
    let mut is_run_into = false;
    for index in 0..code.units.len() {
        if !code.units[index].is_padding {
            mark_live(&mut code.units[index], is_run_into);
            let is_compiled = compiled.contains(&code.units[index].end());
            let continues = continuation(code, &shapes, index).filter(|_| !is_compiled);
            code.units[index].continues = continues;
            let next = continues.and_then(|next| code.unit_at(next));
            is_run_into = next.is_some();
            // A function's type may be stored before it, in the form of an instruction.
            if next.is_some_and(|next| next.has_frame) && !code.units[index].has_frame {
                code.units[index].restrict(MAY_BE_DATA);
            }
        }
    }
    for address in addresses {
        take_address(code, address);
    }
    for &unit in &tables.unexplained {
        code.units[unit].restrict(Fate::Left(Reason::ComputedJump));
    }
    tables
        .proved
        .retain(|table| !code.units[table.unit].fate.is_opaque());
    Ok(tables)
}

/// Notes that control comes to `address`.
fn enter(code: &mut Code, address: u64) {
    let Some(index) = code.index_at(address) else {
        return;
    };
    let unit = &mut code.units[index];
    match unit.ops.index_of(address).filter(|_| !unit.is_padding) {
        Some(op) => unit.is_entered[op] = true,
        None => drop(unit.restrict(MAY_BE_DATA)),
    }
}

/// Notes that the program gets hold of `address`, and may read there, or compute with it.
fn take_address(code: &mut Code, address: u64) {
    let Some(index) = code.index_at(address) else {
        return;
    };
    let unit = &mut code.units[index];
    unit.restrict(match unit.ops.index_of(address) {
        Some(_) if unit.has_frame && address == unit.address => Fate::Rewritten,
        Some(op) if unit.is_entered[op] || unit.has_frame && unit.is_live[op] => {
            Fate::Whole(Reason::InnerAddress)
        }
        _ => MAY_BE_DATA,
    });
}

fn judge_frames(file: &File, code: &mut Code) -> Result<Vec<Option<frames::Shape>>> {
    let mut context = UnwindContext::new();
    let mut shapes = Vec::new();
    for index in 0..code.units.len() {
        let unit = &mut code.units[index];
        if !unit.has_frame {
            shapes.push(None);
            continue;
        }
        let shape = frames::Shape::read(file, unit, &mut context)?;
        if !shape.follows_instructions {
            unit.restrict(Fate::Whole(Reason::UnusualTables));
        }
        shapes.push(Some(shape));
        let (start, table) = (unit.address, exceptions::Table::read(file, unit));
        if table.is_err() {
            unit.restrict(Fate::Left(Reason::UnusualTables));
        }
        let sites = file.unwind.call_sites(&file.image, start);
        for site in sites.unwrap_or_default() {
            enter(code, site.landing_pad);
            if table.is_err() {
                code.restrict_at(site.landing_pad, Fate::Left(Reason::UnusualTables));
            }
        }
        if let Some(Some(Pointer::Direct(routine))) = file.unwind.personality(start) {
            enter(code, routine);
        }
    }
    Ok(shapes)
}

fn follow_instructions(code: &mut Code, addresses: &mut Vec<u64>) {
    for index in 0..code.units.len() {
        for number in 0..code.units[index].ops.len() {
            let unit = &code.units[index];
            let op = unit.ops[number];
            let next = || unit.ops.get(number + 1).map(Decoded::flow);
            // A split stack's routine goes on after that return.
            if op.flow() == Flow::OddJump || op.is_call() && next() == Some(Flow::Return) {
                code.units[index].restrict(Fate::Whole(Reason::UnusualCode));
            }
            match op.link() {
                Link::None => {}
                Link::Address => addresses.push(op.target()),
                Link::Memory => code.restrict_at(op.target(), MAY_BE_DATA),
                _ if code.is_dead_end(&code.units[index], op.target()) => {}
                _ => match code.unit_at(op.target()) {
                    Some(callee) => {
                        if op.is_call() && callee.has_frame && callee.address != op.target() {
                            addresses.push(op.target());
                        }
                        enter(code, op.target());
                    }
                    // A weak function that is missing lies at 0.
                    None if op.target() == 0 => {}
                    None => drop(code.units[index].restrict(MAY_BE_DATA)),
                },
            }
        }
    }
}

fn follow_symbols(file: &File, code: &mut Code, addresses: &mut Vec<u64>) {
    let elf = file.image.file();
    for (table, is_exported) in [
        (elf.elf_symbol_table(), false),
        (elf.elf_dynamic_symbol_table(), true),
    ] {
        for symbol in table.iter() {
            let Some(address) = slots::address_of(symbol) else {
                continue;
            };
            match symbol.st_type() {
                elf::STT_FUNC | elf::STT_GNU_IFUNC if is_exported || symbol.st_size(LE) != 0 => {
                    enter(code, address);
                }
                elf::STT_OBJECT => code.restrict_at(address, MAY_BE_DATA),
                elf::STT_NOTYPE if is_exported => addresses.push(address),
                _ => {}
            }
        }
    }
}

/// Bytes that control never comes to are data, or the cases of a table that was not found.
fn mark_live(unit: &mut Unit, is_run_into: bool) {
    let is_first_live = unit.has_frame || is_run_into;
    unit.is_live = (unit.ops).reached(|op| unit.is_entered[op] || op == 0 && is_first_live);
    if unit.ops.orphan(&unit.is_live).is_some() {
        unit.restrict(MAY_BE_DATA);
    }
}

/// The unit that this one runs on into, through any no-ops.
fn continuation(code: &Code, shapes: &[Option<frames::Shape>], index: usize) -> Option<u64> {
    let unit = &code.units[index];
    let last = unit.ops.last()?;
    let mut targets = unit.ops.iter().filter_map(Decoded::direct_target);
    if !(unit.runs_off_its_end() || targets.any(|it| code.is_dead_end(unit, it))) {
        return None;
    }
    let mut next = code.index_at(unit.end())?;
    if code.units[next].is_padding {
        code.units[next].ops.first()?;
        next = code.index_at(code.units[next].end())?;
    }
    // A last call does not return, unless the next unit goes on with the same frame.
    let ends_with_call =
        (unit.ops.iter().rfind(|op| !op.is_padding())).is_some_and(Decoded::is_call);
    let goes_on = match (&shapes[index], &shapes[next]) {
        (Some(own), Some(other)) => own.leads_into(other),
        (Some(_), None) => !ends_with_call,
        (None, _) => true,
    };
    (goes_on || !ends_with_call && last.falls_through()).then(|| code.units[next].address)
}
