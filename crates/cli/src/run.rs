//! `hauberk run`: a program with only signed system calls allowed.

use crate::Outcome;
use crate::sign::PASSES_UNKNOWN;
use anyhow::Result;
use hauberk_host::files::shown;
use hauberk_launch::{Listing, Mode, Options, SignedCopy};
use hauberk_sign::call_name;
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// Tell the mode, the signed files, and their sites with a run-time number
    #[arg(short, long)]
    verbose: bool,
    /// Run nothing, but list the calls that would pass, and why
    #[arg(long, conflicts_with = "root")]
    list: bool,
}

/// Unless it only lists, this process becomes the command.
pub fn run(args: Args) -> Result<Outcome> {
    if args.list {
        write_listing(
            &mut io::stdout().lock(),
            &hauberk_launch::list(&args.options)?,
        )?;
        return Ok(Outcome::FINE);
    }
    let tell = |mode, copies: &[SignedCopy], warnings: &[String]| {
        for warning in warnings {
            let _ = writeln!(io::stderr(), "hauberk: warning: {warning}");
        }
        if args.verbose {
            // The command runs even if nobody reads this.
            let _ = describe(&mut io::stderr(), mode, copies);
        }
    };
    match hauberk_launch::run(&args.options, tell)? {}
}

fn write_listing(out: &mut impl Write, listing: &Listing) -> io::Result<()> {
    let width = listing.calls.keys().map(String::len).max().unwrap_or(0);
    for (name, reason) in &listing.calls {
        writeln!(out, "{name:width$}  {reason}")?;
    }
    let (count, all) = (listing.calls.len(), hauberk_signature::calls::all().len());
    let scope = match listing.is_first_process {
        true => " in the first process. What it executes, opens or looks up later gets its own",
        false => "",
    };
    writeln!(out, "\n{count} of {all} calls pass{scope}.")?;
    for file in &listing.passers_of_unknown {
        writeln!(out, "{} {PASSES_UNKNOWN}.", shown(file))?;
    }
    Ok(())
}

fn describe(out: &mut impl Write, mode: Mode, copies: &[SignedCopy]) -> io::Result<()> {
    let mode = match mode {
        Mode::InPlace => "in place".to_owned(),
        _ => format!("{mode:?}").to_lowercase(),
    };
    writeln!(out, "mode: {mode}")?;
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
