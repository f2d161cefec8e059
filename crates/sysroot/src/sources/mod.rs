//! Brings musl, LLVM's runtimes and Linux's headers into the cache, from the user's files or from Debian.
//!
//! An entry has the `tree` of a source, with only what the build reads, and an `origin` for the record.

mod debian;
mod given;

use crate::{Observer, Options, files};
use anyhow::{Context, Result, ensure};
use hauberk_driver::toolchain::LLVM_VERSION;
use hauberk_driver::{Libc, Processor};
use hauberk_recipe::cache::{Cache, Entry, Key};
use hauberk_recipe::tree::Tree;
use std::path::{Path, PathBuf};

const KIND: &str = "sysroot-sources";
const TREE: &str = "tree";
const ORIGIN: &str = "origin";
const DIGEST: &str = "digest";
const OLDEST_MUSL: [u32; 3] = [1, 2, 3];
const OLDEST_LLVM: u32 = 22;
/// Only Linux's installed headers have this file.
pub const LINUX_VERSION_FILE: &str = "linux/version.h";
const LLVM_VERSION_FILE: &str = "cmake/Modules/LLVMVersion.cmake";

#[derive(Clone, Copy)]
enum Project {
    Musl,
    Llvm,
    Linux(&'static Processor),
}

pub struct Source {
    /// As its option.
    pub name: &'static str,
    pub version: String,
    /// Where it came from, with no path of this machine.
    pub origin: String,
    /// Of the tree.
    pub digest: String,
    entry: Entry,
}

pub struct Sources {
    pub musl: Source,
    pub llvm: Source,
    pub linux: Source,
}

impl Sources {
    pub fn fetch(cache: &Cache, options: &Options, observer: &dyn Observer) -> Result<Self> {
        let linux = Project::Linux(options.processor);
        let wanted = [
            (Project::Musl, &options.musl),
            (Project::Llvm, &options.llvm),
            (linux, &options.linux),
        ];
        // A fault in the user's files is found before anything is downloaded.
        let mut given = Vec::new();
        for (project, path) in wanted {
            let take = |path| given::take(cache, project, path, observer);
            given.push(path.as_deref().map(take).transpose()?);
        }
        let mut all = given.into_iter().zip(wanted).map(|(given, (project, _))| {
            given.map_or_else(|| debian::take(cache, project, options, observer), Ok)
        });
        let mut next = || all.next().expect("there are three");
        Ok(Self {
            musl: next()?,
            llvm: next()?,
            linux: next()?,
        })
    }

    pub fn all(&self) -> [&Source; 3] {
        [&self.musl, &self.llvm, &self.linux]
    }
}

impl Source {
    /// Finds the entry, or has `unpack` fill its tree and give its origin.
    fn cached(
        cache: &Cache,
        project: Project,
        (slot, key): (&str, &Key),
        unpack: impl FnOnce(&Path) -> Result<String>,
    ) -> Result<Self> {
        let entry = cache.entry(KIND, slot, key, |folder| {
            let tree = folder.join(TREE);
            let origin = unpack(&tree)?;
            project.version(&tree)?;
            let digest = Tree::list(&tree, |_| false)?.digest()?.hex();
            files::write(&folder.join(DIGEST), digest, files::READABLE)?;
            files::write(&folder.join(ORIGIN), origin, files::READABLE)
        })?;
        Ok(Self {
            name: project.name(),
            version: project.version(&entry.path.join(TREE))?,
            origin: files::read(&entry.path.join(ORIGIN))?,
            digest: files::read(&entry.path.join(DIGEST))?,
            entry,
        })
    }

    /// Nothing may write to it.
    pub fn tree(&self) -> PathBuf {
        self.entry.path.join(TREE)
    }
}

impl Project {
    fn name(self) -> &'static str {
        match self {
            Self::Musl => "musl",
            Self::Llvm => "llvm",
            Self::Linux(_) => "linux",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Musl => "the source of musl",
            Self::Llvm => "the source of llvm-project",
            Self::Linux(_) => "the source of Linux, or its installed headers",
        }
    }

    /// The files and folders that the build reads, and LLVM's tests of what it builds.
    fn members(self) -> Vec<String> {
        let names = match self {
            Self::Musl => {
                "COPYRIGHT Makefile VERSION arch compat configure crt dynamic.list include ldso src tools".into()
            }
            Self::Llvm => {
                "cmake compiler-rt/cmake compiler-rt/lib/builtins libc libcxx libcxxabi libunwind \
                 llvm/cmake llvm/utils/llvm-lit runtimes third-party/siphash".into()
            }
            Self::Linux(processor) => format!(
                "Kbuild Makefile arch/{} include scripts tools/include usr",
                processor.linux_name
            ),
        };
        names.split(' ').map(String::from).collect()
    }

    /// Fails unless the tree is this project's, in a version that serves.
    fn version(self, tree: &Path) -> Result<String> {
        let read = |name: &str| {
            let text = files::read(&tree.join(name)).ok();
            text.with_context(|| format!("it is not {}: it has no {name}", self.title()))
        };
        let numbers = match self {
            Self::Musl => {
                read("ldso/dynlink.c")?;
                let text = read("VERSION")?;
                let numbers =
                    Vec::from_iter(text.trim().split('.').map_while(|it| it.parse().ok()));
                ensure!(
                    numbers[..] >= OLDEST_MUSL[..],
                    "it is musl {}; give {} or later",
                    text.trim().escape_debug(),
                    dotted(&OLDEST_MUSL)
                );
                numbers
            }
            Self::Llvm => {
                read("runtimes/CMakeLists.txt")?;
                let names = ["MAJOR", "MINOR", "PATCH"].map(|it| format!("set(LLVM_VERSION_{it}"));
                let numbers = numbers_after(&read(LLVM_VERSION_FILE)?, &names);
                ensure!(
                    numbers
                        .first()
                        .is_some_and(|it| (OLDEST_LLVM..=LLVM_VERSION).contains(it)),
                    "it is LLVM {}, but clang is {LLVM_VERSION}; give the source of LLVM {LLVM_VERSION}",
                    dotted(&numbers)
                );
                numbers
            }
            Self::Linux(_) if tree.join(LINUX_VERSION_FILE).exists() => {
                read("asm/unistd.h")?;
                let code =
                    numbers_after(&read(LINUX_VERSION_FILE)?, &["#define LINUX_VERSION_CODE"]);
                Vec::from_iter(
                    code.iter()
                        .flat_map(|it| [it >> 16, it >> 8 & 0xff, it & 0xff]),
                )
            }
            Self::Linux(processor) => {
                read(&format!("arch/{}/Makefile", processor.linux_name))?;
                numbers_after(
                    &read("Makefile")?,
                    &["VERSION =", "PATCHLEVEL =", "SUBLEVEL ="],
                )
            }
        };
        Ok(dotted(&numbers))
    }
}

/// What `make headers_install` puts into `include`.
const HEADER_FOLDERS: [&str; 14] = [
    "asm",
    "asm-generic",
    "cxl",
    "drm",
    "fwctl",
    "linux",
    "misc",
    "mtd",
    "rdma",
    "regulator",
    "scsi",
    "sound",
    "video",
    "xen",
];

/// Copies Linux's installed headers. Debian has those of a processor in a folder of their own.
fn copy_headers(include: &Path, processor: &Processor, tree: &Path) -> Result<()> {
    for name in HEADER_FOLDERS {
        let places =
            [include.join(processor.triple(Libc::GLIBC)), include.into()].map(|it| it.join(name));
        if let Some(folder) = places.iter().find(|it| it.is_dir()) {
            for (file, below) in Tree::list(folder, |_| false)?.files() {
                files::copy_file(file, &tree.join(name).join(below))?;
            }
        }
    }
    Ok(())
}

/// The number after each of these starts of a line.
fn numbers_after(text: &str, starts: &[impl AsRef<str>]) -> Vec<u32> {
    let number = |start: &str| {
        let rest = text.lines().find_map(|it| it.trim().strip_prefix(start))?;
        rest.trim().trim_end_matches(')').parse().ok()
    };
    starts.iter().map_while(|it| number(it.as_ref())).collect()
}

fn dotted(numbers: &[u32]) -> String {
    Vec::from_iter(numbers.iter().map(u32::to_string)).join(".")
}
