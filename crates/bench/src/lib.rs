//! Compares the cost of commands, or of builds of one program.
//!
//! `subjects` says what one run is, `schedule` interleaves the runs, `report` compares them with
//! the `statistics`, and `text` lays that out. `docs/bench.md` explains the method.

mod code_size;
pub mod report;
pub mod schedule;
pub mod statistics;
mod subjects;
pub mod text;

pub use subjects::{compare_builds, compare_commands};

use serde::Serialize;
use std::time::Duration;

/// What the ratio is taken of.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    Cpu,
    Wall,
    Memory,
    /// The figure that the workload prints.
    Output,
}

pub struct Options {
    /// Without one: a workload's own metric if it has one, and else CPU time.
    pub metric: Option<Metric>,
    pub length: schedule::Length,
    /// The limit for one run, in place of the recipe's.
    pub timeout: Option<Duration>,
}

/// What one run cost. For a server that counts requests, the times are those of one request.
#[derive(Clone, Copy)]
pub struct Sample {
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_memory_bytes: f64,
    /// The figure that the metric selects.
    pub value: f64,
}
