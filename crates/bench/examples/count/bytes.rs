//! Sums the counters of builds that have `corpus/zero/CountPlugin.cpp`.

use crate::{quote, run, title};
use anyhow::{Context, Result};
use hauberk_host::files;
use hauberk_recipe::build::Build;
use hauberk_recipe::{Recipe, Workload};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const WORD: usize = size_of::<u64>();
const SITES_SHOWN: usize = 5;

#[derive(Default)]
struct Counts {
    /// The bytes zeroed and allocated, by the line that describes a site.
    sites: BTreeMap<String, [f64; 2]>,
    /// The lines of each object file, which many processes may have loaded.
    objects: BTreeSet<String>,
}

impl Counts {
    fn add(&mut self, folder: &Path, weight: f64) -> Result<()> {
        for file in fs::read_dir(folder)? {
            let data = fs::read(file?.path())?;
            let word = |index: usize| {
                let bytes = data.get(index * WORD..).and_then(<[u8]>::first_chunk);
                let word = bytes.map(|bytes| u64::from_ne_bytes(*bytes));
                word.context("a file of counters is cut short")
            };
            let text = data.get((1 + 2 * word(0)? as usize) * WORD..);
            let text = String::from_utf8_lossy(text.unwrap_or_default());
            for (index, line) in text.lines().enumerate() {
                let sums = self.sites.entry(line.to_owned()).or_default();
                sums[0] += weight * word(1 + 2 * index)? as f64;
                sums[1] += weight * word(2 + 2 * index)? as f64;
            }
            self.objects.insert(text.into_owned());
        }
        Ok(())
    }

    fn bytes(&self, kind: &str, counter: usize) -> f64 {
        let sites = self.sites.iter().filter(|(line, _)| line.starts_with(kind));
        sites.fold(0.0, |total, (_, sums)| total + sums[counter])
    }

    fn allocations(&self, start: &str) -> usize {
        let lines = self.objects.iter().flat_map(|text| text.lines());
        lines.filter(|line| line.starts_with(start)).count()
    }
}

/// A server's start is left out.
fn count(build: &Build, workload: &Workload) -> Result<Counts> {
    let (early, late) = (files::temporary_folder()?, files::temporary_folder()?);
    let (before, after) = (quote(early.path())?, quote(late.path())?);
    let counted = |script| format!("export COUNTS={after}\n{script}");
    let requests = match &workload.server {
        None => run(build, workload, &counted(&workload.run), None)?,
        Some(server) => {
            let client = format!("sleep 2\ncp {after}/* {before}\n{}", workload.run);
            run(build, workload, &client, Some(&counted(server)))?
        }
    };
    let mut counts = Counts::default();
    counts.add(late.path(), 1.0 / requests)?;
    counts.add(early.path(), -1.0 / requests)?;
    Ok(counts)
}

pub fn report(recipe: &Recipe, builds: &[(&str, Build)]) -> Result<()> {
    for workload in recipe.workloads() {
        println!("{}: bytes zeroed", title(recipe, workload));
        for (name, build) in builds {
            let counts = count(build, workload)?;
            println!(
                "  {name}: stack {:.0} ({} of {} allocations), heap {:.0} of {:.0} ({} of {})",
                counts.bytes("stack", 0),
                counts.allocations("stack 1"),
                counts.allocations("stack"),
                counts.bytes("heap", 0),
                counts.bytes("heap", 1),
                counts.allocations("heap 1"),
                counts.allocations("heap"),
            );
            let mut sites: Vec<_> = counts.sites.iter().collect();
            sites.retain(|(_, sums)| sums[0] >= 0.5);
            sites.sort_by(|(_, a), (_, b)| b[0].total_cmp(&a[0]));
            for (line, [zeroed, _]) in sites.into_iter().take(SITES_SHOWN) {
                println!("  {zeroed:14.0} {}", line.replacen(" 1 ", " ", 1));
            }
        }
    }
    for (name, build) in builds {
        let log = build.entry.path.join("build.log");
        println!("The remarks of {name} are in {}", log.display());
    }
    Ok(())
}
