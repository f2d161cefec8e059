//! What depends on the processor. Each processor has a module, and general code reaches it through
//! the neutral names at the top of this crate.

pub mod calls;
pub mod x86_64;

pub use x86_64::dwarf;
