//! Runs a comparison, from its first run to its report.

use crate::gate::Gate;
use crate::offsets::{Offsets, Variables};
use crate::report::{Comparison, Design, Report, SCHEMA, Scale, Subject, WorkloadReport};
use crate::sample::{self, Runner, Sample};
use crate::schedule::{self, Position, Runs, Samples, Stop};
use crate::{Metric, Observer, Options, statistics};
use anyhow::{Context, Error, Result};
use hauberk_host::process::{self, Bounds};
use hauberk_recipe::build::{Orders, Run};
use hauberk_recipe::{Limits, Recipe, Workload};
use std::time::Duration;

/// A comparison that has at least one whole round.
pub struct Measured {
    pub report: Report,
    /// What cut it short.
    pub error: Option<Error>,
}

pub struct Experiment<'a> {
    pub recipe: Option<&'a Recipe>,
    /// Without a recipe, each name is a shell command.
    pub variants: Vec<Subject>,
    /// With one, the build of each variant.
    pub builds: Vec<Orders<'a>>,
    pub workloads: Vec<&'a Workload>,
    pub link_orders: usize,
    pub flaws: Vec<String>,
    pub options: &'a Options,
    pub observer: &'a dyn Observer,
    pub offsets: Offsets,
}

impl Experiment<'_> {
    fn design(&self) -> Design {
        Design {
            layout: self.options.layout,
            link_orders: self.link_orders,
        }
    }

    /// The limit for one run.
    fn time(&self) -> Duration {
        let limits = self.recipe.map_or(Limits::default(), |it| it.limits);
        self.options.timeout.unwrap_or(limits.run_time)
    }

    pub fn measure(mut self) -> Result<Measured> {
        let (options, observer) = (self.options, self.observer);
        let columns = self.variants.len() + usize::from(!options.no_control);
        let shape = (self.workloads.len(), columns);
        observer.step("warming up");
        let mut random = fastrand::Rng::new();
        let (mut samples, mut stop) =
            schedule::interleave(shape, options.length(), &mut random, &mut self);
        if options.counts {
            stop = stop.and_then(|stop| self.count(&mut samples).map(|()| stop));
        }
        let (stop, error) = match (stop, process::check_interrupt()) {
            (Ok(stop), _) => (stop, None),
            (Err(_), Err(interrupt)) => (Stop::Interrupt, Some(interrupt)),
            (Err(error), Ok(())) => (Stop::Failure, Some(error)),
        };
        match error {
            Some(error) if samples[0][0].is_empty() => Err(error),
            error => {
                let mut report = self.report(&samples, stop);
                report.gate = options.max_overhead.map(|limit| Gate::new(&report, limit));
                Ok(Measured { report, error })
            }
        }
    }

    fn report(&self, samples: &Samples<Sample>, stopped: Stop) -> Report {
        let (variants, design) = (self.variants.clone(), self.design());
        let report = |(it, samples): (&&Workload, &Vec<_>)| {
            WorkloadReport::new(&it.name, self.scale(it), &variants, samples, design)
        };
        let workloads = Vec::from_iter(self.workloads.iter().zip(samples).map(report));
        let mut comparisons = Comparison::overall(&workloads, design);
        Report {
            schema: SCHEMA,
            recipe: self.recipe.map(|it| it.name.clone()),
            rounds: samples[0][0].len(),
            control: comparisons.split_off(variants.len() - 1).pop(),
            comparisons,
            variants,
            workloads,
            design,
            stopped,
            flaws: self.flaws.clone(),
            gate: None,
        }
    }

    fn scale(&self, workload: &Workload) -> Scale {
        let own = workload.metric.as_ref();
        let usual = own.map_or(Metric::Cpu, |_| Metric::Output);
        let metric = self.options.metric.unwrap_or(usual);
        let own = own.filter(|_| metric == Metric::Output);
        let unit = match metric {
            Metric::Cpu | Metric::Wall => "s",
            Metric::Memory => "B",
            Metric::Instructions => "instructions",
            Metric::L1Misses => "L1 misses",
            Metric::LlMisses => "LL misses",
            Metric::Output => own.map_or("", |own| &own.unit),
        };
        Scale {
            metric,
            unit: unit.to_owned(),
            higher_is_better: own.is_some_and(|own| own.higher_is_better),
            per_request: workload.requests.is_some(),
        }
    }

    fn in_round<R>(
        &self,
        (round, workload, variant): (usize, usize, usize),
        job: impl FnOnce(&Workload, Runner) -> Result<R>,
    ) -> Result<R> {
        // The control comes after the variants, and is the first of them again.
        let subject = variant % self.variants.len();
        let variables = self.offsets.variables(round, workload);
        let (workload, name) = (self.workloads[workload], &self.variants[subject].name);
        let result = if let Some(orders) = self.builds.get(subject) {
            let result = orders.with(Some(round), |build| {
                job(workload, &|script, server, time| {
                    build.run(script, server, time, &variables)
                })
            });
            result.with_context(|| format!("the workload `{}` failed ({name})", workload.name))
        } else {
            let run = |script: &str, _: Option<&str>, time| run_command(script, time, &variables);
            let result = job(&Workload::script(&workload.name, name), &run);
            result.with_context(|| format!("`{name}` failed"))
        };
        // A daemon that has left its group would load the later runs.
        process::end_children();
        result
    }

    /// Adds counts to the first round, unless the metric has made them.
    fn count(&self, samples: &mut Samples<Sample>) -> Result<()> {
        for (workload, columns) in samples.iter_mut().enumerate() {
            for (variant, subject) in self.variants.iter().enumerate() {
                let first = &mut columns[variant][0];
                if first.counts.is_none() {
                    let name = &self.workloads[workload].name;
                    let step = format!("counting {name} ({}) with valgrind", subject.name);
                    self.observer.step(&step);
                    let count = |it: &Workload, run: Runner| sample::count(it, self.time(), run);
                    first.counts = Some(self.in_round((0, workload, variant), count)?);
                }
            }
        }
        Ok(())
    }
}

impl Runs for Experiment<'_> {
    type Sample = Sample;

    fn run(&mut self, round: usize, workload: usize, variant: usize) -> Result<Sample> {
        self.in_round((round, workload, variant), |workload, run| {
            let metric = self.scale(workload).metric;
            sample::take(workload, metric, self.time(), run)
        })
    }

    fn suffice(&self, samples: &Samples<Sample>, precision: f64) -> bool {
        let values = |rounds: &Vec<Sample>| rounds.iter().map(|sample| sample.value).collect();
        samples.iter().all(|columns| {
            columns[1..self.variants.len()].iter().all(|other| {
                let pair = statistics::Paired {
                    base: values(&columns[0]),
                    other: values(other),
                };
                statistics::is_settled(&pair, self.design().cycle(), precision)
            })
        })
    }

    fn advance(&self, position: Position) {
        self.observer.advance(position);
    }
}

fn run_command(script: &str, time: Duration, variables: &Variables) -> Result<Run> {
    let mut bounds = Bounds::time(time);
    bounds.keep_output = false;
    let finished = process::run(process::shell(script).envs(variables.clone()), bounds)?;
    let server = None;
    Ok(Run { finished, server })
}
