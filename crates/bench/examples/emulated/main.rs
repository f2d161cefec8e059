//! Counts the guest instructions of recipes' workloads under qemu-user, for `make bench-arm64`.
//!
//! Each count is kept as `RESULTS/RECIPE/COLUMN.json`, and the table is made of all that are there.

mod counter;
mod table;

use anyhow::{Context, Result, bail};
use clap::Parser;
use counter::{Counter, Profile};
use hauberk_host::files;
use hauberk_host::process::Supervisor;
use hauberk_recipe::Recipe;
use hauberk_recipe::build::Program;
use hauberk_recipe::cache::Cache;
use hauberk_recipe::compiler::{Compiler, Variant, split_flags};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

#[derive(Parser)]
struct Args {
    recipes: Vec<PathBuf>,
    /// Hauberk's install tree
    #[arg(long, default_value = "build")]
    prefix: PathBuf,
    /// The folder that keeps the counts
    #[arg(long)]
    results: PathBuf,
    /// The columns to count, separated by spaces; by default Hauberk's, and those that have no count
    #[arg(long, default_value = "")]
    columns: String,
}

struct Column {
    name: &'static str,
    title: &'static str,
    variant: &'static str,
    flags: &'static str,
    emulator: &'static str,
    /// The column that it is compared with.
    base: Option<&'static str>,
}

/// A profile for each workload.
type Counts = BTreeMap<String, Profile>;

/// In the two seconds of this workload, an emulated server does little but its handshakes.
const LEFT_OUT: &str = "https-page";

/// These are the flags of `make test-corpus PROCESSOR=aarch64`.
const ARM64: &str = "--target=aarch64-linux-gnu -fuse-ld=lld -shared-libgcc";
/// With SVE, the counts of glibc's copies would depend on the length of a vector.
const PLAIN_ARM64: Column = Column {
    name: "arm64-plain",
    title: "",
    variant: "plain",
    flags: ARM64,
    emulator: "qemu-aarch64 -cpu max,sve=off,sme=off,pauth-impdef=on",
    base: None,
};
const PLAIN_X86_64: Column = Column {
    name: "x86-64-plain",
    flags: "",
    emulator: "qemu-x86_64 -L / -cpu max",
    ..PLAIN_ARM64
};
const ON_ARM64: Column = Column {
    base: Some(PLAIN_ARM64.name),
    ..PLAIN_ARM64
};
const COLUMNS: [Column; 7] = [
    PLAIN_ARM64,
    Column {
        name: "pac-ret",
        title: "`pac-ret`",
        flags: "--target=aarch64-linux-gnu -fuse-ld=lld -shared-libgcc -mbranch-protection=pac-ret",
        ..ON_ARM64
    },
    Column {
        name: "clang-cfi",
        title: "Clang CFI",
        variant: "clang-cfi",
        ..ON_ARM64
    },
    Column {
        name: "pacga",
        title: "`default`, `pacga`",
        variant: "default",
        ..ON_ARM64
    },
    Column {
        name: "aes",
        title: "`default`, AES",
        variant: "default",
        emulator: "qemu-aarch64 -cpu max,sve=off,sme=off,pauth=off",
        ..ON_ARM64
    },
    PLAIN_X86_64,
    Column {
        name: "x86-64",
        title: "`default` on x86-64",
        variant: "default",
        base: Some(PLAIN_X86_64.name),
        ..PLAIN_X86_64
    },
];

fn main() -> Result<()> {
    let args = Args::parse();
    let names = COLUMNS.map(|column| column.name);
    let chosen = Vec::from_iter(args.columns.split_whitespace());
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(name)) {
        bail!("there is no column `{unknown}`, only: {}", names.join(" "));
    }
    let _supervisor = Supervisor::start()?;
    let (cache, counter) = (Cache::open()?, Counter::new()?);
    let progress = |step: &str| eprintln!("{step}");
    for path in &args.recipes {
        let recipe = Recipe::read(path)?;
        let program = Program::fetch(&recipe, &cache, &progress)?;
        let folder = args.results.join(&recipe.name);
        fs::create_dir_all(&folder)?;
        for column in &COLUMNS {
            let variant = match column.variant {
                "default" => Variant::verified(),
                peer => Variant::named(peer),
            };
            let variant = variant.with(&split_flags(column.flags)?);
            let file = folder.join(format!("{}.json", column.name));
            let is_due = chosen.is_empty() && (variant.is_hardened() || !file.exists());
            if !is_due && !chosen.contains(&column.name) {
                continue;
            }
            let compiler = Compiler::new(&cache, &args.prefix, &variant)?;
            let build = program.build(&compiler, &[], &progress)?;
            progress(&format!("counting {} ({})", recipe.name, column.name));
            let mut counts = Counts::new();
            for workload in recipe.workloads().filter(|it| it.name != LEFT_OUT) {
                let profile = counter.count(&recipe, &build, workload, column.emulator);
                let failed = || format!("the workload `{}` failed", workload.name);
                counts.insert(workload.name.clone(), profile.with_context(failed)?);
            }
            files::write(&file, &serde_json::to_vec_pretty(&counts)?, 0o644)?;
        }
    }
    table::print(&args.results)
}
