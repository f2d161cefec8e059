//! Lays a report out for a terminal.

use crate::Metric;
use crate::report::{Comparison, Report, Scale, WorkloadReport};
use comfy_table::{CellAlignment, Table, presets};
use hauberk_recipe::printable;

const RATIO_HEADINGS: [&str; 3] = ["ratio", "95% interval", "verdict"];

pub fn render(report: &Report) -> String {
    let mut sections: Vec<_> = report
        .workloads
        .iter()
        .map(|w| workload(report, w))
        .collect();
    sections.push(summary(report));
    sections.join("\n\n")
}

fn workload(report: &Report, workload: &WorkloadReport) -> String {
    let scale = &workload.scale;
    let own_unit = (scale.metric == Metric::Output).then_some(scale.unit.as_str());
    let mut headings = vec![""];
    headings.extend(own_unit);
    headings.extend(["CPU", "wall", "memory"]);
    headings.extend(RATIO_HEADINGS);
    headings.push("difference");

    let rows = workload.results.iter().enumerate().map(|(index, result)| {
        let mut row = vec![result.name.clone()];
        row.extend(own_unit.map(|_| digits(result.value)));
        row.push(Unit::time(result.cpu_seconds).show(result.cpu_seconds));
        row.push(Unit::time(result.wall_seconds).show(result.wall_seconds));
        row.push(Unit::MIB.show(result.peak_memory_bytes));
        if let Some(comparison) = index.checked_sub(1).map(|i| &workload.comparisons[i]) {
            row.extend(ratio_cells(comparison));
            row.extend(difference_cell(comparison, scale));
        }
        row
    });
    let title = match &report.recipe {
        Some(recipe) => format!("{recipe}, {}: {}", workload.name, describe(scale)),
        None => describe(scale),
    };
    table(&title, &headings, rows)
}

fn summary(report: &Report) -> String {
    let mut headings = vec!["", "code", "growth"];
    headings.extend(RATIO_HEADINGS);
    let base = report.variants[0].code_bytes;
    let rows = report.variants.iter().enumerate().map(|(index, variant)| {
        let size = variant.code_bytes.map(|bytes| Unit::KIB.show(bytes as f64));
        let mut row = vec![variant.name.clone(), size.unwrap_or("-".into())];
        if index > 0 {
            let growth = variant.code_bytes.zip(base);
            let growth = growth.map(|(size, base)| 100.0 * (size as f64 / base as f64 - 1.0));
            row.push(growth.map_or("-".into(), |percent| format!("{percent:+.1}%")));
            row.extend(ratio_cells(&report.comparisons[index - 1]));
        }
        row
    });
    let mut title = report.recipe.as_deref().unwrap_or("result").to_owned();
    title += &format!(": {} rounds", report.rounds);
    if report.workloads.len() > 1 {
        title += &format!(", geometric mean of {} workloads", report.workloads.len());
    }
    table(&title, &headings, rows)
}

fn describe(scale: &Scale) -> String {
    let each = if scale.per_request { " a request" } else { "" };
    match scale.metric {
        Metric::Cpu => format!("CPU time{each}"),
        Metric::Wall => format!("wall time{each}"),
        Metric::Memory => "peak memory".to_owned(),
        Metric::Output if scale.higher_is_better => format!("{} (higher is better)", scale.unit),
        Metric::Output => scale.unit.clone(),
    }
}

fn ratio_cells(comparison: &Comparison) -> [String; 3] {
    [
        format!("{:.3}", comparison.ratio),
        format!("{:.3} to {:.3}", comparison.low, comparison.high),
        <&str>::from(comparison.verdict).to_owned(),
    ]
}

fn difference_cell(comparison: &Comparison, scale: &Scale) -> Option<String> {
    let difference = comparison.difference?;
    let margin = difference.high - difference.estimate;
    let Unit(size, name) = match scale.metric {
        Metric::Cpu | Metric::Wall => Unit::time(difference.estimate.abs().max(margin)),
        Metric::Memory => Unit::MIB,
        Metric::Output => Unit(1.0, ""),
    };
    let (estimate, margin) = (difference.estimate / size, margin / size);
    let places = decimal_places(estimate.abs().max(margin));
    let cell = format!("{estimate:+.places$} ± {margin:.places$} {name}");
    Some(cell.trim_end().to_owned())
}

fn table(title: &str, headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header(headings.iter().map(|heading| printable(heading)));
    for row in rows {
        table.add_row(row.iter().map(|cell| printable(cell)));
    }
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((2, 0));
        if !["", "verdict"].contains(heading) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    format!("{}\n{}", printable(title), table.trim_fmt())
}

/// A unit's size in seconds or bytes, and its name.
struct Unit(f64, &'static str);

impl Unit {
    const KIB: Self = Self(1024.0, "KiB");
    const MIB: Self = Self(1024.0 * 1024.0, "MiB");

    fn time(seconds: f64) -> Self {
        let larger = [Self(1.0, "s"), Self(1e-3, "ms"), Self(1e-6, "µs")];
        let fitting = larger.into_iter().find(|unit| seconds >= unit.0);
        fitting.unwrap_or(Self(1e-9, "ns"))
    }

    fn show(&self, value: f64) -> String {
        format!("{} {}", digits(value / self.0), self.1)
    }
}

fn digits(value: f64) -> String {
    format!("{value:.*}", decimal_places(value))
}

/// As many as give three significant digits.
fn decimal_places(magnitude: f64) -> usize {
    if magnitude == 0.0 {
        return 0;
    }
    (2.0 - magnitude.log10().floor()).max(0.0) as usize
}
