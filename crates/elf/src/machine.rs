//! The processors whose code Hauberk reads, and their numbers in ELF files.

use crate::{aarch64, x86_64};
use object::Architecture;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Machine {
    X86_64,
    Aarch64,
}

/// What each processor's folder tells.
pub(crate) struct Numbers {
    pub name: &'static str,
    pub name_in_triple: &'static str,
    pub machine: u16,
    pub architecture: Architecture,
    /// The property that marks a file as fit for the processor's checks of control flow, its two
    /// bits that the audit reports, and all its bits.
    pub marks: u32,
    pub shadow_stack: u32,
    pub branch_tracking: u32,
    pub all_marks: u32,
    /// Where these start in the key page. Each is without the frame pointer, and with it.
    pub spill: [u32; 2],
    pub fill: [u32; 2],
    pub draw_shift: u32,
    /// Of the trap that ends the code which a note names.
    pub trap_size: u64,
    /// Where each routine for code pointers lies among them, by its name.
    pub pointer_routines: &'static [(&'static str, u32)],
    pub relocation: fn(u32) -> Relocation,
    /// Where a [placed object](crate::PlacedObject) starts. A call must reach its symbols from there.
    pub object_base: u64,
}

/// What a relocation puts into its field, and the field's size.
#[derive(PartialEq)]
pub enum Relocation {
    /// What the function at the addend returns.
    Resolved,
    /// From the GOT, in 64 bits.
    DistanceFromTable,
    /// The addend, from wherever the file is loaded.
    Relative,
    Address(usize),
    Distance(usize),
    /// To the symbol's slot in the GOT.
    DistanceToSlot(usize),
    /// Some bits of an instruction.
    Bits(aarch64::Field),
    Other,
}

impl Machine {
    pub const ALL: [Self; 2] = [Self::X86_64, Self::Aarch64];

    pub(crate) fn numbers(self) -> &'static Numbers {
        match self {
            Self::X86_64 => &x86_64::NUMBERS,
            Self::Aarch64 => &aarch64::NUMBERS,
        }
    }

    /// By `e_machine`.
    pub fn numbered(number: u16) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|it| it.numbers().machine == number)
    }

    /// By the first part of a triple.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|it| it.numbers().name_in_triple == name)
    }

    /// As in prose.
    pub fn name(self) -> &'static str {
        self.numbers().name
    }

    /// The names of all, for a message.
    pub fn names() -> String {
        Self::ALL.map(Self::name).join(" or ")
    }
}

/// The list for [`Numbers::pointer_routines`], from a processor's module of `hauberk_abi`.
macro_rules! pointer_routines {
    ($layout:ident $(, $more:expr)*) => {
        &[
            ("check", $layout::POINTERS_CHECK),
            ("accept", $layout::POINTERS_ACCEPT),
            ("label", $layout::POINTERS_LABEL),
            ("sign", $layout::POINTERS_SIGN),
            ("lend", $layout::POINTERS_LEND),
            ("hold", $layout::POINTERS_HOLD),
            ("hold_keeping_flags", $layout::POINTERS_HOLD_KEEPING_FLAGS),
            ("recheck", $layout::POINTERS_RECHECK),
            ("recheck_keeping_flags", $layout::POINTERS_RECHECK_KEEPING_FLAGS),
            ("recheck_recovering", $layout::POINTERS_RECHECK_RECOVERING),
            ("bad_use", $layout::POINTERS_BAD_USE),
            ("bad_escape", $layout::POINTERS_BAD_ESCAPE),
            $($more),*
        ]
    };
}
pub(crate) use pointer_routines;
