//! Holds a report against the most overhead that a user allows.

use crate::report::{Comparison, Report};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Gate {
    pub max_overhead_percent: f64,
    pub passed: bool,
    /// The variants whose whole interval is above the limit.
    pub over: Vec<String>,
    /// Those whose interval reaches both sides of it.
    pub undecided: Vec<String>,
}

impl Gate {
    /// Only a finished comparison without flaws passes, and only if every interval ends within the limit.
    pub fn new(report: &Report, max_overhead_percent: f64) -> Self {
        // A cost of exactly the limit must not fail by rounding.
        let limit = (1.0 + max_overhead_percent / 100.0) * (1.0 + 1e-12);
        let failing = report.comparisons.iter().filter(|it| it.high > limit);
        let (over, undecided): (Vec<_>, Vec<_>) = failing.partition(|it| it.low > limit);
        let names = |list: Vec<&Comparison>| list.iter().map(|it| it.name.clone()).collect();
        Self {
            max_overhead_percent,
            passed: over.is_empty()
                && undecided.is_empty()
                && report.is_finished()
                && report.flaws.is_empty(),
            over: names(over),
            undecided: names(undecided),
        }
    }

    /// One sentence.
    pub fn describe(&self) -> String {
        let mut causes = Vec::new();
        if !self.over.is_empty() {
            causes.push(format!("above it: {}", self.over.join(", ")));
        }
        if !self.undecided.is_empty() {
            let names = self.undecided.join(", ");
            causes.push(format!("too wide an interval to tell: {names}"));
        }
        let limit = format!("The limit of {:+}%", self.max_overhead_percent);
        match (self.passed, causes.is_empty()) {
            (true, _) => format!("{limit} is met."),
            (false, true) => format!("{limit} is not judged, since the comparison is not whole."),
            (false, false) => format!("{limit} is not met; {}.", causes.join("; ")),
        }
    }
}
