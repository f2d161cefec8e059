//! x86-64's numbers in ELF files.

use crate::machine::{Numbers, Relocation, pointer_routines};
use hauberk_abi::x86_64 as layout;
use object::{Architecture, elf};

pub const NAME: &str = "x86-64";
pub const MACHINE: u16 = elf::EM_X86_64;
/// Its 32-bit predecessor, which has the same marks.
pub(crate) const OLDER_MACHINE: u16 = elf::EM_386;
/// In a file of the first release.
pub(crate) const FIRST_SPILL: [u32; 2] = [layout::ROUTINE_SPILL, layout::ROUTINE_MAC_FRAME_1];

pub(crate) static NUMBERS: Numbers = Numbers {
    name: NAME,
    name_in_triple: "x86_64",
    machine: MACHINE,
    architecture: Architecture::X86_64,
    marks: elf::GNU_PROPERTY_X86_FEATURE_1_AND,
    shadow_stack: elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK,
    branch_tracking: elf::GNU_PROPERTY_X86_FEATURE_1_IBT,
    all_marks: elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK | elf::GNU_PROPERTY_X86_FEATURE_1_IBT,
    spill: [layout::ROUTINE_SPILL, layout::ROUTINE_SPILL_FRAME],
    fill: [layout::ROUTINE_FILL, layout::ROUTINE_FILL_FRAME],
    draw_shift: layout::ROUTINE_DRAW_SHIFT,
    trap_size: 1,
    pointer_routines: pointer_routines!(
        layout,
        ("builtin_longjmp", layout::POINTERS_BUILTIN_LONGJMP)
    ),
    relocation,
    object_base: 0x1000_0000,
};

pub fn relocation(r_type: u32) -> Relocation {
    match r_type {
        elf::R_X86_64_RELATIVE => Relocation::Relative,
        elf::R_X86_64_IRELATIVE => Relocation::Resolved,
        elf::R_X86_64_GOTOFF64 | elf::R_X86_64_PLTOFF64 => Relocation::DistanceFromTable,
        elf::R_X86_64_64 => Relocation::Address(8),
        elf::R_X86_64_32 | elf::R_X86_64_32S => Relocation::Address(4),
        elf::R_X86_64_PC64 => Relocation::Distance(8),
        elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => Relocation::Distance(4),
        elf::R_X86_64_GOTPCREL
        | elf::R_X86_64_GOTPCRELX
        | elf::R_X86_64_REX_GOTPCRELX
        | elf::R_X86_64_GOTPC32
        | elf::R_X86_64_GOTTPOFF
        | elf::R_X86_64_TLSGD
        | elf::R_X86_64_TLSLD
        | elf::R_X86_64_GOTPC32_TLSDESC => Relocation::DistanceToSlot(4),
        _ => Relocation::Other,
    }
}
