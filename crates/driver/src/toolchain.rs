//! Finds Hauberk's own files, and the clang and lld that its plugin was built for.
//!
//! Versions are read from the layout of an LLVM installation, since asking clang would cost more
//! than the rest of the driver. The plugin checks again when it is loaded.

use crate::cross::LIBC_PACKAGES;
use crate::{Libc, Processor};
use hauberk_versions::{CLANG, llvm_tool};
use std::env;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use hauberk_versions::LLVM_VERSION;

/// Why a part of the toolchain cannot be used, and how to mend that.
#[derive(Debug)]
pub struct Problem {
    pub cause: String,
    pub remedy: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}; {}", self.cause, self.remedy)
    }
}

impl std::error::Error for Problem {}

type Result<T> = std::result::Result<T, Problem>;

/// The install tree that holds the running program.
#[derive(Clone)]
pub struct Install {
    lib: PathBuf,
}

impl Install {
    pub fn find() -> Result<Self> {
        let program = env::current_exe().map_err(|error| Problem {
            cause: format!("cannot find Hauberk's install tree: {error}"),
            remedy: "mount /proc".into(),
        })?;
        let prefix = program.ancestors().nth(2).unwrap_or(Path::new("/"));
        Ok(Self {
            lib: hauberk_host::install::library_folder(prefix),
        })
    }

    pub fn plugin(&self) -> Result<PathBuf> {
        self.file("hauberk.so")
    }

    pub fn planner(&self) -> Result<PathBuf> {
        self.file("planner")
    }

    pub fn runtime(&self, processor: &Processor, libc: &Libc) -> Result<PathBuf> {
        self.runtime_file(processor, libc, "libhauberk_rt.a")
    }

    pub fn guard(
        &self,
        processor: &Processor,
        libc: &Libc,
        form: &str,
        name: &str,
    ) -> Result<PathBuf> {
        self.runtime_file(processor, libc, &format!("{form}/{name}.o"))
    }

    pub fn header(&self) -> Result<PathBuf> {
        self.file("include/hauberk.h")
    }

    pub fn include_dir(&self) -> PathBuf {
        self.lib.join("include")
    }

    /// Whether `path` is the runtime, a guard, or another of our own files.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.lib)
    }

    fn runtime_file(&self, processor: &Processor, libc: &Libc, name: &str) -> Result<PathBuf> {
        let runtime = format!("{}{}", processor.name, libc.folder_suffix);
        let folder = self.lib.join(&runtime);
        if processor.is_host() || folder.exists() {
            return self.file(&format!("{runtime}/{name}"));
        }
        Err(Problem {
            cause: format!(
                "this Hauberk was built without its runtime for {}, '{}'",
                processor.title,
                folder.display()
            ),
            remedy: format!(
                "install that processor's libc (apt install {}), then build and install Hauberk again",
                processor.cross_packages(&LIBC_PACKAGES)
            ),
        })
    }

    fn file(&self, name: &str) -> Result<PathBuf> {
        let path = self.lib.join(name);
        if path.is_file() {
            return Ok(path);
        }
        Err(Problem {
            cause: format!("'{}' is missing", path.display()),
            remedy: "install Hauberk again, and keep its bin and lib folders together".into(),
        })
    }
}

/// A clang of the right version.
#[derive(Clone)]
pub struct Clang {
    pub path: PathBuf,
}

impl Clang {
    /// Takes `HAUBERK_CLANG`, or else the clang that Hauberk was built with, or else one on the `PATH`.
    pub fn find() -> Result<Self> {
        if let Some(name) = env::var_os("HAUBERK_CLANG").filter(|name| !name.is_empty()) {
            return Self::named(Path::new(&name));
        }
        let names = [llvm_tool("clang"), CLANG.into(), "clang".into()];
        let path = (names.iter().flat_map(|name| search_path(name)))
            .filter_map(|path| path.canonicalize().ok())
            .find(|path| installed_version(path, "clang") == Some(LLVM_VERSION))
            .ok_or_else(|| Problem {
                cause: format!("cannot find clang {LLVM_VERSION}"),
                remedy: format!(
                    "install it (apt install clang-{LLVM_VERSION}), or set HAUBERK_CLANG to its path"
                ),
            })?;
        Ok(Self { path })
    }

    fn named(name: &Path) -> Result<Self> {
        let problem = |what: &str| Problem {
            cause: format!("HAUBERK_CLANG names '{}', which {what}", name.display()),
            remedy: format!("point it at clang {LLVM_VERSION}, or unset it"),
        };
        let (real, found) = search_path(name)
            .find_map(|found| Some((found.canonicalize().ok()?, found)))
            .ok_or_else(|| problem("does not exist, or cannot be executed"))?;
        if real.ends_with("hauberk-cc") {
            return Err(problem("is Hauberk itself"));
        }
        let (version, path) = match installed_version(&real, "clang") {
            Some(version) => (Some(version), real),
            None => (reported_version(&found, "clang version "), found),
        };
        match version {
            Some(LLVM_VERSION) => Ok(Self { path }),
            Some(other) => Err(problem(&format!("is clang {other}"))),
            None => Err(problem("is not clang")),
        }
    }

    /// Whether this is the clang whose libraries the planner is made of.
    pub(crate) fn is_planners(&self) -> bool {
        self.path == llvm_tool("clang")
    }

    /// An lld that can load the plugin.
    pub fn lld(&self) -> Result<PathBuf> {
        self.programs("ld.lld")
            .find(|path| self.matches_lld(path))
            .ok_or_else(|| Problem {
                cause: format!(
                    "cannot find lld {LLVM_VERSION}, which link-time optimization needs"
                ),
                remedy: format!(
                    "install it (apt install lld-{LLVM_VERSION}), or build without -flto"
                ),
            })
    }

    /// An `nm` that can read this clang's bitcode.
    pub(crate) fn nm(&self) -> Result<PathBuf> {
        self.programs("llvm-nm").next().ok_or_else(|| Problem {
            cause: "cannot find llvm-nm, which a link with unhardened bitcode needs".into(),
            remedy: format!("install it (apt install llvm-{LLVM_VERSION})"),
        })
    }

    /// Another tool of this LLVM, such as `llvm-ar`.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        self.programs(name).next()
    }

    /// Whether a linker is the lld of this clang's version.
    pub(crate) fn matches_lld(&self, linker: &Path) -> bool {
        let Ok(real) = linker.canonicalize() else {
            return false;
        };
        let named_lld = || {
            let name = linker.file_name().unwrap_or_default();
            name.to_string_lossy().contains("lld")
        };
        let version = installed_version(&real, "lld")
            .or_else(|| named_lld().then(|| reported_version(linker, "LLD "))?);
        version == Some(LLVM_VERSION)
    }

    /// The tool by its plain name and by its versioned one, each from beside clang or else the `PATH`.
    fn programs(&self, tool: &str) -> impl Iterator<Item = PathBuf> {
        let names = [tool.into(), format!("{tool}-{LLVM_VERSION}")];
        names.into_iter().filter_map(|name| {
            let sibling = Some(self.path.with_file_name(&name)).filter(|path| path.is_file());
            sibling.or_else(|| which::which(name).ok())
        })
    }
}

/// The programs that a command name may mean, best first.
fn search_path(name: &Path) -> impl Iterator<Item = PathBuf> {
    which::which_all(name).into_iter().flatten()
}

/// The major version of an LLVM tool, from its real path: either it is called `TOOL-N`, or it is
/// called `TOOL` and its installation has one resource folder, `lib/clang/N`.
fn installed_version(real: &Path, tool: &str) -> Option<u32> {
    let suffix = real.file_name()?.to_str()?.strip_prefix(tool)?;
    if !suffix.is_empty() {
        return major(suffix.strip_prefix('-')?);
    }
    let folders = real.ancestors().nth(2)?.join("lib/clang").read_dir().ok()?;
    let mut versions = folders.filter_map(|entry| major(entry.ok()?.file_name().to_str()?));
    let version = versions.next()?;
    versions.all(|other| other == version).then_some(version)
}

/// The slow way, for wrapper scripts and unusual layouts.
fn reported_version(program: &Path, label: &str) -> Option<u32> {
    let mut command = Command::new(program);
    let output = command
        .arg("--version")
        .env_remove("HAUBERK_CLANG")
        .output();
    let text = String::from_utf8(output.ok()?.stdout).ok()?;
    major(text.split_once(label)?.1)
}

fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}
