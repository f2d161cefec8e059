//! `hauberk run`: a program with only signed system calls allowed.

use crate::Outcome;
use anyhow::Result;
use hauberk_host::files::shown;
use hauberk_launch::{Mode, Options, SignedCopy};
use hauberk_sign::call_name;
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// Tell the mode, the signed files, and their sites with a run-time number
    #[arg(short, long)]
    verbose: bool,
}

/// Returns only with an error: otherwise this process becomes the command.
pub fn run(args: Args) -> Result<Outcome> {
    let tell = |mode, copies: &[SignedCopy]| {
        if args.verbose {
            // The command runs even if nobody reads this.
            let _ = describe(&mut io::stderr(), mode, copies);
        }
    };
    match hauberk_launch::run(&args.options, tell)? {}
}

fn describe(out: &mut impl Write, mode: Mode, copies: &[SignedCopy]) -> io::Result<()> {
    writeln!(out, "mode: {}", format!("{mode:?}").to_lowercase())?;
    for copy in copies {
        writeln!(
            out,
            "signed: {}, sites: {}",
            shown(&copy.path),
            copy.sites.len()
        )?;
        for site in copy.sites.iter().filter(|site| site.is_open) {
            let mut names = Vec::from_iter(site.calls.iter().map(|call| call_name(call.number)));
            names.extend(names.is_empty().then(|| "nothing".into()));
            let names = names.join(" ");
            writeln!(
                out,
                "  run-time number at {:#x}, signed for {names}",
                site.address
            )?;
        }
    }
    Ok(())
}
