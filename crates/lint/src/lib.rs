//! Finds where a program's code pointers lose their types, and drafts ignore lists.
//!
//! `database` reads `compile_commands.json`, `analyse` runs the checks of `compiler/lint` on each
//! of its files, `loops` joins what they know of copy loops, `rules` says what their findings mean, and `sarif` puts them in that format.
//! `draft` stands apart: it reads the reports of recover-mode runs.

mod analyse;
mod database;
mod draft;
mod entries;
mod loops;
mod rules;
mod sarif;

pub use analyse::{Analysis, Failure, Finding, analyse};
pub use database::{Unit, load};
pub use draft::Draft;
pub use rules::{Matters, Rule};
pub use sarif::sarif;
