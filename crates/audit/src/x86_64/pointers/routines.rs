//! Tells the callees apart that take or keep trusted values, and finds the claims.

use super::Pointers;
use crate::map::CodeMap;
use crate::processor::{self, Uses};
use crate::rules::Fault;
use crate::surroundings::Surroundings;
use hauberk_code::{Callee, Function, callee, decode};
use hauberk_elf::abi::x86_64 as layout;
use hauberk_elf::{Image, Record, RuntimeNote, abi};
use hauberk_isa::{Decoded, Flow};
use iced_x86::Mnemonic::{Call, Jmp, Lfence, Mov, Pause, Ret};
use iced_x86::{Code, Instruction, Register};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// No thunk is longer, in bytes.
const LONGEST_THUNK: u64 = 32;
/// With the register's name after it, a thunk that the program brings itself.
const EXTERNAL_THUNK: &[u8] = b"__x86_indirect_thunk_";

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
    /// One that has no part in the proof, and changes only r9, r10, r11, xmm15 and the flags.
    Other,
    /// Spills, fills, or draws a shift of the stack. It keeps r9, but not the window.
    Window,
    /// Stands for an indirect branch through this register.
    Thunk(Register),
}

const PLACES: [(u32, Routine); 12] = {
    const fn recheck(keeps_flags: bool, recovers: bool) -> Routine {
        Routine::Recheck {
            keeps_flags,
            recovers,
        }
    }
    [
        (layout::POINTERS_CHECK, Routine::Check),
        (layout::POINTERS_ACCEPT, Routine::Accept),
        (layout::POINTERS_LABEL, Routine::Label),
        (layout::POINTERS_SIGN, Routine::Sign),
        (layout::POINTERS_LEND, Routine::Lend),
        (layout::POINTERS_HOLD, Routine::Hold { keeps_flags: false }),
        (
            layout::POINTERS_HOLD_KEEPING_FLAGS,
            Routine::Hold { keeps_flags: true },
        ),
        (layout::POINTERS_RECHECK, recheck(false, false)),
        (layout::POINTERS_RECHECK_KEEPING_FLAGS, recheck(true, false)),
        (layout::POINTERS_RECHECK_RECOVERING, recheck(true, true)),
        (layout::POINTERS_BAD_USE, Routine::BadUse),
        (layout::POINTERS_BAD_ESCAPE, Routine::BadEscape),
    ]
};

/// Those of one file.
pub struct Routines {
    known: FxHashMap<u64, Routine>,
}

impl Routines {
    pub fn of(&self, note: Option<&RuntimeNote>, callee: Callee) -> Option<Routine> {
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
            Callee::Import(name) => {
                let name = name.strip_prefix(EXTERNAL_THUNK)?;
                let is_named =
                    |it: &Register| name.eq_ignore_ascii_case(format!("{it:?}").as_bytes());
                Register::values().find(is_named).map(Routine::Thunk)
            }
            Callee::Unknown => None,
        }
    }
}

impl processor::Routines<Instruction> for Routines {
    fn find(image: &Image, map: &CodeMap, note: Option<&RuntimeNote>) -> Self {
        let mut known = FxHashMap::default();
        if let Some(note) = note {
            let start = note.pointer_routines.start;
            known.extend(PLACES.map(|(at, routine)| (start.wrapping_add(at.into()), routine)));
            let codes = map.regions().iter().map(|region| &region.code);
            let short = codes.filter(|code| code.end - code.start <= LONGEST_THUNK);
            known.extend(short.filter_map(|code| {
                let steps = decode(image, code).filter(|it| !it.is_idle() && !it.is_padding());
                Some((code.start, Routine::Thunk(thunk(&Vec::from_iter(steps))?)))
            }));
        }
        Self { known }
    }

    fn prove(
        &self,
        file: &Surroundings,
        body: &Function,
        record: &Record,
        is_anothers: &dyn Fn(u64) -> bool,
        never_returns: &dyn Fn(Callee) -> bool,
    ) -> Result<bool, Fault> {
        Pointers::prove(file, self, body, record, is_anothers, never_returns)
    }

    #[inline]
    fn note(&self, image: &Image, code: &Range<u64>, instruction: &Instruction, uses: &mut Uses) {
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
                    || instruction.operand_target().is_some_and(is_constant);
                uses.needs_proof =
                    !is_direct || self.of(None, callee(image, instruction)).is_some();
            }
            _ => {}
        }
    }
}

/// The number of a claim, and the register that it is about.
pub fn claim(instruction: &Instruction) -> Option<(u32, Register)> {
    let (number, register) = (
        instruction.memory_displacement32(),
        instruction.memory_base(),
    );
    let is_claim = instruction.code() == Code::Nop_rm64
        && register.is_gpr64()
        && instruction.memory_index() == Register::None
        && matches!(
            number,
            abi::CLAIM_LEAVES | abi::CLAIM_TABLE | abi::CLAIM_ARRIVED
        );
    is_claim.then_some((number, register))
}

/// The register through which a retpoline, or a thunk against load value injection, jumps.
fn thunk(steps: &[Instruction]) -> Option<Register> {
    let register = match Vec::from_iter(steps.iter().map(Instruction::mnemonic))[..] {
        [Call, Pause, Lfence, Jmp, Mov, Ret] => steps[4].op1_register(),
        [Lfence, Jmp] => steps[1].op0_register(),
        _ => return None,
    };
    register.is_gpr64().then_some(register)
}
