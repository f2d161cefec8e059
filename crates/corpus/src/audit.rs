//! Asks `hauberk audit` whether binaries are protected, and how many of their checks are weaker.

use anyhow::{Context, Result, bail, ensure};
use hauberk_host::process::{self, Bounds};
use hauberk_recipe::compiler::Compiler;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(300);
/// How many open types are named.
const TYPES_SHOWN: usize = 5;
const JUDGED: [&str; 6] = [
    "returns",
    "pointers",
    "jitter",
    "zero",
    "cookies",
    "diversify",
];
/// A build may turn these off for itself, but the code must bear out what its records claim.
const PROVED: [&str; 2] = ["canary", "stack-clash"];
/// Of these, the compiler's record is not enough.
const FROM_CODE: [&str; 2] = ["returns", "pointers"];

pub struct Auditor {
    /// The `hauberk` command.
    command: PathBuf,
    /// Whether the binaries are built in recover mode, which protects nothing and is not judged.
    pub recover: bool,
    /// The protections that the binaries must have.
    required: Vec<&'static str>,
    /// On a sysroot, libc and the other libraries are judged along with each binary.
    with_libraries: bool,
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
    kind: String,
    checks: BTreeMap<String, Check>,
}

#[derive(Deserialize)]
struct Check {
    verdict: String,
    evidence: String,
    counts: BTreeMap<String, u64>,
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    id: String,
    level: String,
    function: serde_json::Value,
    detail: Option<String>,
    /// These two tell of an open type.
    checks: Option<u64>,
    reason: Option<String>,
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
        let has = |name: &str| macros.contains(&format!("__HAUBERK_{name}__"));
        Ok(Self {
            command,
            with_libraries: compiler.sysroot.is_some(),
            recover: has("RECOVER"),
            required: JUDGED
                .into_iter()
                .filter(|it| has(&it.to_uppercase()))
                .collect(),
        })
    }

    /// Fails unless all functions are protected or excused.
    pub fn check(&self, binaries: &[impl AsRef<Path>], excuses: Excuses) -> Result<()> {
        if self.recover {
            return Ok(());
        }
        let options: &[&str] = match self.with_libraries {
            true => &["--libraries"],
            false => &[],
        };
        for file in self.report(binaries, options)?.files {
            for (name, check) in &file.checks {
                self.check_one(name, check, excuses)
                    .with_context(|| format!("the audit of {} for {name}", file.path))?;
            }
        }
        Ok(())
    }

    fn check_one(&self, name: &str, check: &Check, excuses: Excuses) -> Result<()> {
        ensure!(
            check.evidence == "code" || !FROM_CODE.contains(&name),
            "rests on `{}`, and is no proof",
            check.evidence
        );
        let is_excused = |finding: &&Finding| match finding.id.as_str() {
            _ if finding.level == "note" => true,
            // The share is shown, and is no fault of the build.
            "mostly-weak" => true,
            _ if PROVED.contains(&name) => {
                finding.id == "off" || finding.function["method"].is_null()
            }
            _ if !self.required.contains(&name) => true,
            "no-record" => excuses.assembly,
            "off" => excuses.ignorelist && name == "pointers",
            _ => false,
        };
        let faults = Vec::from_iter(check.findings.iter().filter(|it| !is_excused(it)));
        let Some(first) = faults.first() else {
            return Ok(());
        };
        let place =
            (first.function["name"].as_str()).map_or(String::new(), |it| format!(" in {it}"));
        bail!(
            "says `{}`; findings: {}, the first `{}`{place}",
            check.verdict,
            faults.len(),
            first.id
        )
    }

    /// Describes the share of weaker checks in the binaries, taken as one process with their
    /// libraries. A further line tells of each of the largest open types.
    pub fn weaker_share(&self, binaries: &[impl AsRef<Path>]) -> Result<String> {
        let files = (self.report(binaries, &["--together", "--checks", "pointers"])?).files;
        let process = files.iter().find(|file| file.kind == "process");
        let Some(check) = process.and_then(|process| process.checks.get("pointers")) else {
            return Ok("no checks of code pointers".into());
        };
        let [checks, weaker, foreign] = ["checks", "weaker", "foreign-sites"]
            .map(|name| check.counts.get(name).copied().unwrap_or(0));
        let percent = 100.0 * weaker as f64 / checks.max(1) as f64;
        let share = format!(
            "{weaker} of {checks} checks are weaker ({percent:.1}%), {foreign} as foreign sites"
        );
        let describe = |finding: &Finding| {
            let (name, reason) = (finding.detail.as_ref()?, finding.reason.as_ref()?);
            Some(format!("\n  | {} in {name}: {reason}", finding.checks?))
        };
        let types = check.findings.iter().filter_map(describe).take(TYPES_SHOWN);
        Ok(share + &String::from_iter(types))
    }

    fn report(&self, binaries: &[impl AsRef<Path>], options: &[&str]) -> Result<Report> {
        let mut audit = Command::new(&self.command);
        audit.args(["audit", "--format", "json"]).args(options);
        audit.args(binaries.iter().map(AsRef::as_ref));
        let finished = process::run(&mut audit, Bounds::time(TIME_LIMIT))?;
        if !finished.succeeded() {
            bail!("the audit {}{}", finished.ending, finished.log());
        }
        serde_json::from_slice(&finished.stdout).context("cannot read the audit's report")
    }
}
