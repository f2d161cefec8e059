//! Tells the callees apart that take or keep trusted values, and finds the claims.

use super::state::Part;
use super::steps::Steps;
use crate::map::CodeMap;
use hauberk_code::{Branch, Callee, callee};
use hauberk_elf::{Image, RuntimeNote, abi};
use hauberk_isa::Flow;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    Check,
    Accept,
    Label,
    Sign,
    Lend,
    Hold {
        keeps_flags: bool,
    },
    Recheck {
        keeps_flags: bool,
        recovers: bool,
    },
    BadUse,
    BadEscape,
    /// One that has no part in the proof, and may change the register of the site too.
    Other,
    /// Spills, fills, or draws a shift of the stack. It keeps that register, but not the window.
    Window,
    /// Stands for an indirect branch through this register.
    Thunk(Part),
}

impl Routine {
    fn named(name: &str) -> Self {
        let recheck = |keeps_flags, recovers| Self::Recheck {
            keeps_flags,
            recovers,
        };
        match name {
            "check" => Self::Check,
            "accept" => Self::Accept,
            "label" => Self::Label,
            "sign" => Self::Sign,
            "lend" => Self::Lend,
            "hold" => Self::Hold { keeps_flags: false },
            "hold_keeping_flags" => Self::Hold { keeps_flags: true },
            "recheck" => recheck(false, false),
            "recheck_keeping_flags" => recheck(true, false),
            "recheck_recovering" => recheck(true, true),
            "bad_use" => Self::BadUse,
            "bad_escape" => Self::BadEscape,
            _ => Self::Other,
        }
    }
}

/// Those of one file.
pub struct Routines {
    known: FxHashMap<u64, Routine>,
}

/// What one reading of a function shows of its code pointers.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    /// It has an instruction that needs a trusted value, or that checks one.
    pub needs_proof: bool,
    /// How many of its claims are of tables, and of pointers that arrive in memory.
    pub tables: u64,
    pub arrivals: u64,
}

impl Uses {
    pub fn absorb(&mut self, part: Self) {
        self.needs_proof |= part.needs_proof;
        self.tables += part.tables;
        self.arrivals += part.arrivals;
    }
}

impl Routines {
    pub fn find<I: Steps>(image: &Image, map: &CodeMap, note: Option<&RuntimeNote>) -> Self {
        let mut known = FxHashMap::default();
        if let Some(note) = note {
            for (name, start) in note.placed_pointer_routines() {
                known.insert(start, Routine::named(name));
                // One that only jumps on may be taken for a veneer, and seen through.
                let call = Branch {
                    target: Some(start),
                    slot: None,
                };
                if let Callee::Local(rest) = callee(image, call) {
                    known.insert(rest, Routine::named(name));
                }
            }
            let thunks =
                (map.regions().par_iter()).flat_map_iter(|region| I::thunks(image, region));
            known.par_extend(thunks.map(|(start, register)| (start, Routine::Thunk(register))));
        }
        Self { known }
    }

    pub fn of<I: Steps>(&self, note: Option<&RuntimeNote>, callee: Callee) -> Option<Routine> {
        match callee {
            Callee::Local(at) => self.known.get(&at).copied().or_else(|| {
                let note = note.filter(|note| note.code.contains(&at))?;
                let of_returns = [note.spill, note.fill, [note.draw_shift; 2]];
                match at {
                    _ if note.pointer_routines.contains(&at) => Some(Routine::Other),
                    _ => of_returns
                        .as_flattened()
                        .contains(&at)
                        .then_some(Routine::Window),
                }
            }),
            Callee::Import(name) => I::imported_thunk(name).map(Routine::Thunk),
            Callee::Unknown => None,
        }
    }

    /// Takes in one instruction of the function at `code`.
    #[inline]
    pub fn note<I: Steps>(
        &self,
        image: &Image,
        code: &Range<u64>,
        instruction: &I,
        uses: &mut Uses,
    ) {
        match instruction.flow() {
            Flow::Nop => {
                let claim = claim(instruction).map(|(claim, _)| claim);
                uses.needs_proof |= claim.is_some();
                uses.tables += u64::from(claim == Some(abi::CLAIM_TABLE));
                uses.arrivals += u64::from(claim == Some(abi::CLAIM_ARRIVED));
            }
            _ if uses.needs_proof => {}
            Flow::Jump | Flow::JumpIf if code.contains(&instruction.target()) => {}
            Flow::Invalid => uses.needs_proof = true,
            Flow::Call | Flow::Jump | Flow::JumpIf | Flow::IndirectJump => {
                let is_constant = |slot| image.is_read_only(slot, size_of::<u64>() as u64);
                let is_direct = instruction.direct_target().is_some()
                    || I::BRANCHES_THROUGH_MEMORY
                        && instruction.operand_target().is_some_and(is_constant);
                uses.needs_proof =
                    !is_direct || self.of::<I>(None, callee(image, instruction)).is_some();
            }
            _ => {}
        }
    }
}

/// The number of a claim, and the register that it is about.
pub fn claim<I: Steps>(instruction: &I) -> Option<(u32, I::Register)> {
    let claims = [abi::CLAIM_LEAVES, abi::CLAIM_TABLE, abi::CLAIM_ARRIVED];
    (instruction.as_claim()).filter(|(number, _)| claims.contains(number))
}
