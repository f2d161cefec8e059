//! x86-64.

pub(crate) mod decoding;
pub mod dwarf;
pub(crate) mod effects;
pub(crate) mod encoding;
pub mod fillers;
pub(crate) mod idioms;
pub(crate) mod registers;
pub(crate) mod system;

pub use decoding::fields;
pub use registers::{bit, writes};
