//! `hauberk bench`: the cost of commands or builds against the first of them.

mod progress;

use crate::Outcome;
use crate::progress::Progress;
use anyhow::{Context, Result, anyhow, bail, ensure};
use hauberk_bench::output::{self, Format};
use hauberk_bench::report::Report;
use hauberk_bench::{Layout, Measured, Metric, Options, compare_builds, compare_commands};
use hauberk_host::process::Supervisor;
use hauberk_recipe::compiler::{Variant, split_flags};
use hauberk_recipe::{Recipe, printable, printable_lines};
use std::io::Write;
use std::path::{Path, PathBuf};

const DEFAULT_VARIANTS: [&str; 5] = [
    "plain",
    "default",
    "returns",
    "stack-protector-all",
    "safe-stack",
];

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// Two or more shell commands, each compared with the first
    #[arg(value_name = "CMD", required_unless_present = "recipe")]
    #[arg(conflicts_with_all = ["recipe", "compare", "variant", "flags", "workload", "link_orders", "seed"])]
    commands: Vec<String>,
    /// Build the program of this recipe in several variants, and compare those
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
    /// Presets, protections (join them with +), plain, stack-protector-all, safe-stack, auto-init,
    /// clang-cfi, or peers for the last three at once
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
    #[command(flatten)]
    options: Options,
    /// How to print the result
    #[arg(long, default_value = "text", value_enum)]
    format: Format,
    /// Also write the result to a file that ends in .txt, .json, .csv, .md or .html; may be repeated
    #[arg(long, value_name = "FILE", value_parser = parse_destination)]
    save: Vec<(PathBuf, Format)>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let as_text = |error| anyhow!(printable_lines(&format!("{error:#}")));
    let Measured { report, error } = measure(args).map_err(as_text)?;
    let written = write(args, &report);
    // The other formats show them as sentences.
    if matches!(args.format, Format::Json | Format::Csv) {
        for warning in &report.warnings {
            eprintln!("hauberk: {}", printable(warning));
        }
    }
    if let Some(error) = error {
        return Err(as_text(error));
    }
    written?;
    let missed = report.gate.filter(|gate| !gate.passed);
    if let Some(gate) = &missed {
        eprintln!("hauberk: {}", printable(&gate.describe()));
    }
    Ok(Outcome::of(missed.is_none()))
}

/// One destination that fails does not keep the result from the others.
fn write(args: &Args, report: &Report) -> Result<()> {
    let mut written = Ok(());
    for (path, format) in &args.save {
        let saved = std::fs::write(path, output::render(report, *format)?);
        written = written.and(saved.with_context(|| format!("cannot write {path:?}")));
    }
    let shown = output::render(report, args.format)?;
    written.and(write!(std::io::stdout(), "{shown}").context("cannot write the result"))
}

fn measure(args: &Args) -> Result<Measured> {
    let options = &args.options;
    ensure!(
        options.link_orders.is_none() || options.layout == Layout::Varied,
        "--link-orders needs --layout varied"
    );
    ensure!(
        !(options.together && options.metric == Some(Metric::Wall)),
        "--together cannot compare wall time, since each run waits for the others"
    );
    let progress = Progress::new();
    let _supervisor = Supervisor::start()?;
    let Some(recipe) = &args.recipe else {
        return compare_commands(&args.commands, options, &progress);
    };

    let mut recipe = Recipe::read(recipe)?;
    let saved = args.save.iter().map(|(path, _)| path.as_path());
    let results = saved.chain(["/dev/stdout", "/dev/stderr"].map(Path::new));
    recipe.results = results.filter_map(|it| it.canonicalize().ok()).collect();
    let program = std::env::current_exe()?;
    let prefix = program.ancestors().nth(2).unwrap_or(Path::new("/"));
    let (variants, selected) = (&variants(args)?, &args.workload);
    compare_builds(&recipe, prefix, variants, selected, options, &progress)
}

/// Those of `--compare` in its order, then the other `--variant`s.
fn variants(args: &Args) -> Result<Vec<Variant>> {
    let mut names: Vec<_> = args.compare.iter().map(|name| name.trim()).collect();
    ensure!(!names.contains(&""), "--compare has an empty name");
    if names.is_empty() && args.variant.is_empty() {
        names.extend(DEFAULT_VARIANTS);
    } else if names.is_empty() {
        names.push("plain");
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

/// Checks before the measurement what it can, so that none is lost to a slip.
fn parse_destination(text: &str) -> Result<(PathBuf, Format)> {
    let path = std::path::absolute(text)?;
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let format = match ending.to_str() {
        Some("txt") => Format::Text,
        Some("json") => Format::Json,
        Some("csv") => Format::Csv,
        Some("md") => Format::Markdown,
        Some("html") => Format::Html,
        _ => bail!("its ending must be .txt, .json, .csv, .md or .html"),
    };
    ensure!(
        path.parent().is_some_and(Path::is_dir),
        "its folder does not exist"
    );
    Ok((path, format))
}
