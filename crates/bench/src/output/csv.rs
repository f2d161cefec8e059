//! A report as one table: a row for each workload in each variant, and then the overall ratios.

use crate::Metric;
use crate::report::{Comparison, Medians, Report, WorkloadReport};
use crate::schedule::Stop;
use crate::statistics::Verdict;
use anyhow::Result;
use csv::{QuoteStyle, WriterBuilder};
use hauberk_recipe::printable;
use serde::Serialize;

#[derive(Serialize)]
struct Row {
    schema: u32,
    recipe: Option<String>,
    /// Empty in an overall row.
    workload: Option<String>,
    variant: String,
    metric: Option<Metric>,
    unit: Option<String>,
    value: Option<f64>,
    ratio: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    verdict: Option<Verdict>,
    cpu_seconds: Option<f64>,
    wall_seconds: Option<f64>,
    peak_memory_bytes: Option<f64>,
    code_bytes: Option<u64>,
    instructions: Option<f64>,
    l1_misses: Option<f64>,
    ll_misses: Option<f64>,
    rounds: usize,
    stopped: Stop,
}

pub fn render(report: &Report) -> Result<String> {
    // Quotes keep a name whole where a spreadsheet splits at semicolons.
    let mut builder = WriterBuilder::new();
    let mut writer = builder
        .quote_style(QuoteStyle::NonNumeric)
        .from_writer(Vec::new());
    for workload in &report.workloads {
        let others = workload.compared().map(|(result, it)| (result, Some(it)));
        let all = [(&workload.results[0], None)].into_iter().chain(others);
        for (index, (result, comparison)) in all.enumerate() {
            writer.serialize(row(report, index, Some((workload, result)), comparison))?;
        }
    }
    for (index, comparison) in (1..).zip(report.compared()) {
        writer.serialize(row(report, index, None, Some(comparison)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// The control's `index` is one past the variants.
fn row(
    report: &Report,
    index: usize,
    measured: Option<(&WorkloadReport, &Medians)>,
    comparison: Option<&Comparison>,
) -> Row {
    let variant = &report.variants[index % report.variants.len()];
    let (workload, result) = measured.unzip();
    let counts = result.and_then(|it| it.counts);
    Row {
        schema: report.schema,
        recipe: report.recipe.as_deref().map(text),
        workload: workload.map(|it| text(&it.name)),
        variant: text(comparison.map_or(&variant.name, |it| &it.name)),
        metric: workload.map(|it| it.scale.metric),
        unit: workload.map(|it| text(&it.scale.unit)),
        value: result.map(|it| it.value),
        ratio: comparison.map(|it| it.ratio),
        low: comparison.map(|it| it.low),
        high: comparison.map(|it| it.high).filter(|it| it.is_finite()),
        verdict: comparison.map(|it| it.verdict),
        cpu_seconds: result.map(|it| it.cpu_seconds),
        wall_seconds: result.map(|it| it.wall_seconds),
        peak_memory_bytes: result.map(|it| it.peak_memory_bytes),
        code_bytes: variant.code_bytes,
        instructions: counts.map(|it| it.instructions),
        l1_misses: counts.map(|it| it.l1_misses),
        ll_misses: counts.map(|it| it.ll_misses),
        rounds: report.rounds,
        stopped: report.stopped,
    }
}

/// An apostrophe tells a spreadsheet that what looks like a formula or a number is text.
fn text(name: &str) -> String {
    let name = printable(name);
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula || name.trim().parse::<f64>().is_ok() {
        return format!("'{name}");
    }
    name
}
