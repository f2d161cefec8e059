//! arm64.
//!
//! The instructions that a proof follows exactly are taken apart into an [`Operation`]: `arithmetic`,
//! `memory` and `branches` do that, each for one group of the encoding. Of any other, `others` asks the
//! `disarm64` crate whether it exists and what its operands are, and tells what it may change.

mod arithmetic;
mod branches;
mod decoding;
pub mod dwarf;
mod fields;
mod memory;
mod operation;
mod others;
mod registers;
#[cfg(test)]
mod tests;

pub use decoding::{INSTRUCTION_SIZE, Instruction};
pub use operation::*;
pub use registers::*;
