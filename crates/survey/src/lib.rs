//! Audits many things at once, and holds the results to a policy (`docs/audit.md`).
//!
//! `walk` finds the files, and `load` audits each, with the members of archives; `process` and
//! `kernel` audit those. `shares` gathers the files that decide which types are open. `judge` holds
//! each report against the `policy` and the `baseline`, and one of the `formats` writes it out or
//! spools it at once, so that memory follows the largest file. The `terms` head the report.

mod aarch64;
mod baseline;
mod folder;
pub mod formats;
mod hash;
mod judge;
mod kernel;
mod key;
mod lent;
mod libraries;
mod load;
mod policy;
mod process;
mod queue;
mod shares;
mod terms;
mod verifier;
mod walk;
mod x86_64;

pub use baseline::Baseline;
pub use judge::{Judge, Judged, Standing, Totals};
pub use policy::Policy;
pub use terms::Terms;

use anyhow::{Result, ensure};
use formats::Format;
use hash::Hasher;
use hauberk_audit::{Check, CheckId, Checks, Evidence, Options, Report, Verdict};
use hauberk_host::files::shown;
use queue::Queue;
use std::path::{Path, PathBuf};

/// What to audit.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("loading").args(["libraries", "together"]).multiple(true))]
pub struct Plan {
    /// Programs, shared objects, objects, archives, and folders of them
    #[arg(value_name = "PATH", required_unless_present_any = ["pid", "kernel"])]
    paths: Vec<PathBuf>,
    /// Audit this live process, and its program
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pid: Vec<u32>,
    /// Audit the running kernel, or this configuration
    #[arg(long, value_name = "FILE")]
    kernel: Option<Option<PathBuf>>,
    /// Audit the libraries that each program loads, too
    #[arg(long)]
    libraries: bool,
    /// Take all files as one process, to tell which types are open
    #[arg(long, requires = "paths")]
    together: bool,
    /// Seek libraries in this root file system
    #[arg(long, value_name = "DIR", requires = "loading")]
    root: Option<PathBuf>,
    /// Make only these checks; those of `headers` read no code
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    checks: Vec<Checks>,
    /// Leave out the files' hashes, so that `--checks headers` reads no whole file
    #[arg(long)]
    no_hashes: bool,
}

/// A file, a member of an archive, a process or a kernel.
pub struct Subject {
    /// Safe to print.
    pub name: String,
    /// The same from run to run. Waivers go by it.
    pub key: String,
    /// The file that holds it.
    pub path: PathBuf,
    /// False for a process and the running kernel.
    pub is_file: bool,
    /// Of all of that file.
    pub sha256: Option<String>,
    pub member: Option<Member>,
    pub report: Report,
}

/// What tells a member of an archive from the others.
pub struct Member {
    /// Safe to print.
    pub name: String,
    pub sha256: Option<String>,
}

impl Subject {
    fn of_system(name: String, key: String, path: PathBuf, report: Report) -> Self {
        Self {
            name,
            key,
            path,
            is_file: false,
            sha256: None,
            member: None,
            report,
        }
    }

    fn of_file(path: &Path, sha256: Option<String>, report: Report) -> Self {
        let plain: PathBuf = path.strip_prefix(".").unwrap_or(path).iter().collect();
        Self {
            is_file: true,
            sha256,
            ..Self::of_system(shown(path), shown(&plain), plain, report)
        }
    }

    fn into_member(mut self, member: Member) -> Self {
        self.name += &member.suffix();
        self.key += &member.suffix();
        self.member = Some(member);
        self
    }
}

impl Member {
    fn suffix(&self) -> String {
        format!("({})", self.name)
    }
}

/// The name without its member, if it ends in one.
fn archive_of(name: &str) -> Option<&str> {
    Some(name.strip_suffix(')')?.rsplit_once('(')?.0)
}

/// Something that could not be audited. Both parts are safe to print.
pub struct Problem {
    pub name: String,
    pub cause: String,
}

impl Problem {
    fn new(name: impl Into<String>, cause: impl Into<anyhow::Error>) -> Self {
        Self {
            name: name.into(),
            cause: format!("{:#}", cause.into()),
        }
    }
}

/// A check that rests on what the kernel tells.
fn system_check(id: CheckId, verdict: Verdict, summary: &str) -> Check {
    Check::new(id, Evidence::System, verdict, summary)
}

type Entry = Result<Subject, Problem>;

/// Audits all of `plan`. `complain` hears of each problem as it comes up.
pub fn run(
    plan: &Plan,
    judge: &mut Judge,
    format: &mut dyn Format,
    complain: impl Fn(&Problem),
) -> Result<Totals> {
    if plan.pid.is_empty() {
        judge.policy.required = judge.policy.required.of_files();
    }
    let unaudited = Vec::from_iter(judge.policy.needed().without(plan.covered()).iter());
    ensure!(
        unaudited.is_empty(),
        "{} is required, but not checked here; see --checks, --pid and --kernel",
        unaudited.first().map_or("", |id| id.name())
    );
    ensure!(
        plan.covered() != Checks::NONE,
        "--checks names nothing that can be checked here"
    );
    let options = Options {
        checks: plan.checks(),
        has_shadow_stacks: x86_64::machine_has_shadow_stacks(),
    };
    let terms = judge.prepare(plan.covered(), &plan.named())?;
    let mut queue = Queue::new(plan, options)?;
    format.start(&terms)?;
    let mut take = |entry: Entry| match entry {
        Ok(mut subject) => format.subject(&judge.judge(&mut subject)),
        Err(problem) => {
            format.problem(&problem)?;
            complain(&problem);
            judge.totals.problems.push(problem);
            Ok(())
        }
    };
    for &id in &plan.pid {
        process::audit(id, options, plan, &mut take)?;
    }
    if let Some(file) = &plan.kernel {
        take(kernel::audit(
            file.as_deref(),
            options.checks,
            plan.hasher(),
        ))?;
    }
    while let Some(batch) = queue.next_batch() {
        batch.into_iter().try_for_each(&mut take)?;
    }
    let mut totals = std::mem::take(&mut judge.totals);
    totals.warnings = judge.policy.warnings();
    format.finish(&terms, &mut totals)?;
    Ok(totals)
}

impl Plan {
    fn hasher(&self) -> Hasher {
        let is_on = !self.no_hashes;
        Hasher { is_on }
    }

    /// The files and folders on the command line.
    fn named(&self) -> Vec<&Path> {
        let others = self.kernel.iter().flatten().chain(&self.root);
        self.paths.iter().chain(others).map(|it| &**it).collect()
    }

    fn checks(&self) -> Checks {
        match self.checks.is_empty() {
            true => Checks::ALL,
            false => self.checks.iter().copied().collect(),
        }
    }

    /// The checks that something in the plan will have.
    fn covered(&self) -> Checks {
        let has_processes = !self.pid.is_empty();
        let sets = [
            (has_processes || !self.paths.is_empty(), Checks::FILE),
            (has_processes, process::CHECKS),
            (self.kernel.is_some(), kernel::CHECKS),
        ];
        let possible: Checks = sets.into_iter().filter(|it| it.0).map(|it| it.1).collect();
        possible.without(Checks::ALL.without(self.checks()))
    }
}
