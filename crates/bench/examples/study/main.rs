//! Turns the results of `corpus/study/run` into the tables and plots of `docs/study.md`.

mod case;

use anyhow::{Context, Result, bail};
use case::{Case, Fate, is_speed_up};
use hauberk_bench::output::plot::{self, Bar, Series};
use hauberk_bench::output::{markdown, tables::Table};
use hauberk_bench::statistics::Interval;
use std::fs;
use std::path::Path;

const START: &str = "<!-- `make bench-study` writes from here -->\n";
const END: &str = "<!-- to here. -->\n";

/// Cases that share a plot and a row.
struct Part {
    experiment: &'static str,
    /// How the names of its workloads start.
    workloads: &'static str,
    /// The axis of its sweep, if it has one.
    axis: Option<&'static str>,
    /// The hypothesis that a speed-up here bears out.
    tests: Option<&'static str>,
}

const BYTES: Option<&str> = Some("bytes");
const PAGING: Option<&str> = Some("1. Paging");

#[rustfmt::skip]
const PARTS: [Part; 10] = [
    Part { experiment: "openssl-speed", workloads: "", axis: None, tests: None },
    Part { experiment: "pages", workloads: "own-loop", axis: BYTES, tests: None },
    Part { experiment: "pages", workloads: "shared-loop", axis: BYTES, tests: PAGING },
    Part { experiment: "arrays", workloads: "", axis: BYTES, tests: PAGING },
    Part { experiment: "alignment", workloads: "", axis: BYTES, tests: Some("2. Alignment") },
    Part { experiment: "arguments", workloads: "", axis: Some("arguments"), tests: Some("3. Arguments") },
    Part { experiment: "inlining", workloads: "chosen", axis: BYTES, tests: Some("4. Inlining") },
    Part { experiment: "inlining", workloads: "called", axis: BYTES, tests: None },
    Part { experiment: "cache", workloads: "", axis: BYTES, tests: Some("5. Caching") },
    Part { experiment: "cache-misses", workloads: "", axis: BYTES, tests: None },
];

type Results = [(Part, Vec<Case>)];

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, page] = &arguments[..] else {
        bail!("usage: study RESULTS PAGE");
    };
    let mut results = Vec::new();
    for part in PARTS {
        let mut cases = case::read(Path::new(folder), part.experiment)?;
        cases.retain(|case| case.sweep.starts_with(part.workloads));
        results.push((part, cases));
    }

    let text = fs::read_to_string(page)?;
    let (before, rest) = text
        .split_once(START)
        .context("the page has no start mark")?;
    let (_, after) = rest.split_once(END).context("the page has no end mark")?;
    let section = |table: Table| format!("### {}\n\n{}\n", table.title, markdown::table(&table));
    let tables = [hypotheses, parts, speed_ups].map(|table| section(table(&results)));
    fs::write(
        page,
        [before, START, "\n", &tables.concat(), END, after].concat(),
    )?;

    let pictures = Path::new(page).with_extension("");
    fs::create_dir_all(&pictures)?;
    for (part, cases) in &results {
        let svg = part
            .axis
            .map_or_else(|| bars(cases), |axis| sweeps(cases, axis))?;
        fs::write(pictures.join(part.name() + ".svg"), svg)?;
    }
    Ok(())
}

impl Part {
    fn name(&self) -> String {
        let name = format!("{}-{}", self.experiment, self.workloads);
        name.trim_end_matches('-').to_owned()
    }
}

fn hypotheses(results: &Results) -> Table {
    let mut names: Vec<_> = results.iter().filter_map(|(part, _)| part.tests).collect();
    names.dedup();
    let row = |name: &str| {
        let own = results.iter().filter(|(part, _)| part.tests == Some(name));
        let cases: Vec<_> = own.flat_map(|(_, cases)| cases).collect();
        let fates: Vec<_> = cases.iter().filter_map(|case| case.fate()).collect();
        let verdict = if fates.is_empty() {
            "Does not hold"
        } else if fates.contains(&Fate::Stays) {
            "Holds, also in varied layouts"
        } else if fates.contains(&Fate::Undecided) {
            "Holds in a lucky layout; undecided in varied ones"
        } else {
            "Holds only in a lucky layout"
        };
        let count = format!("{} of {}", fates.len(), cases.len());
        vec![name.to_owned(), verdict.to_owned(), count]
    };
    let headings = ["hypothesis", "verdict", "cases with a speed-up"];
    Table::new(
        "The five hypotheses".into(),
        &headings,
        names.into_iter().map(row),
    )
}

fn parts(results: &Results) -> Table {
    let row = |(part, cases): &(Part, Vec<Case>)| {
        let count = |test: &dyn Fn(&Case) -> bool| cases.iter().filter(|it| test(it)).count();
        let with = |fate| count(&|case| case.fate() == Some(fate)).to_string();
        let by_chance = count(&|case| case.control.is_some_and(is_speed_up)).to_string();
        let has_control = cases.iter().any(|case| case.control.is_some());
        vec![
            part.name(),
            cases.len().to_string(),
            count(&|case| case.fate().is_some()).to_string(),
            with(Fate::Vanishes),
            with(Fate::Stays),
            with(Fate::Undecided),
            count(&|case| is_speed_up(case.varied)).to_string(),
            if has_control { by_chance } else { "-".into() },
        ]
    };
    let headings = [
        "experiment",
        "cases",
        "speed-ups, fixed",
        "vanish",
        "stay",
        "undecided",
        "speed-ups, varied",
        "of the control",
    ];
    Table::new("The experiments".into(), &headings, results.iter().map(row))
}

fn speed_ups(results: &Results) -> Table {
    let show = |it: Interval| format!("{:+.1} ({:+.1} to {:+.1})", it.estimate, it.low, it.high);
    let rows = results.iter().flat_map(|(part, cases)| {
        cases.iter().filter_map(move |case| {
            let verdict = format!("{:?}", case.fate()?).to_lowercase();
            let name = format!("{}, {}", part.experiment, case.name());
            Some(vec![name, show(case.fixed), show(case.varied), verdict])
        })
    });
    let headings = ["case", "fixed, %", "varied, %", "verdict"];
    Table::new("The apparent speed-ups".into(), &headings, rows)
}

fn layouts(case: &Case) -> [(&'static str, Interval); 2] {
    [("fixed", case.fixed), ("varied", case.varied)]
}

fn bars(cases: &[Case]) -> Result<String> {
    let mut bars = Vec::new();
    for case in cases {
        for (colour, (layout, percent)) in layouts(case).into_iter().enumerate() {
            let label = format!("{}, {layout}", case.name());
            bars.push(Bar {
                label,
                colour,
                percent,
            });
        }
    }
    plot::bars(&bars)
}

fn sweeps(cases: &[Case], axis: &str) -> Result<String> {
    let numbers = || cases.iter().filter_map(|case| case.number);
    let range = numbers().fold(f64::MIN, f64::max) - numbers().fold(f64::MAX, f64::min);
    let mut all = Vec::new();
    for sweep in cases.chunk_by(|a, b| a.sweep == b.sweep) {
        for index in 0..2 {
            // The series must not hide each other.
            let aside = all.len() as f64 * range / 150.0;
            let point = |case: &Case| Some((case.number? + aside, layouts(case)[index].1));
            all.push(Series {
                name: format!("{}, {}", sweep[0].sweep, layouts(&sweep[0])[index].0),
                points: sweep.iter().filter_map(point).collect(),
            });
        }
    }
    plot::points(&all, axis)
}
