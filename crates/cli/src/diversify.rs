//! `hauberk diversify`: hiding the code fingerprints of a finished file.

use crate::Outcome;
use crate::sign::{Report as Format, check_not_replaced};
use anyhow::{Context, Result};
use hauberk_diversify::{Report, Seed};
use hauberk_host::files::{self, shown};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A program or shared object
    input: PathBuf,
    /// The diversified copy
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    seed: SeedArgs,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(clap::Args)]
pub struct SeedArgs {
    /// The same seed gives the same bytes [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Show the seed, on standard error
    #[arg(long)]
    print_seed: bool,
}

impl SeedArgs {
    pub fn is_given(&self) -> bool {
        self.seed.is_some() || self.print_seed
    }

    pub fn choose(&self) -> Result<Seed> {
        let seed = self.seed.map_or_else(Seed::draw, |seed| Ok(Seed(seed)))?;
        if self.print_seed {
            eprintln!("hauberk: --seed {}", seed.0);
        }
        Ok(seed)
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    check_not_replaced(&args.input, "the input", &args.output)?;
    let name = || shown(&args.input);
    let (bytes, mode) = files::read(&args.input).with_context(name)?;
    let (bytes, report) =
        hauberk_diversify::diversify(&bytes, args.seed.choose()?).with_context(name)?;
    files::write(&args.output, &bytes, mode)?;

    let (mut out, file) = (io::stdout().lock(), shown(&args.output));
    match args.format {
        Format::Text => write_report(&mut out, &file, &report)?,
        Format::Json => writeln!(
            out,
            "{:#}",
            json!({"schema": 1, "files": [to_json(&file, &report)]})
        )?,
    }
    Ok(Outcome::FINE)
}

pub fn to_json(file: &str, report: &Report) -> Value {
    let mut value = json!(report);
    value["file"] = file.into();
    value
}

pub fn write_report(out: &mut impl Write, file: &str, report: &Report) -> io::Result<()> {
    let percent = |amount| 100.0 * report.share(amount);
    let moved = percent(report.rewritten) + percent(report.moved_whole);
    writeln!(out, "{file}: {moved:.1}% of the code moved")?;
    let fates = [
        ("rewritten", report.rewritten),
        ("moved whole", report.moved_whole),
        ("left", report.left),
    ];
    for (fate, amount) in fates {
        writeln!(
            out,
            "  {fate:<12}{:>6.1}%  functions: {}",
            percent(amount),
            amount.functions
        )?;
    }
    for (reason, amount) in &report.reasons {
        writeln!(out, "    {:>6}  {}", amount.functions, reason.explain())?;
    }
    let [short, long] = [report.surviving_12, report.surviving_32].map(|share| 100.0 * share);
    writeln!(
        out,
        "  sequences that survive: {short:.1}% of 12 bytes, {long:.1}% of 32"
    )?;
    let growth = |[old, new]: [usize; 2]| 100.0 * (new as f64 / old as f64 - 1.0);
    writeln!(
        out,
        "  size: code {:+.1}%, file {:+.1}%",
        growth(report.code_size),
        growth(report.file_size)
    )
}
