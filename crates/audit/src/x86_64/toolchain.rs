//! The shapes of the toolchain's code.

use crate::toolchain::{LONGEST_ROUTINE, ends_stub, routine};
use hauberk_code::decode;
use hauberk_elf::Image;
use hauberk_isa::Decoded;
use iced_x86::Mnemonic::{
    And, Call, Cmp, Jmp, Ldmxcsr, Lea, Lfence, Mov, Or, Pause, Ret, Stmxcsr, Xor,
};
use iced_x86::{Instruction, Register};
use std::ops::Range;

/// It is two helpers, a destructor that tests a flag and calls the first helper, and a constructor
/// that jumps to the second, in that order.
pub fn gcc_start_file(image: &Image) -> Option<Range<u64>> {
    let mut routines = image.constructors_and_destructors();
    routines.sort_unstable();
    let first_at = |at| hauberk_isa::decode(image.bytes_from(at), at).find(|it| !it.is_idle());
    routines.windows(2).find_map(|pair| {
        let (destructor, constructor) = (pair[0], pair[1]);
        if constructor - destructor > LONGEST_ROUTINE {
            return None;
        }
        first_at(destructor).filter(|test| test.mnemonic() == Cmp)?;
        let calls = decode(image, &(destructor..constructor)).filter(Decoded::is_call);
        let first = calls.last()?.direct_target()?;
        let jump = first_at(constructor).filter(|jump| jump.mnemonic() == Jmp)?;
        let second = jump.direct_target()?;
        (first < second && second < destructor && destructor - first <= LONGEST_ROUTINE)
            .then(|| first..jump.next_ip())
    })
}

pub fn is_toolchains(image: &Image, code: &Range<u64>, follows_entry: bool) -> bool {
    let steps: Vec<Instruction> = routine(image, code);
    match Vec::from_iter(steps.iter().map(Instruction::mnemonic))[..] {
        // `_start`, and libc's empty stub for relocation after it.
        [Xor, ..] if code.start == image.entry() => {
            steps[0].op0_register().full_register() == Register::RBP
        }
        [Ret] => follows_entry,
        // `set_fast_math`.
        [Stmxcsr, Or, Ldmxcsr, Ret] => true,
        // A retpoline or return thunk.
        [Call, Pause, Lfence, Jmp, Mov | Lea, Ret] => true,
        [ref setup @ .., Jmp] => {
            setup.iter().all(|step| matches!(step, Mov | Lea | Xor))
                && ends_stub(image, &steps[setup.len()])
        }
        _ => false,
    }
}

pub fn after_bare_entry(image: &Image) -> Option<u64> {
    let steps = hauberk_isa::decode(image.bytes_from(image.entry()), image.entry());
    let steps = Vec::from_iter(steps.filter(|it| !it.is_idle()).take(5));
    let shape = steps.iter().map(|it| (it.mnemonic(), it.op0_register()));
    let expected = [
        (Xor, Register::RBP),
        (Mov, Register::RDI),
        (Lea, Register::RSI),
        (And, Register::RSP),
        (Call, Register::None),
    ];
    shape.eq(expected).then(|| steps[4].direct_target())?
}

pub fn main_in_start(steps: &[Instruction]) -> Option<u64> {
    let sets_main = |step: &&Instruction| step.op0_register().full_register() == Register::RDI;
    steps.iter().rfind(sets_main)?.named_address()
}
