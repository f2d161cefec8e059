//! Asks `hauberk audit` whether binaries are protected, and how many of their sites are foreign.

use anyhow::{Context, Result, bail, ensure};
use hauberk_recipe::process::{self, Bounds};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct Auditor {
    /// The `hauberk` command.
    pub command: PathBuf,
    /// Whether the binaries are built in recover mode, which protects nothing and is not judged.
    pub recover: bool,
}

/// What a recipe has explained, and so is no fault.
#[derive(Default, Clone, Copy)]
pub struct Excuses {
    /// Functions that Hauberk did not compile.
    pub assembly: bool,
    /// Functions whose pointer checks an ignore list weakens.
    pub ignorelist: bool,
}

#[derive(Deserialize)]
struct Report {
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    path: String,
    returns: Returns,
    pointers: Pointers,
}

#[derive(Deserialize)]
struct Returns {
    /// How many functions have each status.
    counts: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
struct Pointers {
    protected: u64,
    exempt: Vec<IgnoredAny>,
    checks: u64,
    foreign_sites: u64,
}

impl Auditor {
    /// Fails unless all functions are protected or excused.
    pub fn check(&self, binaries: &[impl AsRef<Path>], excuses: Excuses) -> Result<()> {
        if self.recover {
            return Ok(());
        }
        if !excuses.assembly && !excuses.ignorelist {
            return self
                .run(["--require", "returns,pointers"], binaries)
                .map(drop);
        }
        for file in self.report(binaries)?.files {
            let mut compiled = 0;
            for (status, count) in &file.returns.counts {
                match status.as_str() {
                    "verified" => compiled += count,
                    "no-record" if excuses.assembly => {}
                    _ => bail!(
                        "{}: functions with the status `{status}`: {count}",
                        file.path
                    ),
                }
            }
            let mut protected = file.pointers.protected;
            if excuses.ignorelist {
                protected += file.pointers.exempt.len() as u64;
            }
            ensure!(
                compiled > 0 && protected >= compiled,
                "{}: pointers are protected in {protected} of {compiled} compiled functions",
                file.path
            );
        }
        Ok(())
    }

    /// Describes the share of foreign sites in all the binaries together.
    pub fn foreign_share(&self, binaries: &[impl AsRef<Path>]) -> Result<String> {
        let files = self.report(binaries)?.files;
        let checks: u64 = files.iter().map(|file| file.pointers.checks).sum();
        let foreign: u64 = files.iter().map(|file| file.pointers.foreign_sites).sum();
        let percent = 100.0 * foreign as f64 / checks.max(1) as f64;
        Ok(format!(
            "{foreign} of {checks} checks are foreign sites ({percent:.1}%)"
        ))
    }

    fn report(&self, binaries: &[impl AsRef<Path>]) -> Result<Report> {
        let json = self.run(["--format", "json"], binaries)?;
        serde_json::from_slice(&json).context("cannot read the audit's report")
    }

    fn run(&self, option: [&str; 2], binaries: &[impl AsRef<Path>]) -> Result<Vec<u8>> {
        let mut audit = Command::new(&self.command);
        audit.arg("audit").args(option);
        audit.args(binaries.iter().map(AsRef::as_ref));
        let finished = process::run(&mut audit, Bounds::time(TIME_LIMIT))?;
        if !finished.succeeded() {
            bail!("the audit {}{}", finished.ending, finished.log());
        }
        Ok(finished.stdout)
    }
}
