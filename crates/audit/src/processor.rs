//! The seam: all that the audit asks about one processor's code.

use crate::canary::Guards;
use crate::frame::Watch;
use crate::map::CodeMap;
use crate::pointers::Steps;
use crate::returns::Path;
use crate::scan::Traits;
use crate::switches::Part;
use hauberk_elf::Image;
use std::ops::Range;

/// A processor's `Instruction` implements this, in that processor's folder.
pub trait Processor: Steps {
    type Path: Path<Self>;
    type Guards: Guards<Self>;
    type Watch: Watch<Self>;

    /// Where the direct calls in `code` go.
    fn call_targets(image: &Image, code: Range<u64>) -> Vec<u64> {
        let calls = Self::read(image, code).filter(Self::is_call);
        calls.filter_map(|call| call.direct_target()).collect()
    }

    /// The addresses at which a jump table, or other data that ends one, starts.
    fn table_starts(image: &Image, map: &CodeMap, traits: &[Traits]) -> Vec<u64>;

    /// If `steps` are a personality thunk up to its jump, the address of the shape that they pass.
    fn shape_address(steps: &[Self]) -> Option<u64>;

    /// The code of GCC's `crtbegin.o`, which has neither unwind entries nor symbol sizes.
    fn gcc_start_file(image: &Image) -> Option<Range<u64>>;

    /// Whether `code` is a stub of the linker's or a routine of a start file. It `follows_entry` if it
    /// lies directly after the toolchain's `_start`.
    fn is_toolchains(image: &Image, code: &Range<u64>, follows_entry: bool) -> bool;

    /// If the entry only passes the stack and the dynamic section to a function, as musl's does: that.
    fn after_bare_entry(image: &Image) -> Option<u64>;

    fn part_in_switch(&self) -> Part;

    /// The address of `main`, from the instructions of `_start` up to its call.
    fn main_in_start(image: &Image, steps: &[Self]) -> Option<u64>;

    /// Whether an indirect call may arrive at it, in a file that is marked for that check.
    fn is_pad_for_calls(&self) -> bool {
        self.flow() == hauberk_isa::Flow::Landing
    }

    /// Whether the jump at `index` has just loaded a stack pointer: it leaves, but is no return.
    fn is_builtin_longjmp(_code: &[Self], _index: usize) -> bool {
        false
    }
}
