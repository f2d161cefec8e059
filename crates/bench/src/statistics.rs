//! Intervals from paired samples.
//!
//! The runs of one round are close in time, so a slow spell of the machine scales them alike and
//! cancels in their ratio. Student's t gives the interval of the mean of the ratios' logarithms.
//!
//! Rounds that share a link order share its luck, however many they are. So they are averaged first,
//! and the link orders are the independent draws.

use distrs::StudentsT;
use serde::{Deserialize, Serialize};

const CONFIDENCE: f64 = 0.95;
/// The fewest rounds whose interval may count as tight.
const FEWEST_TO_SETTLE: usize = 10;

/// An estimate with its 95% interval.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn exactly(value: f64) -> Self {
        Self::around(value, 0.0)
    }

    fn around(estimate: f64, margin: f64) -> Self {
        Self {
            estimate,
            low: estimate - margin,
            high: estimate + margin,
        }
    }

    /// `change` must be rising.
    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self {
            estimate: change(self.estimate),
            low: change(self.low),
            high: change(self.high),
        }
    }
}

/// After how many rounds the link orders repeat. Without that, each round is a draw of its own.
pub type Cycle = Option<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Slower,
    Faster,
    #[serde(rename = "no difference")]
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

    pub fn name(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::NoDifference => "no difference",
        }
    }
}

/// One workload's costs in two variants, round by round. One round gives no bounds.
pub struct Paired {
    pub base: Vec<f64>,
    pub other: Vec<f64>,
}

/// The geometric mean of `other / base` over the rounds and workloads.
///
/// A round's workloads are averaged first, since their noise may be shared. So the interval is for
/// this set of workloads, and does not treat them as a sample of all programs.
pub fn ratio(workloads: &[Paired], cycle: Cycle) -> Interval {
    let of_round = |round: usize| {
        let log_ratio = |pair: &Paired| (pair.other[round] / pair.base[round]).ln();
        mean(&workloads.iter().map(log_ratio).collect::<Vec<_>>())
    };
    let logs: Vec<_> = (0..workloads[0].base.len()).map(of_round).collect();
    mean_interval(&logs, cycle).map(f64::exp)
}

/// The mean of `other - base`.
pub fn difference(pair: &Paired, cycle: Cycle) -> Interval {
    let rounds = pair.other.iter().zip(&pair.base);
    let differences: Vec<_> = rounds.map(|(other, base)| other - base).collect();
    mean_interval(&differences, cycle)
}

/// Whether to stop: the interval is within `precision` of its ratio, and was so after half the rounds.
///
/// The ratio itself has no say. Stopping at the first tight interval would favour those that are tight
/// by luck, and in simulations only 92% of them hold the truth.
pub fn is_settled(pair: &Paired, cycle: Cycle, precision: f64) -> bool {
    let period = FEWEST_TO_SETTLE.next_multiple_of(cycle.unwrap_or(1));
    let is_tight = |rounds: usize| {
        let first = Paired {
            base: pair.base[..rounds].to_vec(),
            other: pair.other[..rounds].to_vec(),
        };
        let interval = ratio(&[first], cycle);
        interval.high < interval.estimate * (1.0 + precision)
    };
    let rounds = pair.base.len();
    rounds > 0 && rounds % (2 * period) == 0 && is_tight(rounds / 2) && is_tight(rounds)
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn mean_interval(rounds: &[f64], cycle: Cycle) -> Interval {
    let count = rounds.len().min(cycle.unwrap_or(usize::MAX));
    let of_draw = |first: usize| {
        let own: Vec<_> = rounds[first..].iter().copied().step_by(count).collect();
        mean(&own)
    };
    let draws: Vec<_> = (0..count).map(of_draw).collect();
    let (count, estimate) = (count as f64, mean(&draws));
    if draws.len() < 2 {
        return Interval::around(estimate, f64::INFINITY);
    }
    let squares: f64 = draws.iter().map(|draw| (draw - estimate).powi(2)).sum();
    let standard_error = (squares / (count - 1.0) / count).sqrt();
    let quantile = StudentsT::ppf(0.5 + CONFIDENCE / 2.0, count - 1.0);
    Interval::around(estimate, quantile * standard_error)
}
