//! One function of an experiment, measured in a fixed layout and in varied ones.

use anyhow::{Context, Result, ensure};
use hauberk_bench::report::{Report, SCHEMA, WorkloadReport};
use hauberk_bench::statistics::Interval;
use std::path::Path;

/// A speed-up's whole interval is below this, in percent. Among so many cases, chance alone would
/// put some below zero.
const SPEED_UP: f64 = -2.0;

/// The intervals are of the cost that cookies add, in percent.
pub struct Case {
    pub sweep: String,
    pub number: Option<f64>,
    pub fixed: Interval,
    pub varied: Interval,
    /// That of the fixed layout.
    pub control: Option<Interval>,
}

/// What becomes of a speed-up once the layout is varied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Stays,
    /// The varied interval reaches zero, and rules out a gain of the size that was seen.
    Vanishes,
    Undecided,
}

pub fn is_speed_up(percent: Interval) -> bool {
    percent.high < SPEED_UP
}

impl Case {
    /// Nothing, where there was no speed-up.
    pub fn fate(&self) -> Option<Fate> {
        is_speed_up(self.fixed).then_some(if self.varied.high < 0.0 {
            Fate::Stays
        } else if self.varied.low > self.fixed.estimate {
            Fate::Vanishes
        } else {
            Fate::Undecided
        })
    }

    pub fn name(&self) -> String {
        let number = self.number.map(|number| format!("/{number}"));
        format!("{}{}", self.sweep, number.unwrap_or_default())
    }
}

pub fn read(folder: &Path, experiment: &str) -> Result<Vec<Case>> {
    let report = |layout| {
        let path = folder.join(format!("{experiment}-{layout}.json"));
        read_report(&path).with_context(|| format!("cannot use {}", path.display()))
    };
    let (fixed, varied) = (report("fixed")?, report("varied")?);
    let case = |fixed: &WorkloadReport| {
        let varied = varied.workloads.iter().find(|it| it.name == fixed.name);
        let varied = varied.with_context(|| format!("{} has only one layout", fixed.name))?;
        let (sweep, number) = fixed.name.split_once('/').unwrap_or((&fixed.name, ""));
        Ok(Case {
            sweep: sweep.to_owned(),
            number: number.parse().ok(),
            fixed: fixed.comparisons[0].percent(),
            varied: varied.comparisons[0].percent(),
            control: fixed.control.as_ref().map(|it| it.comparison.percent()),
        })
    };
    fixed.workloads.iter().map(case).collect()
}

fn read_report(path: &Path) -> Result<Report> {
    let report: Report = serde_json::from_slice(&std::fs::read(path)?)?;
    ensure!(report.schema == SCHEMA, "it has another schema");
    ensure!(report.is_finished(), "its comparison was cut short");
    Ok(report)
}

#[test]
fn a_speed_up_vanishes_only_where_varied_layouts_rule_it_out() {
    let interval = |(low, high): (f64, f64)| Interval {
        estimate: low.midpoint(high),
        low,
        high,
    };
    let fate = |fixed, varied| {
        let case = Case {
            sweep: String::new(),
            number: None,
            fixed: interval(fixed),
            varied: interval(varied),
            control: None,
        };
        case.fate()
    };
    assert_eq!(fate((-12.0, -8.0), (-3.0, 3.0)), Some(Fate::Vanishes));
    assert_eq!(fate((-12.0, -8.0), (-11.0, 3.0)), Some(Fate::Undecided));
    assert_eq!(fate((-12.0, -8.0), (-3.0, -1.0)), Some(Fate::Stays));
    assert_eq!(fate((-12.0, -1.0), (-3.0, 3.0)), None);
}
