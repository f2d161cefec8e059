//! Turns a `hauberk-cc` command line into the clang command line that carries it out.
//!
//! The phases: `response` expands `@file` arguments, `args` pairs options with their values,
//! `settings` takes out Hauberk's own flags, `job` works out what clang will do with the rest,
//! `conflicts` refuses what cannot be protected, and `compile` and `link` add our flags.
//! `ccache` and `distcc` give those tools what they cannot see on a command line.

mod args;
mod baseline;
mod ccache;
mod compile;
mod conflicts;
pub mod distcc;
mod guards;
mod job;
mod link;
mod lint;
mod protections;
mod response;
mod seed;
mod settings;
pub mod toolchain;

pub use lint::LINT_FLAG;

use anyhow::{Result, ensure};
use args::Arg;
use job::Job;
use settings::Settings;
use std::ffi::OsString;
use std::process::Command;
use toolchain::{Clang, Install};

const HELP: &str = "these are clang's flags; `man hauberk-cc` has Hauberk's own";

/// The language that the driver's name asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
}

/// What is left for the program to do.
pub enum Action {
    /// The remark is for standard error.
    Exec {
        clang: Box<Command>,
        remark: Option<String>,
    },
    Print(String),
    Send {
        send: Box<distcc::Sender>,
        remark: Option<String>,
    },
    Receive(distcc::Receiver),
}

/// Works out the action for the arguments that follow the program's name.
pub fn plan(language: Language, words: Vec<OsString>) -> Result<Action> {
    let mut args = args::parse(response::expand(words)?)?;
    if distcc::is_server(&Job::new(&args)) {
        return distcc::Receiver::new(&args).map(Action::Receive);
    }
    let mut settings = Settings::take_from(&mut args)?;
    let lints = lint::adapt(&mut args, &mut settings)?;
    let job = Job::new(&args);
    let clang = Clang::find()?;
    ensure!(
        !job.has(&["-cc1"]),
        "-cc1 bypasses the driver, and so every protection; pass front-end options with -Xclang"
    );
    if job.has(&[ccache::FINGERPRINT_FLAG]) {
        return ccache::fingerprint(&settings, &Install::find()?, &clang).map(Action::Print);
    }

    let (mut before, mut after) = (Vec::new(), Vec::new());
    if lints {
        // No code is made, so no flag can clash.
        before = compile::flags(&job, &settings, &Install::find()?)?;
        after = lint::flags();
    } else if !job.is_query() {
        conflicts::check(&job, &settings)?;
        ccache::refuse_depend_mode(&job)?;
        let install = Install::find()?;
        before = compile::flags(&job, &settings, &install)?;
        if job.links() {
            before.extend(baseline::link_flags(&job, &settings));
            after = link::flags(&job, &settings, &install, &clang)?;
        }
    }

    // Clang and the linkers let the last of two rival flags win, so our defaults come first.
    let mut words = Vec::new();
    if language == Language::Cxx {
        words.push("--driver-mode=g++".into());
    }
    words.extend(never_unused(before));
    let shown = (settings.seed).filter(|_| settings.prints_seed && !job.is_query());
    let help = job.has(&["--help"]).then(|| HELP.into());
    let remark = shown.map(|seed| format!("-fhauberk-seed={seed}")).or(help);
    if distcc::is_client(&job) {
        let send = distcc::Sender::new(clang, settings, words, &args).into();
        return Ok(Action::Send { send, remark });
    }
    words.extend(args.iter().flat_map(Arg::words).cloned());
    words.extend(never_unused(after));

    let mut command = Command::new(clang.path());
    if let Some(output) = ccache::start_output(&job, &settings, &clang)? {
        words.extend(["-o".into(), "-".into()]);
        command.stdout(output);
    }
    command.args(response::fit_for_exec(words)?);
    command.envs(settings.seed.map(|it| (seed::VARIABLE, it.to_string())));
    Ok(Action::Exec {
        clang: command.into(),
        remark,
    })
}

/// Keeps clang from warning about those of our flags that a job has no use for.
fn never_unused(mut flags: Vec<OsString>) -> Vec<OsString> {
    if !flags.is_empty() {
        flags.insert(0, "--start-no-unused-arguments".into());
        flags.push("--end-no-unused-arguments".into());
    }
    flags
}
