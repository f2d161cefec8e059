//! Lays out the counts that have been kept.

use crate::counter::Profile;
use crate::{COLUMNS, Column, Counts};
use anyhow::Result;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const FUNCTIONS_SHOWN: usize = 8;

/// One program's counts, by the name of the column.
struct Results {
    program: String,
    columns: BTreeMap<&'static str, Counts>,
}

impl Results {
    fn read(folder: &Path) -> Result<Self> {
        let mut columns = BTreeMap::new();
        for Column { name, .. } in COLUMNS {
            if let Ok(bytes) = fs::read(folder.join(format!("{name}.json"))) {
                columns.insert(name, serde_json::from_slice(&bytes)?);
            }
        }
        let name = folder.file_name().unwrap_or_default();
        let program = name.to_string_lossy().into_owned();
        Ok(Self { program, columns })
    }

    fn workloads(&self) -> Vec<&String> {
        self.columns
            .values()
            .take(1)
            .flat_map(Counts::keys)
            .collect()
    }

    /// The profiles of the column and of its base, if all of these workloads have both.
    fn pairs(&self, column: &Column, workloads: &[&String]) -> Option<Vec<(&Profile, &Profile)>> {
        let (own, base) = (
            self.columns.get(column.name)?,
            self.columns.get(column.base?)?,
        );
        let pair = |name: &&String| own.get(*name).zip(base.get(*name));
        workloads.iter().map(pair).collect()
    }

    /// Of several workloads, it has the geometric mean.
    fn print_row(&self, title: &str, workloads: &[&String]) {
        let cell = |column| {
            let pairs = self.pairs(column, workloads)?;
            let logarithms = pairs
                .iter()
                .map(|(own, base)| (total(own) / total(base)).ln());
            let ratio = (logarithms.sum::<f64>() / pairs.len() as f64).exp();
            Some(format!("{:+.1}", 100.0 * (ratio - 1.0)))
        };
        let cells = Vec::from_iter(compared().map(|column| cell(column).unwrap_or_default()));
        println!("| {}, {title} | {} |", self.program, cells.join(" | "));
    }

    /// The functions that grew most, in points of the plain build's total, averaged over the workloads.
    fn print_growth(&self, column: &Column) {
        let Some(pairs) = self.pairs(column, &self.workloads()) else {
            return;
        };
        let mut growth = Profile::new();
        for (own, base) in &pairs {
            let points = 100.0 / total(base) / pairs.len() as f64;
            for (name, count) in *own {
                let added = count - base.get(name).unwrap_or(&0.0);
                *growth.entry(name.clone()).or_default() += added * points;
            }
        }
        let mut growth = Vec::from_iter(growth);
        growth.sort_by(|a, b| b.1.total_cmp(&a.1));
        let largest = growth.iter().take(FUNCTIONS_SHOWN);
        let largest = Vec::from_iter(largest.map(|(name, points)| format!("{name} {points:+.1}")));
        println!("{} ({}): {}", self.program, column.name, largest.join(", "));
    }
}

fn total(profile: &Profile) -> f64 {
    profile.values().sum()
}

fn compared() -> impl Iterator<Item = &'static Column> {
    COLUMNS.iter().filter(|column| column.base.is_some())
}

pub fn print(folder: &Path) -> Result<()> {
    let all = fs::read_dir(folder)?.map(|entry| Results::read(&entry?.path()));
    let mut all = all.collect::<Result<Vec<_>>>()?;
    all.sort_by(|a, b| a.program.cmp(&b.program));

    let titles = Vec::from_iter(compared().map(|column| column.title));
    println!("| Added guest instructions, % | {} |", titles.join(" | "));
    println!("|---|{}", "--:|".repeat(titles.len()));
    for results in &all {
        let workloads = results.workloads();
        for workload in &workloads {
            results.print_row(workload, &[workload]);
        }
        if workloads.len() > 1 {
            results.print_row(&format!("mean of {}", workloads.len()), &workloads);
        }
    }
    println!("\nWhere `default` adds most, in points:");
    for results in &all {
        let hardened = compared().filter(|column| column.variant == "default");
        hardened.for_each(|column| results.print_growth(column));
    }
    Ok(())
}
