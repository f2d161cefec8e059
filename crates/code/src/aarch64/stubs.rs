//! The code that linkers add: entries of the PLT, veneers for far branches, and patches for errata.

use super::words;
use crate::Code;
use hauberk_elf::{Image, Section};
use hauberk_isa::Decoded;
use hauberk_isa::aarch64::{INSTRUCTION_SIZE, Instruction, Operation, Operator, VENEER_REGISTERS};
use hauberk_isa::{Flow, Link};
use std::ops::Range;

/// No stub has more instructions.
const LONGEST_STUB: u64 = 6;
const NEAR: u64 = 1 << 20;
/// A branch reaches twice as far, so a file that is smaller has none.
const NO_VENEERS: u64 = 64 << 20;

/// From `start` to the longest stub's end, or to that of the section.
fn room(image: &Image, start: u64) -> Range<u64> {
    let left = image.bytes_from(start).len() as u64;
    start..start + left.min(LONGEST_STUB * INSTRUCTION_SIZE)
}

/// Whether it only works on the registers that are the linker's.
fn is_linkers(step: &Instruction) -> bool {
    step.is_idle()
        || step.flow() == Flow::Next
            && step.operation.writes() != 0
            && step.operation.writes() & !VENEER_REGISTERS == 0
}

/// The slot that an entry of the PLT jumps through. It may begin with a landing pad, and may
/// authenticate what it has loaded.
pub fn slot_of_entry(steps: impl Iterator<Item = Instruction>) -> Option<u64> {
    steps
        .take_while(is_linkers)
        .find(|it| it.link() == Link::Memory)?
        .operand_target()
}

/// Where the veneer at `start` leads, if there is one.
fn veneer(image: &Image, start: u64) -> Option<u64> {
    let first = words(image, room(image, start)).find(|it| !it.is_idle())?;
    match first.operation {
        // A short one goes far, or brings a landing pad. Other code that only jumps on may be a routine.
        Operation::Jump(target) => {
            let has_pad = words(image, room(image, start)).next()?.flow() == Flow::Landing;
            return (has_pad || target.abs_diff(start) > NEAR).then_some(target);
        }
        _ if is_linkers(&first) => {}
        _ => return None,
    }
    let (mut target, mut base) = (None, None);
    for step in Instruction::read(image, room(image, start)).filter(|it| !it.is_idle()) {
        match step.operation {
            Operation::JumpTo(register) if register.bit() & VENEER_REGISTERS != 0 => return target,
            _ if !is_linkers(&step) => return None,
            Operation::Page { .. } => {}
            Operation::Load { .. } if image.is_code(step.operand_target()?) => {
                target = image.pointer_at(step.target())
            }
            // GNU's long form adds a distance to its own address.
            Operation::Locate { address, .. } if target.is_some() => base = Some(address),
            Operation::Compute {
                how: Operator::Add, ..
            } if base.is_some() => target = Some(target?.wrapping_add(base?)),
            _ if step.link() == Link::Address => target = step.operand_target(),
            _ => return None,
        }
    }
    None
}

/// Where a branch to `target` arrives.
pub fn past_veneer(image: &Image, target: u64) -> u64 {
    let mut ends = image.sections().iter().map(Section::range);
    let first = ends.next().map_or(0, |it| it.start);
    if ends
        .next_back()
        .is_none_or(|last| last.end - first < NO_VENEERS)
    {
        return target;
    }
    // One for the distance may lead to one with a landing pad.
    let next = |at| {
        veneer(image, at)
            .filter(|&to| image.is_code(to))
            .unwrap_or(at)
    };
    next(next(target))
}

/// The instruction of a patch for the Cortex-A53, and where it goes back to.
fn patch(image: &Image, start: u64) -> Option<(Operation, u64)> {
    let mut steps = words(image, room(image, start));
    let moved = steps
        .next()
        .filter(|it| it.flow() == Flow::Next && it.link() == Link::None)?;
    match steps.next()?.operation {
        Operation::Jump(back) => Some((moved.operation, back)),
        _ => None,
    }
}

/// For a jump out of `code` to such a patch, the instruction that the linker has moved there.
pub fn unpatched(image: &Image, jump: Instruction, code: &Range<u64>) -> Instruction {
    match jump.operation {
        Operation::Jump(target) if !code.contains(&target) => match patch(image, target) {
            Some((moved, back)) if back == jump.end() => Instruction::new(moved, jump.address),
            _ => jump,
        },
        _ => jump,
    }
}

/// Whether `code` holds nothing but patches and long veneers.
pub fn is_stub(image: &Image, code: &Range<u64>) -> bool {
    let is_patch = |at| {
        patch(image, at).is_some_and(|(_, back)| {
            let mut before = words(image, back.wrapping_sub(INSTRUCTION_SIZE)..back);
            before
                .next()
                .is_some_and(|it| it.operation == Operation::Jump(at))
        })
    };
    let (mut resumes, mut is_found, mut is_group) = (code.start, false, false);
    for step in words(image, code.clone()) {
        if step.address < resumes || step.is_padding() {
            continue;
        }
        let mut rest = words(image, step.address..code.end);
        resumes = match step.operation {
            // GNU's linker jumps over each group of stubs.
            Operation::Jump(target) if step.address == code.start && target > step.address => {
                is_group = true;
                continue;
            }
            // It may then have found a way to do without a patch that it has made.
            _ if is_patch(step.address) || is_group && patch(image, step.address).is_some() => {
                step.end() + INSTRUCTION_SIZE
            }
            _ if is_linkers(&step) && veneer(image, step.address).is_some() => {
                let has_literal = matches!(step.operation, Operation::Load { .. });
                match rest.find(|it| it.flow() == Flow::IndirectJump) {
                    Some(_) if has_literal => step.target().wrapping_add(size_of::<u64>() as u64),
                    Some(jump) => jump.end(),
                    None => return false,
                }
            }
            _ => return false,
        };
        is_found = true;
    }
    // Each stub of a group may have a symbol, which leaves that jump by itself.
    let next = words(image, room(image, code.end)).next();
    is_found
        || is_group
            && (is_patch(code.end)
                || next.is_some_and(|it| is_linkers(&it)) && veneer(image, code.end).is_some())
}
