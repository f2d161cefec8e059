//! The few jumps of a C library and an unwinder that go where memory says, by design.
//!
//! No check can stand before such a jump, so the proofs end a path there, and the report names it. It
//! is known by the code around it, and only in a routine whose record says that it is assembly, or in
//! musl's loader. The rest of the function is proved as usual.

use crate::map::CodeMap;
use crate::musl::Musl;
use crate::processor::Processor;
use crate::rules::{Fault, Rule};
use crate::toolchain::routine;
use hauberk_elf::{Image, Method};
use hauberk_isa::Flow;
use std::collections::BTreeMap;
use std::ops::Range;

/// What one instruction does, of all that a switch to another stack is made of.
#[derive(Clone, Copy, Default)]
pub struct Part {
    /// It sets the stack pointer from another register, or from memory.
    pub sets_stack: bool,
    /// It fills the register of the newest return address from what the first argument points to.
    pub restores_window: bool,
    /// It fills the first argument's own register from memory.
    pub restores_argument: bool,
    /// It moves the return address to where the first argument points.
    pub parks_return: bool,
}

/// Each such jump, by the start of its function.
#[derive(Default)]
pub struct Switches(BTreeMap<u64, Fault>);

impl Switches {
    pub fn find<I: Processor>(image: &Image, map: &CodeMap, musl: Option<&Musl>) -> Self {
        let last_stage = musl.and_then(|it| it.last_stage);
        let find = |code: &Range<u64>, method| match method {
            Method::Assembly => {
                resumption::<I>(image, code).or_else(|| second_return::<I>(image, code))
            }
            _ if Some(code.start) == last_stage => hand_over::<I>(image, code),
            _ => None,
        };
        let records = map.regions().iter().filter_map(|it| it.record());
        let found = records.filter_map(|it| Some((it.code.start, find(&it.code, it.method)?)));
        Self(found.collect())
    }

    pub fn of(&self, function: u64) -> Option<Fault> {
        self.0.get(&function).copied()
    }

    pub fn is_at(&self, function: u64, address: u64) -> bool {
        self.of(function).is_some_and(|it| it.address == address)
    }
}

/// The last instruction of a routine that only loads the registers from a buffer, and goes on there.
/// `longjmp` loads those that a callee preserves, and an unwinder loads all.
fn resumption<I: Processor>(image: &Image, code: &Range<u64>) -> Option<Fault> {
    let steps = I::read(image, code.clone()).filter(|it| !it.is_idle() && it.flow() != Flow::Trap);
    let steps = Vec::from_iter(steps.filter(|it| !it.is_padding()));
    let (jump, before) = steps.split_last()?;
    let is_inside = |it: &I| code.contains(&it.target());
    let is_plain = |it: &I| it.flow() == Flow::Next || it.flow() == Flow::JumpIf && is_inside(it);
    let has = |wanted: fn(Part) -> bool| before.iter().any(|it| wanted(it.part_in_switch()));
    let rule = match has(|it| it.restores_argument) {
        true => Rule::ResumesFrame,
        false => Rule::ResumesBuffer,
    };
    (matches!(jump.flow(), Flow::IndirectJump | Flow::Return)
        && before.iter().all(is_plain)
        && has(|it| it.sets_stack)
        && has(|it| it.restores_window))
    .then(|| rule.at(jump.address()))
}

/// The way out of musl's `sigsetjmp`. It parks its return address in the buffer and calls `setjmp`, so
/// that a `longjmp` comes back through it and restores the mask of signals.
fn second_return<I: Processor>(image: &Image, code: &Range<u64>) -> Option<Fault> {
    let steps: Vec<I> = routine(image, code);
    let (before, after) = steps.split_at(steps.iter().position(I::is_call)?);
    let jump = after[1..].iter().find(|it| it.flow() != Flow::Next)?;
    (jump.flow() == Flow::Jump && before.iter().any(|it| it.part_in_switch().parks_return))
        .then(|| Rule::ResumesBuffer.at(jump.address()))
}

/// The jump with which a loader enters the program, on the stack that the kernel made.
fn hand_over<I: Processor>(image: &Image, code: &Range<u64>) -> Option<Fault> {
    let steps = Vec::from_iter(I::read(image, code.clone()).filter(|it| !it.is_idle()));
    let is_it =
        |pair: &&[I]| pair[0].part_in_switch().sets_stack && pair[1].flow() == Flow::IndirectJump;
    let pair = steps.windows(2).find(is_it)?;
    Some(Rule::EntersProgram.at(pair[1].address()))
}
