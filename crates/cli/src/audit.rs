//! `hauberk audit`: prints each file's report, as text or JSON.

use crate::Outcome;
use anyhow::{Result, ensure};
use hauberk_audit::{
    Evidence, Function, Pointers, Report, Requirement, Status, Verdict, audit, escape,
};
use serde_json::json;
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// How many functions of one kind the text names, without `--functions`.
const MOST_NAMED: usize = 10;
const BY_RECORD: &str = " (by the compiler's record)";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Args {
    /// Linked x86-64 programs and shared objects
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit with 1 unless these protections, parts of baseline or presets are met
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    require: Vec<Requirement>,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// List every function, the verified ones too
    #[arg(long)]
    functions: bool,
}

/// A signed file is audited as what it was made from, once its stubs are shown to stand for that.
fn audit_file(path: &Path) -> Result<Report> {
    let (bytes, _) = hauberk_sign::files::read(path)?;
    let unsigned = hauberk_sign::proven_unsigned_form(&bytes)?;
    audit(unsigned.as_deref().unwrap_or(&bytes))
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut files = Vec::new();
    let mut outcome = Outcome::Fine;
    let mut bad_files = 0;
    for path in &args.paths {
        let name = escape(path.as_os_str().as_bytes());
        let mut report = match audit_file(path) {
            Ok(report) => report,
            Err(error) => {
                eprintln!("hauberk: {name}: {error:#}");
                files.push(json!({"path": name, "error": format!("{error:#}")}));
                bad_files += 1;
                continue;
            }
        };
        let unmet = report.unmet(&args.require);
        if !unmet.is_empty() {
            outcome = Outcome::RequirementNotMet;
        }
        if !args.functions {
            let is_news = report.returns.verdict != Verdict::No;
            (report.returns.functions)
                .retain(|function| is_news && function.status != Status::Verified);
        }
        match args.format {
            Format::Text => {
                let most = if args.functions {
                    usize::MAX
                } else {
                    MOST_NAMED
                };
                print_report(&mut out, &name, &report, most)?;
                if !unmet.is_empty() {
                    writeln!(out, "  required, but not met: {}", unmet.join(", "))?;
                }
                out.flush()?;
            }
            Format::Json => {
                let mut file = json!(report);
                file["path"] = json!(name);
                file["unmet"] = json!(unmet);
                files.push(file);
            }
        }
    }
    if args.format == Format::Json {
        writeln!(out, "{:#}", json!({"schema": 1, "files": files}))?;
        out.flush()?;
    }
    ensure!(
        bad_files == 0,
        "{bad_files} of {} files could not be audited",
        args.paths.len()
    );
    Ok(outcome)
}

fn print_report(out: &mut impl Write, name: &str, report: &Report, most: usize) -> io::Result<()> {
    let returns = &report.returns;
    writeln!(out, "{name}: {}", report.kind)?;
    writeln!(
        out,
        "  returns        {:<10}  {}",
        returns.verdict, returns.summary
    )?;
    if !returns.methods.is_empty() {
        let methods = returns
            .methods
            .iter()
            .map(|(method, count)| format!("{count} {method}"));
        writeln!(out, "    by method: {}", Vec::from_iter(methods).join(", "))?;
    }
    if returns.verdict != Verdict::No {
        writeln!(
            out,
            "    counted apart: {} bytes of start-up code and PLT, {} bytes of runtime",
            returns.toolchain_bytes, returns.runtime_bytes
        )?;
    }
    for group in returns.functions.chunk_by(|a, b| a.status == b.status) {
        let status = group[0].status;
        writeln!(
            out,
            "    {}: {} ({})",
            status.name(),
            group.len(),
            explain(status)
        )?;
        print_list(out, group, most, describe)?;
    }

    print_pointers(out, &report.pointers, most)?;
    for part in [
        &report.jitter,
        &report.zero,
        &report.cookies,
        &report.diversify,
    ] {
        if matches!(part.verdict, Verdict::Yes | Verdict::Partial) {
            let (name, verdict, summary) = (part.name, part.verdict, &part.summary);
            writeln!(out, "  {name:<13}  {verdict:<10}  {summary}{BY_RECORD}")?;
            print_list(out, &part.lacking, most, |function| {
                format!("off in {function}")
            })?;
        }
    }

    writeln!(out, "  baseline       {}", report.baseline.verdict)?;
    for part in &report.baseline.parts {
        let rests_on_record = part.evidence == Evidence::Record && part.verdict != Verdict::Unknown;
        let source = if rests_on_record { BY_RECORD } else { "" };
        writeln!(
            out,
            "    {:<11}  {:<10}  {}{source}",
            part.name, part.verdict, part.summary
        )?;
        print_list(out, &part.lacking, most, |function| {
            format!("off in {function}")
        })?;
    }
    Ok(())
}

fn print_pointers(out: &mut impl Write, pointers: &Pointers, most: usize) -> io::Result<()> {
    let (verdict, summary) = (pointers.verdict, &pointers.summary);
    write!(out, "  pointers       {verdict:<10}  {summary}")?;
    if pointers.protected == 0 {
        return writeln!(out);
    }
    writeln!(out, "{BY_RECORD}")?;
    let bound = if pointers.counts_are_exact {
        ""
    } else {
        "at least "
    };
    writeln!(
        out,
        "    checks: {bound}{}; foreign sites: {} ({:.1}%)",
        pointers.checks,
        pointers.foreign_sites,
        pointers.foreign_share * 100.0
    )?;
    if pointers.strict > 0 {
        writeln!(
            out,
            "    strict: {} of {} functions",
            pointers.strict, pointers.protected
        )?;
    }
    if pointers.recover > 0 {
        writeln!(
            out,
            "    recover: {} ({})",
            pointers.recover,
            explain(Status::Recover)
        )?;
    }
    if !pointers.exempt.is_empty() {
        writeln!(
            out,
            "    exempt, or compiled without pointers: {}",
            pointers.exempt.len()
        )?;
    }
    print_list(out, &pointers.exempt, most, ToString::to_string)
}

fn print_list<T>(
    out: &mut impl Write,
    items: &[T],
    most: usize,
    line: impl Fn(&T) -> String,
) -> io::Result<()> {
    for item in items.iter().take(most) {
        writeln!(out, "      {}", line(item))?;
    }
    if items.len() > most {
        writeln!(
            out,
            "      and {} more; --functions lists all",
            items.len() - most
        )?;
    }
    Ok(())
}

fn explain(status: Status) -> &'static str {
    match status {
        Status::Failed => "the code does not do what its record says",
        Status::Undecided => "neither proved nor found at fault",
        Status::Exempt => "not protected",
        Status::Recover => "a violation is reported, but not stopped",
        Status::Off => "compiled without returns",
        Status::NoRecord => "not compiled by Hauberk",
        Status::Verified => "every way out is protected",
    }
}

fn describe(function: &Function) -> String {
    let mut line = function.identity.to_string();
    if let Some(method) = function.method {
        line += &format!(" [{}]", method.name());
    }
    if let Some(fault) = function.finding {
        let (id, cause) = (fault.finding.id(), fault.finding.cause());
        line += &format!(": {id} at {:#x}: {cause}", fault.address);
    }
    line
}
