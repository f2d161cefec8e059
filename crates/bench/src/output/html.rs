//! A report as one page with plots, which loads nothing and runs nothing.

use super::plot::{self, Bar, Series};
use super::tables::{self, Table};
use crate::report::{Comparison, Report, WorkloadReport};
use crate::statistics::Interval;
use anyhow::Result;
use hauberk_recipe::printable;
use maud::{DOCTYPE, Markup, PreEscaped, html};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub fn render(report: &Report) -> Result<String> {
    let subject = printable(report.recipe.as_deref().unwrap_or("commands"));
    let base = printable(&report.variants[0].name);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width";
                title { "hauberk bench: " (subject) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "hauberk bench: " (subject) }
                @for note in tables::notes(report) { p { (printable(&note)) } }
                (table(&tables::summary(report)))
                figure {
                    (PreEscaped(overview(report)?))
                    figcaption {
                        "Against " (base) ", with 95% intervals. One that crosses 0 shows no difference."
                    }
                }
                @for workload in &report.workloads {
                    (table(&tables::workload(report, workload)))
                    figure {
                        (PreEscaped(rounds(report, workload)?))
                        figcaption { "Each point is one round, against " (base) " in that round." }
                    }
                }
            }
        }
    };
    Ok(page.into_string() + "\n")
}

fn table(table: &Table) -> Markup {
    html! {
        h2 { (printable(&table.title)) }
        div.table { table {
            tr { @for (index, heading) in table.headings.iter().enumerate() {
                th.number[table.is_numeric(index)] { (printable(heading)) }
            } }
            @for row in &table.rows {
                tr { @for index in 0..table.headings.len() {
                    td.number[table.is_numeric(index)] {
                        (printable(row.get(index).map_or("", String::as_str)))
                    }
                } }
            }
        } }
    }
}

/// The overall intervals, and those of each workload if there are several.
fn overview(report: &Report) -> Result<String> {
    let bar = |prefix: &str, (colour, comparison): (usize, &Comparison)| Bar {
        label: format!("{prefix}{}", comparison.name),
        colour,
        percent: comparison.percent(),
    };
    let overall = report.compared().enumerate();
    let mut bars: Vec<_> = overall.map(|it| bar("", it)).collect();
    if report.workloads.len() > 1 {
        for workload in &report.workloads {
            let prefix = format!("{}: ", workload.name);
            let own = workload.comparisons.iter().enumerate();
            bars.extend(own.map(|it| bar(&prefix, it)));
        }
    }
    plot::bars(&bars)
}

/// By link order where there are several, which shows what layout does.
fn rounds(report: &Report, workload: &WorkloadReport) -> Result<String> {
    let cycle = report.design.cycle();
    let (axis, period) = cycle.map_or(("round", report.rounds), |it| ("link order", it));
    let count = workload.compared().count() as f64;
    let series = workload.compared().enumerate().map(|(index, (result, _))| {
        let costs = workload.costs(result);
        let aside = 0.5 * ((index as f64 + 0.5) / count - 0.5);
        let point = |(round, (other, base)): (usize, (&f64, &f64))| {
            let percent = Interval::exactly(100.0 * (other / base - 1.0));
            ((round % period + 1) as f64 + aside, percent)
        };
        let points = costs.other.iter().zip(&costs.base).enumerate().map(point);
        Series {
            name: result.name.clone(),
            points: points.collect(),
        }
    });
    plot::points(&series.collect::<Vec<_>>(), axis)
}
