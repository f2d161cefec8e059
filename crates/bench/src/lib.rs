//! Compares the cost of commands, or of builds of one program.
//!
//! `subjects` makes what is compared, `offsets` moves it in memory, and `sample` says what one run
//! costs. `schedule` interleaves the runs for `experiment`, `report` compares them with the
//! `statistics`, and `output` lays that out. `docs/bench.md` explains the method.

mod code_size;
pub mod counts;
mod experiment;
mod gate;
#[path = "glibc/x86_64/mod.rs"]
pub mod glibc;
pub mod machine;
mod offsets;
mod options;
pub mod output;
pub mod report;
pub mod sample;
pub mod schedule;
pub mod statistics;
mod subjects;

pub use experiment::Measured;
pub use options::Options;
pub use subjects::{compare_builds, compare_commands};

use serde::{Deserialize, Serialize};

/// What the ratio is taken of.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    Cpu,
    Wall,
    Memory,
    /// The figure that the workload prints.
    #[value(skip)]
    Output,
    Instructions,
    L1Misses,
    LlMisses,
}

/// Where a program's code, stack and heap lie.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// Elsewhere in each round.
    Varied,
    /// At the same addresses in each round.
    Fixed,
    /// Where the build and the system put them.
    Native,
}

/// Hears how a comparison gets on.
pub trait Observer: Sync {
    /// A slow step starts.
    fn step(&self, step: &str);
    /// A run has ended.
    fn advance(&self, position: schedule::Position);
}
