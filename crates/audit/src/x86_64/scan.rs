//! What one reading of a function, from top to bottom, shows.

use super::calls::{Callee, callee};
use super::fortify::{Calls, Library};
use super::frame::{Frame, Watch};
use super::guard::reads_guard;
use super::{decode, direct_target, falls_through, is_call, is_padding};
use crate::map::{CodeMap, Region};
use hauberk_code::Unwind;
use hauberk_elf::Image;
use iced_x86::{Code, FlowControl, Instruction};
use rayon::prelude::*;

const LEGACY_VECTOR: u8 = 0x80;

#[derive(Clone, Default)]
pub struct Traits {
    /// It has a return, or may have one for all that can be told.
    pub returns: bool,
    /// The branches that leave it, and the jumps through a slot.
    pub(super) jumps_out: Vec<Jump>,
    pub(super) jumps_indirectly: bool,
    /// Where its direct calls go.
    pub calls: Vec<u64>,
    /// Where it first holds something that is no instruction.
    pub undecodable: Option<u64>,
    /// It reads the thread's canary.
    pub reads_guard: bool,
    /// It uses a frame that other code has built, so a canary is the concern of that code.
    pub is_in_frame: bool,
    pub frame: Frame,
    pub library: Calls,
    pub system_calls: Vec<u64>,
    /// `int 0x80` and `sysenter`.
    pub legacy_calls: Vec<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Jump(pub Instruction);

impl Jump {
    pub fn callee<'data>(&self, image: &Image<'data>) -> Callee<'data> {
        callee(image, &self.0)
    }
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
        self.system_calls.extend(part.system_calls);
        self.legacy_calls.extend(part.legacy_calls);
    }
}

/// The traits of each region.
pub fn scan(image: &Image, map: &CodeMap, unwind: &Unwind) -> Vec<Traits> {
    let library = Library::find(image, map);
    let read = |region: &Region| {
        let mut traits = read(image, &library, region);
        let matters = traits.reads_guard || traits.frame.exposed.is_some();
        traits.is_in_frame = matters && unwind.begins_in_frame(region.code.start);
        traits
    };
    map.regions().par_iter().map(read).collect()
}

fn read(image: &Image, library: &Library, region: &Region) -> Traits {
    let mut traits = Traits::default();
    let mut watch = Watch::new(region.code.start);
    let mut runs_off_the_end = false;
    for step in decode(image, &region.code).filter(|step| !is_padding(step)) {
        let flow = step.flow_control();
        let target = direct_target(&step);
        let leaves = match step.code() {
            Code::INVALID => {
                traits.undecodable.get_or_insert(step.ip());
                traits.returns = true;
                false
            }
            Code::Syscall => {
                traits.system_calls.push(step.ip());
                false
            }
            Code::Sysenter => {
                traits.legacy_calls.push(step.ip());
                false
            }
            Code::Int_imm8 if step.immediate8() == LEGACY_VECTOR => {
                traits.legacy_calls.push(step.ip());
                false
            }
            _ if is_call(&step) => {
                traits.calls.extend(target);
                library.note(&step, &watch, &mut traits.library);
                false
            }
            _ if flow == FlowControl::IndirectBranch => {
                traits.jumps_indirectly |= !step.is_ip_rel_memory_operand();
                true
            }
            _ => target.is_some_and(|to| !region.code.contains(&to)),
        };
        if leaves {
            traits.jumps_out.push(Jump(step));
            library.note(&step, &watch, &mut traits.library);
        }
        traits.returns |= flow == FlowControl::Return;
        traits.reads_guard |= reads_guard(&step);
        watch.step(&step, leaves);
        runs_off_the_end = falls_through(&step) && !is_call(&step);
    }
    traits.returns |= runs_off_the_end;
    traits.frame = watch.frame;
    traits
}
