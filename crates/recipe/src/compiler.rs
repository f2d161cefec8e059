//! The ways to compile a program: plain clang or Hauberk, each with some flags.

use crate::cache::{Cache, Entry, Key};
use crate::cross::Target;
use crate::sysroot::Sysroot;
use crate::tree::Tree;
use anyhow::{Context, Result, bail};
use hauberk_host::files;
use hauberk_host::process;
use hauberk_versions::CLANG_CXX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use hauberk_versions::CLANG;

const PROBE_TIME: Duration = Duration::from_secs(60);

/// What Hauberk is compared with, and the flags that plain clang gets for each.
const PEERS: [(&str, &str); 5] = [
    ("plain", ""),
    ("stack-protector-all", "-fstack-protector-all"),
    ("safe-stack", "-fsanitize=safe-stack"),
    ("auto-init", "-ftrivial-auto-var-init=zero"),
    (
        "clang-cfi",
        "-flto -fvisibility=hidden -fsanitize=cfi -fuse-ld=lld",
    ),
];

/// The name for all that clang itself has against the same attacks, and what it stands for.
const ALL_PEERS: (&str, [&str; 3]) = ("peers", ["clang-cfi", "safe-stack", "auto-init"]);

/// The variants that one is made of. Most are only themselves.
pub(crate) fn parts_of(variant: &str) -> Vec<&str> {
    match ALL_PEERS {
        (name, parts) if name == variant => parts.into(),
        _ => vec![variant],
    }
}

/// Named compiler flags. They go to Hauberk if one of them is Hauberk's, and else to plain clang.
#[derive(Clone)]
pub struct Variant {
    pub name: String,
    pub flags: Vec<String>,
}

impl Variant {
    /// A peer, or presets and protections joined by `+`. The driver judges the names of those.
    pub fn named(name: &str) -> Self {
        let flags = |part: &str| match PEERS.iter().find(|(peer, _)| *peer == part) {
            Some((_, flags)) => flags.split_whitespace().map(String::from).collect(),
            None => vec![format!("-fhauberk={}", part.replace('+', ","))],
        };
        let flags = parts_of(name).into_iter().flat_map(flags).collect();
        let name = name.to_owned();
        Self { name, flags }
    }

    /// The `default` preset as the corpus tests it. The verifier changes no code, so a count can share that build.
    pub fn verified() -> Self {
        Self {
            name: "hardened".to_owned(),
            flags: vec!["-fhauberk-verify".to_owned()],
        }
    }

    pub fn is_hardened(&self) -> bool {
        self.flags.iter().any(|flag| is_hauberk_flag(flag))
    }

    /// Adds flags, but none of Hauberk's to a variant of plain clang.
    pub fn with(mut self, flags: &[String]) -> Self {
        let hardened = self.is_hardened();
        let fits = |flag: &&String| hardened || !is_hauberk_flag(flag);
        self.flags.extend(flags.iter().filter(fits).cloned());
        self
    }
}

fn is_hauberk_flag(flag: &str) -> bool {
    flag.starts_with("-fhauberk") || flag.starts_with("-fno-hauberk")
}

/// Splits flags into words as a shell would, but expands nothing.
pub fn split_flags(text: &str) -> Result<Vec<String>> {
    shlex::split(text).with_context(|| format!("a quote is not closed in `{text}`"))
}

/// Builds run elsewhere, so the file in a flag like `-fhauberk-ignorelist=FILE` needs its full path.
/// Gives that flag and its file, or nothing if it names none.
pub fn with_full_path(flag: &str) -> Result<Option<(String, PathBuf)>> {
    const FILE_OPTION_ENDINGS: [&str; 3] = ["list", "-use", "-models"];
    let names_file = |(option, file): &(&str, &str)| {
        FILE_OPTION_ENDINGS.iter().any(|end| option.ends_with(end)) && Path::new(file).is_file()
    };
    let Some((option, file)) = flag.split_once('=').filter(names_file) else {
        return Ok(None);
    };
    let file = std::path::absolute(file)?;
    Ok(Some((format!("{option}={}", file.display()), file)))
}

/// A variant that is known to compile and link.
pub struct Compiler {
    pub name: String,
    pub flags: Vec<String>,
    pub c: PathBuf,
    pub cxx: PathBuf,
    /// The processor that the flags name, unless it is this machine's.
    pub cross: Option<Target>,
    pub sysroot: Option<Sysroot>,
    /// Covers all that decides the output: clang, our tools, the flags and the files that they name.
    pub digest: Key,
    snapshot: Option<Entry>,
}

impl Compiler {
    /// `prefix` is the install tree that holds `bin/hauberk-cc`.
    pub fn new(cache: &Cache, prefix: &Path, variant: &Variant) -> Result<Self> {
        let version = process::output(Command::new(CLANG).arg("--version"), PROBE_TIME)?;
        let (mut flags, mut digest) = (variant.flags.clone(), Key::default().with(version));
        let sysroot = Sysroot::of(&flags)?;
        if let Some(sysroot) = &sysroot {
            flags = sysroot.complete(&flags);
            digest = digest.with(sysroot.digest()?.hex());
        }
        let mut compiler = Self {
            name: variant.name.clone(),
            flags: Vec::new(),
            c: CLANG.into(),
            cxx: CLANG_CXX.into(),
            cross: Target::of(&flags),
            sysroot,
            digest,
            snapshot: None,
        };
        for flag in &flags {
            compiler.add_flag(flag)?;
        }
        if variant.is_hardened() {
            let (snapshot, digest) = snapshot(cache, prefix)
                .with_context(|| format!("no whole Hauberk in {}", prefix.display()))?;
            compiler.c = snapshot.path.join("bin/hauberk-cc");
            compiler.cxx = snapshot.path.join("bin/hauberk-c++");
            compiler.digest = compiler.digest.with(digest.hex());
            compiler.snapshot = Some(snapshot);
        }
        compiler.probe()?;
        Ok(compiler)
    }

    pub fn is_hardened(&self) -> bool {
        self.snapshot.is_some()
    }

    /// A command that runs the C compiler with the variant's flags.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.c);
        command.args(&self.flags).env_remove("HAUBERK_FLAGS");
        command
    }

    fn add_flag(&mut self, flag: &str) -> Result<()> {
        let (flag, contents) = match with_full_path(flag)? {
            Some((flag, file)) => {
                let contents = fs::read(&file);
                (
                    flag,
                    contents.with_context(|| format!("cannot read {}", file.display()))?,
                )
            }
            None => (flag.to_owned(), Vec::new()),
        };
        self.digest = self.digest.clone().with(&flag).with(contents);
        self.flags.push(flag);
        Ok(())
    }

    /// A wrong flag is far clearer here than in the log of a configure script.
    fn probe(&self) -> Result<()> {
        let folder = files::temporary_folder()?;
        fs::write(
            folder.path().join("probe.c"),
            "int main(void) { return 0; }\n",
        )?;
        let mut command = self.command();
        command
            .arg("probe.c")
            .current_dir(&folder)
            .env("TMPDIR", folder.path());
        let finished = process::run(&mut command, process::Bounds::time(PROBE_TIME))?;
        if !finished.succeeded() {
            let (name, flags, log) = (&self.name, self.flags.join(" "), finished.log());
            bail!("the variant `{name}` ({flags}) cannot build an empty program{log}");
        }
        Ok(())
    }
}

/// Copies the driver, plugin and runtime into the cache, so that a build sees one version of them
/// even if Hauberk is rebuilt or upgraded meanwhile.
pub fn snapshot(cache: &Cache, prefix: &Path) -> Result<(Entry, Key)> {
    let is_driver = |path: &Path| path.ends_with("hauberk-cc") || path.ends_with("hauberk-c++");
    let drivers = Tree::list(&prefix.join("bin"), |path| !is_driver(path))?;
    let library = Tree::list(&hauberk_host::install::library_folder(prefix), |_| false)?;
    let digest = drivers.digest()?.with(library.digest()?.hex());
    let entry = cache.entry("compilers", "hauberk", &digest, |folder| {
        drivers.copy_to(&folder.join("bin"))?;
        library.copy_to(&folder.join("lib/hauberk"))
    })?;
    Ok((entry, digest))
}
