//! Counts a workload's instructions and cache misses in user space, with valgrind's callgrind.

use crate::glibc::PLAIN_COPIES;
use anyhow::{Context, Result, ensure};
use hauberk_host::files;
use hauberk_recipe::Workload;
use serde::{Deserialize, Serialize};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// How much slower than the machine callgrind may be.
pub const SLOWDOWN: u32 = 100;
/// The caches that valgrind tells the program of. By default it simulates the host's.
const CACHES: &str = "--I1=32768,8,64 --D1=32768,8,64 --LL=8388608,16,64";

/// The misses are those of instructions and data together, in simulated caches.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    pub instructions: f64,
    pub l1_misses: f64,
    pub ll_misses: f64,
}

/// Of a server, only what it runs under load counts. It is faster without simulated caches.
///
/// `run` runs a script and its server in the workload's place, and gives the number of requests.
pub fn count(
    workload: &Workload,
    with_caches: bool,
    run: impl Fn(&str, Option<&str>) -> Result<f64>,
) -> Result<Counts> {
    let folder = files::temporary_folder()?;
    // A server may change its user.
    fs::set_permissions(&folder, Permissions::from_mode(0o1733))?;
    let out = shlex::try_quote(&folder.path().to_string_lossy())?.into_owned();
    let simulate = if with_caches { "yes" } else { "no" };
    let watched = |script: &str| -> Result<String> {
        Ok(format!(
            "{PLAIN_COPIES} exec valgrind --quiet --tool=callgrind --trace-children=yes \
             --cache-sim={simulate} {CACHES} --vgdb-prefix={out}/vgdb \
             --callgrind-out-file={out}/counts.%p sh -ec {}",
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
        None => run(&watched(&workload.run)?, None)?,
        Some(server) => {
            // The first load lets callgrind translate the code.
            let (load, zero, dump) = (&workload.run, tell_all("zero"), tell_all("dump"));
            let client = format!(
                "sleep 5\n(\n{load}\n) >/dev/null\n{zero}\nrm -f {out}/counts.*\n{load}\n{dump}"
            );
            run(&client, Some(&watched(server)?))?
        }
    };
    add_up(folder.path(), requests).context("cannot read callgrind's counts")
}

/// Each process leaves a file, in which the line `events:` names the numbers of `totals:`.
fn add_up(folder: &Path, requests: f64) -> Result<Counts> {
    let mut counts = Counts::default();
    for file in fs::read_dir(folder)? {
        let file = file?;
        if !file.file_name().to_string_lossy().starts_with("counts.") {
            continue;
        }
        let bytes = fs::read(file.path())?;
        let text = String::from_utf8_lossy(&bytes);
        let words = |key| {
            let line = text.lines().rev().find_map(|line| line.strip_prefix(key));
            line.unwrap_or_default().split_whitespace()
        };
        for (event, total) in words("events:").zip(words("totals:")) {
            let count = match event {
                "Ir" => &mut counts.instructions,
                "I1mr" | "D1mr" | "D1mw" => &mut counts.l1_misses,
                "ILmr" | "DLmr" | "DLmw" => &mut counts.ll_misses,
                _ => continue,
            };
            *count += total.parse::<f64>()? / requests;
        }
    }
    ensure!(counts.instructions > 0.0, "it counted nothing");
    Ok(counts)
}
