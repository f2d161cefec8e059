//! The shapes of the toolchain's code.

use crate::libc::READ_FEATURES;
use crate::toolchain::{LONGEST_ROUTINE, ends_stub, routine};
use hauberk_code::aarch64::{address_in_slot, is_stub};
use hauberk_code::{Callee, Code, callee};
use hauberk_elf::Image;
use hauberk_isa::aarch64::Operation::{
    Barrier, Compute, Copy, Filler, Jump, JumpIf, JumpTo, Load, Locate, Nop, Other, Page, Return,
    Set,
};
use hauberk_isa::aarch64::{
    FP, INSTRUCTION_SIZE, Instruction, LR, Operation, PRESERVED, SP, Test, x,
};
use hauberk_isa::{Decoded, Flow, Link};
use std::ops::Range;

/// `_start`, its stub for `main` and libc's empty one for relocation fit into so many bytes.
const START_FILE_SIZE: u64 = 72;
/// `msr fpcr,x0`
const SET_FLOAT_MODE: [u8; 4] = 0xd51b_4400_u32.to_le_bytes();

/// It is two helpers, a destructor that tests a flag and calls the first helper, and a constructor
/// that ends with jumps to the second, in that order.
pub fn gcc_start_file(image: &Image) -> Option<Range<u64>> {
    let mut routines = image.constructors_and_destructors();
    routines.sort_unstable();
    routines.windows(2).find_map(|pair| {
        let (destructor, constructor) = (pair[0], pair[1]);
        let steps: Vec<Instruction> = routine(image, &(destructor..constructor));
        let test = steps.iter().position(|it| it.flow() == Flow::JumpIf)?;
        steps[..test]
            .iter()
            .find(|it| matches!(it.operation, Load { size: 1, .. }))?;
        let helpers = destructor.saturating_sub(LONGEST_ROUTINE)..destructor;
        let mut calls = steps
            .iter()
            .filter(|it| it.is_call())
            .filter_map(Decoded::direct_target);
        let first = calls.find(|it| helpers.contains(it))?;

        let room = LONGEST_ROUTINE.min(image.bytes_from(constructor).len() as u64);
        let mut rest = Instruction::read(image, constructor..constructor + room)
            .skip_while(Decoded::falls_through);
        let jump = rest.next()?;
        let second = jump
            .jump_target()
            .filter(|it| (first..destructor).contains(it))?;
        let last = rest
            .take_while(|it| it.operation == Jump(second))
            .last()
            .unwrap_or(jump);
        Some(first..last.end())
    })
}

pub fn is_toolchains(image: &Image, code: &Range<u64>) -> bool {
    let steps: Vec<Instruction> = routine(image, code);
    let entry = image.entry();
    let follows_entry =
        code.start > entry && code.end - entry <= START_FILE_SIZE && is_start(image);
    let is_known = match Vec::from_iter(steps.iter().map(|it| it.operation))[..] {
        // In a library, mold takes the first code for the entry.
        _ if code.start == entry && is_start(image) => !steps.is_empty(),
        [Jump(_) | Return { .. }] | [Jump(_), Return { .. }] if follows_entry => true,
        // `call_weak_fn`, which `_init` calls.
        [.., JumpIf(Test::Zero { .. }, _), _, Return { .. }]
        | [.., JumpIf(Test::Zero { .. }, _), Return { .. }]
            if steps.len() <= 5 =>
        {
            (image.section_named(".init")).is_some_and(|init| {
                Instruction::read(image, init.range())
                    .any(|it| it.direct_target() == Some(code.start))
            })
        }
        // `set_fast_math`.
        [Set { .. }, Other { .. }, Return { .. }] => image
            .bytes_from(steps[1].address)
            .starts_with(&SET_FLOAT_MODE),
        [ref setup @ .., Jump(_)] => {
            setup.iter().all(|it| {
                matches!(
                    it,
                    Page { .. }
                        | Locate { .. }
                        | Load { .. }
                        | Set { .. }
                        | Copy { .. }
                        | Compute { .. }
                )
            }) && ends_stub(image, &steps[setup.len()])
        }
        _ => false,
    };
    is_known || is_for_atomics(image, &steps) || is_stub(image, code) || holds_thunks(image, code)
}

/// Whether it is one of the atomic operations that compilers call in libgcc, or the constructor that sets
/// the flag by which they choose their instructions. The operations keep x30 where it is, and call nothing.
fn is_for_atomics(image: &Image, steps: &[Instruction]) -> bool {
    /// Of `HWCAP_ATOMICS`.
    const FEATURE_BIT: u8 = 8;
    let is_inside = |to: u64| steps.iter().any(|it| it.address == to);
    let is_plain = |it: &Instruction| {
        it.flow() != Flow::IndirectJump && it.jump_target().is_none_or(is_inside)
    };
    let has = |wanted: &dyn Fn(Operation) -> bool| steps.iter().any(|it| wanted(it.operation));
    let mut calls = steps.iter().filter(|it| it.is_call());
    steps.iter().all(is_plain)
        && match (
            steps.get(1..3).map(|it| [it[0].operation, it[1].operation]),
            calls.next(),
        ) {
            (
                Some(
                    [
                        Load { to, size: 1, .. },
                        JumpIf(Test::Zero { register, .. }, _),
                    ],
                ),
                None,
            ) => {
                to == x(16)
                    && register == to
                    && !has(&|it| it.writes() & (PRESERVED | LR.bit()) != 0)
            }
            (_, Some(call)) => {
                matches!(callee(image, call), Callee::Import(name) if READ_FEATURES.contains(&name))
                    && calls.next().is_none()
                    && has(&|it| {
                        matches!(
                            it,
                            Operation::Field {
                                rotation: FEATURE_BIT,
                                last_bit: FEATURE_BIT,
                                ..
                            }
                        )
                    })
                    && has(&|it| matches!(it, Operation::Store { size: 1, .. }))
            }
            _ => false,
        }
}

/// Whether it has only what `-mharden-sls=blr` calls in place of a register: a copy, a jump and barriers.
fn holds_thunks(image: &Image, code: &Range<u64>) -> bool {
    let mut steps = Instruction::read(image, code.clone())
        .map(|it| it.operation)
        .filter(|it| !matches!(it, Nop | Filler))
        .peekable();
    loop {
        match (steps.next(), steps.next(), steps.next()) {
            (Some(Copy { to, .. }), Some(JumpTo(through)), Some(Barrier)) if to == through => {
                _ = steps.next_if_eq(&Barrier)
            }
            _ => return false,
        }
        if steps.peek().is_none() {
            return true;
        }
    }
}

/// Whether the entry is the C library's, which begins by ending the chain of frames.
fn is_start(image: &Image) -> bool {
    let code = image.entry()..image.entry().saturating_add(3 * INSTRUCTION_SIZE);
    let steps = Instruction::read(image, code).filter(|it| !it.is_idle());
    steps
        .map(|it| it.operation)
        .take(2)
        .eq([FP, LR].map(|to| Set { to, value: 0 }))
}

pub fn after_bare_entry(image: &Image) -> Option<u64> {
    let entry = is_start(image).then(|| image.entry())?;
    let room = (image.bytes_from(entry).len() as u64).min(8 * INSTRUCTION_SIZE);
    let steps = Instruction::read(image, entry..entry + room).filter(|it| !it.is_idle());
    match Vec::from_iter(steps.map(|it| it.operation))[..] {
        [_, _, Copy { to, from: SP, .. }, ref rest @ ..] if to == x(0) => {
            rest.windows(2).find_map(|pair| match *pair {
                [Compute { to: SP, .. }, Jump(first)] => Some(first),
                _ => None,
            })
        }
        _ => None,
    }
}

pub fn main_in_start(image: &Image, steps: &[Instruction]) -> Option<u64> {
    let last = steps
        .iter()
        .rfind(|it| it.operation.writes() == x(0).bit())?;
    let named = match last.link() {
        Link::Memory => address_in_slot(image, last.target())?,
        _ => last.named_address()?,
    };
    // With fixed addresses, it names a stub that jumps to `main`.
    let is_stub = named.wrapping_sub(image.entry()) < START_FILE_SIZE;
    let mut stub = Instruction::read(image, named..named.saturating_add(2 * INSTRUCTION_SIZE));
    stub.find_map(|it| it.jump_target())
        .filter(|_| is_stub)
        .or(Some(named))
}
