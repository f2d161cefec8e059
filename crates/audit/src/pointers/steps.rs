//! What the proof needs from a processor.

use super::state::{Part, State};
use super::tables::Tables;
use super::value::Value;
use crate::map::Region;
use hauberk_code::Code;
use hauberk_elf::Image;

/// A processor's `Register` implements this.
pub trait Followed: Copy + 'static {
    /// An array with a place for each number that a [`Part`] may have.
    type Each<T: Copy>: Copy + AsRef<[T]> + AsMut<[T]>;

    /// All of it, as a part.
    const STACK_POINTER: Part;
    const ROLES: Roles<Self>;

    fn each<T: Copy>(same: T) -> Self::Each<T>;
    /// `None` if it is not followed.
    fn part(self) -> Option<Part>;
    /// What a write to it changes.
    fn whole(self) -> Option<Part>;
    /// What it holds, if it is not followed.
    fn unfollowed(self) -> Value;
}

/// The registers of calls, and of the runtime's routines (`docs/formats.md`).
pub struct Roles<R: 'static> {
    pub value: R,
    pub slot: R,
    pub site: R,
    /// The address of a check's site, or of a ticket.
    pub operand: R,
    pub salt: R,
    /// What any routine may change, and what the report of a return address in recover mode may.
    pub scratch: &'static [R],
    pub scratch_of_recovery: &'static [R],
    pub window: [R; 2],
    pub results: [R; 2],
}

pub struct Machine<'a, 'data, I: Steps> {
    pub tables: Tables<'a, 'data, I>,
    pub decoder: I::Decoder,
}

/// A processor's `Instruction` implements this.
pub trait Steps: Code {
    type Register: Followed;
    /// What it keeps from step to step.
    type Decoder;

    /// Whether one instruction both loads a target and goes there, so that the slot which it names is sure.
    const BRANCHES_THROUGH_MEMORY: bool;

    fn decoder() -> Self::Decoder;
    /// Its effect, if it neither branches nor calls.
    fn step(&self, machine: &mut Machine<Self>, state: &mut State<Self::Register>);
    /// Where an indirect call or jump goes.
    fn destination(&self, machine: &mut Machine<Self>, state: &State<Self::Register>) -> Value;
    /// Narrows `state` to one side of a conditional branch.
    fn suppose(&self, machine: &Machine<Self>, state: &mut State<Self::Register>, is_taken: bool);
    /// Whether it may lie between blocks, where no path leads.
    fn is_filler(&self) -> bool {
        self.is_padding()
    }
    /// If it has the form of a claim: its number, and the register that it is about.
    fn as_claim(&self) -> Option<(u32, Self::Register)>;
    /// The routines in `region` that only stand in for a branch through a register, each with that.
    fn thunks(image: &Image, region: &Region) -> Vec<(u64, Part)>;
    /// The register of one that the program brings itself, by its name.
    fn imported_thunk(_name: &[u8]) -> Option<Part> {
        None
    }
}
