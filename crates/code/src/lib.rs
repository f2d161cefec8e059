//! One model of a file's machine code, on any processor.

mod exceptions;
mod unwind;

pub use exceptions::{CallSite, ExceptionTable, Handlers};
pub use gimli::Pointer;
pub use unwind::{FRAME_AT_ENTRY, Unwind};
