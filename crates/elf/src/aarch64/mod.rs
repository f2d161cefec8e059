//! arm64's numbers in ELF files.

use crate::machine::{Numbers, Relocation, pointer_routines};
use crate::placed::SLOTS;
use hauberk_abi::aarch64 as layout;
use object::{Architecture, elf};

/// `GNU_PROPERTY_AARCH64_FEATURE_1_GCS`
const GUARDED_CONTROL_STACK: u32 = 1 << 2;
const R_AARCH64_PLT32: u32 = 314;
const R_AARCH64_GOTPCREL32: u32 = 315;
const PAGE_BITS: u32 = 12;

pub(crate) static NUMBERS: Numbers = Numbers {
    name: "arm64",
    name_in_triple: "aarch64",
    machine: elf::EM_AARCH64,
    architecture: Architecture::Aarch64,
    marks: elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND,
    shadow_stack: GUARDED_CONTROL_STACK,
    branch_tracking: elf::GNU_PROPERTY_AARCH64_FEATURE_1_BTI,
    all_marks: elf::GNU_PROPERTY_AARCH64_FEATURE_1_BTI
        | elf::GNU_PROPERTY_AARCH64_FEATURE_1_PAC
        | GUARDED_CONTROL_STACK,
    spill: [layout::ROUTINE_SPILL; 2],
    fill: [layout::ROUTINE_FILL; 2],
    draw_shift: layout::ROUTINE_DRAW_SHIFT,
    trap_size: 4,
    pointer_routines: pointer_routines!(layout),
    relocation,
    object_base: 0x4900_0000,
};

/// The part of an address that a relocation puts into an instruction.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    /// It is of the symbol's slot in the GOT.
    pub of_slot: bool,
    part: Part,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// A distance in instructions, in so many bits from the first.
    Distance { first: u32, count: u32 },
    /// Of `adr`.
    Bytes,
    /// Of `adrp`.
    Pages,
    /// The offset in the page, in units of `1 << scale` bytes.
    Offset { scale: u32 },
    /// The offset of a slot from the page at which the GOT starts.
    InTable,
    /// Of `movz` and `movk`: this one of four.
    Quarter(u32),
}

fn relocation(r_type: u32) -> Relocation {
    let of_symbol = |part| {
        Relocation::Bits(Field {
            of_slot: false,
            part,
        })
    };
    let of_slot = |part| {
        Relocation::Bits(Field {
            of_slot: true,
            part,
        })
    };
    let distance = |first, count| Part::Distance { first, count };
    let offset = |scale| Part::Offset { scale };
    match r_type {
        elf::R_AARCH64_RELATIVE => Relocation::Relative,
        elf::R_AARCH64_IRELATIVE => Relocation::Resolved,
        elf::R_AARCH64_ABS64 => Relocation::Address(8),
        elf::R_AARCH64_ABS32 => Relocation::Address(4),
        elf::R_AARCH64_PREL64 => Relocation::Distance(8),
        elf::R_AARCH64_PREL32 | R_AARCH64_PLT32 => Relocation::Distance(4),
        R_AARCH64_GOTPCREL32 => Relocation::DistanceToSlot(4),
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => of_symbol(distance(0, 26)),
        elf::R_AARCH64_CONDBR19 | elf::R_AARCH64_LD_PREL_LO19 => of_symbol(distance(5, 19)),
        elf::R_AARCH64_TSTBR14 => of_symbol(distance(5, 14)),
        elf::R_AARCH64_ADR_PREL_LO21 => of_symbol(Part::Bytes),
        elf::R_AARCH64_ADR_PREL_PG_HI21 | elf::R_AARCH64_ADR_PREL_PG_HI21_NC => {
            of_symbol(Part::Pages)
        }
        elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => of_symbol(offset(0)),
        elf::R_AARCH64_LDST16_ABS_LO12_NC => of_symbol(offset(1)),
        elf::R_AARCH64_LDST32_ABS_LO12_NC => of_symbol(offset(2)),
        elf::R_AARCH64_LDST64_ABS_LO12_NC => of_symbol(offset(3)),
        elf::R_AARCH64_LDST128_ABS_LO12_NC => of_symbol(offset(4)),
        elf::R_AARCH64_MOVW_UABS_G0..=elf::R_AARCH64_MOVW_UABS_G3 => {
            of_symbol(Part::Quarter((r_type - elf::R_AARCH64_MOVW_UABS_G0) / 2))
        }
        elf::R_AARCH64_GOT_LD_PREL19 => of_slot(distance(5, 19)),
        elf::R_AARCH64_ADR_GOT_PAGE
        | elf::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21
        | elf::R_AARCH64_TLSDESC_ADR_PAGE21 => of_slot(Part::Pages),
        elf::R_AARCH64_LD64_GOT_LO12_NC
        | elf::R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC
        | elf::R_AARCH64_TLSDESC_LD64_LO12 => of_slot(offset(3)),
        elf::R_AARCH64_LD64_GOTPAGE_LO15 => of_slot(Part::InTable),
        elf::R_AARCH64_TLSDESC_ADD_LO12 => of_slot(offset(0)),
        _ => Relocation::Other,
    }
}

impl Field {
    /// Whether it fits only a program with fixed addresses.
    pub fn is_absolute(self) -> bool {
        matches!(self.part, Part::Quarter(_))
    }

    /// The instruction `word`, which lies `here`, once it names `address`. What is out of its reach
    /// becomes the farthest place that it can name.
    pub fn put(self, word: u32, address: u64, here: u64) -> u32 {
        let put = |word: u32, first: u32, count: u32, number: i64| {
            let mask = ((1 << count) - 1) << first;
            word & !mask | (number as u32) << first & mask
        };
        let near =
            |distance: i64, count: u32| distance.clamp(-1 << (count - 1), (1 << (count - 1)) - 1);
        let split = |distance| {
            put(
                put(word, 29, 2, near(distance, 21)),
                5,
                19,
                near(distance, 21) >> 2,
            )
        };
        let distance = address.wrapping_sub(here) as i64;
        match self.part {
            Part::Distance { first, count } => put(word, first, count, near(distance >> 2, count)),
            Part::Bytes => split(distance),
            Part::Pages => split((address >> PAGE_BITS).wrapping_sub(here >> PAGE_BITS) as i64),
            Part::Offset { scale } => put(
                word,
                10,
                PAGE_BITS,
                (address as i64 & ((1 << PAGE_BITS) - 1)) >> scale,
            ),
            Part::InTable => put(
                word,
                10,
                PAGE_BITS,
                address.wrapping_sub(SLOTS.start) as i64 >> 3,
            ),
            Part::Quarter(number) => {
                put(word, 5, u16::BITS, address as i64 >> (number * u16::BITS))
            }
        }
    }
}

/// If this is the name of a mapping symbol, whether data starts there, and not code.
pub(crate) fn marks_data(name: &[u8]) -> Option<bool> {
    match name {
        [b'$', kind @ (b'd' | b'x')] | [b'$', kind @ (b'd' | b'x'), b'.', ..] => {
            Some(*kind == b'd')
        }
        _ => None,
    }
}
