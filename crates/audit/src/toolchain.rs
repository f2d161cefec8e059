//! Recognises the code that the toolchain adds to every program.
//!
//! It goes by shape and never by symbol, so that `strip` changes nothing, and so that a function
//! cannot hide behind a well-known name. Each processor knows its own shapes.

use crate::libc::{START_UP, STUB_TARGETS};
use crate::map::{CodeMap, Origin, Region};
use crate::processor::Processor;
use hauberk_code::{Callee, callee};
use hauberk_elf::Image;
use hauberk_isa::{Decoded, Flow};
use std::ops::Range;

/// No routine of a start file is longer, in bytes.
pub const LONGEST_ROUTINE: u64 = 128;

/// All that the constructor and destructor of compiler-rt's `crtbegin.o` call.
const START_FILE_CALLEES: [&[u8]; 3] = [
    b"__register_frame_info",
    b"__deregister_frame_info",
    b"__cxa_finalize",
];

/// Marks the toolchain's routines among `regions`, which are in the order of their addresses.
pub fn relabel<'a, I: Processor>(image: &Image, regions: impl Iterator<Item = &'a mut Region>) {
    let constructors = image.constructors_and_destructors();
    let is_start_files = |code: &Range<u64>| {
        let mut calls = I::read(image, code.clone()).filter(I::is_call).peekable();
        code.end - code.start <= LONGEST_ROUTINE
            && constructors.contains(&code.start)
            && calls.peek().is_some()
            && calls.all(|call| goes_to(image, &call, &START_FILE_CALLEES))
    };
    // musl's `_start` leaves it to a function in C to pass `main` to the library.
    let second = I::after_bare_entry(image);
    let ends_start = |code: &Range<u64>| {
        second == Some(code.start)
            && routine::<I>(image, code)
                .split_last()
                .is_some_and(|(last, setup)| {
                    setup.iter().all(|it| it.flow() == Flow::Next)
                        && goes_to(image, last, &[START_UP])
                })
    };
    let mut follows_entry = false;
    for region in regions {
        if region.origin == Origin::Unrecorded
            && (I::is_toolchains(image, &region.code, follows_entry)
                || is_start_files(&region.code)
                || ends_start(&region.code))
        {
            region.origin = Origin::Toolchain;
        }
        follows_entry = region.code.start == image.entry() && region.origin == Origin::Toolchain;
    }
}

/// The instructions of `code` that do something, if it is short enough for a routine of a start file.
pub fn routine<I: Processor>(image: &Image, code: &Range<u64>) -> Vec<I> {
    match code.end - code.start <= LONGEST_ROUTINE {
        true => I::read(image, code.clone())
            .filter(|it| !it.is_idle() && !it.is_padding())
            .collect(),
        false => Vec::new(),
    }
}

/// In a static program, what comes before the C library: `main`, and the code that was linked
/// between `_start` and the library's first member, which holds the start-up routine.
pub fn own_code<I: Processor>(image: &Image, map: &CodeMap) -> Option<[Range<u64>; 2]> {
    let entry = I::after_bare_entry(image).unwrap_or(image.entry());
    let start: Vec<I> = I::read(image, entry..map.region_at(entry)?.code.end).collect();
    let call = start.iter().position(|it| it.direct_target().is_some())?;
    let main = I::main_in_start(image, &start[..call])?;
    let start_up = map.region_at(start[call].direct_target()?)?;
    let first = image.entry();
    let helpers = I::read(image, start_up.code.clone())
        .filter_map(|step| step.direct_target().or(step.named_address()));
    let library = helpers
        .filter(|&at| at > first + LONGEST_ROUTINE)
        .fold(start_up.code.start, u64::min);
    Some([map.region_at(main)?.code.clone(), first..library])
}

/// Whether `jump` ends a stub of the C library's, such as `atexit`.
pub fn ends_stub(image: &Image, jump: &impl Decoded) -> bool {
    goes_to(image, jump, &STUB_TARGETS)
}

fn goes_to(image: &Image, instruction: &impl Decoded, imports: &[&[u8]]) -> bool {
    matches!(callee(image, instruction), Callee::Import(name) if imports.contains(&name))
}
