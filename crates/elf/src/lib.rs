//! Reads ELF files, and what Hauberk leaves in them (`docs/formats.md`).
//!
//! Every file is untrusted: a malformed one gives an error, never a panic.

mod aarch64;
mod formats;
mod graph;
mod guards;
mod headers;
mod image;
mod inputs;
mod linkage;
mod machine;
mod names;
mod notes;
mod placed;
mod records;
pub mod rewritable;
mod runtime;
mod shares;
mod x86_64;

pub use formats::find_other_format;
pub use graph::{CheckCount, Node, Row, symbol_node};
pub use guards::Guard;
pub use hauberk_abi::{self as abi, Method, Protection, RowKind};
pub use headers::{Headers, Kind};
pub use image::{Image, Import, Section, Symbol};
pub use inputs::library_defines;
pub use linkage::{GlobalSymbol, Linkage};
pub use machine::{Machine, Relocation};
pub use names::{demangle, escape, unfortified};
pub use notes::{NOTE_NAME, Note, find_note, notes};
pub use placed::PlacedObject;
pub use records::Record;
pub use runtime::{Annex, RuntimeNote};
pub use shares::{SharedSymbols, has_type_graph};

/// Of the processor whose files are rewritten, signed and launched.
pub use x86_64::{MACHINE, NAME as MACHINE_NAME, relocation};

/// The address that a signed 32-bit offset names, when it is stored at `field`.
fn follow_offset(field: u64, offset: [u8; 4]) -> u64 {
    field.wrapping_add_signed(i32::from_le_bytes(offset).into())
}

/// The `N` bytes at `at`, which the caller knows to be there.
fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[at + index])
}
