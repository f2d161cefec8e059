//! x86-64.

pub mod dwarf;
pub(crate) mod system;
