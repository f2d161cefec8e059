//! The guards, which stand between a program and some functions of libc (docs/guards.md).

use crate::job::Job;
use crate::processor::Processor;
use crate::protections::choose;
use anyhow::Result;
use hauberk_elf::Guard;
use std::ffi::OsString;

#[derive(Default)]
pub struct Guards {
    left_out: Vec<&'static str>,
}

impl Guards {
    pub fn set(&mut self, name: &str, on: bool) -> Result<()> {
        let known = Guard::ALL.map(|guard| guard.name);
        let name = choose(name, known, &format!("unknown guard '{name}'"))?;
        self.left_out.retain(|&other| other != name);
        self.left_out.extend((!on).then_some(name));
        Ok(())
    }

    /// What goes to the linker ahead of the runtime's archive.
    pub fn linker_words(&self, job: &Job, processor: &Processor) -> Result<Vec<OsString>> {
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
        let is_kept = |&Guard { name, needs, .. }: &Guard| {
            !(self.left_out.iter()).any(|&it| it == name || Some(it) == needs)
        };
        let guards = [Guard::START].into_iter().chain(Guard::ALL).filter(is_kept);
        for guard in guards.filter_map(job.libc.guard) {
            // A library can own neither the process's signals nor its start. It finds its one
            // guard in the archive, if it jumps at all.
            if !is_library {
                words.push(
                    job.install
                        .guard(processor, job.libc, form, guard.name)?
                        .into(),
                );
            } else if guard.name != Guard::LONGJMP.name {
                continue;
            }
            let hook = (job.libc.signals_hooks).filter(|_| guard.name == Guard::SIGNALS.name);
            let hook = hook.map(|[wrapped, exported]| if is_static { wrapped } else { exported });
            let functions = guard.functions.iter().copied().chain(hook);
            words.extend(functions.map(|function| format!("{option}={function}").into()));
        }
        Ok(words)
    }
}
