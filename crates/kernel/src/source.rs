//! Debian's source of Linux.

use crate::kit::{GUEST_VERSION, read};
use crate::tools::{self, Tool};
use anyhow::{Context, Result};
use hauberk_host::process;
use hauberk_recipe::cache::{Cache, Entry, Key};
use hauberk_recipe::{Progress, debian};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const SOURCES: &str = "kernel-sources";
/// The release of Debian that keeps this version of Linux. Sid has moved on.
const RELEASE: &str = "trixie";
const TIME_LIMIT: Duration = Duration::from_secs(3600);

pub(crate) struct Version {
    /// Such as 6.12.
    pub line: String,
    /// Such as 6.12.122.
    pub release: String,
}

impl Version {
    pub fn of(tree: &Path) -> Result<Self> {
        let no_tree = || {
            let tree = tree.display();
            format!("{tree} is no Linux source tree; name the folder that has Makefile and Kconfig")
        };
        let makefile = read(&tree.join("Makefile")).with_context(no_tree)?;
        let number = |name: &str| {
            let mut settings = makefile.lines().filter_map(|line| line.split_once('='));
            let value = settings.find(|(left, _)| left.trim() == name);
            let number = value.and_then(|(_, right)| right.trim().parse::<u32>().ok());
            number.with_context(no_tree)
        };
        let line = format!("{}.{}", number("VERSION")?, number("PATCHLEVEL")?);
        let release = format!("{line}.{}", number("SUBLEVEL")?);
        Ok(Self { line, release })
    }
}

/// The unpatched tree in the cache. Nothing may write to it: other trees share its files.
pub struct Source {
    entry: Entry,
    pub(crate) release: String,
}

impl Source {
    pub fn fetch(cache: &Cache, progress: Progress) -> Result<Self> {
        let package = format!("linux-source-{GUEST_VERSION}");
        let entry = cache.entry(SOURCES, &package, &Key::default(), |folder| {
            tools::require(&[Tool("apt-get", "apt"), Tool("xz", "xz-utils")])?;
            progress(&format!("fetching Debian's {package}"));
            let unpacked = debian::unpack_binary_package_from(cache, &package, Some(RELEASE))?;
            let archive = unpacked.path().join(format!("usr/src/{package}.tar.xz"));
            let mut tar = Command::new("tar");
            tar.args(["--extract", "--no-same-owner", "--file"]);
            process::output(tar.arg(archive).current_dir(folder), TIME_LIMIT)?;
            Ok(fs::rename(folder.join(&package), folder.join("tree"))?)
        });
        let entry = entry.with_context(|| format!("cannot fetch {package}"))?;
        let release = Version::of(&entry.path.join("tree"))?.release;
        Ok(Self { entry, release })
    }

    pub(crate) fn is_shared(tree: &Path) -> bool {
        let sources =
            Cache::open().and_then(|cache| Ok(cache.root.join(SOURCES).canonicalize()?));
        matches!((tree.canonicalize(), sources), (Ok(tree), Ok(sources)) if tree.starts_with(&sources))
    }

    pub fn tree(&self) -> PathBuf {
        self.entry.path.join("tree")
    }
}
