//! All that is specific to x86-64.
//!
//! `scan` reads every function once, from top to bottom, for its [`Traits`], with `frame` and
//! `fortify`. `guard` proves a canary or a cookie.
//!
//! [`Prover::prove`] proves `returns` for one function. `body` finds its instructions and the places that
//! control can reach; `flow` carries a `state` along every path, with `step` giving the effect of
//! one instruction, `calls` that of a call, and `check` the meaning of the steps of a check.
//! `unwinding` proves what an unwinder would check at each call.

mod body;
mod calls;
mod check;
mod flow;
pub mod fortify;
mod frame;
mod guard;
mod parts;
mod prove;
mod scan;
mod state;
mod step;
mod tables;
pub mod toolchain;
pub mod unwinding;

pub use parts::find_wholes;
pub use prove::Prover;
pub use scan::{Traits, scan};

use hauberk_elf::Image;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};
use std::ops::Range;

const BITNESS: u32 = 64;

/// The instructions of `code`, one after another.
fn decode<'data>(
    image: &Image<'data>,
    code: &Range<u64>,
) -> impl Iterator<Item = Instruction> + use<'data> {
    let bytes = image.code(code).unwrap_or_default();
    Decoder::with_ip(BITNESS, bytes, code.start, DecoderOptions::NONE).into_iter()
}

/// The instructions from `address` on, without those that do nothing.
fn decode_from<'data>(
    image: &Image<'data>,
    address: u64,
) -> impl Iterator<Item = Instruction> + use<'data> {
    let end = image
        .section_at(address)
        .map_or(address, |section| section.range().end);
    decode(image, &(address..end)).filter(|instruction| !is_idle(instruction))
}

/// Where the direct calls in `code` go. That within a retpoline, before its `pause`, is none.
pub fn call_targets<'data>(
    image: &Image<'data>,
    code: &Range<u64>,
) -> impl Iterator<Item = u64> + use<'data> {
    let following = decode(image, code).skip(1).chain([Instruction::default()]);
    (decode(image, code).zip(following))
        .filter(|(call, next)| is_call(call) && next.mnemonic() != Mnemonic::Pause)
        .filter_map(|(call, _)| direct_target(&call))
}

/// How many bytes at the start of `code` only fill the space between functions.
pub fn padding_length(image: &Image, code: &Range<u64>) -> u64 {
    let mut start = code.start;
    while start < code.end {
        if image.bytes_from(start).first() == Some(&0) {
            start += 1;
            continue;
        }
        match decode(image, &(start..code.end)).next() {
            Some(filler) if is_padding(&filler) => start = filler.next_ip(),
            // gold jumps over a long run of no-ops.
            Some(jump) if is_jump_over_padding(image, &jump, code.end) => {
                start = jump.near_branch_target()
            }
            _ => break,
        }
    }
    start - code.start
}

fn is_jump_over_padding(image: &Image, jump: &Instruction, end: u64) -> bool {
    let skipped = jump.next_ip()..jump.near_branch_target();
    jump.is_jmp_near()
        && !skipped.is_empty()
        && skipped.end <= end
        && decode(image, &skipped).all(|filler| is_padding(&filler))
}

fn is_padding(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3)
}

fn is_idle(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Endbr64)
}

/// A call of a routine, as opposed to a system call.
fn is_call(instruction: &Instruction) -> bool {
    instruction.mnemonic() == Mnemonic::Call
}

fn is_indirect_jump(instruction: &Instruction) -> bool {
    instruction.flow_control() == FlowControl::IndirectBranch
}

/// Whether the next instruction may run after this one.
fn falls_through(instruction: &Instruction) -> bool {
    !matches!(
        instruction.flow_control(),
        FlowControl::UnconditionalBranch
            | FlowControl::IndirectBranch
            | FlowControl::Return
            | FlowControl::Exception
    )
}

/// Where a direct call or branch goes.
fn direct_target(instruction: &Instruction) -> Option<u64> {
    (instruction.op0_kind() == OpKind::NearBranch64).then(|| instruction.near_branch_target())
}

/// Where a direct branch goes.
fn branch_target(instruction: &Instruction) -> Option<u64> {
    direct_target(instruction).filter(|_| !is_call(instruction))
}

fn has_memory(instruction: &Instruction) -> bool {
    (0..instruction.op_count()).any(|operand| instruction.op_kind(operand) == OpKind::Memory)
}

/// A general register as a member of a set. Any other is in no set.
fn bit(register: Register) -> u16 {
    match register.is_gpr() {
        true => 1 << register.full_register().number(),
        false => 0,
    }
}

/// The address that an operand spells out, if it may be one.
fn mentioned_address(instruction: &Instruction) -> Option<u64> {
    if matches!(instruction.memory_base(), Register::RIP | Register::None)
        && has_memory(instruction)
    {
        return Some(instruction.memory_displacement64());
    }
    (instruction.mnemonic() == Mnemonic::Mov).then(|| instruction.try_immediate(1).ok())?
}

/// By how many bytes a `push` or a `sub` grows the stack.
fn stack_growth(instruction: &Instruction) -> i64 {
    match instruction.mnemonic() {
        Mnemonic::Push => (-instruction.stack_pointer_increment()).into(),
        Mnemonic::Sub if instruction.op0_register() == Register::RSP => {
            instruction.try_immediate(1).unwrap_or(0) as i64
        }
        _ => 0,
    }
}
