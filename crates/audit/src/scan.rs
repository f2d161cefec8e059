//! What one reading of a function, from top to bottom, shows.

use crate::canary::Guards;
use crate::fortify::{Calls, Library};
use crate::frame::{Frame, Watch};
use crate::map::{CodeMap, Region};
use crate::pointers::{Routines, Uses};
use crate::processor::Processor;
use hauberk_code::{Branch, Unwind};
use hauberk_elf::Image;
use hauberk_isa::{Flow, Link};
use rayon::prelude::*;

#[derive(Clone, Default)]
pub struct Traits {
    /// It has a return, or may have one for all that can be told.
    pub returns: bool,
    /// It has an instruction that crashes a program, and from which a kernel goes on.
    pub halts: bool,
    /// The branches that leave it, and the jumps through a slot.
    pub jumps_out: Vec<Branch>,
    pub jumps_indirectly: bool,
    /// Where its direct calls go.
    pub calls: Vec<u64>,
    /// Where it first holds something that is no instruction.
    pub undecodable: Option<u64>,
    /// It reads the guard word.
    pub reads_guard: bool,
    /// It uses a frame that other code has built, so a canary is the concern of that code.
    pub is_in_frame: bool,
    pub frame: Frame,
    pub library: Calls,
    pub pointers: Uses,
    pub system_calls: Vec<u64>,
    pub legacy_calls: Vec<u64>,
}

impl Traits {
    /// Whether it may go back to its caller, by itself or through a tail call.
    pub fn has_way_out(&self) -> bool {
        self.returns || self.frame.has_tail_call
    }

    /// Takes in a further part of the same function.
    pub fn absorb(&mut self, part: Self) {
        self.returns |= part.returns;
        self.undecodable = self.undecodable.or(part.undecodable);
        self.reads_guard |= part.reads_guard;
        self.frame.absorb(part.frame);
        self.library.absorb(part.library);
        self.pointers.absorb(part.pointers);
        self.system_calls.extend(part.system_calls);
        self.legacy_calls.extend(part.legacy_calls);
    }
}

/// The traits of each region. Its code pointers are looked at only with `routines`.
pub fn scan<I: Processor>(
    image: &Image,
    map: &CodeMap,
    unwind: &Unwind,
    routines: Option<&Routines>,
    guard_word: &[u64],
) -> Vec<Traits> {
    let library = Library::find(image, map);
    let read = |region: &Region| {
        let mut traits = read::<I>(image, &library, routines, guard_word, region);
        let matters = traits.reads_guard || traits.frame.exposed.is_some();
        traits.is_in_frame = matters && unwind.begins_in_frame(region.code.start);
        traits
    };
    map.regions().par_iter().map(read).collect()
}

fn read<I: Processor>(
    image: &Image,
    library: &Library,
    routines: Option<&Routines>,
    guard_word: &[u64],
    region: &Region,
) -> Traits {
    let mut traits = Traits::default();
    let mut watch = I::Watch::new(region.code.start);
    let mut runs_off_the_end = false;
    for step in I::read(image, region.code.clone()) {
        let (flow, mut leaves) = (step.flow(), false);
        if let Some(routines) = routines {
            routines.note(image, &region.code, &step, &mut traits.pointers);
        }
        match flow {
            Flow::Nop | Flow::Breakpoint => continue,
            Flow::Invalid => {
                traits.undecodable.get_or_insert(step.address());
                traits.returns = true;
            }
            Flow::Return => traits.returns = true,
            Flow::Halt => traits.halts = true,
            Flow::SystemCall => traits.system_calls.push(step.address()),
            Flow::LegacySystemCall => traits.legacy_calls.push(step.address()),
            Flow::Call => {
                traits.calls.extend(step.direct_target());
                library.note(&step, &watch, &mut traits.library);
            }
            Flow::IndirectJump => {
                traits.jumps_indirectly |= step.link() == Link::None;
                leaves = true;
            }
            Flow::Jump | Flow::JumpIf | Flow::OddJump => {
                leaves = !region.code.contains(&step.target())
            }
            _ => {}
        }
        if leaves {
            traits.jumps_out.push((&step).into());
            library.note(&step, &watch, &mut traits.library);
        }
        traits.reads_guard |= I::Guards::reads_word(&step, guard_word);
        watch.step(&step, leaves);
        // The code may be a kernel's.
        runs_off_the_end = flow.falls_through() && flow != Flow::Call || flow == Flow::Halt;
    }
    traits.returns |= runs_off_the_end;
    traits.frame = watch.frame();
    traits
}
