//! Runs the plugin's checks on each file, and merges what they find.

use crate::database::{Unit, resolve};
use crate::loops::{Feed, Loops, Opening};
use crate::rules::{RULES, Rule};
use anyhow::{Context, Result, bail, ensure};
use hauberk_driver::LINT_FLAG;
use hauberk_driver::toolchain::{Clang, Install};
use hauberk_elf::escape;
use hauberk_host::files::shown;
use hauberk_host::{ending, workers};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;
use std::{env, fs};

/// A line of the plugin's output.
#[derive(Deserialize)]
#[serde(untagged)]
enum Printed {
    Finding(Line),
    Opening(Opening),
}

#[derive(Deserialize)]
struct Line {
    id: String,
    file: PathBuf,
    line: u32,
    column: u32,
    /// The source between the start of the line and the column.
    before: Option<String>,
    message: String,
    feed: Option<Feed>,
}

/// Its texts are safe to print.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// Relative to the working directory, if it is inside.
    pub file: PathBuf,
    pub line: u32,
    /// In bytes from 1, as compilers count.
    pub column: u32,
    pub(crate) utf16_column: usize,
    pub rule: &'static Rule,
    pub message: String,
    pub remedy: String,
}

impl Finding {
    pub fn file_name(&self) -> String {
        shown(&self.file)
    }
}

/// A file that could not be analysed. Its texts are safe to print.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub file: String,
    pub cause: String,
}

#[derive(Default)]
pub struct Analysis {
    /// Faults first, and then in the order of their places.
    pub findings: Vec<Finding>,
    pub failures: Vec<Failure>,
}

pub fn analyse(units: &[Unit]) -> Result<Analysis> {
    // What would fail for every file is said once.
    Install::find()?.plugin()?;
    Clang::find()?;
    let compiler = env::current_exe()?.with_file_name("hauberk-cc");
    let here = resolve(Path::new("."));

    ending::own_children();
    let loops = Mutex::new(Loops::default());
    let results = workers::map(units, |unit| {
        Ok(analyse_unit(&compiler, unit, &here, &loops))
    })?;
    let mut analysis = Analysis::default();
    for (unit, result) in units.iter().zip(results) {
        match result {
            Ok(findings) => analysis.findings.extend(findings),
            Err(error) => analysis.failures.push(Failure {
                file: shown(relative(&unit.file, &here)),
                cause: format!("{error:#}"),
            }),
        }
    }
    (analysis.findings).extend(loops.into_inner().unwrap().findings());
    analysis.failures.sort();
    analysis.findings.sort();
    // A header is seen by many files, and a template has many instances.
    let place = |found: &mut Finding| (found.file.clone(), found.line, found.column, found.rule);
    analysis.findings.dedup_by_key(place);
    (analysis.findings).sort_by_key(|found| !found.rule.matters.is_fault());
    Ok(analysis)
}

fn analyse_unit(
    compiler: &Path,
    unit: &Unit,
    here: &Path,
    loops: &Mutex<Loops>,
) -> Result<Vec<Finding>> {
    let mut output = run(compiler, unit, &[])?;
    // The database may have been made for gcc.
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    let unknown = Vec::from_iter(errors.lines().filter_map(unknown_flag));
    if !unknown.is_empty() {
        output = run(compiler, unit, &unknown)?;
    }
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        let first = errors.lines().find(|line| line.contains("error: "));
        let cause = first.map_or(output.status.to_string(), |line| escape(line.as_bytes()));
        // The driver's own errors have their remedy.
        ensure!(!cause.starts_with("hauberk-cc: "), "{cause}");
        bail!("{cause}; the file must compile with clang, so build its generated headers first");
    }
    let mut findings = Vec::new();
    for printed in serde_json::Deserializer::from_slice(&output.stdout).into_iter() {
        match printed.context("the compiler printed something else")? {
            Printed::Opening(opening) => loops.lock().unwrap().openings.push(opening),
            Printed::Finding(mut line) => match (line.feed.take(), finding(line, unit, here)?) {
                (Some(feed), place) => loops.lock().unwrap().feeds.push((place, feed)),
                (None, whole) => findings.push(whole),
            },
        }
    }
    Ok(findings)
}

fn run(compiler: &Path, unit: &Unit, left_out: &[&str]) -> Result<Output> {
    let mut command = Command::new(compiler);
    command.arg(LINT_FLAG);
    command.args(unit.is_cxx.then_some("--driver-mode=g++"));
    command.args((unit.arguments.iter()).filter(|word| !left_out.contains(&word.as_str())));
    command.current_dir(&unit.directory).stdin(Stdio::null());
    command.output().with_context(|| {
        let (compiler, folder) = (shown(compiler), shown(&unit.directory));
        format!("cannot run '{compiler}' in '{folder}'; if the build has moved, configure it again")
    })
}

fn unknown_flag(error: &str) -> Option<&str> {
    let (_, rest) = error.split_once("error: unknown argument")?;
    rest.split('\'').nth(1)
}

fn finding(line: Line, unit: &Unit, here: &Path) -> Result<Finding> {
    let rule = (RULES.iter().find(|rule| rule.id == line.id))
        .context("the plugin is of another version; install Hauberk again")?;
    let file = resolve(&unit.directory.join(line.file));
    let before = (line.before).unwrap_or_else(|| text_before(&file, line.line, line.column));
    Ok(Finding {
        file: relative(&file, here).into(),
        line: line.line,
        column: line.column,
        utf16_column: before.encode_utf16().count() + 1,
        rule,
        message: escape(line.message.as_bytes()),
        remedy: rule.remedy.into(),
    })
}

/// For findings in IR, where the source is out of the plugin's reach.
fn text_before(file: &Path, line: u32, column: u32) -> String {
    let source = file.is_file().then(|| fs::read(file).ok()).flatten();
    let source = source.unwrap_or_default();
    let text = (source.split(|byte| *byte == b'\n')).nth(line.saturating_sub(1) as usize);
    let length = column.saturating_sub(1) as usize;
    let before = text.and_then(|text| text.get(..length));
    before.map_or_else(
        || " ".repeat(length),
        |text| String::from_utf8_lossy(text).into(),
    )
}

fn relative<'a>(path: &'a Path, here: &Path) -> &'a Path {
    path.strip_prefix(here).unwrap_or(path)
}
