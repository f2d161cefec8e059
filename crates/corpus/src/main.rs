//! The runner behind `make test-corpus`. It is not installed; `docs/corpus.md` describes it.

mod audit;
mod programs;
mod torture;

use anyhow::Result;
use audit::Auditor;
use clap::Parser;
use hauberk_host::process::{self, Supervisor};
use hauberk_recipe::cache::Cache;
use hauberk_recipe::compiler::{Compiler, Variant, split_flags};
use hauberk_recipe::{Progress, Recipe, printable, printable_lines};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

const TORTURE: &str = "torture";

/// Builds real programs with Hauberk, runs their tests and audits the binaries.
#[derive(Parser)]
struct Args {
    /// Recipe files, or `torture` for GCC's C torture tests
    #[arg(required = true)]
    suites: Vec<PathBuf>,
    /// Hauberk's install tree
    #[arg(long, default_value = "build")]
    prefix: PathBuf,
    /// More compiler flags; plain clang gets those that are not Hauberk's
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    flags: String,
    /// A linker for the hardened build alone, which may run `hauberk`
    #[arg(long)]
    linker: Option<PathBuf>,
    /// Build on these folders of `hauberk sysroot`: the hardened one, and the plain one for the control
    #[arg(long, num_args = 2, value_names = ["HARDENED", "PLAIN"])]
    sysroots: Vec<String>,
    /// The optimisation levels of the torture tests
    #[arg(long, default_value = "-O0 -O2 -Os", allow_hyphen_values = true)]
    levels: String,
    /// Run only the tests whose names match this regular expression; a recipe's are `RECIPE/TEST`
    #[arg(long = "match", default_value = "")]
    pattern: regex_lite::Regex,
    /// Take the torture tests from this folder, not from Debian
    #[arg(long)]
    torture_folder: Option<PathBuf>,
    /// Test plain clang, which checks a recipe and fills the cache
    #[arg(long)]
    plain: bool,
    /// Only print the Debian packages that the suites need
    #[arg(long)]
    needs: bool,
}

/// How one check came out.
pub enum Outcome {
    /// With a remark, which may be empty.
    Passed(String),
    Failed(anyhow::Error),
    /// It fails with plain clang too, so it says nothing about Hauberk.
    Skipped,
}

/// What all suites share.
pub struct Session<'a> {
    pub cache: Cache,
    /// The compiler under test.
    pub subject: Compiler,
    pub plain: Compiler,
    pub progress: Progress<'a>,
    /// None if the subject is plain clang.
    pub auditor: Option<Auditor>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    skipped: usize,
    failed: Vec<String>,
}

impl Session<'_> {
    /// Counts a check, and shows it unless it is a pass with no remark.
    pub fn record(&self, name: &str, outcome: Outcome) -> Result<()> {
        process::check_interrupt()?;
        let mut tally = self.tally.lock().expect("nothing panics under the lock");
        let name = printable(name);
        match outcome {
            Outcome::Passed(remark) => {
                tally.passed += 1;
                if !remark.is_empty() {
                    println!("PASS {name}: {}", printable_lines(&remark));
                }
            }
            Outcome::Failed(error) => {
                println!("FAIL {name}: {}", printable_lines(&format!("{error:#}")));
                tally.failed.push(name);
            }
            Outcome::Skipped => tally.skipped += 1,
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    run(&Args::parse()).unwrap_or_else(|error| {
        eprintln!("hauberk-corpus: {}", printable_lines(&format!("{error:#}")));
        ExitCode::from(2)
    })
}

fn run(args: &Args) -> Result<ExitCode> {
    let (torture, recipes): (Vec<_>, Vec<_>) = args
        .suites
        .iter()
        .partition(|suite| suite.as_os_str() == TORTURE);
    let recipes = recipes.into_iter().map(|path| Recipe::read(path));
    let recipes = recipes.collect::<Result<Vec<_>>>()?;
    if args.needs {
        let needs: BTreeSet<_> = recipes.iter().flat_map(Recipe::packages).collect();
        let for_torture = torture.first().map(|_| torture::NEEDS);
        for package in needs.into_iter().chain(for_torture) {
            println!("{package}");
        }
        return Ok(ExitCode::SUCCESS);
    }

    let _supervisor = Supervisor::start()?;
    let session = start(args, &|step| eprintln!("{}", printable(step)))?;
    for recipe in &recipes {
        programs::test(&session, recipe, &args.pattern)?;
    }
    if !torture.is_empty() {
        torture::test(&session, args)?;
    }

    let tally = session.tally.into_inner()?;
    for name in &tally.failed {
        println!("failed: {name}");
    }
    if tally.skipped > 0 {
        println!(
            "{} skipped, since they fail with plain clang too",
            tally.skipped
        );
    }
    println!("{} passed, {} failed", tally.passed, tally.failed.len());
    Ok(ExitCode::from(u8::from(!tally.failed.is_empty())))
}

fn start<'a>(args: &Args, progress: Progress<'a>) -> Result<Session<'a>> {
    let flags = split_flags(&args.flags)?;
    let (mut hardened, mut plain) = (Variant::verified(), Variant::named("plain"));
    for (variant, folder) in [&mut hardened, &mut plain].into_iter().zip(&args.sysroots) {
        variant.flags.push(format!("--sysroot={folder}"));
    }
    let plain = plain.with(&flags);
    if let Some(linker) = &args.linker {
        let linker = std::path::absolute(linker)?;
        hardened
            .flags
            .push(format!("--ld-path={}", linker.display()));
    }
    let hardened = hardened.with(&flags);
    let subject = if args.plain { &plain } else { &hardened };
    let cache = Cache::open()?;
    let mut subject = Compiler::new(&cache, &args.prefix, subject)?;
    if args.linker.is_some() {
        subject.digest = (subject.digest).with(std::fs::read(args.prefix.join("bin/hauberk"))?);
    }
    let auditor = (!args.plain).then(|| Auditor::new(args.prefix.join("bin/hauberk"), &subject));
    Ok(Session {
        subject,
        plain: Compiler::new(&cache, &args.prefix, &plain)?,
        cache,
        progress,
        auditor: auditor.transpose()?,
        tally: Mutex::default(),
    })
}
