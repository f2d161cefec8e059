//! Counts the guest instructions of one workload, with the plugin in `counter.c`.
//!
//! The workload runs in a mount namespace in which a script lies over the recipe's first binary. That
//! script starts the binary under QEMU, so the shell, other tools and a server's client do not count.

use anyhow::{Context, Result, ensure};
use hauberk_bench::{glibc, sample};
use hauberk_host::files::{self, TempDir};
use hauberk_host::process;
use hauberk_recipe::build::Build;
use hauberk_recipe::compiler::CLANG;
use hauberk_recipe::{Recipe, Workload};
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(3600);
const RECORD_BYTES: usize = 64;
const MOST_BLOCKS: usize = 1 << 18;

/// Instructions by function, or by `[FILE]` outside the program. For a server, those of one request.
pub type Profile = BTreeMap<String, f64>;

pub struct Counter(TempDir);

impl Counter {
    pub fn new() -> Result<Self> {
        let folder = files::temporary_folder()?;
        fs::write(folder.path().join("counter.c"), include_str!("counter.c"))?;
        let mut clang = Command::new(CLANG);
        clang.args(["-O2", "-shared", "-fPIC", "counter.c", "-o", "counter.so"]);
        process::output(clang.current_dir(&folder), TIME_LIMIT)?;
        Ok(Self(folder))
    }

    /// `emulator` is QEMU's command, with its options.
    pub fn count(
        &self,
        recipe: &Recipe,
        build: &Build,
        workload: &Workload,
        emulator: &str,
    ) -> Result<Profile> {
        let binaries = build.locate(&recipe.build.binaries)?;
        let binary = binaries.first().context("the recipe names no binary")?;
        let folder = files::temporary_folder()?;
        let here = folder.path();
        fs::copy(binary, here.join("program"))?;
        File::create(here.join("counts"))?.set_len((MOST_BLOCKS * RECORD_BYTES) as u64)?;
        let (out, plugin) = (quote(here)?, quote(self.0.path())?);
        // QEMU reads the program's symbols only if it has a log.
        let starter = format!(
            "#!/bin/sh\n{} exec {emulator} -plugin {plugin}/counter.so,counts={out}/counts \
             -d plugin -0 \"$0\" {out}/program \"$@\"\n",
            glibc::PLAIN_COPIES
        );
        files::write(&here.join("starter"), starter.as_bytes(), 0o755)?;
        let counted = |script: &str| -> Result<String> {
            let script = format!("mount --bind {out}/starter {}\n{script}", quote(binary)?);
            let script = shlex::try_quote(&script)?;
            Ok(format!(
                "exec unshare --map-root-user --mount sh -ec {script}"
            ))
        };

        let (start, end) = (
            format!("cp {out}/counts {out}/before"),
            format!("cp {out}/counts {out}/after"),
        );
        let (script, server) = match &workload.server {
            None => (
                format!("{start}\n({})\n{end}", counted(&workload.run)?),
                None,
            ),
            Some(server) => {
                // A server listens before it has finished starting.
                let script = format!("sleep 5\n{start}\n{}\n{end}", workload.run);
                (script, Some(counted(server)?))
            }
        };
        let job = build.job(&script, server.as_deref(), TIME_LIMIT, &[])?;
        let requests = sample::read(workload, job.run()?)?.requests;
        difference(here, requests)
    }
}

fn difference(folder: &Path, requests: f64) -> Result<Profile> {
    let (before, after) = (
        fs::read(folder.join("before"))?,
        fs::read(folder.join("after"))?,
    );
    let records = before.chunks(RECORD_BYTES).zip(after.chunks(RECORD_BYTES));
    let mut profile = Profile::new();
    for (old, new) in records.skip(1) {
        let (old, _) = old.split_first_chunk().context("a record is cut short")?;
        let (new, name) = new.split_first_chunk().context("a record is cut short")?;
        let count = u64::from_ne_bytes(*new) - u64::from_ne_bytes(*old);
        if count > 0 {
            let name = CStr::from_bytes_until_nul(name)?.to_string_lossy().into();
            *profile.entry(name).or_default() += count as f64 / requests;
        }
    }
    ensure!(
        !profile.is_empty(),
        "it never ran the recipe's first binary"
    );
    Ok(profile)
}

fn quote(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned())
}
