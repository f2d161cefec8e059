//! Turns what was found in a file into a verdict for each check.

pub mod fortify;
pub mod guards;
pub mod headers;
pub mod landing_pads;
pub mod linked_guards;
pub mod pointers;
pub mod recorded;
pub mod returns;
pub mod rust;
pub mod signed;
pub mod signed_returns;
pub mod stack_clash;
mod tally;
mod weaker;

pub use tally::{Outcome, Subject};
