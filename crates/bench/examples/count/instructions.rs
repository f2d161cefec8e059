//! Counts a workload's instructions in user space, with callgrind.

use crate::{run, title};
use anyhow::Result;
use hauberk_bench::counts::count;
use hauberk_recipe::Recipe;
use hauberk_recipe::build::Build;

pub fn report(recipe: &Recipe, builds: &[(&str, Build)]) -> Result<()> {
    for workload in recipe.workloads() {
        println!("{}: instructions (callgrind)", title(recipe, workload));
        let mut first = None;
        for (name, build) in builds {
            let run = |script: &str, server: Option<&str>| run(build, workload, script, server);
            let total = count(workload, false, run)?.instructions;
            let added = 100.0 * (total / *first.get_or_insert(total) - 1.0);
            println!("  {name:12}{total:14.0}{added:+9.2}%");
        }
    }
    Ok(())
}
