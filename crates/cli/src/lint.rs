//! `hauberk lint`: prints the findings in a build's source, or a drafted ignore list.

use crate::Outcome;
use anyhow::{Context, Result, ensure};
use hauberk_elf::escape;
use hauberk_lint::{Analysis, Draft, Finding, Matters};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Sarif,
    Json,
}

#[derive(clap::Args)]
pub struct Args {
    /// The source files to look at; without any, all that the build compiles
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The folder of compile_commands.json [default: . or build]
    #[arg(short = 'p', value_name = "BUILD_DIR")]
    build: Option<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Draft an ignore list from the reports of recover-mode runs, in any log (- for standard input)
    #[arg(long, value_name = "LOG", num_args = 1.., conflicts_with_all = ["files", "build", "format"])]
    draft: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    if !args.draft.is_empty() {
        return draft(&args.draft);
    }
    let units = hauberk_lint::load(args.build.as_deref(), &args.files)?;
    let analysis = hauberk_lint::analyse(&units)?;
    let mut out = BufWriter::new(io::stdout().lock());
    match args.format {
        Format::Text => (analysis.findings.iter()).try_for_each(|found| print(&mut out, found))?,
        Format::Sarif => writeln!(out, "{:#}", hauberk_lint::sarif(&analysis))?,
        Format::Json => writeln!(out, "{:#}", to_json(&analysis))?,
    }
    out.flush()?;

    for failure in &analysis.failures {
        eprintln!("hauberk: {}: {}", failure.file, failure.cause);
    }
    let (failed, total) = (analysis.failures.len(), units.len());
    ensure!(
        failed == 0,
        "{failed} of {total} files could not be analysed"
    );
    let (findings, remarks): (Vec<_>, Vec<_>) =
        (analysis.findings.iter()).partition(|found| found.rule.matters.is_fault());
    let by_default = findings
        .iter()
        .filter(|found| found.rule.matters == Matters::Default);
    eprintln!(
        "files: {total}; findings: {}; of those, mattering by default: {}; remarks: {}",
        findings.len(),
        by_default.count(),
        remarks.len()
    );
    Ok(Outcome::of(findings.is_empty()))
}

fn print(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    let place = format!(
        "{}:{}:{}",
        finding.file_name(),
        finding.line,
        finding.column
    );
    let (id, matters) = (finding.rule.id, finding.rule.matters.phrase());
    let message = &finding.message;
    if finding.rule.matters.is_fault() {
        writeln!(out, "{place}: warning: {message}; {matters} [{id}]")?;
    } else {
        writeln!(out, "{place}: remark: {message} [{id}]")?;
    }
    // There are many of these, and nothing to do.
    if id == "unproved" {
        return Ok(());
    }
    writeln!(out, "{place}: note: {}", finding.remedy)
}

fn to_json(analysis: &Analysis) -> Value {
    let findings = analysis.findings.iter().map(|finding| {
        json!({
            "id": finding.rule.id,
            "file": finding.file_name(),
            "line": finding.line,
            "column": finding.column,
            "matters": finding.rule.matters,
            "message": finding.message,
            "remedy": finding.remedy,
        })
    });
    let errors = (analysis.failures.iter())
        .map(|failure| json!({"file": failure.file, "error": failure.cause}));
    json!({"schema": 1, "findings": Vec::from_iter(findings), "errors": Vec::from_iter(errors)})
}

fn draft(logs: &[PathBuf]) -> Result<Outcome> {
    let mut draft = Draft::default();
    for log in logs {
        let name = log.as_os_str().as_bytes();
        let read = match name {
            b"-" => draft.read(io::stdin().lock()),
            _ => File::open(log).and_then(|file| draft.read(BufReader::new(file))),
        };
        read.with_context(|| format!("cannot read the log '{}'", escape(name)))?;
    }
    write!(io::stdout().lock(), "{draft}")?;
    if draft.is_empty() {
        eprintln!(
            "hauberk: no violation found; a log is the standard error, syslog or HAUBERK_REPORT file of a program built with -fhauberk-recover"
        );
    }
    if draft.unnamed() > 0 {
        eprintln!(
            "hauberk: reports that name no entry: {}; run an unstripped build with -fhauberk-recover, or mend those sites",
            draft.unnamed()
        );
    }
    Ok(Outcome::FINE)
}
