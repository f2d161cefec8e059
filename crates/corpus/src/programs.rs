//! Builds a recipe's program, runs its tests and audits its binaries.

use crate::audit::{Auditor, Excuses};
use crate::{Outcome, Session};
use anyhow::{Context, Result, bail, ensure};
use hauberk_recipe::build::{Build, Program};
use hauberk_recipe::cache::Key;
use hauberk_recipe::compiler::Compiler;
use hauberk_recipe::cross::Target;
use hauberk_recipe::job::Run;
use hauberk_recipe::{Recipe, Test};
use regex_lite::Regex;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// How many names of failed cases, or alarms, a message holds.
const NAMES_SHOWN: usize = 20;
/// How the runtime starts each message. Other output may precede it on its line.
const ALARM: &str = "hauberk: ";

/// Runs the tests for which `pattern` matches `RECIPE/TEST`.
pub fn test<'a>(session: &'a Session, recipe: &'a Recipe, pattern: &Regex) -> Result<()> {
    let is_wanted = |test: &str| pattern.is_match(&format!("{}/{test}", recipe.name));
    let on_sysroot = session.subject.sysroot.is_some();
    let tests = recipe.tests().filter(|it| on_sysroot || !it.sysroot_only);
    let tests = Vec::from_iter(tests.filter(|test| is_wanted(&test.name)));
    if tests.is_empty() && !is_wanted("audit") {
        return Ok(());
    }
    let is_native = session.subject.cross.is_none() && !on_sysroot;
    let can_run = |test: &&Test| is_native || !test.native_only;
    let (tests, left_out): (Vec<_>, Vec<_>) = tests.into_iter().partition(can_run);
    for Test { name, .. } in left_out {
        (session.progress)(&format!(
            "leaving out {}/{name}, which needs a native build",
            recipe.name
        ));
    }
    let record = |check: &str, result: Result<String>| {
        let outcome = result.map_or_else(Outcome::Failed, Outcome::Passed);
        session.record(&format!("{}/{check}", recipe.name), outcome)
    };
    let build = |program: &Program<'a>| program.build(&session.subject, &[], session.progress);
    let built = Program::fetch(recipe, &session.cache, session.progress)
        .and_then(|program| Ok((build(&program)?, program)));
    let (build, program) = match built {
        Ok(built) => built,
        Err(error) => return record("build", Err(error)),
    };

    let tester = Tester {
        session,
        recipe,
        program,
        build,
    };
    for test in &tests {
        record(&test.name, tester.check(test))?;
    }
    if let Some(auditor) = &session.auditor {
        record("audit", tester.audit(auditor, &tests))?;
    }
    Ok(())
}

struct Tester<'a> {
    session: &'a Session<'a>,
    recipe: &'a Recipe,
    program: Program<'a>,
    build: Build<'a>,
}

impl Tester<'_> {
    /// Gives a remark on the pass.
    fn check(&self, test: &Test) -> Result<String> {
        if self.session.auditor.is_none() {
            let output = self.reference(test)?;
            return compare(test, &output, &output);
        }
        let output = self.run(test, &self.build, &self.session.subject)?;
        if !test.same_output && failed_cases(test, &output).is_empty() {
            return compare(test, &output, &output);
        }
        compare(test, &output, &self.reference(test)?)
    }

    fn audit(&self, auditor: &Auditor, tests: &[&Test]) -> Result<String> {
        let own = self.build.locate(&self.recipe.build.binaries)?;
        let mut binaries = own.clone();
        for test in tests {
            binaries.extend(self.build.locate(&test.binaries)?);
        }
        ensure!(!binaries.is_empty(), "the recipe names no binaries");
        let excuses = Excuses {
            assembly: self.recipe.build.has_assembly,
            ignorelist: self.recipe.build.ignorelist.is_some(),
        };
        auditor.check(&binaries, excuses)?;
        let share = auditor.weaker_share(if own.is_empty() { &binaries } else { &own })?;
        if auditor.recover {
            return Ok(format!("not judged in recover mode; {share}"));
        }
        Ok(format!("{} audited; {share}", binaries.len()))
    }

    /// The test's output with plain clang.
    fn reference(&self, test: &Test) -> Result<Vec<u8>> {
        let Session { cache, plain, .. } = self.session;
        let build = self.program.build(plain, &[], self.session.progress)?;
        let run = || self.run(test, &build, plain).context("with plain clang");

        let scripts = [
            test.run.as_str(),
            test.server.as_deref().unwrap_or_default(),
        ];
        // Such a test reads files that no key covers.
        if scripts.iter().any(|script| script.contains("RECIPE_DIR")) {
            return run();
        }
        let slot = Key::default().with(&self.recipe.name).with(&test.name);
        let slot = slot.with_all(&plain.flags).hex();
        let key = Key::default().with(build.entry.path.to_string_lossy().as_bytes());
        let entry = cache.entry("results", &slot, &key.with_all(scripts), |folder| {
            Ok(fs::write(folder.join("output"), run()?)?)
        })?;
        Ok(fs::read(entry.path.join("output"))?)
    }

    /// Gives the standard output of a test that ran to its end.
    fn run(&self, test: &Test, build: &Build, compiler: &Compiler) -> Result<Vec<u8>> {
        let (recipe, variant) = (&self.recipe.name, &compiler.name);
        (self.session.progress)(&format!("testing {recipe}/{} ({variant})", test.name));
        let _writing = build.entry.lock_for_writing()?;
        let time = Target::stretch(compiler.cross, self.recipe.limits.test_time);
        let Run { finished, server } = build
            .job(&test.run, test.server.as_deref(), time, &[])?
            .run()?;
        let text = finished.text() + &server.map(|server| server.text()).unwrap_or_default();
        let log = build.entry.path.join("test.log");
        fs::write(&log, &text)?;
        require_no_alarm(&text, &log)?;

        let explained = finished.exited() && !failed_cases(test, &finished.stdout).is_empty();
        let problem = if !finished.succeeded() && !explained {
            finished.ending.to_string()
        } else if test.finished.is_some() && last_line(test, &finished.stdout).is_none() {
            "did not run to its end".to_owned()
        } else if test.same_output && finished.stdout.is_empty() {
            "printed nothing to compare".to_owned()
        } else {
            return Ok(finished.stdout);
        };
        bail!(
            "it {problem}; the whole log is {}{}",
            log.display(),
            finished.log()
        )
    }
}

/// A suite may pass in spite of an alarm: in recover mode, or if the process was a spare worker.
fn require_no_alarm(text: &str, log: &Path) -> Result<()> {
    let alarms = text
        .lines()
        .filter_map(|line| Some(&line[line.find(ALARM)?..]));
    let alarms: BTreeSet<_> = alarms.collect();
    let shown: Vec<_> = alarms.into_iter().take(NAMES_SHOWN).collect();
    ensure!(
        shown.is_empty(),
        "it raised an alarm; the whole log is {}\n  | {}",
        log.display(),
        shown.join("\n  | ")
    );
    Ok(())
}

fn compare(test: &Test, output: &[u8], reference: &[u8]) -> Result<String> {
    if test.same_output && output != reference {
        bail!(
            "the output differs from the plain build's {}",
            first_difference(output, reference)
        );
    }
    let (failed, excused) = (failed_cases(test, output), failed_cases(test, reference));
    let ours = &failed - &excused;
    ensure!(
        ours.is_empty(),
        "cases that pass with plain clang fail: {}",
        list(&ours)
    );

    let usual = if test.same_output {
        "same output as plain clang"
    } else {
        "ok"
    };
    let mut remark = last_line(test, output).unwrap_or(usual.to_owned());
    if !failed.is_empty() {
        remark += &format!("; plain clang fails these too: {}", list(&failed));
    }
    Ok(remark)
}

fn failed_cases(test: &Test, output: &[u8]) -> BTreeSet<String> {
    let output = String::from_utf8_lossy(output);
    let found = test.failures.iter().flat_map(|it| it.find(&output));
    BTreeSet::from_iter(found.flat_map(str::split_whitespace).map(String::from))
}

fn last_line(test: &Test, output: &[u8]) -> Option<String> {
    let output = String::from_utf8_lossy(output);
    let found = test.finished.as_ref()?.find(&output).last();
    found.map(str::to_owned)
}

fn list(names: &BTreeSet<String>) -> String {
    let shown = Vec::from_iter(names.iter().take(NAMES_SHOWN).cloned());
    match names.len() - shown.len() {
        0 => shown.join(" "),
        more => format!("{} and {more} more", shown.join(" ")),
    }
}

fn first_difference(output: &[u8], reference: &[u8]) -> String {
    const COLUMNS: usize = 200;
    let common = output.iter().zip(reference).take_while(|(a, b)| a == b);
    let line = common.filter(|(byte, _)| **byte == b'\n').count();
    let show = |text: &[u8]| {
        let found = text.split(|&byte| byte == b'\n').nth(line);
        let found = found.unwrap_or_default();
        String::from_utf8_lossy(&found[..found.len().min(COLUMNS)]).into_owned()
    };
    let (number, plain, hardened) = (line + 1, show(reference), show(output));
    format!("at line {number}\n  plain:    {plain}\n  hardened: {hardened}")
}
