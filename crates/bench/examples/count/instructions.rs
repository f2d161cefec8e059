//! Counts a workload's instructions in user space, with callgrind.

use crate::{quote, run, title};
use anyhow::{Result, ensure};
use hauberk_recipe::build::Build;
use hauberk_recipe::{Recipe, Workload};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

/// Callgrind counts each byte of a `rep stosb` as an instruction, so glibc is told to use none.
const TUNABLES: &str =
    "glibc.cpu.x86_rep_stosb_threshold=0x7fffffff:glibc.cpu.x86_rep_movsb_threshold=0x7fffffff";

/// Of a server, only what it runs under load counts.
fn count(build: &Build, workload: &Workload) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    // A server may change its user.
    fs::set_permissions(&folder, Permissions::from_mode(0o1733))?;
    let out = quote(folder.path())?;
    let watched = |script: &str| -> Result<String> {
        Ok(format!(
            "GLIBC_TUNABLES={TUNABLES} exec valgrind --quiet --tool=callgrind --trace-children=yes \
             --vgdb-prefix={out}/vgdb --callgrind-out-file={out}/counts.%p sh -ec {}",
            shlex::try_quote(script)?
        ))
    };
    let tell_all = |order| {
        format!(
            "for pipe in {out}/vgdb-from-vgdb-to-*; do pid=${{pipe##*/vgdb-from-vgdb-to-}}\n\
             vgdb --vgdb-prefix={out}/vgdb --pid=${{pid%%-*}} {order} >&2; done"
        )
    };
    let requests = match &workload.server {
        None => run(build, workload, &watched(&workload.run)?, None)?,
        Some(server) => {
            // The first load lets callgrind translate the code.
            let (load, zero, dump) = (&workload.run, tell_all("zero"), tell_all("dump"));
            let client = format!(
                "sleep 5\n({load}) >/dev/null\n{zero}\nrm -f {out}/counts.*\n{load}\n{dump}"
            );
            run(build, workload, &client, Some(&watched(server)?))?
        }
    };
    let mut total = 0.0;
    for file in fs::read_dir(&folder)? {
        let file = file?;
        if file.file_name().to_string_lossy().starts_with("counts.") {
            for line in fs::read_to_string(file.path())?.lines() {
                total += line.strip_prefix("totals: ").map_or(Ok(0.0), str::parse)?;
            }
        }
    }
    ensure!(total > 0.0, "callgrind counted nothing");
    Ok(total / requests)
}

pub fn report(recipe: &Recipe, builds: &[(&str, Build)]) -> Result<()> {
    for workload in recipe.workloads() {
        println!("{}: instructions (callgrind)", title(recipe, workload));
        let mut first = None;
        for (name, build) in builds {
            let total = count(build, workload)?;
            let added = 100.0 * (total / *first.get_or_insert(total) - 1.0);
            println!("  {name:12}{total:14.0}{added:+9.2}%");
        }
    }
    Ok(())
}
