//! `hauberk kernel`: patch, configure, build, boot and test a hardened Linux kernel.

use crate::Outcome;
use anyhow::{Context, Result, bail};
use hauberk_host::process::Supervisor;
use hauberk_kernel::source::Source;
use hauberk_kernel::{Arch, Kit, boot, build, config, patch, suite};
use hauberk_recipe::cache::Cache;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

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
    Test(TestArgs),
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
    /// Add to the kernel's command line
    #[arg(long, value_name = "PARAMETERS")]
    append: Vec<String>,
    /// Copy a file or folder into the guest, with the libraries that it needs
    #[arg(long, value_name = "PATH[:GUEST_PATH]")]
    file: Vec<String>,
    /// The number of processors
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=4))]
    cpus: u32,
    /// QEMU's name for the processor, such as `max,rdrand=off`
    #[arg(long, value_name = "MODEL")]
    cpu_model: Option<String>,
    /// The guest's memory, which also holds its files
    #[arg(long, value_name = "MIB", default_value_t = 256)]
    #[arg(value_parser = clap::value_parser!(u32).range(64..))]
    memory: u32,
    /// Use one processor, and make each instruction one nanosecond of the guest's clocks
    #[arg(long, conflicts_with = "cpus")]
    count_instructions: bool,
    /// Stop the guest after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Write the kernel's messages to this file
    #[arg(long, value_name = "FILE")]
    console: Option<PathBuf>,
    /// A command of busybox, or the path of a program, which is copied into the guest
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct TestArgs {
    /// The groups to run; all by default
    groups: Vec<String>,
    /// The architectures to test
    #[arg(long, default_value = "x86_64,arm64", value_delimiter = ',')]
    #[arg(value_parser = Arch::named)]
    arch: Vec<&'static Arch>,
    /// The length of the load test, for each architecture
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    load_seconds: u32,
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
        Command::Test(args) => test(&kit, &program, &args),
    }
}

fn progress(step: &str) {
    eprintln!("{step}");
}

fn print_path(path: &Path) -> Result<Outcome> {
    writeln!(io::stdout(), "{}", path.display())?;
    Ok(Outcome::Fine)
}

fn patch(kit: &Kit, tree: &Path, dry_run: bool) -> Result<Outcome> {
    let report = patch::apply(kit, tree, dry_run)?;
    let (count, release) = (report.patches.len(), report.release);
    let mut out = io::stdout().lock();
    if report.already_applied {
        writeln!(out, "This Linux {release} already has all {count} patches.")?;
        return Ok(Outcome::Fine);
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
    Ok(Outcome::Fine)
}

fn config(kit: &Kit, arch: &Arch, without: &[String], check: Option<&Path>) -> Result<Outcome> {
    let mut out = io::stdout().lock();
    let Some(file) = check else {
        write!(out, "{}", config::fragment(kit, arch, without)?)?;
        return Ok(Outcome::Fine);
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
    let places = |file: &String| {
        let (host, guest) = file.rsplit_once(':').unwrap_or((file, file));
        (host.into(), guest.into())
    };
    let options = boot::Options {
        arch: args.choice.target.arch,
        command: args.command,
        files: args.file.iter().map(places).collect(),
        parameters: args.append,
        cpus: if args.count_instructions {
            1
        } else {
            args.cpus
        },
        cpu_model: args.cpu_model,
        mebibytes: args.memory,
        count_instructions: args.count_instructions,
        time_limit: Duration::from_secs(args.timeout.into()),
        console: args.console,
    };
    let guest = boot::Guest::prepare(&Cache::open()?, kit, options, &progress)?;
    let run = |image: &Path| guest.run(image, &mut io::stdout(), &mut io::stderr());
    Ok(Outcome::Status(match args.image {
        Some(image) => run(&image)?,
        None => run(&build(kit, &args.choice)?.image())?,
    }))
}

fn test(kit: &Kit, program: &Path, args: &TestArgs) -> Result<Outcome> {
    let options = suite::Options {
        program,
        architectures: &args.arch,
        groups: &args.groups,
        load_seconds: args.load_seconds,
    };
    suite::run(kit, &options, &mut io::stdout(), &mut io::stderr()).map(Outcome::of)
}
