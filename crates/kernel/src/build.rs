//! Builds a variant, or finds it in the cache by all that it is made from.

use crate::kit::{Compiler, PLUGIN, read};
use crate::source::Source;
use crate::tools::{self, AR, CLANG, LLD, Tool};
use crate::workshop::{OBJECTS, Workshop};
use crate::{Kit, Variant, config};
use anyhow::{Context, Result, bail};
use hauberk_host::process::{self, Bounds};
use hauberk_host::workers;
use hauberk_recipe::Progress;
use hauberk_recipe::cache::{Cache, Entry, Key};
use hauberk_versions::LLVM_VERSION;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const TOOLS: [Tool; 5] = [
    Tool("make", "make"),
    Tool("flex", "flex"),
    Tool("bison", "bison"),
    Tool("bc", "bc"),
    Tool("perl", "perl"),
];
/// Without these, every build would differ, and link again.
const ENVIRONMENT: [(&str, &str); 5] = [
    ("LC_ALL", "C"),
    ("KBUILD_BUILD_USER", "hauberk"),
    ("KBUILD_BUILD_HOST", "guest"),
    ("KBUILD_BUILD_VERSION", "1"),
    ("KBUILD_BUILD_TIMESTAMP", "1970-01-01"),
];
const TIME_LIMIT: Duration = Duration::from_secs(6 * 3600);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(15);

impl Compiler {
    /// The compiler itself comes first.
    fn tools(self) -> &'static [Tool] {
        match self {
            Self::Clang => &[CLANG, LLD, AR],
            Self::Gcc => &[Tool("gcc", "gcc"), Tool("ld", "binutils")],
        }
    }
}

/// A folder with `image`, `vmlinux`, `System.map`, `config`, `build.log` and maybe `zeroed.txt`.
pub struct Kernel(Entry);

impl Kernel {
    pub fn image(&self) -> PathBuf {
        self.0.path.join("image")
    }
}

pub fn build(cache: &Cache, kit: &Kit, variant: &Variant, progress: Progress) -> Result<Kernel> {
    let toolchain = variant.compiler.tools();
    tools::require(&[toolchain, &TOOLS, variant.arch.build_tools].concat())?;
    let source = Source::fetch(cache, progress)?;
    let compiler = process::output(Command::new(toolchain[0].0).arg("--version"), TIME_LIMIT)?;
    let plugin = match variant.config.contains(PLUGIN) {
        true => fs::read(&kit.plugin)
            .with_context(|| format!("cannot read {}", kit.plugin.display()))?,
        false => Vec::new(),
    };
    let key = Key::default()
        .with(&source.release)
        .with(compiler.lines().next().unwrap_or_default())
        .with(variant.series.digest().hex())
        .with(&variant.config)
        .with(&plugin);
    // A slot keeps one entry. Sixteen of them let checkouts differ, and still bound the cache.
    let slot = format!("{}-{}-{}", variant.arch.name, variant.name, &key.hex()[..1]);
    let title = format!("the {} kernel for {}", variant.name, variant.arch.name);
    let entry = cache.entry("kernels", &slot, &key, |folder| {
        progress(&format!("building {title} from Linux {}", source.release));
        let workshop = Workshop::enter(cache, kit, &source, variant, progress)?;
        configure(&workshop, variant)?;
        if !plugin.is_empty() {
            fs::write(workshop.tree().join(OBJECTS).join(PLUGIN), &plugin)?;
        }
        compile(&workshop, variant, folder, progress)
    });
    let entry = entry.with_context(|| format!("cannot build {title}"));
    entry.map(Kernel)
}

fn make(workshop: &Workshop, variant: &Variant) -> Command {
    let mut make = Command::new("make");
    make.current_dir(workshop.tree()).env_clear();
    make.env("PATH", std::env::var_os("PATH").unwrap_or_default());
    make.envs(ENVIRONMENT).arg(format!("O={OBJECTS}"));
    make.arg(format!("ARCH={}", variant.arch.name));
    make.arg(format!("--jobs={}", workers::count()));
    make.arg("--no-print-directory")
        .args(matches!(variant.compiler, Compiler::Clang).then(|| format!("LLVM=-{LLVM_VERSION}")));
    make
}

fn configure(workshop: &Workshop, variant: &Variant) -> Result<()> {
    let wanted = workshop.path.join("wanted.config");
    fs::write(&wanted, &variant.config)?;
    let mut make = make(workshop, variant);
    make.arg("allnoconfig").env("KCONFIG_ALLCONFIG", wanted);
    process::output(&mut make, TIME_LIMIT)?;
    let actual = read(&workshop.tree().join(OBJECTS).join(".config"))?;
    let unmet = config::unmet(&variant.config, &actual).join(", ");
    if !unmet.is_empty() {
        bail!("Kconfig did not take {unmet}; add what that depends on to the variant's fragments");
    }
    Ok(())
}

fn compile(workshop: &Workshop, variant: &Variant, out: &Path, progress: Progress) -> Result<()> {
    let image = variant.arch.image;
    let mut make = make(workshop, variant);
    make.args(Path::new(image).file_name());
    let started = Instant::now();
    let (mut steps, mut step, mut reported) = (0, String::new(), started);
    let finished = process::run_watching(&mut make, Bounds::time(TIME_LIMIT), |new, _| {
        for line in String::from_utf8_lossy(new).lines() {
            steps += 1;
            step = Vec::from_iter(line.split_whitespace()).join(" ");
        }
        if reported.elapsed() >= PROGRESS_INTERVAL {
            reported = Instant::now();
            let seconds = started.elapsed().as_secs();
            progress(&format!("{seconds:5} s, step {steps}: {step}"));
        }
        Ok(())
    })?;
    let log = out.join("build.log");
    fs::write(&log, finished.text())?;
    if !finished.succeeded() {
        let (ending, log) = (finished.ending, log.display());
        bail!(
            "make {ending}; all its output is in {log}{}",
            finished.log()
        );
    }
    String::from_utf8_lossy(&finished.stderr)
        .lines()
        .for_each(progress);

    let objects = workshop.tree().join(OBJECTS);
    for (from, to) in [
        (image, "image"),
        ("vmlinux", "vmlinux"),
        ("System.map", "System.map"),
        (".config", "config"),
    ] {
        fs::copy(objects.join(from), out.join(to)).with_context(|| format!("no {from}"))?;
    }
    if variant.config.contains("CONFIG_HAUBERK_ZERO_REPORT=y") {
        fs::copy(objects.join("vmlinux.o.zero"), out.join("zeroed.txt"))?;
    }
    let seconds = started.elapsed().as_secs();
    progress(&format!("built in {steps} steps and {seconds} s"));
    Ok(())
}
