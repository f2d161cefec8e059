//! The guards, which stand between a program and some functions of libc (docs/guards.md).

use crate::job::Job;
use crate::protections::choose;
use anyhow::Result;
use hauberk_elf::abi::glibc;
use std::ffi::OsString;

const SIGNALS: &str = "signals";
const LONGJMP: &str = "longjmp";

/// A guard's name, the guard without which it cannot work, and its functions.
type Guard = (&'static str, Option<&'static str>, &'static [&'static str]);

/// What each program has, whichever guards are left out.
const START: Guard = ("start", None, glibc::GUARDED_BY_START);

const GUARDS: [Guard; 4] = [
    (SIGNALS, None, glibc::GUARDED_BY_SIGNALS),
    (
        "signal-stacks",
        Some(SIGNALS),
        glibc::GUARDED_BY_SIGNAL_STACKS,
    ),
    (LONGJMP, None, glibc::GUARDED_BY_LONGJMP),
    ("setcontext", Some(SIGNALS), glibc::GUARDED_BY_SETCONTEXT),
];

#[derive(Default)]
pub struct Guards {
    left_out: Vec<&'static str>,
}

impl Guards {
    pub fn set(&mut self, name: &str, on: bool) -> Result<()> {
        let known = GUARDS.map(|(name, ..)| name);
        let name = choose(name, known, &format!("unknown guard '{name}'"))?;
        self.left_out.retain(|&other| other != name);
        self.left_out.extend((!on).then_some(name));
        Ok(())
    }

    /// What goes to the linker ahead of the runtime's archive.
    pub fn linker_words(&self, job: &Job) -> Result<Vec<OsString>> {
        let mut words = Vec::new();
        if job.links_without_libc() {
            return Ok(words);
        }
        let is_library = job.links_library();
        let is_static = job.links_libc_statically();
        let (form, option) = if is_library || is_static {
            ("wrapped", "--wrap")
        } else {
            ("interposed", "--export-dynamic-symbol")
        };
        let is_kept = |&(name, needs, _): &Guard| {
            !(self.left_out.iter()).any(|&it| it == name || Some(it) == needs)
        };
        for (name, _, functions) in [START].into_iter().chain(GUARDS).filter(is_kept) {
            // A library can own neither the process's signals nor its start. It finds its one
            // guard in the archive, if it jumps at all.
            if !is_library {
                words.push(job.install.guard(form, name)?.into());
            } else if name != LONGJMP {
                continue;
            }
            let functions = functions.iter();
            words.extend(functions.map(|function| format!("{option}={function}").into()));
        }
        Ok(words)
    }
}
