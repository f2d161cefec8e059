//! `hauberk bench`: the cost of commands or builds against the first of them.

use crate::Outcome;
use anyhow::{Context, Result, anyhow, ensure};
use hauberk_bench::report::Report;
use hauberk_bench::schedule::Length;
use hauberk_bench::{Options, compare_builds, compare_commands, text};
use hauberk_recipe::compiler::{Variant, split_flags};
use hauberk_recipe::process::Supervisor;
use hauberk_recipe::{Recipe, printable, printable_lines};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

const DEFAULT_VARIANTS: [&str; 5] = [
    "plain",
    "default",
    "returns",
    "stack-protector-all",
    "safe-stack",
];

#[derive(clap::Args)]
pub struct Args {
    /// Two or more shell commands, each compared with the first
    #[arg(value_name = "CMD", required_unless_present = "recipe")]
    #[arg(conflicts_with_all = ["recipe", "compare", "variant", "flags", "workload"])]
    commands: Vec<String>,
    /// Build the program of this recipe in several variants, and compare those
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
    /// Presets, protections (join them with +), plain, stack-protector-all, safe-stack or clang-cfi
    /// [default: plain,default,returns,stack-protector-all,safe-stack]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    compare: Vec<String>,
    /// Add a variant with any flags; it uses Hauberk if one of them starts with -fhauberk
    #[arg(long, value_name = "NAME=FLAGS", value_parser = parse_variant)]
    variant: Vec<Variant>,
    /// More compiler flags for every variant
    #[arg(long, allow_hyphen_values = true)]
    flags: Option<String>,
    /// Run only these workloads of the recipe
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    workload: Vec<String>,
    /// What to compare [default: the workload's own metric, or else cpu]
    #[arg(long)]
    metric: Option<Metric>,
    /// Run this many rounds
    #[arg(long, value_name = "N", conflicts_with = "time")]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    rounds: Option<u32>,
    /// Run as many rounds as fit in this time, and at least 5
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = parse_seconds)]
    time: Duration,
    /// Give up on a run after this long [default: the recipe's limit, or 120]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Metric {
    Cpu,
    Wall,
    Memory,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let report = measure(args).map_err(|error| anyhow!(printable_lines(&format!("{error:#}"))))?;
    let shown = match args.format {
        Format::Text => text::render(&report),
        Format::Json => serde_json::to_string_pretty(&report)?,
    };
    writeln!(std::io::stdout(), "{shown}").context("cannot write the result")?;
    Ok(Outcome::Fine)
}

fn measure(args: &Args) -> Result<Report> {
    let options = Options {
        metric: args.metric.map(|metric| match metric {
            Metric::Cpu => hauberk_bench::Metric::Cpu,
            Metric::Wall => hauberk_bench::Metric::Wall,
            Metric::Memory => hauberk_bench::Metric::Memory,
        }),
        length: match args.rounds {
            Some(rounds) => Length::Rounds(rounds as usize),
            None => Length::Time(args.time),
        },
        timeout: args.timeout,
    };
    let progress = |step: &str| eprintln!("{}", printable(step));
    let _supervisor = Supervisor::start()?;
    let Some(recipe) = &args.recipe else {
        return compare_commands(&args.commands, &options, &progress);
    };

    let recipe = Recipe::read(recipe)?;
    let program = std::env::current_exe()?;
    let prefix = program.ancestors().nth(2).unwrap_or(Path::new("/"));
    compare_builds(
        &recipe,
        prefix,
        &variants(args)?,
        &args.workload,
        &options,
        &progress,
    )
}

/// Those of `--compare` in its order, then the other `--variant`s.
fn variants(args: &Args) -> Result<Vec<Variant>> {
    let mut names: Vec<_> = args.compare.iter().map(|name| name.trim()).collect();
    ensure!(!names.contains(&""), "--compare has an empty name");
    if names.is_empty() {
        names = if args.variant.is_empty() {
            DEFAULT_VARIANTS.into()
        } else {
            vec!["plain"]
        };
    }
    for (index, variant) in args.variant.iter().enumerate() {
        let name = variant.name.as_str();
        let repeated = args.variant[..index].iter().any(|other| other.name == name);
        ensure!(!repeated, "--variant defines `{name}` twice");
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let flags = split_flags(args.flags.as_deref().unwrap_or_default())?;
    let resolve = |name| {
        let defined = args.variant.iter().find(|variant| variant.name == name);
        defined
            .cloned()
            .unwrap_or_else(|| Variant::named(name))
            .with(&flags)
    };
    Ok(names.into_iter().map(resolve).collect())
}

fn parse_variant(text: &str) -> Result<Variant> {
    let parts = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty() && !name.starts_with('-'));
    let (name, flags) =
        parts.context("give a name and flags, as in lto='-fhauberk=default -flto'")?;
    Ok(Variant {
        name: name.to_owned(),
        flags: split_flags(flags)?,
    })
}

fn parse_seconds(text: &str) -> Result<Duration> {
    let time = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero())
        .context("give a number of seconds above zero")
}
