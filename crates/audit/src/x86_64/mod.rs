//! All that is specific to x86-64.
//!
//! `frame` follows how a function uses its stack, and `guard` what it makes of the guard word.
//!
//! `returns` has the `state` for the proof of that protection, with `step` giving the effect of one
//! instruction, and `check` that of a call and the meaning of the steps of a check. `window` has the steps
//! that use the window, and `unwinding` what an unwinder would check at each call.
//!
//! `pointers` has the steps for the proof of that protection.
//!
//! All proofs go on past a `hlt`, since the code may be a kernel's.

mod check;
mod frame;
mod guard;
mod pointers;
mod returns;
mod state;
mod step;
mod switches;
mod tables;
mod toolchain;
mod unwinding;
mod window;

use crate::map::CodeMap;
use crate::processor::Processor;
use crate::scan::Traits;
use crate::switches::Part;
use hauberk_code::decode;
use hauberk_elf::Image;
use hauberk_isa::Decoded;
use iced_x86::{Instruction, Mnemonic, Register};
use std::ops::Range;

pub const LEGACY_SITE: &str = "int 0x80 and sysenter cannot be signed";
pub const NATIVE_SITE: &str = "use the syscall instruction";

impl Processor for Instruction {
    type Path = state::State;
    type Guards = guard::Guards;
    type Watch = frame::Watch;

    /// The call within a retpoline, before its `pause`, is none.
    fn call_targets(image: &Image, code: Range<u64>) -> Vec<u64> {
        let following = decode(image, &code).skip(1).chain([Self::default()]);
        (decode(image, &code).zip(following))
            .filter(|(call, next)| call.is_call() && next.mnemonic() != Mnemonic::Pause)
            .filter_map(|(call, _)| call.direct_target())
            .collect()
    }

    fn table_starts(image: &Image, map: &CodeMap, traits: &[Traits]) -> Vec<u64> {
        tables::starts(image, map, traits)
    }

    fn shape_address(steps: &[Self]) -> Option<u64> {
        unwinding::shape_address(steps)
    }

    fn gcc_start_file(image: &Image) -> Option<Range<u64>> {
        toolchain::gcc_start_file(image)
    }

    fn is_toolchains(image: &Image, code: &Range<u64>, follows_entry: bool) -> bool {
        toolchain::is_toolchains(image, code, follows_entry)
    }

    fn after_bare_entry(image: &Image) -> Option<u64> {
        toolchain::after_bare_entry(image)
    }

    fn part_in_switch(&self) -> Part {
        switches::part(self)
    }

    fn main_in_start(_: &Image, steps: &[Self]) -> Option<u64> {
        toolchain::main_in_start(steps)
    }

    fn is_builtin_longjmp(code: &[Self], index: usize) -> bool {
        frame::is_builtin_longjmp(code, index)
    }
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
