//! The `hauberk` command: parses arguments, calls a library crate and prints its result.

mod audit;
mod bench;
mod diversify;
mod doctor;
mod kernel;
mod lint;
mod manuals;
mod progress;
mod run;
mod sign;
mod stale;
mod sysroot;

use clap::Parser;
use hauberk_elf::rewritable::check_host;
use hauberk_host::{ending, memory};
use std::io;
use std::process::ExitCode;

/// Shows what Hauberk's protections cover, and what they cost.
#[derive(Parser)]
#[command(name = "hauberk", version)]
enum Command {
    /// Show what this machine can enforce, and how to mend what is missing
    Doctor(doctor::Args),
    /// Run a program with only signed system calls allowed
    Run(run::Args),
    /// Find what `run` has started and an upgrade has since taken a signed file from
    Stale(stale::Args),
    /// Check from the machine code which functions are protected
    Audit(audit::Args),
    /// Find source that loses the types of code pointers, or draft an ignore list
    Lint(lint::Args),
    /// Make a key for signing programs
    Keygen(sign::KeygenArgs),
    /// Sign the system calls of a finished program or library
    Sign(sign::SignArgs),
    /// Check that files are signed with a key
    Verify(sign::VerifyArgs),
    /// Hide the code fingerprints of a finished program or library
    Diversify(diversify::Args),
    /// Measure the cost of one command or build against another
    Bench(bench::Args),
    /// Build hardened C and C++ libraries, for programs that are hardened throughout
    Sysroot(sysroot::Args),
    /// Patch, configure, build, boot and test a hardened Linux kernel
    #[command(subcommand)]
    Kernel(kernel::Command),
    /// Write the man pages and shell completions of this command
    Manuals(manuals::Args),
}

/// How a command that did its job came out: its exit status.
pub struct Outcome(u8);

impl Outcome {
    const FINE: Self = Self(0);

    /// Whether what the user required holds.
    fn of(is_met: bool) -> Self {
        Self(u8::from(!is_met))
    }
}

fn main() -> ExitCode {
    ending::guard();
    let outcome = match Command::parse() {
        Command::Doctor(args) => doctor::run(&args),
        Command::Run(args) => check_host("run").and_then(|()| run::run(args)),
        Command::Stale(args) => stale::run(&args),
        Command::Audit(args) => audit::run(args),
        Command::Lint(args) => lint::run(&args).map_err(memory::suspect),
        Command::Keygen(args) => sign::keygen(&args),
        Command::Sign(args) => check_host("sign").and_then(|()| sign::sign(&args)),
        Command::Verify(args) => check_host("verify").and_then(|()| sign::verify(&args)),
        Command::Diversify(args) => check_host("diversify").and_then(|()| diversify::run(&args)),
        Command::Bench(args) => bench::run(&args).map_err(memory::suspect),
        Command::Sysroot(args) => sysroot::run(&args).map_err(memory::suspect),
        Command::Kernel(command) => kernel::run(command).map_err(memory::suspect),
        Command::Manuals(args) => manuals::run(&args),
    };
    match outcome {
        Ok(Outcome(status)) => ExitCode::from(status),
        Err(error) => {
            // A reader such as `head` has all that it wants.
            let cause = error.downcast_ref::<io::Error>().map(io::Error::kind);
            if cause != Some(io::ErrorKind::BrokenPipe) {
                eprintln!("hauberk: {error:#}");
            }
            ExitCode::from(ending::FAILED)
        }
    }
}
