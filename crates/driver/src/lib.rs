//! Turns a `hauberk-cc` command line into the clang command line that carries it out.
//!
//! The phases: `response` expands `@file` arguments, `planner` asks clang's own driver what they
//! mean, `job` reads its answer, `settings` reads Hauberk's own flags, `conflicts` refuses what
//! cannot be protected, `cross` finds another processor's libraries and `musl` that C library,
//! `sysroot` serves our own sysroots, `compile` and `link` choose our flags, and `frame` places them.
//! `ccache` and `distcc` give those tools what they cannot see on a command line.

mod aarch64;
mod args;
mod baseline;
mod ccache;
mod compile;
mod conflicts;
mod cross;
mod distcc;
mod frame;
mod glibc;
mod guards;
mod job;
mod libc;
mod link;
mod lint;
mod musl;
mod planner;
mod processor;
mod protections;
mod recover;
mod report;
mod response;
mod script;
mod seed;
mod settings;
mod shares;
pub mod sysroot;
pub mod toolchain;
mod x86_64;

pub use cross::try_out as try_cross_build;
pub use libc::Libc;
pub use lint::LINT_FLAG;
pub use musl::try_out as try_musl_build;
pub use processor::Processor;

use anyhow::{Context, Result, ensure};
use frame::Frame;
use job::Job;
use settings::Settings;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use toolchain::{Clang, Install};

const HELP: &str = "these are clang's flags; `man hauberk-cc` has Hauberk's own";

/// What is left for the program to do.
pub enum Action {
    Exec(Box<Command>),
    /// For standard output.
    Print(Vec<u8>),
}

/// Works out the action for the arguments that follow the program's name. `remark` shows a line.
pub fn plan(is_cxx: bool, words: Vec<OsString>, remark: impl Fn(&str)) -> Result<Action> {
    let (install, clang) = (Install::find()?, Clang::find()?);
    let mode = is_cxx.then(|| "--driver-mode=g++".into());
    let words = Vec::from_iter(mode.into_iter().chain(response::expand(words)?));
    let mut job = Job::ask(&words, &install, &clang)?;
    if let Some(record) = sysroot::Record::of(&job)? {
        job = record.apply(job)?;
    }
    if let Some(flag) = musl::flag_for_triple(&job) {
        job = job.with(Vec::new(), Some(flag))?;
    }
    let mut flags = musl::flags_for_stock(&job);
    flags.extend(cross::flag_for_spelling(&job));
    flags.extend(cross::flag_for_linker(&job));
    if !flags.is_empty() {
        job = job.with(flags, None)?;
    }
    if distcc::is_server(&job) {
        return distcc::receive(&job).map(|()| Action::Print(Vec::new()));
    }
    let mut settings = Settings::read(&job.args)?;
    let has_flag = |flag| job.args.iter().any(|arg| arg.flag() == flag);
    ensure!(
        !has_flag("-cc1"),
        "-cc1 bypasses the driver, and so every protection; pass front-end options with -Xclang"
    );
    if has_flag(ccache::FINGERPRINT_FLAG) {
        let line = ccache::fingerprint(&job, &settings)? + "\n";
        return Ok(Action::Print(line.into()));
    }

    let (mut before, mut after) = (Vec::new(), Vec::new());
    let lints = has_flag(LINT_FLAG);
    if lints {
        // No code is made, so no flag can clash.
        cross::check(&job)?;
        lint::adapt(&mut job.args, &mut settings)?;
        before = compile::flags(&job, &settings)?;
    } else if !job.is_query() {
        conflicts::check(&job, &settings)?;
        if !settings.protections.is_empty() {
            cross::check(&job)?;
        }
        ccache::refuse_depend_mode(&job)?;
        before = compile::flags(&job, &settings)?;
        if let Some(linker) = job.linker() {
            let choice;
            [choice, after] = link::flags(&job, linker, &settings)?;
            before.extend(choice);
            before.extend(baseline::link_flags(&job, &settings));
        }
    }

    let frame = Frame::new(&job, before, after)?;
    let shown = (settings.seed).filter(|_| settings.prints_seed && !job.is_query());
    let help = job.has(&["-help"]).then(|| HELP.into());
    if let Some(text) = shown.map(|seed| format!("-fhauberk-seed={seed}")).or(help) {
        remark(&text);
    }
    if distcc::is_client(&job) {
        return distcc::send(&job, &frame, &settings).map(Action::Print);
    }
    let mut words = frame.around(&job.args);
    if lints {
        words.extend(lint::flags());
    }

    let output = ccache::start_output(&job, &settings)?;
    words.extend(output.iter().flat_map(|_| ["-o".into(), "-".into()]));
    let mut command = response::command(&clang.path, words)?;
    if let Some(output) = output {
        command.stdout(output);
    }
    command.envs(settings.seed.map(|it| (seed::VARIABLE, it.to_string())));
    Ok(Action::Exec(command.into()))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read '{}'", path.display()))
}
