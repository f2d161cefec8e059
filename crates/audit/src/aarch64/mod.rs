//! All that is specific to arm64 (`docs/arm64-formats.md`).
//!
//! `frame` follows how a function uses its stack, and `guard` what it makes of the guard word.
//!
//! `returns` has the `state` for the proof of that protection, with `step` giving the effect of one
//! instruction, and `check` that of a call and the meaning of the steps of a check. `unwinding` has what
//! an unwinder would check at each call.
//!
//! `pointers` has the steps for the proof of that protection.

mod check;
mod frame;
mod guard;
mod pointers;
mod returns;
mod state;
mod step;
mod switches;
mod toolchain;
mod unwinding;
mod value;

use crate::map::CodeMap;
use crate::processor::Processor;
use crate::scan::Traits;
use crate::switches::Part;
use hauberk_code::Code;
use hauberk_elf::Image;
use hauberk_isa::Decoded;
use hauberk_isa::aarch64::{Instruction, Operation};
use rayon::prelude::*;
use std::ops::Range;

impl Processor for Instruction {
    type Path = state::State;
    type Guards = guard::Guards;
    type Watch = frame::Watch;

    /// Any byte would pass for an entry, so a table ends wherever other data is named.
    fn table_starts(image: &Image, map: &CodeMap, _: &[Traits]) -> Vec<u64> {
        let code =
            (map.regions().par_iter()).flat_map_iter(|it| Self::read(image, it.code.clone()));
        let mut starts: Vec<u64> = code.filter_map(|step| step.named_address()).collect();
        starts.extend(
            image
                .pointers_in_data()
                .filter(|&it| image.section_at(it).is_some_and(|it| !it.writable)),
        );
        starts
    }

    fn shape_address(steps: &[Self]) -> Option<u64> {
        unwinding::shape_address(steps)
    }

    fn gcc_start_file(image: &Image) -> Option<Range<u64>> {
        toolchain::gcc_start_file(image)
    }

    fn is_toolchains(image: &Image, code: &Range<u64>, _: bool) -> bool {
        toolchain::is_toolchains(image, code)
    }

    fn is_pad_for_calls(&self) -> bool {
        matches!(
            self.operation,
            Operation::Landing { calls: true, .. } | Operation::Sign { lands: true }
        )
    }

    fn after_bare_entry(image: &Image) -> Option<u64> {
        toolchain::after_bare_entry(image)
    }

    fn part_in_switch(&self) -> Part {
        switches::part(self.operation)
    }

    fn main_in_start(image: &Image, steps: &[Self]) -> Option<u64> {
        toolchain::main_in_start(image, steps)
    }
}
