//! A recipe says where a program's source is, and how to build, test and load it. This crate reads
//! recipes, and fetches, builds and runs what they describe. `docs/recipes.md` specifies the format.

pub mod build;
pub mod cache;
pub mod compiler;
pub mod cross;
pub mod debian;
pub mod document;
mod format;
pub mod job;
pub mod sysroot;
pub mod tools;
pub mod tree;

pub use format::{Limits, Metric, Pattern, Recipe, Test, Workload};

/// Hears about each slow step as it starts.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

/// Escapes the control characters of one line of text, so that a terminal shows and never obeys them.
pub fn printable(line: &str) -> String {
    let mut shown = String::new();
    for character in line.chars() {
        match character {
            '\t' => shown.push(' '),
            // These turn the direction of the text after them.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                shown.extend(character.escape_default())
            }
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// [`printable`] for text of several lines.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}
