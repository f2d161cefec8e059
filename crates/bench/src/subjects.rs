//! The two things that can be compared, commands and builds, and what one run of each costs.

use crate::report::{Report, Scale, Subject, WorkloadReport};
use crate::{Metric, Options, Sample, code_size, schedule};
use anyhow::{Context, Result, bail, ensure};
use hauberk_recipe::build::{Build, Program};
use hauberk_recipe::cache::Cache;
use hauberk_recipe::compiler::{Compiler, Variant};
use hauberk_recipe::process::{self, Bounds, Usage};
use hauberk_recipe::{Limits, Pattern, Progress, Recipe, Workload, workers};
use std::path::Path;
use std::time::Duration;

/// A run too short for the clock still needs a logarithm.
const CLOCK_RESOLUTION_SECONDS: f64 = 1e-6;

/// Compares shell commands with the first of them.
pub fn compare_commands(
    commands: &[String],
    options: &Options,
    progress: Progress,
) -> Result<Report> {
    require_two(commands)?;
    let workload = Workload {
        name: "command".to_owned(),
        ..Workload::default()
    };
    let bounds = Bounds {
        keep_output: false,
        ..Bounds::time(options.timeout.unwrap_or(Limits::default().run_time()))
    };
    let subjects = commands.iter().map(|command| Subject {
        name: command.clone(),
        code_bytes: code_size::of_command(command),
    });
    let run = |_: &Workload, index: usize, metric| {
        let finished = process::run(&mut process::shell(&commands[index]), bounds)?;
        let finished = finished.require_success();
        let finished = finished.with_context(|| format!("`{}` failed", commands[index]))?;
        Ok(sample(finished.usage, 1.0, metric, None))
    };
    compare(
        None,
        subjects.collect(),
        &[&workload],
        options,
        progress,
        run,
    )
}

/// Builds a recipe in each variant, and compares the builds with the first of them.
///
/// `prefix` is Hauberk's install tree. Without `selected` names, all workloads run.
pub fn compare_builds(
    recipe: &Recipe,
    prefix: &Path,
    variants: &[Variant],
    selected: &[String],
    options: &Options,
    progress: Progress,
) -> Result<Report> {
    let workloads = select(recipe, selected)?;
    let variants = usable(recipe, variants, progress)?;
    require_two(&variants)?;
    let cache = Cache::open()?;
    let compilers = variants
        .iter()
        .map(|variant| Compiler::new(&cache, prefix, variant));
    let compilers = compilers.collect::<Result<Vec<_>>>()?;
    let program = Program::fetch(recipe, &cache, progress)?;
    let builds = workers::map(&compilers, |compiler| program.build(compiler, progress))?;

    let mut subjects = Vec::new();
    for (variant, build) in variants.iter().zip(&builds) {
        subjects.push(Subject {
            name: variant.name.clone(),
            code_bytes: code_size::of_files(&build.locate(&recipe.build.binaries)?),
        });
    }
    let time = options.timeout.unwrap_or(recipe.limits.run_time());
    let run = |workload: &Workload, index: usize, metric| {
        let sample = run_workload(&builds[index], workload, metric, time);
        process::check_interrupt()?;
        let (name, variant) = (&workload.name, &variants[index].name);
        sample.with_context(|| format!("the workload `{name}` failed ({variant})"))
    };
    compare(
        Some(&recipe.name),
        subjects,
        &workloads,
        options,
        progress,
        run,
    )
}

fn compare(
    name: Option<&str>,
    subjects: Vec<Subject>,
    workloads: &[&Workload],
    options: &Options,
    progress: Progress,
    run: impl Fn(&Workload, usize, Metric) -> Result<Sample>,
) -> Result<Report> {
    let scales = workloads.iter().map(|workload| scale(workload, options));
    let scales: Vec<_> = scales.collect();
    let samples = schedule::interleave(
        (workloads.len(), subjects.len()),
        options.length,
        &mut fastrand::Rng::new(),
        progress,
        |workload, subject| run(workloads[workload], subject, scales[workload].metric),
    )?;
    let reports = workloads.iter().zip(scales).zip(&samples);
    let reports = reports.map(|((workload, scale), samples)| {
        WorkloadReport::new(&workload.name, scale, &subjects, samples)
    });
    let reports = reports.collect();
    Ok(Report::new(name, subjects, reports))
}

fn require_two<T>(subjects: &[T]) -> Result<()> {
    ensure!(
        subjects.len() >= 2,
        "a comparison takes at least two commands or variants"
    );
    Ok(())
}

/// Leaves out the variants that the recipe cannot use. No other may take the place of the base.
fn usable<'a>(
    recipe: &Recipe,
    variants: &'a [Variant],
    progress: Progress,
) -> Result<Vec<&'a Variant>> {
    let mut usable = Vec::new();
    for variant in variants {
        let Some(reason) = recipe.objection_to(&variant.name) else {
            usable.push(variant);
            continue;
        };
        let objection = format!("{} cannot use {}: {reason}", recipe.name, variant.name);
        ensure!(!usable.is_empty(), objection);
        progress(&objection);
    }
    Ok(usable)
}

fn select<'a>(recipe: &'a Recipe, names: &[String]) -> Result<Vec<&'a Workload>> {
    let all: Vec<_> = recipe
        .workloads()
        .map(|workload| workload.name.as_str())
        .collect();
    ensure!(!all.is_empty(), "the recipe has no [[workload]]");
    if let Some(unknown) = names.iter().find(|name| !all.contains(&name.as_str())) {
        bail!(
            "the recipe has no workload `{unknown}`; it has: {}",
            all.join(", ")
        );
    }
    let wanted = |workload: &&Workload| names.is_empty() || names.contains(&workload.name);
    Ok(recipe.workloads().filter(wanted).collect())
}

fn scale(workload: &Workload, options: &Options) -> Scale {
    let (metric, unit, higher_is_better) = match (options.metric, &workload.metric) {
        (None | Some(Metric::Output), Some(own)) => {
            (Metric::Output, own.unit.as_str(), own.higher_is_better)
        }
        (Some(Metric::Memory), _) => (Metric::Memory, "B", false),
        (Some(Metric::Wall), _) => (Metric::Wall, "s", false),
        _ => (Metric::Cpu, "s", false),
    };
    Scale {
        metric,
        unit: unit.to_owned(),
        higher_is_better,
        per_request: workload.requests.is_some(),
    }
}

fn run_workload(
    build: &Build,
    workload: &Workload,
    metric: Metric,
    time: Duration,
) -> Result<Sample> {
    let run = build.run(&workload.run, workload.server.as_deref(), time)?;
    let finished = run.finished.require_success()?;
    let text = finished.text();
    if let Some(found) = workload
        .reject
        .iter()
        .find_map(|reject| reject.find(&text).next())
    {
        bail!("it printed `{found}`{}", finished.log());
    }
    let number = |pattern: Option<&Pattern>| {
        let number = pattern.map(|pattern| pattern.number(&text)).transpose();
        number.or_else(|error| bail!("{error}{}", finished.log()))
    };
    let requests = number(workload.requests.as_ref())?.unwrap_or(1.0);
    let printed = number(workload.metric.as_ref().map(|own| &own.pattern))?;
    let usage = run.server.map_or(finished.usage, |server| server.usage);
    Ok(sample(usage, requests, metric, printed))
}

fn sample(usage: Usage, requests: f64, metric: Metric, printed: Option<f64>) -> Sample {
    let cpu_seconds = usage.cpu.as_secs_f64().max(CLOCK_RESOLUTION_SECONDS) / requests;
    let wall_seconds = usage.wall.as_secs_f64() / requests;
    let peak_memory_bytes = usage.peak_memory as f64;
    Sample {
        cpu_seconds,
        wall_seconds,
        peak_memory_bytes,
        value: match metric {
            Metric::Cpu => cpu_seconds,
            Metric::Wall => wall_seconds,
            Metric::Memory => peak_memory_bytes,
            Metric::Output => printed.expect("`scale` allows this only with a pattern"),
        },
    }
}
