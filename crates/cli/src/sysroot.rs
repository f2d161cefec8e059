//! `hauberk sysroot`: build musl and the C++ libraries, hardened.

use crate::Outcome;
use crate::progress::Progress;
use anyhow::{Context, Result};
use hauberk_host::files::shown;
use hauberk_host::process::Supervisor;
use hauberk_sysroot::{Observer, Options};
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder, or a sysroot to bring up to date
    #[arg(
        short,
        long,
        value_name = "DIR",
        required_unless_present = "print_sources"
    )]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// Only unpack the sources, and print their folders
    #[arg(long, conflicts_with = "output")]
    print_sources: bool,
    /// Print the path of each part's log too
    #[arg(long, conflicts_with = "print_sources")]
    print_logs: bool,
}

impl Observer for Progress {
    fn step(&self, step: &str) {
        self.line(step);
    }

    fn advance(&self, done: usize, total: usize) {
        self.show(
            done as f64 / total.max(1) as f64,
            format!("  {done} of {total} commands"),
        );
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let program = std::env::current_exe()?;
    let prefix = program.ancestors().nth(2);
    let prefix = prefix.context("hauberk is not in a bin folder")?;
    let _supervisor = Supervisor::start()?;
    let mut out = io::stdout();
    let Some(folder) = &args.output else {
        let sources = hauberk_sysroot::sources(&args.options, &Progress::new())?;
        for (name, tree) in sources {
            writeln!(out, "{name} {}", shown(&tree))?;
        }
        return Ok(Outcome::FINE);
    };
    let built = hauberk_sysroot::build(prefix, &args.options, folder, &Progress::new())?;
    for log in built.logs.iter().filter(|_| args.print_logs) {
        writeln!(out, "{}", shown(log))?;
    }
    let (folder, target) = (shown(folder), built.target);
    writeln!(
        out,
        "{folder} is ready. Build with: hauberk-cc --target={target} --sysroot={folder}"
    )?;
    Ok(Outcome::FINE)
}
