//! Recognises the code that the toolchain adds to every program.
//!
//! It goes by shape and never by symbol, so that `strip` changes nothing, and so that a function
//! cannot hide behind a well-known name.

use crate::libc::STUB_TARGETS;
use crate::map::{CodeMap, Origin, Region};
use hauberk_code::{Callee, callee, decode};
use hauberk_elf::Image;
use hauberk_isa::Decoded;
use iced_x86::Mnemonic::{Call, Cmp, Jmp, Ldmxcsr, Lea, Lfence, Mov, Or, Pause, Ret, Stmxcsr, Xor};
use iced_x86::{Instruction, Register};
use std::ops::Range;

/// No routine of a start file is longer, in bytes.
const LONGEST_ROUTINE: u64 = 128;

/// All that the constructor and destructor of compiler-rt's `crtbegin.o` call.
const START_FILE_CALLEES: [&[u8]; 3] = [
    b"__register_frame_info",
    b"__deregister_frame_info",
    b"__cxa_finalize",
];

/// The code of GCC's `crtbegin.o`, which has neither unwind entries nor symbol sizes.
///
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

/// Marks the toolchain's routines among `regions`, which are in the order of their addresses.
pub fn relabel<'a>(image: &Image, regions: impl Iterator<Item = &'a mut Region>) {
    let constructors = image.constructors_and_destructors();
    let mut follows_entry = false;
    for region in regions {
        let start = region.code.start;
        if region.origin == Origin::Unrecorded && region.code.end - start <= LONGEST_ROUTINE {
            let code: Vec<Instruction> = decode(image, &region.code)
                .filter(|instruction| !instruction.is_idle() && !instruction.is_padding())
                .collect();
            let shape: Vec<_> = code.iter().map(Instruction::mnemonic).collect();
            let known = match shape[..] {
                // `_start`, and libc's empty stub for relocation after it.
                [Xor, ..] if start == image.entry() => code[0].op0_register() == Register::EBP,
                [Ret] => follows_entry,
                // `set_fast_math`.
                [Stmxcsr, Or, Ldmxcsr, Ret] => true,
                // A retpoline or return thunk.
                [Call, Pause, Lfence, Jmp, Mov | Lea, Ret] => true,
                [ref setup @ .., Jmp] => {
                    setup.iter().all(|step| matches!(step, Mov | Lea | Xor))
                        && goes_to(image, &code[setup.len()], &STUB_TARGETS)
                }
                _ => {
                    shape.contains(&Call)
                        && constructors.contains(&start)
                        && (code.iter().filter(|instruction| instruction.is_call()))
                            .all(|call| goes_to(image, call, &START_FILE_CALLEES))
                }
            };
            if known {
                region.origin = Origin::Toolchain;
            }
        }
        follows_entry = start == image.entry() && region.origin == Origin::Toolchain;
    }
}

/// In a static program, what comes before the C library: `main`, and the code that was linked
/// between `_start` and the library's first member, which holds the start-up routine.
pub fn own_code(image: &Image, map: &CodeMap) -> Option<[Range<u64>; 2]> {
    let start: Vec<Instruction> = decode(image, &map.region_at(image.entry())?.code).collect();
    let call = start.iter().position(Decoded::is_call)?;
    let sets_main = |step: &&Instruction| step.op0_register().full_register() == Register::RDI;
    let main = start[..call].iter().rfind(sets_main)?.named_address()?;
    let start_up = map.region_at(start[call].direct_target()?)?;
    let first = image.entry();
    let helpers = decode(image, &start_up.code)
        .filter_map(|step| step.direct_target().or(step.named_address()));
    let library = helpers
        .filter(|&at| at > first + LONGEST_ROUTINE)
        .fold(start_up.code.start, u64::min);
    Some([map.region_at(main)?.code.clone(), first..library])
}

fn goes_to(image: &Image, instruction: &Instruction, imports: &[&[u8]]) -> bool {
    matches!(callee(image, instruction), Callee::Import(name) if imports.contains(&name))
}
