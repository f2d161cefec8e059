//! Runs groups of guest tests, and joins their results into one TAP stream.
//!
//! A group is a folder of `kernel/tests` with a program `run`, which prints `ok - WHAT` or
//! `not ok - WHAT` for each check.

use crate::kit::folders_with;
use crate::{Arch, Kit};
use anyhow::{Result, bail};
use hauberk_host::process::{self, Bounds};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// Each build and each guest has a limit of its own.
const TIME_LIMIT: Duration = Duration::MAX;

#[derive(clap::Args)]
pub struct Options {
    /// The groups to run; all by default
    groups: Vec<String>,
    /// The architectures to test
    #[arg(long, default_value = "x86_64,arm64", value_delimiter = ',')]
    #[arg(value_parser = Arch::named)]
    arch: Vec<&'static Arch>,
    /// The length of the load test, for each architecture
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    load_seconds: u32,
}

/// Says whether all tests passed. `program` is the `hauberk` that they call.
pub fn run(
    kit: &Kit,
    program: &Path,
    options: &Options,
    out: &mut dyn Write,
    log: &mut dyn Write,
) -> Result<bool> {
    let tests = kit.root.join("tests");
    let known = folders_with(&tests, "run")?;
    if let Some(unknown) = options.groups.iter().find(|name| !known.contains(name)) {
        bail!("there is no group `{unknown}`, only: {}", known.join(", "));
    }
    let groups = match &options.groups[..] {
        [] => &known,
        chosen => chosen,
    };
    writeln!(out, "TAP version 13")?;
    let mut tap = Tap::new(out);
    for arch in &options.arch {
        for group in groups {
            let scratch = hauberk_host::files::temporary_folder()?;
            let mut command = Command::new(tests.join(group).join("run"));
            command.current_dir(&scratch).env("ARCH", arch.name);
            command.env("HAUBERK", program);
            command.env("CLANG", hauberk_versions::CLANG);
            command.env("LOAD_SECONDS", options.load_seconds.to_string());
            tap.run(&format!("{} {group}", arch.name), &mut command, log)?;
        }
    }
    tap.finish()
}

struct Tap<'a> {
    out: &'a mut dyn Write,
    count: usize,
    failed: usize,
    skipped: usize,
}

impl<'a> Tap<'a> {
    fn new(out: &'a mut dyn Write) -> Self {
        Self {
            out,
            count: 0,
            failed: 0,
            skipped: 0,
        }
    }

    fn run(&mut self, group: &str, command: &mut Command, log: &mut dyn Write) -> Result<()> {
        let before = self.count;
        let mut pending = Vec::new();
        let finished = process::run_watching(command, Bounds::time(TIME_LIMIT), |new, errors| {
            log.write_all(errors)?;
            pending.extend(new);
            while let Some(end) = pending.iter().position(|&byte| byte == b'\n') {
                self.line(group, &String::from_utf8_lossy(&pending[..end]))?;
                pending.drain(..=end);
            }
            Ok(())
        })?;
        if !pending.is_empty() {
            self.line(group, &String::from_utf8_lossy(&pending))?;
        }
        if !finished.succeeded() {
            self.line(group, &format!("not ok - the group {}", finished.ending))?;
        } else if self.count == before {
            self.line(group, "not ok - the group checked nothing")?;
        }
        Ok(())
    }

    fn line(&mut self, group: &str, line: &str) -> Result<()> {
        let Some((verdict @ ("ok" | "not ok"), what)) = line.split_once(" - ") else {
            return Ok(writeln!(self.out, "# {line}")?);
        };
        self.count += 1;
        self.failed += usize::from(verdict != "ok");
        self.skipped += usize::from(verdict == "ok" && what.contains("# SKIP"));
        Ok(writeln!(
            self.out,
            "{verdict} {} - {group}: {what}",
            self.count
        )?)
    }

    fn finish(self) -> Result<bool> {
        let (count, failed, skipped) = (self.count, self.failed, self.skipped);
        let passed = count - failed - skipped;
        writeln!(self.out, "1..{count}")?;
        writeln!(
            self.out,
            "# {passed} passed, {failed} failed, {skipped} skipped"
        )?;
        Ok(failed == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::{Tap, process};

    fn report(script: &str) -> (bool, String) {
        let mut out = Vec::new();
        let mut tap = Tap::new(&mut out);
        tap.run("g", &mut process::shell(script), &mut Vec::new())
            .unwrap();
        (tap.finish().unwrap(), String::from_utf8(out).unwrap())
    }

    #[test]
    fn results_are_numbered_and_the_rest_is_comment() {
        let (passed, text) = report("echo 'ok - a'; echo 5; printf 'not ok - b'");
        assert!(!passed);
        assert!(text.starts_with("ok 1 - g: a\n# 5\nnot ok 2 - g: b\n1..2\n"));
    }

    #[test]
    fn a_group_fails_if_it_breaks_off_or_checks_nothing() {
        assert!(report("echo 'ok - a'").0);
        assert!(!report("echo 'ok - a'; exit 3").0);
        assert!(!report("true").0);
    }
}
