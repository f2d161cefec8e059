//! `hauberk doctor`: what this machine can enforce, and how to mend what is missing.

use crate::Outcome;
use crate::sign::Report as Format;
use hauberk_doctor::{Report, Status};
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Args {
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let report = hauberk_doctor::examine()?;
    let mut out = io::stdout().lock();
    match args.format {
        Format::Text => write_text(&mut out, &report)?,
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?,
    }
    Ok(Outcome::of(report.usable))
}

fn write_text(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for check in &report.checks {
        let status = match check.status {
            Status::Ok => "ok",
            Status::Warning => "warning",
            Status::Error => "error",
        };
        writeln!(out, "{status:8} {:16} {}", check.name, check.finding)?;
        if let Some(remedy) = &check.remedy {
            writeln!(out, "{:8} {:16} {remedy}", "", "  remedy:")?;
        }
    }
    let verdict = if report.usable {
        "Hardened programs can be built and run here."
    } else {
        "Hardened programs cannot be both built and run here until the errors are mended."
    };
    writeln!(out, "\n{verdict}")
}
