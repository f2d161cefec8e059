//! The compilers and tools that build a sysroot, and our own files for it.

use crate::Options;
use anyhow::{Context, Result, anyhow, ensure};
use hauberk_driver::toolchain::{Clang, LLVM_VERSION};
use hauberk_driver::{Libc, Processor, sysroot};
use hauberk_elf::Protection;
use hauberk_host::files::{self, shown};
use hauberk_host::process::{self, Bounds};
use hauberk_recipe::cache::{Cache, Entry, Key};
use hauberk_recipe::compiler::{snapshot, split_flags, with_full_path};
use hauberk_recipe::tools::{self, Tool};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const PROBE_TIME: Duration = Duration::from_secs(60);
const TOOLS: [Tool; 4] = [
    Tool("make", "make"),
    Tool("cmake", "cmake"),
    Tool("ninja", "ninja-build"),
    Tool("python3", "python3"),
];
/// Those of LLVM, without the `llvm-`.
const BINUTILS: [&str; 3] = ["ar", "ranlib", "nm"];
/// The parts of Hauberk that decide what an object file holds. The rest matters only to a link.
const COMPILING_FILES: [&str; 3] = [
    "bin/hauberk-cc",
    "lib/hauberk/hauberk.so",
    "lib/hauberk/include/hauberk.h",
];
/// No other variable reaches a build, so that `CFLAGS`, `CPATH` and their like cannot change it.
const KEPT_VARIABLES: [&str; 3] = ["PATH", "LD_LIBRARY_PATH", "HAUBERK_CLANG"];

pub struct Toolchain {
    pub processor: &'static Processor,
    /// None for plain clang.
    pub preset: Option<String>,
    /// Those that the preset and the user's flags leave on.
    pub protections: Vec<Protection>,
    pub users_flags: Vec<String>,
    /// `share/hauberk/sysroot`.
    pub kit: PathBuf,
    pub compiler: PathBuf,
    pub binutils: Vec<(&'static str, PathBuf)>,
    /// The first line of `clang --version`.
    pub clang_version: String,
    /// Covers all that decides an object file, but for its source.
    pub compiling: Key,
    /// The same for a linked file.
    pub linking: Key,
    _snapshot: Option<Entry>,
}

impl Toolchain {
    pub fn open(cache: &Cache, prefix: &Path, options: &Options) -> Result<Self> {
        tools::require(&TOOLS)?;
        let clang = Clang::find()?;
        let missing = |name: &str, package: &str| {
            anyhow!("cannot find {name}; run: apt-get install {package}-{LLVM_VERSION}")
        };
        let lld = clang.lld().map_err(|_| missing("ld.lld", "lld"))?;
        let find = |name| {
            let tool = format!("llvm-{name}");
            let path = clang.tool(&tool).ok_or_else(|| missing(&tool, "llvm"))?;
            Ok((name, path))
        };
        let kit = prefix.join("share/hauberk/sysroot");
        let kit = (kit.canonicalize())
            .with_context(|| format!("cannot open {}; install Hauberk again", shown(&kit)))?;

        let clang_version = version(&clang.path)?;
        let key = Key::default().with(&clang_version).with(version(&lld)?);
        let mut toolchain = Self {
            processor: options.processor,
            preset: (!options.plain).then(|| options.preset.clone()),
            protections: Vec::new(),
            users_flags: split_flags(&options.flags)?,
            kit,
            compiler: clang.path.clone(),
            binutils: BINUTILS.into_iter().map(find).collect::<Result<_>>()?,
            clang_version,
            compiling: key.with(own_digest()),
            linking: Key::default(),
            _snapshot: None,
        };
        toolchain.add_named_files()?;
        if !options.plain {
            let (entry, whole) = snapshot(cache, prefix)
                .with_context(|| format!("no whole Hauberk in {}", shown(prefix)))?;
            for name in COMPILING_FILES {
                toolchain.add_file(&entry.path.join(name))?;
            }
            toolchain.compiler = entry.path.join(COMPILING_FILES[0]);
            (toolchain.linking, toolchain._snapshot) = (whole, Some(entry));
        }
        toolchain.protections = toolchain.probe()?;
        Ok(toolchain)
    }

    pub fn triple(&self) -> String {
        self.processor.triple(Libc::MUSL)
    }

    /// The flags that come before those of a project's build. The user's come after them.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec![format!("--target={}", self.triple())];
        flags.extend(self.preset.iter().map(|it| format!("-fhauberk={it}")));
        flags.push("--start-no-unused-arguments".into());
        flags.extend(sysroot::FLAGS.map(String::from));
        flags.push("--end-no-unused-arguments".into());
        flags
    }

    /// For the start files and the builtins, which are linked into every module. With a type graph,
    /// they would make one that was compiled without `pointers` pass for hardened.
    pub fn flags_against_graph(&self) -> &'static str {
        match self.protections.contains(&Protection::Pointers) {
            true => "-Xclang -mllvm -Xclang -hauberk-type-graph=false",
            false => "",
        }
    }

    /// A command with none of the caller's settings.
    pub fn command(program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let kept = (KEPT_VARIABLES.iter()).filter_map(|it| Some((it, std::env::var_os(it)?)));
        command.env_clear().envs(kept);
        command.env("LC_ALL", "C").env("SOURCE_DATE_EPOCH", "0");
        command
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let (bytes, _) =
            files::read(path).with_context(|| format!("cannot read {}", shown(path)))?;
        self.compiling = self.compiling.clone().with(bytes);
        Ok(())
    }

    fn add_named_files(&mut self) -> Result<()> {
        for index in 0..self.users_flags.len() {
            if let Some((flag, file)) = with_full_path(&self.users_flags[index])? {
                self.add_file(&file)?;
                self.users_flags[index] = flag;
            }
        }
        Ok(())
    }

    /// A wrong flag is far clearer here than in the log of a configure script. Gives the protections that are on.
    fn probe(&self) -> Result<Vec<Protection>> {
        let mut command = Self::command(&self.compiler);
        command.args(self.flags()).args(&self.users_flags);
        command.args(["-nostdinc", "-E", "-dM", "-xc", "/dev/null"]);
        let finished = process::run(&mut command, Bounds::time(PROBE_TIME))?;
        ensure!(
            finished.succeeded(),
            "the compiler refuses the preset or the flags{}",
            finished.log()
        );
        let macros = finished.text();
        let is_on =
            |it: &Protection| macros.contains(&format!("__HAUBERK_{}__", it.name().to_uppercase()));
        let has_seed = |flag: &String| flag.starts_with("-fhauberk-seed=");
        ensure!(
            !is_on(&Protection::Diversify) || self.users_flags.iter().any(has_seed),
            "`diversify` needs a seed, so that the sysroot can be built again; \
             add --flags=-fhauberk-seed=NUMBER, and keep the number secret"
        );
        Ok(Protection::ALL.into_iter().filter(is_on).collect())
    }
}

fn version(program: &Path) -> Result<String> {
    let text = process::output(Toolchain::command(program).arg("--version"), PROBE_TIME)?;
    Ok(text.lines().next().unwrap_or_default().into())
}

/// Covers the steps of a build, which are this crate's code.
fn own_digest() -> String {
    let code = [
        include_str!("toolchain.rs"),
        include_str!("workshop.rs"),
        include_str!("parts/mod.rs"),
        include_str!("parts/headers.rs"),
        include_str!("parts/llvm.rs"),
        include_str!("parts/musl.rs"),
    ];
    Key::default()
        .with_all(code)
        .with_all(crate::assembly::CODE)
        .hex()
}
