//! `hauberk kernel`: patch, configure, build, boot and test a hardened Linux kernel.

use crate::Outcome;
use anyhow::{Context, Result, bail};
use hauberk_host::process::Supervisor;
use hauberk_kernel::source::Source;
use hauberk_kernel::{Arch, Kit, boot, build, config, patch, suite};
use hauberk_recipe::cache::Cache;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Apply the patch series to a Linux source tree, wholly or not at all
    Patch {
        /// The top folder of the tree
        dir: PathBuf,
        /// Only check that the series applies
        #[arg(long)]
        dry_run: bool,
    },
    /// Print the configuration fragment that turns the protections on
    Config {
        #[command(flatten)]
        target: Target,
        /// Leave these protections out; `zero` needs clang and LTO
        #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = config::PROTECTIONS)]
        without: Vec<String>,
        /// Instead, list the settings that this configuration lacks
        #[arg(long, value_name = "FILE")]
        check: Option<PathBuf>,
    },
    /// Fetch Debian's unpatched source into the cache, and print its path
    Source,
    /// Build a small kernel for QEMU, and print the path of its image
    Build(Choice),
    /// Run a command in a guest, and give its output and exit status
    Boot(BootArgs),
    /// Run the guest tests, and print TAP
    Test(suite::Options),
}

#[derive(clap::Args)]
pub struct Target {
    /// x86_64 or arm64
    #[arg(long, default_value = "x86_64", value_parser = Arch::named)]
    arch: &'static Arch,
}

#[derive(clap::Args)]
pub struct Choice {
    #[command(flatten)]
    target: Target,
    /// Which kernel; `stock` has no protection of ours
    #[arg(long, default_value = "hardened")]
    variant: String,
}

#[derive(clap::Args)]
pub struct BootArgs {
    #[command(flatten)]
    choice: Choice,
    /// Boot this kernel instead of building one
    #[arg(long, value_name = "FILE", conflicts_with = "variant")]
    image: Option<PathBuf>,
    #[command(flatten)]
    options: boot::Options,
}

pub fn run(command: Command) -> Result<Outcome> {
    let program = std::env::current_exe()?;
    let prefix = program.ancestors().nth(2);
    let kit = Kit::open(prefix.context("hauberk is not in a bin folder")?)?;
    let _supervisor = Supervisor::start()?;
    match command {
        Command::Patch { dir, dry_run } => patch(&kit, &dir, dry_run),
        Command::Config {
            target,
            without,
            check,
        } => config(&kit, target.arch, &without, check.as_deref()),
        Command::Source => print_path(&Source::fetch(&Cache::open()?, &progress)?.tree()),
        Command::Build(choice) => print_path(&build(&kit, &choice)?.image()),
        Command::Boot(args) => boot(&kit, args),
        Command::Test(options) => {
            let (out, log) = (&mut io::stdout(), &mut io::stderr());
            suite::run(&kit, &program, &options, out, log).map(Outcome::of)
        }
    }
}

fn progress(step: &str) {
    eprintln!("{step}");
}

fn print_path(path: &Path) -> Result<Outcome> {
    writeln!(io::stdout(), "{}", path.display())?;
    Ok(Outcome::FINE)
}

fn patch(kit: &Kit, tree: &Path, dry_run: bool) -> Result<Outcome> {
    let report = patch::apply(kit, tree, dry_run)?;
    let (count, release) = (report.patches.len(), report.release);
    let mut out = io::stdout().lock();
    if report.already_applied {
        writeln!(out, "This Linux {release} already has all {count} patches.")?;
        return Ok(Outcome::FINE);
    }
    for name in &report.patches {
        writeln!(out, "{name}")?;
    }
    match dry_run {
        true => writeln!(out, "All {count} patches apply to Linux {release}.")?,
        false => writeln!(
            out,
            "Applied {count} patches to Linux {release}. `hauberk kernel config` turns them on."
        )?,
    }
    Ok(Outcome::FINE)
}

fn config(kit: &Kit, arch: &Arch, without: &[String], check: Option<&Path>) -> Result<Outcome> {
    let mut out = io::stdout().lock();
    let Some(file) = check else {
        write!(out, "{}", config::fragment(kit, arch, without)?)?;
        return Ok(Outcome::FINE);
    };
    let actual = std::fs::read_to_string(file);
    let actual = actual.with_context(|| format!("cannot read {}", file.display()))?;
    let arch = config::architecture(&actual).unwrap_or(arch);
    let unmet = config::unmet(&config::fragment(kit, arch, without)?, &actual);
    for setting in &unmet {
        writeln!(out, "{} lacks {setting}", file.display())?;
    }
    Ok(Outcome::of(unmet.is_empty()))
}

fn build(kit: &Kit, choice: &Choice) -> Result<build::Kernel> {
    let variant = kit.variant(&choice.variant, choice.target.arch)?;
    build::build(&Cache::open()?, kit, &variant, &progress)
}

fn boot(kit: &Kit, args: BootArgs) -> Result<Outcome> {
    if let Some(image) = args.image.as_ref().filter(|image| !image.is_file()) {
        bail!("{} is no file; name a bzImage or Image", image.display());
    }
    let arch = args.choice.target.arch;
    let guest = boot::Guest::prepare(&Cache::open()?, kit, arch, args.options, &progress)?;
    let run = |image: &Path| guest.run(image, &mut io::stdout(), &mut io::stderr());
    Ok(Outcome(match args.image {
        Some(image) => run(&image)?,
        None => run(&build(kit, &args.choice)?.image())?,
    }))
}
