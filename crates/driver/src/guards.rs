//! The guards, which stand between a program and some functions of libc (docs/guards.md).

use crate::job::Job;
use crate::protections::choose;
use crate::toolchain::Install;
use anyhow::Result;
use hauberk_elf::abi::glibc;
use std::ffi::OsString;

struct Guard {
    name: &'static str,
    /// The guard without which it cannot work.
    needs: Option<&'static str>,
    functions: &'static [&'static str],
}

const SIGNALS: &str = "signals";
const LONGJMP: &str = "longjmp";

/// What each program has, whichever guards are left out.
const START: Guard = Guard {
    name: "start",
    needs: None,
    functions: glibc::GUARDED_BY_START,
};

const GUARDS: [Guard; 4] = [
    Guard {
        name: SIGNALS,
        needs: None,
        functions: glibc::GUARDED_BY_SIGNALS,
    },
    Guard {
        name: "signal-stacks",
        needs: Some(SIGNALS),
        functions: glibc::GUARDED_BY_SIGNAL_STACKS,
    },
    Guard {
        name: LONGJMP,
        needs: None,
        functions: glibc::GUARDED_BY_LONGJMP,
    },
    Guard {
        name: "setcontext",
        needs: Some(SIGNALS),
        functions: glibc::GUARDED_BY_SETCONTEXT,
    },
];

#[derive(Default)]
pub struct Guards {
    left_out: Vec<&'static str>,
}

impl Guards {
    pub fn set(&mut self, name: &str, on: bool) -> Result<()> {
        let known = GUARDS.map(|guard| guard.name);
        let name = choose(name, known, &format!("unknown guard '{name}'"))?;
        self.left_out.retain(|&other| other != name);
        self.left_out.extend((!on).then_some(name));
        Ok(())
    }

    fn keeps(&self, guard: &Guard) -> bool {
        let mut needed = guard.needs.into_iter().chain([guard.name]);
        needed.all(|name| !self.left_out.contains(&name))
    }

    /// What goes to the linker ahead of the runtime's archive.
    pub fn linker_words(&self, job: &Job, install: &Install) -> Result<Vec<OsString>> {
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
        let guards = [&START].into_iter().chain(&GUARDS);
        for guard in guards.filter(|guard| self.keeps(guard)) {
            // A library can own neither the process's signals nor its start. It finds its one
            // guard in the archive, if it jumps at all.
            if !is_library {
                words.push(install.guard(form, guard.name)?.into());
            } else if guard.name != LONGJMP {
                continue;
            }
            let functions = guard.functions.iter();
            words.extend(functions.map(|function| format!("{option}={function}").into()));
        }
        Ok(words)
    }
}
