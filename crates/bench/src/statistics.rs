//! Intervals from paired samples.
//!
//! The runs of one round are close in time, so a slow spell of the machine scales them alike and
//! cancels in their ratio. The logarithms of the rounds' ratios are taken as independent draws, and
//! Student's t gives the interval of their mean.

use distrs::StudentsT;
use serde::Serialize;

const CONFIDENCE: f64 = 0.95;

/// An estimate with its 95% interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(into = "&str")]
pub enum Verdict {
    Slower,
    Faster,
    NoDifference,
}

impl Verdict {
    /// Judges a ratio of costs.
    pub fn of(ratio: Interval) -> Self {
        if ratio.low > 1.0 {
            Self::Slower
        } else if ratio.high < 1.0 {
            Self::Faster
        } else {
            Self::NoDifference
        }
    }
}

impl From<Verdict> for &str {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Slower => "slower",
            Verdict::Faster => "faster",
            Verdict::NoDifference => "no difference",
        }
    }
}

/// One workload's costs in two variants, round by round. There are at least two rounds.
pub struct Paired {
    pub base: Vec<f64>,
    pub other: Vec<f64>,
}

/// The geometric mean of `other / base` over the rounds and workloads.
///
/// A round's workloads are averaged first, since their noise may be shared. So the interval is for
/// this set of workloads, and does not treat them as a sample of all programs.
pub fn ratio(workloads: &[Paired]) -> Interval {
    let of_round = |round: usize| {
        let log_ratio = |pair: &Paired| (pair.other[round] / pair.base[round]).ln();
        mean(&workloads.iter().map(log_ratio).collect::<Vec<_>>())
    };
    let logs: Vec<_> = (0..workloads[0].base.len()).map(of_round).collect();
    let log = mean_interval(&logs);
    Interval {
        estimate: log.estimate.exp(),
        low: log.low.exp(),
        high: log.high.exp(),
    }
}

/// The mean of `other - base`.
pub fn difference(pair: &Paired) -> Interval {
    let rounds = pair.other.iter().zip(&pair.base);
    mean_interval(&rounds.map(|(other, base)| other - base).collect::<Vec<_>>())
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn mean_interval(values: &[f64]) -> Interval {
    let (count, estimate) = (values.len() as f64, mean(values));
    let squares: f64 = values.iter().map(|value| (value - estimate).powi(2)).sum();
    let standard_error = (squares / (count - 1.0) / count).sqrt();
    let margin = StudentsT::ppf(0.5 + CONFIDENCE / 2.0, count - 1.0) * standard_error;
    Interval {
        estimate,
        low: estimate - margin,
        high: estimate + margin,
    }
}
