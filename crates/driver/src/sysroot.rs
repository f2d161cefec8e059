//! Gives clang the flags for a folder that `hauberk sysroot` has made, and refuses one that does not fit.
//!
//! Clang seeks LLVM's builtins only beside itself, where they are not hardened. It seeks GCC's in the
//! sysroot. So a sysroot has LLVM's builtins, start files and unwinder under GCC's names too.

use crate::args::joined;
use crate::job::Job;
use anyhow::{Context, Result, ensure};
use hauberk_elf::abi;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// The file at the top of a sysroot that says what it is. Each line is `name: value`.
pub const RECORD: &str = "hauberk-sysroot.txt";
pub const TARGET: &str = "target";
/// Only a hardened sysroot has this line.
pub const FORMAT: &str = "runtime format";

/// What clang needs beside the target and the folder.
pub const FLAGS: [&str; 4] = [
    "--rtlib=libgcc",
    "--unwindlib=libgcc",
    "-stdlib=libc++",
    "-fuse-ld=lld",
];

pub struct Record {
    folder: PathBuf,
    text: String,
}

/// The format of this Hauberk's runtime, as a record gives it.
pub fn format() -> &'static str {
    abi::FORMAT_SYMBOL.rsplit('_').next().unwrap_or_default()
}

/// Whether the job's C and C++ libraries are those of a hardened sysroot.
pub(crate) fn is_hardened(job: &Job) -> Result<bool> {
    Ok(Record::of(job)?.is_some_and(|it| it.value(FORMAT).is_some()))
}

/// Whether only `-static` keeps the program from being position-independent. gold cannot link such a one.
fn could_be_pie(job: &Job) -> bool {
    const AGAINST: [&str; 6] = [
        "-no-pie", "-nopie", "-fno-pie", "-fno-PIE", "-fno-pic", "-fno-PIC",
    ];
    let is_gold = |linker: &Path| linker.to_string_lossy().ends_with("gold");
    job.has(&["-static"])
        && !job.linker().is_some_and(is_gold)
        && !job.has(&AGAINST)
        && job.linker_words().any(|it| it.ends_with("/crt1.o"))
}

impl Record {
    /// Nothing, if the folder has none.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(RECORD);
        if !path.is_file() {
            return Ok(None);
        }
        let text = fs::read(&path).with_context(|| format!("cannot read '{}'", path.display()))?;
        let record = Self {
            folder: folder.into(),
            text: String::from_utf8_lossy(&text).into(),
        };
        ensure!(
            !record.target().is_empty(),
            "'{}' names no target; remove that sysroot, and build it again with `hauberk sysroot`",
            path.display()
        );
        Ok(Some(record))
    }

    pub(crate) fn of(job: &Job) -> Result<Option<Self>> {
        let last = job.args.iter().rfind(|arg| arg.option == "--sysroot=");
        let folder = last.filter(|arg| !arg.value.is_empty());
        folder.map_or(Ok(None), |arg| Self::read(arg.value.as_ref()))
    }

    pub fn target(&self) -> &str {
        self.value(TARGET).unwrap_or_default()
    }

    fn value(&self, name: &str) -> Option<&str> {
        let mut lines = self.text.lines();
        lines.find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim()))
    }

    /// The job with the sysroot's defaults. A build that asks for LLVM's builtins or unwinder gets the sysroot's.
    pub(crate) fn apply(&self, mut job: Job) -> Result<Job> {
        job.args.retain(|arg| {
            let choice = (&*arg.option, arg.value.to_str().unwrap_or_default());
            !matches!(
                choice,
                ("-rtlib=", "compiler-rt") | ("-unwindlib=", "libunwind")
            )
        });
        let mut defaults = Vec::from(FLAGS.map(OsString::from));
        defaults.push(joined("--target=", self.target()));
        let mut job = job.with(defaults, None)?;
        self.check(&job)?;
        if could_be_pie(&job) {
            return job.with(vec!["-static-pie".into()], None);
        }
        // Beside `-static`, clang would warn that it has no use for this flag.
        let is_static = job.has(&["-static"]);
        job.args.retain(|arg| !is_static || arg.option != "-no-pie");
        Ok(job)
    }

    fn check(&self, job: &Job) -> Result<()> {
        let (folder, target) = (self.folder.display(), self.target());
        let is_for_target = job
            .processor
            .is_some_and(|it| it.triple(job.libc) == target);
        ensure!(
            is_for_target || job.plan.target.is_empty(),
            "the sysroot '{folder}' is for {target}, not {}; give --target={target}, or another sysroot",
            job.plan.target
        );
        ensure!(
            self.value(FORMAT).is_none_or(|it| it == format()),
            "the sysroot '{folder}' was built for another format of the runtime; \
             build it again with this Hauberk: hauberk sysroot --target {target} -o {folder}"
        );
        Ok(())
    }
}
