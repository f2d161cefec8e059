//! `hauberk run`: a program with only signed system calls allowed.

use crate::Outcome;
use anyhow::{Result, ensure};
use hauberk_host::files::shown;
use hauberk_launch::{Mode, OnViolation, Options, SignedCopy, Verifier};
use hauberk_sign::{Format, call_name, parse_calls};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Run files that were signed before with this key, and sign nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["include", "only_needed", "allow", "deny"])]
    key: Option<PathBuf>,
    /// Also sign this file, or the programs and libraries in this folder
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
    /// Sign only the program, its libraries and what is included; not the system's other files
    #[arg(long)]
    only_needed: bool,
    /// Calls to sign at sites whose number is chosen at run time: names or numbers, or `all`
    #[arg(long, value_name = "CALLS")]
    allow: Vec<String>,
    /// Calls to leave unsigned everywhere
    #[arg(long, value_name = "CALLS")]
    deny: Vec<String>,
    /// What checks the signatures
    #[arg(long, value_enum, default_value_t = Verifier::Seccomp)]
    verifier: Verifier,
    /// What an unsigned call leads to
    #[arg(long, value_enum, default_value_t = OnViolation::Kill)]
    on_violation: OnViolation,
    /// Let memory become executable
    #[arg(long)]
    allow_jit: bool,
    /// Bind the sites' whole addresses; for programs that never call exec
    #[arg(long)]
    bind_addresses: bool,
    /// How the program comes to load signed files
    #[arg(long, value_enum, default_value_t = Mode::Auto)]
    mode: Mode,
    /// Tell the mode, the signed files, and their sites with a run-time number
    #[arg(short, long)]
    verbose: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// Returns only with an error: otherwise this process becomes the command.
pub fn run(args: Args) -> Result<Outcome> {
    let format = args.verifier.format();
    ensure!(
        !(args.bind_addresses && format == Format::Full),
        "--bind-addresses is for --verifier seccomp; the others bind each site's whole offset"
    );
    let options = Options {
        command: args.command,
        key_file: args.key,
        verifier: args.verifier,
        signing: hauberk_sign::Options {
            listed: parse_calls(&args.allow.join(","))?,
            denied: parse_calls(&args.deny.join(","))?,
            format,
        },
        include: args.include,
        only_needed: args.only_needed,
        mode: args.mode,
        on_violation: args.on_violation,
        allow_jit: args.allow_jit,
        bind_addresses: args.bind_addresses,
    };
    let tell = |mode, copies: &[SignedCopy]| {
        if args.verbose {
            // The command runs even if nobody reads this.
            let _ = describe(&mut io::stderr(), mode, copies);
        }
    };
    match hauberk_launch::run(&options, tell)? {}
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
            let names = Vec::from_iter(site.calls.iter().map(|call| call_name(call.number)));
            let names = if names.is_empty() {
                "nothing".to_owned()
            } else {
                names.join(" ")
            };
            writeln!(
                out,
                "  run-time number at {:#x}, signed for {names}",
                site.address
            )?;
        }
    }
    Ok(())
}
