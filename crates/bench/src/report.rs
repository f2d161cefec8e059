//! The result of a comparison. Serialised, it is the JSON output.

use crate::statistics::{self, Interval, Paired, Verdict};
use crate::{Metric, Sample};
use serde::Serialize;

const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    schema: u32,
    pub recipe: Option<String>,
    pub rounds: usize,
    pub variants: Vec<Subject>,
    /// Each variant but the first against the first, over all workloads.
    pub comparisons: Vec<Comparison>,
    pub workloads: Vec<WorkloadReport>,
}

/// A command or a build.
#[derive(Serialize)]
pub struct Subject {
    pub name: String,
    pub code_bytes: Option<u64>,
}

#[derive(Serialize)]
pub struct Comparison {
    pub name: String,
    /// Of costs: above 1 is worse, also for a metric where higher is better.
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
    pub verdict: Verdict,
    /// In the metric's unit, so only for a single workload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Interval>,
}

/// What a workload's values mean.
#[derive(Serialize)]
pub struct Scale {
    pub metric: Metric,
    pub unit: String,
    pub higher_is_better: bool,
    pub per_request: bool,
}

#[derive(Serialize)]
pub struct WorkloadReport {
    pub name: String,
    #[serde(flatten)]
    pub scale: Scale,
    pub results: Vec<Medians>,
    pub comparisons: Vec<Comparison>,
}

/// One variant's medians over the rounds.
#[derive(Serialize)]
pub struct Medians {
    pub name: String,
    pub value: f64,
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_memory_bytes: f64,
    /// The metric in each round.
    pub values: Vec<f64>,
}

impl Report {
    pub fn new(
        recipe: Option<&str>,
        variants: Vec<Subject>,
        workloads: Vec<WorkloadReport>,
    ) -> Self {
        let overall = |(index, variant): (usize, &Subject)| {
            let costs: Vec<_> = workloads
                .iter()
                .map(|workload| workload.costs(index))
                .collect();
            Comparison::new(&variant.name, &costs, None)
        };
        Self {
            schema: SCHEMA,
            recipe: recipe.map(str::to_owned),
            rounds: workloads[0].results[0].values.len(),
            comparisons: variants.iter().enumerate().skip(1).map(overall).collect(),
            variants,
            workloads,
        }
    }
}

impl WorkloadReport {
    /// `samples` holds the rounds of each variant.
    pub fn new(name: &str, scale: Scale, variants: &[Subject], samples: &[Vec<Sample>]) -> Self {
        let results = variants.iter().zip(samples);
        let mut report = Self {
            name: name.to_owned(),
            scale,
            results: results
                .map(|(variant, rounds)| Medians::new(variant, rounds))
                .collect(),
            comparisons: Vec::new(),
        };
        for (index, variant) in variants.iter().enumerate().skip(1) {
            let difference = statistics::difference(&report.values(index));
            let comparison =
                Comparison::new(&variant.name, &[report.costs(index)], Some(difference));
            report.comparisons.push(comparison);
        }
        report
    }

    fn values(&self, variant: usize) -> Paired {
        Paired {
            base: self.results[0].values.clone(),
            other: self.results[variant].values.clone(),
        }
    }

    fn costs(&self, variant: usize) -> Paired {
        let mut pair = self.values(variant);
        if self.scale.higher_is_better {
            let values = pair.base.iter_mut().chain(&mut pair.other);
            values.for_each(|value| *value = value.recip());
        }
        pair
    }
}

impl Comparison {
    fn new(name: &str, costs: &[Paired], difference: Option<Interval>) -> Self {
        let ratio = statistics::ratio(costs);
        Self {
            name: name.to_owned(),
            ratio: ratio.estimate,
            low: ratio.low,
            high: ratio.high,
            verdict: Verdict::of(ratio),
            difference,
        }
    }
}

impl Medians {
    fn new(variant: &Subject, rounds: &[Sample]) -> Self {
        let median =
            |field: fn(&Sample) -> f64| statistics::median(rounds.iter().map(field).collect());
        Self {
            name: variant.name.clone(),
            value: median(|sample| sample.value),
            cpu_seconds: median(|sample| sample.cpu_seconds),
            wall_seconds: median(|sample| sample.wall_seconds),
            peak_memory_bytes: median(|sample| sample.peak_memory_bytes),
            values: rounds.iter().map(|sample| sample.value).collect(),
        }
    }
}
