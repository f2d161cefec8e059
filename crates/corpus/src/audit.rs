//! Asks `hauberk audit` whether binaries are protected, and how many of their sites are foreign.

use anyhow::{Context, Result, bail, ensure};
use hauberk_recipe::compiler::Compiler;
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
    command: PathBuf,
    /// Whether the binaries are built in recover mode, which protects nothing and is not judged.
    pub recover: bool,
    /// Which of the protections that are judged the binaries must have.
    returns: bool,
    pointers: bool,
    cookies: bool,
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
    cookies: Cookies,
}

#[derive(Deserialize)]
struct Cookies {
    verdict: String,
    /// The functions that Hauberk compiled without it.
    lacking: Vec<IgnoredAny>,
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
    /// Judges by the presets and protections that `compiler` names, which its macros spell out.
    /// Taking one of them away again is no excuse.
    pub fn new(command: PathBuf, compiler: &Compiler) -> Result<Self> {
        let mut query = Command::new(&compiler.c);
        let flags = compiler.flags.iter();
        query.args(flags.filter(|flag| !flag.starts_with("-fno-hauberk=")));
        query.args(["-E", "-dM", "-x", "c", "/dev/null"]);
        let macros = process::output(query.env_remove("HAUBERK_FLAGS"), TIME_LIMIT)?;
        let has = |name| macros.contains(&format!("__HAUBERK_{name}__"));
        Ok(Self {
            command,
            recover: has("RECOVER"),
            returns: has("RETURNS"),
            pointers: has("POINTERS"),
            cookies: has("COOKIES"),
        })
    }

    /// Fails unless all functions are protected or excused.
    pub fn check(&self, binaries: &[impl AsRef<Path>], excuses: Excuses) -> Result<()> {
        if self.recover {
            return Ok(());
        }
        let judged = [
            ("returns", self.returns),
            ("pointers", self.pointers),
            ("cookies", self.cookies),
        ];
        if !excuses.assembly && !excuses.ignorelist {
            let names = judged.iter().filter(|it| it.1).map(|it| it.0);
            let required = names.chain(["none"]).collect::<Vec<_>>().join(",");
            return self.run(["--require", &required], binaries).map(drop);
        }
        let files = self.report(binaries)?.files;
        (files.iter()).try_for_each(|file| self.check_excused(file, excuses))
    }

    fn check_excused(&self, file: &File, excuses: Excuses) -> Result<()> {
        let path = &file.path;
        let mut compiled = 0;
        for (status, count) in &file.returns.counts {
            match status.as_str() {
                "verified" => compiled += count,
                "off" if !self.returns => compiled += count,
                "no-record" if excuses.assembly => {}
                _ => bail!("{path}: functions with the status `{status}`: {count}"),
            }
        }
        ensure!(compiled > 0, "{path}: Hauberk compiled no function");
        let mut protected = file.pointers.protected;
        if excuses.ignorelist {
            protected += file.pointers.exempt.len() as u64;
        }
        ensure!(
            !self.pointers || protected >= compiled,
            "{path}: pointers are protected in {protected} of {compiled} compiled functions"
        );
        ensure!(
            !self.cookies || (file.cookies.verdict != "no" && file.cookies.lacking.is_empty()),
            "{path}: cookies are off in some compiled functions"
        );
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
